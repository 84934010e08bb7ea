//! Talking to a person, through the controlling terminal.
//!
//! The protocol's `interactive` field is no guide: Terraform sets it and hides stderr, and
//! `kubectl apply -f -` clears it while a person is watching.
//!
//! A terminal in raw mode counts as none. It belongs to a full-screen client such as k9s, or to a
//! shell that is completing a word, and a prompt would garble their screen and steal their keys.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::http::Url;
use crate::text::{one_line, printable};
use crate::time::deadline::spawn;
use crate::{Context, Deadline, DeferredSignals, Error, ErrorKind, Result, Secret, Shell};

/// Whether a person may be asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prompt {
    /// If this process is in the foreground of a terminal that is not in raw mode.
    #[default]
    Auto,
    /// As `Auto`, and otherwise through stdin and stderr.
    Always,
    Never,
}

/// A person at a terminal, who can be prompted.
pub struct Person {
    pub(crate) input: File,
    pub(crate) output: File,
    deadline: Deadline,
    /// `--prompt always` was given, so even a terminal in raw mode is used.
    is_forced: bool,
}

/// See [`Person::watch_for_ctrl_c`].
pub struct CtrlCWatch {
    _stop: mpsc::Sender<()>,
}

impl Context<'_> {
    /// The person who ran this, if there is one and they may be asked.
    pub fn person(&self) -> Option<Person> {
        let is_usable = |input: &File| !platform::is_raw(input) && platform::is_watched(self.env);
        let terminal = || platform::terminal().filter(|(input, _)| is_usable(input));
        let (input, output) = match self.prompt {
            Prompt::Auto => terminal()?,
            Prompt::Always => terminal().or_else(platform::standard_streams)?,
            Prompt::Never => return None,
        };
        Some(Person {
            input,
            output,
            deadline: self.deadline.clone(),
            is_forced: self.prompt == Prompt::Always,
        })
    }

    /// The person, or else an error that names the command to run in a terminal. `variables` are
    /// the environment variables that the command needs to select the same identity.
    pub fn person_for(&self, need: &str, variables: &[&str]) -> Result<Person> {
        self.person().ok_or_else(|| {
            Error::new(
                ErrorKind::NeedsPerson,
                format!("{need}, and nobody can be asked here"),
                self.rerun_hint(variables),
            )
        })
    }

    pub(crate) fn rerun_hint(&self, variables: &[&str]) -> String {
        let settings = variables
            .iter()
            .chain(&["KUBECRED_CACHE_DIR", "KUBECRED_DATA_DIR"])
            .filter_map(|name| Some((*name, self.env.get(name).ok()??)));
        let command = Shell::NATIVE.with_variables(settings, (self.rerun_command)());
        format!("run this once in a terminal: {command}")
    }
}

/// Whether stderr is a terminal on which a full-screen program is drawing.
pub fn stderr_is_a_full_screen() -> bool {
    platform::stderr_is_a_full_screen()
}

impl Person {
    pub fn tell(&self, line: &str) {
        self.show(&format!("kubecred: {}\n", one_line(line)));
    }

    /// Like [`Self::tell`], but the address is shown whole, however long it is.
    pub fn tell_address(&self, line: &str, address: &Url) {
        let address = printable(address.as_str());
        self.show(&format!("kubecred: {}: {address}\n", one_line(line)));
    }

    /// Asks for one line that is no secret, such as a user name.
    pub fn ask(&self, question: &str) -> Result<String> {
        Ok(self.answer_to(question, false)?.expose().trim().to_owned())
    }

    /// Asks for one line, which is not shown as it is typed.
    pub fn ask_hidden(&self, question: &str) -> Result<Secret> {
        self.answer_to(question, true)
    }

    fn answer_to(&self, question: &str, is_hidden: bool) -> Result<Secret> {
        let no_answer = |why: &str| {
            Error::new(
                ErrorKind::NeedsPerson,
                format!("no answer to \"{question}\": {why}"),
                "run the command again in a terminal, and answer the prompt",
            )
        };
        let input = self
            .input
            .try_clone()
            .map_err(|error| no_answer(&error.to_string()))?;

        let _turn = self
            .deadline
            .for_a_person(|deadline| self.wait_for_turn(deadline))?;
        if self.is_taken() {
            return Err(no_answer("another program has taken over the terminal"));
        }
        let hidden = is_hidden.then(|| platform::HiddenInput::new(&self.input));
        let read = if is_hidden {
            platform::read_hidden
        } else {
            platform::read_shown
        };
        self.show(&format!("{}: ", one_line(question)));
        let answer = self.deadline.for_a_person(|deadline| {
            let awaited = format!("an answer to \"{question}\"");
            deadline.run_blocking(&awaited, move || read(input))
        });
        drop(hidden);
        if is_hidden || answer.is_err() {
            self.show("\n");
        }

        match answer? {
            Ok(line) if line.trim().is_empty() => Err(no_answer("it was left empty")),
            Ok(line) => Ok(line.into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                platform::interrupt_foreground();
                Err(no_answer("it was cancelled"))
            }
            Err(error) => Err(no_answer(&error.to_string())),
        }
    }

    /// Until the result is dropped, Ctrl-C says that the sign-in was cancelled, and then ends the
    /// process as usual. Drop it before storing anything.
    pub fn watch_for_ctrl_c(&self) -> Option<CtrlCWatch> {
        const MESSAGE: &str = "\nkubecred: the sign-in was cancelled, and nothing was changed\n";
        let mut output = self.output.try_clone().ok()?;
        let (sender, stop) = mpsc::channel();
        let signals = DeferredSignals::all();
        // A thread, because the main one may be in a request that takes many seconds.
        let watch = move || {
            while stop.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if signals.arrived() {
                    let _ = output.write_all(MESSAGE.as_bytes());
                    break;
                }
            }
        };
        spawn(watch).ok()?;
        Some(CtrlCWatch { _stop: sender })
    }

    /// Whether another program has put the terminal in raw mode since this person was found.
    fn is_taken(&self) -> bool {
        !self.is_forced && platform::is_raw(&self.input)
    }

    /// Two prompts at once would split the keys typed between them, and leave echo off.
    fn wait_for_turn(&self, deadline: &Deadline) -> Result<Option<File>> {
        let Some(lock) = platform::terminal_lock(&self.input) else {
            return Ok(None);
        };
        while matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            deadline.pause(POLL, "another prompt on this terminal")?;
        }
        Ok(Some(lock))
    }

    fn show(&self, text: &str) {
        if !self.is_taken() {
            // If the terminal has gone, the read that follows says so.
            let _ = platform::write(&self.output, text);
        }
    }
}

const POLL: Duration = Duration::from_millis(50);
const CTRL_C: u8 = 3;

fn read_line(input: File) -> io::Result<String> {
    const LONGEST: u64 = 64 << 10;
    let mut line = Vec::new();
    #[expect(
        clippy::unbuffered_bytes,
        reason = "what follows the line belongs to the next reader"
    )]
    for byte in input.take(LONGEST).bytes() {
        match byte? {
            b'\n' => break,
            b'\r' => {}
            CTRL_C => return Err(io::ErrorKind::Interrupted.into()),
            byte => line.push(byte),
        }
    }
    String::from_utf8(line).map_err(|_| io::Error::other("it is not UTF-8"))
}

#[cfg(unix)]
mod platform {
    use std::fs::File;
    use std::io::{self, Write};
    use std::os::fd::AsFd;

    use rustix::process::{Signal, getpgrp, kill_current_process_group};
    use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

    pub(super) use super::{read_line as read_hidden, read_line as read_shown};
    use crate::Env;

    pub(super) fn write(mut output: &File, text: &str) -> io::Result<()> {
        output.write_all(text.as_bytes())
    }

    /// A CI job has no terminal unless someone asked for one.
    pub(super) fn is_watched(_: &Env) -> bool {
        true
    }

    pub(super) fn terminal() -> Option<(File, File)> {
        let tty = File::options()
            .read(true)
            .write(true)
            .open("/dev/tty")
            .ok()?;
        // A background process that reads its terminal is stopped, which is a silent hang.
        (termios::tcgetpgrp(&tty).ok()? == getpgrp()).then_some((tty.try_clone().ok()?, tty))
    }

    /// A hidden prompt, ours or another program's, turns off echo but still reads whole lines.
    pub(super) fn is_raw(terminal: &File) -> bool {
        termios::tcgetattr(terminal).is_ok_and(|it| !it.local_modes.contains(LocalModes::ICANON))
    }

    /// A pager or a line editor also reads single keys, but leaves output as it is, and a message
    /// can still be read there.
    pub(super) fn stderr_is_a_full_screen() -> bool {
        termios::tcgetattr(io::stderr())
            .is_ok_and(|it| !it.output_modes.contains(termios::OutputModes::OPOST))
    }

    pub(super) fn standard_streams() -> Option<(File, File)> {
        let input = io::stdin().as_fd().try_clone_to_owned().ok()?;
        let output = io::stderr().as_fd().try_clone_to_owned().ok()?;
        Some((input.into(), output.into()))
    }

    /// The terminal's own device file. `/dev/tty` is the last resort, as a lock on it would be
    /// shared by all terminals.
    pub(super) fn terminal_lock(terminal: &File) -> Option<File> {
        let session = termios::tcgetsid(terminal).ok()?;
        let (stdin, stderr) = (io::stdin(), io::stderr());
        let device = [stdin.as_fd(), stderr.as_fd()]
            .into_iter()
            .filter(|stream| termios::tcgetsid(stream) == Ok(session))
            .find_map(|stream| {
                termios::ttyname(stream, Vec::new())
                    .ok()?
                    .into_string()
                    .ok()
            });
        File::open(device.as_deref().unwrap_or("/dev/tty")).ok()
    }

    /// Sends the SIGINT that Ctrl-C would have sent if the prompt had not read it.
    pub(super) fn interrupt_foreground() {
        let _ = kill_current_process_group(Signal::INT);
    }

    /// Turns echo off until it is dropped. Ctrl-C then only ends the line, because killing the
    /// process would leave the terminal without echo.
    pub(super) struct HiddenInput<'a> {
        terminal: &'a File,
        before: Termios,
    }

    impl<'a> HiddenInput<'a> {
        pub(super) fn new(terminal: &'a File) -> Option<Self> {
            let before = termios::tcgetattr(terminal).ok()?;
            let mut hidden = before.clone();
            hidden.local_modes -= LocalModes::ECHO | LocalModes::ISIG;
            hidden.local_modes |= LocalModes::ICANON;
            hidden.input_modes |= termios::InputModes::ICRNL;
            hidden.special_codes[SpecialCodeIndex::VEOL] = super::CTRL_C;
            termios::tcsetattr(terminal, OptionalActions::Now, &hidden).ok()?;
            Some(Self { terminal, before })
        }
    }

    impl Drop for HiddenInput<'_> {
        fn drop(&mut self) {
            // A full-screen program that has started meanwhile needs the modes that it set.
            if is_raw(self.terminal) {
                return;
            }
            // Flushing keeps half a secret from landing on the shell's command line.
            let _ = termios::tcsetattr(self.terminal, OptionalActions::Flush, &self.before);
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::fs::File;
    use std::io::{self, IsTerminal, Write};
    use std::os::windows::io::AsHandle;

    use winapi_util::console;

    use crate::Env;

    const ENABLE_PROCESSED_INPUT: u32 = 0x1;
    const ENABLE_LINE_INPUT: u32 = 0x2;
    const ENABLE_ECHO_INPUT: u32 = 0x4;

    /// A console takes bytes in its own code page, which is seldom UTF-8.
    pub(super) fn write(mut output: &File, text: &str) -> io::Result<()> {
        if output.is_terminal() {
            rtoolbox::print_tty::print_tty(text)
        } else {
            output.write_all(text.as_bytes())
        }
    }

    /// A CI job has a console that nobody sees. Its streams all lead elsewhere.
    pub(super) fn is_watched(env: &Env) -> bool {
        let is_ci = ["CI", "TF_BUILD"].iter().any(|it| env.path(it).is_some());
        !is_ci || io::stdin().is_terminal() || io::stderr().is_terminal()
    }

    pub(super) fn terminal() -> Option<(File, File)> {
        let open = |name| File::options().read(true).write(true).open(name).ok();
        Some((open("CONIN$")?, open("CONOUT$")?))
    }

    /// A hidden prompt turns off line input too, but leaves Ctrl-C to the console.
    pub(super) fn is_raw(input: &File) -> bool {
        console::mode(input)
            .is_ok_and(|mode| mode & (ENABLE_PROCESSED_INPUT | ENABLE_LINE_INPUT) == 0)
    }

    pub(super) fn stderr_is_a_full_screen() -> bool {
        io::stderr().is_terminal() && terminal().is_some_and(|(input, _)| is_raw(&input))
    }

    pub(super) fn standard_streams() -> Option<(File, File)> {
        let input = io::stdin().as_handle().try_clone_to_owned().ok()?;
        let output = io::stderr().as_handle().try_clone_to_owned().ok()?;
        Some((input.into(), output.into()))
    }

    pub(super) fn read_hidden(input: File) -> io::Result<String> {
        if input.is_terminal() {
            rpassword::read_password()
        } else {
            super::read_line(input)
        }
    }

    /// Only through stdin does the standard library read a console as Unicode.
    pub(super) fn read_shown(input: File) -> io::Result<String> {
        if input.is_terminal() && io::stdin().is_terminal() {
            io::stdin().lines().next().unwrap_or(Ok(String::new()))
        } else {
            super::read_line(input)
        }
    }

    /// The console itself gives each line to one reader.
    pub(super) fn terminal_lock(_: &File) -> Option<File> {
        None
    }

    /// The console has already sent Ctrl-C to every process on it.
    pub(super) fn interrupt_foreground() {}

    /// Turns echo off until it is dropped. `read_hidden` does too, but if time runs out it never
    /// returns to turn it on again.
    pub(super) struct HiddenInput<'a> {
        input: &'a File,
        before: u32,
    }

    impl<'a> HiddenInput<'a> {
        pub(super) fn new(input: &'a File) -> Option<Self> {
            let before = console::mode(input).ok()?;
            console::set_mode(input, before & !ENABLE_ECHO_INPUT).ok()?;
            Some(Self { input, before })
        }
    }

    impl Drop for HiddenInput<'_> {
        fn drop(&mut self) {
            // A full-screen program that has started meanwhile needs the mode that it set.
            if !is_raw(self.input) {
                let _ = console::set_mode(self.input, self.before);
            }
        }
    }
}
