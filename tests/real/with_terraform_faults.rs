//! doctor's verdicts on Terraform files, held against real Terraform.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::aws;
use kubecred_lab::cluster::{Cluster, kubeconfig};
use kubecred_lab::pki::LAB_CA;
use serde_json::json;

use crate::paste;
use crate::with_terraform::{apply, namespace};
use crate::world;

const ARGS: &str = r#""eks", "--cluster-name", "lab", "--region", "eu-west-1""#;
const AUTHORITY: &str = r#"file("../lab-ca.pem")"#;

/// It signs in as whoever has keys in the environment.
fn provider() -> String {
    format!(
        r#"provider "kubernetes" {{
             host                   = "{}"
             cluster_ca_certificate = {AUTHORITY}
             exec {{
               api_version = "client.authentication.k8s.io/v1beta1"
               command     = "kubecred"
               args        = [{ARGS}]
             }}
           }}
        "#,
        Cluster::shared().url
    )
}

#[test]
#[ignore = "needs Terraform"]
fn doctor_reads_a_file_if_terraform_validates_it() {
    let world = world();
    let nested = format!("{}1{}", "[".repeat(200), "]".repeat(200));
    let long = format!("{}1", "1 + ".repeat(500));
    let valid = [
        "{ a = 1, a = 2 }",
        "{ 80 = 1, true = 2, (\"a\") : 3, \"${1}\" = 4,\n}",
        "[1.e3, 007, [1][\n0], [{ a = 1 }].*.a, core::max([1]...)]",
        "<<-E-1\n a \"\\q ${1}E-1\n  E-1  ",
        "\"$$${1} %%{ ${\n1 # why\n} %{ for k, v in [1] ~} ${~ k ~} %{ endfor }\"",
        "1 /* a\n b */ + 2 # \r }",
        "{\n for k in [1] :\n k => k...\n if true\n}",
        "{ é\u{301}-1 = !!true ? - - 1 : 2 }",
        &nested,
        &long,
    ];
    let invalid = [
        "{ for = 1 }",
        "\"\\q\"",
        "[1\n2]",
        "1 +\n2",
        "\"a\nb\"",
        "<<E\na",
    ];
    let validate = world.program("terraform", "validate -no-color");
    let cases = valid.map(|it| (it, true)).into_iter();
    for (code, is_valid) in cases.chain(invalid.map(|it| (it, false))) {
        world.write("main.tf", format!("locals {{\n  it = {code}\n}}\n"));
        let run = validate.run();
        assert_eq!(run.code == Some(0), is_valid, "{run:#?}");
        let found = world.kubecred("doctor --terraform .").report().found();
        assert_eq!(found.is_empty(), is_valid, "{code}");
    }
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn what_doctor_calls_an_error_fails_and_what_it_accepts_applies() {
    let world = world();
    let encoded = format!("\"{}\"", STANDARD.encode(LAB_CA.pem()));
    let switched = "token = var.static ? \"unknown\" : null\nexec {";
    let variable = |default| format!("variable \"static\" {{ default = {default} }}\n");
    let cases = [
        (
            provider().replace(AUTHORITY, &encoded),
            &["error setting-invalid"][..],
            "root certificates",
        ),
        (
            provider().replace("--cluster-name", "--cluster"),
            &["error plugin-failed"],
            "exit code 2",
        ),
        (
            provider().replace("exec {", switched) + &variable(true),
            &["error exec-shadowed"],
            "Unauthorized",
        ),
        (
            provider().replace("exec {", switched) + &variable(false),
            &[],
            "1 added",
        ),
        (
            provider().replace(
                "exec {",
                "username = \"clusterUser\"\npassword = \"\"\nexec {",
            ),
            &["error exec-shadowed"],
            "system:anonymous",
        ),
        (
            provider().replace(
                "exec {",
                "client_certificate = \"\"\nclient_key = \"\"\nexec {",
            ),
            &[],
            "1 added",
        ),
    ];
    for (at, (provider, findings, outcome)) in cases.into_iter().enumerate() {
        let name = format!("judged-{at}");
        let terraform = apply(&world, &name, &(provider + &namespace(&name)));
        terraform
            .envs(aws::user("alice").variables())
            .run()
            .says(&[outcome]);
        world
            .kubecred("doctor --terraform")
            .arg(name)
            .report()
            .finds(findings);
    }
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn a_module_inherits_a_provider_that_its_caller_knows_by_another_name() {
    let world = world();
    world.write("tf/app/main.tf", namespace("another-name"));
    let root = provider().replace("provider \"kubernetes\"", "provider \"k8s\"")
        + r#"module "app" { source = "./app" }
             terraform {
               required_providers {
                 k8s = { source = "hashicorp/kubernetes" }
               }
             }
          "#;
    let terraform = apply(&world, "tf", &root).envs(aws::user("alice").variables());
    terraform.run().says(&["1 added"]);
    world.kubecred("doctor --terraform tf").report().finds(&[]);
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn the_plugin_gets_the_aws_providers_role_from_the_fix() {
    let world = world();
    let role = aws::role_arn("deployer");
    let rest = format!("provider \"aws\" {{\n assume_role {{ role_arn = \"{role}\" }}\n}}\n")
        + &namespace("with-a-role");
    world.write("tf/main.tf", provider() + &rest);
    let doctor = world.kubecred("doctor --terraform tf");
    let fix = doctor
        .report()
        .finds(&["warning terraform-other-identity"])
        .fix();

    let fixed = provider().replace(ARGS, &format!("{ARGS},\n{fix}")) + &rest;
    assert_eq!(world.sts.count(), 0);
    let terraform = apply(&world, "tf", &fixed).envs(aws::user("alice").variables());
    terraform.run().says(&["1 added"]);
    assert!(world.sts.count() > 0);
    doctor.report().finds(&[]);
}

#[test]
#[ignore = "needs kubectl, Terraform and an API server"]
fn the_fix_mends_a_kubeconfig_that_a_provider_names() {
    let world = world();
    let args: Vec<_> = ARGS.split(", ").map(|it| it.trim_matches('"')).collect();
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1alpha1", "command": "kubecred", "args": args});
    let config = kubeconfig(&Cluster::shared().url, &LAB_CA, json!({"exec": exec}));
    world.write("tf/config", config.to_string());
    let provider = "provider \"kubernetes\" { config_path = \"config\" }\n".to_owned();
    let terraform = apply(&world, "tf", &(provider + &namespace("config-path")))
        .envs(aws::user("alice").variables());
    terraform.run().says(&["v1alpha1"]);

    let doctor = world.kubecred("doctor --terraform tf");
    paste(&world, &doctor.report().finds(&["error api-version"]).fix())
        .run()
        .ok();
    doctor.report().finds(&[]);
    terraform.run().says(&["1 added"]);
}
