//! The files that go into packages, and how the binary behaves once it is installed.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use kubecred_lab::aws;
use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use serde_json::{Value, json};

use crate::world;

#[test]
fn the_binary_copies_itself_for_any_user_to_run() {
    let world = world();
    let copy = world.write("shared/kubecred", "an older copy");
    for path in ["shared", "new/folder"] {
        assert_eq!(world.kubecred("copy-to").arg(path).run().ok(), "");
    }
    assert_eq!(
        fs::metadata(&copy).unwrap().permissions().mode() & 0o777,
        0o755
    );
    for copy in [copy, world.path("new/folder/kubecred")] {
        world
            .command(copy)
            .line("eks --cluster-name lab")
            .envs(aws::user("alice").variables())
            .run()
            .token();
    }
    world.write("notes", "precious");
    world.kubecred("copy-to notes").run().fails(3, &["notes"]);
    assert_eq!(world.read("notes"), "precious");
}

#[test]
fn installed_by_krew_it_writes_a_command_that_is_found() {
    let world = world();
    world.kubecred("copy-to krew/store").run().ok();
    symlink(
        world.path("krew/store/kubecred"),
        world.path("krew/kubectl-kubecred"),
    )
    .unwrap();
    let server = kubecred_lab::server::Server::https(crate::doctor::welcome);
    let args = ["eks", "get-token", "--cluster-name", "lab"];
    let user = json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "kubecred", "args": args}});
    world.write(
        ".kube/config",
        kubeconfig(&server.url, &LAB_CA, user).to_string(),
    );

    let plugin = world
        .command(world.path("krew/kubectl-kubecred"))
        .env("PATH", world.path("krew"));
    plugin.clone().arg("convert").run().ok();
    assert!(
        world
            .read(".kube/config")
            .contains(r#""command":"kubectl-kubecred""#)
    );
    let sign_in = plugin
        .clone()
        .line("aks --login devicecode --tenant-id lab.test");
    sign_in.run().fails(5, &[" kubectl-kubecred aks "]);
    let doctor = plugin
        .clone()
        .arg("doctor")
        .envs(aws::user("alice").variables());
    assert_eq!(doctor.report().finds(&[]).user(), "ada");
    plugin
        .line("export terraform")
        .run()
        .says(&[r#"= "kubectl-kubecred""#]);
}

#[test]
fn every_command_has_a_man_page_and_help_that_opens_with_an_example() {
    let world = world();
    world.kubecred("man pages").run().ok();
    assert!(
        world
            .read("pages/kubecred-rancher-login.1")
            .contains(r"token\-stdin")
    );
    for page in fs::read_dir(world.path("pages")).unwrap() {
        let name = page.unwrap().file_name().into_string().unwrap();
        let words = name
            .replace('-', " ")
            .replace("copy to", "copy-to")
            .replace("show backup", "show-backup")
            .replace(".1", "");
        let help = world
            .kubecred(words.trim_start_matches("kubecred"))
            .arg("--help")
            .run();
        assert!(
            help.ok().starts_with(&format!("Example: {words}")),
            "{help:#?}"
        );
    }
}

#[test]
fn manifests_carry_each_archives_real_checksum() {
    let world = world();
    let script = |name: &str| {
        world
            .command(format!("{}/packaging/{name}", env!("CARGO_MANIFEST_DIR")))
            .arg("dist")
    };
    for (target, format) in [
        ("x86_64-unknown-linux-musl", "tgz"),
        ("aarch64-apple-darwin", "tgz"),
        ("x86_64-pc-windows-gnu", "zip"),
    ] {
        world.write(&format!("dist/kubecred-{target}-v1.2.3.{format}"), target);
    }
    world.write("dist/kubecred_1.2.3-1_amd64.deb", "");
    script("checksums").run().ok();
    script("manifests")
        .arg("https://downloads.example/v1.2.3/")
        .run()
        .ok();

    let krew: Value = serde_saphyr::from_str(&world.read("dist/kubecred.yaml")).unwrap();
    let platforms = krew["spec"]["platforms"].as_array().unwrap();
    assert_eq!(
        (krew["spec"]["version"].as_str(), platforms.len()),
        (Some("v1.2.3"), 3)
    );
    let (url, sum) = (
        "https://downloads.example/v1.2.3/kubecred-aarch64-apple-darwin-v1.2.3.tgz",
        kubecred_core::sha256_hex(b"aarch64-apple-darwin"),
    );
    assert_eq!(
        platforms[0]["selector"]["matchLabels"],
        json!({"os": "darwin", "arch": "arm64"})
    );
    assert_eq!([&platforms[0]["uri"], &platforms[0]["sha256"]], [url, &sum]);
    assert_eq!(platforms[1]["bin"], "kubecred.exe");
    let formula = world.read("dist/kubecred.rb");
    assert!(formula.contains(&format!(
        "on_macos do\n    on_arm do\n      url \"{url}\"\n      sha256 \"{sum}\""
    )));
    assert!(!formula.contains("windows"));

    let scoop: Value = serde_json::from_str(&world.read("dist/kubecred.json")).unwrap();
    let stem = "kubecred-x86_64-pc-windows-gnu-v1.2.3";
    let zip = json!({
        "url": format!("https://downloads.example/v1.2.3/{stem}.zip"),
        "hash": kubecred_core::sha256_hex(b"x86_64-pc-windows-gnu"),
        "extract_dir": stem,
    });
    assert_eq!(platforms[1]["uri"], zip["url"]);
    assert_eq!(scoop["architecture"], json!({"64bit": zip}));
    assert_eq!(
        [&scoop["version"], &scoop["bin"]],
        ["1.2.3", "kubecred.exe"]
    );

    assert_eq!(
        script("manifests")
            .arg("https://a.example/#{exit}")
            .run()
            .code,
        Some(2)
    );
}
