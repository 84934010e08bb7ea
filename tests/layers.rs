//! The rules of docs/architecture.md about what may use what.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::fs;
use std::path::{Path, PathBuf};

/// From the top. A layer uses only those below it.
const LAYERS: [&str; 6] = [
    "cli",
    "commands",
    "platforms",
    "kubeconfig",
    "storage",
    "formats",
];
/// The crates under `providers/` that are no provider.
const SHARED: [&str; 2] = ["core", "oauth"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn children(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path];
    }
    children(&path).into_iter().flat_map(files_under).collect()
}

fn providers() -> Vec<String> {
    let name = |path: PathBuf| path.file_name().unwrap().to_str().unwrap().to_owned();
    let names = children(&root().join("providers")).into_iter().map(name);
    names.filter(|it| !SHARED.contains(&it.as_str())).collect()
}

/// The modules that `text` names through `crate::` or `super::`, as paths from the crate's root.
fn used_by<'a>(module: &[&'a str], text: &'a str) -> Vec<Vec<&'a str>> {
    let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let mut paths = Vec::new();
    for (at, _) in text
        .match_indices("crate::")
        .chain(text.match_indices("super::"))
    {
        let (before, rest) = text.split_at(at);
        if before.ends_with("::") {
            continue;
        }
        let (written, rest) = rest.split_at(rest.find(|c| !is_in_path(c)).unwrap_or(rest.len()));
        let mut path = module.to_vec();
        for name in written.split_terminator("::") {
            match name {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                _ => path.push(name),
            }
        }
        let group = rest.strip_prefix('{').and_then(|it| it.split(';').next());
        let names = group.unwrap_or_default().split([',', '}']);
        paths.extend(names.map(|name| {
            path.iter()
                .copied()
                .chain(name.trim().split("::"))
                .collect()
        }));
    }
    paths
}

/// What is wrong with `text` as the source of `module`, such as `["commands", "doctor"]`.
fn departures(module: &[&str], text: &str) -> Vec<String> {
    let rank = |path: &[&str]| LAYERS.iter().position(|layer| path.first() == Some(layer));
    let providers = providers();
    let is_apart = |path: &[&str]| match path {
        ["commands", name, ..] => !name.is_empty(),
        ["platforms", name, ..] => providers.iter().any(|it| it == name),
        _ => false,
    };
    let mut found = Vec::new();
    if rank(module).is_none() {
        found.push("is in no layer".to_owned());
    }
    for path in used_by(module, text) {
        let is_above = rank(&path).is_some_and(|it| Some(it) < rank(module));
        let is_beside = rank(&path) == rank(module)
            && module.len() > 1
            && is_apart(&path)
            && path.get(1) != module.get(1);
        if is_above || is_beside {
            found.push(format!("uses {}", path.join("::")));
        }
    }
    for name in &providers {
        if text.contains(&format!("kubecred_{name}")) && !module.starts_with(&["platforms", name]) {
            found.push(format!("names the crate of {name}"));
        }
    }
    found.extend(text.contains("downcast").then(|| "downcasts".to_owned()));
    found
}

#[test]
fn src_keeps_to_its_layers() {
    let src = root().join("src");
    for file in files_under(src.clone()) {
        let path = file.strip_prefix(&src).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap());
        let module: Vec<_> = names.filter(|name| *name != "mod").collect();
        if module != ["main"] && module != ["fuzz"] {
            let found = departures(&module, &fs::read_to_string(&file).unwrap());
            assert!(found.is_empty(), "{}: {found:?}", file.display());
        }
    }
}

#[test]
fn no_provider_depends_on_another() {
    for provider in children(&root().join("providers")) {
        let manifest = fs::read_to_string(provider.join("Cargo.toml")).unwrap();
        for other in providers().iter().filter(|it| !provider.ends_with(it)) {
            assert!(
                !manifest.contains(&format!("kubecred-{other}")),
                "{provider:?}"
            );
        }
    }
}

#[test]
fn each_kind_of_departure_is_noticed() {
    for (module, text) in [
        ("storage cache", "use crate::kubeconfig::File;"),
        ("storage cache", "use crate::{formats::output, kubeconfig};"),
        ("commands export", "use super::{convert::Plan, doctor};"),
        ("commands export argocd", "super::super::convert::undo()"),
        ("platforms aks pod", "use crate::platforms::eks::token;"),
        ("commands doctor", "use kubecred_eks::Region;"),
        ("commands doctor", "request.downcast_ref()"),
        ("helpers", ""),
    ] {
        let module: Vec<_> = module.split(' ').collect();
        assert!(!departures(&module, text).is_empty(), "{text}");
    }
}
