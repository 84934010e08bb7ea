//! A person's stored sign-in, as `login`, `status` and `logout` see it.

use std::path::Path;

use kubecred_core::cache::{Key, Summary};
use kubecred_core::{Context, Error, LoginMethod, Result, SignedOut, State};
use kubecred_oauth::{SignIn, SignInStore};

use super::{FOLDER, User};
use crate::target::Target;
use crate::{AKS_CLIENT, Cloud, Format, PROVIDER, ServerId};

/// An account's place in a store, whether or not it is signed in.
pub struct Account {
    /// Like `tenant/example.com`, and `tenant/example.com/ada@example.com` if it is not the default.
    pub id: String,
    pub tenant: String,
    /// Whether calls without `--login-hint` use it.
    pub is_default: bool,
    name: Option<String>,
    is_signed_in: bool,
    store: SignInStore,
    /// A store does not record its cloud or its client, so only a request can sign in again.
    user: Option<User>,
}

/// Everyone who is signed in on this computer.
pub fn accounts(cx: &Context) -> Result<Vec<Account>> {
    let mut accounts = Vec::new();
    for store in SignInStore::all_in(cx, FOLDER) {
        for it in store.all(cx)? {
            accounts.push(Account::new(
                cx,
                &store,
                &it.realm,
                Some(&it.account),
                Some(&it),
            )?);
        }
    }
    accounts.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(accounts)
}

pub(super) fn store_for(target: &Target, group: Option<&str>) -> SignInStore {
    // This file name is part of the stored format. Changing it would sign everyone out.
    let name = Key::of(PROVIDER, "sign-ins")
        .with("authority", target.authority.as_str())
        .with("tenant", target.tenant.as_str())
        .with("client", target.client_id.to_lowercase())
        .with_optional("legacy", target.is_legacy().then_some(""))
        .with_optional("group", group);
    let file = Path::new(FOLDER).join(format!("{}.json", name.describing("").id()));
    SignInStore { file }
}

/// `tenant/T` for managed AKS in the public cloud. Another store adds the start of its file's name.
fn id_of(store: &SignInStore, tenant: &str) -> String {
    let usual = || {
        let target = Target {
            authority: Cloud::Public.authority(None).ok()?,
            tenant: tenant.parse().ok()?,
            client_id: AKS_CLIENT.to_owned(),
            server: ServerId::default(),
            format: Format::Bearer,
        };
        Some(store_for(&target, None))
    };
    if usual().is_some_and(|usual| usual.file == store.file) {
        return format!("tenant/{tenant}");
    }
    let name = store.file.file_name().unwrap_or_default().to_string_lossy();
    format!("tenant/{tenant}+{name:.8}")
}

impl User {
    pub(super) fn account(&self, cx: &Context) -> Result<Account> {
        let (tenant, hint) = (self.target.tenant.as_str(), self.hint.as_deref());
        Account::new(cx, &self.store, tenant, hint, self.sign_in.as_ref())
    }
}

impl Account {
    fn new(
        cx: &Context,
        store: &SignInStore,
        tenant: &str,
        hint: Option<&str>,
        sign_in: Option<&SignIn>,
    ) -> Result<Self> {
        let default = store.default_account(cx)?;
        let is_default = hint.is_none()
            || (sign_in.zip(default.as_ref())).is_some_and(|(it, name)| it.is_called(name));
        let name = sign_in.map(|it| it.account.as_str()).or(hint);
        let mut id = cx.memoized(
            &format!("{PROVIDER} {tenant} {}", store.file.display()),
            || id_of(store, tenant),
        );
        if let Some(name) = name.filter(|_| !is_default) {
            id = format!("{id}/{}", name.to_lowercase());
        }
        Ok(Self {
            id,
            tenant: tenant.to_owned(),
            is_default,
            name: name.map(str::to_owned).or(default),
            is_signed_in: sign_in.is_some(),
            store: store.clone(),
            user: None,
        })
    }

    pub(super) fn for_user(self, user: User) -> Self {
        Self {
            user: Some(user),
            ..self
        }
    }

    fn is_called(&self, name: &str) -> bool {
        (self.name.as_ref()).is_some_and(|own| own.eq_ignore_ascii_case(name))
    }
}

impl kubecred_core::SignIn for Account {
    fn id(&self) -> String {
        self.id.clone()
    }

    fn account(&self) -> Option<String> {
        self.name.clone().filter(|_| self.is_signed_in)
    }

    /// Conditional Access can ask more of a sign-in for one server than for another.
    fn audience(&self) -> Option<String> {
        Some(self.user.as_ref()?.target.server.resource().to_owned())
    }

    /// Entra does not say how long a refresh token lasts.
    fn state(&self) -> State {
        if self.is_signed_in {
            State::Ready { until: None }
        } else {
            State::SignInNeeded
        }
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn login(&self, cx: &Context, method: LoginMethod) -> Result<Option<String>> {
        let user = self.user.as_ref().ok_or_else(|| {
            let message = format!("no context uses the sign-in {}", self.id);
            Error::usage(message, "run `kubecred aks login` with its flags")
        })?;
        user.login(cx, method).map(Some)
    }

    fn logout(&self, cx: &Context) -> Result<SignedOut> {
        if !self.is_signed_in {
            return Ok(SignedOut::Already);
        }
        let removed = self.store.remove(cx, |it| self.is_called(&it.account))?;
        if removed.is_empty() {
            return Ok(SignedOut::Already);
        }
        Ok(SignedOut::Removed {
            not_revoked: Some(
                "Entra cannot revoke a single sign-in; to end all of this account's, use \"Sign out \
                 everywhere\" on its security info page"
                    .to_owned(),
            ),
            secrets: removed.into_iter().map(|it| it.refresh_token).collect(),
        })
    }

    fn owns(&self, entry: &Summary) -> bool {
        let owner = entry.owner.as_ref().filter(|_| entry.provider == PROVIDER);
        owner.is_some_and(|it| it.realm == self.tenant && self.is_called(&it.account))
    }
}
