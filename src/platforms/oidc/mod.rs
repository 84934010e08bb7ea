//! Any OpenID Connect provider.

mod auth_provider;
mod kubelogin;
mod native;
mod pod;
mod token;

use kubecred_core::{Context, Result, Secret, SecretFiles, SignIn};

use super::bearer::Bearer;
use super::command_line::CommandWords;
use super::refusal::Diagnosis;
use super::secrets::Secrecy;
use super::takeover::{Takeover, TokenReturn};
use super::{Parse, Platform, Plugin, TokenCommand};
use crate::kubeconfig::{Authentication, Cluster};

/// The variables in which the stanzas that kubecred writes have their secrets.
const SECRET_VARIABLE: &str = "OIDC_CLIENT_SECRET";
const PASSWORD_VARIABLE: &str = "OIDC_PASSWORD";

pub(super) struct OidcPlatform;

impl Platform for OidcPlatform {
    fn name(&self) -> &'static str {
        native::COMMAND.name
    }

    fn command(&self) -> clap::Command {
        (native::COMMAND.definition)()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        match words {
            [Some("oidc"), _] => Some(&native::COMMAND),
            [Some("oidc-login"), Some("get-token")] => Some(&kubelogin::AS_A_PLUGIN),
            [Some("get-token"), _] => Some(&kubelogin::COMMAND),
            _ => None,
        }
    }

    fn other_command(&self, _: CommandWords) -> Option<Parse> {
        None
    }

    fn secrecy(&self) -> &'static Secrecy {
        &Secrecy {
            secret_flags: &[],
            secret_variables: &[SECRET_VARIABLE, PASSWORD_VARIABLE],
            harmless_variables: &[],
        }
    }

    fn required_secret_flags(&self) -> &'static [&'static str] {
        &[
            "--oidc-client-secret",
            "--oidc-request-header",
            "--password",
        ]
    }

    fn claim(&self, user: &Authentication, _: &[&Cluster]) -> Option<Result<Takeover, String>> {
        auth_provider::claim(user)
    }

    fn takeover_notes(&self, plugin: &Plugin) -> Vec<String> {
        kubelogin::notes(&plugin.flags())
    }

    fn token_return(&self) -> Option<Box<dyn TokenReturn>> {
        Some(Box::<kubecred_oidc::Restore>::default())
    }

    fn stored_sign_ins(&self, cx: &Context) -> Result<Vec<Box<dyn SignIn>>> {
        kubecred_oidc::stored_sign_ins(cx)
    }

    fn secret_files(&self) -> Option<SecretFiles> {
        Some(kubecred_oidc::SECRET_FILES)
    }

    fn read_token(&self, token: &Secret) -> Option<Box<dyn Bearer>> {
        Some(Box::new(token::OidcToken::read(token)?))
    }

    fn explain_opaque_token(&self) -> Option<Diagnosis> {
        Some(Diagnosis::Likely {
            why: "it is an opaque access token, and an API server can verify only a JWT".into(),
            fix: "send the ID token, or name the cluster's audience so that the provider issues a \
                  JWT: for Auth0, add --param audience=AUDIENCE",
        })
    }
}
