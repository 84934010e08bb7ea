//! The clusters of one account, in each of its regions.

use std::cell::Cell;

use aws_sdk_account::types::RegionOptStatus;
use aws_sdk_eks::types::{Cluster, ClusterStatus};
use aws_types::SdkConfig;
use kubecred_core::discovery::{Account, Filter, Found, Listing, all_pages};
use kubecred_core::http::Pool;
use kubecred_core::{Cause, Context, Error, Result};

use super::regions::{self, Certainty};
use super::{Access, Signer};
use crate::Region;
use crate::config::{Config, Profile};
use crate::keys::Keys;
use crate::sdk::{Api, Endpoint};
use crate::sts::masking;

const EKS: Api = Api {
    name: "Amazon EKS",
    id: "eks",
};
const ACCOUNT: Api = Api {
    name: "AWS Account Management",
    id: "account",
};

/// What a region says to the keys of an account that has not opted in to it.
const DISABLED_REGION: &str = "UnrecognizedClientException";

pub(super) struct Services {
    pub(super) home: Region,
    eks: Endpoint,
    account: Endpoint,
}

impl Services {
    pub(super) fn resolve(
        cx: &Context,
        config: &Config,
        profile: &Profile,
        home: Region,
    ) -> Result<Self> {
        Ok(Self {
            home,
            eks: Endpoint::resolve(cx, config, profile, EKS)?,
            account: Endpoint::resolve(cx, config, profile, ACCOUNT)?.with_one_retry(),
        })
    }
}

/// One identity in one account.
pub(super) struct Searcher<'a> {
    pub(super) account: Account,
    pub(super) signer: Signer,
    pub(super) keys: Keys,
    pub(super) services: &'a Services,
}

impl Searcher<'_> {
    pub(super) async fn search(&self, pool: &Pool<'_>, filter: &Filter) -> Listing<Access> {
        let regions = match self.regions(pool, filter).await {
            Ok(regions) => regions,
            Err(error) => return self.failed(None, error),
        };
        let search = async |(region, certainty)| self.region(pool, filter, region, certainty).await;
        pool.each(regions, search).await.into_iter().collect()
    }

    fn failed(&self, region: Option<&str>, error: Error) -> Listing<Access> {
        Listing::failed(format!("account {}", self.account), region, error)
    }

    async fn regions(&self, pool: &Pool<'_>, filter: &Filter) -> Result<Vec<(Region, Certainty)>> {
        let expected = |regions: Vec<_>| regions.into_iter().map(|it| (it, Certainty::Expected));
        if let Some(named) = regions::named(filter)? {
            return Ok(expected(named).collect());
        }
        let mut regions = match self.enabled_regions(pool).await {
            Ok(enabled) => expected(enabled).collect(),
            Err(error) => {
                (pool.cx).note(format_args!("trying every known region, because {error}"));
                regions::known_beside(&self.services.home)
            }
        };
        regions.retain(|(region, _)| filter.has_location(region.as_str()));
        Ok(regions)
    }

    async fn enabled_regions(&self, pool: &Pool<'_>) -> Result<Vec<Region>> {
        let Services { home, account, .. } = self.services;
        let page = async |token: Option<&str>| {
            let list = async |config: SdkConfig| {
                let config = aws_sdk_account::config::Builder::from(&config);
                let config = config.credentials_provider(self.keys.for_sdk()).build();
                (aws_sdk_account::Client::from_conf(config).list_regions())
                    .region_opt_status_contains(RegionOptStatus::Enabled)
                    .region_opt_status_contains(RegionOptStatus::EnabledByDefault)
                    .max_results(50)
                    .set_next_token(token.map(str::to_owned))
                    .send()
                    .await
            };
            let refused =
                |_: &_, code: &str, said: String| self.refusal("account:ListRegions", code, &said);
            let page = account.call_in(pool, home, list, refused).await?;
            let names = page.regions().iter().filter_map(|it| it.region_name());
            let regions = names.map(str::parse).collect::<Result<_>>()?;
            Ok((regions, page.next_token))
        };
        let regions = all_pages(&account.service, page).await?;
        if regions.is_empty() {
            return Err(account.service.bad_reply("it names no region"));
        }
        Ok(regions)
    }

    async fn region(
        &self,
        pool: &Pool<'_>,
        filter: &Filter,
        region: Region,
        certainty: Certainty,
    ) -> Listing<Access> {
        let is_disabled = Cell::new(false);
        let names = match self.names(pool, &region, &is_disabled).await {
            Ok(names) => names,
            Err(_) if is_disabled.get() && certainty == Certainty::MayBeDisabled => {
                return Listing::default();
            }
            Err(error) => return self.failed(Some(region.as_str()), error),
        };
        // The list has every cluster, whoever asks.
        let scope = format!("{}/{region}", self.account.id);
        let found = async |name: &String| Found {
            id: name.clone(),
            scope: scope.clone(),
            name: name.clone(),
            account: self.account.clone(),
            location: region.to_string(),
            group: None,
            access: self.describe(pool, &region, name).await,
        };
        let wanted = (names.iter()).filter(|name| filter.has_cluster(name, region.as_str()));
        Listing {
            clusters: pool.each(wanted, found).await,
            complete: [(scope, names.into_iter().collect())].into(),
            failures: Vec::new(),
        }
    }

    async fn names(
        &self,
        pool: &Pool<'_>,
        region: &Region,
        is_disabled: &Cell<bool>,
    ) -> Result<Vec<String>> {
        let eks = &self.services.eks;
        let page = async |token: Option<&str>| {
            let list = async |config| {
                let request = self.client(&config).list_clusters().max_results(100);
                (request.set_next_token(token.map(str::to_owned)).send()).await
            };
            let refused = |_: &_, code: &str, said: String| {
                is_disabled.set(code == DISABLED_REGION);
                self.refusal("eks:ListClusters", code, &said)
            };
            let page = eks.call_in(pool, region, list, refused).await?;
            let names = (page.clusters).ok_or_else(|| eks.service.bad_reply("it has no list"))?;
            Ok((names, page.next_token))
        };
        all_pages(&eks.service, page).await
    }

    async fn describe(&self, pool: &Pool<'_>, region: &Region, name: &str) -> Result<Access> {
        let eks = &self.services.eks;
        let describe = async |config| {
            let request = self.client(&config).describe_cluster();
            request.name(name).send().await
        };
        let refused =
            |_: &_, code: &str, said: String| self.refusal("eks:DescribeCluster", code, &said);
        let cluster = eks.call_in(pool, region, describe, refused).await?.cluster;
        let cluster = cluster.ok_or_else(|| eks.service.bad_reply("it has no cluster"))?;
        let status = cluster.status().map_or("unknown", ClusterStatus::as_str);
        if !["ACTIVE", "UPDATING"].contains(&status) {
            let hint = "run this again when it is ACTIVE";
            return Err(Error::unusable(format!("its status is {status}"), hint));
        }
        let signed_name = local_id(&cluster).unwrap_or(name).to_owned();
        let authority = cluster.certificate_authority.and_then(|it| it.data);
        let (server, authority) = (cluster.endpoint.zip(authority))
            .ok_or_else(|| eks.service.bad_reply("it has no address or no CA"))?;
        Ok(Access {
            server,
            authority,
            signed_name,
            region: region.clone(),
            signer: self.signer.clone(),
        })
    }

    fn client(&self, config: &SdkConfig) -> aws_sdk_eks::Client {
        let config = aws_sdk_eks::config::Builder::from(config);
        aws_sdk_eks::Client::from_conf(config.credentials_provider(self.keys.for_sdk()).build())
    }

    fn refusal(&self, action: &str, code: &str, said: &str) -> Error {
        let message = format!("AWS refused {action}: {said}");
        let error = match code {
            "AccessDeniedException" | DISABLED_REGION => {
                let hint = format!("ask for the permission {action}, or narrow the search");
                Error::refused(message, hint).with_cause(Cause::Denied)
            }
            "ResourceNotFoundException" => Error::unusable("it has just been deleted", ""),
            _ => Error::refused(message, "check this machine's clock and the credentials"),
        };
        masking(&self.keys, error)
    }
}

/// A local cluster on an Outpost knows itself by its id.
fn local_id(cluster: &Cluster) -> Option<&str> {
    let outpost = cluster.outpost_config()?;
    cluster
        .id()
        .filter(|_| outpost.etcd_instance_type().is_none())
}
