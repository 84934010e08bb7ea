//! Which parts of a user may be repeated. Only what is known to be harmless is shown: a list of
//! known secrets would always be too short.

use std::cmp::Reverse;
use std::path::Path;

use kubecred_core::{Error, Secret, is_named_like_a_secret, looks_like_a_path};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::flags::{Flag, Flags, Kind};
use super::{ALL, Plugin, usage};
use crate::formats::json::text_in;
use crate::formats::pem;
use crate::kubeconfig::{Stanza, Unwrapped, WrapperArg, program};

pub(crate) const MASK: &str = "[secret]";

/// What a platform knows of the values in its stanzas.
pub(crate) struct Secrecy {
    /// The flags of its token commands that take a secret. All its other flags are harmless.
    pub(crate) secret_flags: &'static [&'static str],
    /// Variables that hold a secret, and without which a stanza fails rather than signs in as
    /// someone else.
    pub(crate) secret_variables: &'static [&'static str],
    /// Variables that name an identity, a place or a setting. A final `*` matches any ending.
    pub(crate) harmless_variables: &'static [&'static str],
}

const HARMLESS_EVERYWHERE: &[&str] = &[
    "HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "KUBECRED_*",
    "NO_PROXY",
    "PATH",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sensitivity {
    Harmless,
    /// An export may leave it out, for the environment to supply.
    Secret,
    /// It may be a secret, and it may choose the identity.
    Unknown,
}

impl Sensitivity {
    pub(crate) fn of_variable(name: &str, value: &str) -> Self {
        let name = name.to_ascii_uppercase();
        let is_it = |pattern: &&str| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == *pattern,
        };
        let platforms = || ALL.iter().map(|platform| platform.secrecy());
        let mut harmless = platforms()
            .flat_map(|it| it.harmless_variables)
            .chain(HARMLESS_EVERYWHERE);
        let is_path = [
            "_CERTIFICATE",
            "_CREDENTIALS",
            "_DIR",
            "_FILE",
            "_OVERRIDE",
            "_PATH",
        ]
        .iter()
        .any(|end| name.ends_with(end));
        if platforms().flat_map(|it| it.secret_variables).any(is_it) {
            Self::Secret
        } else if is_named_like_a_secret(&name) || !harmless.any(is_it) {
            Self::Unknown
        } else if looks_harmless(value, is_path) || pem::is_certificates(value) {
            Self::Harmless
        } else if name.ends_with("_PROXY") {
            Self::Secret
        } else {
            Self::Unknown
        }
    }

    /// `plugin` is what the flag belongs to, if that is one of kubecred's commands.
    pub(crate) fn of_flag(plugin: Option<&Plugin>, flag: &Flag) -> Self {
        let Some(Plugin {
            platform, command, ..
        }) = plugin
        else {
            return Self::Unknown;
        };
        let value = flag.value.as_deref().unwrap_or_default();
        let is_command_word = |word: &String| command.name.split(' ').any(|it| it == word);
        if platform
            .secrecy()
            .secret_flags
            .contains(&flag.name.as_str())
        {
            Self::Secret
        } else if (platform.required_secret_flags()).contains(&flag.name.as_str()) {
            Self::Unknown
        } else if flag.words.iter().all(is_command_word)
            || flag.kind != Kind::Unknown && looks_harmless(value, flag.kind == Kind::Path)
        {
            Self::Harmless
        } else {
            Self::Unknown
        }
    }
}

/// A setting that is meant to be harmless can still be given a secret by mistake.
pub(crate) fn looks_harmless(value: &str, is_path: bool) -> bool {
    let after_scheme = value.split_once("://").map(|(_, rest)| rest);
    let has_password = match after_scheme {
        Some(rest) => rest.contains(['@', '?']),
        None => value
            .split_once('@')
            .is_some_and(|(user, _)| user.contains(':') && !user.starts_with("arn:")),
    };
    let is_token =
        value.contains("eyJ") || ALL.iter().any(|it| it.read_token(&value.into()).is_some());
    let is_path_like = || value.is_empty() || looks_like_a_path(Path::new(value));
    !has_password && !is_token && !value.contains('\n') && (!is_path || is_path_like())
}

/// Whether free text is only ordinary words and links, with no flag, login or mention of a secret.
pub(crate) fn is_plain_prose(text: &str) -> bool {
    const LONGEST_WORD: usize = 16;
    let is_a_word = |word: &str| {
        let is_one_case =
            word.chars().skip(1).all(char::is_lowercase) || word.chars().all(char::is_uppercase);
        is_one_case && word.len() <= LONGEST_WORD && !is_named_like_a_secret(word)
    };
    text.split_whitespace().all(|word| {
        let word = word.trim_start_matches("https://").trim_end_matches(':');
        !word.starts_with('-')
            && word
                .split(|c| ".,/-_#'`()!".contains(c))
                .all(|it| it.chars().all(char::is_alphabetic) && is_a_word(it))
    })
}

pub(crate) fn is_harmless_for_a_wrapper(arg: &WrapperArg) -> bool {
    match arg {
        WrapperArg::Assignment { name, value } => {
            Sensitivity::of_variable(name, value.expose()) == Sensitivity::Harmless
        }
        WrapperArg::Known(word) => looks_harmless(word, false),
        WrapperArg::Unknown(_) => false,
    }
}

/// A stanza's flags, each with its sensitivity.
pub(crate) fn classified_flags(stanza: &Stanza) -> Vec<(Flag, Sensitivity)> {
    let plugin = Plugin::of(stanza);
    let unknown = || Flags::split(&clap::Command::default(), &stanza.expose_args());
    let flags = plugin.as_ref().map_or_else(unknown, Plugin::flags);
    let classify = |flag: &Flag| (flag.clone(), Sensitivity::of_flag(plugin.as_ref(), flag));
    flags.iter().map(classify).collect()
}

/// The arguments, with a mask for each value that is not harmless. `is_placeholder` picks the
/// values that only stand for one, as a Terraform reference does.
pub(crate) fn masked_args(stanza: &Stanza, is_placeholder: fn(&str) -> bool) -> Vec<String> {
    let shown = |(flag, sensitivity): (Flag, _)| match sensitivity {
        Sensitivity::Harmless => flag.words,
        _ if flag.words.last().is_some_and(|value| is_placeholder(value)) => flag.words,
        _ => masked_flag(flag),
    };
    classified_flags(stanza)
        .into_iter()
        .flat_map(shown)
        .collect()
}

pub(super) fn masked_flag(flag: Flag) -> Vec<String> {
    if flag.name.starts_with("--") && usage::is_plain_word(&flag.name) {
        let mask = flag.value.map(|_| MASK.to_owned());
        [flag.name].into_iter().chain(mask).collect()
    } else {
        vec![MASK.to_owned()]
    }
}

pub(crate) fn masked_variable<'a>(name: &str, value: &'a str) -> &'a str {
    match Sensitivity::of_variable(name, value) {
        Sensitivity::Harmless => value,
        Sensitivity::Secret | Sensitivity::Unknown => MASK,
    }
}

/// Masks the stanza's values, and their parts, in what its plugin printed.
pub(crate) fn mask_in(stanza: &Stanza, text: &str) -> String {
    let flags = classified_flags(stanza)
        .into_iter()
        .filter_map(|(flag, sensitivity)| {
            let bare = flag.words.into_iter().find(|_| flag.name.is_empty());
            Some((flag.value.or(bare)?, sensitivity))
        });
    let variables = (stanza.expose_env())
        .map(|(name, value)| (value.to_owned(), Sensitivity::of_variable(name, value)));
    let (mut text, mut parts) = (text.to_owned(), Vec::new());
    for (value, sensitivity) in flags.chain(variables) {
        if sensitivity == Sensitivity::Secret {
            text = Secret::from(value.as_str()).mask_in(&text);
        }
        if sensitivity != Sensitivity::Harmless {
            parts.extend(parts_of(&value));
        }
    }
    parts.sort_by_key(|part| Reverse(part.len()));
    (parts.iter()).fold(text, |text, part| mask_part(part, &text))
}

/// The same for an error about the stanza.
pub(crate) fn masked_error(stanza: &Stanza, error: &Error) -> Error {
    let [message, hint] = [error.message(), error.hint()].map(|it| mask_in(stanza, &it));
    Error::new(error.kind(), message, hint)
}

/// The same for a plugin that may be inside a wrapper.
pub(crate) fn mask_in_output(inner: &Unwrapped, text: &str) -> String {
    let unknown = (inner.wrapper.iter()).filter(|arg| {
        !matches!(arg, WrapperArg::Assignment { .. }) && !is_harmless_for_a_wrapper(arg)
    });
    let wrapper = Stanza::new(unknown.map(WrapperArg::expose));
    mask_in(&wrapper, &mask_in(&inner.stanza, text))
}

/// What a plugin may repeat of a value, which can be a command line, an assignment or a URL.
fn parts_of(value: &str) -> Vec<String> {
    const COMMON_WORDS: [&str; 14] = [
        "auth",
        "cluster",
        "config",
        "credential",
        "credentials",
        "exec",
        "false",
        "get",
        "get-token",
        "kubeconfig",
        "login",
        "secret",
        "token",
        "true",
    ];
    let mut parts = vec![value];
    for word in value.split(|c: char| c.is_whitespace() || "\"'".contains(c)) {
        let content = match word.split_once('=') {
            Some((name, content)) if !name.contains(':') && content.len() > 1 => content,
            _ if word.starts_with("--") => continue,
            _ => word
                .strip_prefix('-')
                .and_then(|it| it.get(1..))
                .unwrap_or(word),
        };
        // A URL's host is what an error about it must name.
        let around_host = content.split_once("://").map(|(_, rest)| {
            let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
            [login, rest.split_once(['/', '?']).unwrap_or_default().1]
        });
        parts.extend([word, content]);
        for part in around_host.unwrap_or([content, ""]) {
            parts.extend(part.split([':', '@', '=', ',', ';', '&', '?']));
        }
    }
    // One or two characters are in any text.
    parts.retain(|part| part.len() > 2 && !COMMON_WORDS.contains(part));
    let with_decoded = |part: &str| {
        [
            part.to_owned(),
            percent_decode_str(part).decode_utf8_lossy().into_owned(),
        ]
    };
    parts.into_iter().flat_map(with_decoded).collect()
}

/// A short part is masked only as a whole word, since it is also inside ordinary ones.
fn mask_part(part: &str, text: &str) -> String {
    const LONG: usize = 8;
    if part.len() >= LONG {
        return Secret::from(part).mask_in(text);
    }
    let mut pieces = text.split(part);
    let mut masked = pieces.next().unwrap_or_default().to_owned();
    for after in pieces {
        let is_inside =
            masked.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
        masked.extend([if is_inside { part } else { MASK }, after]);
    }
    masked
}

/// A kubeconfig's user, with a mask for each value that is not harmless.
pub(crate) fn masked_user(user: &Value) -> Value {
    let exec = user.get("exec").unwrap_or(&Value::Null);
    let stanza = Stanza::read(exec);
    let inner = Unwrapped::of(text_in(exec, "command").unwrap_or_default(), &stanza);
    let mut args: Vec<_> = (inner.wrapper.iter())
        .map(|arg| {
            if is_harmless_for_a_wrapper(arg) {
                arg.expose()
            } else {
                MASK.to_owned()
            }
        })
        .collect();
    args.extend(
        inner
            .is_wrapped()
            .then(|| program::shown(inner.command.expose())),
    );
    args.extend(masked_args(&inner.stanza, |_| false));
    let env = (stanza.expose_env())
        .map(|(name, value)| json!({"name": name, "value": masked_variable(name, value)}));

    let mut masked = masked_under("", user);
    for (key, shown) in [("/exec/args", args.into()), ("/exec/env", env.collect())] {
        if let Some(value) = masked.pointer_mut(key).filter(|it| !it.is_null()) {
            *value = shown;
        }
    }
    masked
}

fn masked_under(path: &str, value: &Value) -> Value {
    const HARMLESS: [&str; 8] = [
        "/as",
        "/as-groups",
        "/as-uid",
        "/auth-provider/name",
        "/exec/apiVersion",
        "/exec/command",
        "/exec/interactiveMode",
        "/username",
    ];
    match value {
        Value::Null | Value::Bool(_) => value.clone(),
        Value::Object(map) => (map.iter())
            .map(|(key, inner)| (key.clone(), masked_under(&format!("{path}/{key}"), inner)))
            .collect(),
        Value::String(hint) if path == "/exec/installHint" && is_plain_prose(hint) => value.clone(),
        _ if HARMLESS.contains(&path) => value.clone(),
        _ => MASK.into(),
    }
}
