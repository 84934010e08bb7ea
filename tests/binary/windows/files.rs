//! Locks, and files that another program has open.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use kubecred_lab::{Run, wait_until};

use crate::convert::with_kubeconfig;
use crate::rancher_sso::rancher;
use crate::{spn, world};

const CONFIG: &str = ".kube/config";

/// Go lets others read and write a file that it has open, but not replace it.
fn open_as_kubectl(path: &Path) -> File {
    const FILE_SHARE_READ_AND_WRITE: u32 = 0x3;
    let mut options = File::options();
    options.read(true).share_mode(FILE_SHARE_READ_AND_WRITE);
    options.open(path).unwrap()
}

#[test]
fn a_kubeconfig_is_replaced_once_its_reader_has_finished() {
    let world = with_kubeconfig();
    let before = world.read(CONFIG);
    let reader = open_as_kubectl(&world.path(CONFIG));
    let running = world.kubecred("convert").start();
    // The backup is the last thing that is written before the kubeconfig.
    let backups = world.data().join("kubeconfig-backups-1");
    wait_until("there is a backup", || {
        let mut folders = backups.read_dir().into_iter().flatten().flatten();
        folders.any(|it| it.path().join("1.after").exists())
    });
    std::thread::sleep(Duration::from_millis(300));
    drop(reader);
    running.finish().ok();
    assert_ne!(world.read(CONFIG), before);
}

#[test]
fn a_kubeconfig_that_stays_open_is_left_as_it_is() {
    let world = with_kubeconfig();
    let before = world.read(CONFIG);
    let _reader = open_as_kubectl(&world.path(CONFIG));
    let words = ["no kubeconfig was changed", "open in another program"];
    world.kubecred("convert").run().fails(3, &words);
    assert_eq!(world.read(CONFIG), before);
    assert_eq!(world.path(".kube").read_dir().unwrap().count(), 1);
}

#[test]
fn a_cache_entry_that_cannot_be_replaced_costs_no_token() {
    let world = world();
    let first = spn(&world).run().token();
    let _reader = open_as_kubectl(&world.cache_entries()[0]);
    assert_ne!(spn(&world).line("--refresh").run().token(), first);
    assert_eq!(world.cache_files(".tmp"), [] as [&Path; 0]);
}

#[test]
fn parallel_logins_and_calls_lose_no_key() {
    let world = world();
    let login = |name: &str| {
        let command = rancher(&world, "login --token-stdin").args(["--key", name]);
        command.input(&world.rancher.key("ada"))
    };
    login("first").run().ok();
    let call = rancher(&world, "--key first");
    let names = ["a", "b", "c", "d", "e"];
    let running = names.map(|name| [login(name).start(), call.start()]);
    for running in running.into_iter().flatten() {
        running.finish().ok();
    }
    for name in names {
        rancher(&world, "").args(["--key", name]).run().token();
    }
}

#[test]
fn parallel_cold_calls_make_one_request() {
    let world = world();
    let mut tokens: Vec<_> = spn(&world).crowd(10).iter().map(Run::token).collect();
    tokens.dedup();
    assert_eq!((tokens.len(), world.entra.count()), (1, 1));
}

#[test]
fn a_held_lock_is_named_as_people_write_paths() {
    let world = with_kubeconfig();
    let lock = world.write(".kube/config.lock", "");
    let words = format!("kubecred: {} is held", lock.display());
    world.kubecred("convert").run().fails(6, &[&words]);
}
