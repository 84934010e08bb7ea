//! Children stay in our process group, where they can prompt and Ctrl-C reaches them.
//! So they are found by ancestry: `az`, for one, is a script that starts Python.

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
