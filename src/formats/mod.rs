//! What kubecred reads and prints, with no knowledge of any cloud or command.

pub(crate) mod exec_credential;
pub(crate) mod json;
pub(crate) mod location;
pub(crate) mod output;
pub(crate) mod pem;
pub(crate) mod shape;
pub(crate) mod shell;
pub(crate) mod terraform;
pub(crate) mod yaml;

/// For a kubeconfig or a manifest, in bytes.
pub(crate) const FILE_LIMIT: u64 = 32 << 20;
