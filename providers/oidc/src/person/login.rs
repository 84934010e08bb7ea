//! Starting a sign-in, for a token call or for `login`, and storing its result.

use std::io::{IsTerminal, stdin};

use kubecred_core::cache::{Fetched, Key, Renewal};
use kubecred_core::{Context, Error, LoginMethod, Person, Prompt, Result, Token, random};

use super::User;
use super::flow::{Answer, Attempt};
use super::store::{Grant, SignIn, SignInFile, StoredClient};
use crate::discovery::Endpoint;
use crate::session::Session;
use crate::{Flow, PROVIDER};

/// A verified sign-in that is not stored yet.
struct NewSignIn {
    sign_in: SignIn,
    client: StoredClient,
    token: Token,
}

impl User {
    /// Of the parallel callers that need this sign-in, for any cluster, only one prompts.
    pub(super) fn sign_in_once(&self, cx: &Context, need: &str) -> Result<Token> {
        let find_person = |cx: &Context| self.person_for(cx, &self.login.flow, need);
        // `--prompt never` fails at once. Other callers without a terminal first wait, until
        // their own timeout, for a prompt that is open in another process.
        if cx.prompt == Prompt::Never {
            find_person(cx)?;
        }
        let key = (Key::of(PROVIDER, "sign-in").with("name", self.backoff_id()))
            .describing(format_args!("someone through {}", self.client))
            .renewal(Renewal::AsksAPerson);
        let known_id = self.sign_in.as_ref().map(|it| &it.id);
        let outcome = cx.single_flight(&key, |cx| {
            loop {
                if let Some(newer) = self
                    .stored_sign_in(cx)?
                    .filter(|it| Some(&it.id) != known_id)
                {
                    return self.token_of(cx, &newer);
                }
                let person = find_person(cx)?;
                if let Some(token) = self.prompt_for_a_token(cx, person.as_ref())? {
                    return Ok(token);
                }
            }
        });
        match outcome {
            // If this caller could not have prompted, that is more useful to report than the timeout.
            Err(error) if error.is_no_reply() => find_person(cx).and(Err(error)),
            other => other,
        }
    }

    /// `None` if a login in another process ended the wait.
    fn prompt_for_a_token(&self, cx: &Context, person: Option<&Person>) -> Result<Option<Token>> {
        if self.login.is_stored {
            cx.check_keychain()?;
        }
        let session = Session::open(cx, &self.client)?;
        let flow = self.choose_flow(cx, &session, LoginMethod::Auto);
        let sign_in = |cx: &Context| {
            let new =
                self.prompt_for_the_same_account(cx, self.attempt(&session, &flow, person))?;
            // The token is good even if the sign-in cannot be kept.
            if let Err(error) = self.remember(cx, &new) {
                person.inspect(|it| it.tell(&format!("this sign-in will not be kept: {error}")));
            }
            Ok(new.token)
        };
        // The hint for a pause is to run this very command in a terminal, so that has none.
        // The npm client does not set the variable, but it gives its plugin a pipe for stdin.
        let is_typed = person.is_some()
            && cx.env.raw("KUBERNETES_EXEC_INFO").is_none()
            && stdin().is_terminal();
        if is_typed || !self.opens_a_tab(&flow) {
            return cx.awaiting_a_person(sign_in).map(Some);
        }
        cx.with_tab_backoff(&self.backoff_id(), sign_in)
    }

    /// Only `login` may change whose tokens a stanza gets.
    fn prompt_for_the_same_account(&self, cx: &Context, attempt: Attempt) -> Result<NewSignIn> {
        let mut new = self.prompt(cx, attempt)?;
        let Some(earlier) = self.sign_in.as_ref().and_then(|it| it.account.as_ref()) else {
            return Ok(new);
        };
        let is_another = |new: &NewSignIn| new.sign_in.subject() != Some(&earlier.subject);
        // The first tab does not ask who it is, since the browser usually has the right account.
        let is_a_tab = matches!(attempt.flow, Flow::Auto | Flow::Browser);
        if is_another(&new) && is_a_tab && !attempt.asks_who {
            let asking = Attempt {
                hint: Some(earlier.name()),
                asks_who: true,
                ..attempt
            };
            new = self.prompt(cx, asking)?;
        }
        if !is_another(&new) {
            return Ok(new);
        }
        let (name, other) = (earlier.name(), new.sign_in.name().unwrap_or_default());
        Err(Error::refused(
            format!("another account, {other}, signed in where {name} was before"),
            format!(
                "sign in as {name}; to change the account, run `{} login --force`, or log out first",
                cx.program
            ),
        ))
    }

    /// Signs in anew, and returns who did. A token call's lock and pause do not hold it back.
    pub(super) fn login(&self, cx: &Context, method: LoginMethod) -> Result<Option<String>> {
        if !self.login.is_stored {
            return Err(Error::unusable(
                "with --token-cache-storage=none there is no sign-in to keep",
                "remove that flag from the kubeconfig",
            ));
        }
        let need = format!("a sign-in to {} is needed", self.client.settings.issuer);
        let person = match method {
            LoginMethod::Auto => self.person_for(cx, &self.login.flow, &need)?,
            LoginMethod::DeviceCode => Some(cx.person_for(&need, &[])?),
        };
        // Nobody should give a second factor for a sign-in that cannot be stored.
        let earlier = cx
            .edit::<SignInFile>(&self.file)?
            .find(self.hint())
            .cloned();
        let session = Session::open(cx, &self.client)?;
        let flow = self.choose_flow(cx, &session, method);
        let mut attempt = self.attempt(&session, &flow, person.as_ref());
        // Whoever replaces a sign-in that still works may want another account.
        attempt.asks_who |= earlier.is_some_and(|it| it.grant.may_work(cx.now()));
        let new = cx.awaiting_a_person(|cx| self.prompt(cx, attempt))?;
        self.remember(cx, &new)?;
        Ok(new.sign_in.name().map(str::to_owned))
    }

    fn choose_flow(&self, cx: &Context, session: &Session, method: LoginMethod) -> Flow {
        let device_code = Flow::DeviceCode {
            opens_browser: false,
        };
        let has_a_browser = cx.has_a_browser() || cx.env.path("BROWSER").is_some();
        match (method, &self.login.flow) {
            // Anyone could enter a code, and would then pass for the user that is named.
            (_, flow) if flow.username().is_some() => flow.clone(),
            (LoginMethod::DeviceCode, _) => device_code,
            (_, Flow::Auto)
                if !has_a_browser && session.metadata.has(Endpoint::DeviceAuthorization) =>
            {
                device_code
            }
            (_, flow) => flow.clone(),
        }
    }

    fn opens_a_tab(&self, flow: &Flow) -> bool {
        match flow {
            Flow::Auto | Flow::Browser => self.login.browser.opens,
            Flow::DeviceCode { opens_browser } => *opens_browser,
            Flow::CopiedCode { .. } | Flow::Password { .. } => false,
        }
    }

    /// The person at the terminal. A browser on a display needs none.
    fn person_for(&self, cx: &Context, flow: &Flow, need: &str) -> Result<Option<Person>> {
        if self.opens_a_tab(flow) && cx.has_a_browser() {
            return Ok(cx.person());
        }
        cx.person_for(need, &[]).map(Some)
    }

    fn attempt<'a>(
        &'a self,
        session: &'a Session,
        flow: &'a Flow,
        person: Option<&'a Person>,
    ) -> Attempt<'a> {
        Attempt {
            session,
            login: &self.login,
            flow,
            hint: self.hint(),
            asks_who: self.hint().is_some(),
            person,
        }
    }

    fn prompt(&self, cx: &Context, attempt: Attempt) -> Result<NewSignIn> {
        let session = attempt.session;
        let cx = &Context {
            deadline: attempt.deadline(cx),
            ..cx.clone()
        };
        let Answer { reply, nonce } = attempt.run(cx)?;
        let verified = session.verify(cx, &reply, nonce.as_deref())?;
        let settings = &self.client.settings;
        let token = verified.token(settings.token)?;
        let account = verified.account.ok_or_else(|| {
            let message = format!("{} does not say who signed in", settings.issuer);
            Error::refused(message, "allow the scope openid for the client")
        })?;
        if let Some(hint) = self.hint().filter(|hint| !account.is_called(hint)) {
            return Err(Error::refused(
                format!(
                    "{} signed in, but --login-hint asks for {hint}",
                    account.name()
                ),
                "sign in with that account; if you did, the token does not have that name, so add \
                 `--scope email --scope profile` or correct --login-hint",
            ));
        }
        let grant = match reply.refresh().filter(|it| !it.expose().is_empty()) {
            Some(token) => Grant::unspent(token),
            None => Grant::Tokens {
                id: verified.id_token.map(Into::into),
                access: verified.access_token.map(Into::into),
            },
        };
        Ok(NewSignIn {
            sign_in: SignIn {
                id: random::uuid()?,
                account: Some(account),
                is_default: self.hint().is_none(),
                grant,
            },
            client: StoredClient {
                issuer: settings.issuer.clone(),
                id: settings.client_id.clone(),
                certificate_authority: self.client.authority.clone(),
                is_secret_in_body: session.is_secret_in_body.get(),
            },
            token,
        })
    }

    fn remember(&self, cx: &Context, new: &NewSignIn) -> Result<()> {
        if !self.login.is_stored {
            return Ok(());
        }
        // The cache comes first, so that whoever finds the sign-in need not refresh it at once.
        if let Grant::Refresh { .. } = new.sign_in.grant {
            let token = new.token.clone();
            cx.cached_token(&self.key(&new.sign_in), |_| Ok(Fetched::Store(token)))?;
        }
        let mut file = cx.edit::<SignInFile>(&self.file)?;
        file.client = new.client.clone();
        file.add(new.sign_in.clone(), self.hint());
        file.save()?;
        cx.end_tab_backoff(&self.backoff_id());
        Ok(())
    }

    fn backoff_id(&self) -> String {
        let hint = self.hint().unwrap_or_default().to_lowercase();
        format!("{} {hint}", self.file.display())
    }
}
