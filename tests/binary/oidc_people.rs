//! A person's sign-in to an OpenID provider, and `login`, `status` and `logout` for it.

use std::net::TcpListener;

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::oidc::{ANY_PORT, CLIENT, CONFIDENTIAL, FORM_ONLY, password_of};
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::{Fault, Request};
use kubecred_lab::{Cmd, Run, World, claims_of, wait_until};
use serde_json::{Value, json};

use crate::aks_people::{get, visit_last_tab};
use crate::doctor::plugin;
use crate::oidc::{claims, oidc};
use crate::world;

/// With a redirect address for which tests that run at once need not share a port.
pub(crate) fn person(world: &World, flags: &str) -> Cmd {
    oidc(world, CLIENT, flags).args(["--redirect-url", ANY_PORT])
}

/// Runs a command, and follows the one tab that it opens.
pub(crate) fn in_the_browser(world: &World, command: &Cmd) -> Run {
    world.write("tabs", "");
    let running = world.on_a_desktop(command.clone()).start();
    get(&visit_last_tab(world, 1));
    running.finish()
}

pub(crate) fn last_authorization(world: &World) -> Request {
    world.oidc.requests_to("/authorize").pop().unwrap()
}

/// Writes a kubeconfig in which each context has one command's arguments. The first is current.
pub(crate) fn use_contexts(world: &World, contexts: &[(&str, &Cmd)]) {
    let mut config = kubeconfig("https://127.0.0.1:9", &LAB_CA, Value::Null);
    let user = |(name, command): &(&str, &Cmd)| {
        let args: Vec<_> = command.args.iter().map(|it| it.to_str().unwrap()).collect();
        json!({"name": name, "user": plugin("kubecred", &args)})
    };
    let context =
        |(name, _): &(&str, _)| json!({"name": name, "context": {"cluster": "lab", "user": name}});
    config["users"] = contexts.iter().map(user).collect();
    config["contexts"] = contexts.iter().map(context).collect();
    config["current-context"] = contexts[0].0.into();
    world.write(".kube/config", config.to_string());
}

/// Sets up the reader of the manual's page, and returns their variables.
#[cfg(unix)]
pub(crate) fn for_the_manual(world: &World) -> Vec<(&'static str, String)> {
    in_the_browser(world, &person(world, "--scope email --scope groups")).token();
    world.write("secrets/client", kubecred_lab::oidc::SECRET);
    let mut variables = world.entra.github_variables().to_vec();
    variables.push(("CLUSTER_TOKEN", crate::oidc::job_token("kubernetes", 600)));
    variables
}

#[test]
fn one_tab_serves_a_crowd_and_every_cluster_with_the_same_scopes() {
    let world = world();
    let command = person(&world, "--scope email --scope groups");
    command
        .run()
        .fails(5, &["a sign-in to https://", "run this once in a terminal"]);
    assert_eq!(world.oidc.count(), 0);

    let desktop = world.on_a_desktop(command.clone());
    let crowd: Vec<_> = (0..10).map(|_| desktop.start()).collect();
    get(&visit_last_tab(&world, 1));
    for running in crowd {
        assert_eq!(
            claims_of(&running.finish().token())["email"],
            "ada@lab.test"
        );
    }
    let asked = last_authorization(&world);
    assert_eq!(
        asked.param("scope").unwrap(),
        "openid email groups offline_access"
    );
    assert_eq!(asked.param("prompt").unwrap(), "consent");

    let requests = world.oidc.count();
    assert_eq!(
        claims(&oidc(&world, CLIENT, "--scope groups,email"))["sub"],
        "ada"
    );
    assert_eq!((world.oidc.count(), world.oidc.refreshes()), (requests, 0));
    assert_eq!(claims(&command.line("--access-token"))["aud"], "account");
    assert_eq!(
        (world.read("tabs").lines().count(), world.oidc.sign_ins()),
        (1, 1)
    );
    for other in [
        "",
        "--scope email,groups --param acr_values=mfa",
        "--scope email,groups --sign-in b",
    ] {
        person(&world, other).run().fails(5, &[]);
    }
}

#[test]
fn the_default_redirect_is_kubelogins_and_so_is_its_second_port() {
    let world = world();
    // If another program has the port, that serves as well.
    let _taken = TcpListener::bind("127.0.0.1:8000");
    in_the_browser(&world, &oidc(&world, CLIENT, "")).token();
    assert_eq!(
        last_authorization(&world).param("redirect_uri").unwrap(),
        "http://localhost:18000"
    );

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let fixed = oidc(
        &world,
        CLIENT,
        &format!("--sign-in b --redirect-url http://{address}/callback"),
    );
    world
        .on_a_desktop(fixed.clone())
        .run()
        .fails(3, &[&format!("on {address}"), "--device-code"]);
}

#[test]
fn a_reply_for_another_sign_in_is_refused() {
    let world = world();
    for nonce in [json!("other"), Value::Null] {
        world.oidc.set(|it| it.claims = json!({"nonce": nonce}));
        let command = person(&world, &format!("--sign-in {nonce}"));
        in_the_browser(&world, &command).fails(4, &["its nonce is wrong"]);
        command.run().fails(5, &[]);
    }
    world.oidc.set(|it| it.claims = json!({}));
    world.write("tabs", "");
    let running = world.on_a_desktop(person(&world, "")).start();
    let redirect = visit_last_tab(&world, 1);
    assert_eq!(get(&redirect.replace("state=", "state=x")).status, 400);
    get(&redirect.replace("realms%2Flab", "realms%2Fother"));
    running
        .finish()
        .fails(4, &["came back from", "realms/other"]);
    assert_eq!(world.oidc.requests_to("/token").len(), 2);
}

#[test]
fn unanswered_tabs_pause_a_client_but_not_the_command_that_its_hint_names() {
    let world = world();
    let desktop = world.on_a_desktop(person(&world, ""));
    let background = desktop.clone().as_a_client().line("--refresh");
    let abandoned = background.start();
    visit_last_tab(&world, 1);
    drop(abandoned);
    background
        .run()
        .fails(5, &["no new tab opens", "kubecred oidc"]);
    // The npm client, in a terminal, shows itself only by the pipe.
    if cfg!(unix) {
        let piped = (desktop.clone()).wrapped_in("sh", &["-c", r#": | "$@""#, "sh"]);
        let run = piped.in_a_terminal().finish();
        run.fails(5, &["no new tab opens"]);
    }
    let mut terminal = desktop.in_a_terminal();
    get(&visit_last_tab(&world, 2));
    terminal.finish().token();
    assert_eq!(claims(&background)["sub"], "ada");
}

#[test]
fn google_is_not_asked_for_offline_access_and_keeps_its_refresh_token() {
    let world = world();
    world.oidc.set(|it| it.is_google = true);
    let command = person(&world, "--param prompt=consent --param hd=lab.test");
    in_the_browser(&world, &command).token();
    assert_eq!(last_authorization(&world).param("hd").unwrap(), "lab.test");
    for _ in 0..2 {
        world.advance_clock(400);
        assert_eq!(claims(&command)["sub"], "ada");
    }
}

#[test]
fn a_sign_in_without_a_refresh_token_lasts_as_long_as_its_token() {
    let world = world();
    let command = person(&world, "--no-offline-access");
    let token = in_the_browser(&world, &command).token();
    assert_eq!(world.oidc.sign_ins(), 0);
    world.advance_clock(280);
    assert_eq!(command.clone().line("--no-cache").run().token(), token);
    world.advance_clock(30);
    command.run().fails(5, &["came with no refresh token"]);
}

#[test]
fn a_device_code_has_pkce_where_the_provider_wants_it() {
    for (needs_pkce, is_listed) in [(true, true), (true, false), (false, false)] {
        let world = world();
        world.oidc.set(|it| {
            (it.person, it.device_needs_pkce) = (None, needs_pkce);
            if !is_listed {
                it.discovery = json!({"code_challenge_methods_supported": null});
            }
        });
        // With no display, `auto` chooses it.
        let command = oidc(&world, CONFIDENTIAL, "").env("CI", "true");
        let mut terminal = command.in_a_terminal();
        terminal.wait_for("/activate and enter the code LABC0DE");
        world.oidc.set(|it| it.person = Some("bo"));
        terminal.finish().token();
        let poll = world.oidc.requests_to("/token").pop().unwrap();
        assert_eq!(poll.field("code_verifier").is_some(), needs_pkce);
        assert_eq!(claims(&command.line("--refresh"))["sub"], "bo");
    }
}

#[test]
fn dex_gets_a_device_codes_client_secret_in_the_form() {
    let world = world();
    world.oidc.set(|it| (it.is_dex, it.person) = (true, None));
    let command = oidc(&world, FORM_ONLY, "--login devicecode");
    let mut terminal = command.in_a_terminal();
    let polls = || world.oidc.requests_to("/token");
    wait_until("it has been told to wait", || polls().len() > 1);
    world.oidc.set(|it| it.person = Some("bo"));
    assert_eq!(claims_of(&terminal.finish().token())["sub"], "bo");
    assert!(
        polls()
            .iter()
            .all(|it| it.header("authorization").is_none())
    );
}

#[test]
fn a_typed_password_is_asked_for_once_and_not_stored() {
    let world = world();
    let command = |user| oidc(&world, CLIENT, "--login password --username").arg(user);
    command("ada").run().fails(5, &["nobody can be asked"]);
    let mut terminal = command("ada").in_a_terminal();
    terminal
        .wait_for("Password of ada at")
        .type_in(&format!("{}\n", password_of("ada")));
    terminal.finish().token();
    assert!(!terminal.screen().contains("marker"));
    world.advance_clock(400);
    assert_eq!(claims(&command("ada"))["sub"], "ada");
    command("bo").run().fails(5, &[]);
    assert!(!crate::oidc_refresh::stored_text(&world).contains("password"));
}

#[test]
fn hints_keep_accounts_apart() {
    let world = world();
    let hinted = |hint| person(&world, "--scope email").args(["--login-hint", hint]);
    let default = person(&world, "--scope email");
    in_the_browser(&world, &default).token();
    in_the_browser(&world, &hinted("bo@lab.test")).fails(
        4,
        &["ada@lab.test signed in, but --login-hint asks for bo@lab.test"],
    );
    let asked = last_authorization(&world);
    assert_eq!(asked.param("login_hint").unwrap(), "bo@lab.test");
    assert_eq!(asked.param("prompt").unwrap(), "login consent");

    world.oidc.set(|it| it.person = Some("bo"));
    in_the_browser(&world, &hinted("bo@lab.test")).token();
    world.advance_clock(400);
    for (command, subject) in [
        (default, "ada"),
        (hinted("ADA@lab.test"), "ada"),
        (hinted("Bo@lab.test"), "bo"),
        (hinted("bo"), "bo"),
    ] {
        assert_eq!(claims(&command)["sub"], subject);
    }
    hinted("BO").run().fails(5, &[]);
}

#[test]
fn another_account_with_the_same_address_does_not_take_a_hint_over() {
    let world = world();
    let hinted = person(&world, "--scope email --login-hint ada@lab.test");
    in_the_browser(&world, &hinted).token();
    world
        .oidc
        .set(|it| (it.person, it.claims) = (Some("bo"), json!({"email": "ada@lab.test"})));
    in_the_browser(&world, &person(&world, "--scope email")).token();
    assert_eq!(claims(&hinted.line("--refresh"))["sub"], "ada");
}

#[test]
fn a_token_call_renews_a_sign_in_only_as_the_same_account() {
    for (second, subject) in [("ada", Some("ada")), ("bo", None)] {
        let world = world();
        let command = person(&world, "--refresh");
        in_the_browser(&world, &command).token();
        world.oidc.end_sign_ins();

        // The browser has been signed in as Bo since, and comes straight back.
        world.oidc.set(|it| it.person = Some("bo"));
        let running = world.on_a_desktop(command.clone()).start();
        get(&visit_last_tab(&world, 2));
        world.oidc.set(|it| it.person = Some(second));
        get(&visit_last_tab(&world, 3));
        let asked = last_authorization(&world);
        assert_eq!(asked.param("prompt").unwrap(), "login consent");
        assert_eq!(asked.param("login_hint").unwrap(), "ada");

        let run = running.finish();
        if let Some(subject) = subject {
            assert_eq!(claims_of(&run.token())["sub"], subject);
            continue;
        }
        run.fails(4, &["bo, signed in where ada was", "login --force"]);
        command.run().fails(5, &[]);
        world.kubecred("logout --all").run().ok();
        let run = in_the_browser(&world, &command);
        assert_eq!(claims_of(&run.token())["sub"], "bo");
    }
}

#[test]
fn a_forced_login_asks_who_is_signing_in() {
    let world = world();
    let command = person(&world, "");
    use_contexts(&world, &[("prod", &command)]);
    for (login, person, prompt) in [
        ("login", "ada", "consent"),
        ("login --force", "bo", "login consent"),
    ] {
        world.oidc.set(|it| it.person = Some(person));
        in_the_browser(&world, &world.kubecred(login)).ok();
        assert_eq!(last_authorization(&world).param("prompt").unwrap(), prompt);
        assert_eq!(claims(&command)["sub"], person);
    }
}

#[test]
fn entra_is_not_asked_for_consent() {
    let world = world();
    let entra = json!({"cloud_instance_name": "lab.test"});
    world.oidc.set(|it| it.discovery = entra);
    in_the_browser(&world, &person(&world, "--login-hint ada")).token();
    assert_eq!(last_authorization(&world).param("prompt").unwrap(), "login");
}

#[test]
fn a_device_code_cannot_stand_in_for_a_named_users_password() {
    let world = world();
    let command = oidc(&world, CLIENT, "--login password --username bo");
    use_contexts(&world, &[("prod", &command)]);
    let mut terminal = world.kubecred("login --device-code").in_a_terminal();
    terminal
        .wait_for("Password of bo at")
        .type_in(&format!("{}\n", password_of("bo")));
    terminal.finish().ok();
    assert_eq!(claims(&command)["sub"], "bo");
}

#[test]
fn login_status_and_logout_know_the_sign_in() {
    let world = world();
    let (prod, edge) = (person(&world, ""), person(&world, "--access-token"));
    use_contexts(&world, &[("prod", &prod), ("edge", &edge)]);
    let id = format!("oidc:127.0.0.1:{}/realms/lab/{CLIENT}", world.oidc.port);
    prod.run().fails(5, &["kubecred login --context prod"]);
    let status = world.kubecred("status -o json");
    status.run().says(&[&id, "sign-in-needed"]);

    let login = in_the_browser(&world, &world.kubecred("login --all"));
    assert_eq!(login.ok(), format!("signed in to {id} as ada\n"));
    let requests = world.oidc.count();
    assert!(!status.run().ok().contains("sign-in-needed"));
    assert_eq!(claims(&edge)["sub"], "ada");
    assert_eq!(world.oidc.count(), requests);
    world.kubecred("login").run().says(&["already signed in"]);

    let logout = world.kubecred("logout").run();
    assert_eq!(logout.ok(), format!("signed out of {id}, and revoked it\n"));
    assert_eq!(
        (world.oidc.live_sign_ins(), world.cache_entries().len()),
        (0, 0)
    );
    edge.run().fails(5, &[]);
    world
        .kubecred("logout")
        .run()
        .says(&["nobody is signed in"]);

    let mut terminal = world.kubecred("login --device-code").in_a_terminal();
    terminal
        .wait_for("LABC0DE")
        .finish()
        .says(&["signed in to"]);
}

#[test]
fn logout_ends_a_sign_in_that_no_context_uses_or_that_cannot_be_revoked() {
    let world = world();
    let command = person(&world, "--certificate-authority lab-ca.pem");
    let logout = world
        .kubecred("logout --all")
        .env("SSL_CERT_FILE", "absent");
    in_the_browser(&world, &command).token();
    logout.run().says(&["and revoked it"]);
    assert_eq!(world.oidc.live_sign_ins(), 0);

    in_the_browser(&world, &command).token();
    world
        .oidc
        .set(|it| it.discovery = json!({"revocation_endpoint": null}));
    logout
        .run()
        .says(&["not revoked", "lists no revocation_endpoint"]);
    in_the_browser(&world, &command).token();
    world.oidc.fail(Fault::status(404));
    logout.run().says(&["not revoked", "404"]);
    command.run().fails(5, &[]);
    assert!(!crate::oidc_refresh::stored_text(&world).contains("marker"));
}
