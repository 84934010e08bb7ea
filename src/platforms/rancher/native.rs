//! `kubecred rancher`.

use std::path::PathBuf;

use clap::CommandFactory;
use kubecred_core::{Env, Result};
use kubecred_rancher::{
    Address, AuthProvider, Credential, Login, Logout, PasswordLogin, PasswordSource, Place,
    Rancher, Source,
};

use crate::formats::output::Format;
use crate::platforms::command_line::parse_native;
use crate::platforms::rancher::keys::{Action, RancherKeys};
use crate::platforms::token_flags::{TokenFlags, WaitFlags};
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

    /// The kind of account, if the server has several: local, openldap, freeipa or activedirectory
    #[arg(long, value_name = "KIND", requires = "username")]
    auth_provider: Option<AuthProvider>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check an API key and store it, or sign in with a password
    #[command(before_help = "Example: kubecred rancher login --server rancher.example.com")]
    Login {
        #[command(flatten)]
        place: PlaceFlags,

        /// Read the API key from stdin, and not from a hidden prompt
        #[arg(long, group = "source")]
        token_stdin: bool,

        /// Store it under this name, in place of any key that has it [default: the access key]
        #[arg(long, value_name = "NAME")]
        key: Option<String>,

        #[command(flatten)]
        password: PasswordFlags,

        #[command(flatten)]
        waits: WaitFlags,
    },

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
                    .or(self.password.into_login().map(Source::Password));
                let request = Rancher {
                    place: self.place.into(),
                    source: source.unwrap_or(Source::Unnamed),
                };
                return Invocation::token(request, self.token, env);
            }
            Some(Command::Login {
                place,
                token_stdin,
                key,
                password,
                waits,
            }) => {
                let credential = match password.into_login() {
                    Some(login) => Credential::Password(login),
                    None if token_stdin => Credential::KeyFromStdin,
                    None => Credential::KeyFromPrompt,
                };
                (
                    Action::Login(Box::new(Login {
                        place: place.into(),
                        credential,
                        name: key,
                    })),
                    waits,
                )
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
    fn into_login(self) -> Option<PasswordLogin> {
        let named = (self.password_file.map(PasswordSource::File))
            .or(self.password_env.map(PasswordSource::Variable));
        Some(PasswordLogin {
            user: self.username?,
            password: named.unwrap_or(PasswordSource::Unnamed),
            provider: self.auth_provider,
        })
    }
}
