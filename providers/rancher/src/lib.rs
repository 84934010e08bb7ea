//! Tokens for clusters behind Rancher's proxy.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod address;
mod api;
mod api_key;
mod auth;
mod cli_user;
mod discovery;
mod import;
mod liveness;
mod login;
mod logout;
mod rancher_cli;
mod replacement;
mod request;
mod sign_in;
mod static_key;
mod store;
mod unattended;

pub use address::{Address, Place, Server};
pub use api_key::is_api_key;
pub use auth::{AuthFlow, AuthProvider, Interactive, PasswordLogin, PasswordSource};
pub use cli_user::{CliStanza, CliUser};
pub use discovery::{Access, Search};
pub use import::Import;
pub use login::{Credential, Login, Purpose};
pub use logout::{Logout, Revocation};
pub use request::{Rancher, Source};
pub use sign_in::stored_sign_ins;
pub use store::{SECRET_FILES, StoredKey, stored_keys};

const PROVIDER: &str = "rancher";
