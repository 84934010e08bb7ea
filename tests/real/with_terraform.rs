use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::Cluster;
use kubecred_lab::{Cmd, World, aws, programs};

use crate::{Route, exec_user, routes, world, write_kubeconfig};

/// `terraform apply`, in a new folder that holds `configuration`.
pub(crate) fn apply(world: &World, folder: &str, configuration: &str) -> Cmd {
    apply_with("terraform", world, folder, configuration)
}

pub(crate) fn apply_with(program: &str, world: &World, folder: &str, configuration: &str) -> Cmd {
    world.write(&format!("{folder}/main.tf"), configuration);
    let terraform = world.program(program, &format!("-chdir={folder}"));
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

pub(crate) fn provider_for(route: &Route) -> String {
    format!(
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
    )
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn terraform_creates_a_namespace_through_each_provider() {
    let world = world();
    for route in routes(&world) {
        let name = format!("terraform-{}", route.provider);
        apply(&world, &name, &(provider_for(&route) + &namespace(&name)))
            .envs(route.variables)
            .run()
            .ok();
        assert!(Cluster::shared().has_namespace(&name));
    }
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn an_export_gets_its_host_and_ca_from_a_data_source() {
    let world = world();
    let cluster = Cluster::shared();
    world
        .sts
        .set_cluster(&cluster.url, &STANDARD.encode(cluster.ca.pem()));
    let user = exec_user("eks --cluster-name lab --region eu-west-1");
    write_kubeconfig(&world, "https://outdated.test", user);
    let export = world.kubecred("export terraform --provider kubernetes");
    let export = export.line("--from data.aws_eks_cluster.this").run();
    let source = r#"provider "aws" {
                      region                      = "eu-west-1"
                      skip_credentials_validation = true
                      skip_metadata_api_check     = true
                      skip_requesting_account_id  = true
                    }
                    data "aws_eks_cluster" "this" { name = "lab" }
                    "#;
    let configuration = [source, export.ok(), &namespace("from-a-data-source")].concat();
    let terraform = apply(&world, "tf", &configuration);
    terraform.envs(aws::user("alice").variables()).run().ok();
    assert!(cluster.has_namespace("from-a-data-source"));
    world.kubecred("doctor --terraform tf").report().finds(&[]);
}
