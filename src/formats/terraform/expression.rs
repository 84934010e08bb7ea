//! What can be known of a value without evaluating it.

use serde_json::Value;

use super::Module;

impl Module {
    /// Follows a value that is nothing but the name of a local.
    pub(crate) fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        const LONGEST_CHAIN: usize = 16;
        let next = |value: &&'a Value| self.local(interpolated(value)?.strip_prefix("local.")?);
        std::iter::successors(Some(value), next)
            .take(LONGEST_CHAIN)
            .last()
            .unwrap_or(value)
    }

    /// A value that is known without evaluating anything.
    pub(crate) fn literal<'a>(&'a self, value: &'a Value) -> Option<&'a str> {
        self.resolve(value)
            .as_str()
            .filter(|text| !text.contains("${"))
    }

    /// Whether it is written so that it can be left out: a conditional, or an optional variable.
    pub(crate) fn may_be_empty(&self, value: &Value) -> bool {
        interpolated(self.resolve(value)).is_some_and(|text| {
            let is_optional = |name: &str| match self.find("variable", name) {
                Some(variable) => variable.body.get("default").is_some_and(is_empty),
                // An attribute of an object.
                None => name.contains(['.', '[']),
            };
            text.contains("null")
                || text.contains("\"\"")
                || text.strip_prefix("var.").is_some_and(is_optional)
        })
    }
}

pub(crate) fn is_empty(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn interpolated(value: &Value) -> Option<&str> {
    Some(
        value
            .as_str()?
            .strip_prefix("${")?
            .strip_suffix('}')?
            .trim(),
    )
}

/// The address in `provider = kubernetes.east`, which JSON writes as plain text.
/// OpenTofu may put an index after it.
pub(crate) fn reference(value: &Value) -> Option<&str> {
    interpolated(value).or(value.as_str())?.split('[').next()
}
