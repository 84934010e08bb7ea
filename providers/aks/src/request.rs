//! What a command line asks for, and how that becomes one login mode's identity.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use kubecred_core::{Basis, Context, Error, Identity, Inspection, Provider, Result, Secret, State};

use crate::application::{Application, CredentialSource, Issuer};
use crate::azd::Azd;
use crate::azure_cli::{self, AzureCli};
use crate::managed_identity::{self, ManagedIdentity};
use crate::person::{Flow, PasswordUser, User};
use crate::target::Target;
use crate::{AKS_CLIENT, Cloud, Format, ServerId, Tenant};

/// A request for an AKS token, after precedence between flags and variables has been applied.
#[derive(Clone, Debug)]
pub struct Aks {
    pub mode: Mode,
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    AzureCli,
    Azd,
    ServicePrincipal,
    ManagedIdentity,
    WorkloadIdentity,
    AzurePipelines,
    DeviceCode,
    Interactive,
    Password,
}

impl Mode {
    pub const ALL: [Self; 9] = [
        Self::AzureCli,
        Self::ServicePrincipal,
        Self::ManagedIdentity,
        Self::WorkloadIdentity,
        Self::AzurePipelines,
        Self::Azd,
        Self::DeviceCode,
        Self::Interactive,
        Self::Password,
    ];

    /// Its value for `--login`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::AzureCli => "azurecli",
            Self::Azd => "azd",
            Self::ServicePrincipal => "spn",
            Self::ManagedIdentity => "msi",
            Self::WorkloadIdentity => "workloadidentity",
            Self::AzurePipelines => "azurepipelines",
            Self::DeviceCode => "devicecode",
            Self::Interactive => "interactive",
            Self::Password => "ropc",
        }
    }

    /// Whether a person signs in, and not a workload.
    pub(crate) fn is_for_a_person(self) -> bool {
        matches!(
            self,
            Self::AzureCli | Self::Azd | Self::DeviceCode | Self::Interactive | Self::Password
        )
    }

    /// Whether kubecred asks Entra itself, and so must know the cloud.
    pub(crate) fn asks_entra(self) -> bool {
        !matches!(self, Self::AzureCli | Self::Azd | Self::ManagedIdentity)
    }

    pub fn can_give(self, format: &Format) -> bool {
        match format {
            Format::Bearer => true,
            Format::Legacy => matches!(self, Self::ServicePrincipal | Self::DeviceCode),
            Format::ProofOfPossession { .. } => {
                matches!(
                    self,
                    Self::ServicePrincipal | Self::Interactive | Self::Password
                )
            }
        }
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|mode| mode.name() == text)
            .ok_or_else(|| {
                let hint = format!("use one of {}", Self::ALL.map(Self::name).join(", "));
                Error::usage("the login mode is not one that kubecred knows", hint)
            })
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Every setting of every mode. `Aks::identity` is the only place that hands them out to the modes.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub server: ServerId,
    pub format: Format,
    pub cloud: Cloud,
    pub authority_host: Option<String>,
    pub tenant: Option<Tenant>,
    pub client_id: Option<String>,
    pub credentials: Credentials,
    pub subscription: Option<String>,
    pub identity_resource_id: Option<String>,
    /// A managed identity endpoint to use in place of the machine's.
    pub identity_endpoint: Option<String>,
    pub username: Option<String>,
    pub password: Option<Secret>,
    pub login_hint: Option<String>,
    pub redirect_port: Option<u16>,
    /// Gives these calls their own stored sign-ins, as kubelogin's `--cache-dir` does.
    pub sign_in_group: Option<String>,
}

/// The credentials that an application may have been given.
#[derive(Clone, Debug, Default)]
pub struct Credentials {
    pub secret: Option<Secret>,
    pub certificate: Option<Certificate>,
    pub certificate_password: Option<Secret>,
    pub federated_token: Option<Secret>,
    pub federated_token_file: Option<PathBuf>,
    /// An address to ask for a federated token, in place of GitHub Actions' or Azure Pipelines'.
    pub issuer_url: Option<String>,
    /// The bearer token to ask with, in place of the job's.
    pub issuer_token: Option<Secret>,
    pub service_connection: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Certificate {
    File(PathBuf),
    Base64(Secret),
}

/// The identity of a login mode, which also knows what its tokens depend on.
pub(crate) trait Inspect: Identity {
    fn inspect(self: Box<Self>, cx: &Context) -> Result<Inspection>;
}

pub(crate) fn unattended(identity: &impl fmt::Display, state: State) -> Inspection {
    Inspection {
        identity: Some(identity.to_string()),
        basis: Basis::Unattended(state),
    }
}

impl Provider for Aks {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        Ok(self.identity(cx)?)
    }

    fn inspect(&self, cx: &Context) -> Result<Inspection> {
        self.identity(cx)?.inspect(cx)
    }
}

impl Aks {
    fn identity(&self, cx: &Context) -> Result<Box<dyn Inspect>> {
        let Self { mode, settings } = self;
        if !mode.can_give(&settings.format) {
            return Err(Error::usage(
                format!("--login {mode} cannot give {}", settings.format),
                "--legacy works with spn and devicecode, and --pop-claims with spn, interactive \
                 and ropc",
            ));
        }
        let (server, tenant) = (settings.server.clone(), settings.tenant.clone());
        let application = |source: Option<CredentialSource>, what, how| {
            let source = source.ok_or_else(|| self.missing(what, how))?;
            let target = self.target()?;
            Ok::<_, Error>(Box::new(Application { target, source }))
        };
        let credentials = &settings.credentials;
        Ok(match mode {
            Mode::AzureCli => {
                let selector = azure_cli::Selector::new(tenant, settings.subscription.as_deref())?;
                Box::new(AzureCli::resolve(cx, selector, server))
            }
            Mode::Azd => Box::new(Azd { tenant, server }),
            Mode::ManagedIdentity => {
                use managed_identity::Selector::{ClientId, ResourceId, SystemAssigned};
                let by_resource = settings.identity_resource_id.clone().map(ResourceId);
                let selector = settings.client_id.clone().map(ClientId).or(by_resource);
                Box::new(ManagedIdentity::resolve(
                    cx.env,
                    settings.identity_endpoint.as_deref(),
                    selector.unwrap_or(SystemAssigned),
                    server,
                )?)
            }
            Mode::ServicePrincipal => application(
                CredentialSource::secret_or_certificate(cx, credentials)?,
                "a secret or a certificate",
                "AZURE_CLIENT_SECRET or AZURE_CLIENT_CERTIFICATE_PATH",
            )?,
            Mode::WorkloadIdentity => application(
                CredentialSource::federated(cx, credentials)?,
                "a federated token",
                "AZURE_FEDERATED_TOKEN_FILE, or in GitHub Actions the permission `id-token: write`",
            )?,
            Mode::AzurePipelines => application(
                Issuer::pipelines(cx.env, credentials)?
                    .map(|it| CredentialSource::Issued(it.into())),
                "a service connection and the job's token",
                "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID and SYSTEM_OIDCREQUESTURI, and map \
                 $(System.AccessToken) to SYSTEM_ACCESSTOKEN",
            )?,
            Mode::DeviceCode => Box::new(self.user(cx, Flow::DeviceCode)?),
            Mode::Interactive => Box::new(self.user(cx, Flow::Browser(settings.redirect_port))?),
            Mode::Password => Box::new(PasswordUser {
                target: self.target()?,
                name: (settings.username.clone())
                    .ok_or_else(|| self.missing("a user name", "AZURE_USERNAME or --username"))?,
                password: (settings.password.clone())
                    .ok_or_else(|| self.missing("a password", "AZURE_PASSWORD"))?,
            }),
        })
    }

    pub(crate) fn user(&self, cx: &Context, flow: Flow) -> Result<User> {
        User::resolve(cx, self.target()?, flow, &self.settings)
    }

    fn target(&self) -> Result<Target> {
        let settings = self.settings.clone();
        let aks_client = self.mode.is_for_a_person().then(|| AKS_CLIENT.to_owned());
        Ok(Target {
            authority: settings
                .cloud
                .authority(settings.authority_host.as_deref())?,
            client_id: settings.client_id.or(aks_client).ok_or_else(|| {
                self.missing(
                    "a client id",
                    "--client-id, or AZURE_CLIENT_ID (ARM_CLIENT_ID beside other ARM_ variables)",
                )
            })?,
            tenant: settings.tenant.ok_or_else(|| {
                self.missing(
                    "a tenant",
                    "--tenant-id, or AZURE_TENANT_ID (ARM_TENANT_ID beside other ARM_ variables)",
                )
            })?,
            server: settings.server,
            format: settings.format,
        })
    }

    fn missing(&self, what: &str, how: &str) -> Error {
        Error::unusable(
            format!("the login mode {} needs {what}", self.mode),
            format!("set {how}"),
        )
    }
}
