//! Finding and reading the AWS files, as each dialect's tool does.

use std::path::{Path, PathBuf};

use kubecred_core::ini::{self, Ini, Syntax};
use kubecred_core::{Context, Env, Error, Result};

use crate::Dialect;

pub(super) const WHAT: &str = "the AWS file";
pub(super) const SIZE_LIMIT: u64 = 4 << 20;

pub(crate) struct Files {
    pub(super) config: IniFile,
    pub(super) credentials: IniFile,
    /// The files as an editor shows them, if their encoding hides something from the Go SDK.
    pub(super) clean: Option<Box<Self>>,
}

impl Files {
    pub(crate) fn read(cx: &Context, dialect: Dialect) -> Result<Self> {
        if dialect == Dialect::AwsCli {
            refuse_aliases(cx)?;
        }
        let locate = |variable, name| IniFile::locate(cx, dialect, variable, name);
        let mut files = Self {
            config: locate("AWS_CONFIG_FILE", "config")?,
            credentials: locate("AWS_SHARED_CREDENTIALS_FILE", "credentials")?,
            clean: None,
        };
        files.clean = files.encoding_error().map(|_| {
            Box::new(Self {
                config: files.config.cleaned(),
                credentials: files.credentials.cleaned(),
                clean: None,
            })
        });
        Ok(files)
    }

    pub(super) fn encoding_error(&self) -> Option<Error> {
        (self.config.encoding_error()).or_else(|| self.credentials.encoding_error())
    }

    /// Equal for two environments in which [`Self::read`] reads the same files.
    pub(super) fn memo_key(env: &Env, dialect: Dialect) -> String {
        let paths = ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"].map(|variable| {
            let path = env.raw(variable)?;
            Some((path, expand_path(env, &path.to_string_lossy()).ok()))
        });
        format!("{dialect:?} {:?} {paths:?}", env.home())
    }

    /// Like `line 3 of PATH`, for a slice of either file's text.
    pub(super) fn place_of(&self, part: &str) -> Option<String> {
        (self.config.place_of(part)).or_else(|| self.credentials.place_of(part))
    }

    /// An error about the line of either file that holds `part`.
    pub(super) fn error_at(&self, part: &str, problem: &str, hint: &str) -> Error {
        match ini::line_of(&self.config.text, part) {
            Some(_) => self.config.error_at(part, problem, hint),
            None => self.credentials.error_at(part, problem, hint),
        }
    }
}

/// An INI file's text. One that does not exist is empty.
pub(crate) struct IniFile {
    pub(crate) path: PathBuf,
    text: String,
}

impl IniFile {
    pub(crate) fn read(cx: &Context, dialect: Dialect, path: PathBuf) -> Result<Self> {
        let mut file = Self::absent(path);
        let path = &file.path;
        if dialect.is_go() {
            let bytes = cx.read_bytes_if_present(WHAT, path, SIZE_LIMIT)?;
            // The Go SDK decodes nothing, so a stray byte in a comment does no harm.
            file.text = String::from_utf8(bytes.unwrap_or_default())
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        } else if dialect == Dialect::Native || !path.metadata().is_ok_and(|it| !it.is_file()) {
            // The AWS CLI takes a pipe, or anything else but a regular file, for a missing file.
            file.text = cx.read_text_if_present(WHAT, path)?.unwrap_or_default();
        }
        // The Go SDK goes on with what it can see, which is fine if that gives the same signer.
        let error = file.encoding_error().filter(|_| !dialect.is_go());
        error.map_or(Ok(file), Err)
    }

    fn encoding_error(&self) -> Option<Error> {
        let hint = "save it as UTF-8 without a byte-order mark, and with LF or CRLF line ends";
        Some(self.error_on(1, encoding_problem(&self.text)?, hint))
    }

    /// Without what [`encoding_problem`] finds. Of UTF-16, which may lack its byte-order mark, this
    /// recovers the ASCII.
    fn cleaned(&self) -> Self {
        let text = (self.text).trim_start_matches(['\u{FEFF}', char::REPLACEMENT_CHARACTER]);
        Self {
            path: self.path.clone(),
            text: text
                .replace('\0', "")
                .replace("\r\n", "\n")
                .replace('\r', "\n"),
        }
    }

    fn absent(path: PathBuf) -> Self {
        Self {
            path,
            text: String::new(),
        }
    }

    /// The file that `variable` names, or else `~/.aws/NAME`.
    fn locate(cx: &Context, dialect: Dialect, variable: &str, name: &str) -> Result<Self> {
        let path = match (dialect.variable(cx.env, variable)?, cx.env.home()) {
            (Some(path), _) if dialect.is_go() => path.into(),
            (Some(path), _) => expand_path(cx.env, path)?,
            // To the AWS CLI an empty variable names no file, and not the default one.
            _ if dialect == Dialect::AwsCli && cx.env.raw(variable).is_some() => {
                return Ok(Self::absent(format!("${variable}").into()));
            }
            (None, Some(home)) => home.join(".aws").join(name),
            (None, None) => return Ok(Self::absent(Path::new("$HOME/.aws").join(name))),
        };
        Self::read(cx, dialect, path)
    }

    pub(crate) fn parse(&self, syntax: Syntax) -> Result<Ini<'_>> {
        let hint = "correct that line; the AWS CLI cannot read it either";
        Ini::parse(&self.text, syntax)
            .map_err(|error| self.error_on(error.line, error.problem, hint))
    }

    /// Like `line 3 of PATH`, for a slice of its text.
    pub(super) fn place_of(&self, part: &str) -> Option<String> {
        let line = ini::line_of(&self.text, part)?;
        Some(format!("line {line} of {}", self.path.display()))
    }

    fn error_at(&self, part: &str, problem: &str, hint: &str) -> Error {
        match ini::line_of(&self.text, part) {
            Some(line) => self.error_on(line, problem, hint),
            None => Error::unusable(problem, hint),
        }
    }

    fn error_on(&self, line: usize, problem: &str, hint: &str) -> Error {
        let path = self.path.display();
        Error::unusable(format!("{path}, line {line}: {problem}"), hint)
    }
}

/// Why a tool would overlook profiles that a person sees in this text.
/// Decoding removes all of these but the first.
fn encoding_problem(text: &str) -> Option<&'static str> {
    let first_line = text.split('\n').next()?.trim_end();
    if text.chars().take(4).any(|c| c == '\0') {
        Some("the file looks like UTF-16, which the AWS tools do not read")
    } else if first_line.starts_with('\u{FEFF}') && first_line.contains('[') {
        Some("a byte-order mark hides this header from the AWS SDK for Go")
    } else if first_line.contains('\r') {
        Some("the lines end in CR alone, so the AWS SDK for Go reads them as one line")
    } else {
        None
    }
}

/// An alias can add `--role-arn` to `aws eks get-token`, or run any other command in its place.
pub fn refuse_aliases(cx: &Context) -> Result<()> {
    let Some(home) = cx.env.home() else {
        return Ok(());
    };
    let path = home.join(".aws").join("cli").join("alias");
    let file = IniFile::read(cx, Dialect::Native, path)?;
    let aliases = file.parse(Syntax::Python)?;
    let alias = aliases.section_names().find_map(|header| {
        let name = match header {
            "toplevel" => "eks",
            _ if header.strip_prefix("command ")?.trim() == "eks" => "get-token",
            _ => return None,
        };
        aliases.section(header)?.key(name)
    });
    alias.map_or(Ok(()), |alias| {
        Err(file.error_at(
            alias,
            "this alias changes what `aws eks get-token` does, and kubecred follows no aliases",
            "remove or rename the alias, and put its arguments in the kubeconfig",
        ))
    })
}

/// Expands variables and then `~`, as the AWS CLI does.
pub(crate) fn expand_path(env: &Env, path: &str) -> Result<PathBuf> {
    let expanded = env.expand_home(Path::new(&expand_variables(env, path, cfg!(windows))));
    match expanded.to_str().and_then(|it| it.strip_prefix('~')) {
        Some(rest) if rest.starts_with(|c| !std::path::is_separator(c)) => Err(Error::unusable(
            format!("the path {path} starts with ~USER, which kubecred does not expand"),
            "write the whole path",
        )),
        _ => Ok(expanded),
    }
}

/// Replaces `$NAME` and `${NAME}`, and on Windows `%NAME%`. An unknown name stays as it is.
fn expand_variables(env: &Env, mut rest: &str, windows: bool) -> String {
    let mut expanded = String::new();
    while let Some(at) = rest.find(|c| c == '$' || windows && c == '%') {
        let (before, reference) = rest.split_at(at);
        expanded.push_str(before);
        let (sign, after_sign) = reference.split_at(1);
        let found = match (sign, after_sign.strip_prefix('{')) {
            ("%", _) => after_sign.split_once('%'),
            (_, Some(braced)) => braced.split_once('}'),
            (_, None) => {
                let end = after_sign.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                Some(after_sign.split_at(end.unwrap_or(after_sign.len())))
            }
        };
        let value = found.and_then(|(name, _)| env.raw(name)?.to_str());
        rest = found.map_or(after_sign, |(_, after)| after);
        expanded.push_str(value.or(reference.strip_suffix(rest)).unwrap_or_default());
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_python() {
        let env = Env::from_iter([("A", "x"), ("HOME", "/h")]);
        for (path, posix, windows) in [
            ("$A/${A}y/$Ay", "x/xy/$Ay", "x/xy/$Ay"),
            ("${B:-y}/${A/é$", "${B:-y}/${A/é$", "${B:-y}/${A/é$"),
            ("%A%/%B%/%", "%A%/%B%/%", "x/%B%/%"),
        ] {
            assert_eq!(expand_variables(&env, path, false), posix);
            assert_eq!(expand_variables(&env, path, true), windows);
        }
        assert_eq!(expand_path(&env, "~/$A").unwrap(), Path::new("/h/x"));
        assert!(expand_path(&env, "~ada/config").is_err());
    }
}
