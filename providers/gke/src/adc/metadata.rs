//! The service account that Google Cloud gives a VM, a pod or a Cloud Run service.

use kubecred_core::http::{self, Method, Reach, Service, Url};
use kubecred_core::{Cause, Context, Error, ErrorKind, Result, Token, text};

use crate::Account;
use crate::google::{self, Granted, SCOPES};

const SERVICE: Service = google::service("Google's metadata server", Reach::Local);
const FLAVOR: &str = "metadata-flavor";
const HOST_VARIABLE: &str = "GCE_METADATA_HOST";
/// Elsewhere a DNS search path could send the name anywhere, so its fixed address is used.
const USUAL_NAME: &str = "metadata.google.internal";
const USUAL_ADDRESS: &str = "169.254.169.254";

pub(crate) struct Metadata {
    /// Where the token is.
    pub(super) url: Url,
    pub(super) account: Option<Account>,
}

impl Metadata {
    pub(super) fn new(cx: &Context, account: Option<&Account>) -> Result<Self> {
        let host = cx.env.get(HOST_VARIABLE)?.unwrap_or(USUAL_ADDRESS);
        let mut url = server_at(host).ok_or_else(|| {
            let hint = "set it to an address and a port, like 127.0.0.1:8080, or unset it";
            Error::unusable(format!("{HOST_VARIABLE} is not an IP address"), hint)
        })?;
        if let Ok(mut path) = url.path_segments_mut() {
            let account = account.map_or("default", Account::as_str);
            path.extend(["service-accounts", account, "token"]);
        }
        url.query_pairs_mut()
            .append_pair("scopes", &SCOPES.join(","));
        Ok(Self {
            url,
            account: account.cloned(),
        })
    }

    pub(super) fn fetch(&self, cx: &Context) -> Result<Token> {
        if let Some(account) = &self.account {
            self.check_is(cx, account)?;
        }
        let asked_at = cx.now();
        let granted: Granted =
            text::parse_json(&self.get(cx, &self.url)?).map_err(|it| SERVICE.bad_reply(&it))?;
        granted.into_token(&SERVICE, asked_at)
    }

    /// An emulator may answer for its one account, whichever the path names.
    fn check_is(&self, cx: &Context, account: &Account) -> Result<()> {
        let mut url = self.url.clone();
        url.set_query(None);
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop().push("email");
        }
        if account.is(str::from_utf8(self.get(cx, &url)?.trim_ascii()).ok()) {
            return Ok(());
        }
        Err(Error::unusable(
            format!(
                "--account is {account}, but {} answers for another account",
                SERVICE.name
            ),
            "attach that service account to this machine, or leave --account out",
        ))
    }

    fn get(&self, cx: &Context, url: &Url) -> Result<Vec<u8>> {
        let request = http::request(Method::GET, url, &[(FLAVOR, &"Google".into())], Vec::new())?;
        let reply = cx.retry(|| cx.send(&SERVICE, request.clone()));
        let reply = reply.map_err(|error| match error.cause() {
            Some(Cause::NotSent) => no_credentials(error),
            _ => error,
        })?;
        let status = reply.status();
        if status.is_success() {
            return Ok(reply.into_body());
        }
        // Other clouds have their own servers at the same address.
        if !reply.headers().contains_key(FLAVOR) {
            let message = format!("a metadata server that is not Google's answered {status}");
            return Err(no_credentials(Error::unusable(message, "")));
        }
        let account =
            (self.account.as_ref()).map_or("the default service account", Account::as_str);
        Err(Error::refused(
            format!("{} answered {status} for {account}", SERVICE.name),
            "attach that service account to this VM, or set up Workload Identity for this pod",
        ))
    }
}

/// The server has no TLS, so no name but `localhost` is looked up.
fn server_at(host: &str) -> Option<Url> {
    let mut url = Url::parse(&format!("http://{host}/computeMetadata/v1/instance")).ok()?;
    match url.domain().map(|name| name.trim_end_matches('.')) {
        None | Some("localhost") => {}
        Some(USUAL_NAME | "metadata") => url.set_host(Some(USUAL_ADDRESS)).ok()?,
        Some(_) => return None,
    }
    (!host.contains(['/', '?', '#', '@'])).then_some(url)
}

/// The metadata server is the last place to look, so without one there are no credentials.
fn no_credentials(error: Error) -> Error {
    let hint = "outside Google Cloud, set GOOGLE_APPLICATION_CREDENTIALS or run `gcloud auth \
                application-default login`";
    (error.with_kind(ErrorKind::Unusable).with_hint(hint))
        .about("no default credentials were found")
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
            Env::from_iter([(HOST_VARIABLE, "metadata.google.internal.:80")]),
        ] {
            let url = Metadata::new(&Context::new(&env), None).unwrap().url;
            assert_eq!(url.origin().ascii_serialization(), "http://169.254.169.254");
            assert_eq!(
                url.path(),
                "/computeMetadata/v1/instance/service-accounts/default/token"
            );
        }
    }

    #[test]
    fn only_an_address_and_a_port_are_taken() {
        for host in ["127.0.0.1:8080", "[::1]", "localhost:8080"] {
            assert_eq!(server_at(host).unwrap().authority(), host);
        }
        for host in [
            "emulator.example",
            "http://127.0.0.1",
            "127.0.0.1/x",
            "127.0.0.1?",
        ] {
            assert_eq!(server_at(host), None, "{host}");
        }
    }
}
