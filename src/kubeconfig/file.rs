//! One kubeconfig file, kept byte for byte.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_core::text::Encoding;
use kubecred_core::{Context, Error, Result};

use crate::formats::FILE_LIMIT;
use crate::formats::yaml::{self, Node};

pub(crate) struct File {
    /// As it was named, which is what relative paths in it start from.
    pub(crate) path: PathBuf,
    /// With links followed.
    pub(super) real_path: PathBuf,
    pub(super) text: String,
    pub(super) root: Rc<Node>,
    encoding: Encoding,
}

impl File {
    pub(super) fn read(cx: &Context, path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = cx.read_bytes_if_present("the kubeconfig", path, FILE_LIMIT)? else {
            return Ok(None);
        };
        let not_text = || {
            Error::unusable(
                format!("{} is not UTF-8 or UTF-16 text", path.display()),
                "save it as UTF-8",
            )
        };
        let (text, encoding) = Encoding::detect(bytes).ok_or_else(not_text)?;
        Ok(Some(Self {
            path: path.to_owned(),
            real_path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()),
            root: parse(path, &text)?,
            text,
            encoding,
        }))
    }

    /// The same file with another text, not yet written.
    pub(super) fn with_text(&self, text: String) -> Result<Self> {
        Ok(Self {
            path: self.path.clone(),
            real_path: self.real_path.clone(),
            root: parse(&self.path, &text)?,
            text,
            encoding: self.encoding,
        })
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.text)
    }

    /// In the file's order.
    pub(crate) fn user_names(&self) -> Result<Vec<String>> {
        Ok(self
            .named("user")?
            .into_iter()
            .map(|(name, _)| name)
            .collect())
    }

    /// Each `user`, `cluster` or `context` with its name, in the file's order.
    pub(super) fn named(&self, kind: &str) -> Result<Vec<(String, Rc<Node>)>> {
        let mut names = HashSet::new();
        let mut found = Vec::new();
        for item in self
            .root
            .get(&format!("{kind}s"))
            .map(|list| list.items())
            .unwrap_or_default()
        {
            let name = item
                .get("name")
                .and_then(|name| name.text())
                .unwrap_or_default();
            if !names.insert(name) {
                let message = format!("{} has two {kind}s named {name:?}", self.path.display());
                return Err(Error::unusable(
                    message,
                    "remove one; kubectl cannot read the file either",
                ));
            }
            found.extend(
                item.get(kind)
                    .map(|node| (name.to_owned(), Rc::clone(node))),
            );
        }
        Ok(found)
    }
}

fn parse(path: &Path, text: &str) -> Result<Rc<Node>> {
    let unusable = |problem| {
        Error::unusable(
            format!("{} does not parse at {problem}", path.display()),
            "correct it; nothing was changed",
        )
    };
    let root = yaml::parse(text).map_err(unusable)?;
    let is_other_text = root.text().is_some() && !root.to_json().is_null();
    if is_other_text || !root.items().is_empty() {
        return Err(unusable(
            "line 1, column 1: it is not a kubeconfig".to_owned(),
        ));
    }
    Ok(root)
}
