//! `kubecred keychain`, with the real GNOME Keyring on a D-Bus session of each test's own.

mod failures;
mod migration;
mod oidc;
mod sign_ins;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use kubecred_lab::azure::TENANT;
use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::keyring::Keyring;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::{Cmd, MARKER, World};
use serde_json::{Value, json};

use crate::world;

const ADA: &str = "ada@lab.test";
const KEYCHAIN: &str = "the keychain (Secret Service)";
const CONFIG: &str = ".kube/config";
const RANCHER_KEYS: &str = "rancher-keys.json";

/// A world whose keychain is on.
fn encrypted() -> (World, Keyring) {
    let world = world();
    let keyring = Keyring::start_watched(&world);
    keychain(&world, "enable").run().ok();
    (world, keyring)
}

fn keychain(world: &World, line: &str) -> Cmd {
    world.kubecred("keychain").line(line)
}

fn status(world: &World) -> Value {
    keychain(world, "status -o json").run().json()
}

fn rancher(world: &World, line: &str) -> Cmd {
    world.kubecred(&format!("rancher {line} --server {}", world.rancher.url))
}

fn store_a_key(world: &World) -> String {
    let key = world.rancher.key("ada");
    rancher(world, "login --token-stdin").input(&key).run().ok();
    key
}

fn entra(world: &World) -> Cmd {
    (world.kubecred("aks --login devicecode --tenant-id")).arg(TENANT)
}

fn sign_in_to_entra(world: &World) -> String {
    world.entra.approve_as(ADA);
    entra(world).in_a_terminal().finish().token()
}

/// A kubeconfig as Rancher gives it. Returns its key.
fn download_a_kubeconfig(world: &World) -> String {
    let key = world.rancher.key("bo");
    let config = kubeconfig(&world.rancher.proxy_url(), &LAB_CA, json!({"token": key}));
    world.write(CONFIG, config.to_string());
    key
}

/// The data directory's files, except for locks.
fn stored(world: &World) -> BTreeMap<PathBuf, String> {
    fn add(files: &mut BTreeMap<PathBuf, String>, folder: &Path) {
        for path in folder.read_dir().into_iter().flatten() {
            let path = path.unwrap().path();
            if path.is_dir() {
                add(files, &path);
            } else if !path.to_string_lossy().ends_with("lock") {
                files.insert(path.clone(), fs::read_to_string(path).unwrap());
            }
        }
    }
    let mut files = BTreeMap::new();
    add(&mut files, &world.data());
    files
}

#[track_caller]
fn assert_no_secret_is_in_clear(world: &World) {
    for (path, text) in stored(world) {
        assert!(!text.contains(MARKER), "{}: {text}", path.display());
    }
}
