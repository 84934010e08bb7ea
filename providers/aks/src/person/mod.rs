//! A person, who signs in once and is then kept signed in by a refresh token.

mod browser;
mod device_code;
mod password;
mod sign_ins;

use std::fmt;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, KeyBuilder, Owner, Renewal, Reuse};
use kubecred_core::{
    Context, Error, ErrorKind, Expiring, Identity, Person, Prompt, Result, Token, after, jwt,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::password::PasswordUser;
use self::sign_ins::{Book, SignIn};
pub use self::sign_ins::{Forgotten, Logout};
use crate::PROVIDER;
use crate::entra::{Client, ENTRA};
use crate::target::{For, Grant, Issued, Target};

/// Clients retry a failed plugin at once, and each retry would open another tab.
const PAUSE_AFTER_SILENCE: Duration = Duration::from_secs(15);

/// What decides the identity besides the arguments, for the command that a hint names.
const SELECTING_VARIABLES: [&str; 11] = [
    "AAD_ENVIRONMENT_NAME",
    "AAD_LOGIN_METHOD",
    "AAD_SERVER_APPLICATION_ID",
    "AAD_SERVICE_PRINCIPAL_CLIENT_ID",
    "ARM_CLIENT_ID",
    "AZURE_CLIENT_ID",
    "AZURE_TENANT_ID",
    "ARM_TENANT_ID",
    "ARM_ENVIRONMENT",
    "AZURE_AUTHORITY_HOST",
    "KUBECACHEDIR",
];

#[derive(Clone, Copy)]
pub(crate) enum Flow {
    DeviceCode,
    Browser { port: Option<u16> },
}

pub(crate) struct User {
    client: Client,
    target: Target,
    flow: Flow,
    hint: Option<String>,
    book: Book,
    sign_in: Option<SignIn>,
}

/// How an attempt to have a person sign in ended. Only a failure is ever stored.
#[derive(Clone, Serialize, Deserialize)]
enum Attempt {
    Succeeded(Grant),
    Failed(Error),
}

impl User {
    pub(crate) fn resolve(
        cx: &Context,
        client: Client,
        target: Target,
        flow: Flow,
        hint: Option<String>,
        group: Option<String>,
    ) -> Result<Self> {
        let book = Book::of(&client, target.is_legacy(), group);
        Ok(Self {
            sign_in: book.find(cx, hint.as_deref())?,
            client,
            target,
            flow,
            hint,
            book,
        })
    }

    pub(crate) fn is_signed_in(&self) -> bool {
        self.sign_in.is_some()
    }

    fn key(&self, sign_in: &SignIn) -> Key {
        let key = Key::of(PROVIDER, "person").with("sign-in", &sign_in.id);
        token_key(key, &sign_in.account, &self.client, &self.target)
    }

    fn grant_from(&self, cx: &Context, sign_in: &SignIn) -> Result<Expiring<Grant>> {
        cx.cached(&self.key(sign_in), |cx| {
            self.refresh(cx, sign_in).map(Fetched::Store)
        })
    }

    /// Spends the refresh token and keeps its replacement, under the account's lock.
    /// A disk that cannot be written costs no token: Entra still honours the old one.
    fn refresh(&self, cx: &Context, sign_in: &SignIn) -> Result<Expiring<Grant>> {
        let _lock = match self.book.lock(cx, sign_in) {
            Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error),
            lock => lock.ok(),
        };
        let current = self
            .book
            .find(cx, Some(&sign_in.account))?
            .filter(|it| it.id == sign_in.id);
        let ended = || {
            Error::new(
                ErrorKind::SignedOut,
                "the sign-in has ended",
                "sign in again",
            )
        };
        let token = current.ok_or_else(ended)?.refresh_token;
        let store = |token| {
            if let Err(error) = self.book.replace_token(cx, sign_in, token) {
                cx.note(format_args!("{error}"));
            }
        };
        let fields = [
            ("grant_type", "refresh_token"),
            ("refresh_token", token.expose()),
        ];
        match self.target.ask(cx, &self.client, For::Person, &fields)? {
            Ok(issued) => {
                store(issued.refresh_token.or(Some(token)));
                Ok(issued.grant)
            }
            Err(refusal) => {
                if refusal.kills_the_refresh_token() {
                    store(None);
                }
                let kind = if refusal.wants_a_sign_in() {
                    ErrorKind::SignedOut
                } else {
                    ErrorKind::Refused
                };
                Err(refusal.into_error().masking(&token).with_kind(kind))
            }
        }
    }

    /// Of all callers that need this sign-in, for whichever server, one asks.
    fn sign_in_once(&self, cx: &Context, need: &str) -> Result<Expiring<Grant>> {
        let is_in_a_browser = matches!(self.flow, Flow::Browser { .. });
        let reach_a_person = |cx: &Context| {
            if is_in_a_browser && cx.has_a_browser() {
                return Ok(cx.person());
            }
            cx.person_for(need, &SELECTING_VARIABLES).map(Some)
        };
        // Anyone else waits for a prompt that is open elsewhere, as long as a machine may.
        if cx.prompt == Prompt::Never {
            reach_a_person(cx)?;
        }
        let key = (self.book.add_to(Key::of(PROVIDER, "sign-in")))
            .with_optional("hint", self.hint.as_deref().map(str::to_lowercase))
            .with("browser", [is_in_a_browser.into()])
            .describing(format_args!(
                "someone in tenant {}, not signed in",
                self.client.tenant
            ))
            .renewal(Renewal::AsksAPerson)
            .reuse(Reuse::AtMost(PAUSE_AFTER_SILENCE));
        let attempt = cx.cached(&key, |cx| {
            let is_new = |found: &SignIn| {
                self.sign_in
                    .as_ref()
                    .is_none_or(|refused| refused.id != found.id)
            };
            if let Some(sign_in) = self.book.find(cx, self.hint.as_deref())?.filter(is_new) {
                return Ok(Fetched::DoNotStore(
                    self.grant_from(cx, &sign_in)?.map(Attempt::Succeeded),
                ));
            }
            let person = reach_a_person(cx)?;
            match cx.awaiting_a_person(|cx| self.ask(cx, person.as_ref())) {
                Ok(issued) => Ok(Fetched::DoNotStore(
                    self.keep(cx, issued, person.as_ref())?
                        .map(Attempt::Succeeded),
                )),
                Err(error) if is_in_a_browser && error.is_silence() => {
                    Ok(Fetched::Store(Expiring {
                        value: Attempt::Failed(
                            error.with_hint("wait 15 seconds, run the command again, and sign in"),
                        ),
                        // Far enough off that the limit on reuse ends it, and not a renewal.
                        expires_at: after(cx.now(), Duration::from_hours(1)),
                    }))
                }
                Err(error) => Err(error),
            }
        });
        let Expiring { value, expires_at } = match attempt {
            Err(error) if error.is_silence() => reach_a_person(cx).and(Err(error)),
            other => other,
        }?;
        match value {
            Attempt::Succeeded(value) => Ok(Expiring { value, expires_at }),
            Attempt::Failed(error) => Err(error),
        }
    }

    fn ask(&self, cx: &Context, person: Option<&Person>) -> Result<Issued> {
        match self.flow {
            Flow::DeviceCode => device_code::sign_in(cx, self, person),
            Flow::Browser { port } => browser::sign_in(cx, self, person, port),
        }
    }

    /// Checks who signed in, and stores their sign-in and their token.
    fn keep(
        &self,
        cx: &Context,
        issued: Issued,
        person: Option<&Person>,
    ) -> Result<Expiring<Grant>> {
        let claims = issued
            .id_token
            .as_ref()
            .and_then(jwt::claims)
            .unwrap_or_default();
        let names: Vec<_> = [
            "preferred_username",
            "upn",
            "unique_name",
            "email",
            "oid",
            "sub",
        ]
        .iter()
        .filter_map(|claim| claims.get(claim)?.as_str())
        .collect();
        let account = *names
            .first()
            .ok_or_else(|| ENTRA.bad_reply("it does not say who signed in"))?;
        if let Some(hint) = self
            .hint
            .as_ref()
            .filter(|hint| !names.iter().any(|name| name.eq_ignore_ascii_case(hint)))
        {
            return Err(Error::refused(
                format!("{account} signed in, but --login-hint asks for {hint}"),
                "choose that account in the browser, or correct --login-hint",
            ));
        }
        let Some(refresh_token) = issued.refresh_token else {
            return Ok(issued.grant);
        };
        match self
            .book
            .add(cx, &names, refresh_token, self.hint.is_none())
        {
            Ok(sign_in) => cx.cached(&self.key(&sign_in), |_| Ok(Fetched::Store(issued.grant))),
            Err(error) => {
                person.inspect(|person| {
                    person.tell(&format!("this sign-in will not be remembered: {error}"));
                });
                Ok(issued.grant)
            }
        }
    }
}

impl Identity for User {
    fn token(&self, cx: &Context) -> Result<Token> {
        let grant = match self
            .sign_in
            .as_ref()
            .map(|sign_in| self.grant_from(cx, sign_in))
        {
            None => self.sign_in_once(cx, "a sign-in to Entra is needed"),
            Some(Err(error)) if error.kind() == ErrorKind::SignedOut => {
                self.sign_in_once(cx, &format!("{error}; a new sign-in is needed"))
            }
            Some(outcome) => outcome,
        };
        self.target.finish(cx, grant?)
    }
}

/// Completes the cache key of a person's token.
fn token_key(key: KeyBuilder, account: &str, client: &Client, target: &Target) -> Key {
    target
        .add_to(client.add_to(key))
        .describing(describe(account, client, target))
        .renewal(Renewal::AlsoWhenRejected)
        .owned_by(Owner {
            realm: client.tenant.to_string(),
            account: account.to_owned(),
        })
}

fn describe(account: &str, client: &Client, target: &Target) -> String {
    format!(
        "user {account} in tenant {}, for {}",
        client.tenant, target.server
    )
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let account = self
            .sign_in
            .as_ref()
            .map(|it| it.account.as_str())
            .or(self.hint.as_deref());
        f.write_str(&describe(
            account.unwrap_or("(yet to sign in)"),
            &self.client,
            &self.target,
        ))
    }
}
