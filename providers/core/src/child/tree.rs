//! Killing a child and its descendants: `az`, for example, is a script that starts Python. They are
//! found by parent id, because they stay in our process group, where they can prompt and receive
//! Ctrl-C.

use std::io;
use std::process::Child;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// The children that are being waited for.
fn roots() -> MutexGuard<'static, Vec<u32>> {
    static ROOTS: Mutex<Vec<u32>> = Mutex::new(Vec::new());
    ROOTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child, and all that it starts.
pub(super) struct Tree {
    pub(super) root: Child,
}

impl Tree {
    pub(super) fn start(spawn: impl FnOnce() -> io::Result<Child>) -> io::Result<Self> {
        // This keeps a grandchild among our descendants after its parent has ended.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let mut roots = roots();
        let root = spawn()?;
        roots.push(root.id());
        Ok(Self { root })
    }

    pub(super) fn kill(&mut self) {
        let mut others = roots();
        others.retain(|id| *id != self.root.id());
        kill_descendants_except(&others);
        drop(others);
        let _ = self.root.kill();
        let _ = self.root.wait();
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        roots().retain(|id| *id != self.root.id());
    }
}

fn kill_descendants_except(spared: &[u32]) {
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
            .filter(|process| ancestry(&system, process).skip(1).any(|id| id == own))
            .filter(|process| !ancestry(&system, process).any(|id| spared.contains(&id.as_u32())))
            .filter(|process| process.kill())
            .count();
        if killed == 0 {
            break;
        }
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
