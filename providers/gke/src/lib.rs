//! Tokens for Google Kubernetes Engine, from gcloud or from Application Default Credentials (ADC).
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod names;

pub use names::{Account, Impersonation};
