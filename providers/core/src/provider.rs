use std::fmt;

use chrono::TimeDelta;

use crate::{Context, Result, Secret, Timestamp};

/// A request for a token, as a command line gave it.
pub trait Provider: std::any::Any {
    /// Decides who the token will be for, from arguments, variables and files alone.
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>>;
}

/// One identity, past every choice. Its `Display` says who it is, without any secret.
pub trait Identity: fmt::Display {
    /// Gets a token for this identity or fails; it never tries another.
    fn token(&self, cx: &Context) -> Result<Token>;

    /// An opaque value that is equal for two identities when local evidence shows that they
    /// sign as the same principal, wherever their keys were read from. `None` if it cannot tell.
    fn principal(&self) -> Option<String> {
        None
    }
}

/// Something that stops working at a known time.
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

    /// Brings the end forward a little: client-go sends a token until its last instant,
    /// and does not repeat a request that arrives too late.
    pub fn with_safety_margin(mut self, now: Timestamp) -> Self {
        let half_of_the_rest = self.expires_at.signed_duration_since(now) / 2;
        self.expires_at -= half_of_the_rest.clamp(TimeDelta::zero(), TimeDelta::seconds(30));
        self
    }
}
