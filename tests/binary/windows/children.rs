//! Batch files, `credential_process`, and killing a child.

use std::fs::File;

use kubecred_lab::{World, aws, azure, google, wait_until};

use crate::{aws_identity, azure_identity, eks, world};

fn print_keys(user: &str) -> String {
    format!("echo '{}'", aws::user(user).process_output())
}

fn set_process(world: &World, line: &str) {
    let config = format!("[default]\r\ncredential_process = {line}\r\n");
    world.write(".aws/config", config);
}

#[test]
fn az_is_a_cmd_file_or_from_pip_a_bat_file() {
    for file in ["bin/az.cmd", "bin/az.bat"] {
        let world = world();
        world.install_fake_az("ada@lab.test");
        std::fs::rename(world.path("bin/az.cmd"), world.path(file)).unwrap();
        // Both installers put a script for Bash beside it.
        world.write("bin/az", "#!/usr/bin/env bash\n");
        let command = world.kubecred("aks --login azurecli");
        for _ in 0..2 {
            assert_eq!(azure_identity(&command), "ada@lab.test");
        }
        assert_eq!(world.az_token_runs(), 1);
        assert!(world.read("az.log").contains(azure::AKS_SERVER));
    }
}

#[test]
fn a_program_in_the_working_directory_is_not_run() {
    let world = world();
    world.install_fake_az("ada@lab.test");
    let mut command = world.kubecred("aks --login azurecli").env("PATH", ".");
    command.directory = world.path("bin");
    command.run().fails(3, &["cannot run az"]);
}

#[test]
fn an_argument_of_a_batch_file_stays_text() {
    const NAME: &str = "R&D (test) ^ ops";
    let world = world();
    world.install_fake_az("ada@lab.test");
    let profile = world.read(".azure/azureProfile.json");
    world.write(
        ".azure/azureProfile.json",
        profile.replace("Production", NAME),
    );
    let command = world.kubecred("aks --login azurecli --subscription");
    command.arg(NAME).run().token();
    let log = world.read("az.log");
    assert!(log.contains(&format!("--subscription {NAME}")), "{log}");
}

#[test]
fn gcloud_is_a_cmd_file_and_keeps_its_files_in_appdata() {
    let world = world();
    world.install_fake_gcloud("ada");
    let command = world.kubecred("gke");
    for _ in 0..2 {
        assert_eq!(google::lineage_of(&command.run().token()), "ada");
    }
    assert_eq!(world.gcloud_token_runs(), 1);
    let file = world.write("Roaming/gcloud/configurations/config_default", "damaged");
    let run = command.env("APPDATA", world.path("Roaming")).run();
    run.fails(3, &[file.to_str().unwrap()]);
}

#[test]
fn credential_process_is_split_by_the_rules_of_windows() {
    let world = world();
    let body = format!("echo \"$@\" > said; {}", print_keys("carol"));
    for program in [
        world.script("Program Files/keys", &body),
        world.batch_file("my keys.cmd", &body),
    ] {
        let line = format!(r#""{}" C:\vault\it's "a b""#, program.display());
        set_process(&world, &line);
        assert_eq!(aws_identity(&eks(&world, "")), "carol");
        assert_eq!(world.read("said"), "C:\\vault\\it's a b\n");
        world.write("said", "");
    }
}

#[test]
fn only_the_go_tools_take_a_bare_name_for_a_batch_file() {
    let world = world();
    world.batch_file("keys.cmd", &print_keys("carol"));
    set_process(&world, "keys");
    let authenticator = world.kubecred("token -i lab --region eu-west-1");
    assert_eq!(aws_identity(&authenticator), "carol");
    world.batch_file("keys.exe.bat", &print_keys("alice"));
    eks(&world, "").run().fails(3, &["install keys.exe"]);

    set_process(&world, "keys | more");
    authenticator
        .run()
        .fails(3, &["needs a shell", ".cmd file"]);
}

#[test]
fn the_program_behind_a_batch_file_is_killed_with_it() {
    let world = world();
    world.script("az", "touch started; sleep 600");
    let command = world.kubecred("aks --login azurecli --timeout 5s");
    command.run().fails(6, &["time ran out waiting for az"]);
    assert!(world.path("started").exists());
    // A program's file cannot be written while it runs.
    let program = world.path("libexec/az.cmd-script.exe");
    wait_until("the program is gone", || {
        File::options().write(true).open(&program).is_ok()
    });

    world.script("az", "yes");
    command.line("--timeout 1m").run().fails(6, &["8 MiB"]);
}
