use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::DateTime;
use http::header::{
    ACCEPT, CONTENT_LENGTH, DATE, HOST, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER, USER_AGENT,
};
use http::{Method, StatusCode, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Bytes;
use rustls::ClientConfig;
use url::{Position, Url};

use super::connection::{self, BoxError, Proxy, Stream, Tls};
use super::kept::{KeptConnections, Sender};
use super::{PeerCertificate, Reach, Request, Response, Service, route, tls};
use crate::time::deadline::timed_out;
use crate::{Cause, Context, Deadline, Error, Result};

const REPLY_LIMIT: usize = 8 << 20;
const AGENT: &str = concat!("kubecred/", env!("CARGO_PKG_VERSION"));

/// Sends requests to one service, within the deadline.
#[derive(Clone)]
pub struct Transport {
    service: Service,
    proxy: Option<route::Proxy>,
    started: Instant,
    timeout: Duration,
    /// `None` gives each request a connection of its own.
    kept: Option<Arc<KeptConnections>>,
}

impl Transport {
    pub(super) fn new(cx: &Context, service: &Service) -> Result<Self> {
        Ok(Self {
            service: Service {
                trust: service.trust.with_file_read(cx)?,
                ..service.clone()
            },
            proxy: route::Proxy::of(cx.env, service)?,
            started: Instant::now(),
            timeout: cx.deadline.remaining(),
            kept: None,
        })
    }

    /// Only for requests that are safe to repeat: a server may close a kept connection just as one
    /// is sent.
    pub(super) fn keeping_connections(self) -> Self {
        Self {
            kept: Some(Arc::default()),
            ..self
        }
    }

    /// The same connections, with another deadline.
    pub(super) fn until(&self, deadline: &Deadline) -> Self {
        Self {
            started: Instant::now(),
            timeout: deadline.remaining(),
            ..self.clone()
        }
    }

    /// Sends a request and reads the whole reply.
    ///
    /// Replies that say nothing about the credential are errors: a redirect, which is never
    /// followed, and 408, 429 and 5xx, which are transient. The caller judges the rest.
    pub async fn send(&self, request: Request) -> Result<Response> {
        let url = Url::parse(&request.uri().to_string()).map_err(|_| self.bad_address())?;
        let sender = self.with_timeout(&url, self.sender_for(&url)).await;
        let mut sender = sender.map_err(|error| error.with_cause(Cause::NotSent))?;
        let response = self.with_timeout(&url, async {
            let reply = exchange(&mut sender, &url, request).await;
            let reply = reply.map_err(|error| self.explain(&url, &*error))?;
            if let Some(kept) = &self.kept {
                kept.put(&url, sender);
            }
            Ok(reply)
        });
        let response = response.await?;
        check_status(&self.service, &self.peer(&url), &response).map_err(Error::answered)?;
        Ok(response)
    }

    async fn sender_for(&self, url: &Url) -> Result<Sender> {
        while let Some(mut sender) = self.kept.as_ref().and_then(|kept| kept.take(url)) {
            if sender.ready().await.is_ok() {
                return Ok(sender);
            }
        }
        // Plain HTTP should not pay for loading roots.
        let config = (url.scheme() == "https").then(|| self.tls_config(url));
        let stream = self.connect(url, config.transpose()?).await?;
        let handshake = hyper::client::conn::http1::handshake(stream).await;
        let (sender, connection) = handshake.map_err(|error| self.explain(url, &error))?;
        tokio::spawn(connection);
        Ok(sender)
    }

    fn tls_config(&self, url: &Url) -> Result<ClientConfig> {
        let service = &self.service;
        let host = service.server_name.as_deref().or(url.host_str());
        let client = service.client_certificate.as_ref();
        let build = || tls::config(&service.trust, host.unwrap_or_default(), client);
        match &self.kept {
            Some(kept) => kept.tls_config(url, build),
            None => build(),
        }
    }

    pub(super) async fn peer_certificate(&self, url: &Url) -> Result<PeerCertificate> {
        let verifier = self.service.trust.custom_verifier()?;
        let client = self.service.client_certificate.as_ref();
        let config = tls::custom_config(Arc::clone(&verifier), client)?;
        let connecting = self.connect(url, Some(config));
        let outcome = self.with_timeout(url, connecting).await;
        match (outcome, verifier.seen.get()) {
            (_, Some(presented)) => Ok(presented.clone()),
            (Err(error), None) => Err(error),
            (Ok(_), None) => Err(self.service.bad_reply("it showed no certificate")),
        }
    }

    async fn with_timeout<T>(&self, url: &Url, work: impl Future<Output = Result<T>>) -> Result<T> {
        let remaining = self.timeout.saturating_sub(self.started.elapsed());
        let outcome = tokio::time::timeout(remaining, work).await;
        outcome.map_err(|_| timed_out(&self.peer(url)))?
    }

    async fn connect(&self, url: &Url, config: Option<ClientConfig>) -> Result<Box<dyn Stream>> {
        let service = &self.service;
        if !service.reach.permits(url) {
            return Err(Error::unusable(
                format!("will not talk to {} without TLS", self.peer(url)),
                "use an https:// address",
            ));
        }
        let origin = url.origin().ascii_serialization();
        let uri: Uri = origin.parse().map_err(|_| self.bad_address())?;
        let tls = config.map(|config| {
            let name = service.server_name.clone().map(TryInto::try_into);
            Ok(Tls {
                config,
                name: name.transpose().map_err(|_| self.bad_address())?,
            })
        });
        let proxy = self.proxy_for(url)?;
        let limit = Duration::from_secs(if service.reach == Reach::Local { 1 } else { 10 });
        let stream = connection::open(uri, proxy, tls.transpose()?, limit).await;
        stream.map_err(|error| self.explain(url, &*error))
    }

    fn proxy_for(&self, url: &Url) -> Result<Option<Proxy>> {
        let Some(address) = self.proxy.as_ref().and_then(|proxy| proxy.intercept(url)) else {
            return Ok(None);
        };
        // As in Go, an HTTPS proxy is verified against the service's own CAs.
        let host = address.uri().host().unwrap_or_default();
        let tls = (address.uri().scheme_str() == Some("https"))
            .then(|| tls::config(&self.service.trust, host, None))
            .transpose()?;
        let tls = tls.map(|config| Tls { config, name: None });
        Ok(Some(Proxy { address, tls }))
    }

    fn peer(&self, url: &Url) -> String {
        let origin = url.origin().ascii_serialization();
        format!("{} at {origin}", self.service.name)
    }

    fn bad_address(&self) -> Error {
        let message = format!("the address of {} is not usable", self.service.name);
        Error::unusable(message, "check the endpoint settings")
    }

    fn explain(&self, url: &Url, error: &(dyn StdError + 'static)) -> Error {
        if error.is::<LengthLimitError>() {
            let message = format!(
                "the reply from {} is over the limit of 8 MiB",
                self.peer(url)
            );
            return Error::unavailable(message, "check the endpoint and proxy settings").answered();
        }
        let proxy = self.proxy.as_ref().and_then(|proxy| proxy.intercept(url));
        let through = proxy.map(|proxy| format!(" through the proxy {}", proxy.uri()));
        let peer = self.peer(url) + through.unwrap_or_default().trim_end_matches('/');
        connection_error(&peer, &self.service, error)
    }
}

/// Leaves out the proxy, whose address may hold a password.
impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transport")
            .field(&self.service.name)
            .finish()
    }
}

async fn exchange(sender: &mut Sender, url: &Url, request: Request) -> Result<Response, BoxError> {
    let (mut head, body) = request.into_parts();
    head.uri = url[Position::BeforePath..Position::AfterQuery].parse()?;
    for (name, value) in [
        (HOST, &url[Position::BeforeHost..Position::AfterPort]),
        (USER_AGENT, AGENT),
        (ACCEPT, "*/*"),
    ] {
        let value = HeaderValue::from_str(value)?;
        head.headers.entry(name).or_insert(value);
    }
    // hyper leaves it out for an empty body, and some servers then answer 411.
    if [Method::POST, Method::PUT].contains(&head.method) {
        head.headers.insert(CONTENT_LENGTH, body.len().into());
    }
    let request = http::Request::from_parts(head, Full::new(Bytes::from(body)));
    let (head, body) = sender.send_request(request).await?.into_parts();
    let body = Limited::new(body, REPLY_LIMIT).collect().await?;
    Ok(Response::from_parts(head, body.to_bytes().into()))
}

fn connection_error(peer: &str, service: &Service, error: &(dyn StdError + 'static)) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| cause_of(*error)).collect();
    let root = causes.last().unwrap_or(&error);
    if causes.iter().any(|cause| cause.is::<rustls::Error>()) {
        return Error::unavailable(
            format!("no trusted connection to {peer}: {root}"),
            format!(
                "if a private CA or an inspecting proxy signs its certificate, name that CA's PEM \
                 file with {}",
                service.ca_setting
            ),
        );
    }
    // Most often the machine is offline or has no such endpoint, and waiting longer would not help.
    let window = Duration::from_secs(if service.reach == Reach::Local { 1 } else { 3 });
    Error::unavailable(
        format!("cannot reach {peer}: {root}"),
        "check the network, the endpoint settings, HTTPS_PROXY and NO_PROXY",
    )
    .transient_for(window)
}

/// Like `source`, which for an `io::Error` skips the error inside it.
fn cause_of<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref::<std::io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

fn check_status(service: &Service, peer: &str, response: &Response) -> Result<()> {
    let status = response.status();
    if status.is_redirection() && !service.expects_a_redirect {
        return Err(Error::unavailable(
            format!("{peer} answered {status}, and credentials follow no redirect"),
            "set the endpoint to the service's final address",
        ));
    }
    let busy = [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS];
    if status.is_server_error() || busy.contains(&status) {
        let reason = (service.reason_in)(response).map(|reason| format!(": {reason}"));
        let error = Error::unavailable(
            format!("{peer} answered {status}{}", reason.unwrap_or_default()),
            "the service is busy or down; try again later",
        );
        return Err(error.retry_after(retry_after_header(response.headers()).unwrap_or_default()));
    }
    Ok(())
}

/// `Retry-After`, which is either seconds or a date on the server's clock.
fn retry_after_header(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: HeaderName| headers.get(name)?.to_str().ok();
    let date = |name| DateTime::parse_from_rfc2822(text(name)?).ok();
    match text(RETRY_AFTER)?.trim().parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => (date(RETRY_AFTER)? - date(DATE)?).to_std().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait = |value: &str| {
            retry_after_header(&HeaderMap::from_iter([
                (RETRY_AFTER, value.parse().unwrap()),
                (DATE, "Thu, 02 Jan 2025 03:04:05 GMT".parse().unwrap()),
            ]))
        };
        assert_eq!(wait("7"), Some(Duration::from_secs(7)));
        assert_eq!(
            wait("Thu, 02 Jan 2025 03:04:14 GMT"),
            Some(Duration::from_secs(9))
        );
        assert_eq!(wait("soon"), None);
    }
}
