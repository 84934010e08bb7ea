//! A resolved request: its token, and the sign-in that it rests on.

use std::fmt;

use kubecred_core::cache::{Fetched, Key, Owner, Reuse};
use kubecred_core::{
    Basis, Context, Error, Identity, Inspection, LoginMethod, Result, SignIn, State, Token,
};

use crate::chain::Chain;
use crate::config::Config;
use crate::keys::Keys;
use crate::sdk::Endpoint;
use crate::sessions::{Sessions, describe, needs_mfa};
use crate::sign_in::Mfa;
use crate::source::{ExternalSource, LocalSource, Source};
use crate::sts::{STS, Sts};
use crate::{Dialect, Eks, PROVIDER, Region, Role, presign, region};

pub(crate) struct AwsIdentity {
    chain: Chain,
    cluster: String,
    /// `None` if no setting gives one.
    region: Option<Region>,
    fallback_region: Region,
    sts: Endpoint,
}

impl AwsIdentity {
    pub(crate) fn resolve(cx: &Context, request: &Eks) -> Result<Self> {
        if let Some(problem) = request.role.as_ref().and_then(Role::problem) {
            return Err(Error::usage(problem, "correct the role's arguments"));
        }
        Config::read(cx, request.dialect, |config| {
            let (profile, mut chain) = Chain::of_request(cx, request, config)?;
            chain.roles.extend(request.role.clone());
            Ok(Self {
                chain,
                cluster: request.cluster.name.clone(),
                region: region::configured(cx, request.own_region(), &profile)?,
                fallback_region: match request.dialect {
                    Dialect::Authenticator => Region::us_east_1(),
                    Dialect::Native | Dialect::AwsCli | Dialect::Argo => Region::global(),
                },
                sts: Endpoint::resolve(cx, config, &profile, STS)?,
            })
        })
    }

    /// STS in the configured region, else in the source's own, else in the dialect's default.
    fn sts<'a>(&'a self, source_region: Option<&'a Region>) -> Sts<'a> {
        let region = self.region.as_ref().or(source_region);
        Sts {
            endpoint: &self.sts,
            region: region.unwrap_or(&self.fallback_region),
        }
    }

    fn sessions<'a>(&'a self, source_region: Option<&'a Region>) -> Sessions<'a> {
        let realm = self.chain.source.sign_in().map(|it| it.realm());
        let account = self.mfa_id();
        Sessions {
            sts: self.sts(source_region),
            owner: (realm.is_some() || account.is_some()).then(|| Owner {
                realm: realm.unwrap_or_default(),
                account: account.unwrap_or_default(),
            }),
        }
    }

    /// Runs `work` with the source's credentials, for which a person may first have to sign in.
    fn with_source<T>(
        &self,
        cx: &Context,
        method: LoginMethod,
        work: impl Fn(&Sessions, &LocalSource) -> Result<T>,
    ) -> Result<T> {
        match &self.chain.source {
            Source::Local(source) => work(&self.sessions(None), source),
            Source::SignIn(source) => (source.sign_in()).signing_in_if_needed(cx, method, |file| {
                work(&self.sessions(None), &source.load(file)?)
            }),
            Source::External(external) => {
                let (credentials, own_region) = external.ask(cx, self.region.is_none())?;
                let source = LocalSource::Keys {
                    credentials,
                    origin: external.to_string(),
                };
                work(&self.sessions(own_region.as_ref()), &source)
            }
        }
    }

    fn sign_token(&self, cx: &Context) -> Result<Token> {
        self.with_source(cx, LoginMethod::Auto, |sessions, source| {
            let (cluster, region, roles) = (&self.cluster, sessions.sts.region, &self.chain.roles);
            check_partition(region, source.role().into_iter().chain(roles))?;
            let credentials = sessions.credentials(cx, source, roles)?;
            cx.note(format_args!(
                "signing for cluster {cluster} in {region} with key {}",
                credentials.keys.id
            ));
            presign::token(&credentials, cluster, region, self.sts.variant, cx.now())
        })
    }

    /// The keys that would sign a token, and the id of their account.
    pub(crate) fn keys_and_account(&self, cx: &Context) -> Result<(Keys, String)> {
        self.with_source(cx, LoginMethod::Auto, |sessions, source| {
            let keys = sessions.credentials(cx, source, &self.chain.roles)?.keys;
            let account = sessions.sts.account_of(cx, &keys)?;
            Ok((keys, account))
        })
    }

    pub(crate) fn has_the_signer_of(&self, other: &Self) -> bool {
        self.chain.signer() == other.chain.signer()
    }

    /// The cache key for the finished token of an external source, for `--cache-for`.
    fn token_key(&self, source: &ExternalSource) -> Key {
        let sessions = self.sessions(None);
        let sts = &sessions.sts;
        let key = source.add_to(self.sts.add_to(Key::of(PROVIDER, "token")));
        let key = (self.chain.roles.iter())
            .fold(key, |key, role| sts.add_to(key, role))
            .with("cluster", &self.cluster)
            .with("sts host", sts.region.sts_host(self.sts.variant))
            .describing(format_args!("token for {}, {self}", self.cluster));
        sessions.owned(key.reuse(Reuse::OnlyIfAsked))
    }

    pub(crate) fn inspect(self, cx: &Context) -> Result<Inspection> {
        let identity = Some(self.to_string());
        let source = self.chain.source.sign_in().map(|it| it.inspect(cx));
        let basis = match (source.transpose()?, self.mfa_id()) {
            // No code can be used before that sign-in.
            (Some(source), mfa) if mfa.is_none() || source.state() == State::SignInNeeded => {
                Basis::SignIn(Box::new(source))
            }
            (source, Some(id)) => Basis::SignIn(Box::new(Mfa {
                id,
                state: self.mfa_state(cx)?,
                identity: self,
                source,
            })),
            (_, None) => Basis::Unattended(match &self.chain.source {
                Source::Local(source) => source.state(cx.now())?,
                Source::SignIn(_) | Source::External(_) => State::Unknown,
            }),
        };
        Ok(Inspection { identity, basis })
    }

    /// The roles up to the last one that takes an MFA code.
    pub(crate) fn mfa_roles(&self) -> &[Role] {
        let roles = &self.chain.roles;
        let last = roles.iter().rposition(needs_mfa);
        last.and_then(|last| roles.get(..=last)).unwrap_or_default()
    }

    /// One role can have several sessions, which differ in their source or their settings.
    fn mfa_id(&self) -> Option<String> {
        let roles = self.mfa_roles();
        let (_, name) = roles.last()?.arn.rsplit_once('/')?;
        let (sts, key) = (self.sts(None), Key::of(PROVIDER, "mfa"));
        let key = match &self.chain.source {
            Source::Local(source) => source.add_to(key, &sts),
            Source::SignIn(source) => key.with(&source.sign_in().realm(), source.to_string()),
            Source::External(source) => source.add_to(key),
        };
        let key = roles.iter().fold(key, |key, role| sts.add_to(key, role));
        Some(format!(
            "mfa/{name}/{:.8}",
            key.describing("").id().to_string()
        ))
    }

    pub(crate) fn mfa_state(&self, cx: &Context) -> Result<State> {
        let state = |source| self.sessions(None).state(cx, source, self.mfa_roles());
        Ok(match &self.chain.source {
            Source::Local(source) => state(source),
            Source::SignIn(source) => state(&source.load(source.sign_in().text(cx)?.as_deref())?),
            // The session is kept under keys that only the source itself can give.
            Source::External(_) => State::Unknown,
        })
    }

    pub(crate) fn renew_mfa_session(&self, cx: &Context, method: LoginMethod) -> Result<()> {
        self.with_source(cx, method, |sessions, source| {
            sessions.replace(cx, source, self.mfa_roles())
        })
    }
}

impl Identity for AwsIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let Source::External(external) = &self.chain.source else {
            return self.sign_token(cx);
        };
        cx.cached_token(&self.token_key(external), |cx| {
            self.sign_token(cx).map(Fetched::Store)
        })
    }

    fn principal(&self) -> Option<String> {
        let Source::Local(LocalSource::Keys { credentials, .. }) = &self.chain.source else {
            return None;
        };
        let roles = self.chain.roles.iter();
        let sessions: Vec<_> = roles.map(|role| (&role.arn, &role.session_name)).collect();
        Some(format!("{:?} {sessions:?}", credentials.keys.id))
    }
}

impl fmt::Display for AwsIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(&self.chain.source, &self.chain.roles))
    }
}

/// STS would answer a role from another partition with a baffling "invalid token".
fn check_partition<'a>(region: &Region, mut roles: impl Iterator<Item = &'a Role>) -> Result<()> {
    let partition = region.partition().name;
    match roles.find(|role| role.arn.split(':').nth(1) != Some(partition)) {
        None => Ok(()),
        Some(role) => Err(Error::unusable(
            format!("{} is not in the partition of region {region}", role.arn),
            "set the cluster's region with --region or AWS_REGION",
        )),
    }
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;
    use crate::Cluster;

    #[test]
    fn the_principal_is_the_key_and_its_roles_wherever_the_key_is_read_from() {
        let home = tempfile::tempdir().unwrap();
        let config = home.path().join("config");
        let profiles = "
            [profile same]
            aws_access_key_id = A
            aws_secret_access_key = secret
            [profile other]
            aws_access_key_id = B
            aws_secret_access_key = secret
            [profile role]
            role_arn = arn:aws:iam::111122223333:role/admin
            source_profile = same
            [profile process]
            credential_process = tool";
        std::fs::write(&config, profiles).unwrap();
        let env = Env::from_iter([
            ("AWS_CONFIG_FILE", config.to_str().unwrap()),
            ("AWS_ACCESS_KEY_ID", "A"),
            ("AWS_SECRET_ACCESS_KEY", "secret"),
        ]);
        let principal = |profile: Option<&str>| {
            let request = Eks {
                dialect: Dialect::Native,
                cluster: Cluster::from_name("prod").unwrap(),
                region: None,
                profile: profile.map(str::to_owned),
                sso_role: None,
                role: None,
            };
            let identity = AwsIdentity::resolve(&Context::new(&env), &request);
            identity.unwrap().principal()
        };
        let exported = principal(None).unwrap();
        assert_eq!(principal(Some("same")).unwrap(), exported);
        assert_ne!(principal(Some("other")).unwrap(), exported);
        assert_ne!(principal(Some("role")).unwrap(), exported);
        assert_eq!(principal(Some("process")), None);
    }
}
