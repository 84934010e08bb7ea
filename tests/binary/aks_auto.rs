//! `kubecred aks` with no flags.

use kubecred_lab::Cmd;
use kubecred_lab::azure::{self, APP, OTHER_APP, OTHER_TENANT, TENANT, secret_of};

use crate::{azure_identity, world};

#[track_caller]
fn chosen(command: &Cmd) -> String {
    let run = command.clone().line("--verbose").run();
    run.ok();
    let (_, rest) = run.stderr.split_once("chose --login ").unwrap();
    rest.split_once(", because").unwrap().0.to_owned()
}

#[test]
fn auto_picks_the_login_mode_in_order_of_precedence() {
    let world = world();
    let mut command = world.kubecred("aks");
    command.run().fails(3, &["looked for", "az login"]);
    command = command
        .env("ARM_TENANT_ID", TENANT)
        .envs(world.entra.github_variables())
        .envs(world.entra.pipelines_variables());
    command.run().fails(3, &["looked for"]);
    assert_eq!(world.entra.count() + world.managed_identity.count(), 0);

    world.entra.approve_as("ada@lab.test");
    assert_eq!(
        chosen(&command.clone().line("--prompt always")),
        "devicecode"
    );
    assert_eq!(chosen(&command), "devicecode");
    command = command.envs(world.managed_identity.app_service());
    assert_eq!(chosen(&command), "msi");
    world.install_fake_az("bo@lab.test");
    assert_eq!(chosen(&command), "azurecli");
    command = command.env("ARM_USE_MSI", "true");
    assert_eq!(chosen(&command), "msi");
    command = command.env("ARM_CLIENT_ID", APP);
    assert_eq!(chosen(&command), "azurepipelines");
    assert_eq!(
        chosen(&command.clone().without("SYSTEM_ACCESSTOKEN")),
        "workloadidentity"
    );
    command = command.env(
        "ARM_OIDC_TOKEN",
        azure::federated_token("trusted-variable", 600),
    );
    assert_eq!(chosen(&command), "workloadidentity");
    command = command.env("ARM_CLIENT_SECRET", secret_of(APP));
    assert_eq!(chosen(&command), "spn");

    command
        .clone()
        .env("ARM_CLIENT_SECRET", "marker-wrong")
        .run()
        .fails(4, &[]);
    command
        .without("ARM_CLIENT_ID")
        .run()
        .fails(3, &["spn needs a client id"]);
}

#[test]
fn terraforms_variables_are_the_whole_configuration() {
    let world = world();
    let command = world
        .kubecred("aks")
        .envs([("ARM_CLIENT_ID", APP), ("ARM_TENANT_ID", TENANT)]);
    let path = |path: std::path::PathBuf| path.display().to_string();
    let [(_, url), (_, job_token)] = world.entra.github_variables();
    for variables in [
        vec![(
            "ARM_CLIENT_SECRET_FILE_PATH",
            path(world.write("secret", secret_of(APP) + "\n")),
        )],
        vec![
            (
                "ARM_CLIENT_CERTIFICATE_PATH",
                path(azure::fixture("app-aes.pfx")),
            ),
            (
                "ARM_CLIENT_CERTIFICATE_PASSWORD",
                "marker-pfx-password".into(),
            ),
        ],
        vec![(
            "ARM_OIDC_TOKEN_FILE_PATH",
            path(world.write("token", azure::federated_token("trusted", 600))),
        )],
        vec![
            ("ARM_OIDC_REQUEST_URL", url),
            ("ARM_OIDC_REQUEST_TOKEN", job_token),
        ],
    ] {
        assert_eq!(azure_identity(&command.clone().envs(variables)), APP);
    }
    command
        .env("ARM_ENVIRONMENT", "german")
        .run()
        .fails(2, &["not the name of an Azure cloud"]);
}

#[test]
fn azure_and_arm_variables_are_never_mixed() {
    let world = world();
    let azure = world.kubecred("aks").envs(azure::app_variables(APP));
    let both = azure.clone().envs([
        ("ARM_CLIENT_ID", OTHER_APP),
        ("ARM_TENANT_ID", TENANT),
        ("ARM_CLIENT_SECRET", &secret_of(OTHER_APP)),
    ]);
    both.run().fails(3, &[APP, OTHER_APP]);
    azure
        .clone()
        .env("ARM_TENANT_ID", OTHER_TENANT)
        .run()
        .fails(3, &[TENANT, OTHER_TENANT]);
    azure
        .clone()
        .without("AZURE_CLIENT_ID")
        .env("ARM_CLIENT_ID", APP)
        .run()
        .fails(3, &["never mixed"]);
    let stray_secret = world.kubecred("aks --login msi").envs([
        ("ARM_CLIENT_ID", azure::USER_IDENTITY),
        ("AZURE_CLIENT_SECRET", "marker-stray"),
    ]);
    assert_eq!(azure_identity(&stray_secret), azure::USER_IDENTITY);
    assert_eq!(world.entra.count(), 0);

    assert_eq!(
        azure_identity(&both.args(["--client-id", OTHER_APP])),
        OTHER_APP
    );
    assert_eq!(
        azure_identity(&azure.env("ARM_CLIENT_ID", APP.to_uppercase())),
        APP
    );
}

#[test]
fn az_must_be_signed_in_as_the_given_client_id() {
    let world = world();
    let command = world
        .kubecred("aks")
        .env("ARM_CLIENT_ID", APP)
        .envs(world.managed_identity.app_service());
    world.install_fake_az("ada@lab.test");
    command.run().fails(3, &[APP, "ada@lab.test"]);
    let in_a_pipeline = world
        .kubecred("aks")
        .env("AZURESUBSCRIPTION_CLIENT_ID", APP);
    let with_arms_issuer = world.kubecred("aks").envs([
        ("AZURE_CLIENT_ID", APP),
        ("ARM_OIDC_REQUEST_URL", "https://127.0.0.1:9"),
        ("ARM_OIDC_REQUEST_TOKEN", "t"),
    ]);
    for other in [in_a_pipeline, with_arms_issuer] {
        other.run().fails(3, &[APP, "ada@lab.test"]);
    }
    world.install_fake_az(APP);
    assert_eq!(azure_identity(&command), APP);

    world.write(".azure/azureProfile.json", "{\"subscr");
    command.run().fails(3, &["do not show one account"]);
    world.write(
        ".azure/azureProfile.json",
        "{\"installationId\": \"signed out\"}",
    );
    assert_eq!(chosen(&command.without("ARM_CLIENT_ID")), "msi");
}
