//! The loopback server that the browser is redirected to after a sign-in (RFC 8252).

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::time::Duration;

use kubecred_core::{Context, Result};

const LONGEST_REQUEST: usize = 64 << 10;

/// Never blocks on one connection: browsers open some that they do not use.
pub struct Callback {
    pub(crate) port: u16,
    sockets: Vec<TcpListener>,
    visitors: Vec<(TcpStream, Vec<u8>)>,
}

impl Callback {
    pub fn bind(port: u16) -> io::Result<Self> {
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
    pub(crate) fn wait(mut self, cx: &Context, state: &str) -> Result<HashMap<String, String>> {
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
