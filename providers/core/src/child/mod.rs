//! Child processes: no shell, bounded output, and nothing left running past the deadline.

pub(crate) mod signals;
mod tree;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::time::deadline::{spawn, timed_out};
use crate::{Context, Env, Error, Person, Result};

const OUTPUT_LIMIT: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(2);
/// How long to wait, after the child exits, for a pipe that one of its own children keeps open.
const PIPE_GRACE: Duration = Duration::from_secs(1);
const SHOW_STDERR_AFTER: Duration = Duration::from_secs(2);
const REMIND_AFTER: Duration = Duration::from_secs(10);

/// A program to run.
pub struct Child<'a> {
    /// What errors call it. The arguments are never shown, since they may hold secrets.
    pub name: &'a str,
    pub program: OsString,
    pub args: Vec<String>,
    /// The fix if it cannot be started.
    pub install_hint: &'a str,
    pub terminal: TerminalAccess,
}

/// How a child may use the terminal. A child that can prompt gets a person's deadline.
pub enum TerminalAccess {
    /// It has no stdin, and its stderr is captured.
    Unused,
    /// As `Unused`, and it cannot open the terminal itself either.
    Blocked,
    /// Its stdin and stderr are this person's terminal.
    Full(Person),
    /// Its stdin is the terminal. Its stderr is captured, and shown if it seems to wait for input.
    InputOnly(Person),
}

impl TerminalAccess {
    fn person(&self) -> Option<&Person> {
        match self {
            Self::Full(person) | Self::InputOnly(person) => Some(person),
            Self::Unused | Self::Blocked => None,
        }
    }
}

/// A finished child's status and output. It has no `Debug`, because stdout holds secrets.
pub struct ChildOutput {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// With the environment's secrets masked. Empty if it went to the terminal.
    pub stderr: String,
}

impl Context<'_> {
    pub fn run(&self, child: &Child) -> Result<ChildOutput> {
        self.note(format_args!("running {}", child.name));
        let signals = signals::Deferred::begin(matches!(child.terminal, TerminalAccess::Blocked));
        let mut tree = self.start(child).map_err(|error| {
            let why = match error.kind() {
                io::ErrorKind::NotFound => "it was not found".to_owned(),
                _ => error.to_string(),
            };
            Error::unusable(
                format!("cannot run {}: {why}", child.name),
                child.install_hint,
            )
        })?;
        let mut stderr = Vec::new();
        let mut wait = |cx: &Context| watch(cx, child, &mut tree.root, &signals, &mut stderr);
        let outcome = match child.terminal.person() {
            Some(_) => self.awaiting_a_person(wait),
            None => wait(self),
        };
        let stderr = self.mask(&stderr);
        let (status, stdout) = outcome.map_err(|error| {
            tree.kill();
            error.quoting(Some(stderr.trim()).filter(|said| !said.is_empty()))
        })?;
        Ok(ChildOutput {
            status,
            stdout,
            stderr,
        })
    }

    fn mask(&self, stderr: &[u8]) -> String {
        (self.env).mask_secrets_in(String::from_utf8_lossy(stderr).into_owned())
    }

    fn start(&self, child: &Child) -> io::Result<tree::Tree> {
        let found = cfg!(windows).then(|| with_its_extension(self.env, child.program.as_ref()));
        let mut command = Command::new(found.flatten().unwrap_or_else(|| (&child.program).into()));
        command.args(&child.args).env_clear().envs(self.env.vars());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(person) = child.terminal.person() {
            command.stdin(person.input.try_clone()?);
        }
        match &child.terminal {
            TerminalAccess::Full(person) => drop(command.stderr(person.output.try_clone()?)),
            TerminalAccess::Blocked => block_terminal_access(&mut command),
            TerminalAccess::Unused | TerminalAccess::InputOnly(_) => {}
        }
        tree::Tree::start(command)
    }
}

/// The file that Windows' shells and Go would run. `Command` tries only `.exe`, but `az`, for one,
/// is `az.cmd` from Microsoft's installer and `az.bat` from pip.
fn with_its_extension(env: &Env, program: &Path) -> Option<PathBuf> {
    const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];
    let own = program.extension().unwrap_or_default();
    if EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it)) {
        return None;
    }
    let in_folder = |folder: PathBuf| {
        let files = EXTENSIONS.map(|it| folder.join(program).with_added_extension(it));
        files.into_iter().find(|file| file.is_file())
    };
    if program.components().count() > 1 {
        return in_folder(PathBuf::new());
    }
    let folders = std::env::split_paths(env.raw("PATH")?);
    folders.filter(|it| it.is_absolute()).find_map(in_folder)
}

/// A process outside the foreground process group is stopped if it reads the terminal.
#[cfg(unix)]
fn block_terminal_access(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(windows)]
fn block_terminal_access(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

fn watch(
    cx: &Context,
    child: &Child,
    process: &mut process::Child,
    signals: &signals::Deferred,
    stderr: &mut Vec<u8>,
) -> Result<(ExitStatus, Vec<u8>)> {
    let (sender, events) = mpsc::sync_channel(16);
    forward(process.stdout.take(), Event::Stdout, sender.clone())?;
    forward(process.stderr.take(), Event::Stderr, sender)?;

    let started = Instant::now();
    let mut to_remind = child.terminal.person();
    let mut stdout = Vec::new();
    let mut shown = 0;
    let mut pipes_closed = false;
    let mut exited_at = None;
    loop {
        match events.recv_timeout(POLL) {
            Ok(Event::Stdout(bytes)) => stdout.extend(bytes),
            Ok(Event::Stderr(bytes)) => stderr.extend(bytes),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) if pipes_closed => thread::sleep(POLL),
            Err(mpsc::RecvTimeoutError::Disconnected) => pipes_closed = true,
        }
        if stdout.len() + stderr.len() > OUTPUT_LIMIT {
            return Err(Error::unavailable(
                format!("{} printed more than the limit of 8 MiB", child.name),
                "run it by hand to see what it prints",
            ));
        }
        let status = process
            .try_wait()
            .map_err(|error| Error::internal(format!("lost track of {}: {error}", child.name)))?;
        if let Some(status) = status
            && (pipes_closed || exited_at.get_or_insert_with(Instant::now).elapsed() > PIPE_GRACE)
        {
            return Ok((status, stdout));
        }
        if cx.deadline.remaining().is_zero() || signals.arrived() {
            return Err(timed_out(child.name));
        }
        if let TerminalAccess::InputOnly(person) = &child.terminal
            && started.elapsed() > SHOW_STDERR_AFTER
            && let Some(news @ [_, ..]) = stderr.get(shown..)
        {
            cx.mask(news).lines().for_each(|line| person.tell(line));
            shown = stderr.len();
        }
        if let Some(person) = to_remind.take_if(|_| started.elapsed() > REMIND_AFTER) {
            person.tell(&format!("still waiting for {}", child.name));
        }
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    event: fn(Vec<u8>) -> Event,
    sender: SyncSender<Event>,
) -> Result<()> {
    let Some(mut pipe) = pipe else {
        return Ok(());
    };
    spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            let bytes = buffer.iter().take(count).copied().collect();
            if sender.send(event(bytes)).is_err() {
                break;
            }
        }
    })
}
