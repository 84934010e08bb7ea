//! `kubecred convert --login`, and kubelogin's `convert-kubeconfig`.

use crate::convert::{CONFIG, ORIGINAL, args_of, exec_of, with_kubeconfig};
use crate::world;

#[test]
fn a_new_mode_keeps_what_applies_to_it_and_every_step_is_undone() {
    let world = with_kubeconfig();
    let start = "get-token --server-id 6dae42f8-4368-4678-94ff-3960e28e3630";
    world
        .kubecred("convert --context aks --login azurecli")
        .run()
        .ok();
    assert_eq!(
        (args_of(&world, 1), exec_of(&world, 2)["command"].clone()),
        (format!("{start} --login azurecli"), "kubelogin.exe".into())
    );
    assert!(
        world.read(CONFIG).contains("3630 # AKS\n")
            && world.read(CONFIG).contains("installHint: |2\n\n")
    );

    world
        .kubecred("convert --context aks --login devicecode")
        .run()
        .fails(2, &["needs a tenant"]);
    world.kubecred("convert-kubeconfig -l spn --client-id=other -t lab.test --subscription idle --context aks").run().ok();
    assert_eq!(
        args_of(&world, 1),
        format!("{start} --login spn --client-id=other -t lab.test")
    );
    world
        .kubecred("convert-kubeconfig -l azurecli --azure-config-dir /az")
        .run()
        .ok();
    assert_eq!(
        (
            args_of(&world, 2),
            exec_of(&world, 1)["env"][0]["value"].clone()
        ),
        (
            "get-token --login azurecli --server-id=s".into(),
            "/az".into()
        )
    );
    assert_eq!(exec_of(&world, 0)["command"], "/usr/local/bin/aws");
    world
        .kubecred("convert-kubeconfig --no-such-flag")
        .run()
        .fails(2, &["--no-such-flag"]);

    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), ORIGINAL);
}

#[test]
fn a_given_identity_replaces_the_old_one_and_other_lines_stay() {
    let world = world();
    let config = |args: &str| {
        format!(
            "users:\n- name: u\n  user:\n    exec:\n      apiVersion: v1\n      command: kubecred\n      args:{args}\n"
        )
    };
    let convert = world.kubecred("convert-kubeconfig -l msi --identity-resource-id /new");
    for (before, after) in [
        (
            " [\n        get-token, # why\n        --client-id,\n        old,\n        -lmsi ]",
            " [\n        get-token, # why\n        -lmsi,\n        \"--identity-resource-id\",\n        \"/new\" ]",
        ),
        (
            "\n      - get-token\n      - --client-id\n      # why\n      - old\n      - -lmsi",
            "\n      - get-token\n      # why\n      - -lmsi\n      - --identity-resource-id\n      - /new",
        ),
    ] {
        world.write(CONFIG, config(before));
        convert.run().ok();
        assert_eq!(world.read(CONFIG), config(after));
    }
    world.write(
        CONFIG,
        config(" [get-token]\n      env: [{name: AZURE_CLIENT_ID, value: old}]"),
    );
    convert.run().fails(2, &["AZURE_CLIENT_ID in its env"]);
    convert
        .line("--kubeconfig")
        .run()
        .fails(2, &["--kubeconfig needs a value"]);
}
