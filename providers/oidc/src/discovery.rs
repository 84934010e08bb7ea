//! What a provider says about itself (OpenID Connect Discovery).

use kubecred_core::http::{self, Method, Url};
use kubecred_core::{Context, Error, Result, Secret, text};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::client::Client;

pub(crate) const DISCOVERY_PATH: &str = "/.well-known/openid-configuration";

/// Some providers write `null` for what they lack, so every list is optional.
#[derive(Deserialize)]
pub(crate) struct Metadata {
    issuer: String,
    jwks_uri: Option<String>,
    authorization_endpoint: Option<String>,
    device_authorization_endpoint: Option<String>,
    token_endpoint: Option<String>,
    revocation_endpoint: Option<String>,
    scopes_supported: Option<Vec<String>>,
    code_challenge_methods_supported: Option<Vec<String>>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    /// Only Entra has it.
    cloud_instance_name: Option<IgnoredAny>,
}

#[derive(Clone, Copy)]
pub(crate) enum Endpoint {
    Keys,
    Authorization,
    DeviceAuthorization,
    Token,
    Revocation,
}

impl Metadata {
    pub(crate) fn fetch(cx: &Context, client: &Client) -> Result<Self> {
        let issuer = &client.settings.issuer;
        let base = issuer.trim_end_matches('/');
        let address = format!("{base}{DISCOVERY_PATH}");
        let metadata: Self = client.get_json(cx, &http::parse_url("the issuer", &address)?)?;
        if metadata.issuer != *issuer {
            return Err(Error::unusable(
                format!(
                    "the provider at {issuer} says that its issuer is {}",
                    metadata.issuer
                ),
                "the two must be the same to the last slash; if the provider is right, use its \
                 spelling here and in the API server",
            ));
        }
        Ok(metadata)
    }

    fn entry(&self, endpoint: Endpoint) -> (&'static str, Option<&str>) {
        let (name, address) = match endpoint {
            Endpoint::Keys => ("jwks_uri", &self.jwks_uri),
            Endpoint::Authorization => ("authorization_endpoint", &self.authorization_endpoint),
            Endpoint::DeviceAuthorization => (
                "device_authorization_endpoint",
                &self.device_authorization_endpoint,
            ),
            Endpoint::Token => ("token_endpoint", &self.token_endpoint),
            Endpoint::Revocation => ("revocation_endpoint", &self.revocation_endpoint),
        };
        (name, address.as_deref().filter(|it| !it.is_empty()))
    }

    pub(crate) fn has(&self, endpoint: Endpoint) -> bool {
        self.entry(endpoint).1.is_some()
    }

    pub(crate) fn url(&self, endpoint: Endpoint) -> Result<Url> {
        let (name, address) = self.entry(endpoint);
        let unusable = |problem: &str| {
            Error::unusable(
                format!("the provider {} {problem} {name}", self.issuer),
                "use another login mode, or ask the provider's administrator",
            )
        };
        let address = address.ok_or_else(|| unusable("lists no"))?;
        secure_url(address).ok_or_else(|| unusable("lists no https:// address as its"))
    }

    pub(crate) fn is_entra(&self) -> bool {
        self.cloud_instance_name.is_some()
    }

    pub(crate) fn lists_offline_access(&self) -> bool {
        lists(self.scopes_supported.as_deref(), "offline_access")
    }

    pub(crate) fn lists_pkce(&self) -> bool {
        lists(self.code_challenge_methods_supported.as_deref(), "S256")
    }

    pub(crate) fn takes_secrets_only_in_the_body(&self) -> bool {
        let methods = self.token_endpoint_auth_methods_supported.as_deref();
        lists(methods, "client_secret_post") && !lists(methods, "client_secret_basic")
    }
}

fn lists(list: Option<&[String]>, wanted: &str) -> bool {
    list.into_iter().flatten().any(|it| it == wanted)
}

/// The transport has the same rule, but some addresses go to the browser.
pub(crate) fn secure_url(address: &str) -> Option<Url> {
    let url = Url::parse(address).ok()?;
    (url.scheme() == "https" || url.scheme() == "http" && http::is_loopback(&url)).then_some(url)
}

impl Client {
    /// The user's own headers, for any request to the provider.
    pub(crate) fn headers(&self) -> Vec<(&str, &Secret)> {
        let headers = self.settings.headers.iter();
        headers.map(|(name, value)| (&**name, value)).collect()
    }

    pub(crate) fn get_json<T: DeserializeOwned>(&self, cx: &Context, url: &Url) -> Result<T> {
        let service = self.service();
        let request = http::request(Method::GET, url, &self.headers(), Vec::new())?;
        let reply = cx.retry(|| cx.send(&service, request.clone()))?;
        if !reply.status().is_success() {
            return Err(Error::unavailable(
                format!("{url} answered {}", reply.status()),
                "check the issuer's address, which for Keycloak ends in /realms/NAME",
            ));
        }
        text::parse_json(reply.body()).map_err(|problem| service.bad_reply(&problem))
    }
}
