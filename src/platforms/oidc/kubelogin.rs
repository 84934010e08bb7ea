//! int128/kubelogin's `get-token`, which is unrelated to Azure's command of the same name.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{CommandFactory, Parser, ValueEnum};
use kubecred_core::{Env, Error, Result, Secret};
use kubecred_oidc::{
    Authority, Browser, Flow, Login, Oidc, PersonLogin, PkceUse, SecretSource, Settings, TokenKind,
};

use super::native::check_parameter;
use crate::platforms::command_line::{as_in_go, non_empty, parse_dialect};
use crate::platforms::flags::Flags;
use crate::platforms::takeover::Tool;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

const TOOL: &str = "the OIDC kubelogin";

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "get-token",
    selected_by: &["--oidc-issuer-url", "--oidc-client-id"],
    tool: Some(Tool {
        name: TOOL,
        programs: &["kubelogin", "kubectl-oidc_login"],
    }),
    definition: Args::command,
    parse: translate,
};

/// The same, where kubectl finds it as a plugin.
pub(super) static AS_A_PLUGIN: TokenCommand = TokenCommand {
    name: "oidc-login get-token",
    selected_by: &[],
    tool: Some(Tool {
        name: TOOL,
        programs: &["kubectl"],
    }),
    definition: Args::command,
    parse: translate,
};

/// Print an OpenID Connect token, with the arguments of int128/kubelogin
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred oidc-login get-token",
    before_help = "Example: kubecred oidc-login get-token --oidc-issuer-url https://dex.example.com --oidc-client-id kubernetes",
    override_usage = "kubecred oidc-login get-token --oidc-issuer-url <URL> --oidc-client-id <ID> [OPTIONS]",
    args_override_self = true,
    mut_args = as_in_go
)]
struct Args {
    #[arg(hide = true, value_name = "COMMAND", value_parser = ["oidc-login", "get-token"])]
    _words: Vec<String>,

    #[arg(long, value_name = "URL")]
    oidc_issuer_url: String,
    #[arg(long, value_name = "ID")]
    oidc_client_id: String,
    #[arg(long)]
    oidc_client_secret: Option<String>,
    #[arg(long, value_delimiter = ',')]
    oidc_extra_scope: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    grant_type: GrantType,
    #[arg(long)]
    username: Option<String>,
    #[arg(long)]
    password: Option<String>,
    #[arg(long, value_delimiter = ',')]
    listen_address: Vec<String>,
    #[arg(long)]
    oidc_redirect_url: Option<String>,
    #[arg(long, value_parser = ["auto", "no", "S256"])]
    oidc_pkce_method: Option<String>,
    #[arg(long)]
    oidc_auth_request_extra_params: Vec<String>,
    #[arg(long)]
    oidc_request_header: Vec<String>,
    #[arg(long)]
    oidc_use_access_token: Option<bool>,
    #[arg(long)]
    force_refresh: Option<bool>,
    #[arg(long)]
    skip_open_browser: Option<bool>,
    #[arg(long)]
    authentication_timeout_sec: Option<u32>,
    #[arg(long, value_hint = clap::ValueHint::DirPath)]
    token_cache_dir: Option<String>,
    #[arg(long, value_parser = ["disk", "keyring", "none"])]
    token_cache_storage: Option<String>,
    #[arg(long, value_hint = clap::ValueHint::FilePath)]
    certificate_authority: Vec<String>,
    #[arg(long)]
    certificate_authority_data: Vec<String>,

    // kubelogin has dropped these, but old kubeconfigs have them.
    #[arg(long, hide = true, value_delimiter = ',')]
    listen_port: Vec<u16>,
    #[arg(long, hide = true)]
    oidc_redirect_url_hostname: Option<String>,
    #[arg(long, hide = true)]
    oidc_redirect_url_authcode_keyboard: Option<String>,
    #[arg(long, hide = true)]
    oidc_use_pkce: Option<bool>,

    #[command(flatten)]
    refused: Refused,
    #[command(flatten)]
    _ignored: Ignored,
}

#[derive(clap::Args)]
struct Refused {
    #[arg(long, hide = true)]
    browser_command: Option<String>,
    #[arg(long, hide = true)]
    insecure_skip_tls_verify: Option<bool>,
    #[arg(long, hide = true)]
    tls_renegotiation_once: Option<bool>,
    #[arg(long, hide = true)]
    tls_renegotiation_freely: Option<bool>,
    #[arg(long, hide = true)]
    local_server_cert: Option<String>,
    #[arg(long, hide = true)]
    local_server_key: Option<String>,
}

// kubecred shows a page of its own, and logs only under KUBECRED_VERBOSE.
#[derive(clap::Args)]
struct Ignored {
    #[arg(long = "open-url-after-authentication", hide = true)]
    _page: Option<String>,
    #[arg(short = 'v', long = "v", hide = true, aliases = [
        "log_backtrace_at", "log_dir", "log_file", "log_file_max_size", "stderrthreshold", "vmodule",
    ])]
    _log_setting: Option<String>,
    #[arg(long = "logtostderr", hide = true, aliases = [
        "add_dir_header", "alsologtostderr", "one_output", "skip_headers", "skip_log_headers",
    ])]
    _log_switch: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum GrantType {
    #[default]
    Auto,
    Authcode,
    AuthcodeKeyboard,
    Password,
    DeviceCode,
    ClientCredentials,
}

fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    parse_dialect(args, |args: Args| {
        args.refused.check()?;
        let flags = TokenFlags {
            refresh: args.force_refresh == Some(true),
            no_cache: !args.is_stored(),
            ..TokenFlags::default()
        };
        let login = args.login(env)?;
        let request = Oidc::Issued(Box::new(args.settings(&login)?), login);
        Invocation::token(request, flags, env)
    })
}

/// What changes for a user that is converted.
pub(super) fn notes(flags: &Flags) -> Vec<String> {
    let uses_the_keyring = flags.value_of("--token-cache-storage") == Some("keyring");
    let note = "keeps its sign-in in kubecred's data directory, and no longer in kubelogin's \
                keyring item; `kubecred keychain enable` encrypts that directory";
    Vec::from_iter(uses_the_keyring.then(|| note.to_owned()))
}

impl Refused {
    fn check(&self) -> Result<()> {
        let is_set = |value: &Option<String>| value.as_ref().is_some_and(|it| !it.is_empty());
        let (flag, problem, hint) = if is_set(&self.browser_command) {
            let hint = "remove it, and name the browser in the variable BROWSER";
            ("--browser-command", "runs a program", hint)
        } else if self.insecure_skip_tls_verify == Some(true) {
            let hint = "remove it, and name the provider's CA with --certificate-authority";
            ("--insecure-skip-tls-verify", "turns off TLS checks", hint)
        } else if self.tls_renegotiation_once == Some(true) {
            let hint = "remove it, if the provider works without";
            ("--tls-renegotiation-once", "renegotiates TLS", hint)
        } else if self.tls_renegotiation_freely == Some(true) {
            let hint = "remove it, if the provider works without";
            ("--tls-renegotiation-freely", "renegotiates TLS", hint)
        } else if is_set(&self.local_server_cert) || is_set(&self.local_server_key) {
            let hint = "register an http://localhost address for the client, and remove it";
            ("--local-server-cert", "serves the redirect over TLS", hint)
        } else {
            return Ok(());
        };
        let message = format!("{flag} {problem}, which kubecred does not do");
        Err(Error::usage(message, hint))
    }
}

impl Args {
    fn is_stored(&self) -> bool {
        self.token_cache_storage.as_deref() != Some("none")
    }

    fn settings(&self, login: &Login) -> Result<Settings> {
        let given = |list: &[String]| -> Vec<_> {
            list.iter().filter(|it| !it.is_empty()).cloned().collect()
        };
        let mut scopes = given(&self.oidc_extra_scope);
        if !scopes.iter().any(|it| it == "openid") {
            scopes.push("openid".to_owned());
        }
        let sends_parameters = match login {
            Login::Person(it) => matches!(it.flow, Flow::Browser | Flow::CopiedCode { .. }),
            other => matches!(other, Login::ClientCredentials),
        };
        let flag = "--oidc-auth-request-extra-params";
        let mut parameters = pairs(flag, &self.oidc_auth_request_extra_params)?;
        parameters.retain(|_| sends_parameters);
        (parameters.iter()).try_for_each(|(name, _)| check_parameter(name))?;
        let headers = pairs("--oidc-request-header", &self.oidc_request_header)?.into_iter();
        let files = given(&self.certificate_authority).into_iter();
        let data = given(&self.certificate_authority_data).into_iter();
        let settings = Settings {
            issuer: self.oidc_issuer_url.clone(),
            client_id: non_empty(Some(self.oidc_client_id.clone()))
                .ok_or_else(|| Error::usage("--oidc-client-id is empty", "give the client's id"))?,
            client_secret: secret(self.oidc_client_secret.as_ref()).map(SecretSource::Given),
            scopes,
            parameters,
            headers: headers.map(|(name, value)| (name, value.into())).collect(),
            authorities: (files.map(|path| Authority::File(path.into())))
                .chain(data.map(Authority::Data))
                .collect(),
            token: match (self.oidc_use_access_token, login) {
                (Some(true), Login::ClientCredentials) => TokenKind::UnverifiedAccess,
                (Some(true), _) => TokenKind::Access,
                _ => TokenKind::Id,
            },
        };
        settings.check_issuer().map(|()| settings)
    }

    fn login(&self, env: &Env) -> Result<Login> {
        let (username, password) = (
            non_empty(self.username.clone()),
            secret(self.password.as_ref()),
        );
        let opens_browser = self.skip_open_browser != Some(true);
        let flow = match (self.grant_type, username, password) {
            (GrantType::ClientCredentials, ..) => return Ok(Login::ClientCredentials),
            (GrantType::Auto, None, _) | (GrantType::Authcode, ..) => Flow::Browser,
            (GrantType::Auto | GrantType::Password, Some(username), Some(password)) => {
                let password = SecretSource::Given(password);
                return Ok(Login::Password { username, password });
            }
            (GrantType::Auto | GrantType::Password, username, password) => {
                Flow::Password { username, password }
            }
            (GrantType::DeviceCode, ..) => Flow::DeviceCode { opens_browser },
            (GrantType::AuthcodeKeyboard, ..) => Flow::CopiedCode {
                redirect_uri: non_empty(self.oidc_redirect_url.clone())
                    .or(non_empty(self.oidc_redirect_url_authcode_keyboard.clone()))
                    .unwrap_or_else(|| "urn:ietf:wg:oauth:2.0:oob".to_owned()),
            },
        };
        Ok(Login::Person(PersonLogin {
            flow,
            browser: self.browser(opens_browser)?,
            pkce: match (self.oidc_use_pkce, self.oidc_pkce_method.as_deref()) {
                (Some(true), _) | (_, Some("S256")) => PkceUse::Always,
                (_, Some("no")) => PkceUse::Never,
                _ => PkceUse::IfListed,
            },
            hint: None,
            name: self.cache_directory(env)?,
            asks_for_offline_access: false,
            is_stored: self.is_stored(),
        }))
    }

    fn browser(&self, opens: bool) -> Result<Browser> {
        let usual = Browser::default();
        let addresses = self.listen_address.iter().filter(|it| !it.is_empty());
        let listen_on: Vec<_> = match self.listen_port.as_slice() {
            [] => addresses
                .map(|it| listen_address(it))
                .collect::<Result<_>>()?,
            ports => (ports.iter().map(|port| (Ipv4Addr::LOCALHOST, *port).into())).collect(),
        };
        let with_hostname = non_empty(self.oidc_redirect_url_hostname.clone())
            .map(|host| format!("http://{host}:{}", Browser::PORT));
        let seconds = self.authentication_timeout_sec.filter(|it| *it > 0);
        Ok(Browser {
            listen_on: if listen_on.is_empty() {
                usual.listen_on
            } else {
                listen_on
            },
            redirect_uri: (non_empty(self.oidc_redirect_url.clone()).or(with_hostname))
                .unwrap_or(usual.redirect_uri),
            opens,
            timeout: seconds.map(|it| Duration::from_secs(it.into())),
        })
    }

    /// kubelogin's cache directory, unless it is the usual one. Its users keep two accounts at one
    /// issuer by giving each a directory.
    fn cache_directory(&self, env: &Env) -> Result<Option<String>> {
        let under_variable = env
            .get("KUBECACHEDIR")?
            .map(|it| Path::new(it).join("oidc-login"));
        let given = non_empty(self.token_cache_dir.clone()).map(PathBuf::from);
        let usual = env.expand_home(Path::new("~/.kube/cache/oidc-login"));
        Ok((given.or(under_variable))
            .map(|it| env.expand_home(&it))
            // A relative path is another directory wherever the client runs.
            .map(|it| std::path::absolute(&it).unwrap_or(it))
            .map(|it| it.components().collect::<PathBuf>())
            .filter(|it| *it != usual)
            .map(|it| it.display().to_string()))
    }
}

fn secret(value: Option<&String>) -> Option<Secret> {
    non_empty(value.cloned()).map(Secret::from)
}

fn listen_address(text: &str) -> Result<SocketAddr> {
    let numeric = match text.rsplit_once(':') {
        Some(("localhost", port)) => format!("127.0.0.1:{port}"),
        Some(("", port)) => format!("0.0.0.0:{port}"),
        _ => text.to_owned(),
    };
    numeric.parse().map_err(|_| {
        let message = "--listen-address is not an IP address and a port";
        Error::usage(message, "write it like 127.0.0.1:8000")
    })
}

/// Reads a repeated flag as pflag reads a map: a value with one `=` is one pair, any other is split
/// at its commas, and the last value of a name counts.
fn pairs(flag: &str, values: &[String]) -> Result<Vec<(String, String)>> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for value in values {
        let items = match value.matches('=').count() {
            1 => vec![value.trim_matches('"')],
            _ if value.contains('"') => {
                let message = format!("{flag} has several pairs in quotes");
                return Err(Error::usage(message, "repeat the flag for each pair"));
            }
            _ => value.split(',').collect(),
        };
        for item in items {
            let (name, value) = item.split_once('=').ok_or_else(|| {
                Error::usage(format!("{flag} has no NAME="), "write it like NAME=VALUE")
            })?;
            pairs.retain(|(earlier, _)| earlier != name);
            pairs.push((name.to_owned(), value.to_owned()));
        }
    }
    Ok(pairs)
}
