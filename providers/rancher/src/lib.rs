//! Tokens for clusters behind Rancher's proxy.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod address;
mod api;
mod api_key;
mod import;
mod liveness;
mod login;
mod password;
mod rancher_cli;
mod request;
mod session;
mod store;
mod unattended;

pub use address::{Address, Place, Server};
pub use api_key::is_api_key;
pub use import::Import;
pub use login::{Credential, Login, Logout, Revocation};
pub use password::{AuthProvider, PasswordLogin, PasswordSource};
pub use request::{Rancher, Source};
pub use store::{StoredKey, stored_keys};

const PROVIDER: &str = "rancher";
