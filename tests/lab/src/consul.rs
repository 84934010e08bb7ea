//! A real Consul server with ACLs, on loopback.

use std::process::Child;

use serde_json::{Value, json};

use crate::cluster::{free_ports, supervise};
use crate::pki::LAB_CA;
use crate::server::{Response, fetch};
use crate::{programs, wait_until};

pub const ROOT_TOKEN: &str = "consul-root";

pub struct Consul {
    pub url: String,
    _server: Child,
}

impl Consul {
    pub fn start() -> Self {
        let scratch = tempfile::tempdir().unwrap().keep();
        let [http, server, serf_lan] = free_ports();
        let config = json!({
            "bind_addr": "127.0.0.1",
            "disable_update_check": true,
            "ports": {"http": http, "server": server, "serf_lan": serf_lan, "serf_wan": -1, "dns": -1, "grpc": -1},
            "acl": {"enabled": true, "default_policy": "deny", "tokens": {"master": ROOT_TOKEN}},
        });
        let file = scratch.join("consul.json");
        std::fs::write(&file, config.to_string()).unwrap();
        let args = [
            "agent".into(),
            "-dev".into(),
            format!("-config-file={}", file.display()),
        ];
        let consul = Self {
            url: format!("http://127.0.0.1:{http}"),
            _server: supervise(&scratch, &programs::find("consul"), &args),
        };
        wait_until("Consul has ACLs", || {
            let reply = consul.try_call("GET", "auth-methods", &Value::Null, Some(ROOT_TOKEN));
            reply.is_ok_and(|reply| reply.status == 200)
        });
        consul
    }

    /// A call under `/v1/acl/`, as its administrator.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Value {
        let reply = self.try_call(method, path, body, Some(ROOT_TOKEN)).unwrap();
        assert_eq!(
            reply.status,
            200,
            "{}",
            String::from_utf8_lossy(&reply.body)
        );
        reply.body_json()
    }

    /// What a pod gets when it logs in.
    pub fn log_in(&self, method: &str, token: &str) -> String {
        let body = json!({"AuthMethod": method, "BearerToken": token});
        String::from_utf8(self.try_call("POST", "login", &body, None).unwrap().body).unwrap()
    }

    fn try_call(
        &self,
        method: &str,
        path: &str,
        body: &Value,
        token: Option<&str>,
    ) -> std::io::Result<Response> {
        let headers = Vec::from_iter(token.map(|it| ("x-consul-token".to_owned(), it.to_owned())));
        let url = format!("{}/v1/acl/{path}", self.url);
        fetch(&LAB_CA, method, &url, &headers, body.to_string().as_bytes())
    }
}
