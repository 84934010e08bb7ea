//! Names that go into URLs and command lines, validated when they are parsed.

use std::fmt;
use std::str::FromStr;

use kubecred_core::{Error, Result};

/// The server application of every AKS cluster with managed Entra integration, in every cloud.
pub const AKS_SERVER: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
/// The public client that people sign in to AKS with, in every cloud.
pub const AKS_CLIENT: &str = "80faf920-1908-4b52-b5ef-a8e7bedfc67a";

const ARC_CLIENT: &str = "3f4439ff-e698-4d6d-84fe-09c9d574f06b";

/// The application that a token is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerId(String);

impl ServerId {
    pub fn resource(&self) -> &str {
        &self.0
    }

    pub(crate) fn scope(&self) -> String {
        format!("{}/.default", self.0)
    }
}

impl Default for ServerId {
    fn default() -> Self {
        Self(AKS_SERVER.to_owned())
    }
}

/// Takes a GUID, a URI, or either as a scope with `/.default`.
impl FromStr for ServerId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let trimmed = text.trim().trim_end_matches('/');
        let resource = trimmed.strip_suffix("/.default").unwrap_or(trimmed);
        let hint = format!("leave it out, or use the AKS server application, {AKS_SERVER}");
        if [AKS_CLIENT, ARC_CLIENT]
            .iter()
            .any(|client| resource.eq_ignore_ascii_case(client))
        {
            let message = "the server id given is the cluster's client id, not its server id";
            return Err(Error::usage(message, hint));
        }
        if !is_name(resource, ".-_:/") {
            let message = format!("the server id {text:?} is not a GUID, a URI or a scope");
            return Err(Error::usage(message, hint));
        }
        Ok(Self(resource.to_owned()))
    }
}

impl fmt::Display for ServerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.resource() {
            AKS_SERVER => f.write_str("AKS"),
            other => f.write_str(other),
        }
    }
}

/// A tenant's id, or one of its domain names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tenant(String);

impl Tenant {
    /// The name that stands for an AD FS server, which has no tenants.
    pub(crate) fn is_adfs(&self) -> bool {
        self.0 == "adfs"
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Tenant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if !is_name(text.trim(), ".-") {
            return Err(Error::usage(
                format!("the tenant {text:?} is not a GUID or a domain name"),
                "`az account show --query tenantId` prints the tenant's id",
            ));
        }
        Ok(Self(text.trim().to_ascii_lowercase()))
    }
}

impl fmt::Display for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The first character rules out `..` in a URL, and `-flag` or `@file` for `az`.
fn is_name(text: &str, punctuation: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && (text.chars()).all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

pub(crate) fn is_guid(text: &str) -> bool {
    let is_hex = |group: &str| group.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_server_id_gives_one_scope() {
        for base in [AKS_SERVER, "api://cluster", "https://host.example/app"] {
            for ending in ["", "/", "/.default", "/.default/"] {
                let id: ServerId = format!("{base}{ending}").parse().unwrap();
                assert_eq!(id.resource(), base);
                assert_eq!(id.scope(), format!("{base}/.default"));
            }
        }
    }

    #[test]
    fn names_cannot_become_syntax() {
        for text in ["", "..", "-h", "@file", "a b", "a&b", "a?b", "/.default"] {
            assert!(text.parse::<ServerId>().is_err(), "{text}");
            assert!(text.parse::<Tenant>().is_err(), "{text}");
        }
        assert!("a/b".parse::<Tenant>().is_err());
    }
}
