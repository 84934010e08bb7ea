//! `kubecred export` for many clusters, and for clusters that Terraform manages.

use kubecred_lab::{Run, World};
use serde_json::{Value, json};

use crate::doctor::plugin;
use crate::world;

const RANCHER: &str = "https://127.0.0.1:9/k8s/clusters";

/// A world whose kubeconfig has a context of each name, for this server and user.
fn with_contexts(contexts: &[(&str, &str, Value)]) -> World {
    let list = |kind: &str, pick: &dyn Fn(&str, &str, &Value) -> Value| -> Value {
        let item = |(name, server, user): &(&str, &str, Value)| json!({"name": name, kind: pick(name, server, user)});
        contexts.iter().map(item).collect()
    };
    let config = json!({
        "current-context": contexts[0].0,
        "clusters": list("cluster", &|_, server, _| json!({"server": server})),
        "users": list("user", &|_, _, user| user.clone()),
        "contexts": list("context", &|name, _, _| json!({"cluster": name, "user": name})),
    });
    let world = world();
    world.write(".kube/config", config.to_string());
    world
}

fn eks_user(cluster: &str) -> Value {
    plugin("aws", &["eks", "get-token", "--cluster-name", cluster])
}

fn rancher_user(secret: &str) -> Value {
    json!({"token": format!("token-abcde:marker-{secret}")})
}

fn documents(run: &Run) -> Vec<Value> {
    let parse = |text| serde_saphyr::from_str(text).unwrap();
    run.stdout.split("---\n").map(parse).collect()
}

fn names(run: &Run) -> Vec<String> {
    let name = |it: &Value| it["metadata"]["name"].as_str().unwrap().to_owned();
    documents(run).iter().map(name).collect()
}

#[test]
fn all_prints_each_cluster_once_and_each_key_once() {
    let world = with_contexts(&[
        ("aks", "https://aks.test", plugin("kubecred", &["aks"])),
        ("eks", "https://eks.test", eks_user("one")),
        ("eks-web", "https://eks.test/", eks_user("one")),
        ("gke", "https://gke.test", plugin("kubecred", &["gke"])),
        ("r1", &format!("{RANCHER}/c-aaaaa"), rancher_user("key")),
        ("r2", &format!("{RANCHER}/c-bbbbb"), rancher_user("key")),
    ]);
    let export = world.kubecred("export argocd --all --pod-identity --label env=prod");
    let run = export.run();
    let clusters = ["aks", "eks", "gke", "r1", "r2"].map(|it| format!("cluster-{it}"));
    assert!(!run.ok().contains("marker-"));
    assert_eq!(names(&run), clusters);
    assert!(
        documents(&run)
            .iter()
            .all(|it| it["metadata"]["labels"]["env"] == "prod")
    );
    run.says(&["left out eks-web: eks has the same server and user"]);
    assert_eq!(run.stderr.matches("need a Rancher key").count(), 1);
    assert_eq!(
        names(&export.line("--include-secrets").run())[5..],
        ["rancher-token-127-0-0-1-9"]
    );
}

#[test]
fn all_goes_on_past_a_context_that_it_cannot_export_and_then_fails() {
    let world = with_contexts(&[
        ("admin", "https://eks.test", eks_user("one")),
        (
            "kind",
            "https://kind.test",
            json!({"token": "marker-local"}),
        ),
        ("r1", &format!("{RANCHER}/c-aaaaa"), rancher_user("first")),
        ("r2", &format!("{RANCHER}/c-bbbbb"), rancher_user("second")),
        ("viewer", "https://eks.test", eks_user("other")),
    ]);
    let run = world
        .kubecred("export argocd --all --pod-identity --include-secrets")
        .run();
    assert_eq!(run.code, Some(3));
    assert_eq!(
        names(&run),
        ["cluster-admin", "cluster-r1", "rancher-token-127-0-0-1-9"]
    );
    run.says(&[
        "left out kind: ",
        "left out r2: its key differs",
        "left out viewer: admin has",
    ]);
    assert!(!run.stderr.contains("marker-") && !run.stdout.contains("marker-second"));
    for line in ["--context admin argocd --all", "argocd --all --name one"] {
        world
            .kubecred("export")
            .line(line)
            .run()
            .fails(2, &["cannot be used with"]);
    }
}

#[test]
#[rustfmt::skip]
fn all_never_sends_one_servers_key_to_another() {
    let at = |host: &str| format!("https://{host}/k8s/clusters/c-aaaaa");
    let world = with_contexts(&[
        ("a1", &at("rancher-a.test"), rancher_user("a")),
        ("a2", &at("rancher-a.test").replace("aaaaa", "bbbbb"), rancher_user("a")),
        // Its variable has the same name.
        ("b", &at("rancher.a.test"), rancher_user("b")),
        ("c", &at("other.test"), rancher_user("c")),
        ("oidc", "https://oidc.test", plugin("kubecred", &["oidc", "--token-env", "JWT"])),
    ]);
    let run = world.kubecred("export argocd --all --token-file /run/key").run();
    assert_eq!((run.code, names(&run)), (Some(3), vec!["cluster-a1".into(), "cluster-a2".into()]));
    run.says(&["left out c: the token in /run/key is for a1", "left out oidc: the token in"]);

    let run = world.kubecred("export argocd --all").run();
    assert_eq!(names(&run), ["cluster-a1", "cluster-a2", "cluster-c"]);
    run.says(&["left out b: the token in RANCHER_TOKEN_RANCHER_A_TEST is for a1"]);
}

#[test]
fn a_user_that_another_file_hides_is_not_exported_in_silence() {
    let world = world();
    for name in ["one", "two"] {
        let config = json!({
            "clusters": [{"name": name, "cluster": {"server": format!("https://{name}.test")}}],
            "users": [{"name": "me", "user": eks_user(name)}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}}],
        });
        world.write(name, config.to_string());
    }
    let export = |line| {
        world
            .kubecred(line)
            .env_list("KUBECONFIG", &["one", "two"])
            .run()
    };
    let hidden = "the user \"me\" in two is hidden";
    let run = export("export argocd --all --pod-identity");
    assert_eq!(
        (run.code, names(&run)),
        (Some(3), vec!["cluster-one".into()])
    );
    run.says(&[hidden]);
    export("export terraform --context two")
        .says(&[hidden])
        .ok();
    assert_eq!(export("export terraform --context one").stderr, "");
}

#[test]
fn a_role_or_a_namespace_that_cannot_work_is_refused() {
    let world = with_contexts(&[("eks", "https://eks.test", eks_user("one"))]);
    for (flags, words) in [
        ("--role-arn argocd", "is not a role's ARN"),
        ("--pod-identity --namespace Argo_CD", "--namespace is not"),
    ] {
        let export = world.kubecred("export argocd").line(flags);
        export.run().fails(2, &[words]);
    }
}

#[test]
fn a_name_labels_and_the_config_stay_text_and_the_config_has_lines() {
    let odd = "a\u{85}\u{2028}é😀 #b";
    let mut user = plugin("kubecred", &["aks", "--login", "spn", "--client-id", "app"]);
    user["exec"]["env"] = json!([{"name": "AZURE_CLIENT_SECRET", "value": "ODD"}]);
    let world = with_contexts(&[("it", "https://aks.test", user)]);
    let escaped = r"a\u0085\u2028é😀 #b";
    world.write(
        ".kube/config",
        world.read(".kube/config").replace("ODD", escaped),
    );
    let export = world.kubecred("export argocd --include-secrets");
    let labelled = export
        .clone()
        .line("--label example.com/on=yes --label tier=1 --label spare=");
    let run = labelled.args(["--name", "Prod: EU"]).run();
    assert!(
        run.ok()
            .contains("  config: |\n    {\n      \"execProviderConfig\": {\n")
    );

    let secret = &documents(&run)[0];
    assert_eq!(secret["stringData"]["name"], "Prod: EU");
    assert!(names(&run)[0].starts_with("cluster-prod-eu-"));
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "example.com/on": "yes", "tier": "1", "spare": ""});
    assert_eq!(secret["metadata"]["labels"], labels);
    let config: Value =
        serde_json::from_str(secret["stringData"]["config"].as_str().unwrap()).unwrap();
    assert_eq!(
        config["execProviderConfig"]["env"]["AZURE_CLIENT_SECRET"],
        odd
    );

    let too_long = format!("a={}", "b".repeat(64));
    for label in [
        "env",
        "=a",
        "a=b c",
        "a/b/c=d",
        "Example.com/a=b",
        "a=-",
        &too_long,
        "argocd.argoproj.io/secret-type=repository",
    ] {
        export
            .clone()
            .args(["--label", label])
            .run()
            .fails(2, &["--label"]);
    }
}

#[test]
#[rustfmt::skip]
fn from_refers_to_each_clouds_own_attributes() {
    let world = with_contexts(&[
        ("aks", "https://aks.test", plugin("kubecred", &["aks"])),
        ("eks", "https://eks.test", eks_user("one")),
        ("gke", "https://gke.test", plugin("kubecred", &["gke"])),
        ("rancher", &format!("{RANCHER}/c-aaaaa"), rancher_user("key")),
    ]);
    let export = |context: &str, address: &str| world.kubecred("export terraform").args(["--context", context, "--from", address]).run();
    for (context, address, host, authority) in [
        ("eks", "aws_eks_cluster.it", "IT.endpoint", "base64decode(IT.certificate_authority[0].data)"),
        ("aks", "data.azurerm_kubernetes_cluster.it[0]", "IT.kube_config[0].host", "base64decode(IT.kube_config[0].cluster_ca_certificate)"),
        ("gke", r#"google_container_cluster.it["eu.1"]"#, r#""https://${IT.endpoint}""#, "base64decode(IT.master_auth[0].cluster_ca_certificate)"),
        ("rancher", "rancher2_cluster_v2.it", r#""https://127.0.0.1:9/k8s/clusters/${IT.cluster_v1_id}""#, "\"kubecred\""),
    ] {
        let run = export(context, address);
        for expression in [host, authority] {
            // Once for each of the two providers.
            assert_eq!(run.ok().matches(&format!("= {}\n", expression.replace("IT", address))).count(), 2, "{run:#?}");
        }
        assert!(!run.ok().contains(".test"));
        hcl::parse(run.ok()).unwrap();
    }
    for (address, words) in [
        ("azurerm_kubernetes_cluster.it", "tokens are for eks"),
        ("module.eks", "names a module"),
        ("data.aws_eks_cluster_auth.it", "not the address of a cluster"),
        ("aws_eks_cluster", "TYPE.NAME"),
        ("aws_eks_cluster.it.endpoint", "TYPE.NAME"),
        (r#"aws_eks_cluster.it["${file("a")}"]"#, "TYPE.NAME"),
    ] {
        export("eks", address).fails(2, &[words]);
    }
}
