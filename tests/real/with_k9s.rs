//! k9s draws on the terminal that its plugin would prompt on, and hands it that as stderr too.

use kubecred_lab::azure::TENANT;
use kubecred_lab::cluster::Cluster;
use kubecred_lab::{Cmd, World};
use serde_json::json;

use crate::{exec_user, routes, world, write_kubeconfig};

/// k9s, on its list of namespaces.
fn k9s(world: &World) -> Cmd {
    // By default k9s quits a few seconds after its first failed connection check.
    let settings = "k9s: {skipLatestRevCheck: true, maxConnRetry: 100}";
    world.write("k9s/config.yaml", settings);
    let script = r#"stty rows 60 cols 160; exec "$@" >/dev/tty 2>&1"#;
    (world.program("k9s", "--command ns --logFile k9s.log"))
        .env("K9S_CONFIG_DIR", world.path("k9s"))
        .env("TERM", "xterm")
        .wrapped_in("sh", &["-c", script, "sh"])
}

#[test]
#[ignore = "needs k9s and an API server"]
fn k9s_shows_a_new_namespace_through_each_provider() {
    let world = world();
    // Only the API server knows this name, and it tells no anonymous client. It sorts first.
    let name = "a-namespace-for-k9s";
    let namespace = json!({"metadata": {"name": name}});
    let reply = Cluster::shared().as_admin("POST", "/api/v1/namespaces", &namespace);
    assert_eq!(reply.unwrap().status, 201);
    for route in routes(&world) {
        write_kubeconfig(&world, &route.server, exec_user(&route.args));
        let mut k9s = k9s(&world).envs(route.variables).in_a_terminal();
        k9s.wait_for(name);
    }
}

#[test]
#[ignore = "needs k9s and an API server"]
fn an_ended_sign_in_leaves_the_screen_alone_and_a_login_mends_it() {
    let world = world();
    let user = exec_user(&format!("aks --login devicecode --tenant-id {TENANT}"));
    write_kubeconfig(&world, &Cluster::shared().url, user);
    let login = || {
        let command = world.kubecred("login --device-code");
        command.in_a_terminal().finish().says(&["signed in"]);
    };
    world.entra.approve_as("ada@lab.test");
    world.entra.set_lifetime(8);
    login();

    let mut k9s = k9s(&world).in_a_terminal();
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
