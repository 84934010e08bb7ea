//! Each source of AWS credentials against its stand-in: success, throttling, expiry, bad replies.

use kubecred_lab::server::{Fault, Response, Server};
use kubecred_lab::{Cmd, World, aws};
use serde_json::{Value, json};

use crate::{aws_identity, eks, world};

/// The source recovers from throttling, and treats an invalid reply as neither keys nor a refusal.
#[track_caller]
fn assert_handles_faults(server: &Server, command: &Cmd, identity: &str) {
    let command = command.clone().line("--no-cache");
    for nonsense in ["<html>marker-portal", "{}"] {
        server.fail(Fault::Reply(Response::text(200, nonsense)));
        command.run().fails(6, &[]);
    }
    server.recover();
    server.fail_once(Fault::status(429));
    assert_eq!(aws_identity(&command), identity);
}

fn web_identity(world: &World, subject: &str, seconds: i64) -> Cmd {
    let file = world.write("token", aws::web_identity_token(subject, seconds) + "\n");
    eks(world, "")
        .env("AWS_WEB_IDENTITY_TOKEN_FILE", file)
        .env("AWS_ROLE_ARN", aws::role_arn("pod"))
}

#[test]
fn a_web_identity_follows_its_file() {
    let world = world();
    assert_handles_faults(&world.sts, &web_identity(&world, "app", 600), "app > pod");
    assert_eq!(aws_identity(&web_identity(&world, "app", 600)), "app > pod");
    assert_eq!(
        aws_identity(&web_identity(&world, "other", 600)),
        "other > pod"
    );
    web_identity(&world, "app", -1)
        .run()
        .fails(4, &["ExpiredToken"]);
    web_identity(&world, "app", 600)
        .without("AWS_ROLE_ARN")
        .run()
        .fails(3, &["AWS_ROLE_ARN"]);
}

#[test]
fn a_session_stays_in_use_after_its_web_identity_token_expires() {
    let world = world();
    world.sts.set_lifetime(3600);
    let command = web_identity(&world, "job", 600);
    command.run().token();
    // The session is now due for renewal, and the web identity has expired.
    world.advance_clock(50 * 60);
    assert_eq!(
        (aws_identity(&command), world.sts.count()),
        ("job > pod".into(), 1)
    );
}

pub(crate) fn configure_sso(world: &World) {
    let place = format!(
        "sso_start_url = {}\nsso_region = eu-west-1\n",
        aws::SSO_START_URL
    );
    let account = format!("sso_account_id = {}\nsso_role_name", aws::ACCOUNT);
    world.write(".aws/config", format!(
        "[sso-session corp]\n{place}[profile admin]\nsso_session = corp\n{account} = Admin\n\
         [profile viewer]\nsso_session = corp\n{account} = Viewer\n[profile root]\nsso_session = corp\n{account} = Root\n\
         [profile \"old one\"]\n{place}{account} = Viewer\n[profile chained]\nsource_profile = admin\nrole_arn = {}\n",
        aws::role_arn("deployer"),
    ));
}

fn calls_to(server: &Server, path: &str) -> usize {
    server
        .requests()
        .iter()
        .filter(|request| request.path == path)
        .count()
}

#[test]
fn sso_follows_whoever_is_signed_in() {
    let world = world();
    configure_sso(&world);
    let admin = eks(&world, "--profile admin");
    admin
        .run()
        .fails(5, &["hint: run `kubecred eks login --sso-session corp`"]);
    world.aws_sso_login("corp", "dana", 3600);
    assert_eq!(
        [aws_identity(&admin), aws_identity(&admin)],
        ["sso dana > Admin"; 2]
    );
    assert_eq!(world.sso.count(), 1);
    assert_handles_faults(&world.sso, &admin, "sso dana > Admin");
    eks(&world, "--profile root")
        .run()
        .fails(4, &["ForbiddenException", "sso_role_name"]);

    let file = world.aws_sso_login("corp", "eli", 3600);
    assert_eq!(aws_identity(&admin), "sso eli > Admin");
    std::fs::remove_file(world.path(&file)).unwrap();
    admin.run().fails(5, &["not signed in"]);
}

#[test]
fn an_expired_sso_sign_in_names_the_command_to_run() {
    let world = world();
    configure_sso(&world);
    let legacy = eks(&world, "--profile").arg("old one");
    world.aws_sso_login(aws::SSO_START_URL, "dana", 600);
    assert_eq!(aws_identity(&legacy), "sso dana > Viewer");
    world.aws_sso_login(aws::SSO_START_URL, "dana", -5);
    legacy
        .run()
        .fails(5, &["kubecred eks login --start-url", aws::SSO_START_URL]);
    assert_eq!(calls_to(&world.sso, "/token"), 0);

    for seconds in [3600, 60, -5] {
        world.aws_sso_login("corp", "dana", seconds);
        world.sso.end_all_sign_ins();
        eks(&world, "--profile chained")
            .run()
            .fails(5, &["kubecred eks login --sso-session corp"]);
    }
}

#[test]
fn parallel_callers_refresh_the_sso_file_once_and_keep_its_other_keys() {
    let world = world();
    configure_sso(&world);
    let file = world.aws_sso_login("corp", "dana", -5);
    let read = || serde_json::from_str::<Value>(&world.read(&file)).unwrap();
    let mut before = read();
    before["somethingNew"] = json!({"kept": true});
    world.write(&file, before.to_string());

    let profiles = ["admin", "viewer", "chained"].repeat(8);
    let crowd: Vec<_> = profiles
        .iter()
        .map(|name| eks(&world, "--profile").arg(name).start())
        .collect();
    for running in crowd {
        running.finish().token();
    }
    assert_eq!(
        aws_identity(&eks(&world, "--profile chained")),
        "sso dana > Admin > deployer"
    );
    assert_eq!(
        [
            calls_to(&world.sso, "/token"),
            calls_to(&world.sso, "/federation/credentials"),
            world.sts.count()
        ],
        [1, 2, 1]
    );

    for (key, value) in before.as_object().unwrap() {
        let is_renewed = ["accessToken", "refreshToken", "expiresAt"].contains(&key.as_str());
        assert_eq!(read()[key] != *value, is_renewed, "{key}");
    }
    #[cfg(unix)]
    assert_eq!(crate::mode_of(world.path(&file)), 0o600);
}

#[test]
fn a_failed_sso_refresh_loses_nothing() {
    let world = world();
    configure_sso(&world);
    let file = world.aws_sso_login("corp", "dana", -5);
    let before = world.read(&file);
    world.sso.fail(Fault::Reply(aws::SignIn::error(
        400,
        "SlowDownException",
        json!({}),
    )));
    eks(&world, "--profile admin").run().fails(6, &["SlowDown"]);
    assert_eq!(world.read(&file), before);
    assert_handles_faults(
        &world.sso,
        &eks(&world, "--profile admin"),
        "sso dana > Admin",
    );
}

#[test]
fn aws_login_keys_are_used_and_renewed_with_a_proof() {
    let world = world();
    world.write(
        ".aws/config",
        format!("[default]\nlogin_session = {}\n", aws::user("fay").arn),
    );
    let command = eks(&world, "");
    command
        .run()
        .fails(5, &["kubecred eks login --profile default"]);
    world.aws_login("fay", 900);
    assert_eq!(
        (aws_identity(&command), world.sso.count()),
        ("login fay".into(), 0)
    );

    world.aws_login("fay", 100);
    for run in command.crowd(10) {
        assert!(run.seconds_left() > 700);
    }
    assert_eq!(world.sso.count(), 1);

    world.aws_login("fay", -5);
    assert_handles_faults(&world.sso, &command, "login fay");
    world.aws_login("fay", 100);
    world.sso.fail(Fault::status(503));
    assert!(command.run().seconds_left() < 100);
    world.sso.recover();
    world.aws_login("fay", 360);
    world.sso.end_all_sign_ins();
    assert_eq!(aws_identity(&command), "login fay");
    world.aws_login("fay", -5);
    world.sso.end_all_sign_ins();
    command.run().fails(5, &["has ended", "kubecred eks login"]);
}

fn process(world: &World) -> Cmd {
    world.script(
        "keys",
        r#"echo "$@" >> "$HOME/keys.log"; cat "$HOME/keys.json""#,
    );
    let quoted = if cfg!(windows) { r#""a b""# } else { "'a b'" };
    world.write(
        ".aws/config",
        format!("[default]\ncredential_process = keys {quoted} $HOME\n"),
    );
    eks(world, "")
}

#[test]
fn a_process_is_asked_every_time_and_its_keys_are_not_kept() {
    let world = world();
    let command = process(&world);
    for name in ["alice", "bob"] {
        world.write("keys.json", aws::user(name).process_output());
        assert_eq!(aws_identity(&command), name);
        let with_role = command
            .clone()
            .args(["--role-arn", &aws::role_arn("deployer")]);
        assert_eq!(
            [aws_identity(&with_role), aws_identity(&with_role)],
            [(); 2].map(|()| format!("{name} > deployer"))
        );
    }
    assert_eq!(
        (world.read("keys.log"), world.sts.count()),
        ("a b $HOME\n".repeat(6), 2)
    );
    assert!(!world.cache_text().contains("marker"));
}

#[test]
fn cache_for_reuses_the_finished_token_of_a_process() {
    let world = world();
    let command = process(&world);
    world.write("keys.json", aws::user("alice").process_output());
    let reusing = command.clone().line("--cache-for 5m");
    assert_eq!(aws_identity(&reusing), "alice");
    world.write("keys.json", aws::user("bob").process_output());
    assert_eq!(
        [aws_identity(&reusing), aws_identity(&command)],
        ["alice", "bob"]
    );
    assert!(aws::verify(&reusing.line("--cluster-name other").run().token(), "other").is_ok());
}

#[test]
fn a_process_that_fails_says_why() {
    let world = world();
    let command = process(&world);
    for (output, words) in [
        (
            aws::session("old", "r", "s", -5).process_output(),
            "expired",
        ),
        (
            aws::user("alice").process_output().replace(":1", ":2"),
            "Version 2",
        ),
        (
            r#"{"Version":1,"SecretAccessKey":"marker-s"}"#.into(),
            "no `AccessKeyId`",
        ),
        ("marker-s".into(), "not valid JSON"),
    ] {
        world.write("keys.json", output);
        command.run().fails(3, &[words]);
    }
    world.script("keys", "echo 'the vault is sealed' >&2; exit 7");
    command.run().fails(3, &["the vault is sealed", "7"]);
    assert!(!world.cache_text().contains("sealed"));
    world.script("keys", "sleep 600");
    command
        .line("--timeout 300ms")
        .run()
        .fails(6, &["time ran out"]);
}

#[test]
fn a_container_is_asked_every_time() {
    let world = world();
    let task = |name, seconds| {
        eks(&world, "").envs(
            world
                .aws_metadata
                .set_container(aws::session(name, "task", "t", seconds)),
        )
    };
    assert_eq!(
        [
            aws_identity(&task("one", 3600)),
            aws_identity(&task("two", 3600))
        ],
        ["one", "two"]
    );
    assert!(world.cache_entries().is_empty());
    task("old", -5).run().fails(3, &["expired"]);

    let wrong_token = task("pod", 3600).env("AWS_CONTAINER_AUTHORIZATION_TOKEN", "marker-wrong");
    wrong_token.run().fails(4, &["403", "Pod Identity"]);
    let file = world.write("pod-token", format!("{}\n", aws::CONTAINER_TOKEN));
    assert_handles_faults(
        &world.aws_metadata,
        &wrong_token.env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", file),
        "pod",
    );
}

#[test]
fn the_instance_is_the_last_resort() {
    let world = world();
    let command = world.kubecred("eks --cluster-name lab");
    command.run().fails(3, &["no AWS credentials"]);
    command
        .clone()
        .env("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:9")
        .run()
        .fails(3, &["no AWS credentials"]);

    world
        .aws_metadata
        .set_instance(aws::session("instance", "node", "i", 3600));
    assert!(aws::url_of(&command.run().token()).starts_with("https://sts.ap-south-1."));
    assert_handles_faults(&world.aws_metadata, &command, "instance");

    let asked = world.aws_metadata.count();
    command
        .clone()
        .env("AWS_EC2_METADATA_DISABLED", "true")
        .run()
        .fails(3, &["no AWS credentials"]);
    assert_eq!(world.aws_metadata.count(), asked);

    world.aws_metadata.fail_once(Fault::Disconnect);
    command.run().fails(6, &["hop limit"]);
    world.aws_metadata.serve_only_v1();
    assert_eq!(aws_identity(&command), "instance");
    command
        .env("AWS_EC2_METADATA_V1_DISABLED", "true")
        .run()
        .fails(6, &[]);
}

#[test]
fn an_sso_outage_on_either_side_does_not_cost_a_valid_token() {
    let world = world();
    configure_sso(&world);
    world.aws_sso_login("corp", "dana", 200);
    world.sso.fail_once(Fault::Hang);
    assert_eq!(
        aws_identity(&eks(&world, "--profile viewer --timeout 4s")),
        "sso dana > Viewer"
    );

    // The session is cached while the refresh is down; then the refresh works, and the portal is down.
    let command = eks(&world, "--profile admin").as_a_client();
    world.sso.fail_once(Fault::Reply(Response::text(200, "{}")));
    command.run().token();
    world.sso.fail_once(Fault::Delay(std::time::Duration::ZERO));
    world.sso.fail(Fault::status(503));
    assert_eq!(
        [aws_identity(&command), aws_identity(&command)],
        ["sso dana > Admin"; 2]
    );
}
