//! The data directory, which holds sign-ins and stored keys. Unlike the cache it is not disposable,
//! so a file that cannot be read is an error and is never overwritten.

use std::cmp::Ordering;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use ring::hmac;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::encryption::{Extent, Intent, Protection};
use crate::secret::leaving_secrets_out;
use crate::{Context, Error, LockedFile, Result, Secret, Size, random, text};

/// The same as for a kubeconfig, since `convert` can import thousands of keys from one.
pub(super) const LIMIT: u64 = 32 << 20;

/// The contents of one kind of file in the data directory. An absent file is the default.
///
/// Each secret in it must be a [`Secret`], and its place must be listed as
/// [`SecretFiles`](crate::SecretFiles), so that `keychain enable` finds it.
pub trait Stored: Serialize + DeserializeOwned + Default {
    const VERSION: u32;
    /// If not, the file is never encrypted.
    const HOLDS_SECRETS: bool = true;

    /// Reads a file in an older format, usually with [`text::parse_json`]. `None` if `version`
    /// is not supported. The file is rewritten in the current format when it is next saved.
    fn migrate(_version: u32, _json: &[u8]) -> Option<Result<Self, String>> {
        None
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    contents: T,
}

/// A stored file under its lock.
pub struct StoredGuard<T> {
    contents: T,
    name: String,
    protection: Protection,
    lock: LockedFile,
}

impl Context<'_> {
    pub fn data_path(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        Ok(self.data_directory()?.join(name))
    }

    pub(super) fn data_directory(&self) -> Result<&Path> {
        let no_home = || Error::unusable("there is no home directory", "set KUBECRED_DATA_DIR");
        self.data_dir.ok_or_else(no_home)
    }

    /// Takes no lock. An encrypted file needs the keychain.
    pub fn load<T: Stored>(&self, name: impl AsRef<Path>) -> Result<T> {
        self.load_to(Extent::Whole, name.as_ref())
    }

    /// Like [`Self::load`], but it never needs the keychain: if the file is encrypted, each
    /// [`Secret`] in the result is empty. This is enough to find a cached token, and for `status`.
    pub fn load_outline<T: Stored>(&self, name: impl AsRef<Path>) -> Result<T> {
        self.load_to(Extent::Outline, name.as_ref())
    }

    fn load_to<T: Stored>(&self, extent: Extent, name: &Path) -> Result<T> {
        let Ok(path) = self.data_path(name) else {
            return Ok(T::default());
        };
        let bytes = self.read_secrets(&path, extent)?;
        bytes.map_or_else(|| Ok(T::default()), |bytes| parse(&path, bytes))
    }

    /// Once this has succeeded, saving cannot fail for lack of the keychain.
    pub fn edit<T: Stored>(&self, name: impl AsRef<Path>) -> Result<StoredGuard<T>> {
        self.edit_to(Intent::Store, name.as_ref())
    }

    /// Like [`Self::edit`], for a change that adds no secret. A rule against storing secrets in
    /// clear must not keep anyone from logging out.
    pub fn edit_to_remove<T: Stored>(&self, name: impl AsRef<Path>) -> Result<StoredGuard<T>> {
        self.edit_to(Intent::Remove, name.as_ref())
    }

    fn edit_to<T: Stored>(&self, intent: Intent, name: &Path) -> Result<StoredGuard<T>> {
        let path = self.data_path(name)?;
        let (lock, protection) = if T::HOLDS_SECRETS {
            self.lock_secrets(&path, intent)?
        } else {
            (self.lock_file(&path)?, Protection::Clear)
        };
        Ok(StoredGuard {
            contents: self.load(name)?,
            name: self.name_of(&path),
            protection,
            lock,
        })
    }

    /// An HMAC of a password, for use in a cache key. The HMAC's random key is in the data
    /// directory, so a copy of the cache does not help to guess the password. `None` if that key
    /// cannot be stored.
    pub(crate) fn password_digest(&self, password: &Secret) -> Option<hmac::Tag> {
        let key = self
            .password_key()
            .inspect_err(|error| self.note(format_args!("caching is off: {error}")));
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.ok()?.as_bytes());
        Some(hmac::sign(&key, password.expose().as_bytes()))
    }

    fn password_key(&self) -> Result<String> {
        const NAME: &str = "password-key.json";
        #[derive(Default, Serialize, Deserialize)]
        struct PasswordKey {
            key: String,
        }
        impl Stored for PasswordKey {
            const VERSION: u32 = 1;
            // It gives access to nothing, and a cached token must be found without the keychain.
            const HOLDS_SECRETS: bool = false;
        }

        let PasswordKey { key } = self.load(NAME)?;
        if !key.is_empty() {
            return Ok(key);
        }
        let mut file = self.edit::<PasswordKey>(NAME)?;
        if file.key.is_empty() {
            file.key = hex::encode(random::bytes::<32>()?);
            file.save()?;
        }
        Ok(file.key.clone())
    }
}

pub(super) fn parse<T: Stored>(path: &Path, bytes: Vec<u8>) -> Result<T> {
    #[derive(Deserialize)]
    struct Anything {}

    let unusable =
        |problem: String, hint| Error::unusable(format!("{} {problem}", path.display()), hint);
    let damaged = |problem| {
        unusable(
            format!("is damaged: {problem}"),
            "repair it, or move it away and sign in again",
        )
    };
    let json = text::decode(bytes).ok_or_else(|| damaged("it is not text".to_owned()))?;
    if others_can_write(path) {
        let hint = "check what it holds, then make it yours alone with chmod 600";
        return Err(unusable("can be changed by other users".to_owned(), hint));
    }
    let Versioned {
        version,
        contents: Anything {},
    } = text::parse_json(json.as_bytes()).map_err(damaged)?;
    let contents = match version.cmp(&T::VERSION) {
        Ordering::Equal => text::parse_json(json.as_bytes()),
        Ordering::Less => T::migrate(version, json.as_bytes()).ok_or_else(|| {
            unusable(
                format!("is in format {version}, which is too old for this kubecred"),
                "move it away and sign in again",
            )
        })?,
        Ordering::Greater => {
            let problem = format!("is in format {version}, from a newer kubecred");
            return Err(unusable(problem, "upgrade kubecred"));
        }
    };
    contents.map_err(damaged)
}

/// The file's JSON without its secrets.
pub(super) fn outline<T: Stored>(contents: &T) -> Result<Box<RawValue>> {
    let file = Versioned {
        version: T::VERSION,
        contents,
    };
    leaving_secrets_out(|| to_raw_value(&file)).map_err(|error| cannot_serialize(&error))
}

fn cannot_serialize(error: &serde_json::Error) -> Error {
    Error::internal(format!("cannot write JSON: {error}"))
}

#[cfg(unix)]
fn others_can_write(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let trusted = [0, rustix::process::geteuid().as_raw()];
    path.metadata()
        .is_ok_and(|file| file.mode() & 0o022 != 0 || !trusted.contains(&file.uid()))
}

#[cfg(not(unix))]
fn others_can_write(_: &Path) -> bool {
    false
}

impl<T: Stored> StoredGuard<T> {
    pub fn save(&self) -> Result<()> {
        let file = Versioned {
            version: T::VERSION,
            contents: &self.contents,
        };
        let json = serde_json::to_string_pretty(&file).map_err(|error| cannot_serialize(&error))?;
        // A file over the limit could not be read again.
        if json.len() as u64 >= LIMIT || Size::check_json(json.as_bytes()).is_err() {
            return Err(Error::unusable(
                "the stored keys would be over the limit of 32 MiB or 150,000 entries",
                "log out of some first",
            ));
        }
        let text = (self.protection).apply(&self.name, json + "\n", || outline(&self.contents))?;
        self.lock.replace(text.as_bytes())
    }
}

impl<T> Deref for StoredGuard<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.contents
    }
}

impl<T> DerefMut for StoredGuard<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.contents
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Env, atomic};

    #[derive(Default, Serialize, Deserialize)]
    struct Users {
        names: Vec<String>,
    }

    impl Stored for Users {
        const VERSION: u32 = 3;

        fn migrate(version: u32, json: &[u8]) -> Option<Result<Self, String>> {
            #[derive(Deserialize)]
            struct V2 {
                name: String,
            }
            let upgrade = |V2 { name }| Self { names: vec![name] };
            (version == 2).then(|| text::parse_json(json).map(upgrade))
        }
    }

    #[test]
    fn an_older_format_is_migrated_and_an_unknown_one_is_refused() {
        let (directory, env) = (tempfile::tempdir().unwrap(), Env::default());
        let cx = Context {
            data_dir: Some(directory.path()),
            ..Context::new(&env)
        };
        let path = directory.path().join("users");
        let open = |json: &str| {
            atomic::write(&path, json.as_bytes(), atomic::Mode::Private).unwrap();
            cx.edit::<Users>("users")
        };
        for (json, problem) in [
            (r#"{"version": 1}"#, "format 1, which is too old"),
            (r#"{"version": 2}"#, "damaged: it has no `name`"),
            (r#"{"version": 4}"#, "format 4, from a newer kubecred"),
        ] {
            let message = open(json).err().unwrap().message();
            assert!(message.contains(problem), "{message}");
        }
        let older = open(r#"{"version": 2, "name": "ada"}"#).unwrap();
        older.save().unwrap();
        let saved: Versioned<Users> = text::parse_json(&std::fs::read(&path).unwrap()).unwrap();
        assert_eq!(saved.version, 3);
        assert_eq!(saved.contents.names, ["ada"]);
    }
}
