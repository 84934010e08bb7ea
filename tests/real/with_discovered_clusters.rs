//! What `discover` writes, in the hands of the real kubectl, AWS CLI, `az` and moto.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::World;
use kubecred_lab::aws::{self, ACCOUNT, Organization};
use kubecred_lab::azure::{APP, ResourceManager, TENANT};
use kubecred_lab::cluster::Cluster;
use kubecred_lab::rancher::CLUSTER_NAME;
use serde_json::{Value, json};

use crate::with_moto::start_moto;
use crate::{whoami, world};

fn view(world: &World, flags: &str) -> Value {
    let command = world.program("kubectl", "config view --raw --minify -o json");
    command.line(flags).run().json()
}

#[test]
#[ignore = "needs kubectl, az and an API server"]
fn kubectl_reaches_the_cluster_through_each_provider_and_its_edits_are_kept() {
    let (world, cluster) = (world(), Cluster::shared());
    let aws = Organization::start();
    let authority = json!({"data": STANDARD.encode(cluster.ca.pem())});
    let fields = json!({"endpoint": cluster.url, "certificateAuthority": authority});
    aws.add_with(ACCOUNT, "eu-west-1", aws::CLUSTER, fields);
    let session = format!(
        "sso_start_url = {}\nsso_region = eu-west-1",
        aws::SSO_START_URL
    );
    world.write(".aws/config", format!("[sso-session corp]\n{session}\n"));
    world.aws_sso_login("corp", "dana", 3600);
    let eks = world.kubecred("discover eks --sso-session corp --role-name Viewer --write");
    let eks = eks.envs(aws.variables());
    eks.run().ok();
    let viewer = format!("arn:aws:sts::{ACCOUNT}:assumed-role/Viewer/dana");
    assert_eq!(whoami(&world).run().ok(), viewer);

    let arm = ResourceManager::start();
    arm.add_subscription(TENANT, "s1", "Payments");
    let entra = json!({"managed": true, "tenantID": TENANT});
    arm.add_with(
        "s1",
        "web",
        "azure",
        json!({"aadProfile": entra, "fqdn": cluster.url}),
    );
    world.install_real_az();
    world.az_login(APP, TENANT);
    let aks = world.kubecred("discover aks --write --resource-manager");
    aks.arg(&arm.url).run().ok();
    assert_eq!(whoami(&world).line("--context azure").run().ok(), APP);

    world.rancher.attach(cluster);
    world.rancher.set_cacerts(&kubecred_lab::pki::LAB_CA.pem());
    let key = world.write("key", world.rancher.key("ada"));
    let rancher = world
        .kubecred("discover rancher --write --token-file")
        .arg(key);
    rancher.args(["--server", &world.rancher.url]).run().ok();
    let through_rancher = whoami(&world).args(["--context", CLUSTER_NAME]);
    assert_eq!(through_rancher.without("SSL_CERT_FILE").run().ok(), "ada");

    // kubectl writes the whole file afresh, and the marks must survive that.
    for edit in ["set-context lab --namespace web", "rename-context lab mine"] {
        world.program("kubectl", "config").line(edit).run().ok();
    }
    let edited = world.read(".kube/config");
    eks.run().says(&["mine", "is up to date"]);
    assert_eq!(world.read(".kube/config"), edited);
    aws.remove(ACCOUNT, "eu-west-1", aws::CLUSTER);
    eks.line("--prune").run().says(&["remove"]).ok();
    assert!(!world.read(".kube/config").contains("Viewer"));
    assert_eq!(view(&world, "--context azure")["current-context"], "azure");
}

#[test]
#[ignore = "needs the AWS CLI and kubectl"]
fn an_entry_has_the_address_ca_and_signer_that_update_kubeconfig_gives() {
    let (world, aws) = (world(), Organization::start());
    let role = format!(
        "role_arn = {}\nsource_profile = default",
        aws::role_arn("deployer")
    );
    let keys = aws::user("alice").ini();
    world.write(
        ".aws/config",
        format!("[default]\n{keys}[profile ops]\n{role}\n"),
    );
    let outpost = json!({"outpostArns": ["a"], "controlPlaneInstanceType": "m5.large"});
    aws.add(ACCOUNT, "us-west-2", "prod");
    aws.add_with(
        ACCOUNT,
        "us-west-2",
        "edge",
        json!({"id": "5a1e-id", "outpostConfig": outpost}),
    );
    let options = "--profile ops --region us-west-2 --kubeconfig";
    let discover = world.kubecred("discover eks --write").line(options);
    discover.arg("ours").envs(aws.variables()).run().ok();

    for (name, signed_name) in [("prod", "prod"), ("edge", "5a1e-id")] {
        let update = world.program("aws", "eks update-kubeconfig").line(options);
        let update = update.args(["theirs", "--name", name, "--alias", name]);
        update.envs(aws.variables()).run().ok();
        let [ours, theirs] = ["ours", "theirs"].map(|file| {
            let config = view(&world, &format!("--kubeconfig {file} --context {name}"));
            let (cluster, exec) = (
                &config["clusters"][0]["cluster"],
                &config["users"][0]["user"]["exec"],
            );
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            // kubecred takes the CLI's stanza too, so one verifier can check both.
            let mut plugin = world
                .kubecred("")
                .args(exec["args"].as_array().unwrap().iter().map(text));
            for variable in exec["env"].as_array().into_iter().flatten() {
                plugin = plugin.env(&text(&variable["name"]), text(&variable["value"]));
            }
            let token = plugin.run().token();
            json!([
                cluster["server"],
                cluster["certificate-authority-data"],
                exec["apiVersion"],
                aws::verify(&token, signed_name).unwrap().lineage,
                aws::url_of(&token).split('/').nth(2),
            ])
        });
        assert_eq!(ours, theirs);
        assert_eq!(ours[3], "alice > deployer");
    }
}

#[test]
#[ignore = "needs moto and the AWS CLI"]
fn the_clusters_in_moto_are_found() {
    let world = world();
    let (_server, port) = start_moto(&world);
    let variables = [
        "AWS_ENDPOINT_URL_ACCOUNT",
        "AWS_ENDPOINT_URL_EKS",
        "AWS_ENDPOINT_URL_STS",
    ]
    .map(|name| (name, format!("http://127.0.0.1:{port}")));
    let variables = [&variables[..], &aws::user("admin").variables()].concat();

    let mut expected = Vec::new();
    for (region, name) in [("eu-west-1", "prod"), ("us-west-2", "prod")] {
        let role = "--role-arn arn:aws:iam::123456789012:role/eks";
        let line = format!("eks create-cluster --region {region} --name {name} {role}");
        let create = world
            .program("aws", &line)
            .args(["--resources-vpc-config", "{}"]);
        let cluster = &create.envs(variables.clone()).run().json()["cluster"];
        expected.push(json!([
            format!("{region}/{name}"),
            "123456789012",
            cluster["endpoint"]
        ]));
    }
    let report = world
        .kubecred("discover eks --write -o json")
        .envs(variables)
        .run()
        .json();
    let found = report["clusters"].as_array().unwrap().iter();
    let found: Vec<_> = found
        .map(|it| json!([it["context"], it["account"], it["server"]]))
        .collect();
    assert_eq!(found, expected, "{report}");
    assert_eq!(report["failures"], json!([]));
}
