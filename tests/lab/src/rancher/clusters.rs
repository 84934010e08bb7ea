//! The clusters that a Rancher server lists, and their nodes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{CLUSTERS, ENDPOINT_CLUSTER_ID, Rancher};
use crate::pki::LAB_CA;

pub(super) fn at_first() -> Vec<Value> {
    let cluster = |(id, name)| {
        let endpoint = json!({"enabled": id == ENDPOINT_CLUSTER_ID, "fqdn": ""});
        let ca = STANDARD.encode(LAB_CA.pem());
        json!({"id": id, "name": name, "caCert": ca, "localClusterAuthEndpoint": endpoint})
    };
    CLUSTERS.map(cluster).into()
}

/// Every cluster has the same. The first control-plane node by name is on the second page.
pub(super) fn nodes() -> Vec<Value> {
    let node = |name, is_control_plane, ip, external: Option<&str>| json!({"id": name, "nodeName": name, "controlPlane": is_control_plane, "ipAddress": ip, "externalIpAddress": external});
    vec![
        node("a-worker", false, "10.0.0.1", None),
        node("cp-2", true, "10.0.0.2", None),
        node("cp-1", true, "10.0.0.3", Some("192.0.2.3")),
    ]
}

impl Rancher {
    pub fn set_cacerts(&self, pem: &str) {
        pem.clone_into(&mut self.state().cacerts);
    }

    /// Adds a cluster, in place of any that has its id.
    pub fn set_cluster(&self, cluster: Value) {
        self.remove_cluster(cluster["id"].as_str().unwrap());
        self.state().clusters.push(cluster);
    }

    pub fn remove_cluster(&self, id: &str) {
        self.state().clusters.retain(|it| it["id"] != id);
    }
}
