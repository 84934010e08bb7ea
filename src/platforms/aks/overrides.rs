//! The variables that beat kubelogin's flags, and saying so when a sign-in then fails.

use kubecred_aks::Mode;
use kubecred_core::{Env, Result};

use crate::platforms::command_line::non_empty;

pub(super) const MODE_VARIABLE: &str = "AAD_LOGIN_METHOD";

pub(super) type Names = &'static [&'static str];

/// The variables that stand for a flag: kubelogin's own, of which the last wins, and Terraform's.
#[rustfmt::skip]
pub(super) const VARIABLES: &[(&str, Names, Names)] = &[
    ("--client-id", &["AAD_SERVICE_PRINCIPAL_CLIENT_ID", "AZURE_CLIENT_ID"], &["ARM_CLIENT_ID"]),
    ("--tenant-id", &["AZURE_TENANT_ID"], &["ARM_TENANT_ID"]),
    ("--client-secret", &["AAD_SERVICE_PRINCIPAL_CLIENT_SECRET", "AZURE_CLIENT_SECRET"], &["ARM_CLIENT_SECRET"]),
    ("--client-certificate", &["AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE", "AZURE_CLIENT_CERTIFICATE_PATH"], &["ARM_CLIENT_CERTIFICATE_PATH"]),
    ("--client-certificate-password", &["AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE_PASSWORD", "AZURE_CLIENT_CERTIFICATE_PASSWORD"], &["ARM_CLIENT_CERTIFICATE_PASSWORD"]),
    ("--username", &["AAD_USER_PRINCIPAL_NAME", "AZURE_USERNAME"], &[]),
    ("--password", &["AAD_USER_PRINCIPAL_PASSWORD", "AZURE_PASSWORD"], &[]),
    ("--federated-token-file", &["AZURE_FEDERATED_TOKEN_FILE"], &[]),
    ("--authority-host", &["AZURE_AUTHORITY_HOST"], &[]),
    ("--azure-config-dir", &["AZURE_CONFIG_DIR"], &[]),
];

/// The variables that replace a flag's value, of which the last that is set wins.
/// `uses_terraforms` is `--use-azurerm-env-vars`.
pub(super) fn overriding_variables(flag: &str, mode: Mode, uses_terraforms: bool) -> Names {
    let is_workload = mode == Mode::WorkloadIdentity;
    match VARIABLES.iter().find(|(name, ..)| *name == flag) {
        None => &[],
        Some(("--authority-host" | "--federated-token-file", ..)) if !is_workload => &[],
        Some(("--client-id", ..)) if uses_terraforms && is_workload => {
            &["ARM_CLIENT_ID", "AZURE_CLIENT_ID"]
        }
        Some((.., terraforms @ [_, ..])) if uses_terraforms => terraforms,
        Some((_, own, _)) => own,
    }
}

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

    /// What an error's hint should start with, if a flag was overridden.
    pub(crate) fn explanation(&self) -> Option<String> {
        (!self.applied.is_empty())
            .then(|| format!("{}, as in kubelogin", self.applied.join(" and ")))
    }
}
