//! What one user of a kubeconfig becomes.

use kubecred_core::Env;
use kubecred_rancher::{Address, is_api_key};
use serde_json::{Value, json};

use crate::formats::exec_credential::ApiVersion;
use crate::kubeconfig::{Stanza, text_in};
use crate::platforms::aks::login_change::{self as azure, Change};
use crate::platforms::{self, Invocation};

/// Beside any of these, client-go never runs a plugin.
const STATIC_CREDENTIALS: [&str; 5] = [
    "token",
    "tokenFile",
    "username",
    "client-certificate",
    "client-certificate-data",
];

/// How a user signs in, as far as kubecred can take that over.
pub(crate) enum Recognised {
    /// A plugin whose arguments kubecred takes as they stand.
    Plugin { tool: &'static str, stanza: Stanza },
    /// The removed `auth-provider: azure`, as the arguments that replace it.
    AzureProvider(Stanza),
    RancherToken {
        token: String,
        proxies: Vec<Address>,
    },
}

/// `servers` are the addresses of the clusters that the user is used with. The error says why not.
pub(crate) fn recognise(env: &Env, user: &Value, servers: &[&str]) -> Result<Recognised, String> {
    let present = |key| user.get(key).filter(|value| value.is_object());
    let statics: Vec<_> = STATIC_CREDENTIALS
        .into_iter()
        .filter(|key| text_in(user, key).is_some())
        .collect();
    match (
        present("exec"),
        present("auth-provider"),
        statics.as_slice(),
    ) {
        (Some(_), Some(_), _) => {
            Err("it has both exec and auth-provider, which kubectl refuses".into())
        }
        (Some(_), _, [key, ..]) | (_, Some(_), [key, ..]) => Err(format!(
            "its {key} switches its plugin off, and removing that would change who it is"
        )),
        (Some(exec), None, []) => recognise_plugin(env, exec),
        (None, Some(provider), []) if text_in(provider, "name") == Some("azure") => {
            azure::from_auth_provider(provider).map(Recognised::AzureProvider)
        }
        (None, Some(_), []) => Err("it uses an auth-provider other than azure".into()),
        (None, None, ["token"]) => {
            recognise_token(text_in(user, "token").unwrap_or_default(), servers)
        }
        (None, None, [key, ..]) => Err(format!("it uses a {key}, which needs no plugin")),
        (None, None, []) => Err("it has no credentials".into()),
    }
}

fn recognise_plugin(env: &Env, exec: &Value) -> Result<Recognised, String> {
    let command = text_in(exec, "command")
        .unwrap_or_default()
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let program = command.trim_end_matches(".exe").trim_end_matches(".cmd");
    let stanza = Stanza::of(exec);
    let tool = match (program, platforms::token_command_name(&stanza.args)) {
        _ if stanza.args.iter().any(|arg| arg.starts_with("--oidc-")) => {
            return Err("it uses the OIDC kubelogin, which is unrelated to Azure's".into());
        }
        ("kubecred" | "kubectl-kubecred", _) => {
            return Ok(Recognised::Plugin {
                tool: "kubecred",
                stanza,
            });
        }
        ("aws", Some("eks get-token")) => "the AWS CLI",
        ("aws-iam-authenticator", Some("token")) => "aws-iam-authenticator",
        ("kubelogin", Some("get-token")) => "kubelogin",
        ("argocd-k8s-auth", Some("aws" | "azure")) => "argocd-k8s-auth",
        ("rancher", _) => {
            return Err(
                "it uses `rancher token`, whose arguments do not say who signs in; see `kubecred \
                 rancher login`"
                    .into(),
            );
        }
        _ => {
            return Err(format!(
                "it runs {program}, a wrapper or a plugin that kubecred does not stand in for"
            ));
        }
    };
    match platforms::parse(&stanza.environment(env), &stanza.args) {
        Ok(Invocation::Token(_)) => Ok(Recognised::Plugin { tool, stanza }),
        Ok(_) => Err("its arguments ask for no token".into()),
        Err(error) => Err(format!("kubecred would refuse its arguments: {error}")),
    }
}

fn recognise_token(token: &str, servers: &[&str]) -> Result<Recognised, String> {
    let proxies: Vec<Address> = servers
        .iter()
        .filter_map(|it| it.parse().ok())
        .filter(|it: &Address| it.cluster.is_some())
        .collect();
    match proxies.first() {
        None => Err("it uses a token, and not for a Rancher proxy address".into()),
        Some(_) if !is_api_key(token) => Err("its token is not a Rancher API key".into()),
        Some(first) if proxies.iter().any(|it| it.server != first.server) => {
            Err("its token is used for several Rancher servers".into())
        }
        Some(_) => Ok(Recognised::RancherToken {
            token: token.to_owned(),
            proxies,
        }),
    }
}

/// `user`, running `command` with what `change` makes of `stanza`.
pub(crate) fn with_plugin(
    user: &Value,
    command: Option<&str>,
    stanza: &Stanza,
    change: Option<&Change>,
) -> Result<Value, String> {
    let changed = change.map(|change| change.apply(stanza)).transpose()?;
    let mut user = user.as_object().cloned().unwrap_or_default();
    user.retain(|key, value| {
        value.is_null() || !["token", "auth-provider"].contains(&key.as_str())
    });
    let mut exec = user
        .get("exec")
        .and_then(Value::as_object)
        .cloned()
        .unwrap_or_default();
    let before = Stanza::of(&exec.clone().into());
    let after = changed.as_ref().unwrap_or(stanza);

    let version = exec
        .get("apiVersion")
        .and_then(Value::as_str)
        .map(str::parse);
    if matches!(version, None | Some(Ok(ApiVersion::V1Alpha1))) {
        exec.insert("apiVersion".into(), ApiVersion::V1Beta1.full_name().into());
    }
    exec.extend(command.map(|command| ("command".into(), command.into())));
    if after.args != before.args {
        exec.insert("args".into(), after.args.clone().into());
    }
    if after.env != before.env {
        exec.insert(
            "env".into(),
            after
                .env
                .iter()
                .map(|(name, value)| json!({"name": name, "value": value}))
                .collect(),
        );
    }
    user.insert("exec".into(), exec.into());
    Ok(user.into())
}
