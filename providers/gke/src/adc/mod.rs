//! `--login adc`: Application Default Credentials, without gcloud.

mod credentials;
mod external;
mod file;
mod impersonation;
mod metadata;
mod search;
mod service_account;
mod user;

use std::fmt;

use kubecred_core::cache::{Fetched, Key};
use kubecred_core::{Basis, Context, Error, ErrorKind, Identity, Inspection, Result, State, Token};

pub(crate) use self::credentials::Credentials;
pub(crate) use self::file::CredentialsFile;
use self::impersonation::TokenRequest;
use self::metadata::Metadata;
pub(crate) use self::search::Found;
use crate::sign_in::Kind;
use crate::{Account, Dialect, Gke, Impersonation, Mode, PROVIDER, Pinned, token};

pub(crate) const IMPERSONATION_VARIABLE: &str = "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT";

pub(crate) struct Adc {
    found: Found,
    impersonation: Option<TokenRequest>,
}

/// The flag, or else the variable of Terraform's provider.
pub(crate) fn impersonation(
    cx: &Context,
    request: &Gke,
    dialect: Dialect,
) -> Result<Option<Impersonation>> {
    if request.impersonation.is_some() || dialect == Dialect::Go {
        return Ok(request.impersonation.clone());
    }
    let parsed = cx.env.get(IMPERSONATION_VARIABLE)?.map(str::parse);
    (parsed.transpose()).map_err(|error: Error| {
        (error.with_kind(ErrorKind::Unusable)).about(IMPERSONATION_VARIABLE)
    })
}

impl Adc {
    pub(crate) fn resolve(cx: &Context, request: &Gke, dialect: Dialect) -> Result<Self> {
        let account = request.account.as_ref();
        let found = if let Some(found) = Found::in_variables(cx, dialect)? {
            found
        } else if let Some(found) = Found::in_the_default_file(cx, dialect)? {
            found
        } else {
            Found::on_the_machine(Metadata::new(cx, account)?)
        };
        Self::new(cx, found, account, impersonation(cx, request, dialect)?)
    }

    pub(crate) fn new(
        cx: &Context,
        found: Found,
        account: Option<&Account>,
        impersonation: Option<Impersonation>,
    ) -> Result<Self> {
        let name = found.credentials.name();
        if let Some(account) = account.filter(|it| !it.is(name)) {
            let unnamed = name.map_or(", which does not say whose it is", |_| "");
            return Err(Error::unusable(
                format!("--account is {account}, but the default credentials are {found}{unnamed}"),
                "use --login gcloud, which can have several accounts, or leave --account out",
            ));
        }
        let impersonation = impersonation.map(|chain| TokenRequest::for_chain(cx, chain));
        Ok(Self {
            found,
            impersonation: impersonation.transpose()?,
        })
    }

    pub(crate) fn inspect(&self) -> Inspection {
        let credentials = &self.found.credentials;
        let basis = match self.found.sign_in() {
            Some(sign_in) => Basis::SignIn(Box::new(sign_in)),
            None if credentials.is_a_key() => Basis::Unattended(State::Ready { until: None }),
            None => Basis::Unattended(State::Unknown),
        };
        Inspection {
            identity: Some(self.to_string()),
            basis,
        }
    }

    pub(crate) fn pinned(&self) -> Pinned {
        let name = self.found.credentials.name();
        let request = Gke {
            account: name.and_then(|name| name.parse().ok()),
            impersonation: self.impersonation.as_ref().map(TokenRequest::chain),
            ..Gke::new(Mode::Adc(Dialect::Native))
        };
        Pinned {
            request,
            path_variables: self.found.path_variable().into_iter().collect(),
        }
    }

    /// The project that Google's libraries have API calls count against. An impersonated service
    /// account may not be allowed to use the caller's.
    pub(crate) fn quota_project(&self, cx: &Context) -> Result<Option<String>> {
        match cx.env.get("GOOGLE_CLOUD_QUOTA_PROJECT")? {
            Some(project) => Ok(Some(project.to_owned())),
            None if self.impersonation.is_some() => Ok(None),
            None => self.found.quota_project(),
        }
    }

    fn key(&self) -> Key {
        let credentials = &self.found.credentials;
        let key = self.found.add_to(Key::of(PROVIDER, "adc"));
        let key = (self.impersonation.iter()).fold(key, |key, it| it.add_to(key));
        let key = token::key(key, self, credentials.is_visible());
        match self.found.sign_in() {
            Some(_) => key.owned_by(Kind::DefaultCredentials.owner(credentials.name())),
            None => key,
        }
    }

    fn fetch(&self, cx: &Context) -> Result<Token> {
        let token = self.found.credentials.fetch(cx).map_err(|error| {
            match (error.kind(), self.found.sign_in()) {
                (ErrorKind::SignedOut, Some(sign_in)) => error.with_hint(sign_in.login_hint()),
                _ => error,
            }
        })?;
        match &self.impersonation {
            Some(impersonation) => impersonation.send(cx, &token.value),
            None => Ok(token),
        }
    }
}

impl Identity for Adc {
    fn token(&self, cx: &Context) -> Result<Token> {
        if let (Credentials::AccessToken(_), None) = (&self.found.credentials, &self.impersonation)
        {
            return self.fetch(cx);
        }
        let token = cx.cached_token(&self.key(), |cx| self.fetch(cx).map(Fetched::Store))?;
        Ok(token.with_safety_margin(cx.now()))
    }
}

impl fmt::Display for Adc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(impersonation) = &self.impersonation {
            write!(f, "{}, impersonated by ", impersonation.target())?;
        }
        self.found.fmt(f)
    }
}
