//! What an EKS token says: it is a signed address of STS.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::{NaiveDateTime, TimeDelta};
use kubecred_core::http::Url;
use kubecred_core::{Secret, Timestamp};

use crate::platforms::bearer::Bearer;
use crate::platforms::refusal::{Diagnosis, Origin};

/// STS honours a signature for this long, either side of its date.
const LIFE: TimeDelta = TimeDelta::minutes(15);

pub(super) struct EksToken {
    key_id: String,
    region: String,
    signed_at: Timestamp,
}

impl EksToken {
    pub(super) fn read(token: &Secret) -> Option<Self> {
        let encoded = token.expose().strip_prefix("k8s-aws-v1.")?;
        let url = URL_SAFE_NO_PAD.decode(encoded.trim_end_matches('=')).ok()?;
        let url = Url::parse(str::from_utf8(&url).ok()?).ok()?;
        let parameter = |name| Some(url.query_pairs().find(|(key, _)| key == name)?.1);
        let credential = parameter("X-Amz-Credential")?;
        let [key_id, _, region, ..] = *credential.split('/').collect::<Vec<_>>() else {
            return None;
        };
        let date = NaiveDateTime::parse_from_str(&parameter("X-Amz-Date")?, "%Y%m%dT%H%M%SZ");
        Some(Self {
            key_id: key_id.to_owned(),
            region: region.to_owned(),
            signed_at: date.ok()?.and_utc(),
        })
    }
}

impl Bearer for EksToken {
    fn expires_at(&self) -> Option<Timestamp> {
        self.signed_at.checked_add_signed(LIFE)
    }

    fn clock_tolerance(&self) -> Option<TimeDelta> {
        Some(LIFE)
    }

    fn explain_refusal(&self, _: &Origin) -> Option<Diagnosis> {
        Some(Diagnosis::Likely {
            why: format!(
                "the owner of {} has no access entry, the key is no longer valid, or the token is \
                 signed for another cluster's name",
                self.key_id
            ),
            fix: "`aws sts get-caller-identity` names the owner of a valid key; an administrator \
                  adds them with `aws eks create-access-entry`",
        })
    }
}

impl fmt::Display for EksToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "EKS, signed by the key {} for {}",
            self.key_id, self.region
        )
    }
}
