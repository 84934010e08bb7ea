//! The Azure Developer CLI's account. Its files do not show which account that is.

use std::fmt;

use kubecred_core::cache::{Fetched, Key, Reuse};
use kubecred_core::text::parse_json;
use kubecred_core::{
    Basis, Child, Context, Identity, Inspection, Result, Secret, State, TerminalAccess, Token, host,
};
use kubecred_oauth::Number;
use serde::Deserialize;
use serde_json::Value;

use crate::entra::{bearer_token, timestamp};
use crate::request::Inspect;
use crate::tool::{Tool, ToolSignIn};
use crate::{PROVIDER, ServerId, Tenant};

const AZD: Tool = Tool {
    name: "azd",
    login: "azd auth login",
    logout: "azd auth logout",
    directory_variable: "AZD_CONFIG_DIR",
    debug_command: "azd auth token",
};

pub(crate) struct Azd {
    pub(crate) tenant: Option<Tenant>,
    pub(crate) server: ServerId,
}

impl Azd {
    fn args(&self) -> Vec<String> {
        let scope = self.server.scope();
        let mut args = vec![
            "auth",
            "token",
            "-o",
            "json",
            "--no-prompt",
            "--scope",
            &scope,
        ];
        args.extend(
            self.tenant
                .iter()
                .flat_map(|tenant| ["--tenant-id", tenant.as_str()]),
        );
        args.into_iter().map(str::to_owned).collect()
    }

    fn run(&self, cx: &Context) -> Result<Token> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Output {
            token: Secret,
            expires_on: Number,
        }

        let output = cx.run(&Child {
            name: AZD.name,
            program: AZD.name.into(),
            args: self.args(),
            install_hint: "install the Azure Developer CLI and put it on PATH, or use another \
                           --login",
            terminal: TerminalAccess::Unused,
        })?;
        if !output.status.success() {
            let lines: Vec<_> = output.stderr.lines().map(message_in).collect();
            return Err(AZD.failure(cx, &lines.join("\n"), &[]));
        }
        let output: Output = AZD.parse(output.stdout)?;
        AZD.token(cx, &output.token, timestamp(&output.expires_on))
    }
}

/// With `-o json`, each of azd's messages is one line of JSON. Since azd 1.23.7 an error has fields
/// of its own. Its cause often follows a line break, so the text is joined into one line.
fn message_in(line: &str) -> String {
    let json: Value = parse_json(line.as_bytes()).unwrap_or_default();
    let field = |pointer| {
        let words: Vec<_> = json
            .pointer(pointer)?
            .as_str()?
            .split_whitespace()
            .collect();
        Some(words.join(" "))
    };
    match field("/error") {
        Some(error) => format!(
            "ERROR: {error}\n{}",
            field("/suggestion").unwrap_or_default()
        ),
        None => field("/data/message").unwrap_or_else(|| line.to_owned()),
    }
}

impl Identity for Azd {
    fn token(&self, cx: &Context) -> Result<Token> {
        let key = (self.args().iter())
            .fold(Key::of(PROVIDER, "azd"), |key, arg| {
                key.with("argument", arg)
            })
            .with("host", host::fingerprint())
            .with_optional("directory", cx.env.get("AZD_CONFIG_DIR")?)
            .with_optional("az's directory", cx.env.get("AZURE_CONFIG_DIR")?)
            .describing(self)
            .owned_by(AZD.owner(""))
            .reuse(Reuse::OnlyIfAsked);
        bearer_token(cx, &key, |cx| self.run(cx).map(Fetched::Store))
    }
}

impl Inspect for Azd {
    fn inspect(self: Box<Self>, cx: &Context) -> Result<Inspection> {
        Ok(Inspection {
            identity: Some(self.to_string()),
            basis: Basis::SignIn(Box::new(ToolSignIn {
                tool: &AZD,
                directory: AZD.directory(cx),
                account: None,
                state: State::Unknown,
                login_flags: Vec::new(),
            })),
        })
    }
}

impl fmt::Display for Azd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "azd's account, for {}", self.server)
    }
}
