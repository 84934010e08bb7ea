//! Rancher's proxy, which knows only Rancher's own keys.

use super::proxy_address;
use crate::platforms::Proxy;

pub(super) struct RancherProxy;

impl Proxy for RancherProxy {
    fn name(&self) -> &'static str {
        "Rancher"
    }

    fn bypass(&self) -> &'static str {
        "an Authorized Cluster Endpoint"
    }

    fn serves(&self, server: &str) -> bool {
        proxy_address(server).is_some()
    }
}
