//! The two sign-ins that gcloud keeps: its own account, and the default credentials.

use kubecred_core::cache::{Owner, Summary};
use kubecred_core::{
    Context, Error, ErrorKind, LoginMethod, Result, Shell, SignIn, SignedOut, State,
};

use crate::PROVIDER;

/// They choose where `gcloud auth` reads and writes. A stanza may set them, and the person's shell
/// would not.
const DIRECTORY_VARIABLE: &str = "CLOUDSDK_CONFIG";
const CONFIGURATION_VARIABLE: &str = "CLOUDSDK_ACTIVE_CONFIG_NAME";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// From `gcloud auth login`.
    Account,
    /// From `gcloud auth application-default login`.
    DefaultCredentials,
}

pub(crate) struct GcloudSignIn {
    kind: Kind,
    account: Option<String>,
    directory: Option<String>,
    configuration: Option<String>,
    state: State,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Account => "gcloud",
            Self::DefaultCredentials => "adc",
        }
    }

    pub(crate) fn owner(self, account: Option<&str>) -> Owner {
        Owner {
            realm: self.name().to_owned(),
            account: account.unwrap_or_default().to_owned(),
        }
    }
}

impl GcloudSignIn {
    pub(crate) fn of_account(cx: &Context, account: Option<&str>, state: State) -> Self {
        let variable = |name| Some(cx.env.path(name)?.display().to_string());
        Self {
            kind: Kind::Account,
            account: account.map(str::to_owned),
            directory: variable(DIRECTORY_VARIABLE),
            configuration: variable(CONFIGURATION_VARIABLE),
            state,
        }
    }

    /// `directory` is where the file is, if that is not gcloud's usual directory.
    pub(crate) fn of_default_credentials(directory: Option<String>, account: Option<&str>) -> Self {
        Self {
            kind: Kind::DefaultCredentials,
            account: account.map(str::to_owned),
            directory,
            configuration: None,
            state: State::Unknown,
        }
    }

    pub(crate) fn login_hint(&self) -> String {
        let is_a_robot = (self.account.as_deref()).is_some_and(is_a_service_account);
        let command = match self.kind {
            Kind::Account if is_a_robot => {
                self.command("activate-service-account") + " --key-file FILE"
            }
            _ => self.command("login"),
        };
        format!("run `{command}`")
    }

    fn command(&self, verb: &str) -> String {
        let variables = [
            (DIRECTORY_VARIABLE, &self.directory),
            (CONFIGURATION_VARIABLE, &self.configuration),
        ];
        let variables =
            (variables.into_iter()).filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let words = match (self.kind, self.account.as_deref()) {
            (Kind::Account, Some(account)) => vec![verb, account],
            (Kind::Account, None) => vec![verb],
            (Kind::DefaultCredentials, _) => vec!["application-default", verb],
        };
        Shell::NATIVE.with_variables(variables, ["gcloud", "auth"].into_iter().chain(words))
    }
}

pub(crate) fn is_a_service_account(account: &str) -> bool {
    account.ends_with(".gserviceaccount.com")
}

impl SignIn for GcloudSignIn {
    fn id(&self) -> String {
        let directory = self.directory.as_ref().map(|it| format!(":{it}"));
        let account = self.account.as_ref().map(|it| format!("/{it}"));
        let [directory, account] = [directory, account].map(Option::unwrap_or_default);
        format!("{}{directory}{account}", self.kind.name())
    }

    fn account(&self) -> Option<String> {
        self.account.clone()
    }

    fn state(&self) -> State {
        self.state
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn login(&self, _: &Context, _: LoginMethod) -> Result<Option<String>> {
        let message = "this sign-in belongs to gcloud";
        Err(Error::new(
            ErrorKind::NeedsPerson,
            message,
            self.login_hint(),
        ))
    }

    fn logout(&self, _: &Context) -> Result<SignedOut> {
        Ok(match self.state {
            State::SignInNeeded => SignedOut::Already,
            _ => SignedOut::Elsewhere {
                command: self.command("revoke"),
            },
        })
    }

    /// If the account is not known, any token of this kind may be its.
    fn owns(&self, entry: &Summary) -> bool {
        let owner = entry.owner.as_ref().filter(|_| entry.provider == PROVIDER);
        let is_its_account = |it: &Owner| self.account.iter().all(|own| *own == it.account);
        owner.is_some_and(|it| it.realm == self.kind.name() && is_its_account(it))
    }
}
