//! `kubecred oidc`.

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use clap::{CommandFactory, ValueEnum};
use kubecred_core::http::{self, Url};
use kubecred_core::{Error, Result};
use kubecred_oidc::{
    Authority, Browser, Flow, JobToken, Login, Oidc, PersonLogin, PkceUse, SecretSource, Settings,
    TokenKind,
};

use crate::kubeconfig::Stanza;
use crate::platforms::command_line::parse_native;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::{Invocation, TokenCommand};

/// The fields that a sign-in's security rests on.
const OWN_PARAMETERS: [&str; 11] = [
    "client_id",
    "client_secret",
    "code_challenge",
    "code_challenge_method",
    "grant_type",
    "nonce",
    "password",
    "redirect_uri",
    "response_type",
    "state",
    "subject_token",
];

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "oidc",
    selected_by: &[],
    tool: None,
    definition: Args::command,
    parse: |env, args| {
        parse_native(args, |args: Args| {
            Invocation::token(args.request()?, args.token, env)
        })
    },
};

/// Print a token from an OpenID Connect provider, or a CI job's own
#[derive(clap::Parser)]
#[command(
    name = "oidc",
    before_help = "Example: kubecred oidc --issuer https://dex.example.com --client-id kubernetes"
)]
struct Args {
    /// The provider, exactly as its tokens name it
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,

    /// The client that is registered there
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// How to sign in; auto is the browser if there is one, and else a device code
    #[arg(
        long,
        value_name = "MODE",
        value_enum,
        default_value_t,
        hide_default_value = true
    )]
    login: Mode,

    /// Read the client's secret from this file
    #[arg(long, value_name = "FILE")]
    client_secret_file: Option<PathBuf>,

    /// Read the client's secret from this variable
    #[arg(long, value_name = "NAME", conflicts_with = "client_secret_file")]
    client_secret_env: Option<String>,

    /// Ask for this scope too, such as email or groups; may be repeated
    #[arg(long, value_name = "SCOPE")]
    scope: Vec<String>,

    /// Send this parameter too, such as audience=kubernetes; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_parameter)]
    param: Vec<(String, String)>,

    /// Print the access token, and not the ID token
    #[arg(long)]
    access_token: bool,

    /// Trust only the CAs in this PEM file for the provider
    #[arg(long, value_name = "FILE")]
    certificate_authority: Option<PathBuf>,

    /// The same, with the PEM in base64
    #[arg(long, value_name = "BASE64", conflicts_with = "certificate_authority")]
    certificate_authority_data: Option<String>,

    /// The account to sign in as: its e-mail address, user name or subject
    #[arg(long, value_name = "ACCOUNT")]
    login_hint: Option<String>,

    /// Keep the sign-in under this name, apart from others with the same issuer, client and scopes
    #[arg(long, value_name = "NAME")]
    sign_in: Option<String>,

    /// The address that the browser returns to [default: http://localhost:8000, or else :18000]
    #[arg(long, value_name = "URL", value_parser = parse_redirect)]
    redirect_url: Option<Browser>,

    /// Do not ask for the scope offline_access, even if the provider lists it
    #[arg(long)]
    no_offline_access: bool,

    /// For password: the user
    #[arg(long, value_name = "NAME")]
    username: Option<String>,

    /// For password: read it from this file [default: ask at the terminal]
    #[arg(long, value_name = "FILE", requires = "username")]
    password_file: Option<PathBuf>,

    /// For password: read it from this variable
    #[arg(
        long,
        value_name = "NAME",
        requires = "username",
        conflicts_with = "password_file"
    )]
    password_env: Option<String>,

    /// For a CI job's token: what it is for
    #[arg(long, value_name = "AUDIENCE")]
    audience: Option<String>,

    /// Read a CI job's token from this file
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Read a CI job's token from this variable
    #[arg(long, value_name = "NAME", conflicts_with = "token_file")]
    token_env: Option<String>,

    /// Exchange the job's token for one from --issuer (RFC 8693)
    #[arg(long)]
    exchange: bool,

    #[command(flatten)]
    token: TokenFlags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Mode {
    #[default]
    Auto,
    Interactive,
    Devicecode,
    Password,
    ClientCredentials,
    Github,
}

/// Flags, each with whether it was given.
type Given<'a> = &'a [(&'static str, bool)];

impl Args {
    fn request(&self) -> Result<Oidc> {
        let Some(job) = self.job_token()? else {
            let job_flags = [
                ("--audience", self.audience.is_some()),
                ("--exchange", self.exchange),
            ];
            refuse(&job_flags, "--login github, --token-file or --token-env")?;
            return self.issued(self.login());
        };
        if self.exchange {
            return self.issued(Login::Exchange(job));
        }
        self.refuse_unused_flags(None)?;
        let provider_flags = [
            ("--issuer", self.issuer.is_some()),
            ("--client-id", self.client_id.is_some()),
            ("a client secret", self.client_secret().is_some()),
            ("--scope", !self.scope.is_empty()),
            ("--param", !self.param.is_empty()),
            ("--access-token", self.access_token),
            ("a CA", self.authority().is_some()),
        ];
        refuse(&provider_flags, "--exchange, when there is a job's token")?;
        Ok(Oidc::Job(job))
    }

    fn job_token(&self) -> Result<Option<JobToken>> {
        let audience = self.audience.clone();
        match (
            self.login,
            source(self.token_file.as_ref(), self.token_env.as_ref()),
        ) {
            (Mode::Auto, Some(source)) => Ok(Some(JobToken::Given { source, audience })),
            (_, Some(_)) => Err(Error::usage(
                "--login cannot be used with --token-file or --token-env",
                "give one of them",
            )),
            (Mode::Github, None) => Ok(Some(JobToken::GitHub {
                audience: required(audience.as_ref(), "--audience")?,
            })),
            (_, None) => Ok(None),
        }
    }

    fn login(&self) -> Login {
        let password = source(self.password_file.as_ref(), self.password_env.as_ref());
        let flow = match (self.login, self.username.clone(), password) {
            (Mode::ClientCredentials, ..) => return Login::ClientCredentials,
            (Mode::Password, Some(username), Some(password)) => {
                return Login::Password { username, password };
            }
            (Mode::Password, username, _) => Flow::Password {
                username,
                password: None,
            },
            (Mode::Interactive, ..) => Flow::Browser,
            (Mode::Devicecode, ..) => Flow::DeviceCode {
                opens_browser: false,
            },
            (Mode::Auto | Mode::Github, ..) => Flow::Auto,
        };
        Login::Person(PersonLogin {
            flow,
            browser: self.redirect_url.clone().unwrap_or_default(),
            pkce: PkceUse::Always,
            hint: self.login_hint.clone(),
            name: self.sign_in.clone(),
            asks_for_offline_access: !self.no_offline_access,
            is_stored: true,
        })
    }

    /// A flag that chooses who signs in must not be ignored.
    fn refuse_unused_flags(&self, login: Option<&Login>) -> Result<()> {
        if self.login != Mode::Password {
            refuse(
                &[("--username", self.username.is_some())],
                "--login password",
            )?;
        }
        if matches!(login, Some(Login::Person(_))) {
            return Ok(());
        }
        let person_flags = [
            ("--login-hint", self.login_hint.is_some()),
            ("--sign-in", self.sign_in.is_some()),
            ("--redirect-url", self.redirect_url.is_some()),
        ];
        refuse(&person_flags, "a mode in which a person signs in")
    }

    fn issued(&self, login: Login) -> Result<Oidc> {
        self.refuse_unused_flags(Some(&login))?;
        let is_a_client = matches!(login, Login::ClientCredentials);
        // Several providers refuse `openid` where no person signs in.
        let mut scopes = Vec::from_iter((!is_a_client).then(|| "openid".to_owned()));
        for scope in self.scope.iter().flat_map(|it| it.split([' ', ','])) {
            if !scope.is_empty() && !scopes.iter().any(|it| it == scope) {
                scopes.push(scope.to_owned());
            }
        }
        let has_an_id = !self.access_token && scopes.iter().any(|it| it == "openid");
        let settings = Settings {
            issuer: required(self.issuer.as_ref(), "--issuer")?,
            client_id: required(self.client_id.as_ref(), "--client-id")?,
            client_secret: self.client_secret(),
            scopes,
            parameters: self.param.clone(),
            headers: Vec::new(),
            authorities: self.authority().into_iter().collect(),
            token: if has_an_id {
                TokenKind::Id
            } else {
                TokenKind::Access
            },
        };
        settings.check_issuer()?;
        if is_a_client && settings.client_secret.is_none() {
            return Err(Error::usage(
                "--login client-credentials needs the client's secret",
                "add --client-secret-file or --client-secret-env",
            ));
        }
        Ok(Oidc::Issued(Box::new(settings), login))
    }

    fn client_secret(&self) -> Option<SecretSource> {
        source(
            self.client_secret_file.as_ref(),
            self.client_secret_env.as_ref(),
        )
    }

    fn authority(&self) -> Option<Authority> {
        let file = self.certificate_authority.clone().map(Authority::File);
        file.or(self.certificate_authority_data.clone().map(Authority::Data))
    }
}

fn source(file: Option<&PathBuf>, variable: Option<&String>) -> Option<SecretSource> {
    (file.cloned().map(SecretSource::File)).or(variable.cloned().map(SecretSource::Variable))
}

fn required(value: Option<&String>, flag: &str) -> Result<String> {
    (value.cloned())
        .ok_or_else(|| Error::usage(format!("missing {flag}"), "see `kubecred oidc --help`"))
}

fn refuse(flags: Given, needed: &str) -> Result<()> {
    match flags.iter().find(|(_, is_given)| *is_given) {
        None => Ok(()),
        Some((flag, _)) => Err(Error::usage(
            format!("{flag} needs {needed}"),
            "see `kubecred oidc --help`",
        )),
    }
}

fn parse_parameter(text: &str) -> Result<(String, String)> {
    let (name, value) = (text.split_once('=').filter(|(name, _)| !name.is_empty()))
        .ok_or_else(|| Error::usage("--param has no NAME=", "write it like audience=kubernetes"))?;
    check_parameter(name)?;
    Ok((name.to_owned(), value.to_owned()))
}

pub(super) fn check_parameter(name: &str) -> Result<()> {
    if OWN_PARAMETERS.contains(&name) {
        let message = format!("the parameter {name} is one that kubecred sets itself");
        return Err(Error::usage(message, "remove it"));
    }
    Ok(())
}

/// An address without a port gets any free one, which RFC 8252 has providers accept.
fn parse_redirect(text: &str) -> Result<Browser> {
    let unusable = || {
        Error::usage(
            "--redirect-url is not a plain http:// address on loopback",
            "write it like http://localhost:8000/callback, or without a port to use any free one",
        )
    };
    let url = Url::parse(text).ok().filter(http::is_loopback);
    let url = url.ok_or_else(unusable)?;
    let host = url.host_str().unwrap_or_default();
    let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
    // `Url` respells the host, and forgets a port that is the scheme's default.
    let origin = format!("http://{host}");
    let rest = text.strip_prefix(&origin).ok_or_else(unusable)?;
    let port = url
        .port_or_known_default()
        .filter(|_| rest.starts_with(':'));
    Ok(Browser {
        listen_on: vec![(ip.unwrap_or(Ipv4Addr::LOCALHOST.into()), port.unwrap_or(0)).into()],
        redirect_uri: match port {
            Some(0) => return Err(unusable()),
            Some(_) => text.to_owned(),
            None => format!("{origin}:{}{rest}", Browser::PORT),
        },
        ..Browser::default()
    })
}

/// This command, with these flags.
pub(super) fn stanza(flags: Vec<(&str, String)>) -> Stanza {
    // Joined, since a client's id may start with a dash.
    let flags = (flags.into_iter()).map(|(flag, value)| format!("{flag}={value}"));
    Stanza::new([COMMAND.name.to_owned()].into_iter().chain(flags))
}
