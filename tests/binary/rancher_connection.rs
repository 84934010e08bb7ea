//! `kubecred rancher` reaches the server as its client does: by the same CA, name and proxy.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::pki::Ca;
use kubecred_lab::rancher::{CLUSTER_ID, Rancher, password_of};
use kubecred_lab::{Cmd, World, proxy};
use serde_json::{Value, json};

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
