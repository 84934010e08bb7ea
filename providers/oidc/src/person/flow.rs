//! The ways in which a person signs in.

use std::time::Duration;

use kubecred_core::jwt::base64url;
use kubecred_core::{Context, Deadline, Error, Person, Result, Secret, random};
use kubecred_oauth::{
    AuthorizationCode, AuthorizationRequest, Callback, DeviceAuthorization, Pkce, TokenResponse,
    open_browser,
};

use crate::discovery::{Endpoint, secure_url};
use crate::session::{REQUEST_TIMEOUT, Session, with_parameters};
use crate::{Browser, Flow, PersonLogin, PkceUse};

const DEVICE_CODE: &str = "urn:ietf:params:oauth:grant-type:device_code";
const OFFLINE_ACCESS: &str = "offline_access";
const SIGN_IN: &str = "the sign-in";

/// One attempt to sign a person in.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub(super) session: &'a Session<'a>,
    pub(super) login: &'a PersonLogin,
    pub(super) flow: &'a Flow,
    /// The account to suggest.
    pub(super) hint: Option<&'a str>,
    /// If not, a browser that is signed in at the provider comes straight back with its account.
    pub(super) asks_who: bool,
    /// `None` if there is only a browser.
    pub(super) person: Option<&'a Person>,
}

/// A reply that has yet to be verified.
pub(super) struct Answer {
    pub(super) reply: TokenResponse,
    /// What its ID token must repeat.
    pub(super) nonce: Option<String>,
}

impl Attempt<'_> {
    /// The browser's own timeout may be longer than the call's, and the requests that follow it
    /// need time too.
    pub(super) fn deadline(&self, cx: &Context) -> Deadline {
        match (self.flow, self.login.browser.timeout) {
            (Flow::Browser, Some(it)) => Deadline::new(Some(it.saturating_add(REQUEST_TIMEOUT))),
            _ => cx.deadline.clone(),
        }
    }

    pub(super) fn run(&self, cx: &Context) -> Result<Answer> {
        let reply = match self.flow {
            Flow::Auto | Flow::Browser => return self.in_browser(cx),
            Flow::CopiedCode { redirect_uri } => return self.with_copied_code(cx, redirect_uri),
            Flow::DeviceCode { opens_browser } => self.with_device_code(cx, *opens_browser),
            Flow::Password { username, password } => {
                self.with_password(cx, username.clone(), password.clone())
            }
        }?;
        Ok(Answer { reply, nonce: None })
    }

    fn in_browser(&self, cx: &Context) -> Result<Answer> {
        let browser = &self.login.browser;
        let callback = listen(browser)?;
        let redirect_uri =
            (browser.redirect_uri).replace(Browser::PORT, &callback.port.to_string());
        let (request, nonce) = self.authorization_request(redirect_uri)?;
        let issuer = &self.session.client.settings.issuer;
        match self.person.filter(|_| !browser.opens) {
            Some(person) => person.tell_address("sign in with your browser", &request.url),
            None => request.open(cx, issuer, self.person)?,
        }
        let waiting = cx.within(browser.timeout.unwrap_or(Duration::MAX));
        let code = (request.wait(&waiting, callback)?)
            .map_err(|refusal| self.session.refused(SIGN_IN, &refusal))?;
        if let Some(other) = code.issuer.as_ref().filter(|it| *it != issuer) {
            return Err(Error::refused(
                format!("the browser came back from {other}, and not from {issuer}"),
                "check the issuer, and where the provider sends the browser",
            ));
        }
        self.redeem(cx, &code, nonce)
    }

    fn with_copied_code(&self, cx: &Context, redirect_uri: &str) -> Result<Answer> {
        let person = cx.person_for("a code must be entered", &[])?;
        let (request, nonce) = self.authorization_request(redirect_uri.to_owned())?;
        person.tell_address("sign in with your browser", &request.url);
        let code = person.ask("Code")?;
        self.redeem(cx, &request.answered_with(code.into()), nonce)
    }

    /// Also returns its nonce.
    fn authorization_request(
        &self,
        redirect_uri: String,
    ) -> Result<(AuthorizationRequest, String)> {
        let (settings, metadata) = (&self.session.client.settings, &self.session.metadata);
        let (nonce, scope) = (base64url(random::bytes::<16>()?), self.scope());
        // Without `consent`, the standard has providers ignore `offline_access`. Entra does not,
        // and it refuses two values, or a consent that only an administrator may give.
        let prompt = [
            self.asks_who.then_some("login"),
            (self.adds_offline_access() && !metadata.is_entra()).then_some("consent"),
        ];
        let prompt = prompt.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let defaults = [
            ("scope", scope.as_str()),
            // Google's way to ask for a refresh token.
            ("access_type", "offline"),
            ("prompt", &prompt),
            ("login_hint", self.hint.unwrap_or_default()),
        ];
        let mut url = metadata.url(Endpoint::Authorization)?;
        url.query_pairs_mut()
            .extend_pairs(with_parameters(&defaults, &settings.parameters))
            .append_pair("nonce", &nonce);
        let uses_pkce = match self.login.pkce {
            PkceUse::Always => true,
            PkceUse::IfListed => metadata.lists_pkce(),
            PkceUse::Never => false,
        };
        let pkce = uses_pkce.then(Pkce::new).transpose()?;
        let request = AuthorizationRequest::new(url, &settings.client_id, redirect_uri, pkce)?;
        Ok((request, nonce))
    }

    fn redeem(&self, cx: &Context, code: &AuthorizationCode, nonce: String) -> Result<Answer> {
        let mut fields = code.fields();
        fields.extend([
            ("grant_type", "authorization_code"),
            ("code", code.code.expose()),
        ]);
        let refused = |refusal| self.session.refused(SIGN_IN, &refusal).masking(&code.code);
        Ok(Answer {
            reply: self.session.redeem(cx, &fields)?.map_err(refused)?,
            nonce: Some(nonce),
        })
    }

    fn with_device_code(&self, cx: &Context, opens_browser: bool) -> Result<TokenResponse> {
        let (device, pkce) = self.authorize_device(cx)?;
        let address = device.verification_uri_complete.as_ref();
        let url = secure_url(address.unwrap_or(&device.verification_uri));
        // Without a terminal, the person sees the code only if it is in the address.
        let is_open = opens_browser
            && (address.is_some() || self.person.is_some())
            && url.is_some_and(|url| open_browser(cx, &url));
        match self.person {
            Some(person) => device.show(person, self.hint),
            None if is_open => {}
            None => drop(cx.person_for("a device code must be entered", &[])?),
        }

        let code = &device.device_code;
        let mut fields = vec![("grant_type", DEVICE_CODE), ("device_code", code.expose())];
        fields.extend(pkce.iter().map(Pkce::verifier));
        let reply = device.poll(cx, || self.session.post(cx, Endpoint::Token, &fields))?;
        reply.map_err(|refusal| self.session.refused(SIGN_IN, &refusal).masking(code))
    }

    /// PKCE is not part of this flow's standard, but Keycloak can demand it. Discovery does not say
    /// so, and a provider that calls the request invalid is asked again the other way.
    fn authorize_device(&self, cx: &Context) -> Result<(DeviceAuthorization, Option<Pkce>)> {
        let (session, scope) = (self.session, self.scope());
        // Dex reads only the form here, and misses the secret only after the person has signed in.
        session.is_secret_in_body.set(true);
        let ask = |uses_pkce: bool| {
            let pkce = uses_pkce.then(Pkce::new).transpose()?;
            let parameters = &session.client.settings.parameters;
            let mut fields = with_parameters(&[("scope", &scope)], parameters);
            fields.extend(pkce.iter().flat_map(Pkce::challenge));
            let outcome = cx.retry(|| session.post(cx, Endpoint::DeviceAuthorization, &fields))?;
            Ok::<_, Error>(outcome.map(|device| (device, pkce)))
        };
        let may_use_pkce = self.login.pkce != PkceUse::Never;
        let first = may_use_pkce && session.metadata.lists_pkce();
        let outcome = match ask(first)? {
            Err(refusal) if may_use_pkce && refusal.error == "invalid_request" => ask(!first)?,
            outcome => outcome,
        };
        outcome.map_err(|refusal| session.refused(SIGN_IN, &refusal))
    }

    fn with_password(
        &self,
        cx: &Context,
        username: Option<String>,
        password: Option<Secret>,
    ) -> Result<TokenResponse> {
        let person = cx.person_for("a password must be entered", &[])?;
        let settings = &self.session.client.settings;
        let issuer = &settings.issuer;
        let username = username.map_or_else(|| person.ask(&format!("User at {issuer}")), Ok)?;
        let question = format!("Password of {username} at {issuer}");
        let password = password.map_or_else(|| person.ask_hidden(&question), Ok)?;
        let scope = self.scope();
        let fields = [
            ("grant_type", "password"),
            ("username", &username),
            ("password", password.expose()),
            ("scope", &scope),
        ];
        let reply = (self.session).redeem(cx, &with_parameters(&fields, &settings.parameters))?;
        reply.map_err(|it| self.session.refused("the password", &it).masking(&password))
    }

    fn adds_offline_access(&self) -> bool {
        let scopes = &self.session.client.settings.scopes;
        self.login.asks_for_offline_access
            && (self.session.metadata.lists_offline_access()
                || scopes.iter().any(|it| it == OFFLINE_ACCESS))
    }

    fn scope(&self) -> String {
        let scopes = self.session.client.settings.scopes.iter();
        let mut scopes: Vec<_> = scopes.map(String::as_str).collect();
        if self.adds_offline_access() && !scopes.contains(&OFFLINE_ACCESS) {
            scopes.push(OFFLINE_ACCESS);
        }
        scopes.join(" ")
    }
}

fn listen(browser: &Browser) -> Result<Callback> {
    let mut problems = Vec::new();
    for address in &browser.listen_on {
        match Callback::bind_to(*address) {
            Ok(callback) => return Ok(callback),
            Err(error) => problems.push(format!("on {address}: {error}")),
        }
    }
    Err(Error::unusable(
        format!("cannot listen for the browser {}", problems.join("; or ")),
        "free the port, use another redirect address that the client is registered with, or sign \
         in with a code: `kubecred login --device-code`",
    ))
}
