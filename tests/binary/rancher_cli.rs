//! Stanzas that were written for `rancher token`.

use kubecred_lab::pki::Ca;
use kubecred_lab::rancher::{
    CLUSTER_ID, ENDPOINT_CLUSTER_ID, OTHER_CLUSTER_ID, Rancher, password_of,
};
use kubecred_lab::{Cmd, World, time_in, wait_until};
use serde_json::json;

use crate::doctor::plugin;
use crate::rancher_rotation::{stanza, status, write_contexts};
use crate::rancher_sso::{page_on, rancher, signed_in, user, with_okta};
use crate::world;

fn token(world: &World, flags: &str) -> Cmd {
    world.kubecred(&format!("token --server={} {flags}", host(world)))
}

fn host(world: &World) -> &str {
    world.rancher.url.trim_start_matches("https://")
}

#[track_caller]
fn assert_needs_a_sign_in(world: &World, flags: &str) {
    (token(world, flags).run()).fails(5, &["kubecred rancher login --server"]);
}

/// Writes the CLI's file with a token for each `USER_CLUSTER`, which expires in `seconds`.
fn cache_in_the_cli(world: &World, tokens: &[(&str, &str, i64)]) {
    let mut cached = json!({"gone_": null});
    for (name, token, seconds) in tokens {
        let status = json!({"token": token, "expirationTimestamp": time_in(*seconds)});
        cached[name] = json!({"kind": "ExecCredential", "status": status});
    }
    let entry = json!({"url": "", "tokenKey": "", "kubeCredentials": cached});
    let file = json!({"Servers": {host(world): entry}, "CurrentServer": ""});
    world.write(".rancher/cli2.json", file.to_string());
}

#[test]
fn a_flag_tells_this_token_command_from_the_authenticators() {
    let world = world();
    for (line, words) in [
        ("token --user=ada", "--server is missing"),
        ("--debug token --server a.test --user=", "--user is missing"),
        ("token --server a.test --user a --skip-verify", "--cacerts"),
        ("token --server a.test --user a --auth-flow x", "devicecode"),
        ("token --server a.test --user token-a:marker-s", "a key"),
        ("token --server a.test --user a -i lab", "-i"),
        ("token", "no cluster id"),
    ] {
        world.kubecred(line).run().fails(2, &[words]);
    }
}

#[test]
fn converted_stanzas_share_one_sign_in_unless_they_need_a_scoped_token() {
    let world = with_okta();
    let server = format!("--server={}", host(&world));
    let as_rancher_writes =
        |flags: &[&str]| plugin("rancher", &[&["token", &server], flags].concat());
    let scope = format!("--cluster={ENDPOINT_CLUSTER_ID}");
    let contexts = [
        (CLUSTER_ID, as_rancher_writes(&["--user=production"])),
        (OTHER_CLUSTER_ID, as_rancher_writes(&["--user=staging"])),
        ("chosen-id", as_rancher_writes(&["--user=edge"])),
        (
            ENDPOINT_CLUSTER_ID,
            as_rancher_writes(&["--user=c-stage", &scope]),
        ),
    ];
    write_contexts(&world, &contexts);
    let convert = world.kubecred("convert").run();
    convert.says(&["converted c0 from the rancher CLI"]).ok();
    (stanza(&world, 0).run()).fails(5, &["login --context c0", "--for-user production"]);

    let login = world.kubecred("login --context c0 --context c1 --context c2");
    signed_in(&world, &login, "ada");
    let keys = [0, 1, 2].map(|index| stanza(&world, index).run().token());
    assert!(keys.iter().all(|key| *key == keys[0]));
    let states = status(&world, "contexts", "state");
    assert_eq!(states, ["ready", "ready", "ready", "sign-in-needed"]);

    signed_in(&world, &world.kubecred("login --all"), "ada");
    let scoped = stanza(&world, 3).run().token();
    assert_eq!(
        world.rancher.scope_of(&scoped).unwrap(),
        ENDPOINT_CLUSTER_ID
    );
    assert_eq!(status(&world, "sign_ins", "id").len(), 2);
    rancher(&world, "").run().fails(3, &["no Rancher API key"]);

    world.kubecred("logout --context c1").run().ok();
    assert_needs_a_sign_in(&world, "--user=edge");
    assert_eq!(world.rancher.token_names().len(), 1);
}

#[test]
fn a_user_that_is_no_clusters_name_has_its_own_sign_in() {
    let world = with_okta();
    let login = rancher(&world, "login --token-stdin");
    login.input(&world.rancher.key("robot")).run().ok();
    assert_needs_a_sign_in(&world, "--user=production");

    signed_in(&world, &token(&world, "--user=admin"), "admin");
    assert_needs_a_sign_in(&world, "--user=production");
    signed_in(&world, &rancher(&world, "login --for-user staging"), "ada");
    for (flags, expected) in [("--user=admin", "admin"), ("--user=production", "ada")] {
        assert_eq!(user(&world, &token(&world, flags)), expected);
    }
    assert_eq!(user(&world, &rancher(&world, "")), "robot");
    for flags in [
        "--user=ada",
        "--user=production --config other",
        "--user=production --auth-provider localProvider",
    ] {
        assert_needs_a_sign_in(&world, flags);
    }
    let elsewhere = token(&world, "--user=admin").env("RANCHER_CONFIG_DIR", "~/other");
    let setting = if cfg!(windows) {
        "$env:RANCHER_CONFIG_DIR = "
    } else {
        "RANCHER_CONFIG_DIR="
    };
    elsewhere.run().fails(5, &[setting]);
    let default = token(&world, "--user=admin").env("RANCHER_CONFIG_DIR", "~/.rancher");
    assert_eq!(user(&world, &default), "admin");
}

#[test]
fn a_later_sign_in_takes_no_cluster_from_another_person() {
    let world = with_okta();
    signed_in(&world, &token(&world, "--user=production"), "ada");
    signed_in(&world, &rancher(&world, "login"), "admin");
    assert_eq!(user(&world, &token(&world, "--user=staging")), "ada");

    // The same person's does, and the key that it makes useless is revoked.
    signed_in(&world, &rancher(&world, "login"), "ada");
    let shared = token(&world, "--user=staging").run().token();
    assert_eq!(shared, rancher(&world, "").run().token());
    assert_eq!(world.rancher.token_names().len(), 1);
}

#[test]
fn the_clis_cached_tokens_keep_their_identities() {
    let world = with_okta();
    let bo = world.rancher.key("bo");
    let cached = [
        ("staging_", &*bo, 600),
        ("edge_", "kubeconfig-adaabcde:marker-old", -1),
        ("c-prod_", "kubeconfig-adamabcde:marker-old", -1),
    ];
    cache_in_the_cli(&world, &cached);
    let file = world.read(".rancher/cli2.json");
    let run = token(&world, "--user=staging").run();
    assert!(run.token() == bo && run.seconds_left() <= 600);
    for flags in [
        "--user=edge",
        "--user=gone",
        "--user=staging --cluster=c-other",
    ] {
        assert_needs_a_sign_in(&world, flags);
    }

    signed_in(&world, &token(&world, "--user=production"), "ada");
    assert_eq!(user(&world, &token(&world, "--user=edge")), "ada");
    assert_eq!(user(&world, &token(&world, "--user=staging")), "bo");
    assert_needs_a_sign_in(&world, "--user=c-prod");
    world.advance_clock(600);
    assert_needs_a_sign_in(&world, "--user=staging");

    let terminal = signed_in(&world, &token(&world, "--user=staging"), "bo");
    assert!(terminal.screen().contains("the rancher CLI's key"));
    assert_eq!(user(&world, &token(&world, "--user=production")), "ada");
    assert_eq!(world.read(".rancher/cli2.json"), file);
}

#[test]
fn logout_says_when_the_clis_token_takes_over() {
    let world = with_okta();
    let server = format!("--server={}", host(&world));
    let stanza = plugin("kubecred", &["token", &server, "--user=ada"]);
    write_contexts(&world, &[(CLUSTER_ID, stanza)]);
    signed_in(&world, &world.kubecred("login"), "ada");
    cache_in_the_cli(&world, &[("ada_", &world.rancher.key("bo"), 600)]);
    let logout = world.kubecred("logout");
    logout.run().says(&["signed out", "c0 still works"]).ok();
    logout.run().says(&["rancher token delete"]).ok();
}

#[test]
fn parallel_callers_sign_in_once_and_again_when_the_token_is_revoked() {
    let world = with_okta();
    for _ in 0..2 {
        let mut first = token(&world, "--user=production").in_a_terminal();
        let page = page_on(&mut first);
        let mut second = token(&world, "--user=staging").in_a_terminal();
        let polls = world.rancher.count();
        wait_until("both have had time", || world.rancher.count() > polls + 2);
        world.rancher.sign_in_with_saml(&page, "ada").unwrap();
        let key = first.finish().token();
        assert_eq!(second.finish().token(), key);
        assert_eq!(second.screen(), "");

        world.rancher.revoke(&key);
        world.advance_clock(10 * 60);
        let run = token(&world, "--user=staging").run();
        run.fails(5, &["refuses the key", "--key user/production"]);
    }
}

#[test]
fn a_password_is_asked_for_as_the_cli_does_and_cacerts_is_kept() {
    let (world, ca) = (world(), Ca::new("private"));
    let private = Rancher::start_as(&ca.issue("rancher"));
    private.set_providers(&["localProvider", "openLdapProvider"]);
    world.write("ca.pem", ca.pem());
    let command = world.kubecred("token --user production --cacerts ca.pem --server");
    let mut terminal = command.arg(&private.url).in_a_terminal();
    terminal
        .wait_for("(local, openldap): ")
        .type_in("openldap\n");
    terminal.wait_for("User name").type_in("ada\n");
    (terminal.wait_for("Password for ada: ")).type_in(&format!("{}\n", password_of("ada")));
    assert_eq!(private.user_of(&terminal.finish().token()).unwrap(), "ada");
    let logout = world.kubecred("logout --all").run();
    logout.says(&["and revoked it"]);
}

#[test]
fn entra_uses_the_clis_default_flow_and_github_takes_a_key() {
    let world = world();
    world.rancher.use_entra().answer_with(Ok("ada"));
    let command = world.on_a_desktop(token(&world, "--user=a"));
    command.run().fails(5, &["nobody is signed in"]);
    let mut terminal = command.in_a_terminal();
    terminal.wait_for("RANCH3R").finish().token();

    world.rancher.set_providers(&["githubProvider"]);
    let key = world.rancher.key("bo");
    let mut terminal = token(&world, "--user=production").in_a_terminal();
    terminal
        .wait_for("Bearer token: ")
        .type_in(&format!("{key}\n"));
    assert_eq!(terminal.finish().token(), key);
    assert_eq!(token(&world, "--user=edge").run().token(), key);
}
