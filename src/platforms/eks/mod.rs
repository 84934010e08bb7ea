//! Amazon EKS.

pub(crate) mod argo;
pub(crate) mod authenticator;
pub(crate) mod aws_cli;
pub(crate) mod native;
pub(crate) mod pod;
