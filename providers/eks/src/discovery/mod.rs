//! Finding EKS clusters: who searches which account, and then what each region holds.

mod clusters;
mod portal;
mod regions;

use std::time::Duration;

use kubecred_core::discovery::{Account, Filter, Glob, Listing};
use kubecred_core::{Context, Error, Result};

use self::clusters::{Searcher, Services};
use crate::config::Config;
use crate::identity::AwsIdentity;
use crate::{Cluster, Dialect, Eks, Region, SsoRole};

/// Profiles take turns, as each may ask a person. Once one has had no reply, the others get this long.
const TIME_AFTER_SILENCE: Duration = Duration::from_secs(3);

/// Whose accounts are searched.
pub enum Search {
    /// Every account of an sso-session, with the roles that match.
    Portal {
        session: String,
        roles: Vec<Glob>,
    },
    Profiles(Vec<String>),
    /// Whoever `kubecred eks` would sign as with no flags.
    Ambient,
}

/// Who found a cluster, as `kubecred eks` is told.
#[derive(Clone)]
pub enum Signer {
    Role(SsoRole),
    Profile(String),
    /// Keys, a web identity or the like, which only environment variables can name.
    Environment,
}

pub struct Access {
    pub server: String,
    /// PEM, in base64.
    pub authority: String,
    /// What tokens are signed for. For a local cluster on an Outpost, that is its id.
    pub signed_name: String,
    pub region: Region,
    pub signer: Signer,
}

impl Search {
    pub fn run(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>> {
        // A mistyped region is an error before the first request.
        regions::named(filter)?;
        let profiles = match self {
            Self::Portal { session, roles } => return portal::search(cx, session, roles, filter),
            Self::Profiles(names) => names.iter().map(|name| Some(name.as_str())).collect(),
            Self::Ambient => vec![None],
        };
        // A mistake in the config ends the search before anyone is asked to sign in.
        let resolve = |profile| ConfiguredSigner::resolve(cx, profile, filter);
        let signers: Vec<_> = profiles.into_iter().map(resolve).collect::<Result<_>>()?;

        let (mut searchers, mut failures) = (Vec::new(), Vec::new());
        let mut time_limit = Duration::MAX;
        for signer in &signers {
            match signer.searcher(&cx.next_step().within(time_limit)) {
                Ok(searcher) => searchers.push(searcher),
                Err(error) if signers.len() == 1 => return Err(error),
                Err(error) => {
                    if error.is_no_reply() {
                        time_limit = TIME_AFTER_SILENCE;
                        let line = format!("{}: {error}; going on", signer.subject());
                        cx.person().inspect(|person| person.tell(&line));
                    }
                    failures.push(Listing::failed(signer.subject(), None, error));
                }
            }
        }
        searchers.retain(|it| filter.has_account(&it.account));
        if searchers.is_empty() && failures.is_empty() {
            return Err(no_account_matches());
        }
        cx.with_pool(async |pool| {
            let search = async |searcher: &Searcher| searcher.search(pool, filter).await;
            let found = pool.each_with_progress("searching accounts", &searchers, search);
            Ok(found.await.into_iter().chain(failures).collect())
        })
    }
}

fn no_account_matches() -> Error {
    Error::usage(
        "no account matches --account",
        "it takes an account's id or name, or a glob like 'prod-*'",
    )
}

/// A profile, or the ambient credentials.
struct ConfiguredSigner {
    identity: AwsIdentity,
    signer: Signer,
    services: Services,
}

impl ConfiguredSigner {
    fn resolve(cx: &Context, flag: Option<&str>, filter: &Filter) -> Result<Self> {
        let (selected, services) = Config::read(cx, Dialect::Native, |config| {
            let profile = config.selected_profile(cx.env, flag)?;
            let home = regions::home(crate::region::configured(cx, None, &profile)?, filter)?;
            let services = Services::resolve(cx, config, &profile, home)?;
            Ok((profile.name, services))
        })?;
        let identity_of = |profile: Option<&str>| {
            let request = Eks {
                dialect: Dialect::Native,
                // No token is signed.
                cluster: Cluster::from_id("none")?,
                region: Some(services.home.clone()),
                profile: profile.map(str::to_owned),
                sso_role: None,
                role: None,
            };
            AwsIdentity::resolve(cx, &request)
        };
        let identity = identity_of(flag)?;
        let is_from_the_profile =
            identity_of(Some(&selected)).is_ok_and(|it| it.has_the_signer_of(&identity));
        Ok(Self {
            identity,
            signer: if is_from_the_profile {
                Signer::Profile(selected)
            } else {
                Signer::Environment
            },
            services,
        })
    }

    fn profile(&self) -> Option<&str> {
        match &self.signer {
            Signer::Profile(name) => Some(name),
            Signer::Role(_) | Signer::Environment => None,
        }
    }

    fn subject(&self) -> String {
        format!("profile {}", self.profile().unwrap_or_default())
    }

    fn searcher(&self, cx: &Context) -> Result<Searcher<'_>> {
        let (keys, account) = self.identity.keys_and_account(cx)?;
        Ok(Searcher {
            account: Account::new(&account, self.profile().filter(|it| *it != "default")),
            signer: self.signer.clone(),
            keys,
            services: &self.services,
        })
    }
}
