//! `kubecred aks`.

use std::path::PathBuf;

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use kubecred_aks::{
    Certificate, Cloud, Credentials, Format, Logout, Mode, NativeAks, ServerId, Settings, Tenant,
};
use kubecred_core::http::{self, Url};
use kubecred_core::{Env, Error, LoginMethod, Result};

use super::kubelogin::sign_in_group;
use super::logout::AksLogout;
use super::sign_ins::{AksList, AksLogin};
use crate::formats::output;
use crate::platforms::command_line::parse_native;
use crate::platforms::token_flags::{TokenFlags, WaitFlags};
use crate::platforms::{Invocation, OwnCommand, TokenCommand};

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

    /// For devicecode and interactive: the account to sign in as; for azurecli: the one that az must be using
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
    /// Sign in to Entra, in the browser if there is one and otherwise with a code
    #[command(before_help = "Example: kubecred aks login --tenant-id example.com")]
    Login(Box<LoginArgs>),

    /// List who is signed in
    #[command(before_help = "Example: kubecred aks list -o json")]
    List {
        /// How to print the list
        #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t)]
        output: output::Format,
    },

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

#[derive(clap::Args)]
struct LoginArgs {
    /// The tenant [default: AZURE_TENANT_ID or ARM_TENANT_ID]
    #[arg(long, value_name = "TENANT")]
    tenant_id: Option<Tenant>,

    /// Sign in as this account, for the calls that have the same --login-hint
    #[arg(long, value_name = "ACCOUNT")]
    login_hint: Option<String>,

    /// Show a code to enter on any device, even if there is a browser
    #[arg(long)]
    device_code: bool,

    /// The address that the browser returns to, like http://localhost:8400
    #[arg(long, value_name = "URL", value_parser = parse_redirect_port, conflicts_with = "device_code")]
    redirect_url: Option<u16>,

    /// The client application [default: managed AKS's]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// The cluster's server application: a GUID, a URI or a scope [default: managed AKS]
    #[arg(long, value_name = "ID")]
    server_id: Option<ServerId>,

    /// The Azure cloud [default: ARM_ENVIRONMENT, or AzurePublicCloud]
    #[arg(long, value_name = "CLOUD")]
    environment: Option<Cloud>,

    /// Entra's address, in place of the cloud's [default: AZURE_AUTHORITY_HOST]
    #[arg(long, value_name = "URL")]
    authority_host: Option<String>,

    /// Sign in for v1 tokens, for a cluster with self-managed Entra integration
    #[arg(long)]
    legacy: bool,

    /// Sign in for the get-token calls that have this --cache-dir or KUBECACHEDIR
    #[arg(long, value_name = "DIR")]
    kubelogin_cache_dir: Option<String>,

    #[command(flatten)]
    waits: WaitFlags,
}

impl LoginArgs {
    fn into_command(self, env: &Env) -> Result<AksLogin> {
        let flags = Settings {
            server: self.server_id.unwrap_or_default(),
            format: if self.legacy {
                Format::Legacy
            } else {
                Format::Bearer
            },
            authority_host: self.authority_host,
            tenant: self.tenant_id,
            client_id: self.client_id,
            login_hint: self.login_hint,
            redirect_port: self.redirect_url,
            sign_in_group: (self.kubelogin_cache_dir).and_then(|it| sign_in_group(env, &it)),
            ..Settings::default()
        };
        Ok(AksLogin {
            request: NativeAks {
                mode: None,
                cloud: self.environment,
                flags,
            },
            method: if self.device_code {
                LoginMethod::DeviceCode
            } else {
                LoginMethod::Auto
            },
            waits: self.waits.resolve(env)?,
        })
    }
}

impl Action {
    fn into_command(self, env: &Env) -> Result<Box<dyn OwnCommand>> {
        Ok(match self {
            Self::Login(args) => Box::new(args.into_command(env)?),
            Self::List { output } => Box::new(AksList(output)),
            Self::Logout {
                tenant_id: tenant,
                login_hint: account,
                cache_dir,
            } => Box::new(AksLogout::People {
                logout: Logout { tenant, account },
                cache_dir,
            }),
        })
    }
}

impl Args {
    fn into_invocation(self, env: &Env) -> Result<Invocation> {
        if let Some(action) = self.action {
            return action.into_command(env).map(Invocation::Own);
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
