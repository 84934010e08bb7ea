//! Tests that need a file in a system directory. A private mount leaves the real directory
//! untouched.

use kubecred_lab::azure;

use crate::world;

#[test]
#[ignore = "needs unshare, and leave to make a mount namespace"]
fn arcs_agent_gets_the_key_that_it_asks_for() {
    const KEY: &str = "/var/opt/azcmagent/tokens/challenge.key";
    let world = world();
    let with_key = format!(
        r#"mount -t tmpfs none /var/opt && mkdir -p "$(dirname {KEY})" && printf marker-arc-key > {KEY} && exec "$@""#
    );
    let command = world
        .kubecred("aks")
        .envs(world.managed_identity.arc(KEY.as_ref()));
    let run = command
        .wrapped_in(
            "unshare",
            &["--map-root-user", "--mount", "sh", "-c", &with_key, "sh"],
        )
        .run();
    assert_eq!(azure::verify(&run.token()).unwrap(), azure::SYSTEM_IDENTITY);
    assert_eq!(world.managed_identity.count(), 2);
}
