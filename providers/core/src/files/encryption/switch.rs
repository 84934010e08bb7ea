//! Turning encryption on and off. Each step is one atomic write that leaves a store that opens,
//! and a second run skips the steps that are done.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde_json::value::RawValue;

use super::key::Key;
use super::survey::{check_all_are_readable, files_in, has_contents};
use super::{
    BACKUP_LIMIT, LIMIT, REQUIRE, SETTING, SecretFiles, Setting, envelope, is_encrypted,
    with_envelope,
};
use crate::files::lock::{LOCK_EXTENSION, cannot_write};
use crate::system::keychain::{NAME, Request};
use crate::{Context, Error, Result, atomic, create_private_dir, open_lock_file};

/// Held for the whole of an `enable` or a `disable`.
const LOCK: &str = "keychain-switch.lock";
const POLL: Duration = Duration::from_millis(20);

/// A file that is yet to be encrypted.
struct ClearFile {
    bytes: Vec<u8>,
    outline: Option<Box<RawValue>>,
}

impl Context<'_> {
    pub fn enable_keychain(&self, kinds: &[SecretFiles]) -> Result<()> {
        let directory = self.data_directory()?;
        let _lock = self.lock_the_switch(directory)?;
        check_all_are_readable(kinds, directory)?;
        let with_kind = |path: PathBuf| Some((SecretFiles::of(kinds, directory, &path)?, path));
        let own_files = || lasting_files(directory).filter_map(with_kind);
        // A damaged file is reported before anything changes.
        for (kind, path) in own_files() {
            self.read_clear(kind, &path)?;
            self.read_encrypted(&path)?;
        }

        let key = self.find_or_make_key(directory)?;
        self.change_setting(|setting| {
            setting.enabled = true;
            if setting.key != key.id {
                // It was found through a file, which may have come from another directory.
                setting.key.clone_from(&key.id);
                setting.directory.clear();
            }
        })?;
        for (kind, path) in own_files() {
            let lock = self.lock_file(&path)?;
            if let Some(ClearFile { bytes, outline }) = self.read_clear(kind, &path)? {
                self.write_encrypted(&lock, &path, &key, &bytes, outline.as_deref())?;
            }
        }
        (files_in(directory).iter())
            .filter(|path| SecretFiles::is_leftover(kinds, directory, path))
            .try_for_each(|path| self.remove_leftover(path))
    }

    /// Returns the key's id if it was left in the keychain, because another directory may need it.
    pub fn disable_keychain(&self, kinds: &[SecretFiles]) -> Result<Option<String>> {
        if self.is_keychain_required()? {
            return Err(Error::unusable(
                format!("{REQUIRE} forbids storing secrets in clear, so the keychain stays on"),
                "ask whoever set that variable",
            ));
        }
        let directory = self.data_directory()?;
        if !directory.exists() {
            return Ok(None);
        }
        let _lock = self.lock_the_switch(directory)?;
        check_all_are_readable(kinds, directory)?;
        // A locked keychain or a damaged file is reported before anything changes.
        lasting_files(directory).try_for_each(|path| self.read_encrypted(&path).map(drop))?;
        let setting: Setting = self.load(SETTING)?;
        if setting.enabled {
            self.key_if_present(&setting.key)?;
            self.change_setting(|setting| setting.enabled = false)?;
        }
        for path in lasting_files(directory) {
            if is_encrypted(&path) || path.with_added_extension(LOCK_EXTENSION).exists() {
                self.decrypt_in_place(&path)?;
            }
        }
        self.forget_key(directory, setting)
    }

    /// The key has been read from the keychain, also if it is new.
    fn find_or_make_key(&self, directory: &Path) -> Result<Rc<Key>> {
        let setting: Setting = self.load(SETTING)?;
        if setting.enabled {
            return self.key(&setting.key);
        }
        for path in lasting_files(directory).filter(|it| is_encrypted(it)) {
            if let Some(id) = self.key_id_of(&path)? {
                return self.key(&id);
            }
        }
        let is_unfinished = !setting.key.is_empty();
        if is_unfinished && let Some(key) = self.key_if_present(&setting.key)? {
            return Ok(key);
        }

        let (key, text) = Key::generate()?;
        // If the keychain is locked or absent, this fails before the setting is written.
        self.key_if_present(&key.id)?;
        self.change_setting(|setting| {
            setting.key.clone_from(&key.id);
            setting.directory = real_path(directory);
        })?;
        self.keychain(&key.id, &Request::Write(text))?;
        self.key_if_present(&key.id)?.ok_or_else(|| {
            Error::unusable(
                format!("the keychain ({NAME}) took the new key, but does not give it back"),
                "check the keychain; no file was encrypted",
            )
        })
    }

    /// A copy cannot be told from a directory that was moved, so neither deletes the key.
    fn forget_key(&self, directory: &Path, setting: Setting) -> Result<Option<String>> {
        if setting.key.is_empty() {
            return Ok(None);
        }
        let was_made_here = setting.directory == real_path(directory);
        if was_made_here {
            self.keychain(&setting.key, &Request::Delete)?;
        }
        self.lock_file(&directory.join(SETTING))?.remove()?;
        Ok((!was_made_here).then_some(setting.key))
    }

    fn read_clear(&self, kind: SecretFiles, path: &Path) -> Result<Option<ClearFile>> {
        if !has_contents(path) {
            return Ok(None);
        }
        let limit = kind.outliner.map_or(BACKUP_LIMIT, |_| LIMIT);
        let bytes = self.read_raw_within(path, limit)?;
        let Some(bytes) = bytes.filter(|it| !envelope::is_encrypted(it)) else {
            return Ok(None);
        };
        let outline = kind.outliner.map(|outline| outline(path, bytes.clone()));
        let outline = outline.transpose()?;
        Ok(Some(ClearFile { bytes, outline }))
    }

    fn read_encrypted(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        if !is_encrypted(path) {
            return Ok(None);
        }
        let open = |bytes| with_envelope(path, bytes, |envelope| self.open(path, envelope));
        self.read_raw(path)?.map(open).transpose()
    }

    fn decrypt_in_place(&self, path: &Path) -> Result<()> {
        let lock = self.lock_file(path)?;
        if let Some(bytes) = self.read_encrypted(path)? {
            lock.replace(&bytes)?;
            // The new file must outlast a power cut before its key goes. Windows cannot do this.
            if let Some(folder) = real_path(path).parent() {
                let _ = File::open(folder).and_then(|it| it.sync_all());
            }
        }
        Ok(())
    }

    /// It waits while a file beside it is being written.
    fn remove_leftover(&self, path: &Path) -> Result<()> {
        loop {
            path.parent().inspect(|it| self.remove_leftovers(it));
            if !path.exists() {
                return Ok(());
            }
            let awaited = format!("the temporary file {} to be removed", path.display());
            self.pause(POLL, &awaited)?;
        }
    }

    fn change_setting(&self, change: impl FnOnce(&mut Setting)) -> Result<()> {
        let mut setting = self.edit::<Setting>(SETTING)?;
        change(&mut setting);
        setting.save()
    }

    /// Not [`Self::lock_file`], whose locks keep leftovers in the same folder from being removed.
    fn lock_the_switch(&self, directory: &Path) -> Result<File> {
        self.check_data_dir()?;
        let path = directory.join(LOCK);
        let cannot_lock = |error| cannot_write(&path, &error);
        create_private_dir(directory).map_err(cannot_lock)?;
        let lock = open_lock_file(&path).map_err(cannot_lock)?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::Error(error)) => return Err(cannot_lock(error)),
                Err(TryLockError::WouldBlock) => {
                    (self.pause(POLL, "another `keychain enable` or `disable`"))
                        .map_err(|timeout| self.blame_an_open_prompt(timeout))?;
                }
            }
        }
    }
}

/// All but the temporary ones.
fn lasting_files(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let is_lasting = |path: &PathBuf| !path.file_name().is_some_and(atomic::is_temporary);
    files_in(directory).into_iter().filter(is_lasting)
}

/// As text, which is all that JSON can hold.
fn real_path(path: &Path) -> PathBuf {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    real.to_string_lossy().into_owned().into()
}
