//! Whether kubecred can serve a kubeconfig's user as the same identity, and with which stanza.
//! convert, export and doctor all ask this.

use std::fmt;

use kubecred_core::{Context, Env, Result, Secret};
use serde_json::Value;

use super::{ALL, Plugin, secrets};
use crate::kubeconfig::{Authentication, Cluster, Exec, Stanza, Unwrapped, User, program, script};

pub(crate) struct Takeover {
    /// The new stanza, without any wrapper. A token that it replaces is passed in its `env`.
    pub(crate) plugin: Plugin,
    pub(crate) replaces: Replaced,
}

pub(crate) enum Replaced {
    /// The user runs kubecred already.
    Nothing,
    Tool(&'static str),
    AuthProvider(&'static str),
    Token {
        token: Secret,
        /// Like "a Rancher key".
        kind: &'static str,
        import: fn() -> Box<dyn TokenImport>,
    },
}

/// A tool whose arguments a dialect takes.
pub(crate) struct Tool {
    pub(crate) name: &'static str,
    /// The file names that it has gone by.
    pub(crate) programs: &'static [&'static str],
}

/// Moves tokens out of kubeconfigs and into a platform's store.
pub(crate) trait TokenImport {
    /// Notes a user's token, and returns the stanza that will serve it from the store.
    fn add(
        &mut self,
        cx: &Context,
        user: &User,
        token: &Secret,
        clusters: &[&Cluster],
    ) -> Result<Stanza>;

    fn save(self: Box<Self>, cx: &Context) -> Result<()>;
}

/// Moves imported tokens back, since the ones in a backup may be spent by now.
pub(crate) trait TokenReturn {
    /// `original` is a user as its backup has it. `None` if it had no such token.
    fn take(&mut self, cx: &Context, original: &User) -> Result<Option<Returned>>;

    /// Gives up the store's copies, once the kubeconfigs are written.
    fn finish(self: Box<Self>) -> Result<()>;
}

pub(crate) struct Returned {
    /// The user, with a token that works if there is one.
    pub(crate) user: Value,
    /// Why it may not work, like `must sign in again: …`.
    pub(crate) warning: Option<String>,
}

impl Takeover {
    /// `clusters` are those that the user is used with. The error tells a person why not.
    pub(crate) fn of(cx: &Context, user: &User, clusters: &[&Cluster]) -> Result<Self, String> {
        let authentication = user.authentication();
        let claim = ALL
            .iter()
            .find_map(|it| it.claim(&authentication, clusters));
        claim.unwrap_or_else(|| match authentication {
            Authentication::Exec(exec) => Self::of_exec(cx, exec),
            Authentication::AuthProvider(provider) => Err(format!(
                "it uses the auth-provider {}, which kubecred does not stand in for",
                provider.name
            )),
            Authentication::Token(_) => Err("it uses a token, which needs no plugin".into()),
            Authentication::Static { key } => {
                Err(format!("it uses a {key}, which needs no plugin"))
            }
            Authentication::Shadowed { key } => Err(format!(
                "its {key} switches its plugin off, and removing that would change who it is"
            )),
            Authentication::Conflict => {
                Err("it has both exec and auth-provider, which kubectl refuses".into())
            }
            Authentication::Anonymous => Err("it has no credentials".into()),
        })
    }

    fn of_exec(cx: &Context, exec: &Exec) -> Result<Self, String> {
        let inner = exec.unwrapped();
        if !inner.is_wrapped() {
            return Self::of_command(cx, &inner, cx.env);
        }
        Self::of_command(cx, &inner, &inner.stanza.environment(cx.env)).map_err(|why| {
            format!(
                "it runs {}, and inside that {why}",
                program::name_of(&exec.command)
            )
        })
    }

    /// The command is looked for on the `PATH` of `caller`.
    fn of_command(
        cx: &Context,
        Unwrapped {
            command, stanza, ..
        }: &Unwrapped,
        caller: &Env,
    ) -> Result<Self, String> {
        let name = program::name_of(&program::shown(command.expose()));
        let is_ours = program::OWN_NAMES.contains(&name.as_str());
        let unknown =
            || format!("it runs {name}, a wrapper or a plugin that kubecred does not stand in for");
        let translated = ALL.iter().find_map(|it| it.translate_stanza(&name, stanza));
        let plugin = match translated.transpose()?.or_else(|| Plugin::of(stanza)) {
            None if is_ours => return Err("its arguments ask kubecred for no token".into()),
            plugin => plugin.ok_or_else(unknown)?,
        };
        let replaces = match &plugin.command.tool {
            _ if is_ours => Replaced::Nothing,
            Some(tool) if tool.programs.contains(&name.as_str()) => {
                let env = &stanza.own_environment(cx.env);
                plugin.call(env).map_err(|error| {
                    let why = secrets::mask_in(stanza, &error.message());
                    format!("kubecred would refuse its arguments: {why}")
                })?;
                (plugin.platform)
                    .check_takeover(&Context { env, ..cx.clone() }, &plugin)
                    .map_err(|error| error.message())?;
                Replaced::Tool(tool.name)
            }
            _ => return Err(unknown()),
        };
        let place = format!(
            "{:?} {:?} {}",
            caller.path("PATH"),
            caller.home(),
            command.expose()
        );
        cx.memoized(&place, || script::check_is_plain(caller, command.expose()))?;
        Ok(Self { plugin, replaces })
    }
}

impl fmt::Display for Replaced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("kubecred"),
            Self::Tool(name) | Self::Token { kind: name, .. } => f.write_str(name),
            Self::AuthProvider(name) => write!(f, "the {name} auth-provider"),
        }
    }
}
