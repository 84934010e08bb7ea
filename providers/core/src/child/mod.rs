//! Child processes: no shell, bounded output, and nothing left running past the deadline.

mod signals;
mod tree;

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::deadline::{spawn, timed_out};
use crate::{Context, Deadline, Error, Person, Result};

const OUTPUT_LIMIT: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(2);
/// How long to wait for a pipe that a daemon of the child's has inherited.
const PIPE_GRACE: Duration = Duration::from_secs(1);
const REMIND_AFTER: Duration = Duration::from_secs(10);

/// A program to run.
pub struct Child<'a> {
    /// What errors call it. The arguments are never shown, since they may hold secrets.
    pub name: &'a str,
    pub program: OsString,
    pub args: Vec<String>,
    /// The fix if it cannot be started.
    pub install_hint: &'a str,
    /// If set, the child gets this person's terminal and a person's deadline.
    pub person: Option<Person>,
}

/// What a child left. It has no `Debug`, because stdout holds secrets.
pub struct ChildOutput {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// With the environment's secrets masked. Empty if it went to a person.
    pub stderr: String,
}

impl Context<'_> {
    pub fn run(&self, child: &Child) -> Result<ChildOutput> {
        self.note(format_args!("running {}", child.name));
        tree::adopt_orphans();
        let signals = signals::Deferred::begin();
        let mut process = self.start(child).map_err(|error| {
            let why = match error.kind() {
                io::ErrorKind::NotFound => "it was not found".to_owned(),
                _ => error.to_string(),
            };
            Error::unusable(
                format!("cannot run {}: {why}", child.name),
                child.install_hint,
            )
        })?;
        let outcome = match child.person {
            Some(_) => self
                .deadline
                .for_a_person(|deadline| watch(child, &mut process, deadline, &signals)),
            None => watch(child, &mut process, &self.deadline, &signals),
        };
        if outcome.is_err() {
            tree::kill_descendants();
            let _ = process.kill();
            let _ = process.wait();
        }
        outcome.map(|output| ChildOutput {
            stderr: self.env.mask_secrets_in(output.stderr),
            ..output
        })
    }

    fn start(&self, child: &Child) -> io::Result<process::Child> {
        let (stdin, stderr) = match &child.person {
            Some(person) => (
                person.input.try_clone()?.into(),
                person.output.try_clone()?.into(),
            ),
            None => (Stdio::null(), Stdio::piped()),
        };
        Command::new(&child.program)
            .args(&child.args)
            .env_clear()
            .envs(self.env.vars())
            .stdin::<Stdio>(stdin)
            .stdout(Stdio::piped())
            .stderr::<Stdio>(stderr)
            .spawn()
    }
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

fn watch(
    child: &Child,
    process: &mut process::Child,
    deadline: &Deadline,
    signals: &signals::Deferred,
) -> Result<ChildOutput> {
    let (sender, events) = mpsc::sync_channel(16);
    forward(process.stdout.take(), Event::Stdout, sender.clone())?;
    forward(process.stderr.take(), Event::Stderr, sender)?;

    let started = Instant::now();
    let mut to_remind = child.person.as_ref();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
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
            let stderr = String::from_utf8_lossy(&stderr).into_owned();
            return Ok(ChildOutput {
                status,
                stdout,
                stderr,
            });
        }
        if deadline.remaining().is_zero() || signals.arrived() {
            return Err(timed_out(child.name));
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
