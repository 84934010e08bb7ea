//! A stand-in for Google: its token endpoints, metadata server and lists, and how GKE checks a token.

mod federation;
mod files;
mod gcloud;
mod grants;
mod projects;

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub use self::federation::{AUDIENCE, JOB_TOKEN, subject_token};
pub use self::projects::{Project, cluster};
use crate::jwt::{self, Jwt};
use crate::server::{Request, Response, Server};

pub const CLOUD_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
pub const EMAIL_SCOPE: &str = "https://www.googleapis.com/auth/userinfo.email";
const PREFIX: &str = "ya29.marker-";

/// The email address of the service account with this short name.
pub fn service_account(name: &str) -> String {
    format!("{name}@lab.iam.gserviceaccount.com")
}

/// A token for the last of `lineage`, which is a chain like `ada@lab.test > deployer@…`.
pub fn access_token(lineage: &str, scopes: &[&str], seconds: i64) -> String {
    let (exp, id) = (crate::now() + seconds, crate::random_word(8));
    let claims = json!({"lineage": lineage, "scopes": scopes, "exp": exp, "jti": id});
    format!("{PREFIX}{}", jwt::sign(&claims))
}

/// A valid token's chain of identities.
struct Holder {
    lineage: String,
    scopes: Vec<String>,
}

impl Holder {
    fn of(token: &str, any_of: &[&str]) -> Result<Self, String> {
        let token = token.strip_prefix(PREFIX).and_then(Jwt::parse);
        let token = token.filter(Jwt::is_ours).ok_or("not Google's")?;
        if !token.is_current() {
            return Err("expired".into());
        }
        let holder = Self {
            lineage: token.claims["lineage"].as_str().unwrap().to_owned(),
            scopes: serde_json::from_value(token.claims["scopes"].clone()).unwrap(),
        };
        match any_of.iter().any(|scope| holder.has(scope)) {
            true => Ok(holder),
            false => Err("insufficient scopes".into()),
        }
    }

    fn has(&self, scope: &str) -> bool {
        self.scopes.iter().any(|it| it == scope)
    }

    fn name(&self) -> &str {
        self.lineage.rsplit(" > ").next().unwrap()
    }
}

/// The user name that GKE gives a token's holder. Without the email scope it is only a number.
pub fn verify(token: &str) -> Result<String, String> {
    let holder = Holder::of(token, &[CLOUD_SCOPE])?;
    Ok(match holder.has(EMAIL_SCOPE) {
        true => holder.name().to_owned(),
        false => "108234567890123456789".to_owned(),
    })
}

/// Who is behind a token that GKE would know by name, without domains: `ada > deployer`.
#[track_caller]
pub fn lineage_of(token: &str) -> String {
    let holder = Holder::of(token, &[CLOUD_SCOPE]).unwrap();
    assert!(holder.has(EMAIL_SCOPE), "the token lacks the email scope");
    let names = holder.lineage.split(" > ");
    let names: Vec<_> = names.map(|it| it.split('@').next().unwrap()).collect();
    names.join(" > ")
}

#[derive(Default)]
struct State {
    /// The machine's service accounts. The first is its default.
    machine: Vec<String>,
    /// Accounts whose keys and refresh tokens no longer work.
    revoked: HashSet<String>,
    projects: projects::Projects,
}

pub struct Google {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Google {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Google {
    pub(crate) fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::http(move |request| shared.lock().unwrap().answer(request));
        Self { server, state }
    }

    /// What turns gcloud's and kubecred's default addresses to the lab.
    pub(crate) fn endpoint_variables(&self) -> [(&'static str, String); 4] {
        [
            ("CLOUDSDK_AUTH_TOKEN_HOST", "token"),
            ("CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER", ""),
            ("CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER", ""),
            ("CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS", ""),
        ]
        .map(|(name, path)| (name, format!("{}/{path}", self.url)))
    }

    /// Gives the machine these service accounts, and returns the variable that points at its
    /// metadata server. Without that variable there is only a closed port.
    pub fn attach(&self, names: &[&str]) -> [(&'static str, String); 1] {
        self.state.lock().unwrap().machine = names.iter().copied().map(service_account).collect();
        [("GCE_METADATA_HOST", format!("127.0.0.1:{}", self.port))]
    }

    pub fn revoke(&self, account: &str) {
        self.state.lock().unwrap().revoked.insert(account.into());
    }
}

impl State {
    fn answer(&self, request: &Request) -> Response {
        let path = request.path.replace("%40", "@");
        let accounts = "/v1/projects/-/serviceAccounts/";
        match (request.method.as_str(), path.as_str()) {
            ("POST", "/token") => grants::token(request, self),
            ("POST", "/v1/token") => federation::exchange(request),
            ("POST", "/v1/oauthtoken") => grants::workforce_refresh(request, self),
            ("POST", path) if path.starts_with(accounts) => {
                grants::impersonate(request, &path[accounts.len()..])
            }
            ("GET", "/subject") => federation::issue(request),
            ("GET", path) if path.starts_with("/computeMetadata/") => self
                .metadata(request, path)
                .with("metadata-flavor", "Google"),
            ("GET", _) => projects::answer(request, &self.projects),
            _ => api_error(404, "NOT_FOUND", "no such method"),
        }
    }

    fn metadata(&self, request: &Request, path: &str) -> Response {
        if request.header("metadata-flavor") != Some("Google") {
            return Response::text(403, "Missing Metadata-Flavor:Google header.");
        }
        let asked = path.strip_prefix("/computeMetadata/v1/instance/service-accounts/");
        let (asked, entry) = asked.and_then(|it| it.split_once('/')).unwrap_or_default();
        let account = match asked {
            "default" => self.machine.first(),
            _ => self.machine.iter().find(|it| *it == asked),
        };
        let scopes = request.param("scopes").unwrap_or(CLOUD_SCOPE.into());
        match (account, entry) {
            (Some(account), "email") => Response::text(200, account.as_str()),
            (Some(account), "token") => granted(account, &scopes.split(',').collect::<Vec<_>>()),
            _ => Response::text(404, "not found"),
        }
    }
}

fn granted(account: &str, scopes: &[&str]) -> Response {
    let token = access_token(account, scopes, 3599);
    let body = json!({"access_token": token, "expires_in": 3599, "token_type": "Bearer"});
    Response::json(200, body)
}

fn oauth_error(status: u16, code: &str, description: &str) -> Response {
    let body = json!({"error": code, "error_description": description});
    Response::json(status, body)
}

fn api_error(code: u16, status: &str, message: &str) -> Response {
    let error: Value = json!({"code": code, "status": status, "message": message});
    Response::json(code, json!({"error": error}))
}
