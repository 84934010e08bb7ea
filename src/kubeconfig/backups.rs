//! Backups, and going back to them.
//!
//! Format 1: each conversion of a file leaves `N.before` and `N.after`, the file's exact bytes,
//! in a folder that is named for the file's real path.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;

use kubecred_core::{Context, Error, Result, sha256_hex};
use serde_json::Value;

use crate::formats::yaml::{self, Splice};
use crate::kubeconfig::edit::{Edit, without_nulls};
use crate::kubeconfig::{File, Stanza};
use crate::platforms::token_command;

pub(crate) struct Backups(pub(crate) PathBuf);

impl Backups {
    pub(crate) fn of(cx: &Context, file: &File) -> Result<Self> {
        let name = sha256_hex(file.real_path.as_os_str().as_encoded_bytes());
        Ok(Self(cx.data_path("kubeconfig-backups-1")?.join(name)))
    }

    fn path(&self, step: usize, side: &str) -> PathBuf {
        self.0.join(format!("{step}.{side}"))
    }

    pub(crate) fn count(&self) -> usize {
        (1..usize::MAX)
            .take_while(|step| self.path(*step, "after").exists())
            .count()
    }

    /// Returns where the original went.
    pub(crate) fn add(&self, cx: &Context, before: &File, after: &File) -> Result<PathBuf> {
        let step = self.count() + 1;
        // `after` comes last, since it is what makes the step count.
        for (side, file) in [("before", before), ("after", after)] {
            cx.lock_file(&self.path(step, side))?
                .replace(&file.bytes())?;
        }
        Ok(self.path(step, "before"))
    }

    pub(crate) fn remove(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }

    /// `file` as it was before every conversion, but with the edits made since; and the users
    /// that could not be restored without losing such an edit.
    pub(crate) fn undo(&self, cx: &Context, file: &File) -> Result<(File, BTreeSet<String>)> {
        let mut stuck = BTreeSet::new();
        let mut current = file.with_text(file.text.clone())?;
        for step in (1..=self.count()).rev() {
            let read = |side| {
                let missing = || {
                    Error::unusable(
                        format!("the backup {} is missing", self.path(step, side).display()),
                        "restore the file by hand",
                    )
                };
                File::read(cx, &self.path(step, side))?.ok_or_else(missing)
            };
            let (before, after) = (read("before")?, read("after")?);
            current = if current.text == after.text {
                current.with_text(before.text)?
            } else {
                restore_users(&current, &before, &after, &mut stuck)?
            };
        }
        Ok((current, stuck))
    }
}

fn restore_users(
    current: &File,
    before: &File,
    after: &File,
    stuck: &mut BTreeSet<String>,
) -> Result<File> {
    let [originals, present]: [HashMap<_, _>; 2] =
        [before.named("user")?, current.named("user")?].map(HashMap::from_iter);
    let mut edit = Edit::default();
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
                let wanted = revert_user(&was, &became, &is)?;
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
    edit.finish(current)
}

fn revert_user(was: &Value, became: &Value, is: &Value) -> Option<Value> {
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
    let is_same_dialect =
        [&converted_args, &args_now].map(|args| token_command(args).map(|(_, it)| it.name));
    let is_same_dialect = is_same_dialect[0] == is_same_dialect[1];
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
