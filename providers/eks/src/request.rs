//! What a command line asks for.

use std::time::Duration;

use kubecred_core::{Context, Env, Error, Identity, Inspection, Provider, Result};

use crate::Region;
use crate::identity::AwsIdentity;

/// A request for an EKS token.
#[derive(Clone, Debug)]
pub struct Eks {
    pub dialect: Dialect,
    pub cluster: Cluster,
    pub region: Option<Region>,
    /// A profile named by a flag, which takes precedence over keys in the environment.
    pub profile: Option<String>,
    /// A role of IAM Identity Center, in place of the credential chain.
    pub sso_role: Option<SsoRole>,
    /// One more role to assume, after whatever the credential chain gives.
    pub role: Option<Role>,
}

impl Eks {
    /// The region that the arguments themselves give.
    pub fn own_region(&self) -> Option<&Region> {
        self.region.as_ref().or(self.cluster.region.as_ref())
    }
}

impl Provider for Eks {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        Ok(Box::new(AwsIdentity::resolve(cx, self)?))
    }

    fn inspect(&self, cx: &Context) -> Result<Inspection> {
        AwsIdentity::resolve(cx, self)?.inspect(cx)
    }
}

/// What a profile would give as `sso_session`, `sso_account_id` and `sso_role_name`.
#[derive(Clone, Debug)]
pub struct SsoRole {
    pub session: String,
    pub account: String,
    pub name: String,
}

/// The tool whose rules decide who signs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `kubecred eks`, which looks for credentials as the AWS CLI does.
    Native,
    AwsCli,
    Authenticator,
    Argo,
}

impl Dialect {
    /// These read files and order sources as the AWS SDK for Go does.
    pub(crate) fn is_go(self) -> bool {
        matches!(self, Self::Authenticator | Self::Argo)
    }

    /// A variable that selects a file or a profile, unless it is empty. The other tools keep any
    /// spaces around it, and with those it selects something else.
    pub(crate) fn variable<'e>(self, env: &'e Env, name: &str) -> Result<Option<&'e str>> {
        match self {
            Self::Native => env.get(name),
            _ => Ok(env.exact(name)?.filter(|value| !value.is_empty())),
        }
    }

    /// The name for a role session that a profile asks for without naming it.
    pub(crate) fn profile_session_name(self) -> SessionName {
        match self {
            Self::Native => SessionName::Fixed("kubecred".to_owned()),
            Self::AwsCli => SessionName::Botocore,
            Self::Authenticator | Self::Argo => SessionName::GoSdk,
        }
    }
}

/// The name that a token is signed for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cluster {
    pub(crate) name: String,
    pub(crate) region: Option<Region>,
}

impl Cluster {
    /// A cluster's name or its ARN.
    pub fn from_name(text: &str) -> Result<Self> {
        let text = text.trim();
        if !text.starts_with("arn:") {
            return Self::from_id(text);
        }
        if let ["arn", _, "eks", region, _, resource] = *text.split(':').collect::<Vec<_>>()
            && let Some(name) = resource.strip_prefix("cluster/")
        {
            return Ok(Self {
                region: Some(region.parse()?),
                ..Self::from_id(name)?
            });
        }
        Err(Error::usage(
            format!("{text} is not the ARN of an EKS cluster"),
            "pass the cluster's name, or arn:aws:eks:REGION:ACCOUNT:cluster/NAME",
        ))
    }

    /// An id that is signed unchanged. A self-hosted server can be configured with any id.
    pub fn from_id(text: &str) -> Result<Self> {
        let name = text.trim();
        if name.is_empty() {
            return Err(Error::usage(
                "the cluster name is empty",
                "Terraform passes an empty string for a value that it does not know yet; give the \
                 name from a variable or a local, or create the cluster first",
            ));
        }
        if !name.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(Error::usage(
                format!("the cluster name {name:?} holds a character that cannot be signed"),
                "an EKS cluster's name has only letters, digits, - and _",
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            region: None,
        })
    }

    /// The region, if an ARN gave one.
    pub fn region(&self) -> Option<&Region> {
        self.region.as_ref()
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

/// A role to assume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Role {
    pub arn: String,
    pub session_name: SessionName,
    pub external_id: Option<String>,
    /// `None` leaves it to STS, which gives an hour.
    pub duration: Option<Duration>,
    pub mfa_serial: Option<String>,
}

impl Role {
    /// The role as `dialect`'s own role flag would assume it.
    pub fn from_flag(arn: &str, dialect: Dialect) -> Self {
        let session_name = match dialect {
            Dialect::AwsCli => SessionName::Fixed("EKSGetTokenAuth".to_owned()),
            _ => dialect.profile_session_name(),
        };
        Self {
            arn: arn.trim().to_owned(),
            session_name,
            external_id: None,
            duration: dialect.is_go().then_some(Duration::from_mins(15)),
            mfa_serial: None,
        }
    }

    /// What STS would refuse about this role, if anything.
    pub fn problem(&self) -> Option<String> {
        let is_role = matches!(
            *self.arn.splitn(6, ':').collect::<Vec<_>>(),
            ["arn", _, "iam", "", _, resource] if resource.starts_with("role/")
        );
        if !is_role || self.arn.contains(char::is_whitespace) {
            return Some(format!(
                "{:?} is not a role's ARN, which looks like arn:aws:iam::111122223333:role/NAME",
                self.arn
            ));
        }
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c);
        if let SessionName::Fixed(name) = &self.session_name
            && !((2..=64).contains(&name.len()) && name.chars().all(is_allowed))
        {
            return Some(format!(
                "the session name {name:?} is not 2 to 64 letters, digits or _+=,.@-"
            ));
        }
        let allowed = Duration::from_mins(15)..=Duration::from_hours(12);
        let duration = self.duration.filter(|span| !allowed.contains(span))?;
        Some(format!(
            "a session of {} seconds is not between 15 minutes and 12 hours",
            duration.as_secs()
        ))
    }
}

/// Session names appear in Kubernetes user names and IAM trust conditions, so each dialect uses the
/// same name as its tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionName {
    Fixed(String),
    /// `botocore-session-` and the time in seconds.
    Botocore,
    /// `aws-go-sdk-` and the time in nanoseconds.
    GoSdk,
    /// The time in nanoseconds, which the Go SDK uses for a web identity.
    GoWebIdentity,
    /// The name of the caller's own session, if it is in one; else as `GoSdk`.
    Forwarded,
}
