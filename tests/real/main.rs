//! Real clients and peer tools against a real API server. `tests/run` installs them and runs these.

#![cfg(unix)]
#![expect(
    clippy::indexing_slicing,
    clippy::unwrap_used,
    reason = "a panic is how a test fails"
)]

mod with_a_private_rancher;
mod with_aws_cli;
mod with_aws_configs;
mod with_aws_login;
mod with_az;
mod with_converted_kubeconfigs;
mod with_discovered_clusters;
mod with_doctor;
mod with_five_failures;
mod with_fixes;
mod with_gcloud;
mod with_generated_users;
mod with_gke_plugin;
#[cfg(target_os = "linux")]
mod with_gnome_keyring;
mod with_helm;
mod with_k9s;
mod with_kubectl;
mod with_kubelogin;
mod with_kubelogins_conversion;
mod with_moto;
mod with_mutated_kubeconfigs;
mod with_npm_client;
mod with_oidc_provider;
mod with_opentofu;
mod with_python;
mod with_shared_users;
mod with_terraform;
mod with_terraform_faults;
mod with_unshare;

use kubecred_lab::cluster::{Cluster, kubeconfig};
use kubecred_lab::{Cmd, World, aws, azure, google, oidc, programs};
use serde_json::{Value, json};

fn world() -> World {
    World::new(programs::kubecred(env!("CARGO_BIN_EXE_kubecred")))
}

/// A user whose plugin is `kubecred` with these arguments.
fn exec_user(args: &str) -> Value {
    json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "kubecred",
        "args": args.split(' ').collect::<Vec<_>>(),
    }})
}

fn write_kubeconfig(world: &World, server: &str, user: Value) {
    world.write(
        ".kube/config",
        kubeconfig(server, Cluster::shared().ca, user).to_string(),
    );
}

fn whoami(world: &World) -> Cmd {
    world.program(
        "kubectl",
        "auth whoami -o jsonpath={.status.userInfo.username}",
    )
}

/// One way to reach the cluster through kubecred.
struct Route {
    provider: &'static str,
    server: String,
    args: String,
    variables: Vec<(&'static str, String)>,
    user: String,
}

/// A route for each provider.
fn routes(world: &World) -> [Route; 5] {
    let cluster = Cluster::shared();
    world.rancher.attach(cluster);
    // As long as the other providers' tokens last.
    world.oidc.set(|it| it.lifetime = 3600);
    let google_key = world.write_google_key("ci").display().to_string();
    [
        Route {
            provider: "eks",
            server: cluster.url.clone(),
            args: format!(
                "eks --cluster-name lab --region eu-west-1 --role-arn {}",
                aws::role_arn("deployer")
            ),
            variables: aws::user("alice").variables(),
            user: format!(
                "arn:aws:sts::{}:assumed-role/deployer/kubecred",
                aws::ACCOUNT
            ),
        },
        Route {
            provider: "aks",
            server: cluster.url.clone(),
            args: "aks --login spn".to_owned(),
            variables: azure::app_variables(azure::APP).into(),
            user: azure::APP.to_owned(),
        },
        Route {
            provider: "rancher",
            server: world.rancher.proxy_url(),
            args: "rancher".to_owned(),
            variables: vec![("RANCHER_TOKEN_KEY", world.rancher.key("ada"))],
            user: "ada".to_owned(),
        },
        Route {
            provider: "gke",
            server: cluster.url.clone(),
            args: "gke --login adc".to_owned(),
            variables: vec![("GOOGLE_APPLICATION_CREDENTIALS", google_key)],
            user: google::service_account("ci"),
        },
        Route {
            provider: "oidc",
            server: cluster.url.clone(),
            args: format!(
                "oidc --issuer {} --client-id {} --login password --username bo --password-env PASSWORD",
                world.oidc.issuer(),
                oidc::CLIENT
            ),
            variables: vec![("PASSWORD", oidc::password_of("bo"))],
            user: "bo".to_owned(),
        },
    ]
}

/// Pastes a fix into a shell that has kubectl and consul.
fn paste(world: &World, fix: &str) -> Cmd {
    let shell = world.command("/bin/sh").args(["-ec", fix]);
    let kubectl = programs::find("kubectl");
    let folders = std::env::split_paths(&shell.vars[std::ffi::OsStr::new("PATH")]);
    let path = std::env::join_paths(folders.chain(kubectl.parent().map(Into::into))).unwrap();
    shell.env("PATH", path)
}
