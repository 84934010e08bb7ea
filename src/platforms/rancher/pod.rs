//! How Argo CD's pods sign in with a Rancher key.

use kubecred_core::{Context, Error, Result, Secret};
use kubecred_rancher::{Rancher, Source};

use super::cluster_info::{CA_VARIABLE, set_ca};
use super::proxy_address;
use super::users::variable_for;
use crate::formats::output;
use crate::platforms::pod::{Pod, PodSecret, PodStanza, stanza_of};
use crate::platforms::{Plugin, Request};

impl Request for Rancher {
    fn for_a_pod(&self, cx: &Context, pod: &Pod) -> Result<PodStanza> {
        let flags = pod.local.flags();
        let (address, server, cluster) = match (proxy_address(pod.server), &self.place.address) {
            (Some(proxy), _) => (Some(pod.server), proxy.server, None),
            (None, Some(named)) => (
                flags.value_of("--server"),
                named.server.clone(),
                self.place.cluster.clone(),
            ),
            (None, None) => {
                let message = "the stanza does not name its Rancher server";
                return Err(Error::unusable(message, "add --server to it"));
            }
        };
        let variable = variable_for(&server.to_string());
        let name = variable.to_ascii_lowercase().replace('_', "-");
        let key = (pod
            .include_secrets
            .then(|| key_of(cx, &self.source, pod.local)))
        .transpose()?;
        let (flag, place) = match &pod.flags.token_file {
            Some(path) => ("--token-file", path),
            None => ("--token-env", &variable),
        };
        output::remark_once(format_args!(
            "the application controller and the server need a Rancher key in {place}, such as \
             from the Secret {name}"
        ));
        let flags = [
            ("--server", address.map(str::to_owned)),
            ("--cluster", cluster),
            (flag, Some(place.clone())),
        ];
        let mut stanza = stanza_of("rancher", flags);
        if let Some(ca) = ca_of(cx, self, pod.local) {
            set_ca(&mut stanza, &ca);
        }
        Ok(PodStanza {
            stanza,
            secret: key.flatten().map(|value| PodSecret {
                name,
                key: variable,
                value,
            }),
            key_server: Some(server.to_string()),
        })
    }
}

/// The server's private CA, which the pods cannot read from this computer's files.
fn ca_of(cx: &Context, request: &Rancher, local: &Plugin) -> Option<String> {
    if let Some(ca) = local.stanza.expose_variable(CA_VARIABLE) {
        return Some(ca.to_owned());
    }
    let env = local.stanza.own_environment(cx.env);
    let ca = request.private_ca(&Context {
        env: &env,
        ..cx.clone()
    });
    ca.inspect_err(|error| output::remark_once(format_args!("left out Rancher's CA: {error}")))
        .unwrap_or_default()
}

/// The key that the user signs in with on this computer.
fn key_of(cx: &Context, source: &Source, local: &Plugin) -> Result<Option<Secret>> {
    if let Source::Password(_) = source {
        output::remark_once(format_args!(
            "this user signs in with a password, so there is no key to print; make one in Rancher"
        ));
        return Ok(None);
    }
    if let Source::Variable(name) = source
        && let Some(key) = local.stanza.expose_variable(name)
    {
        return Ok(Some(key.into()));
    }
    let env = local.stanza.environment(cx.env);
    let token = local.identity(cx, &env)?.token(&Context {
        env: &env,
        ..cx.clone()
    })?;
    Ok(Some(token.value))
}
