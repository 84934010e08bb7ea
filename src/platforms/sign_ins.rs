//! Which sign-in a context needs. login, status and logout all ask this.

use std::collections::HashMap;
use std::path::PathBuf;

use kubecred_core::cache::{Cache, Store};
use kubecred_core::{Basis, Context, Env, Error, Inspection, Result, SignIn, State};

use super::takeover::{Replaced, Takeover};
use super::token_flags::Waits;
use super::{ALL, Platform, TokenCall, secrets};
use crate::formats::exec_credential::connection_to;
use crate::kubeconfig::{self, Cluster, KubeContext, Kubeconfig, Unwrapped};
use crate::storage::cache::DiskStore;
use crate::storage::places;

/// Which contexts a command is about.
pub(crate) enum Selection<'a> {
    Current,
    Named(&'a [String]),
    All,
}

/// A context, and what local files say about its credential.
pub(crate) struct ContextStatus {
    pub(crate) name: String,
    /// `None` if the credential is not one that kubecred knows.
    pub(crate) platform: Option<&'static dyn Platform>,
    pub(crate) identity: Option<String>,
    pub(crate) need: Need,
}

pub(crate) enum Need {
    /// Not a credential that kubecred knows. It says why, like "it uses a token".
    Unmanaged(String),
    Broken(Error),
    /// Only this other tool can see its sign-in, or its keys.
    KeptBy(&'static str),
    Nobody(State),
    SignIn(Box<NeededSignIn>),
}

/// A sign-in, and the surroundings in which it was found.
pub(crate) struct NeededSignIn {
    /// Like `eks:sso-session/corp`.
    pub(crate) id: String,
    pub(crate) platform: &'static dyn Platform,
    pub(crate) sign_in: Box<dyn SignIn>,
    /// The variables as the plugin gets them.
    env: Env,
    /// `None` for a stored sign-in that was not found through a context.
    pub(crate) call: Option<TokenCall>,
    /// If the client tells the plugin about it.
    cluster: Option<Cluster>,
}

/// Where a sign-in and its tokens are kept, which a stanza can change: home, data and cache.
pub(crate) type Directories = [Option<PathBuf>; 3];

/// A kubeconfig's contexts, ready to be inspected.
#[derive(Default)]
pub(crate) struct Contexts<'a> {
    pub(crate) selected: Vec<KubeContext>,
    clusters: HashMap<&'a str, Vec<&'a Cluster>>,
}

/// `None` if every context is asked for and there is no kubeconfig, as on a new computer.
pub(crate) fn load(
    cx: &Context,
    flag: Option<&PathBuf>,
    selection: &Selection,
) -> Result<Option<Kubeconfig>> {
    let paths = kubeconfig::paths(cx.env, flag.map(PathBuf::as_path));
    let may_be_absent = flag.is_none() && matches!(selection, Selection::All);
    if may_be_absent && !paths.iter().any(|path| path.exists()) {
        return Ok(None);
    }
    Kubeconfig::load(cx, &paths).map(Some)
}

impl<'a> Selection<'a> {
    pub(crate) fn of(names: &'a [String], otherwise_all: bool) -> Self {
        match names {
            [] if otherwise_all => Self::All,
            [] => Self::Current,
            names => Self::Named(names),
        }
    }
}

impl<'a> Contexts<'a> {
    pub(crate) fn select(config: Option<&'a Kubeconfig>, selection: &Selection) -> Result<Self> {
        let selected = match (config, selection) {
            (None, _) => Vec::new(),
            (Some(config), Selection::Current) => vec![config.context(None)?],
            (Some(config), Selection::Named(names)) => {
                (names.iter().map(|name| config.context(Some(name)))).collect::<Result<_>>()?
            }
            (Some(config), Selection::All) => config.contexts(),
        };
        let clusters = config.map(Kubeconfig::clusters_by_user).unwrap_or_default();
        Ok(Self { selected, clusters })
    }

    /// Uses no network, and runs no program.
    pub(crate) fn inspect(&self, cx: &Context, context: &KubeContext) -> ContextStatus {
        let clusters = self
            .clusters
            .get(&*context.user.name)
            .map_or(&[][..], Vec::as_slice);
        let takeover = match context.cluster.server_login {
            Some(_) => Err("its server's address has a user name in it".to_owned()),
            None => Takeover::of(cx, &context.user, clusters),
        };
        let (platform, (identity, need)) = match takeover {
            Err(why) => (None, (None, Need::Unmanaged(why))),
            Ok(takeover) => {
                let stanza = &takeover.plugin.stanza;
                let broken = |error| (None, Need::Broken(secrets::masked_error(stanza, &error)));
                let inspected = inspect(cx, context, &takeover).unwrap_or_else(broken);
                (Some(takeover.plugin.platform), inspected)
            }
        };
        let acting_as = context.user.impersonation.first();
        let identity = identity.map(|own| match acting_as {
            Some(other) => format!("{}, impersonated by {own}", other.value),
            None => own,
        });
        ContextStatus {
            name: context.name.clone(),
            platform,
            identity,
            need,
        }
    }
}

fn inspect(
    cx: &Context,
    context: &KubeContext,
    Takeover { plugin, replaces }: &Takeover,
) -> Result<(Option<String>, Need)> {
    if let Replaced::AuthProvider(name) = replaces {
        let message = format!("it uses the {name} auth-provider, which kubectl has removed");
        return Err(Error::unusable(message, "run `kubecred convert`"));
    }
    if plugin
        .stanza
        .expose_variable(Unwrapped::VAULT_VARIABLE)
        .is_some()
    {
        return Ok((None, Need::KeptBy("aws-vault")));
    }
    let env = plugin.stanza.environment(cx.env);
    let call = plugin.call(&env)?;
    let is_told = (context.user.exec.iter()).any(|exec| exec.provides_cluster_info);
    let cluster = is_told.then_some(&*context.cluster);
    // A session that took an MFA code is kept only in the cache.
    let store =
        (!call.options.no_cache).then(|| DiskStore::new(&env, call.options.cache_dir.clone()));
    let Inspection { identity, basis } = call
        .request
        .inspect(&Context {
            env: &env,
            cache: Cache {
                store: store.as_ref().map(|store| store as &dyn Store),
                ..Cache::default()
            },
            data_dir: places::data(&env).as_deref(),
            cluster_address: cluster.and_then(|it| it.server.as_deref()),
            ..cx.clone()
        })
        .map_err(|error| call.explain(error))?;
    let need = match (basis, replaces) {
        // Whether the cluster still takes a token in the kubeconfig cannot be seen here.
        (_, Replaced::Token { .. }) => {
            return Ok((Some(replaces.to_string()), Need::Nobody(State::Unknown)));
        }
        (Basis::Unattended(state), _) => Need::Nobody(state),
        (Basis::SignIn(sign_in), Replaced::Tool(tool)) if !sign_in.is_shared() => {
            return Ok((None, Need::KeptBy(tool)));
        }
        (Basis::SignIn(sign_in), _) => Need::SignIn(Box::new(NeededSignIn {
            call: Some(call),
            cluster: cluster.cloned(),
            ..NeededSignIn::new(plugin.platform, sign_in, env)
        })),
    };
    Ok((identity, need))
}

/// Every platform's stored sign-ins, or why it cannot list them.
pub(crate) fn stored(cx: &Context) -> Vec<Result<NeededSignIn>> {
    let mut all = Vec::new();
    for platform in ALL {
        let needed = |sign_in| Ok(NeededSignIn::new(*platform, sign_in, cx.env.clone()));
        match platform.stored_sign_ins(cx) {
            Ok(sign_ins) => all.extend(sign_ins.into_iter().map(needed)),
            Err(error) => all.push(Err(error)),
        }
    }
    all
}

impl NeededSignIn {
    fn new(platform: &'static dyn Platform, sign_in: Box<dyn SignIn>, env: Env) -> Self {
        Self {
            id: format!("{}:{}", platform.name(), sign_in.id()),
            platform,
            sign_in,
            env,
            call: None,
            cluster: None,
        }
    }

    /// The cache that the plugin uses.
    pub(crate) fn cache(&self) -> DiskStore {
        DiskStore::new(&self.env, self.cache_dir())
    }

    fn cache_dir(&self) -> Option<PathBuf> {
        match &self.call {
            Some(call) => call.options.cache_dir.clone(),
            None => places::cache(&self.env, None),
        }
    }

    pub(crate) fn directories(&self) -> Directories {
        [
            self.env.home().map(Into::into),
            places::data(&self.env),
            self.cache_dir(),
        ]
    }

    /// Runs `work` with the variables, cache and cluster that the plugin would have, and a deadline
    /// that starts now.
    pub(crate) fn run<T>(&self, waits: Waits, work: impl FnOnce(&Context) -> T) -> T {
        let (store, data_dir) = (self.cache(), places::data(&self.env));
        let cx = waits.context(&self.env, data_dir.as_deref());
        let connection = (self.cluster.as_ref()).map(|it| connection_to(&it.expose_exec_info(&cx)));
        let uses_the_cache = self.call.as_ref().is_none_or(|call| !call.options.no_cache);
        work(&Context {
            cache: Cache {
                store: uses_the_cache.then_some(&store as &dyn Store),
                ..Cache::default()
            },
            cluster_address: self.cluster.as_ref().and_then(|it| it.server.as_deref()),
            cluster_connection: connection.as_ref(),
            ..cx
        })
    }
}
