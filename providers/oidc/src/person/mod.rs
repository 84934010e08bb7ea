//! A person, who signs in once and is then kept signed in by a refresh token.

mod flow;
mod store;
