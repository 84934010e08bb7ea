//! `kubecred convert` loses nothing, whatever else happens to the files.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown};

use kubecred_lab::{Cmd, World, wait_until};

use crate::convert::{ORIGINAL, with_kubeconfig};

const CONFIG: &str = ".kube/config";
const NOBODY: u32 = 65534;
const OTHER_USER: &str = "users:\n- name: more\n  user: {exec: {command: aws, args: [eks, get-token, --cluster-name, lab]}}\n";

fn is_root(world: &World) -> bool {
    world.home.metadata().unwrap().uid() == 0
}

fn give_to_nobody(world: &World, name: &str) {
    world
        .command("chown")
        .args(["-R", &NOBODY.to_string(), name])
        .run()
        .ok();
}

/// File permissions do not bind root, unless it gives up that power.
fn bound_by_permissions(world: &World, command: Cmd) -> Cmd {
    if is_root(world) {
        return command.wrapped_in("setpriv", &["--bounding-set=-dac_override"]);
    }
    command
}

#[test]
fn a_signal_leaves_no_lock_and_no_half_change() {
    for signal in ["-INT", "-TERM", "-HUP", "-QUIT"] {
        let world = with_kubeconfig();
        // convert holds the first lock while it waits for the second.
        world.write("second", OTHER_USER);
        let held = world.write("second.lock", "");
        let running = (world.kubecred("convert"))
            .env("KUBECONFIG", ".kube/config:second")
            .start();
        let lock = world.path(".kube/config.lock");
        wait_until("the lock is taken", || lock.exists());
        let kill = format!("kill {signal} {}", running.child.id());
        world.command("/bin/sh").args(["-c", &kill]).run().ok();
        fs::remove_file(&held).unwrap();

        assert_eq!(running.finish().code, None);
        assert_eq!(fs::read_dir(world.path(".kube")).unwrap().count(), 1);
        assert!(!held.exists() && world.read(CONFIG) == ORIGINAL);
    }
}

#[test]
fn several_files_change_together_or_not_at_all() {
    let world = with_kubeconfig();
    world.write("locked/config", OTHER_USER);
    let run = |line, mode| {
        fs::set_permissions(world.path("locked"), fs::Permissions::from_mode(mode)).unwrap();
        let command = (world.kubecred(line)).env("KUBECONFIG", ".kube/config:locked/config");
        bound_by_permissions(&world, command).run()
    };
    let refusal = ["cannot write locked/config", "no kubeconfig was changed"];
    run("convert", 0o500).fails(3, &refusal);
    assert!(world.read(CONFIG) == ORIGINAL && !world.data().exists());

    run("convert", 0o700).ok();
    let converted = world.read(CONFIG);
    run("convert --undo", 0o500).fails(3, &refusal);
    assert_eq!(world.read(CONFIG), converted);
    run("convert --undo", 0o700).ok();
    assert!(world.read(CONFIG) == ORIGINAL && world.read("locked/config") == OTHER_USER);
}

#[test]
fn an_undo_that_kubectl_overwrites_can_be_run_again() {
    for converts_again in [false, true] {
        let world = with_kubeconfig();
        world.kubecred("convert --context rancher").run().ok();
        let edit = |text: &str| text.replace("current-context: eks", "current-context: aks");
        let as_kubectl_read_it = world.read(CONFIG);
        world.kubecred("convert --undo").run().ok();
        world.write(CONFIG, edit(&as_kubectl_read_it));
        if converts_again {
            world.kubecred("convert").run().ok();
        }
        world.kubecred("convert --undo").run().ok();
        assert_eq!(world.read(CONFIG), edit(ORIGINAL));

        world
            .kubecred("convert --undo")
            .run()
            .fails(3, &["no conversion"]);
        let backups = world.data().join("kubeconfig-backups-1");
        assert_eq!(fs::read_dir(backups).unwrap().count(), 0);
    }
}

#[test]
fn a_pipe_is_refused_and_stays_a_pipe() {
    let world = with_kubeconfig();
    world.command("mkfifo").arg("pipe").run().ok();
    let convert = world.kubecred("convert");
    convert
        .clone()
        .line("--kubeconfig pipe")
        .run()
        .fails(3, &["not a plain file"]);
    assert!(world.path("pipe").metadata().unwrap().file_type().is_fifo());
    convert
        .env("KUBECONFIG", "/dev/null:.kube/config")
        .run()
        .says(&["converted aws"]);
}

#[test]
#[ignore = "needs root"]
fn as_root_nothing_of_another_users_moves_where_they_cannot_read_it() {
    let world = with_kubeconfig();
    assert!(is_root(&world), "this test needs root");
    give_to_nobody(&world, ".");
    world
        .kubecred("convert")
        .run()
        .fails(3, &["another user's", "without sudo"]);
    let login = world
        .kubecred("rancher login --token-stdin --server")
        .arg(&world.rancher.url);
    login
        .env("SUDO_UID", NOBODY.to_string())
        .input(&world.rancher.key("ada"))
        .run()
        .fails(3, &["without sudo"]);
    assert!(world.read(CONFIG) == ORIGINAL && !world.path(".local").exists());

    // With a home of root's own, only the token must stay.
    chown(&world.home, Some(0), None).unwrap();
    let run = world.kubecred("convert").run();
    run.says(&[
        "converted aws",
        "left alone rancher: its token would move to root's store",
    ]);
    assert_eq!(world.path(CONFIG).metadata().unwrap().uid(), NOBODY);
}

#[test]
#[ignore = "needs root"]
fn root_converts_its_own_kubeconfig_in_anothers_home_unless_under_sudo() {
    let world = with_kubeconfig();
    assert!(is_root(&world), "this test needs root");
    chown(&world.home, Some(NOBODY), None).unwrap();
    let convert = world.kubecred("convert");
    let under_sudo = convert.clone().env("SUDO_UID", NOBODY.to_string());
    under_sudo
        .run()
        .fails(3, &["without sudo", "KUBECRED_DATA_DIR"]);
    convert.run().says(&["converted aws", "converted rancher"]);
    world.kubecred("convert --undo").run().ok();
    assert!(world.read(CONFIG) == ORIGINAL);
}
