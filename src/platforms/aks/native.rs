//! `kubecred aks`.

use std::path::PathBuf;

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use kubecred_aks::{
    Certificate, Cloud, Credentials, Format, Logout, Mode, NativeAks, ServerId, Settings, Tenant,
};
use kubecred_core::http::{self, Url};
use kubecred_core::{Env, Error, Result};

use crate::platforms::aks::logout::AksLogout;
use crate::platforms::command_line::parse_native;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

const AUTO: &str = "auto";

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "aks",
    selected_by: &[],
    tool: None,
    definition: Args::command,
    parse: |env, args| parse_native(args, |args: Args| args.into_invocation(env)),
};

/// Print a token for an Azure AKS cluster
#[derive(clap::Parser)]
#[command(
    name = "aks",
    before_help = "Example: kubecred aks",
    args_conflicts_with_subcommands = true
)]
struct Args {
    #[command(subcommand)]
    action: Option<Action>,

    /// How to sign in; auto picks from the variables that are set and from az's files
    #[arg(long, value_name = "MODE", default_value = AUTO,
          value_parser = PossibleValuesParser::new([AUTO].into_iter().chain(Mode::ALL.map(Mode::name))))]
    login: String,

    /// The cluster's server application: a GUID, a URI or a scope [default: managed AKS]
    #[arg(long, value_name = "ID")]
    server_id: Option<ServerId>,

    /// The tenant [default: AZURE_TENANT_ID or ARM_TENANT_ID]
    #[arg(long, value_name = "TENANT")]
    tenant_id: Option<Tenant>,

    /// The application or managed identity [default: AZURE_CLIENT_ID or ARM_CLIENT_ID]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// The Azure cloud [default: ARM_ENVIRONMENT, or AzurePublicCloud]
    #[arg(long, value_name = "CLOUD")]
    environment: Option<Cloud>,

    /// Entra's address, in place of the cloud's [default: AZURE_AUTHORITY_HOST]
    #[arg(long, value_name = "URL")]
    authority_host: Option<String>,

    /// For azurecli: use the account that has this subscription
    #[arg(long, value_name = "ID_OR_NAME", conflicts_with = "tenant_id")]
    subscription: Option<String>,

    /// For spn: a PEM or PFX file with the certificate and its key
    #[arg(long, value_name = "FILE")]
    client_certificate: Option<PathBuf>,

    /// For workloadidentity: the file that holds the federated token
    #[arg(long, value_name = "FILE", conflicts_with = "client_certificate")]
    federated_token_file: Option<PathBuf>,

    /// For azurepipelines: the service connection
    #[arg(long, value_name = "ID")]
    azure_pipelines_service_connection_id: Option<String>,

    /// For msi: choose the identity by its resource id
    #[arg(long, value_name = "ID", conflicts_with = "client_id")]
    identity_resource_id: Option<String>,

    /// For devicecode and interactive: the account to sign in as
    #[arg(long, value_name = "ACCOUNT")]
    login_hint: Option<String>,

    /// For interactive: the address that the browser returns to, like http://localhost:8400
    #[arg(long, value_name = "URL", value_parser = parse_redirect_port)]
    redirect_url: Option<u16>,

    /// For ropc: the user; the password comes from AZURE_PASSWORD [default: AZURE_USERNAME]
    #[arg(long, value_name = "ACCOUNT")]
    username: Option<String>,

    /// Get a v1 token, for a cluster with self-managed Entra integration
    #[arg(long)]
    legacy: bool,

    /// Get a proof-of-possession token with these claims, like u=ARM_ID
    #[arg(long, value_name = "CLAIMS", value_parser = Format::from_pop_claims, conflicts_with = "legacy")]
    pop_claims: Option<Format>,

    /// Implied by --pop-claims
    #[arg(long = "pop-enabled", requires = "pop_claims", hide = true)]
    _pop_enabled: bool,

    #[command(flatten)]
    token: TokenFlags,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Forget sign-ins and their cached tokens
    #[command(before_help = "Example: kubecred aks logout --login-hint ada@example.com")]
    Logout {
        /// Only those to this tenant
        #[arg(long, value_name = "TENANT")]
        tenant_id: Option<Tenant>,

        /// Only those of this account
        #[arg(long, value_name = "ACCOUNT")]
        login_hint: Option<String>,

        /// The cache to remove their tokens from, if not the usual one
        #[arg(long, value_name = "DIR")]
        cache_dir: Option<PathBuf>,
    },
}

impl Args {
    fn into_invocation(self, env: &Env) -> Result<Invocation> {
        if let Some(Action::Logout {
            tenant_id: tenant,
            login_hint: account,
            cache_dir,
        }) = self.action
        {
            let logout = Logout { tenant, account };
            return Ok(Invocation::Own(Box::new(AksLogout::People {
                logout,
                cache_dir,
            })));
        }
        let flags = Settings {
            server: self.server_id.unwrap_or_default(),
            format: self
                .pop_claims
                .or(self.legacy.then_some(Format::Legacy))
                .unwrap_or_default(),
            authority_host: self.authority_host,
            tenant: self.tenant_id,
            client_id: self.client_id,
            credentials: Credentials {
                certificate: self.client_certificate.map(Certificate::File),
                federated_token_file: self.federated_token_file,
                service_connection: self.azure_pipelines_service_connection_id,
                ..Credentials::default()
            },
            subscription: self.subscription,
            identity_resource_id: self.identity_resource_id,
            username: self.username,
            login_hint: self.login_hint,
            redirect_port: self.redirect_url,
            ..Settings::default()
        };
        let request = NativeAks {
            mode: (self.login != AUTO)
                .then(|| self.login.parse())
                .transpose()?,
            cloud: self.environment,
            flags,
        };
        Invocation::token(request, self.token, env)
    }
}

/// Only the port is used. Zero leaves the choice to the system.
fn parse_redirect_port(text: &str) -> Result<u16> {
    let url = Url::parse(text)
        .ok()
        .filter(http::is_loopback)
        .ok_or_else(|| {
            Error::usage(
                "--redirect-url is not an address on loopback",
                "write it like http://localhost:8400",
            )
        })?;
    Ok(url.port().unwrap_or(0))
}
