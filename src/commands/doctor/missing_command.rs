//! Why a stanza's command is not found. Often it is installed, and the stanza expects a shell.

use std::path::Path;

use kubecred_core::text::one_line;
use kubecred_core::{Env, similar_file};
use serde_json::json;

use super::check::Check;
use super::plugin::PluginRun;
use crate::formats::shell::{command, example, note};
use crate::kubeconfig::program;
use crate::platforms::finding::{Fix, Id};
use crate::platforms::secrets;

impl PluginRun<'_> {
    pub(super) fn explain_missing(&self, env: &Env, check: &mut Check) {
        let (problem, fix) = (self.as_a_command_line(env))
            .or_else(|| self.as_a_path_to_expand(env))
            .or_else(|| self.as_a_file_without_the_right(env))
            .or_else(|| self.on_the_stanzas_own_path(env))
            .unwrap_or_else(|| self.as_not_installed(env, check));
        let message = format!("the plugin {:?} {problem}", self.command());
        check.error(Id::CommandMissing, message, fix);
    }

    fn as_a_command_line(&self, env: &Env) -> Option<(String, Fix)> {
        let line = self.exec.command.as_str();
        let mut words = shlex::split(line).filter(|it| it.first().is_some_and(|it| it != line))?;
        let is_an_assignment = words.first()?.contains('=');
        if is_an_assignment {
            words.insert(0, "env".to_owned());
        }
        let (first, rest) = words.split_first()?;
        let first = &env.expand_home(Path::new(first)).display().to_string();
        let is_installed = program::look_up(env, first).is_some();
        // A path may have spaces and backslashes of its own.
        if !is_installed && !program::is_bare(first) || line.contains('\\') {
            return None;
        }
        let args = [rest, &self.exec.stanza.expose_args()].concat();
        let exec = json!({"exec": {"command": first, "args": args}});
        let mut fix = if (line.trim_start_matches("~/"))
            .contains(['|', '&', ';', '<', '>', '$', '`', '~'])
        {
            vec![note(
                "it needs a shell, so put the line in a script, and name that as the command",
            )]
        } else if is_an_assignment && !is_installed {
            // Windows has no `env`.
            return Some((
                "starts with a variable, but clients use no shell".to_owned(),
                vec![note(
                    "move the variables to the stanza's env and the arguments to the start of \
                     args, and keep only the program in command",
                )],
            ));
        } else if secrets::masked_user(&exec) == exec {
            let commands = self.subject.context.user.set_plugin_commands(first, &args);
            [vec![note("this moves the other words to args:")], commands].concat()
        } else {
            vec![note(format!(
                "keep only {first} in command, and move the other words to the start of args, one \
                 to an item"
            ))]
        };
        fix.extend((!is_installed).then(|| note(format!("{first} must also be installed"))));
        let problem = "is a command line, but clients use no shell, and take all of it for one \
                       program's name";
        Some((problem.to_owned(), fix))
    }

    fn as_a_path_to_expand(&self, env: &Env) -> Option<(String, Fix)> {
        let written = &self.exec.command;
        if !written.starts_with('~') && !written.contains(['$', '%']) {
            return None;
        }
        let from_home = written
            .replacen("${HOME}", "~", 1)
            .replacen("$HOME", "~", 1);
        let path = env.expand_home(Path::new(&from_home));
        let fix = match program::look_up(env, &path.to_string_lossy()) {
            Some(path) => self.point_at(&path),
            None => vec![note("write the whole path as the stanza's command")],
        };
        Some((
            "has a ~ or a variable, which clients do not expand".to_owned(),
            fix,
        ))
    }

    fn as_a_file_without_the_right(&self, env: &Env) -> Option<(String, Fix)> {
        let name = &self.exec.resolved_command;
        let folders = env.path("PATH").into_iter().flat_map(std::env::split_paths);
        // Joining an absolute path gives that path.
        let mut files = folders
            .map(|folder| folder.join(name))
            .filter(|it| it.is_absolute());
        let file = files
            .find(|it| cfg!(unix) && it.is_file())?
            .display()
            .to_string();
        let fix = if std::fs::File::options().write(true).open(&file).is_ok() {
            command(["chmod", "+x", &file])
        } else {
            note("have its owner make it executable")
        };
        Some((format!("is at {file}, but is not executable"), vec![fix]))
    }

    fn on_the_stanzas_own_path(&self, env: &Env) -> Option<(String, Fix)> {
        let env = self.exec.stanza.environment(env);
        let path = program::look_up(&env, &self.exec.resolved_command)?;
        let problem = "is only on the PATH in the stanza's env, which clients do not search";
        Some((problem.to_owned(), self.point_at(&path)))
    }

    /// kubectl forgets the arguments when it is given a command alone.
    fn point_at(&self, path: &Path) -> Fix {
        let (path, args) = (path.display().to_string(), self.exec.stanza.expose_args());
        if secrets::masked_args(&self.exec.stanza, |_| false) == args {
            self.subject.context.user.set_plugin_commands(&path, &args)
        } else {
            vec![note(format!("write {path} as the stanza's command"))]
        }
    }

    fn as_not_installed(&self, env: &Env, check: &mut Check) -> (String, Fix) {
        let problem = if program::is_bare(&self.exec.resolved_command) {
            "is not on PATH".to_owned()
        } else {
            let path = program::shown(&self.exec.resolved_command);
            format!("is not an executable file at {path}")
        };
        let hint = match self.exec.install_hint.as_deref() {
            Some(hint) if secrets::is_plain_prose(hint) => hint,
            Some(_) => "install it as the stanza's installHint says",
            None => "install it, or give its full path as the stanza's command",
        };
        let fix = match check.offer(self.plugin().and(self.subject.convert_command())) {
            Some(convert) => vec![note("this points the stanza at this kubecred:"), convert],
            None => (self.installed_otherwise(env)).unwrap_or_else(|| vec![note(one_line(hint))]),
        };
        (problem, fix)
    }

    /// A kubeconfig from another computer has that computer's directory, or its `.exe`.
    fn installed_otherwise(&self, env: &Env) -> Option<Fix> {
        let name = program::name_of(&self.exec.command);
        if let Some(path) = program::look_up(env, &name) {
            let found = note(format!(
                "there is a {}; if that is the same program:",
                path.display()
            ));
            // A script of one's own can have the name of any program.
            let commands = self.point_at(&path).into_iter().map(example);
            return Some([found].into_iter().chain(commands).collect());
        }
        let mut folders = std::env::split_paths(env.path("PATH")?);
        let file = name + std::env::consts::EXE_SUFFIX;
        let near = folders.find_map(|folder| similar_file(&folder.join(&file)))?;
        Some(vec![note(format!(
            "install it; or if you mean {}, write that as the stanza's command",
            near.display()
        ))])
    }
}
