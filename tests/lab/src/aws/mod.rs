//! AWS: who holds which key, and the services that give keys out and check them.

mod metadata;
mod organization;
mod sign_in;
mod sigv4;
mod sts;
mod verifier;

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

pub use metadata::{CONTAINER_TOKEN, Metadata};
pub use organization::{Organization, REGIONS};
pub use sign_in::{SSO_START_URL, SignIn};
pub use sts::{EXTERNAL_ID, MFA_SERIAL, Sts, caller, web_identity_token};
pub use verifier::{signer_of, try_signer_of, url_of, verify};

pub const ACCOUNT: &str = "111122223333";
/// The name that the lab's API server has for EKS tokens.
pub const CLUSTER: &str = "lab";

/// Every stand-in in the process knows every session, as every AWS service does.
static SESSIONS: LazyLock<Mutex<HashMap<String, Principal>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Debug)]
pub struct Principal {
    pub key_id: String,
    pub secret: String,
    pub session_token: Option<String>,
    pub expires_at: Option<i64>,
    pub arn: String,
    /// The chain of identities that led to it, like `alice > deployer`.
    pub lineage: String,
}

/// The IAM user of this lower-case name. Every name but `unknown` exists.
pub fn user(name: &str) -> Principal {
    Principal {
        key_id: format!("AKIA{}", name.to_uppercase()),
        secret: format!("marker-secret/of+{name}"),
        session_token: None,
        expires_at: None,
        arn: format!("arn:aws:iam::{ACCOUNT}:user/{name}"),
        lineage: name.to_owned(),
    }
}

pub fn role_arn(name: &str) -> String {
    format!("arn:aws:iam::{ACCOUNT}:role/{name}")
}

/// Issues temporary keys.
pub fn session(lineage: &str, role: &str, name: &str, seconds: i64) -> Principal {
    session_in(ACCOUNT, lineage, role, name, seconds)
}

fn session_in(account: &str, lineage: &str, role: &str, name: &str, seconds: i64) -> Principal {
    let session = Principal {
        key_id: format!("ASIA{}", crate::random_word(16).to_uppercase()),
        secret: format!("session-secret/{}", crate::random_word(24)),
        session_token: Some(format!("session/token+{}==", crate::random_word(200))),
        expires_at: Some(crate::now() + seconds),
        arn: format!("arn:aws:sts::{account}:assumed-role/{role}/{name}"),
        lineage: lineage.to_owned(),
    };
    SESSIONS
        .lock()
        .unwrap()
        .insert(session.key_id.clone(), session.clone());
    session
}

pub fn revoke(session: &Principal) {
    SESSIONS.lock().unwrap().remove(&session.key_id);
}

fn holder_of(key_id: &str) -> Option<Principal> {
    match key_id.strip_prefix("AKIA") {
        Some("UNKNOWN") => None,
        Some(name) => Some(user(&name.to_lowercase())),
        None => SESSIONS.lock().unwrap().get(key_id).cloned(),
    }
}

impl Principal {
    pub fn account(&self) -> &str {
        self.arn.split(':').nth(4).unwrap()
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let pair = [
            ("AWS_ACCESS_KEY_ID", self.key_id.clone()),
            ("AWS_SECRET_ACCESS_KEY", self.secret.clone()),
        ];
        let token = self
            .session_token
            .clone()
            .map(|token| ("AWS_SESSION_TOKEN", token));
        pair.into_iter().chain(token).collect()
    }

    /// Its keys as the lines of an AWS profile.
    pub fn ini(&self) -> String {
        let line = |(name, value): (&str, String)| format!("{} = {value}\n", name.to_lowercase());
        self.variables().into_iter().map(line).collect()
    }

    /// What a `credential_process` prints for it.
    pub fn process_output(&self) -> String {
        let mut json = serde_json::json!({"Version": 1, "AccessKeyId": self.key_id, "SecretAccessKey": self.secret});
        if let Some(token) = &self.session_token {
            json["SessionToken"] = token.as_str().into();
            json["Expiration"] = self.expiration().into();
        }
        json.to_string()
    }

    fn expiration(&self) -> String {
        crate::time_in(self.expires_at.unwrap() - crate::now())
    }
}
