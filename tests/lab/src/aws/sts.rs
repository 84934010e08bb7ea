//! A stand-in for STS, and for the one EKS call that `aws eks update-kubeconfig` makes.
//!
//! The roles `deployer`, `auditor` and `powerless` trust anyone, `guarded` wants
//! [`EXTERNAL_ID`], `mfa` wants an unused code that starts with 1, and `pod` a web identity.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::sigv4::{Refusal, Signed};
use super::{ACCOUNT, Principal, role_arn, session};
use crate::jwt::{self, Jwt};
use crate::server::{Request, Response, Server};

pub const EXTERNAL_ID: &str = "tenant-42";
pub const MFA_SERIAL: &str = "arn:aws:iam::111122223333:mfa/phone";

#[derive(Default)]
struct State {
    lifetime: Option<i64>,
    used_codes: Vec<String>,
    cluster: Value,
}

pub struct Sts {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Sts {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

/// A token that the role `pod` accepts.
pub fn web_identity_token(subject: &str, seconds: i64) -> String {
    jwt::sign(&json!({"aud": "sts.amazonaws.com", "sub": subject, "exp": crate::now() + seconds}))
}

impl Sts {
    pub(crate) fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::https(move |request| {
            answer(request, &mut shared.lock().unwrap())
                .unwrap_or_else(|(code, message)| Self::error(code, &message))
        });
        Self { server, state }
    }

    /// Makes sessions last this long, whatever is asked for.
    pub fn set_lifetime(&self, seconds: i64) {
        self.state.lock().unwrap().lifetime = Some(seconds);
    }

    /// What DescribeCluster says of the cluster `lab`.
    pub fn set_cluster(&self, endpoint: &str, ca_base64: &str) {
        self.state.lock().unwrap().cluster = json!({"cluster": {
            "name": super::CLUSTER,
            "arn": format!("arn:aws:eks:eu-west-1:{ACCOUNT}:cluster/{}", super::CLUSTER),
            "status": "ACTIVE",
            "endpoint": endpoint,
            "createdAt": 1_700_000_000,
            "certificateAuthority": {"data": ca_base64},
        }});
    }

    pub fn error(code: &str, message: &str) -> Response {
        let is_forbidden = [
            "AccessDenied",
            "SignatureDoesNotMatch",
            "InvalidClientTokenId",
            "ExpiredToken",
        ]
        .contains(&code);
        let message = message.replace('&', "&amp;").replace('<', "&lt;");
        let xml = format!(
            "<ErrorResponse><Error><Type>Sender</Type><Code>{code}</Code><Message>{message}</Message></Error></ErrorResponse>"
        );
        Response::text(if is_forbidden { 403 } else { 400 }, xml)
    }
}

fn answer(request: &Request, state: &mut State) -> Result<Response, Refusal> {
    if request.path == format!("/clusters/{}", super::CLUSTER) {
        return caller(request, "eks").map(|_| Response::json(200, state.cluster.clone()));
    }
    let action = request.field("Action").unwrap_or_default();
    if request.method != "POST"
        || request.path != "/"
        || request.field("Version").as_deref() != Some("2011-06-15")
    {
        return Err(("InvalidAction", "not a call of this API".into()));
    }
    let result = match action.as_str() {
        "AssumeRole" => assume_role(request, &caller(request, "sts")?, state)?,
        "AssumeRoleWithWebIdentity" => assume_role_with_web_identity(request, state)?,
        "GetCallerIdentity" => {
            let caller = caller(request, "sts")?;
            let (arn, account) = (&caller.arn, caller.account());
            let id = match arn.split('/').nth(2) {
                Some(session_name) => format!("AROAROLE:{session_name}"),
                None => "AIDAUSER".to_owned(),
            };
            format!("<Arn>{arn}</Arn><UserId>{id}</UserId><Account>{account}</Account>")
        }
        _ => return Err(("InvalidAction", action)),
    };
    let xml =
        format!("<{action}Response><{action}Result>{result}</{action}Result></{action}Response>");
    Ok(Response::text(200, xml))
}

/// Who signed a request to `service`, or the code and message of its refusal.
pub fn caller(request: &Request, service: &str) -> Result<Principal, Refusal> {
    let authorization = request
        .header("authorization")
        .and_then(|it| it.strip_prefix("AWS4-HMAC-SHA256 "));
    let authorization = authorization.ok_or(("MissingAuthenticationToken", "unsigned".into()))?;
    let part = |name| {
        authorization
            .split(',')
            .find_map(|part| part.trim().strip_prefix(name))
            .unwrap_or_default()
    };
    let header = |name| (name, request.header(name).unwrap_or_default());
    let signed = Signed {
        method: &request.method,
        path: &request.path,
        query: url::form_urlencoded::parse(request.query.as_bytes())
            .into_owned()
            .collect(),
        headers: part("SignedHeaders=").split(';').map(header).collect(),
        body: &request.body,
        credential: part("Credential="),
        date: request.header("x-amz-date").unwrap_or_default(),
        session_token: request.header("x-amz-security-token"),
        signature: part("Signature="),
    };
    signed.verify(service)
}

fn assume_role(
    request: &Request,
    caller: &Principal,
    state: &mut State,
) -> Result<String, Refusal> {
    let arn = request.field("RoleArn").unwrap_or_default();
    let denied = |why: &str| ("AccessDenied", format!("User: {} {why}: {arn}", caller.arn));
    let role = arn.strip_prefix(&role_arn("")).unwrap_or_default();
    let code = request.field("TokenCode");
    if let Some(code) = &code {
        let is_good = code.len() == 6 && code.starts_with('1') && !state.used_codes.contains(code);
        if !is_good || request.field("SerialNumber").as_deref() != Some(MFA_SERIAL) {
            return Err((
                "AccessDenied",
                "MultiFactorAuthentication failed with invalid MFA one time pass code.".into(),
            ));
        }
        state.used_codes.push(code.clone());
    }
    let is_trusted = match role {
        "deployer" | "auditor" | "powerless" => true,
        "guarded" => request.field("ExternalId").as_deref() == Some(EXTERNAL_ID),
        "mfa" => code.is_some(),
        _ => false,
    };
    if !is_trusted {
        return Err(denied(
            "is not authorized to perform: sts:AssumeRole on resource",
        ));
    }
    let longest = if caller.arn.contains("assumed-role") {
        3600
    } else {
        43_200
    };
    credentials(request, &caller.lineage, role, longest, state)
}

fn assume_role_with_web_identity(request: &Request, state: &State) -> Result<String, Refusal> {
    let token = request
        .field("WebIdentityToken")
        .and_then(|token| Jwt::parse(&token));
    let token = token
        .filter(|token| token.is_ours() && token.claims["aud"] == "sts.amazonaws.com")
        .ok_or((
            "InvalidIdentityToken",
            "The web identity token cannot be validated".into(),
        ))?;
    if !token.is_current() {
        return Err(("ExpiredTokenException", "Token expired".into()));
    }
    if request.field("RoleArn") != Some(role_arn("pod")) {
        return Err((
            "AccessDenied",
            "Not authorized to perform sts:AssumeRoleWithWebIdentity".into(),
        ));
    }
    credentials(
        request,
        token.claims["sub"].as_str().unwrap(),
        "pod",
        43_200,
        state,
    )
}

fn credentials(
    request: &Request,
    from: &str,
    role: &str,
    longest: i64,
    state: &State,
) -> Result<String, Refusal> {
    let name = request.field("RoleSessionName").unwrap_or_default();
    if !(2..=64).contains(&name.len())
        || !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c))
    {
        return Err((
            "ValidationError",
            "roleSessionName fails its constraint".into(),
        ));
    }
    let asked = request
        .field("DurationSeconds")
        .map_or(3600, |seconds| seconds.parse().unwrap_or(0));
    if !(900..=longest).contains(&asked) {
        return Err((
            "ValidationError",
            "The requested DurationSeconds exceeds the limit".into(),
        ));
    }
    let keys = session(
        &format!("{from} > {role}"),
        role,
        &name,
        state.lifetime.unwrap_or(asked),
    );
    Ok(format!(
        "<Credentials><AccessKeyId>{}</AccessKeyId><SecretAccessKey>{}</SecretAccessKey>\
         <SessionToken>{}</SessionToken><Expiration>{}</Expiration></Credentials>\
         <AssumedRoleUser><Arn>{}</Arn><AssumedRoleId>AROAROLE:{name}</AssumedRoleId></AssumedRoleUser>",
        keys.key_id,
        keys.secret,
        keys.session_token.as_ref().unwrap(),
        keys.expiration(),
        keys.arn,
    ))
}
