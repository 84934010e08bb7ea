//! Runs a command on this process's console, for `src/terminal/windows.rs`. They talk through files.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

const ENABLE_ECHO_INPUT: u32 = 0x4;

/// Returns the command's exit code.
pub fn run(folder: &Path) -> i32 {
    let job: Value = serde_json::from_slice(&fs::read(folder.join("job")).unwrap()).unwrap();
    let args = job["args"].as_array().unwrap();
    let console = File::options().read(true).write(true).open("CONIN$");
    let console = console.unwrap();
    let mut child = Command::new(job["program"].as_str().unwrap())
        .args(args.iter().map(|arg| arg.as_str().unwrap()))
        .stdin(console.try_clone().unwrap())
        .stdout(File::create(folder.join("stdout")).unwrap())
        .stderr(File::create(folder.join("stderr")).unwrap())
        .spawn()
        .unwrap();
    let answer = || {
        let echoes = winapi_util::console::mode(&console).unwrap() & ENABLE_ECHO_INPUT != 0;
        fs::write(folder.join("echoes"), echoes.to_string()).unwrap();
        let _ = fs::remove_file(folder.join("question"));
    };
    while child.try_wait().unwrap().is_none() {
        if folder.join("stop").exists() {
            let _ = child.kill();
        } else if folder.join("question").exists() {
            answer();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    answer();
    child.wait().unwrap().code().unwrap()
}
