//! What doctor can show of a credential.

use kubecred_core::Context;

use super::bearer::{self, Bearer};
use super::certificate::Facts;
use super::check::Check;
use crate::kubeconfig::Credential;

impl Credential {
    pub(super) fn bearer(&self) -> Option<Bearer> {
        self.token.as_ref().map(Bearer::of)
    }

    pub(super) fn certificate_facts(&self) -> Option<Facts> {
        Facts::of_first_in(&self.certificate.as_ref()?.chain)
    }

    /// Adds a step for what each part says.
    pub(super) fn describe(&self, cx: &Context, check: &mut Check) {
        if let Some(Facts {
            subject,
            issuer,
            ends_at,
            ..
        }) = self.certificate_facts()
        {
            let left = bearer::time_left(ends_at, cx.now());
            check.step(
                "certificate",
                format_args!("for {subject}, from {issuer}; {left}"),
            );
        }
        if let Some(bearer) = self.bearer() {
            check.step("token", bearer.describe(cx.now()));
        }
    }
}
