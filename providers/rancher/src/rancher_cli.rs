//! The rancher CLI's `cli2.json`, which is only ever read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_core::http::Trust;
use kubecred_core::text::shell_word;
use kubecred_core::{Context, Error, Result, Secret, Timestamp, text};
use serde::Deserialize;

use crate::api_key::ApiKey;
use crate::{Address, Server};

const DEFAULT_DIRECTORY: &str = "~/.rancher";

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Config {
    servers: Option<BTreeMap<String, Option<Entry>>>,
    current_server: Option<String>,
    #[serde(skip)]
    origin: String,
}

/// `rancher login` leaves the first three. `rancher token` leaves the last, in an entry that is
/// named by its `--server`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    url: Option<String>,
    token_key: Option<Secret>,
    cacert: Option<String>,
    /// By `USER_CLUSTER`.
    kube_credentials: Option<BTreeMap<String, Option<ExecCredential>>>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    token: Option<Secret>,
    expiration_timestamp: Option<String>,
}

/// A key that the rancher CLI keeps.
#[derive(Clone)]
pub(crate) struct CliKey {
    pub(crate) key: ApiKey,
    pub(crate) origin: String,
    pub(crate) trust: Option<Trust>,
    pub(crate) expires_at: Option<Timestamp>,
    /// The CLI's command that forgets it.
    pub(crate) logout: String,
}

/// The CLI's directory, from its `--config` or its variable. `None` if that is the default one.
pub(crate) fn directory(cx: &Context, flag: Option<&Path>) -> Option<PathBuf> {
    let chosen = cx
        .env
        .expand_home(flag.or(cx.env.path("RANCHER_CONFIG_DIR"))?);
    let chosen = std::path::absolute(&chosen).unwrap_or(chosen);
    (chosen != cx.env.expand_home(DEFAULT_DIRECTORY.as_ref())).then_some(chosen)
}

impl Config {
    pub(crate) fn read(cx: &Context, directory: Option<&Path>) -> Result<Rc<Self>> {
        let directory = directory.unwrap_or(DEFAULT_DIRECTORY.as_ref());
        let path = cx.env.expand_home(directory).join("cli2.json");
        let origin = path.display().to_string();
        cx.memoized(&origin, || {
            let json = cx.read_text_if_present("the rancher CLI's file", &path)?;
            let Some(json) = json.filter(|json| !json.trim().is_empty()) else {
                return Ok(Rc::default());
            };
            let config = text::parse_json(json.as_bytes()).map_err(|problem| {
                let message = format!("{origin} is damaged: {problem}");
                Error::unusable(message, "move it away, or run `rancher login` again")
            })?;
            let origin = origin.clone();
            Ok(Rc::new(Self { origin, ..config }))
        })
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Entry)> {
        (self.servers.iter().flatten()).filter_map(|(name, entry)| Some((name, entry.as_ref()?)))
    }

    /// The key that `rancher login` left for `server`.
    pub(crate) fn login_for(&self, server: &Server) -> Result<Option<CliKey>> {
        let Self { origin, .. } = self;
        let mut logins: Vec<_> = (self.entries())
            .filter_map(|(name, entry)| {
                let key = (entry.token_key.as_ref()).filter(|key| !key.expose().is_empty())?;
                is_at(entry.url.as_ref()?, server).then_some((name, key, &entry.cacert))
            })
            .collect();
        let current = self.current_server.as_ref();
        if logins.iter().any(|(name, ..)| Some(*name) == current) {
            logins.retain(|(name, ..)| Some(*name) == current);
        }
        match logins.as_slice() {
            [] => Ok(None),
            [(name, key, ca)] => Ok(Some(CliKey {
                key: ApiKey::parse(key.expose(), origin)?,
                origin: origin.clone(),
                trust: ca.iter().find(|it| !it.is_empty()).map(|text| Trust::Pem {
                    origin: origin.clone(),
                    text: text.clone(),
                }),
                expires_at: None,
                logout: format!("rancher server delete {}", shell_word(name)),
            })),
            _ => Err(Error::unusable(
                format!("{origin} has several logins for {server}, and none is the current one"),
                "choose one with `rancher server switch`",
            )),
        }
    }

    /// The token that `rancher token` cached for these arguments, as they were typed.
    pub(crate) fn token_for(&self, server: &str, user: &str, cluster: &str) -> Option<CliKey> {
        let entry = self.servers.as_ref()?.get(server)?.as_ref()?;
        let name = format!("{user}_{cluster}");
        let (key, expires_at) = entry.token(&name)?;
        Some(CliKey {
            key,
            origin: self.origin.clone(),
            trust: None,
            expires_at,
            logout: format!("rancher token delete {}", shell_word(&name)),
        })
    }

    /// Whether `rancher token --user USER` last signed in to `server` as someone who is not known
    /// to be `user_id`.
    pub(crate) fn knows_another(&self, server: &Server, user: &str, user_id: Option<&str>) -> bool {
        (self.entries().filter(|(name, _)| is_at(name, server)))
            .filter_map(|(_, entry)| entry.token(&format!("{user}_")))
            .any(|(key, _)| !user_id.is_some_and(|id| key.is_from_a_sign_in_of(id)))
    }
}

impl Entry {
    fn token(&self, name: &str) -> Option<(ApiKey, Option<Timestamp>)> {
        let credential = self.kube_credentials.as_ref()?.get(name)?.as_ref()?;
        let status = credential.status.as_ref()?;
        let key = ApiKey::parse(status.token.as_ref()?.expose(), "").ok()?;
        let expiry = status.expiration_timestamp.as_deref().map(str::parse);
        Some((key, expiry.transpose().ok()?))
    }
}

fn is_at(address: &str, server: &Server) -> bool {
    address
        .parse()
        .is_ok_and(|it: Address| it.server == *server)
}
