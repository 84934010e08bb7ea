//! `kubecred aks`.

use kubecred_aks::{Aks, Cloud, Mode, ServerId, Settings, Tenant};
use kubecred_core::{Env, Result};

use super::{Invocation, TokenFlags};

#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "lower")]
enum Login {
    AzureCli,
    Spn,
    Msi,
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// How to sign in
    #[arg(long, value_name = "MODE")]
    login: Login,

    /// The cluster's server application: a GUID, a URI or a scope [default: managed AKS]
    #[arg(long, value_name = "ID")]
    server_id: Option<ServerId>,

    /// The tenant [default: AZURE_TENANT_ID]
    #[arg(long, value_name = "TENANT")]
    tenant_id: Option<Tenant>,

    /// The application or managed identity to sign in as [default: AZURE_CLIENT_ID]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// For azurecli: use the account that has this subscription
    #[arg(long, value_name = "ID_OR_NAME", conflicts_with = "tenant_id")]
    subscription: Option<String>,

    /// The Azure cloud [default: AzurePublicCloud]
    #[arg(long, value_name = "CLOUD")]
    environment: Option<Cloud>,

    #[command(flatten)]
    token: TokenFlags,
}

impl Args {
    pub(super) fn into_invocation(self, env: &Env) -> Result<Invocation> {
        let request = Aks {
            mode: match self.login {
                Login::AzureCli => Mode::AzureCli,
                Login::Spn => Mode::ServicePrincipal,
                Login::Msi => Mode::ManagedIdentity,
            },
            settings: Settings {
                server: self.server_id.unwrap_or_default(),
                cloud: self.environment.unwrap_or_default(),
                tenant: self.tenant_id,
                client_id: self.client_id,
                subscription: self.subscription,
            },
        };
        Invocation::token(request, self.token, env)
    }
}
