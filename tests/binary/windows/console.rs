//! The console. The tests of each provider's prompts run on it too.

use std::os::windows::process::CommandExt;

use crate::aks_people::device;
use crate::rancher_sso::rancher;
use crate::world;

#[test]
fn nobody_is_asked_on_the_hidden_console_of_a_ci_job() {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    let world = world();
    let mut command = device(&world).line("--timeout 5s").to_command();
    let output = command.creation_flags(CREATE_NO_WINDOW).output().unwrap();
    assert_eq!(output.status.code(), Some(5), "{output:?}");
    assert_eq!(world.entra.count(), 0);
}

#[test]
fn echo_is_on_again_after_a_hidden_prompt_that_nobody_answers() {
    let world = world();
    let mut terminal = rancher(&world, "login --timeout 3s").in_a_terminal();
    assert!(!terminal.wait_for("Bearer token: ").echoes());
    terminal.finish().fails(6, &["time ran out"]);
    assert!(terminal.echoes());
}

#[test]
fn text_that_is_not_ascii_is_read_and_shown() {
    let world = world();
    let mut terminal = rancher(&world, "login --auth-provider local").in_a_terminal();
    terminal.wait_for("User name on").type_in("zoë\n");
    terminal.wait_for("Password for zoë").type_in("marker-ü\n");
    terminal.finish().fails(4, &[]);
    let sent = world.rancher.last().json();
    assert_eq!([&sent["username"], &sent["password"]], ["zoë", "marker-ü"]);
}
