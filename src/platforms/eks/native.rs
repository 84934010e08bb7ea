//! `kubecred eks`.

use std::time::Duration;

use clap::CommandFactory;
use kubecred_core::{Env, Error, Result};
use kubecred_eks::{Cluster, Dialect, Eks, Region, Role, SessionName, SsoRole};

use super::login::LoginArgs;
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
    before_help = "Example: kubecred eks --cluster-name demo --profile dev",
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    /// The cluster's name or ARN
    #[arg(long, value_name = "NAME", required = true, value_parser = Cluster::from_name)]
    cluster_name: Option<Cluster>,

    /// The region to sign for [default: AWS_REGION, or the profile's]
    #[arg(long)]
    region: Option<Region>,

    /// The AWS profile to use; keys in the environment are then ignored
    #[arg(long)]
    profile: Option<String>,

    /// The [sso-session] of the AWS config, to use a role of IAM Identity Center without a profile
    #[arg(
        long,
        value_name = "NAME",
        requires_all = ["account_id", "role_name"],
        conflicts_with = "profile"
    )]
    sso_session: Option<String>,

    /// That role's account
    #[arg(long, value_name = "ID", requires = "sso_session", value_parser = parse_account)]
    account_id: Option<String>,

    /// That role's name, as the AWS access portal shows it
    #[arg(long, value_name = "NAME", requires = "sso_session")]
    role_name: Option<String>,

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

#[derive(clap::Subcommand)]
enum Command {
    /// Sign in to AWS, for kubecred and the AWS CLI alike
    #[command(before_help = "Example: kubecred eks login --sso-session corp")]
    Login(LoginArgs),
}

fn parse_account(text: &str) -> Result<String> {
    let id = text.trim();
    if id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(id.to_owned());
    }
    Err(Error::usage(
        "--account-id is not 12 digits",
        "keep any leading zeros; in YAML, put the id in quotes",
    ))
}

impl Args {
    fn into_invocation(self, env: &Env) -> Result<Invocation> {
        if let Some(Command::Login(login)) = self.command {
            return login.into_invocation(env);
        }
        let sso_role = self.sso_session.zip(self.account_id).zip(self.role_name);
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
            cluster: (self.cluster_name).ok_or_else(|| Error::internal("no cluster was parsed"))?,
            region: self.region,
            profile: self.profile,
            sso_role: sso_role.map(|((session, account), name)| SsoRole {
                session: session.trim().to_owned(),
                account,
                name: name.trim().to_owned(),
            }),
            role,
        };
        Invocation::token(request, self.token, env)
    }
}
