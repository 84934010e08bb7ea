//! Which provider configuration each Kubernetes resource gets, through all module calls.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use kubecred_core::Result;

use super::provider::{Kind, Provider, Versions};
use super::roots::{Role, has_a_cluster};
use super::rules::Rules;
use super::{ModuleId, Run, id_of};
use crate::commands::doctor::check::Check;
use crate::formats::location::Location;
use crate::formats::shell::note;
use crate::formats::terraform::{self, Block, Configuration, Module, Scope, Unread};
use crate::platforms::finding::{Finding, Id};

/// Data sources that only render text.
const OFFLINE: [&str; 4] = [
    "helm_template",
    "kubectl_file_documents",
    "kubectl_filename_list",
    "kubectl_path_documents",
];

/// For one root. Each may get findings, which take far more memory than the text that causes them.
const MOST_PROVIDERS: usize = 10_000;

/// Whether something needs a cluster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    No,
    Perhaps,
    Yes,
}

/// A resource that gets a provider.
pub(super) struct Consumer {
    kind: Kind,
    /// Like `module.app.helm_release.it`.
    pub(super) name: String,
    pub(super) need: Need,
    /// The resource, or the module call that leads to it.
    pub(super) block: Rc<Block>,
}

/// For each provider's typed address, like `kubernetes.east`, the first consumer with the greatest need.
#[derive(Default)]
struct Consumers(BTreeMap<String, Consumer>);

/// A module's Kubernetes resources, by their provider's typed address and kind.
type Resources = HashMap<(String, Kind), Vec<Rc<Block>>>;

pub(super) type ResourceIndex = RefCell<HashMap<ModuleId, Resources>>;

struct Walk<'a> {
    run: &'a Run<'a>,
    check: Check,
    versions: Versions,
    visited: HashSet<ModuleId>,
    provider_count: usize,
}

pub(super) fn check(run: &Run, root: &Rc<Module>, subject: &Path) -> Result<Check> {
    let configuration = Configuration::new(run.modules, root);
    let mut walk = Walk {
        run,
        check: Check::of("terraform", &subject.display().to_string()),
        versions: Versions::default(),
        visited: HashSet::new(),
        provider_count: 0,
    };
    for (name, version) in configuration.locked_versions() {
        walk.versions.add(&name, &version);
    }
    walk.check_root(&configuration.root())?;
    let mut check = walk.check;
    let mut seen = HashSet::new();
    check.steps.retain(|step| seen.insert(step.detail.clone()));
    if check.steps.is_empty() {
        check.step(
            "provider",
            "no kubernetes, helm or kubectl provider is configured or used",
        );
    }
    Ok(check)
}

impl Walk<'_> {
    fn check_root(&mut self, scope: &Scope) -> Result<()> {
        let root = scope.module();
        let (mut unmet, providers) = self.visit(scope, &HashSet::new())?;
        unmet.0.retain(|_, consumer| consumer.need != Need::No);
        self.provider_count += unmet.0.len();
        if self.provider_count > MOST_PROVIDERS {
            self.check.location = Some(Location::new(&root.folder, 1));
            self.check.error(
                Id::TerraformUnreadable,
                "this root has more provider configurations than the limit of 10,000, so not all were checked",
                [note("split it into several root modules")],
            );
            return Ok(());
        }
        // The provider block may be in a file that was not read.
        if unmet.0.is_empty() || !root.unreadable.is_empty() {
            return Ok(());
        }
        let role = self.run.roots.role_of(root);
        // Whoever names a folder says that Terraform runs there. A search can only guess.
        let at_most = match (role, self.run.is_recursive) {
            (Role::Root, true) if self.run.roots.has_seen_terragrunt() => Need::Perhaps,
            (Role::Root, _) | (Role::Unmarked, false) => Need::Yes,
            (Role::Unmarked, true) if has_a_cluster(root) => Need::Perhaps,
            (Role::ProbablyChild, false) => Need::Perhaps,
            (Role::Unmarked | Role::ProbablyChild, true) | (Role::Child, _) => Need::No,
        };
        let doubt = match role {
            Role::Child => {
                "this is a child module, which inherits its providers; check its caller too"
            }
            _ => "it may be meant to be called, or to get its provider block from elsewhere",
        };
        if at_most != Need::Yes {
            self.check.step("module", doubt);
        }
        if at_most == Need::No {
            return Ok(());
        }
        let models = Provider::models(&providers);
        for (address, consumer) in &unmet.0 {
            let provider = Provider::new(scope, consumer.kind, &root.local_address(address), None);
            let need = consumer.need.min(at_most);
            self.rules(&provider).check(Some(consumer), need, &models);
        }
        Ok(())
    }

    fn rules<'r>(&'r mut self, provider: &'r Provider<'r>) -> Rules<'r> {
        Rules {
            run: self.run,
            provider,
            versions: &self.versions,
            check: &mut self.check,
        }
    }

    /// Checks a module's own providers. Returns what it needs from its caller, and those providers.
    fn visit<'s>(
        &mut self,
        scope: &Scope<'s>,
        given: &HashSet<&str>,
    ) -> Result<(Consumers, Vec<Provider<'s>>)> {
        terraform::check_time(self.run.cx)?;
        let module = scope.module();
        if self.visited.insert(id_of(module)) {
            self.note_once(module);
        }
        self.provider_count += module.all("provider").len();
        if self.provider_count > MOST_PROVIDERS {
            return Ok((Consumers::default(), Vec::new()));
        }
        let mut consumers = self.own_consumers(scope);
        for call in module.all("module") {
            self.follow(scope, call, &mut consumers)?;
        }
        let unused = self.need_without_a_consumer(scope, &consumers);
        let providers: Vec<_> = Provider::all_in(scope).collect();
        let models = Provider::models(&providers);
        let at_most = self.greatest_need(scope, &providers);
        for provider in &providers {
            terraform::check_time(self.run.cx)?;
            let address = module.typed_address(&provider.address);
            // An empty block stands for what the caller passes in, but inherits nothing by itself.
            if provider.is_a_placeholder() && given.contains(&*address) {
                continue;
            }
            let consumer = consumers.0.remove(&address);
            let need = consumer.as_ref().map_or(unused, |it| it.need).min(at_most);
            self.rules(provider).check(consumer.as_ref(), need, &models);
        }
        Ok((consumers, providers))
    }

    /// For a provider block that no resource is seen to use.
    fn need_without_a_consumer(&self, scope: &Scope, consumers: &Consumers) -> Need {
        let calls_no_module = scope.module().all("module").len() == 0;
        match self.run.is_recursive {
            true if calls_no_module => Need::No,
            // A root with nothing but providers, which someone asks about, is about to get resources.
            false if scope.is_the_root() && consumers.0.is_empty() => Need::Yes,
            _ => Need::Perhaps,
        }
    }

    /// A block without an address is how a root asks for its pod's account or for `KUBE_*`, and a
    /// search cannot know where each root runs. Only a sign of another cluster speaks against that.
    fn greatest_need(&self, scope: &Scope, providers: &[Provider]) -> Need {
        let is_found_by_a_search = scope.is_the_root() && self.run.is_recursive;
        if is_found_by_a_search
            && !providers.iter().any(Provider::has_an_address)
            && !has_a_cluster(scope.module())
        {
            return Need::Perhaps;
        }
        Need::Yes
    }

    /// What does not depend on the call.
    fn note_once(&mut self, module: &Module) {
        for file in &module.unreadable {
            let finding = Finding::error(
                Id::TerraformUnreadable,
                &file.error,
                [note(file.error.hint())],
            );
            self.check.add([finding.at(Some(file.location.clone()))]);
        }
        let in_blocks = (module.all("provider"))
            .filter_map(|it| Some((module.provider_type(it.label()), it.text("version")?)));
        for (name, constraint) in module.version_constraints().chain(in_blocks) {
            self.versions.add(name, constraint);
        }
    }

    fn own_consumers(&self, scope: &Scope) -> Consumers {
        let module = scope.module();
        let mut index = self.run.resources.borrow_mut();
        let resources = (index.entry(id_of(module))).or_insert_with(|| resources_of(module));
        let mut consumers = Consumers::default();
        for ((address, kind), blocks) in resources {
            for block in blocks {
                let is_offline = OFFLINE.contains(&block.label());
                let need = if is_offline {
                    Need::No
                } else {
                    Need::of(scope, block)
                };
                let consumer = Consumer {
                    kind: *kind,
                    name: block.address(),
                    need,
                    block: Rc::clone(block),
                };
                consumers.add(address.clone(), consumer);
                // A large module may be called from every root.
                if need == Need::Yes {
                    break;
                }
            }
        }
        consumers
    }

    fn follow(&mut self, scope: &Scope, call: &Rc<Block>, consumers: &mut Consumers) -> Result<()> {
        let child = match scope.child(call) {
            Ok(child) => child,
            Err(unread) => return self.note_unread(&scope.path_of(call), call, &unread),
        };
        let typed = |(inner, outer): (String, String)| {
            let inner = child.module().typed_address(&inner);
            (inner, scope.module().typed_address(&outer))
        };
        let passed: HashMap<_, _> = call.passed_providers().into_iter().map(typed).collect();
        let (inner, _) = self.visit(&child, &passed.keys().map(String::as_str).collect())?;
        for (address, consumer) in inner.0 {
            let consumer = Consumer {
                kind: consumer.kind,
                name: format!("module.{}.{}", call.label(), consumer.name),
                need: consumer.need.min(Need::of(scope, call)),
                block: Rc::clone(call),
            };
            consumers.add(passed.get(&address).cloned().unwrap_or(address), consumer);
        }
        Ok(())
    }

    fn note_unread(&mut self, path: &str, call: &Block, unread: &Unread) -> Result<()> {
        terraform::check_time(self.run.cx)?;
        match unread {
            Unread::NotInstalled => {
                let detail =
                    format_args!("{path} was not read; `terraform init` fetches a remote one");
                self.check.step("module", detail);
            }
            Unread::Endless => {
                let detail = format_args!(
                    "{} was not read: it calls itself, or is past the limits on calls",
                    call.label()
                );
                self.check.step("module", detail);
            }
            Unread::Failed(error) => {
                let detail = format_args!("{path} was not read: {error}");
                self.check.step("module", detail);
            }
        }
        Ok(())
    }
}

fn resources_of(module: &Module) -> Resources {
    let mut resources = Resources::new();
    for block in ["resource", "data", "ephemeral"]
        .iter()
        .flat_map(|it| module.all(it))
    {
        let address = block.provider();
        if let Some(kind) = Kind::of(module, &address) {
            let key = (module.typed_address(&address), kind);
            resources.entry(key).or_default().push(Rc::clone(block));
        }
    }
    resources
}

impl Need {
    fn of(scope: &Scope, block: &Block) -> Self {
        match scope.has_instances(block) {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::Perhaps,
        }
    }
}

impl Consumers {
    fn add(&mut self, address: String, consumer: Consumer) {
        if self
            .0
            .get(&address)
            .is_none_or(|it| it.need < consumer.need)
        {
            self.0.insert(address, consumer);
        }
    }
}
