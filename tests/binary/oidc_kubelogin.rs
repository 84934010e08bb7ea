//! The arguments of int128/kubelogin.

use std::net::TcpListener;
use std::time::Duration;

use kubecred_lab::cluster::free_ports;
use kubecred_lab::oidc::{CLIENT, CONFIDENTIAL, SECRET, password_of};
use kubecred_lab::{Cmd, World, claims_of, wait_until};
use serde_json::json;

use crate::aks_people::{get, visit_last_tab};
use crate::oidc::{claims, oidc};
use crate::oidc_people::{in_the_browser, last_authorization};
use crate::world;

pub(crate) fn get_token(world: &World, flags: &str) -> Cmd {
    let issuer = world.oidc.issuer();
    world.kubecred(&format!(
        "oidc-login get-token --oidc-issuer-url={issuer} --oidc-client-id={CLIENT} {flags}"
    ))
}

/// Flags for a port of its own, since kubelogin's redirect address is fixed.
pub(crate) fn own_port() -> String {
    let [port, ..] = free_ports();
    format!(
        "--listen-address=127.0.0.1:{port} --oidc-redirect-url=http://127.0.0.1:{port}/callback"
    )
}

/// The address that a terminal shows.
fn address_on(terminal: &mut kubecred_lab::terminal::Terminal) -> String {
    terminal
        .wait_for("sign in with your browser: ")
        .wait_for("\n");
    let screen = terminal.screen();
    screen
        .split_whitespace()
        .find(|it| it.contains("/authorize?"))
        .unwrap()
        .to_owned()
}

#[test]
fn the_browser_flow_sends_what_kubelogin_would() {
    let world = world();
    let command = get_token(&world, &own_port())
        .line("--oidc-extra-scope=email,groups --oidc-extra-scope offline_access -v1 --logtostderr")
        .line("--oidc-auth-request-extra-params=a=1,b=2 --oidc-auth-request-extra-params c=3,4")
        .line(
            "--oidc-request-header=X-Tenant=blue --open-url-after-authentication=https://lab.test",
        )
        .as_a_client();
    let run = in_the_browser(&world, &command);
    assert_eq!(claims_of(&run.token())["groups"], json!(["platform"]));
    let asked = last_authorization(&world);
    let sent = ["scope", "access_type", "a", "b", "c", "prompt"]
        .map(|it| asked.param(it).unwrap_or_default());
    assert_eq!(
        sent,
        [
            "email groups offline_access openid",
            "offline",
            "1",
            "2",
            "3,4",
            ""
        ]
    );
    for request in world
        .oidc
        .requests()
        .iter()
        .filter(|it| it.path != asked.path)
    {
        assert_eq!(request.header("x-tenant"), Some("blue"), "{}", request.path);
    }
    assert_ne!(command.line("--force-refresh").run().token(), run.token());
    assert_eq!(world.oidc.refreshes(), 1);
}

#[test]
fn both_spellings_and_the_native_command_share_a_sign_in() {
    let world = world();
    let command = get_token(&world, "--oidc-extra-scope=offline_access").line(&own_port());
    let token = in_the_browser(&world, &command).token();
    let mut as_kubelogin = command.clone();
    as_kubelogin.args.remove(0);
    let usual_directory = command
        .clone()
        .line("--token-cache-dir=~/.kube/cache/oidc-login/");
    for same in [as_kubelogin, usual_directory, oidc(&world, CLIENT, "")] {
        assert_eq!(same.run().token(), token);
    }
    // Its users keep a second account in another directory.
    command
        .clone()
        .line("--token-cache-dir=~/admin")
        .run()
        .fails(5, &[]);
    command.env("KUBECACHEDIR", "/admin").run().fails(5, &[]);
}

#[test]
fn a_relative_cache_directory_is_another_sign_in_in_each_working_directory() {
    let world = world();
    let command = get_token(&world, "--token-cache-dir=.tokens").line(&own_port());
    let token = in_the_browser(&world, &command).token();
    assert_eq!(command.run().token(), token);
    let mut elsewhere = command;
    elsewhere.directory = world.write("admin/README", "").parent().unwrap().into();
    elsewhere.run().fails(5, &[]);
}

#[test]
fn the_first_free_listen_address_is_the_redirects_port() {
    let world = world();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let ([port, ..], busy) = (free_ports(), taken.local_addr().unwrap().port());
    for (flags, host) in [
        (
            format!("--listen-address=127.0.0.1:{busy},localhost:{port}"),
            "localhost",
        ),
        (
            format!(
                "--listen-port={busy} --listen-port={port} --oidc-redirect-url-hostname=127.0.0.1"
            ),
            "127.0.0.1",
        ),
    ] {
        let mut terminal = get_token(&world, &flags)
            .line("--skip-open-browser")
            .in_a_terminal();
        let expected = format!("redirect_uri=http%3A%2F%2F{host}%3A{port}&");
        let address = address_on(&mut terminal);
        assert!(address.contains(&expected), "{address}");
    }
}

#[test]
fn pkce_follows_the_flag_and_the_discovery_document() {
    let world = world();
    world
        .oidc
        .set(|it| it.discovery = json!({"code_challenge_methods_supported": null}));
    for (flags, has_pkce) in [
        ("", false),
        ("--oidc-pkce-method=S256", true),
        ("--oidc-use-pkce", true),
        ("--oidc-pkce-method no", false),
    ] {
        let command = get_token(&world, flags).line(&own_port());
        in_the_browser(&world, &command.line("--token-cache-storage=none")).token();
        let asked = last_authorization(&world);
        assert_eq!(asked.param("code_challenge").is_some(), has_pkce, "{flags}");
        assert_eq!(asked.param("scope").unwrap(), "openid");
    }
    assert!(!world.data().join("oidc").exists() && world.cache_entries().is_empty());
}

#[test]
fn the_wait_for_the_browser_has_kubelogins_limit() {
    let world = world();
    let command = get_token(&world, "--authentication-timeout-sec=1").line(&own_port());
    world
        .on_a_desktop(command.clone())
        .run()
        .fails(6, &["time ran out"]);
}

#[test]
fn a_sign_in_that_outlasts_the_calls_own_timeout_is_finished_and_kept() {
    let world = world();
    let command = get_token(&world, "--authentication-timeout-sec=600").line(&own_port());
    let desktop = world.on_a_desktop(command.clone());
    let running = desktop.env("KUBECRED_TIMEOUT", "3s").start();
    let redirect = visit_last_tab(&world, 1);
    std::thread::sleep(Duration::from_secs(3));
    get(&redirect);
    assert_eq!(running.finish().token(), command.run().token());
}

#[test]
fn a_code_can_be_copied_from_the_browser() {
    let world = world();
    let mut terminal = get_token(&world, "--grant-type=authcode-keyboard").in_a_terminal();
    let code = String::from_utf8(get(&address_on(&mut terminal)).body).unwrap();
    let run = terminal
        .wait_for("Code: ")
        .type_in(&format!("{code}\n"))
        .finish();
    assert_eq!(claims_of(&run.token())["sub"], "ada");
}

#[test]
fn the_device_flow_opens_the_browser_without_a_terminal() {
    let world = world();
    world.oidc.set(|it| it.person = None);
    let command = get_token(
        &world,
        "--grant-type=device-code --oidc-auth-request-extra-params=a=1",
    );
    let running = world.on_a_desktop(command.clone()).start();
    wait_until("a tab opens", || {
        world.read("tabs").contains("/activate?code=LABC0DE")
    });
    world.oidc.set(|it| it.person = Some("bo"));
    assert_eq!(claims_of(&running.finish().token())["sub"], "bo");
    assert_eq!(world.oidc.requests_to("/device")[0].field("a"), None);
}

#[test]
fn passwords_and_client_secrets_come_from_its_flags() {
    let world = world();
    let password = get_token(&world, "--username=bo --password").arg(password_of("bo"));
    assert_eq!(claims(&password)["sub"], "bo");
    assert_eq!(
        claims(&password.line("--oidc-use-access-token"))["aud"],
        "account"
    );

    let flags = format!("--oidc-client-id={CONFIDENTIAL} --oidc-client-secret={SECRET}");
    let client = get_token(&world, &flags).line("--grant-type=client-credentials");
    assert_eq!(claims(&client)["aud"], CONFIDENTIAL);
    // Entra's may name another issuer, and kubelogin does not check it.
    world.oidc.set(|it| {
        it.claims = json!({"iss": "https://sts.lab.test"});
        it.reply = json!({"id_token": null});
    });
    assert_eq!(
        claims(&client.line("--oidc-use-access-token"))["aud"],
        "account"
    );

    get_token(&world, &flags)
        .run()
        .fails(5, &["--oidc-client-secret '[secret]'"]);
}

#[test]
fn a_flag_that_runs_a_program_or_weakens_tls_is_refused_by_name() {
    let world = world();
    for flag in [
        "--browser-command=firefox",
        "--insecure-skip-tls-verify",
        "--tls-renegotiation-once",
        "--tls-renegotiation-freely=true",
        "--local-server-cert=a.pem",
    ] {
        get_token(&world, flag)
            .run()
            .fails(2, &[flag.split('=').next().unwrap()]);
    }
    let harmless = get_token(
        &world,
        "--insecure-skip-tls-verify=false --browser-command=",
    );
    harmless.run().fails(5, &[]);
    get_token(&world, "stray").run().fails(2, &["stray"]);
    assert_eq!(world.oidc.count(), 0);
}
