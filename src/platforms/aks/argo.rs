//! `argocd-k8s-auth azure`.

use clap::{CommandFactory, Parser};
use kubecred_aks::{Aks, Certificate, Credentials, Format, Mode, Settings};
use kubecred_core::{Env, Error, Result, Secret};

use crate::platforms::aks::overrides::{
    MODE_VARIABLE, in_github_actions, last_set, overriding_variables,
};
use crate::platforms::command_line::{non_empty, parse_dialect};
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "azure",
    selected_by: &[],
    tool: Some(Tool {
        name: "argocd-k8s-auth",
        programs: &["argocd-k8s-auth"],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print an AKS token, configured by the variables of argocd-k8s-auth
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred azure",
    before_help = "Example: kubecred azure",
    override_usage = "kubecred azure"
)]
struct Args {
    #[arg(hide = true)]
    _words: Vec<String>,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |_: Args| {
        // In every mode, it reads the variables that kubelogin reads for a workload identity.
        let setting = |flag| {
            let names = overriding_variables(flag, Mode::WorkloadIdentity, false);
            Ok::<_, Error>(non_empty(
                last_set(env, names)?.map(|(_, value)| value.to_owned()),
            ))
        };
        let mode = env
            .get(MODE_VARIABLE)?
            .map_or(Ok(Mode::WorkloadIdentity), str::parse)?;
        let wants_pop = env.is_true("AAD_IS_POP_TOKEN_ENABLED")?;
        let token_file = env
            .path("AZURE_FEDERATED_TOKEN_FILE")
            .filter(|_| !in_github_actions(env));
        let settings = Settings {
            server: env
                .get("AAD_SERVER_APPLICATION_ID")?
                .map(str::parse)
                .transpose()?
                .unwrap_or_default(),
            format: if wants_pop && mode == Mode::ServicePrincipal {
                Format::from_pop_claims(env.get("AAD_POP_TOKEN_CLAIMS")?.unwrap_or_default())?
            } else {
                Format::Bearer
            },
            cloud: env
                .get("AAD_ENVIRONMENT_NAME")?
                .map(str::parse)
                .transpose()?
                .unwrap_or_default(),
            authority_host: setting("--authority-host")?,
            tenant: env.get("AZURE_TENANT_ID")?.map(str::parse).transpose()?,
            client_id: setting("--client-id")?,
            credentials: Credentials {
                secret: setting("--client-secret")?.map(Secret::from),
                certificate: setting("--client-certificate")?
                    .map(|path| Certificate::File(path.into())),
                certificate_password: setting("--client-certificate-password")?.map(Secret::from),
                federated_token_file: token_file.map(Into::into),
                ..Credentials::default()
            },
            ..Settings::default()
        };
        Invocation::token(Aks { mode, settings }, TokenFlags::default(), env)
    })
}
