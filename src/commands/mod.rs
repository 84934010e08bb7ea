//! The commands. None uses another, and each learns about a cloud only from its platform.

pub(crate) mod cache;
pub(crate) mod convert;
pub(crate) mod copy_to;
pub(crate) mod discover;
pub(crate) mod doctor;
pub(crate) mod export;
pub(crate) mod keychain;
pub(crate) mod login;
pub(crate) mod logout;
pub(crate) mod status;
pub(crate) mod token;
