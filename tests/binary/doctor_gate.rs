//! doctor as the gate of a pull request: which findings count, and SARIF.

use kubecred_lab::World;
use kubecred_lab::server::Server;
use serde_json::{Value, json};

use crate::doctor::{plugin, use_server, welcome};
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
