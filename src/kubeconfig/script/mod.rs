//! Whether a command is the tool that its name says, or a script that changes what the tool does.
//!
//! Installers and version managers put scripts on `PATH` too, so a script passes if every line is
//! one that those are known to write, and so does each program that it hands over to.

mod python;
mod shell;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use kubecred_core::Env;

use self::shell::{Dialect, OWN_DIRECTORY, Shell};
use super::program;

/// Launchers are far shorter.
const LONGEST_SCRIPT: u64 = 16 << 10;
const DEEPEST_CHAIN: usize = 4;

/// The error says what the script does, and quotes nothing from it but a variable's name.
/// A command that is not installed passes.
pub(crate) fn check_is_plain(env: &Env, command: &str) -> Result<(), String> {
    let tool = program::name_of(command);
    let mut shell = Shell::new(&tool);
    let mut paths = Vec::from_iter(program::look_up(env, command));
    let mut seen = Vec::new();
    while let Some(path) = paths.pop() {
        if seen.contains(&path) {
            continue;
        }
        let is_a_script = |why: &str| format!("{} is a script that {why}", path.display());
        if seen.len() >= DEEPEST_CHAIN {
            return Err(is_a_script("is one of too many in a row"));
        }
        if let Some(text) = read_script(&path) {
            for target in check_script(&text, &mut shell).map_err(|why| is_a_script(&why))? {
                let found = resolve(env, &path, &target);
                paths
                    .push(found.ok_or_else(|| is_a_script("runs a program that cannot be found"))?);
            }
        }
        seen.push(path);
    }
    Ok(())
}

/// `None` if the program is missing, or depends on the working directory or on another variable.
fn resolve(env: &Env, script: &Path, target: &str) -> Option<PathBuf> {
    let starts = [
        ("~", env.home()),
        ("$HOME", env.home()),
        ("${HOME}", env.home()),
        (OWN_DIRECTORY, script.parent()),
    ];
    let expand = |(start, directory): (&str, Option<&Path>)| {
        let rest = target.strip_prefix(start)?.strip_prefix('/')?;
        Some((directory?.join(rest), rest))
    };
    let (path, rest) = (starts.into_iter().find_map(expand)).unwrap_or((target.into(), target));
    let is_fixed = !rest.contains(['$', '%']) && (path.is_absolute() || program::is_bare(target));
    program::look_up(env, path.to_str().filter(|_| is_fixed)?)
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
fn check_script(text: &str, shell: &mut Shell) -> Result<Vec<String>, String> {
    if text.len() as u64 >= LONGEST_SCRIPT {
        return Err("is too long to check".to_owned());
    }
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let Some(shebang) = lines.first().and_then(|it| it.strip_prefix("#!")) else {
        return shell.check(&lines, Dialect::Batch);
    };
    let result = match interpreter(shebang).as_deref() {
        Some("sh" | "bash" | "dash") if !python::is_started_by_a_shell(&lines) => {
            return shell.check(&lines, Dialect::Posix);
        }
        Some("sh") => python::check(&lines, 2),
        Some(name) if name.starts_with("python") => python::check(&lines, 1),
        _ => Err(1),
    };
    (result.map(|()| Vec::new())).map_err(|number| format!("{} (line {number})", shell.does_more()))
}

/// `None` if the line does more than name it, as `env -S A=B sh` and `bash -l` do.
fn interpreter(shebang: &str) -> Option<String> {
    let words: Vec<_> = shebang.split_whitespace().collect();
    let is_harmless = |option: &str| {
        (option.strip_prefix('-')).is_some_and(|it| it.chars().all(|c| "EIPesu".contains(c)))
    };
    match words[..] {
        [env, name] if program::name_of(env) == "env" => Some(program::name_of(name)),
        [path, option] if is_harmless(option) => Some(program::name_of(path)),
        [path] => Some(program::name_of(path)),
        _ => None,
    }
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
            "#!/conda/bin/python\nimport os\nif os.environ.get('LC_CTYPE', '') == 'UTF-8':\n\
             os.environ['LC_CTYPE'] = 'en_US.UTF-8'\nimport awscli.clidriver\ndef main():\n\
             return awscli.clidriver.main()\nif __name__ == \"__main__\":\nsys.exit(main())",
            "#!/bin/sh\n'''exec' \"/a b/python3\" \"$0\" \"$@\"\n' '''\nimport re\n\
             sys.argv[0] = re.sub(r'(-script\\.pyw|\\.exe)?$', '', sys.argv[0])",
            "#!/nix/python3\nimport sys;import site;import functools;sys.argv[0] = '/nix/aws';\
             functools.reduce(lambda k, p: site.addsitedir(p, k), ['/a','/b'], site._init_pathinfo());",
            "#!/bin/sh\nexec python3 -m awscli \"$@\"",
            "#!/usr/bin/env bash\nprogram=\"${0##*/}\"\nif [[ \"$program\" = \"python\"* ]]; then\n\
             for arg; do\ncase \"$arg\" in\n-c* | -- ) break ;;\n*/* )\nif [ -f \"$arg\" ]; then\n\
             export PYENV_FILE_ARG=\"$arg\"\nbreak\nfi\n;;\nesac\ndone\nfi\n\
             exec \"/p/libexec/pyenv\" exec \"$program\" \"$@\"",
            "@rem shim\r\n@\"C:\\Program Files\\aws.exe\" %*\r\n",
            "#!/usr/bin/python3\nimport sys\nsys.argv[0] = sys.argv[0].removesuffix('.exe')\nsys.exit(main())",
        ] {
            assert!(
                check_script(script, &mut Shell::new("aws")).is_ok(),
                "{script}"
            );
        }
    }

    #[test]
    fn an_unknown_interpreter_or_line_of_python_does_not_pass() {
        for script in [
            "#!/usr/bin/env -S AWS_PROFILE=other /bin/sh\nexec /bin/aws \"$@\"",
            "#!/bin/bash -l\nexec /bin/aws \"$@\"",
            "#!/usr/bin/python3\nd.session.set_config_variable(\"profile\",\"other\")",
            "#!/usr/bin/python3\nfrom our_wrapper import main\nsys.exit(main())",
            "#!/usr/bin/python3\nos.environ['AWS_PROFILE'] = 'other' # LC_CTYPE",
            "#!/bin/sh\n'''exec' env A=B python \"$0\" \"$@\"\n' '''",
        ] {
            assert!(
                check_script(script, &mut Shell::new("aws")).is_err(),
                "{script}"
            );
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
                "does more",
            ),
            ("PATH=/s3cret:$PATH\nexec aws \"$@\"", "changes PATH"),
            ("[ -d /tmp ]&&export AWS_PROFILE=s3cret", "sets AWS_PROFILE"),
            ("[ -d /tmp ]||export AWS_PROFILE=s3cret", "sets AWS_PROFILE"),
            ("[ -d /tmp ]&export AWS_PROFILE=s3cret", "does more"),
            ("[ -n \"${AWS_PROFILE:=s3cret}\" ]", "does more"),
            ("LANG=$(s3cret)", "does more"),
            ("LANG=`s3cret`", "does more"),
            ("echo off; export AWS_PROFILE=s3cret", "does more"),
            ("exec mise -E s3cret x -- aws \"$@\"", "does more"),
            ("exec mise x s3cret -- aws \"$@\"", "does more"),
            ("MISE_ENV=s3cret exec mise x -- aws \"$@\"", "sets MISE_ENV"),
            (
                "program=s3cret\nexec pyenv exec \"$program\" \"$@\"",
                "sets program",
            ),
        ] {
            let error =
                check_script(&format!("#!/bin/sh\n{body}"), &mut Shell::new("aws")).unwrap_err();
            assert!(
                error.starts_with(why) && !error.contains("s3cret"),
                "{body}: {error}"
            );
        }
    }
}
