//! Which commands `convert` takes for a known tool, and that doctor offers it for exactly those.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::{MARKER, World};
use serde_json::{Value, json};

use crate::convert::{CONFIG, args_of, exec_of};
use crate::doctor::plugin;
use crate::world;

const CLOSED: &str = "https://127.0.0.1:9";
const TOKEN: &str = "eks get-token --cluster-name lab";

fn running(line: &str) -> Value {
    let words: Vec<_> = line.split(' ').collect();
    plugin(words[0], &words[1..])
}

/// Converts one user, and checks that doctor foresaw whether that would change anything.
#[track_caller]
fn convert(world: &World, server: &str, user: Value) -> String {
    let before = kubeconfig(server, &LAB_CA, user).to_string();
    world.write(CONFIG, &before);
    let report = world.kubecred("doctor").report();
    let run = world.kubecred("convert").run();
    assert!(!run.stdout.contains(MARKER), "{run:#?}");
    assert_eq!(
        report.0.to_string().contains("kubecred convert"),
        world.read(CONFIG) != before,
        "{:#}\n{run:#?}",
        report.0
    );
    run.stdout + &run.stderr
}

#[test]
fn a_tool_is_known_under_its_older_names() {
    let world = world();
    for line in [
        "heptio-authenticator-aws token -i lab",
        "/opt/kubernetes-aws-authenticator token -i lab",
        "aws2 eks get-token --cluster-name lab",
        "azure-kubelogin get-token --server-id s",
    ] {
        assert!(convert(&world, CLOSED, running(line)).contains("converted lab"));
        assert_eq!(exec_of(&world, 0)["command"], "kubecred");
    }
}

#[test]
fn inside_a_wrapper_only_the_tool_is_replaced() {
    let world = world();
    for wrapper in [
        "aws-vault exec --no-session dev --",
        "/usr/bin/env",
        "env aws-vault exec dev --",
        "env AWS_PROFILE=dev EXTRA=marker-value",
        "/usr/bin/env A=B aws-vault exec dev -- env C=D",
    ] {
        let mut user = running(&format!("{wrapper} aws {TOKEN}"));
        user["exec"]["installHint"] = "install the wrapper".into();
        assert!(convert(&world, CLOSED, user.clone()).contains("converted lab"));
        let mut wanted = running(&format!("{wrapper} kubecred {TOKEN}"));
        wanted["exec"]["installHint"] = user["exec"]["installHint"].clone();
        assert_eq!(exec_of(&world, 0), wanted["exec"]);
        assert!(convert(&world, CLOSED, wanted).contains("nothing to change"));
    }
    for (line, words) in [
        (format!("env -i aws {TOKEN}"), "it runs env"),
        (
            format!("aws-vault exec dev -- other {TOKEN}"),
            "inside that it runs other",
        ),
    ] {
        assert!(convert(&world, CLOSED, running(&line)).contains(words));
    }

    // This PATH does not lead to kubecred.
    convert(
        &world,
        CLOSED,
        running(&format!("env PATH=/nowhere aws {TOKEN}")),
    );
    assert!(args_of(&world, 0).contains(&crate::binary()));
}

#[test]
fn a_wrapper_stays_in_terraform_and_is_no_identity_for_a_pod() {
    let world = world();
    let line = format!("aws-vault exec dev -- aws {TOKEN} --role-arn arn:aws:iam::1:role/a");
    world.write(
        CONFIG,
        kubeconfig(CLOSED, &LAB_CA, running(&line)).to_string(),
    );
    let terraform = world.kubecred("export terraform").run();
    terraform.says(&[
        "= \"aws-vault\"",
        r#"["exec", "dev", "--", "kubecred", "eks", "get-token","#,
    ]);
    assert!(!terraform.stdout.contains("env "));
    world
        .kubecred("export argocd")
        .run()
        .fails(2, &["--role-arn or --pod-identity"]);
}

#[cfg(unix)]
#[test]
fn a_script_with_a_tools_name_is_converted_only_if_it_just_runs_the_tool() {
    let world = world();
    let user = running(&format!("aws {TOKEN}"));
    world.script("inner", "AWS_PROFILE=marker-other exec /nowhere/aws \"$@\"");
    std::fs::create_dir(world.path("lib")).unwrap();
    std::fs::rename(world.path("bin/inner"), world.path("lib/aws")).unwrap();
    for (body, words) in [
        (
            "AWS_PROFILE=marker-other exec /nowhere/aws \"$@\"",
            "is a script that sets AWS_PROFILE",
        ),
        (
            "exec /nowhere/aws --profile marker-other \"$@\"",
            "adds arguments",
        ),
        (
            &format!("exec {} \"$@\"", world.path("lib/aws").display()),
            "lib/aws is a script that sets",
        ),
        (
            "exec \"$HOME/lib/aws\" \"$@\"",
            "lib/aws is a script that sets",
        ),
        ("exec ~/lib/aws \"$@\"", "lib/aws is a script that sets"),
        (
            "exec \"$(dirname \"$0\")/../lib/aws\" \"$@\"",
            "lib/aws is a script that sets",
        ),
        ("exec \"$ELSEWHERE/aws\" \"$@\"", "cannot be found"),
        ("exec lib/aws \"$@\"", "cannot be found"),
        ("exec /nowhere/aws \"$@\"", "cannot be found"),
        ("PATH=$HOME/lib:$PATH\nexec aws \"$@\"", "changes PATH"),
        ("exec /nowhere/asdf exec \"aws\" \"$@\"", "converted lab"),
    ] {
        world.script("aws", body);
        let said = convert(&world, CLOSED, user.clone());
        assert!(said.contains(words), "{said}");
    }
    world.script(
        "kubelogin",
        "AZURE_CLIENT_ID=other exec /nowhere/kubelogin \"$@\"",
    );
    convert(&world, CLOSED, running("kubelogin get-token --server-id s"));
    world
        .kubecred("export terraform")
        .run()
        .fails(3, &["sets AZURE_CLIENT_ID"]);
    world
        .kubecred("convert-kubeconfig -l msi")
        .run()
        .fails(2, &["sets AZURE_CLIENT_ID"]);
}

#[test]
fn what_convert_writes_has_the_keys_that_kubectl_requires() {
    let world = world();
    let version = |name| format!("client.authentication.k8s.io/{name}");
    for command in ["aws", "kubecred"] {
        for (written, wanted, mode) in [
            (version("v1"), version("v1"), json!("IfAvailable")),
            (version("v1alpha1"), version("v1beta1"), Value::Null),
            ("v1".to_owned(), version("v1beta1"), Value::Null),
        ] {
            let mut user = running(&format!("{command} {TOKEN}"));
            user["exec"]["apiVersion"] = written.into();
            convert(&world, CLOSED, user);
            let exec = exec_of(&world, 0);
            assert_eq!(
                (&exec["apiVersion"], &exec["interactiveMode"]),
                (&wanted.into(), &mode)
            );
        }
    }
    let mut user = running(&format!("aws {TOKEN}"));
    user["exec"]["env"] = json!([{"name": "AWS_MAX_ATTEMPTS", "value": 3}]);
    assert!(convert(&world, CLOSED, user).contains("kubectl cannot load it"));
}

#[test]
fn only_an_install_hint_for_the_old_tool_is_replaced() {
    let world = world();
    for (command, hint, wanted) in [
        ("aws", "Get the AWS CLI", "plugin is kubecred"),
        ("aws", "Ask in #platform", "Ask in #platform"),
        ("env A=b aws", "brew install awscli", "plugin is kubecred"),
        (
            "aws-vault exec dev -- aws",
            "brew install aws-vault",
            "aws-vault",
        ),
    ] {
        let mut user = running(&format!("{command} {TOKEN}"));
        user["exec"]["installHint"] = hint.into();
        convert(&world, CLOSED, user);
        assert!(
            exec_of(&world, 0)["installHint"]
                .as_str()
                .unwrap()
                .contains(wanted)
        );
    }
}

#[test]
fn doctor_offers_convert_for_tokens_and_auth_providers_and_not_past_a_kuberc() {
    let world = world();
    let proxy = format!("{CLOSED}/k8s/clusters/c-1");
    let key = json!({"token": "token-a:marker-key"});
    let azure = |config| json!({"auth-provider": {"name": "azure", "config": config}});
    let whole = json!({"apiserver-id": "s", "client-id": "c", "tenant-id": "t"});
    let mut shadowed = running(&format!("aws {TOKEN}"));
    shadowed["token"] = "marker-token".into();
    for (server, user, is_converted) in [
        (&*proxy, key.clone(), true),
        (CLOSED, key, false),
        (CLOSED, azure(whole), true),
        (CLOSED, azure(json!({})), false),
        (CLOSED, shadowed, false),
        (CLOSED, running(&format!("kubecred {TOKEN}")), false),
        (CLOSED, running(&format!("/gone/kubecred {TOKEN}")), true),
    ] {
        assert_eq!(
            convert(&world, server, user).contains("converted lab"),
            is_converted
        );
    }
    std::fs::write(world.data().join("rancher-keys.json"), "{damaged").unwrap();
    let key = json!({"token": "token-a:marker-key"});
    assert!(convert(&world, &proxy, key).contains("left alone lab"));
    world.write(
        ".kube/kuberc",
        "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: aws}]",
    );
    assert!(convert(&world, CLOSED, running(&format!("aws {TOKEN}"))).contains("kuberc"));
}

#[test]
fn a_command_that_is_only_named_like_kubelogin_is_never_overwritten() {
    let world = world();
    for command in ["kubelogin-prod.sh", "kubelogin-azure"] {
        let user = running(&format!("{command} get-token --server-id s"));
        assert!(convert(&world, CLOSED, user).contains("left alone"));
        let run = world.kubecred("convert-kubeconfig -l msi").run();
        run.fails(2, &[command, "wrapper"]);
        assert_eq!(exec_of(&world, 0)["command"], command);
    }
}

#[test]
fn a_user_that_kubectl_refuses_is_neither_healthy_nor_converted() {
    let world = world();
    let with = |key: &str, value| {
        let mut user = running(&format!("aws {TOKEN}"));
        let parent = if key == "env" {
            &mut user["exec"]
        } else {
            &mut user
        };
        parent[key] = value;
        user
    };
    for (user, words) in [
        (with("as-groups", json!(["g"])), "`as-groups` without `as`"),
        (with("as-uid", json!("1")), "`as-uid` without `as`"),
        (
            with("as-user-extra", json!({"a": ["b"]})),
            "`as-user-extra` without `as`",
        ),
        (
            with("env", json!([{"name": "", "value": "x"}])),
            "each variable",
        ),
        (with("env", json!([{"value": "x"}])), "each variable"),
    ] {
        assert!(convert(&world, CLOSED, user).contains(words));
        let report = world.kubecred("doctor").report();
        report.says(&["kubeconfig-invalid", words]);
    }
}

#[test]
fn an_export_that_could_not_run_here_says_why() {
    let world = world();
    for (server, command, words) in [
        (
            CLOSED,
            "env PATH=/nowhere aws",
            "the PATH that the stanza sets",
        ),
        (
            CLOSED,
            "/opt/my/aws-vault exec dev -- aws",
            "aws-vault must be on PATH",
        ),
        ("http://127.0.0.1:9", "aws", "never run the plugin"),
    ] {
        let user = running(&format!("{command} {TOKEN}"));
        world.write(CONFIG, kubeconfig(server, &LAB_CA, user).to_string());
        let run = world.kubecred("export terraform").run();
        assert!(
            run.ok().contains("exec") && run.stderr.contains(words),
            "{run:#?}"
        );
    }
}

#[test]
fn a_command_that_an_alias_redefines_is_left_alone() {
    let world = world();
    let aws = running(&format!("aws {TOKEN}"));
    let alias = "[command eks]\nget-token = get-token --role-arn ROLE";
    world.write(".aws/cli/alias", alias);
    let said = convert(&world, CLOSED, aws.clone());
    assert!(
        said.contains("left alone lab") && said.contains("alias, line 2"),
        "{said}"
    );
    assert_eq!(exec_of(&world, 0), aws["exec"]);
    let authenticator = running("aws-iam-authenticator token -i lab");
    assert!(convert(&world, CLOSED, authenticator).contains("converted lab"));

    world.write(".aws/cli/alias", "[toplevel]\nme = sts get-caller-identity");
    assert!(convert(&world, CLOSED, aws).contains("converted lab"));
}
