//! Signing in with a user name and a password.

use std::path::PathBuf;
use std::time::Duration;

use kubecred_core::{Context, Error, Result, Secret};

use super::providers::LoginApi;
use super::{AuthProvider, Session};
use crate::address::Target;
use crate::api::Api;

/// The lifetime to assume if the server gives no expiry: Rancher's default for such tokens.
pub(crate) const ASSUMED_LIFETIME: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Debug)]
pub enum PasswordSource {
    File(PathBuf),
    Variable(String),
    /// `RANCHER_PASSWORD`.
    Unnamed,
}

#[derive(Clone, Debug)]
pub struct PasswordLogin {
    pub user: String,
    pub password: PasswordSource,
    /// `None` means the only one that the server offers.
    pub provider: Option<AuthProvider>,
}

impl PasswordLogin {
    /// `None` if no source is named and the default one is empty.
    pub(crate) fn read_password(&self, cx: &Context, target: &Target) -> Result<Option<Secret>> {
        let (password, origin) = match &self.password {
            PasswordSource::Unnamed if target.other_server_in_env.is_some() => return Ok(None),
            PasswordSource::Unnamed => return cx.env.password("RANCHER_PASSWORD"),
            PasswordSource::Variable(name) => (
                cx.env.password(name)?,
                "the variable that --password-env names is unset or",
            ),
            PasswordSource::File(path) => {
                let path = cx.env.expand_home(path);
                // The error leaves the path out, in case it is the password itself.
                let text = cx
                    .read_text_if_present("the password file", &path)?
                    .unwrap_or_default();
                let line = text.lines().next().filter(|line| !line.is_empty());
                (
                    line.map(Secret::from),
                    "the file that --password-file names is missing or",
                )
            }
        };
        let hint = "give the name of the file or variable, and put the password in it";
        password
            .map(Some)
            .ok_or_else(|| Error::unusable(format!("{origin} empty"), hint))
    }

    /// Makes a new token on the server, for the cluster with the id `scope` or else for all. The
    /// password is sent once.
    pub(crate) fn sign_in(
        &self,
        cx: &Context,
        api: &Api,
        password: &Secret,
        scope: Option<&str>,
    ) -> Result<Session> {
        let mut login = LoginApi::discover(cx, api)?;
        login.scope = scope;
        self.sign_in_at(cx, &login, password)
    }

    pub(super) fn sign_in_at(
        &self,
        cx: &Context,
        login: &LoginApi,
        password: &Secret,
    ) -> Result<Session> {
        let provider = self.choose(login)?;
        let (user, id) = (&self.user, provider.id());
        let mut session = login.login(
            cx,
            provider,
            &[("username", user), ("password", password.expose())],
            &format!("the {id} user {user}"),
            &format!(
                "check the user name and password; with single sign-on, run `kubecred rancher \
                 login --server {}`",
                login.api.server
            ),
        )?;
        session.info.user = Some(format!("{user} ({id})"));
        session.password = Some((self.clone(), password.clone()).into());
        Ok(session)
    }

    /// One name can be two people in two directories, so a choice is never guessed.
    fn choose(&self, login: &LoginApi) -> Result<AuthProvider> {
        let mut offered = login.offered();
        offered.retain(|it| it.takes_a_password());
        let (server, list) = (&login.api.server, AuthProvider::list(&offered));
        match (self.provider, offered.as_slice()) {
            (_, []) => Err(Error::unusable(
                format!("{server} offers only single sign-on"),
                format!("leave --username out, or {}", server.new_key_hint()),
            )),
            (Some(provider), _) if offered.contains(&provider) => Ok(provider),
            (None, [only]) => Ok(*only),
            _ => Err(Error::unusable(
                format!("{server} has these kinds of account: {list}"),
                "choose one with --auth-provider",
            )),
        }
    }
}
