//! `kubecred keychain` where there is no keychain. `tests/real/with_gnome_keyring/` has a real one.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::rancher::password_of;
use kubecred_lab::{Cmd, Run, World};
use serde_json::json;

use crate::aks_people::{ADA, device};
use crate::world;

const REQUIRE: &str = "KUBECRED_REQUIRE_KEYCHAIN";
const KEYS: &str = ".local/share/kubecred/rancher-keys.json";
const ENCRYPTED_KEYS: &str = include_str!("../fixtures/encrypted-1/rancher-keys.json");

fn store_a_key(world: &World) -> Cmd {
    (world.kubecred("rancher login --token-stdin --server"))
        .arg(&world.rancher.url)
        .input(&world.rancher.key("ada"))
}

fn required(command: Cmd) -> Run {
    command.env(REQUIRE, "true").run()
}

#[test]
fn it_is_off_by_default_and_status_says_what_stays_in_clear() {
    let world = world();
    let run = world.kubecred("keychain status").run();
    run.says(&["is off", "tokens in the cache", "~/.aws/sso/cache"]);
    world.kubecred("keychain disable").run().ok();
    assert!(!world.data().exists());
    store_a_key(&world).run().ok();
    let report = required(world.kubecred("keychain status -o json")).json();
    assert_eq!(
        [
            &report["enabled"],
            &report["required"],
            &report["clear_files"]
        ],
        [&json!(false), &json!(true), &json!([world.path(KEYS)])]
    );
}

#[test]
fn where_it_is_required_no_secret_is_stored_in_clear_or_asked_for() {
    let world = world();
    let user = json!({"token": world.rancher.key("ada")});
    let config = kubeconfig(&world.rancher.proxy_url(), &LAB_CA, user).to_string();
    world.write(".kube/config", &config);
    for command in [
        store_a_key(&world),
        device(&world).line("--prompt always"),
        world.kubecred("aks login --tenant-id lab.test --prompt always"),
        world.kubecred("convert"),
    ] {
        required(command).fails(3, &[REQUIRE, "kubecred keychain enable"]);
    }
    assert_eq!((world.entra.count(), world.data().exists()), (0, false));
    assert_eq!(world.read(".kube/config"), config);
    let misspelt = store_a_key(&world).env(REQUIRE, "ture").run();
    misspelt.fails(2, &[REQUIRE, "neither true nor false"]);
}

#[test]
fn where_it_is_required_a_rancher_password_earns_no_cached_key() {
    let world = world();
    let call = (world.kubecred("rancher --username ada --server"))
        .arg(&world.rancher.url)
        .env("RANCHER_PASSWORD", password_of("ada"));
    required(call.clone()).fails(3, &[REQUIRE, "rancher login --username"]);
    assert_eq!(world.rancher.count(), 0);
    required(call.line("--no-cache")).token();
}

#[test]
fn where_it_is_required_discover_leaves_no_empty_kubeconfig() {
    let world = world();
    store_a_key(&world).run().ok();
    let discover = (world.kubecred("discover rancher --write --server")).arg(&world.rancher.url);
    required(discover).fails(3, &[REQUIRE]);
    assert!(!world.path(".kube/config").exists());
}

#[test]
fn where_it_is_required_a_clear_sign_in_is_not_refreshed_but_can_be_ended() {
    let world = world();
    store_a_key(&world).run().ok();
    world.entra.approve_as(ADA);
    let token = device(&world).in_a_terminal().finish().token();
    let asked = world.entra.count();
    assert_eq!(required(device(&world)).token(), token);
    required(device(&world).line("--refresh")).fails(3, &[REQUIRE]);
    assert_eq!(world.entra.count(), asked);
    let run = required(world.kubecred("logout --all"));
    run.says(&["signed out of aks:", "signed out of rancher:"])
        .ok();
}

#[test]
fn an_encrypted_file_is_listed_without_the_keychain_however_it_was_saved() {
    let world = world();
    for text in [ENCRYPTED_KEYS, &format!("\u{FEFF}{ENCRYPTED_KEYS}\r\n")] {
        world.write(KEYS, text);
        let run = world.kubecred("status").run();
        run.says(&["rancher:127.0.0.1:9/work", "ready", "u-ada"])
            .ok();
        let report = world.kubecred("keychain status -o json").run().json();
        assert_eq!(report["encrypted_files"], json!([world.path(KEYS)]));
    }
}

/// The release at commit 70e5045 refuses a file of any version but 1, and a backup that is not YAML.
#[test]
fn encrypted_files_have_the_forms_that_the_release_refuses() {
    let file: serde_json::Value = serde_json::from_str(ENCRYPTED_KEYS).unwrap();
    assert_eq!(file["version"], 1000);
    let backup = include_str!("../fixtures/encrypted-1/1.before");
    assert!(serde_saphyr::from_str::<serde_json::Value>(backup).is_err());
}

/// Elsewhere this would reach the keychain of whoever runs the tests.
#[cfg(target_os = "linux")]
#[test]
fn without_a_session_bus_nothing_is_changed() {
    let world = world();
    store_a_key(&world).run().ok();
    let before = world.read(KEYS);
    let enable = world.kubecred("keychain enable");
    enable
        .run()
        .fails(3, &["the keychain (Secret Service) cannot be used"]);
    let over_tcp = enable.env("DBUS_SESSION_BUS_ADDRESS", "tcp:host=127.0.0.1,port=9");
    over_tcp.run().fails(3, &["does not name a Unix socket"]);
    assert_eq!(world.read(KEYS), before);
    assert!(!world.data().join("keychain.json").exists());
}
