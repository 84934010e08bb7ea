//! A certificate or a key, which a kubeconfig gives as `KEY: PATH` or as `KEY-data: BASE64`.

use std::path::{Path, PathBuf};

use kubecred_core::{Context, Error, Result, Secret};
use serde_json::Value;

use super::beside;
use crate::formats::json::{decode_base64, text_in};

#[derive(Clone, Default)]
pub(crate) struct Pem {
    key: &'static str,
    path: Option<PathBuf>,
    data: Option<Secret>,
}

impl Pem {
    pub(super) fn under(key: &'static str, entry: &Value, file: &Path) -> Self {
        Self {
            key,
            path: text_in(entry, key).map(|path| beside(file, path)),
            data: text_in(entry, &format!("{key}-data")).map(Secret::from),
        }
    }

    /// `None` if the entry has neither key.
    pub(crate) fn load(&self, cx: &Context) -> Result<Option<String>> {
        let key = self.key;
        match (&self.path, &self.data) {
            (None, None) => Ok(None),
            (Some(path), None) => cx.read_text(&format!("the {key} file"), path).map(Some),
            (None, Some(data)) => decode_base64(data.expose()).map(Some).ok_or_else(|| {
                let message = format!("{key}-data is not base64 of PEM");
                Error::unusable(message, "get the kubeconfig again")
            }),
            (Some(_), Some(_)) => Err(Error::unusable(
                format!("the kubeconfig has both {key} and {key}-data, which kubectl refuses"),
                "remove one of them",
            )),
        }
    }
}
