//! `kubecred convert`.

use std::path::PathBuf;

use kubecred_aks::Mode;

use crate::commands::convert::Convert;
use crate::platforms::aks::login_change::Change;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The kubeconfig to change [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Only this context's user; may be repeated
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// Also move AKS users to this login mode, such as azurecli
    #[arg(long, value_name = "MODE")]
    login: Option<Mode>,

    /// Print what would change, with secrets masked, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Take every conversion back, keeping the edits made since
    #[arg(long, conflicts_with_all = ["context", "login"])]
    undo: bool,
}

impl From<Args> for Convert {
    fn from(args: Args) -> Self {
        Self {
            kubeconfig: args.kubeconfig,
            contexts: args.context,
            change: args.login.map(|mode| Change {
                mode,
                flags: crate::platforms::flags::Flags::default(),
                azure_config_dir: None,
            }),
            only_aks: false,
            dry_run: args.dry_run,
            undo: args.undo,
        }
    }
}
