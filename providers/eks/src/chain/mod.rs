//! Which credentials apply. The first source that matches decides, and its failure is final.
//!
//! `cli` and `go` hold the two orders; this file holds the steps that they share.

mod cli;
mod go;

use std::time::Duration;

use kubecred_core::cache::{Key, KeyId};
use kubecred_core::ini::Section;
use kubecred_core::{Context, Error, Result};

use crate::config::{Config, Profile};
use crate::keys::{Credentials, Keys, parse_time};
use crate::sign_in::{Console, Portal};
use crate::source::{
    Container, ExternalSource, Instance, LocalSource, PortalRole, Process, SignInSource, Source,
    WebIdentity,
};
use crate::{Dialect, Eks, PROVIDER, Region, Role, SessionName, region};

/// A source, and the roles to assume from it in order.
pub(crate) struct Chain {
    pub(crate) source: Source,
    pub(crate) roles: Vec<Role>,
}

impl Chain {
    /// The selected profile and its chain, unless a file's encoding makes that another signer than
    /// the file's author meant.
    pub(crate) fn of_request<'a>(
        cx: &'a Context<'a>,
        request: &'a Eks,
        config: &'a Config<'a>,
    ) -> Result<(Profile<'a>, Self)> {
        let read = |config: &'a Config<'a>| {
            let profile = config.selected_profile(cx.env, request.profile.as_deref())?;
            let chain = Self::resolve(cx, request, config, &profile)?;
            Ok((profile, chain))
        };
        let Some((clean, misread)) = config.clean_reading() else {
            return read(config);
        };
        match (read(config), read(clean)) {
            (Ok(seen), Ok(meant)) if seen.1.signer() == meant.1.signer() => Ok(seen),
            (Err(_), Err(error)) => Err(error),
            _ => Err(misread),
        }
    }

    /// Equal for two chains that sign as the same identity.
    pub(crate) fn signer(&self) -> KeyId {
        let key = Key::of(PROVIDER, "signer").with("source", self.source.to_string());
        let key = match &self.source {
            Source::Local(source) => key.with("role", format!("{:?}", source.role())),
            Source::SignIn(source) => key.with("sign-in", source.sign_in().realm()),
            Source::External(source) => source.add_to(key),
        };
        let key = key.with("roles", format!("{:?}", self.roles));
        key.describing("").id().clone()
    }

    fn resolve<'a>(
        cx: &'a Context<'a>,
        request: &'a Eks,
        config: &'a Config<'a>,
        selected: &'a Profile<'a>,
    ) -> Result<Self> {
        if let Some(role) = &request.sso_role {
            return Ok(Self::from(SignInSource::Sso(PortalRole {
                portal: Portal::of_session(cx, config, selected, &role.session)?.into(),
                account: role.account.clone(),
                name: role.name.clone(),
            })));
        }
        let resolver = Resolver {
            cx,
            config,
            selected,
            dialect: request.dialect,
            profile_from_flag: request.profile.is_some(),
            region: request.own_region(),
        };
        if request.dialect.is_go() {
            resolver.as_the_go_sdk()
        } else {
            resolver.as_the_cli()
        }
    }

    /// What `kubecred eks --profile` would use.
    pub(crate) fn of_profile<'a>(
        cx: &'a Context<'a>,
        config: &'a Config<'a>,
        selected: &'a Profile<'a>,
        region: Option<&'a Region>,
    ) -> Result<Self> {
        let resolver = Resolver {
            cx,
            config,
            selected,
            dialect: Dialect::Native,
            profile_from_flag: true,
            region,
        };
        resolver.as_the_cli()
    }

    fn then(mut self, role: Role) -> Self {
        self.roles.push(role);
        self
    }
}

impl<S: Into<Source>> From<S> for Chain {
    fn from(source: S) -> Self {
        Self {
            source: source.into(),
            roles: Vec::new(),
        }
    }
}

/// One place to look. `None` if it does not apply.
type Step<'a> = &'a dyn Fn() -> Result<Option<Source>>;

fn first_match(steps: &[Step]) -> Result<Option<Source>> {
    steps.iter().find_map(|step| step().transpose()).transpose()
}

struct Resolver<'a> {
    cx: &'a Context<'a>,
    config: &'a Config<'a>,
    /// The profile that the run names. Its settings hold for every step of a role chain.
    selected: &'a Profile<'a>,
    dialect: Dialect,
    profile_from_flag: bool,
    /// The region that the arguments give.
    region: Option<&'a Region>,
}

impl<'a> Resolver<'a> {
    fn environment_keys(&self) -> Result<Option<Source>> {
        let [ids, secrets, tokens]: [&[&str]; 3] = if self.dialect.is_go() {
            [
                &["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"],
                &["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"],
                &["AWS_SESSION_TOKEN"],
            ]
        } else {
            [
                &["AWS_ACCESS_KEY_ID"],
                &["AWS_SECRET_ACCESS_KEY"],
                &["AWS_SECURITY_TOKEN", "AWS_SESSION_TOKEN"],
            ]
        };
        let env = self.cx.env;
        let Some(id) = env.first(ids)? else {
            return Ok(None);
        };
        let secret = env.first(secrets)?.unwrap_or_default();
        let keys = Keys::new(id, secret, env.first(tokens)?).ok_or_else(|| {
            Error::unusable(
                "AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY",
                "set both, or unset both",
            )
        })?;
        let not_a_time = || {
            Error::unusable(
                "AWS_CREDENTIAL_EXPIRATION is not a time",
                "set it to a time like 2025-01-02T03:04:05Z, or unset it",
            )
        };
        // Long-lived keys do not expire, so beside them the variable is left over from other keys.
        // The Go dialects then ignore it.
        let end = env.get("AWS_CREDENTIAL_EXPIRATION")?;
        let end = end.filter(|_| keys.session_token.is_some() || !self.dialect.is_go());
        let expires_at = end
            .map(|end| parse_time(end).ok_or_else(not_a_time))
            .transpose()?;
        Ok(Some(plain_keys(
            Credentials { keys, expires_at },
            "the environment",
        )))
    }

    /// The keys in one file's section of a profile.
    fn profile_keys(&self, profile: &Profile<'a>, section: &Section<'a>) -> Result<Option<Source>> {
        if section.get("aws_access_key_id").is_none() {
            return Ok(None);
        }
        let get = |key| profile.get_in(section, key);
        let legacy_token = get("aws_security_token")?.filter(|_| !self.dialect.is_go());
        let keys = Keys::new(
            get("aws_access_key_id")?.unwrap_or_default(),
            get("aws_secret_access_key")?.unwrap_or_default(),
            legacy_token.or(get("aws_session_token")?),
        );
        let keys = keys.ok_or_else(|| half_of_a_key(profile, section, "aws_access_key_id"))?;
        // Such a key would sign a token that the cluster later refuses with an unexplained 401.
        if [&keys.id, keys.secret.expose()]
            .iter()
            .any(|part| part.contains([' ', '\t', '"', '\'']))
        {
            return Err(profile.invalid_in(
                section,
                "aws_access_key_id",
                "a key holds a space or a quote",
                "remove quotes and any comment from its line; the AWS CLI takes them as part of \
                 the key",
            ));
        }
        Ok(Some(plain_keys(
            keys.into(),
            &format!("profile {}", profile.name),
        )))
    }

    /// The role that a profile names.
    fn role(&self, profile: &Profile) -> Result<Role> {
        let seconds = profile.get("duration_seconds")?.map(str::parse).transpose();
        let seconds = seconds.map_err(|_| {
            profile.invalid(
                "duration_seconds",
                "duration_seconds is not a number",
                "give it in seconds, like 3600",
            )
        })?;
        // The Go SDK ignores a duration of less than 16 minutes.
        let seconds = seconds.filter(|seconds| *seconds >= 16 * 60 || !self.dialect.is_go());
        let by_default = Role::from_flag(profile.require("role_arn")?, self.dialect);
        let role = Role {
            session_name: match profile.get("role_session_name")? {
                Some(name) => SessionName::Fixed(name.to_owned()),
                None => self.dialect.profile_session_name(),
            },
            external_id: profile.get("external_id")?.map(str::to_owned),
            duration: seconds.map(Duration::from_secs).or(by_default.duration),
            mfa_serial: profile.get("mfa_serial")?.map(str::to_owned),
            ..by_default
        };
        match role.problem() {
            Some(problem) => Err(profile.invalid("role_arn", &problem, "correct the profile")),
            None => Ok(role),
        }
    }

    /// The profile that `profile` takes its credentials from. `visited` ends with `profile`.
    fn source_profile(&self, profile: &Profile, visited: &[String]) -> Result<Profile<'a>> {
        const LONGEST_CHAIN: usize = 32;
        let name = profile.require("source_profile")?;
        let named_by = format!("source_profile in {:?}", profile.name);
        let source = self.config.required_profile(name, &named_by)?;
        // A profile's keys can be the source of its own role. In the Go SDK they end any loop.
        let ends_in_keys =
            source.has("aws_access_key_id") && (name == profile.name || self.dialect.is_go());
        if !ends_in_keys && visited.iter().any(|seen| seen == name) || visited.len() > LONGEST_CHAIN
        {
            return Err(profile.invalid(
                "source_profile",
                &format!(
                    "source_profile leads nowhere: {} -> {name}",
                    visited.join(" -> ")
                ),
                "end the chain at a profile that has credentials of its own",
            ));
        }
        Ok(source)
    }

    fn credential_source(&self, profile: &Profile) -> Result<Source> {
        let name = profile.require("credential_source")?;
        let source = match name.to_ascii_lowercase().as_str() {
            "environment" => self.environment_keys()?,
            "ecscontainer" => self.container()?,
            "ec2instancemetadata" => Instance::resolve(self.cx, self.selected, None)?
                .map(|instance| ExternalSource::Instance(instance).into()),
            _ => {
                return Err(profile.invalid(
                    "credential_source",
                    &format!("credential_source is {name:?}"),
                    "use Environment, EcsContainer or Ec2InstanceMetadata",
                ));
            }
        };
        source.ok_or_else(|| {
            profile.invalid(
                "credential_source",
                &format!("credential_source is {name}, which has no credentials here"),
                "set that source's variables, or use source_profile",
            )
        })
    }

    fn web_identity(
        &self,
        token_file: &str,
        role_arn: Option<&str>,
        session_name: Option<&str>,
    ) -> Result<Source> {
        let hint = "set AWS_ROLE_ARN, or role_arn in the profile";
        let arn = role_arn.ok_or_else(|| {
            Error::unusable(
                "a web identity token file is set, but no role to assume",
                hint,
            )
        })?;
        let role = Role {
            arn: arn.to_owned(),
            session_name: match session_name {
                Some(name) => SessionName::Fixed(name.to_owned()),
                None if self.dialect.is_go() => SessionName::GoWebIdentity,
                None => self.dialect.profile_session_name(),
            },
            external_id: None,
            duration: None,
            mfa_serial: None,
        };
        if let Some(problem) = role.problem() {
            return Err(Error::unusable(
                problem,
                "correct the web identity's settings",
            ));
        }
        Ok(LocalSource::WebIdentity(WebIdentity::read(self.cx, token_file, role)?).into())
    }

    fn sso(&self, profile: &Profile<'a>) -> Result<Source> {
        let (portal, settings) = Portal::of_profile(self.cx, self.config, self.selected, profile)?;
        let role = PortalRole {
            portal: portal.into(),
            account: settings.require("sso_account_id")?.to_owned(),
            name: settings.require("sso_role_name")?.to_owned(),
        };
        Ok(SignInSource::Sso(role).into())
    }

    /// Whether a key selects its source. To the AWS CLI even an empty one does, and then fails.
    fn selects(&self, profile: &Profile, key: &str) -> bool {
        let value = profile.merged.get(key);
        value.is_some_and(|value| !value.is_empty() || !self.dialect.is_go())
    }

    fn login(&self, profile: &Profile) -> Result<Option<Source>> {
        if !self.selects(profile, "login_session") {
            return Ok(None);
        }
        let (cx, selected) = (self.cx, self.selected);
        let region = match region::configured(cx, self.region, selected)? {
            None => region::configured(cx, None, profile)?,
            region => region,
        };
        let console = Console::of_profile(cx, self.config, selected, profile, region)?;
        Ok(Some(SignInSource::Console(console.into()).into()))
    }

    fn process(&self, profile: &Profile) -> Result<Option<Source>> {
        if !self.selects(profile, "credential_process") {
            return Ok(None);
        }
        let process = Process::resolve(self.cx, profile, self.dialect)?;
        Ok(Some(ExternalSource::Process(process).into()))
    }

    fn container(&self) -> Result<Option<Source>> {
        Ok(Container::resolve(self.cx, self.dialect)?
            .map(|container| ExternalSource::Container(container).into()))
    }

    /// The last resort: this machine's own credentials.
    fn container_or_instance(&self) -> Result<Source> {
        if let Some(container) = self.container()? {
            return Ok(container);
        }
        let environment = if self.profile_from_flag {
            ""
        } else {
            "the environment, "
        };
        let misspelt = why_empty(self.config, self.selected);
        let nothing_found = self.config.not_found(
            format!(
                "no AWS credentials in {environment}the profile {:?}, a container or an instance",
                self.selected.name
            ),
            misspelt.as_deref().unwrap_or(
                "set AWS_PROFILE or --profile, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                 or see `kubecred eks login --help`",
            ),
        );
        let instance = Instance::resolve(self.cx, self.selected, Some(nothing_found.clone()))?;
        instance
            .map(|instance| ExternalSource::Instance(instance).into())
            .ok_or(nothing_found)
    }
}

fn plain_keys(credentials: Credentials, place: &str) -> Source {
    let origin = format!("key {} from {place}", credentials.keys.id);
    LocalSource::Keys {
        credentials,
        origin,
    }
    .into()
}

fn half_of_a_key(profile: &Profile, section: &Section, present: &str) -> Error {
    profile.invalid_in(
        section,
        present,
        "aws_access_key_id or aws_secret_access_key is missing or empty",
        "set both in the same file, or remove both",
    )
}

/// A hint for a profile whose credentials are written where the AWS tools do not look.
fn why_empty(config: &Config, profile: &Profile) -> Option<String> {
    (config.misspelt_header("profile", &profile.name))
        .or_else(|| profile.misspelt_key())
        .or_else(|| config.misnamed_file())
}

fn no_credentials_in_source(config: &Config, profile: &Profile, source: &Profile) -> Error {
    profile.invalid(
        "source_profile",
        &format!(
            "source_profile names {:?}, which has no credentials",
            source.name
        ),
        (why_empty(config, source).as_deref())
            .unwrap_or("give that profile keys, SSO settings or a credential_process"),
    )
}
