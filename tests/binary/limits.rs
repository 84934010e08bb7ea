//! Input over a limit gets an error that names the limit, without being read into memory.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::{Fault, Server};
use kubecred_lab::{Cmd, Run};
use serde_json::json;

use crate::{eks, eks_role, spn, world};

fn capped(command: Cmd) -> Run {
    capped_at(256, command)
}

/// Only Linux enforces the memory limit.
fn capped_at(mib: usize, command: Cmd) -> Run {
    if cfg!(windows) {
        return command.run();
    }
    let script = format!("ulimit -d {}; exec \"$@\"", mib << 10);
    command.wrapped_in("/bin/sh", &["-c", &script, "sh"]).run()
}

#[cfg(unix)]
#[test]
fn huge_and_endless_files_are_refused() {
    let world = world();
    let huge = world.write("tf/huge.tf", "");
    std::fs::File::create(&huge)
        .unwrap()
        .set_len(4 << 30)
        .unwrap();
    for file in [huge.to_str().unwrap(), "/dev/zero"] {
        let with = |line: &str| world.kubecred(line).arg(file);
        for (command, limit) in [
            (with("convert --dry-run --kubeconfig"), "32 MiB"),
            (with("export terraform --kubeconfig"), "32 MiB"),
            (with("doctor --kubeconfig"), "32 MiB"),
            (with("doctor --argocd"), "32 MiB"),
            (with("doctor --consul"), "4 MiB"),
            (with("rancher --token-file"), "4 MiB"),
            (spn(&world).arg("--client-certificate").arg(file), "4 MiB"),
            (spn(&world).env("SSL_CERT_FILE", file), "4 MiB"),
            (eks(&world, "").env("AWS_CONFIG_FILE", file), "4 MiB"),
        ] {
            capped(command).fails(3, &[limit]);
        }
    }
    capped(world.kubecred("doctor --terraform tf")).says(&["terraform-unreadable", "64 MiB"]);
    let login = world
        .kubecred("rancher login --token-stdin --server")
        .arg(&world.rancher.url);
    capped(login.wrapped_in("/bin/sh", &["-c", "exec \"$@\" </dev/zero", "sh"]))
        .fails(3, &["4 MiB"]);
}

#[test]
fn yaml_that_expands_or_nests_without_end_is_refused() {
    let world = world();
    let doubling = |level: usize| format!("a{0}: &a{0} [*a{level}, *a{level}]\n", level + 1);
    let aliases = "a0: &a0 x\n".to_owned() + &(0..60).map(doubling).collect::<String>();
    for text in [aliases, "[".repeat(1 << 20), "- ".repeat(1 << 20)] {
        world.write("it.yaml", text);
        for line in ["convert --kubeconfig it.yaml", "doctor --argocd it.yaml"] {
            capped(world.kubecred(line)).fails(3, &["limit"]);
        }
    }
}

#[test]
fn yaml_with_millions_of_values_is_refused() {
    let world = world();
    world.write("it.yaml", format!("a: [{}]", "a,".repeat(15 << 20)));
    capped_at(1024, world.kubecred("convert --kubeconfig it.yaml"))
        .fails(3, &["limit of 1 million"]);
}

#[test]
fn a_deep_user_is_undone_and_a_huge_one_is_refused() {
    let world = world();
    let config = |unknown: String| {
        let exec = "{command: aws, args: [eks, get-token, --cluster-name, lab]}";
        format!("users: [{{name: u, user: {{exec: {exec}, x: {unknown}}}}}]\n")
    };
    world.write(".kube/config", config("{a: ".repeat(50) + &"}".repeat(50)));
    world.kubecred("convert").run().says(&["converted u"]);
    world.write(".kube/config", world.read(".kube/config") + "# an edit");
    world.kubecred("convert --undo").run().ok();
    assert!(world.read(".kube/config").contains("command: aws"));

    world.write(".kube/config", config(format!("[{}]", "a,".repeat(10_000))));
    world
        .kubecred("convert")
        .run()
        .fails(3, &["limit of 10,000"]);
}

#[test]
fn a_padded_file_lets_its_aliases_expand_no_further() {
    let world = world();
    let padding = format!("# {}\n", "x".repeat(1 << 20));
    let doubling =
        |level: usize| format!("a{0}: &a{0} {{a: *a{level}, b: *a{level}}}\n", level + 1);
    let nested = "a0: &a0 x\n".to_owned() + &(0..19).map(doubling).collect::<String>();
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(100));
    for (text, limit) in [(padding + &nested, "16 times the file"), (long, "32 MiB")] {
        world.write("it.yaml", text);
        for line in ["convert --kubeconfig it.yaml", "doctor --argocd it.yaml"] {
            capped(world.kubecred(line)).fails(3, &[limit]);
        }
    }
}

#[test]
fn json_that_would_fill_the_memory_is_refused() {
    let world = world();
    let mappings = |count| format!("[{}0]", r#"{"\"":{}},"#.repeat(count));
    world.write("consul.json", mappings(400_000));
    capped(world.kubecred("doctor --consul consul.json")).fails(3, &["limit of"]);

    let label = "x".repeat(1 << 20);
    let one_label = format!(
        r#"{{"module": {{"{label}": [{}{{}}]}}}}"#,
        "{},".repeat(1000)
    );
    world.write("tf/main.tf.json", one_label);
    capped(world.kubecred("doctor --terraform tf")).says(&["limit of 3 million"]);
}

#[test]
fn a_large_terraform_file_is_checked() {
    let world = world();
    let rule = |at| {
        format!(
            "resource \"a_b\" \"n{at}\" {{\n  tags = {{ name = \"n-${{var.it}}\", port = {at} }}\n  rule {{\n    to = [1, 2]\n  }}\n}}\n"
        )
    };
    let text = (0..95_000).map(rule).collect::<String>()
        + &format!(
            "locals {{ a = [{}] }}\n",
            "{ key = \"value\" },".repeat(500_000)
        )
        + "provider \"helm\" {}";
    assert!(text.len() > 18 << 20);
    world.write("main.tf", text);
    capped(world.kubecred("doctor --terraform . --timeout 5m")).says(&["terraform-unconfigured"]);
}

#[test]
fn a_large_provider_block_is_not_all_kept_in_memory() {
    let world = world();
    let mut text = "provider \"helm\" {\nkubernetes {\n".to_owned();
    text.extend((0..2500).map(|at| format!("a{at} = [{}]\n", "1,".repeat(1000))));
    world.write("main.tf", text + "}\n}");
    capped(world.kubecred("doctor --terraform . --timeout 5m")).says(&["terraform-unconfigured"]);
}

#[test]
fn a_root_with_too_many_providers_names_the_limit() {
    let world = world();
    for block in [
        "provider helm { alias = \"a@\" }\n",
        "resource helm_release a@ { provider = helm.a@ }\n",
    ] {
        let blocks = (0..30_000).map(|at| block.replace('@', &at.to_string()));
        world.write("main.tf", blocks.collect::<String>());
        let doctor = world.kubecred("doctor --terraform . --timeout 5m -o sarif");
        capped(doctor).says(&["terraform-unreadable", "limit of 10,000"]);
    }
}

#[test]
fn terraform_values_and_modules_that_double_stay_small() {
    let world = world();
    let doubling = |at: usize| {
        let next = at + 1;
        format!(
            "t{at} = \"${{local.t{next}}}${{local.t{next}}}\"\nl{at} = concat(local.l{next}, local.l{next})\n"
        )
    };
    let locals: String = (0..60).map(doubling).collect();
    let provider = "provider \"kubernetes\" {\nhost = local.t0\nconfig_paths = local.l0\n}";
    let calls = |to: usize| {
        format!(
            "module \"a\" {{ source = \"../{to}\" }}\nmodule \"b\" {{ source = \"../{to}\" }}\n"
        )
    };
    for at in 1..30 {
        world.write(&format!("{at}/main.tf"), calls(at + 1));
    }
    world.write(
        "0/main.tf",
        format!(
            "{}locals {{\n{locals}t60 = \"x\"\nl60 = [1]\n}}\n{provider}",
            calls(1)
        ),
    );
    capped(world.kubecred("doctor --terraform 0 --timeout 5m"))
        .says(&["past the limits", "no errors"]);
}

#[test]
fn endless_replies_are_refused() {
    let world = world();
    let server = Server::https(crate::doctor::welcome);
    for server in [&*world.sts, &*world.entra, &server] {
        server.fail(Fault::Flood);
    }
    world.script("flood", "yes");
    world.write(".aws/config", "[default]\ncredential_process = flood");
    let process = eks(&world, "");
    for command in [eks_role(&world), spn(&world), process] {
        capped(command).fails(6, &["8 MiB"]);
    }
    world.write(
        ".kube/config",
        kubeconfig(&server.url, &LAB_CA, json!({})).to_string(),
    );
    capped(world.kubecred("doctor")).says(&["8 MiB"]);
}
