//! `kubecred eks login`.

use kubecred_core::{Context, Env, Error, LoginMethod, Prompt, Result};
use kubecred_eks::{Login, LoginTarget, Region, StartUrl};

use crate::formats::output;
use crate::platforms::rerun::rerun_command;
use crate::platforms::token_flags::{WaitFlags, Waits};
use crate::platforms::{Invocation, OwnCommand};
use crate::storage::places;

#[derive(clap::Args)]
pub(super) struct LoginArgs {
    /// The [sso-session] of the AWS config to sign in to
    #[arg(long, value_name = "NAME", conflicts_with = "profile")]
    sso_session: Option<String>,

    /// The AWS access portal; with --sso-session, that section is added if it is missing
    #[arg(long, value_name = "URL", conflicts_with = "profile")]
    start_url: Option<StartUrl>,

    /// The region of IAM Identity Center, for the new section
    #[arg(long, value_name = "REGION", requires_all = ["sso_session", "start_url"])]
    sso_region: Option<Region>,

    /// Make the sign-in that this profile needs [default: AWS_PROFILE, or default]
    #[arg(long)]
    profile: Option<String>,

    /// Sign in with an AWS console session, as `aws login` does; the profile is added if it is missing
    #[arg(long, requires = "profile")]
    console: bool,

    /// The region of a console sign-in [default: AWS_REGION, or the profile's]
    #[arg(long, conflicts_with_all = ["sso_session", "start_url"])]
    region: Option<Region>,

    /// Sign in on another device, and open no browser
    #[arg(long)]
    device_code: bool,

    #[command(flatten)]
    waits: WaitFlags,
}

impl LoginArgs {
    pub(super) fn into_invocation(self, env: &Env) -> Result<Invocation> {
        let target = match (self.sso_session, self.start_url, self.profile) {
            (Some(name), Some(start_url), _) => LoginTarget::NewSession {
                name,
                start_url,
                region: self.sso_region.ok_or_else(|| {
                    let hint = "it is the region that the console shows for IAM Identity Center";
                    Error::usage("missing --sso-region <REGION>", hint)
                })?,
            },
            (Some(name), None, _) => LoginTarget::Session(name),
            (None, Some(start_url), _) => LoginTarget::StartUrl(start_url),
            (None, None, Some(profile)) if self.console => LoginTarget::Console(profile),
            (None, None, profile) => LoginTarget::Profile(profile),
        };
        let login = Login {
            target,
            region: self.region,
            method: if self.device_code {
                LoginMethod::DeviceCode
            } else {
                LoginMethod::Auto
            },
        };
        let waits = self.waits.resolve(env)?;
        Ok(Invocation::Own(Box::new(EksLogin { login, waits })))
    }
}

struct EksLogin {
    login: Login,
    waits: Waits,
}

impl OwnCommand for EksLogin {
    fn run(&self, env: &Env, args: &[String]) -> Result<()> {
        let data_dir = places::data(env);
        let cx = Context {
            // Whoever runs this command is waiting for it, even if its output goes to a pipe.
            prompt: match self.waits.prompt {
                Prompt::Auto | Prompt::Always => Prompt::Always,
                Prompt::Never => Prompt::Never,
            },
            rerun_command: &|| rerun_command(args),
            ..self.waits.context(env, data_dir.as_deref())
        };
        let lines = self.login.run(&cx)?;
        lines.iter().try_for_each(|line| output::print_line(line))
    }
}
