//! A portal's address, which may be a vanity name that redirects to AWS.

use std::str::FromStr;

use kubecred_core::http::{self, Method, Service, StatusCode, Url, header};
use kubecred_core::{Context, Error, Result};

use crate::Region;

/// The domains of portals, and whether the label before each is the region.
const AWS_DOMAINS: [(&str, bool); 12] = [
    ("awsapps.com", false),
    ("awsapps.cn", false),
    ("identitycenter.amazonaws.com", false),
    ("identitycenter.amazonaws.com.cn", false),
    ("identitycenter.amazonaws.eu", false),
    ("identitycenter.us-gov.amazonaws.com", false),
    ("app.aws", true),
    ("app.amazonwebservices.com.cn", true),
    ("api.amazonwebservices.eu", true),
    ("portal.amazonaws.com", true),
    ("portal.amazonaws.com.cn", true),
    ("portal.amazonaws.eu", true),
];

/// An HTTPS address. Its text is kept as typed, because a token file is named after it.
#[derive(Clone, Debug)]
pub struct StartUrl {
    text: String,
    url: Url,
}

impl FromStr for StartUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let is_one_word = !text.contains(|c: char| c.is_whitespace() || c.is_control());
        match Url::parse(text) {
            Ok(url) if url.scheme() == "https" && url.password().is_none() && is_one_word => {
                let text = text.to_owned();
                Ok(Self { text, url })
            }
            _ => Err(Error::usage(
                "the start URL is not a plain https:// address",
                "it looks like https://example.awsapps.com/start",
            )),
        }
    }
}

impl StartUrl {
    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    /// The address that AWS knows the portal by. Like the AWS CLI, this follows one redirect.
    pub(super) fn resolve(&self, cx: &Context, like: &Service, region: &Region) -> Result<String> {
        if on_aws(&self.url).is_some() {
            return Ok(self.text.clone());
        }
        let service = Service {
            name: "the start URL",
            expects_a_redirect: true,
            ..like.clone()
        };
        let ask = |method: Method| {
            cx.retry(|| {
                cx.send(
                    &service,
                    http::request(method.clone(), &self.url, &[], vec![])?,
                )
            })
        };
        let reply = match ask(Method::HEAD)? {
            reply if reply.status() == StatusCode::METHOD_NOT_ALLOWED => ask(Method::GET)?,
            reply => reply,
        };
        let location = (reply.headers().get(header::LOCATION))
            .filter(|_| reply.status().is_redirection())
            .and_then(|location| self.url.join(location.to_str().ok()?).ok());
        let Some((url, own_region)) = location.as_ref().and_then(|it| Some((it, on_aws(it)?)))
        else {
            return Err(Error::unusable(
                format!("the start URL {} does not lead to AWS", self.text),
                "use the AWS access portal URL from the settings of IAM Identity Center",
            ));
        };
        if let Place::In(own) = own_region
            && own != region.as_str()
        {
            return Err(Error::unusable(
                format!("the portal at {} is in {own}, not in {region}", self.text),
                format!("set its sso_region to {own}"),
            ));
        }
        let origin = url.origin().ascii_serialization();
        Ok(origin + url.path().trim_end_matches('/'))
    }
}

/// Where a portal's host name says that it is.
#[derive(Debug, PartialEq)]
enum Place<'a> {
    In(&'a str),
    Anywhere,
}

/// `None` if the address is not AWS's.
fn on_aws(url: &Url) -> Option<Place<'_>> {
    let host = url.domain().filter(|_| url.scheme() == "https")?;
    AWS_DOMAINS.iter().find_map(|(domain, has_a_region)| {
        let front = host.trim_end_matches('.').strip_suffix(domain)?;
        let labels = front.strip_suffix('.').or(front.is_empty().then_some(""))?;
        Some(match labels.rsplit_once('.').filter(|_| *has_a_region) {
            Some((_, region)) => Place::In(region),
            None => Place::Anywhere,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_awss_own_hosts_are_portals() {
        #[rustfmt::skip]
        let cases = [
            ("https://corp.awsapps.com/start", Some(Place::Anywhere)),
            ("https://start.us-gov-home.awsapps.com/directory/d-1", Some(Place::Anywhere)),
            ("https://identitycenter.amazonaws.com/ssoins-1", Some(Place::Anywhere)),
            ("https://ssoins-1.portal.eu-west-1.app.aws", Some(Place::In("eu-west-1"))),
            ("https://ssoins-1.us-east-2.portal.amazonaws.com", Some(Place::In("us-east-2"))),
            ("http://corp.awsapps.com/start", None),
            ("https://notawsapps.com/start", None),
            ("https://corp.awsapps.com.example.com", None),
        ];
        for (text, expected) in cases {
            assert_eq!(on_aws(&Url::parse(text).unwrap()), expected, "{text}");
        }
    }
}
