//! `kubecred rancher`: where the key comes from, and whether it is alive.

use kubecred_lab::rancher::{CLUSTER_ID, CLUSTERS, OTHER_CLUSTER_ID, Rancher, password_of};
use kubecred_lab::server::Fault;
use kubecred_lab::{Cmd, Run, World};
use serde_json::json;

use crate::world;

#[test]
fn the_first_source_that_is_named_wins() {
    let world = world();
    world.write("key", "token-file:s");
    let pair = world.kubecred("rancher").envs([
        ("RANCHER_ACCESS_KEY", "token-pair"),
        ("RANCHER_SECRET_KEY", "s"),
    ]);
    assert_eq!(pair.run().token(), "token-pair:s");
    let whole = pair.envs([
        ("RANCHER_TOKEN_KEY", "token-whole:s"),
        ("MINE", "token-mine:s"),
    ]);
    assert_eq!(whole.run().token(), "token-whole:s");
    assert_eq!(
        whole.clone().line("--token-env MINE").run().token(),
        "token-mine:s"
    );
    assert_eq!(
        whole.clone().line("--token-file ~/key").run().token(),
        "token-file:s"
    );

    whole
        .clone()
        .line("--token-env UNSET")
        .run()
        .fails(3, &["UNSET is not set"]);
    whole
        .line("--token-file absent")
        .run()
        .fails(3, &["absent does not exist"]);
}

#[test]
fn half_a_key_is_an_error() {
    let world = world();
    world
        .kubecred("rancher")
        .run()
        .fails(3, &["no Rancher API key"]);
    world
        .kubecred("rancher")
        .env("RANCHER_ACCESS_KEY", "token-a")
        .run()
        .fails(3, &["RANCHER_SECRET_KEY"]);
    world.write("key", "marker-secret\n");
    world
        .kubecred("rancher --token-file key")
        .run()
        .fails(3, &["only the secret key"]);
}

#[test]
fn a_file_from_powershell_reads_like_a_clean_one() {
    let world = world();
    let bytes: Vec<u8> = "\u{FEFF}Bearer token-a:s\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    world.write("key", bytes);
    let run = world.kubecred("rancher --token-file key").run();
    assert_eq!(run.token(), "token-a:s");
    assert!((840..=900).contains(&run.seconds_left()));
}

#[test]
fn a_secret_half_in_place_of_a_name_is_not_repeated() {
    let (world, secret) = (world(), "bcdfghjkl2".repeat(5) + "mnpq");
    for flag in ["--token-env", "--token-file", "--key"] {
        let run = world.kubecred("rancher").args([flag, &secret]).run();
        run.fails(2, &[flag]);
        assert!(!run.stderr.contains(&secret));
    }
}

fn through(command: Cmd, address: &str) -> Cmd {
    command.env(
        "KUBERNETES_EXEC_INFO",
        json!({"spec": {"cluster": {"server": address}}}).to_string(),
    )
}

#[test]
fn a_key_for_one_server_is_never_used_for_another() {
    let (world, other) = (world(), Rancher::start());
    let key = world.rancher.key("ada");
    let variables = world
        .kubecred("rancher")
        .env("RANCHER_URL", format!("{}/v3", world.rancher.url))
        .env("RANCHER_TOKEN_KEY", &key);
    assert_eq!(
        through(variables.clone(), &world.rancher.proxy_url())
            .run()
            .token(),
        key
    );
    assert_eq!(
        through(variables.clone(), "https://node.test:6443")
            .run()
            .token(),
        key
    );

    variables
        .clone()
        .args(["--server", &other.url])
        .run()
        .fails(3, &["variables are for", &world.rancher.url]);
    through(variables.clone(), &other.proxy_url())
        .run()
        .fails(3, &["variables are for"]);
    through(
        variables.args(["--server", &world.rancher.url]),
        &other.proxy_url(),
    )
    .run()
    .fails(3, &["would send the token to"]);
    assert_eq!(other.count(), 0);

    // Rancher's own kubeconfigs can have a context at the bare server.
    world
        .kubecred("rancher login --token-stdin --server")
        .arg(&world.rancher.url)
        .input(&key)
        .run()
        .ok();
    let for_the_other = world
        .kubecred("rancher")
        .env("RANCHER_URL", &other.url)
        .env("RANCHER_TOKEN_KEY", other.key("bo"));
    assert_eq!(
        through(for_the_other, &world.rancher.url).run().token(),
        key
    );
    through(
        world.kubecred("rancher --cluster c-other"),
        &world.rancher.proxy_url(),
    )
    .run()
    .fails(3, &["the client is talking to"]);
    world
        .kubecred("rancher logout")
        .env("RANCHER_URL", &other.url)
        .run()
        .fails(3, &["no stored key"]);
}

#[test]
fn the_rancher_clis_login_is_the_last_source_and_is_only_read() {
    let world = world();
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|user| world.rancher.key(user));
    let command = world
        .kubecred("rancher --server")
        .arg(world.rancher.proxy_url());
    let file = |current: &str| {
        let login = |url: &str, key: &str| json!({"url": url, "tokenKey": key, "cacert": "", "kubeCredentials": null});
        let servers = json!({"a": login(&world.rancher.url, &ada), "b": login(&world.rancher.url, &bo), "far": login("https://far.test", "token-f:s"), "host": login("", ""), "none": null});
        json!({"Servers": servers, "CurrentServer": current}).to_string()
    };
    world.write(".rancher/cli2.json", file("far"));
    command.run().fails(3, &["several logins"]);
    world.write(".rancher/cli2.json", file("b"));
    assert_eq!(command.run().token(), bo);
    world.kubecred("rancher").run().fails(3, &["no server"]);

    world
        .kubecred("rancher login --token-stdin --server")
        .arg(&world.rancher.url)
        .input(&cy)
        .run()
        .ok();
    assert_eq!(
        (command.run().token(), world.read(".rancher/cli2.json")),
        (cy, file("b"))
    );
}

fn with_key(world: &World, key: &str) -> Cmd {
    world
        .kubecred("rancher --server")
        .arg(world.rancher.proxy_url())
        .env("RANCHER_TOKEN_KEY", key)
}

#[test]
fn a_key_is_checked_once_and_a_revoked_one_is_named() {
    let world = world();
    let rancher = &world.rancher;
    for key in [
        rancher.key("ada"),
        rancher.ext_key("ada"),
        rancher.scoped_key("ada", CLUSTER_ID),
        rancher.key("outsider"),
    ] {
        let asked = rancher.count();
        assert!(
            with_key(&world, &key)
                .crowd(5)
                .iter()
                .all(|run| run.token() == key)
        );
        rancher.revoke(&key);
        assert_eq!(
            (with_key(&world, &key).run().token(), rancher.count()),
            (key.clone(), asked + 1)
        );
        with_key(&world, &key)
            .line("--refresh")
            .run()
            .fails(4, &["refuses the key", "/dashboard/account/create-key"]);
        with_key(&world, &key).run().fails(4, &[]);
        // One check that passed, and one refusal that was confirmed.
        assert_eq!(rancher.count(), asked + 3);
    }
    with_key(&world, &rancher.key("ada")).run().token();
    let left = world.kubecred("cache list -o json").run().json()["entries"][0]["seconds_left"]
        .as_i64()
        .unwrap();
    assert!((540..=600).contains(&left) && !world.cache_text().contains("marker"));
}

#[test]
fn a_passing_401_does_not_condemn_a_good_key() {
    let world = world();
    let key = world.rancher.key("ada");
    world.rancher.fail_one_lookup();
    assert_eq!(with_key(&world, &key).run().token(), key);

    world.advance_clock(10 * 60);
    world.rancher.fail_one_lookup();
    world.rancher.fail_one_lookup();
    with_key(&world, &key).run().fails(4, &["refuses the key"]);
    world.advance_clock(10);
    assert_eq!(with_key(&world, &key).run().token(), key);

    let session = unattended(&world, "ada").run().token();
    world.advance_clock(10 * 60);
    world.rancher.fail_one_lookup();
    assert_eq!(unattended(&world, "ada").run().token(), session);
}

#[test]
fn a_check_that_could_not_be_conclusive_is_not_made() {
    let world = world();
    let scoped = world.rancher.scoped_key("ada", OTHER_CLUSTER_ID);
    for flags in ["", "--cluster staging"] {
        assert_eq!(
            with_key(&world, &scoped)
                .args(["--server", &world.rancher.url])
                .line(flags)
                .run()
                .token(),
            scoped
        );
    }
    assert_eq!(world.rancher.count(), 0);
    with_key(&world, &scoped)
        .run()
        .fails(4, &["scoped to another cluster"]);
}

#[test]
fn while_rancher_is_down_the_key_is_served_and_only_one_call_waits() {
    for fault in [Fault::Hang, Fault::status(503), Fault::Disconnect] {
        let world = world();
        world.rancher.fail(fault);
        for _ in 0..3 {
            assert_eq!(with_key(&world, "token-a:s").run().token(), "token-a:s");
        }
        assert_eq!(world.rancher.count(), 1);
    }
}

fn unattended(world: &World, user: &str) -> Cmd {
    let command = world
        .kubecred("rancher --password-env SECRET --username")
        .args([user, "--server", &world.rancher.proxy_url()]);
    command.env("SECRET", password_of(user))
}

#[test]
fn parallel_password_sign_ins_make_one_token_and_replace_a_revoked_one_once() {
    let world = world();
    let only_token = || {
        let mut tokens: Vec<_> = unattended(&world, "ada")
            .crowd(40)
            .iter()
            .map(Run::token)
            .collect();
        tokens.dedup();
        assert_eq!((tokens.len(), world.rancher.token_names().len()), (1, 1));
        tokens.remove(0)
    };
    world.rancher.revoke(&only_token());
    // A check of the token is trusted for ten minutes.
    world.advance_clock(10 * 60);
    assert_eq!(world.rancher.user_of(&only_token()).unwrap(), "ada");

    unattended(&world, "ada")
        .env("SECRET", "marker-wrong")
        .run()
        .fails(4, &["refused the local user ada"]);
    unattended(&world, "disabled").run().fails(4, &["disabled"]);
    unattended(&world, "ada")
        .without("SECRET")
        .run()
        .fails(3, &["--password-env"]);
    assert!(!world.cache_text().contains("marker-pass"));
}

#[test]
fn a_password_signs_in_again_before_its_token_expires_on_old_and_new_servers() {
    for minor in [8, 13, 15] {
        let world = world();
        world.rancher.set_minor_version(minor);
        world.rancher.set_login_lifetime(240);
        let first = unattended(&world, "ada").run();
        assert!(first.seconds_left() <= 240);
        let first = first.token();
        world.advance_clock(130);
        assert_ne!(unattended(&world, "ada").run().token(), first);
    }
}

#[test]
fn a_token_is_scoped_by_any_id_or_display_name_and_replaced_when_revoked() {
    let world = world();
    let rancher = &world.rancher;
    for (id, name) in CLUSTERS {
        let scoped = |cluster| {
            unattended(&world, "ada")
                .args(["--server", &rancher.url, "--cluster", cluster])
                // A flag beats the cluster in this variable.
                .env("RANCHER_URL", rancher.proxy_url())
        };
        for command in [scoped(id), scoped(name)] {
            for _ in 0..2 {
                let token = command.run().token();
                assert_eq!(rancher.scope_of(&token).unwrap(), id);
                rancher.revoke(&token);
                world.advance_clock(10 * 60);
            }
        }
    }
    assert!(rancher.token_names().is_empty());
}

#[test]
fn a_refused_password_is_not_tried_again_for_a_minute_on_any_cluster() {
    let world = world();
    let right = unattended(&world, "ada").args(["--server", &world.rancher.url]);
    let wrong = right.clone().env("SECRET", "marker-wrong");
    for flags in ["", "", "--cluster production", "--cluster staging"] {
        wrong
            .clone()
            .line(flags)
            .run()
            .fails(4, &["refused the local user ada", "--refresh"]);
    }
    assert_eq!(world.rancher.wrong_passwords("ada"), 1);
    right.run().token();

    world.advance_clock(60);
    wrong.run().fails(4, &[]);
    wrong.line("--refresh").run().fails(4, &[]);
    assert_eq!(world.rancher.wrong_passwords("ada"), 2);
    assert!(!world.cache_text().contains("marker-wrong"));
}

#[test]
fn a_user_who_may_not_make_keys_signs_in_for_the_cluster() {
    let world = world();
    let rancher = &world.rancher;
    let command = unattended(&world, "keyless");
    let command = command.args(["--server", &rancher.url, "--cluster", "production"]);
    let token = command.run().token();
    assert_eq!(rancher.scope_of(&token).unwrap(), CLUSTER_ID);
    assert_eq!(rancher.token_names().len(), 1);
}

#[test]
fn a_display_name_that_starts_like_an_id_is_not_taken_for_one() {
    let world = world();
    let key = world.rancher.scoped_key("ada", CLUSTER_ID);
    let command = world.kubecred("rancher --cluster c-m-prod --token-env KEY --server");
    let command = command.arg(&world.rancher.url).env("KEY", &key);
    assert_eq!(command.run().token(), key);
}
