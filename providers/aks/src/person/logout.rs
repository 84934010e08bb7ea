//! Forgetting sign-ins, and finding the cached tokens that came from them.

use kubecred_core::cache::{Owner, Summary};
use kubecred_core::{Context, Result};
use kubecred_oauth::{SignIn, SignInStore};

use super::FOLDER;
use crate::{PROVIDER, Tenant};

/// A request to forget sign-ins. A field that is `None` matches every sign-in.
#[derive(Default)]
pub struct Logout {
    pub tenant: Option<Tenant>,
    pub account: Option<String>,
}

pub struct Forgotten {
    pub account: String,
    pub tenant: String,
}

impl Logout {
    /// Who was signed out, and the first error. A damaged file does not stop the others.
    pub fn run(&self, cx: &Context) -> (Vec<Forgotten>, Result<()>) {
        let matches = |it: &SignIn| self.matches(&it.realm, |name| it.is_called(name));
        let (mut forgotten, mut outcome) = (Vec::new(), Ok(()));
        if let Ok(folder) = cx.data_path(FOLDER) {
            cx.remove_leftovers(&folder);
        }
        for store in SignInStore::all_in(cx, FOLDER) {
            match store.remove(cx, matches) {
                Ok(removed) => forgotten.extend(removed.into_iter().map(|it| Forgotten {
                    account: it.account,
                    tenant: it.realm,
                })),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        (forgotten, outcome)
    }

    /// Whether a cache entry is the token of a person whom this signs out.
    pub fn covers(&self, entry: &Summary, forgotten: &[Forgotten]) -> bool {
        let owner = entry.owner.as_ref().filter(|_| Self::is_entras(entry));
        owner.is_some_and(|Owner { realm, account }| {
            let is_owner = |it: &Forgotten| it.account == *account && it.tenant == *realm;
            self.matches(realm, |name| name.eq_ignore_ascii_case(account))
                || forgotten.iter().any(is_owner)
        })
    }

    /// Whether a cache entry is from Entra at all.
    pub fn is_entras(entry: &Summary) -> bool {
        entry.provider == PROVIDER
    }

    fn matches(&self, tenant: &str, is_called: impl Fn(&str) -> bool) -> bool {
        self.tenant
            .as_ref()
            .is_none_or(|wanted| wanted.as_str() == tenant)
            && self.account.as_deref().is_none_or(is_called)
    }
}
