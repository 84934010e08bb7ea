//! The arguments of the AWS CLI, aws-iam-authenticator and argocd-k8s-auth.

use kubecred_lab::{Cmd, World, aws};

use crate::{aws_identity, world};

fn as_alice(world: &World, line: &str) -> Cmd {
    world
        .kubecred(&line.replace("ROLE/", &aws::role_arn("")))
        .envs(aws::user("alice").variables())
}

fn session_name(command: &Cmd) -> String {
    aws::signer_of(&command.run().token())
        .arn
        .rsplit('/')
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn aws_cli_flags_may_be_anywhere_and_abbreviated() {
    let world = world();
    world.write(".aws/config", "[default]\noutput = table\n");
    for line in [
        "--region eu-west-1 eks get-token --cluster-name lab --output json",
        "eks --reg=eu-west-1 get-token --cluster-id lab --output yaml",
        "--debug --no-cli-pager eks get-token --cluster-n other --cluster-name=lab --color off",
        "--endpoint-url http://127.0.0.1:9 --no-verify-ssl --ca-bundle x eks get-token --cluster-name lab",
        "eks get-token --cluster-name lab --cli-read-timeout 0 --cli-connect-timeout 20 --cli-binary-format base64",
    ] {
        assert_eq!(aws_identity(&as_alice(&world, line)), "alice", "{line}");
    }
    assert_eq!(
        session_name(&as_alice(
            &world,
            "eks get-token --cluster-name lab --role ROLE/deployer"
        )),
        "EKSGetTokenAuth"
    );
}

#[test]
fn aws_cli_queries_for_the_token_work() {
    let world = world();
    let query = as_alice(
        &world,
        "eks get-token --cluster-name lab --query status.token",
    );
    assert!(aws::verify(query.run().json().as_str().unwrap(), "lab").is_ok());
    assert!(
        aws::verify(
            query
                .line("--output text")
                .run()
                .ok()
                .strip_suffix('\n')
                .unwrap(),
            "lab"
        )
        .is_ok()
    );
}

#[test]
fn unsupported_arguments_are_refused_by_name() {
    let world = world();
    for (flags, name) in [
        ("--no-sign-request", "--no-sign-request"),
        ("--query status", "--query"),
        ("--output table", "--output"),
        ("--output text", "--output"),
        ("--cluster-id lab", "--cluster-id"),
        ("--external-id x", "--external-id"),
    ] {
        as_alice(&world, "eks get-token --cluster-name lab")
            .line(flags)
            .run()
            .fails(2, &[name]);
    }
    for line in [
        "s3 ls",
        "--profile p sts get-caller-identity",
        "eks update-kubeconfig --name lab",
        "configure",
    ] {
        world.kubecred(line).run().fails(2, &["only mints tokens"]);
    }
    as_alice(&world, "aws eks get-token --cluster-name lab")
        .run()
        .fails(2, &["drop the leading"]);
    for line in [
        "eks get-token --cluster-name",
        "token -i",
        "aws --cluster-name",
    ] {
        as_alice(&world, line)
            .arg("")
            .run()
            .fails(2, &["cluster name is empty", "Terraform"]);
    }
}

#[test]
fn the_authenticator_takes_flags_then_variables_then_its_file() {
    let world = world();
    let file = format!(
        "clusterID: lab\nrole: {}\nexternalID: {}\ndefaultRole: ignored\n",
        aws::role_arn("guarded"),
        aws::EXTERNAL_ID
    );
    world.write("config.yaml", file);
    let command = as_alice(&world, "-v 2 token --config config.yaml --cache stray");
    assert_eq!(aws_identity(&command), "alice > guarded");
    assert!(aws::url_of(&command.run().token()).starts_with("https://sts.us-east-1."));
    let command = command.env("DEFAULT_ROLE", aws::role_arn("auditor"));
    assert_eq!(aws_identity(&command), "alice > auditor");
    assert_eq!(
        aws_identity(
            &command
                .clone()
                .arg(format!("-r{}", aws::role_arn("deployer")))
        ),
        "alice > deployer"
    );
    assert_eq!(aws_identity(&command.args(["-r", ""])), "alice");

    let bare = as_alice(&world, "token --token-only")
        .env("KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID", "lab");
    assert!(aws::verify(bare.run().ok().trim(), "lab").is_ok());
    assert_eq!(aws_identity(&bare.line("--token-only=false")), "alice");
}

#[test]
fn the_go_tools_keep_their_session_names_and_lengths() {
    let world = world();
    for line in [
        "token -i lab -r ROLE/deployer",
        "aws --cluster-name lab --role-arn ROLE/auditor",
    ] {
        assert!(session_name(&as_alice(&world, line)).starts_with("aws-go-sdk-1"));
        assert_eq!(world.sts.last().field("DurationSeconds").unwrap(), "900");
    }
    assert_eq!(
        session_name(&as_alice(&world, "token -i lab -r ROLE/deployer -s ci")),
        "ci"
    );

    let forwarding = as_alice(
        &world,
        "token -i lab -r ROLE/deployer --forward-session-name",
    );
    assert!(session_name(&forwarding).starts_with("aws-go-sdk-"));
    assert_eq!(
        session_name(
            &forwarding
                .clone()
                .envs(aws::session("x", "Admin", "ada@lab.test", 600).variables())
        ),
        "ada@lab.test"
    );
    forwarding
        .line("-s ci")
        .run()
        .fails(2, &["--forward-session-name"]);
}

#[test]
fn the_go_tools_keep_their_own_order_of_sources() {
    let world = world();
    let [deployer, auditor] = ["deployer", "auditor"].map(aws::role_arn);
    let [alice, bob] = ["alice", "bob"].map(|name| aws::user(name).ini());
    world.script(
        "keys",
        &format!("echo '{}'", aws::user("carol").process_output()),
    );
    world.write("token", aws::web_identity_token("app", 600));
    world.write(
        ".aws/config",
        format!(
            "[profile both]\n{alice}credential_process = keys\n[profile base]\n{bob}\
         [profile role]\nrole_arn = {deployer}\nsource_profile = base\n\
         [profile keyed]\n{alice}role_arn = {deployer}\nsource_profile = keyed\n\
         [profile on-keyed]\nrole_arn = {auditor}\nsource_profile = keyed\n"
        ),
    );
    let web_identity = vec![
        ("AWS_WEB_IDENTITY_TOKEN_FILE", "token".into()),
        ("AWS_ROLE_ARN", aws::role_arn("pod")),
    ];
    let aliases = vec![
        ("AWS_ACCESS_KEY", "AKIADAVE".into()),
        ("AWS_SECRET_KEY", aws::user("dave").secret),
    ];
    for (profile, variables, in_go, in_the_cli) in [
        ("both", vec![], "alice", "carol"),
        ("keyed", vec![], "alice > deployer", "alice > deployer"),
        (
            "on-keyed",
            vec![],
            "alice > deployer > auditor",
            "alice > auditor",
        ),
        ("role", web_identity.clone(), "app > pod", "bob > deployer"),
        ("base", aliases, "dave", "bob"),
    ] {
        let identity = |line| {
            aws_identity(
                &world
                    .kubecred(line)
                    .env("AWS_PROFILE", profile)
                    .envs(variables.clone()),
            )
        };
        assert_eq!(
            [identity("token -i lab"), identity("aws --cluster-name lab")],
            [in_go; 2],
            "{profile}"
        );
        assert_eq!(
            identity("eks get-token --cluster-name lab"),
            in_the_cli,
            "{profile}"
        );
    }
    assert_eq!(
        aws_identity(&as_alice(&world, "aws --cluster-name lab --profile base").envs(web_identity)),
        "bob"
    );
    assert_eq!(
        aws_identity(&as_alice(&world, "token -i lab").env("AWS_PROFILE", "")),
        "alice"
    );
}

/// Each set-up is one where a lenient reading finds another signer than the original does.
#[test]
fn odd_files_and_variables_give_the_signer_that_the_original_gives() {
    const GO: &str = "token -i lab";
    const CLI: &str = "eks get-token --cluster-name lab";
    let world = world();
    let [alice, bob, carol] = ["alice", "bob", "carol"].map(|name| aws::user(name).ini());
    let role = format!("role_arn = {}\n", aws::role_arn("deployer"));
    world.write("other", format!("[default]\n{carol}"));
    world.write("a.json", aws::user("dave").process_output());
    let file = |path| Some(("AWS_SHARED_CREDENTIALS_FILE", path));
    let profile = Some(("AWS_PROFILE", "p"));
    #[rustfmt::skip]
    let cases = [
        (GO, None, format!("[default]\n{alice}[default] ; see [prod]\n{role}"), "alice > deployer"),
        (GO, None, format!("[default]\n{alice}max_attempts = -1"), "alice"),
        (GO, file("~/other"), format!("[default]\n{alice}"), "alice"),
        (GO, file("$HOME/other"), format!("[default]\n{alice}"), "alice"),
        (GO, profile, format!("[profile p]\n{role}[profile  p]\n{alice}"), "alice > deployer"),
        (GO, None, format!("[profile default]\n{alice}[default]\n{bob}"), "alice"),
        (GO, None, format!("[default]\n{alice}output = # note\n  {role}"), "alice"),
        #[cfg(unix)]
        (GO, None, "[default]\ncredential_process = cat ~/a.json".into(), "dave"),
        (GO, None, format!("\u{FEFF}# note\n[default]\n{alice}"), "alice"),
        (CLI, profile, format!("[profile p]\n{alice}[profile p #old]\n{bob}"), "alice"),
        (CLI, None, format!("[default]\n{alice}[ default ]\n{bob}"), "alice"),
        (CLI, file("~/other"), format!("[default]\n{alice}"), "carol"),
        #[cfg(unix)] // Windows ignores a space at the end of a file's name.
        (CLI, file("other "), format!("[default]\n{alice}"), "alice"),
        (CLI, file("${NONE:-other}"), format!("[default]\n{alice}"), "alice"),
    ];
    for (line, variable, config, signer) in cases {
        world.write(".aws/config", &config);
        let command = world.kubecred(line).envs(variable);
        assert_eq!(aws_identity(&command), signer, "{variable:?} {config}");
    }
    world.write(
        ".aws/config",
        [b"# caf\xe9\n[default]\n", bob.as_bytes()].concat(),
    );
    assert_eq!(aws_identity(&world.kubecred(GO)), "bob");
}

#[test]
fn what_cannot_be_followed_is_refused_by_file_and_line() {
    let world = world();
    let keys = format!("[default]\n{}", aws::user("alice").ini());
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let go = ["token -i lab", "aws --cluster-name lab"].as_slice();
    let cli = ["eks get-token --cluster-name lab"].as_slice();
    world.write("a.json", "");
    let for_a_shell = if cfg!(windows) { "%FILE%" } else { "*.json" };
    let all = [go, cli, &["eks --cluster-name lab"]].concat();
    #[rustfmt::skip]
    let cases: [(&[&str], Vec<u8>, [&str; 2]); 7] = [
        (&all, utf16(&keys), ["config, line 1", "UTF-16"]),
        (go, utf16(&format!("\u{FEFF}\n{keys}")), ["config, line 1", "UTF-16"]),
        (go, format!("\u{FEFF}{keys}").into(), ["config, line 1", "byte-order mark"]),
        (go, keys.replace('\n', "\r").into(), ["config, line 1", "CR alone"]),
        (go, format!("[default]\n\ncredential_process = cat {for_a_shell}").into(), ["config, line 3", "shell"]),
        (go, "[default]\naws_secret_access_key = marker-s".into(), ["config, line 2", "missing"]),
        (cli, "\n[ default ]".into(), ["config, line 2", "spaces"]),
    ];
    for (lines, config, words) in cases {
        world.write(".aws/config", config);
        for line in lines {
            world.kubecred(line).run().fails(3, &words);
        }
    }
    assert_eq!(world.aws_metadata.count(), 0);
}

#[test]
fn an_alias_that_changes_get_token_is_refused() {
    let world = world();
    let command = as_alice(&world, "eks get-token --cluster-name lab");
    for aliases in [
        "[command eks]\nget-token = get-token --role-arn ROLE",
        "[toplevel]\neks = !wrapper",
    ] {
        world.write(".aws/cli/alias", aliases);
        command.run().fails(3, &["alias, line 2"]);
        assert_eq!(aws_identity(&as_alice(&world, "token -i lab")), "alice");
    }
    world.write(
        ".aws/cli/alias",
        "[toplevel]\nwhoami = sts get-caller-identity\n[command eks]\nls = list-clusters",
    );
    assert_eq!(aws_identity(&command), "alice");
}

#[test]
fn an_encoding_is_refused_in_the_go_dialects_only_if_it_changes_the_signer() {
    let world = world();
    let [alice, bob] = ["alice", "bob"].map(|name| aws::user(name).ini());
    let role = format!("role_arn = {}\n", aws::role_arn("deployer"));
    let bom = |text: &str| format!("\u{FEFF}{text}").into_bytes();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = world.kubecred("token -i lab");
    let with_p = plain.clone().env("AWS_PROFILE", "p");
    let with_keys = as_alice(&world, "token -i lab");
    #[rustfmt::skip]
    let harmless = [
        (&with_p, bom(&format!("[default]\r\nregion = eu-west-1\r\n[profile p]\r\n{alice}"))),
        (&plain, bom(&format!("# see [prod]\n[default]\n{alice}"))),
        (&with_keys, bom(&format!("[default]\n{bob}"))),
        (&with_keys, utf16(&format!("\u{FEFF}[default]\n{bob}"))),
        (&with_keys, format!("[default]\n{bob}").replace('\n', "\r").into()),
    ];
    for (command, config) in harmless {
        world.write(".aws/config", config);
        assert_eq!(aws_identity(command), "alice");
    }

    world.write(".aws/credentials", format!("[default]\n{alice}"));
    world.write(
        ".aws/config",
        utf16("\u{FEFF}[default]\r\nregion = eu-west-1"),
    );
    assert_eq!(aws_identity(&plain), "alice");
    world.write(".aws/config", bom(&format!("[default]\n{role}")));
    plain.run().fails(3, &["config, line 1", "byte-order mark"]);

    world.write(".aws/config", "[default]\ncredential_process = keys a");
    world.write(
        ".aws/credentials",
        bom("[default]\ncredential_process = keys b"),
    );
    plain.run().fails(3, &["credentials, line 1"]);
}

#[test]
fn a_tilde_that_the_go_tools_do_not_expand_is_named_when_nothing_is_found() {
    let world = world();
    let keys = aws::user("alice").ini();
    world.write("work", format!("[default]\n{keys}[profile p]\n{keys}"));
    let command = world
        .kubecred("token -i lab")
        .env("AWS_CONFIG_FILE", "~/work");
    let hint = "~/work is not expanded";
    command.run().fails(3, &["no AWS credentials", hint]);
    let command = command.env("AWS_PROFILE", "p");
    command.run().fails(3, &["does not exist", hint]);
}
