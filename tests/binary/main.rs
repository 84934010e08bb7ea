//! The real binary against the lab's stand-ins. These need no other program.

#![expect(
    clippy::indexing_slicing,
    clippy::unwrap_used,
    reason = "a panic is how a test fails"
)]
#![cfg_attr(unix, expect(clippy::panic, reason = "as above"))]

mod aks;
mod aks_auto;
mod aks_dialects;
mod aks_login;
mod aks_people;
mod aks_workloads;
mod cache;
mod cache_faults;
mod cache_keys;
mod convert;
mod convert_anchors;
mod convert_commands;
mod convert_login;
mod convert_properties;
#[cfg(unix)]
mod convert_safety;
mod crowds;
mod discover;
mod discover_aks;
mod discover_eks;
mod discover_gke;
mod discover_rancher;
#[cfg(unix)]
mod docs;
mod doctor;
mod doctor_argocd;
mod doctor_causes;
mod doctor_files;
mod doctor_gate;
mod doctor_plugins;
mod doctor_terraform;
mod eks;
mod eks_dialects;
mod eks_faults;
mod eks_login;
mod eks_prompts;
mod eks_sign_ins;
mod eks_sources;
mod export;
mod export_fleets;
mod gke_adc;
mod gke_auto;
mod gke_cache_keys;
mod gke_federation;
mod gke_gcloud;
mod gke_switching;
#[cfg(unix)]
mod install;
mod keychain;
mod lab;
mod leftovers;
mod limits;
mod near_misses;
mod network;
mod oidc;
mod oidc_convert;
mod oidc_keys;
mod oidc_kubelogin;
mod oidc_people;
mod oidc_refresh;
#[cfg(unix)]
mod packaging;
mod prompts;
mod protocol;
mod rancher;
mod rancher_cli;
mod rancher_connection;
mod rancher_login;
mod rancher_rotation;
mod rancher_sso;
mod release;
mod release_files;
mod secrets;
mod sign_in;
#[cfg(windows)]
mod windows;

use kubecred_lab::{Cmd, World, aws, azure, programs};

fn binary() -> String {
    programs::kubecred(env!("CARGO_BIN_EXE_kubecred"))
}

fn world() -> World {
    World::new(binary())
}

#[cfg(unix)]
fn mode_of(path: impl AsRef<std::path::Path>) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&path.as_ref().metadata().unwrap()) & 0o777
}

/// A path with this system's separator.
fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// How a hint sets one variable for a command. `value` has no quote in it.
fn with_variable(name: &str, value: &str, command: &str) -> String {
    if cfg!(windows) {
        let name = format!("$env:{name}");
        format!(
            "$was = {name}; try {{ {name} = '{value}'; {command} }} finally {{ {name} = $was }}"
        )
    } else if value.contains([' ', '~']) {
        format!("{name}='{value}' {command}")
    } else {
        format!("{name}={value} {command}")
    }
}

/// `kubecred eks` for the lab's cluster, with no credentials yet.
fn eks(world: &World, flags: &str) -> Cmd {
    world
        .kubecred("eks --cluster-name lab --region eu-west-1")
        .line(flags)
}

/// Alice, assuming the role `deployer`.
fn eks_role(world: &World) -> Cmd {
    let command = eks(world, "--role-arn").arg(aws::role_arn("deployer"));
    command.envs(aws::user("alice").variables())
}

/// The lab's application, with its secret.
fn spn(world: &World) -> Cmd {
    world
        .kubecred("aks --login spn")
        .envs(azure::app_variables(azure::APP))
}

/// The chain of identities behind the EKS token that `command` prints, like `alice > deployer`.
#[track_caller]
fn aws_identity(command: &Cmd) -> String {
    aws::verify(&command.run().token(), aws::CLUSTER)
        .unwrap()
        .lineage
}

#[track_caller]
fn azure_identity(command: &Cmd) -> String {
    azure::verify(&command.run().token()).unwrap()
}
