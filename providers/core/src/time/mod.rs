//! The clock, deadlines and retries.

pub(crate) mod clock;
pub(crate) mod deadline;
pub(crate) mod retry;
