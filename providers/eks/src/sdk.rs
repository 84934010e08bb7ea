//! The AWS service crates, run over core's HTTP with none of their own discovery or retries.

use std::error::Error as StdError;
use std::path::PathBuf;
use std::pin::pin;
use std::task::{self, Poll, Waker};
use std::time::{Duration, SystemTime};

use aws_sdk_sts::config::{IdentityCache, StalledStreamProtectionConfig};
use aws_smithy_runtime_api::client::behavior_version::BehaviorVersion;
use aws_smithy_runtime_api::client::endpoint::EndpointFuture;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::{ConnectorError, SdkError};
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::SdkConfig;
use aws_types::sdk_config::TimeSource;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{
    Host, Pool, Reach, Service, Transport, Trust, Url, is_loopback, parse_url,
};
use kubecred_core::{Context, Error, Result};

use crate::config::{Config, Profile, expand_path};
use crate::region::{Region, Variant};

/// One of the AWS services that kubecred calls.
#[derive(Clone, Copy)]
pub(crate) struct Api {
    pub(crate) name: &'static str,
    /// Its key in a `[services]` section. In capitals, it is the suffix of `AWS_ENDPOINT_URL_*`.
    pub(crate) id: &'static str,
}

/// How the user's settings say to reach one service.
#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub(crate) service: Service,
    pub(crate) variant: Variant,
    url: Option<Url>,
    max_attempts: Option<u32>,
    pace: Duration,
}

impl Endpoint {
    pub(crate) fn resolve(
        cx: &Context,
        config: &Config,
        profile: &Profile,
        api: Api,
    ) -> Result<Self> {
        let env = cx.env;
        let ca_file: Option<PathBuf> = match profile.setting(env, "AWS_CA_BUNDLE", "ca_bundle")? {
            Some(path) => Some(expand_path(env, path)?),
            None => env.path("REQUESTS_CA_BUNDLE").map(Into::into),
        };
        Ok(Self {
            service: Service {
                trust: ca_file.map_or(Trust::Default, Trust::File),
                ca_setting: "AWS_CA_BUNDLE",
                ..Service::new(api.name, Reach::Remote)
            },
            variant: Variant {
                fips: profile.switch(env, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")?,
                dual_stack: profile.switch(
                    env,
                    "AWS_USE_DUALSTACK_ENDPOINT",
                    "use_dualstack_endpoint",
                )?,
            },
            url: configured_url(cx, config, profile, api)?,
            max_attempts: profile.attempts(env, "AWS_MAX_ATTEMPTS", "max_attempts")?,
            pace: Duration::ZERO,
        })
    }

    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with_optional(self.service.name, self.url.as_ref().map(Url::as_str))
            .with(
                "variant",
                [self.variant.fips.into(), self.variant.dual_stack.into()],
            )
    }

    /// Makes one SDK call, and retries transient errors. `refused` turns the service's own error,
    /// with its code and message, into ours.
    pub(crate) fn call<T, E: ProvideErrorMetadata + StdError + 'static>(
        &self,
        cx: &Context,
        region: &Region,
        call: impl AsyncFn(SdkConfig) -> Result<T, SdkError<E, HttpResponse>>,
        refused: impl Fn(&E, &str, String) -> Error,
    ) -> Result<T> {
        cx.retry_at_most(self.max_attempts.unwrap_or(u32::MAX), || {
            cx.with_transport(&self.service, async |transport| {
                let outcome = call(self.sdk_config(cx, region, transport)).await;
                outcome.map_err(|error| self.explain(&error, &refused))
            })
        })
    }

    /// For a service that allows only so many requests a second.
    pub(crate) fn paced(self, per_second: u32) -> Self {
        Self {
            pace: Duration::from_secs(1) / per_second,
            ..self
        }
    }

    /// For a call that can be done without.
    pub(crate) fn with_one_retry(self) -> Self {
        Self {
            max_attempts: Some(2),
            ..self
        }
    }

    /// [`Self::call`], side by side with others.
    pub(crate) async fn call_in<T, E: ProvideErrorMetadata + StdError + 'static>(
        &self,
        pool: &Pool<'_>,
        region: &Region,
        call: impl AsyncFn(SdkConfig) -> Result<T, SdkError<E, HttpResponse>>,
        refused: impl Fn(&E, &str, String) -> Error,
    ) -> Result<T> {
        let attempt = async |transport| {
            // An SDK's future is large, and most calls are only waiting for their turn.
            let outcome = Box::pin(call(self.sdk_config(pool.cx, region, transport))).await;
            outcome.map_err(|error| self.explain(&error, &refused))
        };
        let host = Host {
            service: &self.service,
            place: region.as_str(),
            pace: self.pace,
            attempts: self.max_attempts.unwrap_or(u32::MAX),
        };
        pool.call(host, attempt).await
    }

    /// The address of one of the service's pages for a browser, which the SDK has no call for.
    /// `by_default` is where the SDK's rules put the service.
    pub(crate) fn page(&self, by_default: EndpointFuture, path: &str) -> Result<Url> {
        // The rules are only a table, so the future is ready at once.
        let resolved = pin!(by_default).poll(&mut task::Context::from_waker(Waker::noop()));
        let base = match (&self.url, &resolved) {
            (Some(url), _) => url.as_str(),
            (None, Poll::Ready(Ok(endpoint))) => endpoint.url(),
            (None, _) => {
                return Err(Error::unusable(
                    format!("{} has no such endpoint", self.service.name),
                    "check the region, and the FIPS and dual-stack settings",
                ));
            }
        };
        let url = format!("{}/{path}", base.trim_end_matches('/'));
        let url = parse_url("endpoint_url", &url)?;
        if url.scheme() != "https" && !is_loopback(&url) {
            let message = format!("will not sign in to {} without TLS", self.service.name);
            return Err(Error::unusable(message, "use an https:// address"));
        }
        Ok(url)
    }

    pub(crate) fn incomplete_reply(&self) -> Error {
        (self.service).bad_reply("its credentials are missing or incomplete")
    }

    fn sdk_config(&self, cx: &Context, region: &Region, transport: Transport) -> SdkConfig {
        let connector = SharedHttpConnector::new(Connector(transport));
        let builder = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(aws_types::region::Region::new(region.to_string()))
            .http_client(http_client_fn(move |_, _| connector.clone()))
            .identity_cache(IdentityCache::no_cache())
            .retry_config(RetryConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .time_source(StartOfCall(cx.now().into()))
            .timeout_config(TimeoutConfig::disabled());
        match &self.url {
            Some(url) => builder.endpoint_url(url.as_str().trim_end_matches('/')),
            None => builder
                .use_fips(region.variant(self.variant).fips)
                .use_dual_stack(self.variant.dual_stack),
        }
        .build()
    }

    fn explain<E: ProvideErrorMetadata + StdError + 'static>(
        &self,
        error: &SdkError<E, HttpResponse>,
        refused: impl Fn(&E, &str, String) -> Error,
    ) -> Error {
        if let Some(ours) = Error::find_in(error) {
            return ours;
        }
        let name = self.service.name;
        let Some(status) = error.raw_response().map(HttpResponse::status) else {
            let causes = std::iter::successors(Some(error as &dyn StdError), |e| (*e).source());
            let root = causes.last().map(ToString::to_string).unwrap_or_default();
            let hint = "check the region, and the FIPS, dual-stack and endpoint settings";
            return Error::unusable(format!("cannot call {name}: {root}"), hint);
        };
        let (Some(fault), Some(code)) = (error.as_service_error(), error.code()) else {
            let problem = format!("HTTP {status}, with a body that is not this service's");
            return self.service.bad_reply(&problem);
        };
        let said = match fault.message() {
            Some(message) => format!("{code}: {message}"),
            None => code.to_owned(),
        };
        if TRANSIENT_CODES.contains(&code) {
            let hint = "the service is busy; try again later";
            return Error::unavailable(format!("{name} answered {said}"), hint).transient();
        }
        refused(fault, code, said)
    }
}

/// Codes that come with status 400 but say nothing about the credential.
const TRANSIENT_CODES: [&str; 13] = [
    "IDPCommunicationError",
    "LimitExceededException",
    "PriorRequestNotComplete",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "RequestTimeout",
    "RequestTimeoutException",
    "SlowDownException",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
];

/// The time that the SDK signs with. Each attempt has a configuration of its own.
#[derive(Debug)]
struct StartOfCall(SystemTime);

impl TimeSource for StartOfCall {
    fn now(&self) -> SystemTime {
        self.0
    }
}

fn configured_url(
    cx: &Context,
    config: &Config,
    profile: &Profile,
    api: Api,
) -> Result<Option<Url>> {
    let ignore = (
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
        "ignore_configured_endpoint_urls",
    );
    if profile.switch(cx.env, ignore.0, ignore.1)? {
        return Ok(None);
    }
    let own_variable = format!("AWS_ENDPOINT_URL_{}", api.id.to_ascii_uppercase());
    for variable in [&own_variable, "AWS_ENDPOINT_URL"] {
        if let Some(url) = cx.env.get(variable)? {
            return parse_url(variable, url).map(Some);
        }
    }
    let from_services = match profile.get("services")? {
        Some(name) => config
            .named_section("services", name)?
            .ok_or_else(|| {
                let problem = format!("services names {name:?}, which does not exist");
                let hint = config.near_miss("services", name);
                let hint = hint.unwrap_or_else(|| format!("add a [services {name}] section"));
                profile.invalid("services", &problem, &hint)
            })?
            .get_nested(api.id, "endpoint_url"),
        None => None,
    };
    let url = from_services.or(profile.get("endpoint_url")?);
    url.map(|url| parse_url("endpoint_url", url)).transpose()
}

#[derive(Debug)]
struct Connector(Transport);

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let transport = self.0.clone();
        HttpConnectorFuture::new(async move {
            send(&transport, request)
                .await
                .map_err(|error| ConnectorError::other(error, None))
        })
    }
}

async fn send(
    transport: &Transport,
    request: HttpRequest,
) -> Result<HttpResponse, Box<dyn StdError + Send + Sync>> {
    let request = request.try_into_http1x()?;
    let request = request.map(|body| body.bytes().unwrap_or_default().to_vec());
    let response = transport.send(request).await?;
    let response = response.map(without_errors_element);
    Ok(response.map(SdkBody::from).try_into()?)
}

/// Some servers, such as moto, wrap an STS error in `<Errors>`. The AWS CLI reads that form too, but
/// the SDK does not.
fn without_errors_element(body: Vec<u8>) -> Vec<u8> {
    match str::from_utf8(&body) {
        Ok(xml) if xml.contains("<ErrorResponse") => {
            xml.replace("<Errors>", "").replace("</Errors>", "").into()
        }
        _ => body,
    }
}
