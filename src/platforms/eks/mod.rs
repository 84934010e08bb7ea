//! Amazon EKS.

mod argo;
mod authenticator;
mod aws_cli;
mod checks;
mod discover;
mod login;
mod native;
mod pod;
mod terraform;
mod token;

use kubecred_core::{Context, Env, Result, Secret, SignIn};
use kubecred_eks::Region;

use super::bearer::Bearer;
use super::command_line::{CommandWords, command_words};
use super::discovery::Discovery;
use super::finding::Finding;
use super::secrets::Secrecy;
use super::terraform::Resources;
use super::{Invocation, LeftInClear, Parse, Platform, Plugin, TokenCommand, usage};
use crate::kubeconfig::KubeContext;

pub(super) struct EksPlatform;

impl Platform for EksPlatform {
    fn name(&self) -> &'static str {
        native::COMMAND.name
    }

    fn command(&self) -> clap::Command {
        (native::COMMAND.definition)()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        match words {
            [Some("eks"), None] => Some(&native::COMMAND),
            [Some("eks"), Some("get-token")] => Some(&aws_cli::COMMAND),
            [Some("token"), _] => Some(&authenticator::COMMAND),
            [Some("aws"), _] => Some(&argo::COMMAND),
            _ => None,
        }
    }

    fn other_command(&self, [word, _]: CommandWords) -> Option<Parse> {
        (word == Some("eks")).then_some(explain_second_word)
    }

    fn secrecy(&self) -> &'static Secrecy {
        &Secrecy {
            secret_flags: &[],
            secret_variables: &["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
            harmless_variables: &[
                "AWS_ACCESS_KEY_ID",
                "AWS_CA_BUNDLE",
                "AWS_CONFIG_FILE",
                "AWS_CONTAINER_*",
                "AWS_CREDENTIAL_FILE",
                "AWS_DEFAULT_*",
                "AWS_EC2_METADATA_*",
                "AWS_ENDPOINT_URL*",
                "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                "AWS_LOGIN_CACHE_DIRECTORY",
                "AWS_MAX_ATTEMPTS",
                "AWS_METADATA_SERVICE_*",
                "AWS_PAGER",
                "AWS_PROFILE",
                "AWS_REGION",
                "AWS_RETRY_MODE",
                "AWS_ROLE_*",
                "AWS_SDK_LOAD_CONFIG",
                "AWS_SHARED_CREDENTIALS_FILE",
                "AWS_STS_REGIONAL_ENDPOINTS",
                "AWS_USE_*",
                "AWS_WEB_IDENTITY_TOKEN_FILE",
                "DEFAULT_ROLE",
                "KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID",
            ],
        }
    }

    fn check_takeover(&self, cx: &Context, plugin: &Plugin) -> Result<()> {
        if *plugin.command != aws_cli::COMMAND {
            return Ok(());
        }
        let key = format!("AWS CLI aliases in {:?}", cx.env.home());
        cx.memoized(&key, || kubecred_eks::refuse_aliases(cx))
    }

    fn replace_cluster_info(
        &self,
        _: &Context,
        Plugin { stanza, .. }: &mut Plugin,
        server: &str,
        _: Option<&str>,
        provides_cluster_info: bool,
    ) {
        let is_needed =
            provides_cluster_info && stanza.expose_variable("AWS_DEFAULT_REGION").is_none();
        if let Some(region) = Region::of_cluster_address(server).filter(|_| is_needed) {
            stanza.set_variable("AWS_DEFAULT_REGION", region.to_string());
        }
    }

    fn stored_sign_ins(&self, cx: &Context) -> Result<Vec<Box<dyn SignIn>>> {
        kubecred_eks::stored_sign_ins(cx)
    }

    fn discovery(&self) -> Option<Discovery> {
        Some(Discovery::of::<discover::Args>())
    }

    fn left_in_clear(&self) -> Option<LeftInClear> {
        Some(LeftInClear {
            what: "the AWS sign-in files in ~/.aws/sso/cache and ~/.aws/login/cache",
            why: "the AWS CLI and SDKs share them, and cannot read them encrypted",
        })
    }

    fn read_token(&self, token: &Secret) -> Option<Box<dyn Bearer>> {
        Some(Box::new(token::EksToken::read(token)?))
    }

    fn check_context(&self, cx: &Context, plugin: &Plugin, context: &KubeContext) -> Vec<Finding> {
        let findings = [
            checks::profile(cx, plugin, context),
            checks::misspelt_key(cx, plugin),
            checks::cluster_name(plugin, context),
        ];
        findings.into_iter().flatten().collect()
    }

    fn explain_output(
        &self,
        cx: &Context,
        plugin: &Plugin,
        context: &KubeContext,
    ) -> Option<Finding> {
        checks::output(cx, plugin, context)
    }

    fn terraform(&self) -> Option<&'static dyn Resources> {
        Some(&terraform::EksResources)
    }
}

/// The word after `eks` is `login`, a command of the AWS CLI, or a stray word after one of our flags.
fn explain_second_word(env: &Env, args: &[String]) -> Result<Invocation> {
    match command_words(args) {
        [_, Some("login")] => (native::COMMAND.parse)(env, args),
        [_, Some(word)] if word.contains('-') || args.get(1).is_some_and(|it| it == word) => {
            Err(usage::not_our_command(word))
        }
        _ => (native::COMMAND.parse)(env, args),
    }
}
