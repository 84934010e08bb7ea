//! Tokens for Azure Kubernetes Service, from Microsoft Entra.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod aadsts;
mod application;
mod azure_cli;
mod cloud;
mod entra;
mod managed_identity;
mod names;
mod request;
mod sdk;

pub use cloud::Cloud;
pub use names::{ServerId, Tenant};
pub use request::{Aks, Mode, Settings};

const PROVIDER: &str = "aks";
