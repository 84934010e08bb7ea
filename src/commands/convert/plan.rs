//! What becomes of each user. Nothing is written until all of it is decided.

use std::collections::{BTreeMap, HashMap, HashSet};

use kubecred_core::{Context, Error, Memo, Result, is_root_in_anothers_place};

use crate::formats::output;
use crate::kubeconfig::{
    self, Cluster, Edit, Editor, Entry, Kubeconfig, UnusualYaml, User, program,
};
use crate::platforms::takeover::{Replaced, Takeover, TokenImport};
use crate::platforms::{self, Conversion, LoginChange, Platform, secrets};

pub(super) struct Plan<'a> {
    cx: &'a Context<'a>,
    conversion: &'a Conversion,
    clusters: HashMap<&'a str, Vec<&'a Cluster>>,
    /// Only for other tools' files, which a conversion does not change.
    memo: Memo,
    /// What the stanzas will run.
    command: String,
    /// A kuberc looks only at `command`, and not inside a wrapper.
    changes_a_command: bool,
    edits: Vec<Edit<'a>>,
    /// By the name of the command that will serve the tokens.
    imports: BTreeMap<&'static str, Box<dyn TokenImport>>,
    report: Vec<String>,
}

/// What a user had, and what it gets.
type Converted = (Replaced, LoginChange);

/// Why a user is not converted.
enum Obstacle {
    NotAskedFor,
    UpToDate,
    LeftAlone(String),
    /// It cannot have the login mode that was asked for, which ends the run.
    WrongMode(String),
    /// Its token cannot be stored for lack of the keychain, which ends the run too.
    Keychain(Error),
}

impl From<UnusualYaml> for Obstacle {
    fn from(why: UnusualYaml) -> Self {
        Self::LeftAlone(why.to_string())
    }
}

impl<'a> Plan<'a> {
    pub(super) fn make(
        cx: &'a Context<'a>,
        conversion: &'a Conversion,
        config: &'a Kubeconfig,
    ) -> Result<Self> {
        let chosen =
            (conversion.contexts.iter()).map(|name| Ok(config.context(Some(name))?.user.name));
        let chosen: HashSet<_> = chosen.collect::<Result<_>>()?;
        let mut plan = Self {
            cx,
            conversion,
            clusters: config.clusters_by_user(),
            memo: Memo::default(),
            command: program::own_command(cx.env)?,
            changes_a_command: false,
            edits: Vec::new(),
            imports: BTreeMap::new(),
            report: Vec::new(),
        };
        for file in &config.files {
            let mut edit = Edit::of(file)?;
            for name in file.user_names()? {
                let outcome = match config.users.get(&name) {
                    _ if !chosen.is_empty() && !chosen.contains(&name) => {
                        Err(Obstacle::NotAskedFor)
                    }
                    Some(user) if user.file == file.path => plan.convert(user, &mut edit),
                    _ => Err(Obstacle::LeftAlone(format!(
                        "its definition in {} is hidden by an earlier file's",
                        file.path.display()
                    ))),
                };
                plan.note(&name, &outcome)?;
            }
            plan.edits.extend(Some(edit).filter(|it| !it.is_empty()));
        }
        Ok(plan)
    }

    fn note(&mut self, name: &str, outcome: &Result<Converted, Obstacle>) -> Result<()> {
        self.report.push(match outcome {
            Ok((token @ Replaced::Token { .. }, _)) => {
                format!("converted {name} from {token}, which is now in kubecred's store")
            }
            Ok((replaced, _)) => format!("converted {name} from {replaced}"),
            Err(Obstacle::UpToDate) => format!("left alone {name}: it uses kubecred already"),
            Err(Obstacle::LeftAlone(why)) => format!("left alone {name}: {why}"),
            Err(Obstacle::NotAskedFor) => return Ok(()),
            Err(Obstacle::Keychain(error)) => return Err(error.clone()),
            // A script that asked for a mode must not carry on as the old identity.
            Err(Obstacle::WrongMode(why)) => {
                return Err(Error::usage(
                    format!("cannot change {name}: {why}"),
                    "nothing was changed; --context limits the change to some users",
                ));
            }
        });
        let notes = outcome.iter().flat_map(|(_, change)| &change.notes);
        self.report
            .extend(notes.map(|note| format!("{name} {note}")));
        Ok(())
    }

    fn convert(&mut self, user: &Entry<User>, edit: &mut Edit) -> Result<Converted, Obstacle> {
        let has_mode = |platform: &dyn Platform| {
            (self.conversion.login.as_deref())
                .is_some_and(|it| platform.login_modes().contains(&it))
        };
        let owner = (platforms::ALL.iter()).find(|it| it.has_login_mode(user));
        let outcome = match self
            .conversion
            .dialect
            .as_ref()
            .map(|it| it.convert(self.cx.env, user))
        {
            None if !owner.is_some_and(|it| has_mode(*it)) => {
                let converted = self.take_over(user, edit)?;
                return self.rewrite(user, converted, edit);
            }
            None => self.take_over(user, edit),
            Some(Some(converted)) => converted.map_err(Obstacle::LeftAlone),
            Some(None) if owner.is_none() => return Err(Obstacle::NotAskedFor),
            Some(None) => {
                let why = "only `kubecred convert --login` changes its kind of stanza";
                return Err(Obstacle::LeftAlone(why.into()));
            }
        };
        // A new mode was asked for, so this user cannot be left as it is.
        (outcome.and_then(|converted| self.rewrite(user, converted, edit))).map_err(|obstacle| {
            match obstacle {
                Obstacle::LeftAlone(why) => Obstacle::WrongMode(why),
                other => other,
            }
        })
    }

    fn take_over(&mut self, user: &Entry<User>, edit: &Edit) -> Result<Converted, Obstacle> {
        let clusters = self
            .clusters
            .get(&*user.name)
            .map_or(&[][..], Vec::as_slice);
        let cx = Context {
            memo: Some(&self.memo),
            ..self.cx.clone()
        };
        let Takeover { plugin, replaces } =
            Takeover::of(&cx, user, clusters).map_err(Obstacle::LeftAlone)?;
        let login = (self.conversion.login.as_deref())
            .filter(|mode| plugin.platform.login_modes().contains(mode));
        if let Some(mode) = login {
            let change = plugin.platform.change_login(&plugin, mode);
            return Ok((replaces, change.map_err(Obstacle::WrongMode)?));
        }
        let notes = match replaces {
            Replaced::Tool(_) => plugin.platform.takeover_notes(&plugin),
            _ => Vec::new(),
        };
        let stanza = match &replaces {
            Replaced::Token { token, import, .. } => {
                if is_root_in_anothers_place(&user.file) {
                    return Err(Obstacle::LeftAlone(format!(
                        "its token would move to root's store, but the kubeconfig is another \
                         user's; run `{} convert` as that user",
                        program::own_name()
                    )));
                }
                // A token must not be stored for a user that then stays as it is.
                edit.check_user(&user.name)?;
                let import = self
                    .imports
                    .entry(plugin.command.name)
                    .or_insert_with(import);
                let stanza = import.add(self.cx, user, token, clusters);
                stanza.map_err(|error| match error {
                    error if error.is_about_the_keychain() => Obstacle::Keychain(error),
                    error => Obstacle::LeftAlone(error.message()),
                })?
            }
            _ => plugin.stanza,
        };
        Ok((replaces, LoginChange { stanza, notes }))
    }

    fn rewrite(
        &mut self,
        user: &Entry<User>,
        (replaces, change): Converted,
        edit: &mut Edit,
    ) -> Result<Converted, Obstacle> {
        let after = user
            .with_kubecred(self.cx.env, &self.command, &change.stanza)
            .map_err(Obstacle::LeftAlone)?;
        if after == *user.expose_json() {
            return Err(Obstacle::UpToDate);
        }
        edit.set_user(&user.name, after)?;
        self.changes_a_command |= !user.is_wrapped();
        Ok((replaces, change))
    }

    /// Returns the lines of the report. With no editor, it only prints what would change.
    pub(super) fn carry_out(self, editor: Option<&Editor>) -> Result<Vec<String>> {
        let Self {
            cx,
            edits,
            mut report,
            ..
        } = self;
        if edits.is_empty() {
            report.push("nothing to change".to_owned());
            return Ok(report);
        }
        if self.changes_a_command {
            kubeconfig::check_allowed(cx, &self.command)?;
        }
        let shown = edits.iter().filter(|_| editor.is_none());
        let diffs: String = shown.map(|edit| edit.diff(secrets::masked_user)).collect();
        let revisions: Vec<_> = edits.into_iter().map(Edit::finish).collect::<Result<_>>()?;
        let Some(editor) = editor else {
            output::print(&diffs)?;
            report.push("this was a dry run; nothing was changed".to_owned());
            return Ok(report);
        };
        // The tokens must be safe in their stores before they leave the file.
        let store_tokens = || (self.imports.into_values()).try_for_each(|import| import.save(cx));
        for [path, backup] in editor.save(&revisions, store_tokens)? {
            let (path, backup) = (path.display(), kubeconfig::describe_backup(&backup));
            report.push(format!("wrote {path}; its backup is {backup}"));
        }
        report.extend([
            "`kubecred convert --undo` takes this back".to_owned(),
            "aws, eksctl, az and gcloud put their own stanza back when they next write a context; \
             then convert again"
                .to_owned(),
        ]);
        Ok(report)
    }
}
