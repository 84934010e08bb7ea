//! Asking a platform for a stanza that works in a pod, which has none of this computer's files or logins.

use kubecred_core::{Error, Secret};

use super::Plugin;
use crate::kubeconfig::Stanza;

// Who the pods should be. A doc comment here would become the command's description.
#[derive(clap::Args)]
pub(crate) struct PodFlags {
    /// For EKS: the role that Argo CD's pods assume
    #[arg(long, value_name = "ARN")]
    pub(super) role_arn: Option<String>,

    /// For AKS: how the pods sign in: workloadidentity, msi or spn
    #[arg(long, value_name = "MODE", conflicts_with = "role_arn", value_parser = super::parse_login_mode)]
    pub(super) login: Option<String>,

    /// For AKS: the application or managed identity [default: the pod's AZURE_CLIENT_ID]
    #[arg(long, value_name = "ID")]
    pub(super) client_id: Option<String>,

    /// For GKE: the service account that Argo CD's pods impersonate
    #[arg(long, value_name = "EMAIL", conflicts_with_all = ["role_arn", "login", "client_id"])]
    pub(super) impersonate_service_account: Option<String>,

    /// Use the pods' own AWS role, or Azure or Google workload identity
    #[arg(long, conflicts_with_all = ["role_arn", "login", "impersonate_service_account"])]
    pub(super) pod_identity: bool,

    /// For Rancher and OIDC: the file in the pods that holds the key or the token
    #[arg(long, value_name = "FILE")]
    pub(super) token_file: Option<String>,
}

pub(crate) struct Pod<'a> {
    /// How the user signs in on this computer.
    pub(crate) local: &'a Plugin,
    /// The cluster's address.
    pub(crate) server: &'a str,
    pub(crate) flags: &'a PodFlags,
    pub(crate) include_secrets: bool,
}

pub(crate) struct PodStanza {
    pub(crate) stanza: Stanza,
    /// Only if secrets were asked for.
    pub(crate) secret: Option<PodSecret>,
    /// The one server that the pods' key is for.
    pub(crate) key_server: Option<String>,
}

/// A value that the pods read from a Kubernetes Secret of its own.
pub(crate) struct PodSecret {
    pub(crate) name: String,
    pub(crate) key: String,
    pub(crate) value: Secret,
}

impl From<Stanza> for PodStanza {
    fn from(stanza: Stanza) -> Self {
        Self {
            stanza,
            secret: None,
            key_server: None,
        }
    }
}

pub(super) fn only_here(what: &str, flags: &str) -> Error {
    Error::usage(
        format!("this context signs in with {what}, which Argo CD's pods do not have"),
        format!("say who they should be, with {flags}"),
    )
}

/// A command, and those of its flags that have a value.
pub(super) fn stanza_of(
    command: &str,
    flags: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Stanza {
    let given = (flags.into_iter()).filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
    Stanza::new([command.to_owned()].into_iter().chain(given.flatten()))
}
