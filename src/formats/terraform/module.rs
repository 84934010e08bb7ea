//! One folder of `.tf` and `.tf.json` files, all read into Terraform's JSON syntax.
//!
//! In it an expression is a string like `${var.name}`, and a repeated block is a list.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use kubecred_core::text::parse_json;
use kubecred_core::{Context, Error, Result};
use serde_json::{Map, Value};

use crate::formats::FILE_LIMIT;

/// Enough for the parser at the greatest depth, even in a debug build.
const PARSER_STACK: usize = 16 << 20;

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

pub(crate) struct Module {
    pub(crate) files: usize,
    blocks: Vec<Block>,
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
            blocks: Vec::new(),
        };
        for (is_override, file) in files {
            for block in blocks_in(&file, &parse(cx, &file)?) {
                module.add(block, is_override);
            }
        }
        Ok(module)
    }

    fn add(&mut self, block: Block, is_override: bool) {
        let is_its_base =
            |base: &&mut Block| base.kind == block.kind && base.address() == block.address();
        match is_override
            .then(|| self.blocks.iter_mut().rfind(is_its_base))
            .flatten()
        {
            Some(base) => base.body.extend(block.body),
            None => self.blocks.push(block),
        }
    }

    pub(crate) fn all(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    pub(crate) fn find(&self, kind: &str, address: &str) -> Option<&Block> {
        self.all(kind).find(|block| block.address() == address)
    }

    pub(crate) fn required_providers(&self) -> impl Iterator<Item = &Map<String, Value>> {
        let blocks = self.all("terraform");
        blocks
            .filter_map(|block| block.body.get("required_providers"))
            .flat_map(bodies)
    }

    pub(crate) fn local(&self, name: &str) -> Option<&Value> {
        self.all("locals")
            .rev()
            .find_map(|block| block.body.get(name))
    }
}

/// The block, or each of the blocks, that a key has.
pub(crate) fn bodies(value: &Value) -> impl Iterator<Item = &Map<String, Value>> {
    let list = value.as_array().into_iter().flatten();
    list.chain([value]).filter_map(Value::as_object)
}

fn blocks_in(file: &Path, root: &Value) -> Vec<Block> {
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
                        ([&labels[..], std::slice::from_ref(label)].concat(), value)
                    })
                })
                .collect();
        }
        blocks.extend(found.into_iter().flat_map(|(labels, value)| {
            bodies(value).map(move |body| Block {
                file: file.to_owned(),
                kind,
                labels: labels.clone(),
                body: body.clone(),
            })
        }));
    }
    blocks
}

/// The errors quote nothing, since these files may hold secrets.
fn parse(cx: &Context, file: &Path) -> Result<Value> {
    let text = cx.read_text_within("the Terraform file", file, FILE_LIMIT)?;
    let parsed = if file.extension().is_some_and(|it| it == "json") {
        parse_json(text.as_bytes())
    } else {
        parse_hcl(cx, text)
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
