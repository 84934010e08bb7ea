//! `kubecred aks` with no flags.

use kubecred_lab::azure::{self, APP, OTHER_APP, OTHER_TENANT, TENANT, secret_of};
use kubecred_lab::{Cmd, World};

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
        .env("ARM_CLIENT_SECRET", secret_of(APP))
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

fn terraform(world: &World) -> Cmd {
    let variables = [("ARM_CLIENT_ID", APP), ("ARM_TENANT_ID", TENANT)];
    world.kubecred("aks --no-cache").envs(variables)
}

#[test]
fn terraforms_issuer_and_its_token_each_fall_back_to_the_jobs() {
    let world = world();
    let [(_, url), job_token] = world.entra.github_variables();
    let command = terraform(&world).env("ARM_ENVIRONMENT", "global");
    let with_url = |query| {
        let own = ("ARM_OIDC_REQUEST_URL", format!("{url}{query}"));
        command.clone().envs([own, job_token.clone()])
    };
    assert_eq!(azure_identity(&with_url("")), APP);
    assert_eq!(azure_identity(&with_url("&audience=")), APP);
    // Entra refuses it, which shows that the audience was kept.
    with_url("&audience=api://own")
        .run()
        .fails(4, &["AADSTS700212", "audience"]);

    let in_pipelines = (command.envs(world.entra.pipelines_variables()))
        .without("SYSTEM_ACCESSTOKEN")
        .env("ARM_OIDC_REQUEST_TOKEN", job_token.1);
    assert_eq!(azure_identity(&in_pipelines), APP);
    let url = format!(
        "{}/pipelines?serviceConnectionId=connection",
        world.entra.url
    );
    let own = in_pipelines.envs([
        ("ARM_OIDC_REQUEST_URL", url.as_str()),
        ("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "other"),
    ]);
    assert_eq!(azure_identity(&own), APP);

    let by_flag = own
        .env("ARM_OIDC_REQUEST_URL", url.replace("=connection", "=other"))
        .line("--azure-pipelines-service-connection-id connection");
    assert_eq!(azure_identity(&by_flag), APP);
}

#[test]
fn a_value_and_its_file_must_agree() {
    let world = world();
    let (secret, token) = (secret_of(APP), azure::federated_token("trusted", 600));
    for (name, value, credential) in [
        ("ARM_CLIENT_ID", APP, ("ARM_CLIENT_SECRET", &secret)),
        ("ARM_CLIENT_SECRET", &secret, ("ARM_CLIENT_SECRET", &secret)),
        ("ARM_OIDC_TOKEN", &token, ("ARM_OIDC_TOKEN", &token)),
    ] {
        let file = world.write("value", format!("{value}\n"));
        let command = terraform(&world).envs([credential]);
        let command = command.env(&format!("{name}_FILE_PATH"), file);
        assert_eq!(azure_identity(&command), APP);
        world.write("value", "marker-other");
        command.run().fails(3, &[name, "differs"]);
    }
}

#[test]
fn terraforms_switches_turn_modes_off_and_on() {
    let world = world();
    world.install_fake_az("ada@lab.test");
    let without_az = world.kubecred("aks").env("ARM_USE_CLI", "false");
    without_az.run().fails(3, &["ARM_USE_CLI"]);
    assert_eq!(
        azure_identity(&without_az.line("--login azurecli")),
        "ada@lab.test"
    );

    let on_a_runner = terraform(&world)
        .envs(world.entra.github_variables())
        .envs([
            ("ARM_CLIENT_ID", azure::USER_IDENTITY),
            ("ARM_USE_MSI", "true"),
            ("ARM_USE_OIDC", "false"),
        ]);
    assert_eq!(azure_identity(&on_a_runner), azure::USER_IDENTITY);

    let token = world.write("token", azure::federated_token("trusted", 600));
    let in_a_pod = terraform(&world).env("AZURE_FEDERATED_TOKEN_FILE", token);
    in_a_pod.run().fails(3, &["never mixed"]);
    let in_a_pod = in_a_pod.env("ARM_USE_AKS_WORKLOAD_IDENTITY", "true");
    assert_eq!(azure_identity(&in_a_pod), APP);
    in_a_pod
        .env("AZURE_CLIENT_ID", OTHER_APP)
        .run()
        .fails(3, &[APP, OTHER_APP]);
}

#[test]
fn terraforms_identity_endpoint_replaces_the_machines() {
    let (world, elsewhere) = (world(), world());
    let machine = world.managed_identity.app_service();
    let command = world.kubecred("aks").env("ARM_USE_MSI", "1");
    let command = command.envs(machine.clone());
    let other = &elsewhere.managed_identity;
    let url = format!("{}/metadata/identity/oauth2/token", other.url);
    let redirected = command.clone().env("ARM_MSI_ENDPOINT", url);
    assert_eq!(azure_identity(&redirected), azure::SYSTEM_IDENTITY);
    assert_eq!((world.managed_identity.count(), other.count()), (0, 1));
    assert_eq!(other.last().header("x-identity-header"), None);

    // The machine's own address is still asked in the machine's way.
    let same = command.env("ARM_MSI_ENDPOINT", &machine[0].1);
    assert_eq!(azure_identity(&same), azure::SYSTEM_IDENTITY);
    assert_eq!(world.managed_identity.count(), 1);

    let by_resource = redirected.args(["--identity-resource-id", azure::USER_IDENTITY_RESOURCE]);
    assert_eq!(azure_identity(&by_resource), azure::USER_IDENTITY);
    assert_eq!((world.managed_identity.count(), other.count()), (2, 1));
}

#[test]
fn an_error_names_the_switch_that_turned_oidc_off() {
    let world = world();
    let command = terraform(&world).envs([("ARM_USE_OIDC", "false"), ("ARM_OIDC_TOKEN", "a.b.c")]);
    command
        .run()
        .fails(3, &["no Azure credentials", "ARM_USE_OIDC"]);
    world.install_fake_az("ada@lab.test");
    command.run().fails(3, &["ada@lab.test", "ARM_USE_OIDC"]);
}

#[test]
fn modes_that_do_not_ask_entra_ignore_terraforms_cloud() {
    let world = world();
    world.install_fake_az("ada@lab.test");
    for (line, identity) in [
        ("aks", "ada@lab.test"),
        ("aks --login azurecli", "ada@lab.test"),
        ("aks --login msi", azure::SYSTEM_IDENTITY),
    ] {
        let command = world.kubecred(line).env("ARM_ENVIRONMENT", "stack");
        assert_eq!(azure_identity(&command), identity);
    }
}
