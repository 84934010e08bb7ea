//! `kubecred eks login`: which sign-in its flags mean, and adding a new one to the AWS config.

use kubecred_core::{Context, Error, LoginMethod, Result};

use super::sso::DEFAULT_SCOPE;
use super::{Console, Portal, Shared, StartUrl};
use crate::chain::Chain;
use crate::config::{Config, NewSection, Profile};
use crate::source::Source;
use crate::{Dialect, Region, region};

pub struct Login {
    pub target: LoginTarget,
    /// Where a console sign-in is made, if not in the profile's region.
    pub region: Option<Region>,
    pub method: LoginMethod,
}

pub enum LoginTarget {
    /// Whatever the profile needs. `None` is the one that the environment selects.
    Profile(Option<String>),
    Session(String),
    /// A session, which is added to the config unless it is there.
    NewSession {
        name: String,
        start_url: StartUrl,
        region: Region,
    },
    /// The portal of the profiles that have this `sso_start_url` and no `sso_session`.
    StartUrl(StartUrl),
    /// A profile with a console sign-in, which is added to the config unless it is there.
    Console(String),
}

impl Login {
    /// Signs in anew, and says what was done, a line for each step.
    pub fn run(&self, cx: &Context) -> Result<Vec<String>> {
        Config::read(cx, Dialect::Native, |config| {
            let selected = || config.selected_profile(cx.env, None);
            let sign_in = match &self.target {
                LoginTarget::Profile(name) => {
                    let profile = config.selected_profile(cx.env, name.as_deref())?;
                    self.of_profile(cx, config, &profile)?
                }
                LoginTarget::Session(name) => {
                    Shared::Sso(Portal::of_session(cx, config, &selected()?, name)?.into())
                }
                LoginTarget::NewSession {
                    name,
                    start_url,
                    region,
                } => return self.new_session(cx, config, name, start_url, region),
                LoginTarget::StartUrl(url) => {
                    self.of_profile(cx, config, &profile_with(config, url)?)?
                }
                LoginTarget::Console(name) => match config.profile(name)? {
                    None => return self.new_console_profile(cx, config, name),
                    Some(profile) => self.of_console_profile(cx, config, &profile)?,
                },
            };
            Ok(vec![self.sign_in(cx, &sign_in)?])
        })
    }

    fn sign_in(&self, cx: &Context, sign_in: &Shared) -> Result<String> {
        sign_in.login(cx, self.method)?;
        Ok(format!("signed in to {sign_in}"))
    }

    fn of_profile<'a>(
        &self,
        cx: &'a Context<'a>,
        config: &'a Config<'a>,
        profile: &'a Profile<'a>,
    ) -> Result<Shared> {
        // A profile can name a portal and no role, as `aws sso login` allows.
        if (profile.has("sso_session") || profile.has("sso_start_url")) && !profile.has("role_arn")
        {
            let (portal, _) = Portal::of_profile(cx, config, profile, profile)?;
            return Ok(Shared::Sso(portal.into()));
        }
        let chain = Chain::of_profile(cx, config, profile, self.region.as_ref())?;
        if let Source::SignIn(source) = &chain.source {
            return Ok(source.sign_in());
        }
        let sessions: Vec<_> = config.sso_session_names().take(5).collect();
        let hint = if chain.roles.iter().any(|role| role.mfa_serial.is_some()) {
            "for its MFA code, run `kubecred login` with a context that uses it".to_owned()
        } else if sessions.is_empty() {
            "pass --sso-session with --start-url and --sso-region, or --console with a new \
             --profile"
                .to_owned()
        } else {
            format!("pass --sso-session {}", sessions.join(" or "))
        };
        let name = &profile.name;
        let message = format!("the AWS profile {name:?} has neither SSO nor a console sign-in");
        Err(Error::unusable(message, hint))
    }

    fn new_session(
        &self,
        cx: &Context,
        config: &Config,
        name: &str,
        start_url: &StartUrl,
        region: &Region,
    ) -> Result<Vec<String>> {
        let selected = config.selected_profile(cx.env, None)?;
        if let Some(settings) = config.sso_session(name)? {
            let portal = Portal::of_session(cx, config, &selected, name)?;
            if !portal.is_at(start_url, region) {
                return Err(settings.invalid(
                    "sso_start_url",
                    "the start URL or the region differs from the one that was given",
                    "leave out --start-url and --sso-region, or choose another name",
                ));
            }
            return Ok(vec![self.sign_in(cx, &Shared::Sso(portal.into()))?]);
        }
        let section = NewSection::prepare(cx, config, "sso-session", name)?;
        let url = start_url.as_str();
        let portal = Portal::new(cx, config, &selected, Some(name), url, region.clone())?;
        // The sign-in comes first, so that a mistyped address is not kept.
        let signed_in = self.sign_in(cx, &Shared::Sso(portal.into()))?;
        let settings = [
            ("sso_start_url", url),
            ("sso_region", region.as_str()),
            ("sso_registration_scopes", DEFAULT_SCOPE),
        ];
        Ok(vec![section.append(cx, &settings)?, signed_in])
    }

    /// Adding `login_session` to a profile that exists could change who it signs as.
    fn of_console_profile(
        &self,
        cx: &Context,
        config: &Config,
        profile: &Profile,
    ) -> Result<Shared> {
        if !profile.has("login_session") {
            return Err(Error::unusable(
                format!(
                    "the AWS profile {:?} exists, and has no login_session",
                    profile.name
                ),
                "give --profile a new name",
            ));
        }
        let region = region::configured(cx, self.region.as_ref(), profile)?;
        let console = Console::of_profile(cx, config, profile, profile, region)?;
        Ok(Shared::Console(console.into()))
    }

    fn new_console_profile(
        &self,
        cx: &Context,
        config: &Config,
        name: &str,
    ) -> Result<Vec<String>> {
        let section = NewSection::prepare(cx, config, "profile", name)?;
        let profile = config.empty_profile(name);
        let region = region::configured(cx, self.region.as_ref(), &profile)?;
        let arn = Console::first_login(cx, config, &profile, region.as_ref(), self.method)?;
        let region = region.iter().map(|region| ("region", region.as_str()));
        let settings: Vec<_> = [("login_session", &*arn)]
            .into_iter()
            .chain(region)
            .collect();
        let signed_in = format!("signed in to console/{arn}");
        Ok(vec![section.append(cx, &settings)?, signed_in])
    }
}

fn profile_with<'a>(config: &Config<'a>, url: &StartUrl) -> Result<Profile<'a>> {
    let has_the_url = |profile: &Profile| {
        let own = profile.get("sso_start_url");
        !profile.has("sso_session") && own.is_ok_and(|own| own == Some(url.as_str()))
    };
    let mut profiles = (config.profile_names()).filter_map(|name| config.profile(&name).ok()?);
    profiles.find(has_the_url).ok_or_else(|| {
        Error::usage(
            format!("no AWS profile signs in to {} by its address", url.as_str()),
            "add --sso-session NAME and --sso-region REGION",
        )
    })
}
