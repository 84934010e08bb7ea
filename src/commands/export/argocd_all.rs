//! `export argocd --all`: a Secret for each cluster, and each key that they share once.

use std::collections::{BTreeMap, HashMap};
use std::process::ExitCode;

use kubecred_core::{Context, Error, Memo, Result};

use super::Subject;
use super::argocd::{self, Options, Secrets, TokenSource};
use crate::formats::output::{self, Failures};
use crate::kubeconfig::{Kind, KubeContext, Kubeconfig};
use crate::platforms::pod::PodSecret;

#[derive(Default)]
struct Fleet<'a> {
    documents: Vec<String>,
    /// The context that was exported for each address.
    servers: HashMap<&'a str, &'a KubeContext>,
    /// By the Secret's name, with the first context that needs it.
    keys: BTreeMap<String, (&'a str, PodSecret)>,
    /// For each file or variable in the pods: who gets its token, and the first context that sends it.
    recipients: HashMap<String, (String, &'a str)>,
}

/// A context that cannot be exported gets its error, and the others are still printed.
pub(super) fn run(cx: &Context, config: &Kubeconfig, options: &Options) -> Result<ExitCode> {
    let memo = Memo::default();
    let cx = &Context {
        memo: Some(&memo),
        ..cx.clone()
    };
    let (contexts, clusters) = (config.contexts(), config.clusters_by_user());
    if contexts.is_empty() {
        let hint = "name another with --kubeconfig or KUBECONFIG";
        return Err(Error::unusable("the kubeconfig has no context", hint));
    }
    let (mut fleet, mut failures) = (Fleet::default(), Failures::default());
    let mut hidden = config.hidden()?;
    for context in &contexts {
        let left_out = |error: Error| error.about(&format!("left out {}", context.name));
        let mut is_whole = true;
        for entry in hidden.remove(&context.name).unwrap_or_default() {
            if entry.is_a_collision {
                // With another file's user or cluster, it would be another identity.
                is_whole &= entry.kind == Kind::Context;
                failures.note::<()>(Err(left_out(Error::unusable(
                    entry.to_string(),
                    entry.hint(),
                ))));
            }
        }
        if is_whole {
            let added = Subject::of(cx, context, &clusters)
                .and_then(|subject| fleet.add(cx, context, &subject, options));
            failures.note(added.map_err(left_out));
        }
    }
    let keys = (fleet.keys.values()).map(|(_, key)| argocd::key_secret(key, options));
    fleet.documents.extend(keys);
    output::print(&fleet.documents.join("---\n"))?;
    Ok(failures.exit_code())
}

impl<'a> Fleet<'a> {
    fn add(
        &mut self,
        cx: &Context,
        context: &'a KubeContext,
        subject: &Subject<'a>,
        options: &Options,
    ) -> Result<()> {
        // Argo CD knows a cluster by its address, and would use either of two Secrets for it.
        let server = subject.server.trim_end_matches('/');
        if let Some(first) = self.servers.get(server) {
            return skip(context, first);
        }
        let Secrets {
            cluster,
            key,
            source,
        } = argocd::secrets(cx, subject, options)?;
        if let Some(source) = source {
            self.claim(source, &context.name)?;
        }
        if let Some(key) = key {
            let value = key.value.clone();
            let (first, shared) = self
                .keys
                .entry(key.name.clone())
                .or_insert((&context.name, key));
            if shared.value.expose() != value.expose() {
                return Err(Error::unusable(
                    format!(
                        "its key differs from that of {first}, and the pods read both from {}",
                        shared.key
                    ),
                    "give the pods one key for all clusters of that server, or export this context \
                     alone with --token-file",
                ));
            }
        }
        self.servers.insert(server, context);
        self.documents.push(cluster);
        Ok(())
    }

    /// One server must never be sent the key of another.
    fn claim(
        &mut self,
        TokenSource { place, recipient }: TokenSource,
        name: &'a str,
    ) -> Result<()> {
        let (owner, first) =
            (self.recipients.entry(place.clone())).or_insert_with(|| (recipient.clone(), name));
        if *owner == recipient {
            return Ok(());
        }
        Err(Error::unusable(
            format!("the token in {place} is for {first}, and must not go to {recipient} too"),
            "export this context alone, with a --token-file of its own",
        ))
    }
}

fn skip(context: &KubeContext, first: &KubeContext) -> Result<()> {
    let (name, first_name) = (&context.name, &first.name);
    if context.user.expose_json() != first.user.expose_json() {
        return Err(Error::unusable(
            format!("{first_name} has the same server with another user, and was exported"),
            "if Argo CD should be this user, export this context alone, and drop the other's Secret",
        ));
    }
    output::remark(format_args!(
        "left out {name}: {first_name} has the same server and user"
    ));
    Ok(())
}
