//! `kubecred discover`: finding clusters, and writing a context for each.

mod arguments;
mod existing;
mod mark;
mod names;
mod plan;
mod report;
mod wanted;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use kubecred_core::cache::Cache;
use kubecred_core::discovery::{Filter, Listing};
use kubecred_core::{Context, Env, Error, Result};

pub(crate) use self::arguments::Discover;
use self::plan::Plan;
use self::report::{Report, Saved};
use self::wanted::Results;
use crate::kubeconfig::{self, Editor, File, Kind, program};
use crate::platforms::discovery::Access;
use crate::platforms::rerun::rerun_command;
use crate::platforms::token_flags::{TokenFlags, TokenOptions};
use crate::storage::cache::DiskStore;
use crate::storage::places;

impl Discover {
    pub(crate) fn run(&self, env: &Env, args: &[String]) -> Result<ExitCode> {
        let token_flags = TokenFlags {
            waits: self.flags.waits,
            ..TokenFlags::default()
        };
        let options = token_flags.resolve(env)?;
        let data_dir = places::data(env);
        let cx = options.waits.context(env, data_dir.as_deref());

        // A kubeconfig that cannot be read is reported before the search, which takes a while.
        let paths = kubeconfig::paths(env, self.flags.kubeconfig.as_deref());
        let files = kubeconfig::read_files(&cx, &paths)?;
        let filter = Filter {
            clusters: self.flags.cluster.clone(),
            ..self.search.filter()
        };
        let searching = Context {
            rerun_command: &|| rerun_command(args),
            ..cx
        };
        let listing = self.list(&searching, &options, &filter)?;
        let results = Results::of(self.provider, listing, filter);

        // Writing gets its own time, however long the search took.
        let cx = options.waits.context(env, data_dir.as_deref());
        let plan = self.plan(&cx, &results, &files)?;
        drop(files);
        let (plan, saved) = if self.flags.write && plan.changes_something() {
            self.write(&cx, &results, &paths)?
        } else {
            (plan, Vec::new())
        };
        let report = Report {
            provider: self.provider,
            plan: &plan,
            failures: &results.failures,
            saved: &saved,
        };
        report.print(self.flags.output)
    }

    fn list(
        &self,
        cx: &Context,
        options: &TokenOptions,
        filter: &Filter,
    ) -> Result<Listing<Access>> {
        let store = (!options.no_cache).then(|| DiskStore::new(cx.env, options.cache_dir.clone()));
        // It draws only on a terminal, where it would garble the lines of `--verbose`.
        let bar = RefCell::new(None::<ProgressBar>);
        let progress = |title: &str, done: usize, total: usize| {
            let mut bar = bar.borrow_mut();
            if done == 0 || done == total {
                *bar = (done < total && !options.waits.verbose).then(|| new_bar(title, total));
            }
            bar.iter().for_each(|it| it.set_position(done as u64));
        };
        let cx = Context {
            cache: Cache {
                store: store.as_ref().map(|store| store as _),
                ..Cache::default()
            },
            progress: &progress,
            ..cx.clone()
        };
        self.search.list(&cx, filter)
    }

    fn plan(&self, cx: &Context, results: &Results, files: &[File]) -> Result<Plan> {
        let command = program::own_command(cx.env)?;
        let plan = Plan::make(results, files, &self.flags, &command)?;
        if self.flags.write && plan.changes.iter().any(|it| it.adds(Kind::User)) {
            kubeconfig::check_allowed(cx, &command)?;
        }
        Ok(plan)
    }

    /// Plans again under the lock, since kubectl may have changed the files during the search.
    fn write(
        &self,
        cx: &Context,
        results: &Results,
        paths: &[PathBuf],
    ) -> Result<(Plan, Vec<Saved>)> {
        let paths: Vec<_> = (paths.iter().filter(|it| *it != Path::new("/dev/null")))
            .cloned()
            .collect();
        let is_new = !paths.iter().any(|path| path.exists());
        if is_new {
            let first = paths.first().ok_or_else(|| {
                Error::unusable("KUBECONFIG names no file", "name one with --kubeconfig")
            })?;
            kubeconfig::create(cx, first)?;
        }
        let (editor, config) = Editor::open(cx, &paths)?;
        let plan = self.plan(cx, results, &config.files)?;
        let revisions = (config.files.iter().zip(&plan.changes))
            .filter(|(_, changes)| !changes.is_empty())
            .map(|(file, changes)| file.revised(changes));
        let saved = editor.save_discovered(&revisions.collect::<Result<Vec<_>>>()?)?;
        let saved = saved.into_iter().map(|[path, backup]| Saved {
            path,
            backup: Some(backup).filter(|_| !is_new),
        });
        Ok((plan, saved.collect()))
    }
}

/// It is cleared when it is dropped.
fn new_bar(title: &str, total: usize) -> ProgressBar {
    let bar = ProgressBar::new(total as u64).with_message(title.to_owned());
    if let Ok(style) = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}") {
        bar.set_style(style);
    }
    bar.tick();
    bar
}
