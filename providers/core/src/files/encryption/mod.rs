//! Reading and writing the data directory's secrets, in clear or under a key in the keychain.
//!
//! Each file says whether it is encrypted, and with which key, so a directory that is half converted
//! still opens. The [`Setting`] only decides how the next file is written.

mod envelope;
mod key;
mod survey;
mod switch;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::envelope::Envelope;
use self::key::Key;
pub use self::survey::{SecretFiles, Survey};
use super::stored::LIMIT;
use crate::{Cause, Context, Error, LockedFile, Result, Stored, text};

const SETTING: &str = "keychain.json";
const REQUIRE: &str = "KUBECRED_REQUIRE_KEYCHAIN";
/// The first release took kubeconfigs of up to 64 MiB, and its backups must not block `enable`.
const BACKUP_LIMIT: u64 = 2 * LIMIT;
/// Room for the largest clear file in Base64, and for its outline if it has one.
const ENCRYPTED_LIMIT: u64 = 3 * LIMIT;

#[derive(Default, Serialize, Deserialize)]
struct Setting {
    enabled: bool,
    /// The key's id. It is recorded before the key is stored, and until the key is deleted, so that
    /// a kill leaves no stray key in the keychain.
    key: String,
    /// Where the key was made, if that is known. A copy of the directory must not delete it.
    directory: PathBuf,
}

impl Stored for Setting {
    const VERSION: u32 = 1;
    const HOLDS_SECRETS: bool = false;
}

/// How much of an encrypted file is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    /// Without its secrets, and so without the keychain.
    Outline,
}

/// How a file is to be written. It holds the key, so writing needs the keychain no more.
pub(super) enum Protection {
    Clear,
    Encrypted(Rc<Key>),
}

/// Why a file is being changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Store,
    /// Allowed in a clear file even where the keychain is required.
    Remove,
}

impl Context<'_> {
    /// Fails unless a secret could be stored under the rules of the keychain, and unlocks that.
    /// Call it before a person signs in, or a refresh token is spent.
    pub fn check_keychain(&self) -> Result<()> {
        self.protection(None, Intent::Store).map(drop)
    }

    pub fn is_keychain_required(&self) -> Result<bool> {
        self.env.switch(REQUIRE)
    }

    /// Writes a copy of another program's file into the data directory.
    pub fn write_backup(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let (lock, protection) = self.lock_secrets(path, Intent::Store)?;
        match protection {
            Protection::Clear => lock.replace(bytes),
            Protection::Encrypted(key) => self.write_encrypted(&lock, path, &key, bytes, None),
        }
    }

    /// What [`Self::write_backup`] wrote. `None` if the file does not exist.
    pub fn read_backup(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.read_secrets(path, Extent::Whole)
    }

    /// Like [`Self::read_backup`], wherever the file is now. It refuses a file of sign-ins.
    pub fn decrypt_backup(&self, path: &Path) -> Result<Vec<u8>> {
        let refuse = |problem| {
            let hint = "name a file such as 1.before in one of the folders of backups";
            Error::unusable(format!("{} {problem}", path.display()), hint)
        };
        let Some(bytes) = self.read_raw(path)? else {
            return Err(refuse("does not exist"));
        };
        if !envelope::is_encrypted(&bytes) {
            return Err(refuse("is not encrypted, so any program can show it"));
        }
        with_envelope(path, bytes, |envelope| match envelope.header.outline {
            Some(_) => Err(refuse("is not a backup")),
            None => self.open(path, envelope),
        })
    }

    /// Takes no lock.
    pub(super) fn read_secrets(&self, path: &Path, extent: Extent) -> Result<Option<Vec<u8>>> {
        let bytes = match self.read_raw(path)? {
            Some(bytes) if envelope::is_encrypted(&bytes) => bytes,
            clear => return Ok(clear),
        };
        let outcome = with_envelope(path, bytes, |envelope| {
            if envelope.header.file != self.name_of(path) {
                let file = &envelope.header.file;
                return Err(Error::unusable(
                    format!("{} is a copy of the encrypted file {file}", path.display()),
                    "move it out of the data directory",
                ));
            }
            match envelope.header.outline {
                Some(outline) if extent == Extent::Outline => Ok(outline.get().into()),
                _ => self.open(path, envelope),
            }
        });
        match outcome {
            // `keychain disable` has just decrypted the file, and deleted its key.
            Err(_) if !is_encrypted(path) => self.read_raw(path),
            outcome => outcome.map(Some),
        }
    }

    /// Locks a file, and then decides how it is written. In that order, `enable` and `disable`
    /// either see the lock or have already changed the setting.
    pub(super) fn lock_secrets(
        &self,
        path: &Path,
        intent: Intent,
    ) -> Result<(LockedFile, Protection)> {
        // An unlock prompt can take minutes, and must not hold others up.
        self.check_data_dir()?;
        self.protection(Some(path), intent)?;
        let lock = self.lock_file(path)?;
        Ok((lock, self.protection(Some(path), intent)?))
    }

    fn protection(&self, path: Option<&Path>, intent: Intent) -> Result<Protection> {
        match self.key_id_for_writing(path)? {
            Some(id) => match self.key(&id) {
                // `keychain disable` has just deleted the key.
                Err(_) if self.key_id_for_writing(path)? != Some(id) => {
                    self.protection(path, intent)
                }
                key => key.map(Protection::Encrypted),
            },
            None if intent == Intent::Store && self.is_keychain_required()? => {
                Err(Error::unusable(
                    format!("{REQUIRE} forbids storing a secret in clear, and the keychain is off"),
                    format!("run `{} keychain enable`", self.program),
                )
                .with_cause(Cause::Keychain))
            }
            None => Ok(Protection::Clear),
        }
    }

    /// Only `disable` turns an encrypted file into a clear one, even if the setting is lost.
    fn key_id_for_writing(&self, path: Option<&Path>) -> Result<Option<String>> {
        let setting: Setting = self.load(SETTING)?;
        match path {
            _ if setting.enabled => Ok(Some(setting.key)),
            Some(path) if is_encrypted(path) => self.key_id_of(path),
            _ => Ok(None),
        }
    }

    fn write_encrypted(
        &self,
        lock: &LockedFile,
        path: &Path,
        key: &Key,
        clear: &[u8],
        outline: Option<&RawValue>,
    ) -> Result<()> {
        lock.replace(envelope::seal(key, &self.name_of(path), clear, outline)?.as_bytes())
    }

    /// `None` if the file is clear or absent.
    fn key_id_of(&self, path: &Path) -> Result<Option<String>> {
        let bytes = self.read_raw(path)?.filter(|it| envelope::is_encrypted(it));
        let id = |bytes| with_envelope(path, bytes, |it| Ok(it.header.key.clone()));
        bytes.map(id).transpose()
    }

    fn open(&self, path: &Path, envelope: &Envelope) -> Result<Vec<u8>> {
        let key = self.key_of_file(path, &envelope.header.key)?;
        envelope.open(&key).ok_or_else(|| damaged(path))
    }

    fn read_raw(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.read_raw_within(path, LIMIT)
    }

    fn read_raw_within(&self, path: &Path, clear_limit: u64) -> Result<Option<Vec<u8>>> {
        let read = |limit| self.read_bytes_if_present("kubecred's file", path, limit);
        match read(clear_limit) {
            Err(_) if is_encrypted(path) => read(ENCRYPTED_LIMIT),
            outcome => outcome,
        }
    }

    /// A file's place in the data directory, written alike on every system.
    pub(super) fn name_of(&self, path: &Path) -> String {
        let inside = self.data_dir.and_then(|it| path.strip_prefix(it).ok());
        let parts = inside.unwrap_or(path).iter().map(|it| it.to_string_lossy());
        parts.collect::<Vec<_>>().join("/")
    }
}

impl Protection {
    /// What to write for the JSON file `name`. `outline` is called only if it is to be encrypted.
    pub(super) fn apply(
        &self,
        name: &str,
        json: String,
        outline: impl FnOnce() -> Result<Box<RawValue>>,
    ) -> Result<String> {
        match self {
            Self::Clear => Ok(json),
            Self::Encrypted(key) => envelope::seal(key, name, json.as_bytes(), Some(&outline()?)),
        }
    }
}

/// Whether a file is one that kubecred has encrypted. It reads only the start.
pub fn is_encrypted(path: &Path) -> bool {
    let mut head = Vec::new();
    let mut read = |file: File| file.take(envelope::HEAD as u64).read_to_end(&mut head);
    // Opening a pipe could block.
    path.is_file() && File::open(path).and_then(&mut read).is_ok() && envelope::is_encrypted(&head)
}

fn with_envelope<T>(
    path: &Path,
    bytes: Vec<u8>,
    work: impl FnOnce(&Envelope) -> Result<T>,
) -> Result<T> {
    let text = text::decode(bytes).ok_or_else(|| damaged(path))?;
    work(&Envelope::parse(&text).ok_or_else(|| damaged(path))?)
}

fn damaged(path: &Path) -> Error {
    Error::unusable(
        format!(
            "{} is damaged: it has been changed since it was encrypted",
            path.display()
        ),
        "restore it from a backup, or move it out of the data directory and sign in again",
    )
}
