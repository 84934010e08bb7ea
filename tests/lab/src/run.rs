//! Running a program, and checking its output and exit code.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::clock::Clock;

#[cfg(windows)]
const DETACHED_PROCESS: u32 = 0x8;

/// A command whose whole environment is spelled out. Get one from a [`World`](crate::World).
#[derive(Clone)]
pub struct Cmd {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub vars: BTreeMap<OsString, OsString>,
    pub directory: PathBuf,
    pub(crate) input: String,
    pub(crate) clock: Clock,
}

impl Cmd {
    /// Adds arguments that are separated by spaces.
    pub fn line(self, line: &str) -> Self {
        self.args(line.split_whitespace())
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self = self.without(name);
        self.vars.insert(name.into(), value.as_ref().to_owned());
        self
    }

    pub fn envs<V: AsRef<OsStr>>(self, vars: impl IntoIterator<Item = (&'static str, V)>) -> Self {
        vars.into_iter()
            .fold(self, |cmd, (name, value)| cmd.env(name, value))
    }

    /// Sets a variable such as `KUBECONFIG` to a list of paths.
    pub fn env_list(self, name: &str, paths: &[&str]) -> Self {
        self.env(name, std::env::join_paths(paths).unwrap())
    }

    pub fn without(mut self, name: &str) -> Self {
        let is_it = |key: &OsStr| key == name || cfg!(windows) && key.eq_ignore_ascii_case(name);
        self.vars.retain(|key, _| !is_it(key));
        self
    }

    pub fn input(mut self, text: &str) -> Self {
        self.input = text.to_owned();
        self
    }

    /// Sets `KUBERNETES_EXEC_INFO`, as client-go does when it runs a plugin.
    pub fn as_a_client(self) -> Self {
        let info = r#"{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","spec":{"interactive":false}}"#;
        self.env("KUBERNETES_EXEC_INFO", info)
    }

    /// Runs this command as the last arguments of another, such as `sh -c 'exec "$@"' sh`.
    pub fn wrapped_in(mut self, program: impl Into<PathBuf>, args: &[&str]) -> Self {
        let inner = std::mem::replace(&mut self.program, program.into());
        self.args
            .splice(..0, args.iter().map(OsString::from).chain([inner.into()]));
        self
    }

    /// macOS and Windows have a display except in CI. There too, a command gets one only with
    /// `DISPLAY`, so that no test opens the browser of whoever runs it.
    pub(crate) fn environment(&self) -> BTreeMap<OsString, OsString> {
        let display = self.vars.get(OsStr::new("DISPLAY"));
        let needs_ci = !cfg!(target_os = "linux") && display.is_none_or(|it| it.is_empty());
        let cmd = self.clone().envs(needs_ci.then_some(("CI", "true")));
        cmd.envs(self.clock.variable()).vars
    }

    pub fn to_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(&self.args)
            .env_clear()
            .envs(self.environment())
            .current_dir(&self.directory);
        // Outside the foreground group, or with no console, it cannot prompt whoever runs the tests.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_PROCESS);
        command
    }

    pub fn start(&self) -> Running {
        let [mut input, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        input.write_all(self.input.as_bytes()).unwrap();
        input.rewind().unwrap();
        let mut command = self.to_command();
        command.stdin(Stdio::from(input));
        command
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap());
        Running {
            child: command
                .spawn()
                .unwrap_or_else(|error| panic!("{:?}: {error}", self.program)),
            line: format!("{} {:?}", self.program.display(), self.args),
            stdout,
            stderr,
        }
    }

    pub fn run(&self) -> Run {
        self.start().finish()
    }

    /// Starts `count` at once, and waits for all.
    pub fn crowd(&self, count: usize) -> Vec<Run> {
        let running: Vec<_> = (0..count).map(|_| self.start()).collect();
        running.into_iter().map(Running::finish).collect()
    }
}

pub struct Running {
    pub child: Child,
    line: String,
    stdout: std::fs::File,
    stderr: std::fs::File,
}

impl Running {
    /// Panics if it runs on, so that a hang fails a test and does not stall it.
    pub fn finish(mut self) -> Run {
        let started = Instant::now();
        let status = loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                break status;
            }
            assert!(
                started.elapsed() < Duration::from_secs(180),
                "{} hangs",
                self.line
            );
            std::thread::sleep(
                (started.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        };
        let read = |mut file: &std::fs::File| {
            let mut bytes = Vec::new();
            file.rewind()
                .and_then(|()| file.read_to_end(&mut bytes))
                .unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        Run {
            code: status.code(),
            stdout: read(&self.stdout),
            stderr: read(&self.stderr),
            line: self.line.clone(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub line: String,
}

impl Run {
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert_eq!(self.code, Some(0), "{self:#?}");
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Checks that the run printed a valid ExecCredential and nothing on stderr, and returns the
    /// token.
    #[track_caller]
    pub fn token(&self) -> String {
        let json = self.json();
        assert_eq!(self.stderr, "", "{self:#?}");
        assert_eq!(json["kind"], "ExecCredential");
        assert!(self.seconds_left() >= 0, "{self:#?}");
        json["status"]["token"]
            .as_str()
            .expect("a token")
            .to_owned()
    }

    #[track_caller]
    pub fn seconds_left(&self) -> i64 {
        let json = self.json();
        let end = json["status"]["expirationTimestamp"]
            .as_str()
            .expect("an expiry");
        let end = chrono::NaiveDateTime::parse_from_str(end, "%Y-%m-%dT%H:%M:%SZ")
            .expect("whole UTC seconds");
        end.and_utc().timestamp() - crate::now()
    }

    /// Checks for this exit code, no stdout, and a cause and a hint that hold `words` but no
    /// secret.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &[&str]) {
        assert_eq!(
            (self.code, self.stdout.as_str()),
            (Some(code), ""),
            "{self:#?}"
        );
        let lines: Vec<_> = self.stderr.lines().collect();
        assert!(
            matches!(*lines, [cause, hint] if cause.starts_with("kubecred: ") && hint.starts_with("hint: ")),
            "{self:#?}"
        );
        assert!(
            !self.stderr.contains(crate::MARKER),
            "a secret leaked: {self:#?}"
        );
        self.says(words);
    }

    /// Checks that stdout or stderr holds each of `words`.
    #[track_caller]
    pub fn says(&self, words: &[&str]) -> &Self {
        for word in words {
            assert!(
                self.stderr.contains(word) || self.stdout.contains(word),
                "no {word:?} in {self:#?}"
            );
        }
        self
    }
}
