//! Rancher's bearer string, `NAME:SECRET`.

use kubecred_core::{Error, Result, Secret, jwt};

/// An API key or a session token. It reveals neither its expiry nor its scope.
#[derive(Clone, Debug)]
pub(crate) struct ApiKey {
    /// The half before the colon, which Rancher shows in its lists.
    pub(crate) name: String,
    pub(crate) bearer: Secret,
}

impl ApiKey {
    /// Reads a key as people paste it. The error says what `origin` holds without showing it.
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let bearer = unwrap_pasted(text);
        let problem = match bearer.split(':').collect::<Vec<_>>().as_slice() {
            [""] => "nothing",
            _ if bearer.contains('\n') => "more than one line",
            _ if !bearer.bytes().all(|byte| byte.is_ascii_graphic()) => {
                "text with spaces or unusual characters"
            }
            // Messages show the name, which must therefore not be the secret.
            [name, secret] if is_key_name(secret) && !is_key_name(name) => {
                "the two halves in the wrong order"
            }
            [name, secret] if !name.is_empty() && !secret.is_empty() => {
                return Ok(Self {
                    name: (*name).to_owned(),
                    bearer: bearer.into(),
                });
            }
            [_] if jwt::claims(&bearer.into()).is_some() || bearer.starts_with("eyJ") => {
                "a JWT, such as a service account's token"
            }
            [name] | [name, ""] if is_key_name(name) => {
                "only the access key, the half before the colon"
            }
            [_] | ["", _] => "only the secret key, or other text without an access key",
            [_, _] => "nothing after the colon",
            _ => "text with more than one colon",
        };
        Err(Error::unusable(
            format!("{origin} holds {problem}, not a Rancher API key"),
            "give the whole bearer token, which looks like token-abcde:SECRET; Rancher makes one \
             under Account & API Keys",
        ))
    }

    /// Rancher names a sign-in's token after its user, followed by five random characters, or on
    /// old servers by nothing or a dot and a cluster.
    pub(crate) fn is_from_a_sign_in_of(&self, user_id: &str) -> bool {
        let rest = (self.name.strip_prefix("kubeconfig-")).and_then(|it| it.strip_prefix(user_id));
        rest.is_some_and(|it| matches!(it.len(), 0 | 5) || it.starts_with('.'))
    }
}

/// Whether `text` is a whole key with a name of the kind that Rancher gives.
pub fn is_api_key(text: &str) -> bool {
    ApiKey::parse(text, "").is_ok_and(|key| is_key_name(&key.name))
}

/// Whether text that should name a file, a variable or a key is a key, or its secret half.
pub(crate) fn looks_like_a_secret(text: &str) -> bool {
    let text = unwrap_pasted(text);
    let is_whole = text
        .split_once(':')
        .is_some_and(|(name, _)| is_key_name(name))
        || text.starts_with("eyJ");
    let is_half = text.len() >= 40
        && text
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    is_whole || is_half
}

fn is_key_name(text: &str) -> bool {
    ["token-", "ext/", "kubeconfig-"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// Drops what comes along from a header or a kubeconfig: spaces, quotes and `Bearer`.
fn unwrap_pasted(text: &str) -> &str {
    let text = text.trim();
    let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let text = unquoted('"')
        .or_else(|| unquoted('\''))
        .unwrap_or(text)
        .trim();
    match text.split_once([' ', '\t']) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("bearer") => rest.trim_start(),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_keys_read_like_clean_ones() {
        for text in [
            "token-a:s3",
            " token-a:s3\n\n",
            "Bearer token-a:s3",
            "\"bearer  token-a:s3\"",
        ] {
            let key = ApiKey::parse(text, "it").unwrap();
            assert_eq!(
                (key.name.as_str(), key.bearer.expose()),
                ("token-a", "token-a:s3")
            );
        }
    }

    #[test]
    fn errors_say_what_was_found_without_showing_it() {
        for (text, found) in [
            (" \n", "nothing"),
            ("token-s3", "only the access key"),
            ("token-s3:", "only the access key"),
            ("s3", "only the secret key"),
            (":s3", "only the secret key"),
            ("eyJs3.e30.s3", "a JWT"),
            ("a:s3\nb:s3", "more than one line"),
            ("s3:token-a", "the two halves in the wrong order"),
            ("a: s3", "text with spaces"),
            ("a:s3:s3", "text with more than one colon"),
        ] {
            let message = ApiKey::parse(text, "it").unwrap_err().message();
            assert!(
                message.starts_with(&format!("it holds {found}")),
                "{message}"
            );
            assert!(!message.contains("s3"), "{message}");
        }
    }
}
