//! A small HTTP/1.1 server that keeps what it was sent, and can be told to misbehave.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use crate::clock::Clock;
use crate::pki::{LAB_CA, Leaf};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value.as_str())
    }

    pub fn param(&self, name: &str) -> Option<String> {
        find_pair(self.query.as_bytes(), name)
    }

    /// A field of a form body.
    pub fn field(&self, name: &str) -> Option<String> {
        let is_form = self
            .header("content-type")?
            .starts_with("application/x-www-form-urlencoded");
        find_pair(&self.body, name).filter(|_| is_form)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn bearer(&self) -> Option<&str> {
        let (scheme, token) = self.header("authorization")?.split_once(' ')?;
        scheme
            .eq_ignore_ascii_case("bearer")
            .then_some(token.trim())
    }
}

fn find_pair(encoded: &[u8], name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(encoded);
    pairs
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::text(status, body.to_string()).with("content-type", "application/json")
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn body_json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// What a server does instead of answering well.
#[derive(Clone, Debug)]
pub enum Fault {
    Reply(Response),
    /// Answers well, after a wait.
    Delay(Duration),
    /// Gives this reply after a wait.
    Late(Duration, Response),
    Hang,
    /// Sends one byte at a time, and never finishes the reply.
    Drip,
    /// Sends bytes for as long as the client reads them.
    Flood,
    Disconnect,
}

impl Fault {
    pub fn status(status: u16) -> Self {
        Self::Reply(Response::text(status, "fault"))
    }
}

type Handler = dyn Fn(&Request) -> Response + Send + Sync;

struct Shared {
    handler: Box<Handler>,
    clock: Clock,
    tls: Option<Arc<ServerConfig>>,
    requests: Mutex<Vec<Request>>,
    next_faults: Mutex<VecDeque<Fault>>,
    lasting_fault: Mutex<Option<Fault>>,
    keeps_connections: AtomicBool,
    connections: AtomicUsize,
    stopped: AtomicBool,
}

pub struct Server {
    pub port: u16,
    /// Without a slash at the end.
    pub url: String,
    shared: Arc<Shared>,
}

impl Server {
    pub fn http(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::start(None, Box::new(handler))
    }

    pub fn https(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::https_as(&LAB_CA.issue("stand-in"), handler)
    }

    pub fn https_as(
        leaf: &Leaf,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        Self::start(Some(leaf.server_config()), Box::new(handler))
    }

    fn start(tls: Option<Arc<ServerConfig>>, handler: Box<Handler>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let shared = Arc::new(Shared {
            handler,
            clock: Clock::current(),
            tls,
            requests: Mutex::default(),
            next_faults: Mutex::default(),
            lasting_fault: Mutex::default(),
            keeps_connections: AtomicBool::new(false),
            connections: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
        });
        let accepting = shared.clone();
        thread::spawn(move || {
            for socket in listener
                .incoming()
                .flatten()
                .take_while(|_| accepting.is_running())
            {
                let shared = accepting.clone();
                thread::spawn(move || shared.accept(socket));
            }
        });
        Self {
            port,
            url: format!("{scheme}://127.0.0.1:{port}"),
            shared,
        }
    }

    /// From now on, a connection stays open after a reply, unless the client asks to close it.
    pub fn keep_connections(&self) {
        self.shared.keeps_connections.store(true, Ordering::Relaxed);
    }

    /// How many connections were opened.
    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::Relaxed)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.shared.requests.lock().unwrap().len()
    }

    pub fn last(&self) -> Request {
        self.requests().pop().expect("a request")
    }

    pub fn fail_once(&self, fault: Fault) {
        self.shared.next_faults.lock().unwrap().push_back(fault);
    }

    pub fn fail(&self, fault: Fault) {
        *self.shared.lasting_fault.lock().unwrap() = Some(fault);
    }

    pub fn recover(&self) {
        *self.shared.lasting_fault.lock().unwrap() = None;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::Relaxed);
        let _wake_the_listener = TcpStream::connect(("127.0.0.1", self.port));
    }
}

impl Shared {
    fn is_running(&self) -> bool {
        !self.stopped.load(Ordering::Relaxed)
    }

    fn accept(&self, socket: TcpStream) -> io::Result<()> {
        self.clock.make_current();
        self.connections.fetch_add(1, Ordering::Relaxed);
        socket.set_nodelay(true)?;
        let Some(tls) = &self.tls else {
            while self.serve(&mut &socket)? {}
            return Ok(());
        };
        let mut stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
        while self.serve(&mut stream)? {}
        stream.conn.send_close_notify();
        stream.flush()
    }

    /// Answers one request. Returns whether the connection stays open.
    fn serve(&self, stream: &mut (impl Read + Write)) -> io::Result<bool> {
        const OPEN_ENDED: &[u8] = b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n";
        let request = read_request(stream)?;
        self.requests.lock().unwrap().push(request.clone());
        let next = self.next_faults.lock().unwrap().pop_front();
        let fault = next.or_else(|| self.lasting_fault.lock().unwrap().clone());
        let mut keep_writing = |head: &[u8], bytes: &[u8], pause_ms| {
            stream.write_all(head)?;
            while self.is_running() {
                stream.write_all(bytes)?;
                stream.flush()?;
                thread::sleep(Duration::from_millis(pause_ms));
            }
            Ok(false)
        };
        let has_a_length = ["content-length", "transfer-encoding"]
            .iter()
            .any(|name| request.header(name).is_some());
        let response = match fault {
            None if request.method.starts_with('P') && !has_a_length => Response::text(411, ""),
            None => (self.handler)(&request),
            Some(Fault::Reply(response)) => response,
            Some(Fault::Delay(wait)) => {
                thread::sleep(wait);
                (self.handler)(&request)
            }
            Some(Fault::Late(wait, response)) => {
                thread::sleep(wait);
                response
            }
            Some(Fault::Hang) => return keep_writing(b"", b"", 50),
            Some(Fault::Drip) => return keep_writing(OPEN_ENDED, b" ", 50),
            Some(Fault::Flood) => return keep_writing(OPEN_ENDED, &[b' '; 1 << 16], 0),
            Some(Fault::Disconnect) => return Ok(false),
        };
        let stays_open = self.keeps_connections.load(Ordering::Relaxed)
            && request.header("connection") != Some("close");
        let connection = if stays_open { "keep-alive" } else { "close" };
        let status = response.status;
        let start = format!("HTTP/1.1 {status} Status\r\nconnection: {connection}");
        write_message(stream, &start, &response.headers, &response.body)?;
        Ok(stays_open)
    }
}

fn write_message(
    stream: &mut impl Write,
    start: &str,
    headers: &[(String, String)],
    body: &[u8],
) -> io::Result<()> {
    let mut head = format!("{start}\r\ncontent-length: {}\r\n", body.len());
    for (name, value) in headers {
        if !["connection", "content-length", "transfer-encoding"].contains(&name.as_str()) {
            head += &format!("{name}: {value}\r\n");
        }
    }
    stream.write_all(&[head.as_bytes(), b"\r\n", body].concat())?;
    stream.flush()
}

fn read_head(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        head.extend(byte);
    }
    Ok(head)
}

fn owned(headers: &[httparse::Header]) -> Vec<(String, String)> {
    let pair = |h: &httparse::Header| {
        (
            h.name.to_lowercase(),
            String::from_utf8_lossy(h.value).into_owned(),
        )
    };
    headers.iter().map(pair).collect()
}

fn read_request(stream: &mut impl Read) -> io::Result<Request> {
    let head = read_head(stream)?;
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let target = parsed.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut request = Request {
        method: parsed.method.unwrap_or_default().to_owned(),
        path: path.to_owned(),
        query: query.to_owned(),
        headers: owned(parsed.headers),
        body: Vec::new(),
    };
    if request.header("transfer-encoding") == Some("chunked") {
        request.body = read_chunks(stream)?;
    } else {
        let length = request
            .header("content-length")
            .and_then(|length| length.parse().ok());
        request.body = vec![0; length.unwrap_or(0)];
        stream.read_exact(&mut request.body)?;
    }
    Ok(request)
}

fn read_chunks(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let mut line = Vec::new();
        while !line.ends_with(b"\r\n") {
            let mut byte = [0];
            stream.read_exact(&mut byte)?;
            line.extend(byte);
        }
        let size = usize::from_str_radix(String::from_utf8_lossy(&line).trim(), 16)
            .map_err(io::Error::other)?;
        let mut chunk = vec![0; size + 2];
        stream.read_exact(&mut chunk)?;
        body.extend(&chunk[..size]);
        if size == 0 {
            return Ok(body);
        }
    }
}

/// Sends one request to loopback, trusting `ca` if it is HTTPS.
pub fn fetch(
    ca: &crate::pki::Ca,
    method: &str,
    url: &str,
    headers: &[(String, String)],
    body: &[u8],
) -> io::Result<Response> {
    fn exchange(
        mut stream: impl Read + Write,
        start: &str,
        headers: &[(String, String)],
        body: &[u8],
    ) -> io::Result<Response> {
        write_message(&mut stream, start, headers, body)?;
        let head = read_head(&mut stream)?;
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let mut response = Response::text(parsed.code.unwrap_or_default(), "");
        response.headers = owned(parsed.headers);
        // HTTP/1.0 has no chunks: the body ends when the connection closes, even with an error.
        let _ = stream.read_to_end(&mut response.body);
        Ok(response)
    }

    let url = url::Url::parse(url).map_err(io::Error::other)?;
    assert!(
        matches!(url.host_str(), Some("127.0.0.1" | "localhost")),
        "{url} is not loopback"
    );
    let port = url.port().expect("a port");
    let socket = TcpStream::connect(("127.0.0.1", port))?;
    let target = &url[url::Position::BeforePath..];
    let start = format!("{method} {target} HTTP/1.0\r\nconnection: close");
    let headers = [headers, &[("host".to_owned(), format!("127.0.0.1:{port}"))]].concat();
    if url.scheme() == "http" {
        return exchange(socket, &start, &headers, body);
    }
    let connection =
        rustls::ClientConnection::new(ca.client_config(), "127.0.0.1".try_into().unwrap());
    exchange(
        StreamOwned::new(connection.unwrap(), socket),
        &start,
        &headers,
        body,
    )
}
