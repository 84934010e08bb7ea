//! Workload identity federation for GKE, from each kind of credential source.

use kubecred_lab::google::{AUDIENCE, CLOUD_SCOPE, JOB_TOKEN, service_account, subject_token};
use kubecred_lab::{Cmd, World, aws};
use serde_json::{Value, json};

use crate::gke_adc::{adc, who};
use crate::world;

const ALLOW: &str = "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES";

fn federated(world: &World, source: Value) -> Cmd {
    adc(world, &world.google.external_account(source))
}

#[test]
fn a_token_from_a_file_is_cached_until_the_file_changes() {
    let world = world();
    let command = federated(&world, json!({"file": world.path("token")}));
    command.run().fails(3, &["subject token", "does not exist"]);
    for (asked, subject) in [(1, "trusted-a"), (2, "trusted-b")] {
        world.write("token", subject_token(subject) + "\r\n");
        assert_eq!([who(&command), who(&command)], [subject; 2]);
        assert_eq!(world.google.count(), asked);
    }
    world.write("token", "marker-unknown");
    command
        .run()
        .fails(4, &["was rejected", "attribute condition"]);
    world.write("token", "\n");
    command.run().fails(3, &["holds no token"]);
}

#[test]
fn the_file_can_name_a_service_account_its_lifetime_and_a_project() {
    let world = world();
    let path = world.write(
        "token",
        json!({"jwt": subject_token("trusted")}).to_string(),
    );
    let format = json!({"type": "json", "subject_token_field_name": "jwt"});
    let mut file = (world.google).external_account(json!({"file": path, "format": format}));
    file["service_account_impersonation_url"] = world.google.impersonation_url("deployer").into();
    file["service_account_impersonation"] = json!({"token_lifetime_seconds": 1200});
    file["workforce_pool_user_project"] = "billing".into();
    let command = adc(&world, &file).args(["--account", &service_account("deployer")]);
    assert_eq!(who(&command), "trusted > deployer");
    assert!((1000..1200).contains(&command.run().seconds_left()));
    let exchange = &world.google.requests()[0];
    assert_eq!(exchange.field("scope").unwrap(), CLOUD_SCOPE);
    assert_eq!(
        exchange.field("options").unwrap(),
        r#"{"userProject":"billing"}"#
    );

    file["audience"] = "//iam.googleapis.com/elsewhere".into();
    adc(&world, &file).run().fails(4, &["invalid_target"]);
}

#[test]
fn a_url_is_asked_every_time_and_its_refusal_is_not_quoted() {
    let world = world();
    let with_header = |token: &str| {
        let source = json!({
            "url": format!("{}/subject", world.google.url),
            "headers": {"Authorization": format!("Bearer {token}")},
            "format": {"type": "json", "subject_token_field_name": "value"},
        });
        federated(&world, source)
    };
    for asked in [2, 4] {
        assert_eq!(who(&with_header(JOB_TOKEN)), "trusted-job");
        assert_eq!(world.google.count(), asked);
    }
    assert!(world.cache_entries().is_empty());
    with_header("marker-other").run().fails(4, &["403"]);
}

#[test]
fn an_aws_identity_comes_from_variables_or_else_from_the_instance() {
    let world = world();
    let instance = |path| format!("{}/latest/{path}", world.aws_metadata.url);
    let source = json!({
        "environment_id": "aws1",
        "region_url": instance("meta-data/placement/availability-zone/"),
        "url": instance("meta-data/iam/security-credentials/"),
        "imdsv2_session_token_url": instance("api/token"),
        "regional_cred_verification_url":
            "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15",
    });
    let command = federated(&world, source);
    for name in ["alice", "bob"] {
        let with_keys = command.clone().envs(aws::user(name).variables());
        let identity = who(&with_keys.env("AWS_REGION", "eu-west-1"));
        assert_eq!(identity, format!("aws:{name} in eu-west-1"));
    }
    assert_eq!(world.aws_metadata.count(), 0);
    for role in ["node", "other"] {
        (world.aws_metadata).set_instance(aws::session(role, role, "i-1", 3600));
        assert_eq!(who(&command), format!("aws:{role} in ap-south-1"));
    }
    let half = command.env("AWS_ACCESS_KEY_ID", "AKIAALICE");
    half.run().fails(3, &["only one of"]);
    let wrong = half.env("AWS_SECRET_ACCESS_KEY", "marker-wrong");
    wrong.run().fails(4, &["was rejected"]);
}

fn reply(subject: &str, seconds: i64) -> Value {
    json!({
        "version": 1,
        "success": true,
        "token_type": "urn:ietf:params:oauth:token-type:id_token",
        "id_token": subject_token(subject),
        "expiration_time": chrono::Utc::now().timestamp() + seconds,
    })
}

#[test]
fn an_executable_runs_only_if_it_is_allowed() {
    let world = world();
    let body = "echo \"$# $2 $GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE\" >> ran; cat reply";
    let program = world.script("issuer", body);
    let source = json!({"executable": {"command": format!("{}  a $(b)", program.display())}});
    world.write("reply", reply("trusted-run", 600).to_string());
    let command = federated(&world, source.clone());
    command.run().fails(3, &[ALLOW]);
    let command = command.env(ALLOW, "1");
    let inline = world.google.external_account(source).to_string();
    let inline = command.clone().env("GOOGLE_CREDENTIALS", inline);
    inline.run().fails(3, &["save them in a file"]);
    assert_eq!(world.read("ran"), "");

    assert_eq!([who(&command), who(&command)], ["trusted-run"; 2]);
    assert_eq!(world.read("ran"), format!("2 $(b) {AUDIENCE}\n").repeat(2));

    let refusal = json!({"version": 1, "success": false, "code": "401", "message": "sign in"});
    for (output, code, why) in [
        (refusal.to_string(), 4, "401: sign in"),
        (reply("trusted", -1).to_string(), 3, "expired"),
        (
            reply("trusted", 60).to_string().replace(":1}", ":2}"),
            3,
            "`version`",
        ),
        ("marker-bare-token".to_owned(), 3, "not valid JSON"),
    ] {
        world.write("reply", output);
        command.run().fails(code, &[why]);
    }
    world.script("issuer", "sleep 60");
    command.line("--timeout 1s").run().fails(6, &["executable"]);
}

#[test]
fn an_executables_output_file_is_used_while_it_is_valid() {
    let world = world();
    let program = world.script("issuer", "cat reply");
    let executable = json!({"command": program, "output_file": world.path("saved")});
    let command = federated(&world, json!({"executable": executable})).env(ALLOW, "1");
    world.write("reply", reply("trusted-run", 600).to_string());
    for (seconds, identity) in [(600, "trusted-saved"), (-1, "trusted-run")] {
        world.write("saved", reply("trusted-saved", seconds).to_string());
        assert_eq!(who(&command), identity);
    }
}
