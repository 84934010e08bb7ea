//! Tokens for Google Kubernetes Engine, from gcloud or from Application Default Credentials (ADC).
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod adc;
mod auto;
mod discovery;
mod gcloud;
mod google;
mod names;
mod request;
mod sign_in;
mod token;

pub use discovery::{Address, Connection, Pinned, search};
pub use gcloud::installation_of;
pub use google::EMAIL_SCOPE;
pub use names::{Account, Impersonation};
pub use request::{Dialect, Gke, Mode};

const PROVIDER: &str = "gke";
