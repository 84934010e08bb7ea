//! OAuth 2.0 for any provider: PKCE with a loopback callback, device code, and stored sign-ins.

mod authorization_code;
mod callback;
mod client;
mod device_code;
mod response;
mod sign_ins;

pub(crate) use callback::Callback;
pub(crate) use client::{Client, ClientCredential, Grant};
pub(crate) use response::{ErrorResponse, Number, Outcome, TokenResponse, parse};
pub(crate) use sign_ins::{SignIn, SignInStore};
