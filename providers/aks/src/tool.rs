//! What `az` and `azd` have in common: their output, their failures and their sign-ins.

use kubecred_core::cache::{Owner, Summary};
use kubecred_core::{
    Context, Error, ErrorKind, LoginMethod, Result, Secret, Shell, SignIn, SignedOut, State,
    Timestamp, Token, text,
};
use serde::de::DeserializeOwned;

use crate::PROVIDER;
use crate::aadsts::{self, Cause};
use crate::entra::usable_token;

/// The tools report a network failure only as text on stderr.
const OUTAGE_SIGNS: [&str; 9] = [
    "Max retries exceeded",
    "ConnectionError",
    "Connection aborted",
    "dial tcp",
    "timed out",
    "i/o timeout",
    "temporarily_unavailable",
    "HTTP Error: 5",
    "HTTP Error: 429",
];

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    /// The command that signs in. The tool's own error names it when nobody is signed in.
    pub(crate) login: &'static str,
    pub(crate) logout: &'static str,
    /// The variable that gives it another directory, with sign-ins of its own.
    pub(crate) directory_variable: &'static str,
    /// The command that shows what went wrong.
    pub(crate) debug_command: &'static str,
}

/// A sign-in that `az` or `azd` keeps.
pub(crate) struct ToolSignIn {
    pub(crate) tool: &'static Tool,
    pub(crate) directory: Option<String>,
    pub(crate) account: Option<String>,
    pub(crate) state: State,
    pub(crate) login_flags: Vec<String>,
}

impl SignIn for ToolSignIn {
    fn id(&self) -> String {
        let directory = self.directory.as_ref().map(|it| format!(":{it}"));
        let account = self.account.as_ref().map(|it| format!("/{it}"));
        let [directory, account] = [directory, account].map(Option::unwrap_or_default);
        format!("{}{directory}{account}", self.tool.name)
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
        Err(Error::new(
            ErrorKind::NeedsPerson,
            format!("this sign-in belongs to {}", self.tool.name),
            (self.tool).login_hint(self.directory.as_deref(), &self.login_flags),
        ))
    }

    fn logout(&self, _: &Context) -> Result<SignedOut> {
        if self.state == State::SignInNeeded {
            return Ok(SignedOut::Already);
        }
        let command = (self.tool).command(self.directory.as_deref(), self.tool.logout, &[]);
        Ok(SignedOut::Elsewhere { command })
    }

    /// If the account is not known, any of the tool's tokens may be its.
    fn owns(&self, entry: &Summary) -> bool {
        let owner = entry.owner.as_ref().filter(|_| entry.provider == PROVIDER);
        owner.is_some_and(|it| {
            it.realm == self.tool.name && self.account.as_ref().is_none_or(|own| *own == it.account)
        })
    }
}

impl Tool {
    pub(crate) fn directory(&self, cx: &Context) -> Option<String> {
        Some(cx.env.path(self.directory_variable)?.display().to_string())
    }

    pub(crate) fn owner(&self, account: &str) -> Owner {
        Owner {
            realm: self.name.to_owned(),
            account: account.to_owned(),
        }
    }

    /// A stanza may set the directory, and the person's shell would not.
    fn command(&self, directory: Option<&str>, line: &'static str, flags: &[String]) -> String {
        let words = line.split(' ').chain(flags.iter().map(String::as_str));
        Shell::NATIVE.with_variables(directory.map(|it| (self.directory_variable, it)), words)
    }

    fn login_hint(&self, directory: Option<&str>, flags: &[String]) -> String {
        format!("run `{}`", self.command(directory, self.login, flags))
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, stdout: Vec<u8>) -> Result<T> {
        let json = text::decode(stdout).ok_or_else(|| self.unusable("it is not text"))?;
        text::parse_json(json.as_bytes()).map_err(|problem| self.unusable(&problem))
    }

    pub(crate) fn token(
        &self,
        cx: &Context,
        value: &Secret,
        end: Option<Timestamp>,
    ) -> Result<Token> {
        usable_token(value, end, cx.now()).map_err(|problem| self.unusable(problem))
    }

    /// `login_flags` follow the sign-in command in a hint.
    pub(crate) fn failure(&self, cx: &Context, stderr: &str, login_flags: &[String]) -> Error {
        let lines = || {
            stderr
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
        };
        let outage = lines().find(|line| OUTAGE_SIGNS.iter().any(|sign| line.contains(sign)));
        let said = (outage.or_else(|| lines().find_map(|line| line.strip_prefix("ERROR: "))))
            .or_else(|| lines().next_back());
        let message = format!(
            "{} failed: {}",
            self.name,
            said.unwrap_or("it gave no reason")
        );
        let see_more = format!("run `{}` to see the whole error", self.debug_command);

        let code = aadsts::code_in(stderr);
        let cause = code.and_then(aadsts::cause);
        if outage.is_some() {
            Error::unavailable(
                message,
                "check the network and the proxy settings, and try again",
            )
        } else if let Some(Cause::Other(hint)) = cause {
            Error::refused(message, hint)
        } else if cause.is_some() || stderr.contains(self.login) {
            Error::new(
                ErrorKind::SignedOut,
                message,
                self.login_hint(self.directory(cx).as_deref(), login_flags),
            )
        } else if code.is_some() {
            Error::refused(message, see_more)
        } else {
            Error::unusable(message, see_more)
        }
    }

    fn unusable(&self, problem: &str) -> Error {
        Error::unusable(
            format!("the output of {} is not usable: {problem}", self.name),
            format!("run `{}` to see what it prints", self.debug_command),
        )
    }
}
