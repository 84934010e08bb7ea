//! `kubecred convert`: moving a kubeconfig's users to kubecred, each as the same identity.

pub(crate) mod user;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use kubecred_core::text::one_line;
use kubecred_core::{Context, Error, Result};
use kubecred_rancher::Import;

use self::user::Recognised;
use crate::formats::output;
use crate::kubeconfig::{
    self, Cluster, Edit, Editor, Entry, Kubeconfig, SharedLines, Stanza, Undo, User, program,
};
use crate::platforms;
use crate::platforms::aks::login_change as azure;

pub(crate) struct Convert {
    pub(crate) kubeconfig: Option<PathBuf>,
    /// Only the users of these. Empty means every user.
    pub(crate) contexts: Vec<String>,
    pub(crate) change: Option<azure::Change>,
    /// `convert-kubeconfig` touches no other user.
    pub(crate) only_aks: bool,
    pub(crate) dry_run: bool,
    pub(crate) undo: bool,
}

/// What a run has decided so far.
struct Plan<'a> {
    cx: &'a Context<'a>,
    command: String,
    /// The clusters that each user is used with.
    clusters: HashMap<&'a str, Vec<&'a Cluster>>,
    keys: Import,
    report: Vec<String>,
    /// Why a user cannot have the login mode that was asked for.
    refusal: Option<String>,
}

impl Convert {
    pub(crate) fn run(&self, cx: &Context) -> Result<()> {
        let report = self.report(cx)?;
        let lines: String = report.iter().map(|line| one_line(line) + "\n").collect();
        output::print(&lines)
    }

    /// Does the work, and returns the lines that tell of it.
    pub(crate) fn report(&self, cx: &Context) -> Result<Vec<String>> {
        let paths = kubeconfig::paths(cx.env, self.kubeconfig.as_deref());
        let (editor, config) = if self.dry_run {
            (None, Kubeconfig::load(cx, &paths)?)
        } else {
            Editor::open(cx, &paths).map(|(editor, config)| (Some(editor), config))?
        };
        if self.undo {
            undo(cx, &config, editor.as_ref())
        } else {
            self.convert(cx, &config, editor.as_ref())
        }
    }

    fn convert(
        &self,
        cx: &Context,
        config: &Kubeconfig,
        editor: Option<&Editor>,
    ) -> Result<Vec<String>> {
        let chosen = self
            .contexts
            .iter()
            .map(|name| Ok(config.context(Some(name))?.user.name));
        let chosen: HashSet<_> = chosen.collect::<Result<_>>()?;
        let mut plan = Plan::new(cx, config)?;
        let mut edits = Vec::new();
        for file in &config.files {
            let mut edit = Edit::of(file)?;
            for name in file.user_names()? {
                if !chosen.is_empty() && !chosen.contains(&name) {
                    continue;
                }
                let winner = config.users.get(&name).filter(|it| it.file == file.path);
                let outcome = if let Some(user) = winner {
                    plan.user(self, user, &mut edit)
                } else {
                    Err(format!(
                        "its definition in {} is hidden by an earlier file's",
                        file.path.display()
                    ))
                };
                plan.report.extend(
                    outcome.unwrap_or_else(|why| Some(format!("left alone {name}: {why}"))),
                );
            }
            edits.extend((!edit.is_empty()).then_some(edit));
        }
        // A script that asked for a mode must not carry on as the old identity.
        if let Some(why) = plan.refusal {
            return Err(Error::usage(
                why,
                "nothing was changed; --context limits the change to some users",
            ));
        }
        if edits.is_empty() {
            plan.report.push("nothing to change".to_owned());
            return Ok(plan.report);
        }

        kubeconfig::check_allowed(cx, &plan.command)?;
        let diffs: String = edits
            .iter()
            .filter(|_| self.dry_run)
            .map(|edit| edit.diff(crate::platforms::secrets::masked_user))
            .collect();
        let edited: Vec<_> = edits.into_iter().map(Edit::finish).collect::<Result<_>>()?;
        let Some(editor) = editor else {
            output::print(&diffs)?;
            plan.report
                .push("this was a dry run; nothing was changed".to_owned());
            return Ok(plan.report);
        };
        // The keys must be safe in the store before they leave the file.
        plan.keys.save(cx)?;
        for [path, backup] in editor.save(&edited)? {
            plan.report.push(format!(
                "wrote {}; its backup is {}",
                path.display(),
                backup.display()
            ));
        }
        plan.report
            .push("`kubecred convert --undo` takes this back".to_owned());
        plan.report.push(
            "aws, eksctl and az put their own stanza back when they next write a context; then \
             convert again"
                .to_owned(),
        );
        Ok(plan.report)
    }
}

/// With no editor, it only says what it would do.
fn undo(cx: &Context, config: &Kubeconfig, editor: Option<&Editor>) -> Result<Vec<String>> {
    let same_dialect = |one: &[String], other: &[String]| {
        let name = |args| platforms::token_command(args).map(|(_, command)| command.name);
        name(one) == name(other)
    };
    let mut report = Vec::new();
    for file in &config.files {
        let Some(undo) = Undo::of(cx, file, same_dialect)? else {
            continue;
        };
        report.extend(undo.stuck.iter().map(|name| {
            format!(
                "left alone {name}: it has been changed, renamed or removed since; its old form \
                 stays in {}",
                undo.backups.display()
            )
        }));
        editor.map(|editor| editor.restore(&undo)).transpose()?;
        let done = editor.map_or("would restore", |_| "restored");
        report.push(format!("{done} {}", file.path.display()));
    }
    if report.is_empty() {
        return Err(Error::unusable(
            "there is no conversion to undo",
            "name the kubeconfig that was converted with --kubeconfig",
        ));
    }
    Ok(report)
}

impl<'a> Plan<'a> {
    fn new(cx: &'a Context<'a>, config: &'a Kubeconfig) -> Result<Self> {
        Ok(Self {
            cx,
            command: program::own_command(cx.env)?,
            clusters: config.clusters_by_user(),
            keys: Import::default(),
            report: Vec::new(),
            refusal: None,
        })
    }

    /// Adds a user's change to `edit`, and returns the line that reports it. The error says why it stays.
    fn user(
        &mut self,
        request: &Convert,
        user: &Entry<User>,
        edit: &mut Edit,
    ) -> Result<Option<String>, String> {
        let (name, before) = (user.name.as_str(), user.expose_json());
        let clusters = self.clusters.get(name).cloned().unwrap_or_default();
        let servers: Vec<_> = clusters
            .iter()
            .filter_map(|cluster| cluster.server.as_deref())
            .collect();
        let recognised = user::recognise(self.cx.env, user, &servers)?;
        let is_for_aks = match &recognised {
            Recognised::Plugin { stanza, .. } | Recognised::AzureProvider(stanza) => {
                azure::is_for_aks(stanza)
            }
            Recognised::RancherToken { .. } => false,
        };
        if request.only_aks && !is_for_aks {
            return Ok(None);
        }
        let shares_lines = |SharedLines| {
            "a YAML anchor, alias or merge key shares its lines with others".to_owned()
        };
        let (from, stanza) = match recognised {
            Recognised::Plugin { tool, stanza } => (tool, stanza),
            Recognised::AzureProvider(stanza) => ("the azure auth-provider", stanza),
            Recognised::RancherToken { token, proxies } => {
                // A key must not be stored for a user that then stays as it is.
                edit.check_user(name).map_err(shares_lines)?;
                let proxy = clusters.iter().find(|cluster| {
                    cluster
                        .server
                        .as_ref()
                        .is_some_and(|it| it.contains("/k8s/clusters/"))
                });
                let ca = proxy.and_then(|cluster| cluster.authority.load(self.cx).ok()?);
                let args = self
                    .keys
                    .add(self.cx, &token, &proxies, ca)
                    .map_err(|error| error.message())?;
                (
                    "a Rancher key, which is now in kubecred's store",
                    Stanza::new(args),
                )
            }
        };
        // Ours may have moved, or be there only under Krew's name.
        let is_found = || {
            let exec = user.exec.as_ref();
            exec.is_some_and(|it| program::look_up(self.cx.env, &it.resolved_command).is_some())
        };
        let command = (from != "kubecred" || !is_found()).then_some(self.command.as_str());
        let change = request.change.as_ref().filter(|_| is_for_aks);
        let changed = change.map(|change| change.apply(&stanza)).transpose();
        let changed = changed
            .inspect_err(|why| self.refusal = Some(format!("cannot change {name}: {why}")))?;
        let after = user.with_plugin(command, &changed.unwrap_or(stanza));
        if after == *before {
            return Err("it uses kubecred already".to_owned());
        }
        edit.set_user(name, after).map_err(shares_lines)?;
        Ok(Some(format!("converted {name} from {from}")))
    }
}
