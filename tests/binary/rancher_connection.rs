//! `kubecred rancher` reaches the server as its client does: by the same CA, name and proxy.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::{Ca, LAB_CA};
use kubecred_lab::rancher::{CLUSTER_ID, Rancher, password_of};
use kubecred_lab::{Cmd, World, proxy};
use serde_json::{Value, json};

use crate::doctor::plugin;
use crate::world;

/// A server with a private CA, that CA in PEM, and a key that the server has revoked.
fn private_rancher() -> (Rancher, String, String) {
    let ca = Ca::new("private");
    let rancher = Rancher::start_as(&ca.issue("rancher"));
    let key = rancher.key("ada");
    rancher.revoke(&key);
    (rancher, ca.pem(), key)
}

fn told(world: &World, server: &str, mut cluster: Value) -> Cmd {
    cluster["server"] = server.into();
    let info = json!({"spec": {"cluster": cluster}});
    world
        .kubecred("rancher")
        .env("KUBERNETES_EXEC_INFO", info.to_string())
}

fn with_password(command: Cmd) -> Cmd {
    command
        .line("--username ada")
        .env("RANCHER_PASSWORD", password_of("ada"))
}

#[test]
fn the_clients_connection_settings_reach_a_server_with_a_private_ca() {
    let (rancher, pem, dead) = private_rancher();
    let data = STANDARD.encode(&pem);
    // Only the proxy leads to this host, and the certificate is not for it.
    let far = rancher.proxy_url().replace("127.0.0.1", "far.test");
    let through_a_proxy = json!({
        "certificate-authority-data": data,
        "proxy-url": format!("http://{}", proxy::start()),
        "tls-server-name": "lab.test",
    });
    for (server, cluster) in [
        (
            rancher.proxy_url(),
            json!({"certificate-authority-data": data}),
        ),
        (
            rancher.proxy_url(),
            json!({"certificate-authority": "private.pem"}),
        ),
        (far, through_a_proxy),
    ] {
        let world = world();
        world.write("private.pem", &pem);
        let untold = told(&world, &server, json!({})).env("RANCHER_TOKEN_KEY", &dead);
        assert_eq!(untold.run().token(), dead);

        let command = told(&world, &server, cluster).env("RANCHER_CA_CERTS", Ca::new("old").pem());
        let with_key = command.clone().env("RANCHER_TOKEN_KEY", &dead);
        with_key.run().fails(4, &["refuses the key"]);
        let token = with_password(command).run().token();
        assert_eq!(rancher.user_of(&token).unwrap(), "ada");
    }
}

#[test]
fn the_clusters_ca_is_trusted_for_no_other_server() {
    let (world, (rancher, pem, _)) = (world(), private_rancher());
    let cluster = json!({"certificate-authority-data": STANDARD.encode(pem)});
    let from = |server| {
        let command = with_password(told(&world, server, cluster.clone()));
        command.args(["--server", &rancher.url, "--cluster", CLUSTER_ID])
    };
    from("https://node.test:6443")
        .run()
        .fails(6, &["--ca-file"]);
    assert_eq!(rancher.count(), 0);
    from(&rancher.url).run().token();
}

#[test]
fn a_client_that_skips_verification_has_its_key_checked_but_sends_no_password() {
    let (world, (rancher, _, dead)) = (world(), private_rancher());
    let cluster = json!({"insecure-skip-tls-verify": true});
    let command = told(&world, &rancher.proxy_url(), cluster);
    with_password(command.clone())
        .run()
        .fails(6, &["--ca-file"]);
    assert_eq!(rancher.count(), 0);
    let with_key = command.env("RANCHER_TOKEN_KEY", dead);
    with_key.run().fails(4, &["refuses the key"]);
}

/// The `execProviderConfig` that is exported for a user with these arguments.
fn exported_for_argo(world: &World, server: &str, ca: &str, args: &str) -> Value {
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "kubecred",
        "args": args.split(' ').collect::<Vec<_>>(),
    });
    let mut config = kubeconfig(server, &Ca::new("unused"), json!({"exec": exec}));
    config["clusters"][0]["cluster"]["certificate-authority-data"] = STANDARD.encode(ca).into();
    world.write(".kube/config", config.to_string());
    let secret = world.kubecred("export argocd --token-file key").run();
    let secret: Value = serde_saphyr::from_str(secret.ok()).unwrap();
    let config = secret["stringData"]["config"].as_str().unwrap();
    serde_json::from_str::<Value>(config).unwrap()["execProviderConfig"].take()
}

#[test]
fn an_exported_secret_gives_the_plugin_ranchers_ca_and_no_other() {
    let (world, (rancher, pem, dead)) = (world(), private_rancher());
    let (endpoint, clusters_ca) = ("https://node.test:6443", Ca::new("cluster").pem());
    let named = format!("rancher --server {} --cluster {CLUSTER_ID}", rancher.url);
    let assert_names_a_dead_key = |exec: Value| {
        assert_eq!(exec["env"], json!({"RANCHER_CA_CERTS": pem}));
        let pod = crate::world();
        pod.write("key", &dead);
        let args: Vec<String> = serde_json::from_value(exec["args"].clone()).unwrap();
        let plugin = pod.kubecred("").args(args).env("RANCHER_CA_CERTS", &pem);
        plugin.run().fails(4, &["refuses the key"]);
    };
    let export = |server: &str, ca: &str, args: &str| exported_for_argo(&world, server, ca, args);

    let with_a_comment = format!("# marker-note\n{pem}");
    assert_names_a_dead_key(export(&rancher.proxy_url(), &with_a_comment, "rancher"));
    assert_eq!(export(endpoint, &clusters_ca, &named)["env"], Value::Null);
    let bundle = pem.repeat(200);
    assert_eq!(
        export(&rancher.proxy_url(), &bundle, "rancher")["env"],
        Value::Null
    );

    world.write("private.pem", &pem);
    let with_a_file = format!("{named} --ca-file private.pem");
    assert_names_a_dead_key(export(endpoint, &clusters_ca, &with_a_file));

    let login = world.kubecred("rancher login --token-stdin --ca-file private.pem --server");
    login
        .arg(&rancher.url)
        .input(&rancher.key("ada"))
        .run()
        .ok();
    assert_names_a_dead_key(export(endpoint, &clusters_ca, &named));
}

#[test]
fn an_export_at_ranchers_bare_address_names_the_server() {
    let world = world();
    let (url, key) = (&world.rancher.url, world.rancher.key("ada"));
    let login = world.kubecred("rancher login --token-stdin --server");
    login.arg(url).input(&key).run().ok();
    let exported = |server: &str| {
        let mut user = plugin("kubecred", &["rancher"]);
        user["exec"]["provideClusterInfo"] = true.into();
        let config = kubeconfig(server, &LAB_CA, user);
        world.write(".kube/config", config.to_string());
        world.kubecred("export terraform").run().ok().to_owned()
    };
    assert!(exported(url).contains(&format!(r#"["rancher", "--server", "{url}"]"#)));
    assert!(exported("https://node.test:6443").contains(r#"["rancher"]"#));
}
