//! `kubecred gke --login adc`, and the dialects that use the default credentials.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::google::{self, CLOUD_SCOPE, EMAIL_SCOPE, service_account};
use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::world;

pub(crate) const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
pub(crate) const DEFAULT_FILE: &str = ".config/gcloud/application_default_credentials.json";
const GO_DIALECTS: [&str; 3] = [
    "gcp",
    "gke --use_application_default_credentials",
    "--use_application_default_credentials=true -v 2 --logtostderr",
];

/// The chain of identities behind the token that `command` prints, like `ada > deployer`.
#[track_caller]
pub(crate) fn who(command: &Cmd) -> String {
    google::lineage_of(&command.run().token())
}

pub(crate) fn adc(world: &World, file: &Value) -> Cmd {
    let path = world.write("credentials.json", file.to_string());
    world.kubecred("gke --login adc").env(FILE_VARIABLE, path)
}

pub(crate) fn token_of(name: &str) -> String {
    google::access_token(name, &[CLOUD_SCOPE, EMAIL_SCOPE], 3600)
}

#[test]
fn each_type_of_file_gives_its_identity_and_is_cached() {
    let world = world();
    let google = &world.google;
    let mut delegated = google.impersonating("deployer", google.key("ci"));
    delegated["delegates"] = json!([service_account("middle")]);
    for (file, identity) in [
        (google.key("ci"), "ci"),
        (google.person("ada"), "ada"),
        (google.workforce_person("bob"), "bob"),
        (
            google.impersonating("deployer", google.person("ada")),
            "ada > deployer",
        ),
        (delegated, "ci > middle > deployer"),
    ] {
        let command = adc(&world, &file);
        assert_eq!(who(&command), identity);
        let asked = google.count();
        assert!((3000..3600).contains(&command.run().seconds_left()));
        assert_eq!(google.count(), asked, "{identity}");
    }
    for secret in ["PRIVATE KEY", "marker-refresh", "client-secret"] {
        assert!(!world.cache_text().contains(secret), "{secret}");
    }
}

#[test]
fn a_token_is_renewed_before_it_expires() {
    let world = world();
    let command = adc(&world, &world.google.key("ci"));
    let first = command.run().token();
    world.advance_clock(3300);
    assert_ne!(command.run().token(), first);
}

#[test]
fn the_first_source_wins_and_the_go_dialects_skip_terraforms_variables() {
    let world = world();
    let key = |name| world.write_google_key(name).display().to_string();
    let mut variables = world.google.attach(&["node"]).to_vec();
    let expect = |variables: &[(&'static str, String)], native, go| {
        let run = |line| who(&world.kubecred(line).envs(variables.to_vec()));
        assert_eq!(run("gke --login adc"), native);
        assert_eq!(GO_DIALECTS.map(run), [go; 3]);
    };
    expect(&variables, "node", "node");
    world.write(DEFAULT_FILE, world.google.person("ada").to_string());
    expect(&variables, "ada", "ada");
    let token_file = world.write("token", token_of("filed") + "\r\n");
    for (name, value, native) in [
        (FILE_VARIABLE, key("app"), "app"),
        ("GCLOUD_KEYFILE_JSON", key("old"), "old"),
        ("GOOGLE_CLOUD_KEYFILE_JSON", key("older"), "older"),
        ("GOOGLE_CREDENTIALS", key("path"), "path"),
        (
            "GOOGLE_CREDENTIALS",
            world.google.key("inline").to_string(),
            "inline",
        ),
        (
            "GOOGLE_OAUTH_ACCESS_TOKEN",
            token_file.display().to_string(),
            "filed",
        ),
        ("GOOGLE_OAUTH_ACCESS_TOKEN", token_of("given"), "given"),
        (
            "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
            service_account("tf"),
            "given > tf",
        ),
    ] {
        variables.push((name, value));
        expect(&variables, native, "app");
    }
}

#[test]
fn a_given_token_is_passed_on_for_a_minute_and_never_stored() {
    let world = world();
    let token = token_of("given");
    let command = world.kubecred("gke --login adc");
    let run = command
        .clone()
        .env("GOOGLE_OAUTH_ACCESS_TOKEN", &token)
        .run();
    assert_eq!(run.token(), token);
    assert!(run.seconds_left() <= 60 && world.cache_entries().is_empty());

    let credentials = world.google.person("ada").to_string();
    let file = world.write("ada.json", &credentials).display().to_string();
    for mistake in [
        format!("Bearer {token}"),
        format!("'{token}'"),
        credentials,
        file,
    ] {
        let command = command.clone().env("GOOGLE_OAUTH_ACCESS_TOKEN", mistake);
        command.run().fails(3, &["GOOGLE_OAUTH_ACCESS_TOKEN"]);
    }
}

#[test]
fn two_directories_with_different_default_credentials_are_not_guessed_between() {
    let world = world();
    let person = |name| world.google.person(name).to_string();
    let run = |line| {
        world
            .kubecred(line)
            .env("CLOUDSDK_CONFIG", world.path("work"))
    };
    world.write("work/application_default_credentials.json", person("bob"));
    assert_eq!(who(&run("gke --login adc")), "bob");
    world.write(DEFAULT_FILE, person("ada"));
    run("gke --login adc")
        .run()
        .fails(3, &["CLOUDSDK_CONFIG", FILE_VARIABLE]);
    assert_eq!(who(&run("gcp")), "ada");
}

#[test]
fn the_metadata_server_is_asked_every_time() {
    let world = world();
    let command = world.kubecred("gke --login adc");
    command.run().fails(3, &["127.0.0.1:9", FILE_VARIABLE]);
    let aws = format!("127.0.0.1:{}", world.aws_metadata.port);
    let on_aws = command.clone().env("GCE_METADATA_HOST", aws);
    on_aws.run().fails(3, &["not Google's", FILE_VARIABLE]);
    let command = command.envs(world.google.attach(&[]));
    command.run().fails(4, &["404", "Workload Identity"]);
    for name in ["node", "other"] {
        world.google.attach(&[name]);
        assert_eq!(who(&command), name);
    }
    assert!(world.cache_entries().is_empty());

    let command = command.line("--cache-for 5m");
    assert_eq!(command.run().token(), command.run().token());
}

#[test]
fn account_and_impersonation_are_honoured_or_refused() {
    let world = world();
    let [ci, other, middle] = ["ci", "other", "middle"].map(service_account);
    let with_key = |flags: &str| adc(&world, &world.google.key("ci")).line(flags);
    assert_eq!(
        who(&with_key(&format!("--account {}", ci.to_uppercase()))),
        "ci"
    );
    with_key(&format!("--account {other}"))
        .run()
        .fails(3, &[&ci, &other]);

    let impersonating = with_key(&format!("--impersonate-service-account {middle},{other}"));
    let beaten = impersonating.env("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", &middle);
    assert_eq!(who(&beaten), "ci > middle > other");
    let forbidden = with_key("--impersonate-service-account").arg(service_account("forbidden"));
    forbidden.run().fails(4, &["serviceAccountTokenCreator"]);
    let invalid = with_key("").env("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "a/../b");
    invalid
        .run()
        .fails(3, &["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]);
    for flag in ["--account", "--impersonate-service-account"] {
        with_key(flag).arg("").run().fails(2, &["is empty"]);
    }

    let unnamed = adc(&world, &world.google.person("ada")).line("--account ada@lab.test");
    unnamed.run().fails(3, &["does not say whose"]);
    let machine = world.kubecred("gke --login adc --account");
    let machine = machine.envs(world.google.attach(&["node", "other"]));
    assert_eq!(who(&machine.clone().arg(&other)), "other");
    machine.clone().arg(&ci).run().fails(4, &[&ci]);
    let its_only_account = Response::text(200, service_account("node"));
    world.google.fail_once(Fault::Reply(its_only_account));
    machine.arg(&other).run().fails(3, &["another account"]);

    for flag in [
        "--account",
        "--impersonate_service_account",
        "--impersonate-service-account",
    ] {
        let command = world.kubecred(GO_DIALECTS[1]).args([flag, &ci]);
        command.run().fails(2, &["silently ignores"]);
    }
}

#[test]
fn a_source_that_fails_is_final() {
    let world = world();
    let google = &world.google;
    world.write(DEFAULT_FILE, google.person("fallback").to_string());
    let machine = google.attach(&["node"]);
    let run = |file: Value| adc(&world, &file).envs(machine.clone()).run();
    google.revoke("ada@lab.test");
    google.revoke(&service_account("gone"));
    run(google.person("ada")).fails(5, &["revoked", "application-default login"]);
    run(google.key("gone")).fails(4, &["account not found"]);
    run(google.key_from("ci", "stranger.pem")).fails(4, &["Invalid JWT Signature"]);
    for name in [
        FILE_VARIABLE,
        "GOOGLE_CREDENTIALS",
        "GOOGLE_OAUTH_ACCESS_TOKEN",
    ] {
        let command = world
            .kubecred("gke --login adc")
            .env(name, "/gone/key.json");
        command.run().fails(3, &[name, "does not exist"]);
    }
    assert!(google.requests().iter().all(|it| it.path == "/token"));
    assert_eq!(google.count(), 3);
}

#[test]
fn a_damaged_or_unknown_file_is_exit_3_and_is_never_quoted() {
    let world = world();
    let changed = |mut file: Value, key: &str, value: Value| {
        file[key] = value;
        file.to_string()
    };
    let (google, marker) = (&world.google, json!("marker-x"));
    let key = || google.key("ci");
    let nested = (0..5).fold(key(), |source, _| google.impersonating("a", source));
    let external = |source| google.external_account(source).to_string();
    for (text, why) in [
        ("{\"type\": marker-x".to_owned(), "not valid JSON"),
        (key().to_string().replace("\\n", "\n"), "not valid JSON"),
        (
            r#"{"installed": {"client_secret": "marker-x"}}"#.into(),
            "no `type`",
        ),
        (changed(key(), "type", marker.clone()), "`type` is none of"),
        (changed(key(), "type", json!([marker])), "unexpected value"),
        (
            changed(key(), "private_key", marker.clone()),
            "`private_key`",
        ),
        (
            changed(key(), "client_email", marker.clone()),
            "`client_email`",
        ),
        (changed(key(), "token_uri", marker.clone()), "`token_uri`"),
        (
            changed(key(), "universe_domain", marker.clone()),
            "universe",
        ),
        (
            r#"{"type": "authorized_user", "client_id": "marker-x"}"#.into(),
            "no `client_secret`",
        ),
        (
            google
                .impersonating("a", json!({"type": marker}))
                .to_string(),
            "source_credentials",
        ),
        (nested.to_string(), "nested"),
        (
            external(json!({"certificate": {"x": marker}})),
            "`credential_source`",
        ),
        (
            external(json!({"environment_id": marker})),
            "`environment_id`",
        ),
        (
            external(json!({"file": "x", "format": {"type": marker}})),
            "`format`",
        ),
    ] {
        let path = world.write("key.json", &text);
        let command = world.kubecred("gke --login adc --verbose");
        let run = command.env(FILE_VARIABLE, &path).run();
        assert_eq!(run.code, Some(3), "{run:#?}");
        assert!(
            !run.says(&[why, "key.json"]).stderr.contains("marker-"),
            "{run:#?}"
        );
        let inline = world.kubecred("gke").env("GOOGLE_CREDENTIALS", &text);
        inline.run().fails(3, &[why, "GOOGLE_CREDENTIALS"]);
    }
    let misplaced = world
        .kubecred("gke")
        .env(FILE_VARIABLE, google.person("ada").to_string());
    misplaced.run().fails(3, &["not shown"]);
    for text in [
        format!("'{}'", google.person("ada")),
        STANDARD.encode(key().to_string()),
    ] {
        let command = world.kubecred("gke").env("GOOGLE_CREDENTIALS", text);
        command.run().fails(3, &["neither JSON nor", "base64"]);
    }
    world.write(DEFAULT_FILE, "");
    world.kubecred("gcp").run().fails(3, &["is empty"]);
    assert_eq!(google.count(), 0);
    assert!(!world.cache_text().contains("marker-"));
}

#[test]
fn a_key_reads_alike_however_windows_saved_it() {
    let world = world();
    let text = format!("\u{FEFF}{:#}\n", world.google.key("ci")).replace('\n', "\r\n");
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), utf16] {
        let command = world.kubecred("gke --no-cache");
        assert_eq!(
            who(&command.env(FILE_VARIABLE, world.write("key.json", bytes))),
            "ci"
        );
    }
    assert_eq!(
        who(&world.kubecred("gke").env("GOOGLE_CREDENTIALS", text)),
        "ci"
    );
}

#[test]
fn an_outage_is_retried_and_a_bad_reply_is_not_a_token() {
    let world = world();
    let command = adc(&world, &world.google.key("ci")).line("--no-cache --timeout 20s");
    world.google.fail_once(Fault::status(503));
    assert_eq!(who(&command), "ci");
    for reply in [
        Response::text(200, "<html>marker-portal"),
        Response::text(403, "marker-proxy"),
        Response::text(302, "").with("location", "http://127.0.0.1:9/"),
        Response::json(200, json!({"access_token": "", "expires_in": 60})),
        Response::json(200, json!({"access_token": "marker-x", "expires_in": 0})),
    ] {
        world.google.fail_once(Fault::Reply(reply));
        command.run().fails(6, &["Google's token endpoint"]);
    }
    world.google.fail(Fault::Hang);
    command
        .line("--timeout 1s")
        .run()
        .fails(6, &["Google's token endpoint"]);
}

#[test]
fn the_stand_in_refuses_what_google_refuses() {
    let world = world();
    let token = |scopes, seconds| google::verify(&google::access_token("ada", scopes, seconds));
    assert_eq!(token(&[CLOUD_SCOPE, EMAIL_SCOPE], 60).unwrap(), "ada");
    assert!(token(&[CLOUD_SCOPE], 60).unwrap().parse::<u128>().is_ok());
    assert_eq!(
        token(&[EMAIL_SCOPE], 60).unwrap_err(),
        "insufficient scopes"
    );
    assert_eq!(token(&[CLOUD_SCOPE], -1).unwrap_err(), "expired");

    let mut key = world.google.key("ci");
    key["token_uri"] = format!("{}/token?elsewhere", world.google.url).into();
    adc(&world, &key).run().fails(4, &["audience check"]);
    key["client_email"] = service_account("other").into();
    adc(&world, &key).run().fails(4, &["Signature"]);
    let mut person = world.google.person("ada");
    person["client_secret"] = "wrong".into();
    adc(&world, &person).run().fails(4, &["invalid_client"]);
}
