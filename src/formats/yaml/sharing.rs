//! What the places that share a node want it to become.
//!
//! This only steers a patch towards the fewest changed lines. Each place gets its meaning either
//! way, because the patch corrects every alias that would mean something else.

use std::collections::HashMap;
use std::ptr;

use serde_json::Value;

use super::tree::{Node, field};

/// With no more aliases than this, changing each of them is no worse than moving their anchor.
const FEW_ALIASES: usize = 2;

#[derive(Default)]
pub(super) struct Sharing<'a>(HashMap<*const Node, Wish<'a>>);

struct Wish<'a> {
    /// `None` unless every place wants the same.
    agreed: Option<&'a Value>,
    is_changed_through_an_alias: bool,
}

/// How a place reaches a node.
#[derive(Clone, Copy, Default)]
struct Route {
    passes_an_anchor: bool,
    passes_an_alias: bool,
}

impl Route {
    fn to(self, child: &Node, parent: &Node) -> Self {
        let is_inherited = !parent.span.contains(&child.span.start);
        let passes_an_alias = self.passes_an_alias || child.is_alias() || is_inherited;
        Self {
            passes_an_anchor: self.passes_an_anchor || passes_an_alias || child.anchor.is_some(),
            passes_an_alias,
        }
    }
}

impl<'a> Sharing<'a> {
    /// Only the top-level keys in `wanted` have a say.
    pub(super) fn of(root: &Node, wanted: &'a Value) -> Self {
        let mut sharing = Self::default();
        for (key, node) in root.fields() {
            if let Some(wanted) = wanted.get(key) {
                sharing.visit(node, wanted, Route::default().to(node, root));
            }
        }
        sharing
    }

    fn visit(&mut self, node: &Node, wanted: &'a Value, route: Route) {
        if !node.has_links && !route.passes_an_anchor {
            return;
        }
        let node = node.resolved();
        let is_changed = !node.means(wanted);
        if route.passes_an_anchor {
            self.note(node, Some(wanted), is_changed && route.passes_an_alias);
        }
        self.visit_merged(node, is_changed, route);
        for (key, child) in node.fields() {
            let mut route = route.to(child, node);
            route.passes_an_anchor |= node.has_links;
            self.visit(child, field(wanted, key), route);
        }
        for (child, wanted) in node
            .items()
            .iter()
            .zip(wanted.as_array().into_iter().flatten())
        {
            self.visit(child, wanted, route.to(child, node));
        }
    }

    /// A mapping that is merged into another has no one wanted value, only one for each key.
    fn visit_merged(&mut self, node: &Node, is_changed: bool, route: Route) {
        let merges = node.entries().iter().filter(|[key, _]| key.is_merge_key());
        for merged in merges.flat_map(|[_, value]| value.merged()) {
            let route = route.to(merged, node);
            self.note(merged.resolved(), None, is_changed && route.passes_an_alias);
            self.visit_merged(merged.resolved(), is_changed, route);
        }
    }

    fn note(&mut self, node: &Node, wanted: Option<&'a Value>, is_changed_through_an_alias: bool) {
        let wish = self.0.entry(node).or_insert(Wish {
            agreed: wanted,
            is_changed_through_an_alias,
        });
        wish.agreed = wish.agreed.filter(|it| Some(*it) == wanted);
        wish.is_changed_through_an_alias |= is_changed_through_an_alias;
    }

    /// For a node that counts only through its aliases: its meaning, with the changes that all of
    /// them want.
    pub(super) fn agreed(&self, node: &Node) -> Value {
        let wish = self.0.get(&ptr::from_ref(node.resolved()));
        match wish.and_then(|wish| wish.agreed) {
            _ if node.is_irregular => node.to_json(),
            Some(agreed) => agreed.clone(),
            _ if node.is_mapping() => (node.fields().into_iter())
                .map(|(key, child)| (key, self.agreed(child)))
                .collect(),
            _ if node.items().is_empty() => node.to_json(),
            _ => node.items().iter().map(|it| self.agreed(it)).collect(),
        }
    }

    /// Whether a node that changes should hand its anchor to the first alias, so that the other
    /// aliases keep their meaning without being touched.
    pub(super) fn should_move_anchor(&self, node: &Node) -> bool {
        let wish = self.0.get(&ptr::from_ref(node));
        (node.anchor.as_ref()).is_some_and(|anchor| anchor.aliases.get() > FEW_ALIASES)
            && wish.is_some_and(|wish| !wish.is_changed_through_an_alias)
    }
}
