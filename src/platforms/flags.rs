//! A stanza's arguments as flags, so that one can be read or changed and the rest kept as written.

use std::ops::{Deref, DerefMut};

use clap::{Arg, Command, ValueHint};
use kubecred_core::Secret;

/// A flag or a bare word, with the arguments that spell it.
#[derive(Clone)]
pub(crate) struct Flag {
    /// In its long form. Empty for a bare word.
    pub(crate) name: String,
    pub(super) value: Option<String>,
    pub(super) words: Vec<String>,
    pub(super) kind: Kind,
}

/// What the command's definition says of a flag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Unknown,
    Path,
    Other,
}

#[derive(Clone, Default)]
pub(crate) struct Flags(Vec<Flag>);

impl Flag {
    pub(crate) fn new(name: &str, value: &str) -> Self {
        Self {
            name: name.to_owned(),
            value: Some(value.to_owned()),
            words: vec![name.to_owned(), value.to_owned()],
            kind: Kind::Other,
        }
    }

    pub(crate) fn expose_value(&self) -> Option<&str> {
        self.value.as_deref()
    }

    pub(crate) fn expose_words(&self) -> &[String] {
        &self.words
    }
}

impl Flags {
    /// A flag that `definition` does not have is taken to have a value.
    pub(crate) fn split(definition: &Command, args: &[String]) -> Self {
        let mut flags = Vec::new();
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next() {
            let (written, attached) = name_and_value(arg);
            let known = find(definition, written);
            let is_switch =
                |it: &Arg| !it.get_action().takes_values() || it.is_require_equals_set();
            let wants_value =
                !written.is_empty() && attached.is_none() && !known.is_some_and(is_switch);
            let takes_anything = known.is_some_and(Arg::is_allow_hyphen_values_set);
            let next =
                args.next_if(|next| wants_value && (takes_anything || !next.starts_with("--")));
            let long = known.and_then(Arg::get_long);
            flags.push(Flag {
                name: long.map_or(written.to_owned(), |long| format!("--{long}")),
                value: attached.map(str::to_owned).or(next.cloned()),
                words: [arg].into_iter().chain(next).cloned().collect(),
                kind: known.map_or(Kind::Unknown, |it| match it.get_value_hint() {
                    ValueHint::AnyPath | ValueHint::FilePath => Kind::Path,
                    _ => Kind::Other,
                }),
            });
        }
        Self(flags)
    }

    /// Of several, the last counts.
    pub(crate) fn get(&self, name: &str) -> Option<&Flag> {
        self.iter().rfind(|flag| flag.name == name)
    }

    pub(crate) fn value_of(&self, name: &str) -> Option<&str> {
        (self.get(name)?.value.as_deref()).filter(|value| !value.is_empty())
    }

    /// Puts a flag in the place of the one that counts now, or else at the end.
    pub(crate) fn set(&mut self, new: Flag) {
        match self.iter_mut().rfind(|flag| flag.name == new.name) {
            Some(flag) if flag.value == new.value => {}
            Some(flag) => *flag = new,
            None => self.push(new),
        }
    }

    pub(crate) fn to_args(&self) -> Vec<Secret> {
        let words = self.iter().flat_map(|flag| &flag.words);
        words.map(|word| word.as_str().into()).collect()
    }
}

/// Splits `--name=value`, `-nvalue` and `-n=value`. A bare word has neither.
fn name_and_value(arg: &str) -> (&str, Option<&str>) {
    match (arg.split_once('='), arg.split_at_checked(2)) {
        (Some((name, value)), Some(("--", _))) => (name, Some(value)),
        (None, Some(("--", _))) => (arg, None),
        (_, Some((name, ""))) if arg.starts_with('-') => (name, None),
        (_, Some((name, rest))) if arg.starts_with('-') => {
            (name, Some(rest.strip_prefix('=').unwrap_or(rest)))
        }
        _ => ("", None),
    }
}

fn find<'a>(definition: &'a Command, written: &str) -> Option<&'a Arg> {
    let Some(long) = written.strip_prefix("--") else {
        let short = written.chars().nth(1)?;
        return (definition.get_arguments()).find(|it| it.get_short() == Some(short));
    };
    let is_named = |it: &&Arg| {
        it.get_long() == Some(long) || it.get_all_aliases().is_some_and(|all| all.contains(&long))
    };
    // The AWS CLI takes any abbreviation that is not ambiguous.
    let mut longer = (definition.get_arguments())
        .filter(|it| it.get_long().is_some_and(|name| name.starts_with(long)));
    let abbreviated = || longer.next().filter(|_| longer.next().is_none());
    (definition.get_arguments().find(is_named)).or_else(abbreviated)
}

impl Deref for Flags {
    type Target = Vec<Flag>;

    fn deref(&self) -> &Vec<Flag> {
        &self.0
    }
}

impl DerefMut for Flags {
    fn deref_mut(&mut self) -> &mut Vec<Flag> {
        &mut self.0
    }
}
