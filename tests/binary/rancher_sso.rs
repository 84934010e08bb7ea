//! Rancher's single sign-on: SAML, Entra, and the providers that have no flow.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::rancher::{CLUSTER_ID, password_of};
use kubecred_lab::server::{Fault, Response, fetch};
use kubecred_lab::terminal::Terminal;
use kubecred_lab::{Cmd, MARKER, World, jwt_with, wait_until};
use serde_json::json;

use crate::world;

pub(crate) const STORE: &str = ".local/share/kubecred/rancher-keys.json";

pub(crate) fn with_okta() -> World {
    let world = world();
    (world.rancher).set_providers(&["localProvider", "oktaProvider"]);
    world
}

pub(crate) fn rancher(world: &World, line: &str) -> Cmd {
    world.kubecred(&format!("rancher {line} --server {}", world.rancher.url))
}

/// The user that the command's token is for.
#[track_caller]
pub(crate) fn user(world: &World, command: &Cmd) -> String {
    world.rancher.user_of(&command.run().token()).unwrap()
}

/// The address that a terminal asks the person to open.
pub(crate) fn page_on(terminal: &mut Terminal) -> String {
    let screen = terminal.wait_for("request id").screen();
    let mut words = screen.split_whitespace();
    words.rfind(|it| it.contains("/auth/login")).unwrap().into()
}

/// Runs a command in a terminal, and signs in at the address that it shows.
#[track_caller]
pub(crate) fn signed_in(world: &World, command: &Cmd, user: &str) -> Terminal {
    let mut terminal = command.in_a_terminal();
    let page = page_on(&mut terminal);
    world.rancher.sign_in_with_saml(&page, user).unwrap();
    terminal.finish().ok();
    terminal
}

pub(crate) fn take_tab(world: &World) -> String {
    wait_until("a tab opens", || world.read("tabs").ends_with('\n'));
    let tab = world.read("tabs");
    world.write("tabs", "");
    tab.trim().to_owned()
}

fn get(url: &str) -> Response {
    fetch(&LAB_CA, "GET", url, &[], b"").unwrap()
}

fn follow(tab: &str) {
    let mut headers = get(tab).headers.into_iter();
    get(&headers.find(|(name, _)| name == "location").unwrap().1);
}

#[test]
fn saml_signs_in_on_both_generations_and_leaves_one_token() {
    for (minor, provider) in [(12, "adfsProvider"), (15, "oktaProvider")] {
        let world = world();
        world.rancher.set_minor_version(minor);
        world.rancher.set_providers(&["localProvider", provider]);
        let mut first = signed_in(&world, &rancher(&world, "login"), "ada");
        first.finish().says(&["as ADA (ada)", "29d 23h"]);
        assert!(!first.screen().contains(MARKER));
        assert_eq!(user(&world, &rancher(&world, "")), "ada");

        let second = world.on_a_desktop(rancher(&world, "login")).start();
        let page = take_tab(&world);
        world.rancher.sign_in_with_saml(&page, "bo").unwrap();
        (second
            .finish()
            .says(&["belonged to ADA (ada)", "as BO (bo)"]))
        .ok();
        assert_eq!(user(&world, &rancher(&world, "")), "bo");
        assert_eq!(world.rancher.token_names().len(), 1);
        assert_eq!(world.rancher.waiting_saml_tokens(), 0);

        world.advance_clock(30 * 86_400);
        let hint = format!("rancher login --server {} --key sign-in", world.rancher.url);
        rancher(&world, "").run().fails(5, &["expired", &hint]);
    }
}

#[test]
fn saml_makes_a_scoped_key_and_waits_out_an_outage() {
    let world = with_okta();
    let mut terminal = rancher(&world, "login --cluster production").in_a_terminal();
    let page = page_on(&mut terminal);
    let asked = world.rancher.count();
    world.rancher.fail_once(Fault::Disconnect);
    world.rancher.fail_once(Fault::status(503));
    wait_until("it polls on", || world.rancher.count() > asked + 2);
    world.rancher.sign_in_with_saml(&page, "ada").unwrap();
    terminal.finish().ok();
    let key = rancher(&world, "").run().token();
    assert_eq!(world.rancher.scope_of(&key).unwrap(), CLUSTER_ID);
    assert_eq!(world.rancher.token_names().len(), 1);
}

#[test]
fn a_saml_sign_in_that_fails_leaves_the_earlier_one() {
    let world = with_okta();
    let login = rancher(&world, "login");
    login.run().fails(5, &["--token-stdin", "in a terminal"]);
    signed_in(&world, &login, "ada");
    let before = world.read(STORE);

    let mut unanswered = login.clone().line("--timeout 3").in_a_terminal();
    unanswered.finish().fails(6, &["time ran out"]);

    #[cfg(unix)]
    {
        let mut cancelled = login.in_a_terminal();
        page_on(&mut cancelled);
        assert_ne!(cancelled.type_in("\x03").finish().code, Some(0));
    }

    let mut garbled = login.in_a_terminal();
    page_on(&mut garbled);
    let record = json!({"token": STANDARD.encode([1; 256])});
    (world.rancher).fail_once(Fault::Reply(Response::json(200, record)));
    garbled.finish().fails(6, &["does not decrypt"]);
    assert_eq!(world.read(STORE), before);
}

#[test]
fn the_stand_in_refuses_what_the_dashboard_and_the_server_would() {
    let world = with_okta();
    let page = page_on(&mut rancher(&world, "login").in_a_terminal());
    let (start, _) = page.split_once("publicKey=").unwrap();
    let with_key = |key: String| {
        let escaped = key.replace('+', "%2B").replace('=', "%3D");
        format!("{start}publicKey={escaped}")
    };
    let n = "9".repeat(618);
    let go_key = STANDARD.encode(format!(r#"{{"N":{n},"E":65537}}"#));
    for wrong in [
        with_key(go_key.trim_end_matches('=').into()),
        with_key(STANDARD.encode(format!(r#"{{"N":"{n}","E":65537}}"#))),
        with_key(STANDARD.encode(r#"{"kty":"RSA","n":"AQAB","e":"AQAB"}"#)),
        with_key(STANDARD.encode("-----BEGIN PUBLIC KEY-----")),
        page.replace("requestId=", "requestId=A"),
        page.replace("cli=true&", ""),
        page.replace("=kubeconfig", "=kubeconfig_local"),
    ] {
        let outcome = world.rancher.sign_in_with_saml(&wrong, "ada");
        assert!(outcome.is_err(), "{wrong}");
    }
    assert!(world.rancher.sign_in_with_saml(&page, "stranger").is_err());
    (world.rancher.sign_in_with_saml(&with_key(go_key), "ada")).unwrap();

    let entra = world.rancher.use_entra();
    assert!(world.rancher.sign_in_with_saml(&page, "ada").is_err());
    let url = &world.rancher.url;
    let post = |body: String| {
        let headers = [("content-type".into(), "application/json".into())];
        let url = format!("{url}/v1-public/login");
        (fetch(&LAB_CA, "POST", &url, &headers, body.as_bytes()).unwrap()).status
    };
    for (claim, value, status) in [
        ("name", json!("Ada"), 201),
        ("aud", json!("graph"), 401),
        ("iss", json!("https://lab.test/v2.0"), 401),
        ("exp", json!(1), 401),
        ("oid", json!(null), 401),
    ] {
        let mut claims = entra.id_claims("ada");
        claims[claim] = value;
        let body = json!({"type": "azureADProvider", "id_token": jwt_with(&claims)});
        assert_eq!(post(body.to_string()), status, "{claim}");
    }
    assert_eq!(post(json!({"type": "other"}).to_string()), 422);
    assert_eq!(post("type=localProvider".into()), 422);
    assert_eq!(get(&format!("{url}/v1-public/authProviders")).status, 404);
}

#[test]
fn entra_signs_in_by_code_and_by_browser_on_every_generation() {
    for minor in [12, 15, 16] {
        let world = world();
        world.rancher.set_minor_version(minor);
        let entra = world.rancher.use_entra();
        let login = world.on_a_desktop(rancher(&world, "login"));
        let mut terminal = login.clone().line("--device-code").in_a_terminal();
        terminal.wait_for("enter the code RANCH3R");
        entra.answer_with(Ok("ada"));
        terminal.finish().says(&["as ADA (ada)"]).ok();
        assert_eq!(user(&world, &rancher(&world, "")), "ada");

        entra.answer_with(Ok("bo"));
        let running = login.start();
        follow(&take_tab(&world));
        running.finish().ok();
        assert_eq!(user(&world, &rancher(&world, "")), "bo");
        assert_eq!(world.rancher.token_names().len(), 1);
    }
}

#[test]
fn an_entra_sign_in_that_fails_says_why_and_leaves_the_earlier_one() {
    let world = world();
    let entra = world.rancher.use_entra();
    let login = rancher(&world, "login");
    entra.answer_with(Ok("ada"));
    login.in_a_terminal().finish().ok();
    let before = world.read(STORE);
    for (answer, words) in [
        (Err("expired_token"), "expired_token"),
        (Err("invalid_client"), "public client flows"),
        (Ok("stranger"), "refused the Entra account"),
        (Ok("disabled"), "disabled"),
    ] {
        entra.answer_with(answer);
        login.in_a_terminal().finish().fails(4, &[words]);
    }

    let login = world.on_a_desktop(login);
    entra.answer_with(Err("access_denied"));
    let running = login.start();
    follow(&take_tab(&world));
    running.finish().fails(4, &["access_denied"]);
    for port in [entra.server.port.to_string(), "many".into()] {
        let login = login.clone().env("CATTLE_OAUTH_CALLBACK_PORT", port);
        login.run().fails(3, &["CATTLE_OAUTH_CALLBACK_PORT"]);
    }
    assert_eq!(world.read(STORE), before);
}

#[test]
fn a_provider_without_a_flow_is_named_and_an_api_key_is_taken() {
    for (provider, name) in [
        ("githubProvider", "github"),
        ("keyCloakOIDCProvider", "keycloakoidc"),
    ] {
        let world = world();
        world.rancher.set_providers(&["localProvider", provider]);
        let key = world.rancher.key("ada");
        let mut terminal = rancher(&world, "login").in_a_terminal();
        terminal
            .wait_for(&format!("uses {name}, with which Rancher lets no command"))
            .wait_for("Bearer token: ")
            .type_in(&format!("{key}\n"));
        terminal.finish().ok();
        assert_eq!(rancher(&world, "").run().token(), key);
        let okta = rancher(&world, "login --auth-provider okta");
        (okta.in_a_terminal().finish()).fails(3, &["does not offer okta", "local"]);
    }
}

#[test]
fn keys_and_passwords_still_work_on_a_server_with_single_sign_on() {
    let world = with_okta();
    let login = |flags| world.on_a_desktop(rancher(&world, "login --key k").line(flags));
    for flags in ["--token-stdin", "--prompt always"] {
        let key = world.rancher.key("ada");
        login(flags).input(&format!("{key}\n")).run().ok();
        assert_eq!(rancher(&world, "").run().token(), key);
    }
    let mut pasted = login("--paste-key").in_a_terminal();
    let key = world.rancher.key("bo");
    pasted
        .wait_for("Bearer token: ")
        .type_in(&format!("{key}\n"));
    pasted.finish().says(&["belonged to ada"]).ok();

    let mut local = login("--auth-provider local").in_a_terminal();
    local.wait_for("User name").type_in("cy\n");
    (local.wait_for("Password for cy: ")).type_in(&format!("{}\n", password_of("cy")));
    local.finish().ok();
    assert_eq!(user(&world, &rancher(&world, "")), "cy");
    assert_eq!(world.read("tabs"), "");

    let mixed = login("--username ada --auth-provider okta");
    mixed.run().fails(2, &["takes a password"]);
}

#[test]
fn a_refusal_to_make_a_scoped_key_gives_the_servers_reason() {
    let world = with_okta();
    let mut terminal = rancher(&world, "login --cluster production").in_a_terminal();
    let page = page_on(&mut terminal);
    world.rancher.sign_in_with_saml(&page, "keyless").unwrap();
    terminal.finish().fails(4, &["403", "forbidden by policy"]);
    assert!(world.rancher.token_names().is_empty());
}
