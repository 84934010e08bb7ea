//! `login`, `status` and `logout` on a kubeconfig that mixes every kind of user.

use kubecred_lab::azure::TENANT;
use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::Fault;
use kubecred_lab::{MARKER, World, aws};
use serde_json::{Value, json};

use crate::aks_people::ADA;
use crate::doctor::plugin;
use crate::eks_sources::configure_sso;
use crate::{aws_identity, eks, world};

const EKS: &str = "eks --cluster-name lab --region eu-west-1";

/// The user that runs a command line.
pub(crate) fn running(line: &str) -> Value {
    let words = shlex::split(line).unwrap();
    let args: Vec<_> = words[1..].iter().map(String::as_str).collect();
    plugin(&words[0], &args)
}

/// Writes a kubeconfig with a context for each name and user. The first is the current one.
pub(crate) fn write_contexts(world: &World, contexts: &[(&str, Value)]) {
    let mut config = kubeconfig("https://127.0.0.1:9", &LAB_CA, Value::Null);
    config["users"] = (contexts.iter())
        .map(|(name, user)| json!({"name": name, "user": user}))
        .collect();
    config["contexts"] = (contexts.iter())
        .map(|(name, _)| json!({"name": name, "context": {"cluster": "lab", "user": name}}))
        .collect();
    config["current-context"] = contexts[0].0.into();
    world.write(".kube/config", config.to_string());
}

fn eks_user(profile: &str) -> Value {
    running(&format!("kubecred {EKS} --profile {profile}"))
}

fn fleet() -> World {
    let world = world();
    configure_sso(&world);
    let keys = aws::user("alice").ini();
    world.write(".aws/credentials", format!("[keys]\n{keys}"));
    world.script("other", "touch ran");
    world.sso.approve_as("dana");
    world.entra.approve_as(ADA);
    let aks = format!("kubecred aks --login devicecode --tenant-id {TENANT}");
    let unconverted = "aws eks get-token --cluster-name lab --region eu-west-1 --profile viewer";
    write_contexts(
        &world,
        &[
            ("admin", eks_user("admin")),
            ("aks", running(&aks)),
            ("keys", eks_user("keys")),
            ("other", running(&format!("other --token {MARKER}"))),
            ("static", json!({"token": MARKER})),
            ("typo", eks_user("admn")),
            ("unconverted", running(unconverted)),
        ],
    );
    world
}

/// Each context's name and state.
#[track_caller]
fn states(world: &World) -> String {
    let report = world.kubecred("status -o json").run().json();
    let row = |it: &Value| format!("{}={}", it["name"], it["state"]).replace('"', "");
    let rows: Vec<_> = report["contexts"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect();
    rows.join(" ")
}

#[test]
fn the_json_says_why_a_context_is_in_error() {
    let world = fleet();
    let contexts = [("gone", eks_user("gone")), ("keys", eks_user("keys"))];
    write_contexts(&world, &contexts);
    let report = world.kubecred("status -o json").run().json();
    let (gone, keys) = (&report["contexts"][0], &report["contexts"][1]);
    assert_eq!(gone["state"], "error");
    assert!(gone["reason"].as_str().unwrap().contains("does not exist"));
    assert_eq!(keys.get("reason"), Some(&Value::Null));
}

fn states_when(signed: &str) -> String {
    format!(
        "admin={signed} aks={signed} keys=ready other=unmanaged static=unmanaged typo=error \
         unconverted={signed}"
    )
}

#[test]
fn status_asks_nobody_and_shows_no_secret() {
    let world = fleet();
    assert_eq!(states(&world), states_when("sign-in-needed"));
    let table = world.kubecred("status").run();
    let lines: Vec<_> = table.ok().lines().collect();
    let portal = (lines.iter()).position(|it| it.starts_with("eks:sso-session/corp"));
    let its_contexts = &lines[portal.unwrap() + 1..];
    assert!(its_contexts[0].starts_with("- admin") && its_contexts[1].starts_with("- unconverted"));
    table.says(&["to sign in, run: kubecred login --all", "\"admn\""]);
    assert!(!table.stdout.contains(MARKER) && !world.path("ran").exists());
    assert_eq!(
        world.sso.count() + world.sts.count() + world.entra.count(),
        0
    );
}

#[test]
fn status_exits_5_only_for_a_named_context_that_needs_a_sign_in() {
    let world = fleet();
    for name in ["keys", "other", "typo"] {
        world.kubecred("status --context").arg(name).run().ok();
    }
    let asked = world
        .kubecred("status --context keys --context admin -o json")
        .run();
    assert_eq!(asked.code, Some(5));
    let report: Value = serde_json::from_str(&asked.stdout).unwrap();
    assert_eq!(
        report["contexts"][1]["sign_in"],
        report["sign_ins"][0]["id"]
    );
    let misspelt = world.kubecred("status --context admn").run();
    assert!(
        ![Some(0), Some(5)].contains(&misspelt.code),
        "{misspelt:#?}"
    );
}

#[test]
fn a_new_computer_has_nothing_to_show_or_end() {
    let world = world();
    for (line, words) in [
        ("status", "there is no context"),
        ("login --all", "no context needs a sign-in"),
        ("logout --all", "nobody is signed in"),
    ] {
        world.kubecred(line).run().says(&[words]).ok();
    }
}

#[test]
fn login_all_makes_each_sign_in_once_and_logout_all_ends_them() {
    let world = fleet();
    let login = world
        .kubecred("login --all --prompt always")
        .env("CI", "true");
    login.run().says(&["signed in to eks:", ADA, "typo: "]).ok();
    assert_eq!(states(&world), states_when("ready"));
    let sign_ins = || (world.sso.sign_ins(), world.entra.sign_ins());
    assert_eq!(login.run().ok().matches("already signed in").count(), 2);
    assert_eq!(sign_ins(), (1, 1));

    world.sso.approve_as("eli");
    login.clone().arg("--force").run().ok();
    assert_eq!(sign_ins(), (2, 2));
    assert!(aws_identity(&eks(&world, "--profile viewer")).starts_with("sso eli"));

    world.sso.fail(Fault::Disconnect);
    let logout = world.kubecred("logout --all --timeout 2").run();
    assert_eq!(logout.ok().matches("was not revoked").count(), 2);
    assert_eq!(states(&world), states_when("sign-in-needed"));
    assert!(world.cache_entries().is_empty() && !world.path("ran").exists());
}

#[test]
fn an_entra_sign_in_is_made_once_and_tried_for_each_server() {
    let world = fleet();
    let aks = |flags: &str| {
        running(&format!(
            "kubecred aks --login devicecode --tenant-id {TENANT} {flags}"
        ))
    };
    let strict = "11111111-2222-3333-4444-555555555555";
    let contexts = [
        ("a", aks(&format!("--login-hint {ADA}"))),
        ("strict", aks(&format!("--server-id {strict}"))),
    ];
    write_contexts(&world, &contexts);
    let login = world.kubecred("login --prompt always").env("CI", "true");
    login.clone().arg("--force").run().ok();
    assert_eq!(world.entra.sign_ins(), 1);

    login.arg("--all").run().says(&["already signed in"]);
    let asks_for_it = |body: &[u8]| String::from_utf8_lossy(body).contains(strict);
    assert!(
        world
            .entra
            .requests()
            .iter()
            .any(|it| asks_for_it(&it.body))
    );
}

#[test]
fn a_named_context_gets_an_answer_even_if_it_has_no_sign_in() {
    let world = fleet();
    for (line, words) in [
        ("login --context keys", "keys needs no sign-in"),
        ("login --context other", "left alone other"),
        ("logout --context keys", "keys has no sign-in to end"),
    ] {
        world.kubecred(line).run().says(&[words]).ok();
    }
    let typo = world.kubecred("login --context typo").run();
    typo.fails(3, &["typo", "did you mean"]);
    let without_a_terminal = world.kubecred("login").run();
    without_a_terminal.fails(5, &["eks:sso-session/corp: ", "login --context admin"]);
}

#[test]
fn a_token_calls_hint_names_its_context() {
    let world = fleet();
    let call = world.kubecred(&format!("{EKS} --profile admin")).run();
    call.fails(5, &["kubecred login --context admin", "kubecred eks login"]);

    let plain = running(&format!("kubecred {EKS}"));
    let mut with_a_profile = plain.clone();
    with_a_profile["exec"]["env"] = json!([{"name": "AWS_PROFILE", "value": "admin"}]);
    write_contexts(&world, &[("plain", plain), ("b", with_a_profile)]);
    let call = world.kubecred(EKS).env("AWS_PROFILE", "admin");
    call.run().fails(5, &["login --context b`"]);

    let elsewhere = json!({"spec": {"cluster": {"server": "https://127.0.0.1:1"}}});
    let run = call
        .env("KUBERNETES_EXEC_INFO", elsewhere.to_string())
        .run();
    run.fails(5, &["kubecred eks login"]);
    assert!(!run.stderr.contains("--context"));
}

#[test]
fn a_stanza_with_its_own_home_has_its_own_copy_of_a_sign_in() {
    let world = fleet();
    world.write("work/.aws/config", world.read(".aws/config"));
    let mut elsewhere = eks_user("admin");
    let home = |name| json!({"name": name, "value": world.path("work")});
    elsewhere["exec"]["env"] = json!([home("HOME"), home("USERPROFILE")]);
    write_contexts(&world, &[("a", eks_user("admin")), ("b", elsewhere)]);

    let login = world.kubecred("login --all --prompt always");
    login.env("CI", "true").run().ok();
    assert_eq!(states(&world), "a=ready b=ready");
    world.kubecred("logout --all").run().ok();
    assert_eq!(world.sso.live_sign_ins(), 0);
}

#[test]
fn logout_does_not_claim_to_revoke_what_has_expired() {
    let world = fleet();
    world.aws_sso_login(aws::SSO_START_URL, "dana", -5);
    let logout = world.kubecred("logout --all").run();
    logout
        .says(&["not revoked: its token had already expired"])
        .ok();
}

#[test]
fn a_fault_in_the_aws_files_does_not_keep_a_sign_in_alive() {
    let damaged = r#"{"accessToken": "a", "startUrl": "https://a.test", "region": ""}"#;
    for (profile, file, text, is_revoked) in [
        ("gone", "unrelated", "", true),
        ("admin", ".aws/config", "junk", false),
        (
            "admin",
            &format!(".aws/sso/cache/{:040}.json", 1),
            damaged,
            true,
        ),
    ] {
        let world = world();
        configure_sso(&world);
        let token = world.aws_sso_login("corp", "dana", 600);
        world.write(file, text);
        let logout = world.kubecred("logout --all").env("AWS_PROFILE", profile);
        assert_eq!(logout.run().ok().contains("and revoked it"), is_revoked);
        assert!(!world.path(&token).exists(), "{file}");
    }
}

#[test]
fn a_broken_kubeconfig_does_not_keep_a_sign_in_alive() {
    let world = fleet();
    let file = world.aws_sso_login("corp", "dana", 600);
    world.write(".kube/config", "users: [");
    let logout = world.kubecred("logout --all").run();
    assert_eq!(logout.says(&["signed out"]).code, Some(3));
    assert!(!world.path(&file).exists());
}
