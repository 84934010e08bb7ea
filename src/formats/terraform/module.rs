//! One folder of `.tf` and `.tf.json` files, all read into Terraform's JSON syntax.
//!
//! In it an expression is a string like `${var.name}`, and a repeated block is a list.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use kubecred_core::text::parse_json;
use kubecred_core::{Context, Error, Result, Size};
use serde_json::{Map, Value};

use crate::formats::FILE_LIMIT;

/// Enough for the parser at the greatest depth, even in a debug build.
const PARSER_STACK: usize = 16 << 20;
/// The parser needs up to 300 times the memory of its text.
const HCL_LIMIT: u64 = 2 << 20;
/// Checks compare each `provider` and `terraform` block with the others.
const MOST_PROVIDERS: usize = 1000;

/// A top-level block, like `data "TYPE" "NAME" { ... }`.
pub(crate) struct Block {
    pub(crate) file: PathBuf,
    kind: &'static str,
    pub(crate) labels: Vec<String>,
    pub(crate) body: Map<String, Value>,
}

impl Block {
    /// Its labels and any alias, like `kubernetes.east`.
    pub(crate) fn address(&self) -> String {
        let alias = self
            .body
            .get("alias")
            .and_then(Value::as_str)
            .filter(|_| self.kind == "provider");
        let parts: Vec<_> = self
            .labels
            .iter()
            .map(String::as_str)
            .chain(alias)
            .collect();
        parts.join(".")
    }
}

#[derive(Default)]
pub(crate) struct Module {
    pub(crate) files: usize,
    /// By kind.
    blocks: HashMap<&'static str, Vec<Block>>,
    /// By kind and address, where in `blocks` the first such block is.
    addresses: HashMap<(&'static str, String), usize>,
    locals: Map<String, Value>,
    size: Size,
}

impl Module {
    pub(crate) fn read(cx: &Context, folder: &Path) -> Result<Self> {
        let listing = fs::read_dir(folder).map_err(|error| {
            let message = format!("the folder {} cannot be read: {error}", folder.display());
            Error::unusable(message, "name the folder that Terraform runs in")
        })?;
        let mut files: Vec<_> = (listing.flatten())
            .filter_map(|file| {
                let name = file.file_name().into_string().ok()?;
                let stem = name.strip_suffix(".tf").or(name.strip_suffix(".tf.json"))?;
                let is_override = stem == "override" || stem.ends_with("_override");
                (!name.starts_with('.') && !file.path().is_dir())
                    .then(|| (is_override, file.path()))
            })
            .collect();
        files.sort();
        let mut module = Self {
            files: files.len(),
            ..Self::default()
        };
        for (is_override, file) in files {
            let added = module.add_file(&file, &parse(cx, &file)?, is_override);
            added.map_err(|why| {
                let message = format!("the folder {} is too large: {why}", folder.display());
                Error::unusable(
                    message,
                    "check a copy that has only the files with providers",
                )
            })?;
        }
        Ok(module)
    }

    fn add_file(
        &mut self,
        file: &Path,
        root: &Value,
        is_override: bool,
    ) -> Result<(), &'static str> {
        self.size += Size::of(root);
        self.size.check()?;
        for (kind, labels, body) in blocks_in(root) {
            // In JSON, any number of blocks can stand under one label.
            self.size.bytes += labels.iter().map(|label| label.len()).sum::<usize>();
            self.size.check()?;
            let block = Block {
                file: file.to_owned(),
                kind,
                labels: labels.into_iter().map(str::to_owned).collect(),
                body: body.clone(),
            };
            self.add(block, is_override);
        }
        if self.all("provider").len() + self.all("terraform").len() > MOST_PROVIDERS {
            return Err("it has more provider and terraform blocks than the limit of 1,000");
        }
        Ok(())
    }

    fn add(&mut self, block: Block, is_override: bool) {
        if block.kind == "locals" {
            return self.locals.extend(block.body);
        }
        let blocks = self.blocks.entry(block.kind).or_default();
        let first = self.addresses.entry((block.kind, block.address()));
        let first = *first.or_insert(blocks.len());
        // A module may have many `terraform` blocks, and an override must come after them all.
        let base = if block.labels.is_empty() {
            blocks.last_mut()
        } else {
            blocks.get_mut(first)
        };
        match base.filter(|_| is_override) {
            Some(base) => base.body.extend(block.body),
            None => blocks.push(block),
        }
    }

    pub(crate) fn all(&self, kind: &str) -> std::slice::Iter<'_, Block> {
        self.blocks
            .get(kind)
            .map(|it| it.iter())
            .unwrap_or_default()
    }

    pub(crate) fn find(&self, kind: &'static str, address: &str) -> Option<&Block> {
        self.all(kind)
            .nth(*self.addresses.get(&(kind, address.to_owned()))?)
    }

    pub(crate) fn required_providers(&self) -> impl Iterator<Item = &Map<String, Value>> {
        let blocks = self.all("terraform");
        blocks
            .filter_map(|block| block.body.get("required_providers"))
            .flat_map(bodies)
    }

    pub(crate) fn local(&self, name: &str) -> Option<&Value> {
        self.locals.get(name)
    }
}

/// The block, or each of the blocks, that a key has.
pub(crate) fn bodies(value: &Value) -> impl Iterator<Item = &Map<String, Value>> {
    let list = value.as_array().into_iter().flatten();
    list.chain([value]).filter_map(Value::as_object)
}

/// Each block's kind, labels and body.
fn blocks_in(root: &Value) -> Vec<(&'static str, Vec<&str>, &Map<String, Value>)> {
    const LABELS: [(&str, usize); 8] = [
        ("data", 2),
        ("ephemeral", 2),
        ("locals", 0),
        ("module", 1),
        ("provider", 1),
        ("resource", 2),
        ("terraform", 0),
        ("variable", 1),
    ];
    let mut blocks = Vec::new();
    for (kind, label_count) in LABELS {
        let mut found: Vec<_> = bodies(root)
            .filter_map(|it| Some((Vec::new(), it.get(kind)?)))
            .collect();
        for _ in 0..label_count {
            found = (found.into_iter())
                .flat_map(|(labels, value)| {
                    let inner = bodies(value).flatten();
                    inner.map(move |(label, value)| {
                        ([&labels[..], &[label.as_str()]].concat(), value)
                    })
                })
                .collect();
        }
        blocks.extend(found.into_iter().flat_map(|(labels, value)| {
            bodies(value).map(move |body| (kind, labels.clone(), body))
        }));
    }
    blocks
}

/// The errors quote nothing, since these files may hold secrets.
fn parse(cx: &Context, file: &Path) -> Result<Value> {
    let read = |limit| cx.read_text_within("the Terraform file", file, limit);
    let parsed = if file.extension().is_some_and(|it| it == "json") {
        parse_json(read(FILE_LIMIT)?.as_bytes())
    } else {
        parse_hcl(cx, read(HCL_LIMIT)?)
    };
    parsed.map_err(|why| {
        let message = format!("{} does not parse: {why}", file.display());
        Error::unusable(message, "`terraform validate` says more")
    })
}

fn parse_hcl(cx: &Context, text: String) -> Result<Value, String> {
    let (sender, receiver) = mpsc::channel();
    let parse = move || {
        let parsed = hcl::parse(&text).map_err(|error| match error {
            hcl::Error::Parse(error) => {
                let (line, column) = (error.location().line(), error.location().column());
                format!("{} (line {line}, column {column})", error.message())
            }
            _ => "it is not valid HCL".to_owned(),
        });
        // On the way through `hcl::Value`, keys that are numbers become text.
        let json = parsed.map(|body| serde_json::to_value(hcl::Value::from(body)));
        let _ =
            sender.send(json.and_then(|json| json.map_err(|_| "it has no JSON form".to_owned())));
    };
    let thread = thread::Builder::new().stack_size(PARSER_STACK).spawn(parse);
    thread.map_err(|error| format!("no thread could be started: {error}"))?;
    let outcome = receiver.recv_timeout(cx.deadline.remaining());
    outcome.map_err(|_| "time ran out".to_owned())?
}
