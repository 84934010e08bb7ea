//! Whether a command is the tool that its name says, or a script that changes what the tool does.
//!
//! Installers and version managers put scripts on `PATH` too, so a script passes if every line is
//! of a kind that those write.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use kubecred_core::Env;

use super::program;

/// Launchers are far shorter.
const LONGEST_SCRIPT: u64 = 16 << 10;
const DEEPEST_CHAIN: usize = 4;
const VERSION_MANAGERS: [&str; 8] = [
    "aqua", "asdf", "goenv", "mise", "proto", "pyenv", "rtx", "vfox",
];
/// Variables that only help a program to start. A final `*` matches any ending.
const LAUNCHER_VARIABLES: [&str; 13] = [
    "ASDF_*",
    "GOENV_*",
    "LANG",
    "LC_*",
    "LD_LIBRARY_PATH",
    "MISE_*",
    "NIX_*",
    "PATH",
    "PYENV_*",
    "PYTHON*",
    "SHIM_PATH",
    "_PYENV_*",
    "program",
];

/// The error says what the script does, and quotes nothing from it but a variable's name.
/// A command that is not installed passes.
pub(crate) fn check_is_plain(env: &Env, command: &str) -> Result<(), String> {
    let mut commands = vec![command.to_owned()];
    let mut seen = Vec::new();
    while let Some(next) = commands.pop() {
        let Some(path) = program::look_up(env, &next).filter(|it| !seen.contains(it)) else {
            continue;
        };
        let is_a_script = |why| format!("{} is a script that {why}", path.display());
        if seen.len() >= DEEPEST_CHAIN {
            return Err(is_a_script("is one of too many in a row".to_owned()));
        }
        if let Some(text) = read_script(&path) {
            commands.extend(check_script(&text, &program::name_of(command)).map_err(is_a_script)?);
        }
        seen.push(path);
    }
    Ok(())
}

/// `None` for a compiled program.
fn read_script(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    (File::open(path)
        .ok()?
        .take(LONGEST_SCRIPT)
        .read_to_end(&mut bytes))
    .ok()?;
    (bytes.starts_with(b"#!") || !bytes.contains(&0))
        .then(|| String::from_utf8_lossy(&bytes).into_owned())
}

/// Returns the programs that the script hands its arguments to.
fn check_script(text: &str, tool: &str) -> Result<Vec<String>, String> {
    if text.len() as u64 >= LONGEST_SCRIPT {
        return Err("is too long to check".to_owned());
    }
    // For a long path, pip starts Python from a line of shell inside a Python string.
    let is_python =
        text.lines().next().is_some_and(|it| it.contains("python")) || text.contains("\n'''exec'");
    let mut targets = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let at_line = |why| format!("{why} (line {number})");
        if is_python {
            check_python(line).map_err(at_line)?;
        } else if !is_comment(line) {
            // A batch file writes `%*` for `"$@"`, and has no escapes.
            let line = line
                .trim_start_matches('@')
                .replace("%*", "$@")
                .replace('\\', "/");
            let words =
                shlex::split(&line.replace(';', " ; ")).ok_or_else(|| at_line(does_more(tool)))?;
            for statement in words.split(|word| [";", "&&", "||"].contains(&word.as_str())) {
                targets.extend(check_statement(statement, tool).map_err(at_line)?);
            }
        }
    }
    Ok(targets)
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches('@').to_lowercase();
    ["#", "::", "rem ", "echo off"]
        .iter()
        .any(|start| line.starts_with(start))
}

/// An entry point imports the tool and calls it. pip's also tidies `argv[0]`, and the AWS CLI's the locale.
fn check_python(line: &str) -> Result<(), String> {
    let code = line.replace("argv[0]", "");
    let changes_something = [
        "environ",
        "putenv",
        "argv",
        "subprocess",
        "os.exec",
        "os.system",
    ];
    let is_suspect = changes_something.iter().any(|word| code.contains(word));
    if is_suspect && !line.starts_with('#') && !line.contains("LC_CTYPE") {
        return Err("changes variables or arguments".to_owned());
    }
    Ok(())
}

fn check_statement(words: &[String], tool: &str) -> Result<Option<String>, String> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let mut words = words.as_slice();
    loop {
        words = match words {
            [] | ["[" | "[[", ..] => return Ok(None),
            ["set", options @ ..]
                if !options.contains(&"--")
                    && options
                        .iter()
                        .all(|it| it.starts_with(['-', '+']) || *it == "pipefail") =>
            {
                return Ok(None);
            }
            ["export" | "unset", names @ ..] => {
                return names
                    .iter()
                    .try_for_each(|it| check_variable(it))
                    .map(|()| None);
            }
            ["exec", "-a", _, rest @ ..] | ["if" | "then" | "else" | "fi" | "exec", rest @ ..] => {
                rest
            }
            [first, rest @ ..] if first.contains('=') => check_variable(first).map(|()| rest)?,
            [target, between @ .., "$@"] => return check_call(target, between, tool),
            _ => return Err(does_more(tool)),
        };
    }
}

fn check_variable(assignment: &str) -> Result<(), String> {
    let name = assignment.split('=').next().unwrap_or_default();
    let is_it = |pattern: &str| {
        pattern
            .strip_suffix('*')
            .map_or(name == pattern, |start| name.starts_with(start))
    };
    if LAUNCHER_VARIABLES.into_iter().any(is_it) {
        return Ok(());
    }
    Err(format!("sets {name}"))
}

/// `between` are the words that the script puts before its own arguments.
fn check_call(target: &str, between: &[&str], tool: &str) -> Result<Option<String>, String> {
    let name = program::name_of(target);
    let is_a_manager = VERSION_MANAGERS.contains(&name.as_str()) && !between.concat().contains('=');
    match between.last() {
        // Nix moves a wrapped program to `.NAME-wrapped`.
        None if name == tool || name.starts_with(&format!(".{tool}-wrapped")) => {
            Ok(Some(target.to_owned()))
        }
        Some(last) if is_a_manager && (*last == tool || *last == "$program") => Ok(None),
        Some(_) if name == tool => Err("adds arguments".to_owned()),
        _ => Err(does_more(tool)),
    }
}

fn does_more(tool: &str) -> String {
    format!("does more than run {tool}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_installers_and_version_managers_write_passes() {
        for script in [
            "#!/bin/sh\n# asdf-plugin: awscli 2\nexec asdf exec \"aws\" \"$@\" # asdf_allow",
            "#!/bin/sh\nexec mise x awscli@2 -- aws \"$@\"",
            "#!/usr/bin/env bash\nset -e\n[ -n \"$PYENV_DEBUG\" ] && set -x\nprogram=\"${0##*/}\"\n\
             export PYENV_ROOT=\"/p\"\nif [[ $SHIM_PATH != \"/p\" ]]; then\nexport _PYENV_SHIM_PATH=x\nfi\n\
             exec \"/p/libexec/pyenv\" exec \"$program\" \"$@\"",
            "#! /nix/bash -e\nPATH=${PATH:+':'$PATH':'}\nexport PATH\nunset PYTHONPATH\n\
             exec -a \"$0\" \"/nix/bin/.aws-wrapped\" \"$@\" ",
            "#!/bin/bash\nPYTHONPATH=\"/brew/lib\" exec \"/brew/libexec/aws\" \"$@\"",
            "@rem shim\r\n@\"C:\\Program Files\\aws.exe\" %*\r\n",
            "#!/usr/bin/python3\nimport sys\nsys.argv[0] = sys.argv[0].removesuffix('.exe')\nsys.exit(main())",
        ] {
            assert!(check_script(script, "aws").is_ok(), "{script}");
        }
    }

    #[test]
    fn what_changes_the_call_is_named_without_its_values() {
        for (body, why) in [
            (
                "AWS_PROFILE=s3cret exec /usr/bin/aws \"$@\"",
                "sets AWS_PROFILE (line 2)",
            ),
            (
                "export PATH AWS_PROFILE=s3cret; aws \"$@\"",
                "sets AWS_PROFILE",
            ),
            ("unset AWS_PROFILE\nexec aws \"$@\"", "sets AWS_PROFILE"),
            (
                "exec /usr/bin/aws --profile s3cret \"$@\"",
                "adds arguments",
            ),
            ("exec /usr/bin/aws \"$@\" --profile s3cret", "does more"),
            (
                "set -- --profile s3cret \"$@\"\nexec aws \"$@\"",
                "does more",
            ),
            (". ~/s3cret\nexec aws \"$@\"", "does more"),
            ("exec aws-vault exec s3cret -- aws \"$@\"", "does more"),
            ("exec docker run s3cret \"$@\"", "does more"),
            ("exec mise x -- aws --profile s3cret \"$@\"", "does more"),
            (
                "'''exec' python\nos.environ['AWS_PROFILE'] = 's3cret'",
                "changes variables",
            ),
        ] {
            let error = check_script(&format!("#!/bin/sh\n{body}"), "aws").unwrap_err();
            assert!(
                error.starts_with(why) && !error.contains("s3cret"),
                "{body}: {error}"
            );
        }
    }
}
