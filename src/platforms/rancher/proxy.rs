//! Rancher's proxy, which knows only Rancher's own keys.

use kubecred_core::http::header::HeaderMap;
use kubecred_core::sha256_hex;
use kubecred_rancher::Address;

use super::proxy_address;
use super::token::RancherKey;
use super::users::variable_for;
use crate::formats::shell::{command, note};
use crate::kubeconfig::Credential;
use crate::platforms::finding::{Finding, Fix, Id, Severity};
use crate::platforms::refusal::Origin;
use crate::platforms::{Proxy, bearer};

pub(super) struct RancherProxy;

impl Proxy for RancherProxy {
    fn name(&self) -> &'static str {
        "Rancher"
    }

    fn bypass(&self) -> &'static str {
        "an Authorized Cluster Endpoint"
    }

    fn serves(&self, server: &str) -> bool {
        proxy_address(server).is_some()
    }

    fn verdict(&self, headers: &HeaderMap) -> Option<bool> {
        headers
            .get("x-api-cattle-auth")
            .map(|value| value == "true")
    }

    fn explain_refusal(&self, server: &str, credential: &Credential, origin: &Origin) -> Finding {
        if let Some(RancherKey { name }) = credential.token.as_ref().and_then(RancherKey::read) {
            let message = format!(
                "Rancher refused the key {name}: it has expired, was revoked, or is scoped to \
                 another cluster"
            );
            return Finding::error(Id::RancherTokenDead, message, renew_the_key(server, origin));
        }
        let (id, message) = match service_account(credential) {
            Some(name) => (
                Id::RancherProxyToken,
                format!("Rancher's proxy knows only Rancher keys, and refused the token of {name}"),
            ),
            None => (
                Id::TokenRejected,
                format!(
                    "the server refused {}: Rancher's proxy knows only Rancher keys",
                    credential.kinds()
                ),
            ),
        };
        Finding::error(id, message, use_a_key(server, origin))
    }

    fn predict_refusal(
        &self,
        server: &str,
        credential: &Credential,
        origin: &Origin,
    ) -> Option<Finding> {
        let message = format!(
            "Rancher's proxy refuses the token of {}, unless JWT Authentication is on for this cluster",
            service_account(credential)?
        );
        Some(Finding::new(
            Severity::Warning,
            Id::RancherProxyToken,
            message,
            use_a_key(server, origin),
        ))
    }
}

fn service_account(credential: &Credential) -> Option<String> {
    let token = bearer::read(credential.token.as_ref()?);
    token.service_account().map(str::to_owned)
}

/// Rancher's own address, from that of a cluster behind it.
fn rancher_of(address: &str) -> String {
    (address.parse::<Address>()).map_or(address.to_owned(), |it| it.server.to_string())
}

fn make_a_key(address: &str, then: &str) -> String {
    note(format!(
        "make a key at {}/dashboard/account/create-key, {then}",
        rancher_of(address)
    ))
}

/// Replaces whatever credential there is with a Rancher key.
fn use_a_key(address: &str, origin: &Origin) -> Fix {
    let server = rancher_of(address);
    match origin {
        Origin::Kubeconfig { context, .. } if !context.user.impersonation.is_empty() => {
            let then = "and give it to a copy of this user that keeps its `as` settings";
            vec![make_a_key(address, then)]
        }
        // The old credential may still be good for another cluster, and a stored key for others.
        Origin::Kubeconfig { context, program } => {
            let word = context
                .name
                .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            let name = format!("{word:.30}-{:.6}", sha256_hex(address.as_bytes()));
            let name = name.trim_start_matches('-');
            let args = ["rancher", "--server", address, "--key", name];
            let login = [(*program).to_owned(), "login".to_owned()];
            let mut fix = vec![
                make_a_key(address, "for the last command"),
                note(
                    "the context gets a new user, who signs in as that key's owner; the old user stays",
                ),
            ];
            fix.extend(context.new_user_commands(name, program, &args));
            fix.push(command(login.into_iter().chain(context.flags())));
            fix
        }
        Origin::ArgoSecret(config_for) => {
            let variable = variable_for(&server);
            let notes = vec![
                note(
                    "Turn on JWT Authentication for this cluster in Rancher (2.9 and later). Or give the application",
                ),
                note(format!(
                    "controller and the server kubecred, a Rancher key in {variable}, and this under stringData."
                )),
                note("Argo CD then acts as that key's owner. Keep a copy of the old Secret."),
            ];
            [
                notes,
                config_for(&["rancher", "--server", address, "--token-env", &variable]),
            ]
            .concat()
        }
    }
}

fn renew_the_key(address: &str, origin: &Origin) -> Fix {
    let then = match origin {
        Origin::Kubeconfig { context, .. } if context.user.token.is_some() => {
            return use_a_key(address, origin);
        }
        Origin::Kubeconfig { .. } => {
            "and put it where the refused one came from; `kubecred login` replaces a stored one"
        }
        Origin::ArgoSecret(_) => "and put it in bearerToken",
    };
    vec![make_a_key(address, then)]
}
