//! A plugin that is started through `env A=B …` or `aws-vault exec PROFILE -- …`.

use kubecred_core::Secret;

use super::{Stanza, program};

/// The flags of `aws-vault exec` whose values are no secret.
const VAULT_FLAGS: [&str; 13] = [
    "--",
    "--backend",
    "--debug",
    "--duration",
    "--ec2-server",
    "--ecs-server",
    "--lazy",
    "--no-session",
    "--prompt",
    "--region",
    "--server",
    "-d",
    "-n",
];

/// What an exec stanza finally runs.
pub(crate) struct Unwrapped {
    /// The arguments before the command. A plain `env` has none.
    pub(crate) wrapper: Vec<WrapperArg>,
    is_wrapped: bool,
    pub(crate) command: Secret,
    /// Its variables include those that the wrapper sets.
    pub(crate) stanza: Stanza,
}

pub(crate) enum WrapperArg {
    Assignment {
        name: String,
        value: Secret,
    },
    /// A wrapper's name, a profile, or a flag that is known to be harmless.
    Known(String),
    Unknown(Secret),
}

impl Unwrapped {
    /// Set by aws-vault, whose keys kubecred cannot see without running it.
    pub(crate) const VAULT_VARIABLE: &str = "AWS_VAULT";

    pub(crate) fn of(command: &str, stanza: &Stanza) -> Self {
        let all = stanza.expose_args();
        let (mut command, mut args) = (command, all.as_slice());
        let (mut wrapper, mut is_wrapped) = (Vec::new(), false);
        while let Some((own, [inner, rest @ ..])) = split(command, args) {
            if is_wrapped {
                wrapper.push(WrapperArg::Known(command.to_owned()));
            }
            wrapper.extend(own);
            is_wrapped = true;
            (command, args) = (inner, rest);
        }
        let mut unwrapped = Self {
            wrapper,
            is_wrapped,
            command: command.into(),
            stanza: Stanza::new(args.iter().cloned()),
        };
        unwrapped.stanza.env = [stanza.env.clone(), unwrapped.wrapper_env()].concat();
        unwrapped
    }

    pub(crate) fn is_wrapped(&self) -> bool {
        self.is_wrapped
    }

    /// The wrapper's stanza for running `command` with `inner`. `None` if `inner` changes a
    /// variable that the wrapper sets.
    pub(crate) fn wrap(&self, command: &str, inner: &Stanza) -> Option<Stanza> {
        let mut env = inner.env.clone();
        for (name, value) in self.wrapper_env().iter().rev() {
            let at = env.iter().rposition(|(key, _)| key == name)?;
            (env.remove(at).1.expose() == value.expose()).then_some(())?;
        }
        let own = self.wrapper.iter().map(|arg| arg.expose().into());
        let args = own
            .chain([command.into()])
            .chain(inner.args.iter().cloned());
        Some(Stanza {
            args: args.collect(),
            env,
        })
    }

    fn wrapper_env(&self) -> Vec<(String, Secret)> {
        let variable = |arg: &WrapperArg| match arg {
            WrapperArg::Assignment { name, value } => Some((name.clone(), value.clone())),
            WrapperArg::Known(word) if word == "--" => {
                Some((Self::VAULT_VARIABLE.to_owned(), "true".into()))
            }
            _ => None,
        };
        self.wrapper.iter().filter_map(variable).collect()
    }
}

impl WrapperArg {
    pub(crate) fn expose(&self) -> String {
        match self {
            Self::Assignment { name, value } => format!("{name}={}", value.expose()),
            Self::Known(word) => word.clone(),
            Self::Unknown(word) => word.expose().to_owned(),
        }
    }
}

/// A wrapper's own arguments, and the command line that it runs.
fn split<'a>(command: &str, args: &'a [String]) -> Option<(Vec<WrapperArg>, &'a [String])> {
    let own: Vec<_> = match program::name_of(command).as_str() {
        "env" => args.iter().map_while(|arg| assignment(arg)).collect(),
        "aws-vault" => {
            let own = args.get(..=args.iter().position(|arg| arg == "--")?)?;
            own.contains(&"exec".to_owned()).then(|| vault_args(own))?
        }
        _ => return None,
    };
    let rest = args.get(own.len()..)?;
    // Flags of `env`, such as `-i`, change the variables in ways that a stanza cannot say.
    let is_command = |word: &String| !word.starts_with('-');
    rest.first().is_some_and(is_command).then_some((own, rest))
}

fn assignment(arg: &str) -> Option<WrapperArg> {
    let (name, value) = arg.split_once('=').filter(|_| !arg.starts_with('-'))?;
    Some(WrapperArg::Assignment {
        name: name.to_owned(),
        value: value.into(),
    })
}

fn vault_args(args: &[String]) -> Vec<WrapperArg> {
    let is_unknown_flag = |arg: &str| {
        arg.starts_with('-') && !VAULT_FLAGS.contains(&arg.split('=').next().unwrap_or(arg))
    };
    let previous = [""].into_iter().chain(args.iter().map(String::as_str));
    let classify = |(previous, arg): (&str, &String)| {
        let is_its_value =
            is_unknown_flag(previous) && !previous.contains('=') && !arg.starts_with('-');
        if is_unknown_flag(arg) || is_its_value {
            WrapperArg::Unknown(arg.as_str().into())
        } else {
            WrapperArg::Known(arg.clone())
        }
    };
    previous.zip(args).map(classify).collect()
}
