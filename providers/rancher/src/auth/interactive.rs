//! Getting a token from a person, in whichever way the server offers.

use kubecred_core::{Context, Error, Result};

use super::providers::{LoginApi, Protocol};
use super::{AuthProvider, PasswordLogin, PasswordSource, Session, entra, saml};
use crate::api::Api;
use crate::api_key::ApiKey;
use crate::{Server, StoredKey};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AuthFlow {
    /// The browser where there is one.
    #[default]
    Auto,
    Browser,
    /// A device code for Entra, and the browser for SAML.
    DeviceCodeForEntra,
    /// No browser is opened. SAML has no code, so its address is shown.
    DeviceCode,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Interactive {
    pub provider: Option<AuthProvider>,
    pub flow: AuthFlow,
}

pub(crate) enum Obtained {
    Session(Session),
    /// A key that the person made, and that is not checked yet.
    Key(ApiKey),
}

impl Interactive {
    /// `old` is the key that is to be replaced. On a server that has only passwords, a person is
    /// asked for an API key unless they are `used_to_a_password`.
    pub(crate) fn obtain(
        self,
        cx: &Context,
        api: &Api,
        old: Option<&StoredKey>,
        used_to_a_password: bool,
    ) -> Result<Obtained> {
        if !cx.has_a_browser() {
            cx.person_for("a sign-in or an API key is needed", &["RANCHER_URL"])?;
        }
        let login = LoginApi::discover(cx, api)?;
        let (server, offered) = (&api.server, login.offered());
        if let Some(provider) = self.provider.filter(|it| !offered.contains(it)) {
            return Err(not_offered(server, provider, &offered));
        }
        let as_before = (old.and_then(StoredKey::provider)).filter(|it| offered.contains(it));
        let (passwords, single_sign_on): (Vec<_>, Vec<_>) =
            offered.into_iter().partition(|it| it.takes_a_password());

        let provider = match (self.provider.or(as_before), login.dashboard_only()) {
            (Some(provider), _) => provider,
            (None, _) if !single_sign_on.is_empty() => choose(cx, server, &single_sign_on)?,
            (None, Some(other)) => {
                let reason = format!(
                    "{server} uses {other}, with which Rancher lets no command line sign in"
                );
                cx.person_for(
                    &format!("{reason}, so an API key is needed"),
                    &["RANCHER_URL"],
                )?
                .tell(&reason);
                return ask_for_a_key(cx, server).map(Obtained::Key);
            }
            (None, None) if used_to_a_password && !passwords.is_empty() => {
                choose(cx, server, &passwords)?
            }
            (None, None) => return ask_for_a_key(cx, server).map(Obtained::Key),
        };
        match provider.protocol {
            Protocol::Saml => saml::sign_in(cx, &login, provider, self.flow),
            Protocol::Entra => entra::sign_in(cx, &login, provider, self.flow),
            Protocol::Password => with_a_password(cx, &login, provider),
        }
        .map(Obtained::Session)
    }
}

fn not_offered(server: &Server, provider: AuthProvider, offered: &[AuthProvider]) -> Error {
    let hint = match offered {
        [] => server.new_key_hint(),
        _ => format!("give --auth-provider {}", AuthProvider::list(offered)),
    };
    Error::unusable(format!("{server} does not offer {}", provider.id()), hint)
}

/// One name can be two people in two directories, so a choice is never guessed.
fn choose(cx: &Context, server: &Server, providers: &[AuthProvider]) -> Result<AuthProvider> {
    if let [only] = providers {
        return Ok(*only);
    }
    let list = AuthProvider::list(providers);
    let person = cx.person_for("a kind of account must be chosen", &["RANCHER_URL"])?;
    let answer = person.ask(&format!("Kind of account on {server} ({list})"))?;
    (answer.parse().ok().filter(|it| providers.contains(it))).ok_or_else(|| {
        let message = format!("the answer is not one of {list}");
        Error::usage(message, "try again, and type one of those")
    })
}

fn with_a_password(cx: &Context, login: &LoginApi, provider: AuthProvider) -> Result<Session> {
    let person = cx.person_for("a password is needed", &["RANCHER_URL"])?;
    let user = person.ask(&format!("User name on {}", login.api.server))?;
    let password = person.ask_hidden(&format!("Password for {user}"))?;
    let account = PasswordLogin {
        user,
        password: PasswordSource::Unnamed,
        provider: Some(provider),
    };
    account.sign_in_at(cx, login, &password)
}

pub(crate) fn ask_for_a_key(cx: &Context, server: &Server) -> Result<ApiKey> {
    let person = cx.person_for("an API key is needed", &["RANCHER_URL"])?;
    person.tell(&format!(
        "make a key at {server}/dashboard/account/create-key"
    ));
    ApiKey::parse(person.ask_hidden("Bearer token")?.expose(), "the answer")
}
