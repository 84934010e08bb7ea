//! Where a kubeconfig, or an entry that it lacks, may be all the same.

use std::path::{Path, PathBuf};

use kubecred_core::Context;

use super::{File, Kubeconfig};
use crate::formats::yaml;

/// A hint for the first of `paths` that does not exist and is close to a file that does.
pub(super) fn of_paths(cx: &Context, paths: &[PathBuf]) -> Option<String> {
    let mut absent = paths.iter().filter(|path| !path.exists());
    absent.find_map(|path| wrong_separator(path).or_else(|| cx.near_miss(path)))
}

fn wrong_separator(path: &Path) -> Option<String> {
    let right = if cfg!(windows) { ';' } else { ':' };
    // The first of these may follow a drive's letter, or be part of a name.
    let list = path.to_str()?;
    let mut starts =
        (list.match_indices([',', ';', ':', ' '])).filter_map(|(end, _)| list.get(..end));
    starts
        .any(|first| Path::new(first).is_file())
        .then(|| format!("list several files in KUBECONFIG, with `{right}` between them"))
}

impl Kubeconfig {
    /// A hint for something that is missing under `key`, such as `users`, if a part of the files
    /// that kubectl does not read may have it.
    pub(crate) fn near_miss(&self, key: &str) -> Option<String> {
        let in_a_file = self.files.iter().find_map(|file| file.unread_part(key));
        in_a_file.or_else(|| {
            let hint = self.misnamed_file.as_ref()?;
            Some(format!("a file in KUBECONFIG does not exist: {hint}"))
        })
    }
}

impl File {
    fn unread_part(&self, key: &str) -> Option<String> {
        const SPLIT: &str = "put each kubeconfig in a file of its own, and list them in KUBECONFIG";
        let path = self.path.display();
        let mut strays = self.stray_top_level_keys().into_iter();
        if let Some(stray) = strays.find(|it| it.meant == key) {
            return Some(format!("{path} has `{}`; write `{key}`", stray.path));
        }
        if self.root.written_keys().filter(|it| *it == key).count() > 1 {
            return Some(format!(
                "{path} has `{key}` more than once, and kubectl reads only the last; {SPLIT}"
            ));
        }
        let later = yaml::documents(&self.text).skip(1);
        (later.map_while(Result::ok).any(|it| it.get(key).is_some()))
            .then(|| format!("kubectl does not read what follows the `---` in {path}; {SPLIT}"))
    }
}
