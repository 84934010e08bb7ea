//! Reading files and stdin, within a size limit and the deadline.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::text::decode;
use crate::{Context, Error, Result, Secret};

const CREDENTIAL_FILE_LIMIT: u64 = 4 << 20;

impl Context<'_> {
    /// Reads a credential, token or certificate file that must exist. `what` names it in errors.
    pub fn read_bytes(&self, what: &str, path: &Path) -> Result<Vec<u8>> {
        self.read_bytes_within(what, path, CREDENTIAL_FILE_LIMIT)
    }

    fn read_bytes_within(&self, what: &str, path: &Path, limit: u64) -> Result<Vec<u8>> {
        self.read_bytes_if_present(what, path, limit)?
            .ok_or_else(|| {
                let check = if path.has_root() {
                    "check the path"
                } else {
                    "check the path; a relative one starts at the directory that the client runs in"
                };
                Error::unusable(
                    format!("{} does not exist", describe(what, path)),
                    self.near_miss(path).as_deref().unwrap_or(check),
                )
            })
    }

    pub fn read_text(&self, what: &str, path: &Path) -> Result<String> {
        self.read_text_within(what, path, CREDENTIAL_FILE_LIMIT)
    }

    pub fn read_text_within(&self, what: &str, path: &Path, limit: u64) -> Result<String> {
        decode_file(what, path, self.read_bytes_within(what, path, limit)?)
    }

    pub fn read_text_if_present(&self, what: &str, path: &Path) -> Result<Option<String>> {
        let bytes = self.read_bytes_if_present(what, path, CREDENTIAL_FILE_LIMIT)?;
        bytes
            .map(|bytes| decode_file(what, path, bytes))
            .transpose()
    }

    /// A secret that is piped in, or typed and ended with Ctrl-D.
    pub fn read_stdin(&self) -> Result<Secret> {
        let read = || {
            let mut bytes = Vec::new();
            io::stdin()
                .take(CREDENTIAL_FILE_LIMIT + 1)
                .read_to_end(&mut bytes)
                .map(|_| bytes)
        };
        let bytes = self.deadline.run_blocking("the end of stdin", read)?.ok();
        let text = bytes
            .filter(|bytes| bytes.len() as u64 <= CREDENTIAL_FILE_LIMIT)
            .and_then(decode);
        text.map(Secret::from).ok_or_else(|| {
            Error::unusable(
                "stdin is not text within the limit of 4 MiB",
                "check what is piped in",
            )
        })
    }

    /// `None` if the file does not exist. One that exists but cannot be read is an error.
    pub fn read_bytes_if_present(
        &self,
        what: &str,
        path: &Path,
        limit: u64,
    ) -> Result<Option<Vec<u8>>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let named = || describe(what, path);
        let too_large = || {
            Error::unusable(
                format!("{} is over the limit of {} MiB", named(), limit >> 20),
                "check that the path names the right file",
            )
        };
        let read = match fs::metadata(path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
            Ok(metadata) if metadata.len() > limit => return Err(too_large()),
            // A pipe or a device can block for ever.
            Ok(metadata) if !metadata.is_file() => {
                let path = path.to_owned();
                self.deadline
                    .run_blocking(&named(), move || read_past(&path, 0, limit))?
            }
            metadata => metadata.and_then(|metadata| read_past(path, metadata.len(), limit)),
        };
        let bytes = read.map_err(|error| {
            Error::unusable(
                format!("{} cannot be read: {error}", named()),
                "check that it is a file, and that this user may read it",
            )
        })?;
        if bytes.len() as u64 > limit {
            return Err(too_large());
        }
        Ok(Some(bytes))
    }
}

/// A secret is easily put where its file's path belongs, so only what looks like a path is shown.
fn describe(what: &str, path: &Path) -> String {
    if looks_like_a_path(path) {
        format!("{what} {}", path.display())
    } else {
        format!("{what} (its name is not shown, in case it is the secret itself)")
    }
}

pub fn looks_like_a_path(path: &Path) -> bool {
    // Keys and tokens are longer than a name, and do not end in a short extension.
    const LONGEST_NAME: usize = 31;
    const LONGEST_WORD: usize = 10;
    const LONGEST_DIRECTORY: usize = 64;
    let parts_are_within = |longest| path.iter().all(|part| part.len() <= longest);
    let has_an_extension = path.extension().is_some_and(|it| it.len() <= 5);
    let first = path.iter().next().map(Path::new);
    let is_plausible = if path.has_root() || first.is_some_and(|it| it == "~" || it.exists()) {
        let is_a_name = path
            .file_name()
            .is_none_or(|name| name.len() <= LONGEST_NAME);
        parts_are_within(LONGEST_DIRECTORY) && (has_an_extension || is_a_name)
    } else {
        path.as_os_str().len() <= LONGEST_NAME
            && (has_an_extension || parts_are_within(LONGEST_WORD))
    };
    path.exists() || is_plausible && !path.to_string_lossy().contains('\n')
}

fn decode_file(what: &str, path: &Path, bytes: Vec<u8>) -> Result<String> {
    decode(bytes).ok_or_else(|| {
        let message = format!("{what} {} is not UTF-8 or UTF-16 text", path.display());
        Error::unusable(message, "save it as UTF-8")
    })
}

/// Reads at most one byte past the limit, so that the caller can tell that the file is too large.
fn read_past(path: &Path, expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected).unwrap_or(0) + 1);
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
