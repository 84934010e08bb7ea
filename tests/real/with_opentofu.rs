use kubecred_lab::cluster::Cluster;
use kubecred_lab::{Cmd, World};

use crate::with_terraform::{apply_with, namespace, provider_for};
use crate::{exec_user, routes, world, write_kubeconfig};

/// The lab's providers are filed under Terraform's registry, which is not OpenTofu's default.
const SOURCES: &str = r#"terraform {
  required_providers {
    helm       = { source = "registry.terraform.io/hashicorp/helm" }
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}
"#;

const RELEASE: &str = r#"resource "helm_release" "it" {
  name      = "empty"
  chart     = "../chart"
  namespace = kubernetes_namespace_v1.it.id
}
"#;

/// `tofu apply` of `blocks` and a namespace, which has the same name as the folder.
fn apply(world: &World, name: &str, blocks: &str) -> Cmd {
    let configuration = [SOURCES, blocks, &namespace(name)].concat();
    apply_with("tofu", world, name, &configuration)
}

#[test]
#[ignore = "needs OpenTofu and an API server"]
fn opentofu_creates_a_namespace_through_each_provider() {
    let world = world();
    for route in routes(&world) {
        let name = format!("tofu-{}", route.provider);
        let tofu = apply(&world, &name, &provider_for(&route));
        tofu.envs(route.variables).run().ok();
        assert!(Cluster::shared().has_namespace(&name));
    }
}

#[test]
#[ignore = "needs OpenTofu and an API server"]
fn opentofu_applies_the_export_of_each_provider() {
    let world = world();
    let chart = "{apiVersion: v2, name: empty, version: 1.0.0}";
    world.write("chart/Chart.yaml", chart);
    for route in routes(&world) {
        let name = format!("tofu-export-{}", route.provider);
        write_kubeconfig(&world, &route.server, exec_user(&route.args));
        let export = world.kubecred("export terraform").run();
        world.write(".kube/config", "");
        let tofu = apply(&world, &name, &[export.ok(), RELEASE].concat());
        tofu.envs(route.variables).run().says(&["2 added"]);
        assert!(Cluster::shared().has_namespace(&name));
    }
}
