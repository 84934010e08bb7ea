//! `kubecred status` on a large kubeconfig.

use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::{World, aws, azure};
use serde_json::Value;

use crate::measure::{Figures, Subject, Upstream};

const CONTEXTS: usize = 1000;
const ACCOUNTS: usize = 50;

/// Nobody is signed in, so every context must need a sign-in.
pub fn status(kubecred: &Path) -> Subject {
    let world = Rc::new(World::new(kubecred));
    world.write(".aws/config", aws_config());
    world.write(".kube/config", kubeconfig());
    let is_valid = |output: &str| {
        let report: Value = serde_json::from_str(output).unwrap_or_default();
        let contexts = report["contexts"].as_array().into_iter().flatten();
        contexts
            .filter(|it| it["state"] == "sign-in-needed")
            .count()
            == CONTEXTS
    };
    Subject {
        name: "kubecred",
        command: world.kubecred("status -o json"),
        world,
        is_valid: Rc::new(is_valid),
        upstream: Upstream::Each(0),
        cache: None,
        figures: Figures::default(),
    }
}

fn aws_config() -> String {
    let mut config = format!(
        "[sso-session corp]\nsso_start_url = {}\nsso_region = eu-west-1\n",
        aws::SSO_START_URL
    );
    for account in 0..ACCOUNTS {
        let settings =
            format!("sso_session = corp\nsso_account_id = {account:012}\nsso_role_name = admin");
        writeln!(config, "[profile p{account}]\n{settings}").unwrap();
    }
    config
}

/// Six in ten contexts are for EKS, three for AKS and one for Rancher. Each has its own user, and
/// a cluster with a certificate authority.
fn kubeconfig() -> String {
    let authority = STANDARD.encode(LAB_CA.pem());
    let [mut clusters, mut contexts, mut users] =
        ["clusters", "contexts", "users"].map(|list| format!("{list}:\n"));
    for number in 0..CONTEXTS {
        let args = match number % 10 {
            0..6 => format!(
                "--region eu-west-1 eks get-token --cluster-name c{number} --profile p{}",
                number % ACCOUNTS
            ),
            6..9 => format!(
                "get-token --login devicecode --server-id {} --tenant-id lab.test",
                azure::AKS_SERVER
            ),
            _ => format!("rancher --server rancher.lab.test --cluster c-{number:05}"),
        };
        let args = args.replace(' ', "\n      - ");
        let name = format!("- name: c{number}\n ");
        writeln!(clusters, "{name} cluster:\n    server: https://c{number}.lab.test\n    certificate-authority-data: {authority}").unwrap();
        writeln!(
            contexts,
            "{name} context:\n    cluster: c{number}\n    user: c{number}"
        )
        .unwrap();
        writeln!(users, "{name} user:\n    exec:\n      apiVersion: client.authentication.k8s.io/v1beta1\n      command: kubecred\n      args:\n      - {args}").unwrap();
    }
    clusters + &contexts + &users
}
