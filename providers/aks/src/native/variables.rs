//! The two sets of environment variables that can describe an identity: the Azure SDKs' `AZURE_*`
//! and Terraform's `ARM_*`. kubecred reads one set or the other, and never mixes them.

use std::path::Path;

use kubecred_core::http::Url;
use kubecred_core::{Context, Error, Result, Secret};

use crate::{Certificate, Credentials, Mode, Settings, Tenant};

#[derive(Default)]
pub(super) struct Variables {
    pub(super) client_id: Option<String>,
    pub(super) tenant: Option<Tenant>,
    pub(super) credentials: Credentials,
}

impl Variables {
    fn azure(cx: &Context) -> Result<Self> {
        let env = cx.env;
        Ok(Self {
            client_id: env.get("AZURE_CLIENT_ID")?.map(str::to_owned),
            tenant: tenant_in(cx, "AZURE_TENANT_ID")?,
            credentials: Credentials {
                secret: env.secret("AZURE_CLIENT_SECRET")?,
                certificate: env
                    .path("AZURE_CLIENT_CERTIFICATE_PATH")
                    .map(|path| Certificate::File(path.into())),
                certificate_password: env.password("AZURE_CLIENT_CERTIFICATE_PASSWORD")?,
                federated_token_file: env.path("AZURE_FEDERATED_TOKEN_FILE").map(Path::to_owned),
                ..Credentials::default()
            },
        })
    }

    fn arm(cx: &Context) -> Result<Self> {
        let env = cx.env;
        // This is the one case in which Terraform itself reads `AZURE_*` variables.
        let pod = if env.is_true("ARM_USE_AKS_WORKLOAD_IDENTITY")? {
            Self::azure(cx)?
        } else {
            Self::default()
        };
        let certificate_file = env
            .path("ARM_CLIENT_CERTIFICATE_PATH")
            .map(|path| Certificate::File(path.into()));
        let connection = env.first(&[
            "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
            "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
        ])?;
        let token_file = env.path("ARM_OIDC_TOKEN_FILE_PATH").map(Path::to_owned);
        Ok(Self {
            client_id: value_or_file(cx, "ARM_CLIENT_ID")?.or(pod.client_id),
            tenant: tenant_in(cx, "ARM_TENANT_ID")?.or(pod.tenant),
            credentials: Credentials {
                secret: value_or_file(cx, "ARM_CLIENT_SECRET")?.map(Secret::from),
                certificate: env
                    .secret("ARM_CLIENT_CERTIFICATE")?
                    .map(Certificate::Base64)
                    .or(certificate_file),
                certificate_password: env.password("ARM_CLIENT_CERTIFICATE_PASSWORD")?,
                federated_token: env.secret("ARM_OIDC_TOKEN")?,
                federated_token_file: token_file.or(pod.credentials.federated_token_file),
                issuer_url: env.get("ARM_OIDC_REQUEST_URL")?.map(str::to_owned),
                issuer_token: env.secret("ARM_OIDC_REQUEST_TOKEN")?,
                service_connection: connection.map(str::to_owned),
            },
        })
    }

    /// The set that describes the workload. It is an error if the two sets name different clients
    /// or tenants, unless `flags` settle it.
    pub(super) fn for_a_workload(cx: &Context, flags: &Settings, mode: Mode) -> Result<Self> {
        let [azure, arm] = [Self::azure(cx)?, Self::arm(cx)?];
        if flags.client_id.is_none() {
            check_agreement(
                "CLIENT_ID",
                azure.client_id.as_deref(),
                arm.client_id.as_deref(),
            )?;
        }
        let names_the_client = |set: &Self| {
            let own = set.client_id.as_ref();
            own.is_some_and(|own| {
                flags
                    .client_id
                    .as_ref()
                    .is_none_or(|flag| flag.eq_ignore_ascii_case(own))
            })
        };
        let flag_chooses =
            flags.client_id.is_some() && names_the_client(&azure) != names_the_client(&arm);
        if flags.tenant.is_none() && !flag_chooses {
            check_tenants(azure.tenant.as_ref(), arm.tenant.as_ref())?;
        }

        // The first test that only one set passes chooses that set. `AZURE_*` wins a tie.
        let tests: [&dyn Fn(&Self) -> bool; 5] = [
            &names_the_client,
            &|set| set.credentials.suffice_for(mode),
            &|set| set.credentials.has_issuer_settings(),
            &|set| set.tenant.is_some(),
            &|set| set.credentials.certificate_password.is_some(),
        ];
        let is_arm = tests
            .iter()
            .find(|test| test(&azure) != test(&arm))
            .is_some_and(|test| test(&arm));
        let (chosen, other) = if is_arm { (arm, azure) } else { (azure, arm) };
        if other.client_id.is_none()
            && other.credentials.suffice_for(mode)
            && !chosen.credentials.suffice_for(mode)
        {
            return Err(Error::unusable(
                "the client id and the credential are split between AZURE_* and ARM_* variables, \
                 which are never mixed",
                "set them all as AZURE_*, or all as ARM_*",
            ));
        }
        Ok(chosen)
    }

    /// Reads only the tenant: a service principal's variables must not affect a person's sign-in.
    pub(super) fn for_a_person(cx: &Context, flags: &Settings) -> Result<Self> {
        if flags.tenant.is_some() {
            return Ok(Self::default());
        }
        let [azure, arm] = [
            tenant_in(cx, "AZURE_TENANT_ID")?,
            tenant_in(cx, "ARM_TENANT_ID")?,
        ];
        check_tenants(azure.as_ref(), arm.as_ref())?;
        Ok(Self {
            tenant: azure.or(arm),
            ..Self::default()
        })
    }

    /// Fills in the settings that `flags` do not give.
    pub(super) fn fill_in(self, flags: &Settings) -> Settings {
        let flags = flags.clone();
        let (given, mut found) = (flags.credentials, self.credentials);
        if given.service_connection.is_some() {
            found.issuer_url = found.issuer_url.map(without_a_service_connection);
        }
        let credentials = Credentials {
            certificate_password: found.certificate_password.clone(),
            service_connection: given
                .service_connection
                .clone()
                .or(found.service_connection.clone()),
            ..if given.has_a_secret_or_certificate() || given.has_a_federated_token() {
                given
            } else {
                found
            }
        };
        Settings {
            tenant: flags.tenant.or(self.tenant),
            // A client id from a variable must not override --identity-resource-id.
            client_id: flags.client_id.or(self
                .client_id
                .filter(|_| flags.identity_resource_id.is_none())),
            credentials,
            ..flags
        }
    }
}

impl Credentials {
    /// Whether these include the credential that `mode` signs in with.
    fn suffice_for(&self, mode: Mode) -> bool {
        match mode {
            Mode::ServicePrincipal => self.has_a_secret_or_certificate(),
            Mode::WorkloadIdentity => self.has_a_federated_token(),
            _ => false,
        }
    }

    fn has_issuer_settings(&self) -> bool {
        self.issuer_url.is_some()
            || self.issuer_token.is_some()
            || self.service_connection.is_some()
    }

    pub(super) fn has_a_secret_or_certificate(&self) -> bool {
        self.secret.is_some() || self.certificate.is_some()
    }

    pub(super) fn has_a_federated_token(&self) -> bool {
        self.federated_token.is_some() || self.federated_token_file.is_some()
    }
}

/// A connection in `ARM_OIDC_REQUEST_URL` takes precedence over other variables, but not over a flag.
fn without_a_service_connection(address: String) -> String {
    let Ok(mut url) = Url::parse(&address) else {
        return address;
    };
    let mut query: Vec<_> = url.query_pairs().into_owned().collect();
    query.retain(|(name, _)| !name.eq_ignore_ascii_case("serviceConnectionId"));
    url.query_pairs_mut().clear().extend_pairs(query);
    url.into()
}

/// The value of `name`, or the text of the file that `name_FILE_PATH` gives. As in Terraform, the two
/// must agree if both are set.
fn value_or_file(cx: &Context, name: &str) -> Result<Option<String>> {
    let (value, file) = (cx.env.get(name)?, format!("{name}_FILE_PATH"));
    let Some(path) = cx.env.path(&file) else {
        return Ok(value.map(str::to_owned));
    };
    match cx.read_text(&file, path)?.trim() {
        text if value.is_some_and(|value| value != text) => Err(Error::unusable(
            format!(
                "{name} differs from the contents of {file}, {}",
                path.display()
            ),
            "give only one of them",
        )),
        text => Ok(Some(text.to_owned()).filter(|text| !text.is_empty())),
    }
}

pub(super) fn tenant_in(cx: &Context, variable: &str) -> Result<Option<Tenant>> {
    let tenant = cx.env.get(variable)?.map(str::parse).transpose();
    tenant.map_err(|error: Error| Error::unusable(format!("{variable}: {error}"), error.hint()))
}

fn check_tenants(azure: Option<&Tenant>, arm: Option<&Tenant>) -> Result<()> {
    check_agreement(
        "TENANT_ID",
        azure.map(Tenant::as_str),
        arm.map(Tenant::as_str),
    )
}

fn check_agreement(name: &str, azure: Option<&str>, arm: Option<&str>) -> Result<()> {
    match azure.zip(arm) {
        Some((azure, arm)) if !azure.eq_ignore_ascii_case(arm) => Err(Error::unusable(
            format!(
                "AZURE_{name} is {azure} but ARM_{name} is {arm}, so it is unclear who should \
                 sign in"
            ),
            "unset the AZURE_* or the ARM_* variables, or choose with --client-id and --tenant-id",
        )),
        _ => Ok(()),
    }
}
