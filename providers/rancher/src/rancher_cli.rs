//! The rancher CLI's `cli2.json`, which is only ever read.

use std::collections::BTreeMap;

use kubecred_core::http::Trust;
use kubecred_core::{Context, Error, Result, Secret, text};
use serde::Deserialize;

use crate::api_key::ApiKey;
use crate::{Address, Server};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct File {
    servers: Option<BTreeMap<String, Option<Login>>>,
    current_server: Option<String>,
}

/// What `rancher login` leaves. The entries of `rancher token` have no `url`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Login {
    url: Option<String>,
    token_key: Option<Secret>,
    cacert: Option<String>,
}

/// The CLI's key for `server`, with the file's name and the CA that is kept beside it.
pub(crate) fn key_for(
    cx: &Context,
    server: &Server,
) -> Result<Option<(ApiKey, String, Option<Trust>)>> {
    let directory = cx
        .env
        .path("RANCHER_CONFIG_DIR")
        .unwrap_or("~/.rancher".as_ref());
    let path = cx.env.expand_home(directory).join("cli2.json");
    let json = cx.read_text_if_present("the rancher CLI's file", &path)?;
    let Some(json) = json.filter(|json| !json.trim().is_empty()) else {
        return Ok(None);
    };
    let origin = path.display().to_string();
    let file: File = text::parse_json(json.as_bytes()).map_err(|problem| {
        Error::unusable(
            format!("{origin} is damaged: {problem}"),
            "run `rancher login` again",
        )
    })?;

    let mut logins: Vec<_> = (file.servers.into_iter().flatten())
        .filter_map(|(name, login)| {
            let login = login?;
            let address: Address = login.url?.parse().ok()?;
            let key = login.token_key.filter(|key| !key.expose().is_empty())?;
            let is_current = Some(name) == file.current_server;
            (address.server == *server).then_some((is_current, key, login.cacert))
        })
        .collect();
    if logins.iter().any(|(is_current, ..)| *is_current) {
        logins.retain(|(is_current, ..)| *is_current);
    }
    match logins.as_slice() {
        [] => Ok(None),
        [(_, key, ca)] => {
            let ca = ca.clone().filter(|text| !text.is_empty());
            let trust = ca.map(|text| Trust::Pem {
                origin: origin.clone(),
                text,
            });
            Ok(Some((ApiKey::parse(key.expose(), &origin)?, origin, trust)))
        }
        _ => Err(Error::unusable(
            format!("{origin} has several logins for {server}, and none is the current one"),
            "choose one with `rancher server switch`",
        )),
    }
}
