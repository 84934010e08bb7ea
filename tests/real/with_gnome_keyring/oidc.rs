//! OpenID Connect sign-ins, whose refresh tokens work once.

use kubecred_lab::oidc::CLIENT;
use kubecred_lab::wait_until;

use super::*;

fn oidc(world: &World) -> Cmd {
    let line = format!("oidc --login devicecode --client-id {CLIENT} --issuer");
    world.kubecred(&line).arg(world.oidc.issuer())
}

fn sign_in(world: &World) -> String {
    oidc(world).in_a_terminal().finish().token()
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_refresh_token_is_not_spent_unless_its_successor_can_be_saved() {
    let world = world();
    let mut keyring = Keyring::start_watched(&world);
    let token = sign_in(&world);
    let refresh = oidc(&world).line("--refresh");
    let required = refresh.clone().env("KUBECRED_REQUIRE_KEYCHAIN", "true");
    required.run().fails(3, &["KUBECRED_REQUIRE_KEYCHAIN"]);
    keychain(&world, "enable").run().says(&["1 encrypted"]);
    assert_no_secret_is_in_clear(&world);

    keyring.lock();
    let (connections, asked) = (keyring.calls("OpenSession"), world.oidc.count());
    assert_eq!(oidc(&world).run().token(), token);
    world.kubecred("status").run().says(&["oidc:", "ready"]);
    assert_eq!(keyring.calls("OpenSession"), connections);
    refresh.run().fails(5, &[KEYCHAIN, "is locked"]);
    let mut another = oidc(&world).line("--sign-in b").in_a_terminal();
    another.finish().fails(5, &[KEYCHAIN, "is locked"]);
    assert_eq!((world.oidc.count(), world.oidc.refreshes()), (asked, 0));

    // The keyring goes away while the token is on its way.
    keyring.unlock();
    world.oidc.set(|it| it.holds_replies = true);
    let running = refresh.start();
    wait_until("the token is spent", || world.oidc.refreshes() == 1);
    keyring.stop();
    world.oidc.set(|it| it.holds_replies = false);
    running.finish().token();

    keyring.unlock();
    refresh.run().token();
    assert_eq!((world.oidc.sign_ins(), world.oidc.reuses()), (1, 0));
    assert_no_secret_is_in_clear(&world);
    let logout = world.kubecred("logout --all").run();
    logout.says(&["and revoked it"]);
    assert_eq!(world.oidc.live_sign_ins(), 0);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_token_that_came_without_a_refresh_token_needs_the_keychain_once() {
    let (world, keyring) = encrypted();
    world
        .oidc
        .set(|it| it.reply = json!({"refresh_token": null}));
    let token = sign_in(&world);
    assert!(!stored(&world).values().any(|it| it.contains(&token)));
    world.kubecred("cache clear").run().ok();
    assert_eq!(oidc(&world).run().token(), token);
    keyring.lock();
    assert_eq!(oidc(&world).run().token(), token);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn an_imported_refresh_token_is_encrypted_and_undo_returns_its_successor() {
    let (world, mut keyring) = encrypted();
    let first = world.oidc.sign_in_elsewhere(CLIENT, "ada")["refresh_token"].take();
    let settings = json!({
        "idp-issuer-url": world.oidc.issuer(), "client-id": CLIENT, "refresh-token": first,
    });
    let user = json!({"auth-provider": {"name": "oidc", "config": settings}});
    let original = kubeconfig("https://127.0.0.1:9", &LAB_CA, user).to_string();
    world.write(CONFIG, &original);
    keyring.lock();
    world.kubecred("convert").run().fails(5, &[KEYCHAIN]);
    assert_eq!(world.read(CONFIG), original);

    keyring.unlock();
    world.kubecred("convert").run().ok();
    world.kubecred("login").run().says(&["already signed in"]);
    assert_no_secret_is_in_clear(&world);
    world.kubecred("convert --undo").run().ok();
    assert!(!world.read(CONFIG).contains(first.as_str().unwrap()));

    world.kubecred("convert").run().ok();
    world.kubecred("login").run().says(&["already signed in"]);
    assert_eq!((world.oidc.refreshes(), world.oidc.reuses()), (2, 0));
}
