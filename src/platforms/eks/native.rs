//! `kubecred eks`.

use std::time::Duration;

use clap::CommandFactory;
use kubecred_core::{Env, Result};
use kubecred_eks::{Cluster, Dialect, Eks, Region, Role, SessionName};

use crate::platforms::command_line::parse_native;
use crate::platforms::token_flags::{TokenFlags, parse_duration};
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "eks",
    selected_by: &[],
    tool: None,
    definition: Args::command,
    parse: |env, args| parse_native(args, |args: Args| args.into_invocation(env)),
};

/// Print a token for an Amazon EKS cluster
#[derive(clap::Parser)]
#[command(
    name = "eks",
    before_help = "Example: kubecred eks --cluster-name demo --profile dev"
)]
struct Args {
    /// The cluster's name or ARN
    #[arg(long, value_name = "NAME", value_parser = Cluster::from_name)]
    cluster_name: Cluster,

    /// The region to sign for [default: AWS_REGION, or the profile's]
    #[arg(long)]
    region: Option<Region>,

    /// The AWS profile to use; keys in the environment are then ignored
    #[arg(long)]
    profile: Option<String>,

    /// A role to assume with the credentials found
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,

    /// The external id that the role asks for
    #[arg(long, value_name = "ID", requires = "role_arn")]
    external_id: Option<String>,

    /// The role session's name [default: kubecred]
    #[arg(long, value_name = "NAME", requires = "role_arn")]
    session_name: Option<String>,

    /// How long the role session lasts, from 15m to 12h [default: 1h]
    #[arg(long, requires = "role_arn", value_parser = parse_duration)]
    duration: Option<Duration>,

    #[command(flatten)]
    token: TokenFlags,
}

impl Args {
    fn into_invocation(self, env: &Env) -> Result<Invocation> {
        let role = self.role_arn.map(|arn| {
            let role = Role::from_flag(&arn, Dialect::Native);
            Role {
                session_name: self
                    .session_name
                    .map_or(role.session_name, SessionName::Fixed),
                external_id: self.external_id,
                duration: self.duration,
                ..role
            }
        });
        let request = Eks {
            dialect: Dialect::Native,
            cluster: self.cluster_name,
            region: self.region,
            profile: self.profile,
            role,
        };
        Invocation::token(request, self.token, env)
    }
}
