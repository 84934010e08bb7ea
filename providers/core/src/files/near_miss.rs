//! What a path that names no file was probably meant as.

use std::fs;
use std::path::{Path, PathBuf};

use super::read::looks_like_a_path;
use crate::{Context, spelling};

/// Those that editors and downloads add to a name, or that people take for one another.
const EXTENSIONS: [&str; 8] = ["conf", "crt", "ini", "json", "pem", "txt", "yaml", "yml"];
/// How shells write the home directory.
const HOMES: [&str; 5] = ["~", "$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"];
/// A larger directory is not searched to its end.
const MOST_ENTRIES: usize = 1000;

impl Context<'_> {
    /// A hint for a file that does not exist, if there is one like it.
    pub fn near_miss(&self, path: &Path) -> Option<String> {
        let expanded = HOMES.into_iter().find_map(|home| {
            let mut parts = path.iter();
            parts.find(|part| *part == home)?;
            let whole = Some(self.env.home()?.join(parts)).filter(|it| it.exists())?;
            Some(format!(
                "{home} is not expanded there; write {}",
                whole.display()
            ))
        });
        expanded.or_else(|| Some(format!("did you mean {}?", similar_file(path)?.display())))
    }
}

/// For a `path` that does not exist: a file beside it with another extension, or nearly its name.
pub fn similar_file(path: &Path) -> Option<PathBuf> {
    if path.exists() || !looks_like_a_path(path) {
        return None;
    }
    let wanted = stem(path.file_name()?.to_str()?);
    let entries = fs::read_dir(Path::new(".").join(path.parent()?)).ok()?;
    let near = entries.take(MOST_ENTRIES).filter_map(|entry| {
        let name = entry.ok()?.file_name().into_string().ok()?;
        let is_exact = spelling::nearest(wanted, [stem(&name)])? == wanted;
        Some((!is_exact, path.with_file_name(name))).filter(|(_, file)| file.is_file())
    });
    near.min().map(|(_, file)| file)
}

fn stem(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((rest, extension)) if EXTENSIONS.contains(&extension) => stem(rest),
        _ => name,
    }
}
