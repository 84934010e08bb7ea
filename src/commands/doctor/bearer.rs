//! What a token says about itself. None of it is checked, and none of it is secret.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::{NaiveDateTime, TimeDelta};
use kubecred_core::http::Url;
use kubecred_core::{Secret, Timestamp, jwt};
use serde_json::Value;

use crate::formats::json::text_in;
use crate::formats::output;

/// STS honours a signature for this long, either side of its date.
pub(super) const EKS_LIFE: TimeDelta = TimeDelta::minutes(15);

pub(super) struct Bearer {
    pub(super) kind: Kind,
    pub(super) ends_at: Option<Timestamp>,
}

pub(super) enum Kind {
    Eks {
        key_id: String,
        region: String,
    },
    Entra {
        name: String,
        audience: String,
        tenant: String,
    },
    ServiceAccount {
        name: String,
        audience: String,
    },
    OtherJwt {
        name: String,
        audience: String,
        issuer: String,
    },
    Rancher {
        name: String,
    },
    Opaque,
}

impl Bearer {
    pub(super) fn of(token: &Secret) -> Self {
        let opaque = || {
            let name = (token.expose().split_once(':'))
                .filter(|_| kubecred_rancher::is_api_key(token.expose()));
            Self {
                kind: name.map_or(Kind::Opaque, |(name, _)| Kind::Rancher {
                    name: name.to_owned(),
                }),
                ends_at: None,
            }
        };
        Self::of_eks(token)
            .or_else(|| Self::of_jwt(token))
            .unwrap_or_else(opaque)
    }

    fn of_eks(token: &Secret) -> Option<Self> {
        let encoded = token.expose().strip_prefix("k8s-aws-v1.")?;
        let url = URL_SAFE_NO_PAD.decode(encoded.trim_end_matches('=')).ok()?;
        let url = Url::parse(str::from_utf8(&url).ok()?).ok()?;
        let parameter = |name| Some(url.query_pairs().find(|(key, _)| key == name)?.1);
        let credential = parameter("X-Amz-Credential")?;
        let [key_id, _, region, ..] = *credential.split('/').collect::<Vec<_>>() else {
            return None;
        };
        let date =
            NaiveDateTime::parse_from_str(&parameter("X-Amz-Date")?, "%Y%m%dT%H%M%SZ").ok()?;
        Some(Self {
            kind: Kind::Eks {
                key_id: key_id.to_owned(),
                region: region.to_owned(),
            },
            ends_at: date.and_utc().checked_add_signed(EKS_LIFE),
        })
    }

    fn of_jwt(token: &Secret) -> Option<Self> {
        // A proof of possession wraps the token that matters.
        let inner = text_in(&jwt::claims(token)?, "at").map(Secret::from);
        let token = inner.as_ref().unwrap_or(token);
        let claims = jwt::claims(token)?;
        let first = |keys: &[&str]| {
            let found = keys.iter().find_map(|key| text_in(&claims, key));
            found.unwrap_or("(none)").to_owned()
        };
        let audience = match claims.get("aud").and_then(Value::as_array) {
            Some(list) => list
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(" and "),
            None => first(&["aud"]),
        };
        let kind = if claims.get("tid").is_some() {
            let name = first(&[
                "upn",
                "preferred_username",
                "unique_name",
                "appid",
                "azp",
                "oid",
            ]);
            Kind::Entra {
                name,
                audience,
                tenant: first(&["tid"]),
            }
        } else if first(&["sub"]).starts_with("system:serviceaccount:") {
            Kind::ServiceAccount {
                name: first(&["sub"]),
                audience,
            }
        } else {
            Kind::OtherJwt {
                name: first(&["email", "sub"]),
                audience,
                issuer: first(&["iss"]),
            }
        };
        Some(Self {
            kind,
            ends_at: jwt::expiry(token),
        })
    }

    pub(super) fn describe(&self, now: Timestamp) -> String {
        let kind = match &self.kind {
            Kind::Eks { key_id, region } => format!("EKS, signed by the key {key_id} for {region}"),
            Kind::Entra {
                name,
                audience,
                tenant,
            } => format!("Entra, for {name}; audience {audience}; tenant {tenant}"),
            Kind::ServiceAccount { name, audience } => {
                format!("a service account's, for {name}; audience {audience}")
            }
            Kind::OtherJwt {
                name,
                audience,
                issuer,
            } => format!("a JWT from {issuer}, for {name}; audience {audience}"),
            Kind::Rancher { name } => format!("the Rancher key {name}"),
            Kind::Opaque => "opaque text".to_owned(),
        };
        format!("{kind}; {}", time_left(self.ends_at, now))
    }
}

pub(super) fn time_left(end: Option<Timestamp>, now: Timestamp) -> String {
    match end.map(|end| (end - now).num_seconds()) {
        None => "it names no end".to_owned(),
        Some(left @ 1..) => format!("{} left", output::span(left)),
        Some(left) => format!("it expired {} ago", output::span(-left)),
    }
}
