//! Finding the clusters in every project that an identity can see.

mod api;
mod cluster;

use std::collections::BTreeSet;

use kubecred_core::discovery::{Account, Filter, Found, Glob, Listing};
use kubecred_core::http::Pool;
use kubecred_core::{Context, Error, Identity, Result};

use self::api::{Api, Clusters};
use self::cluster::Cluster;
pub use self::cluster::{Address, Connection};
use crate::Gke;
use crate::request::Source;

/// A request that stays the identity that a search was made with.
pub struct Pinned {
    /// With its mode, and with its account and impersonation where local evidence shows them.
    pub request: Gke,
    /// The variables with paths that the identity was found through.
    pub path_variables: Vec<&'static str>,
}

pub fn search(
    cx: &Context,
    request: &Gke,
    address: Address,
    filter: &Filter,
) -> Result<(Pinned, Listing<Connection>)> {
    let (pinned, token, quota_project) = match request.source(cx)? {
        Source::Gcloud(gcloud) => (gcloud.pinned()?, gcloud.token(cx)?, None),
        Source::Adc(adc) => (adc.pinned(), adc.token(cx)?, adc.quota_project(cx)?),
    };
    let api = Api {
        token: token.value,
        quota_project,
    };
    let listing = cx.with_pool(async |pool| {
        let projects = projects(pool, &api, &filter.accounts).await?;
        let list = async |project: &String| match api.clusters(pool, project).await {
            Ok(clusters) => listing_of(project, &clusters, address, filter),
            Err(error) => Listing::failed(format!("project {project}"), None, error),
        };
        let listings = pool.each_with_progress("searching projects", &projects, list);
        Ok(listings.await.into_iter().collect())
    })?;
    Ok((pinned, listing))
}

/// A service account often may not list projects, so they are listed only if a glob needs it.
async fn projects(pool: &Pool<'_>, api: &Api, globs: &[Glob]) -> Result<Vec<String>> {
    let named = globs.iter().filter_map(Glob::literal).map(str::to_owned);
    let mut projects: BTreeSet<_> = named.collect();
    if globs.is_empty() || globs.iter().any(|glob| glob.literal().is_none()) {
        let listed = api.projects(pool).await?.into_iter();
        projects.extend(listed.filter(|id| Glob::any_matches(globs, &[id])));
    }
    if projects.is_empty() && !globs.is_empty() {
        let hint = "it takes a project's id, or a glob like 'prod-*'";
        return Err(Error::usage("no project matches --project", hint));
    }
    Ok(projects.into_iter().collect())
}

fn listing_of(
    project: &str,
    list: &Clusters,
    address: Address,
    filter: &Filter,
) -> Listing<Connection> {
    let id_of = |cluster: &Cluster| format!("{}/{}", cluster.location, cluster.name);
    let found = |cluster: &Cluster| Found {
        id: id_of(cluster),
        scope: project.to_owned(),
        name: cluster.name.clone(),
        account: Account::new(project, None),
        location: cluster.location.clone(),
        group: None,
        access: cluster.connection(address),
    };
    let wanted = (list.clusters.iter()).filter(|it| filter.has_cluster(&it.name, &it.location));
    let mut listing = Listing {
        clusters: wanted.map(found).collect(),
        ..Listing::default()
    };
    if list.missing_zones.is_empty() {
        let ids = list.clusters.iter().map(id_of).collect();
        listing.complete.insert(project.to_owned(), ids);
    }
    // A regional cluster can be missing because of one of its zones.
    let is_wanted = |zone: &&String| {
        let region = zone.rsplit_once('-').map_or("", |(region, _)| region);
        filter.has_location(zone) || filter.has_location(region)
    };
    let missing = list.missing_zones.iter().filter(is_wanted).map(|zone| {
        let error = Error::unavailable("GKE could not reach the zone", "try again later");
        Listing::failed(format!("project {project}"), Some(zone), error)
    });
    [listing].into_iter().chain(missing).collect()
}
