//! The AWS config and credentials files, as profiles.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use kubecred_core::ini::{Ini, Section, Syntax};
use kubecred_core::{Context, Env, Error, Result};

use crate::Dialect;

/// An INI file's text. One that does not exist is empty.
pub(crate) struct IniFile {
    pub(crate) path: PathBuf,
    text: String,
}

impl IniFile {
    pub(crate) fn read(cx: &Context, path: PathBuf) -> Result<Self> {
        let text = cx.read_text_if_present("the AWS file", &path)?;
        Ok(Self {
            path,
            text: text.unwrap_or_default(),
        })
    }

    /// The file that `variable` names, or else `~/.aws/NAME`.
    fn locate(cx: &Context, dialect: Dialect, variable: &str, name: &str) -> Result<Self> {
        let absent = |path: PathBuf| {
            Ok(Self {
                path,
                text: String::new(),
            })
        };
        match (cx.env.get(variable)?, cx.env.home()) {
            (Some(path), _) => Self::read(cx, expand_path(cx.env, path)),
            // To the AWS CLI an empty variable names no file, and not the default one.
            _ if dialect == Dialect::AwsCli && cx.env.raw(variable).is_some() => {
                absent(format!("${variable}").into())
            }
            (None, Some(home)) => Self::read(cx, home.join(".aws").join(name)),
            (None, None) => absent(Path::new("~/.aws").join(name)),
        }
    }

    pub(crate) fn parse(&self, syntax: Syntax) -> Result<Ini<'_>> {
        Ini::parse(&self.text, syntax).map_err(|error| {
            Error::unusable(
                format!(
                    "{}, line {}: {}",
                    self.path.display(),
                    error.line,
                    error.problem
                ),
                "correct that line; the AWS CLI cannot read it either",
            )
        })
    }
}

/// Expands `~`, `$NAME` and `${NAME}`, as the AWS CLI does. An unknown name stays as it is.
pub(crate) fn expand_path(env: &Env, path: &str) -> PathBuf {
    let lookup = |name: &str| env.raw(name).and_then(|value| value.to_str());
    let expanded = shellexpand::env_with_context_no_errors(path, lookup);
    env.expand_home(Path::new(&*expanded))
}

pub(crate) struct Files {
    pub(crate) config: IniFile,
    pub(crate) credentials: IniFile,
}

impl Files {
    pub(crate) fn read(cx: &Context, dialect: Dialect) -> Result<Self> {
        Ok(Self {
            config: IniFile::locate(cx, dialect, "AWS_CONFIG_FILE", "config")?,
            credentials: IniFile::locate(
                cx,
                dialect,
                "AWS_SHARED_CREDENTIALS_FILE",
                "credentials",
            )?,
        })
    }

    pub(crate) fn parse(&self, dialect: Dialect) -> Result<Config<'_>> {
        let syntax = if dialect.is_go() {
            Syntax::Go
        } else {
            Syntax::Python
        };
        Ok(Config {
            files: self,
            dialect,
            settings: self.config.parse(syntax)?,
            credentials: self.credentials.parse(syntax)?,
        })
    }
}

pub(crate) struct Config<'a> {
    pub(crate) files: &'a Files,
    dialect: Dialect,
    settings: Ini<'a>,
    credentials: Ini<'a>,
}

impl<'a> Config<'a> {
    /// The profile that `flag`, or else the environment, names; or else the default one.
    pub(crate) fn selected_profile(&self, env: &Env, flag: Option<&str>) -> Result<Profile<'a>> {
        if let Some(name) = flag {
            return self.required_profile(name, "--profile");
        }
        for variable in ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"] {
            match env.get(variable)? {
                Some(name) => return self.required_profile(name, variable),
                None if env.raw(variable).is_some() && !self.dialect.is_go() => {
                    return Err(Error::unusable(
                        format!(
                            "{variable} is set but empty, which does not mean the default profile"
                        ),
                        format!("unset {variable}, or set it to a profile's name"),
                    ));
                }
                None => {}
            }
        }
        Ok(self
            .profile("default")
            .unwrap_or_else(|| Profile::new("default", None, None)))
    }

    /// A profile that `named_by` names, and that must therefore exist.
    pub(crate) fn required_profile(&self, name: &str, named_by: &str) -> Result<Profile<'a>> {
        self.profile(name).ok_or_else(|| {
            let hint = match self.near_matches(name).as_slice() {
                [] => format!(
                    "add it to {} or {}",
                    self.files.config.path.display(),
                    self.files.credentials.path.display()
                ),
                near => format!("did you mean {}?", near.join(" or ")),
            };
            let message =
                format!("{named_by} names the AWS profile {name:?}, which does not exist");
            Error::unusable(message, hint)
        })
    }

    fn profile(&self, name: &str) -> Option<Profile<'a>> {
        let in_credentials = self.credentials.section(name);
        // `[default]` and `[profile default]` name the same profile. The AWS CLI uses whichever
        // comes last, and the Go SDK uses `[profile default]`.
        let mut headers = (self.settings.section_names().rev())
            .filter(|header| {
                header.contains(name) || header.bytes().any(|it| b"\"'\\".contains(&it))
            })
            .filter(|header| self.profile_name(header).as_deref() == Some(name));
        let header = if self.dialect.is_go() {
            headers.max_by_key(|header| header.len())
        } else {
            headers.next()
        };
        let in_config = header.and_then(|header| self.settings.section(header));
        (in_credentials.is_some() || in_config.is_some())
            .then(|| Profile::new(name, in_credentials, in_config))
    }

    fn profile_name<'h>(&self, header: &'h str) -> Option<Cow<'h, str>> {
        match header {
            "default" => Some(header.into()),
            _ => self.name_in(header, "profile"),
        }
    }

    /// The `NAME` of a header `[kind NAME]`.
    fn name_in<'h>(&self, header: &'h str, kind: &str) -> Option<Cow<'h, str>> {
        let rest = header.strip_prefix(kind)?;
        if self.dialect.is_go() {
            return Some(rest.strip_prefix([' ', '\t'])?.trim().into());
        }
        let [_, name] = <[String; 2]>::try_from(shlex::split(header)?).ok()?;
        Some(name.into())
    }

    /// A section such as `[sso-session NAME]`.
    pub(crate) fn named_section(&self, kind: &str, name: &str) -> Option<Section<'a>> {
        let mut headers = self.settings.section_names().rev();
        let header = headers.find(|header| self.name_in(header, kind).as_deref() == Some(name))?;
        self.settings.section(header)
    }

    fn near_matches(&self, wanted: &str) -> Vec<String> {
        let wanted = wanted.to_lowercase();
        let mut near: Vec<_> = (self.settings.section_names())
            .filter_map(|header| self.profile_name(header))
            .chain(self.credentials.section_names().map(Cow::from))
            .map(|name| (strsim::jaro_winkler(&wanted, &name.to_lowercase()), name))
            .filter(|(likeness, name)| *likeness > 0.8 || name.to_lowercase().contains(&wanted))
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        near.dedup();
        near.iter()
            .take(3)
            .map(|(_, name)| format!("{name:?}"))
            .collect()
    }
}

#[derive(Clone)]
pub(crate) struct Profile<'a> {
    pub(crate) name: String,
    pub(crate) in_credentials: Section<'a>,
    pub(crate) in_config: Section<'a>,
    /// Both sections. For a key that is in both, the credentials file takes precedence.
    pub(crate) merged: Section<'a>,
}

impl<'a> Profile<'a> {
    fn new(name: &str, credentials: Option<Section<'a>>, config: Option<Section<'a>>) -> Self {
        let (in_credentials, in_config) =
            (credentials.unwrap_or_default(), config.unwrap_or_default());
        Self {
            name: name.to_owned(),
            merged: in_credentials.clone().over(&in_config),
            in_credentials,
            in_config,
        }
    }

    /// Whether the key is there at all. An empty one still selects a source, which then fails.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.merged.get(key).is_some()
    }

    pub(crate) fn get(&self, key: &str) -> Result<Option<&'a str>> {
        self.get_in(&self.merged, key)
    }

    /// A value of one line that is not empty.
    pub(crate) fn get_in(&self, section: &Section<'a>, key: &str) -> Result<Option<&'a str>> {
        match section.get(key).map(str::trim) {
            Some(value) if value.contains('\n') => Err(self.invalid(
                &format!("{key} runs on into the next line"),
                "remove the indent from the line after it",
            )),
            value => Ok(value.filter(|value| !value.is_empty())),
        }
    }

    pub(crate) fn require(&self, key: &str) -> Result<&'a str> {
        self.get(key)?.ok_or_else(|| {
            self.invalid(&format!("{key} is missing or empty"), &format!("set {key}"))
        })
    }

    /// A setting that a variable overrides.
    pub(crate) fn setting<'e>(
        &self,
        env: &'e Env,
        variable: &str,
        key: &str,
    ) -> Result<Option<&'e str>>
    where
        'a: 'e,
    {
        env.get(variable)?
            .map_or_else(|| self.get(key), |value| Ok(Some(value)))
    }

    pub(crate) fn switch(&self, env: &Env, variable: &str, key: &str) -> Result<bool> {
        let value = self.setting(env, variable, key)?;
        Ok(value.is_some_and(|value| value.eq_ignore_ascii_case("true")))
    }

    pub(crate) fn invalid(&self, problem: &str, hint: &str) -> Error {
        Error::unusable(
            format!("in the AWS profile {:?}, {problem}", self.name),
            hint,
        )
    }
}
