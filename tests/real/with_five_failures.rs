//! Each failure is reproduced with the real client, found by doctor, and solved by the fix that it
//! prints.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::{Cluster, kubeconfig};
use kubecred_lab::consul::{Consul, ROOT_TOKEN};
use kubecred_lab::pki::Ca;
use kubecred_lab::{aws, azure, programs, wait_until};
use serde_json::{Value, json};

use crate::with_terraform::{apply, namespace};
use crate::{exec_user, paste, whoami, world, write_kubeconfig};

/// Argo CD cannot be installed here, so kubectl stands in: both hand these settings to client-go.
#[test]
#[ignore = "needs kubectl and an API server"]
fn argo_has_a_service_accounts_token_for_ranchers_proxy() {
    let world = world();
    let cluster = Cluster::shared();
    world.rancher.attach(cluster);
    let (proxy, token) = (
        world.rancher.proxy_url(),
        cluster.service_account_token("argocd-manager"),
    );
    world.rancher.set_minor_version(8);
    write_kubeconfig(&world, &proxy, json!({"token": token}));
    world
        .program("kubectl", "get namespaces")
        .run()
        .says(&["the server has asked for the client to provide credentials"]);

    let head = format!(
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: edge\n  labels: {{argocd.argoproj.io/secret-type: cluster}}\nstringData:\n  server: {proxy}\n"
    );
    let config = json!({"bearerToken": token, "tlsClientConfig": {"caData": STANDARD.encode(cluster.ca.pem())}});
    world.write("edge.yaml", format!("{head}  config: '{config}'\n"));
    let doctor = world.kubecred("doctor --argocd edge.yaml");
    doctor.report().finds(&["error rancher-proxy-token"]);
    world.rancher.set_minor_version(15);
    world
        .kubecred("doctor")
        .report()
        .finds(&["error rancher-proxy-token"]);
    let fix = doctor.report().finds(&["error rancher-proxy-token"]).fix();

    world.write(
        "edge.yaml",
        format!("{head}  {}", fix.replace('\n', "\n  ")),
    );
    doctor.report().finds(&[]);
    let secret: Value = serde_saphyr::from_str(&world.read("edge.yaml")).unwrap();
    let config: Value =
        serde_json::from_str(secret["stringData"]["config"].as_str().unwrap()).unwrap();
    write_kubeconfig(
        &world,
        &proxy,
        json!({"exec": config["execProviderConfig"]}),
    );
    let variable = fix
        .split([' ', ','])
        .find(|word| word.starts_with("RANCHER_TOKEN_"))
        .unwrap();
    assert_eq!(
        whoami(&world)
            .env(variable, world.rancher.key("argo"))
            .run()
            .ok(),
        "argo"
    );
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn terraform_takes_its_token_from_a_data_source() {
    let world = world();
    let token = r#"token = try(data.aws_eks_cluster_auth.this[0].token, "")"#;
    // The count is zero while the cluster is being replaced.
    let configuration = format!(
        r#"provider "aws" {{
             region                      = "eu-west-1"
             skip_credentials_validation = true
             skip_metadata_api_check     = true
             skip_requesting_account_id  = true
           }}
           locals {{ cluster = "lab" }}
           data "aws_eks_cluster_auth" "this" {{
             count = 0
             name  = local.cluster
           }}
           provider "kubernetes" {{
             host                   = "{}"
             cluster_ca_certificate = file("../lab-ca.pem")
             {token}
           }}
           {}"#,
        Cluster::shared().url,
        namespace("stale-token"),
    );
    let terraform = apply(&world, "tf", &configuration).envs(aws::user("alice").variables());
    terraform.run().says(&["system:anonymous"]);

    let doctor = world.kubecred("doctor --terraform tf");
    let fix = doctor
        .report()
        .finds(&["warning terraform-static-token"])
        .fix();
    world.write("tf/main.tf", configuration.replace(token, &fix));
    doctor.report().finds(&[]);
    terraform.run().says(&["1 added"]);
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn terraforms_kubernetes_block_is_empty_while_helms_is_set() {
    let world = world();
    let helm = format!(
        r#"variable "region" {{ default = "eu-west-1" }}
           provider "helm" {{
             kubernetes = {{
               host                   = "{}"
               cluster_ca_certificate = file("${{path.module}}/../lab-ca.pem")
               exec = {{
                 api_version = "client.authentication.k8s.io/v1beta1"
                 command     = "kubecred"
                 args        = ["eks", "--cluster-name", "lab", "--region", var.region]
               }}
             }}
           }}
           module "app" {{ source = "./app" }}
        "#,
        Cluster::shared().url
    );
    world.write("tf/app/main.tf", namespace("empty-block"));
    let terraform = apply(
        &world,
        "tf",
        &format!("{helm}provider \"kubernetes\" {{}}\n"),
    )
    .envs(aws::user("alice").variables());
    terraform.run().says(&["http://localhost/api"]);

    let doctor = world.kubecred("doctor --terraform tf");
    let fix = doctor
        .report()
        .finds(&["error terraform-unconfigured"])
        .fix();
    world.write("tf/main.tf", helm + &fix);
    doctor.report().finds(&[]);
    world
        .kubecred("doctor --terraform tf/app")
        .report()
        .finds(&[]);
    terraform.run().says(&["1 added"]);
}

#[test]
#[ignore = "needs Consul, kubectl and two API servers"]
fn consul_pairs_one_clusters_ca_with_anothers_address() {
    // As in real clusters, the two CAs have the same name.
    static CLIENT_CA: LazyLock<Ca> = LazyLock::new(|| Ca::new("lab CA"));
    let world = world();
    let (servers_own, client) = (Cluster::shared(), Cluster::start(&CLIENT_CA));
    let admin = json!({"token": kubecred_lab::cluster::ADMIN_TOKEN});
    world.write(
        ".kube/config",
        kubeconfig(&client.url, client.ca, admin).to_string(),
    );
    let pod = client.service_account_token("web");
    let config = json!({"Host": servers_own.url, "CACert": client.ca.pem(), "ServiceAccountJWT": client.service_account_token("reviewer")});
    let consul = Consul::start();
    consul.call(
        "PUT",
        "auth-method",
        &json!({"Name": "edge", "Type": "kubernetes", "Config": config}),
    );
    consul.call(
        "PUT",
        "binding-rule",
        &json!({"AuthMethod": "edge", "BindType": "service", "BindName": "web"}),
    );
    let log_in = || consul.log_in("edge", &pod);
    assert!(
        log_in().contains("certificate signed by unknown authority"),
        "{}",
        log_in()
    );

    let doctor = world.kubecred("doctor --consul method.json");
    let examine = || {
        world.write(
            "method.json",
            consul
                .call("GET", "auth-method/edge", &Value::Null)
                .to_string(),
        );
        doctor.report()
    };
    let apply_fix = |fix: &str| {
        let shell = paste(&world, fix).env("CONSUL_HTTP_ADDR", &consul.url);
        shell.env("CONSUL_HTTP_TOKEN", ROOT_TOKEN).run().ok();
    };
    // No controller runs here to make a token that never expires, hence the warning throughout.
    let expiring = "warning consul-reviewer";
    let fix = examine()
        .finds(&["error ca-mismatch", expiring])
        .says(&["same name but another key"])
        .fix();

    world.write(
        "method.json",
        world
            .read("method.json")
            .replace(&servers_own.url, "https://kubernetes.default.svc"),
    );
    doctor
        .report()
        .finds(&[expiring, "warning consul-host"])
        .says(&[&client.url]);
    let (host, port) = servers_own
        .url
        .strip_prefix("https://")
        .unwrap()
        .split_once(':')
        .unwrap();
    let in_a_pod = doctor.clone().envs([
        ("KUBERNETES_SERVICE_HOST", host),
        ("KUBERNETES_SERVICE_PORT", port),
    ]);
    in_a_pod
        .report()
        .finds(&["error ca-mismatch", "error consul-host", expiring]);

    apply_fix(&fix);
    assert!(log_in().contains("forbidden"), "{}", log_in());
    apply_fix(
        &examine()
            .finds(&["error consul-reviewer", "error consul-reviewer", expiring])
            .fix(),
    );
    wait_until("a pod can log in", || log_in().contains("SecretID"));
    examine().finds(&[expiring]);
}

#[test]
#[ignore = "needs az, kubelogin, kubectl and an API server"]
fn aks_has_a_leftover_certificate_no_secret_and_a_wrong_server_id() {
    let world = world();
    let cluster = Cluster::shared();
    world.install_real_az();
    world.az_login(azure::APP, azure::TENANT);
    let args = format!(
        "get-token --login spn --server-id {} --client-id {} --tenant-id {}",
        azure::OTHER_SERVER,
        azure::APP,
        azure::TENANT
    );
    let mut user = exec_user(&args);
    user["exec"]["command"] = json!(programs::find("kubelogin"));
    let leftover = cluster.ca.issue("leftover");
    user["client-certificate-data"] = STANDARD.encode(leftover.certificate).into();
    user["client-key-data"] = STANDARD.encode(leftover.key).into();
    write_kubeconfig(&world, &cluster.url, user);
    assert_eq!(whoami(&world).run().ok(), "leftover");

    let doctor = world.kubecred("doctor");
    for (findings, kubectl_says) in [
        (&["error exec-shadowed"][..], "failed with exit code 1"),
        (&["error plugin-failed"], "Unauthorized"),
        (&["error aks-server-id"], azure::APP),
    ] {
        paste(&world, &doctor.report().finds(findings).fix())
            .run()
            .ok();
        whoami(&world).run().says(&[kubectl_says]);
    }
    assert_eq!(doctor.report().finds(&[]).user(), azure::APP);
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn a_leftover_certificate_switches_terraforms_plugin_off() {
    let world = world();
    let leftover = Cluster::shared().ca.issue("leftover");
    world.write("tf/leftover.pem", leftover.certificate + &leftover.key);
    let configuration = format!(
        r#"provider "kubernetes" {{
             host                   = "{}"
             cluster_ca_certificate = file("../lab-ca.pem")
             client_certificate     = file("leftover.pem")
             client_key             = file("leftover.pem")
             exec {{
               api_version = "client.authentication.k8s.io/v1beta1"
               command     = "kubecred"
               args        = ["aks"]
             }}
           }}
           {}"#,
        Cluster::shared().url,
        namespace("leftover"),
    );
    let terraform = apply(&world, "tf", &configuration).envs(azure::app_variables(azure::APP));
    terraform.run().says(&[r#"User "leftover""#]);

    let doctor = world.kubecred("doctor --terraform tf");
    let fix = doctor.report().finds(&["error exec-shadowed"]).fix();
    let keys: Vec<_> = fix.rsplit(':').next().unwrap().split_whitespace().collect();
    let kept: Vec<_> = (configuration.lines())
        .filter(|line| !keys.iter().any(|key| line.contains(key)))
        .collect();
    world.write("tf/main.tf", kept.join("\n"));
    doctor.report().finds(&[]);
    terraform.run().says(&["1 added"]);
}
