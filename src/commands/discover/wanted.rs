//! A search's results, checked, in order, and each with its id.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::discovery::{Account, Failure, Filter, Found, Listing};
use kubecred_core::http::{Url, is_loopback};
use kubecred_core::{Error, ErrorKind, Result};
use serde_json::json;

use super::mark::{Origin, short_hash};
use crate::platforms::discovery::Access;

pub(super) struct Results {
    pub(super) provider: &'static str,
    pub(super) wanted: Vec<Wanted>,
    /// The clusters that can have no context, each with the reason.
    pub(super) skipped: Vec<(Place, Error)>,
    pub(super) failures: Vec<Failure>,
    complete: HashMap<String, HashSet<String>>,
    filter: Filter,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) account: Account,
    pub(super) location: String,
    pub(super) name: String,
    pub(super) group: Option<String>,
}

/// A cluster and an identity, which should have a context.
pub(super) struct Wanted {
    /// The same in every search that finds this cluster with these arguments.
    pub(super) id: String,
    pub(super) origin: Origin,
    pub(super) place: Place,
    pub(super) access: Access,
}

impl Results {
    pub(super) fn of(provider: &'static str, listing: Listing<Access>, filter: Filter) -> Self {
        let Listing {
            clusters,
            complete,
            failures,
        } = listing.map(checked);
        let mut results = Self {
            provider,
            wanted: Vec::new(),
            skipped: Vec::new(),
            failures,
            complete,
            filter,
        };
        for found in clusters {
            results.add(found);
        }
        let mut ids = HashSet::new();
        results.wanted.retain(|it| ids.insert(it.id.clone()));
        (results.wanted).sort_by_cached_key(|it| (it.place.clone(), it.access.identity.clone()));
        results
    }

    fn add(&mut self, found: Found<Access>) {
        let place = Place {
            account: found.account,
            location: found.location,
            name: found.name,
            group: found.group,
        };
        let access = match found.access {
            Ok(access) => access,
            Err(error) => return self.skip(place, error),
        };
        let origin = Origin {
            provider: self.provider.to_owned(),
            scope: found.scope,
            cluster: found.id,
            name: place.name.clone(),
            account: place.account.id.clone(),
            location: place.location.clone(),
        };
        let Origin {
            account,
            location,
            cluster,
            ..
        } = &origin;
        self.wanted.push(Wanted {
            // Without the variables, which only say where files are.
            id: short_hash(&json!([
                account,
                location,
                cluster,
                access.stanza.expose_args()
            ])),
            origin,
            place,
            access,
        });
    }

    fn skip(&mut self, place: Place, error: Error) {
        // That is about the search, and not about the cluster.
        if error.kind() != ErrorKind::Unusable {
            self.failures.push(Failure {
                subject: format!("cluster {} of {}", place.name, place.account),
                location: Some(place.location.clone()).filter(|it| !it.is_empty()),
                error: error.clone(),
            });
        }
        self.skipped.push((place, error));
    }

    /// Whether the search covered this cluster, and a whole list shows that it no longer exists.
    pub(super) fn is_gone(&self, origin: &Origin) -> bool {
        origin.provider == self.provider
            && self.filter.has_cluster(&origin.name, &origin.location)
            && (self.complete.get(&origin.scope)).is_some_and(|ids| !ids.contains(&origin.cluster))
    }
}

/// A token goes to this address, so it must be a plain one with TLS.
fn checked(access: Access) -> Result<Access> {
    let unusable = |what| Error::unusable(what, "look at the cluster in its provider's console");
    let is_safe = |url: Url| {
        (url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url))
            && url.username().is_empty()
            && url.password().is_none()
    };
    let is_one_word = access.server.bytes().all(|it| it.is_ascii_graphic());
    if !is_one_word || !Url::parse(&access.server).is_ok_and(is_safe) {
        return Err(unusable("its address is not an https:// address"));
    }
    let is_base64 = |data: &String| STANDARD.decode(data).is_ok_and(|it| !it.is_empty());
    if !access.authority_data.iter().all(is_base64) {
        return Err(unusable("its CA is missing or damaged"));
    }
    Ok(access)
}
