//! Child processes: no shell, bounded output, and nothing left running past the deadline.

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
                .for_a_person(|deadline| watch(child, &mut process, deadline)),
            None => watch(child, &mut process, &self.deadline),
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

fn watch(child: &Child, process: &mut process::Child, deadline: &Deadline) -> Result<ChildOutput> {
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
        if deadline.remaining().is_zero() {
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

/// Children stay in our process group, where they can prompt and Ctrl-C reaches them.
/// So they are found by ancestry: `az`, for one, is a script that starts Python.
mod tree {
    use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

    /// Keeps a grandchild in our tree after its parent has ended.
    pub(super) fn adopt_orphans() {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    }

    pub(super) fn kill_descendants() {
        // More than one round, since a process can fork between being listed and being killed.
        const ROUNDS: usize = 10;
        let own = Pid::from_u32(std::process::id());
        for _ in 0..ROUNDS {
            let Ok(mut system) = System::new() else {
                return;
            };
            let only_ancestry = ProcessRefreshKind::nothing().without_tasks();
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_ancestry);
            let killed = system
                .processes()
                .values()
                .filter(|process| process.status() != ProcessStatus::Zombie)
                .filter(|process| descends_from(&system, process, own))
                .filter(|process| process.kill())
                .count();
            if killed == 0 {
                break;
            }
        }
    }

    fn descends_from(system: &System, process: &Process, ancestor: Pid) -> bool {
        // Windows reuses the ids of dead parents; a true parent is never the younger.
        let parent_of = |process: &&Process| {
            let parent = system.process(process.parent()?)?;
            (parent.start_time() <= process.start_time()).then_some(parent)
        };
        std::iter::successors(parent_of(&process), parent_of)
            .take(system.processes().len())
            .any(|parent| parent.pid() == ancestor)
    }
}
