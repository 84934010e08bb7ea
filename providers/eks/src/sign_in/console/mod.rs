//! The console sign-in of `aws login`: keys that last about 15 minutes, and a refresh token.

mod dpop;
mod login;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use aws_sdk_signin::operation::create_o_auth2_token::CreateOAuth2TokenError;
use aws_sdk_signin::types::builders::CreateOAuth2TokenRequestBodyBuilder;
use aws_sdk_signin::types::{
    CreateOAuth2TokenRequestBody, CreateOAuth2TokenResponseBody, OAuth2ErrorCode,
};
use aws_smithy_runtime_api::client::result::SdkError;
use kubecred_core::{
    Context, Error, ErrorKind, Expiring, Result, Secret, State, Timestamp, after, jwt, sha256_hex,
};
use serde::Deserialize;
use serde_json::{Map, Value};

use self::dpop::DpopKey;
use super::token_file::{self, TokenFile};
use crate::Region;
use crate::config::{Config, Profile, expand_path};
use crate::keys::{Keys, format_time};
use crate::sdk::{Api, Endpoint};

const SIGN_IN: Api = Api {
    name: "AWS Sign-In",
    id: "signin",
};

pub(crate) struct Console {
    /// The user or role session that signs in.
    pub(crate) session_arn: String,
    /// Where to sign in.
    region: Option<Region>,
    endpoint: Endpoint,
    pub(super) file: TokenFile,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contents {
    access_token: AccessToken,
    refresh_token: Option<Secret>,
    client_id: String,
    dpop_key: Secret,
    id_token: Option<Secret>,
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

impl Console {
    /// The sign-in that `profile` names. `selected` has the endpoint settings.
    pub(crate) fn of_profile(
        cx: &Context,
        config: &Config,
        selected: &Profile,
        profile: &Profile,
        region: Option<Region>,
    ) -> Result<Self> {
        let session_arn = profile.require("login_session")?;
        Ok(Self {
            session_arn: session_arn.to_owned(),
            region,
            endpoint: Endpoint::resolve(cx, config, selected, SIGN_IN)?,
            file: file_of(cx, session_arn, &profile.name)?,
        })
    }

    pub(super) fn stored_files(cx: &Context) -> Result<Vec<TokenFile>> {
        Ok(TokenFile::all_in(&directory(cx)?, 64))
    }

    pub(super) fn stored(
        cx: &Context,
        config: &Config,
        selected: &Profile,
        file: TokenFile,
    ) -> Result<Self> {
        let contents = file.parse::<Contents>(file.text(cx)?.as_deref());
        let session_arn = contents.ok().and_then(|it| subject_of(&it.id_token?));
        Ok(Self {
            session_arn: session_arn.unwrap_or_else(|| file.stem().to_owned()),
            region: None,
            endpoint: Endpoint::resolve(cx, config, selected, SIGN_IN)?,
            file,
        })
    }

    pub(crate) fn keys(&self, text: Option<&str>) -> Result<Expiring<Keys>> {
        self.keys_in(&self.file.parse(text)?)
    }

    fn keys_in(&self, contents: &Contents) -> Result<Expiring<Keys>> {
        let token = &contents.access_token;
        let (secret, session_token) = (
            token.secret_access_key.expose(),
            token.session_token.expose(),
        );
        Ok(Expiring {
            value: Keys::temporary(&token.access_key_id, secret, session_token)
                .ok_or_else(|| self.file.damaged("its keys are empty"))?,
            expires_at: token.expires_at,
        })
    }

    pub(super) fn state(&self, text: Option<&str>, now: Timestamp) -> Option<State> {
        let contents: Contents = self.file.parse(text).ok()?;
        let end = self.keys_in(&contents).ok()?.expires_at;
        match contents.refresh_token {
            Some(_) => Some(State::Ready { until: None }),
            None => (end > now).then_some(State::Ready { until: Some(end) }),
        }
    }

    /// The keys that follow those that expire at `old_expiry`.
    pub(crate) fn refresh_file(
        &self,
        cx: &Context,
        region: &Region,
        old_expiry: Timestamp,
    ) -> Result<Expiring<Keys>> {
        let mut file = self.file.open::<Contents>(cx)?;
        let contents = &file.contents;
        if contents.access_token.expires_at != old_expiry {
            return self.keys_in(contents);
        }
        let ended = format!("the console sign-in of {} has ended", self.session_arn);
        let Some(refresh_token) = &contents.refresh_token else {
            return Err(self.file.ended(ErrorKind::NeedsPerson, ended));
        };
        if region.is_global() {
            return Err(Error::unusable(
                "the keys of `aws login` need renewing, and no region is set",
                "set region in the profile to the one that you signed in to",
            ));
        }
        let key = DpopKey::from_pem(&contents.dpop_key)
            .ok_or_else(|| self.file.damaged("its dpopKey is not a P-256 key"))?;
        let request = CreateOAuth2TokenRequestBody::builder()
            .grant_type("refresh_token")
            .client_id(&contents.client_id)
            .refresh_token(refresh_token.expose());
        let asked_at = cx.now();
        let reply = create_token(
            cx,
            &self.endpoint,
            region,
            &key,
            &request,
            |reason, said| {
                let kind = match reason {
                    Some(
                        OAuth2ErrorCode::TokenExpired | OAuth2ErrorCode::UserCredentialsChanged,
                    ) => ErrorKind::SignedOut,
                    _ => ErrorKind::NeedsPerson,
                };
                self.file.ended(kind, format!("{ended}: {said}"))
            },
        );
        match reply.map_err(|error| error.masking(refresh_token)) {
            Ok(reply) => {
                record(&self.endpoint, &mut file.json, reply, asked_at)?;
                self.keys_in(&file.save()?)
            }
            Err(error) => {
                if error.kind() == ErrorKind::SignedOut && old_expiry <= asked_at {
                    file.drop_refresh_token(cx);
                }
                Err(error)
            }
        }
    }
}

fn directory(cx: &Context) -> Result<PathBuf> {
    let directory = cx.env.get("AWS_LOGIN_CACHE_DIRECTORY")?;
    expand_path(cx.env, directory.unwrap_or("~/.aws/login/cache"))
}

fn file_of(cx: &Context, session_arn: &str, profile: &str) -> Result<TokenFile> {
    let (hash, flag) = (sha256_hex(session_arn.as_bytes()), ["--profile", profile]);
    Ok(TokenFile::new(cx, &directory(cx)?, &hash, flag))
}

fn subject_of(id_token: &Secret) -> Option<String> {
    Some(jwt::claims(id_token)?.get("sub")?.as_str()?.to_owned())
}

/// `refused` is given the service's reason, if it names one, and its message.
fn create_token(
    cx: &Context,
    endpoint: &Endpoint,
    region: &Region,
    key: &DpopKey,
    request: &CreateOAuth2TokenRequestBodyBuilder,
    refused: impl Fn(Option<&OAuth2ErrorCode>, &str) -> Error,
) -> Result<CreateOAuth2TokenResponseBody> {
    let output = endpoint.call(
        cx,
        region,
        async |config| {
            let input = (request.clone().build()).map_err(SdkError::construction_failure)?;
            let (key, now) = (key.clone(), cx.now());
            aws_sdk_signin::Client::new(&config)
                .create_o_auth2_token()
                .token_input(input)
                .customize()
                .map_request(move |mut request| {
                    let proof = key.proof(request.uri(), now)?;
                    request
                        .headers_mut()
                        .insert("dpop", proof.expose().to_owned());
                    Ok::<_, Error>(request)
                })
                .send()
                .await
        },
        |fault, _, said| match fault {
            CreateOAuth2TokenError::AccessDeniedException(denied) => match &denied.error {
                OAuth2ErrorCode::InsufficientPermissions => Error::refused(
                    format!("AWS Sign-In refused to give keys: {said}"),
                    "the user or role needs the permission signin:CreateOAuth2Token",
                ),
                reason => refused(Some(reason), &said),
            },
            _ => refused(None, &said),
        },
    )?;
    (output.token_output).ok_or_else(|| endpoint.service.bad_reply("it holds no token"))
}

/// Puts new keys and their refresh token into the file's JSON.
fn record(
    endpoint: &Endpoint,
    json: &mut Map<String, Value>,
    reply: CreateOAuth2TokenResponseBody,
    asked_at: Timestamp,
) -> Result<()> {
    let keys = reply.access_token.filter(|it| {
        Keys::temporary(&it.access_key_id, &it.secret_access_key, &it.session_token).is_some()
    });
    let (Some(keys), Ok(lifetime @ 1..), false) = (
        keys,
        reply.expires_in.try_into(),
        reply.refresh_token.is_empty(),
    ) else {
        return Err(endpoint.incomplete_reply());
    };
    let expires_at = format_time(after(asked_at, Duration::from_secs(lifetime)));
    if let Some(Value::Object(token)) = json.get_mut("accessToken") {
        token.insert("accessKeyId".into(), keys.access_key_id.into());
        token.insert("secretAccessKey".into(), keys.secret_access_key.into());
        token.insert("sessionToken".into(), keys.session_token.into());
        token.insert("expiresAt".into(), expires_at.into());
    }
    json.insert("refreshToken".into(), reply.refresh_token.into());
    Ok(())
}

impl fmt::Display for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the `aws login` session of {}", self.session_arn)
    }
}
