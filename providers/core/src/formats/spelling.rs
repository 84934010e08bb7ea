//! Telling a slip of the keyboard from another name.

/// The name that differs from `written` only in case and punctuation, or else by one letter.
pub fn nearest<'a>(written: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// In a shorter name, one letter makes another word.
    const SHORTEST: usize = 4;
    let written = letters(written);
    let distance = |name: &str| match letters(name) {
        name if name == written => Some(0),
        name if name.len() < SHORTEST || name.len().abs_diff(written.len()) > 1 => None,
        name => (strsim::osa_distance(&name, &written) == 1).then_some(1),
    };
    let near = (names.into_iter()).filter_map(|name| Some((distance(name)?, name)));
    near.min().map(|(_, name)| name)
}

/// Comparing takes the square of the length, so only the start counts.
fn letters(name: &str) -> String {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).take(200).collect()
}
