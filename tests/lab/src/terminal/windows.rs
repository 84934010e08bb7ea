//! A command on a pseudoconsole. The lab's `stand-in` program starts it there, since only a process
//! on a console can read that console's mode.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use conpty::{Process, ProcessOptions};
use serde_json::json;

use crate::{Cmd, script, wait_until};

/// Wide enough that no address is wrapped.
const COLUMNS: u16 = 2500;
const ROWS: u16 = 30;

pub(super) struct Session {
    process: Process,
    /// A pseudoconsole sends how to redraw the screen, and not the text that was written.
    emulator: Arc<Mutex<vt100::Parser>>,
    output: PathBuf,
}

impl Session {
    /// The command writes to the files `stdout` and `stderr` in `output`.
    pub(super) fn start(cmd: &Cmd, output: &Path) -> Self {
        let args: Vec<_> = cmd.args.iter().map(|it| it.to_str().unwrap()).collect();
        let job = json!({"program": cmd.program, "args": args});
        fs::write(output.join("job"), job.to_string()).unwrap();
        // conpty joins the words as they are.
        let quoted = |path: &Path| format!("\"{}\"", path.display());
        let mut command = Command::new(quoted(&script::stand_in()));
        (command.args(["--supervise", &quoted(output)]))
            .envs(cmd.environment())
            .current_dir(&cmd.directory);
        let mut process = ProcessOptions::default()
            .set_console_size(Some((COLUMNS.cast_signed(), ROWS.cast_signed())))
            .spawn(command)
            .unwrap();
        let emulator = Arc::new(Mutex::new(vt100::Parser::new(ROWS, COLUMNS, 0)));
        let (mut reader, shown) = (process.output().unwrap(), emulator.clone());
        thread::spawn(move || {
            let mut buffer = [0; 1024];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                shown.lock().unwrap().process(&buffer[..count]);
            }
        });
        Self {
            process,
            emulator,
            output: output.to_owned(),
        }
    }

    /// All that is before the cursor, with lines that end as on a pty.
    pub(super) fn screen(&self) -> String {
        let emulator = self.emulator.lock().unwrap();
        let (row, column) = emulator.screen().cursor_position();
        let mut rows = emulator.screen().rows(0, COLUMNS);
        let above: String = (rows.by_ref().take(row.into()))
            .map(|line| format!("{}\r\n", line.trim_end()))
            .collect();
        let last = rows.next().unwrap_or_default();
        format!("{above}{:1$}", last.trim_end(), usize::from(column))
    }

    pub(super) fn type_in(&mut self, text: &str) {
        let keys = text.replace("\r\n", "\r").replace('\n', "\r");
        let mut input = self.process.input().unwrap();
        input.write_all(keys.as_bytes()).unwrap();
    }

    pub(super) fn echoes(&self) -> bool {
        let question = self.output.join("question");
        fs::write(&question, "").unwrap();
        wait_until("the console's mode is known", || {
            !question.exists() || !self.process.is_alive()
        });
        fs::read_to_string(self.output.join("echoes")).unwrap() == "true"
    }

    pub(super) fn has_ended(&mut self) -> bool {
        !self.process.is_alive()
    }

    pub(super) fn exit_code(&mut self) -> Option<i32> {
        Some(self.process.wait(None).unwrap().cast_signed())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = fs::write(self.output.join("stop"), "");
        let _ = self.process.wait(Some(10_000));
    }
}
