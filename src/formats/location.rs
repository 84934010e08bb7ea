//! Places in text files.

use std::path::{Path, PathBuf};

/// A line of a file, counted from 1.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub(crate) file: PathBuf,
    pub(crate) line: usize,
    /// The first line of the block that holds this line, or else `line` itself.
    pub(crate) block_line: usize,
}

impl Location {
    pub(crate) fn new(file: &Path, line: usize) -> Self {
        Self {
            file: file.to_owned(),
            line,
            block_line: line,
        }
    }
}

/// Where each line of a text ends.
pub(crate) struct LineIndex(Vec<usize>);

impl LineIndex {
    pub(crate) fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    /// The line that holds the byte at `offset`.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        self.0.partition_point(|end| *end < offset) + 1
    }
}
