//! Whether kubecred can serve a kubeconfig's user as the same identity, and with which stanza.
//! convert, export and doctor all ask this.

use std::fmt;

use kubecred_core::{Context, Env, Result, Secret};

use super::{ALL, Plugin};
use crate::kubeconfig::{Authentication, Cluster, Exec, Stanza, User, program};

pub(crate) struct Takeover {
    /// It needs nothing but its own variables, so a token that it replaces is among them.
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
    /// Notes a token, and returns the stanza that will serve it from the store.
    fn add(&mut self, cx: &Context, token: &Secret, clusters: &[&Cluster]) -> Result<Stanza>;

    fn save(self: Box<Self>, cx: &Context) -> Result<()>;
}

impl Takeover {
    /// `clusters` are those that the user is used with. The error tells a person why not.
    pub(crate) fn of(env: &Env, user: &User, clusters: &[&Cluster]) -> Result<Self, String> {
        let authentication = user.authentication();
        let claim = ALL
            .iter()
            .find_map(|it| it.claim(&authentication, clusters));
        claim.unwrap_or_else(|| match authentication {
            Authentication::Exec(exec) => Self::of_exec(env, exec),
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

    fn of_exec(env: &Env, exec: &Exec) -> Result<Self, String> {
        let name = program::name_of(&exec.command);
        let unknown =
            || format!("it runs {name}, a wrapper or a plugin that kubecred does not stand in for");
        let plugin = Plugin::of(&exec.stanza).ok_or_else(unknown)?;
        if program::OWN_NAMES.contains(&name.as_str()) {
            return Ok(Self {
                plugin,
                replaces: Replaced::Nothing,
            });
        }
        let tool = plugin.command.tool.as_ref();
        let tool = tool
            .filter(|it| it.programs.contains(&name.as_str()))
            .ok_or_else(unknown)?;
        (plugin.call(&exec.stanza.own_environment(env)))
            .map_err(|error| format!("kubecred would refuse its arguments: {error}"))?;
        Ok(Self {
            plugin,
            replaces: Replaced::Tool(tool.name),
        })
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
