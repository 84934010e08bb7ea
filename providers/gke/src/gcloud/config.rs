//! gcloud's properties, read from its variables and files in the order that gcloud reads them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::ini::{Ini, Syntax};
use kubecred_core::{Context, Env, Error, Result, similar_file};

use crate::Impersonation;

const FILE_LIMIT: u64 = 4 << 20;
const WHAT: &str = "gcloud's file";
const NAME_VARIABLE: &str = "CLOUDSDK_ACTIVE_CONFIG_NAME";
const SAVED_CREDENTIALS: &str = "legacy_credentials";

/// The properties that choose the identity. An empty one is `None`.
#[derive(Clone)]
pub(crate) struct Properties {
    pub(super) access_token_file: Option<String>,
    pub(super) credential_file_override: Option<String>,
    pub(super) account: Option<String>,
    pub(super) impersonate_service_account: Option<String>,
}

pub(crate) struct Config {
    pub(super) directory: PathBuf,
    /// The gcloud on `PATH`, with symlinks followed.
    program: Option<PathBuf>,
    /// The active configuration's name.
    pub(super) name: String,
    /// The text of that configuration, and then of the installation's properties.
    files: Vec<String>,
    pub(super) properties: Properties,
}

impl Config {
    pub(crate) fn read(cx: &Context) -> Result<Self> {
        let directory = directory(cx.env).ok_or_else(|| {
            let home = if cfg!(windows) { "APPDATA" } else { "HOME" };
            let hint = format!("set {home} or CLOUDSDK_CONFIG");
            Error::unusable("there is no home directory for gcloud's files", hint)
        })?;
        let name = active_name(cx, &directory)?;
        let program = find_program(cx);
        let installation = program.as_deref().and_then(installation_of);
        let paths = [
            Some(
                directory
                    .join("configurations")
                    .join(format!("config_{name}")),
            )
            .filter(|_| name != "NONE"),
            installation.map(|root| root.join("properties")),
        ];
        let paths: Vec<_> = paths.into_iter().flatten().collect();
        let read = |path: &PathBuf| Ok(cx.read_text_if_present(WHAT, path)?.unwrap_or_default());
        let files: Vec<_> = paths.iter().map(read).collect::<Result<_>>()?;
        let parsed = (paths.iter().zip(&files)).map(|(path, text)| parse(path, text));
        let parsed: Vec<_> = parsed.collect::<Result<_>>()?;

        let property = |section: &str, key: &str| {
            let variable = format!("CLOUDSDK_{section}_{key}").to_ascii_uppercase();
            // Python's configparser reads `%%` as `%`.
            let in_files = || {
                let value = parsed.iter().find_map(|ini| ini.section(section)?.get(key));
                Some(value?.replace("%%", "%"))
            };
            // An empty variable hides the files' value.
            let value = cx
                .env
                .exact(&variable)?
                .map(str::to_owned)
                .or_else(in_files);
            Ok::<_, Error>(value.filter(|value| !value.is_empty()))
        };
        let properties = Properties {
            access_token_file: property("auth", "access_token_file")?,
            credential_file_override: property("auth", "credential_file_override")?,
            account: property("core", "account")?,
            impersonate_service_account: property("auth", "impersonate_service_account")?,
        };
        Ok(Self {
            directory,
            program,
            name,
            files,
            properties,
        })
    }

    pub(crate) fn impersonation(&self) -> Result<Option<Impersonation>> {
        let property = self.properties.impersonate_service_account.as_deref();
        (property.map(str::parse).transpose()).map_err(|error: Error| {
            let about = "gcloud's auth/impersonate_service_account";
            Error::unusable(error.message(), error.hint()).about(about)
        })
    }

    /// Whether somebody chose this configuration, or has ever signed in to gcloud here. Revoking an
    /// account leaves the directory of saved credentials.
    pub(crate) fn is_in_use(&self, cx: &Context) -> bool {
        cx.env.path(NAME_VARIABLE).is_some() || self.directory.join(SAVED_CREDENTIALS).is_dir()
    }

    /// A hint for an active configuration that does not exist, if there is one like it.
    pub(crate) fn near_miss(&self) -> Option<String> {
        let name = &self.name;
        let near = similar_file(&self.directory.join(format!("configurations/config_{name}")))?;
        let near = near.file_name()?.to_str()?.strip_prefix("config_")?;
        Some(format!(
            "gcloud has no configuration {name:?}, which is the active one; did you mean {near:?}?"
        ))
    }

    /// Whether gcloud has noted that it runs on Google Cloud, where it needs no sign-in.
    pub(super) fn is_on_google_cloud(&self, cx: &Context) -> bool {
        let noted = cx.read_text_if_present(WHAT, &self.directory.join("gce"));
        noted.is_ok_and(|text| text.as_deref() == Some("True"))
    }

    /// Adds everything local that can choose gcloud's account.
    pub(super) fn add_to(&self, cx: &Context, key: KeyBuilder) -> KeyBuilder {
        let variables = cx.env.starting_with("CLOUDSDK_").into_iter();
        let key = variables.fold(key, |key, (name, value)| {
            key.with("variable", name.as_encoded_bytes())
                .with("value", value.as_encoded_bytes())
        });
        let key = (self.files.iter()).fold(key, |key, text| key.with("properties", text));
        let program = self.program.as_deref();
        key.with("directory", self.directory.as_os_str().as_encoded_bytes())
            .with("configuration", &self.name)
            .with_optional(
                "program",
                program.map(|it| it.as_os_str().as_encoded_bytes()),
            )
            .with_optional("program's time", program.and_then(modified))
            // gcloud touches it whenever it sets a property, also one of an installation that
            // cannot be found behind a version manager's shim.
            .with_optional(
                "sentinel",
                modified(&self.directory.join("config_sentinel")),
            )
    }

    /// The copy of an account's credential that gcloud writes at each sign-in, and removes when the
    /// account is revoked.
    pub(super) fn saved_credential(&self, account: &str) -> PathBuf {
        let folder = format!("{SAVED_CREDENTIALS}/{}", account.replace(':', ""));
        self.directory.join(folder).join("adc.json")
    }

    /// Adds what changes when `account` signs in again or is revoked. Newer versions of gcloud
    /// rewrite `credentials.db` for each token, so its contents count only where there is no copy.
    pub(super) fn add_sign_in(
        &self,
        cx: &Context,
        account: &str,
        key: KeyBuilder,
    ) -> Result<KeyBuilder> {
        let database = self.directory.join("credentials.db");
        let read = |path: &Path| cx.read_bytes_if_present(WHAT, path, FILE_LIMIT);
        Ok(match read(&self.saved_credential(account))? {
            Some(saved) if database.exists() => key.with("credential", saved),
            _ => key.with_optional("database", read(&database)?),
        })
    }
}

pub(crate) fn directory(env: &Env) -> Option<PathBuf> {
    (env.path("CLOUDSDK_CONFIG").map(Path::to_owned)).or_else(|| usual_directory(env))
}

pub(crate) fn usual_directory(env: &Env) -> Option<PathBuf> {
    if cfg!(windows) {
        Some(env.path("APPDATA")?.join("gcloud"))
    } else {
        Some(env.home()?.join(".config/gcloud"))
    }
}

fn active_name(cx: &Context, directory: &Path) -> Result<String> {
    let in_variable = cx.env.exact(NAME_VARIABLE)?;
    if let Some(name) = in_variable.filter(|name| !name.is_empty()) {
        return Ok(name.to_owned());
    }
    let bytes = cx.read_bytes_if_present(WHAT, &directory.join("active_config"), FILE_LIMIT)?;
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    Ok(name_in(&text.replace("\r\n", "\n")).to_owned())
}

/// gcloud ignores a name that is not valid. One line end passes its check and stays in the name,
/// which then is that of an empty configuration.
fn name_in(active_config: &str) -> &str {
    let name = active_config.strip_suffix('\n').unwrap_or(active_config);
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_valid = name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_plain);
    if is_valid || active_config == "NONE" {
        active_config
    } else {
        "default"
    }
}

fn find_program(cx: &Context) -> Option<PathBuf> {
    let path = cx.env.raw("PATH")?;
    cx.memoized(&format!("gcloud on {}", path.display()), || {
        let found = which::which_in_global(super::PROGRAM, Some(path))
            .ok()?
            .next()?;
        found.canonicalize().ok()
    })
}

/// The root of the Google Cloud CLI whose launcher this is. `None` for a wrapper or a shim.
pub fn installation_of(program: &Path) -> Option<&Path> {
    let root = program.parent()?.parent()?;
    root.join(".install").is_dir().then_some(root)
}

fn parse<'a>(path: &Path, text: &'a str) -> Result<Ini<'a>> {
    Ini::parse(text, Syntax::Python).map_err(|error| {
        let (path, line, problem) = (path.display(), error.line, error.problem);
        Error::unusable(
            format!("{WHAT} {path} is damaged at line {line}: {problem}"),
            "correct that line; gcloud cannot read the file either",
        )
    })
}

fn modified(path: &Path) -> Option<[u8; 16]> {
    let time = fs::metadata(path).ok()?.modified().ok()?;
    Some(
        time.duration_since(UNIX_EPOCH)
            .ok()?
            .as_nanos()
            .to_be_bytes(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_active_configuration_is_named_as_gcloud_reads_it() {
        for (text, name) in [
            ("work-2", "work-2"),
            ("work\n", "work\n"),
            ("NONE", "NONE"),
            ("", "default"),
            ("Work", "default"),
            ("work ", "default"),
            ("\u{FEFF}work", "default"),
            ("../work", "default"),
        ] {
            assert_eq!(name_in(text), name, "{text:?}");
        }
    }
}
