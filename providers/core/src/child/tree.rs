//! Killing a child and its descendants: `az`, for example, is a script that starts Python. They are
//! found by parent id, because they stay in our process group, where they can prompt and receive
//! Ctrl-C.

use std::ffi::OsString;
use std::io;
use std::process::{Child, Command};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

/// A child, and all that it starts.
pub(super) struct Tree {
    pub(super) root: Child,
    /// `NAME=VALUE`, in the environment of this tree's processes and no others.
    mark: OsString,
}

impl Tree {
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        // This keeps a grandchild among our descendants after its parent has ended.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        // The name is what differs, so a child that runs kubecred keeps its mark beside the new one.
        let name = format!("KUBECRED_CHILD_{:016X}", fastrand::u64(..));
        Ok(Self {
            root: command.env(&name, "1").spawn()?,
            mark: format!("{name}=1").into(),
        })
    }

    pub(super) fn kill(&mut self) {
        // More than one round, since a process can fork between being listed and being killed.
        const ROUNDS: usize = 10;
        for _ in 0..ROUNDS {
            if self.kill_members() == 0 {
                break;
            }
        }
        let _ = self.root.kill();
        let _ = self.root.wait();
    }

    /// Returns how many there were.
    fn kill_members(&self) -> usize {
        let Ok(mut system) = System::new() else {
            return 0;
        };
        let only_ancestry = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_ancestry);
        let own = Pid::from_u32(std::process::id());
        let children: Vec<_> = (system.processes().values())
            .filter(|process| ancestry(&system, process).nth(1) == Some(own))
            .map(Process::pid)
            .collect();
        // An adopted orphan has lost its ancestry, so only the mark says whose it is.
        let with_environment = only_ancestry.with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&children),
            false,
            with_environment,
        );
        let is_a_head = |id: Pid| {
            children.contains(&id)
                && (id.as_u32() == self.root.id()
                    || system
                        .process(id)
                        .is_some_and(|it| it.environ().contains(&self.mark)))
        };
        (system.processes().values())
            .filter(|process| process.status() != ProcessStatus::Zombie)
            .filter(|process| ancestry(&system, process).any(is_a_head))
            .filter(|process| process.kill())
            .count()
    }
}

/// A process's id, and then those of its ancestors.
fn ancestry<'a>(system: &'a System, process: &'a Process) -> impl Iterator<Item = Pid> {
    // Windows reuses the ids of exited parents, so a parent that started later is not the real one.
    let parent_of = |process: &&Process| {
        let parent = system.process(process.parent()?)?;
        (parent.start_time() <= process.start_time()).then_some(parent)
    };
    std::iter::successors(Some(process), parent_of)
        .take(system.processes().len())
        .map(Process::pid)
}
