//! A sign-in that a person asks for, and the command that asks for it.

use kubecred_core::{Context, Error, LoginMethod, Result};

use super::{Flow, SIGN_IN_NEEDED, User, person_for};
use crate::target::Target;
use crate::{AKS_CLIENT, Cloud, ServerId};

impl User {
    /// Signs in anew, and returns the account. A token call's lock and pause do not hold it back.
    pub(crate) fn login(&self, cx: &Context, method: LoginMethod) -> Result<String> {
        let has_a_browser = cx.has_a_browser() || cx.env.path("BROWSER").is_some();
        // The applications of self-managed clusters are registered for the device code alone.
        let flow = match (method, self.flow) {
            _ if !has_a_browser || self.target.is_legacy() => Flow::DeviceCode,
            (LoginMethod::DeviceCode, _) => Flow::DeviceCode,
            (LoginMethod::Auto, Flow::DeviceCode) => Flow::Browser(None),
            (LoginMethod::Auto, browser) => browser,
        };
        let person = person_for(cx, flow, SIGN_IN_NEEDED)?;
        // Nobody should give a second factor for a sign-in that cannot be stored.
        cx.check_keychain()?;
        drop(cx.lock_file(&cx.data_path(&self.store.file)?)?);

        let tokens = cx.awaiting_a_person(|cx| self.prompt(cx, flow, person.as_ref()))?;
        let sign_in = self.sign_in_from(&tokens)?.ok_or_else(|| {
            Error::refused(
                "Entra gave no refresh token, so there is no sign-in to keep",
                "ask an administrator to allow offline_access for the application",
            )
        })?;
        self.remember(cx, &sign_in)?;
        Ok(sign_in.account)
    }

    /// The `kubecred aks login` that leads to this sign-in.
    pub(super) fn login_command(&self, cx: &Context) -> Vec<String> {
        let Target {
            authority,
            client_id,
            server,
            ..
        } = &self.target;
        // Other tools' arguments ignore these variables, but `aks login` would not.
        let is_default_authority = Cloud::Public
            .authority(None)
            .is_ok_and(|it| it == *authority)
            && [
                "AZURE_AUTHORITY_HOST",
                "ARM_ENVIRONMENT",
                "ARM_METADATA_HOSTNAME",
            ]
            .iter()
            .all(|name| cx.env.path(name).is_none());
        let is_own_client = !client_id.eq_ignore_ascii_case(AKS_CLIENT);
        // A stored sign-in that is refused was refused for this server, which may ask for more.
        let server_matters =
            *server != ServerId::default() && (is_own_client || self.sign_in.is_some());
        let flags = [
            ("--tenant-id", Some(self.target.tenant.as_str())),
            ("--login-hint", self.hint.as_deref()),
            ("--client-id", is_own_client.then_some(client_id.as_str())),
            ("--server-id", server_matters.then(|| server.resource())),
            (
                "--authority-host",
                (!is_default_authority).then(|| authority.as_str()),
            ),
            ("--kubelogin-cache-dir", self.group.as_deref()),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag, value?]));
        ([cx.program, "aks", "login"].into_iter())
            .chain(flags.flatten())
            .chain(self.target.is_legacy().then_some("--legacy"))
            .map(str::to_owned)
            .collect()
    }
}
