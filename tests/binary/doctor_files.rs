//! doctor for Terraform, Argo CD and Consul files, which may come from an untrusted source.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::Server;
use kubecred_lab::{Report, World, azure, jwt_with};
use serde_json::{Value, json};

use crate::doctor::welcome;
use crate::world;

pub(crate) const RESOURCE: &str = "resource \"kubernetes_namespace\" \"it\" {}\n";
pub(crate) const EXEC: &str = "exec {\n api_version = \"client.authentication.k8s.io/v1\"\n command = \"kubecred\"\n args = [\"aks\"]\n}";

pub(crate) fn kubernetes(settings: &str) -> String {
    format!("{RESOURCE}provider \"kubernetes\" {{\nhost = var.host\n{settings}\n}}\n")
}

#[track_caller]
pub(crate) fn terraform(files: &[(&str, &str)], variables: &[(&'static str, &str)]) -> Report {
    let world = world();
    for (name, text) in files {
        world.write(&format!("tf/{name}"), text);
    }
    world
        .kubecred("doctor --terraform tf")
        .envs(variables.iter().copied())
        .report()
}

#[test]
#[rustfmt::skip]
fn each_fault_of_a_provider_block_is_found() {
    let with_exec = |settings: &str| kubernetes(&format!("{settings}\n{EXEC}"));
    let args = format!("\"aks\", \"--server-id\", \"{}\"", azure::AKS_CLIENT);
    for (text, findings) in [
        (with_exec(""), &[][..]),
        (with_exec("# token = \"x\"\n/* username = 1 */ token = null"), &[]),
        (with_exec("token = local.none") + "locals { none = \"\" }", &[]),
        (kubernetes("token = var.token"), &[]),
        (with_exec("") + "locals { ports = { 80 = 1, true = 2, (a.b) = 3 } }", &[]),
        (kubernetes("token = data.vault_kv_secret_v2.it.data.token") + "data \"vault_kv_secret_v2\" \"it\" {}", &[]),
        (with_exec("alias = \"by\"").replace("{}", "{ provider = kubernetes.by[each.key] }"), &[]),
        (with_exec("") + "provider \"helm\" {}", &["warning terraform-unconfigured"]),
        (format!("{RESOURCE}variable \"name\" {{}}"), &["warning terraform-unconfigured"]),
        (with_exec("config_path = \"config\""), &["warning exec-shadowed"]),
        (with_exec("token = try(var.it.token, null)"), &["warning exec-shadowed"]),
        (kubernetes("token = var.it\ndynamic \"exec\" {\ncontent { command = \"./it\" }\n}"), &["error api-version"]),
        (kubernetes("dynamic \"exec\" {\n for_each = var.it\n}"), &[]),
        ("provider \"helm\" { kubernetes = var.cluster }".into(), &[]),
        ("resource \"kubectl_manifest\" \"it\" {}\ndata \"helm_template\" \"it\" {}".into(), &[]),
        (with_exec("token = \"marker-token\""), &["error exec-shadowed"]),
        (with_exec("username = var.it") + "variable \"it\" { default = null }", &[]),
        (format!("provider \"helm\" {{\nkubernetes {{\nhost = 1\nclient_certificate = file(\"a\")\n{EXEC}\n}}\n}}"), &["error exec-shadowed"]),
        (with_exec("").replace("/v1", "/v1alpha1"), &["error api-version"]),
        (with_exec("").replace("kubecred", "nowhere"), &["warning command-missing"]),
        (kubernetes(&EXEC.replace("\"aks\"", &args)), &["error aks-server-id"]),
        (kubernetes(""), &["error anonymous"]),
        (kubernetes("token = local.a.token") + "locals {\n a = { token = local.b }\n b = data.google_client_config.it.access_token\n}\ndata \"google_client_config\" \"it\" {}", &["warning terraform-static-token"]),
        (kubernetes("token = local.a") + "locals {\n a = local.b\n b = local.a\n}", &[]),
        (RESOURCE.into(), &["error terraform-unconfigured"]),
        ("provider \"helm\" {}".into(), &["error terraform-unconfigured"]),
        ("provider \"kubectl\" { load_config_file = false }".into(), &["error terraform-unconfigured"]),
        (with_exec("alias = \"east\""), &["error terraform-unconfigured"]),
    ] {
        terraform(&[("main.tf", &text)], &[]).finds(findings);
    }
}

#[test]
fn variables_json_and_overrides_count_as_in_terraform() {
    terraform(&[("main.tf", RESOURCE)], &[("KUBE_CONFIG_PATH", "config")]).finds(&[]);
    terraform(&[("main.tf", RESOURCE)], &[("KUBECONFIG", "config")])
        .finds(&["error terraform-unconfigured"]);
    let sound = kubernetes(EXEC) + "data \"aws_eks_cluster_auth\" \"it\" {}\n";
    for variable in ["KUBE_TOKEN", "KUBE_USER", "KUBE_CLIENT_CERT_DATA"] {
        terraform(&[("main.tf", &sound)], &[(variable, "marker-it")])
            .finds(&["error exec-shadowed"])
            .says(&[&if cfg!(windows) {
                format!("$env:{variable} = ")
            } else {
                format!("unset {variable}")
            }]);
        terraform(&[("main.tf", &sound)], &[(variable, "")]).finds(&[]);
    }
    let json =
        json!({"provider": [{"kubernetes": [{"token": "${data.aws_eks_cluster_auth.it.token}"}]}]})
            .to_string();
    terraform(&[("main.tf", &sound), ("a_override.tf.json", &json)], &[])
        .finds(&["error exec-shadowed"]);
    let windows = format!("\u{feff}{}", sound.replace('\n', "\r\n"));
    terraform(&[("main.tf", &windows), (".#main.tf", "{")], &[]).finds(&[]);
}

#[test]
fn a_child_module_inherits_or_is_given_its_provider() {
    let call = |extra: &str| format!("module \"app\" {{\nsource = \"./app\"\n{extra}\n}}\n");
    let provider =
        |settings: &str| kubernetes(&format!("{settings}\n{EXEC}")).replace(RESOURCE, "");
    let east = provider("alias = \"east\"");
    for (root, findings) in [
        (call("") + &provider(""), &[][..]),
        (
            call("providers = { kubernetes = kubernetes.east }") + &east,
            &[],
        ),
        (call("") + &east, &["error terraform-unconfigured"]),
    ] {
        let child = format!("{RESOURCE}module \"itself\" {{ source = \"../app\" }}");
        terraform(&[("main.tf", &root), ("app/main.tf", &child)], &[]).finds(findings);
    }
    // As in real Terraform, an empty block in the child inherits nothing unless it is passed.
    let child = format!("{RESOURCE}provider \"kubernetes\" {{}}");
    for (passed, findings) in [
        ("", &["error terraform-unconfigured"][..]),
        ("providers = { kubernetes = kubernetes }", &[]),
    ] {
        terraform(
            &[
                ("main.tf", &(call(passed) + &provider(""))),
                ("app/main.tf", &child),
            ],
            &[],
        )
        .finds(findings);
    }
    let list = json!({"Modules": [{"Key": "app", "Dir": ".terraform/modules/app"}]}).to_string();
    let remote = [
        ("main.tf", "module \"app\" { source = \"a/b/c\" }"),
        (".terraform/modules/app/main.tf", RESOURCE),
        (".terraform/modules/modules.json", &list),
    ];
    terraform(&remote, &[])
        .finds(&["error terraform-unconfigured"])
        .says(&["module.app.kubernetes_namespace.it"]);
    terraform(&remote[..1], &[])
        .finds(&[])
        .says(&["was not read"]);
}

#[test]
fn a_fix_that_copies_a_block_copies_no_secret() {
    let helm = r#"provider "helm" {
      kubernetes = {
        host = "https://${var.host}"
        config_context_cluster = "east"
        exec = { api_version = "client.authentication.k8s.io/v1", command = "kubecred", env = { PASS = "marker-env" },
                 args = ["get-token", "--server-id", var.id, "--client-secret", "marker-flag", "--password", var.password] }
      }
    }"#;
    let wrapped = helm
        .replace("kubecred", if cfg!(windows) { "cmd" } else { "sh" })
        .replace("--client-secret", "-c");
    terraform(&[("main.tf", &wrapped), ("it.tf", RESOURCE)], &[])
        .finds(&["error terraform-unconfigured"]);
    let report = terraform(&[("main.tf", helm), ("it.tf", RESOURCE)], &[]);
    report.finds(&["error terraform-unconfigured"]).says(&[
        "https://${var.host}",
        "east",
        "var.password",
        "[secret]",
    ]);
}

#[test]
fn a_fix_for_a_data_source_keeps_its_identity_or_offers_no_block() {
    let fix = |aws: &str, name: &str| {
        let text = format!(
            "provider \"aws\" {{\n{aws}\n}}\ndata \"aws_eks_cluster_auth\" \"it\" {{ name = {name} }}\n"
        );
        let text = text
            + "variable \"unset\" { default = null }\n"
            + &kubernetes("token = data.aws_eks_cluster_auth.it.token");
        terraform(&[("main.tf", &text)], &[])
            .finds(&["warning terraform-static-token"])
            .fix()
    };
    let role = "assume_role { role_arn = var.role }\n";
    assert!(
        fix(role, "var.name")
            .contains(r#"["eks", "--cluster-name", var.name, "--role-arn", var.role]"#)
    );
    for (aws, name) in [
        ("access_key = var.it", "1"),
        (&role.repeat(2), "1"),
        ("dynamic \"assume_role\" {}", "1"),
        ("", "each.key"),
        ("profile = var.unset", "1"),
        ("assume_role { role_arn = var.unset }", "1"),
        (
            "dynamic \"assume_role\" { for_each = compact([var.unset]) }",
            "1",
        ),
    ] {
        let fix = fix(aws, name);
        assert!(
            !fix.contains("exec {") && fix.contains("may change who signs in"),
            "{aws}: {fix}"
        );
    }
    // Terragrunt or a caller may configure the provider.
    assert!(fix("", "1").contains("or this changes who signs in"));
    assert!(!fix("profile = null", "1").contains("who signs in"));
}

#[test]
fn a_folder_under_modules_is_a_child_unless_it_configures_a_provider() {
    let world = world();
    world.write("modules/it/main.tf", RESOURCE);
    let doctor = world.kubecred("doctor --terraform modules/it");
    doctor.report().finds(&[]);
    world.write(
        "modules/it/helm.tf",
        "provider \"helm\" { kubernetes = { config_path = var.it } }",
    );
    doctor.report().finds(&["error terraform-unconfigured"]);
}

#[test]
fn terraform_files_that_are_nested_too_deeply_are_reported() {
    let world = world();
    let doctor = world.kubecred("doctor --terraform .");
    doctor.run().fails(3, &["no .tf"]);
    for (start, unit) in [
        ("", "["),
        ("", "("),
        ("", "{a="),
        ("", "!"),
        ("", "- "),
        ("", "1+"),
        ("", "a?b:"),
        ("", "\"${"),
        ("\"", "%{if a}"),
        ("<<E\n", "%{for a in b}\n"),
        ("(", "a&&\n"),
        ("{for a in b:", "!\n"),
    ] {
        world.write("main.tf", format!("a = {start}{}", unit.repeat(100_000)));
        doctor.report().finds(&["error terraform-unreadable"]);
    }
    for (depth, findings) in [(990, &[][..]), (1001, &["error terraform-unreadable"])] {
        let nested = "f({ a = \"${".repeat(depth / 3 + 1) + "1" + &"}\" })".repeat(depth / 3 + 1);
        let long = "1 + ".repeat(100_000);
        world.write(
            "main.tf",
            kubernetes(&format!("token = {nested}\nx = {long} 1")),
        );
        doctor.report().finds(findings);
    }
    doctor.report().says(&["limit of 1,000"]);
}

fn secret(server: &str, config: &Value) -> Value {
    let metadata = json!({"name": "edge", "labels": {"argocd.argoproj.io/secret-type": "cluster"}});
    json!({"kind": "Secret", "metadata": metadata, "data": {"server": STANDARD.encode(server), "config": STANDARD.encode(config.to_string())}})
}

fn account_token() -> String {
    jwt_with(&json!({"sub": "system:serviceaccount:kube-system:manager"}))
}

#[track_caller]
fn argocd(world: &World, server: &str, config: &Value) -> Report {
    let list = json!({"kind": "List", "items": [secret(server, config)]});
    world.write("argo.yaml", format!("kind: ConfigMap\n---\n{list}\n---\n"));
    world.kubecred("doctor --argocd argo.yaml").report()
}

#[test]
fn each_fault_of_a_cluster_secret_is_found() {
    let world = world();
    let server = Server::https(welcome);
    let exec = |version: &str| json!({"command": "kubecred", "args": ["aks"], "apiVersion": format!("client.authentication.k8s.io/{version}")});
    let leaf = LAB_CA.issue("leftover");
    let certificate = json!({"certData": STANDARD.encode(leaf.certificate), "keyData": STANDARD.encode(leaf.key)});
    let other_ca = STANDARD.encode(kubecred_lab::pki::Ca::new("other").pem());
    for (config, findings) in [
        (
            json!({"execProviderConfig": exec("v1"), "bearerToken": "marker-ignored"}),
            &[][..],
        ),
        (json!({"bearerToken": account_token()}), &[]),
        (
            json!({"execProviderConfig": exec("v1alpha1")}),
            &["error api-version"],
        ),
        (
            json!({"execProviderConfig": {"command": "kubecred", "args": ["aks"]}}),
            &["error api-version"],
        ),
        (
            json!({"execProviderConfig": exec("v1"), "tlsClientConfig": certificate}),
            &["error exec-shadowed"],
        ),
        (
            json!({"awsAuthConfig": {"clusterName": "arn:aws:eks:r:1:cluster/a"}}),
            &["error eks-cluster-name"],
        ),
        (
            json!({"tlsClientConfig": {"insecure": "false"}}),
            &["error setting-invalid"],
        ),
        (
            json!({"bearerToken": "x", "tlsClientConfig": {"caData": "<path:ca>"}}),
            &[],
        ),
        (
            json!({"awsAuthConfig": {"clusterName": "a"}, "tlsClientConfig": {"caData": other_ca}}),
            &["error ca-mismatch"],
        ),
        (
            json!({"awsAuthConfig": {"clusterName": "a"}, "tlsClientConfig": {"caData": "%"}}),
            &["error setting-invalid"],
        ),
    ] {
        argocd(&world, &server.url, &config).finds(findings);
    }
    argocd(
        &world,
        "https://127.0.0.1:9/k8s/clusters/c-1",
        &json!({"bearerToken": account_token()}),
    )
    .finds(&["warning server-unreachable", "warning rancher-proxy-token"]);
    world.write("argo.yaml", "kind: ConfigMap");
    world
        .kubecred("doctor --argocd argo.yaml")
        .run()
        .fails(3, &["no Argo CD cluster Secret"]);
}

#[test]
fn checking_files_runs_no_command_and_sends_none_of_the_users_credentials() {
    let world = world();
    let server = Server::https(welcome);
    let script = world.script("plugin", "touch ran");
    world.write(
        ".kube/config",
        kubeconfig(&server.url, &LAB_CA, json!({"token": "marker-own"})).to_string(),
    );
    let exec = json!({"command": script, "apiVersion": "client.authentication.k8s.io/v1"});
    world.write(
        "argo.yaml",
        secret(&server.url, &json!({"execProviderConfig": exec})).to_string(),
    );
    world.write(
        "main.tf",
        kubernetes(&EXEC.replace("kubecred", "plugin"))
            .replace("var.host", &json!(server.url).to_string()),
    );
    let reviewer = account_token();
    world.write(
        "consul.json",
        json!({"Host": server.url, "CACert": LAB_CA.pem(), "ServiceAccountJWT": reviewer})
            .to_string(),
    );

    let doctor = world.kubecred("doctor --terraform . --argocd argo.yaml --consul consul.json");
    let report = doctor
        .env("RANCHER_TOKEN_KEY", world.rancher.key("ada"))
        .report();
    assert_eq!(report.finds(&[]).0["checks"].as_array().unwrap().len(), 3);
    assert!(!world.path("ran").exists());
    assert!(
        server.count() > 0
            && server
                .requests()
                .iter()
                .all(|it| it.bearer() == Some(&reviewer))
    );
}

#[test]
fn a_reviewer_must_be_a_service_account() {
    let world = world();
    let server = Server::https(welcome);
    let config = json!({"Host": server.url, "CACert": LAB_CA.pem(), "ServiceAccountJWT": world.rancher.key("ada")});
    world.write(
        "consul.json",
        json!({"Name": "edge", "Config": config}).to_string(),
    );
    let doctor = world.kubecred("doctor --consul consul.json");
    doctor.report().finds(&["error consul-reviewer"]);
    assert_eq!(server.count(), 0);
    let own_cluster = world
        .read("consul.json")
        .replace(&server.url, "kubernetes.default.svc");
    world.write("consul.json", own_cluster);
    let report = doctor.report();
    report
        .finds(&["error consul-reviewer", "warning consul-host"])
        .says(&["#   consul acl auth-method update"]);
    world.write("consul.json", "{\"Config\": {}}");
    doctor.run().fails(3, &["it has no `Host`"]);
}
