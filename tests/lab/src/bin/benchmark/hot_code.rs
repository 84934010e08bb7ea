//! Lists the functions that warm calls run, for the linker to put side by side.

use std::collections::BTreeSet;
use std::path::Path;

use kubecred_lab::{World, programs};

use crate::cases::WARM_SCENES;

const HEAD: &str = "\
/* Made by `tests/benchmark hot-code`. A warm call is mostly page faults, so the code that it runs
   is put side by side. A stale line costs a little speed and nothing else. */
SECTIONS {
  .text.hot : {
    *crt1.o(.text .text.*)
    *libc.a:*(.text .text.*)
    *(
";
const TAIL: &str = "    )\n  }\n}\nINSERT BEFORE .text;\n";

/// `kubecred` must have its symbols.
pub fn linker_script(kubecred: &Path) -> String {
    let mut patterns = BTreeSet::new();
    for scene in WARM_SCENES {
        let world = World::new(kubecred);
        // Not as a client yet: to be asked twice by one would start a renewal.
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
        patterns.extend(
            calls
                .lines()
                .filter_map(|line| pattern(line.strip_prefix("fn=")?)),
        );
    }
    let lines: String = patterns
        .iter()
        .map(|it| format!("      .text*.{it}\n"))
        .collect();
    [HEAD, &lines, TAIL].concat()
}

/// A Rust symbol, without the hashes that change from build to build.
fn pattern(symbol: &str) -> Option<String> {
    // callgrind marks a recursive call with `'2`.
    let symbol = symbol.split('\'').next()?;
    if symbol.starts_with("_ZN") {
        return Some(format!("{}17h*", symbol.rsplit_once("17h")?.0));
    }
    let mut parts = symbol.strip_prefix("_R")?.split("Cs");
    let first = format!("_R{}", parts.next()?);
    Some(
        parts.fold(first, |pattern, part| match part.split_once('_') {
            Some((hash, rest)) if (8..=12).contains(&hash.len()) => format!("{pattern}Cs*_{rest}"),
            _ => format!("{pattern}Cs{part}"),
        }),
    )
}
