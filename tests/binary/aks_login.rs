//! `kubecred aks login` and `aks list`, and the ways in which a sign-in can fail.

use std::net::TcpListener;

use kubecred_lab::azure::{self, AKS_SERVER, APP, Entra, TENANT};
use kubecred_lab::server::Fault;
#[cfg(unix)]
use kubecred_lab::wait_until;
use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::aks_people::{ADA, BO, browser, device, get, visit_last_tab};
use crate::sign_in::{self, running};
use crate::{azure_identity, with_variable, world};

/// Without a display, so it shows a code, on stderr if there is no terminal.
pub(crate) fn login(world: &World) -> Cmd {
    let command = world.kubecred("aks login --tenant-id").arg(TENANT);
    command.env("CI", "true").env("KUBECRED_PROMPT", "always")
}

fn login_in_a_browser(world: &World) -> Cmd {
    let mut command = login(world);
    command.vars = browser(world).vars;
    command
}

/// Signs Ada in, lets Bo's login fail, and checks that Ada's sign-in is as it was.
fn ada_outlasts(failing_login: impl FnOnce(&World)) {
    let world = world();
    world.entra.approve_as(ADA);
    login(&world).run().ok();
    let stored = || {
        let files = world.data().join("entra").read_dir().unwrap();
        let contents = files.map(|file| std::fs::read(file.unwrap().path()).unwrap());
        contents.filter(|it| !it.is_empty()).collect::<Vec<_>>()
    };
    let before = stored();
    world.entra.approve_as(BO);
    failing_login(&world);
    assert_eq!(stored(), before);
    assert_eq!(azure_identity(&device(&world)), ADA);
}

#[test]
fn a_login_uses_the_browser_or_a_code_and_serves_both_modes() {
    let world = world();
    world.entra.approve_as(ADA);
    let running = login_in_a_browser(&world).start();
    let page = get(&visit_last_tab(&world, 1));
    assert!(String::from_utf8_lossy(&page.body).contains("You can close this tab"));
    assert_eq!(
        running.finish().ok(),
        format!("signed in {ADA} to tenant {TENANT}\n")
    );
    assert_eq!(azure_identity(&device(&world)), ADA);

    world.entra.approve_as(BO);
    let with_a_code = login_in_a_browser(&world).line("--device-code --prompt always");
    with_a_code
        .run()
        .says(&["enter the code LABC0DE", "signed in bo@"]);
    for command in [device(&world), browser(&world)] {
        assert_eq!(azure_identity(&command), BO);
    }
    assert_eq!(world.read("tabs").lines().count(), 1);

    for prompt in ["--prompt auto", "--prompt never"] {
        login(&world)
            .line(prompt)
            .run()
            .fails(5, &["in a terminal"]);
    }
    world.kubecred("aks login").run().fails(2, &["--tenant-id"]);
}

#[cfg(unix)]
#[test]
fn the_hinted_login_makes_the_call_work() {
    let world = world();
    world.entra.approve_as(ADA);
    let kubelogin = format!("get-token --server-id {AKS_SERVER} -t {TENANT} --authority-host");
    let kubelogin = world.kubecred(&kubelogin).arg(&world.entra.url);
    for call in [
        device(&world).args(["--login-hint", ADA]),
        device(&world).line("--legacy"),
        kubelogin.clone().args(["--cache-dir", "~/my cache"]),
        kubelogin,
    ] {
        let run = call.run();
        run.fails(5, &["kubecred aks login"]);
        let (_, hinted) = run.stderr.rsplit_once("in a terminal: ").unwrap();
        let shell = world.command("sh").env("CI", "true");
        let shell = shell.env("KUBECRED_PROMPT", "always");
        shell.args(["-c", hinted]).run().ok();
        call.run().token();
    }
}

#[test]
fn auto_asks_for_a_login_when_a_sign_in_has_ended() {
    let world = world();
    world.entra.approve_as(ADA);
    login(&world).run().ok();
    world.entra.revoke_sign_ins();
    let auto = world.kubecred("aks --tenant-id").arg(TENANT);
    for _ in 0..2 {
        auto.run().fails(5, &["kubecred aks login"]);
    }
}

#[test]
fn list_shows_each_account_and_no_secret() {
    let world = world();
    world
        .kubecred("aks list")
        .run()
        .says(&["nobody is signed in"]);
    world.entra.approve_as(ADA);
    login(&world).run().ok();
    world.entra.approve_as(BO);
    login(&world).args(["--login-hint", BO]).run().ok();

    let list = world.kubecred("aks list -o json").run().json();
    let id = list["sign_ins"][0]["id"].as_str().unwrap();
    assert!(id.starts_with(&format!("aks:tenant/{TENANT}+")), "{id}");
    assert_eq!(
        list,
        json!({"sign_ins": [
            {"id": id, "tenant": TENANT, "account": ADA, "default": true},
            {"id": format!("{id}/{BO}"), "tenant": TENANT, "account": BO, "default": false},
        ]})
    );
    let text = world.kubecred("aks list").run();
    assert!(
        !text
            .says(&["DEFAULT", ADA, BO, id])
            .stdout
            .contains("marker")
    );
}

/// Writes a kubeconfig with a context for each name and its arguments.
fn write_contexts(world: &World, contexts: &[(&str, &str)]) {
    let users = (contexts.iter()).map(|(name, args)| (*name, running(&format!("kubecred {args}"))));
    sign_in::write_contexts(world, &users.collect::<Vec<_>>());
}

fn column(report: &Value, list: &str, field: &str) -> Vec<Value> {
    let rows = report[list].as_array().unwrap();
    rows.iter().map(|row| row[field].clone()).collect()
}

#[test]
fn one_login_serves_every_way_to_write_a_persons_context() {
    let world = world();
    let url = &world.entra.url;
    let kubelogin =
        format!("get-token --server-id {AKS_SERVER} -t {TENANT} --authority-host {url}");
    write_contexts(
        &world,
        &[
            ("auto", &format!("aks --tenant-id {TENANT}")),
            (
                "code",
                &format!("aks --login devicecode --tenant-id {TENANT}"),
            ),
            ("kubelogin", &kubelogin),
            (
                "tab",
                &format!("aks --login interactive --tenant-id {TENANT}"),
            ),
        ],
    );
    let status = || world.kubecred("status -o json").run().json();
    assert_eq!(
        column(&status(), "contexts", "state"),
        ["sign-in-needed"; 4]
    );

    world.entra.approve_as(ADA);
    let mut login_all = world.kubecred("login --all");
    login_all.vars = browser(&world).vars;
    let running = login_all.start();
    get(&visit_last_tab(&world, 1));
    running.finish().ok();
    login_all.run().says(&["already signed in", ADA]);
    assert_eq!(world.entra.sign_ins(), 1);

    let (report, list) = (status(), world.kubecred("aks list -o json").run().json());
    assert_eq!(column(&report, "contexts", "state"), ["ready"; 4]);
    assert_eq!(column(&report, "sign_ins", "account"), [ADA]);
    let [id, listed] = [&report, &list].map(|it| it["sign_ins"][0]["id"].as_str().unwrap());
    assert_eq!(id, listed);

    // No context uses this one.
    world.entra.approve_as(BO);
    login(&world).args(["--login-hint", BO]).run().ok();
    world.kubecred("logout").run().says(&["not revoked"]);
    assert_eq!(world.cache_entries().len(), 0);
    assert_eq!(
        azure_identity(&device(&world).args(["--login-hint", BO])),
        BO
    );
    world.kubecred("logout --all").run().says(&[BO]);
    world.kubecred("aks list").run().says(&["nobody"]);
    assert_eq!(world.cache_entries().len(), 0);
}

#[test]
fn the_other_modes_are_another_tools_sign_in_or_need_none() {
    let world = world();
    let modes = ["azd", "azurecli", "msi", "spn", "workloadidentity"];
    let args = modes.map(|mode| format!("aks --login {mode}"));
    let contexts: Vec<_> = modes
        .into_iter()
        .zip(args.iter().map(String::as_str))
        .collect();
    write_contexts(&world, &contexts);
    let run = |line| world.kubecred(line).envs(azure::app_variables(APP)).run();
    let states = || column(&run("status -o json").json(), "contexts", "state");
    assert_eq!(
        states(),
        ["unknown", "sign-in-needed", "unknown", "ready", "error"]
    );
    run("login --context azurecli").fails(5, &[&format!("`az login --tenant {TENANT}`")]);
    let elsewhere = world
        .kubecred("login --force")
        .env("AZD_CONFIG_DIR", "/my azd");
    elsewhere.run().fails(
        5,
        &[&format!(
            "`{}`",
            with_variable("AZD_CONFIG_DIR", "/my azd", "azd auth login")
        )],
    );

    world.install_fake_az(ADA);
    assert_eq!(states()[1], "unknown");
    assert_eq!((world.az_token_runs(), world.entra.count()), (0, 0));
    run("login --context azurecli").says(&["already signed in", ADA]);
    run("aks --login spn").token();
    run("logout --context azurecli").says(&["`az logout`"]);
    assert_eq!(world.cache_entries().len(), 1);
}

#[test]
fn a_wrong_state_is_reported_and_its_code_is_not_used() {
    ada_outlasts(|world| {
        let mut terminal = login_in_a_browser(world)
            .line("--timeout 3s")
            .in_a_terminal();
        let page = get(&visit_last_tab(world, 1).replace("state=", "state=x"));
        assert_eq!(page.status, 400);
        terminal.wait_for("its `state` is wrong");
        terminal.finish().fails(6, &["its `state` is wrong"]);
    });
}

#[test]
fn a_denied_or_expired_code_changes_nothing() {
    ada_outlasts(|world| {
        let running = login_in_a_browser(world).start();
        let back = visit_last_tab(world, 1);
        let expired = Entra::error("invalid_grant", 70_008, "The code has expired.");
        world.entra.fail_once(Fault::Reply(expired));
        get(&back);
        let run = running.finish();
        assert_eq!(run.says(&["has expired"]).code, Some(4));

        world
            .entra
            .fail_once(Fault::Delay(std::time::Duration::ZERO));
        let expired = Entra::error("expired_token", 70_019, "Too late.");
        world.entra.fail_once(Fault::Reply(expired));
        let run = login(world).in_a_terminal().finish();
        run.fails(4, &["code has expired; run the command again"]);

        world.entra.decline();
        let run = login(world).in_a_terminal().finish();
        run.fails(4, &["cancelled or declined"]);
        let mut terminal = login_in_a_browser(world).in_a_terminal();
        let page = get(&visit_last_tab(world, 2));
        assert!(String::from_utf8_lossy(&page.body).contains("The sign-in failed"));
        terminal.finish().fails(4, &["cancelled or declined"]);
    });
}

#[test]
fn a_port_that_is_busy_on_either_address_is_named() {
    ada_outlasts(|world| {
        // Some machines have no IPv6.
        for busy in ["127.0.0.1:0", "[::1]:0"]
            .into_iter()
            .flat_map(TcpListener::bind)
        {
            let port = busy.local_addr().unwrap().port();
            let command =
                login_in_a_browser(world).line(&format!("--redirect-url http://localhost:{port}"));
            command
                .run()
                .fails(3, &[&format!("port {port}"), "--device-code"]);
        }
        assert_eq!(world.read("tabs"), "");
    });
}

#[cfg(unix)]
#[test]
fn a_login_that_cannot_be_stored_fails() {
    ada_outlasts(|world| {
        let no_room = r#"(trap '' XFSZ; ulimit -f 0; "$@" 2>&1; echo "exit $?") | cat"#;
        let run = login(world).wrapped_in("sh", &["-c", no_room, "sh"]).run();
        run.says(&["cannot write", "the disk is not full", "exit 3"]);
    });
}

#[cfg(unix)]
#[test]
fn ctrl_c_says_that_nothing_was_changed() {
    let cancel = |terminal: &mut kubecred_lab::terminal::Terminal| {
        terminal
            .type_in("\x03")
            .wait_for("cancelled, and nothing was changed");
        // It dies of the signal, so a script that runs it stops too.
        assert_eq!(terminal.finish().code, None);
    };
    ada_outlasts(|world| {
        let mut terminal = login_in_a_browser(world).in_a_terminal();
        // An answer shows that the wait has begun.
        get(&visit_last_tab(world, 1).replace("state=", "state=x"));
        cancel(&mut terminal);
    });

    let world = world();
    let mut terminal = login(&world).in_a_terminal();
    wait_until("it polls", || !world.entra.token_requests().is_empty());
    cancel(&mut terminal);
}
