//! Presenting a credential, and explaining what the server made of it.

use kubecred_core::text::one_line;
use kubecred_core::{Context, Result};

use super::api::Api;
use super::check::Check;
use super::credential::time_left;
use super::who_am_i::{self, AuthResult, User};
use super::{clock, rights};
use crate::formats::shell::note;
use crate::kubeconfig::Credential;
use crate::platforms::finding::Id;
use crate::platforms::refusal::{Diagnosis, Origin};
use crate::platforms::{self, Proxy, bearer};

/// Returns whether the server took the credential.
pub(super) fn present(
    cx: &Context,
    api: &Api,
    namespace: &str,
    origin: &Origin,
    check: &mut Check,
) -> Result<bool> {
    let (result, reply) = who_am_i::ask(cx, api)?;
    let bearer = api.credential().bearer();
    let is_refused = matches!(result, AuthResult::Refused { .. });
    let is_the_clock = (reply.date)
        .is_some_and(|date| clock::compare(cx.now(), date, bearer.as_deref(), is_refused, check));
    match result {
        AuthResult::Accepted(user) => {
            let groups = user.as_ref().map(|user| user.groups.clone());
            report_identity(cx, api, user, namespace, check)?;
            if check.has(|id| id == Id::Forbidden) {
                let token =
                    (api.credential().token.as_ref()).map(|it| bearer::read_from(origin, it));
                check.add(
                    (token.zip(groups)).and_then(|(it, groups)| it.explain_lack_of_rights(&groups)),
                );
            }
            return Ok(true);
        }
        AuthResult::Forbidden { user, said } => {
            check.step("identity", &user);
            check.user = Some(one_line(&user));
            let proxy = platforms::proxy_at(api.url.as_str());
            let or_there = proxy.map(|it| format!(", or access to this cluster in {}", it.name()));
            let fix = note(format!(
                "ask an administrator to give {user} this right{}",
                or_there.unwrap_or_default()
            ));
            check.error(
                Id::Forbidden,
                format!("the credential is accepted, but: {said}"),
                [fix],
            );
            return Ok(true);
        }
        AuthResult::Anonymous => {
            check.step("identity", "system:anonymous");
            let why = if api.credential().is_empty() {
                "no credential is sent"
            } else {
                "the server ignores this kind of credential"
            };
            let message = format!("{why}, so requests arrive as system:anonymous");
            check.error(Id::Anonymous, message, origin.add_a_credential());
        }
        AuthResult::Refused { by } => {
            let name = by.map_or("the server", Proxy::name);
            check.step(
                "identity",
                format_args!("nobody: {name} refused the credential ({})", reply.status),
            );
            match by {
                _ if is_the_clock => {}
                Some(proxy) => {
                    check.add([proxy.explain_refusal(api.url.as_str(), api.credential(), origin)]);
                }
                None => explain(cx, api.credential(), origin, check),
            }
        }
        AuthResult::NotKubernetes { status, said } => check.error(
            Id::ServerUnreachable,
            format!(
                "{} does not answer as a Kubernetes API server does: {status} {said}",
                api.url
            ),
            [note(
                "check the address, and whether a proxy or a gateway answers in its place",
            )],
        ),
    }
    Ok(false)
}

fn report_identity(
    cx: &Context,
    api: &Api,
    user: Option<User>,
    namespace: &str,
    check: &mut Check,
) -> Result<()> {
    let detail = match &user {
        None => "accepted, but this server is too old to say as whom".to_owned(),
        Some(User { name, groups }) if groups.is_empty() => name.clone(),
        Some(User { name, groups }) => format!("{name}, in {}", groups.join(", ")),
    };
    check.step("identity", detail);
    let name = user.map(|user| user.name);
    check.user = name.as_deref().map(one_line);
    rights::check(cx, api, name.as_deref(), namespace, check)
}

/// Says why the API server itself refused the credential.
fn explain(cx: &Context, credential: &Credential, origin: &Origin, check: &mut Check) {
    let bearer = (credential.token.as_ref()).map(|token| bearer::read_from(origin, token));
    let expires_at = match &bearer {
        Some(bearer) => bearer.expires_at(),
        None => credential.certificate_info().and_then(|it| it.expires_at),
    };
    let (why, fix) = match bearer.and_then(|bearer| bearer.explain_refusal(origin)) {
        Some(Diagnosis::Certain(finding)) => return check.add([finding]),
        _ if expires_at.is_some_and(|end| end <= cx.now()) => (
            time_left(expires_at, cx.now()),
            "get a new one, or use a plugin that renews it",
        ),
        _ if check.has(Id::predicts_a_refusal) => return,
        Some(Diagnosis::Probable(finding)) => return check.add([finding]),
        Some(Diagnosis::Likely { why, fix }) => (why, fix),
        None => (
            "it is unknown there, or was revoked".to_owned(),
            "get a new credential for this cluster",
        ),
    };
    let message = format!("the server refused {}: {why}", credential.kinds());
    check.error(Id::TokenRejected, message, [note(fix)]);
}
