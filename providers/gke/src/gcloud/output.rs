//! What gcloud prints, when it works and when it fails.

use std::path::{Path, PathBuf};

use kubecred_core::{Context, Error, ErrorKind, Result, Secret, Timestamp, Token, text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::config::Properties;
use crate::token;

/// It does not name config-helper, which can save a file's credential over an account's.
const DEBUG_HINT: &str = "run `gcloud auth print-access-token` to see all that gcloud prints";
/// gcloud gives the kind of a failure only as text on stderr.
const OUTAGE_SIGNS: [&str; 8] = [
    "Max retries exceeded",
    "ConnectionError",
    "Connection aborted",
    "TransportError",
    "timed out",
    "temporarily_unavailable",
    "internal_failure",
    "UNAVAILABLE",
];
const REFUSAL_SIGNS: [&str; 2] = ["PERMISSION_DENIED", "problem refreshing"];

#[derive(Deserialize)]
struct Json {
    credential: Credential,
    #[serde(default)]
    configuration: Value,
    #[serde(default)]
    sentinels: Value,
}

#[derive(Deserialize)]
struct Credential {
    access_token: Secret,
    /// It is null for a token that gcloud was only given.
    token_expiry: Option<Timestamp>,
}

pub(super) struct Output {
    pub(super) token: Token,
    /// `None` if gcloud does not say.
    pub(super) used: Option<Settings>,
}

/// What gcloud says that it used.
pub(super) struct Settings {
    pub(super) directory: Option<PathBuf>,
    /// The active configuration's name.
    pub(super) name: Option<String>,
    pub(super) properties: Properties,
}

fn unusable(problem: &str) -> Error {
    let message = format!("the output of gcloud is not usable: {problem}");
    Error::unusable(message, DEBUG_HINT)
}

fn parse<T: DeserializeOwned>(stdout: Vec<u8>) -> Result<T> {
    let json = text::decode(stdout).ok_or_else(|| unusable("it is not text"))?;
    text::parse_json(json.as_bytes()).map_err(|problem| unusable(&problem))
}

pub(super) fn of_print_access_token(cx: &Context, stdout: Vec<u8>) -> Result<Output> {
    #[derive(Deserialize)]
    struct Printed {
        token: Secret,
    }
    let Printed { token } = parse(stdout)?;
    Ok(Output {
        token: token::usable(token, None, cx.now()).map_err(unusable)?,
        used: None,
    })
}

pub(super) fn of_config_helper(cx: &Context, stdout: Vec<u8>) -> Result<Output> {
    let Json {
        credential,
        configuration,
        sentinels,
    } = parse(stdout)?;
    let used = configuration.get("properties");
    let property = |pointer| {
        let value = used?.pointer(pointer)?.as_str()?;
        (!value.is_empty()).then(|| value.to_owned())
    };
    if property("/auth/authorization_token_file").is_some() {
        return Err(Error::unusable(
            "gcloud has auth/authorization_token_file set, which kubecred cannot send",
            "run `gcloud config unset auth/authorization_token_file`",
        ));
    }
    let sentinel = sentinels.get("config_sentinel").and_then(Value::as_str);
    let name = configuration.get("active_configuration");
    Ok(Output {
        token: token::usable(credential.access_token, credential.token_expiry, cx.now())
            .map_err(unusable)?,
        used: used.map(|_| Settings {
            directory: sentinel.and_then(|it| Some(Path::new(it).parent()?.to_owned())),
            name: name.and_then(Value::as_str).map(str::to_owned),
            properties: Properties {
                access_token_file: property("/auth/access_token_file"),
                credential_file_override: property("/auth/credential_file_override"),
                account: property("/core/account"),
                impersonate_service_account: property("/auth/impersonate_service_account"),
            },
        }),
    })
}

/// `login_hint` is `None` if gcloud uses a token or a file, which no sign-in would mend.
pub(super) fn failure(stderr: &str, login_hint: Option<String>) -> Error {
    let mut lines = stderr.lines().map(str::trim).filter(|it| !it.is_empty());
    let said = (lines.clone().find_map(|it| it.strip_prefix("ERROR: ")))
        .map(|it| it.trim_start_matches("(gcloud.config.config-helper) "))
        .or_else(|| lines.next_back());
    let message = format!("gcloud failed: {}", said.unwrap_or("it gave no reason"));
    let says = |signs: &[&str]| signs.iter().any(|sign| stderr.contains(sign));

    match login_hint {
        _ if says(&OUTAGE_SIGNS) => Error::unavailable(
            message,
            "check the network and the proxy settings, and try again",
        ),
        Some(hint) if says(&["gcloud auth login"]) => {
            Error::new(ErrorKind::SignedOut, message, hint)
        }
        _ if says(&["Failed to impersonate"]) => Error::refused(
            message,
            "the caller needs roles/iam.serviceAccountTokenCreator on that service account",
        ),
        _ if says(&REFUSAL_SIGNS) => Error::refused(message, DEBUG_HINT),
        _ => Error::unusable(message, DEBUG_HINT),
    }
}
