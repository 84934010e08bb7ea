//! Using sign-ins while the keychain is on.

use kubecred_lab::azure;

use super::*;
use crate::exec_user;

#[test]
#[ignore = "needs gnome-keyring"]
fn a_cached_token_and_status_do_not_touch_the_keychain() {
    let (world, keyring) = encrypted();
    let (key, token) = (store_a_key(&world), sign_in_to_entra(&world));
    let with_a_password = world
        .kubecred("aks --login ropc --tenant-id lab.test --username")
        .arg(ADA)
        .env("AZURE_PASSWORD", azure::secret_of(ADA));
    let by_password = with_a_password.run().token();
    let access_key = key.split(':').next().unwrap();
    let args = format!("rancher --server {} --key {access_key}", world.rancher.url);
    let config = kubeconfig(&world.rancher.proxy_url(), &LAB_CA, exec_user(&args));
    world.write(CONFIG, config.to_string());

    let connections = keyring.calls("OpenSession");
    assert_eq!(entra(&world).run().token(), token);
    assert_eq!(with_a_password.run().token(), by_password);
    let reports = ["status", "aks list", "rancher list", "keychain status"];
    let encrypted = reports.map(|line| world.kubecred(line).run().ok().to_owned());
    assert_eq!(keyring.calls("OpenSession"), connections);
    assert_eq!(encrypted[0].matches("ready").count(), 3, "{}", encrypted[0]);
    assert!(encrypted[1].contains(ADA) && encrypted[2].contains(access_key));

    assert_eq!(rancher(&world, "").run().token(), key);
    assert_eq!(keyring.calls("OpenSession"), connections + 1);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_token_that_is_due_stays_in_use_while_the_keyring_is_locked() {
    let (world, keyring) = encrypted();
    let token = sign_in_to_entra(&world);
    keyring.lock();
    world.advance_clock(50 * 60);
    assert_eq!(entra(&world).env("DISPLAY", ":0").run().token(), token);
    assert_eq!(keyring.calls("Prompt"), 0);
    world.advance_clock(20 * 60);
    entra(&world).run().fails(5, &[KEYCHAIN]);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn refresh_tokens_rotate_and_logout_ends_them() {
    let (world, _keyring) = encrypted();
    sign_in_to_entra(&world);
    // Each refresh token works once here.
    for run in entra(&world).line("--no-cache").crowd(10) {
        assert_eq!(azure::verify(&run.token()).unwrap(), ADA);
    }
    let login = rancher(&world, "login --username ada").env(
        "RANCHER_PASSWORD",
        kubecred_lab::rancher::password_of("ada"),
    );
    login.run().ok();
    let key = rancher(&world, "").run().token();
    assert_no_secret_is_in_clear(&world);

    let run = world.kubecred("logout --all").run();
    run.says(&["signed out of aks:", "and revoked it"]).ok();
    assert_eq!(world.rancher.user_of(&key), None);
    entra(&world)
        .run()
        .fails(5, &["a sign-in to Entra is needed"]);
    assert_eq!(status(&world)["clear_files"], json!([]));
}

#[test]
#[ignore = "needs gnome-keyring"]
fn where_the_keychain_is_required_it_can_be_turned_on_but_not_off() {
    let world = world();
    let _keyring = Keyring::start(&world);
    let required = |command: Cmd| command.env("KUBECRED_REQUIRE_KEYCHAIN", "true").run();
    required(keychain(&world, "enable")).ok();
    required(rancher(&world, "login --token-stdin").input(&world.rancher.key("ada"))).ok();
    required(keychain(&world, "disable")).fails(3, &["KUBECRED_REQUIRE_KEYCHAIN"]);
    assert_no_secret_is_in_clear(&world);
}
