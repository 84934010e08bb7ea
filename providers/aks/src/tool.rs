//! What `az` and `azd` have in common: reading their output, and telling their failures apart.

use kubecred_core::{Context, Error, ErrorKind, Result, Secret, Timestamp, Token, text};
use serde::de::DeserializeOwned;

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
    /// The command that shows what went wrong.
    pub(crate) debug_command: &'static str,
}

impl Tool {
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
    pub(crate) fn failure(&self, stderr: &str, login_flags: &str) -> Error {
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
                format!("run `{}{login_flags}`", self.login),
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
