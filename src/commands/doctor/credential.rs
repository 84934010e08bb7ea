//! Which credential a client will really send.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::http::ClientCertificate;
use kubecred_core::{Context, Error, Result, Secret};
use serde_json::Value;

use super::bearer::{self, Bearer};
use super::certificate::Facts;
use super::check::Check;
use super::route::Item;
use crate::kubeconfig::{beside, text_in};

#[derive(Default)]
pub(super) struct Credential {
    pub(super) token: Option<Secret>,
    /// A user name and a password.
    pub(super) basic: Option<(String, Secret)>,
    pub(super) certificate: Option<ClientCertificate>,
    /// The headers that ask to act as someone else.
    pub(super) impersonation: Vec<(String, String)>,
}

impl Credential {
    /// What a kubeconfig's user has without its plugin.
    pub(super) fn written_in(cx: &Context, user: &Item) -> Result<Self> {
        let from_file = user.text("tokenFile").map(|path| {
            let text = cx.read_text("the tokenFile", &beside(&user.file, path))?;
            Ok::<_, Error>(Secret::from(text.trim()))
        });
        let of_provider = user.value.pointer("/auth-provider/config");
        let written = (user.text("token"))
            .or_else(|| text_in(of_provider?, "id-token"))
            .map(Secret::from);
        let token = match from_file {
            Some(Err(_)) if written.is_some() => written,
            from_file => from_file.transpose()?.or(written),
        };
        let password = user.text("password").unwrap_or_default();
        let basic = (user.text("username")).map(|name| (name.to_owned(), password.into()));
        if basic.is_some() && token.is_some() {
            let message = format!(
                "the user {} has both a token and a username, which kubectl refuses",
                user.name
            );
            return Err(Error::unusable(message, "remove one of them"));
        }
        Ok(Self {
            token,
            basic,
            certificate: pair(
                user.pem(cx, "client-certificate")?,
                user.pem(cx, "client-key")?,
            )?,
            impersonation: impersonation(&user.value),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.token.is_none() && self.basic.is_none() && self.certificate.is_none()
    }

    /// In a few words, like "a token and a client certificate".
    pub(super) fn kinds(&self) -> String {
        let kinds = [
            self.certificate.as_ref().map(|_| "a client certificate"),
            self.token.as_ref().map(|_| "a token"),
            self.basic.as_ref().map(|_| "a user name and password"),
        ];
        kinds
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" and ")
    }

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

    pub(super) fn headers(&self) -> Vec<(String, Secret)> {
        let bearer = (self.token.as_ref()).map(|token| format!("Bearer {}", token.expose()));
        let basic = self
            .basic_text()
            .map(|text| format!("Basic {}", text.expose()));
        let own = bearer
            .or(basic)
            .map(|value| ("authorization".to_owned(), value));
        (own.into_iter().chain(self.impersonation.iter().cloned()))
            .map(|(name, value)| (name, value.into()))
            .collect()
    }

    fn basic_text(&self) -> Option<Secret> {
        let (name, password) = self.basic.as_ref()?;
        Some(
            STANDARD
                .encode(format!("{name}:{}", password.expose()))
                .into(),
        )
    }

    /// Servers and proxies quote requests in their errors.
    pub(super) fn mask_in(&self, text: &str) -> String {
        // A shorter one would also match the words and the JSON around it.
        const SHORTEST: usize = 8;
        let password = self.basic.as_ref().map(|(_, password)| password.clone());
        let half = (self.token.as_ref()).and_then(|it| Some(it.expose().split_once(':')?.1.into()));
        ([self.token.clone(), half, self.basic_text(), password]
            .into_iter()
            .flatten())
        .filter(|secret| secret.expose().len() >= SHORTEST)
        .fold(text.to_owned(), |text, secret| secret.mask_in(&text))
    }
}

/// A key alone is ignored, but a certificate alone is an error.
pub(super) fn pair(
    chain: Option<String>,
    key: Option<String>,
) -> Result<Option<ClientCertificate>> {
    match (chain, key) {
        (None, _) => Ok(None),
        (Some(chain), Some(key)) if Facts::of_first_in(&chain).is_some() => {
            Ok(Some(ClientCertificate {
                chain,
                key: key.into(),
            }))
        }
        _ => Err(Error::unusable(
            "the client certificate is not in PEM, or has no key beside it",
            "give both, or remove both",
        )),
    }
}

fn impersonation(user: &Value) -> Vec<(String, String)> {
    let texts = |value: Option<&Value>| -> Vec<String> {
        let list = value.and_then(Value::as_array).into_iter().flatten();
        let texts = value.into_iter().chain(list).filter_map(Value::as_str);
        texts
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let plain = [("as", "user"), ("as-uid", "uid"), ("as-groups", "group")]
        .map(|(key, header)| (header.to_owned(), user.get(key)));
    let extras = (user
        .get("as-user-extra")
        .and_then(Value::as_object)
        .into_iter()
        .flatten())
    .map(|(key, values)| (format!("extra-{}", key.replace('/', "%2F")), Some(values)));
    (plain.into_iter().chain(extras))
        .flat_map(|(header, values)| {
            let name = format!("impersonate-{header}");
            texts(values)
                .into_iter()
                .map(move |value| (name.clone(), value))
        })
        .collect()
}
