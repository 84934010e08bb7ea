//! A problem that doctor reports, with its fix.

use std::fmt::Display;

use serde::Serialize;

use crate::formats::location::Location;

/// Scripts match on these names, so none may change. Each has a section in docs/troubleshooting.md.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Id {
    #[serde(rename = "aks-server-id")]
    #[value(name = "aks-server-id")]
    AksAudience,
    Anonymous,
    ApiVersion,
    CaMismatch,
    CertificateInvalid,
    ClockSkew,
    CommandMissing,
    ConsulHost,
    ConsulReviewer,
    Convertible,
    EksClusterName,
    EksProfileShadowed,
    EntryHidden,
    ExecShadowed,
    Forbidden,
    KubeconfigInvalid,
    OidcEmailUnverified,
    OidcNoGroups,
    OidcUntrusted,
    PluginBlocked,
    PluginFailed,
    RancherProxyToken,
    RancherTokenDead,
    ServerUnreachable,
    SettingInvalid,
    TerraformOtherIdentity,
    TerraformStaticToken,
    TerraformUnconfigured,
    TerraformUnreadable,
    TlsUnverified,
    TokenRejected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The request would fail, or arrive as someone else.
    Error,
    Warning,
    Info,
}

impl Severity {
    pub(crate) fn error_if(condition: bool) -> Self {
        if condition {
            Self::Error
        } else {
            Self::Warning
        }
    }
}

impl Id {
    /// Whether the request then arrives as someone who was not meant.
    pub(crate) fn changes_the_identity(self) -> bool {
        matches!(self, Self::ExecShadowed | Self::EksProfileShadowed)
    }

    /// Whether it predicts that the server refuses the token, which the server can disprove.
    pub(crate) fn predicts_a_refusal(self) -> bool {
        self == Self::EksClusterName
    }
}

/// The lines of a fix: commands or configuration, and prose only as a comment.
pub(crate) type Fix = Vec<String>;

#[derive(Clone)]
pub(crate) struct Finding {
    pub(crate) id: Id,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) fix: Fix,
    /// `None` if it is about the whole of what was checked.
    pub(crate) location: Option<Location>,
}

impl Finding {
    pub(crate) fn new(
        severity: Severity,
        id: Id,
        message: impl Display,
        fix: impl IntoIterator<Item = String>,
    ) -> Self {
        Self {
            id,
            severity,
            message: message.to_string(),
            fix: fix.into_iter().collect(),
            location: None,
        }
    }

    pub(crate) fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    pub(crate) fn error(
        id: Id,
        message: impl Display,
        fix: impl IntoIterator<Item = String>,
    ) -> Self {
        Self::new(Severity::Error, id, message, fix)
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    fn names() -> Vec<String> {
        let name = |id| {
            serde_json::to_value(id)
                .unwrap()
                .as_str()
                .unwrap()
                .to_owned()
        };
        Id::value_variants().iter().map(name).collect()
    }

    #[test]
    fn every_id_has_its_row_in_the_manual() {
        let manual = include_str!("../../docs/troubleshooting.md");
        for name in names() {
            assert!(manual.contains(&format!("| `{name}` |")), "{name}");
        }
    }

    #[test]
    fn every_id_is_spelled_alike_in_reports_and_in_flags() {
        for (id, name) in Id::value_variants().iter().zip(names()) {
            assert_eq!(id.to_possible_value().unwrap().get_name(), name);
        }
    }

    #[test]
    fn every_released_id_is_still_an_id() {
        for released in include_str!("../../tests/fixtures/release-finding-ids.txt").lines() {
            assert!(names().iter().any(|name| name == released), "{released}");
        }
    }
}
