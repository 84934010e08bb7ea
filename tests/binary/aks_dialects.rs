//! The arguments of Azure's kubelogin, and the variables of `argocd-k8s-auth azure`.

use kubecred_lab::azure::{self, AKS_CLIENT, AKS_SERVER, APP, ARM_ID, TENANT};
use kubecred_lab::{Cmd, World, claims_of};

use crate::{azure_identity, eks_role, spn, world};

/// The stanza that `az aks get-credentials` writes, pointed at the lab.
fn get_token(world: &World) -> Cmd {
    world.kubecred(&format!(
        "-v 1 --logtostderr get-token --environment AzurePublicCloud --server-id {AKS_SERVER} --client-id {AKS_CLIENT} \
         --tenant-id {TENANT} --login devicecode --authority-host {}/",
        world.entra.url
    ))
}

#[test]
fn a_failure_says_which_flag_a_variable_overrode() {
    let world = world();
    world.entra.approve_as("ada@lab.test");
    let stray = get_token(&world).env("AZURE_CLIENT_ID", APP);
    stray.in_a_terminal().finish().fails(
        4,
        &["AADSTS7000218", "AZURE_CLIENT_ID overrode --client-id"],
    );
    get_token(&world)
        .env("AZURE_TENANT_ID", "")
        .run()
        .fails(3, &["AZURE_TENANT_ID overrode --tenant-id"]);
    get_token(&world)
        .line("-lspn --client-secret marker-s")
        .run()
        .fails(4, &["AADSTS700025"]);
    get_token(&world)
        .line("--password marker-p")
        .run()
        .fails(5, &["kubecred aks login"]);
}

#[test]
fn each_cache_directory_has_its_own_account() {
    let world = world();
    let commands = ["", "--cache-dir ~/second/"].map(|flags| get_token(&world).line(flags));
    let people = ["ada@lab.test", "bo@lab.test"];
    for (command, person) in commands.iter().zip(people) {
        world.entra.approve_as(person);
        command.in_a_terminal().finish().token();
    }
    assert_eq!(
        azure_identity(
            &commands[0]
                .clone()
                .env("KUBECACHEDIR", world.path("second"))
        ),
        people[1]
    );
    assert_eq!(commands.each_ref().map(azure_identity), people);
    assert_eq!(
        azure_identity(&world.kubecred("aks --tenant-id").arg(TENANT)),
        people[0]
    );
}

#[test]
fn the_removal_commands_sign_out_and_touch_nothing_else() {
    for command in [
        "remove-cache-dir --cache-dir kubelogin",
        "remove-tokens --token-cache-dir kubelogin",
    ] {
        let world = world();
        world.entra.approve_as("ada@lab.test");
        world.write("kubelogin/auth.json", "theirs");
        get_token(&world).in_a_terminal().finish().token();
        spn(&world).run().token();
        eks_role(&world).run().token();

        assert_eq!(world.kubecred(command).run().ok(), "");
        get_token(&world).run().fails(5, &[]);
        assert_eq!(
            (
                world.cache_entries().len(),
                world.read("kubelogin/auth.json")
            ),
            (1, "theirs".into())
        );
        world.kubecred("cache list").run().says(&["eks"]);
    }
}

#[test]
fn invalid_arguments_are_named() {
    let world = world();
    world
        .kubecred("get-token -l msi")
        .run()
        .fails(2, &["--server-id"]);
    for (flags, words) in [
        ("-e AzureStackCloud", "Azure cloud"),
        ("--pop-enabled", "together"),
        ("-l magic", "login mode"),
    ] {
        get_token(&world).line(flags).run().fails(2, &[words]);
    }
}

#[test]
fn a_mode_that_cannot_give_a_format_gives_a_bearer_token() {
    let world = world();
    let command = world.kubecred(&format!(
        "get-token -l msi --server-id {AKS_SERVER} --legacy --pop-enabled --pop-claims u=x"
    ));
    assert_eq!(azure_identity(&command), azure::SYSTEM_IDENTITY);
}

#[test]
fn argos_azure_command_is_configured_by_variables() {
    let world = world();
    let token = world.write("token", azure::federated_token("trusted", 600));
    let command = world
        .kubecred("azure")
        .envs(azure::app_variables(APP))
        .env("AZURE_FEDERATED_TOKEN_FILE", token);
    assert_eq!(azure_identity(&command), APP);
    assert!(world.entra.last().field("client_assertion").is_some());

    let command = command.env("AAD_LOGIN_METHOD", "spn");
    let other = command
        .clone()
        .env("AAD_SERVER_APPLICATION_ID", azure::OTHER_SERVER);
    assert_eq!(claims_of(&other.run().token())["aud"], azure::OTHER_SERVER);
    let bound = command.env("AAD_IS_POP_TOKEN_ENABLED", "true");
    bound.run().fails(2, &["include u"]);
    assert_eq!(
        azure_identity(&bound.env("AAD_POP_TOKEN_CLAIMS", format!("u={ARM_ID}"))),
        APP
    );
    assert_eq!(world.entra.last().field("token_type").unwrap(), "pop");
}
