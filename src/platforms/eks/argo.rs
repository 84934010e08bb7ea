//! `argocd-k8s-auth aws …`.

use clap::Parser;
use kubecred_core::{Env, Result};
use kubecred_eks::{Cluster, Dialect, Eks, Role};

use crate::cli::Invocation;
use crate::platforms::dialect::non_empty;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::usage::parse_with;

/// Print an EKS token, with the arguments and the credential order of argocd-k8s-auth
#[derive(Parser)]
#[command(
    name = "kubecred",
    before_help = "Example: kubecred aws --cluster-name demo",
    override_usage = "kubecred aws --cluster-name <NAME> [OPTIONS]",
    args_override_self = true
)]
struct AwsArgs {
    #[arg(hide = true)]
    _words: Vec<String>,

    #[arg(long, value_name = "NAME", value_parser = Cluster::from_name)]
    cluster_name: Cluster,
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,
    #[arg(long)]
    profile: Option<String>,
}

pub(crate) fn translate_aws(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_with(args, |args: AwsArgs| {
        let request = Eks {
            dialect: Dialect::Argo,
            cluster: args.cluster_name,
            region: None,
            profile: non_empty(args.profile),
            role: non_empty(args.role_arn).map(|arn| Role::from_flag(&arn, Dialect::Argo)),
        };
        Invocation::token(request, TokenFlags::default(), env)
    })
}
