//! One folder of `.tf` and `.tf.json` files, or of OpenTofu's `.tofu` and `.tofu.json` files.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use kubecred_core::{Context, Error, Result};

use super::file::{self, Unreadable};
use super::syntax::{Attribute, Block};

const KINDS: [&str; 7] = [
    "data",
    "ephemeral",
    "module",
    "output",
    "provider",
    "resource",
    "variable",
];

#[derive(Default)]
pub(crate) struct Module {
    /// As it was first named.
    pub(crate) folder: PathBuf,
    pub(crate) file_count: usize,
    pub(crate) unreadable: Vec<Unreadable>,
    /// Whether it has a backend.
    pub(crate) keeps_state: bool,
    /// Whether it has `configuration_aliases`, which only a caller can fill.
    pub(crate) wants_aliases: bool,
    blocks: HashMap<&'static str, Vec<Rc<Block>>>,
    /// By kind and address, where in `blocks` the first such block is.
    addresses: HashMap<(&'static str, String), usize>,
    pub(super) locals: HashMap<Box<str>, Attribute>,
    /// By the module's own name for each provider.
    requirements: HashMap<Box<str>, Requirement>,
}

/// An entry of `required_providers`.
#[derive(Default)]
struct Requirement {
    source: Option<String>,
    version: Option<String>,
}

/// Reads each folder once, however many modules call it.
pub(crate) struct Modules<'a> {
    pub(crate) cx: &'a Context<'a>,
    by_real_path: RefCell<HashMap<PathBuf, Rc<Module>>>,
}

impl<'a> Modules<'a> {
    pub(crate) fn new(cx: &'a Context<'a>) -> Self {
        let by_real_path = RefCell::default();
        Self { cx, by_real_path }
    }

    pub(crate) fn get(&self, folder: &Path) -> Result<Rc<Module>> {
        let real = folder
            .canonicalize()
            .map_err(|it| cannot_list(folder, &it))?;
        if let Some(module) = self.by_real_path.borrow().get(&real) {
            return Ok(Rc::clone(module));
        }
        let shorter =
            Some(without_dots(folder)).filter(|it| it.canonicalize().is_ok_and(|it| it == real));
        let module = Rc::new(Module::read(self.cx, shorter.as_deref().unwrap_or(folder))?);
        self.by_real_path
            .borrow_mut()
            .insert(real, Rc::clone(&module));
        Ok(module)
    }
}

fn cannot_list(folder: &Path, error: &std::io::Error) -> Error {
    let message = format!("the folder {} cannot be read: {error}", folder.display());
    Error::unusable(message, "name the folder that Terraform runs in")
}

/// `envs/prod/../../modules` as `modules`. With a link on the way, that may be another folder.
fn without_dots(path: &Path) -> PathBuf {
    let mut shorter = PathBuf::new();
    for part in path.components().filter(|it| *it != Component::CurDir) {
        if part == Component::ParentDir && shorter.file_name().is_some() {
            shorter.pop();
        } else {
            shorter.push(part);
        }
    }
    if shorter.as_os_str().is_empty() {
        ".".into()
    } else {
        shorter
    }
}

/// The files of a folder that have one of these endings, sorted, each with its name's start.
pub(super) fn files_in(folder: &Path, endings: &[&str]) -> Result<Vec<(PathBuf, String)>> {
    let listing = fs::read_dir(folder).map_err(|error| cannot_list(folder, &error))?;
    let mut files: Vec<_> = (listing.flatten())
        .filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let stem = endings.iter().find_map(|it| name.strip_suffix(it))?;
            let path = entry.path();
            let path = path.strip_prefix(".").unwrap_or(&path);
            (!name.starts_with('.') && !path.is_dir()).then(|| (path.to_owned(), stem.to_owned()))
        })
        .collect();
    files.sort();
    Ok(files)
}

/// OpenTofu reads `main.tofu` in place of `main.tf`, and `main.tofu.json` in place of `main.tf.json`.
fn configuration_files(folder: &Path) -> Result<Vec<(PathBuf, String)>> {
    let mut files = files_in(folder, &[".tf", ".tf.json", ".tofu", ".tofu.json"])?;
    let is_json = |path: &Path| path.extension().is_some_and(|it| it == "json");
    // Of two with the same name and syntax, OpenTofu's is the later, and now comes first.
    files.reverse();
    let mut seen = HashSet::new();
    files.retain(|(path, stem)| seen.insert((stem.clone(), is_json(path))));
    files.reverse();
    Ok(files)
}

impl Module {
    fn read(cx: &Context, folder: &Path) -> Result<Self> {
        let is_override = |stem: &str| stem == "override" || stem.ends_with("_override");
        let mut files = configuration_files(folder)?;
        files.sort_by_key(|(_, stem)| is_override(stem));
        let mut module = Self {
            folder: folder.to_owned(),
            file_count: files.len(),
            ..Self::default()
        };
        for (path, stem) in files {
            file::check_time(cx)?;
            match file::read(cx, &path, true) {
                Ok(file) => {
                    for block in file.blocks {
                        module.add(block, is_override(&stem));
                    }
                }
                Err(unreadable) => module.unreadable.push(*unreadable),
            }
        }
        file::check_time(cx).map(|()| module)
    }

    fn add(&mut self, block: Block, is_override: bool) {
        let Some(kind) = KINDS.into_iter().find(|kind| *kind == &*block.kind) else {
            return self.add_settings(block);
        };
        let blocks = self.blocks.entry(kind).or_default();
        let first = *self
            .addresses
            .entry((kind, block.address()))
            .or_insert(blocks.len());
        match blocks.get_mut(first).filter(|_| is_override) {
            Some(base) => apply_override(Rc::make_mut(base), block),
            None => blocks.push(Rc::new(block)),
        }
    }

    fn add_settings(&mut self, block: Block) {
        if &*block.kind == "locals" {
            let locals = block.attributes.into_iter();
            self.locals.extend(locals.map(|it| (it.name.clone(), it)));
        } else if &*block.kind == "terraform" {
            self.keeps_state |= block.keys().any(|key| ["backend", "cloud"].contains(&key));
            let lists = (block.blocks.iter()).filter(|it| &*it.kind == "required_providers");
            for entry in lists.flat_map(|it| &it.attributes) {
                let expression = entry.expression();
                let text = |key| expression.member(key)?.text().map(str::to_owned);
                self.wants_aliases |= expression.member("configuration_aliases").is_some();
                let requirement = Requirement {
                    source: text("source").map(|it| it.to_lowercase()),
                    version: text("version").or(expression.text().map(str::to_owned)),
                };
                self.requirements.insert(entry.name.clone(), requirement);
            }
        }
    }

    pub(crate) fn all(&self, kind: &str) -> std::slice::Iter<'_, Rc<Block>> {
        self.blocks
            .get(kind)
            .map(|it| it.iter())
            .unwrap_or_default()
    }

    pub(crate) fn find(&self, kind: &'static str, address: &str) -> Option<&Rc<Block>> {
        self.all(kind)
            .nth(*self.addresses.get(&(kind, address.to_owned()))?)
    }

    /// Like `helm`, for a provider that this module may know under any name.
    pub(crate) fn provider_type<'a>(&'a self, address: &'a str) -> &'a str {
        let name = provider_name(address);
        let source = self
            .requirements
            .get(name)
            .and_then(|it| it.source.as_deref());
        source.and_then(|it| it.rsplit('/').next()).unwrap_or(name)
    }

    /// Like `helm.east`, with the provider's type in place of this module's name for it. Terraform
    /// matches resources and providers by this.
    pub(crate) fn typed_address(&self, address: &str) -> String {
        renamed(address, self.provider_type(address))
    }

    /// The reverse of [`Self::typed_address`].
    pub(crate) fn local_address(&self, typed: &str) -> String {
        let names = self.requirements.keys();
        let name = (names.filter(|it| self.provider_type(it) == provider_name(typed))).min();
        name.map_or_else(|| typed.to_owned(), |name| renamed(typed, name))
    }

    /// Each provider's type, with the versions that `required_providers` allows.
    pub(crate) fn version_constraints(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.requirements.iter())
            .filter_map(|(name, it)| Some((self.provider_type(name), it.version.as_deref()?)))
    }

    /// The folder that a module call names by a relative path.
    pub(crate) fn local_source(&self, call: &Block) -> Option<PathBuf> {
        let source = call.text("source")?.replace('\\', "/");
        (source.starts_with("./") || source.starts_with("../")).then(|| self.folder.join(source))
    }
}

/// A provider's address without its alias.
fn provider_name(address: &str) -> &str {
    address.split('.').next().unwrap_or_default()
}

fn renamed(address: &str, name: &str) -> String {
    address.replacen(provider_name(address), name, 1)
}

/// An override replaces each attribute, and all nested blocks of each kind, that it has.
fn apply_override(base: &mut Block, with: Block) {
    let replaced: HashSet<_> = with.keys().map(str::to_owned).collect();
    let attributes = std::mem::take(&mut base.attributes).into_iter();
    let attributes = attributes.filter(|it| !replaced.contains(&*it.name));
    base.attributes = attributes.chain(with.attributes).collect();
    let blocks = std::mem::take(&mut base.blocks).into_iter();
    let blocks = blocks.filter(|it| !replaced.contains(it.key()));
    base.blocks = blocks.chain(with.blocks).collect();
}
