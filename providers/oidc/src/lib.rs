//! Tokens from any OpenID Connect provider, for people and for CI jobs.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod client;
mod discovery;
mod job;
mod person;
mod request;
mod secret_source;
mod session;
mod settings;
mod signature;
mod unattended;
mod verify;

pub use person::{Import, ImportedToken, Reclaimed, Restore, SECRET_FILES, stored_sign_ins};
pub use request::Oidc;
pub use secret_source::SecretSource;
pub use settings::{
    Authority, Browser, Flow, JobToken, Login, PersonLogin, PkceUse, Settings, TokenKind,
};

const PROVIDER: &str = "oidc";
