//! `aws [globals] eks get-token …`, as the AWS CLI v2 reads it.

use std::time::Duration;

use clap::{CommandFactory, Parser, ValueEnum};
use kubecred_core::{Env, Error, Result};
use kubecred_eks::{Cluster, Dialect, Eks, Region, Role};

use crate::formats::exec_credential::Reply;
use crate::platforms::command_line::{non_empty, parse_dialect};
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::{TokenFlags, WaitFlags};
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "eks get-token",
    selected_by: &[],
    tool: Some(Tool {
        name: "the AWS CLI",
        programs: &["aws", "aws2", "awsv2"],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print an EKS token, with the arguments and the credential order of the AWS CLI v2
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred eks get-token",
    version,
    before_help = "Example: kubecred --region eu-west-1 eks get-token --cluster-name demo",
    override_usage = "kubecred eks get-token --cluster-name <NAME> [OPTIONS]",
    // `aws eks update-kubeconfig` itself writes `--role` for `--role-arn`.
    infer_long_args = true,
    args_override_self = true
)]
struct Args {
    #[arg(hide = true, value_parser = ["eks", "get-token"])]
    command: Vec<String>,

    #[arg(long, value_name = "NAME", value_parser = Cluster::from_name)]
    cluster_name: Option<Cluster>,
    #[arg(long, value_name = "ID", value_parser = Cluster::from_id, conflicts_with = "cluster_name")]
    cluster_id: Option<Cluster>,
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,
    #[arg(long)]
    region: Option<Region>,
    #[arg(long)]
    profile: Option<String>,
    #[arg(long)]
    output: Option<Output>,
    #[arg(long)]
    query: Option<String>,
    #[arg(long, value_name = "SECONDS")]
    cli_read_timeout: Option<u32>,
    #[arg(long, value_name = "SECONDS")]
    cli_connect_timeout: Option<u32>,
    #[arg(long, hide = true)]
    no_sign_request: bool,

    #[command(flatten)]
    _without_effect: WithoutEffect,
}

// These do not change the token in the AWS CLI either.
#[derive(clap::Args)]
#[command(next_help_heading = "Accepted without effect")]
#[expect(clippy::struct_excessive_bools, reason = "they are the AWS CLI's")]
struct WithoutEffect {
    #[arg(long = "endpoint-url")]
    _endpoint_url: Option<String>,
    #[arg(long = "ca-bundle")]
    _ca_bundle: Option<String>,
    #[arg(long = "color")]
    _color: Option<String>,
    #[arg(long = "cli-binary-format")]
    _binary_format: Option<String>,
    #[arg(long = "cli-error-format")]
    _error_format: Option<String>,
    #[arg(long = "no-verify-ssl")]
    _no_verify_ssl: bool,
    #[arg(long = "debug")]
    _debug: bool,
    #[arg(long = "no-paginate")]
    _no_paginate: bool,
    #[arg(long = "no-cli-pager")]
    _no_pager: bool,
    #[arg(long = "cli-auto-prompt")]
    _auto_prompt: bool,
    #[arg(long = "no-cli-auto-prompt")]
    _no_auto_prompt: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    Json,
    /// JSON is printed, which is also YAML.
    Yaml,
    Text,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |args: Args| {
        if args.no_sign_request {
            let message = "--no-sign-request cannot be honoured: a token is a signed request";
            return Err(Error::usage(message, "leave the flag out"));
        }
        let cluster = args.cluster_name.or(args.cluster_id).ok_or_else(|| {
            Error::usage(
                "missing --cluster-name or --cluster-id",
                "give the cluster's name",
            )
        })?;
        let request = Eks {
            dialect: Dialect::AwsCli,
            sso_role: None,
            cluster,
            region: args.region,
            profile: non_empty(args.profile),
            role: args
                .role_arn
                .map(|arn| Role::from_flag(&arn, Dialect::AwsCli)),
        };
        // Zero is "no limit" there. Here every wait has one, so the default stands.
        let seconds = args
            .cli_read_timeout
            .max(args.cli_connect_timeout)
            .filter(|seconds| *seconds > 0);
        let flags = TokenFlags {
            reply: reply(args.query.as_deref(), args.output)?,
            waits: WaitFlags::within(seconds.map(|seconds| Duration::from_secs(seconds.into()))),
            ..TokenFlags::default()
        };
        Invocation::token(request, flags, env)
    })
}

fn reply(query: Option<&str>, output: Option<Output>) -> Result<Option<Reply>> {
    let hint = "leave it out, or use --query status.token --output text for the bare token";
    match (query.map(str::trim), output) {
        (None, Some(Output::Text)) => {
            Err(Error::usage("--output text cannot be honoured alone", hint))
        }
        (None, _) => Ok(None),
        (Some("status.token"), Some(Output::Text)) => Ok(Some(Reply::BareToken)),
        (Some("status.token"), _) => Ok(Some(Reply::QuotedToken)),
        (Some(_), _) => Err(Error::usage(
            "--query can be honoured only for status.token",
            hint,
        )),
    }
}
