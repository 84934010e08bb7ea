//! `kubecred gke` with no mode.

use kubecred_lab::google::service_account;
use serde_json::json;

use crate::gke_adc::{DEFAULT_FILE, FILE_VARIABLE, token_of, who};
use crate::gke_gcloud::CONFIGURATION;
use crate::world;

const ASKS: [&str; 1] = ["--login adc or --login gcloud"];
const TERRAFORMS_TARGET: &str = "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT";
const GCLOUDS_TARGET: &str = "CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT";

#[test]
fn it_decides_from_local_evidence_and_probes_nothing() {
    let world = world();
    world.install_fake_gcloud("ada");
    world.write(CONFIGURATION, "");
    let command = world.kubecred("gke").envs(world.google.attach(&["node"]));
    command
        .run()
        .fails(3, &["gcloud auth login", "--login adc"]);
    assert_eq!((world.google.count(), world.gcloud_token_runs()), (0, 0));

    world.write(DEFAULT_FILE, world.google.person("bob").to_string());
    assert_eq!(who(&command), "bob");
    let with_a_key = command
        .clone()
        .env(FILE_VARIABLE, world.write_google_key("ci"));
    assert_eq!(who(&with_a_key), "ci");
    world.install_fake_gcloud("ada");
    assert_eq!(who(&command), "ada");
}

#[test]
fn a_gcloud_without_its_account_does_not_give_way_to_the_default_credentials() {
    let world = world();
    world.install_fake_gcloud("ada");
    world.write(DEFAULT_FILE, world.google.person("bob").to_string());
    let words = ["no active account", "gcloud auth login", "--login adc"];
    let mistyped = world
        .kubecred("gke")
        .env("CLOUDSDK_ACTIVE_CONFIG_NAME", "wrok");
    mistyped.run().fails(3, &words);

    // This is what `gcloud auth revoke` leaves.
    world.write(CONFIGURATION, "[core]");
    std::fs::create_dir(world.path(".config/gcloud/legacy_credentials")).unwrap();
    world.kubecred("gke").run().fails(3, &words);
}

#[test]
fn a_variable_and_a_gcloud_account_must_be_one_identity() {
    let world = world();
    world.install_fake_gcloud("ada");
    let (key, ci) = (world.write_google_key("ci"), service_account("ci"));
    let with_a_key = world.kubecred("gke").env(FILE_VARIABLE, &key);
    with_a_key
        .run()
        .fails(3, &[ASKS[0], &ci, "ada@lab.test", FILE_VARIABLE]);
    let token = token_of("given");
    let with_a_token = world
        .kubecred("gke")
        .env("GOOGLE_OAUTH_ACCESS_TOKEN", &token);
    with_a_token.run().fails(3, &ASKS);

    assert_eq!(
        who(&with_a_key.clone().env("CLOUDSDK_CORE_ACCOUNT", &ci)),
        "ci"
    );
    assert_eq!(
        who(&with_a_token.env("CLOUDSDK_AUTH_ACCESS_TOKEN", &token)),
        "given"
    );
    // CI steps point both variables at one file, which may name nobody.
    let unnamed = world.write("job.json", world.google.person("job").to_string());
    let both = [FILE_VARIABLE, "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE"].map(|it| (it, &unnamed));
    assert_eq!(who(&world.kubecred("gke").envs(both)), "job");
    assert_eq!(world.gcloud_token_runs(), 0);

    assert_eq!(who(&with_a_key.clone().args(["--account", &ci])), "ci");
    assert_eq!(who(&with_a_key.line("--account ada@lab.test")), "ada");
}

#[test]
fn neither_sides_impersonation_is_dropped() {
    let world = world();
    let [a, b] = ["a", "b"].map(service_account);
    let with_a_key = world
        .kubecred("gke")
        .env(FILE_VARIABLE, world.write_google_key("ci"));
    let gclouds = with_a_key.env(GCLOUDS_TARGET, &a);
    gclouds.run().fails(3, &[ASKS[0], &a]);
    assert_eq!(who(&gclouds.clone().env(TERRAFORMS_TARGET, &a)), "ci > a");
    assert_eq!(
        who(&gclouds.args(["--impersonate-service-account", &b])),
        "ci > b"
    );

    world.install_fake_gcloud("ada");
    let terraforms = world.kubecred("gke").env(TERRAFORMS_TARGET, &b);
    let used =
        json!({"core": {"account": "ada@lab.test"}, "auth": {"impersonate_service_account": b}});
    world.make_gcloud_print("b", used);
    assert_eq!(who(&terraforms), "b");
    assert!(
        world
            .read("gcloud.log")
            .contains(&format!("--impersonate-service-account={b}"))
    );
    terraforms
        .env(GCLOUDS_TARGET, &a)
        .run()
        .fails(3, &[ASKS[0], &a, &b]);
}

#[test]
fn a_source_that_fails_is_final() {
    let world = world();
    world.install_fake_gcloud("ada");
    world.write(DEFAULT_FILE, world.google.person("bob").to_string());
    let command = world.kubecred("gke");
    command
        .clone()
        .env(FILE_VARIABLE, "gone.json")
        .run()
        .fails(3, &["gone.json"]);
    command
        .clone()
        .env("PATH", world.path("empty"))
        .run()
        .fails(3, &["cannot run gcloud"]);
    world.script("gcloud", "echo 'ERROR: run gcloud auth login' >&2; exit 1");
    command.run().fails(5, &["gcloud auth login"]);
    world.write(CONFIGURATION, "account = half written");
    command.run().fails(3, &["line 1"]);
    assert_eq!(world.google.count(), 0);
}
