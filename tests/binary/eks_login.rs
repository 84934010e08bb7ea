//! `kubecred eks login`, and a token call that signs in by itself.

#[cfg(unix)]
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use kubecred_lab::server::{Fault, Response, Server};
use kubecred_lab::{Cmd, World, aws, wait_until};
use serde_json::json;

use crate::aks_people::{get, visit_last_tab};
use crate::eks_sources::configure_sso;
use crate::{aws_identity, eks, world};

const ROLE_FLAGS: &str = "--sso-session corp --account-id 111122223333 --role-name Viewer";

fn login(world: &World, flags: &str) -> Cmd {
    world.kubecred("eks login").line(flags)
}

fn new_session(world: &World, url: &str) -> Cmd {
    login(
        world,
        "--sso-session corp --sso-region eu-west-1 --start-url",
    )
    .arg(url)
}

fn configure_console(world: &World) {
    let arn = aws::user("fay").arn;
    let config = format!("[profile dev]\nlogin_session = {arn}\nregion = eu-west-1\n");
    world.write(".aws/config", config);
}

#[test]
fn a_browser_sign_in_serves_every_role_and_replaces_the_earlier_person() {
    let world = world();
    configure_sso(&world);
    #[cfg_attr(windows, expect(unused_variables))]
    let file = world.aws_sso_login("corp", "dana", 3600);
    let roles = ["--profile admin", "--profile chained", ROLE_FLAGS].map(|it| eks(&world, it));
    assert!(
        roles
            .iter()
            .all(|it| aws_identity(it).starts_with("sso dana"))
    );
    let of_the_cli = [
        ("sso", json!({"ProviderType": "sso", "Credentials": {}})),
        ("assumed", json!({"AssumedRoleUser": {}, "Credentials": {}})),
        ("no-session", json!({})),
    ]
    .map(|(name, entry)| world.write(&format!(".aws/cli/cache/{name}.json"), entry.to_string()));

    world.sso.approve_as("eli");
    let running = world
        .with_a_browser(login(&world, "--profile chained"))
        .start();
    let back = visit_last_tab(&world, 1);
    assert_eq!(get(&back.replace("state=", "state=x")).status, 400);
    assert_eq!(get(&back).status, 200);
    let run = running.finish();
    assert_eq!(run.ok(), "signed in to sso-session/corp\n");
    assert!(!run.stderr.contains(kubecred_lab::MARKER));

    assert_eq!(
        roles.each_ref().map(aws_identity),
        ["Admin", "Admin > deployer", "Viewer"].map(|role| format!("sso eli > {role}"))
    );
    assert_eq!(of_the_cli.map(|path| path.exists()), [false, false, true]);
    #[cfg(unix)]
    assert_eq!(crate::mode_of(world.path(&file)), 0o600);
    world.advance_clock(2 * 3600);
    assert_eq!(aws_identity(&roles[0]), "sso eli > Admin");
}

#[test]
fn without_a_browser_a_device_code_is_shown_and_polled_for() {
    let world = world();
    configure_sso(&world);
    let mut terminal = login(&world, "--sso-session corp").in_a_terminal();
    terminal.wait_for("/device and enter the code LABC-0DE5");
    wait_until("the first poll", || world.sso.last().path == "/token");
    world.sso.approve_as("dana");
    terminal.finish().ok();
    world.advance_clock(2 * 3600);
    assert_eq!(aws_identity(&eks(&world, ROLE_FLAGS)), "sso dana > Viewer");

    let by_code = login(&world, "--sso-session corp --device-code");
    world
        .with_a_browser(by_code)
        .run()
        .says(&["LABC-0DE5"])
        .ok();
    assert_eq!(world.read("tabs"), "");
}

#[test]
fn a_profile_without_a_session_signs_in_by_its_start_url() {
    let world = world();
    configure_sso(&world);
    let before = world.read(".aws/config");
    world.sso.approve_as("dana");
    let command = login(&world, "--start-url").arg(aws::SSO_START_URL);
    world.with_a_browser(command).run().ok();
    assert!(world.read("tabs").ends_with("user_code=LABC-0DE5\n"));
    let token = eks(&world, "--profile").arg("old one");
    assert_eq!(aws_identity(&token), "sso dana > Viewer");
    assert_eq!(world.read(".aws/config"), before);
}

#[cfg(unix)]
#[test]
fn a_new_session_is_appended_and_every_other_byte_stays() {
    let section = format!(
        "[sso-session corp]\nsso_start_url = {}\nsso_region = eu-west-1\n\
         sso_registration_scopes = sso:account:access\n",
        aws::SSO_START_URL
    );
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf8: fn(&str) -> Vec<u8> = |text: &str| text.as_bytes().to_vec();
    let cases = [
        ("", "", "\n", utf8),
        ("; é\n[default]\ns3 =\n  a  =1", "\n\n", "\n", utf8),
        ("\u{FEFF}[default]\r\n", "\r\n", "\r\n", utf8),
        ("\u{FEFF}[default]\r\n\r\n", "", "\r\n", utf16),
    ];
    for (before, gap, end, encode) in cases {
        let world = world();
        let target = world.write("dotfiles/aws", encode(before));
        fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
        fs::create_dir(world.path(".aws")).unwrap();
        symlink(&target, world.path(".aws/config")).unwrap();
        let expected = encode(&format!("{before}{gap}{}", section.replace('\n', end)));

        world.sso.approve_as("dana");
        let command = new_session(&world, aws::SSO_START_URL);
        (world
            .in_the_browser(&command)
            .says(&["added [sso-session corp]"]))
        .ok();
        assert!(!world.in_the_browser(&command).ok().contains("added"));
        assert_eq!(fs::read(&target).unwrap(), expected, "{before:?}");
        assert_eq!(crate::mode_of(&target), 0o640);
        assert_eq!(aws_identity(&eks(&world, ROLE_FLAGS)), "sso dana > Viewer");
    }
}

#[test]
fn bad_input_changes_nothing() {
    let world = world();
    let wrong = new_session(&world, "https://typo.awsapps.com/start");
    wrong
        .run()
        .fails(4, &["typo.awsapps.com", "check the start URL"]);
    assert!(!world.path(".aws/config").exists());
    eks(&world, ROLE_FLAGS).run().fails(3, &["--start-url URL"]);

    configure_sso(&world);
    let (before, asked) = (world.read(".aws/config"), world.sso.count());
    wrong.run().fails(3, &["line 2", "differs"]);
    let new = new_session(&world, aws::SSO_START_URL);
    for name in ["a]\n[default", "two words", "a#b"] {
        let named = new.clone().args(["--sso-session", name]);
        named.run().fails(2, &["cannot be the name"]);
    }
    for url in [
        "http://lab.awsapps.com/start",
        "https://lab.awsapps.com/\nrole_arn=x",
        "lab",
    ] {
        new_session(&world, url).run().fails(2, &["https://"]);
    }
    for (flags, code, said) in [
        ("", 3, "--sso-session corp"),
        ("--sso-session crop", 3, "not in the AWS config"),
        ("--profile admn", 3, "did you mean \"admin\""),
        ("--profile admin --sso-session corp", 2, "cannot be used"),
        ("--profile admin --console", 3, "no login_session"),
        ("--profile new --console", 3, "needs a region"),
        ("--profile admin --prompt never", 5, "in a terminal"),
        (
            "--sso-session new --start-url https://x.awsapps.com",
            2,
            "--sso-region",
        ),
        ("--start-url https://x.awsapps.com", 2, "--sso-session"),
    ] {
        login(&world, flags).run().fails(code, &[said]);
    }
    for (flags, said) in [
        ("--sso-session corp --role-name Admin", "--account-id"),
        (
            "--account-id 111122223333 --role-name Admin",
            "--sso-session",
        ),
        (
            &format!("{ROLE_FLAGS} --account-id 11122223333"),
            "12 digits",
        ),
        (&format!("{ROLE_FLAGS} --profile admin"), "cannot be used"),
        (&format!("{ROLE_FLAGS} --role-name="), "is empty"),
    ] {
        eks(&world, flags).run().fails(2, &[said]);
    }
    assert_eq!(
        (world.read(".aws/config"), world.sso.count()),
        (before, asked)
    );
}

#[cfg(unix)]
#[test]
fn a_config_that_cannot_be_added_to_is_refused_before_the_sign_in() {
    let world = world();
    let new = new_session(&world, aws::SSO_START_URL);
    let config = world.write(".aws/config", "");
    std::fs::set_permissions(&config, PermissionsExt::from_mode(0o400)).unwrap();
    new.run().fails(3, &["read-only"]);
    std::fs::remove_file(&config).unwrap();
    std::os::unix::fs::symlink("absent", &config).unwrap();
    new.run().fails(3, &["leads nowhere"]);
    assert_eq!(world.sso.count(), 0);
}

#[test]
fn a_password_in_a_start_url_is_refused_and_not_shown() {
    let world = world();
    configure_sso(&world);
    let with_a_password = format!("https://u:{}@", kubecred_lab::MARKER);
    world.write(
        ".aws/config",
        world
            .read(".aws/config")
            .replace("https://", &with_a_password),
    );
    let run = eks(&world, "--profile").arg("old one").run();
    run.fails(3, &["has a password"]);
    assert!(!run.stderr.contains(kubecred_lab::MARKER));
}

#[test]
fn a_vanity_name_must_lead_to_aws() {
    let world = world();
    world.sso.approve_as("dana");
    let leading_to = |target: &str| {
        let reply = Response::text(302, "").with("location", target);
        Server::https(move |_| reply.clone())
    };
    for (target, said) in [
        ("/elsewhere", "does not lead to AWS"),
        (
            "https://ssoins-1.portal.us-east-2.app.aws",
            "sso_region to us-east-2",
        ),
    ] {
        let vanity = leading_to(target);
        new_session(&world, &vanity.url).run().fails(3, &[said]);
    }
    assert_eq!(world.sso.count(), 0);
    let vanity = leading_to(&format!("{}/#/", aws::SSO_START_URL));
    world.in_the_browser(&new_session(&world, &vanity.url)).ok();
    assert!(world.read(".aws/config").contains(&vanity.url));
    assert_eq!(aws_identity(&eks(&world, ROLE_FLAGS)), "sso dana > Viewer");
}

#[test]
fn a_sign_in_that_fails_leaves_the_earlier_one() {
    let world = world();
    configure_sso(&world);
    let file = world.aws_sso_login("corp", "dana", 3600);
    let before = world.read(&file);
    let command = login(&world, "--sso-session corp");

    #[cfg(unix)]
    {
        let mut cancelled = command.in_a_terminal();
        cancelled.wait_for("LABC-0DE5").type_in("\x03");
        assert_ne!(cancelled.finish().code, Some(0));
    }
    let mut late = command.in_a_terminal();
    late.wait_for("LABC-0DE5");
    world.advance_clock(601);
    late.finish()
        .fails(4, &["has expired", "--sso-session corp"]);

    world.sso.approve_as("eli");
    let mut no_token = world.with_a_browser(command.clone()).in_a_terminal();
    let back = visit_last_tab(&world, 1);
    world.sso.fail_once(Fault::Reply(Response::text(200, "{}")));
    get(&back);
    no_token.finish().fails(6, &["no token"]);
    // No file may grow, as on a full disk. The messages go through a pipe, which has no size.
    #[cfg(unix)]
    {
        let full = r#"set -o pipefail; (trap "" XFSZ; ulimit -f 0; exec "$@") 2>&1 | cat"#;
        let run = command
            .clone()
            .wrapped_in("bash", &["-c", full, "bash"])
            .run();
        assert_eq!(run.says(&["cannot write", "disk"]).code, Some(3));
    }

    world.sso.decline();
    command.in_a_terminal().finish().fails(4, &["not approved"]);
    let run = world.in_the_browser(&command);
    assert_eq!(run.says(&["not approved (access_denied)"]).code, Some(4));
    assert_eq!(world.read(&file), before);
    assert_eq!(aws_identity(&eks(&world, ROLE_FLAGS)), "sso dana > Viewer");
}

#[cfg(unix)]
#[test]
fn parallel_token_calls_on_a_terminal_sign_in_once() {
    let six = r#"for p in admin viewer chained; do
        "$@" --profile $p >$p.1 & "$@" --profile $p >$p.2 & done; wait"#;
    for (seconds_left, flags) in [
        (None, ""),
        (Some(-5), ""),
        (Some(3600), ""),
        (Some(-5), "--no-cache"),
    ] {
        let world = world();
        configure_sso(&world);
        if let Some(seconds) = seconds_left {
            world.aws_sso_login("corp", "dana", seconds);
            world.sso.end_all_sign_ins();
        }
        world.sso.approve_as("eli");
        let command = world.with_a_browser(eks(&world, flags));
        let mut terminal = command.wrapped_in("sh", &["-c", six, "sh"]).in_a_terminal();
        get(&visit_last_tab(&world, 1));
        assert_eq!(terminal.finish().stderr, "");
        for name in [
            "admin.1",
            "admin.2",
            "viewer.1",
            "viewer.2",
            "chained.1",
            "chained.2",
        ] {
            let reply: serde_json::Value = serde_json::from_str(&world.read(name)).unwrap();
            let signer = aws::signer_of(reply["status"]["token"].as_str().unwrap());
            assert!(signer.lineage.starts_with("sso eli"), "{signer:?}");
        }
        assert_eq!(world.read("tabs").lines().count(), 1);
    }
}

#[test]
fn a_token_call_opens_no_tab_without_a_terminal_or_after_a_refusal() {
    let world = world();
    configure_sso(&world);
    let command = world.with_a_browser(eks(&world, "--profile admin"));
    let hint = "run `kubecred eks login --sso-session corp`";
    command.run().fails(5, &[hint]);
    let never = command.clone().line("--prompt never");
    never.in_a_terminal().finish().fails(5, &[hint]);
    let elsewhere = command.clone().env("AWS_CONFIG_FILE", "~/.aws/config");
    let line = "kubecred eks login --sso-session corp";
    let line = crate::with_variable("AWS_CONFIG_FILE", "~/.aws/config", line);
    elsewhere.run().fails(5, &[&format!("`{line}`")]);
    assert_eq!(world.sso.count(), 0);

    world.sso.decline();
    let mut first = command.in_a_terminal();
    get(&visit_last_tab(&world, 1));
    first.finish().fails(4, &["not approved"]);
    command.in_a_terminal().finish().fails(4, &["not approved"]);
    assert_eq!(world.read("tabs").lines().count(), 1);

    world.advance_clock(31);
    let unanswered = command.clone().line("--timeout 3s");
    unanswered.in_a_terminal().finish().fails(6, &[hint]);
    world.advance_clock(31);
    command
        .in_a_terminal()
        .finish()
        .fails(5, &["no new tab", hint]);

    world.sso.approve_as("dana");
    world.in_the_browser(&login(&world, "--profile admin")).ok();
    assert_eq!(aws_identity(&command), "sso dana > Admin");
}

#[cfg(unix)]
#[test]
fn a_session_is_not_carried_over_to_a_person_who_signs_in_during_a_refresh() {
    let world = world();
    configure_sso(&world);
    let file = world.aws_sso_login("corp", "dana", 3600);
    let command = eks(&world, "--profile admin");
    command.run().token();
    world.advance_clock(3400);
    let lock = fs::File::create(world.path(&format!("{file}.kubecred-lock"))).unwrap();
    lock.lock().unwrap();
    let log = r#""$@" --verbose 2>log"#;
    let running = command.clone().wrapped_in("sh", &["-c", log, "sh"]).start();
    wait_until("it renews", || world.read("log").contains("renewing"));
    world.aws_sso_login("corp", "eli", 3600);
    world.sso.fail(Fault::status(503));
    drop(lock);
    running.finish();
    world.sso.recover();
    assert_eq!(aws_identity(&command), "sso eli > Admin");
}

#[test]
fn the_role_flags_ignore_every_other_credential() {
    let world = world();
    configure_sso(&world);
    world.aws_sso_login("corp", "dana", 3600);
    let command = eks(&world, ROLE_FLAGS).envs(aws::user("alice").variables());
    let command = command.env("AWS_PROFILE", "admin");
    assert_eq!(aws_identity(&command), "sso dana > Viewer");
    assert_eq!(
        aws_identity(&eks(&world, "--profile viewer")),
        "sso dana > Viewer"
    );
    assert_eq!(world.sso.count(), 1);
    let chained = command.arg("--role-arn").arg(aws::role_arn("deployer"));
    assert_eq!(aws_identity(&chained), "sso dana > Viewer > deployer");
}

#[test]
fn a_console_sign_in_adds_its_profile_and_can_be_refreshed() {
    let world = world();
    world.sso.approve_as("fay");
    let command = login(&world, "--console --profile dev --region eu-west-1");
    world
        .in_the_browser(&command)
        .says(&["added [profile dev]", "user/fay"])
        .ok();
    let written = world.read(".aws/config");
    configure_console(&world);
    assert_eq!(written, world.read(".aws/config"));
    world.advance_clock(3600);
    assert_eq!(aws_identity(&eks(&world, "--profile dev")), "login fay");

    world.sso.approve_as("gus");
    let run = world.in_the_browser(&command);
    assert_eq!(
        run.says(&["signed in as", "user/gus", "user/fay"]).code,
        Some(4)
    );
    assert_eq!(
        aws_identity(&eks(&world, "--profile dev --refresh")),
        "login fay"
    );
}

#[test]
fn without_a_browser_the_console_sign_in_takes_a_pasted_code() {
    let world = world();
    configure_console(&world);
    world.sso.approve_as("fay");
    let begin = || {
        let mut terminal = eks(&world, "--profile dev").in_a_terminal();
        let screen = terminal.wait_for("that the page shows: ").screen();
        let url = screen.split_whitespace().find(|it| it.starts_with("https"));
        (
            terminal,
            String::from_utf8(get(url.unwrap()).body).unwrap() + "\n",
        )
    };
    let (abandoned, old_code) = begin();
    drop(abandoned);
    (begin().0.type_in(&old_code).finish()).fails(4, &["another sign-in"]);
    world.advance_clock(31);
    let (mut terminal, code) = begin();
    let token = terminal.type_in(&code).finish().token();
    assert_eq!(aws::signer_of(&token).lineage, "login fay");
}
