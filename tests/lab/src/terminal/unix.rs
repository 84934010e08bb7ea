//! A command on a pty.

use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::process::Child;
use std::sync::{Arc, Mutex, Once};
use std::thread;

use pty_process::blocking::{Command, Pty, open};
use signal_hook::consts::SIGINT;
use signal_hook::flag::register_conditional_default;

use crate::Cmd;

pub(super) struct Session {
    pty: Arc<Pty>,
    screen: Arc<Mutex<Vec<u8>>>,
    child: Child,
    /// Keeps the terminal, and its settings, alive after the command.
    _pts: OwnedFd,
}

/// A shell's background job ignores SIGINT, and so would its children. A handler is not inherited.
fn let_ctrl_c_reach_children() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        register_conditional_default(SIGINT, Arc::new(true.into())).unwrap();
    });
}

impl Session {
    /// The command writes to the files `stdout` and `stderr` in `output`.
    pub(super) fn start(cmd: &Cmd, output: &Path) -> Self {
        let_ctrl_c_reach_children();
        let (pty, pts) = open().unwrap();
        let file = |name| std::fs::File::create(output.join(name)).unwrap();
        let command = Command::new(&cmd.program)
            .args(&cmd.args)
            .env_clear()
            .envs(cmd.environment())
            .current_dir(&cmd.directory)
            .stdout(file("stdout"))
            .stderr(file("stderr"));
        let kept = pts.as_fd().try_clone_to_owned().unwrap();
        let child = command.spawn(pts).unwrap();
        let (pty, screen) = (Arc::new(pty), Arc::<Mutex<Vec<u8>>>::default());
        let (reader, shown) = (pty.clone(), screen.clone());
        thread::spawn(move || {
            let mut buffer = [0; 1024];
            while let Ok(count @ 1..) = (&*reader).read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self {
            pty,
            screen,
            child,
            _pts: kept,
        }
    }

    pub(super) fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    pub(super) fn type_in(&mut self, text: &str) {
        (&*self.pty).write_all(text.as_bytes()).unwrap();
    }

    pub(super) fn echoes(&self) -> bool {
        let modes = rustix::termios::tcgetattr(&*self.pty).unwrap().local_modes;
        modes.contains(rustix::termios::LocalModes::ECHO)
    }

    pub(super) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub(super) fn exit_code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
