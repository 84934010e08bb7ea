//! Refresh tokens in the data directory: one file for each client, with an entry for each account.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Context, LockedFile, Result, Secret, SecretFiles, Stored, sha256_hex};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct SignInFile {
    /// The account for calls without `--login-hint`: the last one that signed in without it.
    /// A sign-in with `--login-hint` never changes it.
    default_account: Option<String>,
    sign_ins: Vec<SignIn>,
}

impl Stored for SignInFile {
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SignIn {
    /// Random for each sign-in, and kept when it is refreshed. Cache keys include it, so a
    /// cached token is not used after its sign-in is removed or replaced.
    pub id: String,
    pub account: String,
    /// Where the account exists, such as its tenant.
    #[serde(rename = "tenant")]
    pub realm: String,
    /// Other names for the account, such as its e-mail address and its object id.
    pub aliases: Vec<String>,
    /// Empty if it was read from an encrypted file. Use [`SignInStore::refresh_token`].
    #[serde(serialize_with = "Secret::serialize_exposed")]
    pub refresh_token: Secret,
}

impl SignIn {
    pub fn is_called(&self, name: &str) -> bool {
        self.aliases
            .iter()
            .chain([&self.account])
            .any(|own| own.eq_ignore_ascii_case(name))
    }
}

/// The sign-ins of one client.
#[derive(Clone)]
pub struct SignInStore {
    /// Relative to the data directory.
    pub file: PathBuf,
}

impl SignInStore {
    pub const fn files_in(folder: &'static str) -> SecretFiles {
        SecretFiles::stored::<SignInFile>(folder)
    }

    /// Every store in one folder of the data directory.
    pub fn all_in(cx: &Context, folder: &str) -> Vec<Self> {
        let entries = cx
            .data_path(folder)
            .into_iter()
            .flat_map(|it| it.read_dir());
        (entries.flatten().flatten())
            .map(|entry| Path::new(folder).join(entry.file_name()))
            .filter(|file| file.extension().is_some_and(|it| it == "json"))
            .map(|file| Self { file })
            .collect()
    }

    pub fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("store", self.file.as_os_str().as_encoded_bytes())
    }

    pub fn find(&self, cx: &Context, hint: Option<&str>) -> Result<Option<SignIn>> {
        let file = self.load(cx)?;
        let name = hint.or(file.default_account.as_deref());
        let found = name.and_then(|name| file.sign_ins.iter().find(|it| it.is_called(name)));
        Ok(found.cloned())
    }

    pub fn all(&self, cx: &Context) -> Result<Vec<SignIn>> {
        Ok(self.load(cx)?.sign_ins.clone())
    }

    /// The account for calls without a hint. It stays the same when its sign-in expires.
    pub fn default_account(&self, cx: &Context) -> Result<Option<String>> {
        Ok(self.load(cx)?.default_account.clone())
    }

    fn load(&self, cx: &Context) -> Result<Rc<SignInFile>> {
        let path = cx.data_path(&self.file).unwrap_or_default();
        cx.memoized(&path.to_string_lossy(), || {
            cx.load_outline(&self.file).map(Rc::new)
        })
    }

    /// The sign-in's current refresh token, or `None` if it has been removed or replaced.
    pub fn refresh_token(&self, cx: &Context, sign_in: &SignIn) -> Result<Option<Secret>> {
        let SignInFile { sign_ins, .. } = cx.load(&self.file)?;
        let current = sign_ins.into_iter().find(|it| it.id == sign_in.id);
        Ok(current.map(|it| it.refresh_token))
    }

    /// The lock to hold while a refresh token is used. Each account has its own.
    pub fn lock(&self, cx: &Context, sign_in: &SignIn) -> Result<LockedFile> {
        let name = self
            .file
            .with_extension(sha256_hex(sign_in.account.as_bytes()));
        cx.lock_file(&cx.data_path(name)?)
    }

    /// Without a token, the sign-in is removed, but its account stays the default.
    pub fn replace_token(&self, cx: &Context, id: &str, token: Option<Secret>) -> Result<()> {
        let mut file = cx.edit::<SignInFile>(&self.file)?;
        match (file.sign_ins.iter_mut().find(|it| it.id == id), token) {
            (Some(sign_in), Some(token)) => sign_in.refresh_token = token,
            _ => file.sign_ins.retain(|it| it.id != id),
        }
        file.save()
    }

    /// Replaces the earlier sign-in of the same account, if there is one.
    pub fn add(&self, cx: &Context, sign_in: &SignIn, is_default: bool) -> Result<()> {
        let mut file = cx.edit::<SignInFile>(&self.file)?;
        file.sign_ins.retain(|it| !it.is_called(&sign_in.account));
        file.sign_ins.push(sign_in.clone());
        if is_default {
            file.default_account = Some(sign_in.account.clone());
        }
        file.save()
    }

    /// Removes and returns the sign-ins that match.
    pub fn remove(&self, cx: &Context, matches: impl Fn(&SignIn) -> bool) -> Result<Vec<SignIn>> {
        let mut file = cx.edit_to_remove::<SignInFile>(&self.file)?;
        let removed: Vec<_> = file.sign_ins.extract_if(.., |it| matches(it)).collect();
        file.default_account
            .take_if(|name| removed.iter().any(|it| it.account == *name));
        file.save()?;
        Ok(removed)
    }
}
