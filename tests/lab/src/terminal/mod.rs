//! A person at a real terminal: a pty, or on Windows a pseudoconsole.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use self::platform::Session;
use crate::{Cmd, Run, wait_until};

pub struct Terminal {
    session: Session,
    output: tempfile::TempDir,
}

impl Cmd {
    /// Runs in the foreground of a new terminal. As under Terraform, stdout and stderr lead
    /// elsewhere, so whatever shows on the screen came through `/dev/tty` or `CONOUT$`.
    pub fn in_a_terminal(&self) -> Terminal {
        let output = tempfile::tempdir().unwrap();
        Terminal {
            session: Session::start(self, output.path()),
            output,
        }
    }
}

impl Terminal {
    pub fn screen(&self) -> String {
        self.session.screen()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        let mut polls_since_exit = 0;
        wait_until(&format!("the screen shows {text:?}"), || {
            polls_since_exit += usize::from(self.session.has_ended());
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
        self.session.type_in(text);
        self
    }

    pub fn echoes(&self) -> bool {
        self.session.echoes()
    }

    pub fn finish(&mut self) -> Run {
        wait_until("the command ends", || self.session.has_ended());
        let read = |name| std::fs::read_to_string(self.output.path().join(name)).unwrap();
        Run {
            code: self.session.exit_code(),
            stdout: read("stdout"),
            stderr: read("stderr"),
            line: format!("in a terminal that shows {:?}", self.screen()),
        }
    }
}
