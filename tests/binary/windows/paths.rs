//! Homes, drive letters and backslashes.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::{Response, Server};
use kubecred_lab::{Cmd, World, aws};
use serde_json::json;

use crate::rancher_sso::rancher;
use crate::{aws_identity, eks, spn, world};

const PROFILE: &str = "Users/Zoë O'Neil";

/// As on a desktop, which has neither `HOME` nor kubecred's own variables.
fn as_zoe(world: &World, command: Cmd) -> Cmd {
    let profile = world.path(PROFILE);
    (command.without("HOME"))
        .without("KUBECRED_CACHE_DIR")
        .without("KUBECRED_DATA_DIR")
        .env("LOCALAPPDATA", profile.join(r"AppData\Local"))
        .env("USERPROFILE", profile)
}

#[test]
fn the_cache_and_the_data_are_in_local_appdata() {
    let world = world();
    let own = world.path(&format!("{PROFILE}/AppData/Local/kubecred"));
    let run = as_zoe(&world, world.kubecred("cache path")).run();
    assert_eq!(run.ok(), format!("{}\n", own.join("cache").display()));
    let call = as_zoe(&world, spn(&world));
    assert_eq!(call.run().token(), call.run().token());
    let login = rancher(&world, "login --token-stdin").input(&world.rancher.key("ada"));
    as_zoe(&world, login).run().ok();
    assert!(own.join(r"data\rancher-keys.json").exists());
}

#[test]
fn aws_files_are_in_the_profile_even_if_home_is_set() {
    let world = world();
    for (folder, user) in [(PROFILE, "alice"), ("other", "bob")] {
        let keys = format!("[default]\r\n{}", aws::user(user).ini());
        world.write(&format!("{folder}/.aws/credentials"), keys);
    }
    let command = as_zoe(&world, eks(&world, "")).env("HOME", world.path("other"));
    assert_eq!(aws_identity(&command), "alice");
    for path in [
        r"%HOME%\.aws\credentials",
        r"~\..\..\other\.aws\credentials",
    ] {
        let command = command.clone().env("AWS_SHARED_CREDENTIALS_FILE", path);
        assert_eq!(aws_identity(&command), "bob");
    }
}

#[test]
fn a_kubeconfig_in_the_profile_is_converted_examined_and_restored() {
    let world = world();
    let server = Server::https(|request| {
        let signer = aws::verify(request.bearer().unwrap(), aws::CLUSTER).unwrap();
        let status = json!({"allowed": true, "userInfo": {"username": signer.arn}});
        Response::json(201, json!({"status": status}))
    });
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": r"C:\Program Files\Lab\AWS.EXE",
        "args": ["eks", "get-token", "--cluster-name", "lab"],
    });
    let config = kubeconfig(&server.url, &LAB_CA, json!({"exec": exec}));
    let (name, before) = (
        format!("{PROFILE}/.kube/config"),
        format!("{config:#}").replace('\n', "\r\n"),
    );
    let path = world.write(&name, &before);
    let kubecred = |line| as_zoe(&world, world.kubecred(line));
    let run = kubecred("convert").run();
    run.says(&[path.to_str().unwrap()]).ok();
    assert!(world.read(&name).contains(r#""command": "kubecred""#));
    let doctor = kubecred("doctor").envs(aws::user("alice").variables());
    assert_eq!(doctor.report().finds(&[]).user(), aws::user("alice").arn);
    kubecred("convert --undo").run().ok();
    assert_eq!(world.read(&name), before);
}

#[test]
fn paths_as_a_unix_shell_or_cmd_would_take_them_get_a_hint() {
    let world = crate::convert::with_kubeconfig();
    let path = world.path(".kube/config").display().to_string();
    for (list, hint) in [
        (format!("{path}:{path}"), "with `;` between them"),
        (r"%USERPROFILE%\.kube\config".to_owned(), &path),
    ] {
        let convert = world.kubecred("convert").env("KUBECONFIG", list);
        convert.run().fails(3, &[hint]);
    }
}

#[test]
fn only_a_backslash_makes_a_plugins_path_start_at_the_kubeconfig() {
    let world = world();
    world.batch_file("plugin.cmd", "touch ran");
    for (command, is_found) in [("../bin/plugin", false), (r"..\bin\plugin", true)] {
        let exec =
            json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": command});
        let config = kubeconfig("https://127.0.0.1:9", &LAB_CA, json!({"exec": exec}));
        world.write(".kube/config", config.to_string());
        world.kubecred("doctor").run();
        assert_eq!(world.path("ran").exists(), is_found);
    }
}

/// The verifier of Windows knows nothing of this variable.
#[test]
fn only_ssl_cert_file_makes_the_lab_trusted() {
    let world = world();
    let run = spn(&world).without("SSL_CERT_FILE").run();
    run.says(&["certificate"]);
    assert_eq!((run.stdout.as_str(), world.entra.count()), ("", 0));
    spn(&world).run().token();
}
