//! A real etcd and kube-apiserver, whose token webhook checks tokens as EKS and AKS do.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::pki::{Ca, LAB_CA};
use crate::server::{Request, Response, Server, fetch};
use crate::{aws, azure, programs};

pub const ADMIN_TOKEN: &str = "marker-cluster-admin";

/// Runs a server until its stdin closes, which happens however the tests end, then tidies up.
const UNTIL_STDIN_CLOSES: &str =
    r#"scratch=$1; shift; "$@" & read -r _; kill -9 $!; wait; rm -rf "$scratch""#;

pub struct Cluster {
    pub url: String,
    pub ca: &'static Ca,
    _webhook: Server,
    _servers: [Child; 2],
}

impl Cluster {
    /// The cluster that the tests of one process share. In EKS tokens its name is [`aws::CLUSTER`].
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&LAB_CA));
        &SHARED
    }

    pub fn start(ca: &'static Ca) -> Self {
        Self::start_with(ca, &[])
    }

    /// With more flags for the API server.
    pub fn start_with(ca: &'static Ca, flags: &[String]) -> Self {
        let (etcd, api_server) = (programs::find("etcd"), programs::find("kube-apiserver"));
        let scratch = tempfile::tempdir().unwrap().keep();
        let write = |name: &str, contents: &str| {
            fs::write(scratch.join(name), contents).unwrap();
            scratch.join(name).display().to_string()
        };
        let webhook = Server::https(review_token);
        let leaf = ca.issue("kube-apiserver");
        let key = write("key.pem", &leaf.key);
        let webhook_config = kubeconfig(&webhook.url, &LAB_CA, json!({}));

        let [client_port, peer_port, port] = free_ports();
        let (client, peer) = (
            format!("http://127.0.0.1:{client_port}"),
            format!("http://127.0.0.1:{peer_port}"),
        );
        let etcd = supervise(
            &scratch,
            &etcd,
            &[
                format!("--data-dir={}", scratch.join("etcd-data").display()),
                format!("--listen-client-urls={client}"),
                format!("--advertise-client-urls={client}"),
                format!("--listen-peer-urls={peer}"),
                format!("--initial-advertise-peer-urls={peer}"),
                format!("--initial-cluster=default={peer}"),
            ],
        );
        let api_server = supervise(
            &scratch,
            &api_server,
            &[
                flags,
                &[
                    format!("--etcd-servers={client}"),
                    format!("--secure-port={port}"),
                    format!(
                        "--tls-cert-file={}",
                        write("certificate.pem", &leaf.certificate)
                    ),
                    format!("--tls-private-key-file={key}"),
                    format!("--client-ca-file={}", write("ca.pem", &ca.pem())),
                    format!("--service-account-key-file={key}"),
                    format!("--service-account-signing-key-file={key}"),
                    format!(
                        "--authentication-token-webhook-config-file={}",
                        write("webhook.json", &webhook_config.to_string())
                    ),
                    "--authentication-token-webhook-version=v1".into(),
                    "--authentication-token-webhook-cache-ttl=0s".into(),
                    "--authorization-mode=RBAC".into(),
                    "--bind-address=127.0.0.1".into(),
                    "--advertise-address=127.0.0.1".into(),
                    "--endpoint-reconciler-type=none".into(),
                    "--service-account-issuer=https://kubernetes.default.svc".into(),
                    "--service-cluster-ip-range=10.0.0.0/24".into(),
                ],
            ]
            .concat(),
        );
        let cluster = Self {
            url: format!("https://127.0.0.1:{port}"),
            ca,
            _webhook: webhook,
            _servers: [etcd, api_server],
        };
        let is_ready = |path| {
            cluster
                .as_admin("GET", path, &Value::Null)
                .is_ok_and(|reply| reply.status == 200)
        };
        let started = Instant::now();
        while !(is_ready("/readyz") && is_ready("/api/v1/namespaces/default")) {
            let log = || fs::read_to_string(scratch.join("kube-apiserver.log")).unwrap();
            assert!(
                started.elapsed().as_secs() < 90,
                "the API server did not start:\n{}",
                log()
            );
            thread::sleep(Duration::from_millis(100));
        }
        cluster
    }

    pub fn as_admin(&self, method: &str, path: &str, body: &Value) -> std::io::Result<Response> {
        let headers = [
            ("authorization", format!("Bearer {ADMIN_TOKEN}")),
            ("content-type", "application/json".into()),
        ];
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        let url = format!("{}{path}", self.url);
        fetch(
            self.ca,
            method,
            &url,
            &headers.map(|(name, value)| (name.to_owned(), value)),
            body.as_bytes(),
        )
    }

    /// A token of a service account in `default`, which is made if need be.
    pub fn service_account_token(&self, name: &str) -> String {
        let accounts = "/api/v1/namespaces/default/serviceaccounts";
        self.as_admin("POST", accounts, &json!({"metadata": {"name": name}}))
            .unwrap();
        let reply = self.as_admin(
            "POST",
            &format!("{accounts}/{name}/token"),
            &json!({"spec": {}}),
        );
        reply.unwrap().body_json()["status"]["token"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn has_namespace(&self, name: &str) -> bool {
        let reply = self.as_admin("GET", &format!("/api/v1/namespaces/{name}"), &Value::Null);
        reply.unwrap().status == 200
    }
}

/// A kubeconfig with one cluster, user and context, each named `lab`.
pub fn kubeconfig(server: &str, ca: &Ca, user: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "lab",
        "clusters": [{"name": "lab", "cluster": {"server": server, "certificate-authority-data": STANDARD.encode(ca.pem())}}],
        "users": [{"name": "lab", "user": user}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
    })
}

fn review_token(request: &Request) -> Response {
    let review = request.json();
    let token = review["spec"]["token"].as_str().unwrap_or_default();
    let user = if token == ADMIN_TOKEN {
        Ok("admin".to_owned())
    } else if token.starts_with("k8s-aws") {
        aws::verify(token, aws::CLUSTER).map(|principal| principal.arn)
    } else if token.starts_with("ya29.") {
        crate::google::verify(token)
    } else if let Some(subject) = crate::oidc::verify(token) {
        Ok(subject)
    } else {
        azure::verify(token)
    };
    let status = match user {
        Ok(name) if name.contains("powerless") => {
            json!({"authenticated": true, "user": {"username": name}})
        }
        Ok(name) => {
            json!({"authenticated": true, "user": {"username": name, "groups": ["system:masters"]}})
        }
        Err(why) => json!({"authenticated": false, "error": why}),
    };
    Response::json(
        200,
        json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "status": status}),
    )
}

pub(crate) fn supervise(scratch: &Path, program: &Path, args: &[String]) -> Child {
    let log = File::create(
        scratch
            .join(program.file_name().unwrap())
            .with_extension("log"),
    )
    .unwrap();
    let mut supervisor = Command::new("/bin/sh");
    // Ctrl-C must not end the supervisor before it has ended the server.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut supervisor, 0);
    supervisor
        .args(["-c", UNTIL_STDIN_CLOSES, "sh"])
        .args([scratch, program])
        .args(args)
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .stdin(Stdio::piped())
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn()
        .unwrap()
}

/// Ports below the ephemeral range, so that no stand-in takes one before its server has started.
pub fn free_ports() -> [u16; 3] {
    let mut free =
        std::iter::repeat_with(|| TcpListener::bind(("127.0.0.1", fastrand::u16(15_000..30_000))))
            .flatten();
    [(); 3]
        .map(|()| free.next().unwrap())
        .map(|listener| listener.local_addr().unwrap().port())
}
