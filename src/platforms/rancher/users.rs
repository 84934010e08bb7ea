//! A kubeconfig's user that holds a Rancher key, as in the kubeconfigs that Rancher hands out.

use kubecred_core::{Context, Result, Secret};
use kubecred_rancher::{Address, Import, is_api_key};

use super::{RancherPlatform, native, proxy_address};
use crate::kubeconfig::{Authentication, Cluster, Stanza, User};
use crate::platforms::Plugin;
use crate::platforms::takeover::{Replaced, Takeover, TokenImport};

pub(super) fn claim(
    user: &Authentication,
    clusters: &[&Cluster],
) -> Option<Result<Takeover, String>> {
    let Authentication::Token(token) = *user else {
        return None;
    };
    let mut servers = proxies(clusters).map(|(address, _)| address.server.to_string());
    let server = servers.next()?;
    if !is_api_key(token.expose()) {
        return Some(Err("its token is not a Rancher API key".into()));
    }
    if servers.any(|other| other != server) {
        return Some(Err("its token is used for several Rancher servers".into()));
    }
    let variable = variable_for(&server);
    let mut stanza = Stanza::new(["rancher", "--server", &server, "--token-env", &variable]);
    stanza.set_variable(&variable, token.clone());
    Some(Ok(Takeover {
        plugin: Plugin {
            platform: &RancherPlatform,
            command: &native::COMMAND,
            stanza,
        },
        replaces: Replaced::Token {
            token: token.clone(),
            kind: "a Rancher key",
            import: || Box::<Import>::default(),
        },
    }))
}

impl TokenImport for Import {
    fn add(
        &mut self,
        cx: &Context,
        _: &User,
        token: &Secret,
        clusters: &[&Cluster],
    ) -> Result<Stanza> {
        let (addresses, clusters): (Vec<_>, Vec<_>) = proxies(clusters).unzip();
        let ca = clusters.first().and_then(|it| it.authority.load(cx).ok()?);
        Ok(Stanza::new(self.add(cx, token.expose(), &addresses, ca)?))
    }

    fn save(self: Box<Self>, cx: &Context) -> Result<()> {
        (*self).save(cx)
    }
}

fn proxies<'a>(clusters: &[&'a Cluster]) -> impl Iterator<Item = (Address, &'a Cluster)> {
    (clusters.iter()).filter_map(|it| Some((proxy_address(it.server.as_deref()?)?, *it)))
}

/// The variable that holds a Rancher server's key, like `RANCHER_TOKEN_RANCHER_EXAMPLE_COM`.
pub(super) fn variable_for(server: &str) -> String {
    let host = server
        .rsplit("://")
        .next()
        .unwrap_or(server)
        .to_ascii_uppercase();
    format!(
        "RANCHER_TOKEN_{}",
        host.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    )
}
