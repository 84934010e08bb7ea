//! Signing in on another device, with a code (RFC 8628).

use std::time::Duration;

use kubecred_core::http::Url;
use kubecred_core::{Context, ErrorKind, Person, Secret};
use serde::Deserialize;

use crate::{Client, Number, Outcome};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
pub struct DeviceAuthorization {
    pub device_code: Secret,
    pub user_code: String,
    #[serde(alias = "verification_url")]
    pub verification_uri: String,
    /// The same address with the code in it.
    pub verification_uri_complete: Option<String>,
    pub interval: Option<Number>,
}

impl Client {
    pub fn authorize_device(&self, cx: &Context, url: &Url) -> Outcome<DeviceAuthorization> {
        cx.retry(|| self.post(cx, url, &[]))
    }
}

impl DeviceAuthorization {
    pub fn show(&self, person: &Person, account: Option<&str>) {
        let who = account.map_or(String::new(), |name| format!(" as {name}"));
        let (uri, code) = (&self.verification_uri, &self.user_code);
        person.tell(&format!(
            "to sign in{who}, open {uri} and enter the code {code}"
        ));
    }

    /// Repeats `request_token` until the person has answered, or time runs out.
    pub fn poll<T>(&self, cx: &Context, request_token: impl Fn() -> Outcome<T>) -> Outcome<T> {
        let asked = self.interval.as_ref().and_then(Number::as_duration);
        let mut interval = asked
            .unwrap_or(DEFAULT_INTERVAL)
            .max(Duration::from_millis(100));
        let _ctrl_c = cx.person().and_then(|person| person.watch_for_ctrl_c());
        loop {
            cx.pause(interval, "the device code to be entered")?;
            match request_token() {
                Ok(Err(refusal)) if refusal.error == "authorization_pending" => {}
                Ok(Err(refusal)) if refusal.error == "slow_down" => {
                    interval = interval.saturating_add(DEFAULT_INTERVAL);
                }
                // A laptop's network can drop while its owner finds their phone.
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    cx.note(format_args!("{error}"));
                }
                outcome => return outcome,
            }
        }
    }
}
