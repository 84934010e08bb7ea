//! How Argo CD's pods sign in to EKS.

use kubecred_core::{Context, Error, Result, Secret};
use kubecred_eks::{Dialect, Eks, Region, Role, SessionName};

use crate::kubeconfig::Unwrapped;
use crate::platforms::Request;
use crate::platforms::pod::{Pod, PodStanza, only_here, stanza_of};

impl Request for Eks {
    fn for_a_pod(&self, _: &Context, pod: &Pod) -> Result<PodStanza> {
        let (local, flags) = (&pod.local.stanza, pod.flags);
        let is_local = |name: &str| {
            name.starts_with("AWS_")
                && ["PROFILE", "_KEY", "_KEY_ID", "_FILE"]
                    .iter()
                    .any(|end| name.ends_with(end))
        };
        let has_a_profile = self.profile.is_some()
            || self.sso_role.is_some()
            || local
                .env
                .iter()
                .any(|(name, _)| is_local(name) || name == Unwrapped::VAULT_VARIABLE);
        let role = match (&flags.role_arn, &self.role) {
            (Some(arn), Some(role)) if role.arn == *arn => Some(role.clone()),
            (Some(arn), _) => Some(Role::from_flag(arn, Dialect::Native)),
            (None, _) if flags.pod_identity => None,
            (None, Some(role)) if !has_a_profile => Some(role.clone()),
            _ => {
                return Err(only_here(
                    match self.sso_role {
                        Some(_) => "a person's sign-in to IAM Identity Center",
                        None => "this computer's AWS profile or keys",
                    },
                    "--role-arn or --pod-identity",
                ));
            }
        };
        if let Some(problem) = role.as_ref().and_then(Role::problem) {
            return Err(Error::usage(problem, "correct the role's arguments"));
        }
        let in_env = local
            .expose_variable("AWS_REGION")
            .or(local.expose_variable("AWS_DEFAULT_REGION"))
            .map(str::to_owned);
        let region = self.own_region().map(Region::to_string).or(in_env);
        let session_name = role.as_ref().and_then(|role| match &role.session_name {
            SessionName::Fixed(name) if name != "kubecred" => Some(name.clone()),
            _ => None,
        });
        let mut stanza = stanza_of(
            "eks",
            [
                ("--cluster-name", Some(self.cluster.name().to_owned())),
                (
                    "--region",
                    region.or_else(|| {
                        Region::of_cluster_address(pod.server).map(|it| it.to_string())
                    }),
                ),
                ("--role-arn", role.as_ref().map(|role| role.arn.clone())),
                ("--external-id", role.and_then(|role| role.external_id)),
                ("--session-name", session_name),
            ],
        );
        let portable = |(name, _): &&(String, Secret)| {
            ["AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"].contains(&name.as_str())
        };
        stanza.env = local.env.iter().filter(portable).cloned().collect();
        Ok(stanza.into())
    }
}
