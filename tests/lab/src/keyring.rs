//! The real GNOME Keyring, on a D-Bus session that belongs to one world.

use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Cmd, World, wait_until};

const SERVICE: &str = "org.freedesktop.secrets";
const PASSWORD: &str = "lab-password";

/// A program that ends with the process that started it, however that ends.
struct Daemon {
    supervisor: Child,
    pid: Pid,
}

impl Daemon {
    fn start(command: &Cmd, name: &str) -> Self {
        const SCRIPT: &str = r#"name=$1; shift; "$@" <"$name.in" >"$name.log" 2>&1 &
            echo $! >"$name.pid"; read -r _; kill -9 $!; wait"#;
        let file = |extension| command.directory.join(name).with_extension(extension);
        fs::write(file("in"), &command.input).unwrap();
        let _ = fs::remove_file(file("pid"));
        let wrapped = (command.clone()).wrapped_in("/bin/sh", &["-c", SCRIPT, "sh", name]);
        let mut wrapped = wrapped.to_command();
        wrapped.process_group(0).stdin(Stdio::piped());
        let supervisor = wrapped.stderr(Stdio::null()).spawn().unwrap();
        let read_pid = || fs::read_to_string(file("pid")).ok()?.trim().parse().ok();
        wait_until("the daemon has started", || read_pid().is_some());
        let pid = read_pid().and_then(Pid::from_raw).unwrap();
        Self { supervisor, pid }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        let _ = self.supervisor.wait();
    }
}

pub struct Keyring {
    daemon: Option<Daemon>,
    _monitor: Option<Daemon>,
    _bus: Daemon,
    folder: PathBuf,
    start_daemon: Cmd,
    send: Cmd,
    secret_tool: Cmd,
}

impl Keyring {
    /// An unlocked keyring. Every command of `world` finds it.
    pub fn start(world: &World) -> Self {
        Self::start_with(world, false)
    }

    /// Also records who calls it, which makes it slower.
    pub fn start_watched(world: &World) -> Self {
        Self::start_with(world, true)
    }

    fn start_with(world: &World, is_watched: bool) -> Self {
        let folder = world.path("keyring");
        // The only service that the bus can start stands for a prompt that stays open.
        let prompter = world.script(
            "prompter",
            r#"cd "$HOME/keyring"; while [ -e prompt-stays-open ]; do sleep 0.1; done; exit 1"#,
        );
        world.write(
            "keyring/services/org.gnome.keyring.SystemPrompter.service",
            format!(
                "[D-BUS Service]\nName=org.gnome.keyring.SystemPrompter\nExec={}\n",
                prompter.display()
            ),
        );
        let config = format!(
            r#"<busconfig><type>session</type><listen>{}</listen><servicedir>services</servicedir>
            <limit name="max_incomplete_connections">1000</limit>
            <policy context="default"><allow send_destination="*" eavesdrop="true"/>
            <allow eavesdrop="true"/><allow own="*"/></policy></busconfig>"#,
            world.bus_address()
        );
        let config = world.write("keyring/bus.conf", config);
        let in_folder = |name, line| Cmd {
            directory: folder.clone(),
            ..world.program(name, line).env("XDG_RUNTIME_DIR", &folder)
        };
        let bus = in_folder("dbus-daemon", "--nofork --config-file").arg(config);
        let bus = Daemon::start(&bus, "bus");
        let send = in_folder("dbus-send", "--session --print-reply");
        let ping = "--dest=org.freedesktop.DBus / org.freedesktop.DBus.Peer.Ping";
        wait_until("the bus answers", || {
            send.clone().line(ping).run().code == Some(0)
        });
        let monitor = in_folder("dbus-monitor", "--session type=method_call");
        let mut keyring = Self {
            daemon: None,
            _monitor: is_watched.then(|| Daemon::start(&monitor, "calls")),
            _bus: bus,
            start_daemon: in_folder("gnome-keyring-daemon", "--foreground --unlock")
                .arg("--components=secrets")
                .input(PASSWORD),
            secret_tool: in_folder("secret-tool", ""),
            send,
            folder,
        };
        keyring.unlock();
        keyring
    }

    /// Starts it anew with its password, as a desktop's login does.
    pub fn unlock(&mut self) {
        self.stop();
        self.daemon = Some(Daemon::start(&self.start_daemon, "daemon"));
        let is_locked = self.call(
            "/org/freedesktop/secrets/aliases/default org.freedesktop.DBus.Properties.Get \
             string:org.freedesktop.Secret.Collection string:Locked",
        );
        wait_until("the keyring is unlocked", || {
            is_locked.run().stdout.contains("false")
        });
    }

    pub fn lock(&self) {
        let lock = "/org/freedesktop/secrets org.freedesktop.Secret.Service.Lock \
                    array:objpath:/org/freedesktop/secrets/collection/login";
        self.call(lock).run().ok();
    }

    /// Leaves a session that has no keyring.
    pub fn stop(&mut self) {
        self.daemon = None;
    }

    /// From now on it accepts calls, and answers none.
    pub fn hang(&self) {
        kill_process(self.daemon.as_ref().unwrap().pid, Signal::STOP).unwrap();
    }

    /// Otherwise each prompt is dismissed at once.
    pub fn keep_prompts_open(&self, stay_open: bool) {
        let file = self.folder.join("prompt-stays-open");
        if stay_open {
            fs::write(file, "").unwrap();
        } else {
            fs::remove_file(file).unwrap();
        }
    }

    /// How often a method such as `Prompt` was called. It needs [`Self::start_watched`].
    pub fn calls(&self, method: &str) -> usize {
        let log = || fs::read_to_string(self.folder.join("calls.log")).unwrap();
        // Once this call is in the log, so are all before it.
        let last = format!("/{}", crate::random_word(12));
        let ping = format!("--dest=org.freedesktop.DBus {last} org.freedesktop.DBus.Peer.Ping");
        wait_until("the calls are logged", || {
            self.send.clone().line(&ping).run();
            log().contains(&last)
        });
        log().matches(&format!("member={method}\n")).count()
    }

    /// The method of each client's first call to the keyring. It needs [`Self::start_watched`].
    pub fn first_calls(&self) -> Vec<String> {
        self.calls("Ping");
        let log = fs::read_to_string(self.folder.join("calls.log")).unwrap();
        let mut clients = HashSet::new();
        let first_call = |line: &str| {
            let field = |name| line.split([' ', ';']).find_map(|it| it.strip_prefix(name));
            let is_first =
                field("destination=")? == SERVICE && clients.insert(field("sender=")?.to_owned());
            Some(field("member=").filter(|_| is_first)?.to_owned())
        };
        log.lines().filter_map(first_call).collect()
    }

    /// The values of kubecred's items, as GNOME's own client reads them.
    pub fn keys(&self) -> Vec<String> {
        let found = self.secret_tool("search --all service kubecred").run();
        let values = found
            .stdout
            .lines()
            .filter_map(|it| it.strip_prefix("secret = "));
        values.map(str::to_owned).collect()
    }

    pub fn put(&self, account: &str, value: &str) {
        let store = self.secret_tool("store --label=lab service kubecred account");
        store.arg(account).input(value).run().ok();
    }

    pub fn delete_keys(&self) {
        self.secret_tool("clear service kubecred").run().ok();
    }

    fn secret_tool(&self, line: &str) -> Cmd {
        self.secret_tool.clone().line(line)
    }

    fn call(&self, line: &str) -> Cmd {
        (self.send.clone().arg(format!("--dest={SERVICE}"))).line(line)
    }
}
