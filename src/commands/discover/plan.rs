//! What becomes of each entry. Only those with kubecred's mark are ever changed or removed.

use std::collections::{BTreeMap, HashMap, HashSet};

use kubecred_core::Result;
use kubecred_core::discovery::Account;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::Flags;
use super::mark::{LastSeen, Mark, Origin, short_hash};
use super::names::Namer;
use super::wanted::{Place, Results, Wanted};
use crate::formats::json::{is_on, text_in};
use crate::kubeconfig::{Changes, File, Kind, kubecred_user};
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

/// An entry as kubectl sees it, which is from the first file that has its name.
struct Entry {
    file: usize,
    settings: Value,
    mark: Option<Mark>,
}

impl Entry {
    /// For a context: the name of its cluster or user.
    fn reference(&self, kind: Kind) -> Option<&str> {
        text_in(&self.settings, kind.key())
    }

    fn origin(&self) -> Option<&Origin> {
        self.mark.as_ref()?.origin.as_ref()
    }
}

/// What the kubeconfigs hold.
#[derive(Default)]
struct Existing<'a> {
    entries: BTreeMap<(Kind, &'a str), Entry>,
    /// The name of the first entry with each id in its mark.
    by_id: HashMap<(Kind, String), &'a str>,
    /// How many contexts name each cluster and user. Those that an earlier file hides count too.
    references: HashMap<(Kind, String), usize>,
}

impl<'a> Existing<'a> {
    fn read(files: &'a [File]) -> Result<Self> {
        let mut existing = Self::default();
        for (index, file) in files.iter().enumerate() {
            for kind in Kind::ALL {
                for (name, settings) in file.expose_entries(kind)? {
                    existing.add(index, kind, name, settings);
                }
            }
        }
        Ok(existing)
    }

    fn add(&mut self, file: usize, kind: Kind, name: &'a str, settings: Value) {
        let entry = Entry {
            file,
            mark: Mark::read(&settings),
            settings,
        };
        for target in [Kind::Cluster, Kind::User] {
            if let Some(name) = entry.reference(target).filter(|_| kind == Kind::Context) {
                *self
                    .references
                    .entry((target, name.to_owned()))
                    .or_default() += 1;
            }
        }
        if self.entries.contains_key(&(kind, name)) {
            return;
        }
        if let Some(mark) = &entry.mark {
            self.by_id.entry((kind, mark.id.clone())).or_insert(name);
        }
        self.entries.insert((kind, name), entry);
    }

    fn get(&self, kind: Kind, name: &'a str) -> Option<&Entry> {
        self.entries.get(&(kind, name))
    }

    fn marked(&self, kind: Kind, id: &str) -> Option<(&'a str, &Entry)> {
        let name = *self.by_id.get(&(kind, id.to_owned()))?;
        Some((name, self.get(kind, name)?))
    }

    fn contexts(&self) -> impl Iterator<Item = (&'a str, &Entry)> {
        let contexts = (self.entries.iter()).filter(|((kind, _), _)| *kind == Kind::Context);
        contexts.map(|((_, name), entry)| (*name, entry))
    }

    /// A new entry must not give meaning to a name that another context refers to.
    fn names(&self) -> HashSet<String> {
        let defined = self.entries.keys().map(|(_, name)| (*name).to_owned());
        (defined.chain(self.references.keys().map(|(_, name)| name.clone()))).collect()
    }
}

struct Planner<'a> {
    existing: &'a Existing<'a>,
    namer: Namer<'a>,
    /// How many identities have, or will have, a context for each cluster.
    identities: HashMap<[&'a str; 3], HashSet<&'a str>>,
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
            .filter_map(|(_, it)| Some((it.origin()?, it.mark.as_ref()?.id.as_str())));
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
        let current = files.iter().find_map(File::current_context);
        if current.is_none() {
            planner.change(0, |it| it.current_context = first_context);
        }
        planner.prune(results, flags.prune, current);

        let mut plan = planner.plan;
        plan.rows
            .extend(results.skipped.iter().map(|(place, error)| Row {
                place: place.clone(),
                server: None,
                context: None,
                action: Action::Skip,
                reason: Some(error.message()),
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

impl Planner<'_> {
    fn change(&mut self, file: usize, change: impl FnOnce(&mut Changes)) {
        self.plan.changes.get_mut(file).map(change);
    }

    fn has_a_twin(&self, wanted: &Wanted) -> bool {
        (self.identities.get(&cluster_key(&wanted.origin))).is_some_and(|ids| ids.len() > 1)
    }

    /// Sees to it that `wanted` has a context, a cluster and a user. Returns the context's name.
    fn provide(&mut self, wanted: &Wanted) -> String {
        let (existing, id) = (self.existing, &wanted.id);
        let context = existing.marked(Kind::Context, id);
        // `kubectl config delete-context` leaves the cluster and the user behind.
        let leftover = (existing.marked(Kind::Cluster, id)).map(|(name, _)| name);
        let leftover = leftover.filter(|name| existing.get(Kind::Context, name).is_none());
        let has_a_twin = self.has_a_twin(wanted);
        let name = (context.map(|(name, _)| name).or(leftover))
            .map_or_else(|| self.namer.take(wanted, has_a_twin), str::to_owned);

        let mut action = Action::Keep;
        let mut settings = serde_json::Map::new();
        for kind in [Kind::Cluster, Kind::User] {
            let referred = context.and_then(|(_, it)| it.reference(kind));
            let own = existing.marked(kind, id).map(|(name, _)| name);
            let entry_name = match referred.or(own) {
                Some(name) => name.to_owned(),
                None if existing.get(kind, &name).is_none() => name.clone(),
                None => self.namer.take(wanted, has_a_twin),
            };
            let is_needed = context.is_none() || referred.is_some();
            if is_needed && existing.get(kind, &entry_name).is_none() {
                let new = self.new_entry(kind, wanted);
                self.change(0, |it| it.add(kind, &entry_name, &new));
                action = Action::Update;
            }
            settings.insert(kind.key().to_owned(), entry_name.into());
        }
        if let Some((name, cluster)) = existing.marked(Kind::Cluster, id)
            && let Some(updated) = updated_cluster(cluster, &wanted.access)
        {
            self.change(cluster.file, |it| it.change(Kind::Cluster, name, updated));
            action = Action::Update;
        }
        if context.is_none() {
            let mark = Mark {
                origin: Some(wanted.origin.clone()),
                ..Mark::of(id)
            };
            self.change(0, |it| {
                it.add(Kind::Context, &name, &mark.on(settings.into()));
            });
            action = Action::Add;
        }
        self.plan.rows.push(Row {
            place: wanted.place.clone(),
            server: Some(wanted.access.server.clone()),
            context: Some(name.clone()),
            action,
            reason: None,
        });
        name
    }

    fn new_entry(&self, kind: Kind, Wanted { id, access, .. }: &Wanted) -> Value {
        if kind == Kind::User {
            let user = kubecred_user(self.command, &access.stanza, access.needs_cluster_info);
            return Mark::of(id).on(user);
        }
        let mut cluster = json!({"server": access.server});
        if let Some((map, authority)) = cluster.as_object_mut().zip(access.authority.clone()) {
            map.insert(AUTHORITY.to_owned(), authority.into());
        }
        cluster_mark(id, access).on(cluster)
    }

    fn prune(&mut self, results: &Results, is_asked_for: bool, current: Option<&str>) {
        let existing = self.existing;
        let mut references = existing.references.clone();
        for (name, context) in existing.contexts() {
            let Some((origin, mark)) = context.origin().zip(context.mark.as_ref()) else {
                continue;
            };
            let target = |kind| Some((context.reference(kind)?, kind));
            let is_its_own = |entry: &Entry| entry.mark.as_ref().is_some_and(|it| it.id == mark.id);
            let cluster = target(Kind::Cluster).and_then(|(name, kind)| existing.get(kind, name));
            // The user may have pointed the context at another cluster.
            if !results.is_gone(origin) || !cluster.is_none_or(is_its_own) {
                continue;
            }
            if !is_asked_for {
                self.plan.stale.push(name.to_owned());
                continue;
            }
            self.change(context.file, |it| it.remove(Kind::Context, name));
            for (name, kind) in [Kind::Cluster, Kind::User].into_iter().filter_map(target) {
                let count = references.entry((kind, name.to_owned())).or_insert(1);
                *count -= 1;
                if let Some(entry) = existing.get(kind, name).filter(|it| is_its_own(it))
                    && *count == 0
                {
                    self.change(entry.file, |it| it.remove(kind, name));
                }
            }
            if current == Some(name) {
                self.plan.lost_current = Some(name.to_owned());
            }
            self.plan.rows.push(removal(name, origin, results));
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
    }
}

const AUTHORITY: &str = "certificate-authority-data";

fn cluster_mark(id: &str, access: &Access) -> Mark {
    let last_seen = LastSeen {
        server: short_hash(&json!(access.server)),
        authority: short_hash(&json!(access.authority)),
    };
    Mark {
        last_seen: Some(last_seen),
        ..Mark::of(id)
    }
}

/// The cluster with what the provider has changed since it was written. Any other difference is the
/// user's edit, such as the address of a tunnel.
fn updated_cluster(cluster: &Entry, access: &Access) -> Option<Value> {
    let old = cluster.mark.as_ref()?;
    let new = Some(cluster_mark(&old.id, access)).filter(|new| new != old)?;
    let has_changed = |field: fn(&LastSeen) -> &String| {
        old.last_seen.as_ref().map(field) != new.last_seen.as_ref().map(field)
    };
    let mut settings = cluster.settings.as_object()?.clone();
    if has_changed(|it| &it.server) {
        settings.insert("server".to_owned(), json!(access.server));
    }
    // kubectl refuses a CA's data beside either of these.
    let has_other_trust = text_in(&cluster.settings, "certificate-authority").is_some()
        || is_on(&cluster.settings, "insecure-skip-tls-verify");
    if has_changed(|it| &it.authority) && !has_other_trust {
        settings.insert(AUTHORITY.to_owned(), json!(access.authority));
    }
    Some(new.on(settings.into()))
}
