//! What doctor can know of a Terraform configuration before a run, and what it makes of that.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use serde_json::json;

use crate::doctor_files::{EXEC, RESOURCE, kubernetes, terraform};
use crate::world;

const SHADOWED: &[&str] = &["error exec-shadowed"];
const PERHAPS_SHADOWED: &[&str] = &["warning exec-shadowed"];
const UNCONFIGURED: &[&str] = &["error terraform-unconfigured"];

/// An exec block for kubecred with these arguments, and any further settings.
fn exec(args: &str) -> String {
    EXEC.replace(r#"["aks"]"#, args)
}

fn dynamic_exec(for_each: &str) -> String {
    let content = EXEC.replacen("exec", "content", 1);
    format!("dynamic \"exec\" {{\nfor_each = {for_each}\n{content}\n}}")
}

#[track_caller]
fn assert_findings(cases: &[(String, &[&str])]) {
    for (text, findings) in cases {
        let report = terraform(&[("main.tf", text)], &[]);
        assert_eq!(report.found(), *findings, "{text}\n{:#}", report.0);
    }
}

#[test]
#[rustfmt::skip]
fn one_switch_may_choose_between_a_token_and_the_plugin() {
    let token = "token = var.static ? var.token : null\n";
    let switched = kubernetes(&(token.to_owned() + &dynamic_exec("var.static ? [] : [1]")));
    let both = kubernetes(&(token.to_owned() + &dynamic_exec("var.static ? [1] : []")));
    let fixed = kubernetes(&(token.to_owned() + EXEC));
    let with = |text: &str, default: &str| format!("{text}variable \"static\" {{ {default} }}\nvariable \"token\" {{ default = \"marker-it\" }}");
    assert_findings(&[
        (with(&switched, ""), &[]),
        (with(&switched, "default = true"), &[]),
        (with(&switched, "default = false"), &[]),
        (with(&switched.replace("var.static ? [] : [1]", "[for it in [1] : it if !var.static]"), "default = true"), &[]),
        (with(&both, "default = true"), SHADOWED),
        (with(&fixed, "default = false"), &[]),
        (with(&fixed, "default = true"), SHADOWED),
        (with(&fixed, ""), PERHAPS_SHADOWED),
        (kubernetes(&format!("token = \"marker-it\"\n{}", dynamic_exec("var.it"))), PERHAPS_SHADOWED),
        (kubernetes(&format!("token = \"marker-it\"\n{}", dynamic_exec("[]"))), &[]),
        (kubernetes(&dynamic_exec("false ? [1] : []")), &["error anonymous"]),
    ]);
}

#[test]
fn a_variable_takes_its_value_from_where_terraform_would() {
    let text = kubernetes(&format!(
        "token = var.static == true ? \"marker-it\" : null\n{EXEC}"
    )) + "variable \"static\" {\n type = bool\n default = false\n}";
    let with = |files: &[(&str, &str)], variables| {
        terraform(&[&[("main.tf", &*text)], files].concat(), variables)
    };
    let on = [("TF_VAR_static", "true")];
    with(&[], &on).finds(SHADOWED);
    with(&[("terraform.tfvars", "static = false")], &on).finds(&[]);
    let later = ("a.auto.tfvars.json", r#"{"static": true}"#);
    with(&[("terraform.tfvars", "static = false"), later], &[]).finds(SHADOWED);
    with(&[("prod.tfvars", "static = true")], &[]).finds(PERHAPS_SHADOWED);
}

#[test]
#[rustfmt::skip]
fn an_empty_default_is_not_taken_for_a_fault() {
    let variables = "variable \"host\" { default = \"\" }\nvariable \"it\" { default = null }\n";
    let with = |text: &str, default: &str| format!("{text}\nvariable \"it\" {{ default = {default} }}");
    let helm = |settings: &str| format!("provider \"helm\" {{\n{settings}\n}}");
    let from_a_cluster = |count: &str| {
        kubernetes(EXEC).replace("var.host", "try(aws_eks_cluster.c[0].endpoint, \"\")")
            + &format!("resource \"aws_eks_cluster\" \"c\" {{ count = {count} }}")
    };
    let dynamic = "dynamic \"kubernetes\" {\nfor_each = [var.it]\ncontent { config_path = kubernetes.value }\n}";
    let empty_exec = r#"{ api_version = "", command = "kubecred", args = [] }"#;
    assert_findings(&[
        (kubernetes("token = var.it") + variables, &[]),
        (kubernetes(&exec(r#"["eks", "--cluster-name", var.host]"#)) + variables, &[]),
        (kubernetes("token = var.it").replace("var.host", "\"https://h\"") + variables, &[]),
        (with(&kubernetes(&exec("var.it")), "[]"), &[]),
        (with(&helm("kubernetes = var.it"), "{ host = \"\" }"), &[]),
        (with(&helm("kubernetes = var.it"), "{ host = \"h\", token = null }"), &[]),
        (with(&helm(dynamic), "\"\""), &[]),
        (with(&helm("kubernetes = { host = 1, exec = var.it }"), empty_exec), &[]),
        (with(&helm("kubernetes = { host = var.it, token = \"\" }"), "\"h\""), &["error anonymous"]),
        (with(&from_a_cluster("var.it ? 1 : 0"), "false"), &[]),
        (from_a_cluster("0"), UNCONFIGURED),
    ]);
}

#[test]
fn values_are_followed_into_modules_and_out_of_them() {
    let child =
        kubernetes(&format!("token = var.token\n{EXEC}")) + "variable \"token\" { default = null }";
    for (argument, findings) in [("", &[][..]), ("token = \"marker-it\"", SHADOWED)] {
        let call = format!("module \"app\" {{\nsource = \"./app\"\n{argument}\n}}");
        terraform(&[("main.tf", &call), ("app/main.tf", &child)], &[]).finds(findings);
    }
    let cluster = "resource \"aws_eks_cluster\" \"c\" {}
        output \"it\" { value = { ca = aws_eks_cluster.c.certificate_authority[0].data } }";
    let root = kubernetes(&format!(
        "cluster_ca_certificate = module.eks.it.ca\n{EXEC}"
    )) + "module \"eks\" { source = \"./eks\" }";
    let report = terraform(&[("main.tf", &root), ("eks/main.tf", cluster)], &[]);
    let fix = report.finds(&["error setting-invalid"]).fix();
    assert_eq!(
        fix,
        "cluster_ca_certificate = base64decode(module.eks.it.ca)\n"
    );
}

#[test]
#[rustfmt::skip]
fn each_module_may_have_its_own_name_for_a_provider() {
    let rename = "terraform {\nrequired_providers {\nk8s = { source = \"hashicorp/kubernetes\" }\n}\n}\n";
    let call = |more: &str| format!("module \"app\" {{\nsource = \"./app\"\n{more}\n}}\n");
    let provider = |name: &str, more: &str| format!("provider \"{name}\" {{\nconfig_path = var.it\n{more}\n}}\n");
    let renamed = rename.to_owned() + &RESOURCE.replace("{}", "{ provider = k8s }");
    let east = provider("kubernetes", "alias = \"east\"");
    for (root, child, findings) in [
        (provider("k8s", "") + rename + RESOURCE, "", &[][..]),
        (provider("k8s", "") + rename + &call(""), RESOURCE, &[]),
        (provider("kubernetes", "") + &call(""), &renamed, &[]),
        (call("providers = { k8s = kubernetes.east }") + &east, &renamed, &[]),
        (call("") + &east, &renamed, UNCONFIGURED),
    ] {
        terraform(&[("main.tf", &root), ("app/main.tf", child)], &[]).finds(findings);
    }
    let helm = "provider \"helm\" { kubernetes = { config_path = var.it } }";
    let fix = terraform(&[("main.tf", &(renamed + helm))], &[]).finds(UNCONFIGURED).fix();
    assert!(fix.contains("provider \"k8s\" {"), "{fix}");
}

#[test]
fn a_resource_that_is_not_made_needs_no_provider() {
    let child = RESOURCE.replace("{}", "{ count = var.on ? 1 : 0 }")
        + "variable \"on\" { default = false }";
    for (arguments, findings) in [
        ("", &[][..]),
        ("on = true", UNCONFIGURED),
        ("on = true\nfor_each = {}", &[]),
        ("on = other.it.on", &["warning terraform-unconfigured"]),
    ] {
        let call = format!("module \"app\" {{\nsource = \"./app\"\n{arguments}\n}}");
        terraform(&[("main.tf", &call), ("app/main.tf", &child)], &[]).finds(findings);
    }
}

#[test]
#[rustfmt::skip]
fn an_aks_clusters_credentials_depend_on_entra() {
    let entra = "azure_active_directory_role_based_access_control {}";
    let with = |cluster: &str, setting: &str, exec: &str| {
        let (kind, body) = if cluster == "data" { ("data", "") } else { ("resource", cluster) };
        let prefix = if cluster == "data" { "data." } else { "" };
        let setting = setting.replace('@', &format!("{prefix}azurerm_kubernetes_cluster.c."));
        kubernetes(&format!("{setting}\n{exec}")) + &format!("{kind} \"azurerm_kubernetes_cluster\" \"c\" {{\n{body}\n}}")
    };
    let certificate = "client_certificate = base64decode(@kube_config.0.client_certificate)
                       client_key = base64decode(@kube_config[0].client_key)";
    let password = "username = @kube_config[0].username\npassword = @kube_config[0].password";
    let admin = certificate.replace("kube_config", "kube_admin_config");
    assert_findings(&[
        (with(entra, certificate, EXEC), &[]),
        (with("data", certificate, EXEC), &[]),
        (with("", certificate, EXEC), SHADOWED),
        (with(entra, &admin, EXEC), SHADOWED),
        (with(&format!("{entra}\nlocal_account_disabled = false"), &admin, EXEC), SHADOWED),
        (with(&format!("{entra}\nlocal_account_disabled = true"), &admin, EXEC), &[]),
        (with(&format!("{entra}\nlocal_account_disabled = var.it"), &admin, EXEC), &[]),
        (with(entra, password, EXEC), SHADOWED),
        (with(entra, certificate, ""), &["error anonymous"]),
        (with(entra, password, ""), &["error anonymous"]),
        (with(entra, &admin, ""), &[]),
        (with("data", certificate, ""), &[]),
        (with("data", "token = @kube_config[0].password", ""), &[]),
        (with("", "client_key = @kube_config[0].client_key\ntoken = 1", ""), &["error setting-invalid"]),
        (with("data", "client_certificate = @kube_config[0].client_certificate", ""), &["error setting-invalid"]),
        (with("data", "cluster_ca_certificate = @kube_config[0].cluster_ca_certificate", EXEC), &["error setting-invalid"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_gke_cluster_has_a_client_certificate_only_if_it_asks_for_one() {
    let with = |issues: &str, settings: &str| {
        let config = format!("master_auth {{\nclient_certificate_config {{ issue_client_certificate = {issues} }}\n}}");
        kubernetes(&settings.replace('@', "google_container_cluster.c.master_auth[0]."))
            + &format!("resource \"google_container_cluster\" \"c\" {{\n{config}\n}}\n")
            + "data \"google_client_config\" \"it\" {}\n"
    };
    let certificate = "client_certificate = base64decode(@client_certificate)\n";
    let plugin = exec(r#"["gke", "--login", "adc"]"#);
    let google = "provider \"google\" { impersonate_service_account = var.account }";
    assert_findings(&[
        (with("true", &format!("{certificate}{plugin}")), SHADOWED),
        (with("false", &format!("{certificate}{plugin}")), &[]),
        (with("var.it", &format!("{certificate}{plugin}")), &[]),
        (with("false", certificate), &["error anonymous"]),
        (with("false", &format!("cluster_ca_certificate = @cluster_ca_certificate\n{plugin}")), &["error setting-invalid"]),
        (with("false", &format!("token = data.google_client_config.it.access_token\n{plugin}")), SHADOWED),
        (with("false", &plugin) + google, &["warning terraform-other-identity"]),
    ]);
    // Google's own plugin has no command word, and does not take kubecred's flags.
    let theirs = with("false", &exec("[]").replace("kubecred", "./gke-gcloud-auth-plugin")) + google;
    let fix = terraform(&[("main.tf", &theirs)], &[]).finds(&["warning terraform-other-identity"]).fix();
    assert!(!fix.contains("--"), "{fix}");
}

#[test]
fn only_a_token_that_a_data_source_issues_is_said_to_expire() {
    let from = |kind: &str| {
        kubernetes(&format!("token = data.{kind}.it.token")) + &format!("data {kind} it {{}}")
    };
    let expires = &["warning terraform-static-token"][..];
    assert_findings(&[
        (from("digitalocean_kubernetes_cluster"), expires),
        (from("vault_kubernetes_service_account_token"), expires),
        (from("onepassword_item"), &[]),
        (from("azurerm_app_configuration_key"), &[]),
    ]);
    let fix = terraform(&[("main.tf", &from("rancher2_cluster"))], &[]).fix();
    assert!(fix.contains("may change who signs in"), "{fix}");
}

#[test]
#[rustfmt::skip]
fn a_certificate_must_be_decoded() {
    let with = |value: &str| {
        let value = value.replace('@', "aws_eks_cluster.c.certificate_authority[0].data");
        kubernetes(&format!("cluster_ca_certificate = {value}\n{EXEC}"))
            + "resource \"aws_eks_cluster\" \"c\" {}\nmodule \"eks\" { source = \"terraform-aws-modules/eks/aws\" }\n"
            + "locals { ca = one(aws_eks_cluster.c[*].certificate_authority.0.data) }"
    };
    let invalid = &["error setting-invalid"][..];
    assert_findings(&[
        (with("@"), invalid),
        (with("\"${@}\""), invalid),
        (with("try(local.ca, \"\")"), invalid),
        (with("module.eks.cluster_certificate_authority_data"), invalid),
        (with("\"LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t\""), invalid),
        (with("module.eks.cluster_certificate_authority_data").replace("terraform-aws-modules/eks/aws", "git::https://example.test/terraform-aws-modules/terraform-aws-eks.git?ref=v20"), invalid),
        (with("element(concat(aws_eks_cluster.c[*].certificate_authority[0].data, [\"\"]), 0)"), invalid),
        (with("coalescelist(aws_eks_cluster.c[*].certificate_authority[0].data, [\"\"])[0]"), invalid),
        (with("var.own ? file(\"ca.pem\") : @"), &["warning setting-invalid"]),
        (with("base64decode(@)"), &[]),
        (with("base64decode(try(local.ca, \"\"))"), &[]),
        (with("provider::other::decode(@)"), &[]),
        (with("var.ca"), &[]),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_plugin_does_not_see_the_cloud_providers_identity() {
    let with = |aws: &str, args: &str| {
        let args = format!(r#"["eks", "--cluster-name", var.name{args}"#);
        kubernetes(&exec(&args)) + &format!("provider \"aws\" {{\n{aws}\n}}\n")
    };
    let (role, differs) = ("assume_role { role_arn = var.role }", &["warning terraform-other-identity"][..]);
    let other = "provider \"aws\" {\nalias = \"b\"\nprofile = \"b\"\n}\ndata \"aws_eks_cluster\" \"c\" { provider = aws.b }";
    let azure = "provider \"azurerm\" { client_id = var.id }";
    assert_findings(&[
        (with(role, "]"), differs),
        (with("profile = \"prod\"", "]"), differs),
        (with("dynamic \"assume_role\" {\nfor_each = var.it\ncontent { role_arn = assume_role.value }\n}", "]"), differs),
        (with("", "]").replace("var.host", "data.aws_eks_cluster.c.endpoint") + other, differs),
        (kubernetes(EXEC) + azure, differs),
        (kubernetes(&exec(r#"["aks", "--client-id", var.id]"#)) + azure, &[]),
        (with("", "]") + other, &[]),
        (with("profile = \"default\"", "]"), &[]),
        (with("profile = var.it", "]") + "variable \"it\" { default = null }", &[]),
        (with("assume_role {\nrole_arn = null\nsession_name = \"me\"\n}", "]"), &[]),
        (with(role, r#", "--role-arn=${var.role}"]"#), &[]),
        (with(role, "]\nenv = { AWS_PROFILE = var.it }"), &[]),
        (with(role, "]\nenv = var.it"), &[]),
        (with(role, ", var.flag, var.value]"), &[]),
    ]);
    let profile = with("profile = \"prod\"", "]");
    terraform(&[("main.tf", &profile)], &[("AWS_PROFILE", "prod")]).finds(&[]);

    let aws = format!("profile = \"prod\"\n{role}");
    let fix = terraform(&[("main.tf", &with(&aws, "]"))], &[]).fix();
    let words = fix.lines().last().unwrap();
    assert_eq!(words, r#""--profile", "prod", "--role-arn", var.role"#);
    assert_findings(&[(with(&aws, &format!(", {words}]")), &[])]);
}

#[test]
#[rustfmt::skip]
fn arguments_that_kubecred_would_refuse_are_found() {
    let with = |args: &str| kubernetes(&exec(args));
    let refused = &["error plugin-failed"][..];
    assert_findings(&[
        (with(r#"["eks", "--cluster", "x"]"#), refused),
        (with(r#"["eks", "--cluster", var.name]"#), refused),
        (with(r#"["eks", "--region", var.region]"#), refused),
        (with(r#"["eks", "--cluster-name", ""]"#), refused),
        (with(r#"["eks", "--cluster-name", var.name, "--duration", "soon"]"#), refused),
        (with(r#"["eks --cluster-name x"]"#), refused),
        (with(r#"["aks", "--login", "magic"]"#), refused),
        (with(r#"["aks", "--client-secrt", "marker-it"]"#), refused),
        (with("[]"), refused),
        (with(r#"["kubecred", "eks", "--cluster", "x"]"#).replace("= \"kubecred", "= \"/usr/bin/env"), refused),
        (with(r#"["eks", "get-token"]"#), &["warning plugin-failed"]),
        (with(r#"concat(["eks"], var.it ? ["--cluster-name", "x"] : [])"#), &["warning plugin-failed"]),
        (with(r#"["eks", "--cluster-name", var.a, "--region=${var.b}", "--role-arn", var.c, "--duration", var.d]"#), &[]),
        (with(r#"["--region", var.a, "eks", "get-token", "--cluster-name", var.b, "--output", var.c]"#), &[]),
        (with(r#"["get-token", "--login", var.a, "--server-id", var.b]"#), &[]),
        (with(r#"["eks", "--no-cache", var.flag]"#), &[]),
        (with(r#"["token", "-i", var.a]"#), &[]),
        (with(r#"["rancher", "--server", "https://${var.a}"]"#), &[]),
        (with(r#"concat(["eks"], var.more)"#), &[]),
        (with(r#"["eks", "--cluster", "x"]"#).replace("\"kubecred", "\"./other"), &[]),
    ]);
    let report = terraform(&[("main.tf", &with(r#"["eks", "--cluster", "x"]"#))], &[]);
    report.says(&["'--cluster'", "did you mean --cluster-name?"]);
    terraform(&[("main.tf", &with(r#"["aks", "now"]"#))], &[]).says(&["eks, aks"]);
}

#[test]
fn a_kubeconfig_that_a_provider_names_is_read_but_not_run() {
    let world = world();
    let script = world.script("plugin", "touch ran");
    let stanza = |version: &str| json!({"exec": {"command": script, "apiVersion": format!("client.authentication.k8s.io/{version}")}});
    let path = "config_path = \"config\"";
    let (home, list) = (
        "config_path = pathexpand(\"~/tf/config\")",
        "config_paths = [\"none\", \"${path.module}/config\"]",
    );
    let beside_exec = format!("{path}\n{EXEC}");
    for (user, settings, findings) in [
        (stanza("v1alpha1"), path, &["error api-version"][..]),
        (stanza("v1alpha1"), home, &["error api-version"]),
        (stanza("v1alpha1"), list, &["error api-version"]),
        (
            stanza("v1alpha1"),
            "config_path = abspath(\"config\")",
            &["error api-version"],
        ),
        (stanza("v1"), path, &["error api-version"]),
        (stanza("v1beta1"), path, &[]),
        (
            stanza("v1alpha1"),
            "config_path = \"written-by-apply\"",
            &[],
        ),
        (
            stanza("v1alpha1"),
            &format!("{path}\nconfig_context = var.it"),
            &[],
        ),
        (
            stanza("v1beta1"),
            &format!("{path}\nconfig_context = \"gone\""),
            &["warning kubeconfig-invalid"],
        ),
        (stanza("v1alpha1"), &beside_exec, &[]),
        (json!({"token": "marker-it"}), &beside_exec, SHADOWED),
    ] {
        world.write(
            "tf/config",
            kubeconfig("https://127.0.0.1:9", &LAB_CA, user).to_string(),
        );
        world.write(
            "tf/main.tf",
            format!("{RESOURCE}provider \"kubernetes\" {{\n{settings}\n}}"),
        );
        world
            .kubecred("doctor --terraform tf")
            .report()
            .finds(findings);
    }
    assert!(!world.path("ran").exists() && !world.path("tf/ran").exists());
}

#[test]
#[rustfmt::skip]
fn the_kubectl_provider_reads_no_kubeconfig_beside_exec_or_when_told_not_to() {
    let host = "host = var.host";
    for (settings, findings) in [
        (format!("{host}\n{EXEC}"), &[][..]),
        (format!("{host}\nload_config_file = false\n{EXEC}"), &[]),
        (format!("{host}\nconfig_path = \"config\"\n{EXEC}"), &[]),
        (host.to_owned(), &[]),
        (format!("{host}\nload_config_file = false"), &["error anonymous"]),
        (format!("config_path = \"config\"\n{EXEC}"), UNCONFIGURED),
    ] {
        let text = format!("provider \"kubectl\" {{\n{settings}\n}}");
        terraform(&[("main.tf", &text)], &[("KUBE_CONFIG_PATH", "config")]).finds(findings);
    }
}

fn pin(provider: &str, version: &str) -> String {
    format!(
        "terraform {{\nrequired_providers {{\n{provider} = {{ version = \"{version}\" }}\n}}\n}}\n"
    )
}

#[test]
fn a_fix_is_in_the_syntax_of_the_pinned_helm() {
    let root =
        kubernetes(EXEC) + "resource \"helm_release\" \"it\" {}\nmodule \"m\" { source = \"./m\" }";
    let lock = "provider \"registry.terraform.io/hashicorp/helm\" { version = \"2.17.0\" }";
    for (file, takes_blocks) in [
        (("versions.tf", &*pin("helm", "~> 2.17")), true),
        (("m/versions.tf", &pin("helm", ">= 2.9, < 3.0")), true),
        ((".terraform.lock.hcl", lock), true),
        (("helm.tf", "provider \"helm\" {\nkubernetes {}\n}"), true),
        (("versions.tf", &pin("helm", ">= 2.17")), false),
    ] {
        let fix = terraform(&[("main.tf", &root), file], &[])
            .finds(UNCONFIGURED)
            .fix();
        let body = hcl::parse(&fix).unwrap();
        let helm = &body.blocks().next().unwrap().body;
        assert_eq!(helm.blocks().count(), usize::from(takes_blocks), "{fix}");
        assert_eq!(fix.contains("exec {"), takes_blocks, "{fix}");
    }
    let alone = pin("helm", "~> 2.17") + "provider \"helm\" {}";
    terraform(&[("main.tf", &alone)], &[]).says(&["--provider helm --helm-version=2"]);
}

#[test]
fn a_fix_does_not_copy_a_fault() {
    let text =
        kubernetes(&exec(r#"["eks", "--cluster", "x"]"#)) + "resource \"helm_release\" \"it\" {}";
    let report = terraform(&[("main.tf", &text)], &[]);
    let fix = report
        .finds(&["error plugin-failed", "error terraform-unconfigured"])
        .fix();
    assert!(
        fix.contains("correct the provider kubernetes") && !fix.contains("exec"),
        "{fix}"
    );
}

#[test]
fn terragrunt_may_write_the_provider_block() {
    let text = format!("{RESOURCE}terraform {{\nbackend \"s3\" {{}}\n}}");
    terraform(&[("main.tf", &text)], &[]).finds(UNCONFIGURED);
    terraform(&[("main.tf", &text), ("terragrunt.hcl", "")], &[])
        .finds(&["warning terraform-unconfigured"]);
}

#[test]
fn an_opentofu_file_is_read_in_place_of_its_namesake() {
    let (sound, shadowed) = (kubernetes(EXEC), kubernetes(&format!("token = 1\n{EXEC}")));
    terraform(&[("main.tf", RESOURCE), ("it.tofu", &sound)], &[]).finds(&[]);
    terraform(&[("it.tf", &shadowed), ("it.tofu", &sound)], &[]).finds(&[]);
    terraform(&[("it.tf", &shadowed), ("it.tofu.json", "{}")], &[]).finds(SHADOWED);
    terraform(&[("it.tf.json", "{"), ("it.tofu.json", "{}")], &[]).finds(&[]);
}

#[test]
fn old_providers_are_judged_by_what_they_did() {
    let alpha = kubernetes(&EXEC.replace("/v1", "/v1alpha1"));
    assert_findings(&[
        (
            alpha.clone() + &pin("kubernetes", "2.11.0"),
            &["warning api-version"],
        ),
        (
            alpha + &pin("kubernetes", "~> 2.11"),
            &["error api-version"],
        ),
        (RESOURCE.to_owned() + &pin("kubernetes", "~> 1.13"), &[]),
    ]);
}

#[test]
fn a_file_that_cannot_be_read_does_not_end_the_check() {
    let broken = ("a.tf", "a = 1\ntoken = \"marker-token\" b");
    let shadowed = kubernetes(&format!("token = \"marker-it\"\n{EXEC}"));
    terraform(&[broken, ("main.tf", &shadowed)], &[])
        .finds(&["error terraform-unreadable", "error exec-shadowed"])
        .says(&["a.tf does not parse", "line 2"]);
    // The provider block may be in it.
    terraform(&[broken, ("main.tf", RESOURCE)], &[]).finds(&["error terraform-unreadable"]);
}

#[test]
fn a_time_out_is_no_syntax_error() {
    let world = world();
    world.write(
        "main.tf",
        format!("locals {{ a = [{}] }}", "1,".repeat(1 << 20)),
    );
    let run = world.kubecred("doctor --terraform . --timeout 1ms").run();
    run.fails(6, &["time ran out", "--timeout"]);
}
