//! Google GKE.

mod argo;
mod auth_plugin;
mod discover;
mod native;
mod pod;
mod terraform;
mod token;
mod users;

use kubecred_core::Secret;
use kubecred_gke::{Dialect, Mode};

use super::bearer::Bearer;
use super::command_line::CommandWords;
use super::discovery::Discovery;
use super::secrets::Secrecy;
use super::takeover::Takeover;
use super::terraform::Resources;
use super::{LoginChange, Parse, Platform, Plugin, TokenCommand};
use crate::kubeconfig::{Authentication, Cluster, Stanza, User};

pub(super) struct GkePlatform;

impl Platform for GkePlatform {
    fn name(&self) -> &'static str {
        native::COMMAND.name
    }

    fn command(&self) -> clap::Command {
        (native::COMMAND.definition)()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        match words {
            [Some("gke"), None] => Some(&native::COMMAND),
            [Some("gcp"), None] => Some(&argo::COMMAND),
            [None, _] => Some(&auth_plugin::COMMAND),
            _ => None,
        }
    }

    fn other_command(&self, [word, _]: CommandWords) -> Option<Parse> {
        (word == Some("gke")).then_some(native::COMMAND.parse)
    }

    fn secrecy(&self) -> &'static Secrecy {
        &Secrecy {
            secret_flags: &[],
            // Without any one of its secret variables, a stanza could sign in as someone else.
            secret_variables: &[],
            harmless_variables: &[
                "CLOUDSDK_ACTIVE_CONFIG_NAME",
                "CLOUDSDK_API_ENDPOINT_OVERRIDES_*",
                "CLOUDSDK_AUTH_ACCESS_TOKEN_FILE",
                "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE",
                "CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT",
                "CLOUDSDK_AUTH_TOKEN_HOST",
                "CLOUDSDK_CONFIG",
                "CLOUDSDK_CORE_ACCOUNT",
                "CLOUDSDK_CORE_PROJECT",
                "GCE_METADATA_*",
                "GOOGLE_APPLICATION_CREDENTIALS",
                "GOOGLE_CREDENTIALS",
                "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES",
                "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
                "USE_GKE_GCLOUD_AUTH_PLUGIN",
            ],
        }
    }

    fn claim(&self, user: &Authentication, _: &[&Cluster]) -> Option<Result<Takeover, String>> {
        users::claim(user)
    }

    fn translate_stanza(&self, program: &str, stanza: &Stanza) -> Option<Result<Plugin, String>> {
        (program == auth_plugin::PROGRAM).then(|| auth_plugin::translate(stanza))
    }

    fn login_modes(&self) -> Vec<&'static str> {
        vec![Mode::Gcloud.name(), Mode::Adc(Dialect::Native).name()]
    }

    fn has_login_mode(&self, user: &User) -> bool {
        users::is_for_gke(user)
    }

    fn change_login(&self, plugin: &Plugin, mode: &str) -> Result<LoginChange, String> {
        users::change_login(plugin, mode)
    }

    fn discovery(&self) -> Option<Discovery> {
        Some(Discovery::of::<discover::Args>())
    }

    fn read_token(&self, token: &Secret) -> Option<Box<dyn Bearer>> {
        Some(Box::new(token::GoogleToken::read(token)?))
    }

    fn terraform(&self) -> Option<&'static dyn Resources> {
        Some(&terraform::GkeResources)
    }
}
