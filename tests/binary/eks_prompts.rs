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

#[cfg(unix)]
#[test]
fn with_nobody_to_ask_it_names_the_command_that_helps() {
    let world = world();
    let hint = &format!(
        "terminal: AWS_PROFILE=prod KUBECRED_CACHE_DIR={} KUBECRED_DATA_DIR={} kubecred eks --cluster-name lab --region eu-west-1\n",
        world.cache().display(),
        world.data().display()
    );
    let info = r#"{"spec":{"cluster":{"server":"https://a.gr7.eu-west-1.eks.amazonaws.com"}}}"#;
    with_mfa(&world)
        .env("KUBERNETES_EXEC_INFO", info)
        .run()
        .fails(5, &["AWS_REGION=eu-west-1"]);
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
fn an_unanswered_prompt_ends_and_restores_the_terminal() {
    let world = world();
    let mut ignored = with_mfa(&world).line("--timeout 1s").in_a_terminal();
    ignored
        .finish()
        .fails(6, &["time ran out waiting for an answer"]);
    assert!(ignored.echoes());

    #[cfg(unix)]
    {
        let mut cancelled = with_mfa(&world).in_a_terminal();
        cancelled.wait_for("MFA code").type_in("12\x03");
        assert_ne!(cancelled.finish().code, Some(0));
        assert!(cancelled.echoes());
    }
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

#[cfg(unix)]
#[test]
fn two_prompts_on_one_terminal_take_turns() {
    let world = world();
    let both =
        r#""$@" --role-arn "$ROLE" <&3 >one & AWS_SHARED_CREDENTIALS_FILE=bob "$@" >two; wait"#;
    world.write("bob", format!("[default]\n{}", aws::user("bob").ini()));
    let command = with_mfa(&world).env("ROLE", aws::role_arn("deployer"));
    let mut terminal = command
        .wrapped_in("sh", &["-c", &format!("exec 3<&0; {both}"), "sh"])
        .in_a_terminal();
    terminal.wait_for("MFA code");
    // The second caller gives no sign while it waits, so allow it real time to prompt too early.
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert_eq!(terminal.screen().matches("MFA code").count(), 1);
    terminal
        .type_in("111111\n")
        .wait_for("\r\nMFA code")
        .type_in("122222\n")
        .finish()
        .ok();
    assert!(
        world.read("one").contains("k8s-aws-v1")
            && world.read("two").contains("k8s-aws-v1")
            && terminal.echoes()
    );
}
