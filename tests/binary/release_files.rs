//! Files that the release at commit 70e5045 wrote must keep opening. Its Rancher keys are tested
//! in `rancher_login.rs`, and its Entra sign-ins in `aks_people.rs`.

#[cfg(unix)]
use std::os::unix::fs::MetadataExt;

#[cfg(unix)]
use kubecred_lab::azure;
use kubecred_lab::{World, sha256_hex};

use crate::world;

const CONFIG: &str = ".kube/config";
/// The kubeconfig before and after `convert --context eks`, then `convert --login azurecli`.
const BACKUPS: [[&str; 2]; 2] = [
    [
        include_str!("../fixtures/kubeconfig-backups-1/1.before"),
        include_str!("../fixtures/kubeconfig-backups-1/1.after"),
    ],
    [
        include_str!("../fixtures/kubeconfig-backups-1/2.before"),
        include_str!("../fixtures/kubeconfig-backups-1/2.after"),
    ],
];
const ORIGINAL: &str = BACKUPS[0][0];

/// A world as the release left it after this many conversions.
fn converted_by_the_release(steps: usize) -> World {
    let world = world();
    let config = world.write(CONFIG, BACKUPS[steps - 1][1]);
    let name = sha256_hex(config.canonicalize().unwrap().to_str().unwrap());
    let folder = format!(".local/share/kubecred/kubeconfig-backups-1/{name}");
    for (step, [before, after]) in (1..=steps).zip(BACKUPS) {
        world.write(&format!("{folder}/{step}.before"), before);
        world.write(&format!("{folder}/{step}.after"), after);
    }
    world
}

#[test]
fn undo_restores_the_exact_file_after_one_or_two_conversions() {
    for steps in [1, 2] {
        let world = converted_by_the_release(steps);
        assert_ne!(world.read(CONFIG), ORIGINAL);
        world.kubecred("convert --undo").run().ok();
        assert_eq!(world.read(CONFIG), ORIGINAL);
    }
}

#[test]
fn undo_keeps_the_edits_made_since() {
    let edit = |text: &str| {
        let text = text.replace("current-context: eks", "current-context: aks");
        text.replace("eu-west-1", "us-east-2") + "- {name: new, user: {token: marker-new}}\n"
    };
    let world = converted_by_the_release(2);
    world.write(CONFIG, edit(&world.read(CONFIG)));
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), edit(ORIGINAL));
}

#[test]
fn undo_takes_back_a_new_conversion_together_with_a_released_one() {
    let world = converted_by_the_release(1);
    world.kubecred("convert").run().ok();
    assert!(!world.read(CONFIG).contains("command: kubelogin"));
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), ORIGINAL);
}

#[cfg(unix)]
#[test]
fn the_password_key_is_used_and_not_rewritten() {
    const NAME: &str = ".local/share/kubecred/password-key.json";
    let fixture = include_str!("../fixtures/password-key.json");
    let world = world();
    let command = world
        .kubecred("aks --login ropc --tenant-id lab.test --username ada@lab.test")
        .env("AZURE_PASSWORD", azure::secret_of("ada@lab.test"));
    let path = world.write(NAME, fixture);
    let stamp = || {
        let file = path.metadata().unwrap();
        (file.ino(), file.modified().unwrap())
    };
    let written = stamp();

    let cached = command.run().token();
    assert_eq!(command.run().token(), cached);
    assert_eq!((world.read(NAME).as_str(), stamp()), (fixture, written));

    // The cached token is found with this key, and with no other.
    std::fs::remove_file(&path).unwrap();
    assert_ne!(command.run().token(), cached);
    world.write(NAME, fixture);
    assert_eq!(command.run().token(), cached);
}
