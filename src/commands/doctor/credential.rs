//! What doctor can show of a credential.

use kubecred_core::{Context, Timestamp};

use super::certificate::CertificateInfo;
use super::check::Check;
use crate::formats::output;
use crate::kubeconfig::Credential;
use crate::platforms::bearer::{self, Bearer};

impl Credential {
    pub(super) fn bearer(&self) -> Option<Box<dyn Bearer>> {
        self.token.as_ref().map(bearer::read)
    }

    pub(super) fn certificate_info(&self) -> Option<CertificateInfo> {
        CertificateInfo::of_first_in(&self.certificate.as_ref()?.chain)
    }

    /// Adds a step for what each part says.
    pub(super) fn describe(&self, cx: &Context, check: &mut Check) {
        let ends = [
            self.certificate_info().and_then(|it| it.expires_at),
            self.bearer().and_then(|it| it.expires_at()),
        ];
        // A plugin may name an earlier time, at which it only wants to be run again.
        check.expires_at = ends.into_iter().flatten().min().or(check.expires_at);
        if let Some(CertificateInfo {
            subject,
            issuer,
            expires_at,
            ..
        }) = self.certificate_info()
        {
            let left = time_left(expires_at, cx.now());
            check.step(
                "certificate",
                format_args!("for {subject}, from {issuer}; {left}"),
            );
        }
        if let Some(bearer) = self.bearer() {
            describe_token(cx, &*bearer, check);
        }
    }
}

pub(super) fn describe_token(cx: &Context, bearer: &dyn Bearer, check: &mut Check) {
    let left = time_left(bearer.expires_at(), cx.now());
    check.step("token", format_args!("{bearer}; {left}"));
}

pub(super) fn time_left(end: Option<Timestamp>, now: Timestamp) -> String {
    match end.map(|end| (end - now).num_seconds()) {
        None => "it names no end".to_owned(),
        Some(left @ 1..) => format!("{} left", output::span(left)),
        Some(left) => format!("it expired {} ago", output::span(-left)),
    }
}
