//! The AKS modes in which no person is asked.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::azure::{
    self, AKS_SERVER, APP, ARM_ID, ManagedIdentity, SYSTEM_IDENTITY, TENANT, USER_IDENTITY, fixture,
};
use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{Cmd, World, claims_of, time_in};
use serde_json::json;

use crate::{azure_identity, spn, world};

fn app(world: &World, mode: &str) -> Cmd {
    world.kubecred(&format!(
        "aks --login {mode} --client-id {APP} --tenant-id {TENANT}"
    ))
}

fn with_certificate(world: &World, name: &str) -> Cmd {
    app(world, "spn")
        .arg("--client-certificate")
        .arg(fixture(name))
}

#[test]
fn certificates_work_in_every_form() {
    let world = world();
    for name in ["app-pkcs8.pem", "app-pkcs1.pem", "app-3des.pfx"] {
        assert_eq!(
            azure_identity(
                &with_certificate(&world, name).env("AZURE_CLIENT_SECRET", "marker-unused")
            ),
            APP
        );
    }
    for name in ["app-aes.pfx", "app-rc2.pfx"] {
        let with_password = |password| {
            with_certificate(&world, name).env("AZURE_CLIENT_CERTIFICATE_PASSWORD", password)
        };
        assert_eq!(azure_identity(&with_password("marker-pfx-password")), APP);
        with_password("marker-wrong").run().fails(3, &["password"]);
    }
    let inline = STANDARD.encode(std::fs::read(fixture("app-3des.pfx")).unwrap());
    assert_eq!(
        azure_identity(&app(&world, "spn").env("ARM_CLIENT_CERTIFICATE", inline)),
        APP
    );
}

#[test]
fn the_certificate_that_fits_the_key_is_chosen() {
    let world = world();
    let [own, stranger] = ["app-pkcs8.pem", "stranger.pem"]
        .map(|name| std::fs::read_to_string(fixture(name)).unwrap());
    let [(own_certificate, own_key), (strangers, _)] =
        [&own, &stranger].map(|pem| pem.split_at(pem.find("-----BEGIN PRIVATE").unwrap()));
    let with = |pem: String| {
        app(&world, "spn --client-certificate app.pem").env("_", world.write("app.pem", pem))
    };

    let chain = format!("\u{FEFF}Bag Attributes\n{strangers}{own}").replace('\n', "\r\n");
    assert_eq!(azure_identity(&with(chain)), APP);
    with(format!("{strangers}{own_key}"))
        .run()
        .fails(3, &["no certificate for its key"]);
    with(own_certificate.to_owned())
        .run()
        .fails(3, &["no private key"]);
    with(own.replace("PRIVATE", "ENCRYPTED PRIVATE"))
        .run()
        .fails(3, &["encrypted key"]);
    with(stranger.clone())
        .run()
        .fails(4, &["AADSTS700027", "register this certificate"]);
}

#[test]
fn a_federated_token_is_read_again_and_its_expiry_keeps_the_cached_token() {
    let world = world();
    let command = app(&world, "workloadidentity --federated-token-file token");
    world.write("token", azure::federated_token("stranger", 600));
    command.run().fails(4, &["AADSTS700213", "subject"]);
    world.write("token", azure::federated_token("trusted", -1));
    command.run().fails(4, &["AADSTS700024"]);

    world.entra.set_lifetime(3600);
    world.write("token", azure::federated_token("trusted", 600) + "\n");
    let token = command.run().token();
    // The access token is now due for renewal, and the federated token has expired.
    world.advance_clock(50 * 60);
    assert_eq!(
        [command.run().token(), command.as_a_client().run().token()],
        [token.clone(), token]
    );
    assert_eq!(world.entra.count(), 3);
}

#[test]
fn ci_jobs_get_their_token_from_their_service_once() {
    let world = world();
    let github = app(&world, "workloadidentity").envs(world.entra.github_variables());
    let pipelines = app(&world, "azurepipelines").envs(world.entra.pipelines_variables());
    for command in [&github, &pipelines, &github, &pipelines] {
        assert_eq!(azure_identity(command), APP);
    }
    assert_eq!(world.entra.count(), 4);

    github
        .env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "marker-other-job")
        .run()
        .fails(4, &["id-token: write"]);
    pipelines
        .clone()
        .line("--azure-pipelines-service-connection-id other")
        .run()
        .fails(4, &["service connection"]);
    pipelines
        .without("SYSTEM_ACCESSTOKEN")
        .run()
        .fails(3, &["SYSTEM_ACCESSTOKEN"]);
}

#[test]
fn each_kind_of_managed_identity_endpoint_is_asked_its_own_way() {
    let world = world();
    let endpoints = &world.managed_identity;
    let (_fabric, fabric) = ManagedIdentity::service_fabric();
    let by_client = ["--client-id", USER_IDENTITY];
    let by_resource = ["--identity-resource-id", azure::USER_IDENTITY_RESOURCE];
    for (variables, selectors) in [
        (vec![], 2),
        (endpoints.app_service(), 2),
        (endpoints.azure_ml(), 1),
        (endpoints.cloud_shell(), 0),
        (fabric.clone(), 0),
    ] {
        let command = world.kubecred("aks --login msi").envs(variables);
        assert_eq!(azure_identity(&command), SYSTEM_IDENTITY);
        for (at, selector) in [by_client, by_resource].into_iter().enumerate() {
            if at < selectors {
                assert_eq!(
                    azure_identity(&command.clone().args(selector)),
                    USER_IDENTITY
                );
            } else {
                command
                    .clone()
                    .args(selector)
                    .run()
                    .fails(3, &["cannot choose"]);
            }
        }
    }
    let impostor = world
        .kubecred("aks --login msi --no-cache")
        .envs(fabric)
        .env("IDENTITY_SERVER_THUMBPRINT", "00");
    impostor.run().fails(6, &["thumbprint"]);
}

#[test]
fn the_arc_endpoint_cannot_ask_for_just_any_file() {
    let world = world();
    let elsewhere = world.write("id.key", "marker-arc-key");
    world
        .kubecred("aks --login msi")
        .envs(world.managed_identity.arc(&elsewhere))
        .run()
        .fails(3, &["not a .key file in"]);
    assert_eq!(world.managed_identity.count(), 1);
}

#[test]
fn azure_automation_gets_both_of_its_headers() {
    let world = world();
    let command = world.kubecred("aks --login msi");
    let command = command.envs(world.managed_identity.automation());
    assert_eq!(azure_identity(&command), SYSTEM_IDENTITY);
    assert_eq!(
        azure_identity(&command.args(["--client-id", USER_IDENTITY])),
        USER_IDENTITY
    );
}

#[test]
fn the_arc_agent_must_confirm_a_chosen_identity() {
    let world = world();
    let agent = &world.managed_identity;
    let command = world.kubecred("aks --login msi --no-cache");
    let command = command.envs(agent.arc(&world.path("unused.key")));
    let by_client = ["--client-id", "client_id", USER_IDENTITY];
    let resource = azure::USER_IDENTITY_RESOURCE;
    let by_resource = ["--identity-resource-id", "msi_res_id", resource];
    for ([flag, parameter, id], (field, value), is_confirmed) in [
        (by_client, ("client_id", USER_IDENTITY.to_uppercase()), true),
        (by_client, ("client_id", SYSTEM_IDENTITY.into()), false),
        (by_client, ("token_type", "Bearer".into()), false),
        (by_resource, ("msi_res_id", resource.into()), true),
        (by_resource, ("mi_res_id", resource.into()), true),
        (by_resource, ("client_id", SYSTEM_IDENTITY.into()), false),
    ] {
        // A test cannot write to the agent's key directory, so this reply skips the challenge.
        let reply = json!({"access_token": "a", "expires_in": "3599", field: value});
        agent.fail_once(Fault::Reply(Response::json(200, reply)));
        let run = command.clone().args([flag, id]).run();
        assert_eq!(agent.last().param(parameter).as_deref(), Some(id));
        if is_confirmed {
            assert_eq!(run.token(), "a");
        } else {
            run.fails(3, &["did not confirm", id]);
        }
    }
}

#[test]
fn a_services_reason_for_failing_is_shown_without_the_secret() {
    let world = world();
    let (endpoint, entra) = (&*world.managed_identity, &*world.entra);
    let msi = world.kubecred("aks --login msi");
    let msi = msi.envs(world.managed_identity.app_service());
    let github = app(&world, "workloadidentity").envs(world.entra.github_variables());
    let spn = spn(&world);
    let quoted = format!("AADSTS90033: {}", azure::secret_of(APP));
    #[rustfmt::skip]
    let cases = [
        (endpoint, &msi, 500, "message", "No token for marker-identity-header", 6, "No token for"),
        (endpoint, &msi, 400, "Message", "No such identity", 4, "No such identity"),
        (entra, &github, 503, "message", "Down for marker-job-token", 6, "Down for"),
        (entra, &github, 403, "message", "Not for marker-job-token", 4, "Not for"),
        (entra, &spn, 503, "error_description", &quoted, 6, "AADSTS90033"),
    ];
    for (server, command, status, field, said, exit, shown) in cases {
        // This pause is longer than the timeout, so the first reply is final.
        let reply = Response::json(status, json!({field: said})).with("retry-after", "60");
        server.fail_once(Fault::Reply(reply));
        let run = command.run();
        run.fails(exit, &[shown]);
        assert!(!(run.stderr + &world.cache_text()).contains("marker"));
    }
}

#[test]
fn every_format_of_azds_errors_gives_the_cause() {
    let world = world();
    world.script("azd", "cat said >&2; exit 1");
    let console = |text: &str| json!({"type": "consoleMessage", "data": {"message": text}});
    let error = |text: &str| json!({"error": text, "suggestion": "Run 'azd auth login'."});
    let cause = "fetching token: failed:\n(invalid_tenant) AADSTS90002: Tenant not found";
    let shown = "azd failed: fetching token: failed: (invalid_tenant) AADSTS90002";
    for (said, exit, words) in [
        (
            console(&format!("\nERROR: {cause}\n\n")).to_string(),
            4,
            shown,
        ),
        (format!("{}\n{}", console("\n"), error(cause)), 4, shown),
        (error(cause).to_string(), 4, shown),
        (
            error("not logged in").to_string(),
            5,
            "azd failed: not logged in",
        ),
    ] {
        world.write("said", said);
        let run = world.kubecred("aks --login azd").run();
        run.fails(exit, &[words]);
        assert!(!run.stderr.contains('{'), "{run:#?}");
    }
}

#[test]
fn azd_is_asked_every_time() {
    let world = world();
    let output = json!({"token": azure::access_token("ada@lab.test", TENANT, AKS_SERVER, 900), "expiresOn": time_in(900)});
    world.script(
        "azd",
        &format!("echo \"$@\" >> \"$HOME/azd.log\"; echo '{output}'"),
    );
    for flags in ["", "", "--cache-for 1m", "--cache-for 1m"] {
        assert_eq!(
            azure_identity(
                &world
                    .kubecred("aks --login azd --tenant-id lab.test")
                    .line(flags)
            ),
            "ada@lab.test"
        );
    }
    let asked = format!(
        "auth token -o json --no-prompt --scope {AKS_SERVER}/.default --tenant-id lab.test\n"
    );
    assert_eq!(world.read("azd.log"), asked.repeat(3));

    world.write(
        "said",
        json!({"data": {"message": "\nERROR: not logged in, run `azd auth login`\n"}}).to_string(),
    );
    world.script("azd", "cat said >&2; exit 1");
    world.kubecred("aks --login azd").run().fails(
        5,
        &["azd failed: not logged in", "hint: run `azd auth login`"],
    );
}

#[test]
fn legacy_tokens_have_the_old_audience() {
    let world = world();
    spn(&world).run().token();
    for command in [spn(&world), with_certificate(&world, "app-pkcs1.pem")] {
        assert_eq!(
            claims_of(&command.line("--legacy").run().token())["aud"],
            format!("spn:{AKS_SERVER}")
        );
    }
    world
        .kubecred("aks --login msi --legacy")
        .run()
        .fails(2, &["cannot give a legacy token"]);
}

#[test]
fn a_proof_of_possession_token_is_cached_and_signed_on_each_call() {
    let world = world();
    let command = spn(&world).line(&format!("--pop-claims u={ARM_ID},x=y"));
    let runs = [command.run(), command.run()];
    assert_ne!(runs[0].token(), runs[1].token());
    assert_eq!(
        runs.each_ref()
            .map(|run| azure::verify(&run.token()).unwrap()),
        [APP; 2]
    );
    assert!((800..=840).contains(&runs[1].seconds_left()));

    let elsewhere = spn(&world).line("--pop-claims u=/another").run().token();
    assert_eq!(
        (
            azure::verify(&elsewhere).unwrap_err().as_str(),
            world.entra.count()
        ),
        ("bad proof of possession", 1)
    );
    spn(&world)
        .line("--pop-claims x=y")
        .run()
        .fails(2, &["include u"]);
}

#[test]
fn a_password_is_checked_even_when_a_token_is_cached() {
    let world = world();
    let as_user = |name: &str| {
        let command = world.kubecred(&format!(
            "aks --login ropc --tenant-id {TENANT} --username {name}"
        ));
        command
            .env("AZURE_PASSWORD", azure::secret_of(name))
            .env("AZURE_CLIENT_ID", APP)
    };
    for name in ["ada@lab.test", "bo@lab.test", "ada@lab.test"] {
        assert_eq!(azure_identity(&as_user(name)), name);
    }
    assert_eq!(world.entra.count(), 2);
    as_user("ada@lab.test")
        .env("AZURE_PASSWORD", "marker-wrong")
        .run()
        .fails(4, &["AADSTS50126"]);
    as_user("mfa@lab.test")
        .run()
        .fails(4, &["AADSTS50076", "interactive"]);
    assert!(!world.cache_text().contains("marker"));

    // The cache alone does not tell whether a password is right.
    as_user("ada@lab.test")
        .env("KUBECRED_DATA_DIR", world.path("other"))
        .run()
        .token();
    assert_eq!(world.entra.count(), 5);
    let without_a_key = as_user("ada@lab.test").env("KUBECRED_DATA_DIR", world.write("file", ""));
    without_a_key.run().token();
    without_a_key
        .env("AZURE_PASSWORD", "marker-wrong")
        .run()
        .fails(4, &[]);
}
