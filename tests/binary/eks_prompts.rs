//! Asking a person, at a real terminal.

use kubecred_lab::{Cmd, World, aws};

use crate::{aws_identity, eks, world};

fn with_mfa(world: &World) -> Cmd {
    world.write(".aws/config", format!(
        "[default]\n{}[profile prod]\nsource_profile = default\nrole_arn = {}\nmfa_serial = {}\n",
        aws::user("alice").ini(),
        aws::role_arn("mfa"),
        aws::MFA_SERIAL,
    ));
    eks(world, "").env("AWS_PROFILE", "prod")
}

#[test]
fn one_code_serves_every_cluster_and_caller() {
    let world = world();
    let command = with_mfa(&world).as_a_client();
    let mut first = command.in_a_terminal();
    first.wait_for("MFA code for arn:aws:iam::111122223333:mfa/phone: ");
    let mut second = command
        .clone()
        .line("--cluster-name other --region us-east-1")
        .in_a_terminal();
    first
        .type_in("12\n")
        .wait_for("six digits\r\nMFA code")
        .type_in("123 456\n");

    assert_eq!(
        aws::signer_of(&first.finish().token()).lineage,
        "alice > mfa"
    );
    second.finish().token();
    assert!(!first.screen().contains("456") && first.echoes());
    assert_eq!(second.screen(), "");
    assert_eq!(
        [aws_identity(&command), aws_identity(&command)],
        ["alice > mfa"; 2]
    );
    assert_eq!(world.sts.count(), 1);
}

#[test]
fn with_nobody_to_ask_it_names_the_command_that_helps() {
    let world = world();
    let hint = "hint: run this once in a terminal: AWS_PROFILE=prod kubecred eks --cluster-name lab --region eu-west-1\n";
    with_mfa(&world).run().fails(5, &["MFA code", hint]);
    with_mfa(&world)
        .line("--prompt never")
        .in_a_terminal()
        .finish()
        .fails(5, &[hint]);
    let in_the_background =
        with_mfa(&world).wrapped_in("bash", &["-c", r#"set -m; "$@" & set +m; wait $!"#, "bash"]);
    let run = in_the_background.in_a_terminal().finish();
    assert_eq!(run.code, Some(5), "{run:#?}");
    assert_eq!(world.sts.count(), 0);
}

#[test]
fn prompt_always_falls_back_to_stdin() {
    let world = world();
    let command = with_mfa(&world).line("--prompt always");
    command
        .clone()
        .input("999999\n")
        .run()
        .says(&["MultiFactorAuthentication", "next code"]);
    assert_eq!(command.run().code, Some(5));
    command
        .input("123456\r\n")
        .run()
        .says(&["MFA code for", "ExecCredential"]);
}

#[test]
fn an_abandoned_prompt_ends_and_gives_the_terminal_back() {
    let world = world();
    let mut ignored = with_mfa(&world).line("--timeout 1s").in_a_terminal();
    ignored
        .finish()
        .fails(6, &["time ran out waiting for an answer"]);
    assert!(ignored.echoes());

    let mut cancelled = with_mfa(&world).in_a_terminal();
    cancelled.wait_for("MFA code").type_in("12\x03");
    assert_ne!(cancelled.finish().code, Some(0));
    assert!(cancelled.echoes());
}

#[test]
fn a_credential_process_can_talk_to_the_person() {
    let world = world();
    let keys = aws::user("alice").process_output();
    world.script(
        "vault",
        &format!(
            "printf 'Passphrase: ' >&2; read -r answer; [ \"$answer\" = open ] && echo '{keys}'"
        ),
    );
    world.write(".aws/config", "[default]\ncredential_process = vault\n");
    let run = eks(&world, "")
        .in_a_terminal()
        .wait_for("Passphrase: ")
        .type_in("open\n")
        .finish();
    assert_eq!(aws::signer_of(&run.token()).lineage, "alice");
    eks(&world, "").run().fails(3, &["Passphrase"]);
}
