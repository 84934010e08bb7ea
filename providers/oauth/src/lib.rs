//! OAuth 2.0 for any provider: PKCE with a loopback callback, device code, and stored sign-ins.
//!
//! This crate is a part of the `kubecred` binary and has no stable interface of its own.

mod authorization_code;
mod browser;
mod callback;
mod client;
mod device_code;
mod page;
mod response;
mod sign_ins;

pub use authorization_code::{AuthorizationCode, AuthorizationRequest, Pkce};
pub use browser::open as open_browser;
pub use callback::Callback;
pub use client::{Client, ClientCredential, Grant};
pub use device_code::DeviceAuthorization;
pub use response::{ErrorResponse, Number, Outcome, TokenResponse, parse};
pub use sign_ins::{SignIn, SignInStore};
