//! The contract between kubecred and its providers.
//!
//! A provider implements [`Provider`] and [`Identity`]. All that it needs from outside the
//! process comes through a [`Context`], which puts a deadline on every wait.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod browser;
pub mod cache;
mod child;
mod context;
pub mod discovery;
mod error;
mod files;
mod formats;
pub mod http;
mod memo;
mod provider;
mod secret;
mod sign_in;
mod system;
mod time;

pub use child::signals::Deferred as DeferredSignals;
pub use child::{Child, ChildOutput, TerminalAccess};
pub use context::{ClusterConnection, Context};
pub use error::{Cause, Error, ErrorKind, Result};
pub use files::atomic;
pub use files::encryption::{SecretFiles, Survey, is_encrypted};
pub use files::lock::{LockedFile, create_private_dir, is_root_in_anothers_place, open_lock_file};
pub use files::near_miss::similar_file;
pub use files::read::looks_like_a_path;
pub use files::stored::{Stored, StoredGuard};
pub use formats::rsa_key::RsaKey;
pub use formats::shell::Shell;
pub use formats::size::Size;
pub use formats::{ini, jwt, spelling, text};
pub use memo::Memo;
pub use provider::{Expiring, Identity, Provider, Token};
pub use secret::Secret;
pub use sign_in::{Basis, Inspection, LoginMethod, SignIn, SignedOut, State};
pub use system::env::{Env, is_named_like_a_secret};
pub use system::keychain::NAME as KEYCHAIN;
pub use system::prompt::{CtrlCWatch, Person, Prompt, stderr_is_a_full_screen};
pub use system::{host, random};
pub use time::clock::{Clock, SystemClock, Timestamp, Uptime, after};
pub use time::deadline::Deadline;

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}
