//! An authorization code with PKCE (RFC 7636), as both of AWS's sign-in services give one.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::http::Url;
use kubecred_core::jwt::base64url;
use kubecred_core::{Context, Error, LoginMethod, Person, Prompt, Result, Secret, random};
use kubecred_oauth::{Callback, open_browser};
use ring::digest::{SHA256, digest};

/// A client is registered with this address, and may then add any port to it.
pub(super) const REDIRECT_URI: &str = "http://127.0.0.1/oauth/callback";

/// A code, with the values that the token request must repeat.
pub(super) struct Code {
    pub(super) value: Secret,
    pub(super) verifier: Secret,
    pub(super) redirect_uri: String,
}

pub(super) fn uses_the_browser(cx: &Context, method: LoginMethod) -> bool {
    let is_named = cx.env.path("BROWSER").is_some() && cx.prompt != Prompt::Never;
    method == LoginMethod::Auto && (cx.has_a_browser() || is_named)
}

pub(super) fn person(cx: &Context) -> Result<Person> {
    cx.person_for(
        "signing in to AWS needs a person",
        &["AWS_CONFIG_FILE", "AWS_PROFILE"],
    )
}

/// Opens `url` in the browser, and waits for the redirect to this computer.
pub(super) fn code_by_redirect(cx: &Context, url: Url) -> Result<Code> {
    let callback = Callback::bind(0).map_err(|error| {
        Error::unusable(
            format!("cannot listen on 127.0.0.1 for the browser's answer: {error}"),
            "sign in with --device-code, which needs no port",
        )
    })?;
    let redirect_uri = format!("http://127.0.0.1:{}/oauth/callback", callback.port);
    authorize(url, redirect_uri, |url, state| {
        // If a browser opens, no terminal is needed.
        let person = match (person(cx), open_browser(cx, url)) {
            (person, true) => person.ok(),
            (person, false) => Some(person?),
        };
        if let Some(person) = person {
            person.tell(&format!("sign in to AWS with your browser: {url}"));
        }
        cx.awaiting_a_person(|cx| callback.wait(cx, state))
    })
}

/// Has the person open `url` on any device, and paste what the page at `redirect_uri` shows.
pub(super) fn code_by_pasting(person: &Person, url: Url, redirect_uri: String) -> Result<Code> {
    authorize(url, redirect_uri, |url, state| {
        person.tell(&format!("to sign in to AWS, open {url}"));
        let pasted = person.ask_hidden("The code that the page shows")?;
        let pasted: String = pasted.expose().split_whitespace().collect();
        let query = STANDARD.decode(pasted).unwrap_or_default();
        let answer: HashMap<_, _> = url::form_urlencoded::parse(&query).into_owned().collect();
        if answer.get("state").is_none_or(|it| it != state) {
            return Err(Error::refused(
                "that code is incomplete, or belongs to another sign-in",
                "run the command again, open the address that it shows, and paste the whole code",
            ));
        }
        Ok(answer)
    })
}

/// `ask` is given the finished address and its `state`, and returns the answer with that state.
fn authorize(
    mut url: Url,
    redirect_uri: String,
    ask: impl FnOnce(&Url, &str) -> Result<HashMap<String, String>>,
) -> Result<Code> {
    let (state, verifier) = (random::uuid()?, base64url(random::bytes::<48>()?));
    let challenge = base64url(digest(&SHA256, verifier.as_bytes()));
    url.query_pairs_mut().extend_pairs([
        ("response_type", "code"),
        ("redirect_uri", &redirect_uri),
        ("state", &state),
        ("code_challenge", &challenge),
    ]);
    // The AWS CLI writes the space between two scopes so. A real plus sign is already `%2B`.
    let query = url.query().map(|query| query.replace('+', "%20"));
    url.set_query(query.as_deref());

    let mut answer = ask(&url, &state)?;
    let Some(code) = answer.remove("code").filter(|code| !code.is_empty()) else {
        let said = ["error", "error_description"].map(|name| answer.remove(name));
        let said: Vec<_> = said.into_iter().flatten().collect();
        return Err(Error::refused(
            format!("the sign-in to AWS was not approved ({})", said.join(": ")),
            "run the command again, and allow access in the browser",
        ));
    };
    Ok(Code {
        value: code.into(),
        verifier: verifier.into(),
        redirect_uri,
    })
}
