//! Tokens for clusters behind Rancher's proxy.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod api_key;
mod request;

pub use request::{Rancher, Source};
