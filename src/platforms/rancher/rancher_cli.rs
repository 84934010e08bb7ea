//! `rancher token --server … --user …`, as in the kubeconfigs that Rancher hands out.

use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use kubecred_core::{Env, Error, Result};
use kubecred_rancher::{AuthFlow, CliStanza, CliUser, Interactive, Place, Rancher, Source};

use crate::platforms::command_line::{as_in_go, non_empty, parse_dialect};
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "token",
    selected_by: &["--server", "--user"],
    tool: Some(Tool {
        name: "the rancher CLI",
        programs: &["rancher"],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print a token for a cluster behind Rancher, with the arguments of the rancher CLI
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred token",
    before_help = "Example: kubecred token --server rancher.example.com --user production",
    override_usage = "kubecred token --server <URL> --user <NAME> [OPTIONS]",
    args_override_self = true,
    mut_args = as_in_go
)]
struct Args {
    #[arg(hide = true)]
    _word: String,

    #[arg(long, value_name = "URL")]
    server: Option<String>,
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    #[arg(long, value_name = "ID")]
    cluster: Option<String>,
    #[arg(long, value_name = "KIND")]
    auth_provider: Option<String>,
    #[arg(long, value_name = "FLOW")]
    auth_flow: Option<String>,
    #[arg(long, value_name = "FILE")]
    cacerts: Option<String>,
    #[arg(short, long, value_name = "DIR")]
    config: Option<String>,

    #[arg(long, hide = true)]
    skip_verify: Option<bool>,
    #[arg(long = "debug", hide = true)]
    _debug: Option<bool>,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |args: Args| {
        if args.skip_verify == Some(true) {
            return Err(Error::usage(
                "--skip-verify would send a password or a token to an unverified server",
                "give Rancher's CA with --cacerts instead",
            ));
        }
        let required = |value, flag| {
            let hint = "`rancher token` needs both --server and --user";
            non_empty(value).ok_or_else(|| Error::usage(format!("{flag} is missing"), hint))
        };
        let server = required(args.server, "--server")?;
        let user = CliUser {
            name: required(args.user, "--user")?,
            config_dir: non_empty(args.config).map(PathBuf::from),
        };
        let provider = non_empty(args.auth_provider).map(|it| it.parse());
        let how = Interactive {
            provider: provider.transpose()?,
            flow: auth_flow(env, non_empty(args.auth_flow).as_deref())?,
        };
        let request = Rancher {
            place: Place {
                address: Some(server.parse()?),
                cluster: non_empty(args.cluster),
                ca_file: non_empty(args.cacerts).map(PathBuf::from),
            },
            source: Source::RancherCli(CliStanza { server, user, how }),
        };
        Invocation::token(request, TokenFlags::default(), env)
    })
}

fn auth_flow(env: &Env, flag: Option<&str>) -> Result<AuthFlow> {
    let name = flag.or(env.get("CATTLE_OAUTH_AUTH_FLOW")?);
    match name.map(str::to_ascii_lowercase).as_deref() {
        None => Ok(AuthFlow::Auto),
        Some("authcode") => Ok(AuthFlow::Browser),
        Some("devicecode") => Ok(AuthFlow::DeviceCodeForEntra),
        Some(_) => Err(Error::usage(
            "--auth-flow or CATTLE_OAUTH_AUTH_FLOW names an unknown flow",
            "use devicecode or authcode",
        )),
    }
}
