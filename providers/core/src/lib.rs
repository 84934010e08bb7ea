//! The contract between kubecred and its providers.
//!
//! A provider implements [`Provider`] and [`Identity`]. All that it needs from outside the
//! process comes through a [`Context`], which puts a deadline on every wait.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

pub mod atomic;
mod browser;
pub mod cache;
mod child;
mod clock;
mod context;
mod deadline;
mod durable;
mod env;
mod error;
mod files;
pub mod host;
pub mod http;
pub mod jwt;
mod prompt;
mod provider;
pub mod random;
mod retry;
mod secret;
mod stored;
pub mod text;

pub use child::{Child, ChildOutput, TerminalAccess};
pub use clock::{Clock, SystemClock, Timestamp, Uptime, after};
pub use context::Context;
pub use deadline::Deadline;
pub use durable::{LockedFile, create_private_dir, open_lock_file};
pub use env::{Env, is_named_like_a_secret};
pub use error::{Cause, Error, ErrorKind, Result};
pub use files::CONFIGURATION_LIMIT;
pub use prompt::{Person, Prompt};
pub use provider::{Expiring, Identity, Provider, Token};
pub use secret::Secret;
pub use stored::{Editing, Stored};

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}
