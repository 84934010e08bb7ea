//! The formats that more than one provider reads or writes.

pub mod ini;
pub mod jwt;
pub(crate) mod rsa_key;
pub(crate) mod shell;
pub(crate) mod size;
pub mod spelling;
pub mod text;
