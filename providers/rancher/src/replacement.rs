//! Putting a new key in the store, and dealing with those that it replaces.

use std::time::Duration;

use kubecred_core::{Context, Result};

use crate::api::Api;
use crate::api_key::ApiKey;
use crate::{StoredKey, cli_user, store};

/// The longest that a login waits for answers about other keys than the new one.
const SIDE_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Replacement<'a> {
    pub(crate) api: &'a Api,
    /// A key of the new user.
    pub(crate) caller: &'a ApiKey,
    /// What the stanzas of the new key have used until now.
    pub(crate) old: Option<&'a StoredKey>,
    /// See [`cli_user::shareable`].
    pub(crate) shareable: Vec<String>,
}

impl Replacement<'_> {
    /// Returns the key as it was stored, and what the person should know.
    pub(crate) fn store(
        mut self,
        cx: &Context,
        mut new: StoredKey,
    ) -> Result<(StoredKey, Vec<String>)> {
        let dead = self.dead_keys(cx)?;
        let mut remarks = Vec::from_iter(self.old.and_then(|old| self.change(cx, old, &new)));

        let mut file = store::edit(cx)?;
        for old in &mut file.keys {
            if dead.iter().any(|it| it.has_the_token_of(old)) {
                old.expires_at = Some(cx.now());
            }
        }
        let (same, mut replaced): (Vec<_>, Vec<_>) = (file.keys)
            .extract_if(.., |old| old.server == new.server && old.name == new.name)
            .partition(|old| old.has_the_token_of(&new));
        new.is_ours |= same.iter().any(|old| old.is_ours);
        let shareable = std::mem::take(&mut self.shareable);
        replaced.extend(cli_user::assign(&mut new, shareable, &mut file.keys));
        file.keys.push(new.clone());
        file.save()?;
        drop(file);

        // A key that kubecred made is not used elsewhere, so revoke it.
        replaced.retain(|old| old.is_ours && old.is_live(cx.now()));
        remarks.extend(replaced.iter().filter_map(|old| self.revoke(cx, old)));
        Ok((new, remarks))
    }

    pub(crate) fn not_revoked(access_key: &str) -> String {
        format!(
            "the key {access_key} is no longer needed, but could not be revoked; delete it in \
             Rancher"
        )
    }

    fn revoke(&self, cx: &Context, old: &StoredKey) -> Option<String> {
        let key = old.api_key().ok()?;
        // A scoped key cannot delete itself, but another key of its user can.
        let caller = if old.scope.is_some() {
            self.caller
        } else {
            &key
        };
        let is_gone = self.api.delete(&cx.within(SIDE_TIMEOUT), caller, &key);
        (!matches!(is_gone, Ok(true))).then(|| Self::not_revoked(&key.name))
    }

    /// A warning, unless the two keys are known to be one user's.
    fn change(&self, cx: &Context, old: &StoredKey, new: &StoredKey) -> Option<String> {
        if old.has_the_token_of(new) || old.has_the_user_of(new) {
            return None;
        }
        let ask_the_server = || {
            let (cx, key) = (cx.within(SIDE_TIMEOUT), old.api_key().ok()?);
            let mut callers = [self.caller, &key].into_iter();
            callers.find_map(|caller| self.api.owner_of(&cx, caller, &key))
        };
        let old_id = old.user_id.clone().or_else(ask_the_server);
        if old_id.is_some() && old_id == new.user_id {
            return None;
        }
        let name = &new.name;
        Some(match (old.user.as_ref().or(old_id.as_ref()), &new.user) {
            (Some(before), Some(now)) => format!(
                "the key {name} belonged to {before}; every context that uses it now signs in as \
                 {now}"
            ),
            (None, Some(now)) => format!(
                "every context that uses the key {name} now signs in as {now}; Rancher does not \
                 say whose the old key was"
            ),
            (_, None) => format!(
                "Rancher does not say whose the new key is, so the contexts that use {name} may \
                 now sign in as another user"
            ),
        })
    }

    /// The stored keys for this server that it now refuses. They are marked as expired, so that
    /// they do not compete with the new key.
    fn dead_keys(&self, cx: &Context) -> Result<Vec<StoredKey>> {
        let keys = store::matching(cx, Some(&self.api.server), None)?;
        let mut keys = store::with_secrets(cx, keys)?;
        let quickly = cx.within(SIDE_TIMEOUT);
        keys.retain(|old| {
            let is_refused = |id| {
                let accepts = (old.api_key()).and_then(|key| self.api.accepts(&quickly, &key, id));
                matches!(accepts, Ok(false))
            };
            old.is_live(cx.now()) && old.cluster_to_check(None).is_some_and(is_refused)
        });
        Ok(keys)
    }
}
