//! Refresh tokens in the data directory: a file for each client, and in it a line for each account.

use std::path::{Path, PathBuf};

use kubecred_core::cache::{Key, KeyBuilder, Summary};
use kubecred_core::{Context, Editing, Result, Secret, Stored, jwt};
use serde::{Deserialize, Serialize};

use crate::entra::Client;
use crate::{PROVIDER, Tenant};

const FOLDER: &str = "entra";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Page {
    pub(super) sign_ins: Vec<SignIn>,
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
    /// Made without `--login-hint`, and so the one for calls without it. Signing in to a second
    /// account never changes who those are.
    is_default: bool,
    #[serde(serialize_with = "Secret::serialize_exposed")]
    pub(super) refresh_token: Secret,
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
        let mut sign_ins = cx.load::<Page>(&self.file)?.sign_ins.into_iter();
        Ok(sign_ins
            .find(|it| hint.map_or(it.is_default, |hint| it.account.eq_ignore_ascii_case(hint))))
    }

    pub(super) fn open(&self, cx: &Context) -> Result<Editing<Page>> {
        cx.edit(&self.file)
    }

    pub(super) fn add(
        &self,
        cx: &Context,
        account: &str,
        refresh_token: Secret,
        is_default: bool,
    ) -> Result<SignIn> {
        let sign_in = SignIn {
            id: jwt::unique_id()?,
            account: account.to_owned(),
            tenant: self.tenant.to_string(),
            is_default,
            refresh_token,
        };
        let mut page = self.open(cx)?;
        page.sign_ins
            .retain(|it| !it.account.eq_ignore_ascii_case(account));
        page.sign_ins.push(sign_in.clone());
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
    pub fn run(&self, cx: &Context) -> Result<Vec<Forgotten>> {
        let files = cx
            .data_path(FOLDER)?
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut forgotten = Vec::new();
        for file in files.filter(|file| file.path().extension().is_some_and(|it| it == "json")) {
            let mut page = cx.edit::<Page>(Path::new(FOLDER).join(file.file_name()))?;
            let matching = page
                .sign_ins
                .extract_if(.., |it| self.matches(&it.account, &it.tenant));
            forgotten.extend(matching.map(
                |SignIn {
                     account, tenant, ..
                 }| Forgotten { account, tenant },
            ));
            page.save()?;
        }
        Ok(forgotten)
    }

    /// Whether a cache entry is the token of a person whom this signs out.
    pub fn covers(&self, entry: &Summary) -> bool {
        let person = entry
            .identity
            .strip_prefix("user ")
            .filter(|_| entry.provider == PROVIDER);
        let parts = person.and_then(|text| text.split_once(", for ")?.0.split_once(" in tenant "));
        parts.is_some_and(|(account, tenant)| self.matches(account, tenant))
    }

    /// Whether a cache entry is from Entra at all.
    pub fn is_entras(entry: &Summary) -> bool {
        entry.provider == PROVIDER
    }

    fn matches(&self, account: &str, tenant: &str) -> bool {
        self.tenant
            .as_ref()
            .is_none_or(|wanted| wanted.as_str() == tenant)
            && self
                .account
                .as_ref()
                .is_none_or(|wanted| wanted.eq_ignore_ascii_case(account))
    }
}
