//! Going back to a kubeconfig's backups, and keeping the edits made since.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use kubecred_core::{Context, Error, Result};
use serde_json::Value;

use super::backups::Backups;
use super::edit::{Edit, Revision};
use super::{File, Stanza, User};
use crate::formats::yaml::{self, Node, Splice};

/// Whether two lists of arguments are written for the same command.
type SameDialect = fn(&[String], &[String]) -> bool;

/// A file as it was before every conversion.
pub(crate) struct Undo<'a> {
    pub(super) revision: Revision<'a>,
    /// The users that cannot be restored without losing a later edit.
    pub(crate) stuck: BTreeSet<String>,
    /// The directory of the file's backups.
    pub(crate) backups: PathBuf,
}

impl<'a> Undo<'a> {
    pub(crate) fn path(&self) -> &Path {
        &self.revision.before.path
    }

    /// `None` if the file has no backup, or was restored already.
    pub(crate) fn of(
        cx: &Context,
        file: &'a File,
        same_dialect: SameDialect,
    ) -> Result<Option<Self>> {
        let backups = Backups::of(cx, file)?;
        if backups.count() == 0 {
            return Ok(None);
        }
        let mut stuck = BTreeSet::new();
        let mut current = file.with_text(file.text.clone())?;
        for step in backups.steps(cx) {
            let [before, after] = step?;
            current = if current.text == after.text {
                current.with_text(before.text)?
            } else {
                restore_users(&current, before, after, same_dialect, &mut stuck)?
            };
        }
        if backups.is_undone() && current.text == file.text {
            return Ok(None);
        }
        Ok(Some(Self {
            revision: Revision {
                before: file,
                after: current,
            },
            stuck,
            backups: backups.0,
        }))
    }

    /// The users that it changes, by name, as they will be.
    pub(crate) fn restored_users(&self) -> Result<Vec<(String, User)>> {
        let Revision { before, after } = &self.revision;
        let now: HashMap<_, _> = before.named("user")?.into_iter().collect();
        let users = after.named("user")?.into_iter();
        Ok(users
            .filter(|(name, user)| now.get(name).is_some_and(|it| !it.means(&user.to_json())))
            .map(|(name, user)| (name, User::read(&user, &before.path)))
            .collect())
    }

    /// Restores these users to something other than what the backup has.
    pub(crate) fn amend(&mut self, users: Vec<(String, Value)>) -> Result<()> {
        if users.is_empty() {
            return Ok(());
        }
        let mut edit = Edit::of(&self.revision.after)?;
        for (name, user) in users {
            edit.set_user(&name, user).map_err(|why| {
                Error::unusable(format!("cannot restore {name}: {why}"), "simplify its YAML")
            })?;
        }
        self.revision.after = edit.finish()?.after;
        Ok(())
    }
}

fn restore_users(
    current: &File,
    before: File,
    after: File,
    same_dialect: SameDialect,
    stuck: &mut BTreeSet<String>,
) -> Result<File> {
    let [originals, present]: [HashMap<_, _>; 2] =
        [before.named("user")?, current.named("user")?].map(HashMap::from_iter);
    let mut edit = Edit::of(current)?;
    for (name, converted) in after.named("user")? {
        let Some(original) = originals
            .get(&name)
            .filter(|it| !it.means(&converted.to_json()))
        else {
            continue;
        };
        let is_restored = present
            .get(&name)
            .filter(|_| !stuck.contains(&name))
            .and_then(|now| {
                let [was, became, is] =
                    [original, &converted, now].map(|it| without_nulls(it.to_json()));
                let wanted = revert_user(&was, &became, &is, same_dialect)?;
                edit.set_user(&name, wanted).ok()
            })
            .is_some();
        if !is_restored {
            stuck.insert(name);
        }
    }
    // Untouched lines come back exactly. The patch does the rest, and corrects whatever those lines
    // mean differently among the later edits.
    let text = yaml::apply(&current.text, old_lines(current, &before, &after, stuck)?);
    // A large file's nodes take a lot of memory, and two more copies are about to be parsed.
    drop((before, after, originals));
    let restored = current.with_text(text).ok();
    (restored.as_ref().unwrap_or(current)).with_meaning(&edit.into_meaning())
}

/// Puts back the text of each part that the conversion changed and nobody has touched since.
fn old_lines(
    current: &File,
    before: &File,
    after: &File,
    stuck: &BTreeSet<String>,
) -> Result<Vec<Splice>> {
    let [originals, present] = [parts(before)?, parts(current)?];
    let (mut separate, mut linked) = (Vec::new(), Vec::new());
    for (part, converted) in parts(after)? {
        let converted_text = after.source(converted);
        let original = originals.get(&part);
        let Some(original) = original.filter(|it| before.source(it) != converted_text) else {
            continue;
        };
        let splice = (present.get(&part))
            .filter(|now| current.source(now) == converted_text)
            .filter(|_| !matches!(part, Part::Item("user", name) if stuck.contains(name)))
            .map(|now| Splice {
                range: now.span.clone(),
                text: before.source(original).to_owned(),
            });
        if original.has_links {
            linked.push(splice);
        } else {
            separate.extend(splice);
        }
    }
    // An anchor may have moved from one part to another, so these come back together or not at all.
    let linked: Option<Vec<_>> = linked.into_iter().collect();
    separate.extend(linked.unwrap_or_default());
    Ok(separate)
}

/// A piece of a file that can be found again after edits.
#[derive(PartialEq, Eq, Hash)]
enum Part<'a> {
    /// A user, cluster or context, and its name.
    Item(&'static str, &'a str),
    /// The value of another top-level key.
    Key(&'a str),
}

fn parts(file: &File) -> Result<HashMap<Part<'_>, &Node>> {
    let mut parts = HashMap::new();
    for (key, node) in file.root.fields() {
        let mut kinds = ["user", "cluster", "context"].into_iter();
        if let Some(kind) = kinds.find(|kind| key.strip_suffix('s') == Some(kind)) {
            // The items of a list that is an alias are written in another part.
            let items = file.items(kind)?.into_iter();
            let own = items.filter(|(_, item)| node.span.contains(&item.span.start));
            parts.extend(own.map(|(name, item)| (Part::Item(kind, name), item)));
        } else {
            parts.insert(Part::Key(key), node);
        }
    }
    Ok(parts)
}

fn revert_user(
    was: &Value,
    became: &Value,
    is: &Value,
    same_dialect: SameDialect,
) -> Option<Value> {
    // It is restored already, and the tokens in its auth-provider have been renewed since.
    let provider = |user: &Value| user.pointer("/auth-provider/name").cloned();
    if provider(was).is_some() && provider(was) == provider(is) && is.get("exec").is_none() {
        return Some(is.clone());
    }
    let args = |user: &Value| {
        user.get("exec")
            .map(|exec| Stanza::read(exec).expose_args())
            .unwrap_or_default()
    };
    let (converted_args, args_now) = (args(became), args(is));
    if was.get("exec").is_none() && converted_args == args_now {
        // A plugin that took the place of a token comes out whole, with the keys that kubectl has added.
        let mut is = is.as_object()?.clone();
        is.insert("exec".into(), became.get("exec")?.clone());
        return revert(was, became, &is.into());
    }
    // The old command would not understand arguments that have been rewritten for kubecred.
    let is_same_dialect = same_dialect(&converted_args, &args_now);
    revert(was, became, is).filter(|wanted| is_same_dialect || wanted == is)
}

/// Takes back the change from `was` to `became`. `None` if `is` has changed the same thing again.
fn revert(was: &Value, became: &Value, is: &Value) -> Option<Value> {
    if was == became || was == is {
        return Some(is.clone());
    }
    let (Value::Object(old), Value::Object(_), Value::Object(now)) = (was, became, is) else {
        return (became == is).then(|| was.clone());
    };
    let reverted = |key: &String| {
        let [was, became, is] = [was, became, is].map(|it| it.get(key).unwrap_or(&Value::Null));
        Some((key.clone(), revert(was, became, is)?))
    };
    let keys: BTreeSet<_> = now.keys().chain(old.keys()).collect();
    let map = keys.into_iter().map(reverted).collect::<Option<_>>()?;
    Some(without_nulls(Value::Object(map)))
}

/// To kubectl, a key that is null is a key that is missing.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(map) => Value::Object(
            map.into_iter()
                .filter(|(_, it)| !it.is_null())
                .map(|(key, it)| (key, without_nulls(it)))
                .collect(),
        ),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
