//! What Consul's servers need to check the pods of a client cluster.

use kubecred_core::{Error, Result};
use serde_json::{Value, json};

use super::Subject;
use crate::formats::yaml;
use crate::platforms;

const NAME: &str = "consul-auth-method";

const INTRODUCTION: &str = "\
# Consul's Kubernetes auth method cannot use an exec plugin, so kubecred cannot sign in for it.
# It needs the long-lived token of a reviewer account. Apply this file to the client cluster.
#
# The ConfigMap at the end has the auth method's Host and CACert, which must both be this
# cluster's, and the Helm value. ServiceAccountJWT is `token` in the Secret.
";

#[derive(clap::Args)]
pub(super) struct Options {
    /// The namespace for the reviewer's account
    #[arg(long, default_value = "consul")]
    namespace: String,
}

pub(super) fn render(subject: &Subject, Options { namespace }: &Options) -> Result<String> {
    if let Some(proxy) = platforms::proxy_at(subject.server) {
        return Err(Error::unusable(
            format!(
                "this context goes through {}'s proxy, which has neither the cluster's CA nor, by \
                 default, its service accounts",
                proxy.name()
            ),
            format!(
                "use a context for the cluster's own address, such as {}",
                proxy.bypass()
            ),
        ));
    }
    let authority = subject.authority.as_ref().ok_or_else(|| {
        Error::unusable(
            "this context's cluster has no certificate authority, which Consul requires",
            "add certificate-authority-data to it",
        )
    })?;
    let rbac = "rbac.authorization.k8s.io";
    let object = |version: &str, kind: &str, metadata: Value, rest: Value| {
        let mut object = rest.as_object().cloned().unwrap_or_default();
        object.extend([
            ("apiVersion".into(), version.into()),
            ("kind".into(), kind.into()),
            ("metadata".into(), metadata),
        ]);
        yaml::document(&object.into())
    };
    let binding = |suffix: &str, role: &str| {
        let rest = json!({
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": namespace}],
        });
        object(
            &format!("{rbac}/v1"),
            "ClusterRoleBinding",
            json!({"name": format!("{NAME}-{suffix}")}),
            rest,
        )
    };
    let here = json!({"name": NAME, "namespace": namespace});
    let token = json!({"name": NAME, "namespace": namespace, "annotations": {"kubernetes.io/service-account.name": NAME}});
    let rule = json!({"apiGroups": [""], "resources": ["serviceaccounts"], "verbs": ["get"]});
    let helm_values =
        yaml::document(&json!({"externalServers": {"k8sAuthMethodHost": subject.server}}));
    let documents = [
        object("v1", "Namespace", json!({"name": namespace}), Value::Null),
        object("v1", "ServiceAccount", here.clone(), Value::Null),
        object(
            "v1",
            "Secret",
            token,
            json!({"type": "kubernetes.io/service-account-token"}),
        ),
        object(
            &format!("{rbac}/v1"),
            "ClusterRole",
            json!({"name": NAME}),
            json!({"rules": [rule]}),
        ),
        binding("accounts", NAME),
        binding("reviews", "system:auth-delegator"),
        object(
            "v1",
            "ConfigMap",
            here,
            json!({"data": {"Host": subject.server, "CACert": authority, "helm-values.yaml": helm_values}}),
        ),
    ];
    Ok(INTRODUCTION.to_owned() + &documents.join("---\n"))
}
