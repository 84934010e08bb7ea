//! Stand-ins for the services behind `aws sso login` and `aws login`.
//! Both rotate refresh tokens: each works once.

mod console;
mod identity_center;
mod portal;

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::{Value, json};

use self::identity_center::{Client, DeviceCode};
use self::portal::Portal;
use super::{ACCOUNT, Principal, session};
use crate::pki::{new_key, sec1_pem};
use crate::server::{Request, Response, Server};
use crate::{World, jwt, random_word, time_in};

/// It is in one of AWS's domains, so neither kubecred nor the AWS CLI contacts it.
pub const SSO_START_URL: &str = "https://lab.awsapps.com/start";
const CLIENT_SECRET: &str = "marker-sso-client";

#[derive(Default)]
struct State {
    /// Who approves what they are shown. With nobody, a device code stays pending.
    at_the_browser: Option<String>,
    declines: bool,
    sign_ins: usize,
    clients: HashMap<String, Client>,
    device_codes: HashMap<String, DeviceCode>,
    /// Who approved each authorization code, and the request that they approved.
    codes: HashMap<String, (String, Request)>,
    /// The sign-in and the expiry of each access token.
    access_tokens: HashMap<String, (Grant, i64)>,
    refresh_tokens: HashMap<String, Grant>,
    proofs: Vec<Value>,
    portal: Portal,
}

/// One sign-in.
#[derive(Clone)]
struct Grant {
    id: String,
    person: String,
    client: String,
    /// For `aws login`, the key that it is bound to.
    key: Vec<u8>,
}

impl Grant {
    fn new(person: &str, client: &str) -> Self {
        Self {
            id: random_word(12),
            person: person.to_owned(),
            client: client.to_owned(),
            key: Vec::new(),
        }
    }
}

pub struct SignIn {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for SignIn {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl SignIn {
    pub(crate) fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::https(move |request| {
            let mut state = shared.lock().unwrap();
            let outcome = match (request.method.as_str(), request.path.as_str()) {
                ("POST", "/client/register") => state.register(request),
                ("GET", "/authorize") => state.authorize_sso(request),
                ("POST", "/device_authorization") => state.authorize_device(request),
                ("POST", "/token") => state.sso_token(request),
                ("GET", "/assignment/accounts") => state.list_accounts(request),
                ("GET", "/assignment/roles") => state.list_roles(request),
                ("GET", "/federation/credentials") => state.role_credentials(request),
                ("POST", "/logout") => state.logout(request),
                ("GET", "/v1/authorize") => state.authorize_console(request),
                ("POST", "/v1/token") => state.console_token(request),
                _ => Err(Response::text(404, "no such call")),
            };
            outcome.unwrap_or_else(|refusal| refusal)
        });
        Self { server, state }
    }

    pub fn approve_as(&self, person: &str) {
        let mut state = self.state.lock().unwrap();
        (state.at_the_browser, state.declines) = (Some(person.to_owned()), false);
    }

    pub fn decline(&self) {
        self.state.lock().unwrap().declines = true;
    }

    /// How many sign-ins were begun.
    pub fn sign_ins(&self) -> usize {
        self.state.lock().unwrap().sign_ins
    }

    /// How many sign-ins still have a token.
    pub fn live_sign_ins(&self) -> usize {
        let state = self.state.lock().unwrap();
        let grants = state.access_tokens.values().map(|(grant, _)| grant);
        let ids = grants.chain(state.refresh_tokens.values()).map(|it| &it.id);
        ids.collect::<std::collections::HashSet<_>>().len()
    }

    pub fn end_all_sign_ins(&self) {
        let mut state = self.state.lock().unwrap();
        state.access_tokens.clear();
        state.refresh_tokens.clear();
    }

    pub fn error(status: u16, code: &str, body: Value) -> Response {
        Response::json(status, body).with("x-amzn-errortype", code)
    }
}

impl World {
    /// `command` with a browser that only adds the address to the file `tabs`.
    pub fn with_a_browser(&self, command: crate::Cmd) -> crate::Cmd {
        command.env(
            "BROWSER",
            self.script("browser", r#"echo "$1" >> "$HOME/tabs""#),
        )
    }

    /// Runs `command`, and follows the tab that it opens to AWS and back.
    pub fn in_the_browser(&self, command: &crate::Cmd) -> crate::Run {
        let get = |url: &str| crate::server::fetch(&crate::pki::LAB_CA, "GET", url, &[], b"");
        let earlier = self.read("tabs");
        let mut running = self.with_a_browser(command.clone()).start();
        let tab = || {
            Some(
                self.read("tabs")
                    .strip_prefix(&earlier)?
                    .strip_suffix('\n')?
                    .to_owned(),
            )
        };
        crate::wait_until("a tab opens", || {
            tab().is_some() || running.child.try_wait().unwrap().is_some()
        });
        if let Some(url) = tab() {
            let headers = get(&url).unwrap().headers;
            let back = headers.iter().find(|(name, _)| name == "location");
            get(&back.unwrap_or_else(|| panic!("AWS refused {url}")).1).unwrap();
        }
        running.finish()
    }

    /// Writes the token file of `aws sso login` for a session name or start URL, and returns its
    /// name.
    pub fn aws_sso_login(&self, session: &str, person: &str, seconds: i64) -> String {
        let mut state = self.sso.state.lock().unwrap();
        let client = Client {
            secret: CLIENT_SECRET.into(),
            scopes: vec!["sso:account:access".into()],
            redirects: true,
        };
        state.clients.insert("lab-client".into(), client);
        let grant = Grant::new(person, "lab-client");
        let file = json!({
            "startUrl": SSO_START_URL,
            "region": "eu-west-1",
            "accessToken": state.access_token(&grant, seconds),
            "expiresAt": time_in(seconds),
            "clientId": "lab-client",
            "clientSecret": CLIENT_SECRET,
            "registrationExpiresAt": time_in(86_400),
            "refreshToken": state.refresh_token(grant),
        });
        let hash = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, session.as_bytes()));
        let name = format!(".aws/sso/cache/{hash}.json");
        self.write(&name, file.to_string());
        name
    }

    /// Writes the token file of `aws login` for `person`'s ARN, and returns its name.
    pub fn aws_login(&self, person: &str, seconds: i64) -> String {
        let key = new_key();
        let keys = session(&format!("login {person}"), "console", person, seconds);
        let mut access_token = keys_json(&keys);
        access_token["accountId"] = ACCOUNT.into();
        access_token["expiresAt"] = time_in(seconds).into();
        let grant = Grant {
            key: key.public_key_raw().to_vec(),
            ..Grant::new(person, console::SAME_DEVICE)
        };
        let file = json!({
            "accessToken": access_token,
            "tokenType": "aws_sigv4",
            "clientId": console::SAME_DEVICE,
            "refreshToken": self.sso.state.lock().unwrap().refresh_token(grant),
            "idToken": console::id_token(person),
            "dpopKey": sec1_pem(&key),
        });
        let hash = hex::encode(digest(&SHA256, super::user(person).arn.as_bytes()));
        let name = format!(".aws/login/cache/{hash}.json");
        self.write(&name, file.to_string());
        name
    }
}

fn keys_json(keys: &Principal) -> Value {
    json!({"accessKeyId": keys.key_id, "secretAccessKey": keys.secret, "sessionToken": keys.session_token})
}

fn is_callback(uri: &str) -> bool {
    let rest = uri.strip_prefix("http://127.0.0.1:");
    let port = rest.and_then(|rest| rest.strip_suffix("/oauth/callback"));
    port.is_some_and(|port| port.parse::<u16>().is_ok())
}

impl State {
    fn access_token(&mut self, grant: &Grant, seconds: i64) -> String {
        let token = format!("marker-sso-{}", random_word(24));
        self.access_tokens
            .insert(token.clone(), (grant.clone(), crate::now() + seconds));
        token
    }

    fn refresh_token(&mut self, grant: Grant) -> String {
        let token = format!("marker-refresh-{}", random_word(24));
        self.refresh_tokens.insert(token.clone(), grant);
        token
    }

    /// The query that answers an authorization request. `None` if the request is invalid.
    fn ask_the_person(&mut self, request: &Request) -> Option<String> {
        request.param("response_type").filter(|it| it == "code")?;
        request
            .param("code_challenge")
            .filter(|it| it.len() == 43)?;
        let state = request.param("state").filter(|it| it.len() >= 16)?;
        self.sign_ins += 1;
        let Some(person) = self.at_the_browser.clone().filter(|_| !self.declines) else {
            return Some(format!("error=access_denied&state={state}"));
        };
        let code = format!("marker-code-{}", random_word(16));
        self.codes.insert(code.clone(), (person, request.clone()));
        Some(format!("code={code}&state={state}"))
    }

    /// Who approved the code in a token request, which must match the authorization request.
    fn redeem_code(&mut self, body: &Value) -> Option<String> {
        let (person, asked) = self.codes.remove(body["code"].as_str()?)?;
        let verifier = body["codeVerifier"].as_str()?;
        let matches = (43..=128).contains(&verifier.len())
            && jwt::encode(digest(&SHA256, verifier.as_bytes()))
                == asked.param("code_challenge")?
            && body["clientId"] == asked.param("client_id")?
            && body["redirectUri"] == asked.param("redirect_uri")?;
        matches.then_some(person)
    }
}
