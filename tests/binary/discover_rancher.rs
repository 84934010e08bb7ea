//! `discover rancher`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::pki::{Ca, LAB_CA};
use kubecred_lab::rancher::{CLUSTER_ID, ENDPOINT_CLUSTER_ID, Rancher};
use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::discover::{args_of, column, entry, plugin_of, report_of};
use crate::rancher_sso::signed_in;
use crate::world;

fn discover(world: &World, rancher: &Rancher, flags: &str) -> Cmd {
    let command = world.kubecred("discover rancher --write -o json --server");
    command.arg(&rancher.url).line(flags)
}

fn store_a_key(world: &World, user: &str, name: &str) {
    let login = world
        .kubecred("rancher login --token-stdin --key")
        .arg(name);
    let login = login.args(["--server", &world.rancher.url]);
    login.input(&world.rancher.key(user)).run().ok();
}

fn authority_of(world: &World, cluster: &str) -> Option<String> {
    let data = entry(world, "cluster", cluster)["certificate-authority-data"].clone();
    let pem = String::from_utf8(STANDARD.decode(data.as_str()?).unwrap()).unwrap();
    Some(pem)
}

#[test]
fn one_stored_key_serves_every_cluster_and_no_token_is_made() {
    let world = world();
    let rancher = &world.rancher;
    discover(&world, rancher, "")
        .run()
        .fails(3, &["rancher login"]);
    store_a_key(&world, "ada", "mine");
    let tokens = rancher.token_names();
    let report = discover(&world, rancher, "").run().json();
    let names = ["c-prod", "c-stage", "edge", "production", "staging"];
    assert_eq!(column(&report, "context"), names);
    assert_eq!(
        entry(&world, "cluster", "production")["server"],
        rancher.proxy_url()
    );
    assert_eq!(rancher.token_names(), tokens);
    assert!(rancher.requests().iter().all(|it| it.method == "GET"));
    assert!(!world.read(".kube/config").contains(kubecred_lab::MARKER));

    store_a_key(&world, "bo", "theirs");
    let plugin = plugin_of(&world, "production").env("RANCHER_TOKEN_KEY", rancher.key("cy"));
    assert_eq!(rancher.user_of(&plugin.run().token()).unwrap(), "ada");
}

#[test]
fn a_key_in_a_variable_or_a_file_is_named_and_not_copied() {
    let world = world();
    let rancher = &world.rancher;
    let key = rancher.key("ada");
    let only_edge = || discover(&world, rancher, "--cluster edge");
    only_edge().env("RANCHER_TOKEN_KEY", &key).run().ok();
    assert!(args_of(&world, "edge").ends_with("--token-env RANCHER_TOKEN_KEY"));

    let file = world.write("key.txt", rancher.key("bo"));
    only_edge().line("--token-file key.txt").run().ok();
    assert!(args_of(&world, "edge@BO").ends_with(&format!("--token-file {}", file.display())));

    let scoped = only_edge().env("RANCHER_TOKEN_KEY", rancher.scoped_key("ada", CLUSTER_ID));
    scoped.run().fails(4, &["dead, or scoped to one cluster"]);
}

#[test]
fn the_ca_is_one_that_verifies_the_server() {
    let (private, unrelated) = (Ca::new("private"), Ca::new("unrelated"));
    let written = |signer: &Ca, cacerts: &str, flags: &str| {
        let (world, rancher) = (world(), Rancher::start_as(&signer.issue("rancher")));
        rancher.set_cacerts(cacerts);
        world.write("private.pem", private.pem());
        let command = discover(&world, &rancher, flags);
        command
            .env("RANCHER_TOKEN_KEY", rancher.key("ada"))
            .run()
            .ok();
        authority_of(&world, "edge")
    };
    assert_eq!(written(&LAB_CA, &LAB_CA.pem(), ""), Some(LAB_CA.pem()));
    assert_eq!(written(&LAB_CA, "", ""), None);
    // A load balancer has a certificate of its own.
    assert_eq!(written(&LAB_CA, &unrelated.pem(), ""), None);
    assert_eq!(
        written(&private, "", "--ca-file private.pem"),
        Some(private.pem())
    );
}

#[test]
fn an_authorized_cluster_endpoint_gets_its_own_address_ca_and_scoped_key() {
    let world = world();
    let rancher = &world.rancher;
    let balancer = Ca::new("balancer");
    let named = |id: &str, ca: &str| {
        let endpoint = json!({"enabled": true, "fqdn": format!("{id}.lab.test"), "caCerts": ca});
        rancher.set_cluster(json!({"id": id, "name": id, "localClusterAuthEndpoint": endpoint}));
    };
    named("private", &balancer.pem());
    named("public", "");
    store_a_key(&world, "ada", "mine");
    discover(&world, rancher, "--endpoints").run().ok();
    for (name, server, authority) in [
        (
            "c-stage-direct",
            "https://192.0.2.3:6443",
            Some(LAB_CA.pem()),
        ),
        (
            "private-direct",
            "https://private.lab.test",
            Some(balancer.pem()),
        ),
        ("public-direct", "https://public.lab.test", None),
    ] {
        assert_eq!(entry(&world, "cluster", name)["server"], server);
        assert_eq!(authority_of(&world, name), authority);
    }

    let plugin = plugin_of(&world, "c-stage-direct");
    plugin.run().fails(3, &["rancher login"]);
    let login = world.kubecred("login --context c-stage-direct");
    rancher.set_providers(&["localProvider", "oktaProvider"]);
    signed_in(&world, &login, "ada").finish().ok();
    assert_eq!(
        rancher.scope_of(&plugin.run().token()).unwrap(),
        ENDPOINT_CLUSTER_ID
    );

    // That key is Ada's, so another user's context does not get it.
    store_a_key(&world, "bo", "theirs");
    discover(
        &world,
        rancher,
        "--key theirs --endpoints --cluster c-stage-direct",
    )
    .run()
    .ok();
    plugin_of(&world, "c-stage-direct@BO")
        .run()
        .fails(3, &["rancher login"]);

    // They stay without the flag, until the endpoint is turned off.
    rancher.set_cluster(json!({"id": "public", "name": "public"}));
    let report = discover(&world, rancher, "--key mine --prune").run().json();
    let removed = |it: &&Value| it["action"] == "remove";
    let removed: Vec<_> = report["clusters"]
        .as_array()
        .unwrap()
        .iter()
        .filter(removed)
        .collect();
    assert!(
        matches!(removed[..], [it] if it["context"] == "public-direct"),
        "{report}"
    );
}

#[test]
fn a_list_that_is_cut_short_or_anothers_prunes_nothing() {
    let world = world();
    let rancher = &world.rancher;
    let as_user =
        |user| discover(&world, rancher, "--prune").env("RANCHER_TOKEN_KEY", rancher.key(user));
    as_user("ada").run().ok();
    let written = world.read(".kube/config");
    assert_eq!(as_user("outsider").run().json()["clusters"], json!([]));

    let next = format!("{}/v3/clusters?marker=x", rancher.url);
    let endless = json!({"data": [], "pagination": {"next": next}});
    rancher.fail_once(Fault::Reply(Response::json(200, endless)));
    report_of(&as_user("ada").run(), 6);
    rancher.fail_once(Fault::Reply(Response::json(200, json!({}))));
    as_user("ada").run().fails(6, &["not a list"]);
    assert_eq!(world.read(".kube/config"), written);

    rancher.remove_cluster(CLUSTER_ID);
    as_user("ada").run().ok();
    assert_eq!(entry(&world, "context", "production"), Value::Null);
}
