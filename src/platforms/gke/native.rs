//! `kubecred gke`.

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use kubecred_core::{Env, Result};
use kubecred_gke::{Account, Dialect, Gke, Impersonation, Mode};

use super::auth_plugin::{ADC_FLAG, PluginFlags};
use crate::kubeconfig::Stanza;
use crate::platforms::command_line::parse_native;
use crate::platforms::pod::stanza_of;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "gke",
    selected_by: &[],
    tool: None,
    definition: Args::command,
    parse: |env, args| parse_native(args, |args: Args| args.into_invocation(env)),
};

/// Print a token for a Google GKE cluster
#[derive(clap::Parser)]
#[command(name = "gke", before_help = "Example: kubecred gke --login gcloud")]
struct Args {
    /// Ask gcloud, or use the application default credentials [default: auto, which picks from
    /// the variables that are set and from gcloud's files]
    #[arg(long, value_name = "MODE", conflicts_with = "use_application_default_credentials",
          value_parser = PossibleValuesParser::new(Mode::ALL.map(Mode::name)))]
    login: Option<String>,

    /// Sign in as this account, or fail [default: the active one]
    #[arg(long, value_name = "EMAIL")]
    account: Option<Account>,

    /// Act as this service account; any delegates come first, with commas between them
    #[arg(long, value_name = "EMAIL", conflicts_with = "plugins_impersonation")]
    impersonate_service_account: Option<Impersonation>,

    #[command(flatten)]
    plugin: PluginFlags,

    #[command(flatten)]
    token: TokenFlags,
}

impl Args {
    fn into_invocation(self, env: &Env) -> Result<Invocation> {
        let unless_given = if self.plugin.is_used() {
            Mode::Gcloud
        } else {
            Mode::Auto
        };
        let request = Gke {
            account: self.account,
            impersonation: self.impersonate_service_account,
            ..Gke::new(self.login.as_deref().map_or(Ok(unless_given), str::parse)?)
        };
        Invocation::token(self.plugin.apply_to(request)?, self.token, env)
    }
}

/// The arguments that ask for exactly `request`.
pub(super) fn stanza_for(request: &Gke) -> Stanza {
    if request.mode == Mode::Adc(Dialect::Go) {
        return Stanza::new([COMMAND.name, ADC_FLAG]);
    }
    stanza_of(
        COMMAND.name,
        [
            ("--login", Some(request.mode.to_string())),
            (
                "--account",
                request.account.as_ref().map(Account::to_string),
            ),
            (
                "--impersonate-service-account",
                (request.impersonation.as_ref()).map(Impersonation::to_string),
            ),
            ("--project", request.project.clone()),
        ],
    )
}
