//! `kubecred export`: working configuration for a context, converted or not.

mod argocd;
mod argocd_all;
mod consul;
mod label;
mod redact;
mod resource_address;
mod terraform;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use kubecred_core::{Context, Error, Result};

use crate::formats::output;
use crate::kubeconfig::{self, Cluster, KubeContext, Kubeconfig, User};
use crate::platforms::Plugin;
use crate::platforms::secrets;
use crate::platforms::takeover::{Replaced, Takeover};

#[derive(clap::Args)]
pub(crate) struct Export {
    #[command(subcommand)]
    format: Format,

    /// The kubeconfig to read [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", global = true)]
    kubeconfig: Option<PathBuf>,

    /// The context to export [default: the current one]
    #[arg(long, value_name = "NAME", global = true)]
    context: Option<String>,
}

#[derive(clap::Subcommand)]
enum Format {
    /// Print matching kubernetes and helm provider blocks
    #[command(before_help = "Example: kubecred export terraform --context prod > providers.tf")]
    Terraform(terraform::Options),
    /// Print a declarative cluster Secret, or one for every context
    #[command(before_help = "Example: kubecred export argocd --context prod --pod-identity")]
    Argocd(argocd::Options),
    /// Print the reviewer's account and the auth method's settings for a client cluster
    #[command(before_help = "Example: kubecred export consul --context edge")]
    Consul(consul::Options),
}

/// A context's cluster and user.
struct Subject<'a> {
    name: &'a str,
    server: &'a str,
    authority: Option<String>,
    cluster: &'a Cluster,
    user: &'a User,
    /// Every cluster that the user is used with.
    clusters: &'a [&'a Cluster],
}

impl Export {
    pub(crate) fn run(&self, cx: &Context) -> Result<ExitCode> {
        let config = Kubeconfig::load(cx, &kubeconfig::paths(cx.env, self.kubeconfig.as_deref()))?;
        if let Format::Argocd(options) = &self.format
            && options.all
        {
            // clap does not see a conflict with a flag that stands before the command's word.
            if self.context.is_some() {
                return Err(Error::usage(
                    "--all cannot be used with --context",
                    "give one of them",
                ));
            }
            return argocd_all::run(cx, &config, options);
        }
        let (context, clusters) = (
            config.context(self.context.as_deref())?,
            config.clusters_by_user(),
        );
        let hidden = config.hidden()?.remove(&context.name).unwrap_or_default();
        for entry in hidden.iter().filter(|it| it.is_a_collision) {
            output::remark(format_args!("{entry}; the first is exported"));
        }
        let subject = Subject::of(cx, &context, &clusters)?;
        output::print(&match &self.format {
            Format::Terraform(options) => terraform::render(cx, &subject, options)?,
            Format::Argocd(options) => argocd::render(cx, &subject, options)?,
            Format::Consul(options) => consul::render(&subject, options)?,
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

impl<'a> Subject<'a> {
    fn of(
        cx: &Context,
        context: &'a KubeContext,
        clusters_by_user: &'a HashMap<&str, Vec<&'a Cluster>>,
    ) -> Result<Self> {
        let name = &context.name;
        let no_cluster = || {
            Error::unusable(
                format!("the context {name:?} has no cluster with a server"),
                "choose another with --context",
            )
        };
        Ok(Self {
            name,
            server: context.cluster.server.as_deref().ok_or_else(no_cluster)?,
            authority: context.cluster.certificates(cx)?,
            cluster: &context.cluster,
            user: &context.user,
            clusters: (clusters_by_user.get(&*context.user.name)).map_or(&[], Vec::as_slice),
        })
    }

    /// The user's stanza for kubecred, made to work where the client says nothing of the cluster.
    fn plugin(&self, cx: &Context) -> Result<Plugin> {
        let refuse = |why: &str, hint| {
            Error::unusable(
                format!("the user of {:?} cannot be exported: {why}", self.name),
                hint,
            )
        };
        if let Some(impersonation) = self.user.impersonation.first() {
            return Err(refuse(
                &format!(
                    "it acts as someone else through `{}`, which Terraform's providers and Argo \
                     CD's Secrets cannot do; they would get all of the user's own rights",
                    impersonation.key
                ),
                "export a context whose user has only the rights that are meant",
            ));
        }
        if self.cluster.server_login.is_some() {
            return Err(refuse(
                "the server's address has a user name in it, which kubectl sends in place of the \
                 user's credential",
                "remove the part before the @ from the cluster's server",
            ));
        }
        let Takeover {
            mut plugin,
            replaces,
        } = Takeover::of(cx, self.user, self.clusters).map_err(|why| {
            refuse(
                &why,
                "choose a context whose user `kubecred convert` can convert",
            )
        })?;
        // A token that is replaced as it is used cannot be passed on in the stanza.
        if matches!(replaces, Replaced::Token { .. }) && plugin.platform.token_return().is_some() {
            output::remark(format_args!(
                "{replaces} is not exported; `kubecred convert` moves it to the store on this \
                 computer"
            ));
        }
        if !self.server.to_ascii_lowercase().starts_with("https://") {
            output::remark(format_args!(
                "the server's address is not https://, so clients will never run the plugin"
            ));
        }
        let provides_cluster_info = (self.user.exec.iter()).any(|exec| exec.provides_cluster_info);
        let authority = self.authority.as_deref();
        (plugin.platform).replace_cluster_info(
            cx,
            &mut plugin,
            self.server,
            authority,
            provides_cluster_info,
        );
        Ok(plugin)
    }

    /// Left out if it holds a password that was not asked for.
    fn proxy_url(&self, include_secrets: bool) -> Option<&str> {
        let url = self.cluster.proxy_url.as_ref()?.expose();
        if !secrets::looks_harmless(url, false) && !include_secrets {
            redact::note_left_out(&["proxy-url".to_owned()]);
            return None;
        }
        Some(url)
    }
}
