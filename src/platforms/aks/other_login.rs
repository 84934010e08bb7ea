//! For a stanza that failed: the login mode that this computer's variables and files fit.

use kubecred_aks::{Mode, NativeAks};
use kubecred_core::{Basis, Context, Env};

use super::{login_change, takes_flags};
use crate::kubeconfig::program;
use crate::platforms::Plugin;

/// A pipeline often has a principal's variables or an `az` login, where its stanza wants a person.
pub(super) fn find(cx: &Context, plugin: &Plugin) -> Option<(&'static str, String)> {
    let env = &plugin.stanza.environment(cx.env);
    let cx = &Context { env, ..cx.clone() };
    let workload = NativeAks::workload_mode(cx).map(|(mode, _)| mode);
    // Without `--login`, the native command has tried that mode.
    let failed = login_change::mode_of(plugin)
        .or(workload)
        .unwrap_or(Mode::AzureCli);
    let az = program::look_up(env, "az").map(|_| Mode::AzureCli);
    let identity_in = |mode: Mode| {
        let changed = Plugin::of(&login_change::apply(plugin, mode).ok()?.stanza)?;
        let inspection = changed.call(env).ok()?.request.inspect(cx).ok()?;
        match inspection.basis {
            Basis::SignIn(it) if it.account().is_none() => None,
            _ => Some((mode.name(), inspection.identity?)),
        }
    };
    // kubelogin's dialect has variables of its own for a principal, which the native command lacks.
    let modes = workload
        .into_iter()
        .chain([Mode::ServicePrincipal])
        .chain(az);
    (modes.filter(|mode| takes_flags(plugin) && *mode != failed)).find_map(identity_in)
}

/// The same, in words for a token command's hint.
pub(super) fn in_place_of_a_person(env: &Env, mode: Mode) -> Option<String> {
    if !matches!(mode, Mode::DeviceCode | Mode::Interactive) {
        return None;
    }
    let (mode, why) = NativeAks::workload_mode(&Context::new(env))?;
    Some(format!(
        "sign in as a workload with `kubecred aks --login {mode}`, since {why}"
    ))
}
