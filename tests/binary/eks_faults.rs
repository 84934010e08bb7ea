//! Faults in AWS's services that the AWS CLI or the Go SDK gets past.

use kubecred_lab::aws;
use kubecred_lab::server::{Fault, Response};

use crate::{aws_identity, eks, eks_role, world};

#[test]
fn a_container_is_asked_again_after_a_stall_or_an_error() {
    let world = world();
    let keys = aws::session("task", "task", "t", 3600);
    let command = eks(&world, "").envs(world.aws_metadata.set_container(keys));
    let cut_short = Fault::Reply(Response::text(200, "{"));
    for fault in [Fault::Hang, Fault::status(400), cut_short] {
        world.aws_metadata.fail_once(fault);
        assert_eq!(aws_identity(&command), "task");
    }
    let slow = std::time::Duration::from_millis(2200);
    world.aws_metadata.fail(Fault::Delay(slow));
    assert_eq!(aws_identity(&command), "task");
}

#[test]
fn passing_errors_from_sts_are_retried() {
    let world = world();
    let file = world.write("token", aws::web_identity_token("app", 600));
    let command = eks(&world, "--no-cache")
        .env("AWS_WEB_IDENTITY_TOKEN_FILE", file)
        .env("AWS_ROLE_ARN", aws::role_arn("pod"));
    for code in ["InvalidIdentityToken", "RequestTimeout"] {
        world.sts.fail_once(Fault::Reply(aws::Sts::error(code, "")));
        assert_eq!(aws_identity(&command), "app > pod");
    }
    world.write("token", "marker-forged");
    command.run().fails(4, &["InvalidIdentityToken", "issuer"]);
}

#[test]
fn max_attempts_limits_the_calls_to_aws() {
    let world = world();
    world.sts.fail(Fault::status(503));
    world.write(".aws/config", "[default]\nmax_attempts = 2");
    let command = eks_role(&world).line("--no-cache");
    command.run().fails(6, &["503"]);
    assert_eq!(world.sts.count(), 2);
    let with = |attempts| command.clone().env("AWS_MAX_ATTEMPTS", attempts).run();
    with("1").fails(6, &["503"]);
    with("many").fails(3, &["AWS_MAX_ATTEMPTS is not a number"]);
    assert_eq!(world.sts.count(), 3);
}

#[test]
fn an_instances_keys_are_used_past_their_stated_expiry() {
    let world = world();
    let keys = aws::session("instance", "node", "i", 3600);
    world.aws_metadata.set_instance(keys);
    world.aws_metadata.start_outage();
    assert_eq!(aws_identity(&eks(&world, "")), "instance");
    assert!((60..=300).contains(&eks(&world, "").run().seconds_left()));
}

#[test]
fn a_silent_instance_is_asked_as_often_as_the_settings_say() {
    let world = world();
    let keys = aws::session("instance", "node", "i", 3600);
    world.aws_metadata.set_instance(keys);
    world.aws_metadata.fail_once(Fault::Disconnect);
    world.aws_metadata.fail_once(Fault::Disconnect);
    let command = eks(&world, "").env("AWS_METADATA_SERVICE_NUM_ATTEMPTS", "3");
    assert_eq!(aws_identity(&command), "instance");
}

#[test]
fn a_process_may_write_its_output_in_any_form_that_an_original_reads() {
    let world = world();
    world.script("vault", "cat keys");
    world.write(".aws/config", "[default]\ncredential_process = vault");
    let keys = aws::session("process", "r", "s", 3600);
    let in_ten_minutes = kubecred_lab::time_in(600);
    let output = serde_json::json!({
        "version": 1,
        "AccessKeyID": keys.key_id,
        "secretAccessKey": keys.secret,
        "sessionToken": keys.session_token,
        "Expiration": format!("{}Z", in_ten_minutes.rsplit_once(':').unwrap().0),
    });
    world.write("keys", output.to_string());
    assert_eq!(aws_identity(&eks(&world, "")), "process");
    assert!(eks(&world, "").run().seconds_left() < 600);
}

#[test]
fn a_valid_session_outlasts_a_refusal_that_may_pass() {
    let world = world();
    let file = world.write("token", aws::web_identity_token("app", 7200));
    let command = eks(&world, "")
        .env("AWS_WEB_IDENTITY_TOKEN_FILE", file)
        .env("AWS_ROLE_ARN", aws::role_arn("pod"));
    command.run().token();
    let refusal = aws::Sts::error("InvalidIdentityToken", "");
    world.sts.fail(Fault::Reply(refusal));
    world.advance_clock(50 * 60);
    assert_eq!(aws_identity(&command), "app > pod");
    assert!(world.sts.count() > 1);
    world.advance_clock(11 * 60);
    command.run().fails(4, &["InvalidIdentityToken"]);
}

#[test]
fn a_request_for_a_session_that_times_out_is_not_repeated() {
    let world = world();
    let keys = aws::session("instance", "node", "i", 3600);
    world.aws_metadata.set_instance(keys);
    world.aws_metadata.serve_only_v1();
    world.aws_metadata.fail_once(Fault::Hang);
    let command = eks(&world, "").env("AWS_METADATA_SERVICE_NUM_ATTEMPTS", "5");
    assert_eq!(aws_identity(&command), "instance");
    let requests = world.aws_metadata.requests();
    let methods: Vec<_> = requests.iter().map(|it| it.method.as_str()).collect();
    assert_eq!(methods, ["PUT", "GET", "GET"]);
}
