//! The ways of signing in to a Rancher server. Each ends in a [`Session`].

mod entra;
mod interactive;
mod password;
mod providers;
mod saml;
mod session;

pub use interactive::{AuthFlow, Interactive};
pub(crate) use interactive::{Obtained, ask_for_a_key};
pub(crate) use password::ASSUMED_LIFETIME;
pub use password::{PasswordLogin, PasswordSource};
pub use providers::AuthProvider;
pub(crate) use session::{Scope, Session};
