//! What the user may do in a namespace.

use kubecred_core::{Context, Result};
use serde_json::{Value, json};

use super::api::Api;
use super::check::Check;
use crate::formats::json::list_in;
use crate::formats::shell::{command, example, note};
use crate::platforms::finding::Id;

const VERSION: &str = "authorization.k8s.io/v1";
/// Verb, group and resource. The webhook authorizers of EKS and AKS answer only such questions.
const SAMPLES: [[&str; 3]; 5] = [
    ["list", "", "pods"],
    ["list", "", "services"],
    ["list", "", "namespaces"],
    ["create", "apps", "deployments"],
    ["get", "", "secrets"],
];

enum Rights {
    Some(String),
    None,
    /// The server would not say.
    Unknown,
}

pub(super) fn check(
    cx: &Context,
    api: &Api,
    name: Option<&str>,
    namespace: &str,
    check: &mut Check,
) -> Result<()> {
    match in_namespace(cx, api, namespace)? {
        Rights::Some(rights) => check.step("rights", format_args!("in {namespace}: {rights}")),
        Rights::Unknown => check.step("rights", "the server does not say"),
        // To give rights to an identity that was not meant would be the wrong fix.
        Rights::None if check.has(Id::changes_the_identity) => {
            check.step("rights", format_args!("in {namespace}: none"));
        }
        Rights::None => {
            check.step("rights", format_args!("in {namespace}: none"));
            let name = name.unwrap_or("USER");
            let words: Vec<_> = name
                .split(|c: char| !c.is_ascii_alphanumeric())
                .filter(|it| !it.is_empty())
                .collect();
            let binding = format!("view-{}", words.join("-").to_lowercase());
            let (user, place) = (format!("--user={name}"), format!("--namespace={namespace}"));
            check.error(
                Id::Forbidden,
                format!(
                    "the server accepts the credential as {name}, who has no rights in the \
                     namespace {namespace}"
                ),
                [
                    note("use a namespace where you have rights, or have an administrator of this cluster run:"),
                    example(command([
                        "kubectl",
                        "create",
                        "rolebinding",
                        &binding,
                        "--clusterrole=view",
                        &user,
                        &place,
                    ])),
                ],
            );
        }
    }
    Ok(())
}

fn in_namespace(cx: &Context, api: &Api, namespace: &str) -> Result<Rights> {
    match may(cx, api, namespace, ["*"; 3])? {
        Some(true) => return Ok(Rights::Some("everything".to_owned())),
        Some(false) => {}
        None => return Ok(Rights::Unknown),
    }
    let (mut allowed, mut denied) = (Vec::new(), Vec::new());
    for sample @ [verb, _, resource] in SAMPLES {
        let is_allowed = may(cx, api, namespace, sample)? == Some(true);
        if is_allowed {
            &mut allowed
        } else {
            &mut denied
        }
        .push(format!("{verb} {resource}"));
    }
    if allowed.is_empty() {
        allowed = listed_rules(cx, api, namespace)?;
    }
    Ok(match (allowed.join(", "), denied.join(", ")) {
        (allowed, _) if allowed.is_empty() => Rights::None,
        (allowed, denied) if denied.is_empty() => Rights::Some(allowed),
        (allowed, denied) => Rights::Some(format!("{allowed}; but not {denied}")),
    })
}

/// An empty namespace means all of them.
pub(super) fn may(
    cx: &Context,
    api: &Api,
    namespace: &str,
    [verb, group, resource]: [&str; 3],
) -> Result<Option<bool>> {
    let wish = json!({"verb": verb, "group": group, "resource": resource, "namespace": namespace});
    let reply = api.review(
        cx,
        VERSION,
        "SelfSubjectAccessReview",
        &json!({"resourceAttributes": wish}),
    )?;
    let allowed = reply
        .json
        .pointer("/status/allowed")
        .and_then(Value::as_bool);
    Ok(reply.is_success().then_some(allowed == Some(true)))
}

/// The first few rules, without those that every user has.
fn listed_rules(cx: &Context, api: &Api, namespace: &str) -> Result<Vec<String>> {
    let reply = api.review(
        cx,
        VERSION,
        "SelfSubjectRulesReview",
        &json!({"namespace": namespace}),
    )?;
    let words = |rule: &Value, key| {
        let list = list_in(rule, key).iter();
        list.filter_map(Value::as_str).collect::<Vec<_>>().join("/")
    };
    let rules = reply
        .json
        .pointer("/status/resourceRules")
        .and_then(Value::as_array);
    Ok((rules.into_iter().flatten())
        .map(|rule| format!("{} {}", words(rule, "verbs"), words(rule, "resources")))
        .filter(|rule| !rule.starts_with("create selfsubject"))
        .take(5)
        .collect())
}
