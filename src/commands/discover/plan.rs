//! What becomes of each entry. Only those with kubecred's mark are ever changed or removed.

use std::collections::{HashMap, HashSet};

use kubecred_core::discovery::Account;
use kubecred_core::{Error, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::Flags;
use super::existing::{Entry, Existing};
use super::mark::{LastSeen, Mark, Origin, short_hash};
use super::names::{Namer, Template};
use super::wanted::{Place, Results, Wanted};
use crate::formats::json::{is_on, text_in};
use crate::kubeconfig::{Changes, File, Kind, Stanza, kubecred_user};
use crate::platforms::discovery::Access;

pub(super) struct Plan {
    pub(super) rows: Vec<Row>,
    /// For each file. New entries go into the first, as with kubectl.
    pub(super) changes: Vec<Changes>,
    /// The contexts that `--prune` would remove.
    pub(super) stale: Vec<String>,
    /// The current context, if it is being removed.
    pub(super) lost_current: Option<String>,
}

pub(super) struct Row {
    pub(super) place: Place,
    pub(super) server: Option<String>,
    pub(super) context: Option<String>,
    pub(super) action: Action,
    /// Why it is skipped.
    pub(super) reason: Option<String>,
    pub(super) caveat: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    Add,
    Update,
    Keep,
    Remove,
    Skip,
}

struct Planner<'a> {
    existing: &'a Existing,
    namer: Namer<'a>,
    /// How many identities have, or will have, a context for each cluster.
    identities: HashMap<[&'a str; 3], HashSet<&'a str>>,
    /// The entries that are being written again, so that none is written twice.
    restored: HashSet<(Kind, &'a str)>,
    /// What the stanzas will run.
    command: &'a str,
    plan: Plan,
}

impl Plan {
    pub(super) fn make(
        results: &Results,
        files: &[File],
        flags: &Flags,
        command: &str,
    ) -> Result<Self> {
        let existing = &Existing::read(files)?;
        let written = (existing.contexts())
            .filter_map(|it| Some((it.origin()?, it.mark.as_ref()?.id.as_str())));
        let mut identities: HashMap<_, HashSet<_>> = HashMap::new();
        for (origin, id) in written.chain(results.wanted.iter().map(|it| (&it.origin, &*it.id))) {
            identities
                .entry(cluster_key(origin))
                .or_default()
                .insert(id);
        }
        let mut planner = Planner {
            namer: Namer::new(flags.name.as_ref(), &results.wanted, existing.names()),
            existing,
            identities,
            restored: HashSet::new(),
            command,
            plan: Self {
                rows: Vec::new(),
                changes: (0..files.len().max(1))
                    .map(|_| Changes::default())
                    .collect(),
                stale: Vec::new(),
                lost_current: None,
            },
        };

        let mut first_context = None;
        for wanted in &results.wanted {
            let name = planner.provide(wanted);
            // Of several identities on one cluster, none becomes the current one unasked.
            first_context = first_context.or((!planner.has_a_twin(wanted)).then_some(name));
        }
        if existing.current_context.is_none() {
            planner.change(0, |it| it.current_context = first_context);
        }
        if let Some(name) = flags.name.as_ref().and_then(Template::literal) {
            planner.check_literal_name(name)?;
        }
        planner.prune(results, flags.prune);

        let mut plan = planner.plan;
        plan.rows
            .extend(results.skipped.iter().map(|(place, error)| Row {
                place: place.clone(),
                server: None,
                context: None,
                action: Action::Skip,
                reason: Some(error.message()),
                caveat: None,
            }));
        plan.rows.sort_by(|one, other| one.place.cmp(&other.place));
        Ok(plan)
    }

    pub(super) fn changes_something(&self) -> bool {
        self.changes.iter().any(|it| !it.is_empty())
    }
}

fn cluster_key(origin: &Origin) -> [&str; 3] {
    [&origin.account, &origin.location, &origin.cluster].map(String::as_str)
}

impl<'a> Planner<'a> {
    fn change(&mut self, file: usize, change: impl FnOnce(&mut Changes)) {
        self.plan.changes.get_mut(file).map(change);
    }

    fn has_a_twin(&self, wanted: &Wanted) -> bool {
        (self.identities.get(&cluster_key(&wanted.origin))).is_some_and(|ids| ids.len() > 1)
    }

    /// Sees to it that `wanted` has a context, a cluster and a user. Returns the context's name.
    fn provide(&mut self, wanted: &Wanted) -> String {
        let contexts = self.existing.marked(Kind::Context, &wanted.id);
        let context = (contexts.iter().find(|it| it.is_original())).or(contexts.first());
        let is_updated = self.update_clusters(wanted);
        let (name, action) = match context {
            Some(context) if self.restore(context, wanted) || is_updated => {
                (context.name.clone(), Action::Update)
            }
            Some(context) => (context.name.clone(), Action::Keep),
            None => (self.add(wanted), Action::Add),
        };
        self.plan.rows.push(Row {
            place: wanted.place.clone(),
            server: Some(wanted.access.server.clone()),
            context: Some(name.clone()),
            action,
            reason: None,
            caveat: wanted.access.caveat.filter(|_| action == Action::Add),
        });
        name
    }

    /// Returns whether the provider has changed the cluster.
    fn update_clusters(&mut self, wanted: &Wanted) -> bool {
        let mut is_updated = false;
        for cluster in self.existing.marked(Kind::Cluster, &wanted.id) {
            if let Some(settings) = updated_cluster(cluster, &wanted.access) {
                self.change(cluster.file, |it| {
                    it.change(Kind::Cluster, &cluster.name, settings);
                });
                is_updated = true;
            }
        }
        is_updated
    }

    /// Writes a context's own cluster or user again if it was deleted, and returns whether it did.
    /// A name that the user gave it may be defined in a file that is not in use now.
    fn restore(&mut self, context: &'a Entry, wanted: &Wanted) -> bool {
        let Some(Mark { entry: name, .. }) = &context.mark else {
            return false;
        };
        let mut is_restored = false;
        for kind in [Kind::Cluster, Kind::User] {
            if context.reference(kind) == Some(name)
                && self.existing.get(kind, name).is_none()
                && self.restored.insert((kind, name))
            {
                self.write(kind, name, wanted);
                is_restored = true;
            }
        }
        is_restored
    }

    /// Returns the new context's name.
    fn add(&mut self, wanted: &Wanted) -> String {
        let has_a_twin = self.has_a_twin(wanted);
        let name = match self.leftover_name(wanted) {
            Some(name) => name.to_owned(),
            None => self.namer.take(wanted, has_a_twin),
        };
        for kind in Kind::ALL {
            if self.existing.get(kind, &name).is_none() {
                self.write(kind, &name, wanted);
            }
        }
        name
    }

    /// `kubectl config delete-context` leaves the cluster and the user behind. They are used again,
    /// unless the user has become another identity.
    fn leftover_name(&self, wanted: &Wanted) -> Option<&'a str> {
        let (existing, id) = (self.existing, &wanted.id);
        let clusters = existing.marked(Kind::Cluster, id);
        let name = &clusters.into_iter().find(|it| it.is_original())?.name;
        let (stanza, user) = (&wanted.access.stanza, existing.get(Kind::User, name)?);
        let written = Stanza::read(user.settings.get("exec")?);
        let is_unchanged = written.expose_args() == stanza.expose_args()
            && written.expose_env().eq(stanza.expose_env());
        (is_unchanged && user.has_id(id) && existing.get(Kind::Context, name).is_none())
            .then_some(name)
    }

    fn write(&mut self, kind: Kind, name: &str, wanted: &Wanted) {
        let Wanted { id, access, .. } = wanted;
        let mut mark = Mark::of(id, name);
        let settings = match kind {
            Kind::Cluster => {
                mark.last_seen = Some(last_seen(access));
                let authority = access.authority_data.iter().map(|it| (AUTHORITY, &**it));
                authority.chain([("server", &*access.server)]).collect()
            }
            Kind::Context => {
                mark.origin = Some(wanted.origin.clone());
                json!({"cluster": name, "user": name})
            }
            Kind::User => kubecred_user(self.command, &access.stanza, access.needs_cluster_info),
        };
        self.change(0, |it| it.add(kind, name, &mark.on(settings)));
    }

    /// A script that chooses the whole name goes on to use it, so it must lead to the cluster found.
    fn check_literal_name(&self, name: &str) -> Result<()> {
        let problem = match &self.plan.rows[..] {
            [row] if row.context.as_deref() == Some(name) => return Ok(()),
            [row] if row.action == Action::Add => "the kubeconfig has that name already".to_owned(),
            [row] => format!(
                "the cluster has the context {} already",
                row.context.as_deref().unwrap_or_default()
            ),
            rows => format!("{} usable clusters were found", rows.len()),
        };
        Err(Error::usage(
            format!("cannot name one context {name}: {problem}"),
            "narrow the search to one cluster and give it its own --kubeconfig, or put {cluster} \
             in --name",
        ))
    }

    fn prune(&mut self, results: &Results, is_asked_for: bool) {
        let existing = self.existing;
        let mut references = existing.references.clone();
        for context in existing.contexts() {
            let Some((origin, mark)) = context.origin().zip(context.mark.as_ref()) else {
                continue;
            };
            let target = |kind| Some((kind, existing.get(kind, context.reference(kind)?)?));
            // The user may have pointed the context at another cluster.
            let is_on_its_cluster = target(Kind::Cluster).is_none_or(|(_, it)| it.has_id(&mark.id));
            if !results.is_gone(origin) || !is_on_its_cluster {
                continue;
            }
            if !is_asked_for {
                self.plan.stale.push(context.name.clone());
                continue;
            }
            self.change(context.file, |it| it.remove(Kind::Context, &context.name));
            for (kind, entry) in [Kind::Cluster, Kind::User].into_iter().filter_map(target) {
                let count = references.entry((kind, entry.name.clone())).or_insert(1);
                *count -= 1;
                if *count == 0 && entry.has_id(&mark.id) {
                    self.change(entry.file, |it| it.remove(kind, &entry.name));
                }
            }
            if existing.current_context.as_ref() == Some(&context.name) {
                self.plan.lost_current = Some(context.name.clone());
            }
            self.plan.rows.push(removal(&context.name, origin, results));
        }
    }
}

fn removal(context: &str, origin: &Origin, results: &Results) -> Row {
    let mut accounts = results.wanted.iter().map(|it| &it.place.account);
    let account = accounts.find(|it| it.id == origin.account).cloned();
    Row {
        place: Place {
            account: account.unwrap_or_else(|| Account::new(&origin.account, None)),
            location: origin.location.clone(),
            name: origin.name.clone(),
            group: None,
        },
        server: None,
        context: Some(context.to_owned()),
        action: Action::Remove,
        reason: None,
        caveat: None,
    }
}

const AUTHORITY: &str = "certificate-authority-data";

fn last_seen(access: &Access) -> LastSeen {
    LastSeen {
        server: short_hash(&json!(access.server)),
        authority: short_hash(&json!(access.authority_data)),
    }
}

/// The cluster with what the provider has changed since it was written. Any other difference is the
/// user's edit, such as the address of a tunnel.
fn updated_cluster(cluster: &Entry, access: &Access) -> Option<Value> {
    let mut mark = cluster.mark.clone()?;
    let new = last_seen(access);
    let old = mark
        .last_seen
        .replace(new.clone())
        .filter(|old| *old != new)?;
    let mut settings = cluster.settings.as_object()?.clone();
    if new.server != old.server {
        settings.insert("server".to_owned(), json!(access.server));
    }
    // kubectl refuses a CA's data beside either of these.
    let has_other_trust = text_in(&cluster.settings, "certificate-authority").is_some()
        || is_on(&cluster.settings, "insecure-skip-tls-verify");
    if new.authority != old.authority && !has_other_trust {
        settings.insert(AUTHORITY.to_owned(), json!(access.authority_data));
    }
    Some(mark.on(settings.into()))
}
