//! A stanza as an export prints it.

use kubecred_core::{Error, Result};

use crate::formats::output;
use crate::kubeconfig::{Stanza, Unwrapped};
use crate::platforms::secrets::{self, Sensitivity};

pub(super) struct Redacted {
    pub(super) args: Vec<Part>,
    pub(super) env: Vec<(String, Part)>,
}

pub(super) enum Part {
    Text(String),
    /// The value of this flag or variable. It may be a secret, so it is not printed; and it may
    /// choose the identity, so it cannot be left out.
    Withheld(String),
}

impl Redacted {
    /// Says on stderr which secrets it leaves out.
    pub(super) fn of(stanza: &Stanza, include_secrets: bool) -> Self {
        let unless_asked_for = |sensitivity| {
            if include_secrets {
                Sensitivity::Harmless
            } else {
                sensitivity
            }
        };
        let flags = secrets::classified_flags(stanza);
        let (mut args, mut env, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for (flag, sensitivity) in &flags {
            let name = flag.name.clone();
            match unless_asked_for(*sensitivity) {
                Sensitivity::Harmless => {
                    args.extend(flag.expose_words().iter().cloned().map(Part::Text));
                }
                Sensitivity::Secret => left_out.push(name),
                Sensitivity::Unknown if flag.expose_value().is_some() => {
                    args.extend([Part::Text(name.clone()), Part::Withheld(name)]);
                }
                Sensitivity::Unknown => {
                    args.push(Part::Withheld(format!("argument {}", args.len() + 1)));
                }
            }
        }
        for (name, value) in stanza.expose_env() {
            // A flag such as `--token-env NAME` fails without its variable.
            let is_required = flags
                .iter()
                .any(|(flag, _)| flag.expose_value() == Some(name));
            let sensitivity = if is_required {
                Sensitivity::Secret
            } else {
                Sensitivity::of_variable(name, value)
            };
            env.retain(|(earlier, _)| earlier != name);
            match unless_asked_for(sensitivity) {
                Sensitivity::Harmless => env.push((name.to_owned(), Part::Text(value.to_owned()))),
                Sensitivity::Secret => left_out.push(name.to_owned()),
                Sensitivity::Unknown => {
                    env.push((name.to_owned(), Part::Withheld(name.to_owned())));
                }
            }
        }
        note_left_out(&left_out);
        Self { args, env }
    }

    /// The wrapper's stanza for running `command` with `stanza`.
    pub(super) fn wrapped(
        old: &Unwrapped,
        command: &str,
        mut stanza: Stanza,
        include_secrets: bool,
    ) -> Result<Self> {
        let changed = || Error::internal("an export changed a variable that a wrapper sets");
        stanza.env = old.wrap(command, &stanza).ok_or_else(changed)?.env;
        let own = old.wrapper.iter().zip(1..).map(|(arg, number)| {
            if include_secrets || secrets::is_harmless_for_a_wrapper(arg) {
                Part::Text(arg.expose())
            } else {
                Part::Withheld(format!("wrapper argument {number}"))
            }
        });
        let mut redacted = Self::of(&stanza, include_secrets);
        redacted
            .args
            .splice(..0, own.chain([Part::Text(command.to_owned())]));
        Ok(redacted)
    }
}

pub(super) fn note_left_out(secrets: &[String]) {
    if !secrets.is_empty() {
        let names = secrets.join(", ");
        output::remark_once(format_args!(
            "left out the secret in {names}; set it in the environment, or pass --include-secrets"
        ));
    }
}
