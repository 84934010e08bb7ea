//! `kubecred export`: what it asks for, and what it keeps to itself.

use kubecred_lab::{Cmd, MARKER, aws};
use serde_json::Value;

use crate::convert::{ORIGINAL, with_kubeconfig};

fn argos_exec(command: &Cmd) -> Value {
    let secret: Value =
        serde_saphyr::from_str(command.run().ok().split("---\n").next().unwrap()).unwrap();
    assert_eq!(
        secret["metadata"]["labels"]["argocd.argoproj.io/secret-type"],
        "cluster"
    );
    serde_json::from_str::<Value>(secret["stringData"]["config"].as_str().unwrap()).unwrap()["execProviderConfig"].clone()
}

pub(crate) fn argos_args(command: &Cmd) -> String {
    serde_json::from_value::<Vec<String>>(argos_exec(command)["args"].clone())
        .unwrap()
        .join(" ")
}

#[test]
fn secrets_are_printed_only_with_include_secrets() {
    let world = with_kubeconfig();
    for _ in ["before convert", "after"] {
        for line in [
            "terraform --context spn",
            "argocd --context spn",
            "terraform --context rancher",
            "argocd --context rancher",
        ] {
            let run = world.kubecred("export").line(line).run();
            assert!(
                !run.ok().contains(MARKER) && !run.stderr.contains(MARKER),
                "{run:#?}"
            );
        }
        world
            .kubecred("export terraform --context spn")
            .run()
            .says(&["left out the secret in --client-secret, AZURE_PASSWORD"]);
        world
            .kubecred("export terraform --context spn --include-secrets")
            .run()
            .says(&["marker-secret"]);
        let with_key = world
            .kubecred("export argocd --context rancher --include-secrets")
            .run();
        let (cluster, key) = with_key.ok().split_once("---\n").unwrap();
        assert!(
            !cluster.contains(MARKER)
                && key.contains("RANCHER_TOKEN_127_0_0_1_9: kubeconfig-u-abcde:marker-key")
        );
        world.kubecred("convert").run().ok();
    }
}

#[test]
fn argo_uses_the_pods_identity_only_when_asked_to() {
    let world = with_kubeconfig();
    let (eks, aks) = (
        world.kubecred("export argocd"),
        world.kubecred("export argocd --context aks"),
    );
    eks.run()
        .fails(2, &["AWS profile", "--role-arn or --pod-identity"]);
    aks.run().fails(2, &["--login or --pod-identity"]);
    aks.clone()
        .line("--login azurecli")
        .run()
        .fails(2, &["a pod cannot"]);

    let (start, role) = (
        "eks --cluster-name lab --region eu-west-1",
        aws::role_arn("deployer"),
    );
    assert_eq!(
        argos_args(&eks.clone().args(["--role-arn", &role])),
        format!("{start} --role-arn {role}")
    );
    let as_the_pod = eks.line("--pod-identity");
    assert_eq!(
        (
            argos_args(&as_the_pod),
            argos_exec(&as_the_pod)["env"].clone()
        ),
        (start.into(), Value::Null)
    );
    assert!(
        argos_args(&aks.line("--pod-identity"))
            .starts_with("aks --login workloadidentity --server-id 6dae")
    );
    assert_eq!(
        argos_args(&world.kubecred("export argocd --context spn")),
        "aks --login spn --server-id s --tenant-id lab.test --client-id app"
    );
    assert_eq!(
        argos_args(&world.kubecred("export argocd --context rancher --token-file /run/key")),
        "rancher --server https://127.0.0.1:9/k8s/clusters/c-m-12345678 --token-file /run/key"
    );
}

#[test]
fn consul_gets_this_clusters_own_address_and_never_a_proxys() {
    let world = with_kubeconfig();
    world.kubecred("export consul").run().says(&[
        "cannot use an exec plugin",
        "k8sAuthMethodHost",
        "ab.gr7.eu-west-1",
        "BEGIN CERTIFICATE",
    ]);
    world
        .kubecred("export consul --context rancher")
        .run()
        .fails(3, &["Rancher's proxy"]);
}

#[test]
fn argo_gets_the_principal_that_the_stanza_really_uses() {
    let world = with_kubeconfig();
    let with = |flag: &str, variable: &str| {
        let text = ORIGINAL
            .replace("-lspn,", &format!("-lspn, {flag},"))
            .replace("{name: AZURE_PASSWORD, value: marker-password}", variable);
        world.write(".kube/config", text);
        world.kubecred("export argocd --context spn")
    };
    assert!(
        argos_args(&with(
            "--disable-environment-override",
            "{name: AZURE_CLIENT_ID, value: env}"
        ))
        .ends_with("--client-id app")
    );
    assert!(
        argos_args(&with(
            "--use-azurerm-env-vars",
            "{name: ARM_CLIENT_ID, value: arm}"
        ))
        .ends_with("--client-id arm")
    );
    with(
        "-v1",
        "{name: AZURE_CLIENT_CERTIFICATE_PATH, value: /home/me.pem}",
    )
    .run()
    .fails(2, &["this computer"]);

    with(
        "-v1",
        "{name: HTTPS_PROXY, value: 'me:marker-password@127.0.0.1:9'}",
    );
    assert!(
        !world
            .kubecred("export terraform --context spn")
            .run()
            .ok()
            .contains(MARKER)
    );
}

#[test]
fn what_would_arrive_as_another_identity_is_refused_by_name() {
    let world = with_kubeconfig();
    let as_another = |key: &str| {
        ORIGINAL.replace(
            "- name: spn\n  user:\n",
            &format!("- name: spn\n  user:\n    {key}\n"),
        )
    };
    for (text, words) in [
        (as_another("as: read-only"), "`as`"),
        (as_another("as-groups: [viewers]"), "`as-groups`"),
        (as_another("as-uid: '1'"), "`as-uid`"),
        (
            as_another("as-user-extra: {scope: [view]}"),
            "`as-user-extra`",
        ),
        (
            ORIGINAL.replace("https://ab.", "https://admin:marker/pass@ab."),
            "has a user name in it",
        ),
    ] {
        world.write(".kube/config", text);
        for line in ["terraform", "argocd", "terraform --include-secrets"] {
            let export = world.kubecred("export --context spn").line(line);
            export.run().fails(3, &[words]);
        }
    }
}

#[test]
fn a_value_that_may_be_a_secret_and_may_choose_the_identity_becomes_a_variable() {
    let world = with_kubeconfig();
    let text = ORIGINAL.replace(
        "{name: AWS_PROFILE, value: dev}",
        "{name: VAULT_ROLE, value: marker-role}",
    );
    world.write(".kube/config", text);
    let run = world.kubecred("export terraform --alias prod").run();
    run.says(&[
        "variable \"prod_vault_role\" {",
        "\"VAULT_ROLE\" = var.prod_vault_role",
        "set the Terraform variable prod_vault_role",
    ]);
    assert!(!run.ok().contains(MARKER) && !run.ok().contains("default"));
}
