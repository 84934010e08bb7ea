//! A profile's `credential_process`.

use std::path::{Path, PathBuf};

use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Child, Context, Error, Result, Secret, TerminalAccess, host, text};
use serde::Deserialize;

use crate::config::Profile;
use crate::keys::{Credentials, Keys, parse_time};
use crate::{Dialect, words};

const SHELL_HINT: &str = if cfg!(windows) {
    "put the line in a .cmd file, and name that with its extension"
} else {
    "write it as sh -c '…', which every AWS tool accepts"
};

pub(crate) struct Process {
    pub(super) name: String,
    program: PathBuf,
    args: Vec<String>,
}

/// The Go SDK matches names in any case, so programs that were written for it use the aliases.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Output {
    #[serde(alias = "version")]
    version: u32,
    #[serde(alias = "AccessKeyID", alias = "accessKeyId")]
    access_key_id: String,
    #[serde(alias = "secretAccessKey")]
    secret_access_key: Secret,
    #[serde(alias = "sessionToken")]
    session_token: Option<Secret>,
    #[serde(alias = "expiration")]
    expiration: Option<String>,
}

impl Process {
    pub(crate) fn resolve(cx: &Context, profile: &Profile, dialect: Dialect) -> Result<Self> {
        const KEY: &str = "credential_process";
        let command = profile.require(KEY)?;
        // The Go tools run this line in a shell.
        let words = match (dialect.is_go(), cfg!(windows)) {
            (false, windows) => words::split(command, windows),
            (true, false) => words::split_as_sh(command, dialect.variable(cx.env, "HOME")?),
            (true, true) => words::split_as_cmd(command),
        };
        let Some((program, args)) = words.as_deref().and_then(<[_]>::split_first) else {
            let (problem, hint) = match words::split(command, cfg!(windows)) {
                None => ("has an open quote", "close the quote"),
                Some(_) => ("needs a shell, and kubecred starts none", SHELL_HINT),
            };
            return Err(profile.invalid(KEY, &format!("{KEY} {problem}"), hint));
        };
        let mut program = cx.env.expand_home(Path::new(program));
        // The AWS CLI starts no shell, so it never takes `keys` for `keys.cmd`.
        if cfg!(windows) && !dialect.is_go() && program.extension().is_none() {
            program.set_extension("exe");
        }
        Ok(Self {
            name: format!("the credential_process of profile {}", profile.name),
            program,
            args: args.to_vec(),
        })
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let key = key
            .with("host", host::fingerprint())
            .with("process", &self.name)
            .with("program", self.program.as_os_str().as_encoded_bytes());
        self.args
            .iter()
            .fold(key, |key, arg| key.with("argument", arg))
    }

    pub(super) fn run(&self, cx: &Context) -> Result<Credentials> {
        let output = cx.run(&Child {
            name: &self.name,
            program: self.program.clone().into(),
            args: self.args.clone(),
            install_hint: &format!(
                "install {}, or give its full path in the profile",
                self.program.display()
            ),
            terminal: cx
                .person()
                .map_or(TerminalAccess::Unused, TerminalAccess::Full),
        })?;
        if !output.status.success() {
            let said = output
                .stderr
                .lines()
                .rfind(|line| !line.trim().is_empty() && !line.contains("SecretAccessKey"));

            return Err(Error::unusable(
                format!("{} failed ({})", self.name, output.status),
                "run it in a terminal to see why; it may want you to sign in",
            )
            .quoting(said));
        }
        parse(output.stdout).map_err(|problem| {
            Error::unusable(
                format!("the output of {} is not usable: {problem}", self.name),
                "it must print only JSON with Version 1, AccessKeyId and SecretAccessKey",
            )
        })
    }
}

fn parse(stdout: Vec<u8>) -> Result<Credentials, String> {
    let json = text::decode(stdout).ok_or("it is not text")?;
    let output: Output = text::parse_json(json.as_bytes())?;
    if output.version != 1 {
        return Err(format!("it has Version {}", output.version));
    }
    let token = output.session_token.as_ref().map(Secret::expose);
    let keys = Keys::new(
        &output.access_key_id,
        output.secret_access_key.expose(),
        token,
    );
    let end = output.expiration.filter(|end| !end.is_empty());
    Ok(Credentials {
        keys: keys.ok_or("its keys are empty")?,
        expires_at: end
            .map(|end| parse_time(&end).ok_or("its Expiration is not a time"))
            .transpose()?,
    })
}
