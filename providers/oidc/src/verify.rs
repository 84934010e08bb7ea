//! Checking the tokens in a provider's reply.

use std::time::Duration;

use jsonwebtoken::errors::ErrorKind as Invalid;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, Validation};
use kubecred_core::{Context, Error, Expiring, Result, Secret, Timestamp, Token, after, jwt};
use kubecred_oauth::{Number, TokenResponse};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::discovery::Endpoint;
use crate::session::Session;
use crate::{TokenKind, signature};

/// How far ahead of this computer's clock a provider's may be.
const CLOCK_SKEW: Duration = Duration::from_mins(5);
/// For an opaque access token whose reply gives no `expires_in`.
const ASSUMED_LIFETIME: Duration = Duration::from_mins(5);
/// The claims that can name an account, best first.
const NAME_CLAIMS: [&str; 4] = ["email", "preferred_username", "upn", "sub"];

/// Who a token is for.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Account {
    pub(crate) subject: String,
    /// Best first. The subject is among them.
    pub(crate) names: Vec<String>,
}

/// A reply that has passed every check.
pub(crate) struct Verified {
    /// `None` if the only token is an opaque one.
    pub(crate) account: Option<Account>,
    pub(crate) id_token: Option<Token>,
    /// Only if it was asked for.
    pub(crate) access_token: Option<Token>,
}

#[derive(Deserialize)]
struct KeySet {
    /// Not `Jwk`, so that one key of an unknown kind does not spoil the rest.
    keys: Vec<Value>,
}

/// What a token must say, beside its issuer and its time.
#[derive(Clone, Copy)]
enum Expected<'a> {
    IdToken {
        nonce: Option<&'a str>,
    },
    /// Its audience is the cluster's business.
    AccessToken,
}

impl Account {
    pub(crate) fn named_in(claims: &Value) -> Option<Self> {
        let text = |name: &str| Some(claims.get(name)?.as_str()?.to_owned());
        Some(Self {
            subject: text("sub").filter(|it| !it.is_empty())?,
            names: NAME_CLAIMS.into_iter().filter_map(text).collect(),
        })
    }

    pub(crate) fn name(&self) -> &str {
        self.names.first().unwrap_or(&self.subject)
    }

    /// A subject is case-sensitive, but people write their names in any case.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let mut others = self.names.iter().filter(|it| **it != self.subject);
        self.subject == name || others.any(|it| it.eq_ignore_ascii_case(name))
    }
}

impl Verified {
    pub(crate) fn token(&self, kind: TokenKind) -> Result<Token> {
        let token = match kind {
            TokenKind::Id => &self.id_token,
            TokenKind::Access | TokenKind::UnverifiedAccess => &self.access_token,
        };
        token.clone().ok_or_else(|| {
            Error::refused(
                "the provider's reply has no ID token",
                "allow the scope openid for the client, or send the access token instead",
            )
        })
    }
}

impl Session<'_> {
    /// The keys are fetched for each reply, so a rotated key is always known.
    pub(crate) fn verify(
        &self,
        cx: &Context,
        reply: &TokenResponse,
        nonce: Option<&str>,
    ) -> Result<Verified> {
        let (kind, access) = (self.client.settings.token, reply.access());
        let id_token = (reply.id_token.as_ref()).filter(|it| !it.expose().is_empty());
        let checks_access = kind == TokenKind::Access && jwt::claims(&access).is_some();
        let keys = if id_token.is_some() || checks_access {
            self.keys(cx)?
        } else {
            Vec::new()
        };
        let check = |token, expected| self.check(cx, &keys, token, expected);
        let id = (id_token.map(|it| check(it, Expected::IdToken { nonce }))).transpose()?;
        let checked = (checks_access.then(|| check(&access, Expected::AccessToken))).transpose()?;
        let lifetime = reply.expires_in.as_ref().and_then(Number::as_duration);
        let access_ends = jwt::expiry(&access)
            .unwrap_or_else(|| after(cx.now(), lifetime.unwrap_or(ASSUMED_LIFETIME)));
        Ok(Verified {
            account: (id.as_ref().or(checked.as_ref())).and_then(|it| Account::named_in(&it.value)),
            id_token: id
                .zip(id_token)
                .map(|(it, token)| it.map(|_| token.clone())),
            access_token: (kind != TokenKind::Id).then_some(Token {
                value: access,
                expires_at: access_ends,
            }),
        })
    }

    fn keys(&self, cx: &Context) -> Result<Vec<Jwk>> {
        let set: KeySet = (self.client).get_json(cx, &self.metadata.url(Endpoint::Keys)?)?;
        let keys = (set.keys.into_iter()).filter_map(|key| serde_json::from_value(key).ok());
        let signs = |key: &Jwk| key.common.public_key_use != Some(PublicKeyUse::Encryption);
        Ok(keys.filter(signs).collect())
    }

    /// Returns the token's claims.
    fn check(
        &self,
        cx: &Context,
        keys: &[Jwk],
        token: &Secret,
        expected: Expected,
    ) -> Result<Expiring<Value>> {
        let untrusted = |problem: &str, hint: &str| {
            let issuer = &self.client.settings.issuer;
            let name = match expected {
                Expected::IdToken { .. } => "ID token",
                Expected::AccessToken => "access token",
            };
            Error::refused(format!("the {name} from {issuer} {problem}"), hint)
        };
        let forged = |problem: &str| {
            let hint = "check the client's settings at the provider, and whether something else \
                        answers in its place";
            untrusted(problem, hint)
        };
        let header = jsonwebtoken::decode_header(token.expose()).ok();
        let header = header.filter(|it| {
            it.crit.is_none() && !AlgorithmFamily::Hmac.algorithms().contains(&it.alg)
        });
        let header = header.ok_or_else(|| {
            untrusted(
                "is not signed with RSA, ES256, ES384 or EdDSA",
                "give the client a signing key at the provider; without one, Authentik signs with \
                 the client secret, which no API server takes",
            )
        })?;
        let claims = self.decode(keys, token, &header, expected).map_err(|why| {
            let claim = |name| jwt::claims(token).and_then(|it| it.get(name).cloned());
            let [issuer, audience] = ["iss", "aud"].map(|name| claim(name).unwrap_or_default());
            forged(&match why {
                Invalid::InvalidIssuer => format!("names another issuer, {issuer}"),
                Invalid::InvalidAudience => format!("is for another audience, {audience}"),
                Invalid::MissingRequiredClaim(name) | Invalid::InvalidClaimFormat(name) => {
                    format!("has no valid `{name}` claim")
                }
                _ => "has a signature that none of the provider's keys made".to_owned(),
            })
        })?;
        if let Expected::IdToken { nonce: Some(nonce) } = expected
            && claims.get("nonce").and_then(Value::as_str) != Some(nonce)
        {
            return Err(forged("is for another sign-in: its nonce is wrong"));
        }

        // jsonwebtoken would read the system's clock, and not the one that we are given.
        let time = |name| Timestamp::from_timestamp(claims.get(name)?.as_i64()?, 0);
        let expires_at = time("exp").ok_or_else(|| forged("has no valid `exp` claim"))?;
        let hint = "check this computer's clock, and the provider's";
        if expires_at <= cx.now() {
            return Err(untrusted(&format!("expired at {expires_at}"), hint));
        }
        if let Some(start) = time("nbf").filter(|it| *it > after(cx.now(), CLOCK_SKEW)) {
            return Err(untrusted(&format!("is not valid until {start}"), hint));
        }
        Ok(Expiring {
            value: claims,
            expires_at,
        })
    }

    /// Checks the signature, the issuer and the audience.
    fn decode(
        &self,
        keys: &[Jwk],
        token: &Secret,
        header: &Header,
        expected: Expected,
    ) -> Result<Value, Invalid> {
        let settings = &self.client.settings;
        let mut rules = Validation::new(header.alg);
        rules.validate_exp = false;
        rules.set_issuer(&spellings_of(&settings.issuer));
        if let Expected::IdToken { .. } = expected {
            rules.set_audience(&[&settings.client_id]);
            rules.set_required_spec_claims(&["iss", "sub", "aud"]);
        } else {
            rules.validate_aud = false;
            rules.set_required_spec_claims(&["iss"]);
        }

        signature::install();
        let is_named = |key: &&Jwk| header.kid.is_none() || key.common.key_id == header.kid;
        let candidates = keys.iter().filter(is_named);
        for key in candidates.filter_map(|key| DecodingKey::from_jwk(key).ok()) {
            let decoded = jsonwebtoken::decode::<Value>(token.expose(), &key, &rules);
            match decoded.map_err(jsonwebtoken::errors::Error::into_kind) {
                Err(Invalid::InvalidSignature | Invalid::InvalidAlgorithm) => {}
                // jsonwebtoken also takes a list of issuers.
                Ok(data) if !data.claims.get("iss").is_some_and(Value::is_string) => {
                    return Err(Invalid::InvalidIssuer);
                }
                outcome => return outcome.map(|data| data.claims),
            }
        }
        Err(Invalid::InvalidSignature)
    }
}

/// Google's tokens may leave out the scheme.
fn spellings_of(issuer: &str) -> Vec<&str> {
    let bare = (issuer == "https://accounts.google.com").then_some("accounts.google.com");
    [issuer].into_iter().chain(bare).collect()
}
