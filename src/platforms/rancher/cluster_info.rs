//! Writing the server's address and CA into a stanza, for clients that tell a plugin neither.

use kubecred_rancher::Address;

use crate::formats::{output, pem};
use crate::kubeconfig::Stanza;
use crate::platforms::Plugin;
use crate::platforms::flags::Flag;

pub(super) const CA_VARIABLE: &str = "RANCHER_CA_CERTS";
/// Windows allows no longer value, and on Linux one of 128 KiB keeps a program from starting.
const LONGEST_VARIABLE: usize = 32_000;

/// Does nothing unless `server` is Rancher's own address. The CA of an Authorized Cluster Endpoint
/// is the cluster's.
pub(super) fn write_into(plugin: &mut Plugin, server: &str, ca: Option<&str>) {
    let mut flags = plugin.flags();
    let Ok(real) = server.parse::<Address>() else {
        return;
    };
    let lacks_the_cluster = match flags.value_of("--server").map(str::parse::<Address>) {
        None if real.cluster.is_some() => true,
        Some(Ok(named)) if named.server == real.server => {
            named.cluster.is_none() && flags.get("--cluster").is_none()
        }
        _ => return,
    };
    // Without the cluster's id, the key would never be checked.
    if lacks_the_cluster && real.cluster.is_some() {
        flags.set(Flag::new("--server", server));
        plugin.stanza.args = flags.to_args();
    }
    if let Some(ca) = ca {
        set_ca(&mut plugin.stanza, ca);
    }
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
