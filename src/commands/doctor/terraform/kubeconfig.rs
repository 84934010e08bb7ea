//! The kubeconfig that a provider names. It is read, but nothing in it is run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_core::Result;

use super::exec::Arguments;
use super::rules::{KUBECONFIG_SETTINGS, Rules, Setting};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::note;
use crate::formats::terraform::{Field, Value};
use crate::kubeconfig::{Authentication, Entry, Kubeconfig, User};
use crate::platforms::finding::{Id, Severity};

pub(super) type Loaded = RefCell<HashMap<Vec<PathBuf>, Rc<Result<Kubeconfig>>>>;

/// The user that a provider takes from a kubeconfig.
pub(super) enum KubeconfigUser {
    Unknown,
    /// With the key that gives it.
    WithStaticCredential(&'static str),
    WithoutStaticCredential,
}

impl Rules<'_> {
    /// With `has_exec`, the provider's own exec block replaces the user's.
    pub(super) fn check_kubeconfig(&mut self, has_exec: bool) -> KubeconfigUser {
        let provider = self.provider;
        let field = KUBECONFIG_SETTINGS
            .iter()
            .find_map(|(key, _)| provider.setting(key));
        let Some(user) = self
            .kubeconfig_paths(field)
            .and_then(|it| self.user_in(it, field))
        else {
            return KubeconfigUser::Unknown;
        };
        let owner = format!(
            "the user {:?} in {}, which {provider} reads,",
            user.name,
            user.file.display()
        );
        if !has_exec {
            self.check_user(&user, &owner, field);
        }
        match user.authentication() {
            Authentication::Token(_) => KubeconfigUser::WithStaticCredential("token"),
            Authentication::Static { key } | Authentication::Shadowed { key } => {
                KubeconfigUser::WithStaticCredential(key)
            }
            Authentication::Anonymous
            | Authentication::Exec(_)
            | Authentication::AuthProvider(_)
            | Authentication::Conflict => KubeconfigUser::WithoutStaticCredential,
        }
    }

    /// `None` unless they are all known, and one of them is here. A run may write it yet.
    fn kubeconfig_paths(&mut self, field: Option<&Field>) -> Option<Vec<PathBuf>> {
        let env = self.run.cx.env;
        let may_be_switched_off = self
            .provider
            .field("load_config_file")
            .is_some_and(|it| it.value.is_true() != Some(true));
        let [(_, one), (_, several)] = KUBECONFIG_SETTINGS;
        let paths: Vec<PathBuf> = match (field.map(|it| &it.value), env.path(one)) {
            _ if may_be_switched_off => return None,
            (Some(Value::List(items)), _) => items
                .iter()
                .map(|it| Some(it.text()?.into()))
                .collect::<Option<_>>()?,
            (Some(value), _) => vec![value.text()?.into()],
            (None, Some(path)) => vec![path.to_owned()],
            (None, None) => std::env::split_paths(env.path(several)?).collect(),
        };
        let root = self.provider.scope.root_folder();
        let paths = paths.iter().map(|path| root.join(env.expand_home(path)));
        let paths: Vec<PathBuf> = paths
            .filter(|path| path.is_file())
            .map(|path| Path::components(&path).collect())
            .collect();
        if paths.is_empty() {
            let detail = format_args!("{} names a kubeconfig that is not here", self.provider);
            self.check.step("kubeconfig", detail);
            return None;
        }
        Some(paths)
    }

    fn user_in(&mut self, paths: Vec<PathBuf>, field: Option<&Field>) -> Option<Entry<User>> {
        let (provider, cx) = (self.provider, self.run.cx);
        let load = |paths: &Vec<PathBuf>| {
            Rc::new(Kubeconfig::load(cx, paths).and_then(|it| it.check_as_kubectl().map(|()| it)))
        };
        let config = Rc::clone(
            self.run
                .kubeconfigs
                .borrow_mut()
                .entry(paths)
                .or_insert_with_key(load),
        );
        let config = match &*config {
            Ok(config) => config,
            Err(error) => {
                let message = format!("{provider} cannot use its kubeconfig: {error}");
                self.report(
                    Severity::Error,
                    Id::KubeconfigInvalid,
                    field,
                    message,
                    [note(error.hint())],
                );
                return None;
            }
        };
        if let Choice::Named(name) =
            self.choice(&("config_context_auth_info", "KUBE_CTX_AUTH_INFO"))?
        {
            return config.users.get(&name).cloned();
        }
        match self.choice(&("config_context", "KUBE_CTX"))? {
            Choice::Default => Some(config.context(None).ok()?.user),
            Choice::Named(name) => {
                let context = config.context(Some(&name)).inspect_err(|error| {
                    let message = format!("in the kubeconfig that {provider} reads here, {error}");
                    let fix = note("add that context, or name another in config_context");
                    self.report(
                        Severity::Warning,
                        Id::KubeconfigInvalid,
                        provider.field("config_context"),
                        message,
                        [fix],
                    );
                });
                Some(context.ok()?.user)
            }
        }
    }

    /// `None` if it is not known.
    fn choice(&self, &(key, variable): &Setting) -> Option<Choice> {
        let name = match self.provider.setting(key) {
            Some(field) => Some(field.value.text()?),
            None => self.run.cx.env.get(variable).ok()?,
        };
        Some(name.map_or(Choice::Default, |name| Choice::Named(name.to_owned())))
    }

    fn check_user(&mut self, user: &Entry<User>, owner: &str, field: Option<&Field>) {
        let Some(exec) = &user.exec else {
            return;
        };
        let version = exec.api_version.as_deref();
        let lacks_a_mode =
            exec.interactive_mode.is_none() && version == Some(&ApiVersion::V1.full_name());
        let no_mode = lacks_a_mode.then(|| {
            (
                Severity::Error,
                "asks for v1 without an interactiveMode".to_owned(),
            )
        });
        if let Some((severity, problem)) = self.version_problem(version).or(no_mode) {
            let flag = format!("--exec-api-version={}", ApiVersion::V1Beta1.full_name());
            self.report(
                severity,
                Id::ApiVersion,
                field,
                format!("{owner} {problem}"),
                user.set_commands(&[&flag]),
            );
        }
        if let Authentication::Shadowed { key } = user.authentication() {
            let message =
                format!("{owner} has a {key} beside exec, which silently switches the plugin off");
            let fix = user.use_the_plugin_commands(&user.static_keys());
            self.report(Severity::Error, Id::ExecShadowed, field, message, fix);
        }
        let arguments = Arguments::known(&exec.command, &exec.stanza);
        self.check_command(&exec.command, owner, field);
        self.check_arguments(&[arguments], owner, field);
    }
}

enum Choice {
    Default,
    Named(String),
}
