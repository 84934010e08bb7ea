//! Which kind of managed identity endpoint a machine has, and the request that it expects.

use kubecred_core::http::{self, Trust, Url};
use kubecred_core::{Env, Error, Result, Secret};

use super::{Selector, arc};

const INSTANCE_HOST: &str = "http://169.254.169.254";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    ServiceFabric,
    AppService,
    MachineLearning,
    CloudShell,
    Arc,
    Instance,
    /// Terraform's `ARM_MSI_ENDPOINT`, which is asked as the instance is.
    Custom,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::ServiceFabric => "Service Fabric",
            Self::AppService => "App Service",
            Self::MachineLearning => "Azure ML",
            Self::CloudShell => "Cloud Shell",
            Self::Arc => "Azure Arc",
            Self::Instance => "this instance",
            Self::Custom => "ARM_MSI_ENDPOINT",
        }
    }
}

pub(super) struct Endpoint {
    pub(super) kind: Kind,
    pub(super) url: Url,
    /// The header that proves that the caller runs on this machine, and its value.
    pub(super) secret: Option<(&'static str, Secret)>,
    pub(super) trust: Trust,
}

/// Whether an environment variable names an endpoint. A plain VM has one but sets no variable.
pub(crate) fn is_configured(env: &Env) -> bool {
    ["IDENTITY_ENDPOINT", "MSI_ENDPOINT"]
        .iter()
        .any(|name| env.path(name).is_some())
}

impl Endpoint {
    fn plain(kind: Kind, url: Url) -> Self {
        Self {
            kind,
            url,
            secret: None,
            trust: Trust::Default,
        }
    }

    /// The machine's endpoint, unless `custom_url` names another.
    pub(super) fn find(env: &Env, custom_url: Option<&str>) -> Result<Self> {
        let own = [env.get("IDENTITY_ENDPOINT")?, env.get("MSI_ENDPOINT")?];
        match custom_url.filter(|url| !own.contains(&Some(url))) {
            Some(url) => Ok(Self::plain(
                Kind::Custom,
                http::parse_url("ARM_MSI_ENDPOINT", url)?,
            )),
            None => Self::detect(env),
        }
    }

    fn detect(env: &Env) -> Result<Self> {
        let url_in = |name| {
            env.get(name)?
                .map(|url| http::parse_url(name, url))
                .transpose()
        };
        let plain = Self::plain;
        let with_secret = |kind, url, header| Self {
            secret: Some(header),
            ..plain(kind, url)
        };

        let identity_url = url_in("IDENTITY_ENDPOINT")?;
        if let Some((url, secret)) = identity_url.clone().zip(env.secret("IDENTITY_HEADER")?) {
            return Ok(match env.get("IDENTITY_SERVER_THUMBPRINT")? {
                Some(thumbprint) => Self {
                    trust: Trust::Thumbprint(thumbprint.to_owned()),
                    ..with_secret(Kind::ServiceFabric, url, ("secret", secret))
                },
                None => with_secret(Kind::AppService, url, ("x-identity-header", secret)),
            });
        }
        if let Some(url) = url_in("MSI_ENDPOINT")? {
            return Ok(match env.secret("MSI_SECRET")? {
                Some(secret) => with_secret(Kind::MachineLearning, url, ("secret", secret)),
                None => plain(Kind::CloudShell, url),
            });
        }
        match (
            identity_url,
            env.get("IMDS_ENDPOINT")?,
            url_in("AZURE_POD_IDENTITY_AUTHORITY_HOST")?,
        ) {
            (Some(url), Some(_), _) => Ok(plain(Kind::Arc, url)),
            (Some(_), None, _) => Err(Error::unusable(
                "IDENTITY_ENDPOINT is set without IDENTITY_HEADER or IMDS_ENDPOINT",
                "pass on all of the variables that Azure sets, or none",
            )),
            (None, _, None) if arc::is_installed(env) => Ok(plain(
                Kind::Arc,
                http::parse_url("Arc's address", arc::DEFAULT_ENDPOINT)?,
            )),
            (None, _, host) => {
                let mut url = host.map_or_else(
                    || http::parse_url("the instance's address", INSTANCE_HOST),
                    Ok,
                )?;
                url.set_path("/metadata/identity/oauth2/token");
                Ok(plain(Kind::Instance, url))
            }
        }
    }

    /// All parameters except the resource. An endpoint ignores a selector that it does not support
    /// and answers as another identity, so such a selector is an error here.
    pub(super) fn parameters(
        &self,
        env: &Env,
        selector: &Selector,
    ) -> Result<Vec<(&'static str, String)>> {
        let (version, by_client, by_resource) = match self.kind {
            Kind::ServiceFabric => (Some("2019-07-01-preview"), None, None),
            Kind::AppService => (Some("2019-08-01"), Some("client_id"), Some("mi_res_id")),
            Kind::MachineLearning => (Some("2017-09-01"), Some("clientid"), None),
            Kind::CloudShell => (None, None, None),
            Kind::Arc => (Some("2020-06-01"), Some("client_id"), Some("msi_res_id")),
            Kind::Instance => (Some("2018-02-01"), Some("client_id"), Some("msi_res_id")),
            Kind::Custom => (Some("2018-02-01"), Some("client_id"), None),
        };
        let chosen = match selector {
            Selector::ClientId(id) => Some((by_client, id.as_str())),
            Selector::ResourceId(id) => Some((by_resource, id.as_str())),
            Selector::SystemAssigned if self.kind == Kind::MachineLearning => env
                .get("DEFAULT_IDENTITY_CLIENT_ID")?
                .map(|id| (by_client, id)),
            Selector::SystemAssigned => None,
        };
        let mut parameters =
            Vec::from_iter(version.map(|version| ("api-version", version.to_owned())));
        match chosen {
            Some((Some(name), id)) => parameters.push((name, id.to_owned())),
            Some((None, id)) => {
                return Err(Error::unusable(
                    format!(
                        "the endpoint of {} cannot choose the identity {id}",
                        self.kind.name()
                    ),
                    if by_client.is_some() {
                        "give that identity's client id with --client-id, in place of its resource id"
                    } else {
                        "it has only one identity; sign in as this one with another --login, or \
                         check that the flag, AZURE_CLIENT_ID or ARM_CLIENT_ID is meant to name it"
                    },
                ));
            }
            None => {}
        }
        Ok(parameters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_variables_the_endpoint_is_the_instances() {
        let endpoint = Endpoint::detect(&Env::default()).unwrap();
        assert_eq!(
            endpoint.url.as_str(),
            "http://169.254.169.254/metadata/identity/oauth2/token"
        );
    }
}
