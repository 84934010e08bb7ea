//! Which users are for GKE, the removed `gcp` auth-provider, and `convert --login`.

use std::path::Path;

use kubecred_core::Env;
use kubecred_gke::{Dialect, EMAIL_SCOPE, Gke, Mode, installation_of};

use super::{GkePlatform, argo, auth_plugin, native};
use crate::kubeconfig::{AuthProvider, Authentication, Stanza, Unwrapped, User, program, script};
use crate::platforms::flags::{Flag, Flags};
use crate::platforms::takeover::{Replaced, Takeover};
use crate::platforms::{LoginChange, Plugin};

const AUTH_PROVIDER: &str = "gcp";
const IMPERSONATION_FLAG: &str = "--impersonate-service-account";

pub(super) fn claim(user: &Authentication) -> Option<Result<Takeover, String>> {
    let Authentication::AuthProvider(provider) = user else {
        return None;
    };
    (provider.name == AUTH_PROVIDER).then(|| {
        Ok(Takeover {
            plugin: Plugin {
                platform: &GkePlatform,
                command: &native::COMMAND,
                stanza: from_auth_provider(provider)?,
            },
            replaces: Replaced::AuthProvider(AUTH_PROVIDER),
        })
    })
}

/// Even if kubecred cannot take the user over.
pub(super) fn is_for_gke(user: &User) -> bool {
    let Some(exec) = &user.exec else {
        return user.auth_provider.iter().any(|it| it.name == AUTH_PROVIDER);
    };
    let Unwrapped {
        command, stanza, ..
    } = exec.unwrapped();
    let commands = [&native::COMMAND, &auth_plugin::COMMAND, &argo::COMMAND];
    program::name_of(command.expose()).contains(auth_plugin::PROGRAM)
        || Plugin::of(&stanza).is_some_and(|plugin| commands.contains(&plugin.command))
}

/// With `cmd-path` the auth-provider runs a command, and without it uses the default credentials.
fn from_auth_provider(provider: &AuthProvider) -> Result<Stanza, String> {
    let setting = |key| Some(provider.setting(key)?.expose().to_owned());
    let Some(path) = setting("cmd-path") else {
        let has_the_email = |scopes: String| scopes.split(',').any(|it| it == EMAIL_SCOPE);
        if !setting("scopes").is_none_or(has_the_email) {
            return Err(
                "its scopes lack userinfo.email, so the cluster knows it by a numeric \
                        id, and kubecred would make that an email address"
                    .into(),
            );
        }
        return Ok(native::stanza_for(&Gke::new(Mode::Adc(Dialect::Go))));
    };
    // Without `cmd-args`, the path holds the arguments too.
    let (command, args) = match setting("cmd-args") {
        Some(args) => (path.as_str(), args),
        None => {
            (path.split_once(' ')).map_or((&*path, String::new()), |(it, rest)| (it, rest.into()))
        }
    };
    let takes_the_token = setting("token-key")
        .is_some_and(|key| key.trim_matches(['{', '.', '}']) == "credential.access_token");
    let stanza = (program::name_of(command) == "gcloud" && takes_the_token)
        .then(|| from_config_helper(&args))
        .flatten()
        .ok_or(
            "its auth-provider runs another command than `gcloud config config-helper`, or gives \
             it flags that kubecred does not have",
        )?;
    check_is_no_wrapper(command)?;
    Ok(stanza)
}

/// kubecred runs the gcloud on `PATH`. Any installation reads the same accounts, but a wrapper may
/// choose another.
fn check_is_no_wrapper(command: &str) -> Result<(), String> {
    let real = Path::new(command).canonicalize();
    if program::is_bare(command) || real.is_ok_and(|it| installation_of(&it).is_some()) {
        return Ok(());
    }
    script::check_is_plain(&Env::default(), command)
}

/// `None` for any other command of gcloud's, and for a flag that may choose another identity.
fn from_config_helper(args: &str) -> Option<Stanza> {
    let args: Vec<_> = args.split_whitespace().map(str::to_owned).collect();
    let (mut request, mut configuration, mut words) = (Gke::new(Mode::Gcloud), None, Vec::new());
    for flag in Flags::split(&clap::Command::default(), &args).iter() {
        match (flag.name.as_str(), flag.expose_value()) {
            ("", _) => words.extend(flag.expose_words().iter().cloned()),
            ("--format", Some("json")) | ("--min-expiry", _) | ("--quiet", None) => {}
            ("--account", Some(it)) => request.account = Some(it.parse().ok()?),
            (IMPERSONATION_FLAG, Some(it)) => request.impersonation = Some(it.parse().ok()?),
            ("--project", Some(it)) => request.project = Some(it.to_owned()),
            ("--configuration", Some(it)) => configuration = Some(it.to_owned()),
            _ => return None,
        }
    }
    let mut stanza = native::stanza_for(&request);
    if let Some(name) = configuration {
        stanza.set_variable("CLOUDSDK_ACTIVE_CONFIG_NAME", name);
    }
    (words == ["config", "config-helper"]).then_some(stanza)
}

/// `--account`, impersonation and the token options stay, since both modes honour them.
pub(super) fn change_login(plugin: &Plugin, mode: &str) -> Result<LoginChange, String> {
    let args = plugin.stanza.expose_args();
    let native = if *plugin.command == auth_plugin::COMMAND {
        native::stanza_for(&auth_plugin::request_in(&args).map_err(|error| error.message())?)
    } else if *plugin.command == argo::COMMAND {
        Stanza::new([native::COMMAND.name])
    } else {
        plugin.stanza.clone()
    };
    let mut flags = Flags::split(&(native::COMMAND.definition)(), &native.expose_args());
    flags.retain(|flag| flag.name != auth_plugin::ADC_FLAG);
    flags.set(Flag::new("--login", mode));

    let is_the_others = |name: &&str| match mode.parse() {
        Ok(Mode::Gcloud) => name.starts_with("GOOGLE_"),
        _ => [
            "CLOUDSDK_AUTH_",
            "CLOUDSDK_CORE_ACCOUNT",
            "CLOUDSDK_ACTIVE_",
        ]
        .iter()
        .any(|start| name.starts_with(start)),
    };
    let variables = plugin.stanza.expose_env().map(|(name, _)| name);
    let unused: Vec<_> = variables.filter(is_the_others).collect();
    if let Some(name) = unused.iter().find(|name| name.contains("IMPERSONATE")) {
        return Err(format!(
            "{mode} does not read its {name}; put that in args as {IMPERSONATION_FLAG}"
        ));
    }
    Ok(LoginChange {
        stanza: Stanza {
            args: flags.to_args(),
            env: plugin.stanza.env.clone(),
        },
        notes: (unused.iter().map(|name| format!("no longer uses {name}"))).collect(),
    })
}
