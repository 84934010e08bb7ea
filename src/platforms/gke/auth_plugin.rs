//! gke-gcloud-auth-plugin. Its stanzas have no command word, so `convert` writes one. `kubecred gke`
//! takes its flags too, and so does `kubecred` alone where one of them tells the call apart.

use clap::{CommandFactory, Parser};
use kubecred_core::{Env, Error, Result};
use kubecred_gke::{Dialect, Gke, Mode};

use super::{GkePlatform, native};
use crate::kubeconfig::Stanza;
use crate::platforms::command_line::{self, Parsed, as_in_go, non_empty, parse_dialect};
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, Plugin, TokenCommand, secrets};

pub(super) const PROGRAM: &str = "gke-gcloud-auth-plugin";
pub(super) const ADC_FLAG: &str = "--use_application_default_credentials";
const TOOL: Option<Tool> = Some(Tool {
    name: PROGRAM,
    programs: &[PROGRAM],
});

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "gke",
    selected_by: &[
        ADC_FLAG,
        "--impersonate_service_account",
        "--use_edge_cloud",
    ],
    tool: TOOL,
    definition: Args::command,
    parse,
};

/// The native command, as the replacement of this tool.
static TRANSLATED: TokenCommand = TokenCommand {
    tool: TOOL,
    ..native::COMMAND
};

/// Print a GKE token, with the arguments and the credential order of gke-gcloud-auth-plugin
#[derive(Parser)]
#[command(
    name = "kubecred",
    before_help = "Example: kubecred --use_application_default_credentials",
    args_override_self = true,
    mut_args = as_in_go
)]
struct Args {
    #[arg(long)]
    account: Option<String>,

    #[command(flatten)]
    flags: PluginFlags,
}

// The flags that kubecred has only for this tool's sake. A doc comment here would become the
// command's description.
#[derive(clap::Args)]
#[group(skip)]
pub(super) struct PluginFlags {
    #[arg(long = "use_application_default_credentials", hide = true, num_args = 0..=1,
          require_equals = true, default_missing_value = "true",
          value_parser = clap::builder::BoolishValueParser::new())]
    use_application_default_credentials: Option<bool>,
    #[arg(long = "impersonate_service_account", hide = true)]
    plugins_impersonation: Option<String>,
    #[arg(long, hide = true)]
    project: Option<String>,
    #[arg(long = "use_edge_cloud", hide = true, num_args = 0..=1, require_equals = true,
          default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    use_edge_cloud: Option<bool>,
    // These two are for Edge Cloud, and the plugin ignores them without it.
    #[arg(long = "location", alias = "cluster", hide = true)]
    _edge_cluster: Option<String>,
    #[arg(short = 'v', long = "v", hide = true, aliases = ["vmodule", "stderrthreshold", "log_dir",
          "log_file", "log_file_max_size", "log_backtrace_at"])]
    _log_setting: Option<String>,
    #[arg(long = "logtostderr", hide = true, num_args = 0..=1, require_equals = true,
          default_missing_value = "true", aliases = ["alsologtostderr", "add_dir_header", "one_output", "skip_headers",
                     "skip_log_headers"])]
    _log_switch: Option<String>,
}

impl PluginFlags {
    /// Whether the arguments were written for the plugin, whose default is gcloud.
    pub(super) fn is_used(&self) -> bool {
        self.use_application_default_credentials.is_some()
            || self.plugins_impersonation.is_some()
            || self.project.is_some()
    }

    pub(super) fn apply_to(self, mut request: Gke) -> Result<Gke> {
        if self.use_edge_cloud == Some(true) {
            return Err(Error::usage(
                "--use_edge_cloud is for Google Distributed Cloud, which kubecred does not support",
                "keep gke-gcloud-auth-plugin for this user",
            ));
        }
        if let Some(chain) = non_empty(self.plugins_impersonation) {
            request.impersonation = Some(chain.parse()?);
        }
        request.project = non_empty(self.project);
        if self.use_application_default_credentials != Some(true) {
            return Ok(request);
        }
        // To honour them would change who the stanza has been, and to ignore them would hide it.
        let ignored = match request {
            Gke {
                account: Some(_), ..
            } => "--account",
            Gke {
                impersonation: Some(_),
                ..
            } => "the impersonation flag",
            _ => return Ok(Gke::new(Mode::Adc(Dialect::Go))),
        };
        Err(Error::usage(
            format!("Google's plugin silently ignores {ignored} beside {ADC_FLAG}"),
            "remove it to stay the same identity, or use `gke --login adc`, which honours it",
        ))
    }
}

impl Args {
    fn into_request(self) -> Result<Gke> {
        self.flags.apply_to(Gke {
            account: non_empty(self.account).map(|it| it.parse()).transpose()?,
            ..Gke::new(Mode::Gcloud)
        })
    }
}

fn parse(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |args: Args| {
        Invocation::token(args.into_request()?, TokenFlags::default(), env)
    })
}

/// What the plugin's arguments ask for.
pub(super) fn request_in(args: &[String]) -> Result<Gke> {
    match command_line::parse(&mut Args::command(), args)? {
        Parsed::Matches(matches) => command_line::typed::<Args>(matches)?.into_request(),
        Parsed::Text(_) => Err(Error::usage(
            "they ask for no token",
            "correct the kubeconfig",
        )),
    }
}

/// The same stanza for `kubecred gke`, pinned to the mode that the plugin would use.
pub(super) fn translate(stanza: &Stanza) -> Result<Plugin, String> {
    let request = request_in(&stanza.expose_args()).map_err(|error| {
        let why = secrets::mask_in(stanza, &error.message());
        format!("kubecred would refuse its arguments: {why}")
    })?;
    Ok(Plugin {
        platform: &GkePlatform,
        command: &TRANSLATED,
        stanza: Stanza {
            env: stanza.env.clone(),
            ..native::stanza_for(&request)
        },
    })
}
