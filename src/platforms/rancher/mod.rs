//! Clusters behind Rancher.

pub(crate) mod keys;
pub(crate) mod native;
pub(crate) mod pod;
