//! Terraform's files: reading a module, and writing HCL.

mod expression;
mod module;
mod write;

pub(crate) use self::expression::{is_empty, reference};
pub(crate) use self::module::{Block, Module, bodies};
pub(crate) use self::write::{block, expression, quote};

/// For one file, in bytes.
pub(crate) const FILE_LIMIT: u64 = 64 << 20;
