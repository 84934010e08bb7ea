//! The console sign-in from `aws login`: keys that last about 15 minutes, and a refresh token.

use std::fmt;
use std::time::Duration;

use aws_sdk_signin::operation::create_o_auth2_token::CreateOAuth2TokenError;
use aws_sdk_signin::types::{
    CreateOAuth2TokenRequestBody, CreateOAuth2TokenResponseBody, OAuth2ErrorCode,
};
use aws_smithy_runtime_api::client::result::SdkError;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::TimeDelta;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::jwt::{self, base64url};
use kubecred_core::text::shell_word;
use kubecred_core::{
    Context, Error, ErrorKind, Expiring, Result, Secret, Timestamp, after, random, sha256_hex,
};
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use p256::pkcs8::DecodePrivateKey;
use serde::Deserialize;
use serde_json::{Value, json};

use super::token_file::{self, TokenFile};
use crate::Region;
use crate::config::{Profile, expand_path};
use crate::keys::{Keys, format_time};
use crate::sdk::{Api, Endpoint};

const SIGN_IN: Api = Api {
    name: "AWS Sign-In",
    id: "signin",
};
/// A little more than the cache's margin, so that a renewal finds new keys.
const REFRESH_WINDOW: TimeDelta = TimeDelta::minutes(7);

#[derive(Clone)]
pub(crate) struct Login {
    session_arn: String,
    /// Where to refresh. `None` once it has been tried.
    endpoint: Option<Endpoint>,
    file: TokenFile,
    session: Expiring<Keys>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignIn {
    access_token: AccessToken,
    refresh_token: Secret,
    client_id: String,
    dpop_key: Secret,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AccessToken {
    access_key_id: String,
    secret_access_key: Secret,
    session_token: Secret,
    #[serde(deserialize_with = "token_file::time")]
    expires_at: Timestamp,
}

impl SignIn {
    fn session(&self, file: &TokenFile) -> Result<Expiring<Keys>> {
        let token = &self.access_token;
        let (secret, session_token) = (
            token.secret_access_key.expose(),
            token.session_token.expose(),
        );
        Ok(Expiring {
            value: Keys::temporary(&token.access_key_id, secret, session_token)
                .ok_or_else(|| file.damaged("its keys are empty"))?,
            expires_at: token.expires_at,
        })
    }
}

impl Login {
    pub(crate) fn resolve(
        cx: &Context,
        profile: &Profile,
        endpoint: impl Fn(Api) -> Result<Endpoint>,
    ) -> Result<Self> {
        let session_arn = profile.require("login_session")?;
        let directory = cx.env.get("AWS_LOGIN_CACHE_DIRECTORY")?;
        let name = sha256_hex(session_arn.as_bytes());
        let file = TokenFile {
            path: expand_path(cx.env, directory.unwrap_or("~/.aws/login/cache"))?
                .join(format!("{name}.json")),
            login_command: format!("aws login --profile {}", shell_word(&profile.name)),
        };
        Ok(Self {
            session_arn: session_arn.to_owned(),
            endpoint: Some(endpoint(SIGN_IN)?),
            session: file.read::<SignIn>(cx)?.session(&file)?,
            file,
        })
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let key = key.with("login end", format_time(self.session.expires_at));
        self.session.value.add_to(key)
    }

    pub(super) fn session(&self) -> Expiring<Keys> {
        self.session.clone()
    }

    pub(super) fn refreshed(&self, cx: &Context, region: &Region) -> Result<Option<Self>> {
        let left = || self.session.expires_at.signed_duration_since(cx.now());
        let Some(endpoint) = self.endpoint.as_ref().filter(|_| left() < REFRESH_WINDOW) else {
            return Ok(None);
        };
        let session = match self.refresh_file(
            &token_file::for_refresh(cx, self.session.expires_at),
            endpoint,
            region,
        ) {
            Ok(sign_in) => sign_in.session(&self.file)?,
            // The keys work until they expire, even if the refresh was refused.
            Err(error) if left() > TimeDelta::zero() => {
                cx.note(format_args!(
                    "keeping the keys of `aws login`, because {error}"
                ));
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let changed = session.expires_at != self.session.expires_at;
        Ok(changed.then(|| Self {
            session,
            endpoint: None,
            ..self.clone()
        }))
    }

    fn refresh_file(&self, cx: &Context, endpoint: &Endpoint, region: &Region) -> Result<SignIn> {
        let mut file = self.file.open::<SignIn>(cx)?;
        if file.contents.access_token.expires_at != self.session.expires_at {
            return Ok(file.contents);
        }
        if region.is_global() {
            return Err(Error::unusable(
                "the keys of `aws login` need renewing, and no region is set",
                "set region in the profile to the one that you signed in to",
            ));
        }
        let asked_at = cx.now();
        let reply = self.create_token(cx, endpoint, region, &file.contents)?;
        let (Some(keys), Ok(lifetime @ 1..), false) = (
            reply.access_token,
            reply.expires_in.try_into(),
            reply.refresh_token.is_empty(),
        ) else {
            return Err(endpoint.incomplete_reply());
        };
        let expires_at = format_time(after(asked_at, Duration::from_secs(lifetime)));
        if let Some(Value::Object(token)) = file.json.get_mut("accessToken") {
            token.insert("accessKeyId".into(), keys.access_key_id.into());
            token.insert("secretAccessKey".into(), keys.secret_access_key.into());
            token.insert("sessionToken".into(), keys.session_token.into());
            token.insert("expiresAt".into(), expires_at.into());
        }
        file.json
            .insert("refreshToken".into(), reply.refresh_token.into());
        file.save(&self.file)
    }

    fn create_token(
        &self,
        cx: &Context,
        endpoint: &Endpoint,
        region: &Region,
        sign_in: &SignIn,
    ) -> Result<CreateOAuth2TokenResponseBody> {
        let key = dpop_key(&sign_in.dpop_key)
            .ok_or_else(|| self.file.damaged("its dpopKey is not a P-256 key"))?;
        let output = endpoint.call(
            cx,
            region,
            async |config| {
                let input = CreateOAuth2TokenRequestBody::builder()
                    .grant_type("refresh_token")
                    .client_id(&sign_in.client_id)
                    .refresh_token(sign_in.refresh_token.expose())
                    .build()
                    .map_err(SdkError::construction_failure)?;
                let (key, now) = (key.clone(), cx.now());
                aws_sdk_signin::Client::new(&config)
                    .create_o_auth2_token()
                    .token_input(input)
                    .customize()
                    .map_request(move |mut request| {
                        let proof = dpop_proof(&key, request.uri(), now)?;
                        request
                            .headers_mut()
                            .insert("dpop", proof.expose().to_owned());
                        Ok::<_, Error>(request)
                    })
                    .send()
                    .await
            },
            |fault, _, said| self.refusal(fault, &said).masking(&sign_in.refresh_token),
        )?;
        (output.token_output).ok_or_else(|| endpoint.service.bad_reply("it holds no token"))
    }

    fn refusal(&self, fault: &CreateOAuth2TokenError, said: &str) -> Error {
        match fault {
            CreateOAuth2TokenError::AccessDeniedException(denied)
                if denied.error == OAuth2ErrorCode::InsufficientPermissions =>
            {
                Error::refused(
                    format!("AWS Sign-In refused to renew {self}: {said}"),
                    "the user or role needs the permission signin:CreateOAuth2Token",
                )
            }
            _ => {
                (self.file).sign_in_error(ErrorKind::SignedOut, format!("{self} has ended: {said}"))
            }
        }
    }
}

/// As in the AWS CLI, the label and the length of the lines do not matter.
fn dpop_key(pem: &Secret) -> Option<SigningKey> {
    let lines = pem.expose().lines().map(str::trim);
    let base64: String = lines.filter(|line| !line.starts_with("-----")).collect();
    let der = STANDARD.decode(base64).ok()?;
    let key = p256::SecretKey::from_sec1_der(&der).ok();
    Some(
        key.or_else(|| p256::SecretKey::from_pkcs8_der(&der).ok())?
            .into(),
    )
}

/// Shows that we hold the key that the refresh token is bound to (RFC 9449).
fn dpop_proof(key: &SigningKey, url: &str, now: Timestamp) -> Result<Secret> {
    let point = key.verifying_key().to_sec1_point(false);
    let (x, y) = (point.x().map(base64url), point.y().map(base64url));
    let jwk = json!({"kty": "EC", "crv": "P-256", "x": x, "y": y});
    jwt::signed(
        &json!({"typ": "dpop+jwt", "alg": "ES256", "jwk": jwk}),
        &json!({"htm": "POST", "htu": url, "iat": now.timestamp(), "jti": random::uuid()?}),
        |message| {
            let signature: Result<Signature, _> = key.try_sign(message);
            let signature = signature.map_err(|_| Error::internal("cannot sign a DPoP proof"))?;
            Ok(signature.to_bytes().to_vec())
        },
    )
}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the `aws login` session of {}", self.session_arn)
    }
}
