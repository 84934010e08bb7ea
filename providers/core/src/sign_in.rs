//! What `login`, `status` and `logout` know of a request for a token.

use crate::cache::Summary;
use crate::{Context, Result, Secret, Timestamp};

/// What variables and files say about a request. No network is used, and no program is run.
pub struct Inspection {
    /// Who it would be, in a few words and without any secret. `None` until someone signs in.
    pub identity: Option<String>,
    pub basis: Basis,
}

/// What a request's tokens are earned with.
pub enum Basis {
    /// A credential that needs no person, such as a key or a client secret.
    Unattended(State),
    SignIn(Box<dyn SignIn>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// A token can be had without a person. `until` is when that ends, if it is known.
    Ready {
        until: Option<Timestamp>,
    },
    SignInNeeded,
    /// Only a service or another program could tell.
    Unknown,
}

/// Something that a person does once, and that many contexts can then use.
pub trait SignIn {
    /// Short and readable, like `sso-session/corp`. Within one provider, two sign-ins have the same
    /// id exactly when one login serves both. Scripts may compare it.
    fn id(&self) -> String;

    /// Who is signed in, if that is known.
    fn account(&self) -> Option<String>;

    /// As local files showed it when this value was made.
    fn state(&self) -> State;

    /// What this context's tokens are for, if a service can accept the sign-in for one thing and
    /// want a new one for another.
    fn audience(&self) -> Option<String> {
        None
    }

    /// Whether the tools that kubecred stands in for use this sign-in too.
    fn is_shared(&self) -> bool;

    /// Signs in anew, and returns who signed in if that is known. A failure leaves the earlier
    /// sign-in as it was. For another tool's sign-in, the error names that tool's command.
    fn login(&self, cx: &Context, method: LoginMethod) -> Result<Option<String>>;

    /// Revokes it where the service allows, and removes it here even if the service is unreachable.
    fn logout(&self, cx: &Context) -> Result<SignedOut>;

    /// Whether a cache entry was earned with it.
    fn owns(&self, entry: &Summary) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoginMethod {
    /// The browser where there is one, and else a code on the terminal.
    Auto,
    DeviceCode,
}

/// What a logout did.
pub enum SignedOut {
    /// Nobody was signed in.
    Already,
    Removed {
        /// `None` if the service has revoked it. Otherwise why not, and what a person can do.
        not_revoked: Option<String>,
        /// The secrets that were removed, so that copies in backups can be pointed out.
        secrets: Vec<Secret>,
    },
    /// It is another tool's, and this command ends it.
    Elsewhere { command: String },
}
