//! kubecred's own files: where they are, the cache, and the last failure.

pub(crate) mod cache;
pub(crate) mod last_failure;
pub(crate) mod places;
