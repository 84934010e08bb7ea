//! Moving keys from a kubeconfig into the store, without the network.

use std::collections::HashMap;

use kubecred_core::{Context, Error, Result};

use crate::api_key::ApiKey;
use crate::{Address, StoredKey, store, stored_keys};

#[derive(Default)]
pub struct Import {
    new: Vec<StoredKey>,
    /// Each key that is stored or about to be, by server and name. Read on first use.
    known: Option<HashMap<(String, String), String>>,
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
                let stored = stored_keys(cx)?.into_iter();
                unread.insert(
                    stored
                        .map(|it| {
                            (
                                (it.server.to_string(), it.name),
                                it.token.expose().to_owned(),
                            )
                        })
                        .collect(),
                )
            }
        };
        // Another key of the same name is kept, since another kubeconfig may name it.
        let mut name = key.name.clone();
        while known
            .get(&(server.clone(), name.clone()))
            .is_some_and(|other| other != key.bearer.expose())
        {
            name.push_str("-new");
        }
        if known
            .insert(
                (server.clone(), name.clone()),
                key.bearer.expose().to_owned(),
            )
            .is_none()
        {
            self.new.push(StoredKey {
                server: first.server.clone(),
                name: name.clone(),
                token: key.bearer,
                user: None,
                scope: None,
                expires_at: None,
                is_ours: false,
                is_imported: true,
                ca,
            });
        }
        let only_cluster = first
            .cluster
            .as_ref()
            .filter(|_| proxies.iter().all(|it| it.cluster == first.cluster));
        let mut args = vec!["rancher".to_owned(), "--server".to_owned(), server];
        args.extend(
            only_cluster
                .into_iter()
                .flat_map(|id| ["--cluster".to_owned(), id.clone()]),
        );
        args.extend(["--key".to_owned(), name]);
        Ok(args)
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
