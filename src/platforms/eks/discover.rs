//! `kubecred discover eks`.

use kubecred_core::discovery::{Filter, Glob, Listing};
use kubecred_core::{Context, Env, Result};
use kubecred_eks::Signer;

use super::native::COMMAND;
use crate::platforms::discovery::{Access, Search, native_stanza};

/// Find Amazon EKS clusters
#[derive(clap::Parser)]
#[command(
    name = "eks",
    before_help = "Example: kubecred discover eks --sso-session corp --write"
)]
pub(super) struct Args {
    /// Search every account of this [sso-session] of the AWS config
    #[arg(long, value_name = "NAME", conflicts_with = "profile")]
    sso_session: Option<String>,

    /// Search this profile's account; may be repeated [default: the credentials that `kubecred eks` finds]
    #[arg(long, value_name = "NAME")]
    profile: Vec<String>,

    /// Only accounts with this id or name; may be repeated
    #[arg(long, value_name = "GLOB")]
    account: Vec<Glob>,

    /// The role to use in each account; may be repeated, and each role that matches gets a context
    #[arg(long, value_name = "GLOB", requires = "sso_session")]
    role_name: Vec<Glob>,

    /// Only these regions; may be repeated [default: all that are enabled]
    #[arg(long, value_name = "GLOB")]
    region: Vec<Glob>,
}

impl Search for Args {
    fn filter(&self) -> Filter {
        Filter {
            accounts: self.account.clone(),
            locations: self.region.clone(),
            ..Filter::default()
        }
    }

    fn list(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>> {
        let search = match &self.sso_session {
            Some(session) => kubecred_eks::Search::Portal {
                session: session.trim().to_owned(),
                roles: self.role_name.clone(),
            },
            None if self.profile.is_empty() => kubecred_eks::Search::Ambient,
            None => kubecred_eks::Search::Profiles(self.profile.clone()),
        };
        Ok(search.run(cx, filter)?.map(|it| Ok(access(cx.env, it))))
    }
}

fn access(env: &Env, found: kubecred_eks::Access) -> Access {
    let region = found.region.to_string();
    let mut flags = vec![
        ("--cluster-name", Some(found.signed_name.as_str())),
        ("--region", Some(&region)),
    ];
    let (identity, files): (_, &[_]) = match &found.signer {
        Signer::Role(role) => {
            flags.extend([
                ("--sso-session", Some(role.session.as_str())),
                ("--account-id", Some(&role.account)),
                ("--role-name", Some(&role.name)),
            ]);
            (role.name.as_str(), &["AWS_CONFIG_FILE"])
        }
        Signer::Profile(name) => {
            flags.push(("--profile", Some(name)));
            (name, &["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"])
        }
        Signer::Environment => ("environment", &[]),
    };
    Access {
        authority_data: Some(found.authority),
        caveat: matches!(found.signer, Signer::Environment).then_some(
            "sign with whichever AWS credentials are in the environment; --profile would tie them to one identity",
        ),
        stanza: native_stanza(env, COMMAND.name, &flags, files),
        needs_cluster_info: false,
        identity: identity.to_owned(),
        server: found.server,
    }
}
