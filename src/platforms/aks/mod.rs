//! Azure AKS.

mod argo;
mod convert_kubeconfig;
mod kubelogin;
mod login_change;
mod logout;
mod native;
mod overrides;
mod pod;
mod users;

use kubecred_aks::Mode;

use super::command_line::CommandWords;
use super::secrets::Secrecy;
use super::takeover::Takeover;
use super::{LoginChange, Parse, Platform, Plugin, TokenCommand};
use crate::kubeconfig::{Authentication, Cluster, Stanza};

pub(super) struct AksPlatform;

impl Platform for AksPlatform {
    fn command(&self) -> clap::Command {
        (native::COMMAND.definition)()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        match words {
            [Some("aks"), None] => Some(&native::COMMAND),
            [Some("get-token"), _] => Some(&kubelogin::COMMAND),
            [Some("azure"), _] => Some(&argo::COMMAND),
            _ => None,
        }
    }

    fn other_command(&self, [word, _]: CommandWords) -> Option<Parse> {
        match word? {
            "aks" => Some(native::COMMAND.parse),
            "convert-kubeconfig" => Some(convert_kubeconfig::translate),
            "remove-cache-dir" | "remove-tokens" => Some(kubelogin::translate_removal),
            _ => None,
        }
    }

    fn secrecy(&self) -> &'static Secrecy {
        &Secrecy {
            secret_flags: &[
                "--client-secret",
                "--client-certificate-password",
                "--password",
            ],
            secret_variables: &["ARM_CLIENT_CERTIFICATE"],
            harmless_variables: &[
                "AAD_ENVIRONMENT_NAME",
                "AAD_IS_POP_TOKEN_ENABLED",
                "AAD_LOGIN_METHOD",
                "AAD_POP_TOKEN_CLAIMS",
                "AAD_SERVER_APPLICATION_ID",
                "AAD_SERVICE_PRINCIPAL_CLIENT_ID",
                "AAD_USER_PRINCIPAL_NAME",
                "ARM_CLIENT_CERTIFICATE_PATH",
                "ARM_CLIENT_ID",
                "ARM_ENVIRONMENT",
                "ARM_OIDC_TOKEN_FILE_PATH",
                "ARM_TENANT_ID",
                "ARM_USE_*",
                "AZD_CONFIG_DIR",
                "AZURESUBSCRIPTION_*",
                "AZURE_AUTHORITY_HOST",
                "AZURE_CLIENT_CERTIFICATE_PATH",
                "AZURE_CLIENT_ID",
                "AZURE_CLI_TIMEOUT",
                "AZURE_CONFIG_DIR",
                "AZURE_FEDERATED_TOKEN_FILE",
                "AZURE_TENANT_ID",
                "AZURE_USERNAME",
                "KUBECACHEDIR",
            ],
        }
    }

    fn claim(&self, user: &Authentication, _: &[&Cluster]) -> Option<Result<Takeover, String>> {
        users::claim(user)
    }

    fn login_modes(&self) -> Vec<&'static str> {
        Mode::ALL.map(Mode::name).into()
    }

    fn change_login(&self, plugin: &Plugin, change: &LoginChange) -> Result<Stanza, String> {
        login_change::apply(plugin, change)
    }
}
