//! Backups, and going back to them.
//!
//! Format 1: each conversion of a file leaves `N.before` and `N.after`, the file's exact bytes,
//! in a folder that is named for the file's real path.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use kubecred_core::{Context, Error, Result, sha256_hex};
use serde_json::Value;

use super::edit::{Edit, without_nulls};
use crate::kubeconfig::File;
use crate::yaml::{self, Splice};

pub(super) struct Backups(pub(super) PathBuf);

impl Backups {
    pub(super) fn of(cx: &Context, file: &File) -> Result<Self> {
        let name = sha256_hex(file.real_path.as_os_str().as_encoded_bytes());
        Ok(Self(cx.data_path("kubeconfig-backups-1")?.join(name)))
    }

    fn path(&self, step: usize, side: &str) -> PathBuf {
        self.0.join(format!("{step}.{side}"))
    }

    pub(super) fn count(&self) -> usize {
        (1..usize::MAX)
            .take_while(|step| self.path(*step, "after").exists())
            .count()
    }

    /// Returns where the original went.
    pub(super) fn add(&self, cx: &Context, before: &File, after: &File) -> Result<PathBuf> {
        let step = self.count() + 1;
        // `after` comes last, since it is what makes the step count.
        for (side, file) in [("before", before), ("after", after)] {
            cx.lock_file(&self.path(step, side))?
                .replace(&file.bytes())?;
        }
        Ok(self.path(step, "before"))
    }

    pub(super) fn remove(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }

    /// `file` as it was before every conversion, but with the edits made since.
    pub(super) fn undo(&self, cx: &Context, file: &File) -> Result<File> {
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
                restore_users(&current, &before, &after)?
            };
        }
        Ok(current)
    }
}

fn restore_users(current: &File, before: &File, after: &File) -> Result<File> {
    let [originals, converted]: [HashMap<_, _>; 2] =
        [before.named("user")?, after.named("user")?].map(HashMap::from_iter);
    let mut edit = Edit::default();
    for (name, node) in current.named("user")? {
        let Some((original, converted)) = originals.get(&name).zip(converted.get(&name)) else {
            continue;
        };
        let now = node.to_json();
        let [was, became, is] =
            [original.to_json(), converted.to_json(), now.clone()].map(without_nulls);
        let wanted = revert(&was, &became, &is);
        if wanted == is {
            continue;
        }
        // Where the user's own lines are untouched, its old lines come back exactly.
        let splices = if node.source(&current.text) == converted.source(&after.text) {
            Some(vec![Splice {
                range: node.span.clone(),
                text: original.source(&before.text).to_owned(),
            }])
        } else {
            yaml::patch(&current.text, &node, &with_nulls_of(&now, wanted.clone()))
        };
        let splices = splices.ok_or_else(|| {
            Error::unusable(
                format!("the user {name:?} now shares lines with another"),
                format!("copy it by hand from {}", before.path.display()),
            )
        })?;
        edit.add(&name, now, wanted, splices);
    }
    edit.finish(current)
}

/// Takes back the change from `was` to `became`, wherever `is` has not changed again.
fn revert(was: &Value, became: &Value, is: &Value) -> Value {
    let (Value::Object(old), Value::Object(new), Value::Object(now)) = (was, became, is) else {
        return if became == is { was } else { is }.clone();
    };
    // A plugin that took the place of a token comes out whole, or not at all.
    if !old.contains_key("exec") && new.contains_key("exec") {
        let still_ours = ["/exec/command", "/exec/args"]
            .iter()
            .all(|it| became.pointer(it) == is.pointer(it));
        let mut user = now.clone();
        if still_ours {
            user.remove("exec");
            user.extend(
                old.iter()
                    .filter(|(key, _)| !new.contains_key(*key))
                    .map(|(key, it)| (key.clone(), it.clone())),
            );
        }
        return user.into();
    }
    let at = |value: &Value, key: &str| value.get(key).cloned().unwrap_or_default();
    let keys = now.keys().chain(old.keys());
    without_nulls(Value::Object(
        keys.map(|key| {
            (
                key.clone(),
                revert(&at(was, key), &at(became, key), &at(is, key)),
            )
        })
        .collect(),
    ))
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
