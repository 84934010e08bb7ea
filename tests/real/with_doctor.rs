//! doctor against a real API server, with its fixes pasted for real kubectl.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::{ADMIN_TOKEN, Cluster, kubeconfig};
use kubecred_lab::{World, aws, azure, programs, proxy, wait_until};
use serde_json::{Value, json};

use crate::{exec_user, paste, routes, whoami, world, write_kubeconfig};

const EKS: &str = "eks --cluster-name lab --region eu-west-1";

fn use_cluster(world: &World, user: Value) {
    write_kubeconfig(world, &Cluster::shared().url, user);
}

fn rename(world: &World, name: &str) {
    let config = world.read(".kube/config");
    let renamed =
        ["name", "cluster", "user", "current-context"]
            .iter()
            .fold(config, |config, key| {
                config.replace(
                    &format!(r#""{key}":"lab""#),
                    &format!(r#""{key}":{}"#, json!(name)),
                )
            });
    world.write(".kube/config", renamed);
}

#[test]
#[ignore = "needs an API server"]
fn a_healthy_context_of_each_provider_has_no_finding() {
    let world = world();
    for route in routes(&world) {
        write_kubeconfig(&world, &route.server, exec_user(&route.args));
        let before = world.read(".kube/config");
        let doctor = world.kubecred("doctor").envs(route.variables);
        assert_eq!(doctor.report().finds(&[]).user(), route.user);
        doctor.run().says(&[
            "chains to CN=lab CA",
            "in default: everything",
            "no errors, no warnings",
        ]);
        assert_eq!(world.read(".kube/config"), before);
    }
}

#[test]
#[ignore = "needs the AWS CLI, kubectl and an API server"]
fn another_tools_stanza_is_followed_and_found_convertible() {
    let world = world();
    let mut user = exec_user("--region eu-west-1 eks get-token --cluster-name lab");
    user["exec"]["command"] = json!(programs::find("aws"));
    use_cluster(&world, user);
    // With this variable the CLI would put the lab's address in its token. Signing makes no
    // request.
    let doctor = world
        .kubecred("doctor")
        .without("AWS_ENDPOINT_URL_STS")
        .envs(aws::user("alice").variables());
    let report = doctor.report();
    report
        .finds(&["info convertible"])
        .says(&["key AKIAALICE", "user/alice"]);
    paste(&world, &report.fix()).run().ok();
    doctor.report().finds(&[]);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn the_fix_corrects_a_stanzas_version_and_cluster_name() {
    let arn = "arn:aws:eks:eu-west-1:111122223333:cluster/lab";
    for (version, args, name, finding) in [
        ("v1alpha1", EKS, "it's a.b $HOME", "error api-version"),
        ("v1", EKS, "lab", "error api-version"),
        (
            "v1beta1",
            "eks --cluster-name=lbb --region eu-west-1 --cache-dir a,\"b",
            arn,
            "error eks-cluster-name",
        ),
        (
            "v1beta1",
            "token -i lbb",
            "lab.eu-west-1.eksctl.io",
            "error eks-cluster-name",
        ),
    ] {
        let world = world();
        let mut user = exec_user(args);
        user["exec"]["apiVersion"] = format!("client.authentication.k8s.io/{version}").into();
        use_cluster(&world, user);
        rename(&world, name);
        let [doctor, kubectl] = [world.kubecred("doctor"), whoami(&world)]
            .map(|it| it.envs(aws::user("alice").variables()));
        assert_ne!(kubectl.run().code, Some(0));
        paste(&world, &doctor.report().finds(&[finding]).fix())
            .run()
            .ok();
        assert_eq!(kubectl.run().ok(), aws::user("alice").arn);
        doctor.report().finds(&[]);
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn exported_keys_that_override_the_profile_are_named() {
    let world = world();
    world.write(
        ".aws/credentials",
        format!("[prod]\n{}", aws::user("bob").ini()),
    );
    let mut user = exec_user(EKS);
    user["exec"]["env"] = json!([{"name": "AWS_PROFILE", "value": "prod"}]);
    use_cluster(&world, user);
    let with_keys_of = |name| {
        world
            .kubecred("doctor")
            .envs(aws::user(name).variables())
            .report()
    };
    with_keys_of("bob").finds(&["warning eks-profile-shadowed"]);
    let report = with_keys_of("alice");
    assert_eq!(
        report.finds(&["error eks-profile-shadowed"]).user(),
        aws::user("alice").arn
    );
    let after =
        paste(&world, &(report.fix() + "kubectl auth whoami")).envs(aws::user("alice").variables());
    after.run().says(&["user/bob"]);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn anonymous_rejected_and_forbidden_are_told_apart() {
    let world = world();
    let entra = |tenant, seconds| json!({"token": azure::access_token(azure::APP, tenant, azure::AKS_SERVER, seconds)});
    for (user, finding, words) in [
        (json!({}), "error anonymous", "no credential is sent"),
        (
            json!({"token": "marker-nonsense"}),
            "error token-rejected",
            "unknown there",
        ),
        (
            entra(azure::TENANT, -600),
            "error token-rejected",
            "expired 10m",
        ),
        (
            entra(azure::OTHER_TENANT, 600),
            "error token-rejected",
            azure::OTHER_TENANT,
        ),
        (
            json!({"token": ADMIN_TOKEN, "as": "powerless-too"}),
            "error forbidden",
            "as powerless-too",
        ),
    ] {
        use_cluster(&world, user);
        world
            .kubecred("doctor")
            .report()
            .finds(&[finding])
            .says(&[words]);
    }

    use_cluster(&world, exec_user(EKS));
    let doctor = world
        .kubecred("doctor")
        .envs(aws::user("powerless").variables());
    let fix = doctor.report().finds(&["error forbidden"]).fix();
    // No controller runs here to fill the role `view` in.
    let fix = fix.replace("=view", "=system:aggregate-to-view");
    // It is for an administrator, so it comes as a comment.
    let fix = fix.replace("#   ", "");
    paste(&world, &fix)
        .envs(aws::user("alice").variables())
        .run()
        .ok();
    wait_until("the binding is in force", || doctor.run().code == Some(0));
    doctor
        .run()
        .says(&["list pods", "but not create deployments, get secrets"]);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_dead_rancher_key_is_named_whoever_notices() {
    let world = world();
    world.rancher.attach(Cluster::shared());
    let (key, proxy) = (world.rancher.key("ada"), world.rancher.proxy_url());
    world.rancher.revoke(&key);
    let doctor = world.kubecred("doctor").env("RANCHER_TOKEN_KEY", &key);
    for user in [
        exec_user("rancher"),
        exec_user(&format!("rancher --server {proxy}")),
        json!({"token": key}),
    ] {
        write_kubeconfig(&world, &proxy, user);
        for minor in [8, 15] {
            world.rancher.set_minor_version(minor);
            doctor.report().finds(&["error rancher-token-dead"]);
        }
    }
    let fix = paste(&world, &doctor.report().fix()).env("KUBECRED_PROMPT", "always");
    fix.input(&world.rancher.key("ada")).run().ok();
    assert_eq!(whoami(&world).run().ok(), "ada");

    write_kubeconfig(
        &world,
        &proxy,
        json!({"token": world.rancher.key("outsider")}),
    );
    doctor.report().finds(&["error forbidden"]);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn proxies_server_names_and_client_certificates_work_as_for_kubectl() {
    let world = world();
    let cluster = Cluster::shared();
    let leaf = cluster.ca.issue("grace");
    world.write(".kube/grace.key", leaf.key);
    let user = json!({"client-certificate-data": STANDARD.encode(leaf.certificate), "client-key": "grace.key"});
    for scheme in ["http", "socks5"] {
        let mut config = kubeconfig(
            &cluster.url.replace("127.0.0.1", "elsewhere.test"),
            cluster.ca,
            user.clone(),
        );
        config["clusters"][0]["cluster"]["proxy-url"] =
            format!("{scheme}://{}", proxy::start()).into();
        world.write(".kube/config", config.to_string());
        world
            .kubecred("doctor")
            .report()
            .finds(&["error certificate-invalid"])
            .says(&["lab.test"]);

        config["clusters"][0]["cluster"]["tls-server-name"] = "lab.test".into();
        world.write(".kube/config", config.to_string());
        assert_eq!(whoami(&world).run().ok(), "grace");
        assert_eq!(world.kubecred("doctor").report().user(), "grace");
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn what_kubectl_refuses_is_an_error_to_doctor_too() {
    let world = world();
    let cluster = Cluster::shared();
    let with = |key: &str, value: Value| {
        let mut user = exec_user(EKS);
        user["exec"][key] = value;
        user
    };
    let [one, other] = ["one", "other"].map(|name| cluster.ca.issue(name));
    let mixed = json!({"client-certificate-data": STANDARD.encode(one.certificate), "client-key-data": STANDARD.encode(other.key)});
    let (url, wrong_path) = (cluster.url.as_str(), format!("{}/wrong", cluster.url));
    for (server, user, finding) in [
        (
            url,
            with("args", json!(["eks", "--duration", 900])),
            "error kubeconfig-invalid",
        ),
        (
            url,
            with("env", json!({"A": "b"})),
            "error kubeconfig-invalid",
        ),
        (
            url,
            with("interactiveMode", "never".into()),
            "error kubeconfig-invalid",
        ),
        (
            url,
            with("interactiveMode", "Always".into()),
            "error plugin-failed",
        ),
        (url, mixed, "error setting-invalid"),
        (
            url.trim_start_matches("https://"),
            exec_user(EKS),
            "error kubeconfig-invalid",
        ),
        (&wrong_path, exec_user(EKS), "error server-unreachable"),
    ] {
        write_kubeconfig(&world, server, user);
        let [doctor, kubectl] = [world.kubecred("doctor"), whoami(&world)]
            .map(|it| it.envs(aws::user("alice").variables()));
        assert_ne!(kubectl.run().code, Some(0), "{finding}");
        doctor.report().finds(&[finding]);
    }
}
