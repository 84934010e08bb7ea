//! One profile's settings.

use kubecred_core::ini::Section;
use kubecred_core::{Env, Error, Result};

use super::Files;

#[derive(Clone)]
pub(crate) struct Profile<'a> {
    pub(super) files: &'a Files,
    /// `profile`, or `sso-session` for the settings of such a section.
    pub(super) kind: &'static str,
    pub(crate) name: String,
    pub(crate) in_credentials: Section<'a>,
    pub(crate) in_config: Section<'a>,
    /// Both sections. For a key that is in both, the credentials file takes precedence.
    pub(crate) merged: Section<'a>,
}

impl<'a> Profile<'a> {
    pub(super) fn new(
        files: &'a Files,
        name: &str,
        credentials: Option<Section<'a>>,
        config: Option<Section<'a>>,
    ) -> Self {
        let (in_credentials, in_config) =
            (credentials.unwrap_or_default(), config.unwrap_or_default());
        Self {
            files,
            kind: "profile",
            name: name.to_owned(),
            merged: in_credentials.clone().over(&in_config),
            in_credentials,
            in_config,
        }
    }

    /// Whether the key is there at all. An empty one still selects a source, which then fails.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.merged.get(key).is_some()
    }

    pub(crate) fn get(&self, key: &str) -> Result<Option<&'a str>> {
        self.get_in(&self.merged, key)
    }

    /// A value of one line that is not empty.
    pub(crate) fn get_in(&self, section: &Section<'a>, key: &str) -> Result<Option<&'a str>> {
        let (problem, hint) = match section.get(key).map(str::trim) {
            Some(value) if value.contains('\n') => (
                "runs on into the next line",
                "remove the indent from the line after it",
            ),
            Some(value) if value.contains(char::REPLACEMENT_CHARACTER) => {
                ("is not UTF-8", "save the file as UTF-8")
            }
            value => return Ok(value.filter(|value| !value.is_empty())),
        };
        Err(self.invalid_in(section, key, &format!("{key} {problem}"), hint))
    }

    pub(crate) fn require(&self, key: &str) -> Result<&'a str> {
        self.get(key)?.ok_or_else(|| {
            self.invalid(
                key,
                &format!("{key} is missing or empty"),
                &format!("set {key}"),
            )
        })
    }

    /// A setting that a variable overrides.
    pub(crate) fn setting<'e>(
        &self,
        env: &'e Env,
        variable: &str,
        key: &str,
    ) -> Result<Option<&'e str>>
    where
        'a: 'e,
    {
        env.get(variable)?
            .map_or_else(|| self.get(key), |value| Ok(Some(value)))
    }

    pub(crate) fn switch(&self, env: &Env, variable: &str, key: &str) -> Result<bool> {
        let value = self.setting(env, variable, key)?;
        Ok(value.is_some_and(|value| value.eq_ignore_ascii_case("true")))
    }

    /// A setting that is a number of attempts. Zero or less means the default.
    pub(crate) fn attempts(&self, env: &Env, variable: &str, key: &str) -> Result<Option<u32>> {
        let hint = "set it to a number of attempts, like 3";
        let attempts = self
            .setting(env, variable, key)?
            .map(str::parse::<i64>)
            .transpose();
        let attempts = attempts.map_err(|_| match env.get(variable) {
            Ok(None) => self.invalid(key, &format!("{key} is not a number"), hint),
            _ => Error::unusable(format!("{variable} is not a number"), hint),
        })?;
        let attempts = attempts.filter(|attempts| *attempts > 0);
        Ok(attempts.map(|attempts| attempts.try_into().unwrap_or(u32::MAX)))
    }

    /// An error that gives the file and line of `key`, if the profile has that key.
    pub(crate) fn invalid(&self, key: &str, problem: &str, hint: &str) -> Error {
        self.invalid_in(&self.merged, key, problem, hint)
    }

    pub(crate) fn invalid_in(
        &self,
        section: &Section,
        key: &str,
        problem: &str,
        hint: &str,
    ) -> Error {
        let problem = format!("in the AWS {} {:?}, {problem}", self.kind, self.name);
        let hint = match self.misspelt_key() {
            Some(misspelt) => format!("{hint}; {misspelt}"),
            None => hint.to_owned(),
        };
        match section.key(key) {
            Some(key) => self.files.error_at(key, &problem, &hint),
            None => Error::unusable(problem, hint),
        }
    }
}
