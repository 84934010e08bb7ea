//! Presenting a credential, and explaining what the server made of it.

use kubecred_aks::AKS_SERVER;
use kubecred_core::text::one_line;
use kubecred_core::{Context, Result};

use super::api::Api;
use super::arrival::{self, Arrival, User};
use super::bearer::{self, Bearer, Kind};
use super::check::{Check, Id};
use super::remedies::Remedies;
use super::{clock, rights};
use crate::formats::shell::note;

/// Returns whether the server took the credential.
pub(super) fn present(
    cx: &Context,
    api: &Api,
    namespace: &str,
    remedies: &dyn Remedies,
    check: &mut Check,
) -> Result<bool> {
    let (arrival, reply) = arrival::ask(cx, api)?;
    let bearer = api.credential().bearer();
    let is_refused = matches!(arrival, Arrival::Refused { .. });
    let is_the_clock = (reply.date)
        .is_some_and(|date| clock::compare(cx.now(), date, bearer.as_ref(), is_refused, check));
    match arrival {
        Arrival::Accepted(user) => {
            welcome(cx, api, user, namespace, check)?;
            return Ok(true);
        }
        Arrival::Barred { user, said } => {
            check.step("identity", &user);
            check.user = Some(one_line(&user));
            let fix = note(format!(
                "ask an administrator to give {user} this right, or access to this cluster in \
                 Rancher"
            ));
            check.error(
                Id::Forbidden,
                format!("the credential is accepted, but: {said}"),
                [fix],
            );
            return Ok(true);
        }
        Arrival::Anonymous => {
            check.step("identity", "system:anonymous");
            let why = if api.credential().is_empty() {
                "no credential is sent"
            } else {
                "the server ignores this kind of credential"
            };
            let message = format!("{why}, so requests arrive as system:anonymous");
            check.error(Id::Anonymous, message, remedies.add_a_credential());
        }
        Arrival::Refused { by_rancher } => {
            let by = if by_rancher { "Rancher" } else { "the server" };
            check.step(
                "identity",
                format_args!("nobody: {by} refused the credential ({})", reply.status),
            );
            if !is_the_clock {
                explain(cx, api, bearer, by_rancher, remedies, check);
            }
        }
        Arrival::Strange { status, said } => check.error(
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

fn welcome(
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

fn explain(
    cx: &Context,
    api: &Api,
    bearer: Option<Bearer>,
    by_rancher: bool,
    remedies: &dyn Remedies,
    check: &mut Check,
) {
    let origin = api.url.origin().ascii_serialization();
    let ends_at = match &bearer {
        Some(bearer) => bearer.ends_at,
        None => api
            .credential()
            .certificate_facts()
            .and_then(|facts| facts.ends_at),
    };
    let rejected = |why: &str, fix: &str| {
        let message = format!("the server refused {}: {why}", api.credential().kinds());
        (Id::TokenRejected, message, vec![note(fix)])
    };
    let (id, message, fix) = match bearer.map(|bearer| bearer.kind) {
        Some(Kind::ServiceAccount { name, .. }) if by_rancher => (
            Id::RancherProxyToken,
            format!("Rancher's proxy knows only Rancher keys, and refused the token of {name}"),
            remedies.use_a_rancher_key(api.url.as_str()),
        ),
        Some(Kind::Rancher { name }) if by_rancher => (
            Id::RancherTokenDead,
            format!(
                "Rancher refused the key {name}: it has expired, was revoked, or is scoped to \
                 another cluster"
            ),
            remedies.renew_the_rancher_key(&origin),
        ),
        Some(Kind::Rancher { name }) => (
            Id::RancherTokenDead,
            format!(
                "the key {name} has expired or was revoked, or is not scoped to this cluster, as \
                 an Authorized Cluster Endpoint requires"
            ),
            vec![note(
                "make a key in Rancher that is scoped to this cluster; it can take a moment to \
                 arrive there",
            )],
        ),
        _ if by_rancher => {
            let (id, message, _) = rejected("Rancher's proxy knows only Rancher keys", "");
            (id, message, remedies.use_a_rancher_key(api.url.as_str()))
        }
        Some(Kind::Entra { audience, .. }) if !audience.eq_ignore_ascii_case(AKS_SERVER) => (
            Id::AksAudience,
            format!(
                "the refused token was issued for {audience}, but AKS with managed Entra takes \
                 only those for the server id {AKS_SERVER}"
            ),
            remedies.ask_for_the_aks_audience(),
        ),
        _ if ends_at.is_some_and(|end| end <= cx.now()) => rejected(
            &bearer::time_left(ends_at, cx.now()),
            "get a new one, or use a plugin that renews it",
        ),
        Some(Kind::Eks { .. }) if check.has(Id::EksClusterName) => return,
        Some(Kind::Eks { key_id, .. }) => rejected(
            &format!(
                "the owner of {key_id} has no access entry, the key is no longer valid, or the \
                 token is signed for another cluster's name"
            ),
            "`aws sts get-caller-identity` names the owner of a valid key; an administrator adds \
             them with `aws eks create-access-entry`",
        ),
        Some(Kind::Entra { tenant, .. }) => rejected(
            &format!("it is from the tenant {tenant}, which may not be the cluster's"),
            "sign in to the tenant that `az aks show --query aadProfile.tenantId` prints for the \
             cluster",
        ),
        _ => rejected(
            "it is unknown there, or was revoked",
            "get a new credential for this cluster",
        ),
    };
    check.error(id, message, fix);
}
