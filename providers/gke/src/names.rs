//! The accounts that flags and variables name.

use std::fmt;
use std::str::FromStr;

use kubecred_core::{Error, Result};

/// An email address, or the `principal://` name of a federated identity.
#[derive(Clone, Debug)]
pub struct Account(String);

/// A service account to act as. It is written as gcloud takes it: any delegates first, and the
/// target last, with commas between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Impersonation {
    pub(crate) delegates: Vec<String>,
    pub(crate) target: String,
}

impl Account {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A credential that names nobody is not known to be this account's.
    pub(crate) fn is(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| self.0.eq_ignore_ascii_case(name))
    }
}

impl Impersonation {
    pub fn target(&self) -> &str {
        &self.target
    }
}

impl FromStr for Account {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim();
        let is_a_name = name.contains('@') || name.starts_with("principal://");
        if is_a_name && name.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Ok(Self(name.to_owned()));
        }
        Err(Error::usage(
            "--account is not an email address",
            "give the account as `gcloud auth list` shows it",
        ))
    }
}

impl FromStr for Impersonation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut names: Vec<_> = text.split(',').map(|it| it.trim().to_owned()).collect();
        let are_valid = names.iter().all(|name| is_a_service_account(name));
        match names.pop() {
            Some(target) if are_valid => Ok(Self {
                delegates: names,
                target,
            }),
            _ => Err(Error::usage(
                "the service account to impersonate is neither an email address nor a numeric id",
                "write it like deployer@PROJECT.iam.gserviceaccount.com, after any delegates and \
                 commas",
            )),
        }
    }
}

/// The name becomes part of a URL's path, so only the characters of a real one pass.
fn is_a_service_account(name: &str) -> bool {
    let is_an_id = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"@.-_".contains(&byte);
    is_an_id || name.contains('@') && name.bytes().all(is_plain)
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Impersonation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.delegates
            .iter()
            .try_for_each(|it| write!(f, "{it},"))?;
        f.write_str(&self.target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_a_list_is_the_target() {
        let chain: Impersonation = "a@p.test, 12 ,c@p.test".parse().unwrap();
        assert_eq!(chain.delegates, ["a@p.test", "12"]);
        assert_eq!(chain.target, "c@p.test");
        assert_eq!(chain.to_string(), "a@p.test,12,c@p.test");
    }

    #[test]
    fn a_name_cannot_change_the_url_that_it_goes_into() {
        for text in ["", "a@p.test,", "deployer", "a@p/../b@p", "a@p?x", "a@p:x"] {
            assert!(text.parse::<Impersonation>().is_err(), "{text}");
        }
    }
}
