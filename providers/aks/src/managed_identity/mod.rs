//! The identity that Azure gives a machine or a service.

mod arc;
mod endpoint;

use std::fmt;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, Reuse};
use kubecred_core::http::{self, Method, Reach, Response, Service, StatusCode};
use kubecred_core::{
    Context, Env, Error, Identity, Inspection, Result, Secret, State, Token, host, text,
};

pub(crate) use self::endpoint::is_configured;
use self::endpoint::{Endpoint, Kind};
use crate::entra::{bearer_token, reason_in, service, token_in};
use crate::request::{Inspect, unattended};
use crate::{PROVIDER, ServerId, aadsts};

const SERVICE: Service = service("the managed identity endpoint", Reach::Local, reason_in);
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
    pub(crate) fn resolve(
        env: &Env,
        custom_url: Option<&str>,
        selector: Selector,
        server: ServerId,
    ) -> Result<Self> {
        let endpoint = Endpoint::find(env, custom_url)?;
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
            return Err(self.refusal(&reply));
        }
        if self.endpoint.kind == Kind::Arc {
            arc::check_identity(&reply, &self.selector)?;
        }
        let response = text::parse_json(reply.body()).map_err(|it| SERVICE.bad_reply(&it))?;
        token_in(&response, &SERVICE, asked_at)
    }

    fn send(&self, cx: &Context, authorization: Option<&Secret>) -> Result<Response> {
        let Endpoint {
            kind,
            url,
            secret,
            trust,
        } = &self.endpoint;
        // Azure Automation sets App Service's variables but also wants this header, so all get it.
        let metadata = Secret::from("true");
        let headers: Vec<_> = [("metadata", &metadata)]
            .into_iter()
            .chain(secret.as_ref().map(|(name, value)| (*name, value)))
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
        let said = reason_in(reply).unwrap_or_else(|| "no reason given".to_owned());
        let message = format!(
            "{} answered {} for {self}: {said}",
            SERVICE.name,
            reply.status()
        );
        // The instance metadata service returns these while it starts or is being updated.
        match (self.endpoint.kind, reply.status()) {
            (Kind::Instance | Kind::Custom, StatusCode::NOT_FOUND) => {
                return Error::unavailable(message, "try again in a minute").transient();
            }
            (Kind::Instance | Kind::Custom, StatusCode::GONE) => {
                let hint = "an update of the endpoint takes up to 70 seconds; try again, or wait \
                            it out with --timeout 90s";
                return Error::unavailable(message, hint).transient_for(LONGEST_UPDATE);
            }
            _ => {}
        }
        let hint = aadsts::code_in(&said).and_then(aadsts::cause).map_or(
            "assign the identity to this machine; if it has several, choose one with --client-id",
            aadsts::Cause::hint,
        );
        Error::refused(message, hint)
    }
}

impl Identity for ManagedIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let secret = self.endpoint.secret.as_ref().map(|(_, value)| value);
        let key = (self.parameters.iter())
            .fold(
                Key::of(PROVIDER, "managed identity"),
                |key, (name, value)| key.with(name, value),
            )
            .with("host", host::fingerprint())
            .with("url", self.endpoint.url.as_str())
            .with_optional("header", secret.map(Secret::expose))
            .describing(self)
            .reuse(REUSE);
        let masked = |error| secret.into_iter().fold(error, Error::masking);
        bearer_token(cx, &key, |cx| {
            cx.retry(|| self.ask(cx).map_err(masked))
                .map(Fetched::Store)
        })
    }
}

impl Inspect for ManagedIdentity {
    fn inspect(self: Box<Self>, _: &Context) -> Result<Inspection> {
        Ok(unattended(&self, State::Unknown))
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
