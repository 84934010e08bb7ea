//! The identity that Azure gives a machine or a service.

use std::fmt;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, Reuse};
use kubecred_core::http::{self, Method, Reach, Response, Service, StatusCode, Url};
use kubecred_core::{Context, Env, Error, Identity, Result, Secret, Token, host};
use serde_json::Value;

use crate::entra::{TokenReply, bearer_token};
use crate::{PROVIDER, ServerId, aadsts};

const SERVICE: Service = Service::new("the managed identity endpoint", Reach::Local);
const INSTANCE_HOST: &str = "http://169.254.169.254";
/// Who a machine is cannot be seen from here, but its endpoint throttles.
pub(crate) const REUSE: Reuse = Reuse::AtMost(Duration::from_mins(5));

/// Which of a machine's identities to use.
#[derive(Clone, Debug)]
pub(crate) enum Selector {
    SystemAssigned,
    ClientId(String),
}

enum Host {
    AppService { header: Secret },
    Instance,
}

pub(crate) struct ManagedIdentity {
    host: Host,
    /// The whole address to ask, with the resource and the selector.
    url: Url,
    selector: Selector,
    server: ServerId,
}

impl ManagedIdentity {
    pub(crate) fn resolve(env: &Env, selector: Selector, server: ServerId) -> Result<Self> {
        let (host, mut url, api_version) = if let Some(url) = env.get("IDENTITY_ENDPOINT")? {
            let header = env.secret("IDENTITY_HEADER")?.ok_or_else(|| {
                Error::unusable(
                    "IDENTITY_ENDPOINT is set without IDENTITY_HEADER",
                    "set both, or neither",
                )
            })?;
            (
                Host::AppService { header },
                http::parse_url("IDENTITY_ENDPOINT", url)?,
                "2019-08-01",
            )
        } else {
            let variable = "AZURE_POD_IDENTITY_AUTHORITY_HOST";
            let mut url = http::parse_url(variable, env.get(variable)?.unwrap_or(INSTANCE_HOST))?;
            url.set_path("/metadata/identity/oauth2/token");
            (Host::Instance, url, "2018-02-01")
        };
        url.query_pairs_mut()
            .append_pair("api-version", api_version)
            .append_pair("resource", server.resource());
        if let Selector::ClientId(id) = &selector {
            url.query_pairs_mut().append_pair("client_id", id);
        }
        Ok(Self {
            host,
            url,
            selector,
            server,
        })
    }

    fn secret(&self) -> Option<&Secret> {
        match &self.host {
            Host::AppService { header } => Some(header),
            Host::Instance => None,
        }
    }

    fn ask(&self, cx: &Context) -> Result<Token> {
        let header = match &self.host {
            Host::AppService { header } => ("x-identity-header", header),
            Host::Instance => ("metadata", &Secret::from("true")),
        };
        let request = http::request(Method::GET, &self.url, &[header], Vec::new())?;
        let asked_at = cx.now();
        let reply = cx.send(&SERVICE, request).map_err(|error| {
            if error.is_silence() {
                error.with_hint(
                    "a managed identity exists only inside Azure; elsewhere use another --login",
                )
            } else {
                error
            }
        })?;
        if !reply.status().is_success() {
            return Err(self
                .secret()
                .into_iter()
                .fold(self.refusal(&reply), Error::masking));
        }
        TokenReply::parse(&SERVICE, reply.body())?.token(&SERVICE, asked_at)
    }

    fn refusal(&self, reply: &Response) -> Error {
        let json: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        let said = ["/error_description", "/message", "/error/message", "/error"]
            .iter()
            .find_map(|pointer| json.pointer(pointer)?.as_str())
            .unwrap_or("no reason given");
        let message = format!(
            "{} answered {} for {self}: {said}",
            SERVICE.name,
            reply.status()
        );
        // The instance's service gives these while it starts or is being updated.
        let passing = [StatusCode::NOT_FOUND, StatusCode::GONE];
        if matches!(self.host, Host::Instance) && passing.contains(&reply.status()) {
            return Error::unavailable(message, "try again in a minute").transient();
        }
        let hint = aadsts::code_in(said).and_then(aadsts::hint).unwrap_or(
            "assign the identity to this machine; if it has several, choose one with --client-id",
        );
        Error::refused(message, hint)
    }
}

impl Identity for ManagedIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let key = Key::of(PROVIDER, "managed identity")
            .with("host", host::fingerprint())
            .with("url", self.url.as_str())
            .with_optional("secret", self.secret().map(Secret::expose))
            .describing(self)
            .reuse(REUSE);
        bearer_token(cx, &key, |cx| cx.retry(|| self.ask(cx)).map(Fetched::Store))
    }
}

impl fmt::Display for ManagedIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.selector {
            Selector::SystemAssigned => f.write_str("this machine's managed identity")?,
            Selector::ClientId(id) => write!(f, "the managed identity {id}")?,
        }
        write!(f, ", for {}", self.server)
    }
}
