//! The service account that Google Cloud gives a VM, a pod or a Cloud Run service.

use kubecred_core::http::{self, Method, Reach, Service, StatusCode, Url};
use kubecred_core::{Context, Error, Result, Token, text};

use crate::Account;
use crate::google::{self, Granted, SCOPES};

const SERVICE: Service = google::service("Google's metadata server", Reach::Local);
const HOST_VARIABLE: &str = "GCE_METADATA_HOST";
/// Elsewhere a DNS search path could send the name anywhere, so its fixed address is used.
const USUAL_NAME: &str = "metadata.google.internal";
const USUAL_ADDRESS: &str = "169.254.169.254";

pub(crate) struct Metadata {
    pub(super) url: Url,
    /// The server refuses any account that the machine does not have.
    pub(super) account: Option<String>,
}

impl Metadata {
    pub(super) fn new(cx: &Context, account: Option<&Account>) -> Result<Self> {
        let host = cx.env.get(HOST_VARIABLE)?.filter(|it| *it != USUAL_NAME);
        let host = host.unwrap_or(USUAL_ADDRESS);
        let url = Url::parse(&format!("http://{host}/computeMetadata/v1/instance"));
        let mut url = url.ok().filter(|_| !host.contains('/')).ok_or_else(|| {
            let hint = "set it to an address and a port, like 127.0.0.1:8080, or unset it";
            Error::unusable(format!("{HOST_VARIABLE} is not a host"), hint)
        })?;
        if let Ok(mut path) = url.path_segments_mut() {
            let account = account.map_or("default", Account::as_str);
            path.extend(["service-accounts", account, "token"]);
        }
        url.query_pairs_mut()
            .append_pair("scopes", &SCOPES.join(","));
        Ok(Self {
            url,
            account: account.map(Account::to_string),
        })
    }

    pub(super) fn fetch(&self, cx: &Context) -> Result<Token> {
        let headers = [("metadata-flavor", &"Google".into())];
        let request = http::request(Method::GET, &self.url, &headers, Vec::new())?;
        let asked_at = cx.now();
        let reply = cx.retry(|| cx.send(&SERVICE, request.clone()));
        let reply = reply.map_err(|error| {
            if !error.is_no_reply() {
                return error;
            }
            error.with_hint(
                "no other default credentials were found; outside Google Cloud, set \
                 GOOGLE_APPLICATION_CREDENTIALS or run `gcloud auth application-default login`",
            )
        })?;
        if !reply.status().is_success() {
            return Err(self.refusal(reply.status()));
        }
        let granted: Granted =
            text::parse_json(reply.body()).map_err(|it| SERVICE.bad_reply(&it))?;
        granted.into_token(&SERVICE, asked_at)
    }

    fn refusal(&self, status: StatusCode) -> Error {
        let account = self
            .account
            .as_deref()
            .unwrap_or("the default service account");
        Error::refused(
            format!("{} answered {status} for {account}", SERVICE.name),
            "attach that service account to this VM, or set up Workload Identity for this pod",
        )
    }
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;

    #[test]
    fn the_default_address_needs_no_dns() {
        for env in [
            Env::default(),
            Env::from_iter([(HOST_VARIABLE, USUAL_NAME)]),
        ] {
            let url = Metadata::new(&Context::new(&env), None).unwrap().url;
            assert_eq!(url.origin().ascii_serialization(), "http://169.254.169.254");
            assert_eq!(
                url.path(),
                "/computeMetadata/v1/instance/service-accounts/default/token"
            );
        }
    }
}
