//! doctor's fixes are pasted into a shell. None may fail, lose a credential, or break another context.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::{Cluster, kubeconfig};
use kubecred_lab::pki::Ca;
use kubecred_lab::{World, aws, azure, programs};
use serde_json::{Value, json};

use crate::{exec_user, paste, whoami, world, write_kubeconfig};

const EKS: &str = "eks --cluster-name lab --region eu-west-1";

/// All that is in the files of `~/.kube`.
fn kube_folder(world: &World) -> String {
    let files = fs::read_dir(world.path(".kube")).unwrap();
    (files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok())).collect()
}

fn beside_exec(key: &str, value: Value) -> Value {
    let mut user = exec_user(EKS);
    user[key] = value;
    user
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_fix_that_removes_a_credential_keeps_a_copy_and_says_that_the_identity_changes() {
    let url = &Cluster::shared().url;
    let provider = json!({"name": "oidc", "config": {"refresh-token": "marker-precious"}});
    for (server, user) in [
        (url.clone(), beside_exec("token", "marker-precious".into())),
        (url.clone(), beside_exec("auth-provider", provider)),
        (
            url.replace("://", "://ada:marker-precious@"),
            exec_user(EKS),
        ),
    ] {
        let world = world();
        write_kubeconfig(&world, &server, user);
        let report = world.kubecred("doctor").report();
        let fix = report.says(&["may be another identity"]).fix();
        paste(&world, &fix).run().ok();
        assert!(
            !world.read(".kube/config").contains("marker-precious"),
            "{fix}"
        );
        assert!(kube_folder(&world).contains("marker-precious"), "{fix}");
        let kubectl = whoami(&world).envs(aws::user("alice").variables());
        assert_eq!(kubectl.run().ok(), aws::user("alice").arn);
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_fix_keeps_a_copy_exactly_if_kubectl_would_drop_a_part_of_the_file() {
    let Cluster { url, ca, .. } = Cluster::shared();
    let mut user = exec_user(EKS);
    user["exec"]["apiVersion"] = "client.authentication.k8s.io/v1alpha1".into();
    let config = kubeconfig(url, ca, user);
    let line = |(key, value)| format!("{key}: {value}\n");
    let plain: String = config.as_object().unwrap().iter().map(line).collect();
    let other = "users: [{name: other, user: {token: marker-precious}}]\n";
    for text in [
        plain.clone(),
        format!("{plain}# token: marker-precious\n"),
        plain.replace(r#""exec":"#, r#""Token":"marker-precious","exec":"#),
        format!("{other}{plain}"),
        format!("{plain}---\n{other}"),
    ] {
        let world = world();
        world.write(".kube/config", &text);
        let keys = aws::user("alice").variables();
        let fix = world.kubecred("doctor").envs(keys.clone()).report().fix();
        paste(&world, &fix).run().ok();
        assert!(!world.read(".kube/config").contains("marker-precious"));
        assert_eq!(kube_folder(&world).contains(&text), text != plain, "{fix}");
        whoami(&world).envs(keys).run().ok();
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_fix_that_needs_something_else_first_does_nothing_when_it_is_pasted() {
    let Cluster { url, ca, .. } = Cluster::shared();
    let other_audience = azure::access_token(azure::APP, azure::TENANT, azure::OTHER_SERVER, 600);
    let mut odd_name = kubeconfig(url, ca, beside_exec("token", "marker-it".into()));
    odd_name["users"][0]["name"] = "ci.token.lab".into();
    odd_name["contexts"][0]["context"]["user"] = "ci.token.lab".into();
    let mut with_a_tab = odd_name.clone();
    with_a_tab["users"][0]["name"] = "ci\tlab".into();
    with_a_tab["users"][0]["user"] = exec_user(EKS);
    with_a_tab["users"][0]["user"]["exec"]["interactiveMode"] = "Always".into();
    with_a_tab["contexts"][0]["context"]["user"] = "ci\tlab".into();
    for (config, finding) in [
        (with_a_tab, "control character"),
        (
            kubeconfig(url, &Ca::new("other"), exec_user(EKS)),
            "ca-mismatch",
        ),
        (kubeconfig(url, ca, exec_user(EKS)), "forbidden"),
        (
            kubeconfig(url, ca, json!({"token": other_audience})),
            "aks-server-id",
        ),
        (
            kubeconfig(url, ca, json!({"auth-provider": {"name": "azure"}})),
            "kubeconfig-invalid",
        ),
        (odd_name, "exec-shadowed"),
    ] {
        let world = world();
        world.write(".kube/config", config.to_string());
        let keys = aws::user("powerlesspaster").variables();
        let report = world.kubecred("doctor").envs(keys.clone()).report();
        let fix = report.says(&[finding]).fix();
        assert_eq!(paste(&world, &fix).envs(keys).run().ok(), "", "{fix}");
        assert_eq!(kube_folder(&world), config.to_string(), "{fix}");
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_fix_for_one_cluster_leaves_a_user_alone_that_another_cluster_has() {
    let world = world();
    let Cluster { url, ca, .. } = Cluster::shared();
    let arn = "arn:aws:eks:eu-west-1:111122223333:cluster/second";
    let mut config = kubeconfig(url, ca, exec_user(EKS));
    let second = json!({"name": arn, "cluster": config["clusters"][0]["cluster"]});
    config["clusters"].as_array_mut().unwrap().push(second);
    let second = json!({"name": "second", "context": {"cluster": arn, "user": "lab"}});
    config["contexts"].as_array_mut().unwrap().push(second);
    world.write(".kube/config", config.to_string());
    let keys = aws::user("alice").variables();
    let report = world
        .kubecred("doctor --context second")
        .envs(keys.clone())
        .report();
    paste(
        &world,
        &report.says(&["eks-cluster-name", "a copy of it"]).fix(),
    )
    .run()
    .ok();
    whoami(&world).envs(keys).run().ok();
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_new_rancher_key_replaces_neither_the_refused_one_nor_a_stored_one() {
    let world = world();
    let rancher = &world.rancher;
    rancher.attach(Cluster::shared());
    let stored = rancher.key("grace");
    let login = world
        .kubecred("rancher login --token-stdin --server")
        .arg(&rancher.url);
    login.input(&stored).run().ok();
    let refused = rancher.key("ada");
    rancher.revoke(&refused);
    // It is not the default file, and only it has Rancher's CA.
    let config = kubeconfig(
        &rancher.proxy_url(),
        Cluster::shared().ca,
        json!({"token": refused}),
    );
    world.write("elsewhere/it's here", config.to_string());
    let with_the_file = |it: kubecred_lab::Cmd| {
        it.args(["--kubeconfig", "elsewhere/it's here"])
            .without("SSL_CERT_FILE")
    };

    let report = with_the_file(world.kubecred("doctor")).report();
    let fix = report.finds(&["error rancher-token-dead"]).fix();
    let shell = paste(&world, &fix).env("KUBECRED_PROMPT", "always");
    shell
        .without("SSL_CERT_FILE")
        .input(&rancher.key("ada"))
        .run()
        .ok();
    assert_eq!(with_the_file(whoami(&world)).run().ok(), "ada");
    assert!(world.read("elsewhere/it's here").contains(&refused));
    let default_key = world.kubecred("rancher --server").arg(&rancher.url);
    assert_eq!(default_key.run().token(), stored);
}

#[test]
#[ignore = "needs the AWS CLI, kubectl and an API server"]
fn the_profile_wins_and_the_exported_keys_stay() {
    for (command, args) in [
        (
            programs::find("aws"),
            "--region eu-west-1 eks get-token --cluster-name lab",
        ),
        ("kubecred".into(), "token -i lab"),
    ] {
        let world = world();
        world.write(
            ".aws/credentials",
            format!("[prod]\n{}", aws::user("bob").ini()),
        );
        let mut user = exec_user(args);
        user["exec"]["command"] = json!(command);
        user["exec"]["env"] = json!([{"name": "AWS_PROFILE", "value": "prod"}]);
        write_kubeconfig(&world, &Cluster::shared().url, user);
        // With an endpoint set, the AWS CLI would put it in the token.
        let in_the_shell = |it: kubecred_lab::Cmd| {
            it.without("AWS_ENDPOINT_URL_STS")
                .envs(aws::user("alice").variables())
        };
        let report = in_the_shell(world.kubecred("doctor")).report();
        let script = report.says(&["signs as prod"]).fix() + "echo $AWS_ACCESS_KEY_ID";
        in_the_shell(paste(&world, &script))
            .run()
            .says(&["AKIAALICE"]);
        assert_eq!(
            in_the_shell(whoami(&world)).run().ok(),
            aws::user("bob").arn
        );
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn rights_for_consuls_reviewer_are_given_in_its_cluster_and_not_in_the_current_one() {
    let world = world();
    let cluster = Cluster::shared();
    let admin = json!({"token": kubecred_lab::cluster::ADMIN_TOKEN});
    let mut config = kubeconfig(&cluster.url, cluster.ca, admin);
    let other = json!({"server": "https://127.0.0.1:9", "certificate-authority-data": STANDARD.encode(Ca::new("other").pem())});
    let other = json!({"name": "other", "cluster": other});
    config["clusters"].as_array_mut().unwrap().push(other);
    let other = json!({"name": "a", "context": {"cluster": "other", "user": "lab"}});
    config["contexts"].as_array_mut().unwrap().push(other);
    config["current-context"] = "a".into();
    let token = cluster.service_account_token("pasted-reviewer");
    let method =
        json!({"Host": cluster.url, "CACert": cluster.ca.pem(), "ServiceAccountJWT": token});
    world.write("method.json", method.to_string());
    let doctor = world.kubecred("doctor --consul method.json");

    let without_a_context = doctor.report().says(&["--context=CLIENT-CLUSTER"]).fix();
    assert!(without_a_context.lines().all(|line| line.starts_with('#')));
    world.write(".kube/config", config.to_string());
    paste(&world, &doctor.report().fix()).run().ok();
    kubecred_lab::wait_until("the bindings are in force", || doctor.run().code == Some(0));
}

fn use_the_aws_cli(world: &World, flags: &str) {
    let mut user =
        exec_user(format!("--region eu-west-1 eks get-token --cluster-name lab {flags}").trim());
    user["exec"]["command"] = json!(programs::find("aws"));
    write_kubeconfig(world, &Cluster::shared().url, user);
}

#[test]
#[ignore = "needs the AWS CLI, kubectl and an API server"]
fn the_aws_clis_output_format_is_named_and_either_fix_cures_it() {
    let profile = format!("[default]\noutput = text\n{}", aws::user("alice").ini());
    for (flags, cause, cure) in [
        ("", "output in the AWS profile", "kubectl"),
        ("", "is text", "kubecred convert"),
        ("--output table", "--output is table", "kubectl"),
    ] {
        let world = world();
        world.write(".aws/config", &profile);
        use_the_aws_cli(&world, flags);
        let report = world.kubecred("doctor").report();
        let fix = report.finds(&["error plugin-failed"]).says(&[cause]).fix();
        let line = fix.lines().find(|line| line.starts_with(cure));
        paste(&world, line.unwrap()).run().ok();
        let kubectl = whoami(&world).without("AWS_ENDPOINT_URL_STS");
        assert_eq!(kubectl.run().ok(), aws::user("alice").arn);
    }
}

#[test]
#[ignore = "needs the AWS CLI and an API server"]
fn convert_is_no_fix_where_kubecred_fails_too_but_its_error_is_shown() {
    let world = world();
    world.write(
        ".aws/config",
        format!("[dev]\n{}", aws::user("alice").ini()),
    );
    use_the_aws_cli(&world, "--profile dev");
    let report = world.kubecred("doctor").report();
    let fix = report
        .finds(&["error plugin-failed", "info convertible"])
        .fix();
    assert!(
        fix.contains("write [profile dev]") && !fix.contains("convert"),
        "{fix}"
    );
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_command_that_expects_a_shell_works_after_the_fix() {
    for (command, args) in [
        ("aws-vault exec ops -- kubecred", EKS),
        ("AWS_REGION=eu-west-1 kubecred eks", "--cluster-name lab"),
        ("~/bin/plugin", EKS),
        ("unmarked", EKS),
    ] {
        let world = world();
        world.script("aws-vault", "shift 3; exec \"$@\"");
        world.script("plugin", "exec kubecred \"$@\"");
        let unmarked = world.script("unmarked", "exec kubecred \"$@\"");
        world.command("chmod").arg("-x").arg(unmarked).run().ok();
        let mut user = exec_user(args);
        user["exec"]["command"] = command.into();
        write_kubeconfig(&world, &Cluster::shared().url, user);
        let fix = world
            .kubecred("doctor")
            .report()
            .finds(&["error command-missing"])
            .fix();
        paste(&world, &fix).run().ok();
        let kubectl = whoami(&world).envs(aws::user("alice").variables());
        assert_eq!(kubectl.run().ok(), aws::user("alice").arn, "{fix}");
    }
}
