//! Real clients and a Rancher whose CA only the kubeconfig knows.

use kubecred_lab::cluster::{Cluster, kubeconfig};
use kubecred_lab::pki::Ca;
use kubecred_lab::rancher::{Rancher, password_of};
use kubecred_lab::{Cmd, World, programs};
use serde_json::{Value, json};

use crate::with_npm_client::npm_client;
use crate::with_terraform::{apply, namespace};
use crate::{exec_user, whoami, world};

const WHOAMI: &str = "
from kubernetes import client, config
config.load_kube_config()
print(client.AuthenticationV1Api().create_self_subject_review({}).status.user_info.username, end='')
";

fn private_rancher() -> (Rancher, Ca) {
    let ca = Ca::new("private");
    let rancher = Rancher::start_as(&ca.issue("rancher"));
    rancher.attach(Cluster::shared());
    (rancher, ca)
}

fn config_for(rancher: &Rancher, ca: &Ca, args: &str) -> Value {
    let mut user = exec_user(args);
    user["exec"]["provideClusterInfo"] = true.into();
    kubeconfig(&rancher.proxy_url(), ca, user)
}

fn assert_the_ca_reaches_the_plugin(client: fn(&World) -> Cmd) {
    for is_a_file in [false, true] {
        let (world, (rancher, ca)) = (world(), private_rancher());
        world.write(".kube/private.pem", ca.pem());
        let run_with = |args: &str, variable: &str, value: &str| {
            let mut config = config_for(&rancher, &ca, args);
            if is_a_file {
                config["clusters"][0]["cluster"] =
                    json!({"server": rancher.proxy_url(), "certificate-authority": "private.pem"});
            }
            world.write(".kube/config", config.to_string());
            client(&world).env(variable, value).run()
        };
        let dead = rancher.key("ada");
        rancher.revoke(&dead);
        run_with("rancher", "RANCHER_TOKEN_KEY", &dead).says(&["refuses the key"]);
        let signed_in = run_with(
            "rancher --username bo",
            "RANCHER_PASSWORD",
            &password_of("bo"),
        );
        assert_eq!(signed_in.ok(), "bo");
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn kubectl_hands_over_the_ca() {
    assert_the_ca_reaches_the_plugin(whoami);
}

#[test]
#[ignore = "needs Python's kubernetes package and an API server"]
fn the_python_client_hands_over_the_ca() {
    assert_the_ca_reaches_the_plugin(|world| {
        world.command(programs::python()).args(["-c", WHOAMI])
    });
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn the_npm_client_does_not_hand_over_the_ca() {
    let (world, (rancher, ca)) = (world(), private_rancher());
    world.write("private.pem", ca.pem());
    let run_with = |flags: &str| {
        let args = format!("rancher --server {}{flags}", rancher.url);
        world.write(".kube/config", config_for(&rancher, &ca, &args).to_string());
        (npm_client(&world, "await whoami()"))
            .env("RANCHER_TOKEN_KEY", rancher.key("ada"))
            .env("RANCHER_PASSWORD", password_of("bo"))
            .run()
    };
    assert_eq!(run_with("").ok(), "ada\n");
    run_with(" --username bo").says(&["kubecred: ", "certificate"]);
    let with_the_ca = run_with(" --username bo --ca-file private.pem");
    assert_eq!(with_the_ca.ok(), "bo\n");
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn exported_terraform_hands_over_the_ca() {
    let (world, (rancher, ca)) = (world(), private_rancher());
    let apply_export = |folder: &str, config: Value| {
        world.write(".kube/config", config.to_string());
        let providers = world
            .kubecred("export terraform --provider kubernetes")
            .run();
        apply(
            &world,
            folder,
            &[providers.ok(), &namespace(folder)].concat(),
        )
    };
    apply_export(
        "private",
        config_for(&rancher, &ca, "rancher --username bo"),
    )
    .env("RANCHER_PASSWORD", password_of("bo"))
    .run()
    .says(&["1 added"]);

    let dead = rancher.key("ada");
    rancher.revoke(&dead);
    let args = format!("rancher --server {}", rancher.url);
    apply_export("dead", config_for(&rancher, &ca, &args))
        .env("RANCHER_TOKEN_KEY", dead)
        .run()
        .says(&["exit code 4"]);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn one_kubectl_command_tries_a_wrong_password_once() {
    let (world, (rancher, ca)) = (world(), private_rancher());
    let config = config_for(&rancher, &ca, "rancher --username bo");
    world.write(".kube/config", config.to_string());
    let kubectl = world.program("kubectl", "get pods");
    let run = kubectl.env("RANCHER_PASSWORD", "marker-wrong").run();
    assert!(run.stderr.matches("refused the local user bo").count() > 1);
    assert_eq!(rancher.wrong_passwords("bo"), 1);
}
