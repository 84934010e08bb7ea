//! A stored Rancher key under the real GNOME Keyring, which is asked on every call.

use kubecred_lab::keyring::Keyring;
use kubecred_lab::{Cmd, World};

pub fn rancher(world: &World) -> (Cmd, &'static str) {
    // It runs until the benchmark ends.
    std::mem::forget(Keyring::start(world));
    let scene = crate::cases::rancher(world);
    let status = world.kubecred("keychain enable").run();
    status.says(&["1 encrypted, 0 in clear"]);
    scene
}
