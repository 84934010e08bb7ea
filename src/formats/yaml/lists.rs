//! Adding items to a document's top-level lists and removing others. Those that stay are not touched.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::patch::entry;
use super::splice::{Splice, Splicer};
use super::tree::Node;

pub(crate) struct ListChange<'a> {
    pub(crate) key: &'a str,
    /// By index.
    pub(crate) removed: BTreeSet<usize>,
    pub(crate) added: &'a [Value],
}

/// `root` must have at least one entry. With anchors, the result may mean more than was asked for,
/// so it must be read again.
pub(crate) fn change_lists(text: &str, root: &Node, changes: &[ListChange]) -> Vec<Splice> {
    let mut splicer = Splicer::new(text);
    let mut new_lists = Vec::new();
    for change in changes {
        let is_its = |[key, _]: &&[Rc<Node>; 2]| key.text() == Some(change.key);
        let lines = || entry(root, change.key, None, &change.added.into());
        match root.entries().iter().rfind(is_its) {
            Some([_, list]) if !list.items().is_empty() => change_items(&mut splicer, list, change),
            _ if change.added.is_empty() => {}
            Some([key, empty]) => {
                let text = splicer.indented_like(key, &lines());
                splicer.replace(key.span.start..empty.span.end, text);
            }
            None => new_lists.push(lines()),
        }
    }
    // These come last, as the last list may have grown at the same place.
    for lines in new_lists {
        splicer.insert_entry(root, root.entries().len(), &lines);
    }
    splicer.splices
}

fn change_items(splicer: &mut Splicer, list: &Node, change: &ListChange) {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for &index in &change.removed {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    // A line after a block scalar could become a part of it.
    let at = match list.items().len() {
        _ if list.ends_in_a_block_scalar() => 0,
        end => end,
    };
    let touches = |run: &Range<usize>| run.start == at || run.end == at;
    if !change.added.is_empty() && !runs.iter().any(touches) {
        runs.push(at..at);
    }
    for run in runs {
        let added = if touches(&run) { change.added } else { &[] };
        splicer.replace_items(list, run, added);
    }
}
