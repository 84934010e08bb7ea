//! What one user of a kubeconfig becomes.

use kubecred_core::Env;
use kubecred_rancher::{Address, is_api_key};

use crate::kubeconfig::{Authentication, Exec, Stanza, User};
use crate::platforms::Plugin;
use crate::platforms::aks::login_change as azure;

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
pub(crate) fn recognise(env: &Env, user: &User, servers: &[&str]) -> Result<Recognised, String> {
    match user.authentication() {
        Authentication::Conflict => {
            Err("it has both exec and auth-provider, which kubectl refuses".into())
        }
        Authentication::Shadowed { key } => Err(format!(
            "its {key} switches its plugin off, and removing that would change who it is"
        )),
        Authentication::Exec(exec) => Ok(Recognised::Plugin {
            tool: tool_of(env, exec)?,
            stanza: exec.stanza.clone(),
        }),
        Authentication::AuthProvider(provider) if provider.name == "azure" => {
            azure::from_auth_provider(provider).map(Recognised::AzureProvider)
        }
        Authentication::AuthProvider(_) => Err("it uses an auth-provider other than azure".into()),
        Authentication::Token(token) => recognise_token(token.expose(), servers),
        Authentication::Static { key } => Err(format!("it uses a {key}, which needs no plugin")),
        Authentication::Anonymous => Err("it has no credentials".into()),
    }
}

pub(crate) fn tool_of(env: &Env, exec: &Exec) -> Result<&'static str, String> {
    let command = (exec.command)
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let program = command.trim_end_matches(".exe").trim_end_matches(".cmd");
    let stanza = &exec.stanza;
    let plugin = Plugin::of(stanza);
    let tool = match (program, plugin.as_ref().map(|it| it.command.name)) {
        _ if stanza
            .args
            .iter()
            .any(|arg| arg.expose().starts_with("--oidc-")) =>
        {
            return Err("it uses the OIDC kubelogin, which is unrelated to Azure's".into());
        }
        ("kubecred" | "kubectl-kubecred", _) => return Ok("kubecred"),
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
    match plugin.map(|it| it.call(&stanza.own_environment(env))) {
        Some(Err(error)) => Err(format!("kubecred would refuse its arguments: {error}")),
        _ => Ok(tool),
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
