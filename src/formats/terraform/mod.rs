//! Terraform's files: parsing them, evaluating what can be known before a run, and writing HCL.

mod configuration;
mod evaluate;
mod file;
mod functions;
mod module;
mod parse;
mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod variables;
mod version;
mod write;

pub(crate) use self::configuration::{Configuration, Scope, Unread};
pub(crate) use self::file::{check_time, read_text};
pub(crate) use self::module::{Module, Modules};
pub(crate) use self::syntax::Block;
pub(crate) use self::value::{Field, Object, Reference, Value};
pub(crate) use self::version::allows_only_before;
pub(crate) use self::write::{block, expression, quote};

/// The stack that parsing and evaluating need at their greatest depth, even in a debug build.
pub(crate) const STACK_SIZE: usize = 32 << 20;
