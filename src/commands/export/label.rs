//! A cluster Secret's labels and namespace, as the API server takes them.

use std::str::FromStr;

use kubecred_core::{Error, Result};

/// The label by which Argo CD finds the Secret.
pub(super) const TYPE_KEY: &str = "argocd.argoproj.io/secret-type";

#[derive(Clone)]
pub(super) struct Label {
    pub(super) key: String,
    pub(super) value: String,
}

impl FromStr for Label {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_valid = |(key, value): &(&str, &str)| {
            let is_a_key = match key.split_once('/') {
                Some((prefix, name)) => is_a_domain(prefix) && is_a_word(name),
                None => is_a_word(key),
            };
            is_a_key && (value.is_empty() || is_a_word(value))
        };
        match text.split_once('=').filter(is_valid) {
            Some((TYPE_KEY, _)) => Err(Error::usage(
                format!("--label cannot set {TYPE_KEY}, by which Argo CD finds the Secret"),
                "leave it out; it is always there",
            )),
            Some((key, value)) => Ok(Self {
                key: key.to_owned(),
                value: value.to_owned(),
            }),
            None => Err(Error::usage(
                "--label is not a Kubernetes label",
                "write [DOMAIN/]KEY=VALUE; a key or a value has at most 63 letters, digits, -, _ \
                 and ., and starts and ends with a letter or a digit",
            )),
        }
    }
}

pub(super) fn parse_namespace(text: &str) -> Result<String> {
    let is_valid = is_a_word(text) && is_a_domain(text) && !text.contains('.');
    is_valid.then(|| text.to_owned()).ok_or_else(|| {
        Error::usage(
            "--namespace is not the name of a Kubernetes namespace",
            "use at most 63 small letters, digits and -, and start and end with a letter or a digit",
        )
    })
}

fn is_a_word(text: &str) -> bool {
    text.len() <= 63 && is_made_of(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

fn is_a_domain(text: &str) -> bool {
    let is_lower_case = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 253 && text.split('.').all(|it| is_made_of(it, is_lower_case, "-"))
}

/// The `marks` may stand anywhere but at the ends.
fn is_made_of(text: &str, is_a_letter: fn(char) -> bool, marks: &str) -> bool {
    text.starts_with(is_a_letter)
        && text.ends_with(is_a_letter)
        && text.chars().all(|c| is_a_letter(c) || marks.contains(c))
}
