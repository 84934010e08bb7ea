//! A person at a real terminal (a pty).

use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex, Once};
use std::thread;

use pty_process::blocking::{Command, Pty, open};
use signal_hook::consts::SIGINT;
use signal_hook::flag::register_conditional_default;

use crate::{Cmd, Run, wait_until};

pub struct Terminal {
    pty: Arc<Pty>,
    screen: Arc<Mutex<Vec<u8>>>,
    child: Child,
    output: tempfile::TempDir,
    /// Keeps the terminal, and its settings, alive after the command.
    _pts: pty_process::blocking::Pts,
}

/// A shell's background job ignores SIGINT, and so would its children. A handler is not inherited.
fn let_ctrl_c_reach_children() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        register_conditional_default(SIGINT, Arc::new(true.into())).unwrap();
    });
}

impl Cmd {
    /// Runs in the foreground of a new terminal. As under Terraform, stdout and stderr lead
    /// elsewhere, so whatever shows on the screen came through `/dev/tty`.
    pub fn in_a_terminal(&self) -> Terminal {
        let_ctrl_c_reach_children();
        let (pty, pts) = open().unwrap();
        let output = tempfile::tempdir().unwrap();
        let file = |name| std::fs::File::create(output.path().join(name)).unwrap();
        let mut command = Command::new(&self.program)
            .args(&self.args)
            .env_clear()
            .envs(&self.vars)
            .envs(self.clock.variable())
            .current_dir(&self.directory)
            .stdout(file("stdout"))
            .stderr(file("stderr"));
        let child = command.spawn_borrowed(&pts).unwrap();
        let (pty, screen) = (Arc::new(pty), Arc::<Mutex<Vec<u8>>>::default());
        let (reader, shown) = (pty.clone(), screen.clone());
        thread::spawn(move || {
            let mut buffer = [0; 1024];
            while let Ok(count @ 1..) = (&*reader).read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Terminal {
            pty,
            screen,
            child,
            output,
            _pts: pts,
        }
    }
}

impl Terminal {
    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        let mut polls_since_exit = 0;
        wait_until(&format!("the screen shows {text:?}"), || {
            polls_since_exit += usize::from(self.child.try_wait().unwrap().is_some());
            assert!(
                polls_since_exit < 100,
                "it ended without showing {text:?}: {:#?}",
                self.finish()
            );
            self.screen().contains(text)
        });
        self
    }

    pub fn type_in(&mut self, text: &str) -> &mut Self {
        (&*self.pty).write_all(text.as_bytes()).unwrap();
        self
    }

    pub fn echoes(&self) -> bool {
        let modes = rustix::termios::tcgetattr(&*self.pty).unwrap().local_modes;
        modes.contains(rustix::termios::LocalModes::ECHO)
    }

    pub fn finish(&mut self) -> Run {
        wait_until("the command ends", || {
            self.child.try_wait().unwrap().is_some()
        });
        let read = |name| std::fs::read_to_string(self.output.path().join(name)).unwrap();
        Run {
            code: self.child.wait().unwrap().code(),
            stdout: read("stdout"),
            stderr: read("stderr"),
            line: format!("in a terminal that shows {:?}", self.screen()),
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
