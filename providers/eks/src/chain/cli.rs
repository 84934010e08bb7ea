//! The order of the AWS CLI v2 (botocore's `create_credential_resolver`).

use std::path::{Path, PathBuf};

use kubecred_core::ini::Syntax;
use kubecred_core::{Error, Result};

use super::{Chain, Resolver, first_match, no_credentials_in_source, plain_keys};
use crate::config::{IniFile, Profile, expand_path};
use crate::keys::Keys;
use crate::source::Source;

impl<'a> Resolver<'a> {
    pub(super) fn as_the_cli(&self) -> Result<Chain> {
        // With `--profile`, credentials in the environment are ignored. With `AWS_PROFILE` they are
        // not.
        let use_environment = !self.profile_from_flag;
        if use_environment && let Some(keys) = self.environment_keys()? {
            return Ok(keys.into());
        }
        if assumes_a_role(self.selected) {
            return self.cli_role_chain(self.selected, &mut Vec::new());
        }
        let found = first_match(&[
            &|| self.cli_profile_source(self.selected, use_environment),
            &|| self.ec2_tools_file(),
            &|| self.boto_file(),
        ])?;
        Ok(found
            .map_or_else(|| self.container_or_instance(), Ok)?
            .into())
    }

    fn cli_role_chain(&self, profile: &Profile<'a>, visited: &mut Vec<String>) -> Result<Chain> {
        let role = self.role(profile)?;
        visited.push(profile.name.clone());
        let chain = match (
            profile.has("source_profile"),
            profile.has("credential_source"),
        ) {
            (true, false) => {
                let source = self.source_profile(profile, visited)?;
                let has_keys =
                    source.has("aws_access_key_id") || source.has("aws_secret_access_key");
                if assumes_a_role(&source) && !has_keys {
                    self.cli_role_chain(&source, visited)?
                } else {
                    let found = self.cli_profile_source(&source, false)?;
                    found
                        .ok_or_else(|| no_credentials_in_source(self.config, profile, &source))?
                        .into()
                }
            }
            (false, true) => self.credential_source(profile)?.into(),
            _ => {
                return Err(profile.invalid(
                    "role_arn",
                    "role_arn needs exactly one of source_profile and credential_source",
                    "set the one that gives the credentials to assume the role with",
                ));
            }
        };
        Ok(chain.then(role))
    }

    fn cli_profile_source(
        &self,
        profile: &Profile<'a>,
        use_environment: bool,
    ) -> Result<Option<Source>> {
        let uses_sso = profile.has("sso_account_id") || profile.has("sso_role_name");
        first_match(&[
            &|| self.cli_web_identity(profile, use_environment),
            &|| uses_sso.then(|| self.sso(profile)).transpose(),
            &|| self.profile_keys(profile, &profile.in_credentials),
            &|| self.login(profile),
            &|| self.process(profile),
            &|| self.profile_keys(profile, &profile.in_config),
        ])
    }

    fn cli_web_identity(
        &self,
        profile: &Profile<'a>,
        use_environment: bool,
    ) -> Result<Option<Source>> {
        let env = self.cx.env;
        // Here even an empty variable hides the profile's value.
        let setting = |variable, key| match env.raw(variable) {
            Some(_) if use_environment => env.get(variable),
            _ => profile.get(key),
        };
        let Some(file) = setting("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file")? else {
            return Ok(None);
        };
        let role = setting("AWS_ROLE_ARN", "role_arn")?;
        let session_name = setting("AWS_ROLE_SESSION_NAME", "role_session_name")?;
        self.web_identity(file, role, session_name).map(Some)
    }

    /// The `name=value` file of the first EC2 tools.
    fn ec2_tools_file(&self) -> Result<Option<Source>> {
        let Some(path) = self.cx.env.path("AWS_CREDENTIAL_FILE") else {
            return Ok(None);
        };
        let path = self.cx.env.expand_home(path);
        let text = self.cx.read_text("AWS_CREDENTIAL_FILE", &path)?;
        let get = |key: &str| {
            let mut pairs = text.lines().rev().filter_map(|line| line.split_once('='));
            pairs.find_map(|(name, value)| (name.trim() == key).then_some(value))
        };
        legacy_keys(&path, get("AWSAccessKeyId"), get("AWSSecretKey"))
    }

    fn boto_file(&self) -> Result<Option<Source>> {
        let env = self.cx.env;
        let paths: Vec<PathBuf> = match self.dialect.variable(env, "BOTO_CONFIG")? {
            Some(path) => vec![expand_path(env, path)?],
            None if env.raw("BOTO_CONFIG").is_some() => Vec::new(),
            None => vec!["/etc/boto.cfg".into(), expand_path(env, "~/.boto")?],
        };
        for path in paths {
            let file = IniFile::read(self.cx, self.dialect, path)?;
            let section = file
                .parse(Syntax::Python)?
                .section("Credentials")
                .unwrap_or_default();
            let (id, secret) = (
                section.get("aws_access_key_id"),
                section.get("aws_secret_access_key"),
            );
            if let Some(keys) = legacy_keys(&file.path, id, secret)? {
                return Ok(Some(keys));
            }
        }
        Ok(None)
    }
}

fn assumes_a_role(profile: &Profile) -> bool {
    profile.has("role_arn") && !profile.has("web_identity_token_file")
}

fn legacy_keys(path: &Path, id: Option<&str>, secret: Option<&str>) -> Result<Option<Source>> {
    let Some(id) = id else {
        return Ok(None);
    };
    let place = path.display().to_string();
    let keys = Keys::new(id, secret.unwrap_or_default(), None).ok_or_else(|| {
        let hint = "give it both the id and the secret, or remove it";
        Error::unusable(format!("{place} holds half of an access key"), hint)
    })?;
    Ok(Some(plain_keys(keys.into(), &place)))
}
