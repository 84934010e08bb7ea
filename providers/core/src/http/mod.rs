//! HTTP for every provider and SDK: one place for TLS, proxies, limits and deadlines.
//!
//! Nothing here is built until a provider fetches, which keeps it off the fast path.

mod connection;
mod kept;
mod pool;
mod route;
mod tls;
mod transport;
mod verifier;

pub use ::http::{Method, StatusCode, header};
pub use pool::{Host, Pool};
pub use route::{Reach, is_loopback, parse_url};
pub use tls::{ClientCertificate, Trust, certificates_in};
pub use transport::Transport;
pub use url::Url;
pub use verifier::{Distrust, PeerCertificate};

use crate::{Context, Error, Result, Secret};

pub type Request = ::http::Request<Vec<u8>>;
pub type Response = ::http::Response<Vec<u8>>;

/// The service that a request goes to, and how to connect to it.
#[derive(Clone, Debug)]
pub struct Service {
    /// What errors call it.
    pub name: &'static str,
    pub reach: Reach,
    pub trust: Trust,
    /// The flag or variable that sets a private CA for it, for hints.
    pub ca_setting: &'static str,
    /// A proxy's address, which overrides `HTTPS_PROXY` and `NO_PROXY`.
    pub proxy: Option<Secret>,
    /// The name to ask for and expect in TLS, if not the address's host.
    pub server_name: Option<String>,
    pub client_certificate: Option<ClientCertificate>,
    /// A redirect is given to the caller as a reply, and is no error. It is never followed.
    pub expects_a_redirect: bool,
    /// Finds the service's own explanation in a reply that says that it is busy or down.
    pub reason_in: fn(&Response) -> Option<String>,
}

impl Service {
    pub const fn new(name: &'static str, reach: Reach) -> Self {
        Self {
            name,
            reach,
            trust: Trust::Default,
            ca_setting: "SSL_CERT_FILE",
            proxy: None,
            server_name: None,
            client_certificate: None,
            expects_a_redirect: false,
            reason_in: |_| None,
        }
    }

    /// The error for a reply that came but cannot be used.
    pub fn bad_reply(&self, problem: &str) -> Error {
        Error::unavailable(
            format!("the reply from {} makes no sense: {problem}", self.name),
            "check the endpoint settings, and whether a proxy or a captive portal answers instead",
        )
        .answered()
    }
}

/// Builds a request. Header values count as secrets, so errors do not show them.
pub fn request(
    method: Method,
    url: &Url,
    headers: &[(&str, &Secret)],
    body: Vec<u8>,
) -> Result<Request> {
    let mut builder = ::http::Request::builder().method(method).uri(url.as_str());
    for (name, value) in headers {
        let mut value = header::HeaderValue::from_str(value.expose()).map_err(|_| {
            Error::unusable(
                format!("the value for the {name} header holds a line end or a control character"),
                "check the variable or file that it comes from",
            )
        })?;
        value.set_sensitive(true);
        builder = builder.header(*name, value);
    }
    builder.body(body).map_err(|error| {
        let hint = "check the endpoint settings";
        Error::unusable(format!("cannot build a request: {error}"), hint)
    })
}

/// A POST of an HTML form.
pub fn form(url: &Url, headers: &[(&str, &Secret)], fields: &[(&str, &str)]) -> Result<Request> {
    let body = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish();
    let kind = Secret::from("application/x-www-form-urlencoded");
    request(
        Method::POST,
        url,
        &[headers, &[("content-type", &kind)]].concat(),
        body.into(),
    )
}

impl Context<'_> {
    /// Sends one request. See [`Transport::send`] for which replies become errors.
    pub fn send(&self, service: &Service, request: Request) -> Result<Response> {
        self.with_transport(service, async |transport| transport.send(request).await)
    }

    /// Sees which certificate a server presents, and sends it no request.
    pub fn peer_certificate(&self, service: &Service, url: &Url) -> Result<PeerCertificate> {
        self.with_transport(service, async |transport| {
            transport.peer_certificate(url).await
        })
    }

    /// Runs an SDK call, which is to make its requests through the transport.
    /// An async runtime starts only here, for a [`Pool`], and for the callback of a browser sign-in.
    pub fn with_transport<T>(
        &self,
        service: &Service,
        call: impl AsyncFnOnce(Transport) -> Result<T>,
    ) -> Result<T> {
        self.note(format_args!("asking {}", service.name));
        let transport = Transport::new(self, service)?;
        block_on(call(transport))
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Error::internal(format!("cannot start a runtime: {error}")))?;
    let outcome = runtime.block_on(work);
    // Dropping the runtime would wait for a DNS lookup that hangs.
    runtime.shutdown_background();
    outcome
}
