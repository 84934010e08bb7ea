//! `auth-provider: oidc`, which keeps its tokens in the kubeconfig.

use kubecred_core::{Context, Error, Result, Secret};
use kubecred_oidc::{Authority, Import, ImportedToken, Reclaimed, Restore, Settings};

use super::{OidcPlatform, SECRET_VARIABLE, native};
use crate::kubeconfig::{AuthProvider, Authentication, Cluster, Stanza, User};
use crate::platforms::Plugin;
use crate::platforms::takeover::{Replaced, Returned, Takeover, TokenImport, TokenReturn};

/// An auth-provider's refresh token, and the stanza that will use it.
struct Legacy {
    token: ImportedToken,
    stanza: Stanza,
}

pub(super) fn claim(user: &Authentication) -> Option<Result<Takeover, String>> {
    Some(Legacy::of(user)?.map(|Legacy { token, stanza }| Takeover {
        plugin: Plugin {
            platform: &OidcPlatform,
            command: &native::COMMAND,
            stanza,
        },
        replaces: Replaced::Token {
            token: token.refresh_token,
            kind: "the oidc auth-provider's refresh token",
            import: || Box::<Import>::default(),
        },
    }))
}

impl Legacy {
    /// `None` for another kind of user. The error says why this one cannot be converted.
    fn of(user: &Authentication) -> Option<Result<Self, String>> {
        match user {
            Authentication::AuthProvider(it) if it.name == "oidc" => Some(Self::read(it)),
            _ => None,
        }
    }

    fn read(provider: &AuthProvider) -> Result<Self, String> {
        let text = |key| Some(provider.setting(key)?.expose().to_owned());
        let required = |key| text(key).ok_or_else(|| format!("its auth-provider has no {key}"));
        // client-go takes the data if there are both.
        let authority = (text("idp-certificate-authority-data").map(Authority::Data))
            .or(text("idp-certificate-authority").map(|path| Authority::File(path.into())));
        let scopes = text("extra-scopes").unwrap_or_default();
        let scopes = scopes.split([',', ' ']).filter(|it| !it.is_empty());
        let token = ImportedToken {
            settings: Settings {
                issuer: required("idp-issuer-url")?,
                client_id: required("client-id")?,
                scopes: scopes.map(str::to_owned).collect(),
                authorities: authority.into_iter().collect(),
                ..Settings::default()
            },
            refresh_token: provider.setting("refresh-token").ok_or(
                "its auth-provider has no refresh-token, and its client may not allow kubecred's \
                 sign-in",
            )?,
            id_token: provider.setting("id-token"),
        };
        (token.settings.check_issuer()).map_err(|error| error.message())?;
        Ok(Self {
            stanza: stanza_for(&token, provider.setting("client-secret")),
            token,
        })
    }
}

fn stanza_for(token: &ImportedToken, secret: Option<Secret>) -> Stanza {
    let settings = &token.settings;
    let mut flags = vec![
        ("--issuer", settings.issuer.clone()),
        ("--client-id", settings.client_id.clone()),
        ("--sign-in", token.name()),
    ];
    flags.extend(settings.scopes.iter().map(|it| ("--scope", it.clone())));
    flags.extend(settings.authorities.iter().map(|it| match it {
        Authority::File(path) => ("--certificate-authority", path.display().to_string()),
        Authority::Data(data) => ("--certificate-authority-data", data.clone()),
    }));
    flags.extend((secret.iter()).map(|_| ("--client-secret-env", SECRET_VARIABLE.to_owned())));
    let mut stanza = native::stanza(flags);
    if let Some(secret) = secret {
        stanza.set_variable(SECRET_VARIABLE, secret);
    }
    stanza
}

impl TokenImport for Import {
    fn add(&mut self, cx: &Context, user: &User, _: &Secret, _: &[&Cluster]) -> Result<Stanza> {
        let legacy = Legacy::of(&user.authentication()).and_then(Result::ok);
        let legacy = legacy.ok_or_else(|| Error::internal("a user has no token to import"))?;
        self.add(cx, &legacy.token).map(|()| legacy.stanza)
    }

    fn save(self: Box<Self>, cx: &Context) -> Result<()> {
        (*self).save(cx)
    }
}

impl TokenReturn for Restore {
    fn take(&mut self, cx: &Context, original: &User) -> Result<Option<Returned>> {
        let Some(Ok(legacy)) = Legacy::of(&original.authentication()) else {
            return Ok(None);
        };
        let (token, warning) = match self.take(cx, &legacy.token)? {
            Reclaimed::Working(token) => (token, None),
            Reclaimed::Doubtful(token) => {
                let warning = "gets back a refresh token that may no longer work: its last use was \
                               not answered";
                (token, Some(warning.to_owned()))
            }
            Reclaimed::Gone(why) => {
                let warning = format!("cannot get a working refresh token back: {why}");
                (legacy.token.refresh_token, Some(warning))
            }
        };
        let mut user = original.expose_json().clone();
        if let Some(value) = user.pointer_mut("/auth-provider/config/refresh-token") {
            *value = token.expose().into();
        }
        Ok(Some(Returned { user, warning }))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.forget()
    }
}
