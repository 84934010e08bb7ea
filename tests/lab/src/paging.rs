//! Lists that come in pages, and limits on how often a service may be asked.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A page of `items`, and the token of the next. `None` if `token` is not one of ours.
pub(crate) fn page<T: Clone>(
    items: &[T],
    token: Option<&str>,
    size: usize,
) -> Option<(Vec<T>, Option<String>)> {
    // Real tokens are base64, so they need escaping in a query.
    let start = match token {
        None => 0,
        Some(token) => token.strip_prefix("p+/")?.strip_suffix('=')?.parse().ok()?,
    };
    let page = items.iter().skip(start).take(size).cloned().collect();
    let next = (start + size < items.len()).then(|| format!("p+/{}=", start + size));
    Some((page, next))
}

/// At most so many requests in any one second.
#[derive(Default)]
pub(crate) struct Quota {
    pub(crate) per_second: Option<usize>,
    pub(crate) refused: usize,
    admitted: VecDeque<Instant>,
}

impl Quota {
    pub(crate) fn admits(&mut self) -> bool {
        let Some(per_second) = self.per_second else {
            return true;
        };
        self.admitted
            .retain(|then| then.elapsed() < Duration::from_secs(1));
        let has_room = self.admitted.len() < per_second;
        if has_room {
            self.admitted.push_back(Instant::now());
        } else {
            self.refused += 1;
        }
        has_room
    }
}
