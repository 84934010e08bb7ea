//! Going back to a kubeconfig's backups, and keeping the edits made since.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use kubecred_core::{Context, Result};
use serde_json::Value;

use super::backups::Backups;
use super::edit::{Edit, Revision, without_nulls};
use super::{File, Stanza};
use crate::formats::yaml::{self, Splice};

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
                restore_users(&current, &before, &after, same_dialect, &mut stuck)?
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
}

fn restore_users(
    current: &File,
    before: &File,
    after: &File,
    same_dialect: SameDialect,
    stuck: &mut BTreeSet<String>,
) -> Result<File> {
    let [originals, present]: [HashMap<_, _>; 2] =
        [before.named("user")?, current.named("user")?].map(HashMap::from_iter);
    let mut edit = Edit::of(current)?;
    for (name, converted) in after.named("user")? {
        let Some(original) = originals
            .get(&name)
            .filter(|it| it.to_json() != converted.to_json())
        else {
            continue;
        };
        let restored = present
            .get(&name)
            .filter(|_| !stuck.contains(&name))
            .and_then(|node| {
                let now = node.to_json();
                let [was, became, is] =
                    [original.to_json(), converted.to_json(), now.clone()].map(without_nulls);
                let wanted = revert_user(&was, &became, &is, same_dialect)?;
                // Where the user's own lines are untouched, its old lines come back exactly.
                let splices = if node.source(&current.text) == converted.source(&after.text) {
                    vec![Splice {
                        range: node.span.clone(),
                        text: original.source(&before.text).to_owned(),
                    }]
                } else {
                    yaml::patch(&current.text, node, &with_nulls_of(&now, wanted.clone()))?
                };
                Some((now, wanted, splices))
            });
        match restored {
            Some((now, wanted, splices)) => edit.add(&name, now, wanted, splices),
            None => drop(stuck.insert(name)),
        }
    }
    Ok(edit.finish()?.after)
}

fn revert_user(
    was: &Value,
    became: &Value,
    is: &Value,
    same_dialect: SameDialect,
) -> Option<Value> {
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
    if let (Value::Object(old), Value::Object(_), Value::Object(now)) = (was, became, is) {
        let at = |value: &Value, key: &str| value.get(key).cloned().unwrap_or_default();
        let reverted = |key: &String| {
            Some((
                key.clone(),
                revert(&at(was, key), &at(became, key), &at(is, key))?,
            ))
        };
        let map = now
            .keys()
            .chain(old.keys())
            .map(reverted)
            .collect::<Option<_>>()?;
        return Some(without_nulls(Value::Object(map)));
    }
    if was == became || was == is {
        Some(is.clone())
    } else {
        (became == is).then(|| was.clone())
    }
}

/// Puts back the null keys that kubectl writes, so that their lines stay as they are.
fn with_nulls_of(now: &Value, mut wanted: Value) -> Value {
    if let (Value::Object(now), Value::Object(wanted)) = (now, &mut wanted) {
        for (key, value) in now
            .iter()
            .filter(|(key, value)| value.is_null() || wanted.contains_key(*key))
            .collect::<Vec<_>>()
        {
            let inner = wanted.remove(key).unwrap_or_default();
            wanted.insert(key.clone(), with_nulls_of(value, inner));
        }
    }
    wanted
}
