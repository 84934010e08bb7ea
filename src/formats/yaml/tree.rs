//! A document's nodes: where each stands in the text, and what it means to kubectl.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::{Map, Value};

pub(crate) struct Node {
    /// In bytes, with its anchor and tag.
    pub(crate) span: Range<usize>,
    pub(super) kind: Kind,
    pub(super) anchor: Option<Box<Anchor>>,
    /// Whether there is an anchor or an alias anywhere in it.
    pub(crate) has_links: bool,
    /// Whether it holds an entry that is not written as `key: value`, or an item that is left out.
    /// Where those start and end is not certain enough to change what is around them.
    pub(crate) is_irregular: bool,
}

pub(super) struct Anchor {
    /// Of `&name`.
    pub(super) span: Range<usize>,
    pub(super) aliases: Cell<usize>,
}

pub(super) enum Kind {
    Scalar {
        text: Box<str>,
        /// Whether its text decides its type, as it does without quotes or a tag.
        is_plain: bool,
        is_block: bool,
    },
    Sequence {
        items: Box<[Rc<Node>]>,
        is_flow: bool,
    },
    /// Keys and values take turns.
    Mapping {
        items: Box<[Rc<Node>]>,
        is_flow: bool,
    },
    Alias(Rc<Node>),
}

impl Node {
    /// Itself, or what it is an alias of.
    pub(super) fn resolved(&self) -> &Self {
        match &self.kind {
            Kind::Alias(target) => target,
            _ => self,
        }
    }

    pub(super) fn is_alias(&self) -> bool {
        matches!(self.kind, Kind::Alias(_))
    }

    pub(super) fn is_mapping(&self) -> bool {
        matches!(self.resolved().kind, Kind::Mapping { .. })
    }

    pub(super) fn is_merge_key(&self) -> bool {
        matches!(&self.kind, Kind::Scalar { text, is_plain: true, .. } if &**text == "<<")
    }

    pub(crate) fn is_flow(&self) -> bool {
        matches!(
            self.kind,
            Kind::Sequence { is_flow: true, .. } | Kind::Mapping { is_flow: true, .. }
        )
    }

    /// Whether a change to the lines after it could become a part of its last value.
    pub(super) fn ends_in_a_block_scalar(&self) -> bool {
        match &self.kind {
            Kind::Scalar { is_block, .. } => *is_block,
            Kind::Sequence { items, .. } | Kind::Mapping { items, .. } => {
                items.last().is_some_and(|it| it.ends_in_a_block_scalar())
            }
            Kind::Alias(_) => false,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.resolved().kind {
            Kind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub(crate) fn items(&self) -> &[Rc<Self>] {
        match &self.resolved().kind {
            Kind::Sequence { items, .. } => items,
            _ => &[],
        }
    }

    /// As they are written, with merge keys and repeated keys.
    pub(super) fn entries(&self) -> &[[Rc<Self>; 2]] {
        match &self.resolved().kind {
            Kind::Mapping { items, .. } => items.as_chunks().0,
            _ => &[],
        }
    }

    /// A repeated key is there each time.
    pub(crate) fn written_keys(&self) -> impl Iterator<Item = &str> {
        self.entries().iter().filter_map(|[key, _]| key.text())
    }

    /// The mappings that a merge key with this value brings in, the winning ones first.
    pub(super) fn merged(self: &Rc<Self>) -> &[Rc<Self>] {
        match &self.kind {
            Kind::Sequence { items, .. } => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// kubectl applies a mapping's entries in order, so the last one to set a key wins. Unlike in
    /// the YAML specification, that holds for `<<` too: it overrides the keys above it.
    pub(crate) fn get(&self, wanted: &str) -> Option<&Rc<Self>> {
        self.entries().iter().rev().find_map(|[key, value]| {
            if key.is_merge_key() {
                value.merged().iter().find_map(|it| it.get(wanted))
            } else {
                (key.text() == Some(wanted)).then_some(value)
            }
        })
    }

    /// Each key, with what [`Self::get`] finds for it.
    pub(crate) fn fields(&self) -> BTreeMap<&str, &Self> {
        let mut fields = BTreeMap::new();
        self.for_each_field(&mut |key, value| {
            fields.insert(key, value);
        });
        fields
    }

    /// Of several values for one key, the one that counts comes last.
    fn for_each_field<'a>(&'a self, visit: &mut dyn FnMut(&'a str, &'a Self)) {
        for [key, value] in self.entries() {
            if key.is_merge_key() {
                (value.merged().iter().rev()).for_each(|it| it.for_each_field(visit));
            } else if let Some(name) = key.text() {
                visit(name, value);
            }
        }
    }

    /// How many keys and values it has, with aliases expanded.
    pub(crate) fn count(&self) -> usize {
        match &self.resolved().kind {
            Kind::Sequence { items, .. } | Kind::Mapping { items, .. } => {
                1 + items.iter().map(|it| it.count()).sum::<usize>()
            }
            _ => 1,
        }
    }

    /// Its meaning. Numbers stay text, as everything that is read here wants them.
    pub(crate) fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Scalar { text, is_plain, .. } => match &**text {
                "" | "~" | "null" | "Null" | "NULL" if *is_plain => Value::Null,
                "true" | "True" | "TRUE" if *is_plain => true.into(),
                "false" | "False" | "FALSE" if *is_plain => false.into(),
                text => text.into(),
            },
            Kind::Sequence { items, .. } => items.iter().map(|item| item.to_json()).collect(),
            Kind::Mapping { .. } => {
                let mut map = Map::new();
                self.for_each_field(&mut |key, it| drop(map.insert(key.to_owned(), it.to_json())));
                map.into()
            }
            Kind::Alias(target) => target.to_json(),
        }
    }

    /// Whether this is its meaning. To kubectl, a key that is null is a key that is missing.
    pub(crate) fn means(&self, value: &Value) -> bool {
        match (&self.resolved().kind, value) {
            (Kind::Scalar { .. }, _) => self.to_json() == *value,
            (Kind::Sequence { items, .. }, Value::Array(list)) => {
                items.len() == list.len() && items.iter().zip(list).all(|(it, to)| it.means(to))
            }
            (Kind::Mapping { .. }, Value::Object(map)) => {
                let fields = self.fields();
                (map.iter()).all(|(key, it)| it.is_null() || fields.contains_key(&**key))
                    && (fields.iter()).all(|(key, it)| it.means(field(value, key)))
            }
            _ => false,
        }
    }
}

/// Null if the key is missing.
pub(super) fn field<'a>(value: &'a Value, key: &str) -> &'a Value {
    value.get(key).unwrap_or(&Value::Null)
}

/// As [`Node::means`], for two values.
pub(super) fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(map), Value::Object(others)) => {
            (others.iter()).all(|(key, it)| it.is_null() || map.contains_key(key))
                && map.iter().all(|(key, it)| is_same(it, field(other, key)))
        }
        (Value::Array(list), Value::Array(others)) => {
            list.len() == others.len() && list.iter().zip(others).all(|(a, b)| is_same(a, b))
        }
        _ => one == other,
    }
}
