//! A writer that is killed leaves a temporary file with secrets, which the next one removes.

use std::fs::File;
use std::path::Path;

use kubecred_lab::azure::TENANT;
use kubecred_lab::{Cmd, World};

use crate::world;

/// With no room for any file, the system ends the command at its first write.
#[cfg(unix)]
fn kill_while_writing(command: &Cmd) {
    let script = r#"ulimit -c 0; ulimit -f 0; exec "$@""#;
    let limited = command.clone().wrapped_in("/bin/sh", &["-c", script, "sh"]);
    assert_eq!(limited.run().code, None);
}

fn hidden_files(directory: &Path) -> usize {
    let names = directory.read_dir().unwrap();
    names
        .filter(|it| it.as_ref().unwrap().file_name().as_encoded_bytes()[0] == b'.')
        .count()
}

fn rancher_login(world: &World) -> Cmd {
    let login = world.kubecred("rancher login --token-stdin --server");
    login
        .arg(&world.rancher.url)
        .input(&world.rancher.key("ada"))
}

#[cfg(unix)]
#[test]
fn a_killed_rancher_login_leaves_nothing_after_the_next_login_or_logout() {
    let world = world();
    let (login, logout) = (rancher_login(&world), world.kubecred("rancher logout"));
    for (next, code) in [(&logout, 3), (&login, 0), (&logout, 0)] {
        kill_while_writing(&login);
        // The name that the first release gave its temporary files.
        world.write(".local/share/kubecred/.tmpAb12Cd", "marker-key");
        assert_eq!(hidden_files(&world.data()), 2);
        assert_eq!(next.run().code, Some(code));
        assert_eq!(hidden_files(&world.data()), 0);
    }
}

#[test]
fn entras_leftovers_go_at_the_next_sign_in_or_logout() {
    let world = world();
    let leave_some = || {
        for name in [".tmpAb12Cd", ".ab.json.Ab12Cd.kubecred-tmp"] {
            world.write(&format!(".local/share/kubecred/entra/{name}"), "marker");
        }
    };
    leave_some();
    world.kubecred("aks logout").run().ok();
    assert_eq!(hidden_files(&world.data().join("entra")), 0);

    leave_some();
    world.entra.approve_as("ada@lab.test");
    let sign_in = world.kubecred("aks --login devicecode --tenant-id");
    sign_in.arg(TENANT).in_a_terminal().finish().token();
    assert_eq!(hidden_files(&world.data().join("entra")), 0);
}

#[cfg(unix)]
#[test]
fn beside_an_aws_sign_in_only_kubecreds_own_leftover_is_removed() {
    let world = world();
    crate::eks_sources::configure_sso(&world);
    let refresh =
        world.kubecred("eks --cluster-name lab --region eu-west-1 --profile admin --no-cache");
    let folder = world.path(".aws/sso/cache");
    world.aws_sso_login("corp", "dana", -5);
    kill_while_writing(&refresh);
    let foreign = world.write(".aws/sso/cache/.tmpAb12Cd", "");
    assert_eq!(hidden_files(&folder), 2);

    world.aws_sso_login("corp", "dana", -5);
    refresh.run().token();
    assert_eq!((hidden_files(&folder), foreign.exists()), (1, true));
}

#[test]
fn a_write_that_is_under_way_is_left_alone() {
    let world = world();
    let lock = world.write(".local/share/kubecred/password-key.json.kubecred-lock", "");
    let lock = File::open(lock).unwrap();
    lock.lock().unwrap();
    let temporary = world.write(".local/share/kubecred/.tmpAb12Cd", "");
    rancher_login(&world).run().ok();
    assert!(temporary.exists());
}

#[cfg(unix)]
#[test]
fn a_killed_conversions_copy_of_the_kubeconfig_goes_at_the_next_one() {
    let world = crate::convert::with_kubeconfig();
    let convert = world.kubecred("convert");
    kill_while_writing(&convert);
    assert_eq!(hidden_files(&world.path(".kube")), 1);
    // Like kubectl's, the lock outlives a process that is killed.
    std::fs::remove_file(world.path(".kube/config.lock")).unwrap();
    convert.run().ok();
    assert_eq!(hidden_files(&world.path(".kube")), 0);
}
