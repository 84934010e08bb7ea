//! Tokens for Amazon EKS: a presigned STS URL, from the credentials that the AWS CLI would use.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod chain;
mod config;
mod discovery;
mod identity;
mod keys;
mod presign;
mod region;
mod request;
mod sdk;
mod sessions;
mod sign_in;
mod source;
mod sts;
mod words;

pub use config::{misspelt_key, output_format, refuse_aliases};
pub use discovery::{Access, Search, Signer};
pub use region::Region;
pub use request::{Cluster, Dialect, Eks, Role, SessionName, SsoRole};
pub use sign_in::{Login, LoginTarget, StartUrl, stored_sign_ins};

const PROVIDER: &str = "eks";
