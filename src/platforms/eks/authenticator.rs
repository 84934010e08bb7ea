//! `aws-iam-authenticator token …`: a flag beats a variable, which beats the config file.

use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};
use kubecred_core::{Context, Env, Error, Result};
use kubecred_eks::{Cluster, Dialect, Eks, Role, SessionName};
use serde_json::{Map, Value};

use crate::formats::yaml;
use crate::platforms::command_line::{as_in_go, non_empty, parse_dialect};
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "token",
    selected_by: &[],
    tool: Some(Tool {
        name: "aws-iam-authenticator",
        programs: &[
            "aws-iam-authenticator",
            "heptio-authenticator-aws",
            "kubernetes-aws-authenticator",
        ],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print an EKS token, with the arguments and the credential order of aws-iam-authenticator
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred token",
    before_help = "Example: kubecred token -i demo",
    override_usage = "kubecred token -i <ID> [OPTIONS]",
    args_override_self = true,
    mut_args = as_in_go
)]
struct Args {
    #[arg(hide = true)]
    _words: Vec<String>,

    #[arg(short = 'i', long, value_name = "ID")]
    cluster_id: Option<String>,
    #[arg(short, long, value_name = "ARN")]
    role: Option<String>,
    #[arg(short, long, value_name = "ID")]
    external_id: Option<String>,
    #[arg(short, long, value_name = "NAME")]
    session_name: Option<String>,
    #[arg(long)]
    region: Option<String>,
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(long)]
    forward_session_name: Option<bool>,
    #[arg(long)]
    token_only: Option<bool>,

    // Sessions are cached anyway, and the rest do not change the token.
    #[arg(long = "cache", hide = true)]
    _cache: Option<bool>,
    #[arg(short = 'l', long = "log-format", hide = true)]
    _log_format: Option<String>,
    #[arg(short = 'v', long = "log-verbosity", hide = true)]
    _log_verbosity: Option<String>,
    #[arg(long = "feature-gates", hide = true)]
    _feature_gates: Option<String>,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |args: Args| {
        let file = ConfigFile::read(env, args.config.as_deref())?;
        let setting = |flag: Option<String>, variable: Option<&str>, key| {
            let variable = variable.map(|name| env.get(name)).transpose()?.flatten();
            Ok::<_, Error>(non_empty(
                flag.or(variable.map(str::to_owned))
                    .or_else(|| file.text(key)),
            ))
        };
        let switch = |flag: Option<bool>, key| {
            flag.unwrap_or_else(|| file.text(key).as_deref() == Some("true"))
        };

        let is_given = args.cluster_id.is_some();
        let cluster = setting(
            args.cluster_id,
            Some("KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID"),
            "clusterid",
        )?;
        if cluster.is_none() && !is_given {
            return Err(Error::usage(
                "no cluster id is given",
                "pass -i, or set clusterID in the config file",
            ));
        }
        let session_name = match (
            setting(args.session_name, None, "sessionname")?,
            switch(args.forward_session_name, "forwardsessionname"),
        ) {
            (Some(_), true) => {
                let message = "--session-name cannot be used with --forward-session-name";
                return Err(Error::usage(message, "keep one of them"));
            }
            (Some(name), false) => SessionName::Fixed(name),
            (None, true) => SessionName::Forwarded,
            (None, false) => SessionName::GoSdk,
        };
        let external_id = setting(args.external_id, None, "externalid")?;
        let request = Eks {
            dialect: Dialect::Authenticator,
            sso_role: None,
            cluster: Cluster::from_id(&cluster.unwrap_or_default())?,
            region: setting(args.region, None, "region")?
                .map(|name| name.parse())
                .transpose()?,
            profile: None,
            role: setting(args.role, Some("DEFAULT_ROLE"), "role")?.map(|arn| Role {
                session_name,
                external_id,
                ..Role::from_flag(&arn, Dialect::Authenticator)
            }),
        };
        let flags = TokenFlags {
            token_only: switch(args.token_only, "tokenonly"),
            ..TokenFlags::default()
        };
        Invocation::token(request, flags, env)
    })
}

/// The YAML or JSON file of `--config`. Its keys are read without regard to case.
#[derive(Default)]
struct ConfigFile(Map<String, Value>);

impl ConfigFile {
    fn read(env: &Env, path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self::default());
        };
        let text = Context::new(env).read_text("the config file", &env.expand_home(path))?;
        let root = yaml::parse(&text).map_err(|place| {
            Error::unusable(
                format!(
                    "the config file {} does not parse at {place}",
                    path.display()
                ),
                "correct it, or give the settings as flags",
            )
        })?;
        Ok(Self(
            root.to_json().as_object().cloned().unwrap_or_default(),
        ))
    }

    fn text(&self, key: &str) -> Option<String> {
        match self
            .0
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))?
            .1
        {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }
}
