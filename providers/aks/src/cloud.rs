//! Azure's clouds, and their sign-in hosts.

use std::str::FromStr;

use kubecred_core::http::{Url, parse_url};
use kubecred_core::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cloud {
    #[default]
    Public,
    UsGovernment,
    China,
    Bleu,
}

impl Cloud {
    pub fn name(self) -> &'static str {
        match self {
            Self::Public => "AzurePublicCloud",
            Self::UsGovernment => "AzureUSGovernment",
            Self::China => "AzureChinaCloud",
            Self::Bleu => "AzureBleuCloud",
        }
    }

    /// The host of its Resource Manager, if kubecred knows it.
    pub(crate) fn resource_manager(self) -> Option<&'static str> {
        match self {
            Self::Public => Some("management.azure.com"),
            Self::UsGovernment => Some("management.usgovcloudapi.net"),
            Self::China => Some("management.chinacloudapi.cn"),
            Self::Bleu => None,
        }
    }

    pub(crate) fn is_managed_at(self, host: &str) -> bool {
        (self.resource_manager()).is_some_and(|it| it.eq_ignore_ascii_case(host))
    }

    /// The cloud whose sign-in host `authority` is.
    pub(crate) fn signing_in_at(authority: &Url) -> Option<Self> {
        let all = [Self::Public, Self::UsGovernment, Self::China, Self::Bleu];
        (all.into_iter()).find(|cloud| cloud.authority(None).is_ok_and(|it| it == *authority))
    }

    /// The cloud's sign-in host, unless `custom` replaces it.
    pub(crate) fn authority(self, custom: Option<&str>) -> Result<Url> {
        let own = match self {
            Self::Public => "https://login.microsoftonline.com",
            Self::UsGovernment => "https://login.microsoftonline.us",
            Self::China => "https://login.chinacloudapi.cn",
            Self::Bleu => "https://login.sovcloud-identity.fr",
        };
        let url = parse_url("the authority host", custom.unwrap_or(own))?;
        if url.scheme() != "https" || url.path() != "/" || !url.username().is_empty() {
            return Err(Error::unusable(
                "the authority host must be https:// and a host, with no path",
                format!("set AZURE_AUTHORITY_HOST to an address like {own}/"),
            ));
        }
        Ok(url)
    }
}

/// Takes the names of `az`, of kubelogin and of Terraform's azurerm provider.
impl FromStr for Cloud {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "azurepubliccloud" | "azurecloud" | "azurepublic" | "public" | "global" | "canary" => {
                Ok(Self::Public)
            }
            "azureusgovernmentcloud"
            | "azureusgovernment"
            | "usgovernment"
            | "usgovernmentl4"
            | "usgovernmentl5"
            | "dod" => Ok(Self::UsGovernment),
            "azurechinacloud" | "china" => Ok(Self::China),
            "azurebleucloud" => Ok(Self::Bleu),
            _ => Err(Error::usage(
                format!("{text:?} is not the name of an Azure cloud"),
                "use AzurePublicCloud, AzureUSGovernment, AzureChinaCloud or AzureBleuCloud; for \
                 another cloud, leave the name out and set AZURE_AUTHORITY_HOST",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lead_to_their_own_cloud_and_never_to_a_default() {
        let authority =
            |name: &str| Ok::<_, Error>(name.parse::<Cloud>()?.authority(None)?.to_string());
        assert_eq!(
            authority("azurecloud").unwrap(),
            "https://login.microsoftonline.com/"
        );
        assert_eq!(
            authority("usgovernment").unwrap(),
            "https://login.microsoftonline.us/"
        );
        assert_eq!(
            authority("AzureChinaCloud").unwrap(),
            "https://login.chinacloudapi.cn/"
        );
        assert!(authority("AzureStackCloud").is_err());
        for (names, cloud) in [
            ("public Global canary", Cloud::Public),
            ("usgovernmentl4 usgovernmentl5 dod", Cloud::UsGovernment),
        ] {
            assert!(
                names
                    .split(' ')
                    .all(|name| name.parse().ok() == Some(cloud))
            );
        }
    }
}
