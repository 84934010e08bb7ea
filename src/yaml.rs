//! Reading YAML, and so JSON too, within bounds.

use serde::de::DeserializeOwned;

/// The error gives the place and quotes nothing, as these files hold secrets.
pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_saphyr::from_str(text).map_err(|error| match error.location() {
        Some(at) => format!("line {}, column {}", at.line(), at.column()),
        None => "an unknown line".to_owned(),
    })
}
