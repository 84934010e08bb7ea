//! The fixes that depend on where a credential is written down, and those for a kubeconfig.

use kubecred_aks::AKS_SERVER;
use kubecred_rancher::Address;

use super::check::Fix;
use super::exec_rules;
use crate::formats::shell::{command, note};
use crate::kubeconfig::{KubeContext, Stanza};

pub(super) trait Remedies {
    fn add_a_credential(&self) -> Fix;
    /// In place of a service account's token.
    fn use_a_rancher_key(&self, proxy_address: &str) -> Fix;
    fn ask_for_the_aks_audience(&self) -> Fix;
    fn renew_the_rancher_key(&self, server: &str) -> Fix;
}

impl KubeContext {
    /// `kubecred convert` for this context. With several files, only `KUBECONFIG` names them all.
    pub(super) fn convert_command(&self, flags: &[&str]) -> String {
        let file = format!("--kubeconfig={}", self.file.display());
        let is_one_file = self.file == self.user.file && self.file == self.cluster.file;
        let context = format!("--context={}", self.name);
        let words = ["kubecred", "convert", &context].into_iter();
        command(
            words
                .chain(is_one_file.then_some(file.as_str()))
                .chain(flags.iter().copied()),
        )
    }

    /// Gives the user's plugin other arguments. `change` says how, for where they cannot be shown.
    pub(super) fn set_args(&self, stanza: &Stanza, change: &str) -> Fix {
        if crate::platforms::secrets::masked_args(stanza, |_| false) != stanza.expose_args() {
            let (name, file) = (&self.user.name, self.user.file.display());
            return vec![note(format!(
                "in {file}, in the args of the user {name}: {change}"
            ))];
        }
        vec![self.user.set_args_command(&stanza.expose_args())]
    }

    /// Replaces whatever credential the user has with a Rancher key from kubecred's store.
    fn use_the_key_store(&self, address: &str) -> Fix {
        let server =
            (address.parse::<Address>()).map_or(address.to_owned(), |it| it.server.to_string());
        let args = ["rancher", "--server", &server];
        let mut fix = vec![
            note(format!(
                "make a key at {server}/dashboard/account/create-key, then:"
            )),
            command(["kubecred", "rancher", "login", "--server", &server]),
        ];
        fix.extend(self.user.use_kubecred_commands(&args));
        fix
    }
}

impl Remedies for KubeContext {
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
        let Some(mut stanza) = self.user.exec.as_ref().map(|exec| exec.stanza.clone()) else {
            return vec![command(["kubecred", "aks", "--token-only"])];
        };
        // It puts `spn:` before the audience.
        stanza.args.retain(|arg| arg.expose() != "--legacy");
        exec_rules::with_flag(self, &stanza, "--server-id", AKS_SERVER)
    }

    fn renew_the_rancher_key(&self, server: &str) -> Fix {
        if self.user.token.is_some() {
            return self.use_the_key_store(server);
        }
        vec![note(format!(
            "make a key at {server}/dashboard/account/create-key, and put it where the refused \
             one came from; `kubecred rancher login` stores one"
        ))]
    }
}
