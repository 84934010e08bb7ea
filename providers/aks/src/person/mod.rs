//! A person, who signs in once and is then kept signed in by a refresh token.

mod flow;
mod logout;
mod password;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, KeyBuilder, Owner, Renewal};
use kubecred_core::{
    Context, Error, ErrorKind, Expiring, Identity, Person, Prompt, Result, Token, jwt, random,
};
use kubecred_oauth::{Grant, SignIn, SignInStore};

pub(crate) use self::flow::Flow;
pub use self::logout::{Forgotten, Logout};
pub(crate) use self::password::PasswordUser;
use crate::entra::{ENTRA, ends_the_sign_in, needs_a_sign_in, refused};
use crate::target::{AccessToken, Target, Tokens};
use crate::{PROVIDER, Settings};

/// Where sign-ins are stored, in the data directory.
const FOLDER: &str = "entra";

/// Clients retry a failed plugin at once, and each retry would open another tab.
const BROWSER_COOLDOWN: Duration = Duration::from_secs(15);

/// Variables that affect the identity. The hint "run this once in a terminal" repeats them.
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

/// The claims of an ID token that can name the account, best first.
const NAME_CLAIMS: [&str; 6] = [
    "preferred_username",
    "upn",
    "unique_name",
    "email",
    "oid",
    "sub",
];

pub(crate) struct User {
    target: Target,
    flow: Flow,
    hint: Option<String>,
    store: SignInStore,
    sign_in: Option<SignIn>,
}

impl User {
    pub(crate) fn resolve(
        cx: &Context,
        target: Target,
        flow: Flow,
        settings: &Settings,
    ) -> Result<Self> {
        // This file name is part of the stored format. Changing it would sign everyone out.
        let name = Key::of(PROVIDER, "sign-ins")
            .with("authority", target.authority.as_str())
            .with("tenant", target.tenant.as_str())
            .with("client", target.client_id.to_lowercase())
            .with_optional("legacy", target.is_legacy().then_some(""))
            .with_optional("group", settings.sign_in_group.as_ref());
        let file = Path::new(FOLDER).join(format!("{}.json", name.describing("").id()));
        let store = SignInStore { file };
        Ok(Self {
            sign_in: store.find(cx, settings.login_hint.as_deref())?,
            hint: settings.login_hint.clone(),
            target,
            flow,
            store,
        })
    }

    pub(crate) fn is_signed_in(&self) -> bool {
        self.sign_in.is_some()
    }

    fn key(&self, sign_in: &SignIn) -> Key {
        let key = self.target.key("person").with("sign-in", &sign_in.id);
        token_key(key, &sign_in.account, &self.target)
    }

    fn access_token(&self, cx: &Context, sign_in: &SignIn) -> Result<Expiring<AccessToken>> {
        cx.cached(&self.key(sign_in), |cx| {
            self.refresh(cx, sign_in).map(Fetched::Store)
        })
    }

    /// Uses the refresh token and stores its replacement, under the account's lock.
    /// If the disk cannot be written, this goes ahead: Entra still accepts the old token.
    fn refresh(&self, cx: &Context, sign_in: &SignIn) -> Result<Expiring<AccessToken>> {
        let _lock = match self.store.lock(cx, sign_in) {
            Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error),
            lock => lock.ok(),
        };
        let token = match self.store.find(cx, Some(&sign_in.account))? {
            Some(current) if current.id == sign_in.id => current.refresh_token,
            _ => {
                let message = "the sign-in has ended";
                return Err(Error::new(ErrorKind::SignedOut, message, "sign in again"));
            }
        };
        let save = |token| {
            if let Err(error) = self.store.replace_token(cx, &sign_in.id, token) {
                cx.note(format_args!("{error}"));
            }
        };
        let grant = Grant::RefreshToken(&token);
        match self.target.request_token(cx, &grant)? {
            Ok(tokens) => {
                save(tokens.refresh.or(Some(token)));
                Ok(tokens.access)
            }
            Err(refusal) => {
                if ends_the_sign_in(&refusal) {
                    save(None);
                }
                let error = refused(&refusal).masking(&token);
                if needs_a_sign_in(&refusal) {
                    return Err(error.with_kind(ErrorKind::SignedOut));
                }
                Err(error)
            }
        }
    }

    /// Of the parallel callers that need this sign-in, for any server, only one prompts.
    fn sign_in_once(&self, cx: &Context, need: &str) -> Result<Expiring<AccessToken>> {
        let uses_browser = matches!(self.flow, Flow::Browser(_));
        let find_person = |cx: &Context| {
            if uses_browser && cx.has_a_browser() {
                return Ok(cx.person());
            }
            cx.person_for(need, &SELECTING_VARIABLES).map(Some)
        };
        // `--prompt never` fails at once. Other callers without a terminal first wait, until
        // their own timeout, for a prompt that is open in another process.
        if cx.prompt == Prompt::Never {
            find_person(cx)?;
        }
        let tenant = &self.target.tenant;
        let key = (self.store.add_to(Key::of(PROVIDER, "sign-in")))
            .with_optional("hint", self.hint.as_deref().map(str::to_lowercase))
            .with("browser", [uses_browser.into()])
            .describing(format_args!("someone in tenant {tenant}, not signed in"))
            .renewal(Renewal::AsksAPerson);
        let refused_id = self.sign_in.as_ref().map(|it| &it.id);
        let outcome = cx.single_flight(&key, |cx| {
            let stored = self.store.find(cx, self.hint.as_deref())?;
            if let Some(sign_in) = stored.filter(|it| Some(&it.id) != refused_id) {
                return self.access_token(cx, &sign_in);
            }
            let person = find_person(cx)?;
            match cx.awaiting_a_person(|cx| self.prompt(cx, person.as_ref())) {
                Err(error) if uses_browser && error.is_no_reply() => Err(error
                    .with_hint("wait 15 seconds, run the command again, and sign in")
                    .with_cooldown(BROWSER_COOLDOWN)),
                tokens => self.save(cx, tokens?, person.as_ref()),
            }
        });
        match outcome {
            // If this caller could not have prompted, that is more useful to report than the timeout.
            Err(error) if error.is_no_reply() => find_person(cx).and(Err(error)),
            other => other,
        }
    }

    /// Checks who signed in, and stores their sign-in and their token.
    fn save(
        &self,
        cx: &Context,
        tokens: Tokens,
        person: Option<&Person>,
    ) -> Result<Expiring<AccessToken>> {
        let claims = tokens.id.as_ref().and_then(jwt::claims);
        let names: Vec<_> = (NAME_CLAIMS.iter())
            .filter_map(|claim| Some(claims.as_ref()?.get(claim)?.as_str()?.to_owned()))
            .collect();
        let [account, aliases @ ..] = names.as_slice() else {
            return Err(ENTRA.bad_reply("it does not say who signed in"));
        };
        if let Some(hint) = &self.hint
            && !names.iter().any(|name| name.eq_ignore_ascii_case(hint))
        {
            return Err(Error::refused(
                format!("{account} signed in, but --login-hint asks for {hint}"),
                "choose that account in the browser, or correct --login-hint",
            ));
        }
        let Some(refresh_token) = tokens.refresh else {
            return Ok(tokens.access);
        };
        let sign_in = SignIn {
            id: random::uuid()?,
            account: account.clone(),
            realm: self.target.tenant.to_string(),
            aliases: aliases.to_vec(),
            refresh_token,
        };
        if let Err(error) = self.store.add(cx, &sign_in, self.hint.is_none()) {
            person.inspect(|it| it.tell(&format!("this sign-in will not be remembered: {error}")));
            return Ok(tokens.access);
        }
        cx.cached(&self.key(&sign_in), |_| Ok(Fetched::Store(tokens.access)))
    }
}

impl Identity for User {
    fn token(&self, cx: &Context) -> Result<Token> {
        let token = match self
            .sign_in
            .as_ref()
            .map(|sign_in| self.access_token(cx, sign_in))
        {
            None => self.sign_in_once(cx, "a sign-in to Entra is needed"),
            Some(Err(error)) if error.kind() == ErrorKind::SignedOut => {
                self.sign_in_once(cx, &format!("{error}; a new sign-in is needed"))
            }
            Some(outcome) => outcome,
        };
        self.target.finish(cx, token?)
    }
}

/// Completes the cache key of a person's token.
fn token_key(key: KeyBuilder, account: &str, target: &Target) -> Key {
    key.describing(format_args!("user {account} {target}"))
        .renewal(Renewal::AlsoWhenRejected)
        .owned_by(Owner {
            realm: target.tenant.to_string(),
            account: account.to_owned(),
        })
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signed_in = self.sign_in.as_ref().map(|it| it.account.as_str());
        let account = signed_in.or(self.hint.as_deref());
        let account = account.unwrap_or("(yet to sign in)");
        write!(f, "user {account} {}", self.target)
    }
}
