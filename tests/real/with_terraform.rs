use kubecred_lab::cluster::Cluster;
use kubecred_lab::{Cmd, World, programs};

use crate::{routes, world};

/// `terraform apply`, in a new folder that holds `configuration`.
pub(crate) fn apply(world: &World, folder: &str, configuration: &str) -> Cmd {
    world.write(&format!("{folder}/main.tf"), configuration);
    let terraform = world.program("terraform", &format!("-chdir={folder}"));
    terraform
        .clone()
        .line("init -plugin-dir")
        .arg(programs::terraform_plugins())
        .run()
        .ok();
    terraform.line("apply -auto-approve -no-color -input=false")
}

pub(crate) fn namespace(name: &str) -> String {
    format!(
        "resource \"kubernetes_namespace_v1\" \"it\" {{\n  metadata {{\n    name = \"{name}\"\n  }}\n}}\n"
    )
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn terraform_creates_a_namespace_through_each_provider() {
    let world = world();
    for route in routes(&world) {
        let name = format!("terraform-{}", route.provider);
        let provider = format!(
            r#"provider "kubernetes" {{
                 host                   = "{}"
                 cluster_ca_certificate = file("../lab-ca.pem")
                 exec {{
                   api_version = "client.authentication.k8s.io/v1"
                   command     = "kubecred"
                   args        = split(" ", "{}")
                 }}
               }}
            "#,
            route.server, route.args,
        );
        apply(&world, &name, &(provider + &namespace(&name)))
            .envs(route.variables)
            .run()
            .ok();
        assert!(Cluster::shared().has_namespace(&name));
    }
}
