//! What a command line asks for, and how that becomes one login mode's identity.

use kubecred_core::{Context, Error, Identity, Provider, Result};

use crate::application::Application;
use crate::azure_cli::{self, AzureCli};
use crate::entra::Client;
use crate::managed_identity::{self, ManagedIdentity};
use crate::{Cloud, ServerId, Tenant};

/// A request for an AKS token.
#[derive(Clone, Debug)]
pub struct Aks {
    pub mode: Mode,
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    AzureCli,
    ServicePrincipal,
    ManagedIdentity,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub server: ServerId,
    pub cloud: Cloud,
    pub tenant: Option<Tenant>,
    pub client_id: Option<String>,
    pub subscription: Option<String>,
}

impl Provider for Aks {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        let env = cx.env;
        let Settings {
            server,
            cloud,
            tenant,
            client_id,
            subscription,
        } = self.settings.clone();
        let tenant = tenant.map_or_else(
            || env.get("AZURE_TENANT_ID")?.map(str::parse).transpose(),
            |t| Ok(Some(t)),
        )?;
        let client_id = client_id.or(env.get("AZURE_CLIENT_ID")?.map(str::to_owned));
        Ok(match self.mode {
            Mode::AzureCli => {
                use azure_cli::Selector;
                let selector = subscription
                    .map(Selector::Subscription)
                    .or(tenant.map(Selector::Tenant))
                    .unwrap_or(Selector::Default);
                Box::new(AzureCli::resolve(cx, selector, server))
            }
            Mode::ManagedIdentity => {
                use managed_identity::Selector;
                let selector = client_id.map_or(Selector::SystemAssigned, Selector::ClientId);
                Box::new(ManagedIdentity::resolve(env, selector, server)?)
            }
            Mode::ServicePrincipal => {
                let missing = |what, how| {
                    Error::unusable(format!("--login spn needs {what}"), format!("set {how}"))
                };
                Box::new(Application {
                    client: Client {
                        authority: cloud.authority(env.get("AZURE_AUTHORITY_HOST")?)?,
                        tenant: tenant
                            .ok_or_else(|| missing("a tenant", "AZURE_TENANT_ID or --tenant-id"))?,
                        id: client_id.ok_or_else(|| {
                            missing("a client id", "AZURE_CLIENT_ID or --client-id")
                        })?,
                    },
                    secret: (env.secret("AZURE_CLIENT_SECRET")?)
                        .ok_or_else(|| missing("a secret", "AZURE_CLIENT_SECRET"))?,
                    server,
                })
            }
        })
    }
}
