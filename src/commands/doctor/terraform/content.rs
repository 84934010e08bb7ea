//! What a setting holds when it comes from a cloud's resource, and what may be wrong with that.

use super::provider::Provider;
use super::rules::Rules;
use super::suggest;
use crate::formats::shell::note;
use crate::formats::terraform::{Reference, Value, expression};
use crate::platforms;
use crate::platforms::finding::{Id, Severity};
use crate::platforms::terraform::{Content, Resources};

/// `-----BEGIN` in base64.
const ENCODED_PEM: &str = "LS0tLS1CRUdJT";

/// Data sources with these words in their type issue a token. Others give what somebody has
/// stored, which need not expire.
const ISSUERS: [&str; 5] = ["auth", "client_config", "cluster", "external", "token"];

/// Whether a setting has a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Empty,
    /// Empty, if the cluster is one that a plugin signs in to.
    EmptyBesideAPlugin,
    /// It is written so that it may be left out, but the condition is not known.
    Conditional,
    Unknown,
    Given,
}

pub(super) fn clouds() -> impl Iterator<Item = &'static dyn Resources> {
    platforms::ALL.iter().filter_map(|it| it.terraform())
}

impl Provider<'_> {
    fn content_of(&self, reference: &Reference) -> Option<Content> {
        clouds().find_map(|it| it.content_of(&self.scope, reference))
    }

    fn has_instances(&self, reference: &Reference) -> Option<bool> {
        let (scope, block) = self.scope.follow(reference);
        scope.has_instances(&block)
    }

    pub(super) fn presence(&self, key: &str) -> Presence {
        let values = self
            .field(key)
            .map_or(&[][..], |it| it.value.alternatives());
        let each = values.iter().map(|value| self.presence_of(value));
        let joined = each.reduce(|a, b| match (a, b) {
            _ if a == b => a,
            (Presence::Empty, Presence::EmptyBesideAPlugin)
            | (Presence::EmptyBesideAPlugin, Presence::Empty) => Presence::EmptyBesideAPlugin,
            (Presence::Given, Presence::Unknown) | (Presence::Unknown, Presence::Given) => {
                Presence::Unknown
            }
            _ => Presence::Conditional,
        });
        joined.unwrap_or(Presence::Empty)
    }

    fn presence_of(&self, value: &Value) -> Presence {
        let Value::Reference(reference) = value else {
            return match value.is_empty() {
                Some(true) => Presence::Empty,
                Some(false) => Presence::Given,
                None => Presence::Unknown,
            };
        };
        match (self.has_instances(reference), self.content_of(reference)) {
            (Some(false), _) | (_, Some(Content::Empty)) => Presence::Empty,
            (_, Some(Content::Base64OrEmpty | Content::TextOrEmpty)) => {
                Presence::EmptyBesideAPlugin
            }
            (None, _) => Presence::Conditional,
            (_, None) => Presence::Unknown,
            (_, Some(Content::Text | Content::ShortLivedToken | Content::Base64)) => {
                Presence::Given
            }
        }
    }
}

impl Rules<'_> {
    /// The providers want PEM, and the clouds give it in base64.
    pub(super) fn check_encodings(&mut self) {
        let provider = self.provider;
        let needs_the_certificate = ["exec", "token"]
            .iter()
            .all(|key| provider.setting(key).is_none());
        for key in ["cluster_ca_certificate", "client_certificate", "client_key"] {
            let Some(field) = provider.setting(key) else {
                continue;
            };
            let is_encoded = |value: &Value| match value {
                Value::Reference(it) => match provider.content_of(it).filter(|_| !it.is_decoded) {
                    Some(Content::Base64OrEmpty) => needs_the_certificate,
                    content => content == Some(Content::Base64),
                },
                _ => value.text().is_some_and(|it| it.starts_with(ENCODED_PEM)),
            };
            let mut given =
                (field.value.alternatives().iter()).filter(|it| it.is_empty() != Some(true));
            if !given.clone().any(is_encoded) {
                continue;
            }
            let is_certain = given.all(is_encoded);
            let written = provider
                .scope
                .written(field)
                .filter(suggest::is_only_references);
            let fix = match written.filter(|_| matches!(field.value, Value::Reference(_))) {
                Some(it) => format!("{key} = base64decode({})", expression(&it)),
                None => note(format!(
                    "put base64decode(...) around the base64 that {key} gets"
                )),
            };
            let verb = if is_certain { "gets" } else { "can get" };
            let message = format!(
                "{key} of {provider} {verb} base64, where the provider needs the PEM text itself"
            );
            self.report(
                Severity::error_if(is_certain),
                Id::SettingInvalid,
                Some(field),
                message,
                [fix],
            );
        }
    }

    /// Returns whether the token comes from a data source. `is_the_only_credential` keeps one that
    /// has no instance at present, since its absence is then the fault.
    pub(super) fn check_token(&mut self, is_the_only_credential: bool) -> bool {
        let provider = self.provider;
        let expires = |source: &&Reference| {
            let is_an_issuer = || ISSUERS.iter().any(|word| source.kind().contains(word));
            let content = provider.content_of(source);
            source.is_a_data_source()
                && content.map_or_else(is_an_issuer, |it| it == Content::ShortLivedToken)
                && (is_the_only_credential || provider.has_instances(source) != Some(false))
        };
        let field = provider.field("token");
        let Some(source) = field.and_then(|it| it.references().find(expires)) else {
            return false;
        };
        let args = clouds().find_map(|it| it.args_in_place_of(&provider.scope, source));
        let fix = self.in_place_of_token(source, args);
        let message = format!(
            "{provider} takes its token from {}, which is read once: it expires in a saved plan or \
             a long apply, and if it is absent while the cluster changes, requests arrive as \
             system:anonymous",
            source.owner()
        );
        self.report(
            Severity::Warning,
            Id::TerraformStaticToken,
            field,
            message,
            fix,
        );
        true
    }
}
