//! Commands that a person is asked to paste: for a POSIX shell, or on Windows for PowerShell.

/// The shell that a command is written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    /// Both Windows PowerShell 5.1 and PowerShell 7.
    PowerShell,
}

impl Shell {
    pub const NATIVE: Self = if cfg!(windows) {
        Self::PowerShell
    } else {
        Self::Posix
    };

    /// Quotes one argument, if it needs that.
    ///
    /// The shlex and shell-words crates both quote every `--flag=value`, and shell-words leaves
    /// `{a,b}` and `!` for the shell to expand.
    pub fn word(self, word: &str) -> String {
        if self.is_plain(word) {
            word.to_owned()
        } else {
            self.quoted(word)
        }
    }

    /// A program and its arguments.
    ///
    /// Before version 7.3, PowerShell drops an empty argument and the quotes inside one, unless they
    /// are escaped. Later versions do the same only when asked. No escape works in all of them for
    /// an argument with both quotes and spaces, so that is written for 7.3.
    pub fn command(self, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let words: Vec<_> = words.into_iter().collect();
        let words = || words.iter().map(AsRef::as_ref);
        let mut dropped = words()
            .filter(|it| it.is_empty() || it.contains('"'))
            .peekable();
        if self == Self::Posix
            || dropped.peek().is_none()
            || dropped.any(|it| it.contains(char::is_whitespace))
        {
            return self.call(words());
        }
        let call = self.call(words().map(escaped_for_windows));
        format!("& {{ $PSNativeCommandArgumentPassing = 'Legacy'; {call} }}")
    }

    /// A command with variables that are set for it alone. One that stayed set could change the
    /// identity of the commands that follow.
    pub fn with_variables<'a>(
        self,
        variables: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>,
        words: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> String {
        let (variables, call) = (variables.into_iter(), self.command(words));
        if self == Self::Posix {
            let settings =
                variables.map(|(name, value)| format!("{name}={}", self.word(value.as_ref())));
            return settings.chain([call]).collect::<Vec<_>>().join(" ");
        }
        let (names, values): (Vec<_>, Vec<_>) = variables
            .map(|(name, value)| (format!("$env:{name}"), self.quoted(value.as_ref())))
            .unzip();
        if names.is_empty() {
            return call;
        }
        let (names, values) = (names.join(", "), values.join(", "));
        format!("$was = {names}; try {{ {names} = {values}; {call} }} finally {{ {names} = $was }}")
    }

    /// Sets a variable for the rest of the session.
    pub fn export(self, name: &str, value: &str) -> String {
        match self {
            Self::Posix => self.command(["export", &format!("{name}={value}")]),
            Self::PowerShell => format!("$env:{name} = {}", self.quoted(value)),
        }
    }

    pub fn unset<'a>(self, names: impl IntoIterator<Item = &'a str>) -> String {
        let names = names.into_iter();
        match self {
            Self::Posix => self.command(["unset"].into_iter().chain(names)),
            Self::PowerShell => {
                let targets: String = names.flat_map(|name| ["$env:", name, " = "]).collect();
                targets + "$null"
            }
        }
    }

    /// Copies a file to a new name each time, which starts `FILE.bak-`.
    pub fn back_up(self, file: &str) -> String {
        let source = self.word(file);
        match self {
            // Only its owner can read what `mktemp` makes.
            Self::Posix => {
                let template = self.word(&format!("{file}.bak-XXXXXX"));
                format!("cp {source} \"$(mktemp {template})\"")
            }
            Self::PowerShell => {
                let start = self.quoted(&format!("{file}.bak-"));
                format!("Copy-Item -LiteralPath {source} -Destination ({start} + (New-Guid))")
            }
        }
    }

    fn call(self, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let words: Vec<_> = words.into_iter().map(|it| self.word(it.as_ref())).collect();
        let line = words.join(" ");
        // Without the call operator, PowerShell takes a quoted program for a string.
        if self == Self::PowerShell && line.starts_with('\'') {
            format!("& {line}")
        } else {
            line
        }
    }

    fn is_plain(self, word: &str) -> bool {
        let has_only = |signs: &str| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || signs.contains(c);
            !word.is_empty() && word.chars().all(is_allowed)
        };
        match self {
            Self::Posix => has_only("-_./:=@,+"),
            // It splits `-name=a.b` at the dot, and takes `@name` for a variable.
            Self::PowerShell => {
                let is_parameter = word.starts_with('-') && !word.starts_with("--");
                has_only(if is_parameter { "-_=" } else { r"-_./:=@+\" }) && !word.starts_with('@')
            }
        }
    }

    fn quoted(self, text: &str) -> String {
        let inside = match self {
            Self::Posix => text.replace('\'', r"'\''"),
            // PowerShell takes typographic quotes for plain ones.
            Self::PowerShell => (text.chars())
                .flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }))
                .collect(),
        };
        format!("'{inside}'")
    }
}

/// As a Windows program reads its command line: backslashes count double only before a quote.
fn escaped_for_windows(word: &str) -> String {
    if word.is_empty() {
        return "\"\"".to_owned();
    }
    let escape = |part: &str| {
        let Some(before) = part.strip_suffix('"') else {
            return part.to_owned();
        };
        let backslashes = before.len() - before.trim_end_matches('\\').len();
        format!("{before}{}\"", "\\".repeat(backslashes + 1))
    };
    word.split_inclusive('"').map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::Shell::{Posix, PowerShell};

    #[test]
    fn words_stay_text() {
        for (word, posix, powershell) in [
            ("arn:aws:iam::1:role/a", None, None),
            ("--flag=a.b@c", None, None),
            ("it's $(x)", Some(r"'it'\''s $(x)'"), Some("'it''s $(x)'")),
            ("it’s", Some("'it’s'"), Some("'it’’s'")),
            ("", Some("''"), Some("''")),
            ("{a,b}!", Some("'{a,b}!'"), Some("'{a,b}!'")),
            (r"C:\a\b", Some(r"'C:\a\b'"), None),
            ("a,b", None, Some("'a,b'")),
            ("@a", None, Some("'@a'")),
            ("-name=a.b", None, Some("'-name=a.b'")),
        ] {
            assert_eq!(Posix.word(word), posix.unwrap_or(word));
            assert_eq!(PowerShell.word(word), powershell.unwrap_or(word));
        }
    }

    #[test]
    fn powershell_gets_commands_that_all_its_versions_pass_on_whole() {
        assert_eq!(
            PowerShell.command([r"C:\My Tools\k.exe", "a"]),
            r"& 'C:\My Tools\k.exe' a"
        );
        assert_eq!(
            PowerShell.command(["k", "a b", r#"--x="c,d\""#, ""]),
            r#"& { $PSNativeCommandArgumentPassing = 'Legacy'; k 'a b' '--x=\"c,d\\\"' '""' }"#
        );
        assert_eq!(PowerShell.command(["k", r#""a b""#]), r#"k '"a b"'"#);
    }

    #[test]
    fn variables_are_set_for_one_command() {
        let variables = [("A", "a b"), ("B", "c")];
        assert_eq!(Posix.with_variables(variables, ["k"]), "A='a b' B=c k");
        assert_eq!(
            PowerShell.with_variables(variables, ["k"]),
            "$was = $env:A, $env:B; try { $env:A, $env:B = 'a b', 'c'; k } \
             finally { $env:A, $env:B = $was }"
        );
        assert_eq!(PowerShell.with_variables(None::<(_, &str)>, ["k"]), "k");
    }

    #[test]
    fn variables_are_set_and_unset_for_the_session() {
        assert_eq!(Posix.export("A", "a b"), "export 'A=a b'");
        assert_eq!(PowerShell.export("A", "b"), "$env:A = 'b'");
        assert_eq!(Posix.unset(["A", "B"]), "unset A B");
        assert_eq!(PowerShell.unset(["A", "B"]), "$env:A = $env:B = $null");
    }
}
