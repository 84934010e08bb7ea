//! A JSON file that holds a sign-in, shared with the AWS CLI.

use std::path::{Path, PathBuf};

use kubecred_core::cache::Summary;
use kubecred_core::{Cause, Context, Error, ErrorKind, LockedFile, Result, Shell, Timestamp, text};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::PROVIDER;

#[derive(Clone)]
pub(super) struct TokenFile {
    pub(super) path: PathBuf,
    /// The command that makes a new one.
    login_command: String,
}

/// The file under its lock. Keys that we do not know are written back as they were.
pub(super) struct OpenTokenFile<'f, T> {
    pub(super) contents: T,
    pub(super) json: Map<String, Value>,
    file: &'f TokenFile,
    lock: LockedFile,
}

impl TokenFile {
    /// The file `hash`.json, which `kubecred eks login FLAG VALUE` makes.
    pub(super) fn new(
        cx: &Context,
        directory: &Path,
        hash: &str,
        [flag, value]: [&str; 2],
    ) -> Self {
        // A stanza may set these, and the shell in which the command is run may not.
        let variables = ["AWS_CONFIG_FILE", "AWS_LOGIN_CACHE_DIRECTORY"]
            .into_iter()
            .filter_map(|name| Some((name, cx.env.get(name).ok()??)));
        let words = [cx.program, "eks", "login", flag, value];
        Self {
            path: directory.join(format!("{hash}.json")),
            login_command: Shell::NATIVE.with_variables(variables, words),
        }
    }

    /// The files in `directory` that are named after a hash of this many digits. Other programs,
    /// such as editors, keep files there under other names.
    pub(super) fn all_in(directory: &Path, digits: usize) -> Vec<Self> {
        let entries = directory.read_dir().into_iter().flatten().flatten();
        let files = entries.map(|entry| Self {
            path: entry.path(),
            login_command: "kubecred eks login".to_owned(),
        });
        let is_hash = |it: &str| it.len() == digits && it.bytes().all(|b| b.is_ascii_hexdigit());
        files
            .filter(|file| file.path.extension().is_some_and(|it| it == "json"))
            .filter(|file| is_hash(file.stem()))
            .collect()
    }

    pub(super) fn stem(&self) -> &str {
        (self.path.file_stem().and_then(|stem| stem.to_str())).unwrap_or_default()
    }

    /// Whether a cache entry was earned with this file's token.
    pub(super) fn owns(&self, entry: &Summary) -> bool {
        let realm = entry.owner.as_ref().map(|owner| owner.realm.as_str());
        entry.provider == PROVIDER && realm == Some(self.stem())
    }

    pub(super) fn text(&self, cx: &Context) -> Result<Option<String>> {
        cx.read_text_if_present("the AWS sign-in file", &self.path)
    }

    /// Reads what [`Self::text`] gave.
    pub(super) fn parse<T: DeserializeOwned>(&self, json: Option<&str>) -> Result<T> {
        let json =
            json.ok_or_else(|| self.ended(ErrorKind::NeedsPerson, "you are not signed in to AWS"))?;
        text::parse_json(json.as_bytes()).map_err(|problem| self.damaged(&problem))
    }

    /// Locks the file and reads it again, as another process may have refreshed it meanwhile.
    pub(super) fn open<T: DeserializeOwned>(&self, cx: &Context) -> Result<OpenTokenFile<'_, T>> {
        let lock = cx.lock_file(&self.path)?;
        let text = self.text(cx)?;
        Ok(OpenTokenFile {
            contents: self.parse(text.as_deref())?,
            json: self.parse(text.as_deref())?,
            file: self,
            lock,
        })
    }

    pub(super) fn write(&self, cx: &Context, json: &Value) -> Result<()> {
        (cx.lock_file(&self.path)?).replace(json.to_string().as_bytes())
    }

    /// Removes the file, and returns what it held. One that cannot be read is removed too.
    pub(super) fn take(&self, cx: &Context) -> Result<Option<String>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let lock = cx.lock_file(&self.path)?;
        let text = self.text(cx).unwrap_or(Some(String::new()));
        text.map(|text| lock.remove().map(|()| text)).transpose()
    }

    pub(super) fn ended(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::new(kind, message, self.hint()).with_cause(Cause::NoSignIn)
    }

    pub(super) fn hint(&self) -> String {
        format!("run `{}`", self.login_command)
    }

    pub(super) fn damaged(&self, problem: &str) -> Error {
        let message = format!(
            "the AWS sign-in file {} is damaged: {problem}",
            self.path.display()
        );
        self.ended(ErrorKind::NeedsPerson, message)
    }
}

impl<T: DeserializeOwned> OpenTokenFile<'_, T> {
    /// Writes `json` back, and returns what it now says.
    pub(super) fn save(self) -> Result<T> {
        let json = Value::Object(self.json).to_string();
        self.lock.replace(json.as_bytes())?;
        self.file.parse(Some(&json))
    }

    /// Drops a refresh token that the service no longer knows, so that `status` shows that the
    /// sign-in has ended. The AWS CLI takes no lock, and may have just replaced the token.
    pub(super) fn drop_refresh_token(mut self, cx: &Context) {
        let now: Result<Map<_, _>> =
            (self.file.text(cx)).and_then(|it| self.file.parse(it.as_deref()));
        if now.is_ok_and(|now| now == self.json) {
            self.json.remove("refreshToken");
            let _ = self.save();
        }
    }
}

/// Limits a refresh to a quarter of the time left, so that if it hangs, a token that has not
/// expired can still be used.
pub(crate) fn for_refresh<'a>(cx: &Context<'a>, old_expiry: Timestamp) -> Context<'a> {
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
