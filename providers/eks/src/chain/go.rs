//! The order of the AWS SDK for Go v2 (`config/resolve_credentials.go`), which
//! aws-iam-authenticator and argocd-k8s-auth use.

use kubecred_core::Result;
use kubecred_core::ini::Section;

use super::{Chain, Resolver, first_match, half_of_a_key, no_credentials_in_source};
use crate::config::Profile;
use crate::source::Source;

/// A profile may have one of these at most.
const SOURCE_KEYS: [&str; 4] = [
    "source_profile",
    "credential_source",
    "credential_process",
    "web_identity_token_file",
];

const SSO_KEYS: [&str; 5] = [
    "sso_session",
    "sso_start_url",
    "sso_region",
    "sso_account_id",
    "sso_role_name",
];

impl<'a> Resolver<'a> {
    pub(super) fn as_the_go_sdk(&self) -> Result<Chain> {
        if !self.profile_from_flag
            && let Some(source) =
                first_match(&[&|| self.environment_keys(), &|| self.go_web_identity()])?
        {
            return Ok(source.into());
        }
        if let Some(chain) = self.go_profile_chain(self.selected, &mut Vec::new())? {
            return Ok(chain);
        }
        self.with_role_of(self.selected, self.container_or_instance()?.into())
    }

    /// `None` if the profile names no source.
    fn go_profile_chain(
        &self,
        profile: &Profile<'a>,
        visited: &mut Vec<String>,
    ) -> Result<Option<Chain>> {
        let keys = || self.go_keys(profile);
        // A source profile's keys end the chain, but unlike in the CLI its role is still assumed,
        // unless the profile is its own source.
        if !visited.is_empty()
            && let Some(keys) = keys()?
        {
            return if visited.contains(&profile.name) {
                Ok(Some(keys.into()))
            } else {
                self.with_role_of(profile, keys.into()).map(Some)
            };
        }
        visited.push(profile.name.clone());

        let is_set = |key: &str| self.selects(profile, key);
        if let Some(key) = SOURCE_KEYS.into_iter().filter(|key| is_set(key)).nth(1) {
            let problem = format!("more than one of {} is set", SOURCE_KEYS.join(", "));
            return Err(profile.invalid(key, &problem, "keep one of them"));
        }
        if is_set("source_profile") || is_set("credential_source") {
            profile.require("role_arn")?;
        }
        let chain = if is_set("source_profile") {
            let source = self.source_profile(profile, visited)?;
            let chain = self.go_profile_chain(&source, visited)?;
            Some(chain.ok_or_else(|| no_credentials_in_source(self.config, profile, &source))?)
        } else if let Some(keys) = keys()? {
            Some(keys.into())
        } else if let Some(file) = profile.get("web_identity_token_file")? {
            let (role, name) = (profile.get("role_arn")?, profile.get("role_session_name")?);
            return Ok(Some(self.web_identity(file, role, name)?.into()));
        } else {
            first_match(&[
                &|| {
                    is_set("credential_source")
                        .then(|| self.credential_source(profile))
                        .transpose()
                },
                &|| {
                    SSO_KEYS
                        .into_iter()
                        .any(is_set)
                        .then(|| self.sso(profile))
                        .transpose()
                },
                &|| self.login(profile),
                &|| self.process(profile),
            ])?
            .map(Chain::from)
        };
        chain
            .map(|chain| self.with_role_of(profile, chain))
            .transpose()
    }

    /// The keys in the credentials file, or else those in the config file.
    fn go_keys(&self, profile: &Profile<'a>) -> Result<Option<Source>> {
        let [id, secret] = ["aws_access_key_id", "aws_secret_access_key"];
        let has_part = |section: &&Section| section.get(id).or(section.get(secret)).is_some();
        let mut sections = [&profile.in_credentials, &profile.in_config].into_iter();
        let Some(section) = sections.find(has_part) else {
            return Ok(None);
        };
        match (section.get(id), section.get(secret)) {
            (Some(""), Some("")) => Ok(None),
            // A session token in the config file also goes with keys in the credentials file.
            (Some(_), Some(_)) => {
                self.profile_keys(profile, &section.clone().over(&profile.in_config))
            }
            (Some(_), None) => Err(half_of_a_key(profile, section, id)),
            (None, _) => Err(half_of_a_key(profile, section, secret)),
        }
    }

    fn with_role_of(&self, profile: &Profile, chain: Chain) -> Result<Chain> {
        Ok(match profile.get("role_arn")? {
            Some(_) => chain.then(self.role(profile)?),
            None => chain,
        })
    }

    fn go_web_identity(&self) -> Result<Option<Source>> {
        let env = self.cx.env;
        let Some(file) = env.get("AWS_WEB_IDENTITY_TOKEN_FILE")? else {
            return Ok(None);
        };
        self.web_identity(
            file,
            env.get("AWS_ROLE_ARN")?,
            env.get("AWS_ROLE_SESSION_NAME")?,
        )
        .map(Some)
    }
}
