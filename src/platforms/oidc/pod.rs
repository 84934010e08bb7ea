//! How Argo CD's pods get a token that an OpenID Connect cluster takes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::{Context, Error, Result};
use kubecred_oidc::{JobToken, Login, Oidc, SecretSource, Settings, TokenKind};

use super::{PASSWORD_VARIABLE, SECRET_VARIABLE, native};
use crate::formats::output;
use crate::kubeconfig::Stanza;
use crate::platforms::Request;
use crate::platforms::pod::{Pod, PodStanza, only_here};

impl Request for Oidc {
    fn for_a_pod(&self, cx: &Context, pod: &Pod) -> Result<PodStanza> {
        let token_file = (pod.flags.token_file.clone()).map(|path| ("--token-file", path));
        let stanza = match (self, token_file) {
            (Self::Issued(settings, Login::Exchange(_)), Some(file)) => {
                let mut stanza = for_a_client(cx, pod, settings, vec![file])?;
                stanza.args.push("--exchange".into());
                stanza
            }
            (_, Some(file)) => native::stanza(vec![file]),
            (Self::Issued(settings, Login::ClientCredentials), None) => {
                let login = ("--login", "client-credentials".to_owned());
                for_a_client(cx, pod, settings, vec![login])?
            }
            (Self::Issued(settings, Login::Password { username, password }), None) => {
                let flags = vec![
                    ("--login", "password".to_owned()),
                    ("--username", username.clone()),
                    ("--password-env", PASSWORD_VARIABLE.to_owned()),
                ];
                let mut stanza = for_a_client(cx, pod, settings, flags)?;
                pass_secret(&mut stanza, pod, password, PASSWORD_VARIABLE);
                stanza
            }
            (Self::Issued(_, Login::Person(_)), None) => {
                return Err(only_here("a person's sign-in", TOKEN_FILE));
            }
            (Self::Job(job) | Self::Issued(_, Login::Exchange(job)), None) => {
                let what = match job {
                    JobToken::GitHub { .. } => "a GitHub Actions job's token",
                    JobToken::Given { .. } => "a token from a file or a variable",
                };
                return Err(only_here(what, TOKEN_FILE));
            }
        };
        Ok(stanza.into())
    }
}

const TOKEN_FILE: &str = "--token-file and the path of a projected service account token";

/// A stanza with `flags` and the client's settings, which names no file of this computer's.
fn for_a_client(
    cx: &Context,
    pod: &Pod,
    settings: &Settings,
    mut flags: Vec<(&str, String)>,
) -> Result<Stanza> {
    if !settings.headers.is_empty() {
        let message = "this context has --oidc-request-header, which `kubecred oidc` cannot send";
        return Err(Error::usage(
            message,
            "copy its stanza into the Secret by hand",
        ));
    }
    flags.extend([
        ("--issuer", settings.issuer.clone()),
        ("--client-id", settings.client_id.clone()),
    ]);
    flags.extend(settings.scopes.iter().map(|it| ("--scope", it.clone())));
    let parameters = settings.parameters.iter();
    flags.extend(parameters.map(|(name, value)| ("--param", format!("{name}={value}"))));
    let authority = settings.read_authorities(cx)?;
    flags.extend(authority.map(|pem| ("--certificate-authority-data", STANDARD.encode(pem))));
    let secret = settings.client_secret.as_ref();
    flags.extend(secret.map(|_| ("--client-secret-env", SECRET_VARIABLE.to_owned())));

    let mut stanza = native::stanza(flags);
    if settings.token != TokenKind::Id {
        stanza.args.push("--access-token".into());
    }
    if let Some(secret) = secret {
        pass_secret(&mut stanza, pod, secret, SECRET_VARIABLE);
    }
    Ok(stanza)
}

/// Passes on a secret that the kubeconfig holds. The export leaves it out unless it is asked for.
fn pass_secret(stanza: &mut Stanza, pod: &Pod, source: &SecretSource, variable: &str) {
    let secret = match source {
        SecretSource::Given(secret) => Some(secret.clone()),
        SecretSource::Variable(name) => pod.local.stanza.expose_variable(name).map(Into::into),
        SecretSource::File(_) => None,
    };
    match secret {
        Some(secret) => stanza.set_variable(variable, secret),
        None => output::remark(format_args!("the pods need the variable {variable}")),
    }
}
