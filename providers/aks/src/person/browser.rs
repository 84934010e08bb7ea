//! Signing in through the browser: an authorization code with PKCE, returned to loopback.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::time::Duration;

use kubecred_core::jwt::base64url;
use kubecred_core::{Context, Error, ErrorKind, Person, Result, Secret, random};
use ring::digest::{SHA256, digest};

use super::User;
use crate::entra::Refusal;
use crate::target::{For, Issued};

const LONGEST_REQUEST: usize = 64 << 10;

pub(super) fn sign_in(
    cx: &Context,
    user: &User,
    person: Option<&Person>,
    port: Option<u16>,
) -> Result<Issued> {
    let User {
        client,
        target,
        hint,
        ..
    } = user;
    let mut listener = Listener::bind(port.unwrap_or(0)).map_err(|error| {
        Error::unusable(
            format!("cannot listen on loopback for the browser: {error}"),
            "free the port of --redirect-url, or use --login devicecode",
        )
    })?;
    let redirect = format!("http://localhost:{}", listener.port);
    let (state, verifier) = (
        base64url(random::bytes::<16>()?),
        base64url(random::bytes::<32>()?),
    );

    let mut url = target.url(client, "authorize");
    url.query_pairs_mut()
        .extend_pairs([
            ("client_id", client.id.as_str()),
            ("response_type", "code"),
            ("redirect_uri", &redirect),
            ("scope", &target.scope(For::Person).1),
            ("state", &state),
            (
                "code_challenge",
                &base64url(digest(&SHA256, verifier.as_bytes())),
            ),
            ("code_challenge_method", "S256"),
        ])
        // Entra ignores a hint when it is told to offer a choice.
        .extend_pairs([hint
            .as_ref()
            .map_or(("prompt", "select_account"), |hint| ("login_hint", hint))]);
    match (cx.open_in_browser(&url), person) {
        (_, Some(person)) => person.tell(&format!("sign in with your browser: {url}")),
        (true, None) => {}
        (false, None) => {
            return Err(Error::new(
                ErrorKind::NeedsPerson,
                "a sign-in to Entra is needed, and no browser could be opened",
                "run the command once in a terminal, or install xdg-utils",
            ));
        }
    }

    let mut answer = listener.wait_for(cx, &state)?;
    let mut take = |name: &str| answer.remove(name).unwrap_or_default();
    let code = Secret::from(take("code"));
    if code.expose().is_empty() {
        return Err(Refusal::from_redirect(take("error"), take("error_description")).into_error());
    }
    let fields = [
        ("grant_type", "authorization_code"),
        ("code", code.expose()),
        ("code_verifier", &verifier),
        ("redirect_uri", &redirect),
    ];
    let issued = target.ask(
        &cx.within(Duration::from_secs(30)),
        client,
        For::Person,
        &fields,
    )?;
    issued.map_err(|refusal| refusal.into_error().masking(&code))
}

/// Never blocks on one connection: browsers open some that they do not use.
struct Listener {
    port: u16,
    sockets: Vec<TcpListener>,
    visitors: Vec<(TcpStream, Vec<u8>)>,
}

impl Listener {
    fn bind(port: u16) -> io::Result<Self> {
        let v4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let port = v4.local_addr()?.port();
        // `localhost` may mean either.
        let sockets: Vec<_> = [v4]
            .into_iter()
            .chain(TcpListener::bind((Ipv6Addr::LOCALHOST, port)))
            .collect();
        sockets
            .iter()
            .try_for_each(|socket| socket.set_nonblocking(true))?;
        Ok(Self {
            port,
            sockets,
            visitors: Vec::new(),
        })
    }

    /// The parameters of the first request that has our `state`. Any web page can send others.
    fn wait_for(&mut self, cx: &Context, state: &str) -> Result<HashMap<String, String>> {
        loop {
            let arrivals = self
                .sockets
                .iter()
                .filter_map(|socket| socket.accept().ok());
            let arrivals = arrivals.filter(|(stream, _)| stream.set_nonblocking(true).is_ok());
            self.visitors
                .extend(arrivals.map(|(stream, _)| (stream, Vec::new())));

            for (mut stream, request) in self
                .visitors
                .extract_if(.., |(stream, request)| is_whole(stream, request))
            {
                let parameters = parameters_of(&request);
                let is_ours = parameters.get("state").is_some_and(|it| it == state);
                let (status, text) = match is_ours {
                    true if parameters.contains_key("code") => {
                        ("200 OK", "Signed in. You can close this tab.")
                    }
                    true => ("200 OK", "The sign-in failed. kubecred shows why."),
                    false => (
                        "400 Bad Request",
                        "This is not the sign-in that kubecred is waiting for.",
                    ),
                };
                let head =
                    format!("HTTP/1.1 {status}\r\ncontent-type: text/plain\r\nconnection: close");
                let _ = stream.write_all(
                    format!("{head}\r\ncontent-length: {}\r\n\r\n{text}", text.len()).as_bytes(),
                );
                if is_ours {
                    return Ok(parameters);
                }
            }
            cx.pause(Duration::from_millis(20), "the sign-in in the browser")?;
        }
    }
}

/// Reads what has come, and says whether there is no more to wait for.
fn is_whole(stream: &mut TcpStream, request: &mut Vec<u8>) -> bool {
    let room = LONGEST_REQUEST.saturating_sub(request.len());
    match stream.take(room as u64).read_to_end(request) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            request.windows(4).any(|it| it == b"\r\n\r\n")
        }
        _ => true,
    }
}

fn parameters_of(request: &[u8]) -> HashMap<String, String> {
    let request = String::from_utf8_lossy(request);
    let target = request
        .strip_prefix("GET ")
        .and_then(|rest| rest.split(' ').next());
    let (_, query) = target
        .and_then(|target| target.split_once('?'))
        .unwrap_or_default();
    url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect()
}
