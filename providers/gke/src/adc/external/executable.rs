//! A program that prints a subject token, by the protocol of Google's libraries.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use kubecred_core::{Child, Context, Error, Result, Secret, TerminalAccess, text};
use serde::Deserialize;

use super::Exchange;
use crate::adc::file::{CredentialsFile, given};

const ALLOW_VARIABLE: &str = "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES";
const NAME: &str = "the credential source's executable";
const HINT: &str = "run the `command` of the credentials file by hand to see what it prints";
const DEFAULT_TIMEOUT_MILLIS: u64 = 30_000;
const TIMEOUTS_MILLIS: RangeInclusive<u64> = 5_000..=120_000;

#[derive(Deserialize)]
pub(super) struct Fields {
    command: Secret,
    timeout_millis: Option<u64>,
    output_file: Option<String>,
}

pub(super) struct Executable {
    command: Secret,
    timeout: Duration,
    /// Where the program may keep its last reply.
    output_file: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    version: u32,
    success: bool,
    token_type: Option<String>,
    id_token: Option<Secret>,
    saml_response: Option<Secret>,
    expiration_time: Option<i64>,
    code: Option<String>,
    message: Option<String>,
}

impl Executable {
    pub(super) fn resolve(cx: &Context, file: &CredentialsFile, fields: Fields) -> Result<Self> {
        if cx.env.get(ALLOW_VARIABLE)? != Some("1") {
            return Err(Error::unusable(
                "the credentials file runs a program, which is not allowed",
                format!("if you trust the file, set {ALLOW_VARIABLE}=1"),
            ));
        }
        // A kubeconfig can set both variables, and so could get round kubectl's plugin allowlist.
        if file.is_inline() {
            return Err(Error::unusable(
                "credentials that run a program are not taken from a variable",
                "save them in a file, and set the variable to its path",
            ));
        }
        let timeout = fields.timeout_millis.unwrap_or(DEFAULT_TIMEOUT_MILLIS);
        if !TIMEOUTS_MILLIS.contains(&timeout) {
            return Err(file.damaged("its `timeout_millis` is not from 5000 to 120000"));
        }
        Ok(Self {
            command: fields.command,
            timeout: Duration::from_millis(timeout),
            output_file: given(fields.output_file),
        })
    }

    pub(super) fn token(&self, cx: &Context, exchange: &Exchange) -> Result<Secret> {
        if let Some(token) = self.saved_token(cx) {
            return Ok(token);
        }
        let variables = [
            ("AUDIENCE", Some(exchange.audience.as_str())),
            ("TOKEN_TYPE", Some(&exchange.token_type)),
            ("INTERACTIVE", Some("0")),
            ("IMPERSONATED_EMAIL", exchange.impersonated.as_deref()),
            ("OUTPUT_FILE", self.output_file.as_deref()),
        ];
        let env = variables
            .into_iter()
            .fold(cx.env.clone(), |env, (name, value)| match value {
                Some(value) => env.with(&format!("GOOGLE_EXTERNAL_ACCOUNT_{name}"), value),
                None => env,
            });
        let cx = Context {
            env: &env,
            ..cx.within(self.timeout)
        };
        let mut words = self.command.expose().split_whitespace().map(str::to_owned);
        let output = cx.run(&Child {
            name: NAME,
            program: words.next().unwrap_or_default().into(),
            args: words.collect(),
            install_hint: "check the `command` of the credentials file; it is split at spaces",
            terminal: TerminalAccess::Blocked,
        })?;
        let reply = text::decode(output.stdout).unwrap_or_default();
        match text::parse_json::<Reply>(reply.as_bytes()) {
            Ok(reply) if !reply.success => {
                let said = [reply.code, reply.message].map(Option::unwrap_or_default);
                let error = Error::refused(format!("{NAME} gave no token"), HINT);
                Err(error.quoting(Some(&said.join(": "))))
            }
            _ if !output.status.success() => {
                let error = Error::unusable(format!("{NAME} failed ({})", output.status), HINT);
                Err(error.quoting(output.stderr.trim().lines().next_back()))
            }
            reply => (reply.and_then(|it| Ok(self.token_in(&cx, it)?))).map_err(|problem| {
                Error::unusable(
                    format!("the output of {NAME} is not usable: {problem}"),
                    HINT,
                )
            }),
        }
    }

    /// Anything but a valid reply in the output file means that the program is run.
    fn saved_token(&self, cx: &Context) -> Option<Secret> {
        let path = Path::new(self.output_file.as_ref()?);
        let saved = cx.read_text_if_present("the output file", path).ok()??;
        let reply: Reply = text::parse_json(saved.as_bytes()).ok()?;
        self.token_in(cx, Some(reply).filter(|it| it.success)?).ok()
    }

    fn token_in(&self, cx: &Context, reply: Reply) -> Result<Secret, &'static str> {
        if reply.version != 1 {
            return Err("its `version` is not 1");
        }
        match reply.expiration_time.filter(|time| *time != 0) {
            Some(time) if time <= cx.now().timestamp() => return Err("its token has expired"),
            None if self.output_file.is_some() => return Err("it has no `expiration_time`"),
            _ => {}
        }
        let kind = reply.token_type.as_deref().unwrap_or_default();
        let token = match kind.strip_prefix("urn:ietf:params:oauth:token-type:") {
            Some("jwt" | "id_token") => reply.id_token,
            Some("saml2") => reply.saml_response,
            _ => return Err("its `token_type` is none of jwt, id_token and saml2"),
        };
        (token.filter(|it| !it.expose().is_empty())).ok_or("it holds no token of its `token_type`")
    }
}
