//! `argocd-k8s-auth gcp`.

use clap::{CommandFactory, Parser};
use kubecred_core::{Env, Result};
use kubecred_gke::{Dialect, Gke, Mode};

use crate::platforms::command_line::parse_dialect;
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "gcp",
    selected_by: &[],
    tool: Some(Tool {
        name: "argocd-k8s-auth",
        programs: &["argocd-k8s-auth"],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print a GKE token, with the credential order of argocd-k8s-auth
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred gcp",
    before_help = "Example: kubecred gcp",
    override_usage = "kubecred gcp"
)]
struct Args {
    #[arg(hide = true)]
    _word: String,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |_: Args| {
        Invocation::token(Gke::new(Mode::Adc(Dialect::Go)), TokenFlags::default(), env)
    })
}
