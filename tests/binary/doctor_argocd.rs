//! doctor decodes a cluster Secret as the API server and Argo CD do: no more strictly, and no less.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::server::Server;
use kubecred_lab::{Report, World};
use serde_json::{Value, json};

use crate::doctor::welcome;
use crate::world;

const HEAD: &str =
    "kind: Secret\nmetadata:\n  name: edge\n  labels: {argocd.argoproj.io/secret-type: cluster}\n";
const INVALID: &[&str] = &["error setting-invalid"];

#[track_caller]
fn check(world: &World, text: &str) -> Report {
    world.write("secret.yaml", text);
    world.kubecred("doctor --argocd secret.yaml").report()
}

fn with_config(server: &str, config: &str) -> String {
    format!(
        "{HEAD}stringData: {}",
        json!({"server": server, "config": config})
    )
}

fn exec(key: &str, value: &Value) -> Value {
    let version = "client.authentication.k8s.io/v1beta1";
    json!({"execProviderConfig": {"command": "argocd-k8s-auth", "apiVersion": version, key: value}})
}

#[test]
#[rustfmt::skip]
fn a_value_of_the_wrong_type_is_named_by_its_path() {
    let (world, server) = (world(), Server::https(welcome));
    for (config, words) in [
        (exec("args", &json!("azure")), "execProviderConfig.args is a string, and not a list"),
        (exec("ARGS", &json!(["azure", 1])), "execProviderConfig.args[1] is a number"),
        (exec("env", &json!([{"name": "A"}])), "execProviderConfig.env is a list"),
        (exec("env", &json!({"DEBUG": true})), "execProviderConfig.env.DEBUG is a boolean"),
        (exec("provideClusterInfo", &json!("true")), "and not a boolean"),
        (json!({"execProviderConfig": "kubecred"}), "execProviderConfig is a string"),
        (json!({"awsAuthConfig": {"clusterName": ["marker-name"]}}), "awsAuthConfig.clusterName is a list"),
        (json!({"bearerToken": "<token>", "disableCompression": 1}), "disableCompression"),
        (json!({"tlsClientConfig": {"keyData": "marker-key"}}), "and not base64"),
        (json!({"tlsClientConfig": {"caData": "YQ"}}), "with its padding"),
        (json!({"bearerToken": "marker-token", "proxyUrl": "127.0.0.1:9"}), "proxyUrl"),
        (json!([]), "it is a list"),
        (json!({"execProviderConfig": r#"{"command": "a"}"#}), "execProviderConfig is a string"),
        (exec("args", &json!("${ARGS}")), "args is a string"),
        (json!({"tlsClientConfig": {"caData": "<base64>", "insecure": "false"}}), "insecure is a string"),
        (json!({"bearerToken": "marker-token", "username": "ada"}), "both a bearerToken and a username"),
    ] {
        check(&world, &with_config(&server.url, &config.to_string())).finds(INVALID).says(&[words]);
    }
    let own_cluster = with_config("https://kubernetes.default.svc", r#"{"username": 1}"#);
    check(&world, &own_cluster).finds(INVALID);
    assert_eq!(server.count(), 0);
}

#[test]
fn keys_may_have_any_case_and_values_may_be_null() {
    let (world, server) = (world(), Server::https(welcome));
    let config = json!({"BEARERTOKEN": "marker-token", "tlsclientconfig": null, "execProviderConfig": null, "comment": 1});
    let report = check(&world, &with_config(&server.url, &config.to_string()));
    assert_eq!(report.finds(&[]).user(), "ada");
    assert_eq!(server.last().bearer(), Some("marker-token"));
    check(&world, &with_config(&server.url, "<path:vault#config>")).finds(&[]);
}

#[test]
fn a_key_that_argo_cd_ignores_is_matched_with_the_one_it_was_meant_as() {
    let (world, server) = (world(), Server::https(welcome));
    for (config, meant) in [
        (
            json!({"awsAuthConfig": {"clusterName": "a", "role_arn": "b"}}),
            "awsAuthConfig.roleARN",
        ),
        (
            json!({"bearerToken": "marker-token", "caData": "YQ=="}),
            "tlsClientConfig.caData",
        ),
    ] {
        let report = check(&world, &with_config(&server.url, &config.to_string()));
        report.finds(&["warning setting-invalid"]).says(&[meant]);
    }
}

#[test]
#[rustfmt::skip]
fn the_secret_itself_is_read_byte_for_byte() {
    let (world, server) = (world(), Server::https(welcome));
    let (url, encoded) = (&server.url, |text: &str| STANDARD.encode(text));
    for (body, words) in [
        (format!("stringData: {{server: '{url}', config: {{bearerToken: marker-token}}}}"), "stringData.config is a mapping"),
        (format!("stringData: {{server: '{url}', clusterResources: yes}}"), "put quotes round it"),
        (format!("stringData: {{server: '{}'}}", url.replace("//", "//ada:marker-word@")), "a login in it"),
        (format!("data: {{server: '{url}'}}"), "data.server is not base64"),
        (format!("data: {{server: {}}}", encoded(&format!("{url}\n"))), "a line end"),
        (format!("data: {{server: {}, config: {}}}", encoded(url), encoded("\u{feff}{}")), "not valid JSON"),
    ] {
        check(&world, &format!("{HEAD}{body}")).finds(INVALID).says(&[words]);
    }
}

#[test]
#[rustfmt::skip]
fn exec_settings_that_cannot_run_are_found_even_beside_placeholders() {
    let (world, server) = (world(), Server::https(welcome));
    for (command, args, expected) in [
        ("kubecred", json!(["eks", "--cluster", "marker-name"]), &["error plugin-failed"][..]),
        ("/shared/kubecred", json!(["eks --cluster-name lab"]), &["error plugin-failed"]),
        ("kubecred", json!(["eks", "${FLAGS}"]), &["warning plugin-failed"]),
        ("kubecred", json!(["eks", "--cluster-name", "lab", "--region", "<region>"]), &[]),
        ("other", json!(["eks", "--cluster", "lab"]), &[]),
        ("argocd-k8s-auth azure --secret marker-word", json!([]), &["error command-missing"]),
    ] {
        let mut config = exec("args", &args);
        config["execProviderConfig"]["command"] = command.into();
        check(&world, &with_config(&server.url, &config.to_string())).finds(expected);
        config["tlsClientConfig"] = json!({"caData": "<base64 encoded certificate>"});
        check(&world, &with_config(&server.url, &config.to_string())).finds(expected);
    }
}

#[test]
fn a_secret_that_is_nearly_right_or_is_there_twice_is_named() {
    let (world, server) = (world(), Server::https(welcome));
    let good = with_config(&server.url, r#"{"bearerToken": "marker-token"}"#);
    for (right, wrong, expected) in [
        ("stringData", "stringdata", "if you mean stringData"),
        ("bearerToken", "token", "if you mean bearerToken"),
        ("kind: Secret", "kind: secret", "write `kind: Secret`"),
    ] {
        check(&world, &good.replace(right, wrong)).says(&[expected]);
    }
    let twice = |second: &str| format!("{good}\n---\n{}", good.replace("name: edge", second));
    check(&world, &twice("name: other"))
        .finds(&["warning setting-invalid"])
        .says(&["the Secret edge has the same server"]);
    check(&world, &twice("name: edge\n  namespace: other")).finds(&[]);
}
