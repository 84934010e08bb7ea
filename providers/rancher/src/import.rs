//! Moving keys from a kubeconfig into the store, without the network.

use std::collections::hash_map::{Entry, HashMap};

use kubecred_core::{Context, Error, Result, Secret};

use crate::address::has_the_form_of_an_id;
use crate::api::TokenInfo;
use crate::api_key::ApiKey;
use crate::{Address, StoredKey, store, stored_keys};

#[derive(Default)]
pub struct Import {
    new: Vec<StoredKey>,
    /// Each key that is stored or about to be, by server and name. Read on first use.
    known: Option<HashMap<(String, String), Secret>>,
}

impl Import {
    /// Adds a key that is used with `proxies`, all on one server. Returns the arguments of the
    /// `kubecred` command that will print it.
    pub fn add(
        &mut self,
        cx: &Context,
        token: &str,
        proxies: &[Address],
        ca: Option<String>,
    ) -> Result<Vec<String>> {
        let key = ApiKey::parse(token, "the kubeconfig")?;
        let first = proxies
            .first()
            .ok_or_else(|| Error::internal("a key has no server"))?;
        let server = first.server.to_string();
        let known = match &mut self.known {
            Some(known) => known,
            unread => {
                let entry =
                    |it: &StoredKey| ((it.server.to_string(), it.name.clone()), it.token.clone());
                let stored = store::with_secrets(cx, stored_keys(cx)?.to_vec())?;
                unread.insert(stored.iter().map(entry).collect())
            }
        };
        // Another key of the same name is kept, since another kubeconfig may name it.
        let mut name = key.name.clone();
        let differs = |other: &Secret| other.expose() != key.bearer.expose();
        while (known.get(&(server.clone(), name.clone()))).is_some_and(differs) {
            name.push_str("-new");
        }
        if let Entry::Vacant(entry) = known.entry((server.clone(), name.clone())) {
            entry.insert(key.bearer.clone());
            self.new.push(StoredKey {
                only_by_name: true,
                ca,
                ..StoredKey::new(&first.server, name.clone(), key, TokenInfo::default())
            });
        }
        let is_shared = |_: &&str| proxies.iter().all(|it| it.cluster == first.cluster);
        let (address, cluster) = match first.cluster.as_deref().filter(is_shared) {
            Some(id) if has_the_form_of_an_id(id) => (server, vec!["--cluster", id]),
            // In `--cluster` it could be a display name, and the key would not be checked.
            Some(id) => (format!("{server}/k8s/clusters/{id}"), Vec::new()),
            None => (server, Vec::new()),
        };
        let args = [
            vec!["rancher", "--server", &address],
            cluster,
            vec!["--key", &name],
        ]
        .concat();
        Ok(args.into_iter().map(str::to_owned).collect())
    }

    pub fn save(self, cx: &Context) -> Result<()> {
        if self.new.is_empty() {
            return Ok(());
        }
        let mut file = store::edit(cx)?;
        file.keys.extend(self.new);
        file.save()
    }
}
