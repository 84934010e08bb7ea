//! Which users are for AKS: also those with no stanza yet.

use kubecred_aks::Mode;
use kubecred_core::Env;

use super::{AksPlatform, argo, kubelogin, native};
use crate::kubeconfig::{
    AuthProvider, Authentication, Exec, Stanza, Unwrapped, User, program, script,
};
use crate::platforms::Plugin;
use crate::platforms::takeover::{Replaced, Takeover};

/// The auth-provider's settings that a sign-in needs, and their flags.
const REQUIRED_SETTINGS: [(&str, &str); 3] = [
    ("apiserver-id", "--server-id"),
    ("client-id", "--client-id"),
    ("tenant-id", "--tenant-id"),
];

pub(super) fn claim(user: &Authentication) -> Option<Result<Takeover, String>> {
    let Authentication::AuthProvider(provider) = user else {
        return None;
    };
    let plugin = from_auth_provider(provider)?;
    let missing = (REQUIRED_SETTINGS.iter()).find(|(key, _)| provider.setting(key).is_none());
    Some(match missing {
        Some((key, _)) => Err(format!("its auth-provider has no {key}")),
        None => Ok(Takeover {
            plugin,
            replaces: Replaced::AuthProvider("azure"),
        }),
    })
}

/// What a user has for AKS, even if it is incomplete or never runs.
pub(super) fn plugin_of(user: &User) -> Option<Plugin> {
    let Some(exec) = &user.exec else {
        return from_auth_provider(user.auth_provider.as_ref()?);
    };
    let Unwrapped {
        command, stanza, ..
    } = exec.unwrapped();
    let name = program::name_of(command.expose());
    let plugin = Plugin::of(&stanza).unwrap_or_else(|| as_kubelogin(stanza.clone()));
    // Other plugins have commands such as `get-token` too.
    let is_the_tool = |program: &&str| name.contains(program);
    let runs_it = program::OWN_NAMES.contains(&name.as_str()) && Plugin::of(&stanza).is_some()
        || (plugin.command.tool.iter()).any(|tool| tool.programs.iter().any(is_the_tool));
    let is_for_aks =
        [&native::COMMAND, &kubelogin::COMMAND, &argo::COMMAND].contains(&plugin.command);
    (runs_it && is_for_aks).then_some(plugin)
}

/// A name such as `kubelogin-prod.sh` shows that a user is for AKS, but not what the command adds.
pub(super) fn check_is_kubelogin(env: &Env, exec: &Exec) -> Result<(), String> {
    let name = program::name_of(&program::shown(&exec.resolved_command));
    let names = (kubelogin::COMMAND.tool.iter()).flat_map(|tool| tool.programs);
    if !names.chain(&program::OWN_NAMES).any(|it| *it == name) {
        return Err(format!(
            "it runs {name}, which may be a wrapper that chooses the identity"
        ));
    }
    script::check_is_plain(env, &exec.resolved_command)
}

fn from_auth_provider(provider: &AuthProvider) -> Option<Plugin> {
    if provider.name != "azure" {
        return None;
    }
    let setting = |key| Some(provider.setting(key)?.expose().to_owned());
    let mut args = ["get-token", "--login", Mode::DeviceCode.name()]
        .map(str::to_owned)
        .to_vec();
    for (key, flag) in REQUIRED_SETTINGS
        .into_iter()
        .chain([("environment", "--environment")])
    {
        args.extend(
            setting(key)
                .into_iter()
                .flat_map(|value| [flag.to_owned(), value]),
        );
    }
    if matches!(setting("config-mode").as_deref(), None | Some("0")) {
        args.push("--legacy".to_owned());
    }
    Some(as_kubelogin(Stanza::new(args)))
}

fn as_kubelogin(stanza: Stanza) -> Plugin {
    Plugin {
        platform: &AksPlatform,
        command: &kubelogin::COMMAND,
        stanza,
    }
}
