//! One kubeconfig file, kept byte for byte.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_core::text::Encoding;
use kubecred_core::{CONFIGURATION_LIMIT, Context, Error, Result};

use crate::formats::yaml::{self, Node};

pub(crate) struct File {
    /// As it was named, which is what relative paths in it start from.
    pub(crate) path: PathBuf,
    /// With links followed.
    pub(crate) real_path: PathBuf,
    pub(crate) text: String,
    pub(crate) root: Rc<Node>,
    encoding: Encoding,
}

impl File {
    pub(crate) fn read(cx: &Context, path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = cx.read_bytes_if_present("the kubeconfig", path, CONFIGURATION_LIMIT)?
        else {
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
    pub(crate) fn with_text(&self, text: String) -> Result<Self> {
        Ok(Self {
            path: self.path.clone(),
            real_path: self.real_path.clone(),
            root: parse(&self.path, &text)?,
            text,
            encoding: self.encoding,
        })
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.text)
    }

    /// Each `user`, `cluster` or `context` with its name, in the file's order.
    pub(crate) fn named(&self, kind: &str) -> Result<Vec<(String, Rc<Node>)>> {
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

    /// Replaces the file that links lead to in one step, with its mode and owner.
    pub(crate) fn replace_with(&self, bytes: &[u8]) -> Result<()> {
        let write = || {
            let before = fs::metadata(&self.real_path)?;
            let mut file =
                tempfile::NamedTempFile::new_in(self.real_path.parent().unwrap_or(Path::new(".")))?;
            file.write_all(bytes)?;
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root can give a file away, and only root needs to.
                let _ = fchown(file.as_file(), Some(before.uid()), Some(before.gid()));
            }
            file.as_file().set_permissions(before.permissions())?;
            file.as_file().sync_all()?;
            file.persist(&self.real_path)?;
            Ok::<_, io::Error>(())
        };
        write().map_err(|error| {
            Error::unusable(
                format!("cannot write {}: {}", self.path.display(), error.kind()),
                "check that this user may write to its directory",
            )
        })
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
