//! Where the default credentials are looked for. The first place that has any is final.

use std::fmt;
use std::path::{Path, PathBuf};

use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Context, Error, Result, Secret, looks_like_a_path};
use serde::Deserialize;

use super::credentials::TOKEN_VARIABLE;
use super::file::given;
use super::metadata::Metadata;
use super::{Credentials, CredentialsFile};
use crate::sign_in::GcloudSignIn;
use crate::{Dialect, gcloud};

/// Terraform's provider reads these in this order. Each holds a file's path, or its contents.
const TERRAFORM_VARIABLES: [&str; 3] = [
    "GOOGLE_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GCLOUD_KEYFILE_JSON",
];
const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const DEFAULT_FILE: &str = "application_default_credentials.json";

pub(crate) struct Found {
    pub(crate) credentials: Credentials,
    file: Option<CredentialsFile>,
    place: Place,
}

enum Place {
    Variable(&'static str),
    /// `directory` is `None` for gcloud's usual one.
    DefaultFile {
        directory: Option<PathBuf>,
    },
    Machine,
}

impl Found {
    pub(crate) fn in_variables(cx: &Context, dialect: Dialect) -> Result<Option<Self>> {
        if dialect == Dialect::Native {
            if let Some(value) = cx.env.get(TOKEN_VARIABLE)? {
                return Ok(Some(Self {
                    credentials: Credentials::AccessToken(token_in(cx, value)?),
                    file: None,
                    place: Place::Variable(TOKEN_VARIABLE),
                }));
            }
            for name in TERRAFORM_VARIABLES {
                if let Some(value) = cx.env.get(name)? {
                    let file = CredentialsFile::read_or_take(cx, name, value)?;
                    return Self::in_file(cx, file, Place::Variable(name));
                }
            }
        }
        let Some(path) = cx.env.path(FILE_VARIABLE) else {
            return Ok(None);
        };
        let what = format!("{FILE_VARIABLE}'s file");
        let file = CredentialsFile::read(cx, &what, &cx.env.expand_home(path))?;
        Self::in_file(cx, file, Place::Variable(FILE_VARIABLE))
    }

    /// The file that `gcloud auth application-default login` writes. gcloud writes it under
    /// `CLOUDSDK_CONFIG`, but programs in Go, such as Terraform, read only the usual directory.
    pub(crate) fn in_the_default_file(cx: &Context, dialect: Dialect) -> Result<Option<Self>> {
        let read = |directory: &Option<PathBuf>| match directory {
            Some(directory) => CredentialsFile::read_if_present(cx, &directory.join(DEFAULT_FILE)),
            None => Ok(None),
        };
        let (usual, directory) = (gcloud::usual_directory(cx.env), gcloud::directory(cx.env));
        let in_usual = read(&usual)?;
        if dialect == Dialect::Go || directory == usual {
            let place = Place::DefaultFile { directory: None };
            return in_usual.map_or(Ok(None), |file| Self::in_file(cx, file, place));
        }
        match (read(&directory)?, in_usual) {
            (None, None) => Ok(None),
            (Some(file), other) if other.as_ref().is_none_or(|it| it.is_a_copy_of(&file)) => {
                Self::in_file(cx, file, Place::DefaultFile { directory })
            }
            _ => Err(Error::unusable(
                format!(
                    "CLOUDSDK_CONFIG is set, but {} has other default credentials, and Google's \
                     libraries disagree on which directory counts",
                    usual.unwrap_or_default().display()
                ),
                format!("set {FILE_VARIABLE} to the {DEFAULT_FILE} that is meant"),
            )),
        }
    }

    pub(super) fn on_the_machine(metadata: Metadata) -> Self {
        Self {
            credentials: Credentials::Metadata(metadata),
            file: None,
            place: Place::Machine,
        }
    }

    fn in_file(cx: &Context, file: CredentialsFile, place: Place) -> Result<Option<Self>> {
        Ok(Some(Self {
            credentials: file.credentials(cx)?,
            file: Some(file),
            place,
        }))
    }

    pub(crate) fn is_from(&self, file: &CredentialsFile) -> bool {
        self.file.as_ref().is_some_and(|own| own.is_a_copy_of(file))
    }

    /// A person's sign-in, if gcloud can renew it.
    pub(super) fn sign_in(&self) -> Option<GcloudSignIn> {
        let Place::DefaultFile { directory } = &self.place else {
            return None;
        };
        let directory = directory.as_ref().map(|it| it.display().to_string());
        (self.credentials.is_a_persons())
            .then(|| GcloudSignIn::of_default_credentials(directory, self.credentials.name()))
    }

    /// The variable that leads to the file, unless it holds a secret itself.
    pub(super) fn path_variable(&self) -> Option<&'static str> {
        match self.place {
            _ if self.file.as_ref()?.is_inline() => None,
            Place::Variable(name) => Some(name),
            Place::DefaultFile { directory: Some(_) } => Some("CLOUDSDK_CONFIG"),
            Place::DefaultFile { directory: None } | Place::Machine => None,
        }
    }

    pub(super) fn quota_project(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Fields {
            quota_project_id: Option<String>,
        }
        let fields = self.file.as_ref().map(CredentialsFile::fields::<Fields>);
        Ok(fields
            .transpose()?
            .and_then(|it| given(it.quota_project_id)))
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let key = self.file.iter().fold(key, |key, file| file.add_to(key));
        self.credentials.add_to(key)
    }
}

/// The provider takes a token, or the path of a file that holds one.
fn token_in(cx: &Context, value: &str) -> Result<Secret> {
    let path = cx.env.expand_home(Path::new(value));
    let is_a_path = path.exists() || path.has_root() && looks_like_a_path(&path);
    if !is_a_path {
        return Ok(value.into());
    }
    let what = format!("{TOKEN_VARIABLE}'s file");
    Ok(cx.read_text(&what, &path)?.trim().into())
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let credentials = &self.credentials;
        match self.place {
            Place::Variable(name) => write!(f, "{credentials} in {name}"),
            Place::DefaultFile { .. } => write!(f, "{credentials} in {DEFAULT_FILE}"),
            Place::Machine => credentials.fmt(f),
        }
    }
}
