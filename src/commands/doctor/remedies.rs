//! The fixes that depend on where a credential is written down, and those for a kubeconfig.

use kubecred_aks::AKS_SERVER;
use kubecred_rancher::Address;

use super::check::{Fix, command, note};
use super::exec_rules;
use super::route::{Route, exec_args};
use crate::formats::exec_credential::ApiVersion;
use crate::kubeconfig::Stanza;

pub(super) trait Remedies {
    fn add_a_credential(&self) -> Fix;
    /// In place of a service account's token.
    fn use_a_rancher_key(&self, proxy_address: &str) -> Fix;
    fn ask_for_the_aks_audience(&self) -> Fix;
    fn renew_the_rancher_key(&self, server: &str) -> Fix;
}

impl Route {
    /// Replaces whatever credential the user has with a Rancher key from kubecred's store.
    fn use_the_key_store(&self, address: &str) -> Fix {
        let server =
            (address.parse::<Address>()).map_or(address.to_owned(), |it| it.server.to_string());

        let flags = [
            "--exec-command=kubecred".to_owned(),
            format!("--exec-api-version={}", ApiVersion::V1Beta1.full_name()),
        ];
        let args = ["rancher", "--server", &server];
        let mut fix = vec![
            note(format!(
                "make a key at {server}/dashboard/account/create-key, then:"
            )),
            command(["kubecred", "rancher", "login", "--server", &server]),
        ];
        fix.extend(self.unset_static_credentials());
        fix.push(
            self.user
                .set("credentials", flags.into_iter().chain(exec_args(&args))),
        );
        fix
    }
}

impl Remedies for Route {
    fn add_a_credential(&self) -> Fix {
        vec![note(format!(
            "get the kubeconfig again, or give the user {:?} an exec stanza, a token or a client \
             certificate",
            self.user.name
        ))]
    }

    fn use_a_rancher_key(&self, proxy_address: &str) -> Fix {
        self.use_the_key_store(proxy_address)
    }

    fn ask_for_the_aks_audience(&self) -> Fix {
        let Some(mut stanza) = self.exec().map(Stanza::of) else {
            return vec![command(["kubecred", "aks", "--token-only"])];
        };
        // It puts `spn:` before the audience.
        stanza.args.retain(|arg| arg != "--legacy");
        exec_rules::with_flag(self, &stanza, "--server-id", AKS_SERVER)
    }

    fn renew_the_rancher_key(&self, server: &str) -> Fix {
        if self.user.text("token").is_some() {
            return self.use_the_key_store(server);
        }
        vec![note(format!(
            "make a key at {server}/dashboard/account/create-key, and put it where the refused \
             one came from; `kubecred rancher login` stores one"
        ))]
    }
}
