//! How Argo CD's pods sign in to EKS.

use std::any::Any;

use kubecred_core::{Context, Error, Result};
use kubecred_eks::{Dialect, Eks, Region, Role, SessionName};

use crate::commands::export::Subject;
use crate::commands::export::argocd::{Options, command, only_here, request_of};
use crate::kubeconfig::Stanza;

pub(crate) fn stanza(
    cx: &Context,
    subject: &Subject,
    local: &Stanza,
    options: &Options,
) -> Result<Stanza> {
    let request = request_of(cx, local)?;
    let eks: &Eks = (&*request.provider as &dyn Any)
        .downcast_ref()
        .ok_or_else(|| Error::internal("an AWS stanza is not for EKS"))?;
    let is_local = |name: &str| {
        name.starts_with("AWS_")
            && ["PROFILE", "_KEY", "_KEY_ID", "_FILE"]
                .iter()
                .any(|end| name.ends_with(end))
    };
    let has_a_profile = eks.profile.is_some() || local.env.iter().any(|(name, _)| is_local(name));
    let role = match (&options.role_arn, &eks.role) {
        (Some(arn), Some(role)) if role.arn == *arn => Some(role.clone()),
        (Some(arn), _) => Some(Role::from_flag(arn, Dialect::Native)),
        (None, _) if options.pod_identity => None,
        (None, Some(role)) if !has_a_profile => Some(role.clone()),
        _ => {
            return Err(only_here(
                "this computer's AWS profile or keys",
                "--role-arn or --pod-identity",
            ));
        }
    };
    let in_env = local
        .expose_variable("AWS_REGION")
        .or(local.expose_variable("AWS_DEFAULT_REGION"))
        .map(str::to_owned);
    let region = eks
        .region
        .as_ref()
        .or(eks.cluster.region())
        .map(Region::to_string)
        .or(in_env);
    let session_name = role.as_ref().and_then(|role| match &role.session_name {
        SessionName::Fixed(name) if name != "kubecred" => Some(name.clone()),
        _ => None,
    });
    let args = command(
        "eks",
        [
            ("--cluster-name", Some(eks.cluster.name().to_owned())),
            (
                "--region",
                region.or_else(|| {
                    Region::of_cluster_address(subject.server).map(|it| it.to_string())
                }),
            ),
            ("--role-arn", role.as_ref().map(|role| role.arn.clone())),
            ("--external-id", role.and_then(|role| role.external_id)),
            ("--session-name", session_name),
        ],
    );
    let portable = |(name, _): &&(String, kubecred_core::Secret)| {
        ["AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"].contains(&name.as_str())
    };
    Ok(Stanza {
        args,
        env: local.env.iter().filter(portable).cloned().collect(),
    })
}
