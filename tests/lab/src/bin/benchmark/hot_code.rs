//! Lists the functions that warm calls run, for the linker to put side by side.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use kubecred_lab::{World, programs};

use crate::cases::WARM_SCENES;

const HEAD: &str = "\
/* Made by `tests/benchmark hot-code`. A warm call is mostly page faults, so the code that it runs
   is put side by side. A stale line costs a little speed and nothing else. */
SECTIONS {
  .text.hot : {
    /* What callgrind does not name, or does not run. */
    *crt*.o(.text .text.*)
    *libm*.a:s_floor.o(.text .text.*)
    *(.text.main .text*4sha26sha256* .text*3std3env*var_os*)
";
const TAIL: &str = "    *libc.a:*(.text .text.*)\n  }\n}\nINSERT BEFORE .text;\n";

/// `kubecred` must have its symbols.
pub fn linker_script(kubecred: &Path) -> String {
    let mut functions = BTreeSet::new();
    for scene in WARM_SCENES {
        let world = World::new(kubecred);
        // No `KUBERNETES_EXEC_INFO` yet, because a repeated call from a client would start a
        // renewal.
        let (command, _) = scene(&world);
        command.run().ok();
        let flags = [
            "--tool=callgrind",
            "--demangle=no",
            "--compress-strings=no",
            "--callgrind-out-file=calls",
        ];
        command
            .as_a_client()
            .wrapped_in(programs::find("valgrind"), &flags)
            .run()
            .ok();
        let calls = world.read("calls");
        let names = calls.lines().filter_map(|line| line.strip_prefix("fn="));
        // callgrind marks a recursive call with `'2`.
        functions.extend(names.map(|name| name.split('\'').next().unwrap().to_owned()));
    }
    let patterns: BTreeSet<_> = functions.iter().filter_map(|name| pattern(name)).collect();
    let rust: String = patterns
        .iter()
        .map(|it| format!("      .text*.{it}\n"))
        .collect();
    let members = members_of_libc(&functions);
    let libc: String = members
        .iter()
        .map(|it| format!("    *libc.a:{it}(.text .text.*)\n"))
        .collect();
    format!("{HEAD}    *(\n{rust}    )\n{libc}{TAIL}")
}

/// A Rust symbol, without what changes from build to build: the hash of each crate (`Cs…_`),
/// and the references to earlier positions (`B…_`).
fn pattern(symbol: &str) -> Option<String> {
    const LONGEST: usize = 160;
    let mut rest = symbol.strip_prefix("_R")?;
    let mut pattern = "_R".to_owned();
    while !rest.is_empty() && pattern.len() < LONGEST {
        let length = rest.find('_').unwrap_or(0);
        let is_hash = rest.starts_with("Cs") && (10..=13).contains(&length);
        let is_reference = rest.starts_with('B') && (1..=3).contains(&length);
        let skip = if is_hash || is_reference {
            length + 1
        } else {
            1
        };
        if skip == 1 {
            pattern += &rest[..1];
        } else if !pattern.ends_with('*') {
            pattern.push('*');
        }
        rest = &rest[skip..];
    }
    Some(pattern.trim_end_matches('*').to_owned() + "*")
}

/// The C library has no section for each function, so its object files are named.
fn members_of_libc(functions: &BTreeSet<String>) -> BTreeSet<String> {
    let list = "nm --print-file-name --defined-only $(cc -print-file-name=libc.a)";
    let output = Command::new("sh").args(["-c", list]).output().unwrap();
    let symbols = String::from_utf8(output.stdout).unwrap();
    let members = symbols.lines().filter_map(|line| {
        let function = line.rsplit(' ').next()?;
        // valgrind's processor is not this one, so take every variant of functions such as memcpy.
        let member = line
            .split(':')
            .nth(1)
            .filter(|_| functions.contains(function))?;
        Some(
            member
                .split_once('-')
                .filter(|_| function.contains("avx"))
                .map_or(member.to_owned(), |(stem, _)| format!("{stem}-*")),
        )
    });
    members.collect()
}
