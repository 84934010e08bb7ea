//! `kubecred convert`: moving a kubeconfig's users to kubecred, each as the same identity.

mod plan;

use std::path::{Path, PathBuf};

use kubecred_core::text::one_line;
use kubecred_core::{Context, Error, Result};

use self::plan::Plan;
use crate::formats::output;
use crate::kubeconfig::{self, Editor, Kubeconfig, Undo};
use crate::platforms::takeover::{Returned, TokenReturn};
use crate::platforms::{self, Conversion};

#[derive(clap::Args)]
pub(crate) struct Convert {
    /// The kubeconfig to change [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Only this context's user; may be repeated
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// Also move AKS users to this login mode, such as azurecli
    #[arg(long, value_name = "MODE", value_parser = platforms::parse_login_mode)]
    login: Option<String>,

    /// Print what would change, with secrets masked, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Take every conversion back, keeping the edits made since
    #[arg(long, conflicts_with_all = ["context", "login"])]
    undo: bool,
}

impl Convert {
    pub(crate) fn run(self, cx: &Context) -> Result<()> {
        if self.undo {
            return print(&undo(cx, self.kubeconfig.as_deref(), self.dry_run)?);
        }
        let conversion = Conversion {
            kubeconfig: self.kubeconfig,
            contexts: self.context,
            login: self.login,
            dialect: None,
        };
        print(&convert(cx, &conversion, self.dry_run)?)
    }
}

pub(crate) fn print(report: &[String]) -> Result<()> {
    output::print(
        &report
            .iter()
            .map(|line| one_line(line) + "\n")
            .collect::<String>(),
    )
}

/// Returns the lines of the report.
pub(crate) fn convert(cx: &Context, conversion: &Conversion, dry_run: bool) -> Result<Vec<String>> {
    let (editor, config) = open(cx, conversion.kubeconfig.as_deref(), dry_run)?;
    Plan::make(cx, conversion, &config)?.carry_out(editor.as_ref())
}

/// Returns the lines of the report.
pub(crate) fn undo(cx: &Context, kubeconfig: Option<&Path>, dry_run: bool) -> Result<Vec<String>> {
    let (editor, config) = open(cx, kubeconfig, dry_run)?;
    let same_dialect = |one: &[String], other: &[String]| {
        let command = |args| platforms::token_command(args).map(|(_, command)| command);
        command(one) == command(other)
    };
    let undos =
        (config.files.iter()).filter_map(|file| Undo::of(cx, file, same_dialect).transpose());
    let mut undos: Vec<_> = undos.collect::<Result<_>>()?;
    if undos.is_empty() {
        if let Some(editor) = editor {
            (config.files.iter()).try_for_each(|file| editor.discard_undone(file))?;
        }
        return Err(Error::unusable(
            "there is no conversion to undo",
            "name the kubeconfig that was converted with --kubeconfig",
        ));
    }
    let mut stores: Vec<_> = (platforms::ALL.iter().filter_map(|it| it.token_return())).collect();
    let mut report = Vec::new();
    for undo in &mut undos {
        for store in &mut stores {
            report.extend(return_tokens(cx, undo, &mut **store)?);
        }
    }
    if let Some(editor) = editor {
        editor.restore(&undos)?;
        stores.into_iter().try_for_each(TokenReturn::finish)?;
    }
    for undo in &undos {
        report.extend(undo.stuck.iter().map(|name| {
            format!(
                "left alone {name}: it has been changed, renamed or removed since; its old form \
                 stays in {}",
                kubeconfig::describe_backup(&undo.backups)
            )
        }));
        let done = if dry_run { "would restore" } else { "restored" };
        report.push(format!("{done} {}", undo.path().display()));
    }
    Ok(report)
}

/// Gives the restored users the present form of their tokens. Returns the warnings.
fn return_tokens(
    cx: &Context,
    undo: &mut Undo,
    store: &mut dyn TokenReturn,
) -> Result<Vec<String>> {
    let (mut users, mut warnings) = (Vec::new(), Vec::new());
    for (name, original) in undo.restored_users()? {
        if let Some(Returned { user, warning }) = store.take(cx, &original)? {
            warnings.extend(warning.map(|warning| format!("{name} {warning}")));
            users.push((name, user));
        }
    }
    undo.amend(users).map(|()| warnings)
}

/// A dry run takes no lock, and has no editor.
fn open<'a>(
    cx: &'a Context,
    kubeconfig: Option<&Path>,
    dry_run: bool,
) -> Result<(Option<Editor<'a>>, Kubeconfig)> {
    let paths = kubeconfig::paths(cx.env, kubeconfig);
    if dry_run {
        return Ok((None, Kubeconfig::load(cx, &paths)?));
    }
    Editor::open(cx, &paths).map(|(editor, config)| (Some(editor), config))
}
