//! SAML: the dashboard signs the person in, and the server leaves the token for us to fetch,
//! encrypted to a key that is used only once.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::http::{Method, StatusCode, Url};
use kubecred_core::{Context, Error, ErrorKind, Result, random};
use kubecred_oauth::open_browser;
use rsa::PrivateKey;
use rsa::traits::PublicKeyParts;
use serde_json::Value;
use sha2::Sha256;

use super::providers::LoginApi;
use super::{AuthFlow, AuthProvider, Session};
use crate::Server;
use crate::api::{Api, TokenInfo};
use crate::api_key::ApiKey;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn sign_in(
    cx: &Context,
    login: &LoginApi,
    provider: AuthProvider,
    flow: AuthFlow,
) -> Result<Session> {
    let api = login.api;
    let mut generator = rsa::rand_core::UnwrapErr(getrandom::SysRng);
    let private_key = PrivateKey::new(&mut generator, 2048)
        .map_err(|_| Error::internal("cannot make an RSA key"))?;
    // It becomes the name of a Kubernetes object, so it has no upper-case letters.
    let request_id = hex::encode(random::bytes::<16>()?);
    let page = login_page(&api.server, &request_id, &private_key)?;

    let is_open = flow != AuthFlow::DeviceCode && open_browser(cx, &page);
    if !is_open || cx.person().is_some() {
        let person = cx.person_for("no browser could be opened", &["RANCHER_URL"])?;
        let id = provider.id();
        person.tell_address(&format!("sign in with {id} in a browser"), &page);
        person.tell(&format!("the page must show the request id {request_id}"));
    }

    let url = login.auth_token_url(&request_id)?;
    let record = cx.awaiting_a_person(|cx| poll(cx, api, &url))?;
    // If this fails, the server removes the record later, and nobody else can decrypt it.
    let _ = api.send(
        &cx.within(REQUEST_TIMEOUT),
        &Method::DELETE,
        &url,
        None,
        None,
    );

    let key = decrypt(&private_key, &record)
        .ok_or_else(|| api.service.bad_reply("its token does not decrypt"))?;
    let info = TokenInfo {
        auth_provider: Some(provider),
        ..TokenInfo::of(&record)
    };
    Ok(Session {
        key,
        info,
        password: None,
    })
}

fn login_page(server: &Server, request_id: &str, key: &PrivateKey) -> Result<Url> {
    // As Go writes an rsa.PublicKey. No JSON library has a number of this size.
    let (n, e) = (key.n(), key.e());
    let public_key = format!(
        r#"{{"N":{},"E":{}}}"#,
        n.to_string_radix_vartime(10),
        e.to_string_radix_vartime(10)
    );
    let mut url = server.url(&["dashboard", "auth", "login"])?;
    url.query_pairs_mut().extend_pairs([
        ("cli", "true"),
        ("requestId", request_id),
        // Some dashboards refuse the form that asks for a scoped token.
        ("responseType", "kubeconfig"),
        ("publicKey", &STANDARD.encode(public_key)),
    ]);
    Ok(url)
}

/// Waits for the record that holds the token.
fn poll(cx: &Context, api: &Api, url: &Url) -> Result<Value> {
    let mut hint = "finish it in the browser. Rancher does not report a sign-in that it refuses, \
                    so look for an error there"
        .to_owned();
    let _ctrl_c = cx.person().and_then(|person| person.watch_for_ctrl_c());
    loop {
        cx.pause(POLL_INTERVAL, "the sign-in in the browser")
            .map_err(|error| error.with_hint(&hint))?;
        match api.send(&cx.within(REQUEST_TIMEOUT), &Method::GET, url, None, None) {
            Ok(reply) if reply.status() == StatusCode::NOT_FOUND => {}
            Ok(reply) => {
                let record = api.json(&reply)?;
                if ciphertext_in(&record).is_some() {
                    return Ok(record);
                }
            }
            // A laptop's network can drop while its owner signs in.
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                cx.note(format_args!("{error}"));
                if !cx.deadline.remaining().is_zero() {
                    hint = format!("try again; while kubecred waited, {error}");
                }
            }
            Err(error) => return Err(error),
        }
    }
}

fn ciphertext_in(record: &Value) -> Option<&str> {
    record.get("token")?.as_str().filter(|it| !it.is_empty())
}

fn decrypt(key: &PrivateKey, record: &Value) -> Option<ApiKey> {
    let ciphertext = STANDARD.decode(ciphertext_in(record)?).ok()?;
    let bearer = key.oaep_decrypt::<Sha256>(&ciphertext).ok()?;
    ApiKey::parse(str::from_utf8(&bearer).ok()?, "the token").ok()
}
