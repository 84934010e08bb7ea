//! The users that are for AKS but have no stanza yet, and one that only looks like kubelogin's.

use kubecred_aks::Mode;

use super::{AksPlatform, kubelogin};
use crate::kubeconfig::{AuthProvider, Authentication, Stanza};
use crate::platforms::Plugin;
use crate::platforms::takeover::{Replaced, Takeover};

pub(super) fn claim(user: &Authentication) -> Option<Result<Takeover, String>> {
    match user {
        Authentication::Exec(exec) if kubelogin::is_for_oidc(&exec.stanza.expose_args()) => Some(
            Err("it uses the OIDC kubelogin, which is unrelated to Azure's".into()),
        ),
        Authentication::AuthProvider(provider) if provider.name == "azure" => {
            Some(from_auth_provider(provider).map(|stanza| Takeover {
                plugin: Plugin {
                    platform: &AksPlatform,
                    command: &kubelogin::COMMAND,
                    stanza,
                },
                replaces: Replaced::AuthProvider("azure"),
            }))
        }
        _ => None,
    }
}

fn from_auth_provider(provider: &AuthProvider) -> Result<Stanza, String> {
    let setting = |key| Some(provider.setting(key)?.expose().to_owned());
    let mut args = ["get-token", "--login", Mode::DeviceCode.name()]
        .map(str::to_owned)
        .to_vec();
    for (key, flag) in [
        ("apiserver-id", "--server-id"),
        ("client-id", "--client-id"),
        ("tenant-id", "--tenant-id"),
    ] {
        let value = setting(key).ok_or_else(|| format!("its auth-provider has no {key}"))?;
        args.extend([flag.to_owned(), value]);
    }
    if let Some(cloud) = setting("environment") {
        args.extend(["--environment".to_owned(), cloud]);
    }
    if setting("config-mode").as_deref() != Some("1") {
        args.push("--legacy".to_owned());
    }
    Ok(Stanza::new(args))
}
