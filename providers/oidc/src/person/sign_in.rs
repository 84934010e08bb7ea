//! A person's stored sign-in, as `login`, `status` and `logout` see it.

use std::path::{Path, PathBuf};

use kubecred_core::cache::Summary;
use kubecred_core::{
    Basis, Context, Error, Inspection, LoginMethod, Result, Secret, SignedOut, State,
};
use serde::de::IgnoredAny;

use super::User;
use super::store::{self, FOLDER, Grant, SignIn, SignInFile, StoredClient};
use crate::client::Client;
use crate::discovery::Endpoint;
use crate::session::Session;
use crate::{PROVIDER, Settings};

/// An account's place in a file, whether or not it is signed in.
struct Place {
    id: String,
    file: PathBuf,
    client: Client,
    sign_in: Option<SignIn>,
    state: State,
    /// A file does not say how to sign in, so only a request can do that again.
    user: Option<User>,
}

/// Every sign-in on this computer.
pub fn stored_sign_ins(cx: &Context) -> Result<Vec<Box<dyn kubecred_core::SignIn>>> {
    let folder = cx.data_path(FOLDER).into_iter();
    let files = (folder.flat_map(|it| it.read_dir()).flatten().flatten())
        .map(|entry| Path::new(FOLDER).join(entry.file_name()))
        .filter(|file| file.extension().is_some_and(|it| it == "json"));
    let mut all: Vec<Box<dyn kubecred_core::SignIn>> = Vec::new();
    for file in files {
        let SignInFile { client, sign_ins } = cx.load_outline(&file)?;
        let client = Client::from(client);
        for sign_in in sign_ins {
            let state = match &sign_in.grant {
                Grant::Refresh { .. } => State::Ready { until: None },
                grant if grant.may_work(cx.now()) => State::Unknown,
                _ => State::SignInNeeded,
            };
            all.push(Box::new(Place {
                id: id_of(&client.settings, &file, Some(&sign_in), None),
                file: file.clone(),
                client: client.clone(),
                sign_in: Some(sign_in),
                state,
                user: None,
            }));
        }
    }
    Ok(all)
}

impl From<StoredClient> for Client {
    fn from(stored: StoredClient) -> Self {
        Self {
            settings: Settings {
                issuer: stored.issuer,
                client_id: stored.id,
                ..Settings::default()
            },
            secret: None,
            authority: stored.certificate_authority,
        }
    }
}

/// Like `dex.example.com/kubernetes`. Scopes, parameters or a name add the start of the file's name,
/// and an account that is not the default adds its own.
fn id_of(settings: &Settings, file: &Path, sign_in: Option<&SignIn>, hint: Option<&str>) -> String {
    let plain = Settings {
        issuer: settings.issuer.clone(),
        client_id: settings.client_id.clone(),
        ..Settings::default()
    };
    let host = (plain.issuer.trim_start_matches("https://")).trim_end_matches('/');
    let mut id = format!("{host}/{}", plain.client_id);
    if store::file_for(&plain, None) != file {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        id = format!("{id}+{name:.8}");
    }
    let account = match sign_in {
        Some(sign_in) => sign_in.name().filter(|_| !sign_in.is_default),
        None => hint,
    };
    match account {
        Some(account) => format!("{id}/{}", account.to_lowercase()),
        None => id,
    }
}

impl User {
    pub(crate) fn inspect(self, cx: &Context) -> Inspection {
        let sign_in = self.sign_in.as_ref();
        let last_token = sign_in.and_then(|it| self.unrenewable_token(it));
        let state = match (sign_in.map(|it| &it.grant), last_token) {
            // Providers do not say how long a refresh token lasts.
            (Some(Grant::Refresh { .. }), _) => State::Ready { until: None },
            (_, Some(token)) if token.expires_at > cx.now() => State::Ready {
                until: Some(token.expires_at),
            },
            _ => State::SignInNeeded,
        };
        Inspection {
            identity: (state != State::SignInNeeded).then(|| self.to_string()),
            basis: Basis::SignIn(Box::new(Place {
                id: id_of(&self.client.settings, &self.file, sign_in, self.hint()),
                file: self.file.clone(),
                client: self.client.clone(),
                sign_in: self.sign_in.clone(),
                state,
                user: Some(self),
            })),
        }
    }
}

impl Place {
    /// RFC 7009.
    fn revoke(&self, cx: &Context, token: &Secret) -> Result<()> {
        let session = Session::open(cx, &self.client)?;
        let fields = [
            ("token", token.expose()),
            ("token_type_hint", "refresh_token"),
        ];
        let outcome = cx.retry(|| session.post::<IgnoredAny>(cx, Endpoint::Revocation, &fields))?;
        let refused = |refusal| session.refused("the revocation", &refusal).masking(token);
        outcome.map(drop).map_err(refused)
    }
}

impl kubecred_core::SignIn for Place {
    fn id(&self) -> String {
        self.id.clone()
    }

    fn account(&self) -> Option<String> {
        let sign_in = (self.sign_in.as_ref()).filter(|_| self.state != State::SignInNeeded)?;
        sign_in.name().map(str::to_owned)
    }

    fn state(&self) -> State {
        self.state
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn login(&self, cx: &Context, method: LoginMethod) -> Result<Option<String>> {
        let user = self.user.as_ref().ok_or_else(|| {
            let message = format!("no context uses the sign-in {}", self.id);
            Error::usage(message, "run `kubecred oidc` with its flags")
        })?;
        user.login(cx, method)
    }

    fn logout(&self, cx: &Context) -> Result<SignedOut> {
        let Some(SignIn { id, .. }) = &self.sign_in else {
            return Ok(SignedOut::Already);
        };
        // The token is read under the lock, since a refresh may have just replaced it.
        let mut file = cx.edit_to_remove::<SignInFile>(&self.file)?;
        let removed = file.sign_ins.extract_if(.., |it| it.id == *id).last();
        file.save()?;
        drop(file);
        let (not_revoked, secrets) = match removed.map(|it| it.grant) {
            None | Some(Grant::Ended) => return Ok(SignedOut::Already),
            Some(Grant::Tokens { .. }) => {
                let why = "it had no refresh token, and its last token works until it expires";
                (Some(why.to_owned()), Vec::new())
            }
            Some(Grant::Refresh { token, .. }) => {
                let failure = self.revoke(cx, &token).err();
                let why = failure.map(|error| format!("{error}; end the session at the provider"));
                (why, vec![token])
            }
        };
        Ok(SignedOut::Removed {
            not_revoked,
            secrets,
        })
    }

    fn owns(&self, entry: &Summary) -> bool {
        let owner = entry.owner.as_ref().filter(|_| entry.provider == PROVIDER);
        (owner.zip(self.sign_in.as_ref())).is_some_and(|(owner, it)| owner.account == it.id)
    }
}
