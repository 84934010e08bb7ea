//! `kubecred convert --login`, and kubelogin's `convert-kubeconfig`.

use kubecred_lab::azure::{self, AKS_CLIENT, AKS_SERVER, APP};
use kubecred_lab::{MARKER, World};
use serde_json::{Value, json};

use crate::convert::{CONFIG, ORIGINAL, args_of, exec_of, with_kubeconfig};
use crate::{azure_identity, world};

/// A user from a line such as `NAME=value kubelogin get-token`.
fn user(line: &str) -> Value {
    let mut words = line.split(' ').peekable();
    let env: Vec<_> = std::iter::from_fn(|| words.next_if(|it| it.contains('='))?.split_once('='))
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    let (command, args) = (words.next(), words.collect::<Vec<_>>());
    let version = "client.authentication.k8s.io/v1beta1";
    json!({"exec": {"apiVersion": version, "command": command, "args": args, "env": env}})
}

/// The users are named `u0`, `u1` and so on.
fn with_users(users: &[Value]) -> World {
    let world = world();
    let entry = |(at, user)| json!({"name": format!("u{at}"), "user": user});
    let users: Vec<_> = users.iter().enumerate().map(entry).collect();
    world.write(CONFIG, json!({"users": users}).to_string());
    world
}

/// Converts one user, and checks what it becomes and all that is said about it.
#[track_caller]
fn assert_converts(command: &str, before: &str, after: &str, notes: &[&str]) {
    let world = with_users(&[user(before)]);
    let (variables, words): (Vec<_>, Vec<_>) =
        (command.split(' ')).partition(|it| it.starts_with(char::is_uppercase) && it.contains('='));
    let variables = variables.iter().filter_map(|it| it.split_once('='));
    let command = variables.fold(world.kubecred("").args(words), |command, (name, value)| {
        command.env(name, value)
    });
    let run = command.run();
    let said: Vec<_> = run
        .ok()
        .lines()
        .filter_map(|it| it.strip_prefix("u0 "))
        .collect();
    assert_eq!(exec_of(&world, 0), user(after)["exec"], "{run:#?}");
    assert!(
        said.len() == notes.len() && !run.stdout.contains(MARKER),
        "{run:#?}"
    );
    assert!(
        said.iter()
            .zip(notes)
            .all(|(line, note)| line.contains(note)),
        "{run:#?}"
    );
    command.run().says(&["nothing to change"]);
}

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
        (
            format!("{start} --tenant-id lab.test --login azurecli"),
            "kubelogin.exe".into()
        )
    );
    assert!(
        world.read(CONFIG).contains("3630 # AKS\n")
            && world.read(CONFIG).contains("plugin is kubecred")
    );

    world
        .kubecred("convert-kubeconfig --context aks -l azurecli")
        .run()
        .says(&["no longer uses --tenant-id lab.test"]);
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
            "users:\n- name: u\n  user:\n    exec:\n      apiVersion: client.authentication.k8s.io/v1beta1\n      command: kubecred\n      args:{args}\n"
        )
    };
    let convert = world.kubecred("convert-kubeconfig -l msi --identity-resource-id /new");
    for (before, after) in [
        (
            " [\n        get-token, # why\n        --server-id=s,\n        --client-id,\n        old,\n        -lmsi ]",
            " [\n        get-token, # why\n        --server-id=s,\n        -lmsi,\n        \"--identity-resource-id\",\n        \"/new\" ]",
        ),
        (
            "\n      - get-token\n      - --server-id=s\n      - --client-id\n      # why\n      - old\n      - -lmsi",
            "\n      - get-token\n      - --server-id=s\n      # why\n      - -lmsi\n      - --identity-resource-id\n      - /new",
        ),
    ] {
        world.write(CONFIG, config(before));
        convert.run().ok();
        assert_eq!(world.read(CONFIG), config(after));
    }
    world.write(
        CONFIG,
        config(" [get-token, --server-id=s]\n      env: [{name: AZURE_CLIENT_ID, value: old}]"),
    );
    convert.run().says(&["u no longer uses AZURE_CLIENT_ID"]);
    assert_eq!(exec_of(&world, 0)["env"], json!([]));
    convert
        .line("--kubeconfig")
        .run()
        .fails(2, &["--kubeconfig needs a value"]);
}

#[test]
fn each_user_keeps_its_tenant() {
    let in_tenant = |tenant| {
        user(&format!(
            "kubelogin get-token --server-id s --client-id {AKS_CLIENT} -t {tenant}"
        ))
    };
    for mode in [
        "azurecli",
        "azd",
        "workloadidentity",
        "azurepipelines",
        "spn",
    ] {
        let world = with_users(&[in_tenant("one.test"), in_tenant("two.test")]);
        let run = world.kubecred("convert --login").arg(mode).run();
        assert!(!run.ok().contains("no longer"), "{run:#?}");
        for (at, tenant) in ["one.test", "two.test"].into_iter().enumerate() {
            assert_eq!(
                args_of(&world, at),
                format!("get-token --server-id s -t {tenant} --login {mode}")
            );
        }
    }
}

#[test]
#[rustfmt::skip]
fn a_new_mode_says_what_no_longer_chooses_the_identity() {
    let to_az = "now signs in with azurecli";
    for (mode, before, after, notes) in [
        ("azurecli", "kubelogin get-token --server-id s -l spn --client-id a -t t --client-secret marker-s --disable-environment-override",
            "kubecred get-token --server-id s --login azurecli -t t --disable-environment-override", &[to_az, "no longer uses --client-id a, --client-secret"][..]),
        ("azurecli", "AZURE_CLIENT_ID=a AZURE_CLIENT_SECRET=marker-s AZURE_TENANT_ID=t kubecred aks",
            "AZURE_CLIENT_ID=a AZURE_CLIENT_SECRET=marker-s AZURE_TENANT_ID=t kubecred aks --login azurecli", &[to_az, "no longer uses AZURE_CLIENT_ID, AZURE_CLIENT_SECRET"]),
        ("azurecli", "kubecred aks --login interactive --tenant-id t --login-hint ada@lab.test",
            "kubecred aks --login azurecli --tenant-id t", &[to_az, "no longer uses --login-hint ada@lab.test"]),
        ("azd", "AZURE_CONFIG_DIR=/az kubelogin get-token --server-id s -l azurecli -s prod",
            "AZURE_CONFIG_DIR=/az kubecred get-token --server-id s --login azd", &["with azd", "no longer uses --subscription prod, AZURE_CONFIG_DIR"]),
        ("msi", "kubelogin get-token --server-id s -t t --client-id a --legacy",
            "kubecred get-token --server-id s --login msi", &["with msi", "no longer uses --tenant-id t, --client-id a, --legacy"]),
        ("spn", "kubelogin get-token --server-id s -l spn --client-id a --client-certificate a.pem",
            "kubecred get-token --server-id s -l spn --client-id a --client-certificate a.pem", &[]),
        ("azurecli", "AAD_LOGIN_METHOD=spn AZURE_CLIENT_ID=a argocd-k8s-auth azure",
            "AZURE_CLIENT_ID=a AAD_LOGIN_METHOD=azurecli kubecred azure", &[to_az, "no longer uses AZURE_CLIENT_ID"]),
    ] {
        assert_converts(&format!("convert --login {mode}"), before, after, notes);
    }
}

#[test]
fn argo_cds_stanza_signs_in_with_its_new_mode() {
    let world = with_users(&[user("argocd-k8s-auth azure")]);
    let before = world.read(CONFIG);
    world
        .kubecred("convert-kubeconfig -l spn")
        .run()
        .says(&["left alone u0", "convert --login"]);
    for (mode, why) in [("ropc", "no settings"), ("devicecode", "AZURE_TENANT_ID")] {
        world
            .kubecred("convert --login")
            .arg(mode)
            .run()
            .fails(2, &["u0", why]);
    }
    assert_eq!(world.read(CONFIG), before);

    world.kubecred("convert --login spn").run().ok();
    let variable = &exec_of(&world, 0)["env"][0];
    let [name, value] = ["name", "value"].map(|key| variable[key].as_str().unwrap());
    let plugin = world.kubecred(&args_of(&world, 0)).env(name, value);
    assert_eq!(azure_identity(&plugin.envs(azure::app_variables(APP))), APP);
}

#[test]
#[rustfmt::skip]
fn convert_kubeconfig_leaves_nothing_of_the_old_identity() {
    for (flags, before, after, notes) in [
        ("-l spn --client-id b", "kubelogin get-token --server-id s -l spn --client-id a -t t --client-certificate a.pem --use-azurerm-env-vars",
            "kubecred get-token --server-id s -l spn --client-id b -t t", &["no longer uses --client-certificate a.pem, --use-azurerm-env-vars"][..]),
        ("-l azurecli", "AZURE_CONFIG_DIR=/az https_proxy=p kubelogin get-token --server-id s -l azurecli -s prod --timeout 5s",
            "https_proxy=p kubecred get-token --server-id s -l azurecli --timeout 5s", &["no longer uses --subscription prod, AZURE_CONFIG_DIR"]),
        ("-l spn --client-id b AZURE_CLIENT_ID=c AZURE_TENANT_ID=not-given", "kubelogin get-token --server-id s -l spn -t t",
            "kubecred get-token --server-id s -l spn -t t --client-id c", &["has its --client-id from AZURE_CLIENT_ID"]),
        ("-l msi --client-id b --identity-resource-id /r --server-id s", "kubelogin get-token -l msi",
            "kubecred get-token -l msi --client-id b --server-id s", &["did not get --identity-resource-id"]),
        ("-l workloadidentity", "kubelogin get-token --server-id s -e AzureChinaCloud --authority-host https://127.0.0.1:9/",
            "kubecred get-token --server-id s -e AzureChinaCloud --authority-host https://127.0.0.1:9/ --login workloadidentity", &["with workloadidentity"]),
        ("-l ropc", "kubecred aks --tenant-id t --legacy",
            "kubecred aks --tenant-id t --login ropc", &["with ropc", "no longer uses --legacy"]),
    ] {
        assert_converts(&format!("convert-kubeconfig {flags}"), before, after, notes);
    }
}

#[test]
fn one_user_that_cannot_get_the_mode_fails_the_run() {
    let good = format!("kubelogin get-token --server-id {AKS_SERVER} --client-id a -t t");
    let mut shadowed = user(&good);
    shadowed["token"] = "marker-static".into();
    let incomplete = json!({"auth-provider": {"name": "azure", "config": {"tenant-id": "t"}}});
    let both = ["convert --login", "convert-kubeconfig --login"];
    for (bad, commands, why) in [
        (
            user("kubelogin get-token -t t --client-id a"),
            &both[..],
            "--server-id",
        ),
        (
            user(&format!("{good} --no-such-flag")),
            &both,
            "--no-such-flag",
        ),
        (
            user(&format!("{good} --pop-enabled")),
            &both,
            "--pop-claims",
        ),
        (
            user("kubelogin --server-id s --client-id a -t t"),
            &both,
            "cannot change",
        ),
        (shadowed, &both, "its token switches its plugin off"),
        (incomplete, &both, "-id"),
        (
            user(&format!("AAD_LOGIN_METHOD=msi {good}")),
            &both[..1],
            "AAD_LOGIN_METHOD",
        ),
        (
            user("kubelogin get-token --server-id s -t t"),
            &both[1..],
            "needs --client-id",
        ),
        (
            user(&format!("{good} -t other")),
            &both[1..],
            "two values for --tenant-id",
        ),
    ] {
        let world = with_users(&[user(&good), bad]);
        let before = world.read(CONFIG);
        for command in commands {
            world
                .kubecred(command)
                .arg("spn")
                .run()
                .fails(2, &["cannot change u1", why]);
            assert_eq!(world.read(CONFIG), before);
        }
    }
}
