//! Signing in with a session of the AWS console.

use aws_sdk_signin::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_signin::types::CreateOAuth2TokenRequestBody;
use kubecred_core::http::Url;
use kubecred_core::{Context, Error, LoginMethod, Result};
use serde_json::{Map, Value, json};

use super::{Console, DpopKey, SIGN_IN, create_token, file_of, record, subject_of};
use crate::Region;
use crate::config::{Config, Profile};
use crate::sdk::Endpoint;
use crate::sign_in::browser;

const SAME_DEVICE: &str = "arn:aws:signin:::devtools/same-device";
const CROSS_DEVICE: &str = "arn:aws:signin:::devtools/cross-device";

impl Console {
    pub(in crate::sign_in) fn login(&self, cx: &Context, method: LoginMethod) -> Result<()> {
        let (session_arn, contents) = sign_in(cx, &self.endpoint, self.region.as_ref(), method)?;
        if session_arn != self.session_arn {
            return Err(Error::refused(
                format!(
                    "you signed in as {session_arn}, but the profile's login_session is {}",
                    self.session_arn
                ),
                "choose that session in the browser, or change login_session in the profile",
            ));
        }
        self.file.write(cx, &contents)
    }

    /// Signs in as whoever the person chooses, for a profile that does not exist yet.
    pub(in crate::sign_in) fn first_login(
        cx: &Context,
        config: &Config,
        selected: &Profile,
        region: Option<&Region>,
        method: LoginMethod,
    ) -> Result<String> {
        let endpoint = Endpoint::resolve(cx, config, selected, SIGN_IN)?;
        let (session_arn, contents) = sign_in(cx, &endpoint, region, method)?;
        file_of(cx, &session_arn, &selected.name)?.write(cx, &contents)?;
        Ok(session_arn)
    }
}

/// Who signed in, and the contents of their token file.
fn sign_in(
    cx: &Context,
    endpoint: &Endpoint,
    region: Option<&Region>,
    method: LoginMethod,
) -> Result<(String, Value)> {
    let region = region.filter(|it| !it.is_global()).ok_or_else(|| {
        let hint = "set region in the profile, or run `kubecred eks login` with --region";
        Error::unusable("a console sign-in needs a region, and none is set", hint)
    })?;
    let has_a_browser = browser::uses_the_browser(cx, method);
    let client = if has_a_browser {
        SAME_DEVICE
    } else {
        CROSS_DEVICE
    };
    let mut url = page(endpoint, region, "v1/authorize")?;
    url.query_pairs_mut().extend_pairs([
        ("client_id", client),
        // This service does not use the RFC's name, S256.
        ("code_challenge_method", "SHA-256"),
        ("scope", "openid"),
    ]);
    let code = if has_a_browser {
        browser::code_by_redirect(cx, url)?
    } else {
        let confirmation = page(endpoint, region, "v1/sessions/confirmation")?;
        browser::code_by_pasting(&browser::person(cx)?, url, confirmation.into())?
    };

    let request = CreateOAuth2TokenRequestBody::builder()
        .grant_type("authorization_code")
        .client_id(client)
        .code(code.value.expose())
        .code_verifier(code.verifier.expose())
        .redirect_uri(&code.redirect_uri);
    let (key, asked_at) = (DpopKey::generate()?, cx.now());
    let reply = create_token(cx, endpoint, region, &key, &request, |_, said| {
        let message = format!("AWS Sign-In refused to finish the sign-in: {said}");
        Error::refused(message, "run the command again").masking(&code.value)
    })?;

    let id_token = reply.id_token.clone().unwrap_or_default();
    // It goes into the AWS config, so it must be one plain word.
    let session_arn = subject_of(&id_token.as_str().into())
        .filter(|arn| arn.starts_with("arn:") && arn.bytes().all(|it| it.is_ascii_graphic()))
        .ok_or_else(|| endpoint.service.bad_reply("its ID token names nobody"))?;
    let fields = [
        (
            "accessToken",
            json!({"accountId": session_arn.split(':').nth(4)}),
        ),
        ("tokenType", reply.token_type.as_str().into()),
        ("clientId", client.into()),
        ("idToken", id_token.into()),
        ("dpopKey", key.to_pem()?.expose().into()),
    ];
    let mut contents = Map::from_iter(fields.map(|(key, value)| (key.into(), value)));
    record(endpoint, &mut contents, reply, asked_at)?;
    Ok((session_arn, Value::Object(contents)))
}

fn page(endpoint: &Endpoint, region: &Region, path: &str) -> Result<Url> {
    let variant = region.variant(endpoint.variant);
    let params = (Params::builder().region(region.as_str()))
        .use_fips(variant.fips)
        .use_dual_stack(variant.dual_stack)
        .is_control_plane(false)
        .build()
        .map_err(|error| Error::internal(error.to_string()))?;
    endpoint.page(DefaultResolver::new().resolve_endpoint(&params), path)
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;
    use crate::Dialect;

    #[test]
    fn the_browser_is_sent_to_the_regions_own_service() {
        let env = Env::default();
        let cx = Context::new(&env);
        let url = Config::read(&cx, Dialect::Native, |config| {
            let profile = config.selected_profile(&env, None)?;
            let endpoint = Endpoint::resolve(&cx, config, &profile, SIGN_IN)?;
            page(&endpoint, &"eu-west-1".parse()?, "v1/authorize")
        });
        let expected = "https://eu-west-1.signin.aws.amazon.com/v1/authorize";
        assert_eq!(url.unwrap().as_str(), expected);
    }
}
