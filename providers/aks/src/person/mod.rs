//! A person, who signs in once and is then kept signed in by a refresh token.

mod flow;
mod login;
mod logout;
mod password;
mod sign_in;

use std::fmt;

use kubecred_core::cache::{Fetched, Key, KeyBuilder, Owner, Renewal};
use kubecred_core::{
    Basis, Context, Error, ErrorKind, Expiring, Identity, Inspection, Person, Prompt, Result,
    SecretFiles, Token, jwt, random,
};
use kubecred_oauth::{Grant, SignIn, SignInStore};

pub(crate) use self::flow::Flow;
pub use self::logout::{Forgotten, Logout};
pub(crate) use self::password::PasswordUser;
pub use self::sign_in::{Account, accounts};
use crate::entra::{ENTRA, ends_the_sign_in, needs_a_sign_in, refused};
use crate::request::Inspect;
use crate::target::{AccessToken, Target, Tokens};
use crate::{PROVIDER, Settings};

/// Where sign-ins are stored, in the data directory.
const FOLDER: &str = "entra";
pub const SECRET_FILES: SecretFiles = SignInStore::files_in(FOLDER);

const SIGN_IN_NEEDED: &str = "a sign-in to Entra is needed";

/// The claims of an ID token that can name the account, best first.
const NAME_CLAIMS: [&str; 6] = [
    "preferred_username",
    "upn",
    "unique_name",
    "email",
    "oid",
    "sub",
];

pub(crate) struct User {
    target: Target,
    flow: Flow,
    hint: Option<String>,
    /// kubelogin's cache directory, if it is not the usual one.
    group: Option<String>,
    store: SignInStore,
    sign_in: Option<SignIn>,
}

impl User {
    pub(crate) fn resolve(
        cx: &Context,
        target: Target,
        flow: Flow,
        settings: &Settings,
    ) -> Result<Self> {
        let group = settings.sign_in_group.clone();
        let store = sign_in::store_for(&target, group.as_deref());
        Ok(Self {
            sign_in: store.find(cx, settings.login_hint.as_deref())?,
            hint: settings.login_hint.clone(),
            group,
            target,
            flow,
            store,
        })
    }

    /// Whether someone has signed in and not logged out, even if their sign-in has expired.
    pub(crate) fn has_signed_in(&self, cx: &Context) -> Result<bool> {
        Ok(self.sign_in.is_some() || self.store.default_account(cx)?.is_some())
    }

    fn key(&self, sign_in: &SignIn) -> Key {
        let key = self.target.key("person").with("sign-in", &sign_in.id);
        token_key(key, &sign_in.account, &self.target)
    }

    fn access_token(&self, cx: &Context, sign_in: &SignIn) -> Result<Expiring<AccessToken>> {
        cx.cached(&self.key(sign_in), |cx| {
            self.refresh(cx, sign_in).map(Fetched::Store)
        })
    }

    /// Uses the refresh token and stores its replacement, under the account's lock.
    /// If the disk cannot be written, this goes ahead: Entra still accepts the old token.
    fn refresh(&self, cx: &Context, sign_in: &SignIn) -> Result<Expiring<AccessToken>> {
        cx.check_keychain()?;
        let _lock = match self.store.lock(cx, sign_in) {
            Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error),
            lock => lock.ok(),
        };
        let Some(token) = self.store.refresh_token(cx, sign_in)? else {
            let message = "the sign-in has ended";
            return Err(Error::new(ErrorKind::SignedOut, message, "sign in again"));
        };
        let save = |token| {
            if let Err(error) = self.store.replace_token(cx, &sign_in.id, token) {
                cx.note(format_args!("{error}"));
            }
        };
        let grant = Grant::RefreshToken(&token);
        match self.target.request_token(cx, &grant)? {
            Ok(tokens) => {
                save(tokens.refresh.or(Some(token)));
                Ok(tokens.access)
            }
            Err(refusal) => {
                if ends_the_sign_in(&refusal) {
                    save(None);
                }
                let error = refused(&refusal).masking(&token);
                if needs_a_sign_in(&refusal) {
                    return Err(error.with_kind(ErrorKind::SignedOut));
                }
                Err(error)
            }
        }
    }

    /// Of the parallel callers that need this sign-in, for any server, only one prompts.
    fn sign_in_once(&self, cx: &Context, need: &str) -> Result<Expiring<AccessToken>> {
        let cx = &Context {
            rerun_command: &|| self.login_command(cx),
            ..cx.clone()
        };
        let uses_browser = matches!(self.flow, Flow::Browser(_));
        let find_person = |cx: &Context| person_for(cx, self.flow, need);
        // `--prompt never` fails at once. Other callers without a terminal first wait, until
        // their own timeout, for a prompt that is open in another process.
        if cx.prompt == Prompt::Never {
            find_person(cx)?;
        }
        let tenant = &self.target.tenant;
        let key = (self.store.add_to(Key::of(PROVIDER, "sign-in")))
            .with_optional("hint", self.hint.as_deref().map(str::to_lowercase))
            .with("browser", [uses_browser.into()])
            .describing(format_args!("someone in tenant {tenant}, not signed in"))
            .renewal(Renewal::AsksAPerson);
        let refused_id = self.sign_in.as_ref().map(|it| &it.id);
        let newer_sign_in = || {
            let stored = self.store.find(cx, self.hint.as_deref())?;
            Ok::<_, Error>(stored.filter(|it| Some(&it.id) != refused_id))
        };
        let outcome = cx.single_flight(&key, |cx| {
            loop {
                if let Some(sign_in) = newer_sign_in()? {
                    return self.access_token(cx, &sign_in);
                }
                let person = find_person(cx)?;
                cx.check_keychain()?;
                let sign_in = |cx: &Context| {
                    let tokens = self.prompt(cx, self.flow, person.as_ref())?;
                    self.save(cx, tokens, person.as_ref())
                };
                if !uses_browser {
                    return cx.awaiting_a_person(sign_in);
                }
                if let Some(token) = cx.with_tab_backoff(&self.backoff_id(cx)?, sign_in)? {
                    return Ok(token);
                }
            }
        });
        match outcome {
            // If this caller could not have prompted, that is more useful to report than the timeout.
            Err(error) if error.is_no_reply() => find_person(cx).and(Err(error)),
            other => other,
        }
    }

    /// Stores a token call's sign-in and its token. If that fails, the token is still good.
    fn save(
        &self,
        cx: &Context,
        tokens: Tokens,
        person: Option<&Person>,
    ) -> Result<Expiring<AccessToken>> {
        let Some(sign_in) = self.sign_in_from(&tokens)? else {
            return Ok(tokens.access);
        };
        if let Err(error) = self.remember(cx, &sign_in) {
            person.inspect(|it| it.tell(&format!("this sign-in will not be remembered: {error}")));
            return Ok(tokens.access);
        }
        cx.cached(&self.key(&sign_in), |_| Ok(Fetched::Store(tokens.access)))
    }

    fn remember(&self, cx: &Context, sign_in: &SignIn) -> Result<()> {
        let backoff_id = self.backoff_id(cx)?;
        self.store.add(cx, sign_in, self.hint.is_none())?;
        cx.end_tab_backoff(&backoff_id);
        Ok(())
    }

    fn backoff_id(&self, cx: &Context) -> Result<String> {
        Ok(format!("{PROVIDER} {}", self.account(cx)?.id))
    }

    /// Checks who signed in. `None` if Entra gave no refresh token.
    fn sign_in_from(&self, tokens: &Tokens) -> Result<Option<SignIn>> {
        let claims = tokens.id.as_ref().and_then(jwt::claims);
        let names: Vec<_> = (NAME_CLAIMS.iter())
            .filter_map(|claim| Some(claims.as_ref()?.get(claim)?.as_str()?.to_owned()))
            .collect();
        let [account, aliases @ ..] = names.as_slice() else {
            return Err(ENTRA.bad_reply("it does not say who signed in"));
        };
        if let Some(hint) = &self.hint
            && !names.iter().any(|name| name.eq_ignore_ascii_case(hint))
        {
            return Err(Error::refused(
                format!("{account} signed in, but --login-hint asks for {hint}"),
                "choose that account in the browser, or correct --login-hint",
            ));
        }
        let Some(refresh_token) = tokens.refresh.clone() else {
            return Ok(None);
        };
        Ok(Some(SignIn {
            id: random::uuid()?,
            account: account.clone(),
            realm: self.target.tenant.to_string(),
            aliases: aliases.to_vec(),
            refresh_token,
        }))
    }
}

impl Identity for User {
    fn token(&self, cx: &Context) -> Result<Token> {
        let token = match self
            .sign_in
            .as_ref()
            .map(|sign_in| self.access_token(cx, sign_in))
        {
            None => self.sign_in_once(cx, SIGN_IN_NEEDED),
            Some(Err(error)) if error.kind() == ErrorKind::SignedOut => {
                self.sign_in_once(cx, &format!("{error}; a new sign-in is needed"))
            }
            Some(outcome) => outcome,
        };
        self.target.finish(cx, token?)
    }
}

impl Inspect for User {
    fn inspect(self: Box<Self>, cx: &Context) -> Result<Inspection> {
        Ok(Inspection {
            identity: self.sign_in.is_some().then(|| self.to_string()),
            basis: Basis::SignIn(Box::new(self.account(cx)?.for_user(*self))),
        })
    }
}

/// The person at the terminal. A browser on a display needs none.
fn person_for(cx: &Context, flow: Flow, need: &str) -> Result<Option<Person>> {
    if matches!(flow, Flow::Browser(_)) && cx.has_a_browser() {
        return Ok(cx.person());
    }
    cx.person_for(need, &[]).map(Some)
}

/// Completes the cache key of a person's token.
fn token_key(key: KeyBuilder, account: &str, target: &Target) -> Key {
    key.describing(format_args!("user {account} {target}"))
        .renewal(Renewal::AlsoWhenRejected)
        .owned_by(Owner {
            realm: target.tenant.to_string(),
            account: account.to_owned(),
        })
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signed_in = self.sign_in.as_ref().map(|it| it.account.as_str());
        let account = signed_in.or(self.hint.as_deref());
        let account = account.unwrap_or("(yet to sign in)");
        write!(f, "user {account} {}", self.target)
    }
}
