//! The token itself: a presigned GetCallerIdentity URL. Signing needs no network.

use std::time::Duration;

use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use kubecred_core::{Error, Result, Timestamp, Token, after, jwt};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::keys::{Credentials, Keys};
use crate::region::{Region, Variant};

const PREFIX: &str = "k8s-aws-v1.";
const LONGEST_TOKEN: usize = 4096;
/// STS honours a signature for 15 minutes, whatever `X-Amz-Expires` says.
const LIFETIME: Duration = Duration::from_mins(14);
/// Old verifiers refuse a larger value.
const X_AMZ_EXPIRES: Duration = Duration::from_mins(1);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

pub(crate) fn token(
    credentials: &Credentials,
    cluster: &str,
    region: &Region,
    variant: Variant,
    now: Timestamp,
) -> Result<Token> {
    credentials.check_not_expired(now)?;
    let url = presigned_url(&credentials.keys, cluster, region, variant, now)
        .map_err(|error| Error::internal(format!("cannot sign the token: {error}")))?;
    let token = format!("{PREFIX}{}", jwt::base64url(url));
    if token.len() > LONGEST_TOKEN {
        return Err(Error::unusable(
            format!(
                "the token would be {} bytes, and EKS refuses more than {LONGEST_TOKEN}",
                token.len()
            ),
            "the session token is too long; give the session fewer tags or a shorter policy",
        ));
    }

    // A token stops working when the credentials that signed it expire.
    let token_expiry = after(now, LIFETIME);
    let token = Token {
        value: token.into(),
        expires_at: credentials.expires_at.unwrap_or(Timestamp::MAX_UTC),
    };
    let mut token = token.with_safety_margin(now);
    token.expires_at = token.expires_at.min(token_expiry);
    Ok(token)
}

fn presigned_url(
    keys: &Keys,
    cluster: &str,
    region: &Region,
    variant: Variant,
    now: Timestamp,
) -> Result<String, Box<dyn std::error::Error>> {
    let host = region.sts_host(variant);
    let mut url = format!("https://{host}/?Action=GetCallerIdentity&Version=2011-06-15");

    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(X_AMZ_EXPIRES);
    let identity = keys.for_sdk().into();
    let params = SigningParams::builder()
        .identity(&identity)
        .region(region.for_signing())
        .name("sts")
        .time(now.into())
        .settings(settings)
        .build()?;
    let headers = [("x-k8s-aws-id", cluster)].into_iter();
    let request = SignableRequest::new("GET", &url, headers, SignableBody::Bytes(&[]))?;
    let (instructions, _) = sign(request, &params.into())?.into_parts();

    for (name, value) in instructions.params() {
        url.extend(["&", name, "="]);
        url.extend(utf8_percent_encode(value, RESERVED));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    fn now() -> Timestamp {
        "2025-01-02T03:04:05Z".parse().unwrap()
    }

    fn credentials(session_token: Option<&str>) -> Credentials {
        Keys::new("AKIDEXAMPLE", "test-secret", session_token)
            .unwrap()
            .into()
    }

    fn sign_token(credentials: &Credentials) -> Result<Token> {
        token(
            credentials,
            "demo",
            &"eu-west-1".parse()?,
            Variant::default(),
            now(),
        )
    }

    #[test]
    fn reproduces_the_known_vectors() {
        for (session_token, signature, length) in [
            (
                None,
                "a36c5e3c37b988df4839b3c6d542c69686e1dc9ce4365efa35d3942323e2d9f6",
                481,
            ),
            (
                Some("sess/ion+token=="),
                "181282754b1c40a6c15d02fdfdd6f6b07ca2166552fe79813fe7fd7ad6858d99",
                542,
            ),
        ] {
            let credentials = credentials(session_token);
            let region = "eu-west-1".parse().unwrap();
            let url = presigned_url(
                &credentials.keys,
                "demo",
                &region,
                Variant::default(),
                now(),
            )
            .unwrap();
            assert!(
                url.contains(&format!("&X-Amz-Signature={signature}")),
                "{url}"
            );
            let token = sign_token(&credentials).unwrap().value;
            assert_eq!(
                token.expose(),
                format!("k8s-aws-v1.{}", jwt::base64url(url))
            );
            assert_eq!(token.expose().len(), length);
        }
    }

    #[test]
    fn expiry_is_14_minutes_or_just_before_the_keys_end() {
        for (keys_left, token_left) in [
            (None, 840),
            (Some(3600), 840),
            (Some(400), 370),
            (Some(10), 5),
        ] {
            let credentials = Credentials {
                expires_at: keys_left.map(|left| now() + TimeDelta::seconds(left)),
                ..credentials(Some("token"))
            };
            let left = sign_token(&credentials).unwrap().expires_at - now();
            assert_eq!(left.num_seconds(), token_left);
        }
    }

    #[test]
    fn expired_keys_sign_nothing() {
        let credentials = Credentials {
            expires_at: Some(now()),
            ..credentials(Some("token"))
        };
        let message = sign_token(&credentials).unwrap_err().message();
        assert_eq!(
            message,
            "the AWS credentials expired at 2025-01-02T03:04:05Z"
        );
    }

    #[test]
    fn the_size_limit_is_exact() {
        let with_token_of = |length| sign_token(&credentials(Some(&"t".repeat(length))));
        assert_eq!(with_token_of(2689).unwrap().value.expose().len(), 4095);
        assert!(
            with_token_of(2690)
                .unwrap_err()
                .message()
                .contains("4097 bytes")
        );
    }
}
