//! What a section that is not found was probably written as.

use std::borrow::Cow;

use kubecred_core::ini::Ini;

use super::files::IniFile;
use super::{Config, name_in, profile_name};

impl Config<'_> {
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
