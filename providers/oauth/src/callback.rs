//! The loopback server that the browser is redirected to after a sign-in (RFC 8252).

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::OnceLock;
use std::time::Duration;

use hyper::Method;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use kubecred_core::{Context, Error, Person, Result};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::mpsc::{self, Sender};
use tokio::time::{sleep, timeout};
use url::form_urlencoded;

use crate::page::Page;

/// How often a wait checks whether it has been called off.
const POLL: Duration = Duration::from_millis(100);
const WRONG_STATE: &str = "the browser came back from another sign-in (its `state` is wrong)";

type Query = HashMap<String, String>;

/// A request that says how a sign-in ended.
enum Redirect {
    Ours(Query),
    /// From an old tab, or from any web page.
    WrongState,
}

pub struct Callback {
    pub port: u16,
    listeners: Vec<TcpListener>,
    runtime: Runtime,
}

impl Callback {
    /// Port 0 means any free port.
    pub fn bind(port: u16) -> io::Result<Self> {
        Self::bind_to((Ipv4Addr::LOCALHOST, port).into())
    }

    /// Another address than 127.0.0.1 is for a container whose port is forwarded to the browser.
    pub fn bind_to(address: SocketAddr) -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let first = runtime.block_on(TcpListener::bind(address))?;
        let port = first.local_addr()?.port();
        let mut listeners = vec![first];
        // The browser may resolve `localhost` to either address.
        if address.ip() == Ipv4Addr::LOCALHOST {
            match runtime.block_on(TcpListener::bind((Ipv6Addr::LOCALHOST, port))) {
                // A machine may have no IPv6. But another program there would be sent the code.
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error),
                v6 => listeners.extend(v6),
            }
        }
        Ok(Self {
            port,
            listeners,
            runtime,
        })
    }

    /// The query of the first request that has our `state`. Any web page can send others.
    pub fn wait(self, cx: &Context, state: &str) -> Result<Query> {
        let person = cx.person();
        let _ctrl_c = person.as_ref().and_then(Person::watch_for_ctrl_c);
        let (sender, mut receiver) = mpsc::channel(1);
        for listener in self.listeners {
            self.runtime
                .spawn(accept(listener, state.to_owned(), sender.clone()));
        }
        let mut saw_wrong_state = false;
        loop {
            let next = async { timeout(POLL, receiver.recv()).await };
            match self.runtime.block_on(next) {
                Ok(Some(Redirect::Ours(query))) => return Ok(query),
                Ok(Some(Redirect::WrongState)) if !saw_wrong_state => {
                    saw_wrong_state = true;
                    if let Some(person) = &person {
                        person.tell(&format!("{WRONG_STATE}; use the address above"));
                    }
                }
                _ => {}
            }
            match cx.pause(Duration::ZERO, "the sign-in in the browser") {
                Err(error) if saw_wrong_state => {
                    let message = format!("{error}; {WRONG_STATE}");
                    return Err(Error::new(error.kind(), message, error.hint()));
                }
                outcome => outcome?,
            }
        }
    }
}

/// Each connection gets a task, because browsers open some that they never use.
async fn accept(listener: TcpListener, state: String, sender: Sender<Redirect>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(serve(stream, state.clone(), sender.clone()))),
            Err(_) => sleep(Duration::from_millis(20)).await,
        }
    }
}

async fn serve(stream: TcpStream, state: String, sender: Sender<Redirect>) {
    let redirect = OnceLock::new();
    let service = service_fn(|request| {
        let query = request.uri().query().unwrap_or_default();
        let query: Query = form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        let page = if request.method() == Method::GET && query.get("state") == Some(&state) {
            let has_a_code = query.get("code").is_some_and(|code| !code.is_empty());
            let _ = redirect.set(Redirect::Ours(query));
            if has_a_code { Page::Done } else { Page::Failed }
        } else {
            // Browsers also ask for things like an icon.
            if query.contains_key("code") || query.contains_key("error") {
                let _ = redirect.set(Redirect::WrongState);
            }
            Page::Unexpected
        };
        std::future::ready(page.response())
    });
    let mut server = http1::Builder::new();
    server.keep_alive(false).half_close(true);
    // The page is sent first, because the server stops as soon as it has the query.
    let _ = server.serve_connection(TokioIo::new(stream), service).await;
    if let Some(redirect) = redirect.into_inner() {
        let _ = sender.send(redirect).await;
    }
}
