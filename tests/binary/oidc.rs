//! `kubecred oidc` where no person signs in, and the checks of a provider's tokens.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::oidc::{CLIENT, CONFIDENTIAL, FORM_ONLY, SECRET, Signing, password_of};
use kubecred_lab::pki::{Ca, LAB_CA};
use kubecred_lab::{Cmd, World, claims_of, jwt_with};
use serde_json::{Value, json};

use crate::world;

pub(crate) fn oidc(world: &World, client: &str, flags: &str) -> Cmd {
    let issuer = world.oidc.issuer();
    let command = world.kubecred(&format!(
        "oidc --issuer {issuer} --client-id {client} {flags}"
    ));
    if client == CLIENT {
        return command;
    }
    (command.line("--client-secret-env THE_SECRET")).env("THE_SECRET", SECRET)
}

#[track_caller]
pub(crate) fn claims(command: &Cmd) -> Value {
    claims_of(&command.run().token())
}

fn with_password(world: &World) -> Cmd {
    oidc(
        world,
        CLIENT,
        "--login password --username ada --password-env THE_PASSWORD",
    )
    .env("THE_PASSWORD", password_of("ada"))
}

/// As GitLab gives one.
pub(crate) fn job_token(audience: &str, seconds: i64) -> String {
    let end = chrono::Utc::now().timestamp() + seconds;
    jwt_with(&json!({"iss": "https://gitlab.lab.test", "sub": "job", "aud": audience, "exp": end}))
}

#[test]
fn a_five_minute_token_is_served_from_the_cache_until_near_its_end() {
    let world = world();
    let command = with_password(&world);
    let first = command.run().token();
    assert_eq!(claims_of(&first)["sub"], "ada");
    assert_eq!(world.oidc.sign_ins(), 0, "no refresh token is asked for");
    let asked = world.oidc.count();
    world.advance_clock(200);
    let run = command.run();
    assert_eq!((run.token(), world.oidc.count()), (first.clone(), asked));
    assert!((50..=70).contains(&run.seconds_left()));
    world.advance_clock(40);
    assert_ne!(command.run().token(), first);
}

#[test]
fn a_wrong_password_is_sent_once_and_a_corrected_one_at_once() {
    let world = world();
    let wrong = with_password(&world).env("THE_PASSWORD", "marker-wrong one");
    for _ in 0..3 {
        wrong
            .run()
            .fails(4, &["refused the password", "Invalid user credentials"]);
    }
    assert_eq!(world.oidc.requests_to("/token").len(), 1);
    assert_eq!(claims(&with_password(&world))["sub"], "ada");
}

#[test]
fn a_401_for_a_wrong_password_is_not_taken_for_the_clients_fault() {
    let world = world();
    world.oidc.set(|it| it.is_dex = true);
    let flags = "--login password --username ada --password-env THE_PASSWORD";
    let wrong = oidc(&world, CONFIDENTIAL, flags).env("THE_PASSWORD", "marker-wrong");
    wrong.run().fails(4, &["Invalid user credentials"]);
    assert_eq!(world.oidc.requests_to("/token").len(), 1);
}

#[test]
fn a_client_gives_its_secret_in_whichever_way_it_is_registered_for() {
    let world = world();
    for client in [CONFIDENTIAL, FORM_ONLY] {
        let command = oidc(&world, client, "--login client-credentials");
        let access = claims(&command);
        assert_eq!([&access["sub"], &access["aud"]], [client, "account"]);
        assert_eq!(
            claims(&command.clone().line("--scope openid"))["aud"],
            client
        );
        let wrong = command.env("THE_SECRET", "marker-wrong");
        wrong.run().fails(4, &["invalid_client", "client secret"]);
    }
}

#[test]
fn secret_files_read_the_same_however_they_were_saved() {
    let world = world();
    let utf16 =
        |text: String| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let line = format!(
        "oidc --no-cache --issuer {} --client-id {CONFIDENTIAL}",
        world.oidc.issuer()
    );
    let command = (world.kubecred(&line).line("--client-secret-file ~/secret"))
        .line("--login password --username ada --password-file password");
    for save in [
        |text: &str| format!("{text}\n").into_bytes(),
        |text: &str| format!("\u{feff}{text}\r\n").into_bytes(),
    ] {
        world.write("secret", save(SECRET));
        world.write("password", save(&password_of("ada")));
        assert_eq!(claims(&command)["sub"], "ada");
    }
    world.write("secret", utf16(format!("\u{feff} {SECRET} \r\n")));
    assert_eq!(claims(&command)["sub"], "ada");
    world.write("secret", " \n");
    command.run().fails(3, &["the client secret is missing"]);
}

#[test]
fn every_public_key_algorithm_is_verified_and_a_rotated_key_is_followed() {
    let world = world();
    let command = with_password(&world).line("--refresh");
    for signing in [
        Signing::Rs256,
        Signing::Ps256,
        Signing::Es256,
        Signing::Es384,
        Signing::EdDsa,
    ] {
        world.oidc.set(|it| it.signing = signing);
        world.oidc.rotate_keys();
        assert_eq!(claims(&command)["sub"], "ada", "{signing:?}");
    }
}

#[test]
fn a_forged_signature_is_refused_in_either_kind_of_token() {
    let world = world();
    let commands = [
        with_password(&world),
        oidc(&world, CONFIDENTIAL, "--login client-credentials"),
    ];
    for (signing, problem) in [
        (Signing::Stranger, "none of the provider's keys"),
        (Signing::Hs256, "is not signed with RSA"),
        (Signing::None, "is not signed with RSA"),
    ] {
        world.oidc.set(|it| it.signing = signing);
        for command in &commands {
            command.run().fails(4, &[problem]);
        }
    }
    assert!(world.cache_entries().is_empty());
}

#[test]
fn a_token_with_a_wrong_claim_is_refused() {
    let world = world();
    let issuer = world.oidc.issuer();
    let now = chrono::Utc::now().timestamp();
    for (forged, problem) in [
        (json!({"iss": format!("{issuer}/")}), "names another issuer"),
        (json!({"iss": [issuer]}), "names another issuer"),
        (json!({"iss": null}), "no valid `iss`"),
        (json!({"aud": "other"}), r#"another audience, "other""#),
        (json!({"aud": ["a", "b"]}), "another audience"),
        (json!({"aud": []}), "another audience"),
        (json!({"aud": 7}), "no valid `aud`"),
        (json!({"aud": null}), "no valid `aud`"),
        (json!({"sub": null}), "no valid `sub`"),
        (json!({"exp": now - 1}), "expired at"),
        (json!({"exp": "never"}), "no valid `exp`"),
        (json!({"exp": null}), "no valid `exp`"),
        (json!({"nbf": now + 3600}), "not valid until"),
    ] {
        world.oidc.set(|it| it.claims = forged);
        with_password(&world).run().fails(4, &[problem]);
    }
    world
        .oidc
        .set(|it| it.claims = json!({"aud": ["other", CLIENT], "nbf": now + 60}));
    assert_eq!(claims(&with_password(&world))["sub"], "ada");
}

#[test]
fn an_opaque_access_token_lasts_as_long_as_the_reply_says() {
    let world = world();
    world
        .oidc
        .set(|it| it.reply = json!({"access_token": "opaque", "expires_in": "900"}));
    let run = with_password(&world).line("--access-token").run();
    assert_eq!(run.token(), "opaque");
    assert!((840..=870).contains(&run.seconds_left()));
}

#[test]
fn discovery_must_name_the_issuer_and_only_safe_addresses() {
    let world = world();
    let issuer = world.oidc.issuer();
    let with_issuer = |issuer: &str| with_password(&world).args(["--issuer", issuer]).run();
    with_issuer(&format!("{issuer}/")).fails(3, &[&format!("its issuer is {issuer}"), "slash"]);
    with_issuer(&world.oidc.url).fails(6, &["404", "/realms/NAME"]);
    world
        .oidc
        .set(|it| it.discovery = json!({"token_endpoint": "http://lab.test/token"}));
    with_issuer(&issuer).fails(3, &["no https:// address as its token_endpoint"]);
    assert!(world.oidc.requests_to("/token").is_empty());
}

#[test]
fn a_private_ca_replaces_the_usual_ones() {
    let world = world();
    world.write("other.pem", Ca::new("other").pem());
    let private = with_password(&world).env("SSL_CERT_FILE", "other.pem");
    private.run().fails(6, &["--certificate-authority"]);
    claims(&private.clone().line("--certificate-authority ~/lab-ca.pem"));
    let data = STANDARD.encode(LAB_CA.pem());
    claims(&private.args(["--certificate-authority-data", &data]));
    let other = with_password(&world).line("--certificate-authority other.pem");
    other.run().fails(6, &["no trusted connection"]);
}

#[test]
fn github_is_asked_once_for_each_audience() {
    let world = world();
    let bare = world.kubecred("oidc --login github --audience");
    bare.clone()
        .arg("a")
        .run()
        .fails(3, &["ACTIONS_ID_TOKEN_REQUEST_URL", "id-token: write"]);
    let command = bare.envs(world.entra.github_variables());
    for audience in ["prod", "a&b=c", "prod"] {
        assert_eq!(claims(&command.clone().arg(audience))["aud"], audience);
    }
    assert_eq!(world.entra.count(), 2);
    let other_job = command.env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "marker-other");
    other_job.arg("prod").run().fails(4, &["401"]);
}

#[test]
fn a_jobs_token_is_passed_on_until_it_expires() {
    let world = world();
    let token = job_token("prod", 600);
    world.write("token", format!("{token}\r\n"));
    let from_file = world.kubecred("oidc --token-file token");
    let from_variable = world.kubecred("oidc --token-env ID_TOKEN --audience prod");
    from_variable.run().fails(3, &["ID_TOKEN is not set"]);
    let from_variable = from_variable.env("ID_TOKEN", &token);
    assert_eq!(
        [from_file.run().token(), from_variable.run().token()],
        [&*token, &token]
    );
    assert!(world.cache_entries().is_empty());

    let other = from_variable.clone().line("--audience edge").run();
    other.fails(3, &[r#"audience is "prod", and not edge"#]);
    for text in [
        "marker-opaque".to_owned(),
        format!("Bearer {token}"),
        format!("\"{token}\""),
        json!({"value": token}).to_string(),
    ] {
        let command = world.kubecred("oidc --token-env T").env("T", text);
        command.run().fails(3, &["not a JWT"]);
    }
    world
        .kubecred("oidc --token-env marker-token")
        .run()
        .fails(3, &["its variable is not set"]);
    world.advance_clock(601);
    from_variable.run().fails(3, &["the token expired at"]);
}

#[test]
fn either_kind_of_job_token_is_exchanged() {
    let world = world();
    world.oidc.set(|it| it.lifetime = 3600);
    let exchange = oidc(&world, CONFIDENTIAL, "--exchange --param connector_id=ci");
    let github = (exchange.clone().line("--login github --audience broker"))
        .envs(world.entra.github_variables());
    let id = claims(&github);
    assert_eq!([&id["sub"], &id["aud"]], ["trusted-github", CONFIDENTIAL]);
    assert_eq!(claims(&github.line("--access-token"))["aud"], "account");

    let given = |token: String| exchange.clone().line("--token-env T").env("T", token);
    let refused = given(job_token("other", 60)).run();
    refused.fails(4, &["refused the exchange", "not trusted"]);
    assert!(!refused.stderr.contains("eyJ"));
    let gitlab = given(job_token("broker", 60));
    let token = gitlab.run().token();
    world.advance_clock(3000);
    assert_eq!(gitlab.run().token(), token, "it outlives the job's token");

    world.oidc.set(|it| it.signing = Signing::Stranger);
    given(job_token("broker", 9000))
        .run()
        .fails(4, &["signature"]);
}

#[test]
fn flags_that_would_be_ignored_or_unsafe_are_refused() {
    let world = world();
    for (flags, problem) in [
        ("--audience a", "--audience needs --login github"),
        ("--exchange", "--exchange needs"),
        ("--token-env T", "--issuer needs --exchange"),
        ("--login github --exchange", "missing --audience"),
        (
            "--login interactive --token-env T",
            "--login cannot be used",
        ),
        ("--username ada", "--username needs --login password"),
        ("--login client-credentials", "needs the client's secret"),
        (
            "--login client-credentials --login-hint bo",
            "--login-hint needs",
        ),
        ("--param state=1", "sets itself"),
        ("--param marker-1", "NAME="),
        ("--redirect-url http://lab.test:8000", "on loopback"),
        ("--redirect-url https://localhost:8000", "plain http://"),
        ("--redirect-url http://localhost:0", "without a port"),
        ("--redirect-url http://LOCALHOST/", "plain http://"),
        ("--issuer http://lab.test", "is not https://"),
        (
            "--issuer https://lab.test/.well-known/openid-configuration",
            "discovery document",
        ),
        ("--issuer https://ada:marker-1@lab.test", "has a user name"),
        ("--login-hint=", "is empty"),
        ("--client-secret marker-1", "unexpected argument"),
    ] {
        oidc(&world, CLIENT, flags).run().fails(2, &[problem]);
    }
    world.kubecred("oidc").run().fails(2, &["missing --issuer"]);
    assert_eq!(world.oidc.count(), 0);
}
