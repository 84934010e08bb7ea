//! A credentials file. It holds secrets, so no error quotes any of it.

use std::path::Path;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Url};
use kubecred_core::{Context, Error, Result, Secret, looks_like_a_path, text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::Credentials;
use super::external::ExternalAccount;
use super::impersonation::TokenRequest;
use super::service_account::ServiceAccount;
use super::user::User;
use crate::google::Endpoint;

const TOKEN_ENDPOINT: Endpoint = Endpoint {
    variable: "CLOUDSDK_AUTH_TOKEN_HOST",
    default: "https://oauth2.googleapis.com/token",
};
const DEEPEST_NESTING: usize = 4;

/// JSON with a `type` that kubecred knows.
pub(crate) struct CredentialsFile {
    text: Secret,
    kind: Kind,
    universe: Option<String>,
    origin: Origin,
}

#[derive(Clone)]
struct Origin {
    /// What errors call it.
    name: String,
    /// Whether a variable holds the JSON itself.
    is_inline: bool,
    /// How many `source_credentials` it is inside.
    depth: usize,
}

#[derive(Clone, Copy)]
enum Kind {
    ServiceAccount,
    AuthorizedUser,
    ImpersonatedServiceAccount,
    ExternalAccount,
    ExternalAccountAuthorizedUser,
}

const TYPES: [(&str, Kind); 5] = [
    ("service_account", Kind::ServiceAccount),
    ("authorized_user", Kind::AuthorizedUser),
    (
        "impersonated_service_account",
        Kind::ImpersonatedServiceAccount,
    ),
    ("external_account", Kind::ExternalAccount),
    (
        "external_account_authorized_user",
        Kind::ExternalAccountAuthorizedUser,
    ),
];

impl CredentialsFile {
    pub(crate) fn read(cx: &Context, what: &str, path: &Path) -> Result<Self> {
        Self::parse(cx.read_text(what, path)?, Origin::of_file(what, path))
    }

    pub(super) fn read_if_present(cx: &Context, path: &Path) -> Result<Option<Self>> {
        let what = "the credentials file";
        let text = cx.read_text_if_present(what, path)?;
        (text.map(|text| Self::parse(text, Origin::of_file(what, path)))).transpose()
    }

    /// From a variable that holds the JSON, or a path to it.
    pub(super) fn read_or_take(cx: &Context, variable: &str, value: &str) -> Result<Self> {
        let json = value.trim_start_matches('\u{FEFF}');
        if !json.starts_with('{') {
            let path = cx.env.expand_home(Path::new(value));
            if !looks_like_a_path(&path) {
                return Err(Error::unusable(
                    format!("{variable} is neither JSON nor the path of a file"),
                    "give the file's JSON as it is, without quotes around it and not in base64",
                ));
            }
            return Self::read(cx, &format!("{variable}'s file"), &path);
        }
        let origin = Origin {
            name: variable.to_owned(),
            is_inline: true,
            depth: 0,
        };
        Self::parse(json.to_owned(), origin)
    }

    fn parse(text: String, origin: Origin) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            r#type: String,
            universe_domain: Option<String>,
        }
        let head: Head = text::parse_json(text.as_bytes()).map_err(|it| origin.damaged(&it))?;
        let Some((_, kind)) = TYPES.into_iter().find(|(name, _)| *name == head.r#type) else {
            let known = TYPES.map(|(name, _)| name).join(", ");
            return Err(origin.damaged(&format!("its `type` is none of {known}")));
        };
        Ok(Self {
            text: text.into(),
            kind,
            universe: given(head.universe_domain),
            origin,
        })
    }

    /// Reads the variables and other files that it refers to, but uses no network.
    pub(crate) fn credentials(&self, cx: &Context) -> Result<Credentials> {
        if self.universe.iter().any(|it| it != "googleapis.com") {
            return Err(Error::unusable(
                format!(
                    "{} is for another universe than googleapis.com",
                    self.origin.name
                ),
                "use it through gcloud, with --login gcloud",
            ));
        }
        Ok(match self.kind {
            Kind::ServiceAccount => Credentials::Key(Box::new(ServiceAccount::read(cx, self)?)),
            Kind::AuthorizedUser => Credentials::User(User::read(cx, self)?),
            Kind::ExternalAccountAuthorizedUser => Credentials::User(User::read_federated(self)?),
            Kind::ExternalAccount => ExternalAccount::read(cx, self)?,
            Kind::ImpersonatedServiceAccount => self.impersonated(cx)?,
        })
    }

    fn impersonated(&self, cx: &Context) -> Result<Credentials> {
        #[derive(Deserialize)]
        struct Fields {
            service_account_impersonation_url: String,
            source_credentials: Box<RawValue>,
            delegates: Option<Vec<String>>,
        }
        let fields: Fields = self.fields()?;
        if self.origin.depth == DEEPEST_NESTING {
            return Err(self.damaged("its `source_credentials` are nested more than 4 deep"));
        }
        let origin = Origin {
            depth: self.origin.depth + 1,
            ..self.origin.clone()
        };
        let source = Self::parse(fields.source_credentials.get().to_owned(), origin)?;
        let url = &fields.service_account_impersonation_url;
        let request = TokenRequest::at(self, url, fields.delegates.unwrap_or_default(), None)?;
        Ok(request.made_by(source.credentials(cx)?))
    }

    pub(super) fn fields<T: DeserializeOwned>(&self) -> Result<T> {
        text::parse_json(self.text.expose().as_bytes()).map_err(|it| self.damaged(&it))
    }

    pub(super) fn url(&self, field: &str, address: &str) -> Result<Url> {
        (http::parse_url(field, address))
            .map_err(|_| self.damaged(&format!("its `{field}` is not an https:// address")))
    }

    /// The file's `token_uri`, or else Google's.
    pub(super) fn token_url(&self, cx: &Context, token_uri: Option<String>) -> Result<Url> {
        given(token_uri).map_or_else(|| TOKEN_ENDPOINT.url(cx), |it| self.url("token_uri", &it))
    }

    pub(super) fn damaged(&self, problem: &str) -> Error {
        self.origin.damaged(problem)
    }

    pub(super) fn is_inline(&self) -> bool {
        self.origin.is_inline
    }

    pub(super) fn is_a_copy_of(&self, other: &Self) -> bool {
        self.text.expose().trim() == other.text.expose().trim()
    }

    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with_secret("file", &self.text)
    }
}

impl Origin {
    fn of_file(what: &str, path: &Path) -> Self {
        Self {
            name: format!("{what} {}", path.display()),
            is_inline: false,
            depth: 0,
        }
    }

    fn damaged(&self, problem: &str) -> Error {
        let inside = if self.depth > 0 {
            "in its `source_credentials`, "
        } else {
            ""
        };
        Error::unusable(
            format!("{} is not usable: {inside}{problem}", self.name),
            "get the file again from Google Cloud's console or from gcloud, and do not edit it",
        )
    }
}

/// Google's libraries take an empty field for a missing one, and gcloud writes some empty.
pub(super) fn given(field: Option<String>) -> Option<String> {
    field.filter(|text| !text.is_empty())
}

/// Only a field that passes this is shown as the identity's name.
pub(super) fn is_an_email(field: &str) -> bool {
    field.contains('@') && field.bytes().all(|byte| byte.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;

    #[test]
    fn a_file_without_a_token_uri_goes_to_google() {
        let env = Env::default();
        let cx = Context::new(&env);
        let file = CredentialsFile::read_or_take(&cx, "IT", r#"{"type": "authorized_user"}"#);
        let url = file.unwrap().token_url(&cx, Some(String::new())).unwrap();
        assert_eq!(url.as_str(), "https://oauth2.googleapis.com/token");
    }
}
