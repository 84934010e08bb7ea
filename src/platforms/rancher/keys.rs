//! `kubecred rancher login | logout | list`.

use chrono::SubsecRound;
use kubecred_core::text::one_line;
use kubecred_core::{Context, Env, Result, Timestamp};
use kubecred_rancher::{Login, Logout, Revocation, StoredKey, stored_keys};
use serde::Serialize;

use crate::formats::output::{self, Format};
use crate::platforms::OwnCommand;
use crate::platforms::rerun::rerun_command;
use crate::platforms::token_flags::Waits;
use crate::storage::places;

pub(crate) struct RancherKeys {
    pub(crate) action: Action,
    pub(crate) waits: Waits,
}

pub(crate) enum Action {
    Login(Box<Login>),
    Logout(Logout),
    List(Format),
}

impl OwnCommand for RancherKeys {
    fn run(&self, env: &Env, args: &[String]) -> Result<()> {
        let data_dir = places::data(env);
        let cx = Context {
            rerun_command: &|| rerun_command(args),
            ..self.waits.context(env, data_dir.as_deref())
        };
        let line = match &self.action {
            Action::List(format) => return list(&cx, *format),
            Action::Login(login) => {
                let (key, remarks) = login.run(&cx)?;
                for remark in remarks {
                    output::remark(format_args!("{}", one_line(&remark)));
                }
                let whose = key.user.as_ref().map(|user| format!(", as {user}"));
                let row = Row::of(key, cx.now());
                format!(
                    "stored the key {} for {}{} (time left: {})",
                    row.name,
                    row.server,
                    whose.unwrap_or_default(),
                    row.time_left()
                )
            }
            Action::Logout(logout) => {
                let (StoredKey { name, server, .. }, revocation) = logout.run(&cx)?;
                match revocation {
                    Revocation::Revoked => {
                        format!("revoked and forgot the key {name} for {server}")
                    }
                    Revocation::LeftAlone => {
                        format!("forgot the key {name} for {server}; it was not revoked")
                    }
                    Revocation::Refused => format!(
                        "forgot the key {name}, but could not revoke it; if it is still listed at \
                         {server}/dashboard/account, delete it there"
                    ),
                }
            }
        };
        output::print(&format!("{}\n", one_line(&line)))
    }
}

#[derive(Serialize)]
struct Row {
    server: String,
    name: String,
    user: Option<String>,
    cluster: Option<String>,
    expires_at: Option<Timestamp>,
    seconds_left: Option<i64>,
}

impl Row {
    fn of(key: StoredKey, now: Timestamp) -> Self {
        Self {
            server: key.server.to_string(),
            name: key.name,
            user: key.user,
            cluster: key.scope,
            expires_at: key.expires_at.map(|end| end.trunc_subsecs(0)),
            seconds_left: key.expires_at.map(|end| (end - now).num_seconds().max(0)),
        }
    }

    fn time_left(&self) -> String {
        match self.seconds_left {
            None => "unknown".to_owned(),
            Some(0) => "expired".to_owned(),
            Some(seconds) => output::span(seconds),
        }
    }
}

fn list(cx: &Context, format: Format) -> Result<()> {
    #[derive(Serialize)]
    struct Report {
        keys: Vec<Row>,
    }

    let keys: Vec<_> = stored_keys(cx)?
        .iter()
        .map(|key| Row::of(key.clone(), cx.now()))
        .collect();
    match format {
        Format::Json => output::print_json(&Report { keys }),
        Format::Text if keys.is_empty() => output::print("no key is stored\n"),
        Format::Text => {
            let heading = ["SERVER", "KEY", "LEFT", "USER", "CLUSTER"].map(str::to_owned);
            let rows = keys.into_iter().map(|row| {
                let left = row.time_left();
                [
                    row.server,
                    row.name,
                    left,
                    row.user.unwrap_or("unknown".into()),
                    row.cluster.unwrap_or("any".into()),
                ]
            });
            output::print(&output::table([heading].into_iter().chain(rows)))
        }
    }
}
