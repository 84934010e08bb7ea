//! A marker is planted in each place where a secret could stand, and must turn up nowhere else.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::{Response, Server};
use kubecred_lab::{Cmd, MARKER, World, azure, jwt_with};
use serde_json::{Value, json};

use crate::convert::CONFIG;
use crate::doctor::plugin;
use crate::world;

const SECRET: &str = "marker-8Q~aBcDeFgHiJkLmNoPqRsTuVwXyZ";
const SPN: &str = "get-token -l spn --server-id s --client-id app --tenant-id lab.test";
const EKS: &str = "eks get-token --cluster-name lab --region eu-west-1";

fn running(line: &str) -> Value {
    let line = line.replace("SECRET_HERE", SECRET);
    let words: Vec<_> = line.split(' ').collect();
    plugin(words[0], &words[1..])
}

fn with_variable(line: &str, name: &str, value: &str) -> Value {
    let mut user = running(line);
    user["exec"]["env"] = json!([{"name": name, "value": value}]);
    user
}

fn text_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|it| text_under(&it.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned(),
    }
}

#[track_caller]
fn assert_no_leak(world: &World, command: &Cmd) {
    let run = command.run();
    let files = text_under(&world.cache()) + &text_under(&world.data());
    let text = [run.stdout.as_str(), &run.stderr, &files].concat();
    // Argo CD's Secret has parts in base64.
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    let decoded: Vec<_> = words
        .filter_map(|word| STANDARD.decode(word).ok())
        .flatten()
        .collect();
    let is_leaked = text.contains(MARKER) || String::from_utf8_lossy(&decoded).contains(MARKER);
    assert!(
        !is_leaked && !text.contains("internal fault"),
        "{run:#?}\n{files}"
    );
}

#[track_caller]
fn assert_kubeconfig_keeps_its_secret(world: &World, config: &Value) {
    let text = config.to_string();
    world.write(CONFIG, &text);
    for line in [
        "convert --dry-run",
        "convert --dry-run --login msi",
        "export terraform",
        "export argocd",
        "export argocd --pod-identity",
        "export consul",
        "doctor",
        "doctor -o json",
    ] {
        assert_no_leak(world, &world.kubecred(line).env("KUBECRED_TIMEOUT", "2s"));
    }
}

fn refusing_server() -> Server {
    Server::https(|request| {
        Response::text(
            401,
            request
                .header("authorization")
                .unwrap_or_default()
                .to_owned(),
        )
    })
}

#[test]
fn no_secret_of_a_user_is_repeated() {
    let (world, server) = (world(), refusing_server());
    let token = jwt_with(&json!({"tid": "lab.test", "aud": "other"}));
    let credential =
        json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "status": {"token": token}});
    world.script("oidc-kubelogin", &format!("echo '{credential}'"));
    world.script("tells-all", "echo \"$@\" $ANYTHING >&2; exit 1");
    let with_password = format!("https://me:{SECRET}@127.0.0.1:9/");
    let (spn, eks) = (format!("kubelogin {SPN}"), format!("aws {EKS}"));
    let mut unknown_keys = running(&eks);
    unknown_keys["newKey"] = SECRET.into();
    unknown_keys["exec"]["newKey"] = json!([SECRET]);
    let with_hint = |line: &str, hint: &str| {
        let mut user = running(line);
        user["exec"]["installHint"] = hint.into();
        user
    };
    let download = format!("get it: curl -u bob:{SECRET} https://art.example/x");
    let azure = json!({"apiserver-id": "s", "client-id": "c", "tenant-id": "t", "refresh-token": SECRET, "new": SECRET});
    for user in [
        running("oidc-kubelogin get-token --oidc-issuer-url=x --oidc-client-secret=SECRET_HERE"),
        running("oidc-kubelogin get-token --server-id s --new-flag SECRET_HERE"),
        running("tells-all SECRET_HERE"),
        running("tells-all -pSECRET_HERE"),
        with_variable("tells-all", "ANYTHING", SECRET),
        plugin(
            &format!("kubelogin get-token --client-secret {SECRET}"),
            &[],
        ),
        plugin(&format!("TOKEN={SECRET} plugin"), &[]),
        running(&format!("{spn} --client-secret=SECRET_HERE")),
        running(&format!("{spn} SECRET_HERE")),
        running(&format!("{spn} --client-certificate SECRET_HERE")),
        running(&format!(
            "kubecred {SPN} --federated-token-file SECRET_HERE -l workloadidentity"
        )),
        running(&format!("{spn} --authority-host {with_password}")),
        running(&format!("{eks} --endpoint-url {with_password}")),
        running(&format!("env ANYTHING=SECRET_HERE {eks}")),
        running(&format!(
            "aws-vault exec dev --mfa-token SECRET_HERE -- {eks}"
        )),
        running("kubecred rancher --server https://me:SECRET_HERE@127.0.0.1:9"),
        running("kubecred rancher --token-file token-a:SECRET_HERE"),
        with_variable(&eks, "ANYTHING", SECRET),
        with_variable(&eks, "AWS_CONTAINER_AUTHORIZATION_TOKEN", SECRET),
        with_variable(&eks, "AWS_ENDPOINT_URL_STS", &with_password),
        with_variable(&eks, "AWS_WEB_IDENTITY_TOKEN_FILE", SECRET),
        with_variable(&spn, "AZURE_FEDERATED_TOKEN_FILE", SECRET),
        with_variable(&spn, "AZURE_AUTHORITY_HOST", &with_password),
        with_variable(&spn, "https_proxy", &with_password),
        with_variable(
            "kubecred rancher",
            "RANCHER_TOKEN_KEY",
            &format!("token-a:{SECRET}"),
        ),
        unknown_keys,
        with_hint(&eks, &download),
        with_hint("nowhere", &download),
        with_hint("nowhere", &format!("the password is {MARKER}")),
        json!({"auth-provider": {"name": "azure", "config": azure}}),
        json!({"username": "ada", "password": SECRET}),
        json!({"token": SECRET}),
        json!({"tokenFile": SECRET}),
        json!({"client-certificate": SECRET, "client-key": SECRET}),
    ] {
        assert_kubeconfig_keeps_its_secret(&world, &kubeconfig(&server.url, &LAB_CA, user));
    }
}

#[test]
fn no_part_of_a_stanza_that_a_failing_plugin_repeats_is_shown() {
    let (world, server) = (world(), refusing_server());
    let proxy = |password| {
        with_variable(
            "plug",
            "HTTPS_PROXY",
            &format!("http://me:{password}@127.0.0.1:9"),
        )
    };
    for (user, repeated) in [
        #[cfg(unix)]
        (running("env API_TOKEN=SECRET_HERE plug x"), SECRET),
        #[cfg(unix)]
        (running("env -u A API_TOKEN=SECRET_HERE plug x"), SECRET),
        #[cfg(unix)]
        (
            plugin("/bin/sh", &["-c", &format!("plug --token '{SECRET}'")]),
            SECRET,
        ),
        (running("plug --password Pw1"), "Pw1"),
        (running("plug login opensesame"), "opensesame"),
        (proxy(SECRET), SECRET),
        (proxy("open%21sesame"), "open!sesame"),
    ] {
        world.script(
            "plug",
            &format!("echo 'login refused {repeated}.' >&2; exit 1"),
        );
        world.write(CONFIG, kubeconfig(&server.url, &LAB_CA, user).to_string());
        world
            .kubecred("doctor")
            .report()
            .says(&["login refused [secret]."]);
    }
}

#[test]
fn no_secret_of_a_cluster_is_repeated() {
    let (world, server) = (world(), refusing_server());
    let bundle = format!(
        "-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n{}",
        LAB_CA.pem()
    );
    for (key, value) in [
        (
            "server",
            server.url.replace("://", &format!("://admin:{SECRET}@")),
        ),
        (
            "server",
            server.url.replace("://", &format!("://{SECRET}@")),
        ),
        (
            "server",
            server.url.replace("https://", &format!("admin:{SECRET}@")),
        ),
        ("server", format!("{}/?token={SECRET}", server.url)),
        ("proxy-url", format!("http://me:{SECRET}@127.0.0.1:9")),
        ("certificate-authority-data", STANDARD.encode(bundle)),
    ] {
        let mut config = kubeconfig(&server.url, &LAB_CA, running(&format!("aws {EKS}")));
        config["clusters"][0]["cluster"][key] = value.into();
        assert_kubeconfig_keeps_its_secret(&world, &config);
    }
}

#[test]
fn a_secret_in_place_of_its_path_is_not_repeated() {
    let world = world();
    let app = |line| {
        world.kubecred(line).envs([
            ("AZURE_CLIENT_ID", azure::APP),
            ("AZURE_TENANT_ID", "lab.test"),
        ])
    };
    let eks = world
        .kubecred(EKS)
        .env("AWS_ROLE_ARN", "arn:aws:iam::1:role/a");
    let in_a_container = world.kubecred(EKS).env(
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        &world.aws_metadata.url,
    );
    for secret in [
        SECRET.to_owned(),
        format!("eyJ{SECRET}.{}.c/d", "b".repeat(300)),
        format!("-----BEGIN\n{SECRET}"),
    ] {
        for command in [
            app("aks").env("AZURE_FEDERATED_TOKEN_FILE", &secret),
            app("aks").env("AZURE_CLIENT_CERTIFICATE_PATH", &secret),
            app("azure").env("AZURE_FEDERATED_TOKEN_FILE", &secret),
            app("aks").arg(format!("--federated-token-file={secret}")),
            app("get-token --server-id s").arg(format!("--federated-token-file={secret}")),
            eks.clone().env("AWS_WEB_IDENTITY_TOKEN_FILE", &secret),
            in_a_container
                .clone()
                .env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &secret),
            world
                .kubecred("rancher")
                .arg(format!("--token-file={secret}")),
            world
                .kubecred("rancher --server 127.0.0.1:9 --username ada")
                .arg(format!("--password-file={secret}")),
        ] {
            assert_ne!(command.run().code, Some(0));
            assert_no_leak(&world, &command.env("KUBECRED_VERBOSE", "true"));
        }
    }
}

#[test]
fn no_secret_of_a_terraform_block_is_repeated_in_a_fix() {
    let world = world();
    let exec = |settings: &str| {
        format!(
            "host = var.host, exec = {{ api_version = \"client.authentication.k8s.io/v1\", {settings} }}"
        )
    };
    for settings in [
        exec(r#"command = "kubecred", args = concat(["get-token", "--client-secret", "S"], var.more)"#),
        exec(r#"command = "kubecred", args = ["get-token", "--client-secret", "${var.a}S"]"#),
        exec(r#"command = "kubecred", args = ["get-token", "--client-secret", trimspace("S")]"#),
        exec(r#"command = "kubecred", args = ["get-token", "--client-secret=S", "--new-flag", "S", "S"]"#),
        exec(r#"command = "kubecred", args = split(" ", "get-token --password S")"#),
        exec(r#"command = "kubecred", args = ["aks"], env = merge({ A = "S" }, var.more)"#),
        exec(r#"command = "kubecred", args = ["aks"], env = { MY_ID = "S", B = var.b ? "S" : "" }"#),
        exec(r#"command = "curl", args = ["-H", "S"]"#),
        exec(r#"command = "plugin --token S""#),
        r#"host = "https://admin:S@host", token = "S""#.to_owned(),
        r#"host = var.host, proxy_url = "http://me:S@proxy", password = "S", client_key = base64decode("S")"#.to_owned(),
        r#"host = var.host, token = coalesce(var.token, "S")"#.to_owned(),
    ] {
        let text = format!("provider \"helm\" {{\nkubernetes = {{ {settings} }}\n}}\nprovider \"kubernetes\" {{}}\n");
        world.write("main.tf", text.replace('S', SECRET));
        world.kubecred("doctor --terraform .").report().says(&["terraform-unconfigured"]);
    }
}
