//! The cache: whose token it serves, for how long, and its commands.

use kubecred_lab::server::Fault;
use kubecred_lab::{Cmd, MARKER, aws, azure, claims_of, wait_until};

use crate::{aws_identity, azure_identity, eks, eks_role, spn, world};

#[test]
fn a_second_call_makes_no_request() {
    let world = world();
    world.install_fake_az("ada@lab.test");
    for command in [
        spn(&world),
        world.kubecred("aks --login msi"),
        world.kubecred("aks --login azurecli"),
    ] {
        assert_eq!(
            command.run().token(),
            command
                .clone()
                .line("--api-version v1")
                .env("UNRELATED", "1")
                .run()
                .token()
        );
    }
    eks_role(&world).run().token();
    eks_role(&world).run().token();
    let counts = [
        world.entra.count(),
        world.managed_identity.count(),
        world.az_token_runs(),
        world.sts.count(),
    ];
    assert_eq!(counts, [1; 4]);
}

#[test]
fn plain_keys_and_static_tokens_are_not_cached() {
    let world = world();
    eks(&world, "")
        .envs(aws::user("alice").variables())
        .run()
        .token();
    world
        .kubecred("rancher")
        .env("RANCHER_TOKEN_KEY", "token-a:b")
        .run()
        .token();
    assert!(!world.cache().exists());
}

#[test]
fn any_change_of_credential_or_scope_is_a_miss() {
    let world = world();
    assert_eq!(azure_identity(&spn(&world)), azure::APP);
    spn(&world)
        .env("AZURE_CLIENT_SECRET", "marker-wrong")
        .run()
        .fails(4, &["AADSTS7000215"]);
    assert_eq!(
        azure_identity(&spn(&world).envs(azure::app_variables(azure::OTHER_APP))),
        azure::OTHER_APP
    );
    let claim = |command: Cmd, name: &str| claims_of(&command.run().token())[name].clone();
    assert_eq!(
        claim(
            spn(&world).args(["--tenant-id", azure::OTHER_TENANT]),
            "tid"
        ),
        azure::OTHER_TENANT
    );
    assert_eq!(
        claim(
            spn(&world).args(["--server-id", azure::OTHER_SERVER]),
            "aud"
        ),
        azure::OTHER_SERVER
    );
    let other = crate::world();
    spn(&world)
        .env("AZURE_AUTHORITY_HOST", &other.entra.url)
        .run()
        .token();
    assert_eq!(other.entra.count(), 1);

    let from_file = eks(&world, "--role-arn").arg(aws::role_arn("deployer"));
    for name in ["alice", "bob"] {
        world.write(
            ".aws/credentials",
            format!("[default]\n{}", aws::user(name).ini()),
        );
        assert_eq!(aws_identity(&from_file), format!("{name} > deployer"));
    }
    eks_role(&world)
        .env("AWS_SECRET_ACCESS_KEY", "marker-wrong")
        .run()
        .fails(4, &["SignatureDoesNotMatch"]);
}

#[test]
fn az_is_asked_again_whenever_its_profile_is_written() {
    let world = world();
    let command = world.kubecred("aks --login azurecli");
    let profile = world.path(".azure/azureProfile.json");
    let written_at = || profile.metadata().and_then(|it| it.modified()).ok();
    for (runs, name) in ["ada@lab.test", "bo@lab.test", "bo@lab.test"]
        .into_iter()
        .enumerate()
    {
        let before = written_at();
        wait_until("the profile has a new modification time", || {
            world.install_fake_az(name);
            written_at() != before
        });
        assert_eq!(azure_identity(&command), name);
        assert_eq!(azure_identity(&command), name);
        assert_eq!(world.az_token_runs(), runs + 1);
    }
}

#[test]
fn az_is_not_cached_while_its_profile_is_unusable_or_changing() {
    let world = world();
    let command = world.kubecred("aks --login azurecli");
    world.install_fake_az("ada@lab.test");
    let whole = world.read(".azure/azureProfile.json");
    for profile in [
        "",
        whole.get(..40).unwrap(),
        &whole.replace("true", "false"),
    ] {
        world.write(".azure/azureProfile.json", profile);
        command.run().token();
        assert!(world.cache_entries().is_empty(), "{profile}");
    }
    world.write(".azure/azureProfile.json", &whole);
    world.script(
        "az",
        r#"echo >> "$HOME/.azure/azureProfile.json"; cat "$HOME/az.output""#,
    );
    command.run().token();
    assert!(world.cache_entries().is_empty());
}

#[test]
fn a_managed_identity_is_reused_for_five_minutes_at_most() {
    let world = world();
    assert!(
        world
            .kubecred("aks --login msi --cache-for 1h")
            .run()
            .seconds_left()
            > 80_000
    );
    let left = world.kubecred("cache list -o json").run().json()["entries"][0]["seconds_left"]
        .as_i64()
        .unwrap();
    assert!((240..=300).contains(&left), "{left}");
}

#[test]
fn a_short_lived_token_is_renewed_at_half_life_and_survives_an_outage() {
    let world = world();
    world.entra.set_lifetime(120);
    let first = spn(&world).run().token();
    assert_eq!(
        (spn(&world).run().token(), world.entra.count()),
        (first.clone(), 1)
    );
    world.advance_clock(60);
    world.entra.fail(Fault::Hang);
    for _ in 0..3 {
        assert_eq!(spn(&world).line("--timeout 500ms").run().token(), first);
    }
    assert_eq!(world.entra.count(), 2);
}

#[test]
fn a_repeat_from_the_same_client_renews_once() {
    let world = world();
    let command = spn(&world).as_a_client();
    let tokens = [(); 4].map(|()| command.run().token());
    assert_ne!(tokens[0], tokens[1]);
    assert!(tokens[1] == tokens[2] && tokens[2] == tokens[3]);

    let role = eks_role(&world).as_a_client();
    let revoked = aws::signer_of(&role.run().token());
    aws::revoke(&revoked);
    assert_eq!(aws_identity(&role), "alice > deployer");
}

#[cfg(unix)]
#[test]
fn other_repeats_renew_nothing() {
    let world = world();
    world.install_fake_az("ada@lab.test");
    let from_a_new_parent = spn(&world)
        .as_a_client()
        .wrapped_in("sh", &["-c", r#""$@"; exit"#, "sh"]);
    let [msi, az] =
        ["msi", "azurecli"].map(|mode| world.kubecred("aks --login").arg(mode).as_a_client());
    for command in [spn(&world), from_a_new_parent, msi, az] {
        assert_eq!(command.run().token(), command.run().token());
    }
    assert_eq!(
        [
            world.entra.count(),
            world.managed_identity.count(),
            world.az_token_runs()
        ],
        [1; 3]
    );
}

#[test]
fn flags_control_the_cache() {
    let world = world();
    spn(&world).line("--no-cache").run().token();
    assert!(!world.cache().exists());

    let first = spn(&world).run().token();
    assert_ne!(
        spn(&world).env("KUBECRED_NO_CACHE", "true").run().token(),
        first
    );
    assert_eq!(spn(&world).run().token(), first);
    let refreshed = spn(&world).line("--refresh").run().token();
    assert_ne!(refreshed, first);
    assert_eq!(spn(&world).line("--cache-for 1h").run().token(), refreshed);
    assert_ne!(spn(&world).line("--cache-for 1ms").run().token(), refreshed);

    spn(&world).line("--cache-dir ~/elsewhere").run().token();
    assert!(world.path("elsewhere").read_dir().unwrap().count() > 0);
}

#[cfg(unix)]
#[test]
fn the_default_directory_is_private_from_the_start() {
    let world = world();
    let in_default_place = |command: Cmd| command.without("KUBECRED_CACHE_DIR");
    let path = in_default_place(world.kubecred("cache path")).run();
    let directory = std::path::Path::new(path.ok().trim());
    assert!(directory.starts_with(&world.home));

    in_default_place(spn(&world).as_a_client())
        .wrapped_in("sh", &["-c", r#"umask 0; exec "$@""#, "sh"])
        .run()
        .token();
    assert_eq!(crate::mode_of(directory), 0o700);
    let modes: Vec<_> = directory
        .read_dir()
        .unwrap()
        .map(|file| crate::mode_of(file.unwrap().path()))
        .collect();
    assert_eq!(modes, [0o600; 3]);
}

#[test]
fn list_shows_who_and_how_long_but_no_secret() {
    let world = world();
    let token = spn(&world).run().token();
    eks_role(&world).run().token();
    let json = world.kubecred("cache list -o json").run();
    let entries = &json.json()["entries"];
    assert_eq!(
        (
            entries[0]["provider"].as_str(),
            entries[1]["provider"].as_str()
        ),
        (Some("aks"), Some("eks"))
    );
    assert!((3500..3600).contains(&entries[0]["seconds_left"].as_i64().unwrap()));
    for list in [json, world.kubecred("cache list").run()] {
        list.says(&[azure::APP, "role/deployer via key AKIAALICE"]);
        assert!(
            ![MARKER, &token, "session-secret"]
                .iter()
                .any(|secret| list.stdout.contains(secret))
        );
    }
}

#[test]
fn clear_removes_only_our_files_whatever_the_directory() {
    let world = world();
    let others = [
        "notes.json",
        "kubecred-notes.json",
        &format!("{}.lock", "a".repeat(64)),
        "sub/kubecred-last-failure.json",
    ];
    for name in others {
        world.write(&format!("shared/{name}"), "theirs");
    }
    spn(&world)
        .as_a_client()
        .line("--cache-dir shared")
        .run()
        .token();
    world
        .kubecred("rancher --cache-dir shared")
        .run()
        .fails(3, &[]);
    assert_eq!(
        world.kubecred("cache clear --cache-dir shared").run().ok(),
        "removed 1 entry\n"
    );
    assert_eq!(
        world.path("shared").read_dir().unwrap().count(),
        others.len()
    );
    assert!(
        others
            .iter()
            .all(|name| world.read(&format!("shared/{name}")) == "theirs")
    );
}

#[test]
fn expired_entries_are_pruned_by_a_miss_and_not_by_a_hit() {
    let world = world();
    eks_role(&world).run().token();
    world.entra.set_lifetime(600);
    spn(&world).as_a_client().run().token();
    world.advance_clock(600);
    eks_role(&world).run().token();
    assert_eq!(world.cache_files("").len(), 5);
    world.kubecred("aks --login msi").run().token();
    assert_eq!(
        (world.cache_entries().len(), world.cache_files("").len()),
        (2, 4)
    );
}

#[test]
fn the_fast_path_sets_up_no_http() {
    let world = world();
    let rancher = world
        .kubecred("rancher --server")
        .arg(world.rancher.proxy_url())
        .env("RANCHER_TOKEN_KEY", world.rancher.key("ada"));
    let plain_keys = eks(&world, "").envs(aws::user("alice").variables());
    let broken = |command: &Cmd| {
        command
            .clone()
            .env("SSL_CERT_FILE", "absent")
            .env("REQUESTS_CA_BUNDLE", "absent")
    };
    broken(&plain_keys).run().token();
    for command in [spn(&world), eks_role(&world), rancher] {
        broken(&command).run().fails(3, &["absent does not exist"]);
        command.run().token();
        broken(&command).run().token();
    }
}
