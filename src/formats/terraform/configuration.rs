//! A root module with the modules that it calls, and the values of its variables.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_core::Error;
use kubecred_core::text::parse_json;

use super::file;
use super::module::{Module, Modules};
use super::syntax::Block;
use super::value::{Reference, Value};
use super::variables::Inputs;
use crate::formats::json::{list_in, text_in};

const DEEPEST_CALL: usize = 32;
/// Modules that each call the next one twice have more instances than they have lines.
const MOST_INSTANCES: usize = 100_000;

pub(crate) struct Configuration<'a> {
    pub(super) modules: &'a Modules<'a>,
    pub(super) inputs: Inputs,
    /// Where `terraform init` put each remote module, by the names of the calls that lead to it.
    installed: HashMap<String, PathBuf>,
    root: Rc<Instance>,
    instances: RefCell<Vec<Rc<Instance>>>,
    /// How deep the evaluation is at present.
    pub(super) depth: Cell<usize>,
    /// The greatest depth that the evaluation of the present local, variable or output has reached.
    pub(super) greatest_depth: Cell<usize>,
    /// Whether it has read a variable of the root module.
    pub(super) has_read_an_input: Cell<bool>,
}

/// A module as one call sees it.
pub(super) struct Instance {
    pub(super) id: usize,
    module: Rc<Module>,
    /// The names of the calls that lead to it, like `platform.ingress`.
    path: String,
    pub(super) caller: Option<(Rc<Self>, Rc<Block>)>,
    /// By the call's name, the id of each child that has been asked for.
    children: RefCell<HashMap<String, usize>>,
    /// By what was named, like `local.host`.
    pub(super) values: RefCell<HashMap<String, Evaluated>>,
}

/// A local, variable or output that need not be evaluated again.
pub(super) struct Evaluated {
    pub(super) value: Value,
    pub(super) is_adjustable: bool,
    /// How many levels its evaluation took. They count again wherever it is used, or locals that
    /// wrap one another would make a value too deep for the stack.
    pub(super) levels: usize,
}

/// Evaluates the expressions of one module instance.
#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub(super) configuration: &'a Configuration<'a>,
    pub(super) instance: Rc<Instance>,
}

/// Why a module call was not followed.
pub(crate) enum Unread {
    NotInstalled,
    /// It calls itself, or there are too many calls.
    Endless,
    Failed(Error),
}

impl<'a> Configuration<'a> {
    pub(crate) fn new(modules: &'a Modules<'a>, root: &Rc<Module>) -> Self {
        let instance = Instance::new(0, Rc::clone(root), String::new(), None);
        Self {
            modules,
            inputs: Inputs::read(modules.cx, &root.folder),
            installed: installed_modules(modules, &root.folder),
            instances: RefCell::new(vec![Rc::clone(&instance)]),
            root: instance,
            depth: Cell::new(0),
            greatest_depth: Cell::new(0),
            has_read_an_input: Cell::new(false),
        }
    }

    pub(crate) fn root(&self) -> Scope<'_> {
        Scope {
            configuration: self,
            instance: Rc::clone(&self.root),
        }
    }

    /// Each provider's type and version in `.terraform.lock.hcl`.
    pub(crate) fn locked_versions(&self) -> Vec<(String, String)> {
        let path = self.root.module.folder.join(".terraform.lock.hcl");
        let lock = file::read(self.modules.cx, &path, true).ok();
        let entry = |it: &Block| {
            Some((
                it.label().rsplit('/').next()?.to_owned(),
                it.text("version")?.to_owned(),
            ))
        };
        lock.iter()
            .flat_map(|it| &it.blocks)
            .filter_map(entry)
            .collect()
    }
}

fn installed_modules(modules: &Modules, root: &Path) -> HashMap<String, PathBuf> {
    let path = root.join(".terraform/modules/modules.json");
    let text = modules.cx.read_text("the list of modules", &path);
    let list: serde_json::Value =
        parse_json(text.unwrap_or_default().as_bytes()).unwrap_or_default();
    (list_in(&list, "Modules").iter())
        .filter_map(|it| {
            Some((
                text_in(it, "Key")?.to_owned(),
                root.join(text_in(it, "Dir")?),
            ))
        })
        .collect()
}

impl Instance {
    fn new(
        id: usize,
        module: Rc<Module>,
        path: String,
        caller: Option<(Rc<Self>, Rc<Block>)>,
    ) -> Rc<Self> {
        Rc::new(Self {
            id,
            module,
            path,
            caller,
            children: RefCell::default(),
            values: RefCell::default(),
        })
    }
}

impl Scope<'_> {
    pub(crate) fn module(&self) -> &Rc<Module> {
        &self.instance.module
    }

    /// The folder that Terraform runs in.
    pub(crate) fn root_folder(&self) -> &Path {
        &self.configuration.root.module.folder
    }

    pub(crate) fn is_the_root(&self) -> bool {
        self.instance.caller.is_none()
    }

    /// The names of the calls that lead to the module of `call`, like `platform.ingress`.
    pub(crate) fn path_of(&self, call: &Block) -> String {
        match self.instance.path.as_str() {
            "" => call.label().to_owned(),
            path => format!("{path}.{}", call.label()),
        }
    }

    pub(super) fn of(&self, instance: &Rc<Instance>) -> Self {
        Self {
            configuration: self.configuration,
            instance: Rc::clone(instance),
        }
    }

    fn with_id(&self, id: usize) -> Option<Self> {
        Some(self.of(self.configuration.instances.borrow().get(id)?))
    }

    /// The module instance and the block that a reference leads to.
    pub(crate) fn follow(&self, reference: &Reference) -> (Self, Rc<Block>) {
        let scope = self.with_id(reference.instance);
        (
            scope.unwrap_or_else(|| self.clone()),
            Rc::clone(&reference.block),
        )
    }

    pub(crate) fn child(&self, call: &Rc<Block>) -> Result<Self, Unread> {
        let known = self.instance.children.borrow().get(call.label()).copied();
        if let Some(child) = known.and_then(|id| self.with_id(id)) {
            return Ok(child);
        }
        let Configuration {
            modules,
            installed,
            instances,
            ..
        } = self.configuration;
        let path = self.path_of(call);
        let folder = (self.module().local_source(call))
            .or_else(|| installed.get(&path).filter(|it| it.exists()).cloned());
        let module = modules
            .get(&folder.ok_or(Unread::NotInstalled)?)
            .map_err(Unread::Failed)?;
        let callers =
            || std::iter::successors(Some(&self.instance), |it| Some(&it.caller.as_ref()?.0));
        let id = instances.borrow().len();
        if id > MOST_INSTANCES
            || callers().count() > DEEPEST_CALL
            || callers().any(|it| Rc::ptr_eq(&it.module, &module))
        {
            return Err(Unread::Endless);
        }
        let instance = Instance::new(
            id,
            module,
            path,
            Some((Rc::clone(&self.instance), Rc::clone(call))),
        );
        instances.borrow_mut().push(Rc::clone(&instance));
        self.instance
            .children
            .borrow_mut()
            .insert(call.label().to_owned(), id);
        Ok(self.of(&instance))
    }

    /// The block that configures the provider at `address`: this module's, or one that it is given.
    pub(crate) fn provider(&self, address: &str) -> Option<(Self, Rc<Block>)> {
        let own = self.module().find("provider", address);
        if let Some(block) = own.filter(|block| !block.is_a_placeholder()) {
            return Some((self.clone(), Rc::clone(block)));
        }
        let (caller, call) = self.instance.caller.as_ref()?;
        let passed = call.passed_providers();
        let outer = passed.iter().find(|(inner, _)| inner == address);
        self.of(caller)
            .provider(outer.map_or(address, |(_, outer)| outer))
    }
}
