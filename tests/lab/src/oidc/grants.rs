//! The provider's endpoints (RFC 6749, 7009, 7636, 8628 and 8693).

use std::collections::HashSet;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::{ANY_PORT, CLIENT, CONFIDENTIAL, FORM_ONLY, SECRET, State, overlaid, password_of};
use crate::jwt::{Jwt, encode};
use crate::server::{Request, Response};
use crate::{MARKER, now, random_word};

const REDIRECTS: [&str; 3] = [
    "http://localhost:8000",
    "http://localhost:18000",
    OUT_OF_BAND,
];
const OUT_OF_BAND: &str = "urn:ietf:wg:oauth:2.0:oob";
const TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:";

/// An error code and its description.
type Refusal = (&'static str, &'static str);

/// What a client may have tokens for.
#[derive(Clone, Default)]
pub(super) struct Approval {
    client: String,
    /// Empty while a device code waits.
    person: String,
    scope: String,
    is_offline: bool,
    nonce: Option<String>,
    challenge: Option<String>,
    redirect: Option<String>,
    last_poll: Option<Instant>,
}

/// A sign-in's refresh tokens. To use a spent one revokes them all.
pub(super) struct Family {
    approval: Approval,
    current: String,
    pub(super) spent: Vec<(String, Instant)>,
    pub(super) is_revoked: bool,
}

impl Approval {
    pub(super) fn of(client: &str, person: &str, scope: &str) -> Self {
        Self {
            client: client.into(),
            person: person.into(),
            scope: scope.into(),
            is_offline: has(scope, "offline_access"),
            ..Self::default()
        }
    }

    fn check_verifier(&self, request: &Request) -> Result<(), Refusal> {
        let verifier = request.field("code_verifier");
        let is_well_formed = verifier.iter().all(|it| (43..=128).contains(&it.len()));
        let hash =
            verifier.map(|it| encode(ring::digest::digest(&ring::digest::SHA256, it.as_bytes())));
        require(
            is_well_formed && hash == self.challenge,
            ("invalid_grant", "PKCE failed"),
        )
    }
}

fn has(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

fn require(condition: bool, refusal: Refusal) -> Result<(), Refusal> {
    condition.then_some(()).ok_or(refusal)
}

fn new_secret() -> String {
    format!("{MARKER}{}", random_word(24))
}

fn check_no_repeats(encoded: &[u8]) -> Result<(), Refusal> {
    let mut names = HashSet::new();
    let are_distinct = form_urlencoded::parse(encoded).all(|(name, _)| names.insert(name));
    require(are_distinct, ("invalid_request", "a parameter is repeated"))
}

/// The client that has proved who it is.
fn authenticate(request: &Request) -> Result<String, Refusal> {
    check_no_repeats(&request.body)?;
    let basic = request.header("authorization").and_then(|header| {
        let pair = String::from_utf8(STANDARD.decode(header.strip_prefix("Basic ")?).ok()?).ok()?;
        let decoded = |part: &str| {
            Some(
                form_urlencoded::parse(part.as_bytes())
                    .next()?
                    .0
                    .into_owned(),
            )
        };
        let (id, secret) = pair.split_once(':')?;
        decoded(id).zip(decoded(secret))
    });
    let (id, secret) = (request.field("client_id"), request.field("client_secret"));
    let client = match (basic, id.as_deref(), secret.as_deref()) {
        (Some(_), _, Some(_)) => return Err(("invalid_request", "two client authentications")),
        (Some((id, secret)), ..) if id == CONFIDENTIAL && secret == SECRET => CONFIDENTIAL,
        (None, Some(FORM_ONLY), Some(SECRET)) => FORM_ONLY,
        (None, Some(CLIENT), None) => CLIENT,
        _ => return Err(("invalid_client", "client authentication failed")),
    };
    Ok(client.to_owned())
}

fn is_registered(redirect: &str) -> bool {
    let port = Url::parse(redirect).ok().and_then(|url| url.port());
    let without_port = port.map(|port| redirect.replacen(&format!(":{port}"), "", 1));
    REDIRECTS.contains(&redirect) || without_port.as_deref() == Some(ANY_PORT)
}

impl State {
    fn check_scope(&self, scope: Option<String>) -> Result<String, Refusal> {
        let scope = scope.unwrap_or_default();
        let is_known = scope.split(' ').all(|it| self.scopes().contains(&it));
        require(
            is_known && has(&scope, "openid"),
            ("invalid_scope", "unknown scope"),
        )?;
        Ok(scope)
    }

    /// It demands PKCE unless its discovery document has been made to deny knowing it.
    fn challenge(
        &self,
        is_needed: bool,
        get: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<String>, Refusal> {
        match (
            get("code_challenge"),
            get("code_challenge_method").as_deref(),
        ) {
            (Some(challenge), Some("S256")) => Ok(Some(challenge)),
            (None, None) if !is_needed => Ok(None),
            _ => Err((
                "invalid_request",
                "Missing parameter: code_challenge_method",
            )),
        }
    }

    pub(super) fn authorize(&mut self, issuer: &str, request: &Request) -> Response {
        let param = |name| request.param(name).unwrap_or_default();
        let redirect = param("redirect_uri");
        if ![CLIENT, CONFIDENTIAL, FORM_ONLY].contains(&&*param("client_id"))
            || !is_registered(&redirect)
        {
            return Response::text(400, "unknown client or redirect_uri");
        }
        let (name, value) = match self.approve(request) {
            Ok(code) if redirect == OUT_OF_BAND => return Response::text(200, code),
            Ok(code) => ("code", code),
            Err((error, _)) => ("error", error.to_owned()),
        };
        let mut url = Url::parse(&redirect).unwrap();
        (url.query_pairs_mut()).extend_pairs([
            (name, &*value),
            ("state", &param("state")),
            ("iss", issuer),
        ]);
        Response::text(302, "").with("location", url.as_str())
    }

    fn approve(&mut self, request: &Request) -> Result<String, Refusal> {
        let param = |name| request.param(name).unwrap_or_default();
        check_no_repeats(request.query.as_bytes())?;
        require(
            param("response_type") == "code",
            ("unsupported_response_type", ""),
        )?;
        let person = self.behaviour.person.ok_or(("access_denied", ""))?;
        let scope = self.check_scope(request.param("scope"))?;
        let lists_pkce = self
            .discovery("")
            .get("code_challenge_methods_supported")
            .is_some();
        let mut approval = Approval {
            challenge: self.challenge(lists_pkce, |name| request.param(name))?,
            nonce: request.param("nonce"),
            redirect: request.param("redirect_uri"),
            ..Approval::of(&param("client_id"), person, &scope)
        };
        approval.is_offline |= self.behaviour.is_google && param("access_type") == "offline";
        let code = new_secret();
        self.approvals.insert(code.clone(), approval);
        Ok(code)
    }

    pub(super) fn authorize_device(
        &mut self,
        issuer: &str,
        request: &Request,
    ) -> Result<Value, Refusal> {
        let client = if self.behaviour.is_dex {
            let has_its_secret = |id: &String| {
                id == CLIENT || request.field("client_secret").as_deref() == Some(SECRET)
            };
            // Without a client, no poll can succeed.
            (request.field("client_id").filter(has_its_secret)).unwrap_or_default()
        } else {
            authenticate(request)?
        };
        let approval = Approval {
            challenge: self
                .challenge(self.behaviour.device_needs_pkce, |name| request.field(name))?,
            last_poll: Some(Instant::now()),
            ..Approval::of(&client, "", &self.check_scope(request.field("scope"))?)
        };
        let code = new_secret();
        self.approvals.insert(code.clone(), approval);
        Ok(json!({
            "device_code": code,
            "user_code": "LABC0DE",
            "verification_uri": format!("{issuer}/activate"),
            "verification_uri_complete": format!("{issuer}/activate?code=LABC0DE"),
            "expires_in": 600,
            "interval": 1,
        }))
    }

    pub(super) fn token(&mut self, issuer: &str, request: &Request) -> Result<Value, Refusal> {
        let client = authenticate(request)?;
        let field = |name| request.field(name).unwrap_or_default();
        let approval = match field("grant_type").as_str() {
            "authorization_code" => {
                let approval = self.approvals.remove(&field("code"));
                let approval = approval.ok_or(("invalid_grant", "the code is unknown or used"))?;
                let is_same = approval.redirect == request.field("redirect_uri");
                require(is_same, ("invalid_grant", "another redirect_uri"))?;
                approval.check_verifier(request)?;
                approval
            }
            "urn:ietf:params:oauth:grant-type:device_code" => self.poll(request)?,
            "password" => {
                let (user, scope) = (field("username"), self.check_scope(request.field("scope"))?);
                let is_right = field("password") == password_of(&user);
                let error = if self.behaviour.is_dex {
                    "access_denied"
                } else {
                    "invalid_grant"
                };
                require(is_right, (error, "Invalid user credentials"))?;
                Approval::of(&client, &user, &scope)
            }
            "client_credentials" if client != CLIENT => {
                Approval::of(&client, &client, &field("scope"))
            }
            "refresh_token" => return self.refresh(issuer, &client, request),
            "urn:ietf:params:oauth:grant-type:token-exchange" => {
                return self.exchange(issuer, &client, request);
            }
            _ => return Err(("unauthorized_client", "this client may not use that grant")),
        };
        require(
            approval.client == client,
            ("invalid_grant", "another client's"),
        )?;
        Ok(self.issue(issuer, &approval))
    }

    fn poll(&mut self, request: &Request) -> Result<Approval, Refusal> {
        let code = request.field("device_code").unwrap_or_default();
        let waiting = self.approvals.get_mut(&code).ok_or(("expired_token", ""))?;
        let last = waiting.last_poll.replace(Instant::now());
        require(
            last.is_some_and(|it| it.elapsed() >= Duration::from_secs(1)),
            ("slow_down", ""),
        )?;
        waiting.check_verifier(request)?;
        waiting.person = self
            .behaviour
            .person
            .ok_or(("authorization_pending", ""))?
            .into();
        Ok(self.approvals.remove(&code).unwrap())
    }

    fn refresh(&mut self, issuer: &str, client: &str, request: &Request) -> Result<Value, Refusal> {
        let token = request.field("refresh_token").unwrap_or_default();
        let dead = (
            self.behaviour.spent_token_error,
            "the refresh token is not active",
        );
        let spent_at = |family: &Family| {
            family
                .spent
                .iter()
                .find(|(it, _)| *it == token)
                .map(|it| it.1)
        };
        let mut families = self
            .families
            .iter_mut()
            .filter(|it| it.approval.client == client);
        let family = families
            .find(|it| it.current == token || spent_at(it).is_some())
            .ok_or(dead)?;
        if let Some(time) = spent_at(family) {
            self.reuses += 1;
            family.is_revoked |= time.elapsed() >= self.behaviour.grace;
        }
        require(!family.is_revoked, dead)?;
        let scope = request.field("scope").unwrap_or_default();
        let is_within = scope
            .split_whitespace()
            .all(|it| has(&family.approval.scope, it));
        require(is_within, ("invalid_scope", "wider than the sign-in's"))?;
        // Google does not replace refresh tokens.
        let successor = (!self.behaviour.is_google).then(new_secret);
        if let Some(successor) = &successor {
            let spent = std::mem::replace(&mut family.current, successor.clone());
            family.spent.push((spent, Instant::now()));
        }
        let approval = family.approval.clone();
        Ok(self.reply(issuer, &approval, successor))
    }

    /// As Dex does it.
    fn exchange(&self, issuer: &str, client: &str, request: &Request) -> Result<Value, Refusal> {
        let field = |name| request.field(name).unwrap_or_default();
        let kind = |name| field(name).strip_prefix(TOKEN_TYPE).map(str::to_owned);
        require(
            field("connector_id") == "ci",
            ("invalid_request", "Requested connector does not exist"),
        )?;
        require(
            kind("subject_token_type").as_deref() == Some("id_token"),
            ("invalid_request", "Invalid subject_token_type"),
        )?;
        let subject = Jwt::parse(&field("subject_token"))
            .filter(|it| it.is_ours() && it.is_current() && it.claims["aud"] == "broker")
            .ok_or(("access_denied", "the subject token is not trusted"))?;
        let scope = self.check_scope(request.field("scope"))?;
        let reply = self.reply(
            issuer,
            &Approval::of(client, subject.claims["sub"].as_str().unwrap(), &scope),
            None,
        );
        let wanted = kind("requested_token_type").unwrap_or("access_token".into());
        Ok(json!({
            "access_token": reply[&wanted],
            "issued_token_type": format!("{TOKEN_TYPE}{wanted}"),
            "token_type": "N_A",
            "expires_in": reply["expires_in"],
        }))
    }

    pub(super) fn revoke(&mut self, request: &Request) -> Result<(), Refusal> {
        let (client, token) = (authenticate(request)?, request.field("token"));
        for family in &mut self.families {
            family.is_revoked |=
                family.approval.client == client && Some(&family.current) == token.as_ref();
        }
        Ok(())
    }

    pub(super) fn issue(&mut self, issuer: &str, approval: &Approval) -> Value {
        let refresh_token = approval.is_offline.then(new_secret);
        self.families
            .extend(refresh_token.clone().map(|current| Family {
                approval: Approval {
                    nonce: None,
                    ..approval.clone()
                },
                current,
                spent: Vec::new(),
                is_revoked: false,
            }));
        self.reply(issuer, approval, refresh_token)
    }

    fn reply(&self, issuer: &str, approval: &Approval, refresh_token: Option<String>) -> Value {
        let Approval { person, scope, .. } = approval;
        let lifetime = self.behaviour.lifetime;
        let token = |audience: &str, nonce: &Option<String>| {
            let claims = json!({
                "iss": issuer,
                "sub": person,
                "aud": audience,
                "iat": now(),
                "exp": now() + lifetime,
                "jti": random_word(8),
                "nonce": nonce,
                "email": has(scope, "email").then(|| format!("{person}@lab.test")),
                "email_verified": has(scope, "email").then_some(true),
                "groups": has(scope, "groups").then_some(["platform"]),
            });
            (self.keys).sign(
                self.behaviour.signing,
                &overlaid(claims, &self.behaviour.claims),
            )
        };
        let reply = json!({
            "token_type": "Bearer",
            "expires_in": lifetime,
            "access_token": token("account", &None),
            "id_token": has(scope, "openid").then(|| token(&approval.client, &approval.nonce)),
            "refresh_token": refresh_token,
        });
        overlaid(reply, &self.behaviour.reply)
    }
}
