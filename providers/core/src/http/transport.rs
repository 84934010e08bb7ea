use std::error::Error as StdError;
use std::fmt;
use std::time::{Duration, Instant};

use chrono::DateTime;
use http::StatusCode;
use http::header::{DATE, HeaderMap, HeaderName, RETRY_AFTER};
use url::Url;

use super::{Reach, Request, Response, Service, route, tls};
use crate::deadline::timed_out;
use crate::{Context, Error, Result};

const REPLY_LIMIT: usize = 8 << 20;

/// Carries requests to one service, until the deadline.
#[derive(Clone)]
pub struct Transport {
    service: Service,
    proxy: Option<reqwest::Proxy>,
    started: Instant,
    allowance: Duration,
}

impl Transport {
    pub(super) fn new(cx: &Context, service: &Service) -> Result<Self> {
        Ok(Self {
            service: Service {
                trust: service.trust.settled(cx)?,
                ..service.clone()
            },
            proxy: route::proxy(cx.env, service.reach)?,
            started: Instant::now(),
            allowance: cx.deadline.remaining(),
        })
    }

    /// Sends a request and reads the whole reply.
    ///
    /// Replies that say nothing about the credential are errors: a redirect, which is never
    /// followed, and 408, 429 and 5xx, which are transient. The caller judges the rest.
    pub async fn send(&self, request: Request) -> Result<Response> {
        let request = reqwest::Request::try_from(request).map_err(|_| {
            let message = format!("the address of {} is not usable", self.service.name);
            Error::unusable(message, "check the endpoint settings")
        })?;
        let url = request.url();
        let peer = format!(
            "{} at {}",
            self.service.name,
            url.origin().ascii_serialization()
        );
        if !self.service.reach.permits(url) {
            return Err(Error::unusable(
                format!("will not talk to {peer} without TLS"),
                "use an https:// address",
            ));
        }
        let client = self.client(url)?;
        let remaining = self.allowance.saturating_sub(self.started.elapsed());
        let response = tokio::time::timeout(
            remaining,
            exchange(&client, request, &peer, self.service.ca_setting),
        )
        .await
        .map_err(|_| timed_out(&peer))??;
        check_status(&peer, &response).map_err(Error::answered)?;
        Ok(response)
    }

    fn client(&self, url: &Url) -> Result<reqwest::Client> {
        let tls = match url.scheme() {
            "https" => self.service.trust.config()?,
            _ => tls::unused_config()?,
        };
        let connect_timeout = match self.service.reach {
            Reach::Remote => Duration::from_secs(10),
            Reach::Local => Duration::from_secs(1),
        };
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("kubecred/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tls)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(connect_timeout)
            .no_proxy();
        if let Some(proxy) = &self.proxy {
            builder = builder.proxy(proxy.clone());
        }
        builder
            .build()
            .map_err(|error| Error::internal(format!("cannot set up HTTP: {error}")))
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

async fn exchange(
    client: &reqwest::Client,
    request: reqwest::Request,
    peer: &str,
    ca_setting: &str,
) -> Result<Response> {
    let failed = |error: reqwest::Error| connection_error(peer, ca_setting, &error.without_url());
    let mut reply = client.execute(request).await.map_err(failed)?;
    let mut response = Response::default();
    *response.status_mut() = reply.status();
    *response.headers_mut() = std::mem::take(reply.headers_mut());
    while let Some(chunk) = reply.chunk().await.map_err(failed)? {
        if response.body().len() + chunk.len() > REPLY_LIMIT {
            return Err(Error::unavailable(
                format!("the reply from {peer} is over the limit of 8 MiB"),
                "check the endpoint and proxy settings",
            )
            .answered());
        }
        response.body_mut().extend_from_slice(&chunk);
    }
    Ok(response)
}

fn connection_error(peer: &str, ca_setting: &str, error: &(dyn StdError + 'static)) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| cause_of(*error)).collect();
    let root = causes.last().unwrap_or(&error);
    if causes.iter().any(|cause| cause.is::<rustls::Error>()) {
        return Error::unavailable(
            format!("no trusted connection to {peer}: {root}"),
            format!(
                "if a private CA or an inspecting proxy signs its certificate, name that CA's PEM file with {ca_setting}"
            ),
        );
    }
    Error::unavailable(
        format!("cannot reach {peer}: {root}"),
        "check the network, the endpoint settings, HTTPS_PROXY and NO_PROXY",
    )
    .transient()
}

/// Like `source`, which for an `io::Error` skips the error inside it.
fn cause_of<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref::<std::io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

fn check_status(peer: &str, response: &Response) -> Result<()> {
    let status = response.status();
    if status.is_redirection() {
        return Err(Error::unavailable(
            format!("{peer} answered {status}, and credentials follow no redirect"),
            "set the endpoint to the service's final address",
        ));
    }
    let busy = [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS];
    if status.is_server_error() || busy.contains(&status) {
        let error = Error::unavailable(
            format!("{peer} answered {status}"),
            "the service is busy or down; try again later",
        );
        return Err(error.retry_after(asked_wait(response.headers()).unwrap_or_default()));
    }
    Ok(())
}

/// `Retry-After`, which is either seconds or a date on the server's clock.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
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
            asked_wait(&HeaderMap::from_iter([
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
