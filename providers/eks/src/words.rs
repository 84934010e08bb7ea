//! Splitting a line into words, by the rules of the tool that would read it.

use glob::Pattern;

/// Splits as the AWS CLI does. `None` if a quote is left open.
///
/// `#` does not start a comment. On Windows only double quotes group words, and a backslash
/// escapes only a double quote. The shlex and shell-words crates follow neither rule.
pub(crate) fn split(line: &str, windows: bool) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        if quote.is_none() && matches!(c, ' ' | '\t' | '\r' | '\n') {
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

/// A word of a shell's line.
#[derive(Default)]
struct Word {
    text: String,
    /// The same as a pattern for file names, with quoted characters escaped.
    pattern: String,
    has_wildcards: bool,
}

impl Word {
    fn push_literal(&mut self, text: &str) {
        self.text.push_str(text);
        self.pattern.push_str(&Pattern::escape(text));
    }

    fn push_unquoted(&mut self, c: char) {
        self.text.push(c);
        self.has_wildcards |= matches!(c, '*' | '?') || c == ']' && self.pattern.contains('[');
        // In sh, `**` is the same as `*`.
        if c != '*' || !self.pattern.ends_with('*') {
            self.pattern.push(c);
        }
    }

    /// sh passes a pattern on as it stands if no file matches it. `None` if one does, or may.
    fn unexpanded(self) -> Option<String> {
        if self.has_wildcards {
            // Shells disagree about `[^a]`, and the glob crate lacks `[[:alpha:]]`.
            let is_portable = !self.pattern.contains("[^") && !self.pattern.contains("[:");
            if !is_portable || glob::glob(&self.pattern).ok()?.flatten().next().is_some() {
                return None;
            }
        }
        Some(self.text)
    }
}

/// The words that `sh -c` would run. `None` if the line does more than quote, escape and start a
/// word with `~/`, because only a shell knows what the rest means.
pub(crate) fn split_as_sh(line: &str, home: Option<&str>) -> Option<Vec<String>> {
    const BUILT_IN: [&str; 8] = ["!", ".", "cd", "command", "eval", "exec", "source", "time"];
    let mut words = Vec::new();
    let mut word: Option<Word> = None;
    let mut quote = None;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let literal = match (quote, c) {
            (Some(open), _) if open == c => {
                quote = None;
                continue;
            }
            (Some('"'), '\\') => chars.next_if(|next| "\"\\$`".contains(*next)).unwrap_or(c),
            (Some('"'), '$' | '`') => return None,
            (None, ' ' | '\t') => {
                words.extend(word.take());
                continue;
            }
            (None, '\'' | '"') => {
                quote = Some(c);
                word.get_or_insert_default();
                continue;
            }
            (None, '\\') => chars.next()?,
            (None, '~') if word.is_none() => {
                let is_own_home = matches!(chars.peek(), None | Some('/' | ' ' | '\t'));
                word.insert(Word::default())
                    .push_literal(home.filter(|_| is_own_home)?);
                continue;
            }
            (None, '#') if word.is_none() => return None,
            (None, '=') if words.is_empty() => return None,
            (None, _) if "|&;<>()$`{\n".contains(c) => return None,
            (None, _) => {
                word.get_or_insert_default().push_unquoted(c);
                continue;
            }
            _ => c,
        };
        word.get_or_insert_default()
            .push_literal(literal.encode_utf8(&mut [0; 4]));
    }
    words.extend(word);
    let words: Vec<_> = words
        .into_iter()
        .map(Word::unexpanded)
        .collect::<Option<_>>()?;
    (quote.is_none() && !BUILT_IN.contains(&words.first()?.as_str())).then_some(words)
}

/// The words that `cmd.exe /C` would run. `None` if the line uses any of its own syntax.
pub(crate) fn split_as_cmd(line: &str) -> Option<Vec<String>> {
    let mut outside_quotes = line.split('"').step_by(2);
    let has_syntax =
        line.contains('%') || outside_quotes.any(|text| text.contains(['|', '&', '<', '>', '^']));
    split(line, true).filter(|_| !has_syntax)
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
        let needs_a_shell = |line| split_as_sh(line, Some("/h")).is_none();
        #[rustfmt::skip]
        let lines = [
            "vault read | jq", r#"tool "$PROFILE""#, "tool *.toml", "tool {a,b}", "tool ~ada/a",
            "A=b tool", "exec tool", "tool #a", "(tool)", "tool a\\", "tool 'a",
        ];
        for line in lines {
            assert!(needs_a_shell(line), "{line}");
        }
        assert!(!needs_a_shell(r#"sh -c 'tool $PROFILE | jq' "a;b""#));
        assert_eq!(split_as_cmd("tool %PROFILE%"), None);
        assert_eq!(split_as_cmd("tool & other"), None);
        assert_eq!(
            split_as_cmd(r#"tool "a&b" $c"#).unwrap(),
            ["tool", "a&b", "$c"]
        );
    }

    /// Tests run in the crate's directory.
    #[test]
    fn a_pattern_is_literal_unless_a_file_matches_it() {
        for word in [
            "https://idp.test/sso?app=aws",
            "*Admin",
            "a**b",
            "[0]",
            "a[",
            "src/*.json",
        ] {
            assert_eq!(
                split_as_sh(&format!("t {word}"), None).unwrap(),
                ["t", word]
            );
        }
        assert_eq!(split_as_sh("t '*'.tom?", None).unwrap(), ["t", "*.tom?"]);
        for word in [
            "Cargo.tom?",
            "'src'/**.rs",
            "[rs]rc",
            "[^a]rc",
            "[[:alpha:]]rc",
            "~/*.rs",
        ] {
            assert_eq!(
                split_as_sh(&format!("t {word}"), Some("src")),
                None,
                "{word}"
            );
        }
    }

    #[test]
    fn only_a_bare_tilde_that_starts_a_word_is_the_home_directory() {
        let words = split_as_sh(r#"~/t ~ '~/a' ""~ --b=~/c "\$d\e" ''"#, Some("/h h"));
        assert_eq!(
            words.unwrap(),
            ["/h h/t", "/h h", "~/a", "~", "--b=~/c", r"$d\e", ""]
        );
        assert_eq!(split_as_sh("tool ~/a", None), None);
    }
}
