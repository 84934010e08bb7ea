//! Tokens for Azure Kubernetes Service, from Microsoft Entra.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod aadsts;
mod application;
mod azd;
mod azure_cli;
mod cloud;
mod discovery;
mod entra;
mod managed_identity;
mod names;
mod native;
mod person;
mod pop;
mod request;
mod target;
mod tool;

pub use cloud::Cloud;
pub use discovery::{Access, Search};
pub use names::{AKS_CLIENT, AKS_SERVER, ServerId, Tenant};
pub use native::NativeAks;
pub use person::{Account, Forgotten, Logout, SECRET_FILES, accounts};
pub use request::{Aks, Certificate, Credentials, Mode, Settings};
pub use target::Format;

const PROVIDER: &str = "aks";
