//! A keychain that is locked, absent or hanging, or has lost the key.

use kubecred_lab::wait_until;

use super::*;

/// Each fails, having changed no file and asked no service. It expects both kinds of sign-in.
fn assert_nothing_that_needs_the_key_works(world: &World, code: i32, words: &[&str]) {
    download_a_kubeconfig(world);
    let snapshot = || (stored(world), world.read(CONFIG), world.entra.count());
    let before = snapshot();
    for command in [
        rancher(world, ""),
        rancher(world, "login --token-stdin").input(&world.rancher.key("bo")),
        rancher(world, "logout"),
        entra(world).line("--refresh"),
        entra(world).line("--login-hint bo@lab.test --prompt always"),
        world
            .kubecred("aks login --prompt always --tenant-id")
            .arg(TENANT),
        keychain(world, "enable"),
        keychain(world, "disable"),
    ] {
        // `--prompt always` may have announced a prompt first.
        let mut run = command.env("KUBECRED_TIMEOUT", "4s").run();
        run.stderr = run.stderr.replace(
            "kubecred: waiting for the keychain to be unlocked; look for its window\n",
            "",
        );
        run.fails(code, words);
    }
    world.kubecred("convert").run().fails(code, words);
    assert_eq!(snapshot(), before);
}

fn signed_in() -> (World, Keyring) {
    let (world, keyring) = encrypted();
    store_a_key(&world);
    sign_in_to_entra(&world);
    (world, keyring)
}

fn assert_both_sign_ins_work(world: &World, keyring: &Keyring) {
    rancher(world, "").run().token();
    entra(world).line("--refresh").run().token();
    assert_eq!((world.entra.sign_ins(), keyring.keys().len()), (1, 1));
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_locked_keyring_is_exit_5_and_loses_nothing() {
    let (world, mut keyring) = signed_in();
    keyring.lock();
    rancher(&world, "")
        .run()
        .fails(5, &["nobody can be asked here"]);
    let never = rancher(&world, "--prompt never").env("DISPLAY", ":0");
    never.run().fails(5, &["nobody can be asked here"]);
    assert_eq!(keyring.calls("Prompt"), 0);
    assert_nothing_that_needs_the_key_works(&world, 5, &[KEYCHAIN, "is locked"]);
    keyring.unlock();
    assert_both_sign_ins_work(&world, &keyring);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn an_absent_keyring_is_exit_3_and_loses_nothing() {
    let (world, mut keyring) = signed_in();
    keyring.stop();
    assert_nothing_that_needs_the_key_works(&world, 3, &[KEYCHAIN, "cannot be used"]);
    keyring.unlock();
    assert_both_sign_ins_work(&world, &keyring);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_hanging_keyring_is_exit_3_within_the_deadline_and_loses_nothing() {
    let (world, mut keyring) = signed_in();
    keyring.hang();
    assert_nothing_that_needs_the_key_works(&world, 3, &[KEYCHAIN, "did not answer"]);
    // These wait for one another, and must still name the keychain.
    for run in entra(&world).line("--refresh --timeout 8s").crowd(10) {
        run.fails(3, &[KEYCHAIN, "did not answer"]);
    }
    keyring.unlock();
    world.advance_clock(5);
    assert_both_sign_ins_work(&world, &keyring);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_lost_key_is_never_replaced_and_the_hint_leads_to_a_new_start() {
    let (world, keyring) = signed_in();
    keyring.delete_keys();
    let words = [
        KEYCHAIN,
        "does not have the key",
        "move that directory away",
    ];
    assert_nothing_that_needs_the_key_works(&world, 3, &words);
    assert_eq!(keyring.keys().len(), 0);

    fs::rename(world.data(), world.path("aside")).unwrap();
    keychain(&world, "enable").run().ok();
    let key = store_a_key(&world);
    assert_eq!(rancher(&world, "").run().token(), key);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_file_under_an_old_key_is_blamed_and_not_the_directory() {
    let (world, _keyring) = encrypted();
    let key = store_a_key(&world);
    let old = world.write(
        ".local/share/kubecred/kubeconfig-backups-1/a/1.before",
        include_str!("../../fixtures/encrypted-1/1.before"),
    );
    for command in [
        keychain(&world, "show-backup").arg(&old),
        keychain(&world, "enable"),
        keychain(&world, "disable"),
    ] {
        let words = ["does not have the key", "a/1.before", "keep this file out"];
        command.run().fails(3, &words);
    }
    fs::remove_file(old).unwrap();
    keychain(&world, "disable").run().ok();
    assert_eq!(rancher(&world, "").run().token(), key);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn enabling_under_a_locked_keyring_changes_nothing() {
    let world = world();
    let keyring = Keyring::start(&world);
    store_a_key(&world);
    let before = stored(&world);
    keyring.lock();
    keychain(&world, "enable").run().fails(5, &[KEYCHAIN]);
    assert_eq!(stored(&world), before);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_call_that_is_overtaken_by_disable_does_not_report_a_lost_key() {
    let (world, mut keyring) = signed_in();
    // It waits for this lock as it would for another caller's prompt.
    let prompt = fs::File::create(world.data().join("keychain-prompt.lock")).unwrap();
    prompt.lock().unwrap();
    keyring.lock();
    let searches = keyring.calls("SearchItems");
    let refresh = entra(&world).line("--refresh").env("DISPLAY", ":0").start();
    wait_until("it has found the keyring locked", || {
        keyring.calls("SearchItems") > searches
    });
    // The keyring answers in order, so the call has its reply once this one has.
    keyring.lock();
    keyring.unlock();
    keychain(&world, "disable").run().ok();
    drop(prompt);
    refresh.finish().token();
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_hundred_callers_open_one_prompt() {
    let (world, keyring) = encrypted();
    let key = store_a_key(&world);
    let on_a_desktop = rancher(&world, "").env("DISPLAY", ":0");
    for run in on_a_desktop.crowd(100) {
        assert_eq!(run.token(), key);
    }

    keyring.lock();
    keyring.keep_prompts_open(true);
    let searches = keyring.calls("SearchItems");
    let callers: Vec<_> = (0..100).map(|_| on_a_desktop.start()).collect();
    wait_until("all have found it locked", || {
        keyring.calls("SearchItems") > searches + 100
    });
    keyring.keep_prompts_open(false);
    for caller in callers {
        caller.finish().fails(5, &[KEYCHAIN, "did not unlock it"]);
    }
    assert_eq!(keyring.calls("Prompt"), 1);

    // kubectl runs a failing plugin again at once.
    world.advance_clock(20);
    for _ in 0..3 {
        on_a_desktop.run().fails(5, &["did not unlock it"]);
    }
    assert_eq!(keyring.calls("Prompt"), 2);
}

#[test]
#[ignore = "needs gnome-keyring"]
fn an_unanswered_prompt_is_exit_5_also_for_those_who_wait() {
    let (world, keyring) = signed_in();
    keyring.lock();
    keyring.keep_prompts_open(true);
    let refresh = entra(&world).line("--refresh").env("DISPLAY", ":0");
    let first = refresh.clone().line("--timeout 10s").start();
    wait_until("the prompt opens", || keyring.calls("Prompt") == 1);
    for run in refresh.line("--timeout 2s").crowd(3) {
        run.fails(5, &[KEYCHAIN, "was not answered"]);
    }
    first.finish().fails(5, &[KEYCHAIN, "was not answered"]);
    assert_eq!(keyring.calls("Prompt"), 1);
    keyring.keep_prompts_open(false);
}

/// GNOME Keyring 42 now and then crashes on a client that begins with `OpenSession`.
#[test]
#[ignore = "needs gnome-keyring"]
fn the_keyring_is_greeted_before_a_session_is_opened() {
    let world = world();
    let keyring = Keyring::start_watched(&world);
    let earlier = keyring.first_calls().len();
    world.kubecred("keychain enable").run().ok();
    let mut first_calls = keyring.first_calls().split_off(earlier);
    first_calls.dedup();
    assert_eq!(first_calls, ["Ping"]);
}
