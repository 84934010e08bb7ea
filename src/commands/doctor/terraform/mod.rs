//! Which provider configuration each Kubernetes resource of a Terraform module gets.
//! Nothing is run, and nothing is sent.

mod provider;
mod rules;
mod suggest;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use kubecred_core::text::parse_json;
use kubecred_core::{Context, Error, Result};
use serde_json::Value;

use self::provider::{Kind, Provider};
use super::check::Check;
use crate::formats::json::{list_in, text_in};
use crate::formats::shell::note;
use crate::formats::terraform::{Block, Module, reference};
use crate::platforms::finding::Id;

const DEEPEST_CALL: usize = 32;

/// For each provider address, like `kubernetes.east`, its kind and the first thing that uses it.
type Needs = BTreeMap<String, (Kind, String)>;

struct Walk<'a> {
    cx: &'a Context<'a>,
    check: Check,
    /// Where `terraform init` put each remote module, by the names of the calls that lead to it.
    installed: HashMap<String, PathBuf>,
    /// What each folder needs from a caller that passes it these providers.
    seen: HashMap<(PathBuf, Vec<String>), Needs>,
}

pub(super) fn check(cx: &Context, folder: &Path) -> Result<Check> {
    let root = Module::read(cx, folder)?;
    if root.files == 0 {
        let message = format!("{} holds no .tf or .tf.json file", folder.display());
        return Err(Error::unusable(
            message,
            "name the folder that Terraform runs in",
        ));
    }
    let mut walk = Walk {
        cx,
        check: Check::of("terraform", &folder.display().to_string()),
        installed: installed_modules(cx, folder),
        seen: HashMap::new(),
    };
    let unmet = walk.visit(&root, folder, &[], &[]);
    let mut check = walk.check;
    if !unmet.is_empty() && is_a_child(cx, &root, folder) {
        check.step(
            "module",
            "this is a child module, which inherits its providers; check its caller too",
        );
        return Ok(check);
    }
    for (address, (kind, user)) in &unmet {
        rules::check(
            cx,
            &Provider::missing(&root, *kind, address),
            Some(user),
            &mut check,
        );
    }
    let is_like_a_library =
        root.all("provider").next().is_none() && root.all("variable").next().is_some();
    if !unmet.is_empty() && is_like_a_library && !is_a_root(&root, folder) {
        check.step(
            "module",
            "it has variables and no provider block, so it may be meant to be called",
        );
        check.soften(|id| id == Id::TerraformUnconfigured);
    }
    if check.steps.is_empty() {
        check.step(
            "provider",
            "no kubernetes, helm or kubectl provider is configured or used",
        );
    }
    Ok(check)
}

impl Walk<'_> {
    /// Checks a module's own providers, and returns those that it needs from its caller.
    fn visit(&mut self, module: &Module, folder: &Path, path: &[&str], given: &[String]) -> Needs {
        let mut needs = own_needs(module);
        for call in module.all("module") {
            let name = call.address();
            let passed = passed_by(call);
            for (inner, (kind, user)) in self.call(call, folder, &[path, &[&name]].concat()) {
                let outer = passed.get(&inner).unwrap_or(&inner);
                needs
                    .entry(outer.to_owned())
                    .or_insert((kind, format!("module.{name}.{user}")));
            }
        }
        let has_no_resources_yet = path.is_empty() && needs.is_empty();
        for provider in Provider::all_in(module) {
            // An empty block stands for what the caller passes in, but inherits nothing by itself.
            if provider.is_a_placeholder() && given.contains(&provider.address) {
                continue;
            }
            let user = needs.remove(&provider.address).map(|(_, user)| user);
            let first = has_no_resources_yet.then(|| "whatever uses it".to_owned());
            rules::check(self.cx, &provider, user.or(first).as_ref(), &mut self.check);
        }
        needs.retain(|_, (_, user)| !is_offline(user));
        needs
    }

    fn call(&mut self, call: &Block, caller: &Path, path: &[&str]) -> Needs {
        let folder =
            local_source(call, caller).or_else(|| self.installed.get(&path.join(".")).cloned());
        let real = folder
            .as_ref()
            .and_then(|folder| folder.canonicalize().ok());
        let Some((folder, real)) = folder.zip(real).filter(|_| path.len() <= DEEPEST_CALL) else {
            let name = path.join(".");
            self.check.step(
                "module",
                format_args!("{name} was not read; `terraform init` fetches a remote one"),
            );
            return Needs::new();
        };
        let key = (real, passed_by(call).into_keys().collect());
        if let Some(needs) = self.seen.get(&key) {
            return needs.clone();
        }
        // Noted first, so that a module which calls itself is read once.
        self.seen.insert(key.clone(), Needs::new());
        let needs = match Module::read(self.cx, &folder) {
            Ok(module) => self.visit(&module, &folder, path, &key.1),
            Err(error) => {
                let message = format!("the module {} was not checked: {error}", path.join("."));
                self.check
                    .warn(Id::SettingInvalid, message, [note(error.hint())]);
                Needs::new()
            }
        };
        self.seen.insert(key, needs.clone());
        needs
    }
}

/// For each address in the child, the caller's that it stands for.
fn passed_by(call: &Block) -> BTreeMap<String, String> {
    let pairs = call.body.get("providers").and_then(Value::as_object);
    (pairs.into_iter().flatten())
        .filter_map(|(inner, outer)| {
            Some((
                inner.trim_matches(['$', '{', '}']).to_owned(),
                reference(outer)?.to_owned(),
            ))
        })
        .collect()
}

/// Data sources that only render text, and so need no cluster.
fn is_offline(user: &str) -> bool {
    let offline = [
        "helm_template",
        "kubectl_file_documents",
        "kubectl_filename_list",
        "kubectl_path_documents",
    ];
    user.split('.').any(|part| offline.contains(&part))
}

fn own_needs(module: &Module) -> Needs {
    let mut needs = Needs::new();
    for block in ["resource", "data", "ephemeral"]
        .into_iter()
        .flat_map(|kind| module.all(kind))
    {
        let user = block.address();
        let implied = user.split(['_', '.']).next().unwrap_or_default();
        let address = block
            .body
            .get("provider")
            .and_then(reference)
            .unwrap_or(implied)
            .to_owned();
        if let Some(kind) = Kind::of(module, &address) {
            let first = needs.entry(address).or_insert((kind, user.clone()));
            if is_offline(&first.1) {
                first.1 = user;
            }
        }
    }
    needs
}

fn local_source(call: &Block, caller: &Path) -> Option<PathBuf> {
    let source = call.body.get("source")?.as_str()?;
    (source.starts_with("./") || source.starts_with("../"))
        .then(|| caller.join(source).components().collect())
}

fn installed_modules(cx: &Context, root: &Path) -> HashMap<String, PathBuf> {
    let text = cx.read_text(
        "the list of modules",
        &root.join(".terraform/modules/modules.json"),
    );
    let list: Value = parse_json(text.unwrap_or_default().as_bytes()).unwrap_or_default();
    list_in(&list, "Modules")
        .iter()
        .filter_map(|it| {
            Some((
                text_in(it, "Key")?.to_owned(),
                root.join(text_in(it, "Dir")?),
            ))
        })
        .collect()
}

fn is_a_root(module: &Module, folder: &Path) -> bool {
    let keeps_state = |block: &Block| {
        ["backend", "cloud"]
            .iter()
            .any(|key| block.body.contains_key(*key))
    };
    module.all("terraform").any(keeps_state)
        || Provider::all_in(module).any(|provider| !provider.is_a_placeholder())
        || folder.join("terraform.tfstate").exists()
}

/// Nothing marks a module as a child, so this goes by where it lies and who calls it.
fn is_a_child(cx: &Context, module: &Module, folder: &Path) -> bool {
    let Ok(real) = folder.canonicalize() else {
        return false;
    };
    if is_a_root(module, folder) {
        return false;
    }
    let wants_aliases = module
        .required_providers()
        .flatten()
        .any(|(_, provider)| provider.get("configuration_aliases").is_some());
    let calls_it = |caller: &Path| {
        Module::read(cx, caller).is_ok_and(|it| {
            let mut sources = it
                .all("module")
                .filter_map(|call| local_source(call, caller));
            sources.any(|source| source.canonicalize().is_ok_and(|source| source == real))
        })
    };
    wants_aliases
        || (real.ancestors().skip(1).take(3))
            .any(|above| above.ends_with("modules") || calls_it(above))
}
