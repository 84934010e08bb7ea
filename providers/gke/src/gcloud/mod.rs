//! `--login gcloud`: asking the real gcloud, and caching under all that chooses its account.

mod config;
mod credential;
mod output;

use std::fmt;

use kubecred_core::cache::{Fetched, Key};
use kubecred_core::{
    Basis, Child, Context, Error, ErrorKind, Identity, Inspection, Result, State, TerminalAccess,
    Token,
};

use self::config::Properties;
pub use self::config::installation_of;
pub(crate) use self::config::{Config, directory, usual_directory};
pub(crate) use self::credential::Credential;
use self::credential::TOKEN_VARIABLE;
use self::output::{Output, Settings};
use crate::adc::CredentialsFile;
use crate::sign_in::{GcloudSignIn, Kind, is_a_service_account};
use crate::{Account, Gke, Mode, PROVIDER, Pinned, token};

const PROGRAM: &str = if cfg!(windows) {
    "gcloud.cmd"
} else {
    "gcloud"
};
/// gcloud renews its token in the last 5 minutes, but the cache asks for a new one sooner.
const MIN_EXPIRY: &str = "--min-expiry=20m";

pub(crate) struct Gcloud {
    request: Gke,
    config: Config,
    credential: Option<Credential>,
}

impl Gcloud {
    pub(crate) fn resolve(cx: &Context, request: Gke, config: Config) -> Result<Self> {
        let credential = Credential::chosen(cx, &config, request.account.as_ref())?;
        if let (Some(account), Some(credential)) = (&request.account, &credential)
            && !account.is(credential.name())
        {
            return Err(overridden(account, credential));
        }
        Ok(Self {
            request,
            config,
            credential,
        })
    }

    pub(crate) fn inspect(&self, cx: &Context) -> Inspection {
        let sign_in = self.sign_in(cx);
        let is_signed_out = self.credential.is_none() && self.is_signed_out(cx);
        Inspection {
            identity: (!is_signed_out).then(|| self.to_string()),
            basis: sign_in.map_or(Basis::Unattended(State::Unknown), |sign_in| {
                Basis::SignIn(Box::new(sign_in))
            }),
        }
    }

    pub(crate) fn pinned(&self) -> Result<Pinned> {
        let name = self.credential.as_ref().and_then(Credential::name);
        let variable = match self.credential {
            Some(Credential::TokenFile(_)) => Some("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE"),
            Some(Credential::File(..)) => Some("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE"),
            _ => None,
        };
        let request = Gke {
            account: name.and_then(|name| name.parse().ok()),
            impersonation: match &self.request.impersonation {
                None => self.config.impersonation()?,
                flag => flag.clone(),
            },
            ..Gke::new(Mode::Gcloud)
        };
        Ok(Pinned {
            request,
            path_variables: ["CLOUDSDK_CONFIG"].into_iter().chain(variable).collect(),
        })
    }

    /// `None` if gcloud is given a token or a file, and so uses no sign-in.
    fn sign_in(&self, cx: &Context) -> Option<GcloudSignIn> {
        let (account, state) = match &self.credential {
            Some(Credential::Account(name)) => (Some(name.as_str()), State::Unknown),
            Some(_) => return None,
            None if self.is_signed_out(cx) => (None, State::SignInNeeded),
            None => (None, State::Unknown),
        };
        Some(GcloudSignIn::of_account(cx, account, state))
    }

    /// Where no account is set. Under WSL, gcloud may be Windows', whose files are elsewhere.
    fn is_signed_out(&self, cx: &Context) -> bool {
        !self.config.is_on_google_cloud(cx) && cx.env.path("WSL_DISTRO_NAME").is_none()
    }

    /// The properties that gcloud should report, with the flags on top.
    fn properties(&self) -> Properties {
        let (request, own) = (&self.request, self.config.properties.clone());
        let impersonation = request.impersonation.as_ref().map(ToString::to_string);
        Properties {
            account: (request.account.as_ref().map(Account::to_string)).or(own.account),
            impersonate_service_account: impersonation.or(own.impersonate_service_account),
            ..own
        }
    }

    fn flags(&self) -> Vec<String> {
        let Gke {
            account,
            impersonation,
            project,
            ..
        } = &self.request;
        let flags = [
            (account.as_ref().filter(|_| self.uses_an_account()))
                .map(|it| format!("--account={it}")),
            (impersonation.as_ref()).map(|it| format!("--impersonate-service-account={it}")),
            project.as_ref().map(|it| format!("--project={it}")),
        ];
        flags.into_iter().flatten().collect()
    }

    fn key(&self, cx: &Context) -> Result<Key> {
        let key = self.config.add_to(cx, Key::of(PROVIDER, "gcloud"));
        let key = match &self.credential {
            Some(Credential::Account(name)) => self.config.add_sign_in(cx, name, key)?,
            _ => key,
        };
        let key = (self.flags().iter()).fold(key, |key, flag| key.with("flag", flag));
        let key = (self.credential.iter()).fold(key, |key, it| it.add_to(key));
        let key = token::key(key, self, self.is_visible());
        let account = self.credential.as_ref().and_then(Credential::name);
        Ok(key.owned_by(Kind::Account.owner(account)))
    }

    /// Whether the key determines the identity.
    fn is_visible(&self) -> bool {
        self.credential.as_ref().is_some_and(Credential::is_visible)
    }

    fn ask(&self, cx: &Context) -> Result<Output> {
        let renewal = if cx.cache.refresh {
            "--force-auth-refresh"
        } else {
            MIN_EXPIRY
        };
        let helper = ["config", "config-helper", renewal];
        if let Some(Credential::Account(name)) = &self.credential {
            check_is_own(cx, &self.config, name)?;
        }
        let Some(Credential::File(..)) = self.credential else {
            return output::of_config_helper(cx, self.run(cx, &helper)?);
        };
        // Newer versions of config-helper save the file's credential over the active account's.
        // With no account they fail instead, and another command gives the token, but no expiry.
        let cx = &Context {
            env: &cx.env.with("CLOUDSDK_CORE_ACCOUNT", ""),
            ..cx.clone()
        };
        match self.run(cx, &helper) {
            Err(error) if error.kind() == ErrorKind::Unusable => {
                output::of_print_access_token(cx, self.run(cx, &["auth", "print-access-token"])?)
            }
            printed => output::of_config_helper(cx, printed?),
        }
    }

    fn run(&self, cx: &Context, command: &[&str]) -> Result<Vec<u8>> {
        let words = command.iter().chain(&["--format=json"]);
        let output = cx.run(&Child {
            name: "gcloud",
            program: PROGRAM.into(),
            args: words
                .map(|it| (*it).to_owned())
                .chain(self.flags())
                .collect(),
            install_hint: "install the Google Cloud CLI and put it on PATH, or use --login adc",
            terminal: TerminalAccess::Unused,
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let hint = self.sign_in(cx).map(|it| it.login_hint());
        let error = output::failure(&output.stderr, hint);
        Err(match &self.credential {
            Some(Credential::TokenFile(token)) => error.masking(token),
            _ => error,
        })
    }

    /// A wrapper script can drop or override a flag.
    fn check_flags(&self, used: &Properties) -> Result<()> {
        if let Some(account) = &self.request.account
            && !self.has_the_credential_of(used)
        {
            return Err(overridden(account, &"another credential"));
        }
        match &self.request.impersonation {
            Some(chain) if used.impersonate_service_account != Some(chain.to_string()) => {
                Err(Error::unusable(
                    format!("gcloud was asked to impersonate {chain}, and reports that it did not"),
                    "check whether the gcloud on PATH is a wrapper that changes its arguments",
                ))
            }
            _ => Ok(()),
        }
    }

    /// A wrapper script, or Windows' gcloud under WSL, can read other files than those in the key.
    /// Even if they name the same account now, a change to them would go unseen.
    fn agrees_with(&self, used: &Settings) -> bool {
        let impersonation = self.properties().impersonate_service_account;
        used.directory.iter().all(|it| *it == self.config.directory)
            && used.name.iter().all(|it| *it == self.config.name)
            && used.properties.impersonate_service_account == impersonation
            && self.has_the_credential_of(&used.properties)
    }

    fn has_the_credential_of(&self, used: &Properties) -> bool {
        let expected = self.properties();
        used.access_token_file == expected.access_token_file
            && used.credential_file_override == expected.credential_file_override
            && (used.account == expected.account || !self.uses_an_account())
    }

    /// Whether no token or file comes before the account.
    fn uses_an_account(&self) -> bool {
        matches!(self.credential, None | Some(Credential::Account(_)))
    }
}

/// Any other caller of config-helper may have saved a file's credential under this account's name.
fn check_is_own(cx: &Context, config: &Config, account: &str) -> Result<()> {
    let saved = CredentialsFile::read(cx, "gcloud's file", &config.saved_credential(account));
    let Ok(saved) = saved.and_then(|file| file.credentials(cx)) else {
        return Ok(());
    };
    let is_anothers = match saved.name() {
        Some(name) => !name.eq_ignore_ascii_case(account),
        None => saved.is_a_persons() && is_a_service_account(account),
    };
    if !is_anothers {
        return Ok(());
    }
    Err(Error::unusable(
        format!("gcloud has another identity's credential saved as {account}: {saved}"),
        GcloudSignIn::of_account(cx, Some(account), State::Unknown).login_hint(),
    ))
}

fn overridden(account: &Account, by: &dyn fmt::Display) -> Error {
    Error::unusable(
        format!("--account is {account}, but gcloud would use {by} in its place"),
        "unset that variable or property, or leave --account out",
    )
}

impl Identity for Gcloud {
    fn token(&self, cx: &Context) -> Result<Token> {
        if let Some(Credential::TokenVariable(token)) = &self.credential
            && self.properties().impersonate_service_account.is_none()
        {
            return token::given(cx, TOKEN_VARIABLE, token);
        }
        let key = self.key(cx)?;
        let token = cx.cached_token(&key, |cx| {
            let Output { token, used } = self.ask(cx)?;
            (used.iter()).try_for_each(|used| self.check_flags(&used.properties))?;
            // A key that does not determine the identity is used only if `--cache-for` allows that.
            let agrees = !self.is_visible() || used.is_none_or(|used| self.agrees_with(&used));
            let afterwards = Config::read(cx)
                .and_then(|config| Self::resolve(cx, self.request.clone(), config)?.key(cx));
            if agrees && afterwards.is_ok_and(|it| it.id() == key.id()) {
                return Ok(Fetched::Store(token));
            }
            cx.note(format_args!(
                "not caching: gcloud's files changed meanwhile, or do not show what it used"
            ));
            Ok(Fetched::DoNotStore(token))
        })?;
        Ok(token.with_safety_margin(cx.now()))
    }
}

impl fmt::Display for Gcloud {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(chain) = self.properties().impersonate_service_account {
            let target = chain.rsplit(',').next().unwrap_or_default().trim();
            write!(f, "{target}, impersonated by ")?;
        }
        match &self.credential {
            Some(Credential::Account(name)) => write!(f, "gcloud's account {name}"),
            Some(credential) => write!(f, "gcloud, with {credential}"),
            None => f.write_str("gcloud's account"),
        }
    }
}
