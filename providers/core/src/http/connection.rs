//! Opening one connection: TCP, then any proxy, then TLS.

use std::error::Error as StdError;
use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use hyper::rt::{Read, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::client::proxy::matcher::Intercept;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tower_service::Service;

pub(super) type BoxError = Box<dyn StdError + Send + Sync>;

pub(super) trait Stream: Read + Write + Unpin + Send {}

impl<T: Read + Write + Unpin + Send> Stream for T {}

pub(super) struct Tls {
    pub(super) config: ClientConfig,
    /// `None` is the address's host.
    pub(super) name: Option<ServerName<'static>>,
}

pub(super) struct Proxy {
    pub(super) address: Intercept,
    /// For a proxy that speaks TLS itself.
    pub(super) tls: Option<Tls>,
}

pub(super) async fn open(
    uri: Uri,
    proxy: Option<Proxy>,
    tls: Option<Tls>,
    connect_timeout: Duration,
) -> Result<Box<dyn Stream>, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(connect_timeout));
    match proxy {
        None => finish(tcp, uri, tls).await,
        Some(Proxy {
            address,
            tls: Some(outer),
        }) => finish(tunnel(&address, secured(tcp, outer)), uri, tls).await,
        Some(Proxy { address, .. }) if address.uri().scheme_str() == Some("http") => {
            finish(tunnel(&address, tcp), uri, tls).await
        }
        Some(Proxy { address, .. }) => {
            let mut socks = SocksV5::new(address.uri().clone(), tcp);
            if let Some((user, password)) = address.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            finish(socks, uri, tls).await
        }
    }
}

fn tunnel<C>(proxy: &Intercept, connector: C) -> Tunnel<C> {
    let tunnel = Tunnel::new(proxy.uri().clone(), connector);
    (proxy.basic_auth().into_iter().cloned()).fold(tunnel, Tunnel::with_auth)
}

fn secured<C>(connector: C, Tls { config, name }: Tls) -> HttpsConnector<C> {
    match name {
        Some(name) => {
            let name = Arc::new(FixedServerNameResolver::new(name));
            HttpsConnector::new(connector, config, true, name)
        }
        None => (connector, config).into(),
    }
}

async fn finish<C>(
    mut connector: C,
    uri: Uri,
    tls: Option<Tls>,
) -> Result<Box<dyn Stream>, BoxError>
where
    C: Service<Uri, Response: Stream + Connection + 'static, Error: Into<BoxError>>,
    C::Future: Send + 'static,
{
    Ok(match tls {
        Some(tls) => Box::new(secured(connector, tls).call(uri).await?),
        None => Box::new(connector.call(uri).await.map_err(Into::into)?),
    })
}
