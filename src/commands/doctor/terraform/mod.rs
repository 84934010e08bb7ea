//! How each Kubernetes resource of a Terraform configuration signs in.
//! Nothing is run, and nothing is sent.

mod content;
mod exec;
mod identity;
mod kubeconfig;
mod provider;
mod roots;
mod rules;
mod shadows;
mod suggest;
mod walk;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::thread;

use kubecred_core::{Context, Error, Prompt, Result};

use self::roots::Roots;
use super::Setup;
use super::check::Check;
use crate::formats::terraform::{self, Module, Modules};
use crate::kubeconfig::program;

/// What all the roots of one run share, so that no work is done twice.
struct Run<'a> {
    cx: &'a Context<'a>,
    modules: &'a Modules<'a>,
    is_recursive: bool,
    roots: Roots<'a>,
    resources: walk::ResourceIndex,
    kubeconfigs: kubeconfig::Loaded,
    /// Whether each command is on `PATH`.
    commands: RefCell<HashMap<String, bool>>,
}

pub(super) fn check(setup: &Setup, folder: &Path, is_recursive: bool) -> Result<Vec<Check>> {
    let work = || check_roots(&setup.context(Prompt::Never), folder, is_recursive);
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(terraform::STACK_SIZE);
        let outcome = thread
            .spawn_scoped(scope, work)
            .ok()
            .and_then(|it| it.join().ok());
        outcome.ok_or_else(|| Error::internal("cannot start a thread"))?
    })
}

fn check_roots(cx: &Context, folder: &Path, is_recursive: bool) -> Result<Vec<Check>> {
    let modules = Modules::new(cx);
    let run = Run {
        cx,
        modules: &modules,
        is_recursive,
        roots: Roots::new(&modules),
        resources: walk::ResourceIndex::default(),
        kubeconfigs: kubeconfig::Loaded::default(),
        commands: RefCell::default(),
    };
    let top = modules.get(folder)?;
    let (mut roots, mut checks) = (vec![top], Vec::new());
    if is_recursive {
        roots = run.roots.under(folder, &mut checks)?;
    }
    roots.retain(|root| root.file_count > 0);
    if roots.is_empty() {
        let message = format!("{} holds no .tf or .tf.json file", folder.display());
        let hint = if is_recursive {
            "name a folder that has Terraform's files under it"
        } else {
            "name the folder that Terraform runs in, or add --recursive"
        };
        return Err(Error::unusable(message, hint));
    }
    for root in &roots {
        let subject = if is_recursive { &root.folder } else { folder };
        checks.push(walk::check(&run, root, subject)?);
    }
    drop_repeats(&mut checks);
    Ok(checks)
}

/// A module that is called from many places has its findings once.
fn drop_repeats(checks: &mut [Check]) {
    let mut seen = HashSet::new();
    for check in checks {
        let findings = &mut check.findings;
        findings.sort_by_key(|it| it.severity);
        findings.retain(|it| {
            seen.insert((it.id, it.severity, it.location.clone(), it.message.clone()))
        });
    }
}

impl Run<'_> {
    fn is_on_path(&self, command: &str) -> bool {
        let look_up = || program::look_up(self.cx.env, command).is_some();
        *(self.commands.borrow_mut().entry(command.to_owned())).or_insert_with(look_up)
    }
}

/// Each folder is read once, so its module's address in memory stands for it.
type ModuleId = *const Module;

fn id_of(module: &Rc<Module>) -> ModuleId {
    Rc::as_ptr(module)
}
