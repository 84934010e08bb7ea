//! `kubecred rancher`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::CommandFactory;
use kubecred_core::{Env, Error, Prompt, Result};
use kubecred_rancher::{
    Address, AuthFlow, AuthProvider, CliUser, Credential, Interactive, Login, Logout,
    PasswordLogin, PasswordSource, Place, Purpose, Rancher, Source,
};

use crate::formats::output::Format;
use crate::platforms::command_line::parse_native;
use crate::platforms::rancher::keys::{Action, RancherKeys};
use crate::platforms::token_flags::{TokenFlags, WaitFlags, Waits};
use crate::platforms::{Invocation, TokenCommand};

pub(super) static COMMAND: TokenCommand = TokenCommand {
    name: "rancher",
    selected_by: &[],
    tool: None,
    definition: Args::command,
    parse: |env, args| parse_native(args, |args: Args| args.into_invocation(env)),
};

/// Print a token for a cluster behind Rancher
#[derive(clap::Parser)]
#[command(
    name = "rancher",
    before_help = "Example: kubecred rancher --server rancher.example.com",
    args_conflicts_with_subcommands = true
)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    place: PlaceFlags,

    /// Read the API key from this file
    #[arg(long, value_name = "FILE", group = "source")]
    token_file: Option<PathBuf>,

    /// Read the API key from this variable [default: RANCHER_TOKEN_KEY]
    #[arg(long, value_name = "NAME", group = "source")]
    token_env: Option<String>,

    /// Use this stored key
    #[arg(long, value_name = "NAME", group = "source")]
    key: Option<String>,

    #[command(flatten)]
    password: PasswordFlags,

    /// The kind of account, if the server has several: local, openldap, freeipa or activedirectory
    #[arg(long, value_name = "KIND", requires = "username")]
    auth_provider: Option<AuthProvider>,

    #[command(flatten)]
    token: TokenFlags,
}

#[derive(clap::Args)]
struct PlaceFlags {
    /// The Rancher server, or a cluster's address on it [default: RANCHER_URL]
    #[arg(long, value_name = "URL")]
    server: Option<Address>,

    /// The cluster's id; with a password or a stored key, also its display name
    #[arg(long, value_name = "ID")]
    cluster: Option<String>,

    /// The server's private CA, in PEM [default: RANCHER_CA_CERTS]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
}

#[derive(clap::Args)]
struct PasswordFlags {
    /// Sign in as this user, with a password
    #[arg(long, value_name = "USER", group = "source")]
    username: Option<String>,

    /// Read the password from this file
    #[arg(long, value_name = "FILE", requires = "username")]
    password_file: Option<PathBuf>,

    /// Read the password from this variable [default: RANCHER_PASSWORD]
    #[arg(
        long,
        value_name = "NAME",
        requires = "username",
        conflicts_with = "password_file"
    )]
    password_env: Option<String>,
}

#[derive(clap::Args)]
struct LoginFlags {
    #[command(flatten)]
    place: PlaceFlags,

    /// Take an API key from a hidden prompt, even if the server has single sign-on
    #[arg(long, group = "source")]
    paste_key: bool,

    /// Take an API key from stdin
    #[arg(long, group = "source")]
    token_stdin: bool,

    /// Open no browser: show a code or an address to use on any device
    #[arg(long, group = "source")]
    device_code: bool,

    #[command(flatten)]
    password: PasswordFlags,

    /// The kind of account, such as local, openldap, okta or azuread [default: single sign-on]
    #[arg(long, value_name = "KIND", conflicts_with_all = ["paste_key", "token_stdin"])]
    auth_provider: Option<AuthProvider>,

    /// Store it under this name, in place of any key that has it [default: sign-in, or the access key]
    #[arg(long, value_name = "NAME")]
    key: Option<String>,

    /// Store it for the `rancher token` stanzas that have this --user
    #[arg(long, value_name = "NAME", conflicts_with = "key")]
    for_user: Option<String>,

    #[command(flatten)]
    waits: WaitFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Sign in with single sign-on or a password, or store an API key
    #[command(before_help = "Example: kubecred rancher login --server rancher.example.com")]
    Login(LoginFlags),

    /// Forget a stored key, and revoke it if kubecred made it
    #[command(before_help = "Example: kubecred rancher logout --server rancher.example.com")]
    Logout {
        /// The key's server
        #[arg(long, value_name = "URL")]
        server: Option<Address>,

        /// The key's name
        #[arg(long, value_name = "NAME")]
        key: Option<String>,

        /// Only forget it, as when the server is gone
        #[arg(long)]
        no_revoke: bool,

        #[command(flatten)]
        waits: WaitFlags,
    },

    /// List the stored keys and the time they have left, without any secret
    #[command(before_help = "Example: kubecred rancher list -o json")]
    List {
        /// The form of the list
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: Format,
    },
}

impl Args {
    fn into_invocation(self, env: &Env) -> Result<Invocation> {
        let (action, waits) = match self.command {
            None => {
                let source = (self.token_file.map(Source::File))
                    .or(self.token_env.map(Source::Variable))
                    .or(self.key.map(Source::Stored))
                    .or((self.password.into_login(self.auth_provider)?).map(Source::Password));
                let request = Rancher {
                    place: self.place.into(),
                    source: source.unwrap_or(Source::Unnamed),
                };
                return Invocation::token(request, self.token, env);
            }
            Some(Command::Login(flags)) => {
                let waits = flags.waits;
                let login = flags.into_login(waits.resolve(env)?)?;
                (Action::Login(Box::new(login)), waits)
            }
            Some(Command::Logout {
                server,
                key,
                no_revoke,
                waits,
            }) => {
                let server = server.map(|address| address.server);
                (
                    Action::Logout(Logout {
                        server,
                        name: key,
                        revoke: !no_revoke,
                    }),
                    waits,
                )
            }
            Some(Command::List { output }) => (Action::List(output), WaitFlags::default()),
        };
        let waits = waits.resolve(env)?;
        Ok(Invocation::Own(Box::new(RancherKeys { action, waits })))
    }
}

impl LoginFlags {
    fn into_login(self, waits: Waits) -> Result<Login> {
        // A script that answers the prompt through stdin has a key to give, and no browser.
        let is_scripted = waits.prompt == Prompt::Always
            && !io::stdin().is_terminal()
            && !self.device_code
            && self.auth_provider.is_none();
        let credential = match self.password.into_login(self.auth_provider)? {
            Some(login) => Credential::Password(login),
            None if self.token_stdin => Credential::KeyFromStdin,
            None if self.paste_key || is_scripted => Credential::KeyFromPrompt,
            None => Credential::Interactive(Interactive {
                provider: self.auth_provider,
                flow: if self.device_code {
                    AuthFlow::DeviceCode
                } else {
                    AuthFlow::Auto
                },
            }),
        };
        let purpose = |name| {
            Purpose::CliUser(CliUser {
                name,
                config_dir: None,
            })
        };
        Ok(Login {
            place: self.place.into(),
            credential,
            name: self.key,
            purpose: self.for_user.map_or(Purpose::AsBefore, purpose),
        })
    }
}

impl From<PlaceFlags> for Place {
    fn from(flags: PlaceFlags) -> Self {
        Self {
            address: flags.server,
            cluster: flags.cluster,
            ca_file: flags.ca_file,
        }
    }
}

impl PasswordFlags {
    fn into_login(self, provider: Option<AuthProvider>) -> Result<Option<PasswordLogin>> {
        if self.username.is_some() && provider.is_some_and(|it| !it.takes_a_password()) {
            return Err(Error::usage(
                "--auth-provider is not one that takes a password",
                "for single sign-on, run `kubecred rancher login` without --username",
            ));
        }
        let named = (self.password_file.map(PasswordSource::File))
            .or(self.password_env.map(PasswordSource::Variable));
        Ok(self.username.map(|user| PasswordLogin {
            user,
            password: named.unwrap_or(PasswordSource::Unnamed),
            provider,
        }))
    }
}
