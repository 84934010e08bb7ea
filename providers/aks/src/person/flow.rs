//! The two ways in which a person signs in to Entra.

use std::time::Duration;

use kubecred_core::{Context, Error, Person, Result};
use kubecred_oauth::{Callback, Grant};

use super::User;
use crate::entra::refused;
use crate::target::{Subject, Tokens};

/// A person gets minutes to sign in, but a single request to Entra does not.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub(crate) enum Flow {
    DeviceCode,
    /// With the port of `--redirect-url`, if it was given.
    Browser(Option<u16>),
}

impl User {
    pub(super) fn prompt(
        &self,
        cx: &Context,
        flow: Flow,
        person: Option<&Person>,
    ) -> Result<Tokens> {
        match flow {
            Flow::DeviceCode => self.with_device_code(cx, person),
            Flow::Browser(port) => self.in_browser(cx, person, port.unwrap_or(0)),
        }
    }

    fn with_device_code(&self, cx: &Context, person: Option<&Person>) -> Result<Tokens> {
        let target = &self.target;
        let device = (target.oauth_client(Subject::Person))
            .authorize_device(&cx.within(REQUEST_TIMEOUT), &target.url("devicecode"))?
            .map_err(|refusal| refused(&refusal))?;
        person.inspect(|person| device.show(person, self.hint.as_deref()));

        let code = &device.device_code;
        let grant = if target.is_legacy() {
            Grant::Custom(&[("grant_type", "device_code"), ("code", code.expose())])
        } else {
            Grant::DeviceCode(code)
        };
        let tokens = device.poll(cx, || target.request_token(cx, &grant))?;
        tokens.map_err(|refusal| refused(&refusal).masking(code))
    }

    fn in_browser(&self, cx: &Context, person: Option<&Person>, port: u16) -> Result<Tokens> {
        let callback = Callback::bind(port).map_err(|error| {
            Error::unusable(
                format!("cannot listen for the browser on port {port} of localhost: {error}"),
                "free the port, choose another with --redirect-url, or sign in with a code: \
                 `kubecred login --device-code`",
            )
        })?;
        let mut url = self.target.url("authorize");
        // Entra ignores a hint when it is told to offer a choice.
        url.query_pairs_mut().extend_pairs([match &self.hint {
            Some(hint) => ("login_hint", hint.as_str()),
            None => ("prompt", "select_account"),
        }]);
        let code = (self.target.oauth_client(Subject::Person))
            .authorize(cx, url, callback, person)?
            .map_err(|refusal| refused(&refusal))?;

        let grant = Grant::AuthorizationCode(&code);
        let tokens = self
            .target
            .request_token(&cx.within(REQUEST_TIMEOUT), &grant)?;
        tokens.map_err(|refusal| refused(&refusal).masking(&code.code))
    }
}
