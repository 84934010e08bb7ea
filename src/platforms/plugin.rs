//! A stanza whose arguments are written for one of kubecred's token commands.

use std::collections::HashSet;

use kubecred_core::{Context, Env, Error, Identity, Result};

use super::finding::Finding;
use super::flags::Flags;
use super::{Invocation, Platform, TokenCall, TokenCommand, command_line, secrets, usage};
use crate::kubeconfig::Stanza;
use crate::storage::places;

#[derive(Clone)]
pub(crate) struct Plugin {
    pub(crate) platform: &'static dyn Platform,
    pub(crate) command: &'static TokenCommand,
    pub(crate) stanza: Stanza,
}

impl Plugin {
    pub(crate) fn of(stanza: &Stanza) -> Option<Self> {
        let (platform, command) = super::token_command(&stanza.expose_args())?;
        Some(Self {
            platform,
            command,
            stanza: stanza.clone(),
        })
    }

    /// What is sure to be wrong with a stanza that cannot be run here. `owner` says where it is.
    pub(crate) fn check_arguments(stanza: &Stanza, owner: &str) -> Option<Finding> {
        let plugin = Self::of(stanza)?;
        plugin.platform.check_arguments(&plugin, owner)
    }

    /// For a stanza whose command is kubecred. Fails as [`Self::check_syntax`] does, with its secrets
    /// masked.
    pub(crate) fn checked(stanza: &Stanza, is_known: impl Fn(&str) -> bool) -> Result<Self> {
        let plugin = Self::of(stanza).ok_or_else(|| {
            let names: Vec<_> = super::ALL.iter().map(|it| it.name()).collect();
            let hint = format!(
                "start args with one of {}, and follow it with flags only",
                names.join(", ")
            );
            Error::usage("they name no command that prints a token", hint)
        })?;
        (plugin.check_syntax(is_known)).map_err(|error| secrets::masked_error(stanza, &error))?;
        Ok(plugin)
    }

    /// Fails on arguments that it would refuse in any environment. Values that are not `is_known`
    /// stand for ones that only a run will have, and are taken to be right.
    fn check_syntax(&self, is_known: impl Fn(&str) -> bool) -> Result<()> {
        let (args, flags) = (self.stanza.expose_args(), self.flags());
        let unknown = flags
            .iter()
            .filter(|it| it.expose_value().is_some_and(|it| !is_known(it)));
        let unknown: HashSet<_> = unknown.map(|it| it.name.trim_start_matches('-')).collect();
        let mut definition = (self.command.definition)().mut_args(|arg| {
            if arg.get_long().is_some_and(|name| unknown.contains(name))
                && arg.get_action().takes_values()
            {
                arg.value_parser(clap::value_parser!(String))
            } else {
                arg
            }
        });
        if self.command.tool.is_none() {
            usage::refuse_empty_values(&args)?;
            definition = command_line::root().subcommand(definition);
        }
        command_line::parse(&mut definition, &args).map(drop)
    }

    pub(crate) fn flags(&self) -> Flags {
        Flags::split(&(self.command.definition)(), &self.stanza.expose_args())
    }

    /// What the arguments ask for in `env`, which must already hold the stanza's variables.
    pub(crate) fn call(&self, env: &Env) -> Result<TokenCall> {
        match (self.command.parse)(env, &self.stanza.expose_args())? {
            Invocation::Token(call) => Ok(call),
            _ => Err(Error::unusable(
                "the arguments ask for no token",
                "correct the kubeconfig",
            )),
        }
    }

    /// Who it would sign in as in `env`, from local evidence alone.
    pub(crate) fn identity(&self, cx: &Context, env: &Env) -> Result<Box<dyn Identity>> {
        let data_dir = places::data(env);
        let cx = Context {
            env,
            data_dir: data_dir.as_deref(),
            ..cx.clone()
        };
        let call = self.call(env)?;
        call.request
            .resolve(&cx)
            .map_err(|error| call.explain(error))
    }
}
