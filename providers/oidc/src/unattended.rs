//! The logins in which every call has the credential, so that no sign-in is kept.

use std::fmt;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, Renewal};
use kubecred_core::{Context, Error, Identity, Result, Secret, Token};
use kubecred_oauth::TokenResponse;

use crate::TokenKind;
use crate::client::Client;
use crate::discovery::Endpoint;
use crate::job::Job;
use crate::session::{Session, with_parameters};

const EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const ID_TOKEN: &str = "urn:ietf:params:oauth:token-type:id_token";
const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";
/// kubectl runs a failed plugin five times, and each wrong password counts towards a lockout.
const REFUSAL_COOLDOWN: Duration = Duration::from_secs(30);

pub(crate) struct Unattended {
    pub(crate) client: Client,
    pub(crate) credential: Credential,
}

pub(crate) enum Credential {
    Password { username: String, password: Secret },
    ClientSecret,
    Exchange(Job),
}

impl Unattended {
    fn key(&self, cx: &Context) -> Key {
        let mut renewal = Renewal::AlsoWhenRejected;
        let key = match &self.credential {
            Credential::Password { username, password } => {
                (self.client.key("password").with("user", username)).with_password(cx, password)
            }
            Credential::ClientSecret => self.client.key("client credentials"),
            Credential::Exchange(job) => {
                if job.check_is_current(cx).is_err() {
                    renewal = Renewal::Impossible;
                }
                job.add_to(self.client.key("exchange"))
            }
        };
        key.describing(self).renewal(renewal).short_lived()
    }

    fn fetch(&self, cx: &Context, key: &Key) -> Result<Token> {
        let settings = &self.client.settings;
        let (scope, wants_an_id) = (settings.scopes.join(" "), settings.token == TokenKind::Id);
        let job_token;
        let (what, secret, mut fields) = match &self.credential {
            Credential::Password { username, password } => {
                let fields = vec![
                    ("grant_type", "password"),
                    ("username", username),
                    ("password", password.expose()),
                ];
                ("the password", Some(password), fields)
            }
            Credential::ClientSecret => {
                let fields = vec![("grant_type", "client_credentials")];
                ("the client's credentials", None, fields)
            }
            Credential::Exchange(job) => {
                job_token = job.fetch(cx)?;
                let wanted = if wants_an_id { ID_TOKEN } else { ACCESS_TOKEN };
                let fields = vec![
                    ("grant_type", EXCHANGE),
                    ("subject_token", job_token.expose()),
                    ("subject_token_type", ID_TOKEN),
                    ("requested_token_type", wanted),
                ];
                ("the exchange", Some(&job_token), fields)
            }
        };
        fields.push(("scope", &scope));
        let fields = with_parameters(&fields, &settings.parameters);

        let session = Session::open(cx, &self.client)?;
        let mut reply: TokenResponse = cx
            .retry(|| session.post(cx, Endpoint::Token, &fields))?
            .map_err(|refusal| {
                let error = session.refused(what, &refusal);
                let error = secret.into_iter().fold(error, Error::masking);
                match self.credential {
                    // The cache key covers the password, so a corrected one is tried at once.
                    Credential::Password { .. } if refusal.error != "invalid_client" => {
                        cx.hold_back_password(key, error, REFUSAL_COOLDOWN)
                    }
                    _ => error,
                }
            })?;
        // RFC 8693 calls the result `access_token`, whatever kind it is.
        if matches!(self.credential, Credential::Exchange(_)) && wants_an_id {
            reply.id_token = reply.id_token.take().or_else(|| Some(reply.access()));
        }
        session.verify(cx, &reply, None)?.token(settings.token)
    }
}

impl Identity for Unattended {
    fn token(&self, cx: &Context) -> Result<Token> {
        let key = self.key(cx);
        let token = cx.cached_token(&key, |cx| self.fetch(cx, &key).map(Fetched::Store))?;
        Ok(token.with_safety_margin(cx.now()))
    }
}

impl fmt::Display for Unattended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let client = &self.client;
        match &self.credential {
            Credential::Password { username, .. } => write!(f, "user {username} through {client}"),
            Credential::ClientSecret => client.fmt(f),
            Credential::Exchange(job) => write!(f, "{job}, exchanged through {client}"),
        }
    }
}
