//! What aws-iam-authenticator's server, and STS behind it, demand of a token.

use super::Principal;
use super::sigv4::{Signed, parse_date};
use crate::jwt;

const PREFIX: &str = "k8s-aws-v1.";
const NAMES: [&str; 9] = [
    "action",
    "version",
    "x-amz-algorithm",
    "x-amz-credential",
    "x-amz-date",
    "x-amz-expires",
    "x-amz-security-token",
    "x-amz-signature",
    "x-amz-signedheaders",
];

/// The identity that `cluster`, a server in the commercial partition, sees for `token`.
pub fn verify(token: &str, cluster: &str) -> Result<Principal, String> {
    check(token, cluster, true)
}

/// Who signed the token, without checking its host, where the AWS CLI puts the lab's address.
pub fn signer_of(token: &str) -> Principal {
    try_signer_of(token).unwrap()
}

pub fn try_signer_of(token: &str) -> Result<Principal, String> {
    check(token, super::CLUSTER, false)
}

pub fn url_of(token: &str) -> String {
    decode(token).unwrap()
}

fn decode(token: &str) -> Result<String, String> {
    let encoded = token.strip_prefix(PREFIX).ok_or("wrong prefix")?;
    let url = jwt::decode(encoded).ok_or("not unpadded base64url")?;
    String::from_utf8(url).map_err(|_| "not text".into())
}

fn demand(condition: bool, otherwise: &str) -> Result<(), String> {
    if condition {
        Ok(())
    } else {
        Err(otherwise.to_owned())
    }
}

fn check(token: &str, cluster: &str, check_host: bool) -> Result<Principal, String> {
    demand(token.len() <= 4096, "too large")?;
    let url = decode(token)?;
    let rest = url.strip_prefix("https://").ok_or("not https")?;
    let (place, query) = rest.split_once('?').ok_or("no query")?;
    let host = place
        .strip_suffix('/')
        .filter(|host| !host.contains('/'))
        .ok_or("path is not /")?;
    let region = check_host
        .then(|| region_of(host).ok_or("unexpected host"))
        .transpose()?;

    let is_escape = |rest: &str| {
        rest.get(..2)
            .is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    demand(
        !query.contains(';') && query.split('%').skip(1).all(is_escape),
        "malformed query",
    )?;
    let mut query: Vec<(String, String)> = url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    let names: Vec<_> = query.iter().map(|(name, _)| name.to_lowercase()).collect();
    demand(
        names.iter().all(|name| NAMES.contains(&name.as_str())),
        "unexpected parameter",
    )?;
    demand(
        names
            .iter()
            .enumerate()
            .all(|(at, name)| !names[..at].contains(name)),
        "repeated parameter",
    )?;

    let whole = query.clone();
    let find = |name: &str| Some(whole[names.iter().position(|it| it == name)?].1.as_str());
    let get = |name| find(name).unwrap_or_default();
    demand(get("action") == "GetCallerIdentity", "unexpected action")?;
    let signed_headers: Vec<_> = get("x-amz-signedheaders").split(';').collect();
    demand(
        signed_headers.contains(&"x-k8s-aws-id"),
        "cluster header is not signed",
    )?;
    demand(
        get("x-amz-expires")
            .parse()
            .is_ok_and(|s: i32| (0..=900).contains(&s)),
        "bad X-Amz-Expires",
    )?;
    let date = parse_date(get("x-amz-date")).ok_or("bad X-Amz-Date")?;
    demand(crate::now() - date <= 900, "X-Amz-Date is expired")?;

    // From here on it is STS, answering the GET that the server sends.
    demand(get("version") == "2011-06-15", "unknown API version")?;
    demand(
        get("x-amz-algorithm") == "AWS4-HMAC-SHA256",
        "unknown algorithm",
    )?;
    demand(signed_headers.contains(&"host"), "host is not signed")?;
    let sent = |name| match name {
        "host" => host,
        "x-k8s-aws-id" => cluster,
        "accept" => "application/json",
        _ => "",
    };
    query.retain(|(name, _)| !name.eq_ignore_ascii_case("x-amz-signature"));
    let signed = Signed {
        method: "GET",
        path: "/",
        query,
        headers: signed_headers
            .iter()
            .map(|name| (*name, sent(name)))
            .collect(),
        body: b"",
        credential: get("x-amz-credential"),
        date: get("x-amz-date"),
        session_token: find("x-amz-security-token"),
        signature: get("x-amz-signature"),
    };
    demand(
        region.is_none_or(|region| region == signed.region()),
        "scoped to another region",
    )?;
    signed.verify("sts").map_err(|(code, _)| code.to_owned())
}

fn region_of(host: &str) -> Option<&str> {
    if host == "sts.amazonaws.com" {
        return Some("us-east-1");
    }
    let rest = host
        .strip_prefix("sts.")
        .or_else(|| host.strip_prefix("sts-fips."))?;
    let region = rest
        .strip_suffix(".amazonaws.com")
        .or_else(|| rest.strip_suffix(".api.aws"))?;
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    // The server accepts `sts.us-east-1-fips.…` too, but no such host exists.
    let exists = region.split('-').all(|word| word != "fips");
    (region.split('-').all(is_word) && exists).then_some(region)
}
