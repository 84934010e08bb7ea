//! `--from`: the resource or data source that gives a cluster's address and CA.

use std::str::FromStr;

use kubecred_core::{Error, Result};

use crate::platforms::terraform::{ClusterResource, Resources};
use crate::platforms::{self, Platform};

/// Like `data.aws_eks_cluster.this[0]`. It is safe to write into HCL.
#[derive(Clone)]
pub(super) struct ResourceAddress {
    text: String,
    resource: &'static ClusterResource,
}

impl FromStr for ResourceAddress {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = || platforms::ALL.iter().flat_map(|it| clusters_of(*it));
        let refuse = |problem: &str| {
            let hint = format!(
                "write TYPE.NAME or data.TYPE.NAME, where TYPE is {}",
                kinds(known())
            );
            Error::usage(format!("--from {problem}"), hint)
        };
        if text.starts_with("module.") {
            return Err(refuse(
                "names a module, whose resources cannot be referred to from outside it",
            ));
        }
        let (path, index) = text.split_at(text.find('[').unwrap_or(text.len()));
        let (kind, _) = (path.strip_prefix("data.").unwrap_or(path).split_once('.'))
            .filter(|(_, name)| is_a_name(name) && is_an_index(index))
            .ok_or_else(|| refuse("is not the address of a resource"))?;
        let resource = known().find(|it| it.kind == kind);
        Ok(Self {
            text: text.to_owned(),
            resource: resource.ok_or_else(|| refuse("is not the address of a cluster"))?,
        })
    }
}

impl ResourceAddress {
    /// The expression for the host of a context at `server`, whose tokens come from `platform`.
    pub(super) fn host(&self, platform: &dyn Platform, server: &str) -> Result<String> {
        let ClusterResource { kind, host, .. } = self.resource;
        // A platform with no clusters of its own signs in to anybody's.
        let own = clusters_of(platform);
        if !own.is_empty() && own.iter().all(|it| it.kind != *kind) {
            return Err(Error::usage(
                format!(
                    "--from has the type {kind}, but this context's tokens are for {}",
                    platform.name()
                ),
                format!(
                    "give the type {}, or choose another context",
                    kinds(own.iter())
                ),
            ));
        }
        host(&self.text, server).ok_or_else(|| {
            let message = format!("{kind} does not give an address like this context's");
            Error::usage(message, "leave --from out")
        })
    }

    pub(super) fn authority(&self) -> Option<String> {
        Some(format!(
            "base64decode({}.{})",
            self.text, self.resource.authority?
        ))
    }
}

fn clusters_of(platform: &dyn Platform) -> &'static [ClusterResource] {
    platform.terraform().map_or(&[], Resources::clusters)
}

fn kinds<'a>(resources: impl Iterator<Item = &'a ClusterResource>) -> String {
    resources.map(|it| it.kind).collect::<Vec<_>>().join(" or ")
}

pub(super) fn is_a_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// Nothing, `[0]` or `["key"]`.
fn is_an_index(text: &str) -> bool {
    let Some(inner) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) else {
        return text.is_empty();
    };
    match inner.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(key) => !key.contains(|c: char| c.is_control() || "\"\\{".contains(c)),
        None => !inner.is_empty() && inner.bytes().all(|it| it.is_ascii_digit()),
    }
}
