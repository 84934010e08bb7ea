//! The public surface of the release at commit 70e5045. Scripts and kubeconfigs depend on it, so
//! nothing here may be removed or changed. The product may add to it freely.
//!
//! The released finding ids are in `fixtures/release-finding-ids.txt`, which a unit test of
//! `doctor` reads. The stored formats are in `release_files.rs`.

use kubecred_lab::server::{Fault, Server};
use kubecred_lab::{Cmd, World, aws, azure};
use serde_json::{Value, json};

use crate::convert::with_kubeconfig;
use crate::doctor::{token, use_server, welcome};
use crate::{azure_identity, eks, eks_role, spn, world};

const MODES: &str =
    "azurecli|spn|msi|workloadidentity|azurepipelines|azd|devicecode|interactive|ropc";
const CLOUDS: &str = "AzurePublicCloud|AzureCloud|AzurePublic|public|AzureUSGovernmentCloud|\
                      AzureUSGovernment|usgovernment|AzureChinaCloud|china|AzureBleuCloud";

// In a list of flags, `--flag=a|b` stands for `--flag a` and `--flag b`, and likewise `-f=a|b`.
const WAIT_FLAGS: &str = "--timeout=90|90s|15m|1h30m --prompt=auto|always|never --verbose";
const TOKEN_FLAGS: &str = "--api-version=v1|v1beta1|v1alpha1|client.authentication.k8s.io/v1 \
                           --token-only --no-cache --refresh --cache-dir=dir --cache-for=60|15m";
const OUTPUT_FLAGS: &str = "--output=text|json -o=text|json";
const CONTEXT_FLAGS: &str = "--kubeconfig=file --context=name";
const RANCHER_FLAGS: &str = "--server=rancher.test|https://rancher.test/k8s/clusters/c-1 \
    --cluster=c-1 --ca-file=file --key=name --username=ada --password-file=file \
    --password-env=NAME --auth-provider=local|openldap|freeipa|activedirectory|localProvider";
const KUBELOGIN_LOG_FLAGS: &str = "-v=4 --v=4 --logtostderr";
const KUBELOGIN_FLAGS: &str = "--login=spn -l=spn --server-id=id --client-id=id --tenant-id=t \
    -t=t --client-secret=word --client-certificate=file --client-certificate-password=word \
    --username=ada --password=word --federated-token-file=file --authority-host=https://lab.test \
    --azure-pipelines-service-connection-id=id --timeout=60s --cache-dir=dir \
    --token-cache-dir=dir --environment=public -e=public --subscription=id -s=id \
    --identity-resource-id=id --pop-claims=u=id --redirect-url=http://localhost:8400 \
    --login-hint=ada --legacy --pop-enabled --use-azurerm-env-vars \
    --disable-environment-override --disable-instance-discovery";

/// Checks that `command` exists and takes each of `flags`. A last `--help` stops it from running,
/// but only after the arguments before it have been parsed.
#[track_caller]
fn assert_takes(world: &World, command: &str, flags: &[&str]) {
    let with = |args: &[&str]| world.kubecred(command).args(args).arg("--help").run();
    with(&[]).says(&["Usage"]).ok();
    // If `--help` ever hid a bad flag, the checks below would prove nothing.
    with(&["--never-released"]).fails(2, &[]);

    for flag in flags.iter().flat_map(|list| list.split_whitespace()) {
        let Some((name, values)) = flag.split_once('=') else {
            with(&[flag]).says(&["Usage"]).ok();
            continue;
        };
        for value in values.split('|') {
            with(&[name, value]).says(&["Usage"]).ok();
        }
        // A dialect ignores stray words, so only this form shows that the flag takes the value.
        let joined = flag.split('|').next().unwrap();
        with(&[joined]).says(&["Usage"]).ok();
    }
}

#[test]
fn token_commands_keep_their_flags() {
    let world = world();
    let eks = "--cluster-name=lab|arn:aws:eks:eu-west-1:111122223333:cluster/lab \
               --region=eu-west-1 --profile=dev --role-arn=arn:aws:iam::111122223333:role/r \
               --external-id=id --session-name=name --duration=900|1h";
    assert_takes(&world, "eks", &[eks, TOKEN_FLAGS, WAIT_FLAGS]);

    let aks = format!(
        "--login=auto|{MODES} --environment={CLOUDS} --server-id=id|api://id|api://id/.default \
         --tenant-id=lab.test --client-id=id --authority-host=https://lab.test --subscription=id \
         --client-certificate=file --federated-token-file=file \
         --azure-pipelines-service-connection-id=id --identity-resource-id=id --login-hint=ada \
         --redirect-url=http://localhost:8400 --username=ada --legacy --pop-claims=u=id \
         --pop-enabled"
    );
    assert_takes(&world, "aks", &[&aks, TOKEN_FLAGS, WAIT_FLAGS]);

    let rancher = "--token-file=file --token-env=NAME";
    let rancher = [rancher, RANCHER_FLAGS, TOKEN_FLAGS, WAIT_FLAGS];
    assert_takes(&world, "rancher", &rancher);
}

#[test]
fn other_commands_keep_their_flags() {
    let world = world();
    let login = format!("--login={MODES}");
    let argocd = "--role-arn=arn --client-id=id --pod-identity --token-file=file \
                  --namespace=name --include-secrets";
    let terraform = "--provider=kubernetes|helm|kubectl|kubernetes,helm --helm-version=2|3 \
                     --alias=name --include-secrets";
    let doctor = "--all --terraform=dir --argocd=file --consul=file --cache-dir=dir";
    let commands: &[(&str, &[&str])] = &[
        (
            "aks logout",
            &["--tenant-id=t --login-hint=ada --cache-dir=dir"],
        ),
        (
            "rancher login",
            &["--token-stdin", RANCHER_FLAGS, WAIT_FLAGS],
        ),
        (
            "rancher logout",
            &["--server=rancher.test --key=name --no-revoke", WAIT_FLAGS],
        ),
        ("rancher list", &[OUTPUT_FLAGS]),
        ("convert", &["--dry-run --undo", &login, CONTEXT_FLAGS]),
        ("export", &[CONTEXT_FLAGS]),
        ("export terraform", &[terraform, CONTEXT_FLAGS]),
        ("export argocd", &[argocd, &login, CONTEXT_FLAGS]),
        ("export consul", &["--namespace=name", CONTEXT_FLAGS]),
        ("doctor", &[doctor, CONTEXT_FLAGS, WAIT_FLAGS, OUTPUT_FLAGS]),
        ("cache", &["--cache-dir=dir"]),
        ("cache list", &["--cache-dir=dir", OUTPUT_FLAGS]),
        ("cache clear", &["--cache-dir=dir"]),
        ("cache path", &["--cache-dir=dir"]),
        ("completions", &[]),
        ("man", &[]),
        ("copy-to", &[]),
    ];
    for (command, flags) in commands {
        assert_takes(&world, command, flags);
    }
}

#[test]
fn dialects_keep_their_flags() {
    let world = world();
    let aws_cli = "--cluster-name=lab --cluster-id=lab --role-arn=arn --role=arn \
        --region=eu-west-1 --profile=dev --output=json|yaml|text --query=status.token \
        --cli-read-timeout=60 --cli-connect-timeout=60 --endpoint-url=https://lab.test \
        --ca-bundle=file --color=off --cli-binary-format=base64 --cli-error-format=json \
        --no-verify-ssl --debug --no-paginate --no-cli-pager --cli-auto-prompt \
        --no-cli-auto-prompt";
    let authenticator = "--cluster-id=lab -i=lab --role=arn -r=arn --external-id=id -e=id \
        --session-name=name -s=name --region=eu-west-1 --config=file -c=file \
        --forward-session-name --token-only --cache --log-format=json -l=json \
        --log-verbosity=4 -v=4 --feature-gates=A=true";
    let removal = ["--cache-dir=dir --token-cache-dir=dir", KUBELOGIN_LOG_FLAGS];
    let conversion = [
        "--azure-config-dir=dir",
        CONTEXT_FLAGS,
        KUBELOGIN_FLAGS,
        KUBELOGIN_LOG_FLAGS,
    ];
    let commands: &[(&str, &[&str])] = &[
        ("eks get-token", &[aws_cli]),
        ("token", &[authenticator]),
        ("aws", &["--cluster-name=lab --role-arn=arn --profile=dev"]),
        ("azure", &[]),
        ("get-token", &[KUBELOGIN_FLAGS, KUBELOGIN_LOG_FLAGS]),
        ("convert-kubeconfig", &conversion),
        ("remove-cache-dir", &removal),
        ("remove-tokens", &removal),
    ];
    for (command, flags) in commands {
        assert_takes(&world, command, flags);
    }
}

/// kubelogin's values are read after parsing, because a variable may replace them.
#[test]
fn kubelogins_flags_keep_their_values() {
    let world = with_kubeconfig();
    let get_token = world
        .kubecred("get-token --server-id")
        .arg(azure::AKS_SERVER);
    for cloud in CLOUDS.split('|') {
        let command = get_token.clone().line("--login msi --legacy=false");
        let identity = azure_identity(&command.args(["--environment", cloud]));
        assert_eq!(identity, azure::SYSTEM_IDENTITY);
    }
    // `convert` leaves a user alone if `get-token` would refuse its arguments.
    let get_token_takes = |mode| {
        let args = ["get-token", "--server-id", "id", "--login", mode];
        let user = json!({"name": "u", "user": {"exec": {"command": "kubelogin", "args": args}}});
        world.write("one", json!({"users": [user]}).to_string());
        world.kubecred("convert --kubeconfig one").run().ok();
        world.read("one").contains("kubecred")
    };
    assert!(!get_token_takes("never-released"));
    for mode in MODES.split('|') {
        assert!(get_token_takes(mode), "{mode}");

        let line = "convert-kubeconfig --context aks --tenant-id t --client-id id --login";
        world.kubecred(line).arg(mode).run().ok();
        assert!(world.read(".kube/config").contains(&format!("- {mode}\n")));
    }
}

#[test]
fn every_dialect_prints_a_token() {
    let world = world();
    for line in [
        "--region eu-west-1 eks get-token --cluster-name lab",
        "token -i lab",
        "aws --cluster-name lab",
    ] {
        let command = world.kubecred(line).env("AWS_REGION", "eu-west-1");
        let command = command.envs(aws::user("alice").variables());
        assert_eq!(crate::aws_identity(&command), "alice");
    }
    let get_token = format!("-v 4 get-token --server-id {}", azure::AKS_SERVER);
    for line in [&get_token, "azure"] {
        let command = world.kubecred(line).env("AAD_LOGIN_METHOD", "msi");
        assert_eq!(azure_identity(&command), azure::SYSTEM_IDENTITY);
    }
}

#[test]
fn commands_about_the_program_itself_still_work() {
    let world = world();
    for line in ["--help", "-h", "help", "help eks", "eks -h"] {
        world.kubecred(line).run().says(&["Usage"]).ok();
    }
    for line in ["--version", "-V"] {
        assert!(world.kubecred(line).run().ok().starts_with("kubecred "));
    }
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = world.kubecred("completions").arg(shell).run();
        script.says(&["cluster-name"]).ok();
    }
    for (command, file) in [
        ("man out", "out/kubecred.1"),
        (
            "copy-to out",
            &format!("out/kubecred{}", std::env::consts::EXE_SUFFIX),
        ),
    ] {
        world.kubecred(command).run().ok();
        assert!(world.path(file).is_file(), "{file}");
    }
}

#[test]
fn variables_for_output_keep_their_effect() {
    let world = world();
    let command = spn(&world);
    let with = |name, value| command.clone().env(name, value).run();
    let token = command.run().token();

    assert_eq!(
        with("KUBECRED_API_VERSION", "v1").json()["apiVersion"],
        "client.authentication.k8s.io/v1"
    );
    for yes in ["1", "true", "yes", "on", "TRUE"] {
        assert_eq!(with("KUBECRED_TOKEN_ONLY", yes).ok(), format!("{token}\n"));
    }
    for no in ["0", "false", "no", "off", ""] {
        assert_eq!(with("KUBECRED_TOKEN_ONLY", no).token(), token);
    }
    let verbose = with("KUBECRED_VERBOSE", "true");
    assert!(verbose.ok().contains(&token) && !verbose.stderr.is_empty());
}

#[test]
fn variables_for_the_cache_keep_their_effect() {
    let world = world();
    let command = spn(&world);
    let with = |name, value| command.clone().env(name, value).run();
    let cached = command.run().token();

    assert_ne!(with("KUBECRED_NO_CACHE", "true").token(), cached);
    assert_eq!(command.run().token(), cached);

    let refreshed = with("KUBECRED_REFRESH", "true").token();
    assert_ne!(refreshed, cached);
    assert_eq!(command.run().token(), refreshed);

    assert_ne!(with("KUBECRED_CACHE_DIR", "~/other").token(), refreshed);
    assert!(world.path("other").read_dir().unwrap().next().is_some());

    // Without the variable, a container's endpoint is asked on every call.
    let keys = aws::session("pod", "pod", "pod", 3600);
    let in_a_container = eks(&world, "").envs(world.aws_metadata.set_container(keys));
    for _ in 0..2 {
        let reusing = in_a_container.clone().env("KUBECRED_CACHE_FOR", "10m");
        reusing.run().token();
    }
    assert_eq!(world.aws_metadata.count(), 1);
    in_a_container.run().token();
    assert_eq!(world.aws_metadata.count(), 2);
}

fn rancher_login(world: &World) -> Cmd {
    let login = world.kubecred("rancher login --server");
    login.arg(&world.rancher.url)
}

#[test]
fn variables_for_waits_and_the_data_directory_keep_their_effect() {
    let world = world();
    let login = rancher_login(&world).input(&format!("{}\n", world.rancher.key("ada")));
    login.run().fails(5, &[]);
    let never = login.clone().env("KUBECRED_PROMPT", "never");
    never.in_a_terminal().finish().fails(5, &[]);
    let always = login.env("KUBECRED_PROMPT", "always");
    always.env("KUBECRED_DATA_DIR", "~/other").run().ok();
    assert!(world.path("other/rancher-keys.json").exists());
    assert!(!world.data().join("rancher-keys.json").exists());

    // Without the variable, this reply would come in time.
    world
        .entra
        .fail(Fault::Delay(std::time::Duration::from_secs(20)));
    let hurried = spn(&world).env("KUBECRED_TIMEOUT", "200ms");
    hurried.run().fails(6, &[]);
}

#[test]
fn exit_codes_keep_their_meaning() {
    let world = world();
    world.write("main.tf", r#"provider "kubernetes" {}"#);
    world.sts.fail(Fault::Disconnect);
    for (command, code) in [
        (spn(&world), 0),
        (world.kubecred("doctor --terraform ."), 1),
        (world.kubecred("eks"), 2),
        (world.kubecred("rancher"), 3),
        (spn(&world).env("AZURE_CLIENT_SECRET", "marker-wrong"), 4),
        (
            world.kubecred("aks --login devicecode --tenant-id lab.test"),
            5,
        ),
        (eks_role(&world).line("--timeout 1s"), 6),
    ] {
        let run = command.run();
        assert_eq!(run.code, Some(code), "{run:#?}");
    }
}

/// Checks that `actual` has every key of `released`, with a value of the same type. A string in
/// `released` must also be equal, unless it is empty.
#[track_caller]
fn assert_shape(actual: &Value, released: &Value) {
    match released {
        Value::Object(keys) => {
            assert!(actual.is_object(), "{actual} is not an object");
            for (key, inner) in keys {
                assert!(actual.get(key).is_some(), "no {key:?} in {actual:#}");
                assert_shape(&actual[key], inner);
            }
        }
        Value::Array(items) => {
            let found = actual.as_array().filter(|it| it.len() >= items.len());
            assert!(found.is_some(), "{actual} is not like {released}");
            for (actual, released) in found.unwrap().iter().zip(items) {
                assert_shape(actual, released);
            }
        }
        Value::String(text) if text.is_empty() => assert!(actual.is_string(), "{actual}"),
        Value::Number(_) => assert!(actual.is_i64(), "{actual}"),
        _ => assert_eq!(actual, released),
    }
}

#[test]
fn credentials_and_lists_keep_their_json() {
    let world = world();
    assert_shape(
        &spn(&world).run().json(),
        &json!({
            "kind": "ExecCredential",
            "apiVersion": "client.authentication.k8s.io/v1beta1",
            "spec": {},
            "status": {"expirationTimestamp": "", "token": ""},
        }),
    );

    let cache = world.kubecred("cache list -o json");
    let entry = json!({"provider": "aks", "identity": "", "expires_at": "", "seconds_left": 0});
    assert_shape(
        &cache.run().json(),
        &json!({"directory": "", "enabled": true, "reason": null, "entries": [entry]}),
    );
    assert_shape(
        &cache.env("KUBECRED_NO_CACHE", "true").run().json(),
        &json!({"enabled": false, "reason": ""}),
    );

    let login = rancher_login(&world).arg("--token-stdin");
    login.input(&world.rancher.key("ada")).run().ok();
    assert_shape(
        &world.kubecred("rancher list -o json").run().json(),
        &json!({"keys": [{
            "server": "", "name": "", "user": "ada", "cluster": null,
            "expires_at": "", "seconds_left": 0,
        }]}),
    );
}

#[test]
fn doctor_keeps_its_json() {
    let world = world();
    let server = Server::https(welcome);
    use_server(&world, &server, token());
    let step = json!({"name": "", "detail": ""});
    assert_shape(
        &world.kubecred("doctor").report().0,
        &json!({
            "findings": [],
            "checks": [{"kind": "context", "subject": "", "user": "ada", "steps": [step]}],
            "last_failure": null,
        }),
    );

    world.kubecred("rancher").run().fails(3, &[]);
    world.write("main.tf", r#"provider "kubernetes" {}"#);
    assert_shape(
        &world.kubecred("doctor --terraform .").report().0,
        &json!({
            "findings": [{
                "id": "terraform-unconfigured", "severity": "error",
                "message": "", "fix": "", "subject": "",
            }],
            "checks": [{"kind": "terraform", "user": null}],
            "last_failure": {
                "at": "", "command": "rancher", "exit_code": 3, "message": "", "hint": "",
            },
        }),
    );
}

#[test]
fn an_argo_cd_secret_keeps_its_json() {
    let world = with_kubeconfig();
    let run = world.kubecred("export argocd --pod-identity").run();
    let secret: Value = serde_saphyr::from_str(run.ok()).unwrap();
    let data = &secret["stringData"];
    assert_shape(data, &json!({"name": "eks", "server": "", "config": ""}));
    assert_shape(
        &serde_json::from_str(data["config"].as_str().unwrap()).unwrap(),
        &json!({
            "execProviderConfig": {"apiVersion": "", "command": "kubecred", "args": ["eks"]},
            "tlsClientConfig": {"insecure": false, "caData": ""},
        }),
    );
}
