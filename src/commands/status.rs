//! `kubecred status`: which contexts are ready, from local files alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use chrono::SubsecRound;
use kubecred_core::{Context, Env, ErrorKind, Memo, Result, State, Timestamp};
use serde::Serialize;

use crate::formats::output::{self, Format};
use crate::formats::shell::command;
use crate::kubeconfig::program;
use crate::platforms::Platform;
use crate::platforms::sign_ins::{self, ContextStatus, Contexts, Need, NeededSignIn, Selection};
use crate::storage::places;

#[derive(clap::Args)]
pub(crate) struct Status {
    /// The kubeconfig to read [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Show only this context, and exit 5 if it needs a sign-in; may be repeated
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// The form of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Default, Serialize)]
struct Report {
    contexts: Vec<ContextRow>,
    sign_ins: Vec<SignInRow>,
}

#[derive(Serialize)]
struct ContextRow {
    name: String,
    provider: Option<&'static str>,
    identity: Option<String>,
    #[serde(flatten)]
    readiness: Readiness,
    sign_in: Option<String>,
    /// Why there is no identity to show.
    reason: Option<String>,
}

#[derive(Serialize)]
struct SignInRow {
    id: String,
    provider: &'static str,
    account: Option<String>,
    #[serde(flatten)]
    readiness: Readiness,
}

#[derive(Clone, Copy, Serialize)]
struct Readiness {
    state: StateName,
    expires_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum StateName {
    Ready,
    SignInNeeded,
    Unknown,
    Unmanaged,
    Error,
}

impl Status {
    pub(crate) fn run(&self, env: &Env) -> Result<ExitCode> {
        let (data_dir, memo) = (places::data(env), Memo::default());
        let cx = Context {
            data_dir: data_dir.as_deref(),
            memo: Some(&memo),
            ..Context::new(env)
        };
        let report = self.report(&cx)?;
        match self.output {
            Format::Json => output::print_json(&report)?,
            Format::Text => output::print(&(report.to_table(cx.now()) + &self.advice(&report)))?,
        }
        if !self.context.is_empty() && report.needs_a_sign_in() {
            return Ok(ErrorKind::NeedsPerson.exit_code().into());
        }
        Ok(ExitCode::SUCCESS)
    }

    fn report(&self, cx: &Context) -> Result<Report> {
        let selection = Selection::of(&self.context, true);
        let config = sign_ins::load(cx, self.kubeconfig.as_ref(), &selection)?;
        let contexts = Contexts::select(config.as_ref(), &selection)?;
        let mut sign_ins = BTreeMap::new();
        let mut add = |needed: &NeededSignIn| {
            sign_ins
                .entry(needed.id.clone())
                .or_insert_with(|| SignInRow::of(needed));
        };
        let mut rows = Vec::new();
        for context in &contexts.selected {
            let status = contexts.inspect(cx, context);
            if let Need::SignIn(needed) = &status.need {
                add(needed);
            }
            rows.push(ContextRow::of(status));
        }
        if self.context.is_empty() {
            for stored in sign_ins::stored(cx) {
                stored.map_or_else(
                    |error| output::remark(format_args!("{error}")),
                    |it| add(&it),
                );
            }
        }
        Ok(Report {
            contexts: rows,
            sign_ins: sign_ins.into_values().collect(),
        })
    }

    fn advice(&self, report: &Report) -> String {
        if !report.needs_a_sign_in() {
            return String::new();
        }
        let file = (self.kubeconfig.iter()).map(|path| format!("--kubeconfig={}", path.display()));
        let named = self.context.iter().map(|name| format!("--context={name}"));
        let all = self.context.is_empty().then(|| "--all".to_owned());
        let words = [program::own_name(), "login"].map(str::to_owned);
        let login = command(words.into_iter().chain(file).chain(named).chain(all));
        format!(
            "\nto sign in, run: {}\n",
            kubecred_core::text::one_line(&login)
        )
    }
}

impl From<State> for Readiness {
    fn from(state: State) -> Self {
        match state {
            State::Ready { until } => Self {
                state: StateName::Ready,
                expires_at: until.map(|it| it.trunc_subsecs(0)),
            },
            State::SignInNeeded => StateName::SignInNeeded.into(),
            State::Unknown => StateName::Unknown.into(),
        }
    }
}

impl From<StateName> for Readiness {
    fn from(state: StateName) -> Self {
        Self {
            state,
            expires_at: None,
        }
    }
}

impl ContextRow {
    fn of(
        ContextStatus {
            name,
            platform,
            identity,
            need,
        }: ContextStatus,
    ) -> Self {
        let (readiness, sign_in, reason) = match need {
            Need::Unmanaged(why) => (StateName::Unmanaged.into(), None, Some(why)),
            Need::Broken(error) => (StateName::Error.into(), None, Some(error.message())),
            Need::KeptBy(tool) => (
                StateName::Unknown.into(),
                None,
                Some(format!("{tool} keeps its own sign-in")),
            ),
            Need::Nobody(state) => (state.into(), None, None),
            Need::SignIn(needed) => (needed.sign_in.state().into(), Some(needed.id), None),
        };
        Self {
            name,
            provider: platform.map(Platform::name),
            identity,
            readiness,
            sign_in,
            reason,
        }
    }
}

impl SignInRow {
    fn of(needed: &NeededSignIn) -> Self {
        Self {
            id: needed.id.clone(),
            provider: needed.platform.name(),
            account: needed.sign_in.account(),
            readiness: needed.sign_in.state().into(),
        }
    }
}

impl Report {
    fn needs_a_sign_in(&self) -> bool {
        (self.contexts.iter()).any(|row| row.readiness.state == StateName::SignInNeeded)
    }

    /// Each sign-in is followed by its contexts, and those that need none come last.
    fn to_table(&self, now: Timestamp) -> String {
        let line = |name: String, readiness: Readiness, who: Option<&String>| {
            let left = readiness
                .expires_at
                .map(|end| output::span((end - now).num_seconds()));
            [
                name,
                output::name_of(readiness.state),
                left.unwrap_or_default(),
                who.cloned().unwrap_or_default(),
            ]
        };
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for row in &self.contexts {
            let who = row.identity.as_ref().or(row.reason.as_ref());
            let group = groups.entry(row.sign_in.as_ref()).or_default();
            group.push(line(format!("- {}", row.name), row.readiness, who));
        }
        let mut lines = Vec::new();
        for row in &self.sign_ins {
            lines.push(line(row.id.clone(), row.readiness, row.account.as_ref()));
            lines.extend(groups.remove(&Some(&row.id)).unwrap_or_default());
        }
        if let Some(others) = groups.remove(&None) {
            lines.push(["no sign-in", "", "", ""].map(str::to_owned));
            lines.extend(others);
        }
        if lines.is_empty() {
            return "there is no context, and nobody is signed in\n".to_owned();
        }
        let heading = ["SIGN-IN AND CONTEXTS", "STATE", "LEFT", "IDENTITY"].map(str::to_owned);
        output::table([heading].into_iter().chain(lines))
    }
}
