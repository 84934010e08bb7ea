//! The AKS modes in which a person signs in.

use kubecred_lab::azure::{self, APP, ARM_ID, OTHER_SERVER, TENANT};
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::{Fault, Response, fetch};
use kubecred_lab::{Cmd, World, claims_of, wait_until};
use serde_json::json;

use crate::{azure_identity, spn, world};

pub(crate) const ADA: &str = "ada@lab.test";
pub(crate) const BO: &str = "bo@lab.test";

pub(crate) fn device(world: &World) -> Cmd {
    world
        .kubecred("aks --login devicecode --tenant-id")
        .arg(TENANT)
}

fn sign_in(world: &World, command: &Cmd, person: &str) -> String {
    world.entra.approve_as(person);
    command.in_a_terminal().finish().token()
}

pub(crate) fn get(url: &str) -> Response {
    fetch(&LAB_CA, "GET", url, &[], b"").unwrap()
}

/// An interactive sign-in with a display, and a browser that only records the URL it was given.
pub(crate) fn browser(world: &World) -> Cmd {
    world.on_a_desktop(
        world
            .kubecred("aks --login interactive --tenant-id")
            .arg(TENANT),
    )
}

/// Where Entra sends the browser back to.
pub(crate) fn visit_last_tab(world: &World, tabs: usize) -> String {
    wait_until("a tab opens", || {
        world.read("tabs").matches('\n').count() == tabs
    });
    let mut headers = get(world.read("tabs").lines().last().unwrap())
        .headers
        .into_iter();
    headers.find(|(name, _)| name == "location").unwrap().1
}

#[test]
fn one_device_code_serves_parallel_callers_and_other_servers() {
    let world = world();
    let command = device(&world).envs(azure::app_variables(APP));
    command.run().fails(
        5,
        &[
            "hint: run this once in a terminal",
            &format!("kubecred aks login --tenant-id {TENANT}"),
        ],
    );
    let mut first = command.in_a_terminal();
    first.wait_for("open https://lab.test/device and enter the code LABC0DE");
    let mut second = command
        .clone()
        .args(["--server-id", OTHER_SERVER])
        .in_a_terminal();
    wait_until("both have had time to ask", || {
        world.entra.token_requests().len() >= 2
    });
    world.entra.approve_as(ADA);

    assert_eq!(azure::verify(&first.finish().token()).unwrap(), ADA);
    assert_eq!(claims_of(&second.finish().token())["aud"], OTHER_SERVER);
    let asked = world.entra.count();
    assert_eq!(azure_identity(&command), ADA);
    assert_eq!((world.entra.sign_ins(), world.entra.count()), (1, asked));
}

#[test]
fn the_refresh_token_is_rotated_privately_and_apart_from_the_cache() {
    let world = world();
    sign_in(&world, &device(&world), ADA);
    assert!(!world.cache_text().contains("marker"));
    world.kubecred("cache clear").run().ok();
    // Each refresh token works once here, so parallel callers that did not lock would be signed
    // out.
    for run in device(&world).line("--no-cache").crowd(10) {
        assert_eq!(azure::verify(&run.token()).unwrap(), ADA);
    }
    #[cfg(unix)]
    for file in world.data().join("entra").read_dir().unwrap() {
        assert_eq!(crate::mode_of(file.unwrap().path()), 0o600);
    }
}

#[test]
fn a_revoked_sign_in_is_dropped_but_an_outage_drops_nothing() {
    let world = world();
    sign_in(&world, &device(&world), ADA);
    let renewing = device(&world).line("--refresh");
    world.entra.fail(Fault::status(503));
    renewing.clone().line("--timeout 1s").run().fails(6, &[]);
    world.entra.recover();
    assert_eq!(azure_identity(&renewing), ADA);

    world.entra.revoke_sign_ins();
    renewing.run().fails(5, &["AADSTS50173", "terminal"]);
    device(&world)
        .run()
        .fails(5, &["a sign-in to Entra is needed"]);
    sign_in(&world, &device(&world), ADA);
    world.entra.revoke_sign_ins();
    assert_eq!(azure::verify(&sign_in(&world, &renewing, BO)).unwrap(), BO);
}

#[test]
fn several_accounts_can_sign_in_and_log_out_separately() {
    let world = world();
    let hinted = |person| device(&world).args(["--login-hint", person]);
    sign_in(&world, &device(&world), ADA);
    hinted(BO).in_a_terminal().finish().fails(
        4,
        &["ada@lab.test signed in, but --login-hint asks for bo@lab.test"],
    );
    sign_in(&world, &hinted(BO), BO);
    assert_eq!(
        [device(&world), hinted("ADA@lab.test"), hinted(BO)].map(|it| azure_identity(&it)),
        [ADA, ADA, BO]
    );

    spn(&world).run().token();
    world
        .kubecred("aks logout --tenant-id other.test")
        .run()
        .says(&["no sign-in matches"]);
    assert_eq!(
        world
            .kubecred("aks logout --login-hint")
            .arg(ADA)
            .run()
            .ok(),
        format!("signed out {ADA} from tenant {TENANT}\n")
    );
    device(&world).run().fails(5, &[]);
    assert_eq!(
        (azure_identity(&hinted(BO)), world.cache_entries().len()),
        (BO.into(), 2)
    );
    world.kubecred("aks logout").run().ok();
    hinted(BO).run().fails(5, &[]);
    assert_eq!(world.cache_entries().len(), 1);
}

#[test]
fn a_device_code_can_be_legacy_declined_or_ignored() {
    let world = world();
    device(&world)
        .line("--timeout 1500ms")
        .in_a_terminal()
        .finish()
        .fails(6, &["time ran out"]);
    let legacy = device(&world).line("--legacy");
    for token in [
        sign_in(&world, &legacy, ADA),
        legacy.line("--refresh").run().token(),
    ] {
        assert_eq!(
            claims_of(&token)["aud"],
            format!("spn:{}", azure::AKS_SERVER)
        );
    }
    world.entra.decline();
    device(&world)
        .in_a_terminal()
        .finish()
        .fails(4, &["authorization_declined"]);
}

#[test]
fn the_browser_flow_checks_state_and_uses_pkce() {
    let world = world();
    world.entra.approve_as(ADA);
    let command = browser(&world).line(&format!("--pop-claims u={ARM_ID}"));
    command.clone().line("--prompt never").run().fails(5, &[]);
    let crowd = [command.start(), command.start(), command.start()];
    let back = visit_last_tab(&world, 1);

    let _idle = std::net::TcpStream::connect(back.split('/').nth(2).unwrap()).unwrap();
    assert_eq!(get(&back.replace("state=", "state=x")).status, 400);
    assert_eq!(get(&back).status, 200);
    for running in crowd {
        assert_eq!(azure::verify(&running.finish().token()).unwrap(), ADA);
    }
    assert_eq!(
        (
            world.read("tabs").lines().count(),
            world.entra.token_requests().len()
        ),
        (1, 1)
    );
}

#[test]
fn a_refused_or_unanswered_browser_sign_in_ends_and_opens_no_more_tabs() {
    let world = world();
    world.entra.decline();
    let running = browser(&world).start();
    get(&visit_last_tab(&world, 1));
    running.finish().fails(4, &["access_denied"]);

    let command = browser(&world).line("--timeout 1s");
    for _ in 0..4 {
        command.run().fails(6, &["the sign-in in the browser"]);
    }
    assert_eq!(world.read("tabs").lines().count(), 2);
}

#[test]
fn sign_ins_of_format_1_still_open_and_others_are_left_alone() {
    let world = world();
    let name = ".local/share/kubecred/entra/dca7bd6ac10a114b462096c264c343f2a78463fe91ee0f86536a1d7f97752975.json";
    let fixture = include_str!("../fixtures/entra-sign-ins-1.json");
    let command = device(&world)
        .line("--verbose")
        .env("AZURE_AUTHORITY_HOST", "https://127.0.0.1:9");
    world.write(name, fixture);
    command.run().says(&["using user ada@example.com"]);
    command
        .clone()
        .line("--login-hint a.lovelace@example.com")
        .run()
        .says(&["using user ada@example.com"]);
    command
        .clone()
        .line("--login-hint bo@example.com")
        .run()
        .says(&["asking Microsoft Entra"]);

    for (unreadable, words) in [
        (
            fixture.replace("\"version\": 1", "\"version\": 2"),
            "newer kubecred",
        ),
        (fixture.replace('[', ""), "damaged"),
    ] {
        world.write(name, &unreadable);
        command.run().says(&[words]);
        world.kubecred("aks logout").run().fails(3, &[words]);
        assert_eq!(world.read(name), unreadable);
    }
}

#[test]
fn a_refusal_for_one_server_leaves_the_sign_in_for_the_others() {
    let world = world();
    sign_in(&world, &device(&world), ADA);
    for (error, code, exit, words) in [
        ("invalid_resource", 500_011, 4, "--server-id"),
        ("invalid_grant", 65_001, 5, "AADSTS65001"),
        ("invalid_grant", 53_001, 5, "AADSTS53001"),
        ("invalid_grant", 53_002, 5, "AADSTS53002"),
        ("invalid_grant", 530_032, 5, "AADSTS530032"),
        ("invalid_grant", 50_005, 5, "AADSTS50005"),
        ("invalid_grant", 1_234_567, 5, "AADSTS1234567"),
        ("interaction_required", 50_076, 5, "terminal"),
    ] {
        world
            .entra
            .fail_once(Fault::Reply(azure::Entra::error(error, code, "No.")));
        device(&world)
            .args(["--server-id", OTHER_SERVER])
            .run()
            .fails(exit, &[words]);
        assert_eq!(azure_identity(&device(&world).line("--refresh")), ADA);
    }

    // The default account stays the default when it signs in again by name.
    world.entra.revoke_sign_ins();
    sign_in(
        &world,
        &device(&world).args(["--refresh", "--login-hint", ADA]),
        ADA,
    );
    assert_eq!(azure_identity(&device(&world)), ADA);
}

#[test]
fn a_refused_refresh_opens_the_browser() {
    let world = world();
    world.entra.approve_as(ADA);
    let command = browser(&world).line("--refresh");
    let refusal = |code| Fault::Reply(azure::Entra::error("invalid_grant", code, "No."));
    let codes = [None, Some(53_003), Some(50_097), Some(50_055), Some(65_001)];
    for (earlier_tabs, code) in codes.into_iter().enumerate() {
        if let Some(code) = code {
            world.entra.fail_once(refusal(code));
        }
        let running = command.start();
        get(&visit_last_tab(&world, earlier_tabs + 1));
        assert_eq!(azure::verify(&running.finish().token()).unwrap(), ADA);
    }

    // If the new sign-in is refused too, that is final.
    world.entra.fail_once(refusal(53_003));
    let running = command.start();
    let back = visit_last_tab(&world, codes.len() + 1);
    world.entra.fail_once(refusal(53_003));
    get(&back);
    let run = running.finish();
    run.fails(4, &["Conditional Access"]);
    assert!(!run.stderr.contains("--login interactive"));
}

#[test]
fn an_unreadable_reply_to_a_refresh_is_not_quoted_and_ends_no_sign_in() {
    let world = world();
    sign_in(&world, &device(&world), ADA);
    let renewing = device(&world).line("--refresh");
    for (reply, words) in [
        (Response::json(200, json!("marker-a")), "unexpected value"),
        (Response::json(200, json!({})), "no `access_token`"),
        (Response::text(200, "<html>marker-a"), "makes no sense"),
        (Response::text(400, "<html>marker-a"), "HTTP 400"),
    ] {
        world.entra.fail_once(Fault::Reply(reply));
        let run = renewing.run();
        run.fails(6, &[words]);
        assert!(!run.stderr.contains("marker"), "{run:#?}");
    }
    assert_eq!(azure_identity(&renewing), ADA);
}

#[cfg(unix)]
#[test]
fn a_browser_that_fails_to_open_is_not_waited_for() {
    let world = world();
    let command = browser(&world);
    for opener in ["xdg-open", "open"] {
        world.script(opener, "exit 3");
    }
    command
        .env("PATH", world.path("bin"))
        .run()
        .fails(5, &["no browser could be opened"]);
}

#[cfg(unix)]
#[test]
fn the_first_graphical_program_in_the_browser_variable_is_used_and_not_waited_for() {
    let world = world();
    world.entra.approve_as(ADA);
    let command = browser(&world);
    for passed_over in ["lynx", "xdg-open", "open"] {
        world.script(passed_over, r#"touch "$HOME/wrong""#);
    }
    world.script("broken", "exit 1");
    // It keeps running until the test's home directory is removed.
    let chosen = world.script(
        "my browser",
        r#"echo noise; echo "$*" >> "$HOME/tabs"; while [ -d "$HOME" ]; do sleep 0.1; done"#,
    );
    let list = format!("lynx:absent:touch wrong:broken:{} %s", chosen.display());
    let running = command.env("BROWSER", list).start();
    assert_eq!(get(&visit_last_tab(&world, 1)).status, 200);
    assert_eq!(azure::verify(&running.finish().token()).unwrap(), ADA);
    assert!(!world.path("wrong").exists());
}

#[test]
fn without_a_display_the_browser_variable_needs_a_terminal() {
    let world = world();
    world.entra.approve_as(ADA);
    let command = browser(&world).env("DISPLAY", "").env("CI", "true");
    let command = world.with_a_browser(command);
    command.run().fails(5, &["nobody can be asked"]);
    let mut running = command.in_a_terminal();
    get(&visit_last_tab(&world, 1));
    assert_eq!(azure::verify(&running.finish().token()).unwrap(), ADA);
}

#[test]
fn a_device_code_poll_slows_down_when_told_to() {
    let world = world();
    world
        .entra
        .fail_once(Fault::Delay(std::time::Duration::ZERO));
    world.entra.fail_once(Fault::Reply(azure::Entra::error(
        "slow_down",
        70_016,
        "Slower.",
    )));
    device(&world)
        .line("--timeout 4s")
        .in_a_terminal()
        .finish()
        .fails(6, &["time ran out"]);
    assert_eq!(world.entra.token_requests().len(), 1);
}

#[test]
fn logout_reaches_a_cache_that_a_stanza_names() {
    let world = world();
    let sign_in = world
        .kubecred("aks --login ropc --tenant-id lab.test --username ada@lab.test --cache-dir own");
    sign_in
        .env("AZURE_PASSWORD", azure::secret_of("ada@lab.test"))
        .run()
        .token();
    let entries = || {
        world
            .kubecred("cache list -o json --cache-dir own")
            .run()
            .json()["entries"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(entries(), 1);
    world.kubecred("aks logout --cache-dir own").run().ok();
    assert_eq!(entries(), 0);
}

#[test]
fn logout_leaves_no_token_of_an_older_format_or_an_unfinished_write() {
    let world = world();
    let token = sign_in(&world, &device(&world), ADA);
    let entry = world.cache_entries().remove(0);
    let current = std::fs::read_to_string(&entry).unwrap();
    let applications = spn(&world).run().token();
    for logout in ["aks logout", "remove-cache-dir"] {
        let older = current.replace(r#""version":2"#, r#""version":1"#);
        std::fs::write(&entry, older).unwrap();
        world.write(".cache/kubecred/kubecred-writing-1.tmp", &current);
        let listed = world.kubecred("cache list").run();
        assert!(!listed.stdout.contains(ADA), "{listed:#?}");

        world.kubecred(logout).run().ok();
        let left = world.cache_text();
        assert!(!left.contains(&token));
        assert_eq!(left.contains(&applications), logout == "aks logout");
    }
}

#[test]
fn a_refused_password_is_not_tried_again_at_once() {
    let world = world();
    let command = world.kubecred("aks --login ropc --tenant-id lab.test --username ada@lab.test");
    let wrong = command.clone().env("AZURE_PASSWORD", "marker-wrong");
    let attempts_after = |command: &Cmd| {
        command.run().fails(4, &["AADSTS50126", "--refresh"]);
        world.entra.count()
    };
    assert_eq!([(); 5].map(|()| attempts_after(&wrong)), [1; 5]);
    assert!(!world.cache_text().contains("marker"));
    assert_eq!(attempts_after(&wrong.clone().line("--refresh")), 2);
    world.advance_clock(31);
    assert_eq!(attempts_after(&wrong), 3);

    let corrected = command.env("AZURE_PASSWORD", azure::secret_of(ADA));
    assert_eq!(azure_identity(&corrected), ADA);
}

#[test]
fn the_tenant_adfs_has_paths_without_a_version() {
    let world = world();
    world.entra.approve_as(ADA);
    let command = browser(&world).line("--tenant-id adfs");
    let running = command.start();
    get(&visit_last_tab(&world, 1));
    assert_eq!(azure::verify(&running.finish().token()).unwrap(), ADA);
    assert_eq!(azure_identity(&command.line("--refresh")), ADA);
    assert_eq!(azure_identity(&spn(&world).line("--tenant-id ADFS")), APP);
    let mut paths = world.entra.token_requests().into_iter().map(|it| it.path);
    assert!(paths.all(|path| path == "/adfs/oauth2/token"));
}
