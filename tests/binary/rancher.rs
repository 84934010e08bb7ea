//! `kubecred rancher`: where the key comes from.

use crate::world;

#[test]
fn the_first_source_that_is_named_wins() {
    let world = world();
    world.write("key", "token-file:s");
    let pair = world.kubecred("rancher").envs([
        ("RANCHER_ACCESS_KEY", "token-pair"),
        ("RANCHER_SECRET_KEY", "s"),
    ]);
    assert_eq!(pair.run().token(), "token-pair:s");
    let whole = pair.envs([
        ("RANCHER_TOKEN_KEY", "token-whole:s"),
        ("MINE", "token-mine:s"),
    ]);
    assert_eq!(whole.run().token(), "token-whole:s");
    assert_eq!(
        whole.clone().line("--token-env MINE").run().token(),
        "token-mine:s"
    );
    assert_eq!(
        whole.clone().line("--token-file ~/key").run().token(),
        "token-file:s"
    );

    whole
        .clone()
        .line("--token-env UNSET")
        .run()
        .fails(3, &["UNSET is not set"]);
    whole
        .line("--token-file absent")
        .run()
        .fails(3, &["absent does not exist"]);
}

#[test]
fn half_a_key_is_an_error() {
    let world = world();
    world
        .kubecred("rancher")
        .run()
        .fails(3, &["no Rancher API key"]);
    world
        .kubecred("rancher")
        .env("RANCHER_ACCESS_KEY", "token-a")
        .run()
        .fails(3, &["RANCHER_SECRET_KEY"]);
    world.write("key", "marker-secret\n");
    world
        .kubecred("rancher --token-file key")
        .run()
        .fails(3, &["only the secret key"]);
}

#[test]
fn a_file_from_powershell_reads_like_a_clean_one() {
    let world = world();
    let bytes: Vec<u8> = "\u{FEFF}Bearer token-a:s\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    world.write("key", bytes);
    let run = world.kubecred("rancher --token-file key").run();
    assert_eq!(run.token(), "token-a:s");
    assert!((840..=900).contains(&run.seconds_left()));
}
