//! The real oidc-provider, Chromium, kubectl, and the API server's own OIDC authenticator.

use std::collections::HashSet;

use kubecred_lab::cluster::{free_ports, kubeconfig};
use kubecred_lab::oidc::real::RealProvider;
use kubecred_lab::oidc::{ANY_PORT, CLIENT, CONFIDENTIAL, SECRET};
use kubecred_lab::{Cmd, Run, World, claims_of, wait_until};
use serde_json::{Value, json};

use crate::{exec_user, whoami, world};

fn native(client: &str, scopes: &str) -> String {
    let issuer = &RealProvider::shared().issuer;
    format!(
        "oidc --issuer {issuer} --client-id {client} --scope {scopes} --redirect-url {ANY_PORT}"
    )
}

fn use_user(world: &World, user: Value) {
    let cluster = &RealProvider::shared().cluster;
    world.write(
        ".kube/config",
        kubeconfig(&cluster.url, cluster.ca, user).to_string(),
    );
}

fn current_user(world: &World) -> Value {
    serde_saphyr::from_str::<Value>(&world.read(".kube/config")).unwrap()["users"][0]["user"].take()
}

/// Runs a command on a desktop, and has `user` answer the tab that it opens.
fn signing_in(world: &World, command: Cmd, user: &str) -> Run {
    world.write("tab", "");
    for opener in ["xdg-open", "open"] {
        world.script(opener, r#"echo "$1" > "$HOME/tab""#);
    }
    let running = command.env("DISPLAY", ":0").start();
    wait_until("a tab opens", || world.read("tab").ends_with('\n'));
    let page = world.chromium(world.read("tab").trim(), user).run();
    assert!(page.ok().contains("You can close this tab"), "{page:#?}");
    running.finish()
}

/// The refresh token that kubecred has stored.
fn stored_token(world: &World) -> Value {
    let files = world.data().join("oidc").read_dir().unwrap().flatten();
    let mut files = files
        .filter_map(|file| serde_json::from_slice::<Value>(&std::fs::read(file.path()).ok()?).ok());
    files.next().unwrap()["sign_ins"][0]["grant"]["refresh"]["token"].take()
}

fn auth_provider(refresh_token: &Value) -> Value {
    json!({"auth-provider": {"name": "oidc", "config": {
        "idp-issuer-url": RealProvider::shared().issuer,
        "idp-certificate-authority": "lab-ca.pem",
        "client-id": CLIENT,
        "refresh-token": refresh_token,
    }}})
}

#[test]
#[ignore = "needs oidc-provider, Chromium and an API server"]
fn a_sign_in_survives_a_hundred_refreshes_at_once_and_ends_with_logout() {
    let world = world();
    let args = native(CLIENT, "email,groups");
    use_user(&world, exec_user(&args));
    assert_eq!(
        signing_in(&world, whoami(&world), "ada").ok(),
        "ada@lab.test"
    );
    assert_eq!(
        world.kubecred("doctor").report().finds(&[]).user(),
        "ada@lab.test"
    );

    // This provider revokes the newest refresh token if it sees an old one.
    let first = stored_token(&world);
    let crowd = world
        .kubecred(&args)
        .line("--no-cache --timeout 170s")
        .crowd(100);
    let subjects: HashSet<_> = (crowd.iter())
        .map(|run| claims_of(&run.token())["sub"].to_string())
        .collect();
    assert_eq!(subjects, [r#""ada""#.to_owned()].into());
    assert_eq!(
        whoami(&world).env("KUBECRED_REFRESH", "true").run().ok(),
        "ada@lab.test"
    );
    let last = stored_token(&world);
    assert_ne!(last, first);

    world.kubecred("logout").run().says(&["and revoked it"]);
    world.kubecred(&args).run().fails(5, &[]);
    use_user(&world, auth_provider(&last));
    whoami(&world).run().says(&["invalid_grant"]);
}

#[test]
#[ignore = "needs oidc-provider, Chromium and an API server"]
fn login_with_a_device_code_makes_kubectl_work() {
    let world = world();
    use_user(&world, exec_user(&native(CLIENT, "email")));
    let mut terminal = world.kubecred("login --device-code").in_a_terminal();
    let screen = terminal.wait_for("enter the code ").wait_for("\n").screen();
    let words: Vec<_> = screen.split_whitespace().collect();
    let address = words.iter().find(|it| it.starts_with("https://")).unwrap();
    world
        .chromium(address, "bo")
        .arg(words.last().unwrap())
        .run()
        .ok();
    terminal.finish().says(&["as bo@lab.test"]);
    assert_eq!(
        whoami(&world).env("KUBECRED_REFRESH", "true").run().ok(),
        "bo@lab.test"
    );
}

#[test]
#[ignore = "needs oidc-provider, Chromium and an API server"]
fn kubelogins_documented_stanza_opens_a_browser_once_converted() {
    let world = world();
    let ([port, ..], issuer) = (free_ports(), &RealProvider::shared().issuer);
    let mut user = exec_user(&format!(
        "oidc-login get-token --oidc-issuer-url={issuer} --oidc-client-id={CLIENT} \
         --oidc-extra-scope=email --listen-address=127.0.0.1:{port} \
         --oidc-redirect-url=http://127.0.0.1:{port}/callback"
    ));
    user["exec"]["apiVersion"] = "client.authentication.k8s.io/v1".into();
    user["exec"]["interactiveMode"] = "Never".into();
    user["exec"]["command"] = "kubectl".into();
    use_user(&world, user);
    world.kubecred("convert").run().says(&["converted lab"]);
    assert_eq!(signing_in(&world, whoami(&world), "cy").ok(), "cy@lab.test");
    assert_eq!(whoami(&world).run().ok(), "cy@lab.test");
}

#[test]
#[ignore = "needs oidc-provider, Chromium and an API server"]
fn a_refresh_token_goes_from_kubectl_to_kubecred_and_back() {
    let (portal, world) = (world(), world());
    signing_in(&portal, portal.kubecred(&native(CLIENT, "email")), "di").token();
    use_user(&world, auth_provider(&stored_token(&portal)));
    assert_eq!(whoami(&world).run().ok(), "di@lab.test");

    world.kubecred("convert").run().says(&["converted lab"]);
    assert_eq!(current_user(&world)["exec"]["command"], "kubecred");
    assert_eq!(whoami(&world).run().ok(), "di@lab.test");

    world.kubecred("convert --undo").run().ok();
    let mut user = current_user(&world);
    // Without it, kubectl must use the refresh token.
    let config = user["auth-provider"]["config"].as_object_mut().unwrap();
    config.remove("id-token").unwrap();
    use_user(&world, user);
    assert_eq!(whoami(&world).run().ok(), "di@lab.test");
}

#[test]
#[ignore = "needs oidc-provider, Chromium and an API server"]
fn client_credentials_get_a_verified_access_token() {
    let issuer = &RealProvider::shared().issuer;
    let world = world();
    let command = world
        .kubecred(&format!(
            "oidc --issuer {issuer} --client-id {CONFIDENTIAL}"
        ))
        .line("--login client-credentials --client-secret-env S --param resource=https://lab.test");
    let claims = claims_of(&command.clone().env("S", SECRET).run().token());
    assert_eq!(
        [&claims["sub"], &claims["aud"]],
        [CONFIDENTIAL, "https://lab.test"]
    );
    command
        .env("S", "marker-wrong")
        .run()
        .fails(4, &["invalid_client"]);
}

#[test]
#[ignore = "needs oidc-provider, Chromium and an API server"]
fn doctor_explains_what_the_api_server_does_not_like() {
    let untrusted = ["error oidc-untrusted"];
    for (client, user, findings, explanation) in [
        ("wiki", "ada", &untrusted[..], "for the audience wiki"),
        (
            CLIENT,
            "unverified",
            &["error oidc-email-unverified"],
            "email_verified: false",
        ),
        (
            CLIENT,
            "ada",
            &["error forbidden", "warning oidc-no-groups"],
            "no groups claim",
        ),
    ] {
        let world = world();
        use_user(&world, exec_user(&native(client, "email")));
        signing_in(&world, world.kubecred("login"), user).ok();
        world
            .kubecred("doctor")
            .report()
            .finds(findings)
            .says(&[explanation]);
    }

    // Without a resource, this provider's access tokens are opaque.
    let (opaque, issuer) = (world(), &RealProvider::shared().issuer);
    let flags =
        format!("--client-id {CONFIDENTIAL} --login client-credentials --client-secret-env S");
    use_user(
        &opaque,
        exec_user(&format!("oidc --issuer {issuer} {flags}")),
    );
    let doctor = opaque.kubecred("doctor").env("S", SECRET);
    (doctor.report().finds(&["error token-rejected"])).says(&["opaque access token"]);

    // The stand-in is an issuer that the API server does not know.
    let world = world();
    let issuer = world.oidc.issuer();
    use_user(
        &world,
        exec_user(&format!("oidc --issuer {issuer} {flags}")),
    );
    let doctor = world.kubecred("doctor").env("S", SECRET);
    (doctor.report().finds(&untrusted)).says(&[
        &format!("--oidc-issuer-url={issuer}"),
        "its audience is not the client",
    ]);
}
