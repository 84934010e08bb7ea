//! What is wrong with one provider configuration, given the `KUBE_*` variables.

use std::fmt::Display;

use super::Run;
use super::content::Presence;
use super::provider::{Kind, Models, Nested, Provider, Versions};
use super::walk::{Consumer, Need};
use crate::commands::doctor::check::Check;
use crate::formats::shell::note;
use crate::formats::terraform::Field;
use crate::kubeconfig::StaticCredential;
use crate::platforms::finding::{Finding, Id, Severity};

/// A setting, and the variable that fills it in when it is left out.
pub(super) type Setting = (&'static str, &'static str);

const HOST: Setting = ("host", "KUBE_HOST");
pub(super) const KUBECONFIG_SETTINGS: [Setting; 2] = [
    ("config_path", "KUBE_CONFIG_PATH"),
    ("config_paths", "KUBE_CONFIG_PATHS"),
];

pub(super) struct Rules<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) provider: &'a Provider<'a>,
    pub(super) versions: &'a Versions,
    pub(super) check: &'a mut Check,
}

impl Rules<'_> {
    /// `consumer` is a resource that gets this configuration, if any does.
    pub(super) fn check(&mut self, consumer: Option<&Consumer>, need: Need, models: &Models) {
        let provider = self.provider;
        if matches!(provider.connection, Nested::Unknown) {
            let detail =
                format_args!("{provider} is configured by a value that is not known before a run");
            return self.check.step("provider", detail);
        }
        let has_exec = !matches!(provider.exec(), Nested::Absent);
        let mut places = self.kubeconfig_sources(has_exec);
        let reads_a_kubeconfig = !places.is_empty();
        let mut credentials = self.static_credentials();
        credentials.extend(has_exec.then_some("exec"));
        credentials.extend(reads_a_kubeconfig.then_some("a kubeconfig"));
        places.splice(..0, self.source(&HOST));
        let detail = format_args!(
            "{provider}: address from {}; credential from {}",
            list(&places),
            list(&credentials)
        );
        self.check.step("provider", detail);

        self.check_encodings();
        let kubeconfig_user = reads_a_kubeconfig.then(|| self.check_kubeconfig(has_exec));
        if has_exec {
            self.check_exec();
            self.check_shadows(kubeconfig_user.as_ref());
        }
        let reads_a_data_source = !has_exec && self.check_token(credentials.is_empty());

        // An empty default only stands for what a run passes in.
        let can_be_set = |keys: &[&str]| {
            let kubeconfig = ["config_path", "config_paths", "load_config_file"];
            (keys.iter().chain(&kubeconfig)).any(|key| provider.is_adjustable(key))
        };
        let is_certain =
            need == Need::Yes && matches!(provider.connection, Nested::Absent | Nested::Present(_));
        if need == Need::No {
            return;
        }
        if places.is_empty() && !can_be_set(&["host"]) {
            self.report_no_address(Severity::error_if(is_certain), consumer, models);
        } else if !places.is_empty()
            && credentials.is_empty()
            && !reads_a_data_source
            && !can_be_set(&["token", "password", "client_certificate", "exec"])
        {
            self.report_no_credential(Severity::error_if(is_certain));
        }
    }

    pub(super) fn report(
        &mut self,
        severity: Severity,
        id: Id,
        field: Option<&Field>,
        message: impl Display,
        fix: impl IntoIterator<Item = String>,
    ) {
        let finding = Finding::new(severity, id, message, fix);
        self.check.add([finding.at(self.provider.location(field))]);
    }

    /// The name of the setting or of its variable, whichever may give it a value.
    pub(super) fn source(&self, &(key, variable): &Setting) -> Option<&'static str> {
        let is_written = self.provider.presence(key) != Presence::Empty;
        is_written
            .then_some(key)
            .or(self.run.cx.env.path(variable).map(|_| variable))
    }

    /// Those that have all their parts.
    fn static_credentials(&self) -> Vec<&'static str> {
        let groups = StaticCredential::ALL.iter().map(|it| it.terraform);
        let is_whole = |group: &&[Setting]| {
            let is_cleared =
                |it: &Setting| self.provider.field(it.0).is_some() && self.source(it).is_none();
            !group.iter().any(is_cleared)
        };
        groups
            .filter(is_whole)
            .filter_map(|group| self.source(group.first()?))
            .collect()
    }

    /// What names each kubeconfig that the provider may read. The kubectl providers read the usual
    /// one by default, and none beside exec or without `load_config_file`. The other two had that
    /// default and that setting before their version 2.
    fn kubeconfig_sources(&self, has_exec: bool) -> Vec<&'static str> {
        let kind = self.provider.kind;
        let has_a_default = kind == Kind::Kubectl || self.versions.is_before(kind, [2, 0]);
        let variable = self.run.cx.env.raw("KUBE_LOAD_CONFIG_FILE");
        let is_switched_off = match self.provider.setting("load_config_file") {
            Some(field) => field.value.is_true() == Some(false),
            None => has_a_default && variable.is_some_and(|it| it == "false"),
        };
        if is_switched_off || kind == Kind::Kubectl && has_exec {
            return Vec::new();
        }
        let named = KUBECONFIG_SETTINGS.iter().filter_map(|it| self.source(it));
        let mut sources: Vec<_> = named.collect();
        if sources.is_empty() && has_a_default && !has_exec {
            sources.push("the usual kubeconfig");
        }
        sources
    }

    fn names_a_kubeconfig(&self) -> bool {
        (KUBECONFIG_SETTINGS.iter()).any(|it| self.source(it).is_some())
    }

    fn report_no_address(
        &mut self,
        severity: Severity,
        consumer: Option<&Consumer>,
        models: &Models,
    ) {
        let provider = self.provider;
        let state = match provider.block {
            None => "has no block",
            Some(_) if provider.is_a_placeholder() => "has an empty block",
            Some(_) if self.names_a_kubeconfig() => "has no host and does not load its kubeconfig",
            Some(_) => "has neither host nor config_path",
        };
        let name = consumer.map_or("whatever uses it", |it| &it.name);
        let message = format!(
            "{provider} {state}, so {name} would use the CI pod's own service account, or dial \
             localhost"
        );
        let sibling = models.get(&provider.alias()).copied();
        let fix = self.whole_block(sibling.filter(|it| it.address != provider.address));
        let location = provider
            .location(None)
            .or(consumer.map(|it| it.block.location()));
        let finding = Finding::new(severity, Id::TerraformUnconfigured, message, fix);
        self.check.add([finding.at(location)]);
    }

    fn report_no_credential(&mut self, severity: Severity) {
        let provider = self.provider;
        // A host on loopback may be `kubectl proxy`, which adds the credential itself.
        let host = provider.setting("host").and_then(|it| it.value.start());
        if host.is_some_and(|host| host.starts_with("http://")) {
            return;
        }
        let keys = ["token", "client_certificate", "password"];
        let emptied = keys.into_iter().find(|key| provider.setting(key).is_some());
        let why = emptied.map(|key| {
            note(format!(
                "{key} is empty for this cluster, so use an exec block"
            ))
        });
        let message = format!(
            "{provider} has a host but no credential, so requests arrive as system:anonymous \
             unless one is set where Terraform runs"
        );
        let fix = why.into_iter().chain(self.export());
        self.report(
            severity,
            Id::Anonymous,
            emptied.and_then(|key| provider.field(key)),
            message,
            fix,
        );
    }
}

fn list(words: &[&str]) -> String {
    if words.is_empty() {
        "nothing".to_owned()
    } else {
        words.join(" and ")
    }
}
