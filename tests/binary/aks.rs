//! `kubecred aks` with `az`, a client secret, and a managed identity.

use kubecred_lab::azure::{self, AKS_SERVER, APP, SYSTEM_IDENTITY, TENANT, USER_IDENTITY};
use kubecred_lab::server::Fault;
#[cfg(unix)]
use serde_json::json;

use crate::{azure_identity, spn, world};

#[test]
fn every_form_of_the_server_id_is_one_token() {
    let world = world();
    let token = spn(&world).run().token();
    for form in ["", "/", "/.default"] {
        assert_eq!(
            spn(&world)
                .line(&format!("--server-id {AKS_SERVER}{form}"))
                .run()
                .token(),
            token
        );
    }
    assert_eq!(
        world.entra.last().field("scope").unwrap(),
        format!("{AKS_SERVER}/.default")
    );
}

#[test]
fn the_expiry_is_a_little_before_the_tokens_own() {
    let world = world();
    let run = spn(&world).run();
    let own = kubecred_lab::claims_of(&run.token())["exp"]
        .as_i64()
        .unwrap()
        - chrono::Utc::now().timestamp();
    assert!((25..60).contains(&(own - run.seconds_left())), "{run:#?}");
}

#[test]
fn refusals_keep_their_code_and_get_their_fix() {
    let world = world();
    let refused = |name, value: &str, words| spn(&world).env(name, value).run().fails(4, words);
    refused(
        "AZURE_CLIENT_SECRET",
        "marker-wrong",
        &["AADSTS7000215", "c0441e1a", "value, not its id"],
    );
    refused(
        "AZURE_CLIENT_ID",
        USER_IDENTITY,
        &["AADSTS700016", "client id"],
    );
    refused(
        "AZURE_TENANT_ID",
        "nowhere.test",
        &["AADSTS90002", "tenant"],
    );
    spn(&world)
        .line("--server-id api://unknown")
        .run()
        .fails(4, &["AADSTS500011", "--server-id"]);
}

#[test]
fn confused_settings_are_reported_before_anything_is_sent() {
    let world = world();
    spn(&world)
        .args(["--server-id", azure::AKS_CLIENT])
        .run()
        .fails(2, &["client id, not its server id", AKS_SERVER]);
    spn(&world)
        .line("--environment AzureStackCloud")
        .run()
        .fails(2, &["not the name of an Azure cloud"]);
    spn(&world)
        .line("--tenant-id a/../b")
        .run()
        .fails(2, &["tenant"]);
    for name in ["AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_CLIENT_SECRET"] {
        spn(&world).env(name, "").run().fails(3, &[name]);
    }
    for line in [
        "azurecli --client-id other",
        "msi --subscription s",
        "spn --login-hint ada@lab.test",
    ] {
        spn(&world)
            .line("--login")
            .line(line)
            .run()
            .fails(2, &["cannot use it"]);
    }
    assert_eq!(world.entra.count(), 0);
}

#[test]
fn a_flag_beats_a_variable() {
    let world = world();
    let command = spn(&world)
        .env("AZURE_CLIENT_ID", azure::OTHER_APP)
        .args(["--client-id", APP]);
    assert_eq!(azure_identity(&command), APP);
}

#[test]
fn a_managed_identity_comes_from_the_instance_or_app_service() {
    let world = world();
    for (variables, path) in [
        (vec![], "/metadata/identity/oauth2/token"),
        (world.managed_identity.app_service(), "/app-service"),
    ] {
        let command = world.kubecred("aks --login msi").envs(variables);
        assert_eq!(azure_identity(&command), SYSTEM_IDENTITY);
        assert_eq!(
            azure_identity(&command.clone().args(["--client-id", USER_IDENTITY])),
            USER_IDENTITY
        );
        assert_eq!(world.managed_identity.last().path, path);
        command
            .args(["--client-id", APP])
            .run()
            .fails(4, &["Identity not found", "--client-id"]);
    }
}

#[test]
fn the_instance_is_asked_again_while_it_updates() {
    let world = world();
    world.managed_identity.fail_once(Fault::status(410));
    world.managed_identity.fail_once(Fault::status(404));
    assert_eq!(
        azure_identity(&world.kubecred("aks --login msi")),
        SYSTEM_IDENTITY
    );
}

#[test]
fn az_gets_its_arguments_as_text() {
    let world = world();
    world.install_fake_az("ada@lab.test");
    world
        .kubecred("aks --login azurecli --tenant-id lab.test")
        .run()
        .token();
    world
        .kubecred("aks --login azurecli --subscription")
        .arg("Pay; $(touch x)")
        .run()
        .token();
    let start = format!("account get-access-token -o json --resource {AKS_SERVER}");
    assert_eq!(
        world.read("az.log"),
        format!("{start} --tenant lab.test\n{start} --subscription Pay; $(touch x)\n")
    );
    assert!(!world.path("x").exists());
}

/// Windows has no `TZ`.
#[cfg(unix)]
#[test]
fn an_old_az_gives_its_expiry_in_local_time() {
    let world = world();
    world.install_fake_az("ada@lab.test");
    let in_tokyo =
        chrono::Utc::now() + chrono::TimeDelta::hours(9) + chrono::TimeDelta::minutes(20);
    let output = json!({"accessToken": "a", "expiresOn": in_tokyo.format("%Y-%m-%d %H:%M:%S%.6f").to_string()});
    world.write("az.output", output.to_string());
    let left = world
        .kubecred("aks --login azurecli")
        .env("TZ", "JST-9")
        .run()
        .seconds_left();
    assert!((1100..1200).contains(&left), "{left}");
}

#[test]
fn failures_of_az_are_told_apart() {
    let world = world();
    let command = world.kubecred("aks --login azurecli");
    command
        .clone()
        .env("PATH", world.path("bin"))
        .run()
        .fails(3, &["cannot run az", "install"]);
    world.install_fake_az("ada@lab.test");
    for (said, code, words) in [
        (
            "ERROR: Please run 'az login' to setup account.",
            5,
            format!("run `az login --tenant {TENANT}`"),
        ),
        (
            "ERROR: AADSTS700082: The refresh token has expired.",
            5,
            "az login".into(),
        ),
        (
            "ERROR: AADSTS500011: Not found.\nPlease run az login",
            4,
            "--server-id".into(),
        ),
        (
            "ERROR: HTTPSConnectionPool: Max retries exceeded",
            6,
            "network".into(),
        ),
        (
            "ERROR: Subscription 'x' not found.",
            3,
            "az account get-access-token".into(),
        ),
    ] {
        world.write("az.errors", said);
        world.script("az", r#"cat "$HOME/az.errors" >&2; exit 1"#);
        command.run().fails(code, &[&words]);
    }
    world.script("az", "echo marker-not-json");
    command.run().fails(3, &["not valid JSON"]);
}
