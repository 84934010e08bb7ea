//! Clusters behind Rancher.

mod cluster_info;
mod discover;
mod keys;
mod native;
mod pod;
mod proxy;
mod rancher_cli;
mod terraform;
mod token;
mod users;

use kubecred_core::{Context, Result, Secret, SecretFiles, SignIn};
use kubecred_rancher::Address;

use super::bearer::Bearer;
use super::command_line::CommandWords;
use super::discovery::Discovery;
use super::finding::Id;
use super::secrets::Secrecy;
use super::takeover::Takeover;
use super::terraform::Resources;
use super::{LeftInClear, Parse, Platform, Plugin, Proxy, TokenCommand};
use crate::kubeconfig::{Authentication, Cluster};

pub(super) struct RancherPlatform;

impl Platform for RancherPlatform {
    fn name(&self) -> &'static str {
        native::COMMAND.name
    }

    fn command(&self) -> clap::Command {
        (native::COMMAND.definition)()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        match words {
            [Some("rancher"), None] => Some(&native::COMMAND),
            [Some("token"), _] => Some(&rancher_cli::COMMAND),
            _ => None,
        }
    }

    fn other_command(&self, [word, _]: CommandWords) -> Option<Parse> {
        (word == Some("rancher")).then_some(native::COMMAND.parse)
    }

    fn secrecy(&self) -> &'static Secrecy {
        &Secrecy {
            secret_flags: &[],
            secret_variables: &["RANCHER_PASSWORD"],
            harmless_variables: &[
                "CATTLE_OAUTH_*",
                cluster_info::CA_VARIABLE,
                "RANCHER_CONFIG_DIR",
                "RANCHER_URL",
            ],
        }
    }

    fn claim(
        &self,
        user: &Authentication,
        clusters: &[&Cluster],
    ) -> Option<Result<Takeover, String>> {
        users::claim(user, clusters)
    }

    fn replace_cluster_info(
        &self,
        cx: &Context,
        plugin: &mut Plugin,
        server: &str,
        ca: Option<&str>,
        _: bool,
    ) {
        cluster_info::write_into(cx, plugin, server, ca);
    }

    fn proxy(&self) -> Option<&'static dyn Proxy> {
        Some(&proxy::RancherProxy)
    }

    fn stored_sign_ins(&self, cx: &Context) -> Result<Vec<Box<dyn SignIn>>> {
        kubecred_rancher::stored_sign_ins(cx)
    }

    fn discovery(&self) -> Option<Discovery> {
        Some(Discovery::of::<discover::Args>())
    }

    fn secret_files(&self) -> Option<SecretFiles> {
        Some(kubecred_rancher::SECRET_FILES)
    }

    fn left_in_clear(&self) -> Option<LeftInClear> {
        Some(LeftInClear {
            what: "the cached token of `rancher --username`, by default for 30 days",
            why: "it is in the cache, and its password is in a file or a variable anyway",
        })
    }

    fn read_token(&self, token: &Secret) -> Option<Box<dyn Bearer>> {
        Some(Box::new(token::RancherKey::read(token)?))
    }

    /// Unless the stanza signs in with a password, all that can be refused is its key.
    fn refusal_id(&self, plugin: &Plugin) -> Id {
        match plugin.flags().get("--username") {
            Some(_) => Id::PluginFailed,
            None => Id::RancherTokenDead,
        }
    }

    fn terraform(&self) -> Option<&'static dyn Resources> {
        Some(&terraform::RancherResources)
    }
}

/// A cluster's address, if it leads through Rancher's proxy.
fn proxy_address(server: &str) -> Option<Address> {
    (server.parse().ok()).filter(|address: &Address| address.cluster.is_some())
}
