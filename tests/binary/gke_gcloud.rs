//! `kubecred gke --login gcloud`, with a script in gcloud's place. `tests/real/` has the real one.

use kubecred_lab::google::service_account;
use kubecred_lab::{Cmd, World};
use serde_json::json;

use crate::gke_adc::{token_of, who};
use crate::world;

pub(crate) const CONFIGURATION: &str = ".config/gcloud/configurations/config_default";

fn signed_in() -> (World, Cmd) {
    let world = world();
    world.install_fake_gcloud("ada");
    let command = world.kubecred("gke --login gcloud");
    (world, command)
}

/// How often two calls start gcloud.
#[track_caller]
fn runs(world: &World, command: &Cmd) -> usize {
    let before = world.gcloud_token_runs();
    assert_eq!(command.run().token(), command.run().token());
    world.gcloud_token_runs() - before
}

#[test]
fn a_hit_does_not_start_gcloud_and_each_local_change_is_a_miss() {
    let (world, command) = signed_in();
    assert_eq!(runs(&world, &command), 1);
    world.install_fake_gcloud("bob");
    assert_eq!(who(&command), "bob");

    let account = "[core]\naccount = bob@lab.test\n";
    world.write(".config/gcloud/configurations/config_work", account);
    for (file, text) in [
        (".config/gcloud/credentials.db", "revoked"),
        (".config/gcloud/active_config", "work"),
        (
            ".config/gcloud/configurations/config_work",
            &format!("{account}project = p"),
        ),
        (".config/gcloud/config_sentinel", ""),
    ] {
        world.write(file, text);
        world.make_gcloud_print("bob@lab.test", json!({"core": {"account": "bob@lab.test"}}));
        assert_eq!(runs(&world, &command), 1, "{file}");
    }
    // This is above the script's `bin`, so it counts once that looks like an installation's.
    world.write("properties", "not gcloud's");
    assert_eq!(runs(&world, &command), 0);
    world.write(".install/core.manifest", "");
    for project in ["p", "q"] {
        world.write("properties", format!("[core]\nproject = {project}"));
        assert_eq!(runs(&world, &command), 1);
    }
    assert_eq!(
        runs(&world, &command.clone().env("CLOUDSDK_ANYTHING", "")),
        1
    );

    world.write(".config/gcloud/access_tokens.db", "renewed");
    world.write(CONFIGURATION, "[core]\naccount = inactive@lab.test");
    assert_eq!(runs(&world, &command.env("KUBECONFIG", "other")), 0);
}

#[test]
fn an_accounts_saved_credential_counts_and_not_the_database_that_gcloud_rewrites() {
    let (world, command) = signed_in();
    let saved = ".config/gcloud/legacy_credentials/ada@lab.test/adc.json";
    let database = ".config/gcloud/credentials.db";
    for sign_in in ["first", "second"] {
        world.write(saved, sign_in);
        assert_eq!(runs(&world, &command), 1);
    }
    world.write(database, "rewritten");
    assert_eq!(runs(&world, &command), 0);
    std::fs::remove_file(world.path(database)).unwrap();
    assert_eq!(runs(&world, &command), 1);
    world.write(database, "revoked");
    std::fs::remove_file(world.path(saved)).unwrap();
    assert_eq!(runs(&world, &command), 1);
}

#[test]
fn a_credential_that_is_saved_under_another_name_is_refused() {
    let (world, command) = signed_in();
    let (google, ci) = (&world.google, service_account("ci"));
    for (account, saved) in [
        ("ada@lab.test", google.key("ci")),
        (&ci, google.person("ada")),
    ] {
        let path = format!(".config/gcloud/legacy_credentials/{account}/adc.json");
        world.write(&path, saved.to_string());
        let command = command.clone().args(["--account", account]);
        command
            .run()
            .fails(3, &["another identity's credential", "gcloud auth"]);
    }
}

#[test]
fn parallel_callers_share_one_run() {
    let (world, command) = signed_in();
    world.script(
        "gcloud",
        "echo \"$@\" >> gcloud.log; sleep 1; cat gcloud.output",
    );
    for run in command.crowd(10) {
        run.token();
    }
    assert_eq!(world.gcloud_token_runs(), 1);
}

#[test]
fn flags_reach_gcloud_in_either_spelling() {
    let (world, _) = signed_in();
    let target = service_account("deployer");
    let used = json!({"core": {"account": "bob@lab.test"}, "auth": {"impersonate_service_account": target}});
    world.make_gcloud_print("deployer", used);
    for flags in [
        "gke --login gcloud --impersonate-service-account",
        "gke --impersonate_service_account",
        "--impersonate_service_account",
    ] {
        let command = world
            .kubecred(flags)
            .arg(&target)
            .line("--account bob@lab.test");
        assert_eq!(who(&command), "deployer");
    }
    world.kubecred("gke --project p --refresh").run().token();
    assert_eq!(
        world.read("gcloud.log"),
        format!(
            "config config-helper --min-expiry=20m --format=json --account=bob@lab.test \
             --impersonate-service-account={target}\n\
             config config-helper --force-auth-refresh --format=json --project=p\n"
        )
    );
    let edge = world.kubecred("gke --use_edge_cloud --project p --location l --cluster c");
    edge.run().fails(2, &["keep gke-gcloud-auth-plugin"]);
}

#[test]
fn nothing_is_cached_unless_the_files_show_what_gcloud_used() {
    let (world, command) = signed_in();
    world.make_gcloud_print("bob@lab.test", json!({"core": {"account": "bob@lab.test"}}));
    assert_eq!(runs(&world, &command), 2);
    let pinned = command.clone().line("--account ada@lab.test");
    pinned.run().fails(3, &["--account is ada@lab.test"]);

    // On a VM, gcloud takes the account from the metadata server.
    world.write(CONFIGURATION, "");
    assert_eq!(runs(&world, &command), 2);
    assert_eq!(runs(&world, &command.clone().line("--cache-for 5m")), 1);
    assert_eq!(runs(&world, &command), 2);
    world.kubecred("cache clear").run().ok();

    // The account is the expected one, but it comes from files that are not in the key.
    for (own, other) in [(".config", "elsewhere"), ("default", "work")] {
        world.install_fake_gcloud("ada");
        world.write(
            "gcloud.output",
            world.read("gcloud.output").replace(own, other),
        );
        assert_eq!(runs(&world, &command), 2, "{other}");
    }

    world.install_fake_gcloud("ada");
    let switch = format!("printf '[core]\\naccount = bob@lab.test' > {CONFIGURATION}");
    world.script("gcloud", &format!("cat gcloud.output; {switch}"));
    assert_eq!(who(&command), "ada");
    assert!(world.cache_entries().is_empty());
}

#[test]
fn an_impersonation_that_gcloud_drops_is_an_error() {
    let (_world, command) = signed_in();
    let target = service_account("deployer");
    let command = command.args(["--impersonate-service-account", &target]);
    command
        .run()
        .fails(3, &[&target, "reports that it did not"]);
}

#[test]
fn a_token_or_a_file_that_would_beat_the_account_flag_is_refused() {
    let (world, command) = signed_in();
    let key = world.write_google_key("ci").display().to_string();
    let token_file = world
        .write("token", token_of("filed"))
        .display()
        .to_string();
    for (name, value) in [
        ("CLOUDSDK_AUTH_ACCESS_TOKEN", token_of("given")),
        ("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", token_file),
        ("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", key),
    ] {
        let command = command
            .clone()
            .line("--account ada@lab.test")
            .env(name, value);
        command.run().fails(3, &["--account is ada@lab.test"]);
    }
    assert_eq!(world.gcloud_token_runs(), 0);
}

#[test]
fn a_token_in_the_variable_needs_gcloud_only_to_impersonate() {
    let (world, command) = signed_in();
    let command = command.env("CLOUDSDK_AUTH_ACCESS_TOKEN", token_of("given"));
    assert_eq!(
        (who(&command).as_str(), world.gcloud_token_runs()),
        ("given", 0)
    );
    world.make_gcloud_print("deployer", json!({}));
    let target = service_account("deployer");
    let command = command.env("CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT", target);
    assert_eq!(who(&command), "deployer");
}

#[test]
fn the_files_that_properties_name_are_part_of_the_key() {
    let (world, command) = signed_in();
    let source = json!({"file": world.path("subject")});
    let path = world.write(
        "file.json",
        world.google.external_account(source).to_string(),
    );
    world.write(
        CONFIGURATION,
        format!("[auth]\ncredential_file_override = {}", path.display()),
    );
    world.make_gcloud_print("ci", json!({"auth": {"credential_file_override": path}}));
    for subject in ["one", "two"] {
        world.write("subject", subject);
        assert_eq!(runs(&world, &command), 1);
    }
    let source = json!({"url": "http://127.0.0.1:9"});
    world.write(
        "file.json",
        world.google.external_account(source).to_string(),
    );
    assert_eq!(runs(&world, &command), 2);
    world.write("file.json", r#"{"type": "marker-x"}"#);
    command
        .run()
        .fails(3, &["credential_file_override", "`type`"]);
}

#[test]
fn each_failure_of_gcloud_has_its_exit_code() {
    let (world, command) = signed_in();
    let command = command
        .line("--no-cache")
        .env("CLOUDSDK_ACTIVE_CONFIG_NAME", "default");
    let login = "Please run:\n  $ gcloud auth login";
    let refresh = "There was a problem refreshing your current auth tokens:";
    let hint = &*crate::with_variable(
        "CLOUDSDK_ACTIVE_CONFIG_NAME",
        "default",
        "gcloud auth login ada@lab.test",
    );
    for (said, code, word) in [
        (
            format!("{refresh} Reauthentication failed.\n{login}"),
            5,
            hint,
        ),
        (
            format!("{refresh} Max retries exceeded\n{login}"),
            6,
            "network",
        ),
        (
            "PERMISSION_DENIED: Failed to impersonate".to_owned(),
            4,
            "serviceAccountTokenCreator",
        ),
        (
            "Something new".to_owned(),
            3,
            "gcloud failed: Something new",
        ),
    ] {
        world.write(
            "said",
            format!("WARNING: old\nERROR: (gcloud.config.config-helper) {said}"),
        );
        world.script("gcloud", "cat said >&2; exit 1");
        command.run().fails(code, &[word]);
    }
    world.script("gcloud", "echo marker-token");
    command
        .run()
        .fails(3, &["output of gcloud", "`gcloud auth print-access-token`"]);
    world.script("gcloud", "sleep 60");
    command
        .clone()
        .line("--timeout 1s")
        .run()
        .fails(6, &["gcloud"]);
    let without = command.clone().env("PATH", world.path("empty"));
    without.run().fails(3, &["not found", "--login adc"]);
    world.write(CONFIGURATION, "[core]\nmarker-line");
    command.run().fails(3, &["config_default", "line 2"]);
}
