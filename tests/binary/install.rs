//! The install script and the GitHub Action, against a release on a local server.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use kubecred_lab::pki::Ca;
use kubecred_lab::server::{Fault, Response, Server};
use kubecred_lab::{Cmd, Run, World};
use serde_json::Value;

use crate::world;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const LINUX: &str = "x86_64-unknown-linux-musl";
const INSTALLED: &str = ".local/bin/kubecred";
const OLDER: &str = "an older kubecred";

/// An x86-64 Linux machine, and a server that has a release for it.
struct Release {
    world: World,
    server: Server,
    url: String,
}

impl Release {
    fn new() -> Self {
        let world = world();
        let dist = world.path("dist");
        let folder = format!("/lab/kubecred/releases/download/v{VERSION}/");
        let prefix = folder.clone();
        // Like GitHub, it redirects each download.
        let server = Server::https(move |request| {
            if let Some(name) = request.path.strip_prefix(&prefix) {
                return Response::text(302, "").with("location", &format!("/files/{name}"));
            }
            let name = request.path.strip_prefix("/files/");
            match name.and_then(|name| fs::read(dist.join(name)).ok()) {
                Some(bytes) => Response::text(200, bytes),
                None => Response::text(404, "not found"),
            }
        });
        let url = format!("{}{folder}", server.url);
        let release = Self { world, server, url };
        release.set_machine("Linux", "x86_64");
        release.publish_a_build(LINUX);
        release
    }

    fn set_machine(&self, system: &str, processor: &str) {
        let uname = format!("case $1 in -s) echo {system} ;; -m) echo {processor} ;; esac");
        self.world.script("uname", &uname);
        self.world.script("sysctl", "exit 1");
    }

    /// Adds an archive whose binary prints its target.
    fn publish_a_build(&self, target: &str) {
        let suffix = if target.contains("windows") {
            ".exe"
        } else {
            ""
        };
        let script = format!("#!/bin/sh\necho kubecred for {target}\n");
        self.publish(target, &format!("kubecred{suffix}"), &script);
    }

    /// Adds an archive that holds one file, and returns the archive's path.
    fn publish(&self, target: &str, file: &str, contents: &str) -> String {
        let stem = format!("kubecred-{target}-v{VERSION}");
        let _ = fs::remove_dir_all(self.world.path(&stem));
        self.world.write(&format!("{stem}/{file}"), contents);
        fs::create_dir_all(self.world.path("dist")).unwrap();
        let (packer, flags, archive) = if target.contains("windows") {
            ("zip", "-r", format!("dist/{stem}.zip"))
        } else {
            ("tar", "-czf", format!("dist/{stem}.tgz"))
        };
        let pack = self.world.command(packer).args([flags, &archive, &stem]);
        pack.run().ok();
        self.packaging("checksums").run().ok();
        archive
    }

    fn packaging(&self, script: &str) -> Cmd {
        let script = format!("{ROOT}/packaging/{script}");
        self.world.command(script).arg("dist")
    }

    fn shell(&self, name: &str) -> Cmd {
        let ca = self.world.path("lab-ca.pem");
        self.world.command(name).env("CURL_CA_BUNDLE", ca)
    }

    fn script(&self) -> Cmd {
        self.shell("sh").arg(format!("{ROOT}/packaging/install.sh"))
    }

    fn install(&self) -> Cmd {
        self.script().args(["--from", &self.url])
    }

    #[track_caller]
    fn assert_installed(&self, path: &str, target: &str) {
        let run = self.world.command(self.world.path(path)).run();
        assert_eq!(run.ok(), format!("kubecred for {target}\n"));
    }

    /// Checks that `command` fails, and leaves the installed kubecred and nothing else.
    #[track_caller]
    fn assert_refused(&self, command: &Cmd, words: &[&str]) {
        self.world.write(INSTALLED, OLDER);
        assert_eq!(command.run().says(words).code, Some(1));
        assert_eq!(self.world.read(INSTALLED), OLDER);
        assert_eq!(self.world.path(".local/bin").read_dir().unwrap().count(), 1);
    }

    /// Runs the action's step as a runner does. `context` has the values of its expressions.
    fn run_action(&self, context: &[(&str, &str)]) -> Run {
        let action = fs::read_to_string(format!("{ROOT}/action.yml")).unwrap();
        let action: Value = serde_saphyr::from_str(&action).unwrap();
        let step = &action["runs"]["steps"][0];
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "an input could become code");
        let mut bash = (self.shell(step["shell"].as_str().unwrap()))
            .line("--noprofile --norc -e -o pipefail")
            .arg(self.world.write("step.sh", script))
            .env("GITHUB_ACTION_PATH", ROOT)
            .env("GITHUB_SERVER_URL", &self.server.url)
            .env("GITHUB_PATH", self.world.write("added-to-path", ""))
            .env("RUNNER_TEMP", self.world.path("runner temp"));
        for (name, expression) in step["env"].as_object().unwrap() {
            let key = expression
                .as_str()
                .unwrap()
                .trim_matches(['$', '{', '}', ' ']);
            if let Some(input) = key.strip_prefix("inputs.") {
                assert!(action["inputs"][input].is_object(), "{input}");
            }
            let given = context.iter().find(|(it, _)| *it == key);
            bash = bash.env(name, given.map_or("", |(_, value)| value));
        }
        bash.run()
    }
}

#[test]
fn each_machine_gets_its_own_build() {
    let release = Release::new();
    let machines = [
        ("Linux", "x86_64", LINUX),
        ("Linux", "aarch64", "aarch64-unknown-linux-musl"),
        ("Darwin", "arm64", "aarch64-apple-darwin"),
        ("Darwin", "x86_64", "x86_64-apple-darwin"),
    ];
    for (_, _, target) in machines {
        release.publish_a_build(target);
    }
    release.publish_a_build("x86_64-pc-windows-gnu");
    for (system, processor, target) in machines {
        release.set_machine(system, processor);
        release.install().run().ok();
        release.assert_installed(INSTALLED, target);
    }

    // Under Rosetta.
    release.world.script("sysctl", "echo 1");
    release.install().run().ok();
    release.assert_installed(INSTALLED, "aarch64-apple-darwin");

    release.set_machine("MINGW64_NT-10.0-26100", "x86_64");
    release.install().run().ok();
    release.assert_installed(".local/bin/kubecred.exe", "x86_64-pc-windows-gnu");
}

#[test]
fn an_older_file_is_replaced_by_a_rename() {
    let release = Release::new();
    let world = &release.world;
    fs::hard_link(world.write(INSTALLED, OLDER), world.path("in-use")).unwrap();
    let private = ["-c", r#"umask 077; exec "$@""#, "sh"];
    release.install().wrapped_in("sh", &private).run().ok();
    release.assert_installed(INSTALLED, LINUX);
    assert_eq!(world.read("in-use"), OLDER);
    let permissions = world.path(INSTALLED).metadata().unwrap().permissions();
    assert_eq!(permissions.mode() & 0o777, 0o755);
    assert_eq!(world.path(".local/bin").read_dir().unwrap().count(), 1);
}

#[test]
fn any_directory_can_be_named() {
    let release = Release::new();
    for (named, real) in [("my tools/", "my tools"), ("~/opt", "opt"), ("-x", "-x")] {
        release.install().args(["--to", named]).run().ok();
        release.assert_installed(&format!("{real}/kubecred"), LINUX);
    }
}

#[test]
fn it_says_when_the_command_would_not_run_the_new_file() {
    let release = Release::new();
    let world = &release.world;
    let notes = |folders: &[&str]| {
        let folders = ["bin"].iter().chain(folders).map(|it| world.path(it));
        let path = std::env::join_paths(folders.chain(["/usr/bin".into(), "/bin".into()]));
        let run = release.install().env("PATH", path.unwrap()).run();
        run.ok();
        ["is not on PATH", "still runs"].map(|note| run.stderr.contains(note))
    };
    assert_eq!(notes(&[]), [true, false]);
    assert_eq!(notes(&[".local/bin"]), [false, false]);
    symlink(world.path(".local/bin"), world.path("linked")).unwrap();
    assert_eq!(notes(&["linked"]), [false, false]);
    world.script("kubecred", "echo another");
    assert_eq!(notes(&[".local/bin"]), [false, true]);
}

#[test]
fn a_releases_copy_knows_its_address_and_does_nothing_if_truncated() {
    let release = Release::new();
    release.packaging("manifests").arg(&release.url).run().ok();
    let script = release.world.read("dist/install.sh");
    let end = script.trim_end().len();
    let line_ends = script.match_indices('\n').map(|(index, _)| index);
    for length in line_ends.chain(end - 20..end).filter(|it| *it < end) {
        release.shell("sh").input(script.split_at(length).0).run();
    }
    assert_eq!(release.server.connections(), 0);
    assert!(!release.world.path(".local").exists());

    release.shell("sh").input(&script).run().ok();
    release.assert_installed(INSTALLED, LINUX);
}

#[test]
fn a_wrong_or_missing_checksum_installs_nothing() {
    let release = Release::new();
    let (world, install) = (&release.world, release.install());
    let sums = world.read("dist/SHA256SUMS");
    let wrong = format!("{}{}", "0".repeat(64), sums.split_at(64).1);
    for (text, said) in [
        (wrong.as_str(), "but SHA256SUMS says 0000"),
        ("", "has no checksum"),
        (sums.split_at(1).1, "has no checksum"),
        (&sums.replace("x86_64", "aarch64"), "has no checksum"),
        (&sums.replace(".tgz", "/../other.tgz"), "has no checksum"),
        ("<html>Sign in to the network</html>", "has no checksum"),
        (&(wrong.clone() + &sums), "several archives"),
    ] {
        world.write("dist/SHA256SUMS", text);
        release.assert_refused(&install, &[said]);
    }
    fs::remove_file(world.path("dist/SHA256SUMS")).unwrap();
    release.assert_refused(&install, &["404", "could not download", "SHA256SUMS"]);

    // As it is written on Windows.
    world.write(
        "dist/SHA256SUMS",
        sums.replace("  ", " *").replace('\n', "\r\n"),
    );
    install.run().ok();
}

#[test]
fn a_bad_archive_installs_nothing() {
    let release = Release::new();
    let install = release.install();
    for broken in ["", "#!/bin/sh\nexit 1\n"] {
        release.publish(LINUX, "kubecred", broken);
        release.assert_refused(&install, &["does not run"]);
    }
    let archive = release.publish(LINUX, "README.md", "no binary");
    release.assert_refused(&install, &["could not unpack"]);
    fs::remove_file(release.world.path(&archive)).unwrap();
    release.assert_refused(&install, &["could not download", ".tgz"]);
}

#[test]
fn only_verified_https_is_used() {
    let release = Release::new();
    let plain = Server::http(|_| Response::text(200, ""));
    let from_plain = release.script().args(["--from", &plain.url]);
    release.assert_refused(&from_plain, &["is not an https:// address"]);
    let redirect = Response::text(302, "").with("location", &plain.url);
    release.server.fail_once(Fault::Reply(redirect));
    release.assert_refused(&release.install(), &["could not download"]);
    assert_eq!(plain.connections(), 0);

    let leaf = Ca::new("another CA").issue("stand-in");
    let untrusted = Server::https_as(&leaf, |_| Response::text(200, ""));
    let from_untrusted = release.script().args(["--from", &untrusted.url]);
    release.assert_refused(&from_untrusted, &["could not download"]);
    assert_eq!(untrusted.count(), 0);
}

#[test]
fn a_download_that_stalls_is_given_up_and_tried_again() {
    let release = Release::new();
    release.server.fail_once(Fault::Hang);
    release.install().run().ok();
    release.assert_installed(INSTALLED, LINUX);
}

#[test]
fn what_cannot_work_is_refused_before_any_download() {
    let release = Release::new();
    release.world.write("notes", "precious");
    release.world.write("taken/kubecred/notes", "precious");
    release.assert_refused(&release.script(), &["--from"]);
    for (args, said) in [
        (&["--version"][..], "is not an option"),
        (&["--to"], "needs a value"),
        (&["--to", ""], "needs a value"),
        (&["--to", "notes"], "cannot write to notes"),
        (&["--to", "taken"], "is a directory"),
    ] {
        release.assert_refused(&release.install().args(args), &[said]);
    }
    release.assert_refused(&release.install().without("HOME"), &["HOME is not set"]);
    for (system, processor) in [("FreeBSD", "amd64"), ("Linux", "armv7l")] {
        release.set_machine(system, processor);
        release.assert_refused(&release.install(), &[system, processor]);
    }
    assert_eq!(release.server.connections(), 0);
}

const REPOSITORY: (&str, &str) = ("github.action_repository", "lab/kubecred");

#[test]
fn the_action_puts_a_release_on_path() {
    let release = Release::new();
    let tag = format!("v{VERSION}");
    for context in [
        &[REPOSITORY][..],
        &[REPOSITORY, ("inputs.version", VERSION)],
        &[REPOSITORY, ("inputs.version", &tag)],
        &[("inputs.from", &release.url)],
    ] {
        let run = release.run_action(context);
        run.ok();
        assert_eq!(run.stderr.lines().count(), 1, "{run:#?}");
        let added = release.world.read("added-to-path");
        release.assert_installed(&format!("{}/kubecred", added.trim_end()), LINUX);
        fs::remove_dir_all(release.world.path("runner temp")).unwrap();
    }
}

#[test]
fn the_action_fails_its_step_on_a_bad_input() {
    let release = Release::new();
    let version = |text| ("inputs.version", text);
    for (context, said) in [
        (&[][..], "needs the input 'from'"),
        (&[REPOSITORY, version("99.0.0")], "v99.0.0/SHA256SUMS"),
        (&[REPOSITORY, version("1/../../other")], "not a version"),
        (&[REPOSITORY, version("$(echo 1)")], "not a version"),
        (
            &[version(VERSION), ("inputs.from", &release.url)],
            "not both",
        ),
    ] {
        assert_eq!(release.run_action(context).says(&[said]).code, Some(1));
        assert_eq!(release.world.read("added-to-path"), "");
    }
}
