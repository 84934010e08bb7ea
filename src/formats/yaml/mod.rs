//! YAML, and so JSON too: reading it with positions, changing it in place, and writing it.

mod go;
mod json_block;
mod lists;
mod patch;
mod read;
mod sharing;
mod splice;
mod tree;
mod write;

pub(crate) use self::go::refused_by_go;
pub(crate) use self::json_block::json_block;
pub(crate) use self::lists::{ListChange, change_lists};
pub(crate) use self::patch::patch;
pub(crate) use self::read::{documents, parse};
pub(crate) use self::splice::{Splice, apply};
pub(crate) use self::tree::Node;
pub(crate) use self::write::document;
