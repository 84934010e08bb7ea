//! An AWS identity as a subject token: a signed `GetCallerIdentity` request that Google sends on.
//!
//! As in Google's libraries, the keys come from variables or from the instance, never a profile.

use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{Method, Url};
use kubecred_core::{Context, Error, Result, Secret, text};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;

use super::subject::{service_at, text_at};
use crate::adc::file::{CredentialsFile, given};

const INSTANCE: &str = "the EC2 instance metadata service";
const DEFAULT_VERIFICATION_URL: &str =
    "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15";

#[derive(Deserialize)]
#[expect(clippy::struct_field_names, reason = "they are the file's")]
pub(super) struct Fields {
    region_url: Option<String>,
    regional_cred_verification_url: Option<String>,
    imdsv2_session_token_url: Option<String>,
}

pub(super) struct Aws {
    region: Input<String>,
    keys: Input<Keys>,
    session_url: Option<Url>,
    verification_url: String,
}

enum Input<T> {
    FromVariables(T),
    FromTheInstance(Url),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Keys {
    access_key_id: String,
    secret_access_key: Secret,
    token: Option<Secret>,
}

impl Aws {
    /// `keys_url` is the credential source's `url`.
    pub(super) fn resolve(
        cx: &Context,
        file: &CredentialsFile,
        fields: Fields,
        keys_url: Option<String>,
    ) -> Result<Self> {
        let instance = |field, url: Option<String>, variables: &str| match url {
            Some(url) => file.url(field, &url),
            None => Err(Error::unusable(
                format!("the credential source has no `{field}`, and no variable stands in for it"),
                format!("set {variables}"),
            )),
        };
        let region = match cx.env.first(&["AWS_REGION", "AWS_DEFAULT_REGION"])? {
            Some(region) => Input::FromVariables(region.to_owned()),
            None => Input::FromTheInstance(instance(
                "region_url",
                given(fields.region_url),
                "AWS_REGION",
            )?),
        };
        let both = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
        let keys = match (
            cx.env.get("AWS_ACCESS_KEY_ID")?,
            cx.env.secret("AWS_SECRET_ACCESS_KEY")?,
        ) {
            (Some(id), Some(secret_access_key)) => Input::FromVariables(Keys {
                access_key_id: id.to_owned(),
                secret_access_key,
                token: cx.env.secret("AWS_SESSION_TOKEN")?,
            }),
            (None, None) => Input::FromTheInstance(instance("url", keys_url, both)?),
            _ => {
                let hint = "set both, or neither to use the instance's role";
                return Err(Error::unusable(format!("only one of {both} is set"), hint));
            }
        };
        let session_url = given(fields.imdsv2_session_token_url)
            .map(|url| file.url("imdsv2_session_token_url", &url));
        Ok(Self {
            region,
            keys,
            session_url: session_url.transpose()?,
            verification_url: given(fields.regional_cred_verification_url)
                .unwrap_or(DEFAULT_VERIFICATION_URL.to_owned()),
        })
    }

    pub(super) fn is_visible(&self) -> bool {
        matches!(self.keys, Input::FromVariables(_))
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let Input::FromVariables(keys) = &self.keys else {
            return key;
        };
        key.with("AWS key", &keys.access_key_id)
            .with_secret("AWS secret", &keys.secret_access_key)
            .with_optional("AWS session", keys.token.as_ref().map(Secret::expose))
    }

    pub(super) fn token(&self, cx: &Context, audience: &str) -> Result<Secret> {
        let session = self.session(cx)?;
        let header = session.as_ref().map(|it| ("x-aws-ec2-metadata-token", it));
        let get = |url: &Url| {
            text_at(
                cx,
                &service_at(INSTANCE, url),
                Method::GET,
                url,
                header.as_slice(),
            )
        };
        let region = match &self.region {
            Input::FromVariables(region) => region.clone(),
            Input::FromTheInstance(url) => {
                let zone = get(url)?;
                let is_the_zones_letter = |c: char| c.is_ascii_lowercase();
                let zone = zone.expose().trim();
                zone.strip_suffix(is_the_zones_letter)
                    .unwrap_or(zone)
                    .to_owned()
            }
        };
        let keys = match &self.keys {
            Input::FromVariables(keys) => keys.clone(),
            Input::FromTheInstance(url) => {
                let (role, mut url) = (get(url)?, url.clone());
                if let Ok(mut path) = url.path_segments_mut() {
                    path.pop_if_empty().push(role.expose().trim());
                }
                text::parse_json(get(&url)?.expose().as_bytes())
                    .map_err(|problem| service_at(INSTANCE, &url).bad_reply(&problem))?
            }
        };
        self.signed_request(cx, &keys, &region, audience).ok_or_else(|| {
            Error::unusable(
                "the request that proves the AWS identity cannot be signed",
                "check AWS_REGION, the AWS keys and the file's `regional_cred_verification_url`",
            )
        })
    }

    /// The instance is asked only if the variables leave something open.
    fn session(&self, cx: &Context) -> Result<Option<Secret>> {
        let is_needed = !self.is_visible() || matches!(self.region, Input::FromTheInstance(_));
        let lifetime = [("x-aws-ec2-metadata-token-ttl-seconds", &"300".into())];
        (self.session_url.as_ref().filter(|_| is_needed))
            .map(|url| text_at(cx, &service_at(INSTANCE, url), Method::PUT, url, &lifetime))
            .transpose()
    }

    fn signed_request(
        &self,
        cx: &Context,
        keys: &Keys,
        region: &str,
        audience: &str,
    ) -> Option<Secret> {
        let is_a_region = region
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'-');
        let address = is_a_region.then(|| self.verification_url.replace("{region}", region))?;
        let url = Url::parse(&address).ok()?;
        let mut headers = vec![
            ("host", url.authority()),
            ("x-goog-cloud-target-resource", audience),
        ];
        let identity = aws_credential_types::Credentials::new(
            &keys.access_key_id,
            keys.secret_access_key.expose(),
            keys.token.as_ref().map(|it| it.expose().to_owned()),
            None,
            "kubecred",
        )
        .into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name("sts")
            .time(cx.now().into())
            .settings(SigningSettings::default())
            .build()
            .ok()?;
        let (signed, body) = (headers.iter().copied(), SignableBody::Bytes(&[]));
        let request = SignableRequest::new("POST", url.as_str(), signed, body).ok()?;
        let (signature, _) = sign(request, &params.into()).ok()?.into_parts();

        headers.extend(signature.headers());
        let header = |(name, value): (&str, &str)| {
            // Google's documentation spells only this one with a capital.
            json!({"key": name.replace("authorization", "Authorization"), "value": value})
        };
        let headers: Vec<_> = headers.into_iter().map(header).collect();
        let request = json!({"url": address, "method": "POST", "headers": headers}).to_string();
        let encoded = utf8_percent_encode(&request, NON_ALPHANUMERIC);
        Some(encoded.to_string().into())
    }
}
