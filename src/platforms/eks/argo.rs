//! `argocd-k8s-auth aws …`.

use clap::{CommandFactory, Parser};
use kubecred_core::{Env, Error, Result};
use kubecred_eks::{Cluster, Dialect, Eks, Role};

use crate::platforms::command_line::command_words;
use crate::platforms::command_line::{non_empty, parse_dialect};
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "aws",
    selected_by: &[],
    tool: Some(Tool {
        name: "argocd-k8s-auth",
        programs: &["argocd-k8s-auth"],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print an EKS token, with the arguments and the credential order of argocd-k8s-auth
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred aws",
    before_help = "Example: kubecred aws --cluster-name demo",
    override_usage = "kubecred aws --cluster-name <NAME> [OPTIONS]",
    args_override_self = true
)]
struct Args {
    #[arg(hide = true)]
    _words: Vec<String>,

    #[arg(long, value_name = "NAME", value_parser = Cluster::from_name)]
    cluster_name: Cluster,
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,
    #[arg(long)]
    profile: Option<String>,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    if let [_, Some(_)] = command_words(args) {
        return Err(Error::usage(
            "`aws` is followed by a command of the AWS CLI",
            "drop the leading `aws`: the arguments start with `eks get-token`",
        ));
    }
    parse_dialect(args, |args: Args| {
        let request = Eks {
            dialect: Dialect::Argo,
            sso_role: None,
            cluster: args.cluster_name,
            region: None,
            profile: non_empty(args.profile),
            role: non_empty(args.role_arn).map(|arn| Role::from_flag(&arn, Dialect::Argo)),
        };
        Invocation::token(request, TokenFlags::default(), env)
    })
}
