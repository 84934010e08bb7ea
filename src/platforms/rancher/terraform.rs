//! The resources and data sources of Terraform's `rancher2` provider.

use super::proxy_address;
use crate::formats::terraform::quote;
use crate::platforms::terraform::{ClusterResource, Resources};

pub(super) struct RancherResources;

impl Resources for RancherResources {
    fn clusters(&self) -> &'static [ClusterResource] {
        &[
            ClusterResource {
                kind: "rancher2_cluster",
                host: |address, server| proxy_host(server, &format!("{address}.id")),
                authority: None,
            },
            ClusterResource {
                kind: "rancher2_cluster_v2",
                host: |address, server| proxy_host(server, &format!("{address}.cluster_v1_id")),
                authority: None,
            },
        ]
    }
}

/// In HCL, the address at the same proxy of the cluster whose id is the expression `id`.
fn proxy_host(server: &str, id: &str) -> Option<String> {
    let start = quote(&format!("{}/k8s/clusters/", proxy_address(server)?.server));
    Some(format!("{}${{{id}}}\"", start.strip_suffix('"')?))
}
