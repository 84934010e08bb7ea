//! Turning the keychain on and off.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::Instant;

use base64::Engine;
use kubecred_lab::{Run, sha256_hex};

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(FIXTURES).join(name)).unwrap()
}

fn store(world: &World, name: &str, text: &str) -> PathBuf {
    world.write(&format!(".local/share/kubecred/{name}"), text)
}

/// Every kind of file that the release at commit 70e5045 wrote. Returns the folder of the backups.
fn store_the_releases_files(world: &World) -> String {
    let config = world.write(CONFIG, fixture("kubeconfig-backups-1/2.after"));
    let folder = format!(
        "kubeconfig-backups-1/{}",
        sha256_hex(config.as_os_str().as_encoded_bytes())
    );
    for name in ["1.before", "1.after", "2.before", "2.after"] {
        let text = fixture(&format!("kubeconfig-backups-1/{name}"));
        store(world, &format!("{folder}/{name}"), &text);
    }
    store(world, RANCHER_KEYS, &fixture("rancher-keys-1.json"));
    store(world, "entra/a.json", &fixture("entra-sign-ins-1.json"));
    store(world, "password-key.json", &fixture("password-key.json"));
    folder
}

fn first_key(world: &World) -> String {
    let command = world.kubecred("rancher --server https://127.0.0.1:9 --key work");
    command.run().token()
}

#[test]
#[ignore = "needs gnome-keyring"]
fn the_releases_files_are_encrypted_and_come_back_byte_for_byte() {
    let world = world();
    let keyring = Keyring::start(&world);
    let folder = store_the_releases_files(&world);
    store(&world, "notes.json", "another program's file");
    let before = stored(&world);
    for leftover in [".tmpAb12Cd", "entra/.a.json.Ab12Cd.kubecred-tmp"] {
        store(&world, leftover, "marker-of-a-killed-writer");
    }
    store(&world, &format!("{folder}/.tmpAb12Cd"), "marker-too");

    for _ in 0..2 {
        let run = keychain(&world, "enable").run();
        run.says(&["the keychain is on", "6 encrypted, 0 in clear"])
            .ok();
        assert_eq!(keyring.keys().len(), 1);
    }
    assert_no_secret_is_in_clear(&world);
    assert!(
        !stored(&world)
            .values()
            .any(|it| it.contains(&keyring.keys()[0]))
    );
    assert_eq!(first_key(&world), "token-abcde:marker-first");

    for _ in 0..2 {
        let run = keychain(&world, "disable").run();
        run.says(&["is off", "0 encrypted, 6 in clear"]).ok();
        assert_eq!((stored(&world), keyring.keys()), (before.clone(), vec![]));
    }

    keychain(&world, "enable").run().ok();
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), fixture("kubeconfig-backups-1/1.before"));
}

#[test]
#[ignore = "needs gnome-keyring"]
fn the_fixture_of_the_encrypted_format_opens() {
    let world = world();
    let keyring = Keyring::start(&world);
    let setting = fixture("encrypted-1/keychain.json");
    let id = serde_json::from_str::<Value>(&setting).unwrap()["key"].clone();
    keyring.put(id.as_str().unwrap(), fixture("encrypted-1/key").trim());
    store(&world, "keychain.json", &setting);
    let keys = store(
        &world,
        RANCHER_KEYS,
        &fixture("encrypted-1/rancher-keys.json"),
    );
    assert_eq!(first_key(&world), "token-abcde:marker-first");
    let backup = keychain(&world, "show-backup").arg(format!("{FIXTURES}/encrypted-1/1.before"));
    assert_eq!(backup.run().ok(), fixture("kubeconfig-backups-1/1.before"));
    keychain(&world, "disable").run().ok();
    assert_eq!(
        fs::read_to_string(keys).unwrap(),
        fixture("rancher-keys-1.json")
    );
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_kill_at_any_moment_leaves_a_store_that_opens() {
    const MOMENTS: u32 = 25;
    let world = world();
    let keyring = Keyring::start(&world);
    store_the_releases_files(&world);
    for number in 0..20 {
        let name = format!("entra/{number}.json");
        store(&world, &name, &fixture("entra-sign-ins-1.json"));
    }
    let before = stored(&world);
    let mut half_done = 0;
    let spans = ["enable", "disable"].map(|action| {
        let started = Instant::now();
        keychain(&world, action).run().ok();
        (action, started.elapsed())
    });
    for moment in 0..MOMENTS {
        for (action, span) in spans {
            let running = keychain(&world, action).start();
            std::thread::sleep(span * moment / MOMENTS);
            drop(running);

            let status = status(&world);
            let has = |list: &str| status[list] != json!([]);
            half_done += u32::from(has("encrypted_files") && has("clear_files"));
            assert_eq!(first_key(&world), "token-abcde:marker-first");
            world.kubecred("convert --undo --dry-run").run().ok();

            keychain(&world, action).run().ok();
            assert_eq!(keyring.keys().len(), usize::from(action == "enable"));
            if action == "enable" {
                assert_no_secret_is_in_clear(&world);
            } else {
                assert_eq!(stored(&world), before);
            }
        }
    }
    assert!(half_done > 0, "no kill came while files were converted");
}

#[test]
#[ignore = "needs gnome-keyring"]
fn refreshes_during_a_switch_lose_no_sign_in() {
    let world = world();
    let _keyring = Keyring::start(&world);
    sign_in_to_entra(&world);
    let refresh = entra(&world).line("--no-cache");
    for action in ["enable", "disable", "enable", "disable", "enable"] {
        let callers: Vec<_> = (0..4).map(|_| refresh.start()).collect();
        keychain(&world, action).run().ok();
        for caller in callers {
            caller.finish().token();
        }
        let other_kind = if action == "enable" {
            "clear_files"
        } else {
            "encrypted_files"
        };
        assert_eq!(status(&world)[other_kind], json!([]));
    }
    refresh.run().token();
    assert_eq!(world.entra.sign_ins(), 1);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_changed_byte_is_an_error_and_the_file_is_kept() {
    let (world, keyring) = encrypted();
    store_a_key(&world);
    let path = world.data().join(RANCHER_KEYS);
    let text = fs::read_to_string(&path).unwrap();
    // Only the cipher can notice this one, as its checksum fits.
    let mut file: Value = serde_json::from_str(&text).unwrap();
    let engine = base64::engine::general_purpose::STANDARD;
    let data = file["sealed"].take().as_str().unwrap().to_owned();
    let mut bytes = engine.decode(&data).unwrap();
    bytes[20] ^= 1;
    let header = text.split_once(r#"_encrypted":"#).unwrap().1;
    let header = header.split_once(r#","sealed":"#).unwrap().0;
    let checksum = sha256_hex(format!("{header}{}", engine.encode(&bytes)));
    let resummed = (text.replace(&data, &engine.encode(&bytes)))
        .replace(file["sha256"].as_str().unwrap(), &checksum);

    let reformatted = format!("{:#}", serde_json::from_str::<Value>(&text).unwrap());
    for (changed, outline_is_readable) in [
        (text.replace("ada", "adb"), false),
        (reformatted, false),
        (resummed, true),
    ] {
        fs::write(&path, &changed).unwrap();
        let listed = world.kubecred("rancher list").run();
        assert_eq!(listed.code == Some(0), outline_is_readable);
        let login = rancher(&world, "login --token-stdin").input(&world.rancher.key("bo"));
        for command in [
            rancher(&world, ""),
            login,
            keychain(&world, "enable"),
            keychain(&world, "disable"),
        ] {
            command.run().fails(3, &[RANCHER_KEYS, "is damaged"]);
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), changed);
        assert_eq!(
            (status(&world)["enabled"].clone(), keyring.keys().len()),
            (true.into(), 1)
        );
    }
}

#[test]
#[ignore = "needs gnome-keyring"]
fn what_cannot_be_read_is_not_passed_over() {
    let world = world();
    let keyring = Keyring::start(&world);
    store_the_releases_files(&world);
    store(&world, "lost+found/a", "");
    // File permissions do not bind root, unless it gives up that power.
    let is_root = world.home.metadata().unwrap().uid() == 0;
    let run_without = |name: &str, action| {
        let path = world.data().join(name);
        let permissions = path.metadata().unwrap().permissions();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o000)).unwrap();
        let mut command = keychain(&world, action);
        if is_root {
            let bound = "--bounding-set=-dac_override,-dac_read_search";
            command = command.wrapped_in("setpriv", &[bound]);
        }
        let run = command.run();
        fs::set_permissions(&path, permissions).unwrap();
        run
    };
    for action in ["enable", "status", "disable"] {
        let before = (stored(&world), keyring.keys());
        for name in [RANCHER_KEYS, "entra", "kubeconfig-backups-1"] {
            run_without(name, action).fails(3, &["cannot read", name]);
        }
        assert_eq!((stored(&world), keyring.keys()), before);
        run_without("lost+found", action).ok();
    }
}

#[test]
#[ignore = "needs gnome-keyring"]
fn one_encrypted_file_cannot_stand_in_for_another() {
    let (world, _keyring) = encrypted();
    sign_in_to_entra(&world);
    let original = status(&world)["encrypted_files"][0].clone();
    fs::copy(
        original.as_str().unwrap(),
        world.data().join("entra/b.json"),
    )
    .unwrap();
    let run = world.kubecred("aks list").run();
    run.fails(3, &["b.json is a copy of the encrypted file entra/"]);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_copy_of_the_directory_does_not_take_the_key_with_it() {
    let (world, _keyring) = encrypted();
    let key = store_a_key(&world);
    let disable_a_copy = |original: &Path, name| {
        let copy = world.command("/bin/cp").arg("-a").arg(original);
        copy.arg(name).run().ok();
        let disable = keychain(&world, "disable").env("KUBECRED_DATA_DIR", name);
        disable.run().says(&["left the key", "0 encrypted"]).ok();
        let call = rancher(&world, "").env("KUBECRED_DATA_DIR", original);
        assert_eq!(call.run().token(), key);
    };
    disable_a_copy(&world.data(), "copy");
    fs::rename(world.data(), world.path("moved")).unwrap();
    disable_a_copy(&world.path("moved"), "second-copy");
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_data_directory_inside_another_keeps_its_own_key() {
    let world = world();
    let keyring = Keyring::start(&world);
    let inner = |command: Cmd| command.env("KUBECRED_DATA_DIR", world.data().join("work"));
    let key = world.rancher.key("ada");
    inner(keychain(&world, "enable")).run().ok();
    let login = inner(rancher(&world, "login --token-stdin")).input(&key);
    login.run().ok();

    keychain(&world, "enable").run().says(&["0 encrypted"]);
    assert_eq!(keyring.keys().len(), 2);
    keychain(&world, "disable").run().ok();
    assert_no_secret_is_in_clear(&world);
    assert_eq!(inner(rancher(&world, "")).run().token(), key);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_backup_that_only_the_release_could_make_is_not_too_large() {
    let world = world();
    let _keyring = Keyring::start(&world);
    let text = "#".repeat(33 << 20);
    let path = store(&world, "kubeconfig-backups-1/a/1.before", &text);
    keychain(&world, "enable").run().says(&["1 encrypted"]);
    keychain(&world, "disable").run().ok();
    assert!(fs::read_to_string(path).unwrap() == text);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_lost_setting_leads_to_no_clear_file_and_no_second_key() {
    let (world, keyring) = encrypted();
    store_a_key(&world);
    fs::remove_file(world.data().join("keychain.json")).unwrap();
    store_a_key(&world);
    assert_no_secret_is_in_clear(&world);
    keychain(&world, "status").run().says(&["was not finished"]);
    keychain(&world, "enable").run().ok();
    assert_eq!(keyring.keys().len(), 1);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_backup_is_encrypted_and_each_message_says_how_to_read_it() {
    let (world, _keyring) = encrypted();
    download_a_kubeconfig(&world);
    let original = world.read(CONFIG);
    let shown_by = |run| backup_named_by(&world, &run);
    assert_eq!(shown_by(world.kubecred("convert").run()), original);
    assert_no_secret_is_in_clear(&world);
    assert_eq!(shown_by(world.kubecred("logout").run()), original);
    let renamed = world.read(CONFIG).replace(r#""lab""#, r#""other""#);
    world.write(CONFIG, renamed);
    assert_eq!(shown_by(world.kubecred("convert --undo").run()), original);

    let keys = keychain(&world, "show-backup").arg(world.data().join(RANCHER_KEYS));
    keys.run().fails(3, &["is not a backup"]);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn discover_uses_a_stored_key_and_encrypts_its_backup() {
    let (world, keyring) = encrypted();
    store_a_key(&world);
    download_a_kubeconfig(&world);
    let original = world.read(CONFIG);
    let discover = (world.kubecred("discover rancher --write --server")).arg(&world.rancher.url);
    assert_eq!(backup_named_by(&world, &discover.run()), original);
    assert_no_secret_is_in_clear(&world);
    keychain(&world, "disable")
        .run()
        .says(&["0 encrypted, 3 in clear"]);
    keychain(&world, "enable")
        .run()
        .says(&["3 encrypted, 0 in clear"]);
    keyring.lock();
    discover.run().fails(5, &[KEYCHAIN]);
}

/// Runs the command that the output names.
fn backup_named_by(world: &World, run: &Run) -> String {
    let command = run.ok().split('`').find(|it| it.contains("show-backup"));
    let shell = world.command("/bin/sh").args(["-c", command.unwrap()]);
    shell.run().ok().to_owned()
}
