//! YAML, and so JSON too: reading it with positions, changing it in place, and writing it.

mod patch;
mod tree;
mod write;

pub(crate) use self::patch::{Splice, apply, patch};
pub(crate) use self::tree::{Node, documents, parse};
pub(crate) use self::write::document;
