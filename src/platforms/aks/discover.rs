//! `kubecred discover aks`.

use std::path::PathBuf;

use kubecred_aks::{
    Aks, Certificate, Cloud, Credentials, Mode, NativeAks, ServerId, Settings, Tenant,
};
use kubecred_core::discovery::{Filter, Glob, Listing};
use kubecred_core::{Context, Env, Error, Result};

use super::native::COMMAND;
use crate::formats::json::{decode_base64, text_in};
use crate::formats::yaml;
use crate::kubeconfig::Stanza;
use crate::platforms::discovery::{Access, Search, absolute, native_stanza};

/// Find Azure AKS clusters
#[derive(clap::Parser)]
#[command(name = "aks", before_help = "Example: kubecred discover aks --write")]
pub(super) struct Args {
    /// Only subscriptions with this id or name; may be repeated
    #[arg(long, value_name = "GLOB", alias = "account")]
    subscription: Vec<Glob>,

    /// Only clusters in these regions; may be repeated
    #[arg(long, value_name = "GLOB", alias = "location")]
    region: Vec<Glob>,

    /// Only this tenant [default: all that the identity belongs to]
    #[arg(long, value_name = "TENANT")]
    tenant_id: Option<Tenant>,

    /// How to sign in, as for `kubecred aks` [default: auto]
    #[arg(long, value_name = "MODE", value_parser = parse_login)]
    login: Option<Login>,

    /// The application or managed identity; for a person, a public client of your own
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// For spn: a PEM or PFX file with the certificate and its key
    #[arg(long, value_name = "FILE")]
    client_certificate: Option<PathBuf>,

    /// For devicecode and interactive: the account to sign in as
    #[arg(long, value_name = "ACCOUNT")]
    login_hint: Option<String>,

    /// The Azure cloud [default: ARM_ENVIRONMENT, or AzurePublicCloud]
    #[arg(long, value_name = "CLOUD")]
    environment: Option<Cloud>,

    /// Resource Manager's address, in place of the cloud's
    #[arg(long, value_name = "URL")]
    resource_manager: Option<String>,
}

/// `None` is `auto`.
#[derive(Clone, Copy)]
struct Login(Option<Mode>);

fn parse_login(text: &str) -> Result<Login> {
    (text != "auto")
        .then(|| text.parse())
        .transpose()
        .map(Login)
}

impl Search for Args {
    fn filter(&self) -> Filter {
        Filter {
            accounts: self.subscription.clone(),
            locations: self.region.clone(),
            ..Filter::default()
        }
    }

    fn list(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>> {
        let flags = Settings {
            tenant: self.tenant_id.clone(),
            client_id: self.client_id.clone(),
            login_hint: self.login_hint.clone(),
            credentials: Credentials {
                certificate: self.client_certificate.clone().map(Certificate::File),
                ..Credentials::default()
            },
            ..Settings::default()
        };
        let search = kubecred_aks::Search {
            identity: NativeAks {
                mode: self.login.and_then(|Login(mode)| mode),
                cloud: self.environment,
                flags,
            },
            resource_manager: self.resource_manager.clone(),
        };
        Ok(search.run(cx, filter)?.map(|it| self.access(cx.env, &it)))
    }
}

impl Args {
    fn access(&self, env: &Env, found: &kubecred_aks::Access) -> Result<Access> {
        let (server, authority) = connection_in(found.kubeconfig.expose()).ok_or_else(|| {
            let message = "the kubeconfig that Azure has for it has no address or no CA";
            Error::unusable(message, "see what `az aks get-credentials` gives")
        })?;
        let Aks { mode, settings } = &found.request;
        let name = (settings.login_hint.as_ref())
            .or(settings.username.as_ref())
            .or(settings.client_id.as_ref());
        let short_name = name.and_then(|it| it.split('@').next());
        Ok(Access {
            server,
            authority_data: Some(authority),
            caveat: matches!(mode, Mode::DeviceCode | Mode::Interactive)
                .then_some("need a sign-in for AKS; `kubecred login --all` makes it"),
            stanza: self.stanza(env, &found.request),
            needs_cluster_info: false,
            identity: short_name.unwrap_or(mode.name()).to_owned(),
        })
    }

    fn stanza(&self, env: &Env, Aks { mode, settings }: &Aks) -> Stanza {
        let tenant = settings.tenant.as_ref().map(ToString::to_string);
        let certificate = (self.client_certificate.as_ref()).map(|path| absolute(env, path));
        let is_usual_cloud = settings.cloud == Cloud::default();
        let cloud = Some(settings.cloud.name()).filter(|_| !is_usual_cloud);
        let server = Some(&settings.server).filter(|it| **it != ServerId::default());
        let flags = [
            ("--login", Some(mode.name())),
            ("--tenant-id", tenant.as_deref()),
            ("--client-id", settings.client_id.as_deref()),
            ("--client-certificate", certificate.as_deref()),
            ("--login-hint", settings.login_hint.as_deref()),
            ("--username", settings.username.as_deref()),
            ("--server-id", server.map(ServerId::resource)),
            ("--environment", cloud),
        ];
        let directory: &[_] = match mode {
            Mode::AzureCli => &["AZURE_CONFIG_DIR"],
            Mode::Azd => &["AZD_CONFIG_DIR"],
            _ => &[],
        };
        let mut stanza = native_stanza(env, COMMAND.name, &flags, directory);
        // No flag names the system-assigned identity, and these would choose another.
        if *mode == Mode::ManagedIdentity && settings.client_id.is_none() {
            for name in [
                "AZURE_CLIENT_ID",
                "ARM_CLIENT_ID",
                "ARM_CLIENT_ID_FILE_PATH",
            ] {
                stanza.set_variable(name, "");
            }
        }
        stanza
    }
}

/// The address and the CA in a kubeconfig that is in base64.
fn connection_in(kubeconfig: &str) -> Option<(String, String)> {
    let config = yaml::parse(&decode_base64(kubeconfig)?).ok()?;
    let cluster = config.get("clusters")?.items().first()?.get("cluster")?;
    let cluster = cluster.to_json();
    let text = |key| text_in(&cluster, key).map(str::to_owned);
    text("server").zip(text("certificate-authority-data"))
}
