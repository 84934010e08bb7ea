//! `@kubernetes/client-node`, which sets no `KUBERNETES_EXEC_INFO` and takes no notice of a 401.

use kubecred_lab::azure::TENANT;
use kubecred_lab::cluster::Cluster;
use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{Cmd, World, programs, wait_until};
use serde_json::json;

use crate::{exec_user, routes, world, write_kubeconfig};

/// `whoami` prints the user, or why the request failed.
const PRELUDE: &str = "
import { existsSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
const k8s = createRequire(`${process.execPath}/../../lib/`)('@kubernetes/client-node');
const config = new k8s.KubeConfig();
config.loadFromDefault();
const api = config.makeApiClient(k8s.AuthenticationV1Api);
const whoami = () => api.createSelfSubjectReview({ body: {} }).then(
  (review) => console.log(review.status.userInfo.username),
  (error) => console.log(error.code ?? error.message.trim()));
";

pub(crate) fn npm_client(world: &World, script: &str) -> Cmd {
    let program = world.write("client.mjs", format!("{PRELUDE}{script}"));
    world.command(programs::find("node")).arg(program)
}

/// Writes a kubeconfig whose plugin notes each of its runs in the file `runs`.
fn count_runs(world: &World, server: &str, args: &str) {
    let script = r#"echo "run$KUBERNETES_EXEC_INFO" >>"$HOME/runs"; exec kubecred "$@""#;
    let mut user = exec_user(args);
    user["exec"]["command"] = json!(world.script("counted", script));
    user["exec"]["apiVersion"] = "client.authentication.k8s.io/v1".into();
    user["exec"]["interactiveMode"] = "Never".into();
    write_kubeconfig(world, server, user);
    world.write("runs", "");
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn each_provider_arrives_as_its_user_with_one_run_for_many_requests() {
    let world = world();
    for route in routes(&world) {
        count_runs(&world, &route.server, &route.args);
        let client = npm_client(&world, "for (const _ of [1, 2, 3]) await whoami()");
        let run = client.envs(route.variables).run();
        assert_eq!(run.ok(), format!("{}\n", route.user).repeat(3));
        assert_eq!(world.read("runs"), "run\n", "{}", route.provider);
    }
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn an_expired_token_is_replaced() {
    let world = world();
    let [_, aks, ..] = routes(&world);
    count_runs(&world, &aks.server, &aks.args);
    world.entra.set_lifetime(8);
    let client = npm_client(&world, "await whoami(); await sleep(8000); await whoami()");
    let run = client.envs(aks.variables).run();
    assert_eq!(run.ok(), format!("{}\n", aks.user).repeat(2));
    assert_eq!(world.read("runs"), "run\nrun\n");
    assert_eq!(world.entra.count(), 2);
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn a_rejected_token_stays_until_it_is_refreshed() {
    let world = world();
    let [_, aks, ..] = routes(&world);
    count_runs(&world, &aks.server, &aks.args);
    let revoked = json!({"access_token": "revoked", "expires_in": 3599});
    (world.entra).fail_once(Fault::Reply(Response::json(200, revoked)));
    let client = npm_client(&world, "await whoami(); await whoami()").envs(aks.variables.clone());
    for runs in ["run\n", "run\nrun\n"] {
        assert_eq!(client.run().ok(), "401\n401\n");
        assert_eq!(world.read("runs"), runs);
    }
    let refresh = world.kubecred(&aks.args).arg("--refresh");
    refresh.envs(aks.variables).run().token();
    assert_eq!(client.run().ok(), format!("{}\n", aks.user).repeat(2));
}

fn use_a_device_code(world: &World) {
    let user = exec_user(&format!("aks --login devicecode --tenant-id {TENANT}"));
    write_kubeconfig(world, &Cluster::shared().url, user);
    world.entra.approve_as("ada@lab.test");
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn in_a_terminal_the_sign_in_is_shown_there() {
    let world = world();
    use_a_device_code(&world);
    let mut terminal = npm_client(&world, "await whoami()").in_a_terminal();
    assert_eq!(terminal.finish().ok(), "ada@lab.test\n");
    terminal.wait_for("code");
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn without_a_terminal_the_error_names_the_login_that_mends_the_running_program() {
    let world = world();
    use_a_device_code(&world);
    let script = "await whoami(); writeFileSync('failed', '');
                  while (!existsSync('signed-in')) await sleep(50);
                  await whoami()";
    let client = npm_client(&world, script).start();
    wait_until("a request fails", || world.path("failed").exists());
    let login = world.kubecred("login --context lab");
    login.in_a_terminal().finish().ok();
    world.write("signed-in", "");
    let run = client.finish();
    run.says(&["kubecred: ", "\nhint: run `kubecred login --context lab`"]);
    assert!(run.ok().ends_with("\nada@lab.test\n"), "{run:#?}");
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn a_stored_rancher_key_is_found_only_with_server() {
    let world = world();
    let rancher = &world.rancher;
    rancher.attach(Cluster::shared());
    let login = world.kubecred("rancher login --token-stdin --server");
    login
        .arg(&rancher.url)
        .input(&rancher.key("ada"))
        .run()
        .ok();
    let run_with = |args: &str| {
        let mut user = exec_user(args);
        user["exec"]["provideClusterInfo"] = true.into();
        write_kubeconfig(&world, &rancher.proxy_url(), user);
        npm_client(&world, "await whoami()").run()
    };
    run_with("rancher").says(&["hint: pass --server", "the npm client"]);
    let named = run_with(&format!("rancher --server {}", rancher.url));
    assert_eq!(named.ok(), "ada\n");
}

#[test]
#[ignore = "needs the npm client and an API server"]
fn a_user_without_arguments_is_an_error_and_no_token() {
    let world = world();
    let mut user = exec_user("");
    user["exec"].as_object_mut().unwrap().remove("args");
    write_kubeconfig(&world, &Cluster::shared().url, user);
    (npm_client(&world, "await whoami()").run()).says(&["no command was given"]);
}
