//! Rancher through `login`, `status` and `logout`, above all with keys that `convert` stored.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::rancher::{CLUSTER_ID, ENDPOINT_CLUSTER_ID, OTHER_CLUSTER_ID};
use kubecred_lab::server::Fault;
use kubecred_lab::{Cmd, MARKER, World};
use serde_json::{Value, json};

use crate::convert::args_of;
use crate::doctor::plugin;
use crate::rancher_sso::{STORE, rancher, signed_in, take_tab, user, with_okta};
#[cfg(unix)]
use crate::world;

/// Writes a kubeconfig with a context for each cluster id and user, named `c0`, `c1` and so on.
pub(crate) fn write_contexts(world: &World, contexts: &[(&str, Value)]) {
    let mut config = json!({"apiVersion": "v1", "kind": "Config", "current-context": "c0"});
    let (mut clusters, mut users, mut named) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (id, user)) in contexts.iter().enumerate() {
        let (name, url) = (format!("c{index}"), &world.rancher.url);
        let one = kubeconfig(&format!("{url}/k8s/clusters/{id}"), &LAB_CA, user.clone());
        clusters.push(json!({"name": name, "cluster": one["clusters"][0]["cluster"]}));
        users.push(json!({"name": name, "user": user}));
        named.push(json!({"name": name, "context": {"cluster": name, "user": name}}));
    }
    config["clusters"] = clusters.into();
    config["users"] = users.into();
    config["contexts"] = named.into();
    world.write(".kube/config", config.to_string());
}

pub(crate) fn stanza(world: &World, index: usize) -> Cmd {
    world.kubecred(&args_of(world, index))
}

/// One field of each row in `status`.
pub(crate) fn status(world: &World, rows: &str, field: &str) -> Vec<Value> {
    let run = world.kubecred("status -o json").run();
    assert!(!run.stdout.contains(MARKER));
    let rows = run.json()[rows].as_array().unwrap().clone();
    rows.into_iter().map(|row| row[field].clone()).collect()
}

fn convert(world: &World, keys: &[(&str, &str)]) {
    let user = |(id, key): &(_, &str)| (*id, json!({"token": key}));
    write_contexts(world, &keys.iter().map(user).collect::<Vec<_>>());
    world.kubecred("convert").run().ok();
}

fn name_of(key: &str) -> &str {
    key.split(':').next().unwrap()
}

#[test]
fn login_rotates_a_converted_key_for_its_contexts_and_no_others() {
    let world = with_okta();
    let [ada, bo] = ["ada", "bo"].map(|user| world.rancher.key(user));
    let keys = [
        (OTHER_CLUSTER_ID, &*ada),
        (CLUSTER_ID, &ada),
        (CLUSTER_ID, &bo),
    ];
    convert(&world, &keys);
    let config = world.read(".kube/config");
    let login = world.kubecred("login");
    login.run().says(&["already signed in"]).ok();

    world.rancher.revoke(&ada);
    let named = format!("--key {}", name_of(&ada));
    (stanza(&world, 1).line("--refresh").run()).fails(4, &["kubecred rancher login", &named]);
    let terminal = signed_in(&world, &login, "ada");
    let screen = terminal.screen();
    assert!(screen.contains("does not say whose the old key was"));

    let users = [0, 1, 2].map(|index| user(&world, &stanza(&world, index)));
    assert_eq!(users, ["ada", "ada", "bo"]);
    assert_eq!(world.read(".kube/config"), config);
    rancher(&world, "").run().fails(3, &["no Rancher API key"]);
    assert_eq!(status(&world, "sign_ins", "state"), ["ready", "ready"]);
}

#[cfg(unix)]
#[test]
fn the_hints_command_rotates_the_key_which_stays_that_stanzas_own() {
    let world = world();
    let old = world.rancher.key("ada");
    convert(&world, &[(CLUSTER_ID, &old)]);
    world.rancher.revoke(&old);
    let hint = stanza(&world, 0).run().stderr;
    let line = hint.split('`').nth(1).unwrap();

    let new = world.rancher.scoped_key("ada", CLUSTER_ID);
    let mut terminal = world.command("bash").args(["-c", line]).in_a_terminal();
    terminal
        .wait_for("Bearer token: ")
        .type_in(&format!("{new}\n"));
    terminal.finish().says(&["may now sign in as another"]).ok();
    assert_eq!(stanza(&world, 0).run().token(), new);
    rancher(&world, "").run().fails(3, &["no Rancher API key"]);
}

#[test]
fn a_login_as_another_person_says_so_even_without_a_terminal() {
    for (person, warns) in [("ada", false), ("bo", true)] {
        let world = with_okta();
        let old = world.rancher.key("ada");
        convert(&world, &[(CLUSTER_ID, &old)]);
        let running = world.on_a_desktop(world.kubecred("login --force")).start();
        let page = take_tab(&world);
        world.rancher.sign_in_with_saml(&page, person).unwrap();
        let run = running.finish();
        run.ok();
        assert_eq!(run.stderr.contains("belonged to ada"), warns, "{run:#?}");
        assert_eq!(run.stderr.is_empty(), !warns, "{run:#?}");
        assert_eq!(user(&world, &stanza(&world, 0)), person);
        // Another kubeconfig may have it too.
        assert_eq!(world.rancher.user_of(&old).unwrap(), "ada");
    }
}

#[test]
fn a_cluster_with_its_own_endpoint_gets_a_scoped_key_each_time() {
    let world = with_okta();
    let old = world.rancher.scoped_key("ada", ENDPOINT_CLUSTER_ID);
    convert(&world, &[(ENDPOINT_CLUSTER_ID, &old)]);
    world.rancher.revoke(&old);
    for _ in 0..2 {
        signed_in(&world, &world.kubecred("login --force"), "ada");
        let key = stanza(&world, 0).run().token();
        assert_eq!(world.rancher.scope_of(&key).unwrap(), ENDPOINT_CLUSTER_ID);
        assert_eq!(world.rancher.token_names(), [name_of(&key)]);
    }
}

#[test]
fn one_sign_in_serves_the_stanzas_that_name_no_key_until_logout() {
    let world = with_okta();
    let mut unnamed = plugin("kubecred", &["rancher"]);
    unnamed["exec"]["provideClusterInfo"] = true.into();
    let from_a_file = plugin("kubecred", &["rancher", "--token-file", "key"]);
    world.write("key", "token-a:marker-s");
    let contexts = [
        (CLUSTER_ID, unnamed.clone()),
        (OTHER_CLUSTER_ID, unnamed),
        (CLUSTER_ID, from_a_file),
    ];
    write_contexts(&world, &contexts);
    let states = || status(&world, "contexts", "state");
    assert_eq!(states(), ["sign-in-needed", "sign-in-needed", "ready"]);
    let ids = status(&world, "sign_ins", "id");
    assert_eq!((ids.len(), world.rancher.count()), (1, 0));

    signed_in(&world, &world.kubecred("login --all"), "ada");
    assert_eq!(states(), ["ready"; 3]);
    assert_eq!(status(&world, "sign_ins", "id"), ids);
    assert_eq!(status(&world, "sign_ins", "account"), ["ADA (ada)"]);
    assert!(status(&world, "sign_ins", "expires_at")[0].is_string());

    assert_eq!(user(&world, &rancher(&world, "")), "ada");
    assert_eq!(world.cache_entries().len(), 1);
    world.kubecred("logout").run().says(&["and revoked it"]);
    assert!(world.rancher.token_names().is_empty() && world.cache_entries().is_empty());
    assert_eq!(states()[0], "sign-in-needed");
}

#[test]
fn logout_forgets_every_key_and_says_what_remains() {
    let world = with_okta();
    let old = world.rancher.key("ada");
    convert(&world, &[(CLUSTER_ID, &old)]);
    signed_in(&world, &rancher(&world, "login"), "bo");
    world.rancher.fail(Fault::Disconnect);
    let run = world.kubecred("logout --all --timeout 2").run();
    run.says(&["did not make the key", "backup", "delete kubeconfig-bo"]);
    assert!(!world.read(STORE).contains(MARKER));

    // A key that takes the converted one's name is still that context's alone.
    world.rancher.recover();
    signed_in(&world, &world.kubecred("login"), "ada");
    assert_eq!(user(&world, &stanza(&world, 0)), "ada");
    rancher(&world, "").run().fails(3, &["no Rancher API key"]);
}
