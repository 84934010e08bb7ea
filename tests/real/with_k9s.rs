//! k9s draws on the terminal that its plugin would prompt on, and hands it that as stderr too.

use kubecred_lab::azure::TENANT;
use kubecred_lab::cluster::Cluster;

use crate::{exec_user, world, write_kubeconfig};

#[test]
#[ignore = "needs k9s and an API server"]
fn an_ended_sign_in_leaves_the_screen_alone_and_a_login_mends_it() {
    let world = world();
    let user = exec_user(&format!("aks --login devicecode --tenant-id {TENANT}"));
    write_kubeconfig(&world, &Cluster::shared().url, user);
    // By default k9s quits a few seconds after its first failed connection check.
    let settings = "k9s: {skipLatestRevCheck: true, maxConnRetry: 100}";
    world.write("k9s/config.yaml", settings);
    let login = || {
        let command = world.kubecred("login --device-code");
        command.in_a_terminal().finish().says(&["signed in"]);
    };
    world.entra.approve_as("ada@lab.test");
    world.entra.set_lifetime(8);
    login();

    let script = r#"stty rows 40 cols 160; exec "$@" >/dev/tty 2>&1"#;
    let mut k9s = (world.program("k9s", "--command ns --logFile k9s.log"))
        .env("K9S_CONFIG_DIR", world.path("k9s"))
        .env("TERM", "xterm")
        .wrapped_in("sh", &["-c", script, "sh"])
        .in_a_terminal();
    k9s.wait_for("kube-public");
    world.entra.revoke_sign_ins();
    k9s.wait_for("Toast");
    k9s.type_in("?").wait_for("NAVIGATION").type_in("\x1b");
    assert_eq!(world.entra.sign_ins(), 1);

    login();
    k9s.wait_for("connectivity");
    k9s.type_in(":cm kube-system\r");
    k9s.wait_for("extension-apiserver-authentication");
    let screen = k9s.screen();
    assert!(!screen.contains("kubecred: ") && !screen.contains("hint: "));
}
