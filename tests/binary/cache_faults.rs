//! Any fault in the cache is a miss, never a failure; and no secret gets into it.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, chown, symlink};

use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{Cmd, MARKER, World, aws, azure};

use crate::{azure_identity, eks, eks_role, spn, world};

#[test]
fn a_damaged_entry_is_a_miss() {
    let world = world();
    spn(&world)
        .envs(azure::app_variables(azure::OTHER_APP))
        .run()
        .token();
    let someone_elses = fs::read_to_string(&world.cache_entries()[0]).unwrap();
    world.kubecred("cache clear").run().ok();
    spn(&world).run().token();
    let entry = world.cache_entries().remove(0);
    let whole = fs::read_to_string(&entry).unwrap();

    for damaged in [
        String::new(),
        whole.get(..whole.len() / 2).unwrap().to_owned(),
        "\0\u{1}garbage".to_owned(),
        whole.replace(r#""version":2"#, r#""version":3"#),
        whole.replace("eyJ", "eyK"),
        whole.clone() + &" ".repeat(2 << 20),
        someone_elses,
    ] {
        fs::write(&entry, damaged).unwrap();
        let before = world.entra.count();
        assert_eq!(azure_identity(&spn(&world)), azure::APP);
        assert_eq!(azure_identity(&spn(&world)), azure::APP);
        assert_eq!(world.entra.count(), before + 1);
    }
}

#[cfg(unix)]
#[test]
fn only_regular_files_are_read_or_written() {
    let world = world();
    spn(&world).as_a_client().run().token();
    let victim = world.write("victim", "untouched");
    for as_pipe in [false, true] {
        for file in world.cache_files("") {
            fs::remove_file(&file).unwrap();
            if as_pipe {
                world.command("mkfifo").arg(&file).run().ok();
            } else {
                symlink(&victim, &file).unwrap();
            }
        }
        assert_eq!(azure_identity(&spn(&world).as_a_client()), azure::APP);
    }
    assert_eq!(world.read("victim"), "untouched");
}

#[cfg(unix)]
#[track_caller]
fn assert_caching_is_off(world: &World, change: impl Fn(Cmd) -> Cmd, why: &str) {
    let before = world.entra.count();
    for _ in 0..2 {
        assert_eq!(azure_identity(&change(spn(world))), azure::APP);
    }
    assert_eq!(world.entra.count(), before + 2);
    change(spn(world).line("--verbose"))
        .run()
        .says(&["caching is off", why]);
    change(world.kubecred("cache list"))
        .run()
        .says(&["caching is off", why]);
    assert_eq!(
        change(world.kubecred("cache list -o json")).run().json()["enabled"],
        false
    );
}

#[cfg(unix)]
#[test]
fn a_home_that_cannot_be_written_turns_caching_off() {
    let world = world();
    let not_a_directory = world.write("file", "");
    let change = |command: Cmd| {
        command
            .without("KUBECRED_CACHE_DIR")
            .env("HOME", &not_a_directory)
    };
    assert_caching_is_off(&world, change, "Not a directory");
}

#[cfg(unix)]
#[test]
fn a_full_disk_turns_caching_off() {
    let world = world();
    // The size limit stops any file from growing. It does not apply to pipes, so output goes
    // through them.
    let full = r#"{ (trap '' XFSZ; ulimit -f 0; exec "$@") 2>&1 >&3 | cat >&2; } 3>&1 | cat"#;
    assert_caching_is_off(
        &world,
        |command| command.wrapped_in("sh", &["-c", full, "sh"]),
        "cannot write in",
    );
    assert!(world.cache_files(".tmp").is_empty());
}

#[cfg(unix)]
#[test]
fn a_directory_that_others_can_write_to_is_not_trusted() {
    let world = world();
    spn(&world).run().token();
    for mode in [0o770, 0o1777] {
        fs::set_permissions(world.cache(), fs::Permissions::from_mode(mode)).unwrap();
        assert_caching_is_off(&world, |command| command, "other users can write to it");
    }
}

#[cfg(unix)]
#[test]
fn a_directory_of_another_users_is_not_trusted() {
    let world = world();
    spn(&world).run().token();
    // Root can change the directory's owner. Any other user tests with a directory that root owns.
    let directory = if chown(world.cache(), Some(12345), None).is_ok() {
        world.cache()
    } else {
        "/usr".into()
    };
    assert_caching_is_off(
        &world,
        |command| command.env("KUBECRED_CACHE_DIR", &directory),
        "another user owns it",
    );
}

/// Commands that succeed or fail in every way, each with access to a secret.
fn commands_with_secrets(world: &World) -> Vec<Cmd> {
    world.write("half-key", "marker-half");
    world.write("broken.ini", "[default]\nmarker-secret-on-a-bad-line\n");
    world.script(
        "az",
        r#"echo "ERROR: saw $AZURE_CLIENT_SECRET" >&2; echo marker-partial; exit 1"#,
    );
    world.script(
        "keys",
        &format!("echo '{}'", aws::user("carol").process_output()),
    );
    world.script("bad-keys", r#"echo '{"Version":"marker-secret"}'"#);
    world.write(".aws/config", format!(
        "[profile process]\ncredential_process = keys\n[profile bad]\ncredential_process = bad-keys marker-argument\n\
         [profile sso]\nsso_start_url = {}\nsso_region = eu-west-1\nsso_account_id = {}\nsso_role_name = Admin\n",
        aws::SSO_START_URL,
        aws::ACCOUNT,
    ));
    world.aws_sso_login(aws::SSO_START_URL, "dana", 3600);
    let container = world
        .aws_metadata
        .set_container(aws::session("task", "task", "t", 3600));
    let app_service = world
        .kubecred("aks --login msi")
        .envs(world.managed_identity.app_service());
    world.entra.approve_as("ada@lab.test");
    vec![
        spn(world),
        spn(world)
            .env(
                "AZURE_CLIENT_CERTIFICATE_PATH",
                azure::fixture("app-aes.pfx"),
            )
            .env("AZURE_CLIENT_CERTIFICATE_PASSWORD", "marker-pfx-password"),
        spn(world)
            .line("--login workloadidentity")
            .env("AZURE_FEDERATED_TOKEN_FILE", "half-key"),
        spn(world)
            .line("--login azurepipelines")
            .envs(world.entra.pipelines_variables()),
        spn(world)
            .line("--login ropc --username ada@lab.test")
            .env("AZURE_PASSWORD", "marker-wrong"),
        spn(world).line("--login devicecode --prompt always"),
        world
            .kubecred("rancher --username ada --server")
            .arg(&world.rancher.url)
            .env("RANCHER_PASSWORD", "marker-wrong"),
        spn(world).env("AZURE_CLIENT_SECRET", "marker-wrong/+~"),
        spn(world)
            .line("--login azurecli")
            .without("AZURE_CLIENT_ID"),
        spn(world).env("HTTPS_PROXY", "socks9://user:marker-password@"),
        app_service.clone(),
        app_service.env("IDENTITY_HEADER", "marker-wrong"),
        eks_role(world),
        eks_role(world).env("AWS_SECRET_ACCESS_KEY", "marker-wrong"),
        eks_role(world).env("AWS_SESSION_TOKEN", "marker-wrong"),
        eks_role(world).line("--profile process"),
        eks(world, "--profile process --cache-for 1m"),
        eks(world, "--profile bad"),
        eks(world, "--profile sso"),
        eks(world, "").env("AWS_CONFIG_FILE", "broken.ini"),
        eks(world, "")
            .envs(container)
            .env("AWS_CONTAINER_AUTHORIZATION_TOKEN", "marker-wrong"),
        world.kubecred("rancher --token-file half-key"),
        world
            .kubecred("rancher")
            .env("RANCHER_SECRET_KEY", "marker-half"),
    ]
}

#[test]
fn no_secret_reaches_stderr_the_cache_or_the_failure_record() {
    let world = world();
    let commands = commands_with_secrets(&world);
    let faults = [
        None,
        Some(Fault::Reply(
            Response::text(429, "marker-busy").with("retry-after", "600"),
        )),
        Some(Fault::Reply(Response::text(200, r#"["marker-token"]"#))),
    ];
    for fault in faults {
        for server in [
            &*world.entra,
            &*world.sts,
            &*world.sso,
            &*world.managed_identity,
        ] {
            if let Some(fault) = &fault {
                server.fail(fault.clone());
            }
        }
        let mut codes = Vec::new();
        for command in &commands {
            let run = command.clone().line("--verbose --refresh").run();
            assert!(
                !run.stderr.is_empty() && !run.stderr.contains(MARKER),
                "{run:#?}"
            );
            assert!(!world.cache_text().contains(MARKER), "{run:#?}");
            codes.extend(run.code);
        }
        // Check that each command reached the success or failure that it is meant to test.
        let expected = match fault {
            None => [
                0, 0, 4, 0, 4, 0, 4, 4, 3, 3, 0, 4, 0, 4, 4, 0, 0, 3, 0, 3, 4, 3, 3,
            ],
            Some(_) => [
                6, 6, 6, 6, 6, 6, 4, 6, 3, 3, 6, 6, 6, 6, 6, 6, 0, 3, 6, 3, 4, 3, 3,
            ],
        };
        assert_eq!(codes, expected);
    }
    assert!(world.cache_text().contains("exit_code"));
}

#[test]
fn a_hint_promises_to_hold_a_password_back_only_where_that_works() {
    let world = world();
    let not_a_directory = world.write("file", "");
    let rancher = format!("rancher --username ada --server {}", world.rancher.url);
    let ropc = "aks --login ropc --tenant-id lab.test --username ada@lab.test";
    for (line, password) in [(&*rancher, "RANCHER_PASSWORD"), (ropc, "AZURE_PASSWORD")] {
        let wrong = world.kubecred(line).env(password, "marker-wrong");
        for directory in ["KUBECRED_DATA_DIR", "KUBECRED_CACHE_DIR"] {
            let run = wrong.clone().env(directory, &not_a_directory).run();
            run.fails(4, &["every call tries this password again"]);
        }
        wrong.run().fails(4, &["not tried again"]);
    }
}
