//! Finding AKS clusters, in every tenant and subscription that an identity can see.

mod arm;

use std::collections::HashSet;

use kubecred_core::discovery::{Account, Filter, Found, Listing};
use kubecred_core::http::{Pool, Url, parse_url};
use kubecred_core::{Cause, Context, Error, Prompt, Provider, Result, Secret, jwt};

use self::arm::{Arm, EntraProfile, ManagedCluster};
use crate::azure_cli::Profile;
use crate::{AKS_CLIENT, Aks, Cloud, Mode, NativeAks, Settings, Tenant};

pub struct Search {
    /// Its tenant, if it has one, is the only one that is searched.
    pub identity: NativeAks,
    /// Resource Manager's address, in place of the cloud's.
    pub resource_manager: Option<String>,
}

pub struct Access {
    /// In base64, as Azure gives it. Only its address and CA are of use.
    pub kubeconfig: Secret,
    /// Gets a token for the cluster as the identity that found it. Its credentials are secrets.
    pub request: Aks,
}

/// The identity, with its token for one tenant.
struct Caller {
    arm: Arm,
    request: Aks,
    tenant: Tenant,
    /// Resource Manager lists only what this principal may see.
    principal: String,
}

impl Search {
    pub fn run(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>> {
        let request = (self.identity).checked_request(cx, &|| cx.person().is_some())?;
        refuse_the_aks_client(&request)?;
        let home = Caller::sign_in(cx, &self.address(cx, &request)?, request)?;
        let (callers, mut failures) = self.in_every_tenant(cx, home)?;

        cx.with_pool(async |pool| {
            let list = async |caller: &Caller| caller.arm.subscriptions(pool).await;
            let lists = pool.each(&callers, list).await;
            let (mut subscriptions, mut seen) = (Vec::new(), HashSet::new());
            for (caller, list) in callers.iter().zip(lists) {
                let list = match list {
                    Ok(list) => list,
                    Err(error) if callers.len() == 1 => return Err(error),
                    Err(error) => {
                        failures.push(tenant_failed(&caller.tenant, error));
                        continue;
                    }
                };
                let accounts = (list.iter())
                    .map(|it| Account::new(&it.subscription_id, it.display_name.as_deref()))
                    .filter(|it| filter.has_account(it) && seen.insert(it.id.clone()));
                subscriptions.extend(accounts.map(|account| (caller, account)));
            }
            if subscriptions.is_empty() && failures.is_empty() && !filter.accounts.is_empty() {
                let hint = "it takes a subscription's id or name, or a glob like 'prod-*'";
                return Err(Error::usage("no subscription matches --subscription", hint));
            }
            let search = async |(caller, account): &(&Caller, Account)| {
                caller.search(pool, account, filter).await
            };
            let found = pool.each_with_progress("searching subscriptions", &subscriptions, search);
            Ok(found.await.into_iter().chain(failures).collect())
        })
    }

    /// One cloud's token must not go to another cloud.
    fn address(&self, cx: &Context, Aks { mode, settings }: &Aks) -> Result<Url> {
        let of_host = |host: &str| format!("https://{host}");
        let cloud = match settings.authority_host.as_deref() {
            Some(host) if mode.asks_entra() => {
                Cloud::signing_in_at(&settings.cloud.authority(Some(host))?)
            }
            _ => Some(settings.cloud),
        };
        let profile = Profile::read(cx, None).filter(|_| *mode == Mode::AzureCli);
        let address = match (&self.resource_manager, profile) {
            (Some(address), _) => Some(address.clone()),
            (None, Some(profile)) => profile.resource_manager(),
            (None, None) => (cx.env.get("ARM_METADATA_HOSTNAME")?)
                .or(cloud.and_then(Cloud::resource_manager))
                .map(of_host),
        };
        let address = address.ok_or_else(|| {
            Error::usage(
                "kubecred does not know where this cloud's Resource Manager is",
                "give its address with --resource-manager",
            )
        })?;
        parse_url("--resource-manager", &address)
    }

    /// The identity in its own tenant and in each other that it belongs to, and the tenants that
    /// gave it no token.
    fn in_every_tenant(
        &self,
        cx: &Context,
        home: Caller,
    ) -> Result<(Vec<Caller>, Vec<Listing<Access>>)> {
        // A workload's token shows it no other tenant.
        if self.identity.flags.tenant.is_some() || !home.request.mode.is_for_a_person() {
            return Ok((vec![home], Vec::new()));
        }
        let tenants = cx.with_pool(async |pool| home.arm.tenants(pool).await)?;
        let (mut others, mut failures) = (Vec::new(), Vec::new());
        for (done, entry) in tenants.iter().enumerate() {
            (cx.progress)("getting tokens for tenants", done, tenants.len());
            let tenant: Tenant = entry.tenant_id.parse()?;
            if tenant == home.tenant {
                continue;
            }
            let mut request = home.request.clone();
            request.settings.tenant = Some(tenant.clone());
            let cx = Context {
                prompt: Prompt::Never,
                ..cx.next_step()
            };
            match Caller::sign_in(&cx, &home.arm.url, request) {
                Ok(caller) => others.push(caller),
                // People are guests in tenants that they never use, and those often want MFA.
                Err(error) if error.kind().needs_a_sign_in() => {
                    failures.push(tenant_failed(&tenant, error.with_cause(Cause::Denied)));
                }
                Err(error) => failures.push(tenant_failed(&tenant, error)),
            }
        }
        Ok(([home].into_iter().chain(others).collect(), failures))
    }
}

fn tenant_failed(tenant: &Tenant, error: Error) -> Listing<Access> {
    Listing::failed(format!("tenant {tenant}"), None, error)
}

/// AKS's own client application is allowed to ask for AKS alone.
fn refuse_the_aks_client(Aks { mode, settings }: &Aks) -> Result<()> {
    let has_a_client = settings
        .client_id
        .as_ref()
        .is_some_and(|it| it != AKS_CLIENT);
    if has_a_client || !is_kubecreds_sign_in(*mode) {
        return Ok(());
    }
    Err(Error::usage(
        "a person needs az, or an application of their own, to list Azure's clusters",
        "run `az login`; or pass --client-id with a public client that may use Azure Service \
         Management",
    ))
}

fn is_kubecreds_sign_in(mode: Mode) -> bool {
    mode.is_for_a_person() && mode.asks_entra()
}

impl Caller {
    fn sign_in(cx: &Context, url: &Url, mut request: Aks) -> Result<Self> {
        let mut for_arm = request.clone();
        for_arm.settings.server = url.origin().ascii_serialization().parse()?;
        let token = for_arm.resolve(cx)?.token(cx)?.value;
        let claims = jwt::claims(&token).unwrap_or_default();
        let claim = |names: &[&str]| names.iter().find_map(|it| claims.get(it)?.as_str());
        let (tenant, principal) = (claim(&["tid"]).zip(claim(&["oid", "upn", "appid"])))
            .ok_or_else(|| {
                let message = "the token for Resource Manager names no tenant or no principal";
                Error::unusable(message, "check --resource-manager and the cloud")
            })?;
        let settings = &mut request.settings;
        settings.login_hint = match request.mode {
            Mode::AzureCli => Profile::read(cx, None).map(|it| it.account.user.name),
            Mode::DeviceCode | Mode::Interactive => {
                (settings.login_hint.take())
                    .or(claim(&["upn", "email", "unique_name"]).map(str::to_owned))
            }
            _ => None,
        };
        Ok(Self {
            tenant: tenant.parse()?,
            principal: principal.to_owned(),
            request,
            arm: Arm::new(url.clone(), token),
        })
    }

    async fn search(&self, pool: &Pool<'_>, account: &Account, filter: &Filter) -> Listing<Access> {
        let clusters = match self.arm.clusters(pool, &account.id).await {
            Ok(clusters) => clusters,
            Err(error) => return Listing::failed(format!("subscription {account}"), None, error),
        };
        let scope = format!("{}/{}", account.id, self.principal);
        // Azure changes the case of an id from one reply to the next.
        let id_of = |it: &ManagedCluster| {
            let group = it.resource_group().unwrap_or_default();
            format!("{}/{group}/{}", it.location, it.name).to_lowercase()
        };
        let found = async |cluster: &ManagedCluster| Found {
            id: id_of(cluster),
            scope: scope.clone(),
            name: cluster.name.clone(),
            account: account.clone(),
            location: cluster.location.clone(),
            group: cluster.resource_group().map(str::to_owned),
            access: self.access(pool, cluster).await,
        };
        let wanted = (clusters.iter()).filter(|it| filter.has_cluster(&it.name, &it.location));
        Listing {
            clusters: pool.each(wanted, found).await,
            complete: [(scope, clusters.iter().map(id_of).collect())].into(),
            failures: Vec::new(),
        }
    }

    async fn access(&self, pool: &Pool<'_>, cluster: &ManagedCluster) -> Result<Access> {
        let entra = cluster.properties.aad_profile.as_ref().ok_or_else(|| {
            Error::unusable(
                "it does not use Entra, so its only credential is the administrator's",
                "turn on Entra with `az aks update --enable-aad`",
            )
        })?;
        Ok(Access {
            request: self.request_for(entra)?,
            kubeconfig: self.arm.user_kubeconfig(pool, &cluster.id).await?,
        })
    }

    fn request_for(&self, entra: &EntraProfile) -> Result<Aks> {
        let Aks { mode, settings } = self.request.clone();
        let tenant = entra.tenant.as_deref().map(str::parse).transpose()?;
        let server = entra.server.as_deref().map(str::parse).transpose()?;
        let settings = Settings {
            tenant: Some(tenant.unwrap_or_else(|| self.tenant.clone())),
            server: server.unwrap_or_default(),
            // A person's own application is for Resource Manager, and the cluster has another.
            client_id: if mode.is_for_a_person() {
                entra.client.clone().filter(|_| mode.asks_entra())
            } else {
                settings.client_id
            },
            ..settings
        };
        Ok(Aks { mode, settings })
    }
}
