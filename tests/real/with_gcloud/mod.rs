//! The real gcloud. Each run of it takes about a second.

pub(crate) mod setup;

use kubecred_lab::cluster::Cluster;
use kubecred_lab::google::{cluster, lineage_of, service_account};
use kubecred_lab::{Run, World};

use self::setup::Setup;
use crate::{exec_user, whoami, world, write_kubeconfig};

#[test]
#[ignore = "needs gcloud, kubectl and an API server"]
fn the_very_next_call_reflects_each_change_of_account() {
    let world = world();
    world.install_real_gcloud();
    write_kubeconfig(&world, &Cluster::shared().url, exec_user("gke"));
    let command = world.kubecred("gke --login gcloud");
    let gcloud = |line: String| drop(world.gcloud(&line).run().ok().to_owned());
    let expect = |name: &str| {
        let runs = world.gcloud_token_runs();
        for _ in 0..2 {
            assert_eq!(whoami(&world).run().ok(), service_account(name));
        }
        assert_eq!(world.gcloud_token_runs(), runs + 1, "{name}");
    };
    let [a, deployer, forbidden] = ["a", "deployer", "forbidden"].map(service_account);

    command.run().fails(5, &["`gcloud auth login`"]);
    for name in ["a", "b"] {
        world.gcloud_activate(name);
        expect(name);
    }
    gcloud(format!("config set account {a}"));
    expect("a");
    gcloud(format!(
        "config set auth/impersonate_service_account {deployer}"
    ));
    expect("deployer");
    let denied = command
        .clone()
        .args(["--impersonate-service-account", &forbidden]);
    denied.run().fails(4, &["impersonate"]);

    gcloud("config unset auth/impersonate_service_account".into());
    let pinned = command.args(["--account", &a]);
    pinned.run().token();
    gcloud(format!("auth revoke {a}"));
    pinned.run().fails(5, &["activate-service-account"]);

    gcloud("auth revoke --all".into());
    let default_file = ".config/gcloud/application_default_credentials.json";
    world.write(default_file, world.google.person("bob").to_string());
    world.kubecred("gke").run().fails(3, &["no active account"]);
}

#[test]
#[ignore = "needs gcloud"]
fn a_sign_in_that_google_ends_is_told_from_an_outage() {
    let world = world();
    world.install_real_gcloud();
    let client = world.google.person("ada");
    let field = |name: &str| client[name].as_str().unwrap().to_owned();
    let sign_in = world.gcloud("auth activate-refresh-token ada@lab.test");
    let sign_in = sign_in.arg(field("refresh_token")).envs([
        ("CLOUDSDK_AUTH_CLIENT_ID", field("client_id")),
        ("CLOUDSDK_AUTH_CLIENT_SECRET", field("client_secret")),
    ]);
    sign_in.run().ok();
    let command = world.kubecred("gke --refresh");
    assert_eq!(lineage_of(&command.run().token()), "ada");
    // Renewing its token must not change gcloud's files, or nothing would ever be cached.
    let runs = world.gcloud_token_runs();
    world.kubecred("gke").run().token();
    assert_eq!(world.gcloud_token_runs(), runs);

    let offline = command
        .clone()
        .env("CLOUDSDK_AUTH_TOKEN_HOST", "http://127.0.0.1:9/token");
    offline.run().fails(6, &["network"]);
    world.google.revoke("ada@lab.test");
    let run = command.run();
    assert_eq!(
        run.says(&["`gcloud auth login ada@lab.test`"]).code,
        Some(5)
    );
}

#[test]
#[ignore = "needs gcloud"]
fn a_change_behind_a_wrapper_is_not_hidden_by_the_cache() {
    let world = world();
    world.install_real_gcloud();
    for name in ["b", "a"] {
        world.gcloud_activate(name);
    }
    world
        .command("cp")
        .line("-R .config/gcloud other")
        .run()
        .ok();
    std::fs::rename(world.path("bin/gcloud"), world.path("bin/real")).unwrap();
    world.script("gcloud", "CLOUDSDK_CONFIG=$HOME/other exec real \"$@\"");

    let command = world.kubecred("gke --login gcloud");
    assert_eq!(lineage_of(&command.run().token()), "a");
    let switch = world.gcloud("config set account").arg(service_account("b"));
    switch.run().ok();
    assert_eq!(lineage_of(&command.run().token()), "b");
}

/// Who a run got a token for, if it got one.
pub(crate) fn holder(run: &Run, pointer: &str) -> Option<String> {
    let token = |run: &Run| {
        run.json()
            .pointer(pointer)
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned()
    };
    (run.code == Some(0)).then(|| lineage_of(&token(run)))
}

pub(crate) fn with_accounts() -> World {
    let world = world();
    world.install_real_gcloud();
    setup::prepare(&world);
    world
}

/// One input changes at each step and the cache stays, so an input that is missing from the key
/// shows as the previous step's identity.
#[test]
#[ignore = "needs gcloud"]
#[expect(clippy::print_stdout, reason = "the counts are for the manual")]
fn kubecred_and_gcloud_choose_the_same_identity() {
    let world = with_accounts();
    let (mut same, mut refused, mut neither) = (0, 0, 0);
    for setup in Setup::walk(12) {
        let command = world.kubecred("gke --login gcloud --verbose");
        let command = setup.apply(&world, command, '-');
        let first = command.run();
        let gcloud = world.gcloud("auth print-access-token --format=json");
        let gclouds = holder(&setup.apply(&world, gcloud, '-').run(), "/token");
        let ours = holder(&first, "/status/token");

        let signer = gclouds.as_deref().map(|it| it.split(' ').next().unwrap());
        if setup
            .account_flag()
            .is_some_and(|flag| signer.is_some_and(|it| it != flag))
        {
            assert_eq!(first.says(&["--account is"]).code, Some(3), "{setup:#?}");
            refused += 1;
            continue;
        }
        assert_eq!(ours, gclouds, "{setup:#?} {first:#?}");
        let Some(lineage) = gclouds else {
            neither += 1;
            continue;
        };
        // What kubecred read from the files names the same accounts, and so the next call is a hit.
        let using = first
            .stderr
            .lines()
            .find(|it| it.contains("using "))
            .unwrap();
        for name in [lineage.split(' ').next(), lineage.split(' ').next_back()].map(Option::unwrap)
        {
            let is_named = using.contains(&service_account(name))
                || name.contains("token") && using.contains("the token");
            assert!(is_named, "{lineage}: {using}: {setup:#?}");
        }
        let (runs, again) = (world.gcloud_token_runs(), command.run());
        assert_eq!(holder(&again, "/status/token"), Some(lineage), "{setup:#?}");
        assert!(
            setup.is_repaired_by_gcloud() || world.gcloud_token_runs() == runs,
            "{setup:#?} {first:#?}"
        );
        same += 1;
    }
    println!(
        "{same} alike, {neither} failed in both, {refused} refused for an overridden --account"
    );
    assert!(same > refused + neither);
}

#[test]
#[ignore = "needs gcloud"]
fn a_credential_file_override_leaves_the_active_account_as_it_is() {
    let world = world();
    world.install_real_gcloud();
    let key = world.write_google_key("ci");
    let command = world.kubecred("gke --login gcloud --no-cache");
    let overridden = command
        .clone()
        .env("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", key);
    assert_eq!(lineage_of(&overridden.run().token()), "ci");

    world.gcloud_activate("a");
    let mut person = world.google.person("ada");
    person["token_uri"] = format!("{}/token", world.google.url).into();
    world.write("ci.json", person.to_string());
    assert_eq!(lineage_of(&overridden.run().token()), "ada");
    assert_eq!(lineage_of(&command.run().token()), "a");
}

#[test]
#[ignore = "needs gcloud and kubectl"]
fn discover_writes_the_address_and_authority_that_get_credentials_does() {
    let world = world();
    world.install_real_gcloud();
    world.gcloud_activate("ci");
    // gcloud only asks it for its version.
    world.script("gke-gcloud-auth-plugin", "true");
    let clusters = vec![cluster("web", "europe-west1")];
    world
        .google
        .project("payments", |it| it.clusters = clusters);
    for (number, flag) in ["", "--internal-ip", "--dns-endpoint"]
        .into_iter()
        .enumerate()
    {
        let theirs =
            "container clusters get-credentials web --project payments --location europe-west1";
        let commands = [
            ("ours", world.kubecred("discover gke --write")),
            ("theirs", world.gcloud(theirs)),
        ];
        let [ours, theirs] = commands.map(|(name, command)| {
            let file = world.path(&format!("{name}-{number}"));
            command.line(flag).env("KUBECONFIG", &file).run().ok();
            let view = world.program("kubectl", "config view --raw -o json");
            let config = view.env("KUBECONFIG", file).run().json();
            let cluster = &config["clusters"][0]["cluster"];
            ["server", "certificate-authority-data"].map(|key| cluster[key].clone())
        });
        assert!(ours[0].is_string());
        assert_eq!(ours, theirs, "{flag}");
    }
}
