//! EKS under `kubecred login`, `status` and `logout`.

use kubecred_lab::server::Fault;
use kubecred_lab::{World, aws};

use crate::eks_sources::configure_sso;
use crate::sign_in::{running, write_contexts};
use crate::{aws_identity, eks, world};

const ROLE_FLAGS: &str = "--sso-session corp --account-id 111122223333 --role-name Viewer";

/// A kubeconfig with a context for each name, whose stanza has those flags.
fn use_contexts(world: &World, contexts: &[(&str, &str)]) {
    let line = |flags| format!("kubecred eks --cluster-name lab --region eu-west-1 {flags}");
    let users = (contexts.iter()).map(|(name, flags)| (*name, running(&line(flags))));
    write_contexts(world, &users.collect::<Vec<_>>());
}

fn add_profiles(world: &World, text: &str) {
    world.write(".aws/config", world.read(".aws/config") + text);
}

/// The context's state, whether its end is known, and its sign-in.
#[track_caller]
fn status(world: &World, name: &str) -> (String, bool, String) {
    let asked = (world.sso.count(), world.sts.count());
    let run = world.kubecred("status -o json").run();
    assert!(!run.stdout.contains(kubecred_lab::MARKER));
    assert_eq!((world.sso.count(), world.sts.count()), asked);
    let report = run.json();
    let mut contexts = report["contexts"].as_array().unwrap().iter();
    let context = contexts.find(|it| it["name"] == name).unwrap();
    let text = |key: &str| context[key].as_str().unwrap_or_default().to_owned();
    (
        text("state"),
        context["expires_at"].is_string(),
        text("sign_in"),
    )
}

fn state(world: &World, name: &str) -> String {
    status(world, name).0
}

#[test]
fn status_tells_the_truth_about_each_source() {
    let world = world();
    configure_sso(&world);
    let (fay, keys) = (aws::user("fay").arn, aws::user("alice").ini());
    let session = aws::session("temporary", "r", "s", 60).ini();
    add_profiles(
        &world,
        &format!(
            "[profile fay]\nlogin_session = {fay}\n[profile keys]\n{keys}[profile session]\n{session}\
         [profile tool]\ncredential_process = touch ran\n"
        ),
    );
    #[rustfmt::skip]
    let cases = [
        ("admin", "--profile admin", "ready", false, "eks:sso-session/corp"),
        ("chained", "--profile chained", "ready", false, "eks:sso-session/corp"),
        ("flags", ROLE_FLAGS, "ready", false, "eks:sso-session/corp"),
        ("old", "--profile 'old one'", "ready", true, &format!("eks:sso/{}", aws::SSO_START_URL)),
        ("fay", "--profile fay", "ready", false, &format!("eks:console/{fay}")),
        ("keys", "--profile keys", "ready", false, ""),
        ("session", "--profile session", "unknown", false, ""),
        ("tool", "--profile tool", "unknown", false, ""),
        ("typo", "--profile admn", "error", false, ""),
    ];
    use_contexts(&world, &cases.map(|(name, flags, ..)| (name, flags)));
    for name in ["admin", "old", "fay"] {
        assert_eq!(state(&world, name), "sign-in-needed");
    }
    world.aws_sso_login("corp", "dana", -5);
    world.aws_sso_login(aws::SSO_START_URL, "dana", 600);
    world.aws_login("fay", -5);
    for (name, _, state, has_an_end, id) in cases {
        assert_eq!(
            status(&world, name),
            (state.into(), has_an_end, id.into()),
            "{name}"
        );
    }
    assert!(!world.path("ran").exists());

    world.advance_clock(601);
    world.sso.end_all_sign_ins();
    for profile in ["admin", "fay"] {
        eks(&world, "--profile")
            .arg(profile)
            .run()
            .fails(5, &["has ended"]);
    }
    for name in ["chained", "old", "fay"] {
        assert_eq!(state(&world, name), "sign-in-needed", "{name}");
    }
}

#[test]
fn login_opens_one_tab_for_a_portal_and_logout_ends_it_everywhere() {
    let world = world();
    configure_sso(&world);
    let contexts = [
        ("a", "--profile admin"),
        ("b", "--profile chained"),
        ("c", ROLE_FLAGS),
    ];
    use_contexts(&world, &contexts);
    world.sso.approve_as("dana");
    let login = world.kubecred("login --all");
    world.in_the_browser(&login).ok();
    login.run().says(&["already signed in"]).ok();
    assert_eq!(world.sso.sign_ins(), 1);
    world.sso.end_all_sign_ins();
    world.in_the_browser(&login).ok();

    for (_, flags) in contexts {
        assert!(aws_identity(&eks(&world, flags)).starts_with("sso dana"));
    }
    crate::eks_role(&world).run().token();
    world
        .kubecred("logout")
        .run()
        .says(&["and revoked it"])
        .ok();
    assert_eq!(
        (world.sso.live_sign_ins(), world.cache_entries().len()),
        (0, 1)
    );
    eks(&world, "--profile chained")
        .run()
        .fails(5, &["not signed in"]);
    world
        .kubecred("logout")
        .run()
        .says(&["nobody is signed in"])
        .ok();
}

#[test]
fn logout_finds_every_stored_sign_in_and_says_what_it_could_not_revoke() {
    let world = world();
    configure_sso(&world);
    let files = [
        world.aws_sso_login("corp", "dana", -5),
        world.aws_sso_login(aws::SSO_START_URL, "dana", 600),
        world.aws_sso_login("no longer configured", "eli", 600),
        world.aws_login("fay", 600),
    ];
    let others = [
        world.write(".aws/sso/cache/editor.json", world.read(&files[0])),
        world.write(
            &format!(".aws/sso/cache/{:040}.json", 1),
            r#"{"clientId":"a"}"#,
        ),
    ];
    let run = world.kubecred("logout --all").run();
    assert_eq!(run.ok().matches("and revoked it").count(), 3, "{run:#?}");
    run.says(&["eks:sso-session/corp,", "user/fay, but it was not revoked"]);
    assert!(files.iter().all(|name| !world.path(name).exists()));
    assert!(others.iter().all(|path| path.exists()));
    assert_eq!(world.sso.live_sign_ins(), 1);

    let file = world.aws_sso_login("corp", "dana", 600);
    world.sso.fail(Fault::status(503));
    let logout = world.kubecred("logout --all").env("AWS_MAX_ATTEMPTS", "1");
    logout.run().says(&["not revoked", "503"]).ok();
    assert!(!world.path(&file).exists());
}

#[test]
fn a_role_that_takes_an_mfa_code_is_a_sign_in() {
    let mfa = format!(
        "role_arn = {}\nmfa_serial = {}",
        aws::role_arn("mfa"),
        aws::MFA_SERIAL
    );
    let world = world();
    let keys = aws::user("alice").ini();
    add_profiles(
        &world,
        &format!("[default]\n{keys}[profile prod]\nsource_profile = default\n{mfa}"),
    );
    let further = format!("--profile prod --role-arn {}", aws::role_arn("deployer"));
    use_contexts(&world, &[("prod", "--profile prod"), ("further", &further)]);
    assert_eq!(state(&world, "prod"), "sign-in-needed");

    let login = world.kubecred("login --all");
    (login
        .in_a_terminal()
        .wait_for("MFA code")
        .type_in("123456\n")
        .finish())
    .ok();
    let (state_now, has_an_end, id) = status(&world, "prod");
    assert!(
        state_now == "ready" && has_an_end && id.starts_with("eks:mfa/mfa/"),
        "{id}"
    );
    assert_eq!(status(&world, "further").2, id);
    assert_eq!(
        aws_identity(&eks(&world, &further)),
        "alice > mfa > deployer"
    );
    login.run().says(&["already signed in"]).ok();

    let mut forced = login.line("--force").in_a_terminal();
    (forced.wait_for("MFA code").type_in("999999\n").finish()).fails(4, &["next code"]);
    assert_eq!(aws_identity(&eks(&world, "--profile prod")), "alice > mfa");

    world.kubecred("logout").run().says(&["not revoked"]).ok();
    assert_eq!(state(&world, "further"), "sign-in-needed");
    eks(&world, &further).run().fails(5, &["MFA code"]);
}

#[test]
fn one_login_makes_a_console_sign_in_and_then_asks_for_the_code() {
    let world = world();
    add_profiles(
        &world,
        &format!(
            "[default]\nlogin_session = {}\n[profile prod]\nsource_profile = default\nrole_arn = {}\nmfa_serial = {}",
            aws::user("fay").arn,
            aws::role_arn("mfa"),
            aws::MFA_SERIAL,
        ),
    );
    use_contexts(&world, &[("prod", "--profile prod")]);
    world.sso.approve_as("fay");
    let login = world
        .kubecred("login")
        .input("123456\n")
        .line("--prompt always");
    world.in_the_browser(&login).ok();
    assert_eq!(
        aws_identity(&eks(&world, "--profile prod")),
        "login fay > mfa"
    );
    world.kubecred("logout").run().ok();
    assert_eq!(world.cache_entries().len(), 0);
    eks(&world, "--profile prod")
        .run()
        .fails(5, &["not signed in"]);
}

#[test]
fn export_and_doctor_know_the_role_flags() {
    let world = world();
    configure_sso(&world);
    let flags = format!("{ROLE_FLAGS} --role-arn {}", aws::role_arn("deployer"));
    use_contexts(&world, &[("lab", &flags)]);
    let export = world.kubecred("export argocd");
    export
        .run()
        .fails(2, &["IAM Identity Center", "--pod-identity"]);
    assert!(
        !export
            .line("--pod-identity")
            .run()
            .ok()
            .contains("--sso-session")
    );
    let terraform = world.kubecred("export terraform").run();
    terraform.says(&[r#""corp""#, r#""111122223333""#, r#""Viewer""#]);

    let variable = r#""env":[{"name":"AWS_PROFILE","value":"admin"}],"command""#;
    world.write(
        ".kube/config",
        world.read(".kube/config").replace(r#""command""#, variable),
    );
    let doctor = world
        .kubecred("doctor")
        .envs(aws::user("alice").variables())
        .run();
    doctor.says(&["kubecred eks login --sso-session corp"]);
    assert!(!doctor.stdout.contains("exported key"), "{doctor:#?}");
}
