//! `kubecred keychain enable | disable | status | show-backup`.

use std::path::PathBuf;

use kubecred_core::{Context, Env, KEYCHAIN, Result, SecretFiles, Survey};
use serde::Serialize;

use crate::formats::output::{self, Format, print_line};
use crate::kubeconfig;
use crate::platforms::token_flags::WaitFlags;
use crate::platforms::{ALL, LeftInClear};
use crate::storage::places;

/// What stays in clear on every platform.
const LEFT_IN_CLEAR: [LeftInClear; 3] = [
    LeftInClear {
        what: "short-lived tokens in the cache",
        why: "a cached call must not wait for the keychain",
    },
    LeftInClear {
        what: "the names of accounts, servers and keys",
        why: "`status` and a cached call read them without unlocking",
    },
    LeftInClear {
        what: "password-key.json",
        why: "a token that a password earned is found in the cache with it; it signs nobody in",
    },
];

#[derive(clap::Args)]
pub(crate) struct Keychain {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Encrypt stored sign-ins, keys and backups with a key in the keychain
    #[command(before_help = "Example: kubecred keychain enable")]
    Enable(WaitFlags),
    /// Decrypt them again, and delete the key
    #[command(before_help = "Example: kubecred keychain disable")]
    Disable(WaitFlags),
    /// Show what is encrypted and what is not, without unlocking the keychain
    #[command(before_help = "Example: kubecred keychain status -o json")]
    Status {
        /// The form of the report
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: Format,
    },
    /// Print an encrypted backup of a kubeconfig, with its secrets
    #[command(before_help = "Example: kubecred keychain show-backup FOLDER/1.before")]
    ShowBackup {
        /// The backup, as the command that made it named it
        file: PathBuf,
        #[command(flatten)]
        waits: WaitFlags,
    },
}

impl Keychain {
    pub(crate) fn run(&self, env: &Env) -> Result<()> {
        let data_dir = places::data(env);
        let context = |waits: &WaitFlags| {
            (waits.resolve(env)).map(|waits| waits.context(env, data_dir.as_deref()))
        };
        match &self.action {
            Action::Enable(waits) => enable(&context(waits)?),
            Action::Disable(waits) => disable(&context(waits)?),
            Action::Status { output } => status(&context(&WaitFlags::default())?, *output),
            Action::ShowBackup { file, waits } => {
                output::print_bytes(&context(waits)?.decrypt_backup(&env.expand_home(file))?)
            }
        }
    }
}

fn secret_files() -> Vec<SecretFiles> {
    let of_platforms = ALL.iter().filter_map(|platform| platform.secret_files());
    of_platforms.chain([kubeconfig::BACKUPS]).collect()
}

fn enable(cx: &Context) -> Result<()> {
    cx.enable_keychain(&secret_files())?;
    status(cx, Format::Text)
}

fn disable(cx: &Context) -> Result<()> {
    if let Some(key) = cx.disable_keychain(&secret_files())? {
        print_line(&format!(
            "left the key {key} in the keychain: it was not made for this path, so another data \
             directory may need it"
        ))?;
    }
    status(cx, Format::Text)
}

fn status(cx: &Context, format: Format) -> Result<()> {
    let report = Report::of(cx.survey(&secret_files())?, cx.is_keychain_required()?);
    match format {
        Format::Json => output::print_json(&report),
        Format::Text => (report.lines(cx.program).iter()).try_for_each(|line| {
            let indent = if line.starts_with('-') { "  " } else { "" };
            output::print(indent).and_then(|()| print_line(line))
        }),
    }
}

#[derive(Serialize)]
struct Report {
    enabled: bool,
    required: bool,
    keychain: &'static str,
    /// The key's account in the keychain.
    key: Option<String>,
    directory: String,
    encrypted_files: Vec<String>,
    clear_files: Vec<String>,
    stays_in_clear: Vec<LeftInClear>,
}

impl Report {
    fn of(survey: Survey, required: bool) -> Self {
        let names = |paths: &[PathBuf]| paths.iter().map(|it| it.display().to_string()).collect();
        let of_platforms = ALL.iter().filter_map(|platform| platform.left_in_clear());
        Self {
            enabled: survey.is_enabled,
            required,
            keychain: KEYCHAIN,
            key: survey.key,
            directory: survey.directory.display().to_string(),
            encrypted_files: names(&survey.encrypted),
            clear_files: names(&survey.clear),
            stays_in_clear: LEFT_IN_CLEAR.into_iter().chain(of_platforms).collect(),
        }
    }

    fn lines(&self, program: &str) -> Vec<String> {
        let (encrypted, clear) = (self.encrypted_files.len(), self.clear_files.len());
        let mut lines = vec![
            match self.key.as_ref().filter(|_| self.enabled) {
                Some(key) => {
                    format!("the keychain is on: kubecred asks {KEYCHAIN} for the key {key}")
                }
                None if self.required => format!(
                    "the keychain ({KEYCHAIN}) is off, and KUBECRED_REQUIRE_KEYCHAIN forbids \
                     storing secrets in clear"
                ),
                None => format!("the keychain ({KEYCHAIN}) is off, so secrets are stored in clear"),
            },
            format!(
                "files of secrets in {}: {encrypted} encrypted, {clear} in clear",
                self.directory
            ),
        ];
        let enable = format!("`{program} keychain enable`");
        if self.enabled && clear > 0 {
            lines.push(format!("run {enable} again to encrypt these:"));
            lines.extend(self.clear_files.iter().map(|path| format!("- {path}")));
        } else if !self.enabled && (self.key.is_some() || encrypted > 0) {
            lines.push(format!(
                "a change was not finished; run {enable} or `{program} keychain disable`"
            ));
        } else if !self.enabled {
            lines.push(format!("{enable} turns it on"));
        }
        lines.push("in clear even with the keychain on:".to_owned());
        let left = self.stays_in_clear.iter();
        lines.extend(left.map(|LeftInClear { what, why }| format!("- {what}: {why}")));
        lines
    }
}
