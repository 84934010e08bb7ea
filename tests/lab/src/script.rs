//! Scripts that stand in for other programs. On Windows, `examples/stand-in` runs the simple ones.

use std::fs;
use std::path::PathBuf;

use crate::World;

#[cfg(unix)]
impl World {
    /// Puts a shell script on `PATH`.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // A file written here may still be open in another test's forked child, and then cannot be
        // run.
        let source = self.write(&format!("{name}.source"), format!("#!/bin/sh\n{body}\n"));
        let script = self.path("bin").join(name);
        fs::create_dir_all(self.path("bin")).unwrap();
        self.command("/usr/bin/install")
            .line("-m 755")
            .args([&source, &script])
            .run()
            .ok();
        script
    }
}

#[cfg(windows)]
impl World {
    /// Puts a shell script on `PATH`, in the form that the real program has.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        match name {
            "az" | "gcloud" => self.batch_file(&format!("{name}.cmd"), body),
            _ => self.executable(&format!("bin/{name}"), body),
        }
    }

    /// Puts a batch file on `PATH` that hands its arguments to a script, as `az.cmd` does to Python.
    pub fn batch_file(&self, file: &str, body: &str) -> PathBuf {
        self.executable(&format!("libexec/{file}-script"), body);
        let text = format!("@\"%~dp0..\\libexec\\{file}-script.exe\" %*\r\n");
        self.write(&format!("bin/{file}"), text)
    }

    fn executable(&self, name: &str, body: &str) -> PathBuf {
        let program = self
            .write(&format!("{name}.sh"), body)
            .with_extension("exe");
        if !program.exists() {
            fs::copy(stand_in(), &program).unwrap();
        }
        program
    }
}

#[cfg(windows)]
pub(crate) fn stand_in() -> PathBuf {
    let tests = std::env::current_exe().unwrap();
    let program = (tests.parent().unwrap().with_file_name("examples")).join("stand-in.exe");
    assert!(
        program.exists(),
        "first run `cargo build --workspace --examples`"
    );
    program
}
