//! Signing in on another device, with a code (RFC 8628).

use std::time::Duration;

use kubecred_core::{Context, ErrorKind, Person, Result, Secret, http, text};
use serde::Deserialize;

use super::User;
use crate::entra::{ENTRA, Number, Refusal};
use crate::target::{For, Issued};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Started {
    device_code: Secret,
    user_code: String,
    #[serde(alias = "verification_url")]
    verification_uri: String,
    interval: Option<Number>,
}

pub(super) fn sign_in(cx: &Context, user: &User, person: Option<&Person>) -> Result<Issued> {
    let User {
        client,
        target,
        hint,
        ..
    } = user;
    let started = start(&cx.within(Duration::from_secs(30)), user)?;
    if let Some(person) = person {
        let account = hint
            .as_ref()
            .map(|hint| format!(" as {hint}"))
            .unwrap_or_default();
        let Started {
            verification_uri,
            user_code,
            ..
        } = &started;
        person.tell(&format!(
            "to sign in{account}, open {verification_uri} and enter the code {user_code}"
        ));
    }

    let code = started.device_code.expose();
    let fields = if target.is_legacy() {
        [("grant_type", "device_code"), ("code", code)]
    } else {
        [
            ("grant_type", "urn:ietf:params:oauth:grant-type:device_code"),
            ("device_code", code),
        ]
    };
    let asked = started.interval.as_ref().and_then(Number::as_duration);
    let mut interval = asked
        .unwrap_or(DEFAULT_INTERVAL)
        .max(Duration::from_millis(100));
    loop {
        cx.pause(interval, "the device code to be entered")?;
        match target.ask(cx, client, For::Person, &fields) {
            Ok(Ok(issued)) => return Ok(issued),
            Ok(Err(refusal)) if refusal.error == "authorization_pending" => {}
            Ok(Err(refusal)) if refusal.error == "slow_down" => {
                interval = interval.saturating_add(DEFAULT_INTERVAL);
            }
            Ok(Err(refusal)) => return Err(refusal.into_error().masking(&started.device_code)),
            // A laptop's network can drop while its owner finds their phone.
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                cx.note(format_args!("{error}"));
            }
            Err(error) => return Err(error),
        }
    }
}

fn start(cx: &Context, User { client, target, .. }: &User) -> Result<Started> {
    let (scope_field, scope) = target.scope(For::Person);
    let fields = [("client_id", client.id.as_str()), (scope_field, &scope)];
    let request = http::form(&target.url(client, "devicecode"), &[], &fields)?;
    let reply = cx.retry(|| cx.send(&ENTRA, request.clone()))?;
    if !reply.status().is_success() {
        return Err(Refusal::parse(&reply)?.into_error());
    }
    text::parse_json(reply.body()).map_err(|problem| ENTRA.bad_reply(&problem))
}
