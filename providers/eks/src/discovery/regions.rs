//! Which regions of an account are searched.

use kubecred_core::Result;
use kubecred_core::discovery::{Filter, Glob};

use crate::Region;

/// For a caller who may not ask which regions are enabled. These need no opting in.
const ALWAYS_ENABLED: &str = "ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 \
    ap-southeast-1 ap-southeast-2 ca-central-1 eu-central-1 eu-north-1 eu-west-1 eu-west-2 \
    eu-west-3 sa-east-1 us-east-1 us-east-2 us-west-1 us-west-2 \
    cn-north-1 cn-northwest-1 us-gov-east-1 us-gov-west-1";
const OPT_IN: &str = "af-south-1 ap-east-1 ap-east-2 ap-south-2 ap-southeast-3 ap-southeast-4 \
    ap-southeast-5 ap-southeast-6 ap-southeast-7 ca-west-1 eu-central-2 eu-south-1 eu-south-2 \
    il-central-1 me-central-1 me-south-1 mx-central-1";

/// Whether a region is known to be enabled, or wanted by name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Expected,
    /// It is no failure if it does not know the account's keys.
    MayBeDisabled,
}

/// The regions of `--region`, unless any of them is a glob.
pub(super) fn named(filter: &Filter) -> Result<Option<Vec<Region>>> {
    let names: Option<Vec<_>> = filter.locations.iter().map(Glob::literal).collect();
    let Some(mut names) = names.filter(|names| !names.is_empty()) else {
        return Ok(None);
    };
    names.sort_unstable();
    names.dedup();
    let regions = names.into_iter().map(str::parse);
    regions.collect::<Result<_>>().map(Some)
}

/// Where STS is asked. It decides the partition.
pub(super) fn home(configured: Option<Region>, filter: &Filter) -> Result<Region> {
    // A session from the global endpoint does not work in regions that need opting in.
    let configured = configured.filter(|it| !it.is_global());
    let usual = configured.unwrap_or_else(Region::us_east_1);
    let mut named = named(filter)?.into_iter().flatten();
    let elsewhere = named.find(|it| it.partition().name != usual.partition().name);
    Ok(elsewhere.unwrap_or(usual))
}

/// The regions that this version knows in the partition of `home`, and `home` itself.
pub(super) fn known_beside(home: &Region) -> Vec<(Region, Certainty)> {
    let list = |names: &'static str, certainty| {
        let regions = names.split(' ').flat_map(str::parse::<Region>);
        regions.map(move |region| (region, certainty))
    };
    (list(ALWAYS_ENABLED, Certainty::Expected))
        .chain(list(OPT_IN, Certainty::MayBeDisabled))
        .filter(|(region, _)| region.partition().name == home.partition().name)
        .filter(|(region, _)| region.as_str() != home.as_str())
        .chain([(home.clone(), Certainty::Expected)])
        .collect()
}
