//! Signing in to a portal, in the browser or with a device code.

use aws_sdk_ssooidc::Client;
use aws_sdk_ssooidc::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_ssooidc::operation::create_token::builders::CreateTokenFluentBuilder;
use aws_sdk_ssooidc::operation::create_token::{CreateTokenError, CreateTokenOutput};
use aws_types::SdkConfig;
use kubecred_core::http::Url;
use kubecred_core::{Context, Error, LoginMethod, Person, Result, Secret, Timestamp};
use kubecred_oauth::{DeviceAuthorization, ErrorResponse, Number, Outcome, open_browser};
use serde_json::{Map, Value};

use super::{Name, Portal, StartUrl};
use crate::keys::format_time;
use crate::sign_in::browser;

/// An OAuth client. Each sign-in registers its own, which its refresh token is bound to.
struct Registration {
    id: String,
    secret: Secret,
    expires_at: Timestamp,
}

impl Registration {
    fn create_token(&self, config: &SdkConfig, grant: &str) -> CreateTokenFluentBuilder {
        (Client::new(config).create_token().grant_type(grant))
            .client_id(&self.id)
            .client_secret(self.secret.expose())
    }
}

impl Portal {
    pub(in crate::sign_in) fn login(&self, cx: &Context, method: LoginMethod) -> Result<()> {
        let start_url: StartUrl = self.start_url.parse().map_err(|error: Error| {
            Error::unusable(format!("sso_start_url: {error}"), error.hint())
        })?;
        let has_a_browser = browser::uses_the_browser(cx, method);
        // As in the AWS CLI, a profile without `sso_session` always takes a device code.
        let by_redirect = has_a_browser && !matches!(self.name, Name::StartUrl);
        let person = (!by_redirect).then(|| browser::person(cx)).transpose()?;
        let issuer = start_url.resolve(cx, &self.oidc.service, &self.region)?;
        let client = self.register(cx, by_redirect.then_some(&issuer))?;
        let output = match person {
            None => self.by_redirect(cx, &client)?,
            Some(person) => self.by_device_code(cx, &person, &client, &issuer, has_a_browser)?,
        };

        let fields = [
            ("startUrl", self.start_url.as_str()),
            ("region", self.region.as_str()),
            ("clientId", &client.id),
            ("clientSecret", client.secret.expose()),
            ("registrationExpiresAt", &format_time(client.expires_at)),
        ];
        let mut json = Map::from_iter(fields.map(|(key, value)| (key.into(), value.into())));
        self.record(&mut json, output, cx.now())?;
        self.file.write(cx, &Value::Object(json))?;
        Ok(())
    }

    /// With an issuer the client is one for the browser's redirect, and else for a device code.
    fn register(&self, cx: &Context, issuer: Option<&str>) -> Result<Registration> {
        let output = self.oidc.call(
            cx,
            &self.region,
            async |config| {
                let request = (Client::new(&config).register_client())
                    .client_name("kubecred")
                    .client_type("public")
                    .set_scopes(Some(self.scopes.clone()).filter(|it| !it.is_empty()));
                let request = match issuer {
                    None => request,
                    Some(issuer) => (request.issuer_url(issuer))
                        .grant_types("authorization_code")
                        .grant_types("refresh_token")
                        .redirect_uris(browser::REDIRECT_URI),
                };
                request.send().await
            },
            |_, _, said| self.cannot_begin(&said),
        )?;
        let expires_at = Timestamp::from_timestamp(output.client_secret_expires_at, 0);
        match (output.client_id, output.client_secret, expires_at) {
            (Some(id), Some(secret), Some(expires_at)) => Ok(Registration {
                id,
                secret: secret.into(),
                expires_at,
            }),
            _ => Err(self.oidc.incomplete_reply()),
        }
    }

    fn by_redirect(&self, cx: &Context, client: &Registration) -> Result<CreateTokenOutput> {
        let mut url = self.authorization_endpoint()?;
        url.query_pairs_mut().extend_pairs([
            ("client_id", client.id.as_str()),
            ("code_challenge_method", "S256"),
            ("scopes", &self.scopes.join(" ")),
        ]);
        let code = browser::code_by_redirect(cx, url)?;
        self.oidc.call(
            cx,
            &self.region,
            async |config| {
                (client.create_token(&config, "authorization_code"))
                    .code(code.value.expose())
                    .code_verifier(code.verifier.expose())
                    .redirect_uri(&code.redirect_uri)
                    .send()
                    .await
            },
            |fault, code, _| self.refusal(fault, code),
        )
    }

    fn authorization_endpoint(&self) -> Result<Url> {
        let variant = self.region.variant(self.oidc.variant);
        let params = (Params::builder().region(self.region.as_str()))
            .use_fips(variant.fips)
            .use_dual_stack(variant.dual_stack)
            .build()
            .map_err(|error| Error::internal(error.to_string()))?;
        (self.oidc).page(
            DefaultResolver::new().resolve_endpoint(&params),
            "authorize",
        )
    }

    fn by_device_code(
        &self,
        cx: &Context,
        person: &Person,
        client: &Registration,
        start_url: &str,
        has_a_browser: bool,
    ) -> Result<CreateTokenOutput> {
        let output = self.oidc.call(
            cx,
            &self.region,
            async |config| {
                (Client::new(&config).start_device_authorization())
                    .client_id(&client.id)
                    .client_secret(client.secret.expose())
                    .start_url(start_url)
                    .send()
                    .await
            },
            |_, _, said| self.cannot_begin(&said).masking(&client.secret),
        )?;
        let (Some(device_code), Some(user_code), Some(verification_uri)) = (
            output.device_code,
            output.user_code,
            output.verification_uri,
        ) else {
            return Err(self.oidc.service.bad_reply("it holds no device code"));
        };
        let device = DeviceAuthorization {
            device_code: device_code.into(),
            user_code,
            verification_uri,
            verification_uri_complete: None,
            interval: (output.interval > 0).then(|| Number::Plain(output.interval.into())),
        };
        device.show(person, None);
        let with_the_code = output.verification_uri_complete.filter(|_| has_a_browser);
        let with_the_code = with_the_code.and_then(|it| Url::parse(&it).ok());
        // The system's opener would also start a program or open a file.
        if let Some(url) = with_the_code.filter(|url| url.scheme() == "https") {
            open_browser(cx, &url);
        }
        let ask = |cx: &Context| self.redeem(cx, client, &device.device_code);
        cx.awaiting_a_person(|cx| device.poll(cx, || ask(cx)))?
            .map_err(|pending| self.oidc.service.bad_reply(&pending.error))
    }

    /// The inner error says that the person has not answered yet.
    fn redeem(
        &self,
        cx: &Context,
        client: &Registration,
        device_code: &Secret,
    ) -> Outcome<CreateTokenOutput> {
        const GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";
        let not_yet = |error: &str| ErrorResponse {
            error: error.to_owned(),
            error_description: String::new(),
            extensions: Map::new(),
        };
        self.oidc.call(
            cx,
            &self.region,
            async |config| {
                let request = client.create_token(&config, GRANT);
                let outcome = request.device_code(device_code.expose()).send().await;
                match outcome.as_ref().err().and_then(|it| it.as_service_error()) {
                    Some(CreateTokenError::AuthorizationPendingException(_)) => {
                        Ok(Err(not_yet("authorization_pending")))
                    }
                    Some(CreateTokenError::SlowDownException(_)) => Ok(Err(not_yet("slow_down"))),
                    _ => outcome.map(Ok),
                }
            },
            |fault, code, _| self.refusal(fault, code),
        )
    }

    fn cannot_begin(&self, said: &str) -> Error {
        Error::refused(
            format!("AWS SSO refused a sign-in to {}: {said}", self.start_url),
            format!(
                "check the start URL, that IAM Identity Center is in {}, and any \
                 sso_registration_scopes",
                self.region
            ),
        )
    }

    fn refusal(&self, fault: &CreateTokenError, code: &str) -> Error {
        let message = match fault {
            CreateTokenError::AccessDeniedException(_) => "the sign-in to AWS was not approved",
            CreateTokenError::ExpiredTokenException(_) => {
                "the code for the AWS sign-in has expired"
            }
            _ => "AWS SSO refused to finish the sign-in",
        };
        let hint = format!("to try again, {}", self.file.hint());
        Error::refused(format!("{message} ({code})"), hint)
    }
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;
    use crate::Dialect;
    use crate::config::Config;

    #[test]
    fn the_browser_is_sent_to_the_regions_own_service() {
        let home = tempfile::tempdir().unwrap();
        let env = Env::from_iter([("HOME", home.path())]);
        let cx = Context::new(&env);
        for (region, host) in [
            ("eu-west-1", "oidc.eu-west-1.amazonaws.com"),
            ("cn-north-1", "oidc.cn-north-1.amazonaws.com.cn"),
        ] {
            let url = Config::read(&cx, Dialect::Native, |config| {
                let profile = config.selected_profile(&env, None)?;
                Portal::new(&cx, config, &profile, None, "", region.parse()?)?
                    .authorization_endpoint()
            });
            assert_eq!(url.unwrap().as_str(), format!("https://{host}/authorize"));
        }
    }
}
