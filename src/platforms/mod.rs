//! What the commands know of each provider.

pub(crate) mod aks;
pub(crate) mod dialect;
pub(crate) mod eks;
pub(crate) mod rancher;
pub(crate) mod token_flags;
pub(crate) mod usage;
