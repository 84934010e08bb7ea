//! Moving an AKS stanza from one login mode to another.

use kubecred_aks::{Cloud, Mode};

use crate::kubeconfig::Stanza;
use crate::platforms::flags::{Flag, Flags};
use crate::platforms::{LoginChange, Plugin};

/// The flags that belong to some modes and not to others. All other flags always stay.
const MODE_FLAGS: &[&str] = &[
    "--azure-config-dir",
    "--client-id",
    "--tenant-id",
    "--environment",
    "--legacy",
    "--pop-enabled",
    "--pop-claims",
    "--redirect-url",
    "--login-hint",
    "--client-secret",
    "--client-certificate",
    "--client-certificate-password",
    "--username",
    "--password",
    "--identity-resource-id",
    "--subscription",
    "--federated-token-file",
    "--azure-pipelines-service-connection-id",
    "--disable-environment-override",
];

/// The flags that a mode takes over from another, and those that it takes only when they are given.
#[rustfmt::skip]
fn flags_of(mode: Mode) -> [&'static [&'static str]; 2] {
    match mode {
        Mode::DeviceCode => [&["--client-id", "--tenant-id", "--environment", "--legacy", "--login-hint"], &[]],
        Mode::Interactive => [&["--client-id", "--tenant-id", "--environment", "--pop-enabled", "--pop-claims", "--redirect-url", "--login-hint"], &[]],
        Mode::ServicePrincipal => [
            &["--client-id", "--tenant-id", "--environment", "--legacy", "--pop-enabled", "--pop-claims"],
            &["--client-secret", "--client-certificate", "--client-certificate-password", "--disable-environment-override"],
        ],
        Mode::Password => [&["--client-id", "--tenant-id", "--environment", "--pop-enabled", "--pop-claims"], &["--username", "--password"]],
        Mode::ManagedIdentity => [&[], &["--client-id", "--identity-resource-id"]],
        Mode::AzureCli => [&[], &["--tenant-id", "--subscription"]],
        Mode::Azd => [&[], &["--tenant-id"]],
        Mode::WorkloadIdentity => [&[], &["--client-id", "--tenant-id", "--environment", "--federated-token-file"]],
        Mode::AzurePipelines => [&["--tenant-id"], &["--client-id", "--environment", "--azure-pipelines-service-connection-id"]],
    }
}

/// The old flags that would contradict a given one, and the variables that would beat it.
#[rustfmt::skip]
fn outranked_by(flag: &str) -> (&'static [&'static str], &'static [&'static str]) {
    const IDENTITIES: &[&str] = &["--client-id", "--identity-resource-id"];
    const PROOFS: &[&str] = &["--client-secret", "--client-certificate"];
    match flag {
        "--client-id" | "--identity-resource-id" => (IDENTITIES, &["AZURE_CLIENT_ID", "AAD_SERVICE_PRINCIPAL_CLIENT_ID"]),
        "--client-secret" => (PROOFS, &["AZURE_CLIENT_SECRET", "AAD_SERVICE_PRINCIPAL_CLIENT_SECRET"]),
        "--client-certificate" => (PROOFS, &["AZURE_CLIENT_CERTIFICATE_PATH", "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE"]),
        "--tenant-id" => (&["--subscription"], &["AZURE_TENANT_ID"]),
        "--username" => (&[], &["AZURE_USERNAME", "AAD_USER_PRINCIPAL_NAME"]),
        _ => (&[], &[]),
    }
}

pub(super) fn apply(plugin: &Plugin, mode: Mode, given: &Flags) -> Result<LoginChange, String> {
    let stanza = &plugin.stanza;
    // Argo CD's dialect has no flags.
    if *plugin.command == super::argo::COMMAND {
        return Err("argocd-k8s-auth takes its mode from AAD_LOGIN_METHOD".into());
    }
    let [inherited, if_given] = flags_of(mode);
    let is_general = |flag: &Flag| !MODE_FLAGS.contains(&flag.name.as_str());
    let applies = |flag: &Flag| {
        is_general(flag)
            || inherited
                .iter()
                .chain(if_given)
                .any(|name| *name == flag.name)
    };
    // Dropping a sovereign cloud would mean the public one.
    let is_another_cloud = |flag: &Flag| {
        flag.name == "--environment"
            && flag
                .value
                .as_ref()
                .is_some_and(|it| it.parse().ok() != Some(Cloud::Public))
    };
    let mut flags = plugin.flags();
    let is_the_same_mode = flags.value_of("--login") == Some(mode.name());
    flags.retain(|flag| {
        is_the_same_mode
            || is_general(flag)
            || inherited.contains(&flag.name.as_str())
            || applies(flag) && is_another_cloud(flag)
    });
    for given in given.iter().filter(|flag| applies(flag)) {
        let (rivals, variables) = outranked_by(&given.name);
        if let Some(name) = variables
            .iter()
            .find(|name| stanza.expose_variable(name).is_some())
        {
            return Err(format!("{name} in its env would override {}", given.name));
        }
        flags.retain(|flag| !rivals.contains(&flag.name.as_str()) || flag.name == given.name);
    }
    flags.set(Flag::new("--login", mode.name()));
    for given in given.iter().filter(|flag| applies(flag)) {
        flags.set(given.clone());
    }

    let mut changed = Stanza {
        args: flags.to_args(),
        env: stanza.env.clone(),
    };
    if changed
        .expose_variable("AAD_LOGIN_METHOD")
        .is_some_and(|other| other != mode.name())
    {
        return Err("AAD_LOGIN_METHOD in its env would override the new mode".into());
    }
    let needs_a_tenant = matches!(mode, Mode::DeviceCode | Mode::Interactive | Mode::Password);
    if needs_a_tenant && !is_the_same_mode && flags.get("--tenant-id").is_none() {
        return Err(format!(
            "{mode} needs a tenant; give one with `kubecred convert-kubeconfig --tenant-id`"
        ));
    }
    let directory = given
        .value_of("--azure-config-dir")
        .filter(|_| mode == Mode::AzureCli);
    if let Some(directory) =
        directory.filter(|it| changed.expose_variable("AZURE_CONFIG_DIR") != Some(it))
    {
        changed.set_variable("AZURE_CONFIG_DIR", directory);
    }
    Ok(LoginChange {
        stanza: changed,
        notes: Vec::new(),
    })
}
