use std::fmt;
use std::path::Path;
use std::time::Duration;

use crate::cache::Cache;
use crate::http::Trust;
use crate::time::deadline::timed_out;
use crate::{Clock, Deadline, Env, Memo, Prompt, Result, Secret, Timestamp};

/// Everything that a provider may use outside the process.
///
/// Files, HTTP, child processes, prompts and the cache are methods on it, each in its own module.
#[derive(Clone)]
pub struct Context<'a> {
    pub env: &'a Env,
    pub clock: &'a dyn Clock,
    pub deadline: Deadline,
    /// Whether a valid credential is served if this work fails.
    pub has_a_fallback: bool,
    /// Whether an earlier call has just used up its retries, so that this one should make none.
    pub is_in_an_outage: &'a dyn Fn() -> bool,
    pub prompt: Prompt,
    pub cache: Cache<'a>,
    pub memo: Option<&'a Memo>,
    /// Where sign-ins and stored keys live. `None` if there is no home directory.
    pub data_dir: Option<&'a Path>,
    /// The cluster's address, if the client told it (`provideClusterInfo`).
    pub cluster_address: Option<&'a str>,
    /// How the client connects to that address, and to no other.
    pub cluster_connection: Option<&'a ClusterConnection>,
    /// What the user types to run kubecred, for the commands that hints name.
    pub program: &'a str,
    /// The command that repeats this run in a terminal, without any secret.
    pub rerun_command: &'a dyn Fn() -> Vec<String>,
    /// Whether what [`Self::pause`] waits for is no longer needed.
    pub stop_waiting: &'a dyn Fn() -> bool,
    /// Shows what a long job is doing, how many of its items are done, and how many it has.
    pub progress: &'a dyn Fn(&str, usize, usize),
    /// Where the lines of `--verbose` go.
    pub log: Option<&'a dyn Fn(fmt::Arguments<'_>)>,
}

/// The connection settings of a kubeconfig's cluster.
#[derive(Clone, Debug, Default)]
pub struct ClusterConnection {
    pub authority: Option<Trust>,
    /// `insecure-skip-tls-verify`.
    pub is_insecure: bool,
    pub tls_server_name: Option<String>,
    /// It may hold a password.
    pub proxy_url: Option<Secret>,
}

impl<'a> Context<'a> {
    /// A context with no cache, no prompts and no log.
    pub fn new(env: &'a Env) -> Self {
        Self {
            env,
            clock: env.clock(),
            deadline: Deadline::new(None),
            has_a_fallback: false,
            is_in_an_outage: &|| false,
            prompt: Prompt::Never,
            cache: Cache::default(),
            memo: None,
            data_dir: None,
            cluster_address: None,
            cluster_connection: None,
            program: "kubecred",
            rerun_command: &Vec::new,
            stop_waiting: &|| false,
            progress: &|_, _, _| (),
            log: None,
        }
    }

    /// This context, with a deadline no further off than `limit`.
    pub fn within(&self, limit: Duration) -> Self {
        Self {
            deadline: self.deadline.at_most(limit),
            ..self.clone()
        }
    }

    /// This context for the next step of a long job, which gets the default timeout anew.
    pub fn next_step(&self) -> Self {
        Self {
            deadline: self.deadline.restarted(),
            ..self.clone()
        }
    }

    /// Runs `wait` with the longer timeout that applies while waiting for a person.
    pub fn awaiting_a_person<T>(&self, wait: impl FnOnce(&Self) -> T) -> T {
        self.deadline.for_a_person(|deadline| {
            wait(&Self {
                deadline: deadline.clone(),
                ..self.clone()
            })
        })
    }

    /// Sleeps between two polls, or fails if time runs out first or the wait is called off.
    pub fn pause(&self, span: Duration, awaited: &str) -> Result<()> {
        if (self.stop_waiting)() {
            return Err(timed_out(awaited));
        }
        self.deadline.pause(span, awaited)
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Logs a step if `--verbose` was given.
    pub fn note(&self, line: fmt::Arguments<'_>) {
        if let Some(log) = self.log {
            log(line);
        }
    }
}
