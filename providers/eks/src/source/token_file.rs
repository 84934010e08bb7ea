//! A JSON file that holds a sign-in, shared with the AWS CLI.

use std::path::PathBuf;

use kubecred_core::{Context, Error, ErrorKind, LockedFile, Result, Timestamp, text};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Clone)]
pub(super) struct TokenFile {
    pub(super) path: PathBuf,
    /// The command that makes a new one.
    pub(super) login_command: String,
}

/// The file under its lock. Keys that we do not know are written back as they were.
pub(super) struct OpenTokenFile<T> {
    pub(super) contents: T,
    pub(super) json: Map<String, Value>,
    lock: LockedFile,
}

impl TokenFile {
    pub(super) fn read<T: DeserializeOwned>(&self, cx: &Context) -> Result<T> {
        self.parse(&self.text(cx)?)
    }

    /// Locks the file and reads it again, as another process may have refreshed it meanwhile.
    pub(super) fn open<T: DeserializeOwned>(&self, cx: &Context) -> Result<OpenTokenFile<T>> {
        let lock = cx.lock_file(&self.path)?;
        let text = self.text(cx)?;
        Ok(OpenTokenFile {
            contents: self.parse(&text)?,
            json: self.parse(&text)?,
            lock,
        })
    }

    pub(super) fn sign_in_error(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::new(kind, message, format!("run `{}`", self.login_command))
    }

    fn text(&self, cx: &Context) -> Result<String> {
        cx.read_text_if_present("the AWS sign-in file", &self.path)?
            .ok_or_else(|| {
                self.sign_in_error(ErrorKind::NeedsPerson, "you are not signed in to AWS")
            })
    }

    pub(super) fn parse<T: DeserializeOwned>(&self, json: &str) -> Result<T> {
        text::parse_json(json.as_bytes()).map_err(|problem| self.damaged(&problem))
    }

    pub(super) fn damaged(&self, problem: &str) -> Error {
        let message = format!(
            "the AWS sign-in file {} is damaged: {problem}",
            self.path.display()
        );
        self.sign_in_error(ErrorKind::NeedsPerson, message)
    }
}

impl<T: DeserializeOwned> OpenTokenFile<T> {
    /// Writes `json` back, and returns what it now says.
    pub(super) fn save(self, file: &TokenFile) -> Result<T> {
        let json = Value::Object(self.json).to_string();
        self.lock.replace(json.as_bytes())?;
        file.parse(&json)
    }
}

/// Limits a refresh to a quarter of the time left, so that if it hangs, a token that has not
/// expired can still be used.
pub(super) fn for_refresh<'a>(cx: &Context<'a>, old_expiry: Timestamp) -> Context<'a> {
    if old_expiry > cx.now() {
        cx.within(cx.deadline.remaining() / 4).with_a_fallback()
    } else {
        cx.clone()
    }
}

/// For `#[serde(deserialize_with)]`.
pub(super) fn time<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Timestamp, D::Error> {
    let text: String = serde::Deserialize::deserialize(deserializer)?;
    crate::keys::parse_time(&text).ok_or_else(|| serde::de::Error::custom("not a time"))
}
