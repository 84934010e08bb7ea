//! The least change to a text that gives its document a new meaning.
//!
//! Nodes are visited in the order of the text, and each is changed where it stands. An anchor comes
//! before its aliases, so on reaching an alias we know what it would now mean. If that is not what
//! is wanted there, the difference is written out in its place.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ptr;
use std::rc::Rc;

use serde_json::{Map, Value};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::sharing::Sharing;
use super::splice::{Splice, Splicer};
use super::tree::{Kind, Node, is_same};
use super::write;

/// A longer list is written afresh, because comparing two can take quadratic time.
const LONGEST_COMPARED: usize = 200;

/// A top-level key that `wanted` lacks is taken for a template, which counts only through its
/// aliases. Irregular nodes must keep their meaning.
pub(crate) fn patch(text: &str, root: &Node, wanted: &Value) -> Vec<Splice> {
    let mut patcher = Patcher {
        text: Splicer::new(text),
        sharing: Sharing::of(root, wanted),
        anchors: HashMap::new(),
    };
    let mut goals: Goals = (wanted.as_object().into_iter().flatten())
        .map(|(key, value)| (key.as_str(), value))
        .collect();
    let templates: Vec<_> = (root.fields().into_iter())
        .filter(|(key, _)| !goals.contains_key(key))
        .map(|(key, node)| (key, patcher.sharing.agreed(node)))
        .collect();
    goals.extend(templates.iter().map(|(key, value)| (*key, value)));
    patcher.mapping(root, &goals);
    patcher.text.splices
}

/// What each key of a mapping should mean.
type Goals<'a> = BTreeMap<&'a str, &'a Value>;

struct Patcher<'a> {
    text: Splicer<'a>,
    sharing: Sharing<'a>,
    /// The anchors so far. One that is missing was removed together with its node.
    anchors: HashMap<*const Node, Fate>,
}

enum Fate {
    Unchanged,
    Means(Value),
    /// The anchor was taken off its node, and the next alias gets it.
    Moving,
}

impl Patcher<'_> {
    /// Whether [`Self::node`] can make the change. If not, the node is replaced whole.
    fn fits(&self, node: &Node, wanted: &Value) -> bool {
        let has_the_shape = match (&node.kind, wanted) {
            (Kind::Alias(_), _) => true,
            (Kind::Scalar { .. }, Value::String(_)) => !node.span.is_empty(),
            (Kind::Mapping { items, .. }, Value::Object(_)) => !items.is_empty(),
            (Kind::Sequence { items, is_flow }, Value::Array(list)) => {
                if items.is_empty() || list.is_empty() {
                    *is_flow
                } else {
                    self.is_item_for_item(items, list)
                        || items.len().max(list.len()) <= LONGEST_COMPARED
                            && self.text.can_replace_items(node)
                }
            }
            _ => false,
        };
        has_the_shape || node.means(wanted)
    }

    fn node(&mut self, node: &Node, wanted: &Value, in_flow: bool) {
        let is_changed = !node.means(wanted);
        if !is_changed && !node.has_links {
            return;
        }
        let is_moving = is_changed && self.sharing.should_move_anchor(node);
        let anchor = node.anchor.as_ref().map(|anchor| anchor.span.clone());
        let mut null_keys = None;
        let replacement = match (&node.kind, wanted) {
            (Kind::Alias(target), _) => return self.alias(node, target, wanted),
            (Kind::Mapping { .. }, Value::Object(map)) => {
                let goals = map.iter().map(|(key, it)| (key.as_str(), it)).collect();
                null_keys = self.mapping(node, &goals);
                None
            }
            (Kind::Sequence { items, .. }, Value::Array(list))
                if !items.is_empty() && !list.is_empty() =>
            {
                self.sequence(node, list);
                None
            }
            _ => is_changed.then(|| self.in_the_style_of(node, wanted, in_flow)),
        };
        match (replacement, anchor.clone()) {
            (Some(text), Some(anchor)) if !is_moving => {
                let text = format!("{} {text}", self.text.source(anchor));
                self.text.replace(node.span.clone(), text);
            }
            (Some(text), _) => self.text.replace(node.span.clone(), text),
            (None, Some(anchor)) if is_moving => self.text.remove_word(anchor),
            (None, _) => {}
        }
        if anchor.is_some() {
            let fate = match null_keys {
                _ if is_moving => Fate::Moving,
                Some(keys) => Fate::Means(with_null_keys(wanted, keys)),
                None if is_changed => Fate::Means(wanted.clone()),
                None => Fate::Unchanged,
            };
            self.anchors.insert(node, fate);
        }
    }

    fn in_the_style_of(&self, node: &Node, wanted: &Value, in_flow: bool) -> String {
        let source = self.text.source(node.span.clone());
        let is_json = source.ends_with('"') || in_flow && node.to_json().is_null();
        match wanted.as_str().filter(|text| write::is_safe_plain(text)) {
            Some(text) if source.ends_with('\'') => format!("'{text}'"),
            Some(text) if !(is_json || in_flow && text.contains(':')) => text.to_owned(),
            _ => write::flow(wanted),
        }
    }

    /// What an alias of `target` would mean now. `None` if it would lead nowhere.
    fn meaning_of(&self, target: &Node) -> Option<Cow<'_, Value>> {
        match self.anchors.get(&ptr::from_ref(target))? {
            Fate::Unchanged => Some(Cow::Owned(target.to_json())),
            Fate::Means(value) => Some(Cow::Borrowed(value)),
            Fate::Moving => None,
        }
    }

    fn alias(&mut self, alias: &Node, target: &Node, wanted: &Value) {
        let source = self.text.source(alias.span.clone());
        let text = match self.meaning_of(target) {
            Some(meaning) if is_same(&meaning, wanted) => return,
            Some(meaning) => write::overriding(source, &meaning, target, wanted),
            None => return self.write_out(alias, target, wanted),
        };
        self.text.replace(alias.span.clone(), text);
    }

    fn write_out(&mut self, alias: &Node, target: &Node, wanted: &Value) {
        let mut text = write::copy(Some(target), wanted);
        if let Some(fate @ Fate::Moving) = self.anchors.get_mut(&ptr::from_ref(target)) {
            let anchor = self.text.source(alias.span.clone()).replacen('*', "&", 1);
            text = format!("{anchor} {text}");
            *fate = Fate::Means(wanted.clone());
        }
        self.text.replace(alias.span.clone(), text);
    }

    /// Returns the keys that are null afterwards, unless the mapping keeps its keys and meaning.
    /// They matter where it is merged into another.
    fn mapping(&mut self, node: &Node, goals: &Goals) -> Option<Vec<String>> {
        let (entries, fields) = (node.entries(), node.fields());
        let goal = |key: &str| goals.get(key).copied().unwrap_or(&Value::Null);
        // Only the entries after the last `<<` are sure to count, so new ones go there.
        let last_merge = entries.iter().rposition(|[key, _]| key.is_merge_key());
        let own_from = last_merge.map_or(0, |index| index + 1);
        let mut new_keys = (goals.iter())
            .filter(|(key, value)| !value.is_null() && !fields.contains_key(*key))
            .map(|(key, _)| *key);
        // Each key so far, and whether it has the meaning that it should.
        let mut keys = BTreeMap::new();
        for (index, [key, value]) in entries.iter().enumerate() {
            if key.is_merge_key() {
                for (name, value) in self.merge(value, node.is_irregular) {
                    let is_right = is_same(&value, goal(&name));
                    keys.insert(Cow::Owned(name), is_right);
                }
                continue;
            }
            self.keep(key);
            let Some(mut name) = key.text() else {
                self.keep(value);
                continue;
            };
            let counts = fields
                .get(name)
                .is_some_and(|it| ptr::eq(*it, Rc::as_ptr(value)));
            let is_removed = goal(name).is_null() && !value.means(&Value::Null);
            if !counts && (!is_removed || node.is_irregular) {
                self.keep(value);
                keys.insert(Cow::Borrowed(name), value.means(goal(name)));
                continue;
            }
            if is_removed || !self.fits(value, goal(name)) {
                // A key that goes makes room for a new one, as a token does for a plugin.
                if is_removed && index >= own_from && keys.get(name) != Some(&false) {
                    name = new_keys.next().unwrap_or(name);
                }
                let lines = entry(node, name, None, goal(name));
                let text = self.text.indented_like(key, &lines);
                self.text.replace(key.span.start..value.span.end, text);
            } else {
                self.node(value, goal(name), node.is_flow());
            }
            keys.insert(Cow::Borrowed(name), true);
        }
        for (name, _) in goals.iter().filter(|(_, value)| !value.is_null()) {
            keys.entry(Cow::Borrowed(name)).or_insert(false);
        }
        for (name, _) in keys.iter().filter(|(_, is_right)| !**is_right) {
            let lines = entry(node, name, fields.get(&**name).copied(), goal(name));
            self.text.insert_entry(node, own_from, &lines);
        }
        let is_unchanged =
            keys.keys().eq(fields.keys()) && fields.iter().all(|(key, it)| it.means(goal(key)));
        let null_keys = keys.into_keys().filter(|key| goal(key).is_null());
        (!is_unchanged).then(|| null_keys.map(Cow::into_owned).collect())
    }

    /// Returns what the value of a `<<` will bring in. If `must_stay`, that is what it did before.
    fn merge(&mut self, value: &Rc<Node>, must_stay: bool) -> Map<String, Value> {
        let mut inherited = Map::new();
        for merged in value.merged() {
            let (target, old) = (merged.resolved(), merged.to_json());
            let meaning = if merged.is_alias() {
                let meaning = self.meaning_of(target).map(Cow::into_owned);
                meaning
                    .filter(|it| !must_stay || *it == old)
                    .unwrap_or_else(|| {
                        self.write_out(merged, target, &old);
                        old
                    })
            } else {
                let agreed = Some(self.sharing.agreed(merged));
                let wanted = agreed
                    .filter(|it| !must_stay && self.fits(merged, it))
                    .unwrap_or(old);
                self.node(merged, &wanted, value.is_flow());
                self.meaning_of(merged).map_or(wanted, Cow::into_owned)
            };
            for (key, value) in meaning.as_object().into_iter().flatten() {
                inherited.entry(key).or_insert_with(|| value.clone());
            }
        }
        inherited
    }

    /// For a node whose meaning stays, though that of an anchor that it uses may not.
    fn keep(&mut self, node: &Node) {
        if node.has_links {
            self.node(node, &node.to_json(), true);
        }
    }

    /// Whether these are entries such as users, which change but do not come and go.
    fn is_item_for_item(&self, items: &[Rc<Node>], wanted: &[Value]) -> bool {
        items.len() == wanted.len()
            && (items.iter().zip(wanted)).all(|(item, value)| {
                item.is_mapping() && self.fits(item, value) || item.means(value)
            })
    }

    /// Adds and removes single items, so that those that stay keep their lines and comments.
    fn sequence(&mut self, node: &Node, wanted: &[Value]) {
        let items = node.items();
        let changes = if self.is_item_for_item(items, wanted) {
            let (old_index, new_index, len) = (0, 0, items.len());
            vec![DiffOp::Equal {
                old_index,
                new_index,
                len,
            }]
        } else {
            let old: Vec<_> = items.iter().map(|it| it.to_json().to_string()).collect();
            let new: Vec<_> = wanted.iter().map(Value::to_string).collect();
            capture_diff_slices(Algorithm::Myers, &old, &new)
        };
        for change in changes {
            let old = items.get(change.old_range()).unwrap_or_default();
            let new = wanted.get(change.new_range()).unwrap_or_default();
            let pairs = || old.iter().zip(new);
            if old.len() == new.len() && pairs().all(|(item, value)| self.fits(item, value)) {
                pairs().for_each(|(item, value)| self.node(item, value, node.is_flow()));
            } else {
                self.text.replace_items(node, change.old_range(), new);
            }
        }
    }
}

/// The lines of a new entry of `mapping`. `old` is the value that the key had through a merge.
pub(super) fn entry(mapping: &Node, key: &str, old: Option<&Node>, value: &Value) -> Vec<String> {
    match old.filter(|old| !old.means(&Value::Null)) {
        Some(old) => {
            let [key, value] = [
                write::copy(None, &key.into()),
                write::copy(Some(old), value),
            ];
            vec![format!("{key}: {value}")]
        }
        None if mapping.is_flow() => {
            vec![format!(
                "{}: {}",
                write::flow(&key.into()),
                write::flow(value)
            )]
        }
        None => write::entry(key, value),
    }
}

/// `wanted`, with these null keys and no others.
fn with_null_keys(wanted: &Value, keys: Vec<String>) -> Value {
    let mut map = wanted.as_object().cloned().unwrap_or_default();
    map.retain(|_, value| !value.is_null());
    map.extend(keys.into_iter().map(|key| (key, Value::Null)));
    map.into()
}
