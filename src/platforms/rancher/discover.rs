//! `kubecred discover rancher`.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::discovery::{Filter, Listing};
use kubecred_core::{Context, Env, Result};
use kubecred_rancher::{Address, Place, Rancher, Source};

use super::native::COMMAND;
use crate::formats::pem::certificates_only;
use crate::platforms::discovery::{Access, Search, absolute, native_stanza};

/// Find the clusters of a Rancher server
#[derive(clap::Parser)]
#[command(
    name = "rancher",
    before_help = "Example: kubecred discover rancher --server rancher.example.com --write"
)]
pub(super) struct Args {
    /// The Rancher server [default: RANCHER_URL]
    #[arg(long, value_name = "URL")]
    server: Option<Address>,

    /// The server's private CA, in PEM [default: RANCHER_CA_CERTS, or the one stored with the key]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,

    /// Read the API key from this file
    #[arg(long, value_name = "FILE", group = "source")]
    token_file: Option<PathBuf>,

    /// Read the API key from this variable [default: RANCHER_TOKEN_KEY]
    #[arg(long, value_name = "NAME", group = "source")]
    token_env: Option<String>,

    /// Use this stored key
    #[arg(long, value_name = "NAME", group = "source")]
    key: Option<String>,

    /// Also add a context, CLUSTER-direct, for each Authorized Cluster Endpoint
    #[arg(long)]
    endpoints: bool,
}

impl Search for Args {
    fn list(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>> {
        let source = (self.token_file.clone().map(Source::File))
            .or(self.token_env.clone().map(Source::Variable))
            .or(self.key.clone().map(Source::Stored));
        let search = kubecred_rancher::Search {
            request: Rancher {
                place: Place {
                    address: self.server.clone(),
                    cluster: None,
                    ca_file: self.ca_file.clone(),
                },
                source: source.unwrap_or(Source::Unnamed),
            },
            with_endpoints: self.endpoints,
        };
        Ok(search
            .run(cx, filter)?
            .map(|it| Ok(self.access(cx.env, it))))
    }
}

impl Args {
    fn access(&self, env: &Env, found: kubecred_rancher::Access) -> Access {
        let (flag, key) = match &found.source {
            Source::File(path) => ("--token-file", Some(absolute(env, path))),
            Source::Variable(name) => ("--token-env", Some(name.clone())),
            Source::Stored(name) => ("--key", Some(name.clone())),
            Source::Unnamed | Source::Password(_) | Source::RancherCli(_) => ("", None),
        };
        // Behind the proxy, the client tells the plugin Rancher's CA.
        let ca_file = self.ca_file.as_ref().filter(|_| found.cluster.is_some());
        let ca_file = ca_file.map(|path| absolute(env, path));
        let server = found.server.to_string();
        let flags = [
            ("--server", Some(server.as_str())),
            ("--cluster", found.cluster.as_deref()),
            (flag, key.as_deref()),
            ("--ca-file", ca_file.as_deref()),
        ];
        Access {
            stanza: native_stanza(env, COMMAND.name, &flags, &[]),
            server: found.address,
            // A CA file may hold a private key too.
            authority_data: (found.authority).map(|pem| STANDARD.encode(certificates_only(&pem))),
            caveat: (found.cluster).map(|_| "each need a key for their own cluster; `kubecred login --context NAME` makes it"),
            needs_cluster_info: true,
            identity: found.user,
        }
    }
}
