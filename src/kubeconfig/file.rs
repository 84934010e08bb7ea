//! One kubeconfig file, kept byte for byte.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_core::text::Encoding;
use kubecred_core::{Context, Error, Result};

use crate::formats::FILE_LIMIT;
use crate::formats::yaml::{self, Node};

/// Changing a user takes several copies of it. A real one has about 50 keys and values.
const LARGEST_USER: usize = 10_000;

pub(crate) struct File {
    /// As it was named, which is what relative paths in it start from.
    pub(crate) path: PathBuf,
    /// With links followed.
    pub(super) real_path: PathBuf,
    pub(super) text: String,
    pub(super) root: Rc<Node>,
    encoding: Encoding,
    pub(super) has_unread_text: OnceCell<bool>,
}

impl File {
    pub(super) fn read(cx: &Context, path: &Path) -> Result<Option<Self>> {
        let bytes = cx.read_bytes_if_present("the kubeconfig", path, FILE_LIMIT)?;
        bytes.map(|bytes| Self::decode(path, bytes)).transpose()
    }

    pub(super) fn decode(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let not_text = || {
            Error::unusable(
                format!("{} is not UTF-8 or UTF-16 text", path.display()),
                "save it as UTF-8",
            )
        };
        let (text, encoding) = Encoding::detect(bytes).ok_or_else(not_text)?;
        Ok(Self {
            path: path.to_owned(),
            real_path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()),
            root: parse(path, &text)?,
            text,
            encoding,
            has_unread_text: OnceCell::new(),
        })
    }

    /// The same file with another text, not yet written.
    pub(super) fn with_text(&self, text: String) -> Result<Self> {
        // A file's nodes take several times the memory of its text.
        let root = if text == self.text {
            Rc::clone(&self.root)
        } else {
            parse(&self.path, &text)?
        };
        Ok(Self {
            path: self.path.clone(),
            real_path: self.real_path.clone(),
            root,
            text,
            encoding: self.encoding,
            has_unread_text: OnceCell::new(),
        })
    }

    pub(super) fn source(&self, node: &Node) -> &str {
        self.text.get(node.span.clone()).unwrap_or_default()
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
        let items = self.items(kind)?.into_iter();
        Ok(items
            .filter_map(|(name, item)| Some((name.to_owned(), Rc::clone(item.get(kind)?))))
            .collect())
    }

    /// As [`Self::named`], but the whole items of the list.
    pub(super) fn items(&self, kind: &str) -> Result<Vec<(&str, &Node)>> {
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
            found.push((name, &**item));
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
    let users = root.get("users").map(|it| it.items()).unwrap_or_default();
    if users.iter().any(|user| user.count() > LARGEST_USER) {
        let message = format!(
            "{} has a user with more values than the limit of 10,000",
            path.display()
        );
        return Err(Error::unusable(
            message,
            "check that the path names the right file",
        ));
    }
    Ok(root)
}
