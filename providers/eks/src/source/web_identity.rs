//! A token from an OIDC provider, such as a pod's service account (IRSA).

use std::path::Path;

use kubecred_core::{Context, Error, Result, Secret, Timestamp, jwt};

use crate::Role;

pub(crate) struct WebIdentity {
    pub(crate) token: Secret,
    pub(crate) role: Role,
}

impl WebIdentity {
    pub(crate) fn read(cx: &Context, token_file: &str, role: Role) -> Result<Self> {
        let path = cx.env.expand_home(Path::new(token_file));
        let text = cx.read_text("the web identity token file", &path)?;
        if text.trim().is_empty() {
            return Err(Error::unusable(
                format!("the web identity token file {} is empty", path.display()),
                "check the step or the volume that writes it",
            ));
        }
        Ok(Self {
            token: text.trim().into(),
            role,
        })
    }

    /// A CI job's token expires in minutes, while the session that it was exchanged for lasts an
    /// hour.
    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        jwt::expiry(&self.token).is_some_and(|end| end <= now)
    }
}
