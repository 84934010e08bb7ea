//! Azure kubelogin's `get-token`, in which a variable beats a flag, even an empty one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{CommandFactory, Parser};
use kubecred_aks::{Aks, Certificate, Cloud, Credentials, Format, Mode, ServerId, Settings};
use kubecred_core::http::Url;
use kubecred_core::{Env, Error, Result, Secret};

use crate::platforms::aks::logout::AksLogout;
use crate::platforms::aks::overrides::{
    MODE_VARIABLE, Overrides, in_github_actions, overriding_variables,
};
use crate::platforms::command_line::{as_in_go, non_empty, parse_dialect};
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::{TokenFlags, WaitFlags, parse_timeout};
use crate::platforms::{Invocation, TokenCall, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "get-token",
    selected_by: &[],
    tool: Some(Tool {
        name: "kubelogin",
        programs: &["kubelogin", "azure-kubelogin"],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print an AKS token, with the arguments and variables of Azure's kubelogin
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred get-token",
    before_help = "Example: kubecred get-token --login azurecli --server-id 6dae42f8-4368-4678-94ff-3960e28e3630",
    override_usage = "kubecred get-token --server-id <ID> [OPTIONS]",
    args_override_self = true,
    mut_args = as_in_go
)]
struct Args {
    #[arg(hide = true)]
    _words: Vec<String>,

    #[arg(short, long, value_name = "MODE")]
    login: Option<String>,
    #[arg(long, value_name = "ID")]
    server_id: ServerId,
    #[arg(long)]
    client_id: Option<String>,
    #[arg(short, long)]
    tenant_id: Option<String>,
    #[arg(long)]
    client_secret: Option<String>,
    #[arg(long, value_hint = clap::ValueHint::FilePath)]
    client_certificate: Option<String>,
    #[arg(long)]
    client_certificate_password: Option<String>,
    #[arg(long)]
    username: Option<String>,
    #[arg(long)]
    password: Option<String>,
    #[arg(long, value_hint = clap::ValueHint::FilePath)]
    federated_token_file: Option<String>,
    #[arg(long)]
    authority_host: Option<String>,
    #[arg(long)]
    azure_pipelines_service_connection_id: Option<String>,
    #[arg(long, value_parser = parse_timeout)]
    timeout: Option<Duration>,
    #[arg(long, alias = "token-cache-dir")]
    cache_dir: Option<String>,
    #[arg(short, long)]
    environment: Option<String>,
    #[arg(short, long)]
    subscription: Option<String>,
    #[arg(long)]
    identity_resource_id: Option<String>,
    #[arg(long)]
    pop_claims: Option<String>,
    #[arg(long)]
    redirect_url: Option<String>,
    #[arg(long)]
    login_hint: Option<String>,
    #[arg(long)]
    legacy: Option<bool>,
    #[arg(long)]
    pop_enabled: Option<bool>,
    #[arg(long)]
    use_azurerm_env_vars: Option<bool>,
    #[arg(long)]
    disable_environment_override: Option<bool>,

    // kubecred makes no discovery calls, and logs only under KUBECRED_VERBOSE.
    #[arg(long = "disable-instance-discovery", hide = true)]
    _no_discovery: Option<bool>,
    #[arg(long = "logtostderr", hide = true)]
    _log_to_stderr: Option<bool>,
    #[arg(short = 'v', long = "v", hide = true)]
    _verbosity: Option<String>,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |args: Args| {
        let no_variables = Env::default();
        let mut overrides = Overrides {
            env: if args.disable_environment_override == Some(true) {
                &no_variables
            } else {
                env
            },
            applied: Vec::new(),
        };
        let from_variable = overrides
            .env
            .get("AZURE_CLI_TIMEOUT")?
            .and_then(|text| parse_timeout(text).ok());
        let flags = TokenFlags {
            waits: WaitFlags::within(from_variable.or(args.timeout)),
            ..TokenFlags::default()
        };
        let request = Box::new(args.into_request(env, &mut overrides)?);
        Ok(Invocation::Token(TokenCall {
            request,
            options: flags.resolve(env)?,
            hint_prefix: overrides.explanation(),
        }))
    })
}

/// People run these to sign out. The directory that they name is kubelogin's, and is left alone.
pub(crate) fn translate_removal(_: &Env, args: &[String]) -> Result<Invocation> {
    /// Forget kubecred's Entra sign-ins and tokens
    #[derive(Parser)]
    #[command(bin_name = "kubecred remove-cache-dir", override_usage = "kubecred remove-cache-dir", mut_args = as_in_go)]
    struct Args {
        #[arg(hide = true)]
        _words: Vec<String>,
        #[arg(long = "cache-dir", alias = "token-cache-dir", hide = true)]
        _cache_dir: Option<String>,
        #[arg(long = "logtostderr", hide = true)]
        _log_to_stderr: Option<bool>,
        #[arg(short = 'v', long = "v", hide = true)]
        _verbosity: Option<String>,
    }
    parse_dialect(args, |_: Args| {
        Ok(Invocation::Own(Box::new(AksLogout::Everything)))
    })
}

impl Args {
    fn into_request(self, env: &Env, overrides: &mut Overrides) -> Result<Aks> {
        let mode = overrides.pick("--login", self.login.clone(), &[MODE_VARIABLE])?;
        let mode = mode.as_deref().map_or(Ok(Mode::DeviceCode), str::parse)?;
        let format = self.format(mode)?;
        let uses_terraforms = self.use_azurerm_env_vars == Some(true);
        let variables = overrides.env;
        let or_in_pipelines = |value: Option<String>, name| {
            let fallback = variables
                .get(name)?
                .filter(|_| mode == Mode::AzurePipelines);
            Ok::<_, Error>(value.or(fallback.map(str::to_owned)))
        };
        let mut pick = |flag, value| {
            overrides.pick(
                flag,
                value,
                overriding_variables(flag, mode, uses_terraforms),
            )
        };
        let token_file = pick("--federated-token-file", self.federated_token_file)?;
        let credentials = Credentials {
            secret: pick("--client-secret", self.client_secret)?.map(|text| text.trim().into()),
            certificate: pick("--client-certificate", self.client_certificate)?
                .map(|path| Certificate::File(path.into())),
            certificate_password: pick(
                "--client-certificate-password",
                self.client_certificate_password,
            )?
            .map(Secret::from),
            federated_token_file: token_file
                .filter(|_| !in_github_actions(env))
                .map(PathBuf::from),
            service_connection: or_in_pipelines(
                non_empty(self.azure_pipelines_service_connection_id),
                "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
            )?,
            ..Credentials::default()
        };
        let tenant = or_in_pipelines(
            pick("--tenant-id", self.tenant_id)?,
            "AZURESUBSCRIPTION_TENANT_ID",
        )?;
        let settings = Settings {
            server: self.server_id,
            format,
            cloud: non_empty(self.environment).map_or(Ok(Cloud::Public), |name| name.parse())?,
            authority_host: pick("--authority-host", self.authority_host)?,
            tenant: tenant.map(|text| text.parse()).transpose()?,
            client_id: or_in_pipelines(
                pick("--client-id", self.client_id)?,
                "AZURESUBSCRIPTION_CLIENT_ID",
            )?,
            credentials,
            subscription: non_empty(self.subscription),
            identity_resource_id: non_empty(self.identity_resource_id),
            identity_endpoint: None,
            username: pick("--username", self.username)?,
            password: pick("--password", self.password)?.map(Secret::from),
            login_hint: non_empty(self.login_hint),
            redirect_port: self
                .redirect_url
                .and_then(|url| Url::parse(&url).ok()?.port()),
            sign_in_group: (non_empty(self.cache_dir).as_deref())
                .or(env.get("KUBECACHEDIR")?)
                .and_then(|it| sign_in_group(env, it)),
        };
        Ok(Aks { mode, settings })
    }

    /// Where a mode cannot give what is asked for, kubelogin gives a bearer token.
    fn format(&self, mode: Mode) -> Result<Format> {
        let pop = match (
            self.pop_enabled == Some(true),
            non_empty(self.pop_claims.clone()),
        ) {
            (true, Some(claims)) => Some(Format::from_pop_claims(&claims)?),
            (false, None) => None,
            _ => {
                return Err(Error::usage(
                    "--pop-enabled and --pop-claims must come together",
                    "give both, or neither",
                ));
            }
        };
        let mut wanted = (self.legacy == Some(true))
            .then_some(Format::Legacy)
            .into_iter()
            .chain(pop);
        Ok(wanted
            .find(|format| mode.can_give(format))
            .unwrap_or_default())
    }
}

/// kubelogin remembers one account for each cache directory, which is how its users keep two.
/// A relative path stays relative, as the released sign-ins are stored under it.
pub(super) fn sign_in_group(env: &Env, directory: &str) -> Option<String> {
    let directory: PathBuf = env.expand_home(Path::new(directory)).components().collect();
    let default = env.expand_home(Path::new("~/.kube/cache/kubelogin"));
    (directory != default).then(|| directory.display().to_string())
}
