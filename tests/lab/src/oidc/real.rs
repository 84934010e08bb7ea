//! The real oidc-provider, an API server that trusts it, and Chromium to sign in with.

use std::path::Path;
use std::process::Child;
use std::sync::LazyLock;

use serde_json::json;

use super::{CLIENT, SECRET};
use crate::cluster::{Cluster, free_ports, supervise};
use crate::pki::LAB_CA;
use crate::server::fetch;
use crate::{Cmd, World, programs, wait_until};

pub struct RealProvider {
    pub issuer: String,
    /// It takes the ID tokens of [`CLIENT`], names users by e-mail address, and gives the group
    /// `platform` every right.
    pub cluster: Cluster,
    _server: Child,
}

fn script(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/oidc");
    folder.join(name).display().to_string()
}

impl RealProvider {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<RealProvider> = LazyLock::new(RealProvider::start);
        &SHARED
    }

    fn start() -> Self {
        let scratch = tempfile::tempdir().unwrap().keep();
        let write = |name: &str, contents: &str| {
            std::fs::write(scratch.join(name), contents).unwrap();
            scratch.join(name).display().to_string()
        };
        let ([port, ..], leaf) = (free_ports(), LAB_CA.issue("oidc-provider"));
        let args = [
            script("provider.cjs"),
            port.to_string(),
            write("certificate.pem", &leaf.certificate),
            write("key.pem", &leaf.key),
            SECRET.to_owned(),
        ];
        let server = supervise(&scratch, &programs::find("node"), &args);
        let issuer = format!("https://127.0.0.1:{port}");
        // The API server refuses tokens until it has read the provider's keys.
        wait_until("oidc-provider answers", || {
            fetch(&LAB_CA, "GET", &format!("{issuer}/jwks"), &[], b"").is_ok()
        });
        let cluster = Cluster::start_with(
            &LAB_CA,
            &[
                format!("--oidc-issuer-url={issuer}"),
                format!("--oidc-client-id={CLIENT}"),
                format!("--oidc-ca-file={}", write("ca.pem", &LAB_CA.pem())),
                "--oidc-username-claim=email".to_owned(),
                "--oidc-groups-claim=groups".to_owned(),
            ],
        );
        let binding = json!({
            "metadata": {"name": "platform"},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "Group", "name": "platform"}],
        });
        let bindings = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
        assert_eq!(
            cluster.as_admin("POST", bindings, &binding).unwrap().status,
            201
        );
        Self {
            issuer,
            cluster,
            _server: server,
        }
    }
}

impl World {
    /// Signs in at the real provider, and prints the last page. A device code is one more argument.
    pub fn chromium(&self, address: &str, user: &str) -> Cmd {
        (self.program("node", "").arg(script("browser.cjs")))
            .arg(programs::find("chromium"))
            .args([address, user])
    }
}
