//! Refresh tokens in the data directory: a file for each client, and in it a line for each account.

use std::path::{Path, PathBuf};

use kubecred_core::cache::{Key, KeyBuilder, Owner, Summary};
use kubecred_core::{Context, LockedFile, Result, Secret, Stored, random, sha256_hex};
use serde::{Deserialize, Serialize};

use crate::entra::Client;
use crate::{PROVIDER, Tenant};

const FOLDER: &str = "entra";

#[derive(Default, Serialize, Deserialize)]
struct Page {
    /// The account for calls without `--login-hint`: the last to sign in without one.
    /// Signing in to a second account never changes who those calls are.
    default_account: Option<String>,
    sign_ins: Vec<SignIn>,
}

impl Stored for Page {
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SignIn {
    /// New at each sign-in and kept through refreshes, so cached tokens end with their sign-in.
    pub(super) id: String,
    pub(super) account: String,
    tenant: String,
    /// Other names for the account, such as its e-mail address and its object id.
    aliases: Vec<String>,
    #[serde(serialize_with = "Secret::serialize_exposed")]
    pub(super) refresh_token: Secret,
}

impl SignIn {
    fn is_called(&self, name: &str) -> bool {
        self.aliases
            .iter()
            .chain([&self.account])
            .any(|own| own.eq_ignore_ascii_case(name))
    }
}

/// The sign-ins for one authority, tenant and client.
pub(super) struct Book {
    file: PathBuf,
    tenant: Tenant,
}

impl Book {
    /// The file's name is a part of the stored format: to change it would sign everyone out.
    pub(super) fn of(client: &Client, is_legacy: bool, group: Option<String>) -> Self {
        let name = Key::of(PROVIDER, "sign-ins")
            .with("authority", client.authority.as_str())
            .with("tenant", client.tenant.as_str())
            .with("client", client.id.to_lowercase())
            .with_optional("legacy", is_legacy.then_some(""))
            .with_optional("group", group);
        Self {
            file: Path::new(FOLDER).join(format!("{}.json", name.describing("").id())),
            tenant: client.tenant.clone(),
        }
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("book", self.file.as_os_str().as_encoded_bytes())
    }

    pub(super) fn find(&self, cx: &Context, hint: Option<&str>) -> Result<Option<SignIn>> {
        let Page {
            default_account,
            sign_ins,
        } = cx.load(&self.file)?;
        let name = hint.or(default_account.as_deref());
        Ok(sign_ins
            .into_iter()
            .find(|it| name.is_some_and(|name| it.is_called(name))))
    }

    /// Held while a refresh token is spent. Other accounts need not wait for it.
    pub(super) fn lock(&self, cx: &Context, sign_in: &SignIn) -> Result<LockedFile> {
        let name = self
            .file
            .with_extension(sha256_hex(sign_in.account.as_bytes()));
        cx.lock_file(&cx.data_path(name)?)
    }

    /// Without a token, the sign-in is dropped.
    pub(super) fn replace_token(
        &self,
        cx: &Context,
        sign_in: &SignIn,
        token: Option<Secret>,
    ) -> Result<()> {
        let mut page = cx.edit::<Page>(&self.file)?;
        let old = page
            .sign_ins
            .extract_if(.., |it| it.id == sign_in.id)
            .next();
        page.sign_ins
            .extend(old.zip(token).map(|(old, refresh_token)| SignIn {
                refresh_token,
                ..old
            }));
        page.save()
    }

    /// The first of `names` is the account's own.
    pub(super) fn add(
        &self,
        cx: &Context,
        names: &[&str],
        refresh_token: Secret,
        is_default: bool,
    ) -> Result<SignIn> {
        let mut names = names.iter().map(|name| (*name).to_owned());
        let sign_in = SignIn {
            id: random::uuid()?,
            account: names.next().unwrap_or_default(),
            tenant: self.tenant.to_string(),
            aliases: names.collect(),
            refresh_token,
        };
        let mut page = cx.edit::<Page>(&self.file)?;
        page.sign_ins.retain(|it| !it.is_called(&sign_in.account));
        page.sign_ins.push(sign_in.clone());
        if is_default {
            page.default_account = Some(sign_in.account.clone());
        }
        page.save()?;
        Ok(sign_in)
    }
}

/// A request to forget sign-ins. What is not given matches all.
#[derive(Default)]
pub struct Logout {
    pub tenant: Option<Tenant>,
    pub account: Option<String>,
}

pub struct Forgotten {
    pub account: String,
    pub tenant: String,
}

impl Logout {
    /// Those who were signed out, and the first error. One damaged file keeps nobody else signed in.
    pub fn run(&self, cx: &Context) -> (Vec<Forgotten>, Result<()>) {
        let mut forgotten = Vec::new();
        let mut clear = |file: PathBuf| {
            let mut page = cx.edit::<Page>(file)?;
            let matching = page
                .sign_ins
                .extract_if(.., |it| self.matches(&it.tenant, |name| it.is_called(name)));
            let matching: Vec<_> = matching
                .map(
                    |SignIn {
                         account, tenant, ..
                     }| Forgotten { account, tenant },
                )
                .collect();
            page.default_account
                .take_if(|name| matching.iter().any(|it| it.account == *name));
            page.save()?;
            forgotten.extend(matching);
            Ok(())
        };
        let files = cx
            .data_path(FOLDER)
            .into_iter()
            .flat_map(|folder| folder.read_dir())
            .flatten()
            .flatten();
        let files = files.map(|file| Path::new(FOLDER).join(file.file_name()));
        let outcomes: Vec<_> = files
            .filter(|file| file.extension().is_some_and(|it| it == "json"))
            .map(&mut clear)
            .collect();
        (forgotten, outcomes.into_iter().collect())
    }

    /// Whether a cache entry is the token of a person whom this signs out.
    pub fn covers(&self, entry: &Summary, forgotten: &[Forgotten]) -> bool {
        let owner = entry.owner.as_ref().filter(|_| Self::is_entras(entry));
        owner.is_some_and(|Owner { realm, account }| {
            let is_owner = |it: &Forgotten| it.account == *account && it.tenant == *realm;
            self.matches(realm, |name| name.eq_ignore_ascii_case(account))
                || forgotten.iter().any(is_owner)
        })
    }

    /// Whether a cache entry is from Entra at all.
    pub fn is_entras(entry: &Summary) -> bool {
        entry.provider == PROVIDER
    }

    fn matches(&self, tenant: &str, is_called: impl Fn(&str) -> bool) -> bool {
        self.tenant
            .as_ref()
            .is_none_or(|wanted| wanted.as_str() == tenant)
            && self.account.as_deref().is_none_or(is_called)
    }
}
