//! Who `az` is signed in as, read from its files without starting it.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::ini::{Ini, Syntax};
use kubecred_core::{Context, text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Cloud;

/// The account that `az` would use.
pub(crate) struct Profile {
    files: Rc<Files>,
    pub(crate) account: Account,
}

/// The state of `az`'s configuration at one moment.
struct Files {
    directory: PathBuf,
    cloud: String,
    custom_clouds: String,
    json: String,
    /// Signing in again as the same person, to pick up a new group, can leave the bytes unchanged.
    modified_nanos: u128,
    accounts: Vec<Account>,
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    subscriptions: Vec<Account>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Account {
    id: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    is_default: bool,
    pub(crate) tenant_id: String,
    environment_name: Option<String>,
    pub(crate) user: User,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct User {
    pub(crate) name: String,
    assigned_identity_info: Option<String>,
    #[serde(rename = "cloudShellID")]
    cloud_shell_id: Option<IgnoredAny>,
}

impl User {
    pub(crate) fn is_application(&self, client_id: &str) -> bool {
        let managed = self
            .assigned_identity_info
            .as_deref()
            .and_then(|it| it.strip_prefix("MSIClient-"));
        managed
            .unwrap_or(&self.name)
            .eq_ignore_ascii_case(client_id)
    }

    /// Whether `az` gets this user's tokens from the machine, and not from a sign-in.
    pub(crate) fn is_the_machine(&self) -> bool {
        self.assigned_identity_info.is_some() || self.cloud_shell_id.is_some()
    }
}

impl Files {
    fn read(cx: &Context, directory: PathBuf, cloud: Option<&str>) -> Option<Self> {
        let read = |name| {
            cx.read_text_if_present("az's file", &directory.join(name))
                .ok()
        };
        let modified_nanos = modified_nanos(&directory.join("azureProfile.json"))?;
        let json = read("azureProfile.json")??;
        let cloud = match cloud {
            Some(cloud) => cloud.to_owned(),
            None => configured_cloud(&read("config")?.unwrap_or_default())?.to_owned(),
        };
        let file: File = text::parse_json(json.as_bytes()).ok()?;
        Some(Self {
            custom_clouds: read("clouds.config")?.unwrap_or_default(),
            directory,
            cloud,
            json,
            modified_nanos,
            accounts: file.subscriptions,
        })
    }

    fn only_account(&self, subscription: Option<&str>) -> Option<Account> {
        let wanted = subscription.map(str::to_lowercase);
        let mut matches = self.accounts.iter().filter(|account| {
            let in_cloud = account.environment_name.as_deref().unwrap_or("AzureCloud");
            in_cloud.eq_ignore_ascii_case(&self.cloud)
                && wanted.as_ref().map_or(account.is_default, |wanted| {
                    account.id.eq_ignore_ascii_case(wanted)
                        || account.name.to_lowercase() == *wanted
                })
        });
        matches.next().filter(|_| matches.next().is_none()).cloned()
    }
}

impl Profile {
    /// `None` unless the files show exactly one account that `az` would use.
    pub(crate) fn read(cx: &Context, subscription: Option<&str>) -> Option<Self> {
        let (directory, cloud) = (directory(cx)?, cx.env.get("AZURE_CLOUD_NAME").ok()?);
        let key = format!("{cloud:?} {}", directory.display());
        let files = cx.memoized(&key, || Files::read(cx, directory, cloud).map(Rc::new))?;
        let account = files.only_account(subscription)?;
        Some(Self { files, account })
    }

    /// Where `read` found no account: whether `az` may be signed in all the same. Its profile is
    /// rewritten in place, and half of one must not send a search on to another identity.
    pub(crate) fn is_in_doubt(cx: &Context) -> bool {
        let path = directory(cx).unwrap_or_default().join("azureProfile.json");
        let is_signed_out = |json: String| {
            text::parse_json::<File>(json.as_bytes())
                .is_ok_and(|file| file.subscriptions.is_empty())
        };
        cx.memoized(&format!("az may be signed in: {}", path.display()), || {
            !cx.read_text_if_present("az's file", &path)
                .is_ok_and(|json| json.is_none_or(is_signed_out))
        })
    }

    /// The address of Resource Manager in the cloud that `az` is set to.
    pub(crate) fn resource_manager(&self) -> Option<String> {
        let Files {
            cloud,
            custom_clouds,
            ..
        } = &*self.files;
        let section = Ini::parse(custom_clouds, Syntax::Python)
            .ok()?
            .section(cloud);
        let custom = section.and_then(|it| it.get("endpoint_resource_manager"));
        let known = || cloud.parse::<Cloud>().ok()?.resource_manager();
        (custom.map(str::to_owned)).or_else(|| Some(format!("https://{}", known()?)))
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let files = &self.files;
        key.with("directory", files.directory.as_os_str().as_encoded_bytes())
            .with("cloud", &files.cloud)
            .with("custom clouds", &files.custom_clouds)
            .with("profile", &files.json)
            .with("modified", files.modified_nanos.to_be_bytes())
    }
}

fn directory(cx: &Context) -> Option<PathBuf> {
    match cx.env.path("AZURE_CONFIG_DIR") {
        Some(directory) => std::path::absolute(directory).ok(),
        None => Some(cx.env.home()?.join(".azure")),
    }
}

fn modified_nanos(path: &Path) -> Option<u128> {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    Some(modified.ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos())
}

/// The `name` in the `[cloud]` section of `az`'s `config`. `None` if `az` cannot parse the file.
fn configured_cloud(config: &str) -> Option<&str> {
    let section = Ini::parse(config, Syntax::Python).ok()?.section("cloud");
    Some(
        section
            .and_then(|it| it.get("name"))
            .unwrap_or("AzureCloud"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cloud_comes_from_its_own_section() {
        assert_eq!(
            configured_cloud("[core]\nname = x\n[cloud]\nname = Lab\n"),
            Some("Lab")
        );
        assert_eq!(
            configured_cloud("[cloud]\n[core]\nname = x\n"),
            Some("AzureCloud")
        );
        assert_eq!(configured_cloud("[cloud]\nname = A\nname = B\n"), None);
    }
}
