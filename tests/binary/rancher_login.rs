//! `kubecred rancher login`, `list` and `logout`.

use std::time::Duration;

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::{Ca, LAB_CA};
use kubecred_lab::rancher::{
    CLUSTER_ID, CLUSTER_NAME, CLUSTERS, OTHER_CLUSTER_ID, Rancher, password_of,
};
use kubecred_lab::server::Fault;
use kubecred_lab::{Cmd, MARKER, World};
use serde_json::{Value, json};

use crate::world;

const STORE: &str = ".local/share/kubecred/rancher-keys.json";

fn rancher(world: &World, line: &str) -> Cmd {
    world.kubecred(&format!("rancher {line} --server {}", world.rancher.url))
}

fn store(world: &World, key: &str) -> Cmd {
    rancher(world, "login --token-stdin").input(&format!("{key}\n"))
}

fn with_password(world: &World, user: &str) -> Cmd {
    rancher(world, "login")
        .args(["--username", user])
        .env("RANCHER_PASSWORD", password_of(user))
}

fn listed(world: &World) -> Vec<Value> {
    let run = world.kubecred("rancher list -o json").run();
    assert!(!run.stdout.contains(MARKER));
    run.json()["keys"].as_array().unwrap().clone()
}

fn name_of(key: &str) -> &str {
    key.split(':').next().unwrap()
}

#[test]
fn a_key_is_read_without_echo_checked_and_stored_with_its_expiry() {
    for is_ext in [false, true] {
        let world = world();
        world.rancher.set_minor_version(12);
        let key = if is_ext {
            world.rancher.ext_key("ada")
        } else {
            world.rancher.key("ada")
        };
        rancher(&world, "login").run().fails(5, &["--token-stdin"]);
        let mut terminal = rancher(&world, "login").in_a_terminal();
        terminal
            .wait_for("create-key")
            .wait_for("Bearer token: ")
            .type_in(&format!("{key}\n"));
        terminal.finish().says(&["stored the key", "89d 23h"]);
        assert!(!terminal.screen().contains(MARKER));

        world.kubecred("cache clear").run().ok();
        assert_eq!(rancher(&world, "").run().token(), key);
        world.kubecred("rancher list").run().says(&[
            &world.rancher.url,
            name_of(&key),
            "89d 23h",
            "ada",
        ]);
        #[cfg(unix)]
        assert_eq!(crate::mode_of(world.path(STORE)), 0o600);
    }
}

#[test]
fn what_the_server_does_not_accept_is_not_stored() {
    let world = world();
    store(&world, "token-abcde:marker-dead")
        .run()
        .fails(4, &["refuses the key token-abcde"]);
    store(&world, "eyJhbGciOiJSUzI1NiJ9.e30.marker-x")
        .run()
        .fails(3, &["a JWT"]);
    store(&world, &world.rancher.key("ada"))
        .line("--cluster nowhere")
        .run()
        .fails(3, &["no cluster named"]);
    world.rancher.fail(Fault::status(404));
    store(&world, &world.rancher.key("ada"))
        .run()
        .fails(6, &["makes no sense"]);
    assert!(listed(&world).is_empty());
}

#[test]
fn a_scoped_key_is_accepted_given_its_cluster_and_used_only_there() {
    let world = world();
    let keys = [CLUSTER_ID, OTHER_CLUSTER_ID].map(|id| (id, world.rancher.scoped_key("ada", id)));
    store(&world, &keys[0].1).run().fails(4, &["--cluster"]);
    store(&world, &keys[0].1)
        .args(["--cluster", OTHER_CLUSTER_ID])
        .run()
        .fails(4, &[]);
    for (id, key) in &keys {
        store(&world, key)
            .args(["--cluster", id])
            .run()
            .says(&["unknown"])
            .ok();
    }
    for (id, key) in &keys {
        assert_eq!(
            rancher(&world, "").args(["--cluster", id]).run().token(),
            *key
        );
    }
    rancher(&world, "--cluster c-third")
        .run()
        .fails(3, &["no Rancher API key"]);
}

#[test]
fn keys_coexist_and_a_choice_between_people_is_never_guessed() {
    let world = world();
    let [old, new, bo] = ["ada", "ada", "bo"].map(|user| world.rancher.key(user));
    for key in [&old, &new] {
        store(&world, key)
            .args(["--cluster", CLUSTER_NAME])
            .run()
            .ok();
    }
    assert_eq!(rancher(&world, "").run().token(), new);
    store(&world, &bo).line("--key admin").run().ok();
    rancher(&world, "")
        .run()
        .fails(3, &["several stored keys", "admin", "--key"]);
    assert_eq!(world.kubecred("rancher --key admin").run().token(), bo);
    assert_eq!(
        rancher(&world, "")
            .args(["--key", name_of(&old)])
            .run()
            .token(),
        old
    );
    world
        .kubecred("rancher --key admin --server 127.0.0.1:9")
        .run()
        .fails(3, &["no key named admin"]);

    rancher(&world, "logout").run().fails(3, &["several"]);
    world
        .kubecred("rancher logout --key admin")
        .run()
        .says(&["not revoked"]);
    assert_eq!(
        (listed(&world).len(), world.rancher.token_names().len()),
        (2, 3)
    );
}

#[test]
fn parallel_logins_lose_no_key() {
    let world = world();
    let crowd: Vec<_> = (0..20)
        .map(|_| store(&world, &world.rancher.key("ada")).start())
        .collect();
    for running in crowd {
        running.finish().ok();
    }
    assert_eq!(listed(&world).len(), 20);
}

#[test]
fn the_reported_expiry_is_never_later_than_the_stored_keys() {
    let world = world();
    store(&world, &world.rancher.key_lasting("ada", 240))
        .run()
        .ok();
    assert!(rancher(&world, "").run().seconds_left() <= 240);
    world.advance_clock(240);
    rancher(&world, "")
        .run()
        .fails(4, &["expired at", "create-key"]);
    world.kubecred("rancher list").run().says(&["expired"]);
}

#[test]
fn a_password_makes_a_key_that_logout_revokes() {
    for (minor, provider) in [
        (8, "activeDirectoryProvider"),
        (12, "openLdapProvider"),
        (15, "localProvider"),
    ] {
        let world = world();
        world.rancher.set_minor_version(minor);
        world.rancher.set_providers(&[provider, "githubProvider"]);
        let mut terminal = with_password(&world, "ada")
            .without("RANCHER_PASSWORD")
            .line("--key mine")
            .in_a_terminal();
        terminal
            .wait_for("Password for ada: ")
            .type_in(&format!("{}\n", password_of("ada")))
            .finish()
            .says(&["29d 23h"]);
        world.write("password", format!("\u{FEFF}{}\r\n", password_of("bo")));
        with_password(&world, "bo")
            .line("--key mine --password-file password")
            .env("RANCHER_PASSWORD", "x")
            .run()
            .ok();
        assert_eq!(
            world
                .rancher
                .user_of(&rancher(&world, "").run().token())
                .unwrap(),
            "bo"
        );
        assert!(!world.read(STORE).contains("marker-pass"));

        world.rancher.fail(Fault::Disconnect);
        rancher(&world, "logout").run().fails(6, &["--no-revoke"]);
        world.rancher.recover();
        rancher(&world, "logout")
            .run()
            .says(&["revoked and forgot"]);
        assert!(listed(&world).is_empty() && world.rancher.token_names().is_empty());
    }
}

#[test]
fn a_password_with_a_clusters_name_makes_a_scoped_key() {
    let world = world();
    world.rancher.set_minor_version(8);
    with_password(&world, "ada")
        .args(["--cluster", CLUSTER_NAME])
        .run()
        .ok();
    assert_eq!(
        (
            listed(&world)[0]["cluster"].as_str(),
            world.rancher.token_names().len()
        ),
        (Some(CLUSTER_ID), 1)
    );
    rancher(&world, "logout")
        .run()
        .says(&["could not revoke it"]);
}

#[test]
fn the_kind_of_account_is_never_guessed() {
    let world = world();
    world
        .rancher
        .set_providers(&["localProvider", "openLdapProvider"]);
    with_password(&world, "ada")
        .run()
        .fails(3, &["local, openldap", "--auth-provider"]);
    with_password(&world, "ada")
        .line("--auth-provider openldap")
        .run()
        .ok();
    let mut requests = world.rancher.requests().into_iter();
    let login = requests.rfind(|it| it.method == "POST").unwrap();
    assert_eq!(login.json()["type"], "openLdapProvider");
    world.rancher.set_providers(&["oktaProvider"]);
    with_password(&world, "ada")
        .run()
        .fails(3, &["single sign-on", "/dashboard/account/create-key"]);
}

#[test]
fn a_private_ca_is_kept_with_the_key() {
    let (world, ca) = (world(), Ca::new("private"));
    let private = Rancher::start_as(&ca.issue("rancher"));
    let key = private.key("ada");
    let login = store(&world, &key).args(["--server", &private.url]);
    login.run().fails(6, &["--ca-file"]);
    login.clone().env("RANCHER_CA_CERTS", ca.pem()).run().ok();
    login
        .arg("--ca-file")
        .arg(world.write("private.pem", ca.pem()))
        .run()
        .ok();
    std::fs::remove_file(world.path("private.pem")).unwrap();

    private.revoke(&key);
    world
        .kubecred("rancher --server")
        .arg(&private.url)
        .run()
        .fails(4, &["refuses the key"]);
}

#[test]
fn a_store_of_format_1_still_opens_and_others_are_left_alone() {
    let world = world();
    let fixture = include_str!("../fixtures/rancher-keys-1.json");
    world.write(STORE, fixture);
    assert_eq!(
        world.kubecred("rancher --key work").run().token(),
        "token-abcde:marker-first"
    );
    assert_eq!(listed(&world)[1]["cluster"], "c-m-1");

    for (unreadable, words) in [
        (
            fixture.replace("\"version\": 1", "\"version\": 2"),
            "newer kubecred",
        ),
        (fixture.replace(']', ""), "damaged"),
        (String::new(), "empty"),
    ] {
        world.write(STORE, &unreadable);
        for command in [
            rancher(&world, ""),
            with_password(&world, "ada"),
            rancher(&world, "logout"),
            world.kubecred("rancher list"),
        ] {
            command.run().fails(3, &[words]);
        }
        assert_eq!((world.read(STORE), world.rancher.count()), (unreadable, 0));
    }
}

#[test]
fn logging_in_again_replaces_a_revoked_key() {
    let world = world();
    let command = rancher(&world, "").args(["--cluster", CLUSTER_ID]);
    for _ in 0..2 {
        let key = world.rancher.scoped_key("ada", CLUSTER_ID);
        store(&world, &key)
            .args(["--cluster", CLUSTER_ID])
            .run()
            .ok();
        assert_eq!(command.run().token(), key);
        world.rancher.revoke(&key);
    }
}

#[test]
fn a_scope_is_checked_and_never_picked_at_random() {
    let world = world();
    with_password(&world, "ada")
        .line("--cluster c-typo1")
        .run()
        .fails(3, &["no cluster c-typo1"]);
    for id in [CLUSTER_ID, OTHER_CLUSTER_ID] {
        with_password(&world, "ada")
            .args(["--cluster", id, "--key", id])
            .run()
            .ok();
    }
    rancher(&world, "")
        .run()
        .fails(3, &["several", "--cluster"]);
    world.rancher.fail(Fault::Disconnect);
    rancher(&world, "logout --no-revoke")
        .args(["--key", CLUSTER_ID])
        .run()
        .says(&["not revoked"]);
}

#[test]
fn a_store_may_be_larger_than_a_credential_file() {
    let world = world();
    world.write(
        STORE,
        include_str!("../fixtures/rancher-keys-1.json").to_owned() + &" ".repeat(5 << 20),
    );
    assert_eq!(listed(&world).len(), 2);
}

#[test]
fn a_passing_401_changes_nothing_that_login_or_logout_does() {
    let world = world();
    world.rancher.fail_one_lookup();
    let login = store(&world, &world.rancher.key("ada"));
    login.args(["--cluster", CLUSTER_ID]).run().ok();
    assert_eq!(listed(&world)[0]["cluster"], Value::Null);

    // The second request of a login checks the older key.
    world.rancher.fail_once(Fault::Delay(Duration::ZERO));
    world.rancher.fail_one_lookup();
    store(&world, &world.rancher.key("ada")).run().ok();
    assert_ne!(listed(&world)[0]["seconds_left"], 0);

    with_password(&world, "ada").line("--key mine").run().ok();
    world.rancher.fail_one_lookup();
    let logout = rancher(&world, "logout --key mine");
    logout.run().says(&["revoked and forgot"]);
}

#[test]
fn a_stored_key_is_found_by_its_clusters_id_or_display_name() {
    let world = world();
    for (_, name) in CLUSTERS {
        with_password(&world, "ada")
            .args(["--cluster", name])
            .run()
            .says(&["29d 23h"]);
    }
    assert_eq!(world.rancher.token_names().len(), CLUSTERS.len());
    for (id, name) in CLUSTERS {
        for cluster in [id, name] {
            let key = rancher(&world, "")
                .args(["--cluster", cluster])
                .run()
                .token();
            assert_eq!(world.rancher.scope_of(&key).unwrap(), id);
        }
    }
    rancher(&world, "--cluster nowhere")
        .run()
        .fails(3, &["no Rancher API key"]);
}

#[test]
fn a_login_that_fails_says_why_and_leaves_no_token() {
    let world = world();
    let login =
        |user, cluster| with_password(&world, user).args(["--cluster", cluster, "--timeout", "3"]);
    for (user, cluster) in [
        ("ada", "c-typo1"),
        ("admin", "nowhere"),
        ("outsider", CLUSTER_ID),
    ] {
        login(user, cluster)
            .run()
            .fails(3, &["has no cluster", cluster]);
    }
    for outage in ["GET /v3/clusters", "POST /v3/tokens"] {
        world.rancher.set_outages(&[outage]);
        login("ada", CLUSTER_ID).run().fails(6, &["503"]);
    }
    world.rancher.set_outages(&[]);
    // Pipes take the output, since no file may grow.
    #[cfg(unix)]
    for command in [with_password(&world, "ada"), login("ada", CLUSTER_ID)] {
        let full_disk = r#"(trap '' XFSZ; ulimit -f 0; exec "$@") 2>&1 | cat"#;
        command
            .wrapped_in("/bin/sh", &["-c", full_disk, "sh"])
            .run()
            .says(&["cannot write"]);
    }
    assert!(listed(&world).is_empty() && world.rancher.token_names().is_empty());
}

#[test]
fn a_token_that_cannot_be_deleted_is_named() {
    for (outages, code) in [(&["DELETE"][..], 0), (&["DELETE", "GET /v3/clusters"], 6)] {
        let world = world();
        world.rancher.set_outages(outages);
        let run = with_password(&world, "ada")
            .args(["--cluster", CLUSTER_ID, "--timeout", "3"])
            .run();
        assert_eq!(run.code, Some(code));
        let names = world.rancher.token_names();
        run.says(&[
            names
                .iter()
                .find(|it| it.starts_with("kubeconfig-"))
                .unwrap(),
            "delete",
        ]);
    }
}

#[test]
fn a_converted_key_is_checked_on_a_cluster_with_a_chosen_id() {
    let world = world();
    let key = world.rancher.scoped_key("ada", "chosen-id");
    let server = format!("{}/k8s/clusters/chosen-id", world.rancher.url);
    let config = kubeconfig(&server, &LAB_CA, json!({"token": key}));
    world.write(".kube/config", config.to_string());
    world.kubecred("convert").run().ok();
    let config: Value = serde_saphyr::from_str(&world.read(".kube/config")).unwrap();
    let args = config["users"][0]["user"]["exec"]["args"].clone();
    let args: Vec<String> = serde_json::from_value(args).unwrap();
    world.rancher.revoke(&key);
    world
        .kubecred("")
        .args(args)
        .run()
        .fails(4, &["refuses the key"]);
}

#[test]
fn a_404_is_not_reported_as_a_revocation() {
    let world = world();
    with_password(&world, "ada").run().ok();
    world.rancher.fail_once(Fault::status(404));
    rancher(&world, "logout")
        .run()
        .says(&["could not revoke it"]);
}
