//! `convert` and `export`, checked by the real programs that read their output.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::{ADMIN_TOKEN, Cluster};
use kubecred_lab::{World, aws, azure};
use serde_json::{Value, json};

use crate::with_terraform::{apply, namespace};
use crate::{exec_user, whoami, world, write_kubeconfig};

/// Text that means something in YAML, JSON or HCL.
const AWKWARD: &str = "a \"b\"\n${c} $${d} %{e} \\ #é";

fn use_rancher(world: &World) {
    world.rancher.attach(Cluster::shared());
    write_kubeconfig(
        world,
        &world.rancher.proxy_url(),
        json!({"token": world.rancher.key("ada")}),
    );
}

#[test]
#[ignore = "needs kubectl, the AWS CLI, kubelogin and an API server"]
fn kubectl_is_the_same_user_before_and_after() {
    let world = world();
    world.write(
        ".aws/credentials",
        format!("[dev]\n{}", aws::user("bob").ini()),
    );
    let as_app = format!(
        "get-token -l spn --server-id {} --authority-host {}/ --disable-instance-discovery",
        azure::AKS_SERVER,
        world.entra.url
    );
    // With an endpoint set, the AWS CLI would put it in the token. Plain keys need none.
    let whoami = whoami(&world)
        .without("AWS_ENDPOINT_URL_STS")
        .envs(azure::app_variables(azure::APP));
    for (tool, args) in [
        (
            "aws",
            "--region eu-west-1 eks get-token --cluster-name lab --profile dev",
        ),
        ("kubelogin", &as_app),
        ("", ""),
    ] {
        if tool.is_empty() {
            use_rancher(&world);
        } else {
            let mut user = exec_user(args);
            user["exec"]["command"] = kubecred_lab::programs::find(tool).to_str().into();
            write_kubeconfig(&world, &Cluster::shared().url, user);
        }
        // kubectl writes the file in its own way, before the conversion and again after it.
        let rewrite = |namespace| {
            world
                .program("kubectl", "config set-context lab --namespace")
                .arg(namespace)
                .run()
        };
        rewrite("before").ok();
        let (before, original) = (whoami.run(), world.read(".kube/config"));
        world.kubecred("convert").run().says(&["converted lab"]);
        assert_eq!(whoami.run().ok(), before.ok());

        rewrite("after").ok();
        world.kubecred("convert --undo").run().ok();
        assert_eq!(
            world.read(".kube/config"),
            original.replace("before", "after")
        );
    }
}

#[test]
#[ignore = "needs Terraform and an API server"]
fn terraform_applies_the_export_with_both_providers() {
    let world = world();
    world.script(
        "keys",
        &format!(
            "printf %s \"$NOTE\" > \"$HOME/note\"; echo '{}'",
            aws::user("alice").process_output()
        ),
    );
    world.write(".aws/config", "[default]\ncredential_process = keys\n");
    let mut user = exec_user("eks get-token --cluster-name lab --region eu-west-1");
    user["exec"]["command"] = "aws".into();
    user["exec"]["env"] = json!([{"name": "NOTE", "value": AWKWARD}]);
    write_kubeconfig(&world, &Cluster::shared().url, user);
    world.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: empty\nversion: 1.0.0\n",
    );

    let release =
        "resource \"helm_release\" \"it\" {\n  name = \"exported\"\n  chart = \"../chart\"\n}\n";
    let providers = world.kubecred("export terraform --include-secrets").run();
    apply(
        &world,
        "exported",
        &[providers.ok(), &namespace("exported"), release].concat(),
    )
    .run()
    .says(&["2 added"]);
    assert_eq!(
        (
            Cluster::shared().has_namespace("exported"),
            world.read("note")
        ),
        (true, AWKWARD.into())
    );

    let others = world
        .kubecred("export terraform --provider helm,kubectl --helm-version 2 --alias old")
        .run();
    assert_eq!(
        world
            .program("terraform", "fmt -")
            .input(others.ok())
            .run()
            .ok(),
        others.ok()
    );
}

fn as_admin(world: &World, line: &str) -> kubecred_lab::Cmd {
    world.program("kubectl", &format!("--kubeconfig /dev/null --server {} --certificate-authority lab-ca.pem --token {ADMIN_TOKEN} {line}", Cluster::shared().url))
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn argos_secrets_are_accepted_and_their_settings_get_through_rancher() {
    let world = world();
    use_rancher(&world);
    world.write(
        ".kube/config",
        world
            .read(".kube/config")
            .replace("\"lab\"", &json!(AWKWARD).to_string()),
    );
    let manifests = world
        .kubecred("export argocd --namespace default --include-secrets")
        .run();
    let secrets = as_admin(&world, "apply -o json -f -")
        .input(manifests.ok())
        .run()
        .json();
    let text = |value: &Value| {
        String::from_utf8(STANDARD.decode(value.as_str().unwrap()).unwrap()).unwrap()
    };
    let cluster = &secrets["items"][0]["data"];
    assert_eq!(text(&cluster["name"]), AWKWARD);

    let config: Value = serde_json::from_str(&text(&cluster["config"])).unwrap();
    assert_eq!(
        text(&config["tlsClientConfig"]["caData"]),
        Cluster::shared().ca.pem()
    );
    // Argo CD has the variables as an object, and a kubeconfig as a list.
    let mut exec = config["execProviderConfig"].clone();
    exec["env"] = (exec["env"].as_object().unwrap().iter())
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    write_kubeconfig(&world, &text(&cluster["server"]), json!({"exec": exec}));
    let (variable, key) = secrets["items"][1]["data"]
        .as_object()
        .unwrap()
        .iter()
        .next()
        .unwrap();
    assert_eq!(whoami(&world).env(variable, text(key)).run().ok(), "ada");
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn consuls_reviewer_can_make_its_two_calls_and_no_more() {
    let world = world();
    write_kubeconfig(&world, &Cluster::shared().url, json!({}));
    as_admin(&world, "apply -f -")
        .input(world.kubecred("export consul").run().ok())
        .run()
        .ok();
    // No controller runs here to fill the Secret in, so the test requests the account's token
    // itself.
    let token = as_admin(&world, "create token consul-auth-method -n consul")
        .run()
        .ok()
        .trim()
        .to_owned();
    let as_reviewer = |line| as_admin(&world, line).args(["--token", &token]);

    let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": token}});
    let review = as_reviewer("create --raw /apis/authentication.k8s.io/v1/tokenreviews -f -")
        .input(&review.to_string());
    kubecred_lab::wait_until("the bindings are in force", || review.run().code == Some(0));
    assert_eq!(
        review.run().json()["status"]["user"]["username"],
        "system:serviceaccount:consul:consul-auth-method"
    );
    as_reviewer("get serviceaccount consul-auth-method -n consul")
        .run()
        .ok();
    as_reviewer("get secrets -n consul")
        .run()
        .says(&["Forbidden"]);
}
