//! The CI services that give a job a short-lived OIDC token.

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Method, Reach, Service, Url};
use kubecred_core::{Context, Env, Error, Result, Secret, text};
use serde::Deserialize;

use crate::Credentials;
use crate::entra::{reason_in, service};

pub(crate) struct Issuer {
    service: Service,
    method: Method,
    url: Url,
    job_token: Secret,
    hint: &'static str,
}

impl Issuer {
    pub(crate) fn github(env: &Env, credentials: &Credentials) -> Result<Option<Self>> {
        let variables = [
            "ACTIONS_ID_TOKEN_REQUEST_URL",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
        ];
        let Some((url, job_token)) = endpoint(env, credentials, variables)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            service: service("GitHub's OIDC endpoint", Reach::Remote, reason_in),
            method: Method::GET,
            url: with_parameters(url, &[("audience", "api://AzureADTokenExchange")]),
            job_token,
            hint: "give the job the permission `id-token: write`",
        }))
    }

    pub(crate) fn pipelines(env: &Env, credentials: &Credentials) -> Result<Option<Self>> {
        let Some(connection) = &credentials.service_connection else {
            return Ok(None);
        };
        let endpoint = endpoint(
            env,
            credentials,
            ["SYSTEM_OIDCREQUESTURI", "SYSTEM_ACCESSTOKEN"],
        )?;
        Ok(endpoint.map(|(url, job_token)| Self {
            service: service("Azure Pipelines' OIDC endpoint", Reach::Remote, reason_in),
            method: Method::POST,
            url: with_parameters(
                url,
                &[("api-version", "7.1"), ("serviceConnectionId", connection)],
            ),
            job_token,
            hint: "check the service connection's id, and that a task of this job names the \
                   connection",
        }))
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("issuer", self.url.as_str())
            .with_secret("job token", &self.job_token)
    }

    pub(super) fn ask(&self, cx: &Context) -> Result<Secret> {
        #[derive(Deserialize)]
        struct Reply {
            #[serde(alias = "oidcToken")]
            value: Secret,
        }

        let headers = [
            (
                "authorization",
                &format!("Bearer {}", self.job_token.expose()).into(),
            ),
            ("accept", &"application/json".into()),
            // Without it, Azure DevOps answers a bad token with its sign-in page.
            ("x-tfs-fedauthredirect", &"Suppress".into()),
        ];
        let request = http::request(self.method.clone(), &self.url, &headers, Vec::new())?;
        let masked = |error: Error| error.masking(&self.job_token);
        let reply = cx.retry(|| cx.send(&self.service, request.clone()).map_err(masked))?;
        if !reply.status().is_success() {
            let said = reason_in(&reply).unwrap_or_else(|| "no reason given".to_owned());
            let message = format!("{} answered {}: {said}", self.service.name, reply.status());
            return Err(masked(Error::refused(message, self.hint)));
        }
        let reply: Reply =
            text::parse_json(reply.body()).map_err(|problem| self.service.bad_reply(&problem))?;
        Ok(reply.value)
    }
}

fn endpoint(
    env: &Env,
    credentials: &Credentials,
    [url, token]: [&str; 2],
) -> Result<Option<(Url, Secret)>> {
    let (setting, found) = match &credentials.issuer {
        Some((url, token)) => ("ARM_OIDC_REQUEST_URL", Some((url.as_str(), token.clone()))),
        None => (url, env.get(url)?.zip(env.secret(token)?)),
    };
    found
        .map(|(url, token)| Ok((http::parse_url(setting, url)?, token)))
        .transpose()
}

/// Sets `parameters`, and keeps the others that the address has.
fn with_parameters(mut url: Url, parameters: &[(&str, &str)]) -> Url {
    let is_kept = |name: &str| parameters.iter().all(|(replaced, _)| *replaced != name);
    let kept: Vec<_> = url
        .query_pairs()
        .into_owned()
        .filter(|(name, _)| is_kept(name))
        .collect();
    url.query_pairs_mut()
        .clear()
        .extend_pairs(kept)
        .extend_pairs(parameters);
    url
}
