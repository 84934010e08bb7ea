//! Azure AKS.

mod argo;
mod convert_kubeconfig;
mod discover;
mod kubelogin;
mod login_change;
mod logout;
mod native;
mod other_login;
mod overrides;
mod pod;
mod sign_ins;
mod terraform;
mod token;
mod users;

use kubecred_aks::{AKS_CLIENT, AKS_SERVER, Mode};
use kubecred_core::{Context, Error, Secret, SecretFiles, SignIn};

use super::bearer::Bearer;
use super::command_line::CommandWords;
use super::discovery::Discovery;
use super::finding::{Finding, Id};
use super::secrets::Secrecy;
use super::takeover::Takeover;
use super::terraform::Resources;
use super::{LoginChange, Parse, Platform, Plugin, TokenCommand};
use crate::formats::shell::note;
use crate::kubeconfig::{Authentication, Cluster, User};

pub(super) struct AksPlatform;

impl Platform for AksPlatform {
    fn name(&self) -> &'static str {
        native::COMMAND.name
    }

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
            secret_variables: &[
                "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE_PASSWORD",
                "AAD_SERVICE_PRINCIPAL_CLIENT_SECRET",
                "AAD_USER_PRINCIPAL_PASSWORD",
                "ARM_CLIENT_CERTIFICATE",
                "ARM_CLIENT_CERTIFICATE_PASSWORD",
                "ARM_CLIENT_SECRET",
                "AZURE_CLIENT_CERTIFICATE_PASSWORD",
                "AZURE_CLIENT_SECRET",
                "AZURE_PASSWORD",
            ],
            harmless_variables: &[
                "AAD_ENVIRONMENT_NAME",
                "AAD_IS_POP_TOKEN_ENABLED",
                "AAD_LOGIN_METHOD",
                "AAD_POP_TOKEN_CLAIMS",
                "AAD_SERVER_APPLICATION_ID",
                "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE",
                "AAD_SERVICE_PRINCIPAL_CLIENT_ID",
                "AAD_USER_PRINCIPAL_NAME",
                "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
                "ARM_CLIENT_CERTIFICATE_PATH",
                "ARM_CLIENT_ID",
                "ARM_ENVIRONMENT",
                "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
                "ARM_METADATA_HOSTNAME",
                "ARM_MSI_ENDPOINT",
                "ARM_OIDC_TOKEN_FILE_PATH",
                "ARM_TENANT_ID",
                "ARM_USE_*",
                "AZD_CONFIG_DIR",
                "AZURESUBSCRIPTION_*",
                "AZURE_AUTHORITY_HOST",
                "AZURE_CLIENT_CERTIFICATE_PATH",
                "AZURE_CLIENT_ID",
                "AZURE_CLI_TIMEOUT",
                "AZURE_CLOUD_NAME",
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

    fn has_login_mode(&self, user: &User) -> bool {
        users::plugin_of(user).is_some()
    }

    fn change_login(&self, plugin: &Plugin, mode: &str) -> Result<LoginChange, String> {
        let mode = mode.parse().map_err(|error: Error| error.message())?;
        login_change::apply(plugin, mode)
    }

    fn stored_sign_ins(&self, cx: &Context) -> Result<Vec<Box<dyn SignIn>>, Error> {
        let accounts = kubecred_aks::accounts(cx)?.into_iter();
        Ok(accounts.map(|it| Box::new(it) as _).collect())
    }

    fn discovery(&self) -> Option<Discovery> {
        Some(Discovery::of::<discover::Args>())
    }

    fn secret_files(&self) -> Option<SecretFiles> {
        Some(kubecred_aks::SECRET_FILES)
    }

    fn read_token(&self, token: &Secret) -> Option<Box<dyn Bearer>> {
        Some(Box::new(token::EntraToken::read(token)?))
    }

    fn check_arguments(&self, plugin: &Plugin, owner: &str) -> Option<Finding> {
        let is_the_client = plugin
            .flags()
            .value_of("--server-id")?
            .eq_ignore_ascii_case(AKS_CLIENT);
        is_the_client.then(|| {
            Finding::error(
                Id::AksAudience,
                format!("{owner} gives AKS's client id as its --server-id"),
                [
                    note("in args, use:"),
                    format!("\"--server-id\", \"{AKS_SERVER}\""),
                ],
            )
        })
    }

    fn other_login(&self, cx: &Context, plugin: &Plugin) -> Option<(&'static str, String)> {
        other_login::find(cx, plugin)
    }

    fn terraform(&self) -> Option<&'static dyn Resources> {
        Some(&terraform::AksResources)
    }
}

/// Whether a stanza is for AKS, and has `--login` and `--server-id`. Argo CD's has no flags.
fn takes_flags(plugin: &Plugin) -> bool {
    [&native::COMMAND, &kubelogin::COMMAND].contains(&plugin.command)
}
