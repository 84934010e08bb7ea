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
        let parameters = [("audience", "api://AzureADTokenExchange")];
        let endpoint = endpoint(env, credentials, variables, &parameters)?;
        Ok(endpoint.map(|(url, job_token)| Self {
            service: service("GitHub's OIDC endpoint", Reach::Remote, reason_in),
            method: Method::GET,
            url,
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
            &[("api-version", "7.1"), ("serviceConnectionId", connection)],
        )?;
        Ok(endpoint.map(|(url, job_token)| Self {
            service: service("Azure Pipelines' OIDC endpoint", Reach::Remote, reason_in),
            method: Method::POST,
            url,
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

/// The address to ask, with `parameters`, and the token to ask with. Each comes from `credentials`,
/// or else from the job's variable.
fn endpoint(
    env: &Env,
    credentials: &Credentials,
    [url_variable, token_variable]: [&str; 2],
    parameters: &[(&str, &str)],
) -> Result<Option<(Url, Secret)>> {
    let Some(token) = credentials
        .issuer_token
        .clone()
        .or(env.secret(token_variable)?)
    else {
        return Ok(None);
    };
    let own_url = credentials.issuer_url.as_deref();
    let mut url = match (own_url, env.get(url_variable)?) {
        (Some(url), _) => http::parse_url("ARM_OIDC_REQUEST_URL", url)?,
        (None, Some(url)) => http::parse_url(url_variable, url)?,
        (None, None) => return Ok(None),
    };
    let mut query: Vec<_> = url.query_pairs().into_owned().collect();
    for &(name, value) in parameters {
        // As in Terraform, a value in the user's own address stays. In the job's address it is
        // replaced, as in kubelogin.
        query.retain(|(other, given)| other != name || (own_url.is_some() && !given.is_empty()));
        if query.iter().all(|(other, _)| other != name) {
            query.push((name.to_owned(), value.to_owned()));
        }
    }
    url.query_pairs_mut().clear().extend_pairs(query);
    Ok(Some((url, token)))
}
