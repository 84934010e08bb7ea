//! Refresh tokens, at a provider that ends the whole sign-in if one is used twice.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use kubecred_lab::oidc::{ANY_PORT, FORM_ONLY};
use kubecred_lab::server::Fault;
use kubecred_lab::{Cmd, Running, World, claims_of, wait_until};
use serde_json::json;

use crate::oidc::{claims, oidc};
use crate::oidc_people::{in_the_browser, person};
use crate::world;

/// A world in which Ada has signed in and her token has expired, and the command that she used.
fn due_for_a_refresh() -> (World, Cmd) {
    let world = world();
    let command = person(&world, "--timeout 150s");
    in_the_browser(&world, &command).token();
    world.advance_clock(400);
    (world, command)
}

fn stored_files(world: &World) -> Vec<PathBuf> {
    let files = world.data().join("oidc").read_dir().unwrap();
    files.map(|file| file.unwrap().path()).collect()
}

pub(crate) fn stored_text(world: &World) -> String {
    let files = stored_files(world).into_iter();
    files
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

/// Starts a call, and returns once the provider has replaced its token and is holding the reply.
fn in_mid_refresh(world: &World, command: &Cmd) -> Running {
    let before = world.oidc.refreshes();
    world.oidc.set(|it| it.holds_replies = true);
    let running = command.start();
    wait_until("the token is spent", || world.oidc.refreshes() > before);
    running
}

#[test]
fn a_hundred_callers_share_one_refresh() {
    let (world, command) = due_for_a_refresh();
    let tokens: HashSet<_> = command.crowd(100).iter().map(|run| run.token()).collect();
    assert_eq!((tokens.len(), world.oidc.refreshes()), (1, 1));
    assert!(!world.cache_text().contains("marker"));
    #[cfg(unix)]
    for file in stored_files(&world) {
        assert_eq!(crate::mode_of(file), 0o600);
    }
}

#[test]
fn a_hundred_callers_that_share_no_cache_send_each_token_once() {
    let (world, command) = due_for_a_refresh();
    let start = |number| match number % 3 {
        0 => command.clone().line("--no-cache").start(),
        1 => command.clone().line("--no-cache --access-token").start(),
        _ => (command.clone().line(&format!("--cache-dir cache-{number}"))).start(),
    };
    let crowd: Vec<_> = (0..100).map(start).collect();
    for running in crowd {
        assert_eq!(claims_of(&running.finish().token())["sub"], "ada");
    }
    assert_eq!((world.oidc.refreshes(), world.oidc.reuses()), (100, 0));
}

#[test]
fn the_successor_is_saved_whatever_else_is_wrong_with_the_reply() {
    let (world, command) = due_for_a_refresh();
    world.oidc.set(|it| it.keys_are_down = true);
    command.run().fails(6, &["/keys answered 404"]);
    world.oidc.set(|it| it.keys_are_down = false);
    for (reply, code, problem) in [
        (json!({"id_token": "nonsense"}), 4, "is not signed"),
        (json!({"id_token": null}), 5, "has no ID token"),
        (json!({"access_token": null}), 6, "makes no sense"),
    ] {
        world.oidc.set(|it| it.reply = reply);
        command.run().fails(code, &[problem]);
    }
    world
        .oidc
        .set(|it| (it.reply, it.claims) = (json!({}), json!({"iss": "https://lab.test"})));
    command.run().fails(4, &["names another issuer"]);
    world.oidc.set(|it| it.claims = json!({}));
    world.oidc.rotate_keys();
    assert_eq!(claims(&command)["sub"], "ada");
    assert_eq!((world.oidc.refreshes(), world.oidc.reuses()), (6, 0));
}

#[test]
fn a_refresh_as_another_subject_ends_the_sign_in() {
    let (world, command) = due_for_a_refresh();
    world.oidc.set(|it| it.claims = json!({"sub": "root"}));
    command.run().fails(
        4,
        &["the sign-in of ada was refreshed as another subject, root"],
    );
    command.run().fails(5, &["the sign-in has ended"]);
    assert_eq!(world.oidc.refreshes(), 1);
}

#[test]
fn only_the_providers_refusal_leads_to_a_new_sign_in() {
    for error in ["invalid_grant", "invalid_request"] {
        let (world, command) = due_for_a_refresh();
        // It has a browser, which a fault must not open.
        let impatient = command.clone().env("DISPLAY", ":0").line("--timeout 1s");
        for fault in [Fault::status(503), Fault::Disconnect, Fault::Hang] {
            world.oidc.fail(fault);
            impatient.run().fails(6, &[]);
        }
        world.oidc.recover();
        world
            .oidc
            .set(|it| it.discovery = json!({"token_endpoint": "https://127.0.0.1:9/token"}));
        impatient.run().fails(6, &[]);
        assert!(stored_text(&world).contains("settled"));
        world.oidc.set(|it| it.discovery = json!({}));
        assert_eq!(claims(&command)["sub"], "ada");
        assert_eq!(world.read("tabs").lines().count(), 1);

        world.oidc.set(|it| it.spent_token_error = error);
        world.oidc.end_sign_ins();
        command
            .clone()
            .line("--refresh")
            .run()
            .fails(5, &[error, "a new sign-in is needed"]);
        let requests = world.oidc.count();
        command.run().fails(5, &["has ended"]);
        assert_eq!(world.oidc.count(), requests);
        in_the_browser(&world, &command).token();
    }
}

#[test]
fn every_refusal_of_a_refresh_token_leads_to_a_way_to_sign_in() {
    for (refusal, code, words) in [
        (json!({"error_description": null}), 5, "invalid_grant"),
        (json!({"error": "interaction_required"}), 5, "new sign-in"),
        (json!({"error": "unheard_of"}), 4, "kubecred login --force"),
    ] {
        let (world, command) = due_for_a_refresh();
        world.oidc.end_sign_ins();
        world.oidc.set(|it| it.refusal = refusal);
        command.run().fails(code, &[words]);
    }
}

#[test]
fn a_lost_reply_is_retried_neither_by_its_caller_nor_by_those_that_waited() {
    let (world, command) = due_for_a_refresh();
    let command = command.line("--no-cache");
    let first = in_mid_refresh(&world, &command);
    let discoveries = || world.oidc.requests_to("/openid-configuration").len();
    let before = discoveries();
    let waiting: Vec<_> = (0..10).map(|_| command.start()).collect();
    wait_until("all are under way", || discoveries() == before + 10);
    world
        .oidc
        .set(|it| (it.loses_replies, it.holds_replies) = (true, false));
    first.finish().fails(6, &["504"]);
    for running in waiting {
        running
            .finish()
            .fails(6, &["unanswered", "the sign-in is kept"]);
    }
    assert_eq!((world.oidc.refreshes(), world.oidc.reuses()), (1, 0));

    // Only the provider can say whether the token still works.
    world.oidc.set(|it| it.loses_replies = false);
    command
        .run()
        .fails(5, &["the reply to an earlier refresh was lost"]);
    command.run().fails(5, &["has ended"]);
    assert_eq!(world.oidc.reuses(), 1);
}

#[test]
fn a_valid_token_outlasts_a_lost_reply() {
    let world = world();
    let command = person(&world, "");
    let token = in_the_browser(&world, &command).token();
    world.advance_clock(230);
    world.oidc.set(|it| it.loses_replies = true);
    assert_eq!(
        [command.run().token(), command.run().token()],
        [&*token, &token]
    );
    assert_eq!((world.oidc.refreshes(), world.oidc.reuses()), (1, 0));
}

#[test]
fn an_early_renewal_waits_for_a_slow_reply() {
    let world = world();
    let command = person(&world, "--timeout 150s");
    let first = in_the_browser(&world, &command).token();
    world.advance_clock(230);
    let running = in_mid_refresh(&world, &command);
    // The cache gives other renewals 10 seconds.
    std::thread::sleep(Duration::from_millis(10_500));
    world.oidc.set(|it| it.holds_replies = false);
    assert_ne!(running.finish().token(), first);
    assert_eq!(claims(&command.line("--refresh"))["sub"], "ada");
    assert_eq!(world.oidc.reuses(), 0);
}

#[test]
fn a_token_is_not_sent_with_too_little_time_for_the_reply() {
    let (world, command) = due_for_a_refresh();
    world.oidc.fail_once(Fault::Delay(Duration::from_secs(3)));
    let late = command.clone().line("--timeout 4s");
    late.run().fails(6, &["time ran out"]);
    assert_eq!(world.oidc.refreshes(), 0);
}

#[cfg(unix)]
#[test]
fn a_signal_waits_until_the_successor_is_saved() {
    let (world, command) = due_for_a_refresh();
    for signal in ["-TERM", "-INT", "-HUP"] {
        let running = in_mid_refresh(&world, &command);
        let kill = format!("kill {signal} {}", running.child.id());
        world.command("/bin/sh").args(["-c", &kill]).run().ok();
        world.oidc.set(|it| it.holds_replies = false);
        assert_eq!(running.finish().code, None, "{signal}");
    }
    assert_eq!(claims(&command)["sub"], "ada");
    assert_eq!(world.oidc.reuses(), 0);
}

#[test]
fn after_a_kill_in_mid_refresh_the_providers_grace_period_saves_the_sign_in() {
    for grace in [Duration::from_mins(10), Duration::ZERO] {
        let (world, command) = due_for_a_refresh();
        world.oidc.set(|it| it.grace = grace);
        drop(in_mid_refresh(&world, &command));
        world.oidc.set(|it| it.holds_replies = false);
        for run in command.crowd(10) {
            if grace.is_zero() {
                run.fails(5, &["a new sign-in is needed"]);
            } else {
                assert_eq!(claims_of(&run.token())["sub"], "ada");
            }
        }
        assert_eq!(world.oidc.reuses(), 1);
    }
}

#[test]
fn a_kill_at_any_moment_leaves_a_store_that_works() {
    let (world, command) = due_for_a_refresh();
    world.oidc.set(|it| it.grace = Duration::from_mins(10));
    let command = command.line("--refresh");
    let started = std::time::Instant::now();
    claims(&command);
    let whole = started.elapsed();
    for step in 0..30 {
        let victim = command.start();
        std::thread::sleep(whole * step / 30);
        drop(victim);
        assert_eq!(claims(&command)["sub"], "ada");
    }
    assert_eq!(stored_files(&world).len(), 2, "the file and its lock");
}

#[cfg(unix)]
#[test]
fn a_token_is_not_spent_if_its_successor_could_not_be_saved() {
    let (world, command) = due_for_a_refresh();
    let without_room = command.clone().wrapped_in(
        "/bin/sh",
        &["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$@""#, "sh"],
    );
    assert_eq!(without_room.run().code, Some(3));
    assert_eq!(world.oidc.refreshes(), 0);
    assert_eq!(claims(&command)["sub"], "ada");
}

#[test]
fn the_way_to_give_the_secret_is_remembered_and_a_wrong_one_ends_nothing() {
    let world = world();
    let command = oidc(&world, FORM_ONLY, "--refresh").args(["--redirect-url", ANY_PORT]);
    in_the_browser(&world, &command).token();
    let before = world.oidc.requests_to("/token").len();
    claims(&command);
    assert_eq!(world.oidc.requests_to("/token").len(), before + 1);
    let wrong = command.clone().env("THE_SECRET", "marker-wrong");
    wrong.run().fails(4, &["invalid_client"]);
    assert_eq!(claims(&command)["sub"], "ada");
}

#[test]
fn the_first_stored_format_is_still_read() {
    // The name is a hash of the issuer, the client and the scopes.
    const NAME: &str = "oidc/c9d63bdbfc35f25458096827cd671ba84a1ae94eeb36b51d8aa114d67ac0b026.json";
    let world = world();
    let fixture = include_str!("../fixtures/oidc-sign-ins-1.json");
    world.write(&format!(".local/share/kubecred/{NAME}"), fixture);
    let command = |flags| {
        let line = "oidc --issuer https://127.0.0.1:9 --client-id kubernetes --scope email";
        world.kubecred(line).line("--timeout 200ms").line(flags)
    };
    assert_eq!(command("--login-hint bo").run().token(), "bo's ID token");
    command("--login-hint cy").run().fails(5, &["has ended"]);
    for renewed in ["", "--login-hint di@lab.test"] {
        command(renewed).run().fails(6, &["127.0.0.1:9"]);
    }
}
