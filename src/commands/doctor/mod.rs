//! `kubecred doctor`: from "Unauthorized" to the cause and the fix. It changes nothing.

mod api;
mod argocd;
mod argocd_exec;
mod argocd_secret;
mod certificate;
mod check;
mod clock;
mod consul;
mod context;
mod credential;
mod every_context;
mod gate;
mod hidden;
mod missing_command;
mod near_misses;
mod overview;
mod plugin;
mod plugin_failure;
mod refusal;
mod report;
mod rights;
mod sarif;
mod subject;
mod terraform;
mod who_am_i;

use std::path::PathBuf;
use std::process::ExitCode;

use kubecred_core::{Context, Env, Error, Prompt, Result};

use self::check::Check;
use self::gate::Gate;
use self::report::Format;
use self::subject::Subject;
use crate::formats::location::Location;
use crate::formats::shell::note;
use crate::kubeconfig::{self, Kubeconfig};
use crate::platforms::finding::Id;
use crate::platforms::token_flags::{WaitFlags, Waits};
use crate::storage::{last_failure, places};

#[derive(clap::Args)]
#[command(group(
    clap::ArgGroup::new("files")
        .args(["terraform", "argocd", "consul"])
        .multiple(true)
        .conflicts_with_all(["context", "all"])
))]
pub(crate) struct Doctor {
    /// The kubeconfig to read [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The context to check; may be repeated [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// Check every context, in parallel and without prompts
    #[arg(long, conflicts_with = "context")]
    all: bool,

    /// Check the provider blocks of this Terraform module, and of those it calls
    #[arg(long, value_name = "DIR")]
    terraform: Option<PathBuf>,

    /// Check every root module under that folder
    #[arg(long, requires = "terraform")]
    recursive: bool,

    /// Check the Argo CD cluster Secrets in this file
    #[arg(long, value_name = "FILE")]
    argocd: Option<PathBuf>,

    /// Check a Consul auth method, given as JSON
    #[arg(long, value_name = "FILE")]
    consul: Option<PathBuf>,

    #[command(flatten)]
    gate: Gate,

    /// Look for the last failure here
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,

    #[command(flatten)]
    waits: WaitFlags,

    /// The form of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

/// What every check starts from. Unlike a context, it can go to another thread.
struct Setup<'a> {
    env: &'a Env,
    data_dir: Option<PathBuf>,
    waits: Waits,
}

impl Setup<'_> {
    /// With a deadline that starts now.
    fn context(&self, prompt: Prompt) -> Context<'_> {
        Waits {
            prompt,
            ..self.waits
        }
        .context(self.env, self.data_dir.as_deref())
    }
}

impl Doctor {
    pub(crate) fn run(&self, env: &Env) -> Result<ExitCode> {
        let setup = Setup {
            env,
            data_dir: places::data(env),
            waits: self.waits.resolve(env)?,
        };
        let printer = report::Printer::new(env, self.output, self.recursive);
        let mut checks = self.check_files(&setup)?;
        if checks.is_empty() {
            checks = self.check_contexts(&setup, printer)?;
        }
        let silenced = self
            .gate
            .silence(&setup.context(Prompt::Never), &mut checks);
        let last_failure = last_failure::read(env, self.cache_dir.as_deref());
        printer.finish(&checks, last_failure.as_ref(), self.all, silenced)?;
        Ok(u8::from(self.gate.fails(&checks)).into())
    }

    /// These files may be anybody's. So no command in them is run, and only their own
    /// credentials are sent.
    fn check_files(&self, setup: &Setup) -> Result<Vec<Check>> {
        let expand = |path: &Option<PathBuf>| path.as_deref().map(|it| setup.env.expand_home(it));
        let mut checks = Vec::new();
        if let Some(folder) = expand(&self.terraform) {
            checks.extend(terraform::check(setup, &folder, self.recursive)?);
        }
        if let Some(file) = expand(&self.argocd) {
            checks.extend(argocd::check(setup, &file)?);
        }
        if let Some(file) = expand(&self.consul) {
            let kubeconfigs = kubeconfig::paths(setup.env, self.kubeconfig.as_deref());
            let mut check = consul::check(&setup.context(Prompt::Never), &file, &kubeconfigs)?;
            check.location = Some(Location::new(&file, 1));
            checks.push(check);
        }
        Ok(checks)
    }

    fn check_contexts(&self, setup: &Setup, printer: report::Printer) -> Result<Vec<Check>> {
        let cx = setup.context(setup.waits.prompt);
        let paths = kubeconfig::paths(cx.env, self.kubeconfig.as_deref());
        let is_named = self.kubeconfig.is_some() || !self.context.is_empty();
        let config = match Kubeconfig::load(&cx, &paths) {
            Err(error) if !is_named && !paths.iter().any(|path| path.exists()) => {
                return Ok(nothing_to_follow(&error, None));
            }
            config => config?,
        };
        let mut checks = self.check_chosen_contexts(setup, &cx, &config, printer)?;
        let locations = config.context_locations();
        for check in &mut checks {
            check.location = locations.get(&*check.subject).cloned();
        }
        Ok(checks)
    }

    fn check_chosen_contexts(
        &self,
        setup: &Setup,
        cx: &Context,
        config: &Kubeconfig,
        printer: report::Printer,
    ) -> Result<Vec<Check>> {
        if let Some(all) = self
            .all
            .then(|| config.contexts())
            .filter(|it| !it.is_empty())
        {
            return Ok(every_context::check(setup, &Subject::all(cx, config, all)?));
        }
        let named = self.context.iter().map(|name| config.context(Some(name)));
        let mut chosen = named.collect::<Result<Vec<_>>>()?;
        if chosen.is_empty() {
            match config.context(None) {
                Ok(current) => chosen.push(current),
                Err(error) => return Ok(nothing_to_follow(&error, config.current_context())),
            }
        }
        let chosen = Subject::all(cx, config, chosen)?;
        let checks = chosen.iter().map(|subject| {
            let mut check = Check::of("context", &subject.context.name);
            if chosen.len() == 1 {
                printer.follow(&mut check);
            }
            context::check(&setup.context(cx.prompt), subject, &mut check);
            check
        });
        Ok(checks.collect())
    }
}

/// A finding and not a failure, so that the last failure is shown in a pod with no kubeconfig.
fn nothing_to_follow(error: &Error, current_context: Option<&str>) -> Vec<Check> {
    let consequence = match current_context {
        Some(_) => "kubectl refuses to start",
        None => "kubectl would use a pod's own account or dial localhost:8080",
    };
    let mut check = Check::of("context", "(none)");
    check.error(
        Id::KubeconfigInvalid,
        format!("{}, so {consequence}", error.message()),
        [note(error.hint())],
    );
    vec![check]
}
