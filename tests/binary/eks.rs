//! `kubecred eks`: the token, its region, roles and profiles.

use kubecred_lab::server::Fault;
use kubecred_lab::{Cmd, aws, time_in};
use serde_json::json;

use crate::{aws_identity, eks, eks_role, world};

fn host_of(command: &Cmd) -> String {
    aws::url_of(&command.run().token())
        .split('/')
        .nth(2)
        .unwrap()
        .to_owned()
}

#[test]
fn plain_keys_sign_without_the_network() {
    let world = world();
    let command = eks(&world, "").envs(aws::user("alice").variables());
    assert_eq!(aws_identity(&command), "alice");
    assert!((780..=840).contains(&command.run().seconds_left()));
    assert_eq!(
        aws_identity(&eks(&world, "").envs(aws::session("temporary", "r", "s", 60).variables())),
        "temporary"
    );
    assert_eq!(world.sts.count() + world.aws_metadata.count(), 0);
}

#[test]
fn the_region_comes_from_the_first_place_that_has_one() {
    let world = world();
    let mut command = world
        .kubecred("eks --cluster-name lab")
        .envs(aws::user("alice").variables());
    assert_eq!(host_of(&command), "sts.amazonaws.com");
    let info =
        json!({"spec": {"cluster": {"server": "https://AB.gr7.sa-east-1.eks.amazonaws.com"}}});
    command = command.env("KUBERNETES_EXEC_INFO", info.to_string());
    assert_eq!(host_of(&command), "sts.sa-east-1.amazonaws.com");
    world.write(".aws/config", "[default]\nregion = ca-central-1\n");
    assert_eq!(host_of(&command), "sts.ca-central-1.amazonaws.com");
    command = command.env("AWS_DEFAULT_REGION", "us-west-1");
    assert_eq!(host_of(&command), "sts.us-west-1.amazonaws.com");
    command = command.env("AWS_REGION", "us-west-2");
    assert_eq!(host_of(&command), "sts.us-west-2.amazonaws.com");
    command = command.line("--cluster-name arn:aws:eks:eu-north-1:111122223333:cluster/lab");
    assert_eq!(
        (host_of(&command), aws_identity(&command)),
        ("sts.eu-north-1.amazonaws.com".into(), "alice".into())
    );
    command = command.line("--region us-east-2");
    assert_eq!(host_of(&command), "sts.us-east-2.amazonaws.com");
    command = command.envs([
        ("AWS_USE_FIPS_ENDPOINT", "true"),
        ("AWS_USE_DUALSTACK_ENDPOINT", "TRUE"),
    ]);
    assert_eq!(
        (host_of(&command), aws_identity(&command)),
        ("sts-fips.us-east-2.api.aws".into(), "alice".into())
    );
    assert_eq!(world.aws_metadata.count(), 0);
}

#[test]
fn a_fips_pseudo_region_signs_for_the_fips_host() {
    let world = world();
    let command = eks(&world, "--region us-east-1-fips").envs(aws::user("alice").variables());
    assert_eq!(host_of(&command), "sts-fips.us-east-1.amazonaws.com");
    assert_eq!(aws_identity(&command), "alice");
}

#[test]
fn calls_to_aws_are_signed_with_the_time_on_kubecreds_clock() {
    let world = world();
    world.advance_clock(2 * 3600);
    assert_eq!(aws_identity(&eks_role(&world)), "alice > deployer");
}

#[test]
fn a_custom_endpoint_is_used_for_requests_but_never_in_the_token() {
    let world = world();
    let url = &world.sts.url;
    let command = eks_role(&world)
        .line("--no-cache")
        .without("AWS_ENDPOINT_URL_STS");
    for (variable, config) in [
        (url.as_str(), String::new()),
        ("", format!("[default]\nendpoint_url = {url}")),
        (
            "",
            format!(
                "[default]\nservices = s\nendpoint_url = https://127.0.0.1:9\n[services s]\nsts =\n  endpoint_url = {url}"
            ),
        ),
    ] {
        world.write(".aws/config", config);
        assert_eq!(
            host_of(&command.clone().env("AWS_ENDPOINT_URL", variable)),
            "sts.eu-west-1.amazonaws.com"
        );
    }
    assert_eq!(world.sts.count(), 3);
}

#[test]
fn role_flags_reach_sts() {
    let world = world();
    let guarded = eks_role(&world).args(["--role-arn", &aws::role_arn("guarded")]);
    guarded.run().fails(4, &["AccessDenied", "trust policy"]);
    let command = guarded
        .args(["--external-id", aws::EXTERNAL_ID])
        .line("--session-name ci --duration 20m");
    assert!(
        aws::signer_of(&command.run().token())
            .arn
            .ends_with("/guarded/ci")
    );
    assert_eq!(world.sts.last().field("DurationSeconds").unwrap(), "1200");

    for (flags, words) in [
        ("--duration 1m", "15 minutes"),
        ("--session-name a/b", "session name"),
        ("--role-arn deployer", "not a role's ARN"),
    ] {
        eks_role(&world).line(flags).run().fails(2, &[words]);
    }
    eks_role(&world)
        .line("--role-arn arn:aws-cn:iam::1:role/r")
        .run()
        .fails(3, &["partition", "--region"]);
}

#[test]
fn a_signature_error_does_not_pass_on_the_session_token() {
    let world = world();
    let keys = aws::session("temporary", "r", "s", 600);
    let run = eks_role(&world)
        .envs(keys.variables())
        .env("AWS_SECRET_ACCESS_KEY", "marker-wrong")
        .run();
    run.fails(4, &["SignatureDoesNotMatch", "secret key"]);
    assert!(!run.stderr.contains(&keys.session_token.unwrap()));
}

#[test]
fn throttling_is_retried_though_it_comes_as_400() {
    let world = world();
    world
        .sts
        .fail_once(Fault::Reply(aws::Sts::error("Throttling", "Rate exceeded")));
    assert_eq!(aws_identity(&eks_role(&world)), "alice > deployer");
}

#[test]
fn the_token_never_expires_later_than_the_credentials() {
    let world = world();
    world.sts.set_lifetime(400);
    assert!((300..400).contains(&eks_role(&world).run().seconds_left()));

    let exported = eks(&world, "").envs(aws::session("temporary", "r", "s", 600).variables());
    assert!(
        (100..200).contains(
            &exported
                .clone()
                .env("AWS_CREDENTIAL_EXPIRATION", time_in(200))
                .run()
                .seconds_left()
        )
    );
    exported
        .env("AWS_CREDENTIAL_EXPIRATION", time_in(-5))
        .run()
        .fails(3, &["expired at"]);
}

#[test]
fn a_token_that_eks_would_refuse_for_its_size_is_an_error_here() {
    let world = world();
    let command = eks(&world, "")
        .envs(aws::user("alice").variables())
        .env("AWS_SESSION_TOKEN", "t".repeat(3000));
    command.run().fails(3, &["4096"]);
}

#[test]
fn fifty_clusters_behind_one_role_cost_one_call() {
    let world = world();
    for number in 0..50 {
        let (name, region) = (
            format!("cluster-{number}"),
            ["eu-west-1", "us-east-2"][number % 2],
        );
        let token = eks_role(&world)
            .as_a_client()
            .args(["--cluster-name", &name, "--region", region])
            .run()
            .token();
        assert_eq!(
            aws::verify(&token, &name).unwrap().lineage,
            "alice > deployer"
        );
    }
    assert_eq!(world.sts.count(), 1);
}

#[test]
fn chains_share_their_earlier_sessions() {
    let world = world();
    let [deployer, auditor] = ["deployer", "auditor"].map(aws::role_arn);
    world.write(
        ".aws/config",
        format!(
            "[profile base]\n{}[profile a]\nrole_arn = {deployer}\nsource_profile = base\n\
         [profile b]\nrole_arn = {auditor}\nsource_profile = a\n",
            aws::user("alice").ini()
        ),
    );
    assert_eq!(
        aws_identity(&eks(&world, "--profile b")),
        "alice > deployer > auditor"
    );
    assert_eq!(
        aws_identity(&eks(&world, "--profile a")),
        "alice > deployer"
    );
    assert_eq!(world.sts.count(), 2);
}

#[test]
fn a_profile_that_fails_never_falls_through_to_the_instance() {
    let world = world();
    world
        .aws_metadata
        .set_instance(aws::session("instance", "node", "i", 3600));
    let role = aws::role_arn("deployer");
    for (config, words) in [
        (
            "[profile prod-eu]\n[profile Prod]\n[profile x]".to_owned(),
            r#"did you mean "Prod" or "prod-eu"?"#,
        ),
        (
            "[profile prod]\naws_access_key_id = AKIAA".into(),
            "aws_secret_access_key",
        ),
        (
            "[profile prod]\naws_access_key_id = AKIAA # mine\naws_secret_access_key = s".into(),
            "comment",
        ),
        (
            "[profile prod]\naws_access_key_id = AKIAA\n aws_secret_access_key = marker-s".into(),
            "indent",
        ),
        ("[profile prod]\nmarker-stray".into(), "line 2"),
        (
            "[profile prod]\nsso_role_name = Admin".into(),
            "sso_start_url",
        ),
        (
            format!("[profile prod]\nrole_arn = {role}"),
            "exactly one of",
        ),
        (
            format!("[profile prod]\nrole_arn = {role}\nsource_profile = prod"),
            "prod -> prod",
        ),
        (
            format!("[profile prod]\nrole_arn = {role}\nsource_profile = e\n[profile e]"),
            "no credentials",
        ),
        (
            format!("[profile prod]\nrole_arn = {role}\ncredential_source = Environment"),
            "no credentials here",
        ),
    ] {
        world.write(".aws/config", config);
        eks(&world, "")
            .env("AWS_PROFILE", "prod")
            .run()
            .fails(3, &[words]);
    }
    eks(&world, "")
        .env("AWS_PROFILE", "")
        .run()
        .fails(3, &["AWS_PROFILE is set but empty"]);
    world.write(".aws/config", b"[default]\nregion = caf\xe9");
    eks(&world, "").run().fails(3, &["not UTF-8"]);
    assert_eq!(world.aws_metadata.count(), 0);
}

#[test]
fn files_from_windows_read_like_clean_ones() {
    let world = world();
    let text = format!("\u{FEFF}[ default ] \n{}", aws::user("alice").ini()).replace('\n', " \r\n");
    for bytes in [
        text.clone().into_bytes(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        world.write(".aws/credentials", bytes);
        assert_eq!(aws_identity(&eks(&world, "")), "alice");
    }
}
