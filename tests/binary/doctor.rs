//! doctor for contexts, against servers that misbehave.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::{Ca, LAB_CA};
use kubecred_lab::server::{Request, Response, Server};
use kubecred_lab::{World, aws};
use serde_json::{Value, json};

use crate::world;

const VERSION: &str = "client.authentication.k8s.io/v1beta1";
/// Lets everybody in as `ada`, who may do everything.
pub(crate) fn welcome(_: &Request) -> Response {
    Response::json(
        201,
        json!({"status": {"allowed": true, "userInfo": {"username": "ada"}}}),
    )
}

pub(crate) fn use_server(world: &World, server: &Server, user: Value) {
    world.write(
        ".kube/config",
        kubeconfig(&server.url, &LAB_CA, user).to_string(),
    );
}

pub(crate) fn plugin(command: &str, args: &[&str]) -> Value {
    json!({"exec": {"apiVersion": VERSION, "command": command, "args": args}})
}

pub(crate) fn token() -> Value {
    json!({"token": "marker-token"})
}

#[test]
fn a_server_that_fails_verification_is_sent_nothing() {
    let world = world();
    let server = Server::https_as(&Ca::new("other CA").issue("server"), welcome);
    use_server(&world, &server, token());
    world
        .kubecred("doctor")
        .report()
        .finds(&["error ca-mismatch"])
        .says(&["CN=other CA", "CN=lab CA"]);
    assert_eq!(server.count(), 0);

    let mut config = kubeconfig(&server.url, &LAB_CA, token());
    config["clusters"][0]["cluster"] =
        json!({"server": server.url, "insecure-skip-tls-verify": true});
    world.write(".kube/config", config.to_string());
    assert_eq!(
        world
            .kubecred("doctor")
            .report()
            .finds(&["warning tls-unverified"])
            .user(),
        "ada"
    );
}

#[test]
fn a_certificate_that_is_its_own_listed_authority_is_trusted() {
    let world = world();
    let leaf = Ca::new("unlisted CA").issue("server");
    let server = Server::https_as(&leaf, welcome);
    let mut config = kubeconfig(&server.url, &LAB_CA, token());
    config["clusters"][0]["cluster"] =
        json!({"server": server.url, "certificate-authority": "server.pem"});
    world.write(".kube/server.pem", leaf.certificate);
    world.write(".kube/config", config.to_string());
    world.kubecred("doctor").report().finds(&[]);
}

#[test]
fn plain_http_gets_no_credential() {
    let world = world();
    let server = Server::http(welcome);
    use_server(&world, &server, token());
    world.kubecred("doctor").report().finds(&[]);
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.bearer().is_none())
    );

    world.write(
        ".kube/config",
        kubeconfig("http://lab.test", &LAB_CA, token()).to_string(),
    );
    world
        .kubecred("doctor")
        .report()
        .finds(&["error anonymous"])
        .says(&["--server=https://lab.test"]);
}

#[test]
fn older_servers_are_asked_in_their_own_ways() {
    let world = world();
    let not_found = || Response::json(404, json!({"kind": "Status"}));
    let forbidden = r#"User "bo" cannot create resource "selfsubjectreviews" in API group"#;
    for (expected, served) in [
        ("ada", "v1beta1/selfsubjectreviews"),
        ("ada", "v1alpha1/selfsubjectreviews"),
        ("bo", "forbid"),
        ("root", "tokenreviews"),
    ] {
        let server = Server::https(move |request| match request.path.as_str() {
            path if path.contains("/authorization.") => welcome(request),
            _ if served == "forbid" => Response::json(403, json!({"message": forbidden})),
            path if !path.ends_with(served) => not_found(),
            _ if served == "tokenreviews" => {
                Response::json(201, json!({"status": {"user": {"username": "root"}}}))
            }
            _ => welcome(request),
        });
        use_server(&world, &server, token());
        assert_eq!(
            world.kubecred("doctor").report().finds(&[]).user(),
            expected
        );
    }
}

#[test]
fn clock_skew_is_an_error_once_it_makes_the_token_invalid() {
    let world = world();
    for (minutes, status, findings) in [
        (0, 201, &[][..]),
        (5, 201, &["warning clock-skew"]),
        (-20, 401, &["error clock-skew"]),
        (20, 401, &["error clock-skew"]),
        (2, 401, &["error token-rejected", "warning clock-skew"]),
    ] {
        let server = Server::https(move |request| {
            let date = chrono::Utc::now() + chrono::TimeDelta::minutes(minutes);
            Response {
                status,
                ..welcome(request)
            }
            .with("date", &date.to_rfc2822())
        });
        use_server(
            &world,
            &server,
            plugin(
                "kubecred",
                &["eks", "--cluster-name=lab", "--region=eu-west-1"],
            ),
        );
        world
            .kubecred("doctor")
            .envs(aws::user("alice").variables())
            .report()
            .finds(findings);
    }
}

#[test]
fn each_static_credential_switches_exec_off() {
    let world = world();
    let server = Server::https(welcome);
    world.script("plugin", "touch ran");
    world.write(".kube/token", "marker-from-file\r\n");
    for (key, value, sent) in [
        ("token", "marker-token", "Bearer marker-token"),
        ("tokenFile", "token", "Bearer marker-from-file"),
        ("username", "ada", "Basic YWRhOg=="),
    ] {
        let mut user = plugin("plugin", &[]);
        user[key] = value.into();
        use_server(&world, &server, user);
        world
            .kubecred("doctor")
            .report()
            .finds(&["error exec-shadowed"])
            .says(&[&format!("unset users.lab.{key}")]);
        assert_eq!(server.last().header("authorization"), Some(sent));
    }
    assert!(!world.path("ran").exists());
}

#[test]
fn the_last_failure_is_shown_and_kept_even_without_a_kubeconfig() {
    let world = world();
    world
        .kubecred("eks --cluster-name lab --profile gone")
        .run()
        .fails(3, &[]);
    let server = Server::https(welcome);
    let doctor = (world.kubecred("doctor"))
        .envs([
            ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
            ("KUBERNETES_MASTER", &server.url),
        ])
        .env("KUBERNETES_SERVICE_PORT", server.port.to_string());
    doctor.report().finds(&["error kubeconfig-invalid"]);
    doctor
        .run()
        .says(&["last failure", "`kubecred eks` exited 3", "\"gone\""]);
    assert_eq!(server.count(), 0);

    use_server(&world, &server, plugin("kubecred", &["rancher"]));
    assert_eq!(
        doctor.report().finds(&["error plugin-failed"]).0["last_failure"]["command"],
        "eks"
    );
    doctor
        .clone()
        .line("--context absent")
        .run()
        .fails(3, &["absent"]);
    doctor
        .line("--all --terraform .")
        .run()
        .fails(2, &["cannot be used with"]);
}

#[cfg(unix)]
#[test]
fn colour_is_only_for_terminals_and_escapes_in_input_are_removed() {
    let world = world();
    let nasty = "\u{1b}]0;title\u{7}\u{9b}2J\nrm -rf";
    let server = Server::https(move |request| {
        Response::text(418, format!("{nasty} {}", request.bearer().unwrap()))
    });
    let config = kubeconfig(
        &server.url,
        &LAB_CA,
        json!({"token": "marker-token", "exec": {"command": nasty}}),
    );
    world.write(
        ".kube/config",
        config
            .to_string()
            .replace("\"lab\"", &json!(nasty).to_string())
            .replace('\u{9b}', "\\u009b"),
    );
    let doctor = world.kubecred("doctor");
    let fix = doctor
        .report()
        .finds(&[
            "error api-version",
            "error exec-shadowed",
            "error server-unreachable",
        ])
        .fix();
    assert!(!fix.contains("\nrm"));
    for text in [
        doctor.run().stdout,
        doctor.clone().line("--all").run().stdout,
    ] {
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?}"
        );
    }

    let screen = |doctor: kubecred_lab::Cmd| {
        let mut terminal = doctor
            .wrapped_in("/bin/sh", &["-c", "\"$@\" >/dev/tty", "sh"])
            .in_a_terminal();
        terminal.wait_for("3 errors").screen()
    };
    assert!(screen(doctor.clone()).contains("\u{1b}[31m"));
    assert!(!screen(doctor.env("NO_COLOR", "1")).contains('\u{1b}'));
}

#[test]
#[rustfmt::skip]
fn what_kubectl_cannot_load_is_named_with_its_line_wherever_it_is() {
    let world = world();
    let server = Server::https(welcome);
    use_server(&world, &server, token());
    let doctor = world.kubecred("doctor").env_list("KUBECONFIG", &[".kube/config", "other"]);
    for (text, words) in [
        ("users:\n- name: it\n  user: {token: 12345}", "other: at line 3, users[0].user.token is a number"),
        ("contexts:\n- name: no", "contexts[0].name is a boolean"),
        ("clusters: {name: it}", "clusters is a mapping, and not a list"),
        ("clusters: [{cluster: {insecure-skip-tls-verify: 'true'}}]", "without quotes"),
        ("users: [{user: {client-key-data: marker-key}}]", "not base64"),
        ("kind: Secret", "kind is not Config"),
        ("kind: 'Config'\n\t\n", "a tab"),
    ] {
        world.write("other", text);
        doctor.report().finds(&["error kubeconfig-invalid"]).says(&[words]);
    }
    assert_eq!(server.count(), 0);
}

#[test]
fn a_near_miss_in_the_kubeconfig_is_named_beside_what_is_missing() {
    let world = world();
    let server = Server::https(|_| Response::json(401, json!({})));
    let doctor = world.kubecred("doctor");
    let mut config = kubeconfig(&server.url, &LAB_CA, Value::Null);
    config["users"][0]["token"] = "marker-token".into();
    world.write(".kube/config", config.to_string());
    let findings = ["error anonymous", "warning setting-invalid"];
    doctor.report().finds(&findings).says(&["user.token"]);

    config["users"][0]["name"] = "Lab".into();
    world.write(".kube/config", config.to_string());
    doctor.report().says(&["write `user: Lab`"]);
    let run = doctor.line("--context LAB").run();
    run.fails(3, &["did you mean \"lab\"?"]);
}
