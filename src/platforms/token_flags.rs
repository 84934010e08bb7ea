//! The flags that every token command shares, and their `KUBECRED_*` variables.

use std::path::{Path, PathBuf};
use std::time::Duration;

use kubecred_core::{Context, Deadline, Env, Error, Prompt, Result};

use crate::formats::exec_credential::{ApiVersion, Reply};
use crate::formats::output;
use crate::kubeconfig::program;
use crate::storage::places;

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Token options (each is also a KUBECRED_* variable)")]
pub(crate) struct TokenFlags {
    /// Answer in this version: v1, v1beta1 or v1alpha1 [default: as the client asks, else v1beta1]
    #[arg(long, value_name = "VERSION")]
    pub(crate) api_version: Option<ApiVersion>,

    /// Print the bare token
    #[arg(long)]
    pub(crate) token_only: bool,

    /// Neither read nor write the cache
    #[arg(long)]
    pub(crate) no_cache: bool,

    /// Ignore what is cached, and store the new result
    #[arg(long)]
    pub(crate) refresh: bool,

    /// Keep the cache here
    #[arg(long, value_name = "DIR")]
    pub(crate) cache_dir: Option<PathBuf>,

    /// Reuse a token for this long at most, also from a source that is otherwise asked every time
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub(crate) cache_for: Option<Duration>,

    #[command(flatten)]
    pub(crate) waits: WaitFlags,

    /// Set by a dialect that has a form of output of its own.
    #[arg(skip)]
    pub(crate) reply: Option<Reply>,
}

// Every command that waits has these. A doc comment here would become its description.
#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct WaitFlags {
    /// Give up after this long [default: 30s, and 5m for a person to answer]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    timeout: Option<Duration>,

    /// Whether a person may be asked: auto, always or never [default: auto]
    #[arg(long, value_name = "WHEN", value_parser = parse_prompt)]
    prompt: Option<Prompt>,

    /// Explain each step on stderr
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Waits {
    pub(crate) timeout: Option<Duration>,
    pub(crate) prompt: Prompt,
    pub(crate) verbose: bool,
}

impl WaitFlags {
    pub(crate) fn within(timeout: Option<Duration>) -> Self {
        Self {
            timeout,
            ..Self::default()
        }
    }

    pub(crate) fn resolve(self, env: &Env) -> Result<Waits> {
        Ok(Waits {
            timeout: or_variable(self.timeout, env, "KUBECRED_TIMEOUT", parse_timeout)?,
            prompt: or_variable(self.prompt, env, "KUBECRED_PROMPT", parse_prompt)?
                .unwrap_or_default(),
            verbose: switch(self.verbose, env, "KUBECRED_VERBOSE")?,
        })
    }
}

impl Waits {
    /// A context with no cache, whose deadline starts now.
    pub(crate) fn context<'a>(self, env: &'a Env, data_dir: Option<&'a Path>) -> Context<'a> {
        Context {
            deadline: Deadline::new(self.timeout),
            prompt: self.prompt,
            data_dir,
            program: program::own_name(),
            log: self.verbose.then_some(&output::remark),
            ..Context::new(env)
        }
    }
}

/// The flags, with variables and defaults filled in.
pub(crate) struct TokenOptions {
    /// `None` leaves it to the client.
    forced_reply: Option<Reply>,
    default_version: ApiVersion,
    pub(crate) no_cache: bool,
    pub(crate) refresh: bool,
    /// `None` if there is no home directory.
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) cache_for: Option<Duration>,
    pub(crate) waits: Waits,
}

impl TokenFlags {
    pub(crate) fn resolve(self, env: &Env) -> Result<TokenOptions> {
        let token_only = switch(self.token_only, env, "KUBECRED_TOKEN_ONLY")?;
        let default_version =
            or_variable(self.api_version, env, "KUBECRED_API_VERSION", str::parse)?;
        Ok(TokenOptions {
            forced_reply: (self.reply)
                .or(token_only.then_some(Reply::BareToken))
                .or(self.api_version.map(Reply::ExecCredential)),
            default_version: default_version.unwrap_or_default(),
            no_cache: switch(self.no_cache, env, "KUBECRED_NO_CACHE")?,
            refresh: switch(self.refresh, env, "KUBECRED_REFRESH")?,
            cache_dir: places::cache(env, self.cache_dir.as_deref()),
            cache_for: or_variable(self.cache_for, env, "KUBECRED_CACHE_FOR", parse_duration)?,
            waits: self.waits.resolve(env)?,
        })
    }

    /// Where a failure may be recorded, from arguments that do not parse as a whole.
    pub(crate) fn salvage(args: &[String]) -> Self {
        let apart = args
            .array_windows()
            .rfind(|[flag, _]| flag == "--cache-dir");
        let joined = args
            .iter()
            .rev()
            .find_map(|arg| arg.strip_prefix("--cache-dir="));
        let directory = apart.map(|[_, value]| value.as_str()).or(joined);
        Self {
            no_cache: args.iter().any(|arg| arg == "--no-cache"),
            cache_dir: directory
                .filter(|text| !text.trim().is_empty() && !text.starts_with('-'))
                .map(PathBuf::from),
            ..Self::default()
        }
    }
}

impl TokenOptions {
    /// A client refuses any version but the one it asked for, so only a flag overrules it.
    pub(crate) fn reply(&self, asked_for: Option<ApiVersion>) -> Reply {
        let version = asked_for.unwrap_or(self.default_version);
        self.forced_reply.unwrap_or(Reply::ExecCredential(version))
    }
}

fn switch(flag: bool, env: &Env, name: &str) -> Result<bool> {
    Ok(flag || env.switch(name)?)
}

fn or_variable<T>(
    flag: Option<T>,
    env: &Env,
    name: &str,
    parse: fn(&str) -> Result<T>,
) -> Result<Option<T>> {
    if flag.is_some() {
        return Ok(flag);
    }
    let parsed = env.get(name)?.map(parse).transpose();
    parsed.map_err(|error| Error::usage(format!("{name}: {error}"), error.hint()))
}

/// Takes `90s`, `1h30m`, or a bare number of seconds.
pub(crate) fn parse_duration(text: &str) -> Result<Duration> {
    let seconds = text.parse().map(Duration::from_secs);
    seconds
        .or_else(|_| humantime::parse_duration(text))
        .map_err(|_| {
            Error::usage(
                format!("{text:?} is not a duration"),
                "write it like 90s, 15m or 1h",
            )
        })
}

pub(crate) fn parse_timeout(text: &str) -> Result<Duration> {
    let timeout = parse_duration(text)?;
    if timeout.is_zero() {
        let hint = "every wait has a deadline; give one like 60s";
        return Err(Error::usage("the timeout must be more than zero", hint));
    }
    Ok(timeout)
}

fn parse_prompt(text: &str) -> Result<Prompt> {
    match text.to_ascii_lowercase().as_str() {
        "auto" => Ok(Prompt::Auto),
        "always" => Ok(Prompt::Always),
        "never" => Ok(Prompt::Never),
        _ => Err(Error::usage(
            format!("{text:?} does not say when to prompt"),
            "use auto, always or never",
        )),
    }
}
