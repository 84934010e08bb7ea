//! The loopback server that the browser is redirected to after a sign-in (RFC 8252).

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::OnceLock;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response};
use hyper_util::rt::TokioIo;
use kubecred_core::{Context, Result};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::mpsc::{self, Sender};
use tokio::time::{sleep, timeout};
use url::form_urlencoded;

type Query = HashMap<String, String>;

pub struct Callback {
    pub port: u16,
    listeners: Vec<TcpListener>,
    runtime: Runtime,
}

impl Callback {
    /// Port 0 means any free port.
    pub fn bind(port: u16) -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let v4 = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))?;
        let port = v4.local_addr()?.port();
        // The browser may resolve `localhost` to either address.
        let v6 = runtime.block_on(TcpListener::bind((Ipv6Addr::LOCALHOST, port)));
        let listeners = [v4].into_iter().chain(v6).collect();
        Ok(Self {
            port,
            listeners,
            runtime,
        })
    }

    /// The query of the first request that has our `state`. Any web page can send others.
    pub fn wait(self, cx: &Context, state: &str) -> Result<Query> {
        let (sender, mut receiver) = mpsc::channel(1);
        for listener in self.listeners {
            self.runtime
                .spawn(accept(listener, state.to_owned(), sender.clone()));
        }
        loop {
            let next = async { timeout(cx.deadline.remaining(), receiver.recv()).await };
            if let Ok(Some(query)) = self.runtime.block_on(next) {
                return Ok(query);
            }
            cx.pause(Duration::ZERO, "the sign-in in the browser")?;
        }
    }
}

/// Each connection gets a task, because browsers open some that they never use.
async fn accept(listener: TcpListener, state: String, sender: Sender<Query>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(serve(stream, state.clone(), sender.clone()))),
            Err(_) => sleep(Duration::from_millis(20)).await,
        }
    }
}

async fn serve(stream: TcpStream, state: String, sender: Sender<Query>) {
    let ours = OnceLock::new();
    let service = service_fn(|request| {
        let query = request.uri().query().unwrap_or_default();
        let query: Query = form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        let (status, text) =
            if request.method() != Method::GET || query.get("state") != Some(&state) {
                (400, "This is not the sign-in that kubecred is waiting for.")
            } else if ours.get_or_init(|| query).contains_key("code") {
                (200, "Signed in. You can close this tab.")
            } else {
                (200, "The sign-in failed. kubecred shows why.")
            };
        let response = Response::builder().header("content-type", "text/plain");
        std::future::ready(response.status(status).body(text.to_owned()))
    });
    let mut server = http1::Builder::new();
    server.keep_alive(false).half_close(true);
    // The page is sent first, because the server stops as soon as it has the query.
    let _ = server.serve_connection(TokioIo::new(stream), service).await;
    if let Some(query) = ours.into_inner() {
        let _ = sender.try_send(query);
    }
}
