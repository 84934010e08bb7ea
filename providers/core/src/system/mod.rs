//! What the operating system gives a process: environment variables, a terminal, the host's
//! identity and random numbers.

pub(crate) mod env;
pub mod host;
pub(crate) mod keychain;
pub(crate) mod prompt;
pub mod random;
