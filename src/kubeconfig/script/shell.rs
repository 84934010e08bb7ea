//! The lines that launchers have in a shell script or a batch file.

use crate::kubeconfig::program;

/// Stands for the script's directory in a target, however the script spells that.
pub(super) const OWN_DIRECTORY: &str = "${0%/*}";
const OWN_DIRECTORY_SPELLINGS: [&str; 3] =
    ["$(dirname \"$0\")", "$(dirname -- \"$0\")", "$(dirname $0)"];
const OWN_NAME_ASSIGNMENT: &str = "program=${0##*/}";
/// Variables that only help a program to start. A final `*` matches any ending.
const LAUNCHER_VARIABLES: [&str; 12] = [
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "GOENV_*",
    "LANG",
    "LC_*",
    "LD_LIBRARY_PATH",
    "NIX_*",
    "PATH",
    "PYENV_*",
    "PYTHON*",
    "SHIM_PATH",
    "_PYENV_*",
];

/// In older shims of pyenv, where it finds a Python script among the arguments.
const PYENV_LOOP: [&str; 11] = [
    "for arg; do",
    "case \"$arg\" in",
    "-c* | -- ) break ;;",
    "*/* )",
    "if [ -f \"$arg\" ]; then",
    "export PYENV_FILE_ARG=\"$arg\"",
    "break",
    "fi",
    ";;",
    "esac",
    "done",
];

#[derive(Clone, Copy)]
pub(super) enum Dialect {
    Posix,
    Batch,
}

/// Follows a chain of scripts that should only run `tool`.
pub(super) struct Shell<'a> {
    tool: &'a str,
    has_changed_path: bool,
}

impl<'a> Shell<'a> {
    pub(super) fn new(tool: &'a str) -> Self {
        Self {
            tool,
            has_changed_path: false,
        }
    }

    /// Returns the programs that the script hands its arguments to.
    pub(super) fn check(
        &mut self,
        lines: &[&str],
        dialect: Dialect,
    ) -> Result<Vec<String>, String> {
        let mut targets = Vec::new();
        let mut rest = lines;
        while let [line, after @ ..] = rest {
            let number = lines.len() - after.len();
            let at_line = |why| format!("{why} (line {number})");
            let words = dialect
                .words(line)
                .ok_or_else(|| at_line(self.does_more()))?;
            for statement in words.split(|word| word == ";") {
                targets.extend(self.check_statement(statement).map_err(at_line)?);
            }
            rest = after.strip_prefix(&PYENV_LOOP).unwrap_or(after);
        }
        Ok(targets)
    }

    fn check_statement(&mut self, words: &[String]) -> Result<Option<String>, String> {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let mut words = words.as_slice();
        let is_option = |it: &&str| it.starts_with(['-', '+']) && *it != "--" || *it == "pipefail";
        loop {
            words = match words {
                [] | ["[", .., "]"] | ["[[", .., "]]"] | [OWN_NAME_ASSIGNMENT] => return Ok(None),
                ["set", options @ ..] if options.iter().all(is_option) => return Ok(None),
                ["export" | "unset", names @ ..] => {
                    let checked = names.iter().try_for_each(|it| self.check_variable(it));
                    return checked.map(|()| None);
                }
                ["exec", "-a", _, rest @ ..]
                | ["if" | "then" | "else" | "fi" | "exec", rest @ ..] => rest,
                [first, rest @ ..] if first.contains('=') => {
                    self.check_variable(first).map(|()| rest)?
                }
                [target, between @ .., "$@"] => return self.check_call(target, between),
                _ => return Err(self.does_more()),
            };
        }
    }

    fn check_variable(&mut self, assignment: &str) -> Result<(), String> {
        let name = assignment.split('=').next().unwrap_or_default();
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(self.does_more());
        }
        self.has_changed_path |= name == "PATH";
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
    fn check_call(&self, target: &str, between: &[&str]) -> Result<Option<String>, String> {
        if self.has_changed_path && program::is_bare(target) {
            return Err("changes PATH, and then runs a program from it".to_owned());
        }
        let (name, tool) = (program::name_of(target), self.tool);
        let is_version = |it: &&str| it.contains('@') && !it.starts_with('-') && !it.contains('$');
        let launched = match (name.as_str(), between) {
            // Nix moves a wrapped program to `.NAME-wrapped`.
            (_, []) if name == tool || name.starts_with(&format!(".{tool}-wrapped")) => {
                return Ok(Some(target.to_owned()));
            }
            _ if name == tool => return Err("adds arguments".to_owned()),
            (_, ["-m", "awscli"]) if name.starts_with("python") => "aws",
            ("goenv" | "pyenv", ["exec", "$program"]) => tool,
            ("asdf" | "goenv" | "pyenv", ["exec", it])
            | ("aqua", ["exec", "--", it])
            | ("proto", ["run", it, "--"]) => it,
            ("mise" | "rtx", ["x" | "exec", versions @ .., "--", it])
                if versions.iter().all(is_version) =>
            {
                it
            }
            _ => return Err(self.does_more()),
        };
        (launched == tool)
            .then_some(None)
            .ok_or_else(|| self.does_more())
    }

    pub(super) fn does_more(&self) -> String {
        format!("does more than run {}", self.tool)
    }
}

impl Dialect {
    /// A line's words, with `;` between statements. `None` if it has syntax that could hide a
    /// command or an assignment.
    fn words(self, line: &str) -> Option<Vec<String>> {
        let line = match self {
            Self::Posix if line.starts_with('#') => String::new(),
            Self::Posix => (OWN_DIRECTORY_SPELLINGS.iter())
                .fold(line.to_owned(), |line, it| line.replace(it, OWN_DIRECTORY)),
            Self::Batch => batch_as_posix(line.trim_start_matches('@')),
        };
        let line = line
            .replace("&&", ";")
            .replace("||", ";")
            .replace(';', " ; ");
        // Parentheses are plain text between quotes, as in `Program Files (x86)`.
        let mut unquoted = line.split('"').step_by(2);
        let mut expansions = line.split("${").skip(1);
        let is_plain = !line.contains(['`', '\\', '&', '|', '<', '>'])
            && !["$(", "$["].iter().any(|it| line.contains(it))
            && !unquoted.any(|it| it.contains(['(', ')']))
            && !expansions.any(|it| it.split('}').next().is_some_and(|it| it.contains('=')));
        shlex::split(&line).filter(|_| is_plain)
    }
}

fn batch_as_posix(line: &str) -> String {
    let lower = line.to_lowercase();
    if lower == "echo off" || lower.starts_with("rem ") || lower.starts_with("::") {
        return String::new();
    }
    (line.replace("%*", "$@").replace('\\', "/"))
        .replace("%~dp0/", "%~dp0")
        .replace("%~dp0", &format!("{OWN_DIRECTORY}/"))
}
