//! The credential endpoint of ECS and of EKS Pod Identity.

use std::time::Duration;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Method, Reach, Response, Service, StatusCode, Url};
use kubecred_core::{Context, Error, Result, Secret, host};

use super::parse_endpoint_reply;
use crate::Dialect;
use crate::keys::Credentials;

const SERVICE: Service = Service::new("the container credential endpoint", Reach::Local);
const RELATIVE_URI: &str = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
const FULL_URI: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
const ECS_HOST: &str = "169.254.170.2";
const PLAIN_HTTP_HOSTS: [&str; 3] = [ECS_HOST, "169.254.170.23", "[fd00:ec2::23]"];
/// As in the AWS CLI, a request that stalls for this long is sent again, and an error is tried again
/// for this long.
const PATIENCE: Duration = Duration::from_secs(2);
/// The attempt after these gets all the time that is left, as the Go SDK gives a slow endpoint.
const SHORT_ATTEMPTS: u32 = 2;

pub(crate) struct Container {
    url: Url,
    authorization: Option<Secret>,
}

impl Container {
    pub(crate) fn resolve(cx: &Context, dialect: Dialect) -> Result<Option<Self>> {
        let (variable, url) = match (cx.env.get(RELATIVE_URI)?, cx.env.get(FULL_URI)?) {
            (Some(path), _) => (RELATIVE_URI, format!("http://{ECS_HOST}{path}")),
            (None, Some(url)) => (FULL_URI, url.to_owned()),
            // The AWS CLI fails here, and does not go on to the instance's role.
            (None, None)
                if dialect == Dialect::AwsCli
                    && cx.env.raw(FULL_URI).or(cx.env.raw(RELATIVE_URI)).is_some() =>
            {
                return Err(Error::unusable(
                    "the container's credential address is set but empty",
                    format!("unset {FULL_URI} and {RELATIVE_URI}"),
                ));
            }
            (None, None) => return Ok(None),
        };
        let url = http::parse_url(variable, &url)?;
        let host = url.host_str().unwrap_or_default();
        if url.scheme() != "https" && !http::is_loopback(&url) && !PLAIN_HTTP_HOSTS.contains(&host)
        {
            return Err(Error::unusable(
                format!("{variable} leads to {host} over plain HTTP"),
                "use https://, loopback, or the address that ECS or EKS gave",
            ));
        }
        let authorization = match cx.env.path("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") {
            Some(path) => Some(
                cx.read_text("the container's token file", path)?
                    .trim()
                    .into(),
            ),
            None => cx.env.secret("AWS_CONTAINER_AUTHORIZATION_TOKEN")?,
        };
        Ok(Some(Self { url, authorization }))
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("host", host::fingerprint())
            .with("container", self.url.as_str())
            .with_optional(
                "authorization",
                self.authorization.as_ref().map(Secret::expose),
            )
    }

    pub(super) fn ask(&self, cx: &Context) -> Result<Credentials> {
        let headers: Vec<_> = self
            .authorization
            .iter()
            .map(|token| ("authorization", token))
            .collect();
        let request = http::request(Method::GET, &self.url, &headers, Vec::new())?;
        let mut attempts = 0;
        cx.retry(|| {
            attempts += 1;
            let reply = if attempts > SHORT_ATTEMPTS {
                cx.send(&SERVICE, request.clone())
            } else {
                let reply = cx.within(PATIENCE).send(&SERVICE, request.clone());
                reply.map_err(|error| {
                    if error.is_no_reply() {
                        error.transient()
                    } else {
                        error
                    }
                })
            };
            self.read(&reply?)
                .map_err(|error| error.transient_for(PATIENCE))
        })
    }

    fn read(&self, reply: &Response) -> Result<Credentials> {
        if reply.status() != StatusCode::OK {
            let said = String::from_utf8_lossy(reply.body());
            let error = Error::refused(
                format!("{} answered {}: {said}", SERVICE.name, reply.status()),
                "check the task's role, or the pod's Pod Identity association and its role's \
                 trust policy",
            );
            return Err(self.authorization.iter().fold(error, Error::masking));
        }
        parse_endpoint_reply(reply.body()).map_err(|problem| SERVICE.bad_reply(&problem))
    }
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;

    fn url(variable: &str, value: &str) -> Option<String> {
        let env = Env::from_iter([(variable, value)]);
        Some(
            Container::resolve(&Context::new(&env), Dialect::Native)
                .ok()??
                .url
                .into(),
        )
    }

    #[test]
    fn a_relative_uri_stays_on_the_ecs_host() {
        assert_eq!(
            url(RELATIVE_URI, "/v2/a"),
            Some(format!("http://{ECS_HOST}/v2/a"))
        );
        assert_eq!(url(RELATIVE_URI, "@host.example/"), None);
    }

    #[test]
    fn plain_http_goes_to_known_hosts_only() {
        for host in PLAIN_HTTP_HOSTS {
            assert!(url(FULL_URI, &format!("http://{host}/v1")).is_some());
        }
        assert_eq!(url(FULL_URI, "http://10.0.0.1/v1"), None);
        assert!(url(FULL_URI, "https://host.example/v1").is_some());
    }
}
