//! A role session that took an MFA code.

use kubecred_core::cache::Summary;
use kubecred_core::{Context, Error, LoginMethod, Result, SignIn, SignedOut, State};

use super::Inspected;
use crate::PROVIDER;
use crate::identity::AwsIdentity;

pub(crate) struct Mfa {
    pub(crate) id: String,
    pub(crate) identity: AwsIdentity,
    pub(crate) state: State,
    /// The sign-in whose credentials assume the role, if there is one.
    pub(crate) source: Option<Inspected>,
}

impl SignIn for Mfa {
    fn id(&self) -> String {
        self.id.clone()
    }

    fn account(&self) -> Option<String> {
        Some(self.identity.mfa_roles().last()?.arn.clone())
    }

    fn state(&self) -> State {
        self.state
    }

    /// The AWS CLI keeps its role sessions apart, and asks for a code of its own.
    fn is_shared(&self) -> bool {
        false
    }

    fn login(&self, cx: &Context, method: LoginMethod) -> Result<Option<String>> {
        if cx.cache.store.is_none() {
            return Err(Error::unusable(
                "a session that takes an MFA code is kept in the cache, which is off",
                "remove --no-cache from the stanza, or type a code on every call",
            ));
        }
        self.identity.renew_mfa_session(cx, method)?;
        Ok(self.account())
    }

    fn logout(&self, cx: &Context) -> Result<SignedOut> {
        Ok(match &self.source {
            Some(source) => source.logout(cx)?,
            None if self.identity.mfa_state(cx)? == State::SignInNeeded => SignedOut::Already,
            None => SignedOut::Removed {
                not_revoked: Some(
                    "AWS cannot end one role session, so a copy would work until it expires".into(),
                ),
                secrets: Vec::new(),
            },
        })
    }

    fn owns(&self, entry: &Summary) -> bool {
        let account = entry.owner.as_ref().map(|owner| &owner.account);
        entry.provider == PROVIDER && account == Some(&self.id)
            || self.source.as_ref().is_some_and(|it| it.owns(entry))
    }
}
