//! A profile's `credential_process`.

use std::path::{Path, PathBuf};

use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Child, Context, Error, Result, Secret, TerminalAccess, host, text};
use serde::Deserialize;

use crate::Dialect;
use crate::config::Profile;
use crate::keys::{Credentials, Keys, parse_time};

pub(crate) struct Process {
    pub(super) name: String,
    program: PathBuf,
    args: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Output {
    version: u32,
    access_key_id: String,
    secret_access_key: Secret,
    session_token: Option<Secret>,
    expiration: Option<String>,
}

impl Process {
    pub(crate) fn resolve(cx: &Context, profile: &Profile, dialect: Dialect) -> Result<Self> {
        let command = profile.require("credential_process")?;
        // The Go tools run this line in a shell. Without one it could mean something else.
        if dialect.is_go() && needs_a_shell(command) {
            return Err(profile.invalid(
                "credential_process needs a shell, and kubecred starts none",
                "write it as sh -c '…', which every AWS tool accepts",
            ));
        }
        let words = split(command, cfg!(windows));
        let Some((program, args)) = words.as_deref().and_then(<[_]>::split_first) else {
            return Err(profile.invalid("credential_process has an open quote", "close the quote"));
        };
        Ok(Self {
            name: format!("the credential_process of profile {}", profile.name),
            program: cx.env.expand_home(Path::new(program)),
            args: args.to_vec(),
        })
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let key = key
            .with("host", host::fingerprint())
            .with("process", &self.name)
            .with("program", self.program.as_os_str().as_encoded_bytes());
        self.args
            .iter()
            .fold(key, |key, arg| key.with("argument", arg))
    }

    pub(super) fn run(&self, cx: &Context) -> Result<Credentials> {
        let output = cx.run(&Child {
            name: &self.name,
            program: self.program.clone().into(),
            args: self.args.clone(),
            install_hint: &format!(
                "install {}, or give its full path in the profile",
                self.program.display()
            ),
            terminal: cx
                .person()
                .map_or(TerminalAccess::Unused, TerminalAccess::Full),
        })?;
        if !output.status.success() {
            let said = output
                .stderr
                .lines()
                .rfind(|line| !line.trim().is_empty() && !line.contains("SecretAccessKey"));

            return Err(Error::unusable(
                format!("{} failed ({})", self.name, output.status),
                "run it in a terminal to see why; it may want you to sign in",
            )
            .quoting(said));
        }
        parse(output.stdout).map_err(|problem| {
            Error::unusable(
                format!("the output of {} is not usable: {problem}", self.name),
                "it must print only JSON with Version 1, AccessKeyId and SecretAccessKey",
            )
        })
    }
}

fn parse(stdout: Vec<u8>) -> Result<Credentials, String> {
    let json = text::decode(stdout).ok_or("it is not text")?;
    let output: Output = text::parse_json(json.as_bytes())?;
    if output.version != 1 {
        return Err(format!("it has Version {}", output.version));
    }
    let token = output.session_token.as_ref().map(Secret::expose);
    let keys = Keys::new(
        &output.access_key_id,
        output.secret_access_key.expose(),
        token,
    );
    let end = output.expiration.filter(|end| !end.is_empty());
    Ok(Credentials {
        keys: keys.ok_or("its keys are empty")?,
        expires_at: end
            .map(|end| parse_time(&end).ok_or("its Expiration is not a time"))
            .transpose()?,
    })
}

fn needs_a_shell(command: &str) -> bool {
    let mut quote = None;
    command.chars().any(|c| {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, '|' | '&' | ';' | '<' | '>') | (None | Some('"'), '$' | '`') => return true,
            _ => {}
        }
        false
    })
}

/// Splits a command into words as the AWS CLI does. `None` if a quote is left open.
///
/// `#` does not start a comment. On Windows only double quotes group words, and a backslash
/// escapes only a double quote. The shlex and shell-words crates follow neither rule.
fn split(command: &str, windows: bool) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = command.chars().peekable();
    while let Some(c) = chars.next() {
        if quote.is_none() && c.is_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        let is_escapable = |next: &char| match quote {
            _ if windows => *next == '"',
            Some('"') => matches!(next, '"' | '\\'),
            Some(_) => false,
            None => true,
        };
        match c {
            '\\' => word.push(chars.next_if(is_escapable).unwrap_or(c)),
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() && (c == '"' || !windows) => quote = Some(c),
            _ => word.push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_split_as_in_the_cli() {
        let posix = split(r#"a 'b c' "d\"\e" f\ g '' #h $i"#, false).unwrap();
        assert_eq!(posix, ["a", "b c", r#"d"\e"#, "f g", "", "#h", "$i"]);
        let windows = split(r#""C:\Program Files\a.exe" \\host\b it's \"c"#, true).unwrap();
        assert_eq!(
            windows,
            [r"C:\Program Files\a.exe", r"\\host\b", "it's", "\"c"]
        );
        assert_eq!(split("a 'b", false), None);
    }

    #[test]
    fn only_unquoted_syntax_needs_a_shell() {
        assert!(needs_a_shell("vault read | jq"));
        assert!(needs_a_shell(r#"tool "$PROFILE""#));
        assert!(!needs_a_shell(r#"sh -c 'tool $PROFILE | jq' "a;b""#));
    }
}
