//! ExecCredential, and the rules of output and failure.

use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::{eks, world};

const KEY: &str = "token-abcde:marker-secret";

fn any_token(world: &World) -> Cmd {
    world.kubecred("rancher").env("RANCHER_TOKEN_KEY", KEY)
}

fn version_of(command: &Cmd) -> String {
    let json = command.run().json();
    json["apiVersion"]
        .as_str()
        .unwrap()
        .replace("client.authentication.k8s.io/", "")
}

fn asking_for(version: &str) -> String {
    json!({"apiVersion": format!("client.authentication.k8s.io/{version}"), "spec": {}}).to_string()
        + "\n"
}

#[test]
fn the_reply_is_in_the_version_that_the_client_asks_for() {
    let world = world();
    for version in ["v1", "v1beta1", "v1alpha1"] {
        assert_eq!(
            version_of(&any_token(&world).env("KUBERNETES_EXEC_INFO", asking_for(version))),
            version
        );
    }
    for unhelpful in [
        "",
        "not json",
        "[]",
        r#"{"apiVersion":7}"#,
        &asking_for("v9"),
    ] {
        assert_eq!(
            version_of(&any_token(&world).env("KUBERNETES_EXEC_INFO", unhelpful)),
            "v1beta1"
        );
    }
}

#[test]
fn a_flag_beats_the_client_which_beats_the_variable() {
    let world = world();
    let with_variable = any_token(&world).env("KUBECRED_API_VERSION", "v1alpha1");
    assert_eq!(version_of(&with_variable), "v1alpha1");
    let with_client = with_variable.env("KUBERNETES_EXEC_INFO", asking_for("v1beta1"));
    assert_eq!(version_of(&with_client), "v1beta1");
    assert_eq!(
        version_of(&with_client.line("--api-version client.authentication.k8s.io/v1")),
        "v1"
    );
}

#[test]
fn token_only_prints_one_line() {
    let world = world();
    assert_eq!(
        any_token(&world).line("--token-only").run().ok(),
        format!("{KEY}\n")
    );
    assert_eq!(
        any_token(&world).env("KUBECRED_TOKEN_ONLY", "1").run().ok(),
        format!("{KEY}\n")
    );
    assert_eq!(
        any_token(&world)
            .env("KUBECRED_TOKEN_ONLY", "")
            .run()
            .token(),
        KEY
    );
}

#[test]
fn bad_arguments_exit_2_with_a_cause_and_a_hint() {
    let world = world();
    for (line, words) in [
        ("", "no command"),
        ("ranchr", "did you mean rancher"),
        ("eks", "missing --cluster-name"),
        ("eks --cluster-name", "needs a value"),
        ("eks --cluster-name lab --regoin x", "did you mean --region"),
        (
            "eks --cluster-name lab --external-id x",
            "missing --role-arn",
        ),
        ("eks --cluster-name lab --timeout soon", "is not a duration"),
        (
            "eks --cluster-name lab --api-version v2",
            "v1, v1beta1 or v1alpha1",
        ),
        ("aks --login magic", "azurecli"),
        (
            "rancher --token-file a --token-env B",
            "cannot be used with",
        ),
    ] {
        world.kubecred(line).run().fails(2, &[words]);
    }
    any_token(&world)
        .env("KUBECRED_TIMEOUT", "0")
        .run()
        .fails(2, &["KUBECRED_TIMEOUT"]);
}

#[test]
fn a_secret_in_the_wrong_place_is_not_repeated() {
    let world = world();
    for line in [
        "",
        "rancher",
        "rancher --token-env",
        "rancher --token-file",
        "rancher --key",
        "rancher --server",
        "aks --login",
        "eks",
    ] {
        world.kubecred(line).arg(KEY).run().fails(2, &[]);
    }
    world
        .kubecred(&format!("rancher --token={KEY}"))
        .run()
        .fails(2, &["'--token'"]);
}

#[test]
fn an_empty_value_never_means_the_default() {
    let world = world();
    for flag in ["--cluster-name", "--role-arn", "--profile", "--region"] {
        eks(&world, flag)
            .arg("")
            .run()
            .fails(2, &[&format!("{flag} is empty"), "Terraform"]);
        eks(&world, &format!("{flag}="))
            .run()
            .fails(2, &[&format!("{flag} is empty")]);
    }
    for flag in ["--client-id", "--tenant-id", "--server-id"] {
        world
            .kubecred("aks --login msi")
            .args([flag, " "])
            .run()
            .fails(2, &[flag]);
    }
}

#[test]
fn the_last_failure_is_kept() {
    let world = world();
    let last = || {
        serde_json::from_str::<Value>(&world.read(".cache/kubecred/kubecred-last-failure.json"))
            .unwrap()
    };
    world
        .kubecred("eks --cluster-name")
        .arg("")
        .run()
        .fails(2, &[]);
    assert_eq!(
        (&last()["exit_code"], &last()["message"]),
        (&json!(2), &json!("--cluster-name is empty"))
    );
    world.kubecred("rancher").run().fails(3, &[]);
    assert_eq!(
        (&last()["exit_code"], &last()["command"]),
        (&json!(3), &json!("rancher"))
    );
}

#[test]
fn completions_know_the_flags() {
    let world = world();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            world
                .kubecred("completions")
                .arg(shell)
                .run()
                .ok()
                .contains("cluster-name")
        );
    }
}

#[test]
fn a_typo_gets_a_helpful_hint() {
    let world = world();
    for (line, words) in [
        ("expotr terraform", "did you mean export?"),
        (
            "eks --cluster-name lab --no-cache true",
            "kubecred eks --help",
        ),
        ("aks logout --verbose", "kubecred aks logout --help"),
        ("export terraform --helm-version 4", "'4' is not a value"),
    ] {
        world.kubecred(line).run().fails(2, &[words]);
    }
    for dialect in [
        "eks get-token",
        "token",
        "get-token",
        "convert-kubeconfig",
        "aws",
        "azure",
    ] {
        let help = world.kubecred(dialect).arg("--help").run();
        let example = help.ok().lines().next().unwrap();
        assert!(
            example.starts_with("Example: ") && example.contains(dialect),
            "{example}"
        );
    }
}
