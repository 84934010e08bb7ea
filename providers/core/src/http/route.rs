//! Where a credential may be sent, and whether through a proxy.

use std::net::IpAddr;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use url::{Host, Url};

use super::Service;
use crate::{Env, Error, Result, Secret};

/// Where a service lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Anywhere: HTTPS only, except to loopback, and through the user's proxy.
    Remote,
    /// A cloud's local credential endpoint, such as instance metadata: plain HTTP is allowed to
    /// private addresses, and no proxy is used.
    Local,
}

impl Reach {
    pub(super) fn permits(self, url: &Url) -> bool {
        match url.scheme() {
            "https" => true,
            "http" => is_loopback(url) || self == Self::Local && is_private(url),
            _ => false,
        }
    }
}

/// Parses the address that a setting gives. The error does not repeat it: it may hold a password.
pub fn parse_url(setting: &str, text: &str) -> Result<Url> {
    let problem = match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => "it has no https://".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::unusable(
        format!("{setting} is not a usable address: {problem}"),
        format!("set {setting} to an address like https://host.example"),
    ))
}

pub fn is_loopback(url: &Url) -> bool {
    url.domain() == Some("localhost") || address(url).is_some_and(|ip| ip.is_loopback())
}

fn is_private(url: &Url) -> bool {
    match address(url) {
        Some(IpAddr::V4(ip)) => ip.is_link_local() || ip.is_private(),
        Some(IpAddr::V6(ip)) => ip.is_unicast_link_local() || ip.is_unique_local(),
        None => false,
    }
}

fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(ip) => Some(ip.into()),
        Host::Ipv6(ip) => Some(ip.into()),
        Host::Domain(_) => None,
    }
}

#[derive(Clone)]
pub(super) struct Proxy {
    /// It may hold a password.
    address: Secret,
    /// As in `NO_PROXY`.
    exempt: String,
}

impl Proxy {
    /// As in Go, and so in kubectl, `HTTPS_PROXY` never applies to loopback.
    pub(super) fn of(env: &Env, service: &Service) -> Result<Option<Self>> {
        let (setting, address, exempt) = match &service.proxy {
            Some(address) => ("proxy-url", address.expose(), String::new()),
            None if service.reach == Reach::Local => return Ok(None),
            None => {
                let Some(address) = env.first(&["HTTPS_PROXY", "https_proxy"])? else {
                    return Ok(None);
                };
                let exempt = env.first(&["NO_PROXY", "no_proxy"])?.unwrap_or_default();
                (
                    "HTTPS_PROXY",
                    address,
                    format!("localhost,127.0.0.0/8,::1,{exempt}"),
                )
            }
        };
        let scheme = if address.contains("://") {
            ""
        } else {
            "http://"
        };
        // The matcher would ignore an address that it cannot parse, and so bypass the proxy.
        let url = Url::parse(&format!("{scheme}{address}"))
            .ok()
            .filter(|url| {
                ["http", "https", "socks5", "socks5h"].contains(&url.scheme())
                    && url.as_str().parse::<http::Uri>().is_ok()
            });
        let url = url.ok_or_else(|| {
            Error::unusable(
                format!("{setting} is not a usable address"),
                "write it like http://proxy.example:3128; https:// and socks5:// work too",
            )
        })?;
        Ok(Some(Self {
            address: url.as_str().into(),
            exempt,
        }))
    }

    /// `None` if `url` is not proxied.
    pub(super) fn intercept(&self, url: &Url) -> Option<Intercept> {
        // The matcher follows curl. Go also knows `host:port`, `*.domain`, and `*` for addresses.
        let port = format!(":{}", url.port_or_known_default()?);
        let hosts = self.exempt.split(',').map(|entry| match entry.trim() {
            "*" => "*,0.0.0.0/0,::/0",
            entry if entry.parse::<IpAddr>().is_ok() => entry,
            entry => (entry.strip_suffix(&port).unwrap_or(entry)).trim_matches(['*', '[', ']']),
        });
        let matcher = Matcher::builder().https(self.address.expose());
        let matcher = matcher.no(hosts.collect::<Vec<_>>().join(",")).build();
        matcher.intercept(&url.origin().ascii_serialization().parse().ok()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_and_local_endpoints_only() {
        for (url, remote, local) in [
            ("https://sts.example", true, true),
            ("http://127.0.0.1:8080", true, true),
            ("http://[::1]", true, true),
            ("http://localhost:1", true, true),
            ("http://172.16.0.2:8081", false, true),
            ("http://[fd00:ec2::23]", false, true),
            ("http://203.0.113.7", false, false),
            ("http://localhost.example", false, false),
            ("http://127.0.0.1@sts.example", false, false),
            ("ftp://127.0.0.1", false, false),
        ] {
            let url = Url::parse(url).unwrap();
            assert_eq!(Reach::Remote.permits(&url), remote, "{url}");
            assert_eq!(Reach::Local.permits(&url), local, "{url}");
        }
    }

    #[test]
    fn local_endpoints_get_no_proxy() {
        let env = Env::from_iter([("HTTPS_PROXY", "proxy.example:3128")]);
        let proxy = |reach| Proxy::of(&env, &Service::new("it", reach)).unwrap();
        assert!(proxy(Reach::Remote).is_some() && proxy(Reach::Local).is_none());
    }

    #[test]
    fn no_proxy_reads_as_in_go() {
        for (exempt, url, is_direct) in [
            ("", "https://api.example", false),
            ("", "https://127.0.0.2", true),
            ("a.example, example", "https://api.example", true),
            ("*.example", "https://api.example", true),
            ("api.example:6443", "https://api.example:6443", true),
            ("api.example:6443", "https://api.example", false),
            ("192.0.2.0/24", "https://192.0.2.7", true),
            ("[2001:db8::1]:443", "https://[2001:db8::1]", true),
            ("*", "https://192.0.2.7", true),
        ] {
            let env = Env::from_iter([("HTTPS_PROXY", "proxy.example"), ("NO_PROXY", exempt)]);
            let proxy = Proxy::of(&env, &Service::new("it", Reach::Remote))
                .unwrap()
                .unwrap();
            assert_eq!(
                proxy.intercept(&url.parse().unwrap()).is_none(),
                is_direct,
                "{exempt} {url}"
            );
        }
    }
}
