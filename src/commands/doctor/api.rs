//! Talking to an API server as client-go would.

use std::time::Duration;

use chrono::DateTime;
use kubecred_core::http::{self, Method, Reach, Response, Service, Trust, Url, header};
use kubecred_core::text::parse_json;
use kubecred_core::{Context, Error, Result, Secret, Timestamp};
use serde_json::Value;

use crate::formats::json::text_in;
use crate::kubeconfig::Credential;
use crate::platforms::{self, Proxy};

pub(super) const AUTHENTICATION: &str = "authentication.k8s.io";

/// For each exchange, so that a dead server is named in seconds.
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// Where a cluster is and whom it must prove to be, from a kubeconfig, Argo CD or Consul.
#[derive(Default)]
pub(super) struct Endpoint<'a> {
    pub(super) server: &'a str,
    /// In PEM. `None` is the system's authorities.
    pub(super) authority: Option<String>,
    pub(super) is_insecure: bool,
    pub(super) server_name: Option<&'a str>,
    pub(super) proxy: Option<Secret>,
}

/// A server that has not shown its certificate yet. It cannot be sent anything.
pub(super) struct Unverified {
    pub(super) url: Url,
    pub(super) service: Service,
}

impl Endpoint<'_> {
    pub(super) fn parse(self) -> Result<Unverified> {
        let scheme = if self.server.contains("://") {
            ""
        } else {
            "https://"
        };
        let mut url = http::parse_url("the server", &format!("{scheme}{}", self.server.trim()))?;
        // It will be shown.
        let _ = (url.set_username(""), url.set_password(None));
        url.set_query(None);
        let trust = match (self.authority, self.is_insecure) {
            (Some(_), true) => {
                return Err(Error::unusable(
                    "the cluster has a certificate authority and also skips verification, which \
                     client-go refuses",
                    "remove the setting that skips verification",
                ));
            }
            (Some(text), false) => Trust::Pem {
                origin: "the cluster's certificate authority".to_owned(),
                text,
            },
            (None, true) => Trust::InsecureSkipVerify,
            (None, false) => Trust::Default,
        };
        let service = Service {
            trust,
            ca_setting: "the cluster's certificate authority setting",
            proxy: self.proxy,
            server_name: self.server_name.map(str::to_owned),
            ..Service::new("the API server", Reach::Remote)
        };
        Ok(Unverified { url, service })
    }
}

/// A server that may be sent a credential.
pub(super) struct Api {
    pub(super) url: Url,
    service: Service,
    credential: Credential,
}

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) json: Value,
    /// What an error's body says, without our credential.
    pub(super) said: String,
    pub(super) date: Option<Timestamp>,
    /// The proxy that answered, and whether it accepted the credential.
    pub(super) proxy: Option<(&'static dyn Proxy, bool)>,
}

impl Reply {
    pub(super) fn is_refused_by_a_proxy(&self) -> bool {
        matches!(self.proxy, Some((_, false)))
    }

    pub(super) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

impl Api {
    /// Only for `certificate::verify` to call.
    pub(super) fn verified(Unverified { url, service }: Unverified) -> Self {
        Self {
            url,
            service,
            credential: Credential::default(),
        }
    }

    pub(super) fn with(mut self, credential: Credential) -> Self {
        self.service
            .client_certificate
            .clone_from(&credential.certificate);
        Self { credential, ..self }
    }

    pub(super) fn credential(&self) -> &Credential {
        &self.credential
    }

    pub(super) fn get(&self, cx: &Context, path: &[&str]) -> Result<Reply> {
        self.send(cx, Method::GET, path, Vec::new())
    }

    /// Posts one of the reviews, which store nothing.
    pub(super) fn review(
        &self,
        cx: &Context,
        version: &str,
        kind: &str,
        spec: &Value,
    ) -> Result<Reply> {
        let resource = format!("{}s", kind.to_lowercase());
        let path: Vec<_> = ["apis"]
            .into_iter()
            .chain(version.split('/'))
            .chain([&*resource])
            .collect();
        let mut body = serde_json::json!({"apiVersion": version, "kind": kind});
        if let Some(body) = body.as_object_mut().filter(|_| !spec.is_null()) {
            body.insert("spec".to_owned(), spec.clone());
        }
        self.send(cx, Method::POST, &path, body.to_string().into())
    }

    pub(super) fn review_token(&self, cx: &Context, token: &Secret) -> Result<Reply> {
        let spec = serde_json::json!({"token": token.expose()});
        self.review(cx, &format!("{AUTHENTICATION}/v1"), "TokenReview", &spec)
    }

    fn send(&self, cx: &Context, method: Method, path: &[&str], body: Vec<u8>) -> Result<Reply> {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        let json = Secret::from("application/json");
        let own = self.credential.headers();
        let mut headers = vec![("accept", &json), ("content-type", &json)];
        headers.extend(own.iter().map(|(name, value)| (name.as_str(), value)));
        let request = http::request(method, &url, &headers, body)?;
        let response = cx.within(REQUEST_TIMEOUT).send(&self.service, request)?;
        Ok(self.read(&response))
    }

    fn read(&self, response: &Response) -> Reply {
        let body = self
            .credential
            .mask_in(&String::from_utf8_lossy(response.body()));
        let json: Value = parse_json(body.as_bytes()).unwrap_or_default();
        let message = text_in(&json, "message").or(text_in(&json, "Message"));
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let date =
            header(header::DATE.as_str()).and_then(|it| DateTime::parse_from_rfc2822(it).ok());
        Reply {
            status: response.status().as_u16(),
            said: self
                .credential
                .mask_in(message.unwrap_or(&body))
                .chars()
                .take(300)
                .collect(),
            date: date.map(|date| date.to_utc()),
            proxy: platforms::proxies().find_map(|it| Some((it, it.verdict(response.headers())?))),
            json,
        }
    }
}
