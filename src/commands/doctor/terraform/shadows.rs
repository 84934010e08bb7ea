//! The credentials that silently switch a provider's exec block off.

use kubecred_core::Shell;

use super::content::Presence;
use super::kubeconfig::KubeconfigUser;
use super::provider::Nested;
use super::rules::{KUBECONFIG_SETTINGS, Rules, Setting};
use crate::formats::shell::note;
use crate::kubeconfig::StaticCredential;
use crate::platforms::finding::{Id, Severity};

impl Rules<'_> {
    /// `user` is that of the provider's kubeconfig, if it reads one.
    pub(super) fn check_shadows(&mut self, user: Option<&KubeconfigUser>) {
        let provider = self.provider;
        let is_exec_certain = matches!(provider.exec(), Nested::Present(_));
        for group in StaticCredential::ALL.iter().map(|it| it.terraform) {
            self.check_static_credential(group, is_exec_certain);
        }
        let setting = (KUBECONFIG_SETTINGS.iter()).find(|it| self.source(it).is_some());
        let (Some(&(key, variable)), Some(user)) = (setting, user) else {
            return;
        };
        let field = provider.setting(key);
        if field.is_some() && severity(provider.presence(key), is_exec_certain).is_none() {
            return;
        }
        let name = field.map_or(variable, |_| key);
        let (severity, cause) = match user {
            KubeconfigUser::WithoutStaticCredential => return,
            KubeconfigUser::WithStaticCredential(key) => (
                Severity::error_if(is_exec_certain),
                format!("whose user has a {key}, which silently switches"),
            ),
            KubeconfigUser::Unknown => (
                Severity::Warning,
                "where a token or a client certificate would silently switch".to_owned(),
            ),
        };
        let message =
            format!("{provider} also reads the kubeconfig in {name}, {cause} the plugin off");
        let fix = match field {
            Some(_) => note(format!(
                "remove {key} from {provider}, and give host and cluster_ca_certificate"
            )),
            None => Shell::NATIVE.unset([variable]),
        };
        self.report(severity, Id::ExecShadowed, field, message, [fix]);
    }

    fn check_static_credential(&mut self, group: &[Setting], is_exec_certain: bool) {
        let provider = self.provider;
        let Some(&(key, variable)) = group.first() else {
            return;
        };
        // The variable that gives it by default may be the one that switches exec off.
        let is_switched = !is_exec_certain && provider.is_adjustable(key);
        let severity = severity(provider.presence(key), is_exec_certain).filter(|_| !is_switched);
        if let Some(severity) = severity {
            let when = match severity {
                Severity::Error => "",
                _ => " whenever both are given",
            };
            let message = format!(
                "{provider} has {key} beside exec, which silently switches the plugin off{when}"
            );
            let keys = group.iter().map(|(key, _)| *key);
            let keys: Vec<_> = keys.filter(|key| provider.field(key).is_some()).collect();
            let fix = note(format!(
                "to sign in through the plugin, remove these from {provider}: {}",
                keys.join(" ")
            ));
            self.report(
                severity,
                Id::ExecShadowed,
                provider.field(key),
                message,
                [fix],
            );
        }
        if self.run.cx.env.path(variable).is_some() {
            let variables = group.iter().map(|(_, variable)| *variable);
            self.report(
                Severity::error_if(is_exec_certain),
                Id::ExecShadowed,
                provider.field("exec"),
                format!("{variable} is set, which silently switches the plugin off in {provider}"),
                [Shell::NATIVE.unset(variables)],
            );
        }
    }
}

/// When neither the credential nor the plugin is certain, one switch usually chooses between them.
fn severity(credential: Presence, is_exec_certain: bool) -> Option<Severity> {
    match credential {
        Presence::Empty | Presence::EmptyBesideAPlugin => None,
        Presence::Given => Some(Severity::error_if(is_exec_certain)),
        Presence::Conditional | Presence::Unknown => is_exec_certain.then_some(Severity::Warning),
    }
}
