//! doctor as the gate of a pull request: which findings count, and SARIF.

use kubecred_lab::World;
use kubecred_lab::server::Server;
use serde_json::Value;
#[cfg(unix)]
use serde_json::json;

use crate::doctor::{plugin, use_server, welcome};
use crate::doctor_files::RESOURCE;
use crate::world;

/// Argo CD ignores it, for lack of its label. That is a warning.
const SECRET: &str = "kind: Secret
stringData: {server: 'https://kubernetes.default.svc', config: '{}'}
";

fn sarif(world: &World, flags: &str) -> Vec<String> {
    let run = world.kubecred("doctor -o sarif").line(flags).run();
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(log["version"], "2.1.0");
    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array();
    let line = |result: &Value| {
        assert!(rules.unwrap().iter().any(|it| it["id"] == result["ruleId"]));
        let place = &result["locations"][0]["physicalLocation"];
        let (uri, line) = (
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"],
        );
        format!("{} {} {uri}:{line}", result["level"], result["ruleId"]).replace('"', "")
    };
    let results = log["runs"][0]["results"].as_array().unwrap();
    results.iter().map(line).collect()
}

#[test]
fn flags_choose_the_findings_that_fail_the_run() {
    let world = world();
    world.write("argo.yaml", SECRET);
    let doctor = |flags: &str| {
        world
            .kubecred("doctor --argocd argo.yaml")
            .line(flags)
            .run()
    };
    for (flags, code, tally) in [
        ("", 0, "no errors, 1 warning\n"),
        ("--fail-on error", 0, "no errors, 1 warning\n"),
        ("--fail-on warning", 1, "no errors, 1 warning\n"),
        ("--fail-on warning --ignore anonymous", 1, "1 warning\n"),
        (
            "--fail-on warning --ignore anonymous,setting-invalid",
            0,
            "no warnings, 1 ignored\n",
        ),
    ] {
        let run = doctor(flags);
        assert_eq!(run.code, Some(code), "{flags}");
        assert!(run.stdout.ends_with(tally), "{run:#?}");
    }
    doctor("--ignore setting-invalde").fails(2, &["--ignore", "setting-invalid"]);
}

#[test]
fn the_gate_applies_to_contexts_too() {
    let world = world();
    let server = Server::https(welcome);
    use_server(&world, &server, plugin("absent", &[]));
    let mut config: Value = serde_json::from_str(&world.read(".kube/config")).unwrap();
    let contexts = config.as_object_mut().unwrap().remove("contexts").unwrap();
    let yaml = |comment: &str| {
        let rest = config.as_object().unwrap().iter();
        let rest: Vec<_> = rest.map(|(key, value)| format!("{key}: {value}")).collect();
        format!(
            "contexts:\n- {}{comment}\n{}\n",
            contexts[0],
            rest.join("\n")
        )
    };
    world.write(".kube/config", yaml(""));
    for flags in ["", "--all"] {
        assert_eq!(
            sarif(&world, flags),
            ["error command-missing .kube/config:2"]
        );
    }
    world
        .kubecred("doctor --ignore command-missing")
        .report()
        .finds(&[]);
    world.write(".kube/config", yaml(" # kubecred:ignore command-missing"));
    world.kubecred("doctor").report().finds(&[]);
}

#[cfg(unix)]
#[test]
fn a_comment_silences_one_finding_of_one_secret() {
    let world = world();
    let comment = "# kubecred:ignore anonymous, setting-invalid because Helm adds the label";
    let other = "# kubecred:ignore anonymous and not setting-invalid";
    world.write(
        "my clusters/a#1.yaml",
        format!("{comment}\n# More.\n{SECRET}---\n{other}\n{SECRET}---\n{SECRET}"),
    );
    std::os::unix::fs::symlink("my clusters/a#1.yaml", world.path("argo.yaml")).unwrap();
    assert_eq!(
        sarif(&world, "--argocd ./argo.yaml"),
        [7, 10].map(|line| format!("warning setting-invalid my%20clusters/a%231.yaml:{line}"))
    );
    let report = world.kubecred("doctor --argocd argo.yaml").report();
    let first = &report.0["findings"][0];
    assert_eq!(
        [&first["file"], &first["line"]],
        [&json!("argo.yaml"), &json!(7)]
    );
}

const SHADOWED: &str = r#"provider "kubernetes" {
  host  = "https://example.test"
  token = "marker-it"
  exec {
    api_version = "client.authentication.k8s.io/v1alpha1"
    command     = "kubecred"
    args        = ["aks"]
  }
}
"#;

#[test]
fn a_comment_silences_one_finding_of_one_provider() {
    let world = world();
    let ignore = "kubecred:ignore exec-shadowed";
    for (old, new, expected) in [
        (
            "",
            String::new(),
            &["api-version main.tf:5", "exec-shadowed main.tf:3"][..],
        ),
        (
            "-it\"",
            format!("-it\" # {ignore}: break glass"),
            &["api-version main.tf:5"],
        ),
        (
            "  token",
            format!("// {ignore}\ntoken"),
            &["api-version main.tf:6"],
        ),
        (
            "provider",
            format!("/* {ignore},api-version */\nprovider"),
            &[],
        ),
        (
            "  host",
            format!("# {ignore}\nhost"),
            &["api-version main.tf:6", "exec-shadowed main.tf:4"],
        ),
        (
            "marker-it",
            ignore.to_owned(),
            &["api-version main.tf:5", "exec-shadowed main.tf:3"],
        ),
    ] {
        world.write("main.tf", SHADOWED.replacen(old, &new, 1));
        let expected: Vec<_> = expected.iter().map(|it| format!("error {it}")).collect();
        assert_eq!(sarif(&world, "--terraform ."), expected, "{new}");
    }
}

#[test]
fn every_root_under_a_folder_is_checked_and_each_finding_is_said_once() {
    let world = world();
    let call = "\nmodule \"app\" { source = \"../../lib/app\" }\nmodule \"old\" { source = \"../../lib/old\" }";
    world.write(
        "envs/dev/main.tf",
        format!("terraform {{ backend \"s3\" {{}} }}{call}"),
    );
    world.write("library/main.tf", format!("{RESOURCE}variable \"it\" {{}}"));
    world.write("snippet/main.tf", RESOURCE);
    world.write(
        "envs/prod/main.tf",
        format!("provider \"kubernetes\" {{ config_path = var.it }}{call}"),
    );
    world.write("lib/app/main.tf", RESOURCE);
    world.write("lib/old/main.tf", SHADOWED);
    world.write("modules/unused/main.tf", RESOURCE);
    world.write("json/main.tf.json", "{\"provider\": {\n\"helm\": {}}}");
    world.write("json/app.tf", "resource \"helm_release\" \"it\" {}");
    world.write("envs/dev/.terraform/modules/x/main.tf", "{");
    #[cfg(unix)]
    std::os::unix::fs::symlink(world.path("envs"), world.path("envs/loop")).unwrap();

    assert_eq!(
        sarif(&world, "--terraform . --recursive"),
        [
            "error api-version lib/old/main.tf:5",
            "error exec-shadowed lib/old/main.tf:3",
            "error terraform-unconfigured envs/dev/main.tf:2",
            "warning terraform-unconfigured json/main.tf.json:2",
        ]
    );
    let doctor = world.kubecred("doctor --terraform . --recursive");
    let checks = doctor.report().0["checks"].clone();
    let subjects: Vec<_> = checks
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["subject"].as_str().unwrap())
        .collect();
    assert_eq!(
        subjects,
        [
            "envs/dev",
            "envs/prod",
            "json",
            "library",
            "modules/unused",
            "snippet"
        ]
        .map(crate::native)
    );
    let text = doctor.run().stdout;
    assert!(
        text.ends_with("6 root modules: 3 errors, 1 warning\n"),
        "{text}"
    );
    assert!(
        !text.contains(&crate::native("terraform envs/prod")),
        "{text}"
    );
    world
        .kubecred("doctor --terraform envs")
        .run()
        .fails(3, &["--recursive"]);
}

#[test]
#[rustfmt::skip]
fn a_search_calls_a_provider_without_an_address_an_error_only_on_evidence() {
    let (error, warning) = (&["error terraform-unconfigured"][..], &["warning terraform-unconfigured"][..]);
    let empty = "provider \"kubernetes\" {}\n";
    let cluster = "data \"aws_eks_cluster\" \"it\" {}\n";
    let helm = "provider \"helm\" { kubernetes = { config_path = var.it } }\n";
    for (beside, findings) in [
        (&[][..], &[][..]),
        (&["provider \"aws\" { region = var.it }\n"], &[]),
        (&[cluster], warning),
        (&[empty], warning),
        (&["provider \"kubernetes\" { config_context = \"prod\" }\n"], warning),
        (&[empty, cluster], error),
        (&[empty, helm], error),
        (&[helm], error),
    ] {
        let world = world();
        world.write("it/main.tf", beside.concat() + RESOURCE);
        world.kubecred("doctor --terraform . --recursive").report().finds(findings);
        world.kubecred("doctor --terraform it").report().finds(error);
    }
}

#[test]
fn a_search_passes_over_an_unused_block_and_allows_for_terragrunt() {
    let world = world();
    let doctor = world.kubecred("doctor --terraform . --recursive");
    let warning = ["warning terraform-unconfigured"];
    world.write("app/main.tf", "provider \"kubernetes\" {}");
    doctor.report().finds(&[]);
    world.write("app/more.tf", "module \"it\" { source = \"a/b/c\" }");
    doctor.report().finds(&warning);

    let backend = "terraform {\nbackend \"s3\" {}\n}";
    world.write("app/main.tf", RESOURCE.to_owned() + backend);
    doctor.report().finds(&["error terraform-unconfigured"]);
    let source = "terraform { source = \"../../app\" }";
    world.write("live/prod/terragrunt.hcl", source);
    doctor.report().finds(&warning);
}

#[cfg(unix)]
#[test]
fn each_pre_commit_hook_checks_the_whole_repository() {
    let hooks: Vec<Value> =
        serde_saphyr::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    assert_eq!(hooks.len(), 2);
    for hook in hooks {
        let world = world();
        assert_eq!(hook["pass_filenames"], false);
        let entry = world
            .command("sh")
            .args(["-c", hook["entry"].as_str().unwrap()]);
        world.write("envs/prod/main.tf", "");
        entry.run().ok();
        world.write("envs/prod/main.tf", SHADOWED);
        assert_eq!(entry.run().code, Some(1));
    }
}
