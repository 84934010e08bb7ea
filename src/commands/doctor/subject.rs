//! A context to check, and what `kubecred convert` would do for it.

use std::collections::HashMap;

use kubecred_core::{Context, Error, Result, is_root_in_anothers_place};

use super::near_misses::NearMisses;
use crate::formats::shell::command;
use crate::kubeconfig::{self, Edit, Editor, Hidden, KubeContext, Kubeconfig, Stanza, program};
use crate::platforms::finding::Finding;
use crate::platforms::takeover::{Replaced, Takeover};

pub(super) struct Subject {
    pub(super) context: KubeContext,
    /// The command that runs this binary.
    pub(super) program: String,
    /// Why kubectl would not load the files at all.
    pub(super) load_error: Option<Error>,
    pub(super) hidden: Vec<Hidden>,
    pub(super) near_misses: Vec<Finding>,
    /// `None` if kubecred cannot serve the user.
    pub(super) takeover: Option<Takeover>,
    /// Whether `convert` could write a change to the user.
    is_editable: bool,
    /// Whether it has a change to make without a new login mode.
    needs_converting: bool,
}

impl Subject {
    pub(super) fn all(
        cx: &Context,
        config: &Kubeconfig,
        contexts: Vec<KubeContext>,
    ) -> Result<Vec<Self>> {
        let own_command = program::own_command(cx.env)?;
        let is_allowed = kubeconfig::check_allowed(cx, &own_command).is_ok();
        let clusters = config.clusters_by_user();
        let writable = (config.files.iter()).filter(|file| Editor::could_save(cx, file));
        let edits: HashMap<_, _> = writable
            .map(|file| Ok((&file.path, Edit::of(file)?)))
            .collect::<Result<_>>()?;
        let load_error = config.check_as_kubectl().err();
        let mut hidden = config.hidden()?;
        let mut near_misses = NearMisses::of(config)?;
        let mut imports = HashMap::new();
        let subject = |context: KubeContext| {
            let user = &context.user;
            let clusters = clusters.get(&*user.name).map_or(&[][..], Vec::as_slice);
            let takeover = Takeover::of(cx, user, clusters).ok();
            let rewrite = |stanza: &Stanza| user.with_kubecred(cx.env, &own_command, stanza).ok();
            let after = takeover.as_ref().and_then(|it| match &it.replaces {
                // The import is never saved.
                Replaced::Token { token, import, .. } => {
                    let import = imports.entry(it.plugin.command.name).or_insert_with(import);
                    rewrite(&import.add(cx, user, token, clusters).ok()?)
                }
                _ => rewrite(&it.plugin.stanza),
            });
            let moves_a_token = matches!(
                takeover,
                Some(Takeover {
                    replaces: Replaced::Token { .. },
                    ..
                })
            );
            Self {
                program: own_command.clone(),
                load_error: load_error.clone(),
                hidden: hidden.remove(&context.name).unwrap_or_default(),
                near_misses: near_misses.findings(&context),
                is_editable: after.is_some()
                    && (is_allowed || user.is_wrapped())
                    && !(moves_a_token && is_root_in_anothers_place(&user.file))
                    && edits
                        .get(&user.file)
                        .is_some_and(|it| it.check_user(&user.name).is_ok()),
                needs_converting: after.is_some_and(|after| after != *user.expose_json()),
                takeover,
                context,
            }
        };
        Ok(contexts.into_iter().map(subject).collect())
    }

    /// `kubecred convert` for this context, if that would change it.
    pub(super) fn convert_command(&self) -> Option<String> {
        (self.is_editable && self.needs_converting).then(|| self.command(None))
    }

    /// The same with a new login mode.
    pub(super) fn convert_command_for(&self, mode: &str) -> Option<String> {
        let plugin = &self.takeover.as_ref()?.plugin;
        let is_possible = self.is_editable && plugin.platform.change_login(plugin, mode).is_ok();
        is_possible.then(|| self.command(Some(format!("--login={mode}"))))
    }

    fn command(&self, flag: Option<String>) -> String {
        let words = [self.program.clone(), "convert".to_owned()];
        command(words.into_iter().chain(self.context.flags()).chain(flag))
    }
}
