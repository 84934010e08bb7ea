//! What a section, a key or a file that is not found was probably written as.

use std::borrow::Cow;

use kubecred_core::ini::Ini;
use kubecred_core::{Context, similar_file, spelling};

use super::files::IniFile;
use super::{Config, Profile, name_in, profile_name};
use crate::Dialect;

/// The keys that choose a profile's identity.
const KEYS: [&str; 17] = [
    "aws_access_key_id",
    "aws_secret_access_key",
    "aws_session_token",
    "credential_process",
    "credential_source",
    "external_id",
    "login_session",
    "mfa_serial",
    "role_arn",
    "role_session_name",
    "source_profile",
    "sso_account_id",
    "sso_region",
    "sso_role_name",
    "sso_session",
    "sso_start_url",
    "web_identity_token_file",
];

/// What is wrong with a key of the profile that `flag` or the environment selects. The AWS tools
/// ignore such a key, and may then sign as someone else.
pub fn misspelt_key(cx: &Context, flag: Option<&str>) -> Option<String> {
    let found = Config::read(cx, Dialect::Native, |config| {
        Ok(config.selected_profile(cx.env, flag)?.misspelt_key())
    });
    found.ok()?
}

impl Profile<'_> {
    /// A hint for the keys that are meant as ones that the profile lacks.
    pub(crate) fn misspelt_key(&self) -> Option<String> {
        let misspelt = self.merged.keys().filter_map(|key| {
            let meant = spelling::nearest(key, KEYS).or_else(|| long_form(key));
            let meant = meant.filter(|it| !self.has(it))?;
            let place = self.files.place_of(key)?;
            Some(format!("{place} has {key} in place of {meant}"))
        });
        let misspelt: Vec<_> = misspelt.take(3).collect();
        (!misspelt.is_empty()).then(|| misspelt.join("; "))
    }
}

/// Other tools have shorter names for the parts of an access key.
fn long_form(key: &str) -> Option<&'static str> {
    match key.to_ascii_lowercase().trim_start_matches("aws_") {
        "access_key" | "access_key_id" => Some("aws_access_key_id"),
        "secret_key" | "secret_access_key" => Some("aws_secret_access_key"),
        "session_token" => Some("aws_session_token"),
        _ => None,
    }
}

impl Config<'_> {
    /// A hint for an AWS file that was saved under a similar name.
    pub(crate) fn misnamed_file(&self) -> Option<String> {
        let files = [&self.files.config, &self.files.credentials];
        files.into_iter().find_map(|IniFile { path, .. }| {
            let near = similar_file(path)?;
            let (path, near) = (path.display(), near.display());
            Some(format!("{path} does not exist, but {near} does"))
        })
    }

    /// A hint for the missing section `[KIND NAME]`, if the files have something like it.
    pub(crate) fn near_miss(&self, kind: &str, name: &str) -> Option<String> {
        (self.misspelt_header(kind, name)).or_else(|| self.similar_names(kind, name))
    }

    /// A hint for a header that is meant as `[KIND NAME]`, and that the AWS tools overlook.
    pub(crate) fn misspelt_header(&self, kind: &str, name: &str) -> Option<String> {
        let (config, credentials) = (&self.files.config, &self.files.credentials);
        let in_config = match (kind, name) {
            ("profile", "default") => name.to_owned(),
            _ => format!("{kind} {name}"),
        };
        let with_kind = format!("{kind}{name}");
        let has_its_letters = |header: &str| letters(header).eq(letters(&with_kind));
        let looks_like_it = |header: &str| has_its_letters(header) || header.trim() == name;
        let first = |file: &IniFile, ini: &Ini, right: &str, is_in_use: &dyn Fn(&str) -> bool| {
            let mut headers = ini.section_names().filter(|it| looks_like_it(it));
            let header = headers.find(|it| *it != right && !is_in_use(it))?;
            let place = format!("{} has [{header}]", file.place_of(header)?);
            Some(match ini.section(right) {
                Some(_) => format!("{place}; move its settings to [{right}]"),
                None => format!("{place}; write [{right}] there"),
            })
        };
        let is_a_section = |header: &str| match (profile_name(header), name_in(header, kind)) {
            (None, None) => false,
            // The Go SDK takes no quotes and no second space.
            (profile, other) => {
                !self.dialect.is_go() || profile.or(other.map(Cow::from)).as_deref() != Some(name)
            }
        };
        first(config, &self.settings, &in_config, &is_a_section).or_else(|| {
            if kind == "profile" {
                return first(credentials, &self.credentials, name, &|_| false);
            }
            let header = (self.credentials.section_names()).find(|it| has_its_letters(it))?;
            let (place, config) = (credentials.place_of(header)?, config.path.display());
            Some(format!("{place} has [{header}]; move it to {config}"))
        })
    }

    fn similar_names(&self, kind: &str, wanted: &str) -> Option<String> {
        let names: Vec<_> = if kind == "profile" {
            self.profile_names().collect()
        } else {
            let headers = self.settings.section_names();
            headers
                .filter_map(|it| Some(name_in(it, kind)?.into()))
                .collect()
        };
        let wanted = wanted.to_lowercase();
        let mut near: Vec<_> = (names.into_iter())
            .map(|name| (strsim::jaro_winkler(&wanted, &name.to_lowercase()), name))
            .filter(|(likeness, name)| *likeness > 0.8 || name.to_lowercase().contains(&wanted))
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        near.dedup();
        let near: Vec<_> = near
            .iter()
            .take(3)
            .map(|(_, name)| format!("{name:?}"))
            .collect();
        (!near.is_empty()).then(|| format!("did you mean {}?", near.join(" or ")))
    }
}

/// Backwards, because headers start alike.
fn letters(text: &str) -> impl Iterator<Item = char> {
    let letters = text.chars().rev().filter(|c| c.is_alphanumeric());
    letters.map(|c| c.to_ascii_lowercase())
}
