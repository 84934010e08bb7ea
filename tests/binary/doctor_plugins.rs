//! How doctor runs plugins: one that is broken, one that asks, and many at once.

use kubecred_lab::server::Server;
use kubecred_lab::{World, azure};
#[cfg(unix)]
use kubecred_lab::{server::Fault, wait_until};
use serde_json::{Value, json};

use crate::doctor::{plugin, token, use_server, welcome};
use crate::world;

const CREDENTIAL: &str = r#"echo '{"apiVersion":"client.authentication.k8s.io/v1beta1","status":{"token":"marker-token"}}'"#;

#[test]
fn a_plugin_that_is_missing_blocked_or_broken_is_named() {
    let world = world();
    let server = Server::https(welcome);
    let doctor = world.kubecred("doctor --timeout 3s");
    let mut missing = plugin("nowhere", &[]);
    let hint = "brew install nowhere, or see https://example.com/how-to#install_plugin";
    missing["exec"]["installHint"] = hint.into();
    use_server(&world, &server, missing);
    doctor
        .report()
        .finds(&["error command-missing"])
        .says(&[hint]);

    use_server(
        &world,
        &server,
        plugin(
            &crate::native("../bin/plugin"),
            &["--client-secret", "marker-flag"],
        ),
    );
    for (script, words) in [
        (
            "echo \"no luck with $2\" >&2; exit 7",
            "no luck with [secret]",
        ),
        ("echo marker-token", "no ExecCredential"),
        (
            &CREDENTIAL.replace("v1beta1", "v1"),
            "but the stanza asks for",
        ),
        ("echo open the browser >&2; sleep 60", "open the browser"),
    ] {
        world.script("plugin", script);
        doctor
            .report()
            .finds(&["error plugin-failed"])
            .says(&[words]);
    }
    assert_eq!(server.count(), 0);

    world.script("plugin", &format!("touch ran; {CREDENTIAL}"));
    world.write(
        ".kube/kuberc",
        "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: aws}]",
    );
    doctor.report().finds(&["error plugin-blocked"]);
    assert!(!world.path("ran").exists());
    doctor.env("KUBERC", "off").report().finds(&[]);
}

/// A kubeconfig with a context of each name, for this server and user.
fn use_contexts(world: &World, contexts: &[(&str, &Server, Value)]) {
    let list = |kind: &str, pick: &dyn Fn(&str, &Server, &Value) -> Value| -> Value {
        let item = |(name, server, user): &(&str, &Server, Value)| json!({"name": name, kind: pick(name, server, user)});
        contexts.iter().map(item).collect()
    };
    let config = json!({
        "clusters": list("cluster", &|_, server, _| json!({"server": server.url})),
        "users": list("user", &|_, _, user| user.clone()),
        "contexts": list("context", &|name, _, _| json!({"cluster": name, "user": name})),
    });
    world.write(".kube/config", config.to_string());
}

#[cfg(unix)]
#[test]
fn all_contexts_are_checked_at_once_and_nobody_is_asked() {
    let world = world();
    let (alive, dead) = (Server::https(welcome), Server::https(welcome));
    dead.fail(Fault::Hang);
    // Each plugin waits for the other to start, so this passes only if they run in parallel.
    world.script(
        "meet",
        &format!("touch $1; until [ -e $2 ]; do sleep 0.1; done; {CREDENTIAL}"),
    );
    world.script("ask", "stty -echo </dev/tty; echo Password: >/dev/tty");
    let password = [
        "rancher",
        "--server",
        &world.rancher.url,
        "--username",
        "ada",
    ];
    use_contexts(
        &world,
        &[
            ("a-dead", &dead, token()),
            ("b-asks", &alive, plugin("ask", &[])),
            ("c-asks", &alive, plugin("kubecred", &password)),
            ("d-meets", &alive, plugin("meet", &["d", "e"])),
            ("e-meets", &alive, plugin("meet", &["e", "d"])),
        ],
    );
    let doctor = world
        .kubecred("doctor --all --timeout 4s")
        .env("TERM", "xterm");
    let mut terminal = doctor
        .wrapped_in("/bin/sh", &["-c", "\"$@\" 2>/dev/tty", "sh"])
        .in_a_terminal();
    let run = terminal.wait_for("checking contexts").finish();
    assert!(!terminal.screen().contains("assword") && terminal.echoes());
    let rows: Vec<_> = (run
        .stdout
        .lines()
        .skip_while(|line| !line.starts_with("CONTEXT"))
        .skip(1))
    .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
    .collect();
    assert_eq!(
        rows,
        [
            "a-dead error - - server-unreachable",
            "b-asks error - - plugin-failed",
            "c-asks error - - plugin-failed",
            "d-meets ok ada -",
            "e-meets ok ada -",
            "",
            "3 errors, no warnings"
        ],
        "{run:#?}"
    );
    run.says(&["RANCHER_PASSWORD"]);
    let some = world
        .kubecred("doctor --context c-asks --context d-meets")
        .report();
    some.finds(&["error plugin-failed"]).says(&["d-meets"]);
}

#[cfg(unix)]
#[test]
fn ending_one_plugin_spares_the_others_and_ctrl_c_ends_all() {
    let world = world();
    let server = Server::https(welcome);
    let wait = "until [ -e go ]; do sleep 0.1; done";
    // Its parent ends at once, so on Linux kubecred adopts it.
    let helper = format!("sh -c 'echo $$ >helper.pid; {wait}'");
    world.script(
        "flood",
        "until [ -s helper.pid ]; do sleep 0.1; done; echo $$ >flood.pid; yes; sleep 600",
    );
    world.script(
        "slow",
        &format!("({helper} &); echo $$ >slow.pid; {wait}; {CREDENTIAL}"),
    );
    use_contexts(
        &world,
        &[
            ("flood", &server, plugin("flood", &[])),
            ("slow", &server, plugin("slow", &[])),
        ],
    );
    let doctor = world.kubecred("doctor --all");
    let running = doctor.start();
    let is_alive = |plugin: &str| {
        let probe = format!("kill -0 $(cat {plugin}.pid)");
        world.command("/bin/sh").args(["-c", &probe]).run().code == Some(0)
    };
    wait_until("doctor kills the flooding plugin", || {
        world.read("flood.pid").ends_with('\n') && !is_alive("flood")
    });
    let state = world
        .command("/bin/sh")
        .args(["-c", "ps -o stat= -p $(cat helper.pid)"])
        .run();
    assert!(is_alive("slow") && !state.ok().contains('Z'));
    let go = world.write("go", "");
    running.finish().says(&["limit of 8 MiB", "1 error,"]);

    [go, world.path("slow.pid")]
        .iter()
        .try_for_each(std::fs::remove_file)
        .unwrap();
    let mut terminal = doctor.in_a_terminal();
    wait_until("the plugin starts", || {
        world.read("slow.pid").ends_with('\n')
    });
    assert_eq!(terminal.type_in("\u{3}").finish().code, None);
    assert!(!is_alive("slow"));
}

#[test]
fn a_person_sees_what_a_slow_plugin_says_and_can_answer_it() {
    let world = world();
    let server = Server::https(welcome);
    world.script(
        "plugin",
        &format!("echo Your code? >&2; read code; [ $code = 42 ] && {CREDENTIAL}"),
    );
    use_server(&world, &server, plugin("plugin", &[]));
    let mut terminal = world.kubecred("doctor").in_a_terminal();
    assert!(
        terminal
            .wait_for("Your code?")
            .type_in("42\n")
            .finish()
            .ok()
            .contains("ada")
    );
}

#[test]
fn a_stanzas_variable_beats_the_shells_as_it_does_for_kubectl() {
    let world = world();
    let server = Server::https(welcome);
    world.script(
        "plugin",
        &format!("echo $WHO $KUBERNETES_EXEC_INFO >seen; {CREDENTIAL}"),
    );
    let mut user = plugin("plugin", &[]);
    user["exec"]["env"] =
        json!([{"name": "WHO", "value": "first"}, {"name": "WHO", "value": "last"}]);
    use_server(&world, &server, user);
    let shell = [("WHO", "shell"), ("KUBERNETES_EXEC_INFO", "stale")];
    world.kubecred("doctor").envs(shell).report().finds(&[]);
    assert!(world.read("seen").starts_with("last {"));
}

#[test]
fn all_says_a_shared_cause_once_and_shows_the_time_left() {
    let world = world();
    let alive = Server::https(welcome);
    let [down, down_too] = [(); 2].map(|()| Server::https(welcome));
    world.script("expired", "echo the session has expired >&2; exit 1");
    let jwt = |seconds| json!({"token": azure::access_token(azure::APP, azure::TENANT, azure::AKS_SERVER, seconds)});
    let names: Vec<_> = (10..35).map(|number| format!("fleet-{number}")).collect();
    let mut contexts: Vec<_> = (names.iter())
        .map(|name| (&**name, &alive, plugin("expired", &[])))
        .collect();
    contexts.extend([
        ("down", &down, jwt(-60)),
        ("down-too", &down_too, token()),
        ("lone", &alive, plugin("absent", &[])),
        ("sound", &alive, jwt(2 * 3600 + 330)),
    ]);
    use_contexts(&world, &contexts);
    // These two are reached through the lab's proxy, which is down.
    let config = [&down, &down_too]
        .iter()
        .fold(world.read(".kube/config"), |config, it| {
            config.replace(&it.url, &format!("https://cluster-{}.test", it.port))
        });
    world.write(".kube/config", config);

    let doctor = world.kubecred("doctor --all");
    let run = doctor.run();
    for once in [
        "the session has expired",
        "error[server-unreachable]",
        "context lone",
    ] {
        assert_eq!(
            run.stdout.matches(once).count(),
            1,
            "{once}: {}",
            run.stdout
        );
    }
    run.says(&[
        "contexts fleet-10, fleet-11,",
        "fleet-29 and 5 more\n",
        "contexts down, down-too\n",
        "28 errors",
    ]);
    let row = |name| run.stdout.lines().find(|it| it.starts_with(name)).unwrap();
    assert!(row("sound").contains("2h 5m") && row("down ").contains("expired"));
    // Scripts still get each context's own finding.
    assert_eq!(doctor.report().0["findings"].as_array().unwrap().len(), 28);
}
