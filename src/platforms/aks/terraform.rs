//! Terraform's `azurerm` provider and its AKS resources.

use crate::formats::terraform::{Reference, Scope};
use crate::platforms::terraform::{
    CloudProvider, ClusterResource, Content, IdentitySetting, Resources,
};

static AZURERM: CloudProvider = CloudProvider {
    name: "azurerm",
    identity_settings: &[IdentitySetting {
        variable: Some("ARM_CLIENT_ID"),
        // `--client-id` is not enough without the application's secret or certificate.
        ..IdentitySetting::new("client_id", None)
    }],
    identity_options: &[
        "--client-id",
        "--use-azurerm-env-vars",
        "AAD_SERVICE_PRINCIPAL_CLIENT_ID",
        "ARM_CLIENT_ID",
        "AZURE_CLIENT_ID",
    ],
};

pub(super) struct AksResources;

impl Resources for AksResources {
    fn clusters(&self) -> &'static [ClusterResource] {
        &[ClusterResource {
            kind: "azurerm_kubernetes_cluster",
            host: |address, _| Some(format!("{address}.kube_config[0].host")),
            authority: Some("kube_config[0].cluster_ca_certificate"),
        }]
    }

    fn content_of(&self, scope: &Scope, reference: &Reference) -> Option<Content> {
        let (is_admin, name) = if reference.kind() == "azurerm_kubernetes_cluster" {
            match reference.path.split_once('.')? {
                ("kube_config", name) => (false, name),
                ("kube_admin_config", name) => (true, name),
                _ => return None,
            }
        } else if reference.is_from_module("azure/aks/azurerm") {
            let admin = reference.path.strip_prefix("admin_");
            (admin.is_some(), admin.unwrap_or(&reference.path))
        } else {
            return None;
        };
        // With Entra, `kube_config` keeps the user's name but has no credential.
        let is_emptied = if is_admin {
            disables_local_accounts(scope, reference)
        } else {
            uses_entra(scope, reference)
        };
        match (name, is_emptied) {
            ("cluster_ca_certificate", _) | ("client_certificate" | "client_key", Some(false)) => {
                Some(Content::Base64)
            }
            ("client_certificate" | "client_key", None) => Some(Content::Base64OrEmpty),
            ("client_certificate" | "client_key" | "password", Some(true)) => Some(Content::Empty),
            ("username", Some(true)) if is_admin => Some(Content::Empty),
            ("username", None) if is_admin => Some(Content::TextOrEmpty),
            ("username", _) | ("password", Some(false)) => Some(Content::Text),
            ("password", None) => Some(Content::TextOrEmpty),
            _ => None,
        }
    }

    fn cloud_provider(&self) -> Option<&'static CloudProvider> {
        Some(&AZURERM)
    }
}

/// Only a cluster that this configuration makes can show it.
fn uses_entra(scope: &Scope, cluster: &Reference) -> Option<bool> {
    let (scope, block) = scope.follow(cluster);
    // In `azurerm` 2, Entra's settings are inside this block.
    let is_old = scope.setting(&block, "role_based_access_control").is_some();
    if !cluster.is_a_managed_resource() || is_old {
        return None;
    }
    let entra = scope.setting(&block, "azure_active_directory_role_based_access_control");
    match entra {
        Some(entra) if entra.is_empty_by_default() => None,
        Some(entra) => entra.value.is_empty().map(|it| !it),
        None => Some(false),
    }
}

/// The resource and the module have the same setting. Without local accounts there is no admin.
fn disables_local_accounts(scope: &Scope, cluster: &Reference) -> Option<bool> {
    let (scope, block) = scope.follow(cluster);
    match scope.setting(&block, "local_account_disabled") {
        Some(field) if field.value.is_empty() != Some(true) => field.value.is_true(),
        _ => Some(false),
    }
}
