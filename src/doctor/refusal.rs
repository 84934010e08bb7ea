//! Presenting a credential, and explaining what the server made of it.

use chrono::TimeDelta;
use kubecred_aks::AKS_SERVER;
use kubecred_core::text::one_line;
use kubecred_core::{Context, Result, Timestamp};

use super::api::Api;
use super::arrival::{self, Arrival, User};
use super::bearer::{self, Bearer, EKS_LIFE, Kind};
use super::check::{Check, Fix, Id, Severity, command, note};
use super::rights::{self, Rights};
use crate::output;

/// The fixes that depend on where a credential is written down.
pub(super) trait Remedies {
    fn add_a_credential(&self) -> Fix;
    /// In place of a service account's token.
    fn use_a_rancher_key(&self, proxy_address: &str) -> Fix;
    fn ask_for_the_aks_audience(&self) -> Fix;
    fn renew_the_rancher_key(&self, server: &str) -> Fix;
}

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
        .is_some_and(|date| compare_clocks(cx.now(), date, bearer.as_ref(), is_refused, check));
    match arrival {
        Arrival::Accepted(user) => {
            describe_rights(cx, api, user, namespace, check)?;
            return Ok(true);
        }
        Arrival::Barred { user, said } => {
            check.step("identity", &user);
            check.user = Some(one_line(&user));
            let fix = note(format!(
                "ask an administrator to give {user} this right, or access to this cluster in Rancher"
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

fn describe_rights(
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
    match rights::in_namespace(cx, api, namespace)? {
        Rights::Some(rights) => check.step("rights", format_args!("in {namespace}: {rights}")),
        Rights::Unknown => check.step("rights", "the server does not say"),
        // To give rights to an identity that was not meant would be the wrong fix.
        Rights::None if check.has(Id::ExecShadowed) || check.has(Id::EksProfileShadowed) => {
            check.step("rights", format_args!("in {namespace}: none"));
        }
        Rights::None => {
            check.step("rights", format_args!("in {namespace}: none"));
            let name = name.as_deref().unwrap_or("USER");
            let words: Vec<_> = name
                .split(|c: char| !c.is_ascii_alphanumeric())
                .filter(|it| !it.is_empty())
                .collect();
            let binding = format!("view-{}", words.join("-").to_lowercase());
            let (user, place) = (format!("--user={name}"), format!("--namespace={namespace}"));
            check.error(
                Id::Forbidden,
                format!("the server accepts the credential as {name}, who has no rights in the namespace {namespace}"),
                [
                    note("use a namespace where you have rights, or have an administrator run:"),
                    command(["kubectl", "create", "rolebinding", &binding, "--clusterrole=view", &user, &place]),
                ],
            );
        }
    }
    Ok(())
}

/// Returns whether the clock explains a refusal.
fn compare_clocks(
    now: Timestamp,
    there: Timestamp,
    bearer: Option<&Bearer>,
    is_refused: bool,
    check: &mut Check,
) -> bool {
    let skew = now - there;
    // A token is handed back a minute before its end at the latest. A reply takes a moment too.
    if skew.abs() <= TimeDelta::seconds(65) {
        return false;
    }
    let is_fatal = match bearer {
        Some(Bearer {
            kind: Kind::Eks { .. },
            ..
        }) => skew.abs() >= EKS_LIFE,
        // The token was thought to be alive, and so was not renewed.
        Some(Bearer {
            ends_at: Some(end), ..
        }) => is_refused && (now..there).contains(end),
        _ => false,
    };
    let side = if skew > TimeDelta::zero() {
        "ahead of"
    } else {
        "behind"
    };
    check.find(
        Severity::error_if(is_fatal),
        Id::ClockSkew,
        format!(
            "this computer's clock is {} {side} the server's, so tokens are out of date when they arrive, or before they are renewed",
            output::span(skew.num_seconds().abs())
        ),
        [match std::env::consts::OS {
            "windows" => "w32tm /resync",
            "macos" => "sudo sntp -sS time.apple.com",
            _ => "sudo timedatectl set-ntp true",
        }
        .to_owned()],
    );
    is_fatal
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
                "Rancher refused the key {name}: it has expired, was revoked, or is scoped to another cluster"
            ),
            remedies.renew_the_rancher_key(&origin),
        ),
        Some(Kind::Rancher { name }) => (
            Id::RancherTokenDead,
            format!(
                "the key {name} has expired or was revoked, or is not scoped to this cluster, as an Authorized Cluster Endpoint requires"
            ),
            vec![note(
                "make a key in Rancher that is scoped to this cluster; it can take a moment to arrive there",
            )],
        ),
        _ if by_rancher => {
            let (id, message, _) = rejected("Rancher's proxy knows only Rancher keys", "");
            (id, message, remedies.use_a_rancher_key(api.url.as_str()))
        }
        Some(Kind::Entra { audience, .. }) if !audience.eq_ignore_ascii_case(AKS_SERVER) => (
            Id::AksAudience,
            format!(
                "the refused token was issued for {audience}, but AKS with managed Entra takes only those for the server id {AKS_SERVER}"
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
                "the owner of {key_id} has no access entry, the key is no longer valid, or the token is signed for another cluster's name"
            ),
            "`aws sts get-caller-identity` names the owner of a valid key; an administrator adds them with `aws eks create-access-entry`",
        ),
        Some(Kind::Entra { tenant, .. }) => rejected(
            &format!("it is from the tenant {tenant}, which may not be the cluster's"),
            "sign in to the tenant that `az aks show --query aadProfile.tenantId` prints for the cluster",
        ),
        _ => rejected(
            "it is unknown there, or was revoked",
            "get a new credential for this cluster",
        ),
    };
    check.error(id, message, fix);
}
