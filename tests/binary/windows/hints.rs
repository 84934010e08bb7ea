//! Commands to paste are for PowerShell.

use std::path::Path;

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use serde_json::json;

use crate::aks_people::device;
use crate::world;

#[test]
fn a_hint_sets_its_variables_for_the_one_command() {
    let world = world();
    let command = (device(&world).without("KUBECRED_CACHE_DIR"))
        .env("KUBECRED_DATA_DIR", r"Ada's data\new")
        .line("--login-hint ada@lab.test");
    let start = "$was = $env:KUBECRED_DATA_DIR; \
                 try { $env:KUBECRED_DATA_DIR = 'Ada''s data\\new'; kubecred aks login ";
    let end = " } finally { $env:KUBECRED_DATA_DIR = $was }\n";
    command.run().fails(5, &[start, end]);
}

#[test]
fn the_sign_in_of_az_has_its_flags_inside_the_block() {
    let world = world();
    world.script("az", "echo 'ERROR: Please run az login' >&2; exit 1");
    let command = world.kubecred("aks --login azurecli --tenant-id lab.test");
    let words = "try { $env:AZURE_CONFIG_DIR = 'work'; az login --tenant lab.test } finally";
    let run = command.env("AZURE_CONFIG_DIR", "work").run();
    run.fails(5, &[words]);
}

#[test]
fn doctors_fixes_use_no_unix_command() {
    let world = world();
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "plugin"});
    let user = json!({"token": "marker-old", "exec": exec});
    let config = kubeconfig("https://127.0.0.1:9", &LAB_CA, user);
    let path = world.write("my config", config.to_string());
    let run = world.kubecred("doctor --kubeconfig").arg(&path).run();
    let path = path.display();
    run.says(&[
        &format!("Copy-Item -LiteralPath '{path}' -Destination ('{path}.bak-' + (New-Guid))"),
        &format!("kubectl config '--kubeconfig={path}' unset users.lab.token"),
    ]);
}

#[test]
fn a_program_in_a_folder_with_a_space_gets_the_call_operator() {
    let world = crate::convert::with_kubeconfig();
    let copy = world.kubecred("copy-to").arg(world.path("My Tools"));
    copy.run().ok();
    let program = world.path("My Tools/kubecred.exe");
    let doctor = world.command(&program).line("doctor");
    let run = doctor.env("PATH", Path::new("")).run();
    run.says(&[&format!("& '{}' convert --context=", program.display())]);
}
