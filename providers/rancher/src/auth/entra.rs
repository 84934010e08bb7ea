//! Entra: the person signs in to Rancher's application, and Rancher takes the ID token.

use std::time::Duration;

use kubecred_core::http::{Reach, Service, Url, is_loopback};
use kubecred_core::{Context, Error, Result};
use kubecred_oauth::{Callback, Client, ErrorResponse, Grant, TokenResponse};
use serde_json::Value;

use super::providers::LoginApi;
use super::{AuthFlow, AuthProvider, Session};

/// A person gets minutes to sign in, but a single request to Entra does not.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const PORT_VARIABLE: &str = "CATTLE_OAUTH_CALLBACK_PORT";

pub(super) fn sign_in(
    cx: &Context,
    login: &LoginApi,
    provider: AuthProvider,
    flow: AuthFlow,
) -> Result<Session> {
    let settings = Settings(login.settings_of(provider).unwrap_or(&Value::Null));
    let client = Client {
        // Rancher's private CA is not trusted for Entra.
        service: Service::new("Entra", Reach::Remote),
        id: settings.text("clientId")?.to_owned(),
        token_url: settings.url("tokenUrl")?,
        parameters: vec![("scope", settings.scope())],
    };
    let tokens = cx.awaiting_a_person(|cx| {
        if flow == AuthFlow::Browser || flow == AuthFlow::Auto && cx.has_a_browser() {
            in_browser(cx, &client, settings.url("authUrl")?)
        } else {
            with_device_code(cx, &client, &settings.url("deviceAuthUrl")?)
        }
    })?;
    let id_token =
        (tokens.id_token).ok_or_else(|| client.service.bad_reply("it has no ID token"))?;
    login.login(
        cx,
        provider,
        &[("id_token", id_token.expose())],
        "the Entra account",
        "sign in with an account that may use this Rancher, or ask an administrator",
    )
}

/// The provider's entry in the server's list. An administrator can change its addresses.
struct Settings<'a>(&'a Value);

impl Settings<'_> {
    fn text(&self, name: &str) -> Result<&str> {
        let text = self.0.get(name).and_then(Value::as_str);
        text.filter(|it| !it.is_empty()).ok_or_else(|| {
            Error::unusable(
                format!("Rancher's Entra settings have no {name}, as before Rancher 2.9"),
                "store an API key with `kubecred rancher login --paste-key`",
            )
        })
    }

    fn url(&self, name: &str) -> Result<Url> {
        let is_safe =
            |url: &Url| url.scheme() == "https" || url.scheme() == "http" && is_loopback(url);
        (Url::parse(self.text(name)?).ok().filter(is_safe)).ok_or_else(|| {
            Error::unusable(
                format!("{name} in Rancher's Entra settings is not an https:// address"),
                "ask an administrator to correct it",
            )
        })
    }

    fn scope(&self) -> String {
        let scopes = self.0.get("scopes").and_then(Value::as_array);
        let mut scopes: Vec<_> = (scopes.into_iter().flatten().filter_map(Value::as_str)).collect();
        if !scopes.contains(&"openid") {
            scopes.push("openid");
        }
        scopes.join(" ")
    }
}

fn with_device_code(cx: &Context, client: &Client, url: &Url) -> Result<TokenResponse> {
    let person = cx.person_for("a device code must be shown", &["RANCHER_URL"])?;
    let device = (client.authorize_device(&cx.within(REQUEST_TIMEOUT), url)?)
        .map_err(|refusal| refused(&refusal))?;
    device.show(&person, None);
    let grant = Grant::DeviceCode(&device.device_code);
    let request = || client.request_token(&cx.within(REQUEST_TIMEOUT), &grant);
    (device.poll(cx, request)?).map_err(|refusal| refused(&refusal).masking(&device.device_code))
}

fn in_browser(cx: &Context, client: &Client, mut url: Url) -> Result<TokenResponse> {
    let hint = format!("set {PORT_VARIABLE} to a free port or unset it, or use --device-code");
    let port = (cx.env.get(PORT_VARIABLE)?.map_or(Ok(0), str::parse))
        .map_err(|_| Error::unusable(format!("{PORT_VARIABLE} is not a port number"), &hint))?;
    let callback = Callback::bind(port).map_err(|error| {
        let message = format!("cannot listen on loopback for the browser: {error}");
        Error::unusable(message, hint)
    })?;
    // Without this, Entra takes whoever the browser is signed in as.
    url.query_pairs_mut()
        .append_pair("prompt", "select_account");
    let person = cx.person();
    // Entra shows that error in the browser, and never calls back.
    if let Some(person) = &person {
        person.tell("if Entra rejects the redirect address, sign in with --device-code instead");
    }
    let code = (client.authorize(cx, url, callback, person.as_ref())?)
        .map_err(|refusal| refused(&refusal))?;
    let grant = Grant::AuthorizationCode(&code);
    (client.request_token(&cx.within(REQUEST_TIMEOUT), &grant)?)
        .map_err(|refusal| refused(&refusal).masking(&code.code))
}

fn refused(refusal: &ErrorResponse) -> Error {
    let hint = match refusal.error.as_str() {
        "invalid_client" | "unauthorized_client" => {
            "ask an administrator to allow public client flows for Rancher's application in \
             Entra, or store an API key with `kubecred rancher login --paste-key`"
        }
        _ => "sign in again, and approve the request before it expires",
    };
    let reason = refusal.error_description.lines().next().unwrap_or_default();
    let message = format!("Entra refused the sign-in ({refusal}) {reason}");
    Error::refused(message.trim_end(), hint)
}
