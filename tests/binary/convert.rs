//! `kubecred convert`.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use kubecred_lab::{MARKER, World};
use serde_json::Value;

use crate::world;

pub(crate) const ORIGINAL: &str = include_str!("../fixtures/kubeconfig.yaml");
pub(crate) const CONFIG: &str = ".kube/config";

pub(crate) fn with_kubeconfig() -> World {
    let world = world();
    world.write(CONFIG, ORIGINAL);
    world
}

fn converted() -> String {
    let stanza = |args: &str| {
        let args: Vec<_> = args
            .split(' ')
            .map(|arg| format!("      - {arg}\n"))
            .collect();
        format!(
            "exec:\n      apiVersion: client.authentication.k8s.io/v1beta1\n      args:\n{}      command: kubecred\n",
            args.concat()
        )
    };
    let provider = ORIGINAL.get(
        ORIGINAL.find("auth-provider").unwrap()..ORIGINAL.find("- name: rancher\n  user").unwrap(),
    );
    ORIGINAL
        .replace("v1alpha1", "v1beta1")
        .replace("&shared {exec: {command: aws,", "&shared {exec: {\"apiVersion\": \"client.authentication.k8s.io/v1beta1\", command: kubecred,")
        .replace("'/usr/local/bin/aws'", "'kubecred'")
        .replace("|2\n\n        kubelogin is not installed.", "\"This cluster's credential plugin is kubecred. Install it, and put it on PATH.\"")
        .replace("command: kubelogin\n", "command: kubecred\n")
        .replace("\"kubelogin.exe\"", "\"kubecred\"")
        .replace(provider.unwrap(), &stanza("get-token --login devicecode --server-id server --client-id client --tenant-id lab.test --legacy"))
        .replace("token: \"kubeconfig-u-abcde:marker-key\"\n", &stanza("rancher --server https://127.0.0.1:9 --cluster c-m-12345678 --key kubeconfig-u-abcde"))
}

pub(crate) fn exec_of(world: &World, index: usize) -> Value {
    serde_saphyr::from_str::<Value>(&world.read(CONFIG)).unwrap()["users"][index]["user"]["exec"]
        .clone()
}

pub(crate) fn args_of(world: &World, index: usize) -> String {
    serde_json::from_value::<Vec<String>>(exec_of(world, index)["args"].clone())
        .unwrap()
        .join(" ")
}

#[test]
fn only_the_necessary_lines_change_and_skipped_users_are_explained() {
    let world = with_kubeconfig();
    world.kubecred("convert").run().says(&[
        "left alone oidc: kubecred would refuse its arguments: missing --oidc-client-id",
        "left alone vault: it runs aws-vault",
        "left alone rancher-cli: kubecred would refuse its arguments: --skip-verify",
        "left alone shadowed: its token switches its plugin off",
        "left alone odd: kubecred would refuse its arguments: --no-sign-request",
        "converted alias from",
        "put their own stanza back",
    ]);
    assert_eq!(world.read(CONFIG), converted());
    assert_eq!(
        world.kubecred(&args_of(&world, 4)).run().token(),
        "kubeconfig-u-abcde:marker-key"
    );

    world.kubecred("convert").run().says(&["nothing to change"]);
    assert_eq!(world.read(CONFIG), converted());
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), ORIGINAL);
    world
        .kubecred("convert --undo")
        .run()
        .fails(3, &["no conversion"]);
}

#[test]
fn a_dry_run_shows_the_change_without_secrets_and_writes_nothing() {
    let world = with_kubeconfig();
    let run = world.kubecred("convert --dry-run").run();
    run.says(&[
        "@@ user aws @@",
        "-  command: /usr/local/bin/aws\n",
        "+  command: kubecred\n",
        "-token: \"[secret]\"",
    ]);
    assert!(!run.stdout.contains(MARKER), "{run:#?}");
    assert!(world.read(CONFIG) == ORIGINAL && !world.data().exists());
}

#[cfg(unix)]
#[test]
fn encoding_line_ends_mode_and_links_survive() {
    let world = world();
    let as_powershell = |text: &str| -> Vec<u8> {
        format!("\u{FEFF}{text}")
            .replace('\n', "\r\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let real = world.write("dotfiles/kube", as_powershell(ORIGINAL));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, world.path("link")).unwrap();

    let run = world.kubecred("convert --kubeconfig link").run();
    assert_eq!(fs::read(&real).unwrap(), as_powershell(&converted()));
    let backup = run
        .ok()
        .lines()
        .find_map(|line| line.split_once("its backup is "))
        .unwrap()
        .1;
    assert_eq!(
        (
            crate::mode_of(&real),
            crate::mode_of(backup),
            world.path("link").is_symlink()
        ),
        (0o640, 0o600, true)
    );
    world
        .kubecred("convert --undo --kubeconfig dotfiles/kube")
        .run()
        .ok();
    assert_eq!(fs::read(&real).unwrap(), as_powershell(ORIGINAL));
}

#[test]
fn undo_keeps_the_edits_made_since() {
    let world = with_kubeconfig();
    world.kubecred("convert").run().ok();
    let edit = |text: &str| {
        text.replace("value: dev", "value: prod")
            .replace("current-context: eks", "current-context: aks # mine")
    };
    world.write(CONFIG, edit(&world.read(CONFIG)));
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), edit(ORIGINAL));
}

#[test]
fn a_backup_of_format_1_still_opens() {
    let world = world();
    let path = world.write(CONFIG, converted());
    let folder = format!(
        ".local/share/kubecred/kubeconfig-backups-1/{}",
        kubecred_core::sha256_hex(path.canonicalize().unwrap().to_str().unwrap().as_bytes())
    );
    world.write(&format!("{folder}/1.before"), ORIGINAL);
    world.write(&format!("{folder}/1.after"), converted());
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), ORIGINAL);
}

#[test]
fn the_first_file_of_a_list_to_define_a_user_wins() {
    let world = with_kubeconfig();
    let user = |name| {
        format!(
            "- name: {name}\n  user: {{exec: {{apiVersion: client.authentication.k8s.io/v1beta1, command: aws-iam-authenticator, args: [token, -i, lab]}}}}\n"
        )
    };
    let second = format!("users:\n{}{}", user("aws"), user("more"));
    world.write("second", &second);
    let command = world
        .kubecred("convert")
        .env_list(
            "KUBECONFIG",
            &[".kube/config", "", "missing", "second", "./second"],
        )
        .env("PATH", "/usr/bin");
    command.run().says(&[
        "left alone aws: its definition in second is hidden",
        "converted more",
    ]);
    let by_path = user("more").replace("aws-iam-authenticator", &crate::binary());
    assert_eq!(
        world.read("second").replace('"', "").replace(r"\\", r"\"),
        second.replace(&user("more"), &by_path)
    );
}

#[test]
fn an_obstacle_is_reported_and_nothing_is_changed() {
    let world = with_kubeconfig();
    let kuberc = |list| {
        world.write(
            ".kube/kuberc",
            format!("credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{list}]"),
        )
    };
    kuberc("{command: aws}".to_owned());
    world
        .kubecred("convert")
        .run()
        .fails(3, &["kuberc", "add `- command: kubecred`"]);
    kuberc(format!("{{name: '{}'}}", crate::binary()));
    world.write(".kube/config.lock", "");
    world.kubecred("convert").run().fails(6, &["config.lock"]);
    assert!(world.read(CONFIG) == ORIGINAL && !world.data().exists());
    fs::remove_file(world.path(".kube/config.lock")).unwrap();
    world
        .kubecred("convert --context nowhere")
        .run()
        .fails(3, &["no context"]);
    world.kubecred("convert").run().ok();

    let bomb = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, n| {
        format!("{text}a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)
    });
    for (text, words) in [
        (
            "users:\n- name: a\n  user: {token: marker-x]\n".to_owned(),
            "config does not parse at line 3, column",
        ),
        ("users: [{name: a}, {name: a}]".into(), "two users"),
        (bomb, "limit"),
        ("- ".repeat(100_000), "limit"),
    ] {
        world.write(CONFIG, &text);
        world.kubecred("convert").run().fails(3, &[words]);
        assert!(world.read(CONFIG) == text && !world.path(".kube/config.lock").exists());
    }
    fs::File::create(world.path(CONFIG))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    world.kubecred("convert").run().fails(3, &["32 MiB"]);
}

#[test]
fn undo_leaves_a_user_that_was_changed_again_and_keeps_the_backup() {
    for (from, to, user) in [
        (
            "- name: rancher\n  user:\n",
            "- name: rancher\n  user:\n    token: newer\n",
            "rancher",
        ),
        (
            "- name: rancher\n  user:\n",
            "- name: renamed\n  user:\n",
            "rancher",
        ),
        ("[--region, eu-west-1, eks, get-token,", "[eks,", "aws"),
    ] {
        let world = with_kubeconfig();
        world.kubecred("convert").run().ok();
        world.write(CONFIG, world.read(CONFIG).replace(from, to));
        for _ in 0..2 {
            world
                .kubecred("convert --undo")
                .run()
                .says(&[&format!("left alone {user}"), "kubeconfig-backups-1"]);
            assert!(
                world.read(CONFIG).contains(to) && world.read(CONFIG).contains("auth-provider")
            );
            assert_eq!(world.read(CONFIG).matches("kubecred").count(), 1);
        }
    }
}
