use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, Result, Secret, SystemClock};

/// The environment variables and the clock, read once at start-up.
///
/// It has no `Debug`, because it holds secrets.
#[derive(Clone, Default)]
pub struct Env {
    vars: Vec<(OsString, OsString)>,
    home: Option<PathBuf>,
    clock: SystemClock,
}

impl Env {
    pub fn from_process() -> Self {
        let mut env = Self {
            vars: std::env::vars_os().collect(),
            home: std::env::home_dir(),
            ..Self::default()
        };
        let seconds = env.raw("KUBECRED_TEST_CLOCK_OFFSET");
        let seconds = seconds.and_then(|raw| raw.to_str()?.parse().ok());
        env.clock.offset = Duration::from_secs(seconds.unwrap_or(0));
        env
    }

    pub fn clock(&self) -> &SystemClock {
        &self.clock
    }

    /// A variable exactly as set, even if empty.
    pub fn raw(&self, name: &str) -> Option<&OsStr> {
        self.vars
            .iter()
            .find(|(key, _)| is_named(key, name))
            .map(|(_, value)| value.as_os_str())
    }

    /// A variable without the spaces and line ends around it. An empty one counts as unset.
    ///
    /// One that is not UTF-8 is an error: to skip it could select another identity.
    pub fn get(&self, name: &str) -> Result<Option<&str>> {
        Ok(self
            .exact(name)?
            .map(str::trim)
            .filter(|text| !text.is_empty()))
    }

    /// A variable as text, exactly as set, even if empty.
    pub fn exact(&self, name: &str) -> Result<Option<&str>> {
        let not_text = || {
            Error::unusable(
                format!("{name} is not valid UTF-8"),
                format!("set {name} again, or unset it"),
            )
        };
        self.raw(name)
            .map(|raw| raw.to_str().ok_or_else(not_text))
            .transpose()
    }

    /// The first of `names` that is set.
    pub fn first(&self, names: &[&str]) -> Result<Option<&str>> {
        names
            .iter()
            .find_map(|name| self.get(name).transpose())
            .transpose()
    }

    pub fn secret(&self, name: &str) -> Result<Option<Secret>> {
        Ok(self.get(name)?.map(Secret::from))
    }

    /// A password: spaces around it are kept, and only a trailing line end is removed.
    pub fn password(&self, name: &str) -> Result<Option<Secret>> {
        let text = self
            .exact(name)?
            .map(|text| text.trim_end_matches(['\r', '\n']));
        Ok(text.filter(|text| !text.is_empty()).map(Secret::from))
    }

    /// A boolean variable of a program written in Go, such as Terraform's providers or Argo CD.
    pub fn is_true(&self, name: &str) -> Result<bool> {
        let value = self.get(name)?.unwrap_or_default().to_lowercase();
        Ok(["true", "1", "t"].contains(&value.as_str()))
    }

    /// One of kubecred's own boolean variables. Unset is false.
    pub fn switch(&self, name: &str) -> Result<bool> {
        let text = self.get(name)?.unwrap_or("false");
        match text.to_ascii_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err(Error::usage(
                format!("{name}: {text:?} is neither true nor false"),
                "use true or false",
            )),
        }
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.raw(name).filter(|raw| !raw.is_empty()).map(Path::new)
    }

    /// The variables whose names start with `prefix`, exactly as set, sorted by name.
    pub fn starting_with(&self, prefix: &str) -> Vec<(&OsStr, &OsStr)> {
        let has_prefix = |name: &OsStr| {
            let start = name.to_str().and_then(|name| name.get(..prefix.len()));
            start.is_some_and(|start| is_named(start.as_ref(), prefix))
        };
        let mut found: Vec<_> = self.vars().filter(|(name, _)| has_prefix(name)).collect();
        found.sort_by_key(|(name, _)| *name);
        found
    }

    /// This environment, with one variable set or replaced.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut env = self.clone();
        env.vars.retain(|(key, _)| !is_named(key, name));
        env.vars.push((name.into(), value.into()));
        if name == if cfg!(windows) { "USERPROFILE" } else { "HOME" } {
            env.home = env.path(name).map(Path::to_owned);
        }
        env
    }

    pub fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    /// Expands a leading `~`, which kubectl passes on from the kubeconfig unexpanded.
    pub fn expand_home(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.home()) {
            // Part by part, so that on Windows each `/` becomes a `\`.
            (Ok(rest), Some(home)) => home.iter().chain(rest).collect(),
            _ => path.to_owned(),
        }
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.vars.iter().map(|(key, value)| (&**key, &**value))
    }

    /// Masks the values of variables that are named like secrets, in a child process's output.
    pub(crate) fn mask_secrets_in(&self, text: String) -> String {
        const SHORTEST_SECRET: usize = 8;
        self.vars()
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?.trim())))
            .filter(|(name, value)| is_named_like_a_secret(name) && value.len() >= SHORTEST_SECRET)
            .fold(text, |text, (_, value)| Secret::from(value).mask_in(&text))
    }
}

fn is_named(key: &OsStr, name: &str) -> bool {
    key == name || cfg!(windows) && key.eq_ignore_ascii_case(name)
}

/// Whether a variable or a key of this name is likely to hold a secret.
pub fn is_named_like_a_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["SECRET", "PASSWORD", "TOKEN", "_KEY", "_HEADER"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// An environment of only these variables. Its home directory is `HOME`.
impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(vars: I) -> Self {
        let vars = vars.into_iter().map(|(k, v)| (k.into(), v.into()));
        let mut env = Self {
            vars: vars.collect(),
            ..Self::default()
        };
        env.home = env.path("HOME").map(Path::to_owned);
        env
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_variables_are_unset_and_others_are_trimmed() {
        let env = Env::from_iter([("A", ""), ("B", " \r\n"), ("C", " c\r\n")]);
        assert_eq!(env.first(&["A", "B", "C"]).unwrap(), Some("c"));
        assert_eq!(env.raw("A"), Some(OsStr::new("")));
    }

    #[cfg(unix)]
    #[test]
    fn a_variable_that_is_not_utf8_is_an_error_and_not_unset() {
        use std::os::unix::ffi::OsStrExt;
        let env = Env::from_iter([("A", OsStr::from_bytes(b"\xff"))]);
        assert_eq!(env.get("A").unwrap_err().message(), "A is not valid UTF-8");
    }

    #[test]
    fn only_a_leading_tilde_is_expanded() {
        let env = Env::from_iter([("HOME", "/home/ada")]);
        assert_eq!(env.expand_home("~/t".as_ref()), Path::new("/home/ada/t"));
        assert_eq!(env.expand_home("a/~/t".as_ref()), Path::new("a/~/t"));
    }
}
