//! The identity that Azure gives a machine or a service.

mod arc;
mod endpoint;

use std::fmt;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, Reuse};
use kubecred_core::http::{self, Method, Reach, Response, Service, StatusCode};
use kubecred_core::{Context, Env, Error, Identity, Result, Secret, Token, host, text};
use serde_json::Value;

pub(crate) use self::endpoint::is_configured;
use self::endpoint::{Endpoint, Kind};
use crate::entra::{bearer_token, token_in};
use crate::{PROVIDER, ServerId, aadsts};

const SERVICE: Service = Service::new("the managed identity endpoint", Reach::Local);
/// How long the instance metadata service may answer 410.
const LONGEST_UPDATE: Duration = Duration::from_secs(70);
/// A machine's identity can change without any local sign, but its endpoint throttles requests.
pub(crate) const REUSE: Reuse = Reuse::AtMost(Duration::from_mins(5));

/// Which of a machine's identities to use.
#[derive(Clone, Debug)]
pub(crate) enum Selector {
    SystemAssigned,
    ClientId(String),
    ResourceId(String),
}

pub(crate) struct ManagedIdentity {
    endpoint: Endpoint,
    parameters: Vec<(&'static str, String)>,
    selector: Selector,
    server: ServerId,
}

impl ManagedIdentity {
    pub(crate) fn resolve(env: &Env, selector: Selector, server: ServerId) -> Result<Self> {
        let endpoint = Endpoint::detect(env)?;
        let mut parameters = endpoint.parameters(env, &selector)?;
        parameters.push(("resource", server.resource().to_owned()));
        Ok(Self {
            endpoint,
            parameters,
            selector,
            server,
        })
    }

    fn ask(&self, cx: &Context) -> Result<Token> {
        let asked_at = cx.now();
        let mut reply = self.send(cx, None)?;
        if self.endpoint.kind == Kind::Arc && reply.status() == StatusCode::UNAUTHORIZED {
            let proof = arc::answer(cx, &reply, &arc::key_directory(cx.env))?;
            reply = self.send(cx, Some(&proof))?;
        }
        if !reply.status().is_success() {
            return Err(match &self.endpoint.header {
                ("metadata", _) => self.refusal(&reply),
                (_, secret) => self.refusal(&reply).masking(secret),
            });
        }
        let response = text::parse_json(reply.body()).map_err(|it| SERVICE.bad_reply(&it))?;
        token_in(&response, &SERVICE, asked_at)
    }

    fn send(&self, cx: &Context, authorization: Option<&Secret>) -> Result<Response> {
        let Endpoint {
            kind,
            url,
            header: (name, value),
            trust,
        } = &self.endpoint;
        let headers: Vec<_> = [(*name, value)]
            .into_iter()
            .chain(authorization.map(|it| ("authorization", it)))
            .collect();
        let parameters: Vec<_> = self
            .parameters
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .collect();
        let request = if *kind == Kind::CloudShell {
            http::form(url, &headers, &parameters)?
        } else {
            let mut url = url.clone();
            url.query_pairs_mut().extend_pairs(parameters);
            http::request(Method::GET, &url, &headers, Vec::new())?
        };
        let service = Service {
            trust: trust.clone(),
            ..SERVICE
        };
        cx.send(&service, request).map_err(|error| {
            if error.is_no_reply() {
                error.with_hint(
                    "a managed identity exists only inside Azure; elsewhere use another --login",
                )
            } else {
                error
            }
        })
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
        // The instance metadata service returns these while it starts or is being updated.
        match (self.endpoint.kind, reply.status()) {
            (Kind::Instance, StatusCode::NOT_FOUND) => {
                return Error::unavailable(message, "try again in a minute").transient();
            }
            (Kind::Instance, StatusCode::GONE) => {
                let hint = "an update of the endpoint takes up to 70 seconds; try again, or wait \
                            it out with --timeout 90s";
                return Error::unavailable(message, hint).transient_for(LONGEST_UPDATE);
            }
            _ => {}
        }
        let hint = aadsts::code_in(said).and_then(aadsts::cause).map_or(
            "assign the identity to this machine; if it has several, choose one with --client-id",
            aadsts::Cause::hint,
        );
        Error::refused(message, hint)
    }
}

impl Identity for ManagedIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let key = (self.parameters.iter())
            .fold(
                Key::of(PROVIDER, "managed identity"),
                |key, (name, value)| key.with(name, value),
            )
            .with("host", host::fingerprint())
            .with("url", self.endpoint.url.as_str())
            .with_secret("header", &self.endpoint.header.1)
            .describing(self)
            .reuse(REUSE);
        bearer_token(cx, &key, |cx| cx.retry(|| self.ask(cx)).map(Fetched::Store))
    }
}

impl fmt::Display for ManagedIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.selector {
            Selector::SystemAssigned => f.write_str("this machine's managed identity")?,
            Selector::ClientId(id) | Selector::ResourceId(id) => {
                write!(f, "the managed identity {id}")?;
            }
        }
        write!(f, ", for {}", self.server)
    }
}
