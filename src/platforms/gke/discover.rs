//! `kubecred discover gke`.

use kubecred_core::discovery::{Filter, Glob, Listing};
use kubecred_core::{Context, Result};
use kubecred_gke::{Account, Address, Connection, Gke, Impersonation, Mode, Pinned};

use super::native;
use crate::kubeconfig::Stanza;
use crate::platforms::discovery::{Access, Search, native_stanza};

/// Find Google GKE clusters
#[derive(clap::Parser)]
#[command(name = "gke", before_help = "Example: kubecred discover gke --write")]
pub(super) struct Args {
    /// Only projects with this id; may be repeated
    #[arg(long, value_name = "GLOB")]
    project: Vec<Glob>,

    /// Only clusters in these regions or zones; may be repeated
    #[arg(long, value_name = "GLOB", alias = "region")]
    location: Vec<Glob>,

    /// Use each cluster's private address
    #[arg(long, conflicts_with = "dns_endpoint")]
    internal_ip: bool,

    /// Use each cluster's DNS endpoint [default: only where IP access is off]
    #[arg(long)]
    dns_endpoint: bool,

    /// How to sign in: auto, gcloud or adc, as for `kubecred gke`
    #[arg(long, value_name = "MODE", default_value_t = Mode::Auto)]
    login: Mode,

    /// Sign in as this account, or fail [default: the active one]
    #[arg(long, value_name = "EMAIL")]
    account: Option<Account>,

    /// Act as this service account, here and in the contexts
    #[arg(long, value_name = "EMAIL")]
    impersonate_service_account: Option<Impersonation>,
}

impl Search for Args {
    fn filter(&self) -> Filter {
        Filter {
            accounts: self.project.clone(),
            locations: self.location.clone(),
            ..Filter::default()
        }
    }

    fn list(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>> {
        let request = Gke {
            account: self.account.clone(),
            impersonation: self.impersonate_service_account.clone(),
            ..Gke::new(self.login)
        };
        let address = match (self.internal_ip, self.dns_endpoint) {
            (true, _) => Address::InternalIp,
            (_, true) => Address::Dns,
            _ => Address::Usual,
        };
        let (pinned, listing) = kubecred_gke::search(cx, &request, address, filter)?;
        let Pinned {
            request,
            path_variables,
        } = pinned;
        let stanza = Stanza {
            args: native::stanza_for(&request).args,
            ..native_stanza(cx.env, native::COMMAND.name, &[], &path_variables)
        };
        Ok(listing.map(|Connection { server, authority }| {
            Ok(Access {
                server,
                authority_data: authority,
                stanza: stanza.clone(),
                needs_cluster_info: false,
                identity: short_name(&request).to_owned(),
                caveat: (request.account.is_none() && request.impersonation.is_none()).then_some(
                    "name no account, so they sign in with whichever Google credentials are in place",
                ),
            })
        }))
    }
}

/// Like `ada` for `ada@example.com`.
fn short_name(request: &Gke) -> &str {
    let target = request.impersonation.as_ref().map(Impersonation::target);
    let name = target.or(request.account.as_ref().map(Account::as_str));
    name.and_then(|it| it.split('@').next()?.rsplit('/').next())
        .unwrap_or(request.mode.name())
}
