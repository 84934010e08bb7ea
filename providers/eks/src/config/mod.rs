//! The AWS config and credentials files, as profiles.

mod append;
mod files;
mod near_miss;
mod profile;

use std::borrow::Cow;
use std::collections::HashMap;

use kubecred_core::ini::{Ini, Section, Syntax};
use kubecred_core::{Context, Env, Error, Result};

pub(crate) use self::append::NewSection;
use self::files::Files;
pub use self::files::refuse_aliases;
pub(crate) use self::files::{IniFile, expand_path};
pub use self::near_miss::misspelt_key;
pub(crate) use self::profile::Profile;
use crate::{Dialect, words};

pub(crate) struct Config<'a> {
    files: &'a Files,
    dialect: Dialect,
    settings: Ini<'a>,
    credentials: Ini<'a>,
    /// The header of each profile in `settings`. Building this pays only if many are looked up.
    index: HashMap<Cow<'a, str>, &'a str>,
    clean: Option<Box<Self>>,
}

impl<'a> Config<'a> {
    /// Runs `work` on the files as `dialect` reads them.
    pub(crate) fn read<T>(
        cx: &Context,
        dialect: Dialect,
        work: impl FnOnce(&Config) -> Result<T>,
    ) -> Result<T> {
        if cx.memo.is_none() {
            return work(&Config::parse(&Files::read(cx, dialect)?, dialect)?);
        }
        // A config borrows its files' text, and a memo's values cannot borrow. So both are kept
        // until the process ends, as the memo is.
        let config = cx.memoized(&Files::memo_key(cx.env, dialect), || {
            let files = Box::leak(Box::new(Files::read(cx, dialect)?));
            let mut config = Config::parse(files, dialect)?;
            let headers = config.settings.section_names();
            config.index = headers
                .filter_map(|it| Some((profile_name(it)?, it)))
                .collect();
            Result::<&'static Config>::Ok(Box::leak(Box::new(config)))
        });
        work(config?)
    }

    fn parse(files: &'a Files, dialect: Dialect) -> Result<Self> {
        let syntax = if dialect.is_go() {
            Syntax::Go
        } else {
            Syntax::Python
        };
        Ok(Self {
            files,
            dialect,
            settings: files.config.parse(syntax)?,
            credentials: files.credentials.parse(syntax)?,
            index: HashMap::new(),
            clean: match &files.clean {
                Some(clean) => Some(Box::new(Self::parse(clean, dialect)?)),
                None => None,
            },
        })
    }

    /// If an encoding hides part of the files from the Go SDK: the config as their author sees it,
    /// and the error to give if that matters.
    pub(crate) fn clean_reading(&self) -> Option<(&Self, Error)> {
        Some((self.clean.as_deref()?, self.files.encoding_error()?))
    }

    /// The profile that `flag`, or else the environment, names; or else the default one.
    pub(crate) fn selected_profile(&self, env: &Env, flag: Option<&str>) -> Result<Profile<'a>> {
        if let Some(name) = flag {
            return self.required_profile(name, "--profile");
        }
        for variable in ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"] {
            match self.dialect.variable(env, variable)? {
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
        let default = self.profile("default")?;
        Ok(default.unwrap_or_else(|| self.empty_profile("default")))
    }

    pub(crate) fn empty_profile(&self, name: &str) -> Profile<'a> {
        Profile::new(self.files, name, None, None)
    }

    /// A profile that `named_by` names, and that must therefore exist.
    pub(crate) fn required_profile(&self, name: &str, named_by: &str) -> Result<Profile<'a>> {
        self.profile(name)?.ok_or_else(|| {
            let (config, credentials) = (&self.files.config.path, &self.files.credentials.path);
            let near = self.near_miss("profile", name);
            let hint = near.or_else(|| self.misnamed_file()).unwrap_or_else(|| {
                format!(
                    "add it to {} or {}",
                    config.display(),
                    credentials.display()
                )
            });
            let message =
                format!("{named_by} names the AWS profile {name:?}, which does not exist");
            self.not_found(message, hint)
        })
    }

    /// An error for something that the files lack, with a better hint if a path is the likely cause.
    pub(crate) fn not_found(&self, message: String, hint: impl Into<String>) -> Error {
        let mut paths = [&self.files.config.path, &self.files.credentials.path].into_iter();
        let hint = match paths.find(|path| self.dialect.is_go() && path.starts_with("~")) {
            Some(path) => format!(
                "the ~ in {} is not expanded, as in the AWS SDK for Go; give the whole path in \
                 AWS_CONFIG_FILE or AWS_SHARED_CREDENTIALS_FILE",
                path.display()
            ),
            None => hint.into(),
        };
        Error::unusable(message, hint)
    }

    pub(crate) fn profile(&self, name: &str) -> Result<Option<Profile<'a>>> {
        let (in_credentials, in_config) = if self.dialect.is_go() {
            // `[profile default]` replaces `[default]`, wherever each of them stands.
            let bare = || {
                name.eq_ignore_ascii_case("default")
                    .then(|| self.settings.section(name))?
            };
            (
                self.credentials
                    .section(name)
                    .filter(|_| !name.starts_with("profile ")),
                self.settings
                    .section(&format!("profile {name}"))
                    .or_else(bare),
            )
        } else {
            let is_profile = |header: &str| {
                (header.contains(name) || header.bytes().any(|it| b"\"'\\".contains(&it)))
                    && profile_name(header).as_deref() == Some(name)
            };
            (
                self.last_section(&self.credentials, |header| header == name)?,
                match self.index.get(name) {
                    Some(header) => self.settings.section(header),
                    None => self.last_section(&self.settings, is_profile)?,
                },
            )
        };
        Ok((in_credentials.is_some() || in_config.is_some())
            .then(|| Profile::new(self.files, name, in_credentials, in_config)))
    }

    pub(crate) fn profile_names(&self) -> impl Iterator<Item = Cow<'a, str>> {
        (self.settings.section_names())
            .filter_map(profile_name)
            .chain(self.credentials.section_names().map(Cow::from))
    }

    /// The settings in `[sso-session NAME]`.
    pub(crate) fn sso_session(&self, name: &str) -> Result<Option<Profile<'a>>> {
        Ok(self.named_section("sso-session", name)?.map(|section| {
            let mut settings = Profile::new(self.files, name, None, Some(section));
            settings.kind = "sso-session";
            settings
        }))
    }

    pub(crate) fn sso_session_names(&self) -> impl Iterator<Item = String> {
        (self.settings.section_names()).filter_map(|it| name_in(it.trim_ascii(), "sso-session"))
    }

    /// A section such as `[sso-session NAME]`.
    pub(crate) fn named_section(&self, kind: &str, name: &str) -> Result<Option<Section<'a>>> {
        if self.dialect.is_go() {
            let header = format!("{kind} {name}");
            let section = self.settings.section(&header);
            return Ok(section.or_else(|| self.credentials.section(&header)));
        }
        self.last_section(&self.settings, |header| {
            name_in(header, kind).as_deref() == Some(name)
        })
    }

    /// The last section whose header matches, which is the one that the AWS CLI uses.
    ///
    /// The CLI overlooks a header like `[ default ]` and may then sign as someone else, so its
    /// dialect refuses one that would have been used.
    fn last_section(
        &self,
        ini: &Ini<'a>,
        matches: impl Fn(&str) -> bool,
    ) -> Result<Option<Section<'a>>> {
        let mut padded = None;
        for header in ini.section_names().rev() {
            if matches(header) {
                return Ok(ini.section(header));
            }
            let trimmed = header.trim_ascii();
            if trimmed.len() < header.len() && matches(trimmed) {
                padded = padded.or(Some(header));
            }
        }
        match padded {
            Some(header) if self.dialect == Dialect::AwsCli => Err(self.files.error_at(
                header,
                "the AWS CLI overlooks this section, because of the spaces inside its brackets",
                "remove the spaces, or the section",
            )),
            header => Ok(header.and_then(|header| ini.section(header))),
        }
    }
}

/// The format that the AWS CLI prints in without `--output`, and the setting that says so.
pub fn output_format(cx: &Context, profile: Option<&str>) -> Option<(String, String)> {
    const VARIABLE: &str = "AWS_DEFAULT_OUTPUT";
    if let Some(format) = cx.env.get(VARIABLE).ok()? {
        return Some((format.to_owned(), VARIABLE.to_owned()));
    }
    let found = Config::read(cx, Dialect::AwsCli, |config| {
        let profile = config.selected_profile(cx.env, profile)?;
        let setting = format!("output in the AWS profile {:?}", profile.name);
        Ok(profile.get("output")?.map(|it| (it.to_owned(), setting)))
    });
    found.ok()?
}

fn profile_name(header: &str) -> Option<Cow<'_, str>> {
    match header {
        "default" => Some(header.into()),
        _ => name_in(header, "profile").map(Cow::from),
    }
}

/// The `NAME` of a header `[kind NAME]`, as the AWS CLI reads it.
fn name_in(header: &str, kind: &str) -> Option<String> {
    header.strip_prefix(kind)?;
    let [_, name] = <[String; 2]>::try_from(words::split(header, false)?).ok()?;
    Some(name)
}
