//! Writing the server's address and CA into a stanza, for clients that tell a plugin neither.

use kubecred_core::Context;
use kubecred_rancher::{Address, Server};

use super::native;
use crate::formats::{output, pem};
use crate::kubeconfig::Stanza;
use crate::platforms::Plugin;
use crate::platforms::flags::Flag;
use crate::storage::places;

pub(super) const CA_VARIABLE: &str = "RANCHER_CA_CERTS";
/// Windows allows no longer value, and on Linux one of 128 KiB keeps a program from starting.
const LONGEST_VARIABLE: usize = 32_000;

/// Does nothing unless `server` is Rancher's own address. The CA of an Authorized Cluster Endpoint
/// is the cluster's.
pub(super) fn write_into(cx: &Context, plugin: &mut Plugin, server: &str, ca: Option<&str>) {
    let mut flags = plugin.flags();
    let Ok(real) = server.parse::<Address>() else {
        return;
    };
    let named = flags.value_of("--server").map(str::parse::<Address>);
    let needs_the_address = match named {
        // Without it the plugin would fall back to RANCHER_URL, which may name another server.
        None if real.cluster.is_some() || is_rancher(cx, &plugin.stanza, &real.server) => true,
        // Without the cluster's id, the key would never be checked.
        Some(Ok(named)) if named.server == real.server => {
            real.cluster.is_some() && named.cluster.is_none() && flags.get("--cluster").is_none()
        }
        _ => return,
    };
    // In the rancher CLI's arguments, `--server` is a bare host and part of its cache's key.
    if needs_the_address && *plugin.command == native::COMMAND {
        flags.set(Flag::new("--server", server));
        plugin.stanza.args = flags.to_args();
    }
    if let Some(ca) = ca {
        set_ca(&mut plugin.stanza, ca);
    }
}

/// A bare address may also be an Authorized Cluster Endpoint, so the plugin needs other evidence.
fn is_rancher(cx: &Context, stanza: &Stanza, server: &Server) -> bool {
    let env = stanza.environment(cx.env);
    let in_variable = env.get("RANCHER_URL").unwrap_or_default().map(str::parse);
    matches!(in_variable, Some(Ok(Address { server: named, .. })) if named == *server)
        || server.is_known(&Context {
            data_dir: places::data(&env).as_deref(),
            ..cx.clone()
        })
}

pub(super) fn set_ca(stanza: &mut Stanza, ca: &str) {
    let certificates = pem::certificates_only(ca);
    if certificates.len() > LONGEST_VARIABLE {
        output::remark(format_args!(
            "the CA is too long for {CA_VARIABLE}; if it is a private one, add --ca-file to the \
             plugin's arguments"
        ));
    } else if !certificates.is_empty() {
        stanza.set_variable(CA_VARIABLE, certificates);
    }
}
