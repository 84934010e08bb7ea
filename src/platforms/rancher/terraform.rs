//! The data sources of Terraform's `rancher2` provider.

use serde_json::Value;

use crate::formats::terraform::{Reference, Scope};
use crate::platforms::terraform::Resources;

pub(super) struct RancherResources;

impl Resources for RancherResources {
    fn args_in_place_of(&self, _: &Scope, source: &Reference) -> Option<Vec<Value>> {
        (source.kind().starts_with("rancher")).then(|| vec!["rancher".into()])
    }
}
