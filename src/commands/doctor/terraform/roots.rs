//! Which folders are root modules. Nothing marks one, so this goes by what a folder holds, where
//! it lies and who calls it.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::rc::Rc;

use kubecred_core::Result;

use super::content::clouds;
use super::provider::Kind;
use super::{ModuleId, id_of};
use crate::commands::doctor::check::Check;
use crate::formats::location::Location;
use crate::formats::shell::note;
use crate::formats::terraform::{self, Block, Module, Modules};
use crate::platforms::finding::Id;
use crate::platforms::terraform::Resources;

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// It has a backend, or configures a Kubernetes provider.
    Root,
    Child,
    /// It has variables but no backend and no provider block, or Terragrunt runs it.
    ProbablyChild,
    /// It has no backend, and configures no Kubernetes provider.
    Unmarked,
}

pub(super) struct Roots<'a> {
    modules: &'a Modules<'a>,
    /// The other modules that each calls by a relative path.
    callees: RefCell<HashMap<ModuleId, Rc<HashSet<ModuleId>>>>,
    has_seen_terragrunt: Cell<bool>,
}

impl<'a> Roots<'a> {
    pub(super) fn new(modules: &'a Modules<'a>) -> Self {
        Self {
            modules,
            callees: RefCell::default(),
            has_seen_terragrunt: Cell::new(false),
        }
    }

    /// Whether [`Self::under`] met Terragrunt, which may run any folder with blocks of its own.
    pub(super) fn has_seen_terragrunt(&self) -> bool {
        self.has_seen_terragrunt.get()
    }

    /// Every module under `top` that has a backend, or that no other module there calls. Links and
    /// hidden folders, such as `.terraform`, are passed over. A folder that cannot be listed gets a
    /// check in `failed`.
    pub(super) fn under(&self, top: &Path, failed: &mut Vec<Check>) -> Result<Vec<Rc<Module>>> {
        let (mut pending, mut found) = (vec![top.to_owned()], Vec::new());
        while let Some(folder) = pending.pop() {
            (self.has_seen_terragrunt).update(|it| it || uses_terragrunt(&folder));
            let module = self.modules.get(&folder);
            terraform::check_time(self.modules.cx)?;
            match module {
                Ok(module) => found.push(module),
                Err(error) => {
                    let mut check = Check::of("terraform", &folder.display().to_string());
                    check.location = Some(Location::new(&folder, 1));
                    check.warn(
                        Id::TerraformUnreadable,
                        &error,
                        [note("let this user read it")],
                    );
                    failed.push(check);
                }
            }
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let is_searched = |entry: &fs::DirEntry| {
                let name = entry.file_name();
                let is_foreign =
                    name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
                !is_foreign && entry.file_type().is_ok_and(|it| it.is_dir())
            };
            pending.extend(entries.filter(is_searched).map(|entry| entry.path()));
        }
        let mut called = HashSet::<ModuleId>::new();
        for module in &found {
            called.extend(self.callees(module).iter());
        }
        found.retain(|module| keeps_state(module) || !called.contains(&id_of(module)));
        found.sort_by(|a, b| a.folder.cmp(&b.folder));
        Ok(found)
    }

    pub(super) fn role_of(&self, module: &Rc<Module>) -> Role {
        let configures =
            |it: &Rc<Block>| Kind::of(module, it.label()).is_some() && !it.is_a_placeholder();
        if uses_terragrunt(&module.folder) {
            Role::ProbablyChild
        } else if keeps_state(module) || module.all("provider").any(configures) {
            Role::Root
        } else if self.is_a_child(module) {
            Role::Child
        } else if module.all("provider").len() == 0 && module.all("variable").len() > 0 {
            Role::ProbablyChild
        } else {
            Role::Unmarked
        }
    }

    fn is_a_child(&self, module: &Rc<Module>) -> bool {
        let Ok(real) = module.folder.canonicalize() else {
            return false;
        };
        let calls_it = |folder: &Path| {
            let caller = self.modules.get(folder);
            caller.is_ok_and(|caller| self.callees(&caller).contains(&id_of(module)))
        };
        module.wants_aliases
            || (real.ancestors().skip(1).take(3)).any(|it| it.ends_with("modules") || calls_it(it))
    }

    fn callees(&self, module: &Rc<Module>) -> Rc<HashSet<ModuleId>> {
        let find = || {
            let folders = module
                .all("module")
                .filter_map(|it| module.local_source(it));
            let callees = folders.filter_map(|it| self.modules.get(&it).ok());
            Rc::new(
                callees
                    .map(|it| id_of(&it))
                    .filter(|it| *it != id_of(module))
                    .collect(),
            )
        };
        Rc::clone(
            self.callees
                .borrow_mut()
                .entry(id_of(module))
                .or_insert_with(find),
        )
    }
}

/// Whether it makes a cluster or looks one up.
pub(super) fn has_a_cluster(module: &Module) -> bool {
    let clusters = || clouds().flat_map(Resources::clusters);
    let mut blocks = module.all("resource").chain(module.all("data"));
    blocks.any(|block| clusters().any(|it| it.kind == block.label()))
}

/// Terragrunt writes provider blocks into a module before a run.
fn uses_terragrunt(folder: &Path) -> bool {
    folder.join("terragrunt.hcl").exists()
}

fn keeps_state(module: &Module) -> bool {
    module.keeps_state || module.folder.join("terraform.tfstate").exists()
}
