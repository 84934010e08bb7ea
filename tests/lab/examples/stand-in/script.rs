//! The little of `sh` that most of the tests' scripts use: quotes, variables, `;`, `&&`, `>`, `>>`,
//! `>&2`, and the commands in `execute`. It panics at anything else, so such a script is for Unix only.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::iter::Peekable;
use std::str::Chars;
use std::time::Duration;

type Variables = HashMap<String, String>;

/// Returns the exit code.
pub fn run(script: &str, args: &[String]) -> i32 {
    let numbered = (1..)
        .zip(args)
        .map(|(at, arg)| (format!("{at}"), arg.clone()));
    let all = [("@", args.join(" ")), ("#", args.len().to_string())];
    let mut variables: Variables = std::env::vars().chain(numbered).collect();
    variables.extend(all.map(|(name, value)| (name.to_owned(), value)));

    let mut chars = script.chars().peekable();
    let (mut code, mut is_conditional) = (0, false);
    while chars.peek().is_some() {
        let mut words = next_command(&mut chars, &variables);
        if !words.is_empty() && (code == 0 || !is_conditional) {
            let mut output = take_redirection(&mut words);
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            code = execute(&words, &mut output, &mut variables).unwrap();
            output.flush().unwrap();
        }
        is_conditional = chars.next_if_eq(&'&').is_some();
    }
    code
}

fn execute(words: &[&str], output: &mut dyn Write, variables: &mut Variables) -> io::Result<i32> {
    match words {
        ["[", left, "=", right, "]"] => return Ok(i32::from(left != right)),
        ["cat", file] => output.write_all(&fs::read(file)?)?,
        ["echo", rest @ ..] => output.write_all((rest.join(" ") + "\n").as_bytes())?,
        ["exit", code] => std::process::exit(code.parse().unwrap()),
        ["printf", text] => output.write_all(text.replace(r"\n", "\n").as_bytes())?,
        ["read", .., name] => {
            let line = io::stdin().lines().next().transpose()?;
            variables.insert((*name).to_owned(), line.unwrap_or_default());
        }
        ["sleep", seconds] => std::thread::sleep(Duration::from_secs_f64(seconds.parse().unwrap())),
        ["touch", file] => drop(append_to(file)),
        ["yes"] => loop {
            output.write_all("y\n".repeat(4096).as_bytes())?;
        },
        _ => panic!("the stand-in cannot run {words:?}"),
    }
    Ok(0)
}

fn take_redirection(words: &mut Vec<String>) -> Box<dyn Write> {
    let start = words.iter().position(|word| word.starts_with('>'));
    let redirection = words.split_off(start.unwrap_or(words.len())).concat();
    if redirection == ">&2" {
        Box::new(io::stderr())
    } else if let Some(file) = redirection.strip_prefix(">>") {
        Box::new(append_to(file))
    } else if let Some(file) = redirection.strip_prefix('>') {
        Box::new(File::create(file).unwrap())
    } else {
        Box::new(io::stdout())
    }
}

fn append_to(file: &str) -> File {
    let mut options = File::options();
    options.create(true).append(true).open(file).unwrap()
}

/// The words up to a `;`, a line end or the first half of `&&`. A variable is never split into words.
fn next_command(chars: &mut Peekable<Chars>, variables: &Variables) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None | Some('"'), '$') => {
                let value = variables.get(&variable_name(chars));
                word.get_or_insert_default().extend(value.cloned());
            }
            (None, ' ') => words.extend(word.take()),
            (None, ';' | '\n') => break,
            (None, '&') if chars.peek() == Some(&'&') => break,
            (None, '&' | '|' | '(' | '<' | '`' | '\\') if word.as_deref() != Some(">") => {
                panic!("the stand-in cannot read {c}")
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

fn variable_name(chars: &mut Peekable<Chars>) -> String {
    if let Some(sign) = chars.next_if(|c| matches!(c, '@' | '#' | '1'..='9')) {
        return sign.into();
    }
    let letters = std::iter::from_fn(|| chars.next_if(|c| c.is_ascii_alphabetic() || *c == '_'));
    let name: String = letters.collect();
    assert!(!name.is_empty(), "the stand-in cannot expand this $");
    name
}
