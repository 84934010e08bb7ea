//! The variables that beat kubelogin's flags, and saying so when a sign-in then fails.

use std::fmt;

use kubecred_aks::Aks;
use kubecred_core::{Context, Env, Error, Identity, Provider, Result, Token};

use crate::platforms::command_line::non_empty;

// Of each list, the last that is set wins.
pub(crate) const CLIENT_ID: &[&str] = &["AAD_SERVICE_PRINCIPAL_CLIENT_ID", "AZURE_CLIENT_ID"];
pub(crate) const SECRET: &[&str] = &["AAD_SERVICE_PRINCIPAL_CLIENT_SECRET", "AZURE_CLIENT_SECRET"];
pub(crate) const CERTIFICATE: &[&str] = &[
    "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE",
    "AZURE_CLIENT_CERTIFICATE_PATH",
];
pub(crate) const CERTIFICATE_PASSWORD: &[&str] = &[
    "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE_PASSWORD",
    "AZURE_CLIENT_CERTIFICATE_PASSWORD",
];

/// There, kubelogin ignores a token file.
pub(crate) fn in_github_actions(env: &Env) -> bool {
    [
        "ACTIONS_ID_TOKEN_REQUEST_URL",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    ]
    .iter()
    .all(|name| env.path(name).is_some())
}

/// The last of `names` that is set, even if to nothing, and its value.
pub(crate) fn last_set<'a>(env: &'a Env, names: &[&'a str]) -> Result<Option<(&'a str, &'a str)>> {
    let value_of = |name: &&'a str| Some(env.exact(name).transpose()?.map(|value| (*name, value)));
    names.iter().rev().find_map(value_of).transpose()
}

pub(crate) struct Overrides<'a> {
    pub(crate) env: &'a Env,
    /// Each like `AZURE_CLIENT_ID overrode --client-id`.
    pub(crate) applied: Vec<String>,
}

impl<'a> Overrides<'a> {
    pub(crate) fn pick(
        &mut self,
        flag: &str,
        given: Option<String>,
        names: &[&'a str],
    ) -> Result<Option<String>> {
        let Some((name, value)) = last_set(self.env, names)? else {
            return Ok(non_empty(given));
        };
        if non_empty(given).is_some_and(|given| given != value) {
            self.applied.push(format!("{name} overrode {flag}"));
        }
        Ok(non_empty(Some(value.to_owned())))
    }
}

/// A request or its identity, whose errors say which flags were overridden.
pub(crate) struct Explained<T> {
    pub(crate) inner: T,
    pub(crate) overrides: Vec<String>,
}

impl<T> Explained<T> {
    fn explain(&self, error: Error) -> Error {
        if self.overrides.is_empty() {
            return error;
        }
        let hint = format!(
            "{}, as in kubelogin; {}",
            self.overrides.join(" and "),
            error.hint()
        );
        error.with_hint(hint)
    }
}

impl Provider for Explained<Aks> {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        Ok(Box::new(Explained {
            inner: self
                .inner
                .resolve(cx)
                .map_err(|error| self.explain(error))?,
            overrides: self.overrides.clone(),
        }))
    }
}

impl Identity for Explained<Box<dyn Identity>> {
    fn token(&self, cx: &Context) -> Result<Token> {
        self.inner.token(cx).map_err(|error| self.explain(error))
    }
}

impl fmt::Display for Explained<Box<dyn Identity>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
