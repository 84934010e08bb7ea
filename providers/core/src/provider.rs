use std::fmt;

use chrono::TimeDelta;

use crate::{Basis, Context, Inspection, Result, Secret, State, Timestamp};

/// A request for a token, as a command line gave it.
pub trait Provider {
    /// Decides who the token will be for, from arguments, variables and files alone.
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>>;

    /// Like `resolve`, but a sign-in that is missing is a state and no error.
    fn inspect(&self, cx: &Context) -> Result<Inspection> {
        Ok(Inspection {
            identity: Some(self.resolve(cx)?.to_string()),
            basis: Basis::Unattended(State::Unknown),
        })
    }
}

/// A fully resolved identity. Its `Display` says who it is, without any secret.
pub trait Identity: fmt::Display {
    /// Gets a token for this identity or fails; it never tries another.
    fn token(&self, cx: &Context) -> Result<Token>;

    /// An opaque value that is equal for two identities when local evidence shows that they
    /// sign as the same principal, wherever their keys were read from. `None` if it cannot tell.
    fn principal(&self) -> Option<String> {
        None
    }
}

/// A value and the time at which it expires.
#[derive(Clone, Debug)]
pub struct Expiring<T> {
    pub value: T,
    pub expires_at: Timestamp,
}

/// A bearer token, and the moment when the client should ask for another.
pub type Token = Expiring<Secret>;

impl<T> Expiring<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Expiring<U> {
        Expiring {
            value: change(self.value),
            expires_at: self.expires_at,
        }
    }

    /// Reports the expiry up to 30 seconds early. client-go uses a token until the moment it
    /// expires, and does not retry a request that arrives after that.
    pub fn with_safety_margin(mut self, now: Timestamp) -> Self {
        let half_of_the_rest = self.expires_at.signed_duration_since(now) / 2;
        self.expires_at -= half_of_the_rest.clamp(TimeDelta::zero(), TimeDelta::seconds(30));
        self
    }
}
