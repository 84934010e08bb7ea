//! Who the server says that a request came from.

use kubecred_core::{Context, Result};
use serde_json::Value;

use super::api::{AUTHENTICATION, Api, Reply};
use super::rights;
use crate::formats::json::list_in;
use crate::platforms::{self, Proxy};

pub(super) enum AuthResult {
    /// `None` if the server is too old to say as whom.
    Accepted(Option<User>),
    /// It was let in as `system:anonymous`, or turned away with no credential.
    Anonymous,
    Refused {
        by: Option<&'static dyn Proxy>,
    },
    /// The user is known, but may not even ask who they are.
    Forbidden {
        user: String,
        said: String,
    },
    /// Something that is no API server.
    NotKubernetes {
        status: u16,
        said: String,
    },
}

pub(super) struct User {
    pub(super) name: String,
    pub(super) groups: Vec<String>,
}

impl User {
    fn of(info: Option<&Value>) -> Option<Self> {
        let groups = list_in(info?, "groups").iter();
        Some(Self {
            name: info?.get("username")?.as_str()?.to_owned(),
            groups: groups
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect(),
        })
    }
}

/// Also gives the reply that decided it, for its date.
pub(super) fn ask(cx: &Context, api: &Api) -> Result<(AuthResult, Reply)> {
    let ask_in = |version| {
        let version = format!("{AUTHENTICATION}/{version}");
        api.review(cx, &version, "SelfSubjectReview", &Value::Null)
    };
    let mut reply = ask_in("v1")?;
    for older in ["v1beta1", "v1alpha1"] {
        if reply.status == 404 {
            reply = ask_in(older)?;
        }
    }
    let proxy =
        (reply.proxy.map(|(proxy, _)| proxy)).or_else(|| platforms::proxy_at(api.url.as_str()));
    let user = User::of(reply.json.pointer("/status/userInfo")).or_else(|| named_in(&reply.said));
    let name = user.as_ref().map(|user| user.name.as_str());
    let is_refusal = reply.status == 401
        || reply.status == 403
            && (reply.is_refused_by_a_proxy() || name == Some("system:unauthenticated"));
    let result = match (reply.status, name) {
        _ if is_refusal && api.credential().is_empty() => AuthResult::Anonymous,
        _ if is_refusal => AuthResult::Refused { by: proxy },
        (_, Some("system:anonymous")) => AuthResult::Anonymous,
        (200..300, Some(_)) => AuthResult::Accepted(user),
        // Before 1.26 nobody has this right, and the refusal names them.
        (403, Some(_)) if reply.said.contains("\"selfsubjectreviews\"") => {
            AuthResult::Accepted(user)
        }
        (403, Some(name)) if !reply.said.contains("cannot post path") => AuthResult::Forbidden {
            user: name.to_owned(),
            said: reply.said.clone(),
        },
        (404, _) if rights::may(cx, api, "", ["list", "", "pods"])?.is_some() => {
            AuthResult::Accepted(review_own_token(cx, api))
        }
        (status, _) => AuthResult::NotKubernetes {
            status,
            said: reply.said.clone(),
        },
    };
    Ok((result, reply))
}

/// An old server returns 404 only to administrators, who can also call TokenReview.
fn review_own_token(cx: &Context, api: &Api) -> Option<User> {
    let token = api.credential().token.as_ref()?;
    let reply = api.review_token(cx, token).ok()?;
    User::of(reply.json.pointer("/status/user"))
}

/// The user in `... is forbidden: User "NAME" cannot ...`.
fn named_in(message: &str) -> Option<User> {
    let (name, _) = message.split_once("User \"")?.1.split_once("\" cannot")?;
    Some(User {
        name: name.to_owned(),
        groups: Vec::new(),
    })
}
