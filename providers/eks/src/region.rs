//! Regions, their partitions, and the STS host that a token may name.

use std::fmt;
use std::str::FromStr;

use kubecred_core::{Context, Error, Result};
use url::Url;

use crate::config::Profile;

const GLOBAL: &str = "aws-global";

/// A region's name, safe to put in a host name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    name: String,
    /// It was written as a pseudo-region like `us-east-1-fips`, which asks for FIPS endpoints.
    fips: bool,
}

pub(crate) struct Partition {
    pub(crate) name: &'static str,
    region_prefix: &'static str,
    suffix: &'static str,
    /// `None` where the verifier accepts no dual-stack host.
    dual_stack_suffix: Option<&'static str>,
}

const fn partition(
    name: &'static str,
    region_prefix: &'static str,
    suffix: &'static str,
    dual_stack_suffix: Option<&'static str>,
) -> Partition {
    Partition {
        name,
        region_prefix,
        suffix,
        dual_stack_suffix,
    }
}

const COMMERCIAL: Partition = partition("aws", "", "amazonaws.com", Some("api.aws"));

#[rustfmt::skip]
static OTHER_PARTITIONS: [Partition; 7] = [
    partition("aws-us-gov", "us-gov-", "amazonaws.com", Some("api.aws")),
    partition("aws-cn", "cn-", "amazonaws.com.cn", Some("api.amazonwebservices.com.cn")),
    partition("aws-eusc", "eusc-de-", "amazonaws.eu", Some("api.amazonwebservices.eu")),
    partition("aws-iso", "us-iso-", "c2s.ic.gov", None),
    partition("aws-iso-b", "us-isob-", "sc2s.sgov.gov", None),
    partition("aws-iso-e", "eu-isoe-", "cloud.adc-e.uk", None),
    partition("aws-iso-f", "us-isof-", "csp.hci.ic.gov", None),
];

/// Which of a service's endpoints the user wants.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Variant {
    pub(crate) fips: bool,
    pub(crate) dual_stack: bool,
}

impl Region {
    pub(crate) fn global() -> Self {
        Self {
            name: GLOBAL.to_owned(),
            fips: false,
        }
    }

    pub(crate) fn us_east_1() -> Self {
        Self {
            name: "us-east-1".to_owned(),
            fips: false,
        }
    }

    /// The region in an EKS API server's address: the region-shaped label before an AWS suffix.
    pub fn of_cluster_address(address: &str) -> Option<Self> {
        let url = Url::parse(address).ok()?;
        let host = url.domain()?;
        let front = (OTHER_PARTITIONS.iter())
            .flat_map(|partition| [Some(partition.suffix), partition.dual_stack_suffix])
            .chain([Some("amazonwebservices.com.cn")])
            .find_map(|suffix| host.strip_suffix(suffix?)?.strip_suffix('.'))?;
        let is_region_shaped = |label: &&str| {
            label.split('-').count() >= 3 && label.ends_with(|c: char| c.is_ascii_digit())
        };
        front
            .rsplit('.')
            .take(2)
            .find(is_region_shaped)?
            .parse()
            .ok()
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_global(&self) -> bool {
        self.name == GLOBAL
    }

    pub(crate) fn partition(&self) -> &'static Partition {
        OTHER_PARTITIONS
            .iter()
            .find(|partition| self.name.starts_with(partition.region_prefix))
            .unwrap_or(&COMMERCIAL)
    }

    /// The region in a signature's scope.
    pub(crate) fn for_signing(&self) -> &str {
        if self.is_global() {
            "us-east-1"
        } else {
            &self.name
        }
    }

    /// The endpoints to use here, if the settings ask for `variant`.
    pub(crate) fn variant(&self, variant: Variant) -> Variant {
        Variant {
            fips: variant.fips || self.fips,
            ..variant
        }
    }

    pub(crate) fn sts_host(&self, variant: Variant) -> String {
        let variant = self.variant(variant);
        if self.is_global() && !variant.fips && !variant.dual_stack {
            return "sts.amazonaws.com".to_owned();
        }
        let partition = self.partition();
        let dual_stack = partition.dual_stack_suffix.filter(|_| variant.dual_stack);
        // GovCloud's ordinary endpoints are its FIPS endpoints.
        let ordinary_is_fips = partition.name == "aws-us-gov" && dual_stack.is_none();
        let service = if variant.fips && !ordinary_is_fips {
            "sts-fips"
        } else {
            "sts"
        };
        let suffix = dual_stack.unwrap_or(partition.suffix);
        format!("{service}.{}.{suffix}", self.for_signing())
    }
}

/// The region of a flag, the environment, the profile or the cluster's address, in that order.
pub(crate) fn configured(
    cx: &Context,
    flag: Option<&Region>,
    profile: &Profile,
) -> Result<Option<Region>> {
    if flag.is_some() {
        return Ok(flag.cloned());
    }
    let parse = |setting: &str, text: &str| {
        text.parse()
            .map(Some)
            .map_err(|error: Error| Error::unusable(format!("{setting}: {error}"), error.hint()))
    };
    for variable in ["AWS_REGION", "AWS_DEFAULT_REGION"] {
        if let Some(text) = cx.env.get(variable)? {
            return parse(variable, text);
        }
    }
    match profile.get("region")? {
        Some(text) => parse(&format!("the AWS profile {:?}", profile.name), text),
        None => Ok(cx.cluster_address.and_then(Region::of_cluster_address)),
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric());
        if name.len() > 63 || !name.split('-').all(is_word) {
            return Err(Error::usage(
                format!("{text:?} is not the name of an AWS region"),
                "a region looks like eu-west-1",
            ));
        }
        let plain = name.replace("fips-", "").replace("-fips", "");
        Ok(Self {
            fips: plain != name,
            name: plain,
        })
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_those_that_the_verifier_accepts() {
        #[rustfmt::skip]
        let cases = [
            ("aws-global", false, false, "sts.amazonaws.com"),
            ("aws-global", true, false, "sts-fips.us-east-1.amazonaws.com"),
            ("eu-west-1", false, false, "sts.eu-west-1.amazonaws.com"),
            ("xx-new-1", false, true, "sts.xx-new-1.api.aws"),
            ("us-east-2", true, true, "sts-fips.us-east-2.api.aws"),
            ("us-east-1-fips", false, false, "sts-fips.us-east-1.amazonaws.com"),
            ("fips-us-west-2", false, true, "sts-fips.us-west-2.api.aws"),
            ("fips-us-gov-west-1", false, false, "sts.us-gov-west-1.amazonaws.com"),
            ("us-gov-west-1", true, false, "sts.us-gov-west-1.amazonaws.com"),
            ("us-gov-west-1", true, true, "sts-fips.us-gov-west-1.api.aws"),
            ("cn-north-1", false, false, "sts.cn-north-1.amazonaws.com.cn"),
            ("cn-north-1", false, true, "sts.cn-north-1.api.amazonwebservices.com.cn"),
            ("eusc-de-east-1", false, false, "sts.eusc-de-east-1.amazonaws.eu"),
            ("us-iso-east-1", false, true, "sts.us-iso-east-1.c2s.ic.gov"),
            ("us-isob-east-1", true, false, "sts-fips.us-isob-east-1.sc2s.sgov.gov"),
            ("eu-isoe-west-1", false, false, "sts.eu-isoe-west-1.cloud.adc-e.uk"),
            ("us-isof-south-1", false, false, "sts.us-isof-south-1.csp.hci.ic.gov"),
        ];
        for (region, fips, dual_stack, host) in cases {
            let region: Region = region.parse().unwrap();
            assert_eq!(region.sts_host(Variant { fips, dual_stack }), host);
        }
    }

    #[test]
    fn a_region_cannot_change_the_host() {
        for text in ["", "evil.example/", "eu-west-1.", "-a", "a b"] {
            assert!(text.parse::<Region>().is_err(), "{text}");
        }
    }

    #[test]
    fn cluster_addresses_give_their_region() {
        #[rustfmt::skip]
        let cases = [
            ("https://AB12.gr7.eu-west-1.eks.amazonaws.com", Some("eu-west-1")),
            ("https://ab12.us-gov-west-1.eks.amazonaws.com:443", Some("us-gov-west-1")),
            ("https://ab12.yl4.cn-north-1.eks.amazonaws.com.cn", Some("cn-north-1")),
            ("https://ab12.cn-north-1.amazonwebservices.com.cn", Some("cn-north-1")),
            ("https://ab12.cn-north-1.api.amazonwebservices.com.cn", Some("cn-north-1")),
            ("https://ab12.gr7.ap-south-2.api.aws", Some("ap-south-2")),
            ("https://k8s.eu-west-1.example.com", None),
            ("https://127.0.0.1:6443", None),
        ];
        for (address, region) in cases {
            let found = Region::of_cluster_address(address);
            assert_eq!(found.as_ref().map(Region::as_str), region, "{address}");
        }
    }
}
