//! From a source of credentials, through any roles, to a token.

use std::fmt;

use kubecred_core::cache::{Fetched, Key, Renewal, Reuse};
use kubecred_core::{Context, Error, ErrorKind, Expiring, Identity, Result, Token};

use crate::chain::Chain;
use crate::config::{Config, Files, Profile};
use crate::keys::{Credentials, Keys};
use crate::sdk::Endpoint;
use crate::source::{ExternalSource, LocalSource, Source};
use crate::sts::{STS, Sts};
use crate::{Dialect, Eks, PROVIDER, Region, Role, presign};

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
        let files = Files::read(cx, request.dialect)?;
        let config = Config::parse(&files, request.dialect)?;
        let profile = config.selected_profile(cx.env, request.profile.as_deref())?;
        let mut chain = Chain::resolve(cx, request, &config, &profile)?;
        chain.roles.extend(request.role.clone());
        Ok(Self {
            chain,
            cluster: request.cluster.name.clone(),
            region: configured_region(cx, request, &profile)?,
            fallback_region: match request.dialect {
                Dialect::Authenticator => Region::us_east_1(),
                Dialect::Native | Dialect::AwsCli | Dialect::Argo => Region::global(),
            },
            sts: Endpoint::resolve(cx, &config, &profile, STS)?,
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

    fn sign_token(&self, cx: &Context, sts: &Sts, source: &LocalSource) -> Result<Token> {
        let (cluster, region, roles) = (&self.cluster, sts.region, &self.chain.roles);
        check_partition(region, source.role().into_iter().chain(roles))?;
        let credentials = credentials(cx, sts, source, roles)?;
        cx.note(format_args!(
            "signing for cluster {cluster} in {region} with key {}",
            credentials.keys.id
        ));
        presign::token(&credentials, cluster, region, self.sts.variant, cx.now())
    }

    /// The cache key for the finished token of an external source, for `--cache-for`.
    fn token_key(&self, source: &ExternalSource) -> Key {
        let sts = self.sts(None);
        let key = source.add_to(self.sts.add_to(Key::of(PROVIDER, "token")));
        (self.chain.roles.iter())
            .fold(key, |key, role| sts.add_to(key, role))
            .with("cluster", &self.cluster)
            .with("sts host", sts.region.sts_host(self.sts.variant))
            .describing(format_args!("token for {}, {self}", self.cluster))
            .reuse(Reuse::OnlyIfAsked)
    }
}

impl Identity for AwsIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let external = match &self.chain.source {
            Source::Local(source) => return self.sign_token(cx, &self.sts(None), source),
            Source::External(external) => external,
        };
        cx.cached_token(&self.token_key(external), |cx| {
            let (credentials, own_region) = external.ask(cx, self.region.is_none())?;
            let source = LocalSource::Keys {
                credentials,
                origin: external.to_string(),
            };
            let token = self.sign_token(cx, &self.sts(own_region.as_ref()), &source)?;
            Ok(Fetched::Store(token))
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

fn describe(source: &dyn fmt::Display, roles: &[Role]) -> String {
    (roles.iter()).fold(source.to_string(), |from, role| {
        format!("{} via {from}", role.arn)
    })
}

/// The credentials after assuming each of `roles` in turn. Each session is a cache entry of its
/// own, and a hit on the last one reads none of the others.
fn credentials(
    cx: &Context,
    sts: &Sts,
    source: &LocalSource,
    roles: &[Role],
) -> Result<Credentials> {
    if let LocalSource::Keys { credentials, .. } = source {
        credentials.check_not_expired(cx.now())?;
        if roles.is_empty() {
            return Ok(credentials.clone());
        }
    }
    session(cx, sts, source, roles).map(Credentials::from)
}

fn session(
    cx: &Context,
    sts: &Sts,
    source: &LocalSource,
    roles: &[Role],
) -> Result<Expiring<Keys>> {
    cx.renewing(&session_key(cx, sts, source, roles), |cx, current| {
        // A refresh changes the sign-in's token, and with it the cache keys of its sessions.
        if let Some(source) = source.refreshed(cx, sts.region)? {
            let moved = match (session(cx, sts, &source, roles), current) {
                // The next call will use only the new key, so store the still valid session under
                // it.
                (Err(error), Some(current)) if error.kind() == ErrorKind::Unavailable => cx
                    .cached(&session_key(cx, sts, &source, roles), |_| {
                        Ok(Fetched::Store(current))
                    }),
                (outcome, _) => outcome,
            };
            return moved.map(Fetched::DoNotStore);
        }
        match roles.split_last() {
            Some((role, earlier)) => {
                sts.assume_role(cx, &credentials(cx, sts, source, earlier)?.keys, role)
            }
            None => source.exchange(cx, sts),
        }
        .map(Fetched::Store)
    })
}

fn session_key(cx: &Context, sts: &Sts, source: &LocalSource, roles: &[Role]) -> Key {
    let renewal = if needs_mfa(roles) {
        Renewal::AsksAPerson
    } else if roles.is_empty() {
        source.renewal(cx.now())
    } else {
        Renewal::AlsoWhenRejected
    };
    let key = source.add_to(Key::of(PROVIDER, "session"), sts);
    (roles.iter())
        .fold(key, |key, role| sts.add_to(key, role))
        .describing(describe(source, roles))
        .renewal(renewal)
}

fn needs_mfa(roles: &[Role]) -> bool {
    roles.iter().any(|role| role.mfa_serial.is_some())
}

fn configured_region(cx: &Context, request: &Eks, profile: &Profile) -> Result<Option<Region>> {
    if let Some(region) = request.region.as_ref().or(request.cluster.region.as_ref()) {
        return Ok(Some(region.clone()));
    }
    let parse = |setting: &str, text: &str| {
        text.parse()
            .map(Some)
            .map_err(|error: Error| Error::unusable(format!("{setting}: {error}"), error.hint()))
    };
    for variable in ["AWS_REGION", "AWS_DEFAULT_REGION"] {
        if let Some(text) = cx.env.get(variable)? {
            return parse(variable, text);
        }
    }
    match profile.get("region")? {
        Some(text) => parse(&format!("the AWS profile {:?}", profile.name), text),
        None => Ok(cx.cluster_address.and_then(Region::of_cluster_address)),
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
