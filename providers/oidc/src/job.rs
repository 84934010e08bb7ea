//! The token that a CI service gives a job.

use std::fmt;

use kubecred_core::cache::{Fetched, Key, KeyBuilder};
use kubecred_core::http::{self, Method, Reach, Service, Url};
use kubecred_core::{Context, Error, Identity, Result, Secret, Timestamp, Token, jwt, text};
use serde::Deserialize;
use serde_json::Value;

use crate::{JobToken, PROVIDER};

const GITHUB: Service = Service::new("GitHub's OIDC endpoint", Reach::Remote);
const GITHUB_URL: &str = "ACTIONS_ID_TOKEN_REQUEST_URL";
const GITHUB_TOKEN: &str = "ACTIONS_ID_TOKEN_REQUEST_TOKEN";
const GITHUB_HINT: &str = "run this in a GitHub Actions job with the permission `id-token: write`";

pub(crate) enum Job {
    GitHub {
        url: Url,
        request_token: Secret,
        audience: String,
    },
    Given(Secret),
}

impl Job {
    pub(crate) fn resolve(cx: &Context, token: &JobToken) -> Result<Self> {
        match token {
            JobToken::GitHub { audience } => Self::github(cx, audience),
            JobToken::Given { source, audience } => {
                let token = source.read(cx, "the token")?;
                audience
                    .iter()
                    .try_for_each(|it| check_audience(&token, it))?;
                Ok(Self::Given(token))
            }
        }
    }

    /// A provider may exchange any kind of token, but a cluster takes only a JWT.
    pub(crate) fn resolve_for_a_cluster(cx: &Context, token: &JobToken) -> Result<Self> {
        let job = Self::resolve(cx, token)?;
        if matches!(&job, Self::Given(token) if !is_a_bare_jwt(token) || job.expires_at().is_none())
        {
            return Err(Error::unusable(
                "the token is not a JWT with an expiry, or has other text around it",
                "give the job's ID token alone, such as a variable from GitLab's `id_tokens`",
            ));
        }
        Ok(job)
    }

    fn github(cx: &Context, audience: &str) -> Result<Self> {
        let unset = |name| Error::unusable(format!("{name} is not set"), GITHUB_HINT);
        let address = cx.env.get(GITHUB_URL)?.ok_or_else(|| unset(GITHUB_URL))?;
        let mut url = http::parse_url(GITHUB_URL, address)?;
        let query = url.query_pairs().into_owned();
        let query: Vec<_> = query.filter(|(name, _)| name != "audience").collect();
        (url.query_pairs_mut().clear().extend_pairs(query)).append_pair("audience", audience);
        Ok(Self::GitHub {
            url,
            request_token: (cx.env.secret(GITHUB_TOKEN)?).ok_or_else(|| unset(GITHUB_TOKEN))?,
            audience: audience.to_owned(),
        })
    }

    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        match self {
            Self::GitHub {
                url, request_token, ..
            } => (key.with("github", url.as_str())).with_secret("request token", request_token),
            Self::Given(token) => key.with_secret("job token", token),
        }
    }

    /// When no more tokens can be had, if that is known.
    pub(crate) fn expires_at(&self) -> Option<Timestamp> {
        match self {
            Self::GitHub { .. } => None,
            Self::Given(token) => jwt::expiry(token),
        }
    }

    pub(crate) fn check_is_current(&self, cx: &Context) -> Result<()> {
        match self.expires_at().filter(|end| *end <= cx.now()) {
            None => Ok(()),
            Some(end) => Err(Error::unusable(
                format!("the token expired at {end}"),
                "provide a new one; GitLab's lasts as long as the job's timeout, or else 5 minutes",
            )),
        }
    }

    pub(crate) fn fetch(&self, cx: &Context) -> Result<Secret> {
        match self {
            Self::Given(token) => self.check_is_current(cx).map(|()| token.clone()),
            Self::GitHub {
                url, request_token, ..
            } => ask_github(cx, url, request_token),
        }
    }

    fn fetch_with_expiry(&self, cx: &Context) -> Result<Token> {
        let value = self.fetch(cx)?;
        let expires_at = jwt::expiry(&value).filter(|end| *end > cx.now());
        let expires_at = expires_at.ok_or_else(|| GITHUB.bad_reply("it has no current token"))?;
        Ok(Token { value, expires_at })
    }
}

fn ask_github(cx: &Context, url: &Url, request_token: &Secret) -> Result<Secret> {
    #[derive(Deserialize)]
    struct Reply {
        value: Secret,
    }

    let bearer = format!("Bearer {}", request_token.expose()).into();
    let request = http::request(Method::GET, url, &[("authorization", &bearer)], Vec::new())?;
    let reply = cx.retry(|| cx.send(&GITHUB, request.clone()))?;
    if !reply.status().is_success() {
        let message = format!("{} answered {}", GITHUB.name, reply.status());
        return Err(Error::refused(message, GITHUB_HINT));
    }
    let reply: Reply = text::parse_json(reply.body()).map_err(|it| GITHUB.bad_reply(&it))?;
    Ok(reply.value)
}

/// Claims can also be read from a token in quotes, in JSON or after `Bearer`.
fn is_a_bare_jwt(token: &Secret) -> bool {
    (token.expose().bytes()).all(|it| it.is_ascii_alphanumeric() || b"-_.=".contains(&it))
}

fn check_audience(token: &Secret, wanted: &str) -> Result<()> {
    let audience = jwt::claims(token).and_then(|claims| claims.get("aud").cloned());
    let audience = audience.unwrap_or_default();
    let mut all = audience.as_array().into_iter().flatten().chain([&audience]);
    if all.any(|it| it == wanted) {
        return Ok(());
    }
    Err(Error::unusable(
        format!("the token's audience is {audience}, and not {wanted}"),
        "set the audience where the token is made, such as `aud` in GitLab's `id_tokens`",
    ))
}

/// The cluster checks the signature. kubecred is not told whose it should be.
impl Identity for Job {
    fn token(&self, cx: &Context) -> Result<Token> {
        let token = if let Self::Given(_) = self {
            self.fetch_with_expiry(cx)
        } else {
            let key = self.add_to(Key::of(PROVIDER, "job")).describing(self);
            cx.cached_token(&key.short_lived(), |cx| {
                self.fetch_with_expiry(cx).map(Fetched::Store)
            })
        };
        Ok(token?.with_safety_margin(cx.now()))
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let claims = match self {
            Self::GitHub { audience, .. } => {
                return write!(f, "this GitHub Actions job, for the audience {audience}");
            }
            Self::Given(token) => jwt::claims(token).unwrap_or_default(),
        };
        match ["sub", "iss"].map(|name| claims.get(name).and_then(Value::as_str)) {
            [Some(subject), Some(issuer)] => write!(f, "{subject} of {issuer}"),
            _ => f.write_str("the holder of the given token"),
        }
    }
}
