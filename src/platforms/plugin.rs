//! A stanza whose arguments are written for one of kubecred's token commands.

use kubecred_core::{Context, Env, Error, Identity, Result};

use super::finding::Finding;
use super::flags::Flags;
use super::{Invocation, Platform, TokenCall, TokenCommand};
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
