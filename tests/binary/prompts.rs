//! When a person is not asked: on a terminal in raw mode, and after unanswered browser tabs.

#[cfg(unix)]
use kubecred_lab::Cmd;
use kubecred_lab::World;
use kubecred_lab::azure::{self, TENANT};

use crate::aks_login::login;
#[cfg(unix)]
use crate::aks_people::device;
use crate::aks_people::{ADA, browser, get, visit_last_tab};
use crate::world;

#[cfg(unix)]
fn after_stty(command: Cmd, modes: &str) -> Cmd {
    command.wrapped_in("sh", &["-c", &format!(r#"stty {modes}; exec "$@""#), "sh"])
}

fn tabs(world: &World) -> usize {
    world.read("tabs").lines().count()
}

#[cfg(unix)]
#[test]
fn a_terminal_in_raw_mode_counts_as_none() {
    let world = world();
    world.entra.approve_as(ADA);
    // As k9s sets it, and as a shell's line editor does.
    for modes in ["raw -echo", "-icanon -echo"] {
        let mut terminal = after_stty(device(&world), modes).in_a_terminal();
        terminal.finish().fails(5, &["kubecred aks login"]);
        assert_eq!(terminal.screen(), "");
    }
    assert_eq!(world.entra.count(), 0);

    // The browser needs no terminal, so its address is not printed.
    let mut terminal = after_stty(browser(&world), "raw").in_a_terminal();
    get(&visit_last_tab(&world, 1));
    assert_eq!(azure::verify(&terminal.finish().token()).unwrap(), ADA);
    assert_eq!(terminal.screen(), "");
}

#[cfg(unix)]
#[test]
fn an_error_is_not_written_over_a_full_screen_client() {
    let world = world();
    let shown_under = |modes, command: Cmd| {
        let script = r#""$@" 2>/dev/tty; echo "exit $?" >/dev/tty"#;
        let command = command.wrapped_in("sh", &["-c", script, "sh"]);
        let mut terminal = after_stty(command, modes).in_a_terminal();
        terminal.wait_for("exit 5").screen().contains("hint: ")
    };
    assert!(!shown_under("raw", device(&world).as_a_client()));
    assert!(world.cache_text().contains("a sign-in to Entra is needed"));
    // As in `kubectl get pods | less`.
    assert!(shown_under("-icanon -echo", device(&world).as_a_client()));
    assert!(shown_under("raw", device(&world)));
}

#[cfg(unix)]
#[test]
fn no_tab_keeps_a_full_screen_client_waiting() {
    let world = world();
    let script = r#""$@" 2>/dev/tty; echo "exit $?" >/dev/tty"#;
    let command = (browser(&world).as_a_client()).wrapped_in("sh", &["-c", script, "sh"]);
    after_stty(command, "raw")
        .in_a_terminal()
        .wait_for("exit 5");
    assert_eq!(tabs(&world), 0);
}

#[cfg(unix)]
#[test]
fn another_callers_hidden_prompt_is_not_raw_mode() {
    let world = world();
    after_stty(device(&world), "-echo -isig")
        .in_a_terminal()
        .wait_for("enter the code");
}

#[cfg(unix)]
#[test]
fn prompt_always_uses_stderr_under_a_terminal_in_raw_mode() {
    let world = world();
    world.entra.approve_as(ADA);
    let mut terminal = after_stty(device(&world).line("--prompt always"), "raw").in_a_terminal();
    terminal
        .finish()
        .says(&["enter the code", "ExecCredential"]);
    assert_eq!(terminal.screen(), "");
}

#[cfg(unix)]
#[test]
fn a_program_that_takes_the_terminal_during_a_prompt_keeps_its_modes() {
    let world = world();
    let script = r#"exec 3<&0; "$@" & until stty -a <&3 | grep -q -e '-echo '; do sleep 0.02; done
        stty raw; wait; stty -a"#;
    let asks = world.kubecred("rancher login --timeout 2s --server");
    let command = (asks.arg(&world.rancher.url)).wrapped_in("sh", &["-c", script, "sh"]);
    command
        .in_a_terminal()
        .finish()
        .says(&["time ran out", "-icanon"]);
}

#[test]
fn each_unanswered_tab_lengthens_the_pause_until_a_login() {
    let world = world();
    let command = browser(&world).line("--timeout 1s --no-cache");
    let hint = format!("kubecred aks login --tenant-id {TENANT}");
    for (earlier, minutes) in [1, 4, 16].into_iter().enumerate() {
        command.run().fails(6, &["time ran out", &hint]);
        world.advance_clock(minutes * 60 - 30);
        command
            .run()
            .fails(5, &["no new tab opens for 1 min", &hint]);
        assert_eq!(tabs(&world), earlier + 1);
        world.advance_clock(31);
    }
    command.run().fails(6, &[]);
    command.run().fails(5, &["64 min"]);

    world.entra.approve_as(ADA);
    login(&world).run().ok();
    world.entra.revoke_sign_ins();
    command.run().fails(6, &["time ran out"]);
    command.run().fails(5, &["for 1 min"]);
}

#[test]
fn a_tab_counts_if_its_call_is_killed_or_it_is_refused_again() {
    let world = world();
    let killed = browser(&world).to_command().spawn();
    visit_last_tab(&world, 1);
    let mut killed = killed.unwrap();
    killed.kill().unwrap();
    killed.wait().unwrap();
    browser(&world).run().fails(5, &["no new tab"]);

    // Another account has a pause of its own.
    let refused = browser(&world).line("--login-hint bo@lab.test");
    world.entra.decline();
    for tab in [2, 3] {
        let running = refused.start();
        get(&visit_last_tab(&world, tab));
        running.finish().fails(4, &["access_denied"]);
    }
    refused.run().fails(5, &["no new tab", "--login-hint bo@"]);
}

#[test]
fn a_login_ends_the_wait_for_a_tab_in_the_background() {
    let world = world();
    let waiting = browser(&world).start();
    visit_last_tab(&world, 1);
    world.entra.approve_as(ADA);
    login(&world).run().ok();
    assert_eq!(azure::verify(&waiting.finish().token()).unwrap(), ADA);
    assert_eq!(tabs(&world), 1);
}
