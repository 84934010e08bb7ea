//! The lab: strict stand-ins for cloud services, and real Kubernetes programs, all on loopback.
//!
//! It shares no code with the product. Every secret in it starts with [`MARKER`], so that
//! a test can look for leaks.

pub mod aws;
pub mod azure;
mod clock;
pub mod cluster;
#[cfg(unix)]
pub mod consul;
pub mod google;
mod jwt;
#[cfg(unix)]
pub mod keyring;
pub mod oidc;
mod paging;
pub mod pki;
pub mod programs;
pub mod proxy;
pub mod rancher;
mod report;
mod run;
mod script;
pub mod server;
pub mod terminal;
mod world;
pub mod yaml;

use clock::now;
pub use jwt::{claims_of, sign as jwt_with};
pub use report::Report;
pub use run::{Cmd, Run, Running};
pub use world::World;

pub const MARKER: &str = "marker-";

/// The time `seconds` from now, in RFC 3339.
pub fn time_in(seconds: i64) -> String {
    let time = chrono::DateTime::from_timestamp(now() + seconds, 0).unwrap();
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

fn random_word(length: usize) -> String {
    std::iter::repeat_with(fastrand::lowercase)
        .take(length)
        .collect()
}

/// Polls until `condition` holds, and panics if it never does.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !condition() {
        assert!(
            started.elapsed().as_secs() < 120,
            "gave up waiting until {what}"
        );
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes.as_ref()))
}
