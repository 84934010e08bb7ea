//! `convert --login`: moving an AKS stanza to another login mode, and saying what that changes.

use kubecred_aks::{AKS_CLIENT, Cloud, Mode};
use kubecred_core::Env;

use super::overrides::{MODE_VARIABLE, Names, VARIABLES};
use super::{argo, kubelogin, native};
use crate::kubeconfig::Stanza;
use crate::platforms::flags::Flag;
use crate::platforms::secrets::Sensitivity;
use crate::platforms::{LoginChange, Plugin};

/// The flags that a mode takes over from another mode, and the others that it uses. A person's
/// client id would not do for a workload that gets its own from the environment.
#[rustfmt::skip]
fn flags_of(mode: Mode) -> [Names; 2] {
    match mode {
        Mode::DeviceCode => [&["--client-id", "--tenant-id", "--environment", "--legacy", "--login-hint"], &[]],
        Mode::Interactive => [&["--client-id", "--tenant-id", "--environment", "--pop-enabled", "--pop-claims", "--redirect-url", "--login-hint"], &[]],
        Mode::ServicePrincipal => [
            &["--client-id", "--tenant-id", "--environment", "--legacy", "--pop-enabled", "--pop-claims"],
            &["--client-secret", "--client-certificate", "--client-certificate-password"],
        ],
        Mode::Password => [&["--client-id", "--tenant-id", "--environment", "--pop-enabled", "--pop-claims"], &["--username", "--password"]],
        Mode::ManagedIdentity => [&[], &["--client-id", "--identity-resource-id"]],
        Mode::AzureCli => [&["--tenant-id"], &["--subscription", "--azure-config-dir"]],
        Mode::Azd => [&["--tenant-id"], &[]],
        Mode::WorkloadIdentity => [&["--tenant-id"], &["--client-id", "--environment", "--federated-token-file"]],
        Mode::AzurePipelines => [&["--tenant-id"], &["--client-id", "--environment", "--azure-pipelines-service-connection-id"]],
    }
}

fn uses(mode: Mode, flag: &str) -> bool {
    flags_of(mode).iter().any(|names| names.contains(&flag))
}

/// Whether a flag belongs to some modes and not to others.
pub(super) fn depends_on_the_mode(flag: &str) -> bool {
    Mode::ALL.into_iter().any(|mode| uses(mode, flag))
}

/// Dropping a sovereign cloud from a mode that calls Entra would mean the public one.
pub(super) fn is_a_needed_cloud(flag: &Flag, mode: Mode) -> bool {
    flag.name == "--environment" && uses(mode, &flag.name) && !is_the_default(flag)
}

/// Whether a flag says only what is assumed without it.
pub(super) fn is_the_default(flag: &Flag) -> bool {
    match (flag.name.as_str(), flag.value.as_deref()) {
        (_, Some("")) => true,
        ("--client-id", Some(id)) => id.eq_ignore_ascii_case(AKS_CLIENT),
        ("--environment", Some(name)) => name.parse().ok() == Some(Cloud::Public),
        _ => false,
    }
}

/// `None` is the native command's `auto`, or a mode that does not exist.
pub(super) fn mode_of(plugin: &Plugin) -> Option<Mode> {
    let flags = plugin.flags();
    let (flag, variable) = (
        flags.value_of("--login"),
        plugin.stanza.expose_variable(MODE_VARIABLE),
    );
    let name = if *plugin.command == native::COMMAND {
        flag?
    } else if *plugin.command == argo::COMMAND {
        variable.unwrap_or(Mode::WorkloadIdentity.name())
    } else {
        variable.or(flag).unwrap_or(Mode::DeviceCode.name())
    };
    name.parse().ok()
}

pub(super) fn needs_a_tenant(mode: Mode) -> bool {
    matches!(mode, Mode::DeviceCode | Mode::Interactive | Mode::Password)
}

pub(super) fn apply(plugin: &Plugin, mode: Mode) -> Result<LoginChange, String> {
    let old_mode = mode_of(plugin);
    let is_new = old_mode != Some(mode);
    let (mut stanza, mut flags) = (plugin.stanza.clone(), plugin.flags());
    let mut dropped = Vec::new();
    if *plugin.command == argo::COMMAND {
        if matches!(mode, Mode::Password | Mode::AzurePipelines) {
            return Err(format!("argocd-k8s-auth has no settings for {mode}"));
        }
        if stanza.expose_variable(MODE_VARIABLE) != Some(mode.name()) {
            stanza.set_variable(MODE_VARIABLE, mode.name());
        }
    } else {
        let overrides = |(name, value)| name == MODE_VARIABLE && value != mode.name();
        if *plugin.command == kubelogin::COMMAND && stanza.expose_env().any(overrides) {
            return Err(format!(
                "{MODE_VARIABLE} in its env would override the new mode"
            ));
        }
        let moves_on = |flag: &mut Flag| is_new && !carries_over(flag, mode);
        dropped.extend(flags.extract_if(.., moves_on));
        flags.set(Flag::new("--login", mode.name()));
        stanza.args = flags.to_args();
    }

    let has_a_tenant = flags.value_of("--tenant-id").is_some()
        || stanza.expose_variable("AZURE_TENANT_ID").is_some();
    if is_new && needs_a_tenant(mode) && !has_a_tenant {
        return Err(format!(
            "{mode} needs a tenant; {}",
            if *plugin.command == argo::COMMAND {
                "add AZURE_TENANT_ID to its env"
            } else {
                "give one with `kubecred convert-kubeconfig --tenant-id`"
            }
        ));
    }
    // These stay in `env`, but no longer have a say.
    let idle = (VARIABLES.iter())
        .filter(|(flag, ..)| old_mode.is_none_or(|old| uses(old, flag)))
        .filter(|(flag, ..)| depends_on_the_mode(flag) && !uses(mode, flag))
        .flat_map(|(_, own, terraforms)| own.iter().chain(*terraforms).copied())
        .filter(|name| stanza.expose_variable(name).is_some());
    let notes = describe(plugin, mode, &dropped, idle);
    check(&stanza)?;
    Ok(LoginChange { stanza, notes })
}

pub(super) fn carries_over(flag: &Flag, mode: Mode) -> bool {
    let [inherited, _] = flags_of(mode);
    // No service principal can sign in as AKS's public client.
    let is_for_people = flag.name == "--client-id" && is_the_default(flag);
    !depends_on_the_mode(&flag.name)
        || is_a_needed_cloud(flag, mode)
        || inherited.contains(&flag.name.as_str())
            && !(is_for_people && mode == Mode::ServicePrincipal)
}

/// What is written must be a stanza that kubecred takes.
pub(super) fn check(stanza: &Stanza) -> Result<(), String> {
    let plugin = Plugin::of(stanza).ok_or("its arguments have no `get-token`")?;
    (plugin
        .call(&stanza.own_environment(&Env::default()))
        .map(drop))
    .map_err(|error| format!("kubecred would refuse its arguments: {error}"))
}

/// Notes on the new mode, and on the flags and variables that `plugin` loses with it.
pub(super) fn describe<'a>(
    plugin: &Plugin,
    mode: Mode,
    flags: &[Flag],
    variables: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let shown = |flag: &Flag| match (&flag.value, Sensitivity::of_flag(Some(plugin), flag)) {
        (Some(value), Sensitivity::Harmless) => format!("{} {value}", flag.name),
        _ => flag.name.clone(),
    };
    let flags = flags.iter().filter(|flag| !is_the_default(flag)).map(shown);
    let lost: Vec<_> = flags.chain(variables.map(str::to_owned)).collect();
    let mut notes = Vec::new();
    if mode_of(plugin) != Some(mode) {
        notes.push(format!(
            "now signs in with {mode}, which may be another identity"
        ));
    }
    if !lost.is_empty() {
        notes.push(format!("no longer uses {}", lost.join(", ")));
    }
    notes
}
