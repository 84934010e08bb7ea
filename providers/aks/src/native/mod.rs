//! `kubecred aks`: reads the variables behind the flags, and chooses the mode for `--login auto`.

mod variables;

use kubecred_core::{Context, Env, Error, Identity, Inspection, LoginMethod, Provider, Result};

use self::variables::{Variables, tenant_in};
use crate::application::Issuer;
use crate::azure_cli::{self, Profile};
use crate::person::Flow;
use crate::{AKS_CLIENT, Aks, Cloud, Mode, Settings, Tenant, managed_identity};

/// A request as its flags gave it.
#[derive(Clone, Debug)]
pub struct NativeAks {
    /// `None` is `--login auto`.
    pub mode: Option<Mode>,
    pub cloud: Option<Cloud>,
    pub flags: Settings,
}

impl Provider for NativeAks {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        self.checked_request(cx, &|| cx.person().is_some())?
            .resolve(cx)
    }

    /// Whoever inspects a request could sign in to it.
    fn inspect(&self, cx: &Context) -> Result<Inspection> {
        self.checked_request(cx, &|| true)?.inspect(cx)
    }
}

impl NativeAks {
    /// Signs a person in, whatever `mode` is. Returns the account and the tenant.
    pub fn login(&self, cx: &Context, method: LoginMethod) -> Result<(String, Tenant)> {
        let request = self.request(cx, Mode::Interactive)?;
        self.refuse_another_cloud(cx, &request)?;
        let tenant = request.settings.tenant.clone().ok_or_else(|| {
            Error::usage(
                "there is no tenant to sign in to",
                "pass --tenant-id; or run `kubecred login`, which reads it from the kubeconfig",
            )
        })?;
        let user = request.user(cx, Flow::Browser(self.flags.redirect_port))?;
        Ok((user.login(cx, method)?, tenant))
    }

    /// The workload's mode that `--login auto` would choose from the variables, and the reason.
    pub fn workload_mode(cx: &Context) -> Option<(Mode, &'static str)> {
        let request = Self {
            mode: None,
            cloud: None,
            flags: Settings::default(),
        };
        let chosen = request.choose(cx, &|| true).ok();
        chosen.filter(|(mode, _)| !mode.is_for_a_person())
    }

    pub(crate) fn checked_request(
        &self,
        cx: &Context,
        has_a_person: &dyn Fn() -> bool,
    ) -> Result<Aks> {
        let mode = self.mode.map_or_else(
            || {
                let (mode, why) = self.choose(cx, has_a_person)?;
                cx.note(format_args!("chose --login {mode}, because {why}"));
                Ok(mode)
            },
            Ok,
        )?;
        self.refuse_unused_flags(mode)?;
        let request = self.request(cx, mode)?;
        self.refuse_another_cloud(cx, &request)?;
        if let (Mode::AzureCli, Some(account)) = (mode, &self.flags.login_hint) {
            azure_cli::check_account(cx, &request.settings, account)?;
        }
        Ok(request)
    }

    /// Ignoring a flag that names an identity would sign in as someone else.
    fn refuse_unused_flags(&self, mode: Mode) -> Result<()> {
        use Mode::{
            Azd, AzureCli, DeviceCode, Interactive, ManagedIdentity, Password, ServicePrincipal,
            WorkloadIdentity,
        };
        let Settings { credentials, .. } = &self.flags;
        let names_a_client = self
            .flags
            .client_id
            .as_ref()
            .is_some_and(|id| id != AKS_CLIENT);
        #[rustfmt::skip]
        let unused = [
            // `--login auto` has already checked that `az` is signed in as that client.
            ("--client-id", names_a_client && self.mode.is_some() && matches!(mode, AzureCli | Azd)),
            ("--subscription", self.flags.subscription.is_some() && mode != AzureCli),
            ("--identity-resource-id", self.flags.identity_resource_id.is_some() && mode != ManagedIdentity),
            ("--client-certificate", credentials.certificate.is_some() && mode != ServicePrincipal),
            ("--federated-token-file", credentials.federated_token_file.is_some() && mode != WorkloadIdentity),
            ("--azure-pipelines-service-connection-id", credentials.service_connection.is_some() && mode != Mode::AzurePipelines),
            ("--username", self.flags.username.is_some() && mode != Password),
            ("--login-hint", self.flags.login_hint.is_some() && !matches!(mode, AzureCli | DeviceCode | Interactive)),
        ];
        match unused.into_iter().find(|(_, is_unused)| *is_unused) {
            None => Ok(()),
            Some((flag, _)) => Err(Error::usage(
                format!("{flag} names an identity, but the login mode {mode} cannot use it"),
                "choose the mode that it belongs to with --login, or leave the flag out",
            )),
        }
    }

    /// Terraform asks `ARM_METADATA_HOSTNAME` where to sign in. Ignoring it could send one cloud's
    /// secret to another.
    fn refuse_another_cloud(&self, cx: &Context, Aks { mode, settings }: &Aks) -> Result<()> {
        if !mode.asks_entra() || self.cloud.is_some() || settings.authority_host.is_some() {
            return Ok(());
        }
        match cx.env.get("ARM_METADATA_HOSTNAME")? {
            Some(host) if !settings.cloud.is_managed_at(host) => Err(Error::unusable(
                format!(
                    "ARM_METADATA_HOSTNAME is {host}, and kubecred does not ask it where to sign in"
                ),
                "set AZURE_AUTHORITY_HOST to that cloud's sign-in host, or pass --environment",
            )),
            _ => Ok(()),
        }
    }

    /// The request for `mode`, with environment variables for the flags that were not given.
    pub fn request(&self, cx: &Context, mode: Mode) -> Result<Aks> {
        let mut settings = self.settings(cx, mode)?;
        settings.cloud = match (self.cloud, cx.env.get("ARM_ENVIRONMENT")?) {
            (Some(cloud), _) => cloud,
            (None, Some(name)) if mode.asks_entra() => name.parse()?,
            (None, _) => Cloud::default(),
        };
        Ok(Aks { mode, settings })
    }

    /// All settings for `mode` but the cloud, which has no part in choosing a mode.
    fn settings(&self, cx: &Context, mode: Mode) -> Result<Settings> {
        let env = cx.env;
        let variables = if mode.is_for_a_person() {
            Variables::for_a_person(cx, &self.flags)?
        } else {
            Variables::for_a_workload(cx, &self.flags, mode)?
        };
        let mut settings = variables.fill_in(&self.flags);
        let or_variable = |value: Option<String>, name| {
            Ok::<_, Error>(value.or(env.get(name)?.map(str::to_owned)))
        };
        settings.authority_host = or_variable(settings.authority_host, "AZURE_AUTHORITY_HOST")?;
        match mode {
            Mode::Password => {
                settings.username = or_variable(settings.username, "AZURE_USERNAME")?;
                settings.password = env.password("AZURE_PASSWORD")?;
            }
            // Terraform never sends a resource id there, so that endpoint may overlook one.
            Mode::ManagedIdentity if settings.identity_resource_id.is_none() => {
                settings.identity_endpoint = or_variable(None, "ARM_MSI_ENDPOINT")?;
            }
            Mode::AzurePipelines => {
                let connection = &mut settings.credentials.service_connection;
                *connection =
                    or_variable(connection.take(), "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID")?;
                settings.client_id =
                    or_variable(settings.client_id, "AZURESUBSCRIPTION_CLIENT_ID")?;
                settings.tenant = settings
                    .tenant
                    .or(tenant_in(cx, "AZURESUBSCRIPTION_TENANT_ID")?);
            }
            _ => {}
        }
        Ok(settings)
    }

    /// Whether `ARM_USE_OIDC` is false for a client that only Terraform's variables describe.
    fn is_oidc_turned_off(&self, env: &Env) -> Result<bool> {
        Ok(is_false(env, "ARM_USE_OIDC")?
            && !env.is_true("ARM_USE_AKS_WORKLOAD_IDENTITY")?
            && env.get("AZURE_CLIENT_ID")?.is_none()
            && self.flags.client_id.is_none()
            && !self.flags.credentials.has_a_federated_token())
    }

    /// The first mode whose variables or files are present, and the reason. No request is sent.
    fn choose(
        &self,
        cx: &Context,
        has_a_person: &dyn Fn() -> bool,
    ) -> Result<(Mode, &'static str)> {
        let env = cx.env;
        let principal = self.settings(cx, Mode::ServicePrincipal)?;
        if principal.credentials.has_a_secret_or_certificate() {
            return Ok((Mode::ServicePrincipal, "a secret or a certificate is set"));
        }
        let workload = self.settings(cx, Mode::WorkloadIdentity)?;
        let pipeline = self.settings(cx, Mode::AzurePipelines)?;
        // Every person signs in with AKS's public client, so its id selects no identity.
        let client_id = (workload
            .client_id
            .as_deref()
            .or(pipeline.client_id.as_deref()))
        .filter(|id| *id != AKS_CLIENT);
        let has_a_tenant = workload.tenant.is_some();
        let other_mode = || self.choose_without_oidc(cx, client_id, has_a_tenant, has_a_person);

        match oidc_mode(env, &workload, &pipeline).transpose() {
            None => other_mode(),
            Some(mode) if !self.is_oidc_turned_off(env)? => mode,
            Some(_) => other_mode().map_err(|error| {
                let hint = format!(
                    "ARM_USE_OIDC is false, so the OIDC variables were not used; set it to true, \
                     or {}",
                    error.hint()
                );
                error.with_hint(hint)
            }),
        }
    }

    fn choose_without_oidc(
        &self,
        cx: &Context,
        client_id: Option<&str>,
        has_a_tenant: bool,
        has_a_person: &dyn Fn() -> bool,
    ) -> Result<(Mode, &'static str)> {
        let env = cx.env;
        if env.is_true("ARM_USE_MSI")? {
            return Ok((Mode::ManagedIdentity, "ARM_USE_MSI is true"));
        }
        if let Some(Profile { account, .. }) = Profile::read(cx, self.flags.subscription.as_deref())
        {
            return match client_id.filter(|id| !account.user.is_application(id)) {
                None if client_id.is_none()
                    && self.flags.subscription.is_none()
                    && is_false(env, "ARM_USE_CLI")? =>
                {
                    Err(Error::unusable(
                        "az is signed in, but ARM_USE_CLI is false and no other credential is set",
                        "set the ARM_* variables of a service principal; or, to go on as az's \
                     account, pass --login azurecli",
                    ))
                }
                None => Ok((Mode::AzureCli, "az is signed in")),
                Some(id) => Err(Error::unusable(
                    format!(
                        "the client id {id} is given without a credential, and az is signed in as \
                         {}",
                        account.user.name
                    ),
                    "give that client its secret or token; or, to go on as az's account, pass \
                     --login azurecli",
                )),
            };
        }
        if self.flags.subscription.is_some() {
            return Ok((Mode::AzureCli, "only az has subscriptions"));
        }
        if Profile::is_in_doubt(cx) {
            return Err(Error::unusable(
                "az has been signed in, but its files do not show one account to use",
                "choose one with `az account set`, or choose a mode with --login",
            ));
        }
        if managed_identity::is_configured(env) {
            return Ok((Mode::ManagedIdentity, "a managed identity endpoint is set"));
        }
        if client_id.is_none() && has_a_tenant {
            if has_a_person() {
                return Ok((Mode::DeviceCode, "there is a tenant and a person to ask"));
            }
            if self.flags.login_hint.is_some() {
                return Ok((Mode::DeviceCode, "--login-hint names a person"));
            }
            let request = self.request(cx, Mode::DeviceCode)?;
            if request.user(cx, Flow::DeviceCode)?.has_signed_in(cx)? {
                return Ok((Mode::DeviceCode, "a person has signed in to this tenant"));
            }
        }
        Err(Error::unusable(
            "no Azure credentials: looked for a secret or certificate, a federated token, a CI \
             job's OIDC variables with a client id and tenant, ARM_USE_MSI, a signed-in az, a \
             managed identity endpoint, and a tenant with a person to ask",
            "run `az login` or `kubecred aks login`, set the AZURE_* or ARM_* variables of a \
             service principal, or on an Azure VM pass --login msi",
        ))
    }
}

/// The mode for a federated token, or for a CI job that can ask for one, and the reason.
fn oidc_mode(
    env: &Env,
    workload: &Settings,
    pipeline: &Settings,
) -> Result<Option<(Mode, &'static str)>> {
    let may_ask_issuer = |it: &Settings| it.client_id.is_some() && it.tenant.is_some();
    Ok(if workload.credentials.has_a_federated_token() {
        Some((Mode::WorkloadIdentity, "a federated token is set"))
    } else if may_ask_issuer(pipeline) && Issuer::pipelines(env, &pipeline.credentials)?.is_some() {
        Some((
            Mode::AzurePipelines,
            "a client and Azure Pipelines' OIDC variables are set",
        ))
    } else if may_ask_issuer(workload) && Issuer::github(env, &workload.credentials)?.is_some() {
        Some((
            Mode::WorkloadIdentity,
            "a client and GitHub's OIDC variables are set",
        ))
    } else {
        None
    })
}

/// Whether one of Terraform's switches is set, and not to true.
fn is_false(env: &Env, name: &str) -> Result<bool> {
    Ok(env.get(name)?.is_some() && !env.is_true(name)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_not_for_another_cloud_than_terraforms() {
        let resolves = |mode, host, (name, value)| {
            let env = Env::from_iter([
                ("ARM_CLIENT_ID", "app"),
                ("ARM_TENANT_ID", "tenant"),
                ("ARM_CLIENT_SECRET", "secret"),
                ("ARM_METADATA_HOSTNAME", host),
                (name, value),
            ]);
            let request = NativeAks {
                mode,
                cloud: None,
                flags: Settings::default(),
            };
            request.resolve(&Context::new(&env)).is_ok()
        };
        let [public, china] = ["public", "china"].map(|name| ("ARM_ENVIRONMENT", name));
        let authority = ("AZURE_AUTHORITY_HOST", "https://login.stack.test");
        assert!(resolves(None, "management.azure.com", public));
        assert!(resolves(None, "management.chinacloudapi.cn", china));
        assert!(!resolves(None, "management.chinacloudapi.cn", public));
        assert!(!resolves(None, "management.stack.test", public));
        assert!(resolves(None, "management.stack.test", authority));
        assert!(resolves(Some(Mode::Azd), "management.stack.test", public));
    }
}
