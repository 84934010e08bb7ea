//! `kubecred aks logout`, and kubelogin's `remove-cache-dir`.

use std::path::PathBuf;

use kubecred_aks::{Forgotten, Logout};
use kubecred_core::text::one_line;
use kubecred_core::{Env, Error, Result};

use crate::formats::output;
use crate::platforms::OwnCommand;
use crate::storage::cache::{self, DiskStore};
use crate::storage::places;

pub(crate) enum AksLogout {
    People {
        logout: Logout,
        cache_dir: Option<PathBuf>,
    },
    /// Every sign-in, and every token from Entra. Silent, as kubelogin is.
    Everything,
}

impl OwnCommand for AksLogout {
    fn run(&self, env: &Env, _: &[String]) -> Result<()> {
        let store = |flag| DiskStore::new(env, places::cache(env, flag));
        let cannot_remove = |error| {
            Error::unusable(
                format!("cannot remove a cached token: {error}"),
                "remove the cache's directory",
            )
        };
        let Self::People { logout, cache_dir } = self else {
            let (_, outcome) = places::with_data(env, |cx| Logout::default().run(cx));
            cache::remove_matching(&store(None), Logout::is_entras).map_err(cannot_remove)?;
            return outcome;
        };
        let (forgotten, outcome) = places::with_data(env, |cx| logout.run(cx));
        cache::remove_matching(&store(cache_dir.as_deref()), |entry| {
            logout.covers(entry, &forgotten)
        })
        .map_err(cannot_remove)?;
        outcome?;
        if forgotten.is_empty() {
            return output::print("no sign-in matches; az and azd keep their own\n");
        }
        forgotten
            .iter()
            .try_for_each(|Forgotten { account, tenant }| {
                output::print(&format!(
                    "signed out {} from tenant {tenant}\n",
                    one_line(account)
                ))
            })
    }
}
