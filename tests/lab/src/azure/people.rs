//! The grants in which a person signs in. Everyone at `lab.test` exists; `mfa@` needs a second factor.

use std::collections::HashMap;

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::entra::{Refusal, TenantRequest};
use super::{AKS_CLIENT, Entra, OWN_CLIENT, secret_of};
use crate::server::Response;
use crate::{jwt, random_word};

#[derive(Default)]
pub(super) struct People {
    /// Who is at the browser, and approves what they are shown. With nobody, a flow stays pending.
    at_the_browser: Option<String>,
    declines: bool,
    device_codes: HashMap<String, Pending>,
    codes: HashMap<String, Pending>,
    /// The owner and tenant of each refresh token. Unlike in Entra, each works only once.
    refresh_tokens: HashMap<String, (String, String)>,
    sign_ins: usize,
}

#[derive(Clone, Default)]
struct Pending {
    audience: String,
    scope: String,
    redirect: Option<String>,
    challenge: Option<String>,
}

impl Entra {
    pub fn approve_as(&self, person: &str) {
        self.state().people.at_the_browser = Some(person.to_owned());
    }

    pub fn decline(&self) {
        self.state().people.declines = true;
    }

    pub fn revoke_sign_ins(&self) {
        self.state().people.refresh_tokens.clear();
    }

    /// How many device or browser sign-ins were begun.
    pub fn sign_ins(&self) -> usize {
        self.state().people.sign_ins
    }
}

fn public_client(ask: &TenantRequest) -> Result<(), Refusal> {
    if [AKS_CLIENT, OWN_CLIENT].contains(&ask.client.as_str()) {
        Ok(())
    } else {
        Err(("invalid_client", 7_000_218))
    }
}

impl People {
    pub(super) fn start_device_flow(&mut self, ask: &TenantRequest) -> Result<Response, Refusal> {
        let pending = Pending {
            audience: ask.audience()?,
            scope: ask.scope(),
            ..Pending::default()
        };
        let code = format!("marker-device-{}", random_word(16));
        self.device_codes.insert(code.clone(), pending);
        self.sign_ins += 1;
        let mut reply = json!({
            "device_code": code,
            "user_code": "LABC0DE",
            "message": "To sign in, open https://lab.test/device and enter the code LABC0DE.",
        });
        let (address, number): (_, fn(i64) -> Value) = match ask.is_v1 {
            true => ("verification_url", |number| number.to_string().into()),
            false => ("verification_uri", Value::from),
        };
        reply[address] = "https://lab.test/device".into();
        reply["expires_in"] = number(900);
        reply["interval"] = number(1);
        Ok(Response::json(200, reply))
    }

    pub(super) fn authorize(&mut self, ask: &TenantRequest) -> Result<Response, Refusal> {
        let param = |name| ask.request.param(name).ok_or(("invalid_request", 900_144));
        let mut redirect =
            url::Url::parse(&param("redirect_uri")?).map_err(|_| ("invalid_request", 50_011))?;
        if redirect.scheme() != "http"
            || redirect.host_str() != Some("localhost")
            || redirect.path() != "/"
        {
            return Err(("invalid_request", 50_011));
        }
        if param("response_type")? != "code" || param("code_challenge_method")? != "S256" {
            return Err(("invalid_request", 501_491));
        }
        let code = format!("marker-code-{}", random_word(16));
        self.codes.insert(
            code.clone(),
            Pending {
                audience: ask.audience()?,
                scope: ask.scope(),
                redirect: Some(param("redirect_uri")?),
                challenge: Some(param("code_challenge")?),
            },
        );
        self.sign_ins += 1;
        let outcome = if self.declines {
            ("error", "access_denied")
        } else {
            ("code", code.as_str())
        };
        redirect
            .query_pairs_mut()
            .extend_pairs([outcome, ("state", &param("state")?)]);
        Ok(Response::text(302, "").with("location", redirect.as_str()))
    }

    /// The person, the audience, and what the reply holds besides the access token.
    pub(super) fn grant(
        &mut self,
        ask: &TenantRequest,
    ) -> Result<(String, String, Value), Refusal> {
        public_client(ask)?;
        let field = |name| ask.request.field(name).ok_or(("invalid_request", 900_144));
        let as_asked = || {
            Ok(Pending {
                audience: ask.audience()?,
                scope: ask.scope(),
                ..Pending::default()
            })
        };
        let (person, pending) = match field("grant_type")?.as_str() {
            "device_code" | "urn:ietf:params:oauth:grant-type:device_code" => {
                let code = field(if ask.is_v1 { "code" } else { "device_code" })?;
                if self.declines {
                    return Err(("authorization_declined", 70_000));
                }
                let person = self
                    .at_the_browser
                    .clone()
                    .ok_or(("authorization_pending", 70_016))?;
                (
                    person,
                    self.device_codes
                        .remove(&code)
                        .ok_or(("bad_verification_code", 70_018))?,
                )
            }
            "authorization_code" => {
                let pending = self
                    .codes
                    .remove(&field("code")?)
                    .ok_or(("invalid_grant", 54_005))?;
                let verifier = field("code_verifier")?;
                let challenge = jwt::encode(digest(&SHA256, verifier.as_bytes()));
                if verifier.len() < 43
                    || pending.challenge != Some(challenge)
                    || pending.redirect != Some(field("redirect_uri")?)
                {
                    return Err(("invalid_grant", 501_481));
                }
                (
                    self.at_the_browser
                        .clone()
                        .ok_or(("invalid_grant", 50_058))?,
                    pending,
                )
            }
            "password" => match field("username")?.to_lowercase() {
                person if !person.ends_with("@lab.test") => return Err(("invalid_grant", 50_034)),
                person if field("password")? != secret_of(&person) => {
                    return Err(("invalid_grant", 50_126));
                }
                person if person.starts_with("mfa@") => return Err(("invalid_grant", 50_076)),
                person => (person, as_asked()?),
            },
            "refresh_token" => {
                let pending = as_asked()?;
                let holder = self.refresh_tokens.remove(&field("refresh_token")?);
                (
                    holder
                        .filter(|(_, tenant)| tenant == ask.tenant)
                        .ok_or(("invalid_grant", 50_173))?
                        .0,
                    pending,
                )
            }
            _ => return Err(("unsupported_grant_type", 70_003)),
        };
        let extras = self.extras(ask, &person, &pending.scope);
        Ok((person, pending.audience, extras))
    }

    fn extras(&mut self, ask: &TenantRequest, person: &str, scope: &str) -> Value {
        let wants = |word| ask.is_v1 || scope.split(' ').any(|it| it == word);
        let object_id = hex::encode(&digest(&SHA256, person.as_bytes()).as_ref()[..16]);
        let mut reply = json!({"client_info": jwt::encode(json!({"uid": object_id, "utid": ask.tenant}).to_string())});
        if wants("offline_access") {
            let token = format!("marker-refresh-{}", random_word(24));
            self.refresh_tokens
                .insert(token.clone(), (person.to_owned(), ask.tenant.to_owned()));
            reply["refresh_token"] = token.into();
        }
        if wants("openid") {
            let name_claim = if ask.is_v1 {
                "upn"
            } else {
                "preferred_username"
            };
            let claims = json!({"aud": ask.client, "tid": ask.tenant, "oid": object_id, "sub": object_id, name_claim: person});
            reply["id_token"] = jwt::sign(&claims).into();
        }
        reply
    }
}
