//! Lists the functions that warm calls run, for the linker to put side by side.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use kubecred_lab::{Cmd, World, programs};

use crate::cases::{self, Scene};
use crate::{gke, oidc};

/// They need no real program, so a release is built without the cloud CLIs.
const SCENES: [Scene; 12] = [
    cases::eks_keys,
    cases::eks_native,
    cases::eks_role,
    cases::argo_role,
    cases::spn,
    cases::msi,
    |world| with_az(world, cases::get_token(world, "--login azurecli")),
    |world| with_az(world, world.kubecred("aks")),
    cases::rancher,
    oidc::person,
    gke::key,
    |world| {
        world.install_fake_gcloud("ada");
        (world.kubecred("gke --login gcloud"), "ada")
    },
];

fn with_az(world: &World, command: Cmd) -> (Cmd, &'static str) {
    world.install_fake_az("ada");
    (command, "ada")
}

/// One name a line. Functions that the same calls run are neighbours, and the commonest are first.
///
/// `emulator` is the qemu that runs `kubecred`, which must have its symbols.
pub fn functions(emulator: &str, kubecred: &Path) -> String {
    let mut callers = BTreeMap::<String, u32>::new();
    for (number, scene) in SCENES.into_iter().enumerate() {
        let trace = trace(emulator, kubecred, scene);
        let names = trace.lines().filter_map(|line| line.strip_prefix("IN: "));
        for name in names.filter(|name| !name.is_empty()) {
            *callers.entry(name.to_owned()).or_default() |= 1 << number;
        }
    }
    assert!(callers.contains_key("main"), "the traces name no function");
    let mut functions: Vec<_> = callers.into_iter().collect();
    functions.sort_by_key(|&(_, callers)| (Reverse(callers.count_ones()), callers));
    functions.into_iter().map(|(name, _)| name + "\n").collect()
}

/// qemu's log of the code that the scene's second call runs.
fn trace(emulator: &str, kubecred: &Path, scene: Scene) -> String {
    let launcher = World::new(kubecred);
    let emulator = programs::find(emulator);
    let words = [&emulator, kubecred].map(|path| path.to_str().unwrap());
    let script = format!("exec {} \"$@\"", shlex::try_join(words).unwrap());
    let world = World::new(launcher.script("kubecred", &script));

    let (command, _) = scene(&world);
    // No `KUBERNETES_EXEC_INFO` yet, because a repeated call from a client would start a renewal.
    command.run().token();
    let log = [("QEMU_LOG", "in_asm"), ("QEMU_LOG_FILENAME", "trace")];
    command.as_a_client().envs(log).run().token();
    world.read("trace")
}
