//! What the lab needs a process for on Windows, which has no `sh`. It is an example because
//! `cargo test --workspace` builds those, and puts them where the tests can find them.
//!
//! A copy named `NAME.exe` runs the script `NAME.sh` beside it. `stand-in --supervise FOLDER` runs a
//! command on a console.

mod script;
#[cfg(windows)]
mod supervisor;

fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let code = match args.as_slice() {
        #[cfg(windows)]
        [flag, folder] if flag == "--supervise" => supervisor::run(folder.as_ref()),
        _ => {
            let path = std::env::current_exe().unwrap().with_extension("sh");
            script::run(&std::fs::read_to_string(path).unwrap(), &args)
        }
    };
    std::process::exit(code);
}
