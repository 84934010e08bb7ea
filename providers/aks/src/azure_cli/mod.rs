//! The account that `az` is signed in to.

mod profile;

use std::fmt;

use chrono::{Local, NaiveDateTime, TimeZone};
use kubecred_core::cache::{Fetched, Key};
use kubecred_core::{
    Basis, Child, Context, Error, ErrorKind, Identity, Inspection, Result, Secret, State,
    TerminalAccess, Timestamp, Token, host,
};
use kubecred_oauth::Number;
use serde::Deserialize;

pub(crate) use self::profile::Profile;
use crate::entra::{bearer_token, timestamp};
use crate::names::is_guid;
use crate::request::Inspect;
use crate::tool::{Tool, ToolSignIn};
use crate::{PROVIDER, ServerId, Settings, Tenant, managed_identity};

const AZ: Tool = Tool {
    name: "az",
    login: "az login",
    logout: "az logout",
    directory_variable: "AZURE_CONFIG_DIR",
    debug_command: "az account get-access-token",
};

/// `az` refuses a tenant and a subscription together.
#[derive(Clone, Debug)]
pub(crate) enum Selector {
    Default,
    Tenant(Tenant),
    Subscription(String),
}

impl Selector {
    pub(crate) fn new(tenant: Option<Tenant>, subscription: Option<&str>) -> Result<Self> {
        match subscription {
            // `az` reads `-x` as a flag, and replaces `@x` with the contents of a file.
            Some(name) if name.starts_with(['-', '@']) || name.contains("=@") => Err(Error::usage(
                format!("az cannot be given the subscription {name:?}"),
                "use the subscription's id",
            )),
            Some(name) => Ok(Self::Subscription(name.to_owned())),
            None => Ok(tenant.map_or(Self::Default, Self::Tenant)),
        }
    }
}

pub(crate) struct AzureCli {
    selector: Selector,
    server: ServerId,
    /// `None` if the files do not show which account `az` uses. Then nothing is cached.
    profile: Option<Profile>,
}

#[derive(Deserialize)]
struct Output {
    #[serde(rename = "accessToken")]
    access_token: Secret,
    tenant: Option<String>,
    /// Since az 2.54.
    expires_on: Option<Number>,
    /// In local time, without a zone.
    #[serde(rename = "expiresOn")]
    expires_on_local: Option<String>,
}

impl AzureCli {
    pub(crate) fn resolve(cx: &Context, selector: Selector, server: ServerId) -> Self {
        let subscription = match &selector {
            Selector::Subscription(name) => Some(name.as_str()),
            _ => None,
        };
        Self {
            profile: Profile::read(cx, subscription),
            selector,
            server,
        }
    }

    fn key(&self) -> Option<Key> {
        let profile = self.profile.as_ref()?;
        let key = (self.args().iter()).fold(Key::of(PROVIDER, "az"), |key, arg| {
            key.with("argument", arg)
        });
        let key = profile.add_to(key);
        let key = if profile.account.user.is_the_machine() {
            let key = key.with("host", host::fingerprint());
            key.describing(self).reuse(managed_identity::REUSE)
        } else {
            key.describing(self)
        };
        Some(key.owned_by(AZ.owner(&profile.account.user.name)))
    }

    /// The tenant that the token will be from, if it is known.
    fn tenant(&self) -> Option<&str> {
        match &self.selector {
            Selector::Tenant(tenant) => Some(tenant.as_str()),
            _ => Some(&self.profile.as_ref()?.account.tenant_id),
        }
    }

    fn login_flags(&self) -> Vec<String> {
        let flag = |tenant: &str| vec!["--tenant".to_owned(), tenant.to_owned()];
        self.tenant().map(flag).unwrap_or_default()
    }

    fn args(&self) -> Vec<String> {
        let mut args = vec!["account", "get-access-token", "-o", "json"];
        args.extend(["--resource", self.server.resource()]);
        // With a managed identity, older versions refuse --tenant even for its own tenant.
        let is_machines_tenant = |tenant: &Tenant| {
            self.profile
                .as_ref()
                .is_some_and(|Profile { account, .. }| {
                    account.user.is_the_machine()
                        && account.tenant_id.eq_ignore_ascii_case(tenant.as_str())
                })
        };
        match &self.selector {
            Selector::Tenant(tenant) if !is_machines_tenant(tenant) => {
                args.extend(["--tenant", tenant.as_str()]);
            }
            Selector::Subscription(name) => args.extend(["--subscription", name]),
            _ => {}
        }
        args.into_iter().map(str::to_owned).collect()
    }

    /// The token, and the tenant that `az` says it is from.
    fn run(&self, cx: &Context) -> Result<(Token, Option<String>)> {
        let output = cx.run(&Child {
            name: AZ.name,
            program: AZ.name.into(),
            args: self.args(),
            install_hint: "install the Azure CLI and put it on PATH, or use another --login",
            terminal: TerminalAccess::Unused,
        })?;
        if !output.status.success() {
            return Err(AZ.failure(cx, &output.stderr, &self.login_flags()));
        }
        let output: Output = AZ.parse(output.stdout)?;
        let end = output.expires_on.as_ref().and_then(timestamp);
        let end = end.or_else(|| local_time(output.expires_on_local.as_ref()?));
        Ok((AZ.token(cx, &output.access_token, end)?, output.tenant))
    }
}

impl Identity for AzureCli {
    fn token(&self, cx: &Context) -> Result<Token> {
        let Some(key) = self.key() else {
            cx.note(format_args!(
                "not caching: az's files do not show one account"
            ));
            return Ok(self.run(cx)?.0.with_safety_margin(cx.now()));
        };
        bearer_token(cx, &key, |cx| {
            let (token, tenant) = self.run(cx)?;
            let afterwards = Self::resolve(cx, self.selector.clone(), self.server.clone()).key();
            let unchanged = afterwards.is_some_and(|afterwards| afterwards.id() == key.id());
            // An `az` that answers for another tenant keeps its files elsewhere, as under WSL.
            let foreign = (tenant.as_deref().zip(self.tenant())).is_some_and(|(got, asked)| {
                is_guid(got) && is_guid(asked) && !got.eq_ignore_ascii_case(asked)
            });
            Ok(if unchanged && !foreign {
                Fetched::Store(token)
            } else {
                Fetched::DoNotStore(token)
            })
        })
    }
}

impl Inspect for AzureCli {
    fn inspect(self: Box<Self>, cx: &Context) -> Result<Inspection> {
        // The profile stays when a sign-in expires, so it can only show that there is none. Under
        // WSL, `az` may be Windows', whose files are elsewhere.
        let may_be_signed_in = self.profile.is_some()
            || Profile::is_in_doubt(cx)
            || cx.env.path("WSL_DISTRO_NAME").is_some();
        Ok(Inspection {
            identity: may_be_signed_in.then(|| self.to_string()),
            basis: Basis::SignIn(Box::new(ToolSignIn {
                tool: &AZ,
                directory: AZ.directory(cx),
                login_flags: self.login_flags(),
                account: self.profile.map(|it| it.account.user.name),
                state: if may_be_signed_in {
                    State::Unknown
                } else {
                    State::SignInNeeded
                },
            })),
        })
    }
}

/// Fails if `az` would answer as another account than `wanted`. It has no flag to choose one.
pub(crate) fn check_account(cx: &Context, settings: &Settings, wanted: &str) -> Result<()> {
    let message = match Profile::read(cx, settings.subscription.as_deref()) {
        Some(it) if it.account.user.name.eq_ignore_ascii_case(wanted) => return Ok(()),
        Some(it) => format!(
            "az is signed in as {}, but --login-hint asks for {wanted}",
            it.account.user.name
        ),
        None if Profile::is_in_doubt(cx) || cx.env.path("WSL_DISTRO_NAME").is_some() => {
            format!("az's files do not show whether it is signed in as {wanted}")
        }
        // `az` itself will say that nobody is signed in.
        None => return Ok(()),
    };
    let hint = format!(
        "run `az login` as {wanted}, or choose a subscription of theirs with `az account set`"
    );
    Err(Error::new(ErrorKind::NeedsPerson, message, hint))
}

/// When daylight saving ends, one hour occurs twice. The earlier time is the safe expiry.
fn local_time(text: &str) -> Option<Timestamp> {
    let time = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").ok()?;
    let readings = Local.from_local_datetime(&time);
    Some(readings.earliest()?.min(readings.latest()?).to_utc())
}

impl fmt::Display for AzureCli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.profile, self.tenant()) {
            (Some(profile), Some(tenant)) => {
                write!(
                    f,
                    "az's account {} in tenant {tenant}",
                    profile.account.user.name
                )?;
            }
            _ => f.write_str("az's account")?,
        }
        write!(f, ", for {}", self.server)
    }
}
