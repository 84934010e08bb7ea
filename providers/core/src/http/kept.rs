//! Connections that stay open for the next request to the same origin.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use http_body_util::Full;
use hyper::body::Bytes;
use rustls::ClientConfig;
use url::{Origin, Url};

use crate::Result;

/// macOS allows a process only 256 open files by default.
const MOST_IDLE: usize = 64;

pub(super) type Sender = hyper::client::conn::http1::SendRequest<Full<Bytes>>;

#[derive(Default)]
pub(super) struct KeptConnections {
    /// Oldest first.
    idle: Mutex<VecDeque<(Origin, Sender)>>,
    /// Loading the roots takes longer than a handshake.
    tls_configs: Mutex<HashMap<Origin, ClientConfig>>,
}

impl KeptConnections {
    pub(super) fn take(&self, url: &Url) -> Option<Sender> {
        let (mut idle, wanted) = (locked(&self.idle), url.origin());
        let newest = idle.iter().rposition(|(origin, _)| *origin == wanted)?;
        idle.remove(newest).map(|(_, sender)| sender)
    }

    pub(super) fn put(&self, url: &Url, sender: Sender) {
        let mut idle = locked(&self.idle);
        if idle.len() == MOST_IDLE {
            idle.pop_front();
        }
        idle.push_back((url.origin(), sender));
    }

    pub(super) fn tls_config(
        &self,
        url: &Url,
        build: impl FnOnce() -> Result<ClientConfig>,
    ) -> Result<ClientConfig> {
        let mut configs = locked(&self.tls_configs);
        if let Some(config) = configs.get(&url.origin()) {
            return Ok(config.clone());
        }
        Ok(configs.entry(url.origin()).or_insert(build()?).clone())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
