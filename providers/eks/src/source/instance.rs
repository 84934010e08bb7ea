//! The EC2 instance metadata service.

use std::time::Duration;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Method, Reach, Response, Service, StatusCode, Url};
use kubecred_core::{Context, Error, Result, Secret, after, host};

use super::parse_endpoint_reply;
use crate::Region;
use crate::config::Profile;
use crate::keys::Credentials;

const SERVICE: Service = Service::new("the EC2 instance metadata service", Reach::Local);
const ROLES: &str = "latest/meta-data/iam/security-credentials/";
/// Short, because on a machine outside EC2 this is the wait before "no credentials".
const TIMEOUT: Duration = Duration::from_secs(2);
/// How long to use keys that are past their stated expiry before asking for keys again.
const EXTENSION: Duration = Duration::from_mins(5);

pub(crate) struct Instance {
    base: Url,
    timeout: Duration,
    /// How often to send a request that gets no reply.
    attempts: u32,
    allow_v1: bool,
    /// The error to give if there is no instance role, when this source was only the last resort.
    if_absent: Option<Error>,
}

impl Instance {
    /// `None` if the user has switched the service off.
    pub(crate) fn resolve(
        cx: &Context,
        profile: &Profile,
        if_absent: Option<Error>,
    ) -> Result<Option<Self>> {
        let env = cx.env;
        let disabled = env.get("AWS_EC2_METADATA_DISABLED")?;
        if disabled.is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Ok(None);
        }
        let variable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
        let mode = (
            "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
            "ec2_metadata_service_endpoint_mode",
        );
        let base = match profile.setting(env, variable, "ec2_metadata_service_endpoint")? {
            Some(url) => url,
            None => match profile.setting(env, mode.0, mode.1)? {
                Some(mode) if mode.eq_ignore_ascii_case("ipv6") => "http://[fd00:ec2::254]",
                _ => "http://169.254.169.254",
            },
        };
        let seconds = profile.setting(
            env,
            "AWS_METADATA_SERVICE_TIMEOUT",
            "metadata_service_timeout",
        )?;
        let timeout = seconds
            .and_then(|seconds| seconds.parse().ok())
            .map(Duration::from_secs);
        Ok(Some(Self {
            base: http::parse_url(variable, &format!("{}/", base.trim_end_matches('/')))?,
            timeout: timeout.map_or(TIMEOUT, |timeout| timeout.max(TIMEOUT)),
            attempts: profile
                .attempts(
                    env,
                    "AWS_METADATA_SERVICE_NUM_ATTEMPTS",
                    "metadata_service_num_attempts",
                )?
                .unwrap_or(1),
            allow_v1: !profile.switch(
                env,
                "AWS_EC2_METADATA_V1_DISABLED",
                "ec2_metadata_v1_disabled",
            )?,
            if_absent,
        }))
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("host", host::fingerprint())
            .with("instance", self.base.as_str())
    }

    pub(super) fn ask(
        &self,
        cx: &Context,
        want_region: bool,
    ) -> Result<(Credentials, Option<Region>)> {
        let absent = |error: Error| match &self.if_absent {
            Some(if_absent) if error.is_no_reply() => if_absent.clone(),
            _ => error,
        };
        let session = self.open_session(cx).map_err(absent)?;
        let headers: Vec<_> = session
            .iter()
            .map(|token| ("x-aws-ec2-metadata-token", token))
            .collect();
        let get = |path: &str| self.send(cx, Method::GET, path, &headers);

        let roles = get(ROLES).map_err(absent)?;
        let role = match (roles.status(), first_line(&roles)) {
            (StatusCode::OK, Some(role)) => role,
            (StatusCode::UNAUTHORIZED, _) => {
                return Err(Error::unavailable(
                    format!(
                        "{} requires IMDSv2, but gave no session token",
                        SERVICE.name
                    ),
                    "inside a container, raise the instance's metadata hop limit to 2",
                ));
            }
            _ => {
                return Err(self.if_absent.clone().unwrap_or_else(|| {
                    Error::unusable(
                        "this instance has no role",
                        "attach an instance profile to it",
                    )
                }));
            }
        };
        let reply = get(&format!("{ROLES}{role}"))?;
        let mut credentials = parse_endpoint_reply(reply.body()).map_err(|problem| {
            let hint = "check that the trust policy of the instance's role allows EC2";
            SERVICE.bad_reply(&problem).with_hint(hint)
        })?;
        // While the service cannot renew the keys, it serves the old ones, and AWS keeps them valid.
        if credentials.expires_at.is_some_and(|end| end <= cx.now()) {
            cx.note(format_args!(
                "the instance's keys are past their expiry; using them anyway"
            ));
            credentials.expires_at = Some(after(cx.now(), EXTENSION));
        }

        // The service is asked for a region only here, where it is known to exist.
        let region = want_region
            .then(|| get("latest/meta-data/placement/region").ok())
            .flatten();
        let region = region.filter(|reply| reply.status() == StatusCode::OK);
        Ok((
            credentials,
            region.and_then(|reply| first_line(&reply)?.parse().ok()),
        ))
    }

    /// An IMDSv2 session token, or `None` to go on with IMDSv1.
    fn open_session(&self, cx: &Context) -> Result<Option<Secret>> {
        let headers = [("x-aws-ec2-metadata-token-ttl-seconds", &Secret::from("60"))];
        match self.send(cx, Method::PUT, "latest/api/token", &headers) {
            Ok(reply) if reply.status() == StatusCode::OK => {
                Ok(first_line(&reply).map(Secret::from))
            }
            Ok(_) if self.allow_v1 => Ok(None),
            Ok(reply) => {
                Err(SERVICE.bad_reply(&format!("HTTP {} for a session token", reply.status())))
            }
            // Beyond the hop limit, the reply to this one request is dropped.
            Err(error) if error.is_no_reply() && self.allow_v1 => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Retries if the service is busy, but if it does not reply only as often as the user asked.
    fn send(
        &self,
        cx: &Context,
        method: Method,
        path: &str,
        headers: &[(&str, &Secret)],
    ) -> Result<Response> {
        let url = self
            .base
            .join(path)
            .map_err(|_| SERVICE.bad_reply("a role's name is not usable"))?;
        let request = http::request(method, &url, headers, Vec::new())?;
        // As in botocore, a request for a session that times out gives way to IMDSv1 at once.
        let repeats_a_timeout = request.method() != Method::PUT || !self.allow_v1;
        let mut unanswered = 0;
        cx.retry(|| {
            let reply = cx.within(self.timeout).send(&SERVICE, request.clone());
            reply.map_err(|error| {
                if !error.is_no_reply() {
                    return error;
                }
                unanswered += 1;
                if unanswered < self.attempts && (error.is_transient() || repeats_a_timeout) {
                    error.transient_for(Duration::MAX)
                } else {
                    error.permanent()
                }
            })
        })
    }
}

fn first_line(reply: &Response) -> Option<&str> {
    let line = str::from_utf8(reply.body()).ok()?.lines().next()?;
    Some(line.trim()).filter(|line| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;
    use crate::Dialect;
    use crate::config::Config;

    #[test]
    fn default_addresses_are_the_documented_ones() {
        for (mode, base) in [
            ("", "http://169.254.169.254/"),
            ("IPv6", "http://[fd00:ec2::254]/"),
        ] {
            let env = Env::from_iter([("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", mode)]);
            let cx = Context::new(&env);
            let instance = Config::read(&cx, Dialect::Native, |config| {
                Instance::resolve(&cx, &config.selected_profile(&env, None)?, None)
            });
            assert_eq!(instance.unwrap().unwrap().base.as_str(), base);
        }
    }
}
