//! Credentials files, as Google's console and gcloud write them.

use serde_json::{Value, json};

use super::federation::{AWS_TYPE, JWT_TYPE};
use super::{AUDIENCE, Google, service_account};
use crate::azure::fixture;

/// Every service account has the key of this certificate, under an id of its own.
pub(super) const KEY_FIXTURE: &str = "app-pkcs8.pem";
pub(super) const CLIENT_ID: &str = "lab.apps.googleusercontent.com";
pub(super) const CLIENT_SECRET: &str = "marker-google-client-secret";
pub(super) const REFRESH_PREFIX: &str = "marker-refresh-";

pub(super) fn key_id(account: &str) -> String {
    crate::sha256_hex(account)[..40].to_owned()
}

impl Google {
    pub fn key(&self, name: &str) -> Value {
        self.key_from(name, KEY_FIXTURE)
    }

    /// A key file with the private key of another fixture.
    pub fn key_from(&self, name: &str, pem: &str) -> Value {
        let pem = std::fs::read_to_string(fixture(pem)).unwrap();
        let account = service_account(name);
        json!({
            "type": "service_account",
            "project_id": "lab",
            "private_key_id": key_id(&account),
            "private_key": pem[pem.find("-----BEGIN PRIVATE").unwrap()..],
            "client_email": account,
            "client_id": "108234567890123456789",
            "token_uri": format!("{}/token", self.url),
            "universe_domain": "googleapis.com",
        })
    }

    /// As gcloud writes it, it names neither the account nor an endpoint.
    pub fn person(&self, name: &str) -> Value {
        json!({
            "type": "authorized_user",
            "account": "",
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "refresh_token": format!("{REFRESH_PREFIX}{name}@lab.test"),
        })
    }

    pub fn workforce_person(&self, name: &str) -> Value {
        let mut file = self.person(name);
        file["type"] = "external_account_authorized_user".into();
        file["token_url"] = format!("{}/v1/oauthtoken", self.url).into();
        file
    }

    pub fn impersonation_url(&self, name: &str) -> String {
        let (url, account) = (&self.url, service_account(name));
        format!("{url}/v1/projects/-/serviceAccounts/{account}:generateAccessToken")
    }

    pub fn impersonating(&self, name: &str, source: Value) -> Value {
        json!({
            "type": "impersonated_service_account",
            "delegates": [],
            "service_account_impersonation_url": self.impersonation_url(name),
            "source_credentials": source,
        })
    }

    pub fn external_account(&self, source: Value) -> Value {
        let is_aws = source["environment_id"].is_string();
        json!({
            "type": "external_account",
            "audience": AUDIENCE,
            "subject_token_type": if is_aws { AWS_TYPE } else { JWT_TYPE },
            "token_url": format!("{}/v1/token", self.url),
            "credential_source": source,
        })
    }
}
