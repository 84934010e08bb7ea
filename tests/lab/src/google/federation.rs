//! Google's Security Token Service, with one pool that trusts the lab's CI issuer and its AWS.

use serde_json::{Value, json};
use url::Url;

use super::grants::is_a_scope;
use super::{granted, oauth_error};
use crate::aws;
use crate::jwt::{self, Jwt};
use crate::server::{Request, Response};

pub const AUDIENCE: &str =
    "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/lab/providers/ci";
/// What the issuer's URL wants as a bearer token.
pub const JOB_TOKEN: &str = "marker-google-job-token";
pub(super) const JWT_TYPE: &str = "urn:ietf:params:oauth:token-type:jwt";
pub(super) const AWS_TYPE: &str = "urn:ietf:params:aws:token-type:aws4_request";

/// A token from the CI issuer. The pool trusts subjects that start with `trusted`.
pub fn subject_token(subject: &str) -> String {
    let (exp, id) = (crate::now() + 600, crate::random_word(8));
    jwt::sign(&json!({"aud": format!("https:{AUDIENCE}"), "sub": subject, "exp": exp, "jti": id}))
}

/// As GitHub Actions answers.
pub(super) fn issue(request: &Request) -> Response {
    match request.bearer() {
        Some(JOB_TOKEN) => Response::json(200, json!({"value": subject_token("trusted-job")})),
        other => Response::text(403, format!("no such job: {other:?}")),
    }
}

pub(super) fn exchange(request: &Request) -> Response {
    let field = |name| request.field(name).unwrap_or_default();
    let (scope, subject) = (field("scope"), field("subject_token"));
    let scopes: Vec<_> = scope.split(' ').collect();
    if field("grant_type") != "urn:ietf:params:oauth:grant-type:token-exchange"
        || field("requested_token_type") != "urn:ietf:params:oauth:token-type:access_token"
        || !scopes.iter().all(|it| is_a_scope(it))
    {
        return oauth_error(400, "invalid_request", "The request is malformed.");
    }
    if field("audience") != AUDIENCE {
        return oauth_error(400, "invalid_target", "The target service is invalid.");
    }
    let name = match field("subject_token_type").as_str() {
        JWT_TYPE => subject_of(&subject),
        AWS_TYPE => aws_caller(&subject),
        _ => None,
    };
    match name {
        Some(name) => granted(&name, &scopes),
        // It quotes the request, so that tests see whether a client masks it.
        None => oauth_error(400, "invalid_grant", &format!("{subject} was rejected.")),
    }
}

fn subject_of(token: &str) -> Option<String> {
    let token = Jwt::parse(token).filter(|it| it.is_ours() && it.is_current())?;
    let subject = token.claims["sub"].as_str()?;
    (token.claims["aud"] == format!("https:{AUDIENCE}") && subject.starts_with("trusted"))
        .then(|| subject.to_owned())
}

/// The real service sends the request on to AWS, whose check this borrows from the lab's STS.
fn aws_caller(token: &str) -> Option<String> {
    let encoded = format!("it={token}");
    let (_, json) = url::form_urlencoded::parse(encoded.as_bytes()).next()?;
    let json: Value = serde_json::from_str(&json)
        .ok()
        .filter(|_| !token.contains('{'))?;
    let url = Url::parse(json["url"].as_str()?).ok()?;
    let header = |it: &Value| {
        Some((
            it["key"].as_str()?.to_lowercase(),
            it["value"].as_str()?.into(),
        ))
    };
    let request = Request {
        method: json["method"].as_str()?.to_owned(),
        path: url.path().to_owned(),
        query: url.query()?.to_owned(),
        headers: json["headers"]
            .as_array()?
            .iter()
            .map(header)
            .collect::<Option<_>>()?,
        body: Vec::new(),
    };
    let authorization = request.header("authorization")?;
    let region = url
        .host_str()?
        .strip_prefix("sts.")?
        .strip_suffix(".amazonaws.com")?;
    let is_for_the_pool = request.method == "POST"
        && request.param("Action")? == "GetCallerIdentity"
        && request.header("host") == url.host_str()
        && request.header("x-goog-cloud-target-resource") == Some(AUDIENCE)
        && authorization.contains("x-goog-cloud-target-resource")
        && authorization.contains(&format!("/{region}/sts/"));
    let caller = aws::caller(&request, "sts")
        .ok()
        .filter(|_| is_for_the_pool)?;
    Some(format!("aws:{} in {region}", caller.lineage))
}
