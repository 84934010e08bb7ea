//! The formats that more than one provider reads or writes.

pub mod jwt;
pub mod text;
