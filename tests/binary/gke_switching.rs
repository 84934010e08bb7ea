//! GKE users in `convert`, `export`, `doctor`, `login`, `status` and `logout`.

use kubecred_lab::google::service_account;
use kubecred_lab::{MARKER, World};
use serde_json::{Value, json};

use crate::convert::{CONFIG, args_of, exec_of};
use crate::gke_adc::{DEFAULT_FILE, FILE_VARIABLE, who};
use crate::gke_gcloud::CONFIGURATION;
use crate::sign_in::{running, write_contexts};
use crate::world;

const PLUGIN: &str = "gke-gcloud-auth-plugin";
const ADC: &str = "gke --use_application_default_credentials";
const HELPER: &str = "config config-helper --format=json";

fn plugin(args: &str) -> Value {
    running(&format!("{PLUGIN} {args}"))
}

fn auth_provider(config: &Value) -> Value {
    json!({"auth-provider": {"name": "gcp", "config": config}})
}

fn with_gcloud(args: &str) -> Value {
    auth_provider(&json!({
        "cmd-path": "/opt/Google Cloud/bin/gcloud",
        "cmd-args": args,
        "token-key": "{.credential.access_token}",
        "access-token": "ya29.marker-old",
    }))
}

fn with_user(user: Value) -> World {
    let world = world();
    write_contexts(&world, &[("it", user)]);
    world
}

#[test]
fn convert_pins_the_mode_that_the_plugin_would_use() {
    let email = "https://www.googleapis.com/auth/userinfo.email";
    for (user, args) in [
        (plugin(""), "gke --login gcloud"),
        (
            running(r"'C:\SDK\bin\gke-gcloud-auth-plugin.exe'"),
            "gke --login gcloud",
        ),
        (
            plugin("--use_application_default_credentials=false --account '' -v 2"),
            "gke --login gcloud",
        ),
        (plugin("--use_application_default_credentials"), ADC),
        (
            plugin("--project=p --impersonate_service_account=a@p.test --account b@lab.test"),
            "gke --login gcloud --account b@lab.test --impersonate-service-account a@p.test --project p",
        ),
        (
            running(&format!("env CLOUDSDK_CONFIG=/w {PLUGIN}")),
            "CLOUDSDK_CONFIG=/w kubecred gke --login gcloud",
        ),
        (running("argocd-k8s-auth gcp"), "gcp"),
        (with_gcloud(HELPER), "gke --login gcloud"),
        (
            with_gcloud(&format!("{HELPER} --account b@lab.test")),
            "gke --login gcloud --account b@lab.test",
        ),
        (auth_provider(&json!({})), ADC),
        (
            auth_provider(&json!({"scopes": format!("openid,{email}")})),
            ADC,
        ),
    ] {
        let world = with_user(user);
        let before = world.read(CONFIG);
        let shown = world.kubecred("convert --dry-run").run();
        assert!(!shown.ok().contains(MARKER), "{shown:#?}");
        world.kubecred("convert").run().says(&["converted it"]);
        assert_eq!(args_of(&world, 0), args);
        assert!(!world.read(CONFIG).contains(MARKER));
        world.kubecred("convert").run().says(&["nothing to change"]);
        world.kubecred("convert --undo").run().ok();
        assert_eq!(world.read(CONFIG), before);
    }
}

#[test]
fn a_stanza_with_only_its_command_changed_is_told_what_to_add() {
    let world = world();
    let command = world.kubecred("").env("KUBERNETES_EXEC_INFO", "{}");
    command.run().fails(2, &["[gke, --login, gcloud]"]);
}

#[test]
fn convert_keeps_a_stanzas_variables_and_a_named_configuration() {
    let mut user = plugin("");
    let env = json!([{"name": "CLOUDSDK_ACTIVE_CONFIG_NAME", "value": "work"}]);
    user["exec"]["env"] = env.clone();
    for user in [user, with_gcloud(&format!("{HELPER} --configuration=work"))] {
        let world = with_user(user);
        world.kubecred("convert").run().ok();
        assert_eq!(exec_of(&world, 0)["env"], env);
    }
}

/// A script on `PATH` that sets a variable and runs another program, and why `convert` refuses it.
fn wrapper(world: &World, name: &str, variable: &str) -> (std::path::PathBuf, String) {
    if cfg!(windows) {
        let text = format!("@echo off\r\nset {variable}=other\r\nreal.exe %*\r\n");
        (
            world.write(&format!("bin/{name}.cmd"), text),
            format!("does more than run {name} (line 2)"),
        )
    } else {
        let script = world.script(name, &format!("{variable}=other exec true \"$@\""));
        (script, format!("sets {variable}"))
    }
}

#[test]
fn convert_leaves_alone_what_could_become_someone_else() {
    for (user, why) in [
        (
            plugin("--use_edge_cloud --project p --location l --cluster c"),
            "Distributed Cloud",
        ),
        (
            plugin("--use_application_default_credentials --account a@lab.test"),
            "silently ignores",
        ),
        (plugin("--new_flag marker-x"), "would refuse"),
        (
            running("my-gke-wrapper --use_application_default_credentials"),
            "wrapper",
        ),
        (with_gcloud("auth print-access-token"), "another command"),
        (
            with_gcloud(&format!("{HELPER} --access-token-file=t")),
            "another command",
        ),
        (
            auth_provider(&json!({"cmd-path": "/bin/other", "cmd-args": HELPER})),
            "another command",
        ),
        (
            auth_provider(&json!({"scopes": "https://www.googleapis.com/auth/cloud-platform"})),
            "numeric",
        ),
    ] {
        let run = with_user(user).kubecred("convert").run();
        run.says(&["left alone it", why, "nothing to change"]);
        assert!(!run.ok().contains(MARKER));
    }
    let world = with_user(plugin(""));
    let (_, why) = wrapper(&world, PLUGIN, "CLOUDSDK_CORE_ACCOUNT");
    world
        .kubecred("convert")
        .run()
        .says(&["left alone it", &why]);
}

#[test]
fn convert_tells_an_auth_providers_wrapper_from_an_installed_gcloud() {
    let world = world();
    let mut user = with_gcloud(HELPER);
    let (script, why) = wrapper(&world, "gcloud", "CLOUDSDK_CONFIG");
    user["auth-provider"]["config"]["cmd-path"] = json!(script);
    write_contexts(&world, &[("it", user)]);
    let convert = world.kubecred("convert");
    convert.run().says(&["left alone it", &why]);
    // gcloud's own launcher is a script that sets variables too.
    world.write(".install/core.manifest", "");
    convert.run().says(&["converted it"]);
}

#[test]
fn convert_changes_the_mode_and_keeps_the_impersonation() {
    for (user, mode, args) in [
        (
            plugin("--impersonate_service_account a@p.test"),
            "adc",
            "gke --login adc --impersonate-service-account a@p.test",
        ),
        (
            running(&format!("kubecred {ADC} --no-cache")),
            "gcloud",
            "gke --no-cache --login gcloud",
        ),
        (
            running("kubecred --use_application_default_credentials"),
            "adc",
            "gke --login adc",
        ),
        (running("argocd-k8s-auth gcp"), "adc", "gke --login adc"),
        (with_gcloud(HELPER), "adc", "gke --login adc"),
    ] {
        let world = with_user(user);
        world.kubecred("convert --login").arg(mode).run().ok();
        assert_eq!(args_of(&world, 0), args);
    }
    let mut user = plugin("");
    let name = "CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT";
    user["exec"]["env"] = json!([{"name": name, "value": "a@p.test"}]);
    with_user(user)
        .kubecred("convert --login adc")
        .run()
        .fails(2, &[name]);
}

#[test]
fn export_writes_terraform_and_argo_cd() {
    let mut user = plugin("");
    let secret = r#"{"type":"authorized_user","refresh_token":"marker-x"}"#;
    user["exec"]["env"] = json!([
        {"name": "CLOUDSDK_CONFIG", "value": "/work"},
        {"name": "GOOGLE_CREDENTIALS", "value": secret},
        {"name": "CLOUDSDK_AUTH_ACCESS_TOKEN", "value": "marker-token"},
    ]);
    let world = with_user(user);
    let run = world.kubecred("export terraform").run();
    run.says(&[
        r#"["gke", "--login", "gcloud"]"#,
        "/work",
        "GOOGLE_CREDENTIALS",
    ]);
    assert!(!run.ok().contains(MARKER), "{run:#?}");

    let argo = |world: &World, flags| world.kubecred("export argocd").line(flags);
    argo(&world, "").run().fails(2, &["--pod-identity"]);
    argo(&world, "--role-arn x")
        .run()
        .fails(2, &["not for a GKE context"]);
    let impersonating = "gke --login adc --impersonate-service-account a@p.test";
    let other = with_user(plugin("--impersonate_service_account a@p.test"));
    for (command, args) in [
        (argo(&world, "--pod-identity"), "gke --login adc"),
        (
            argo(&world, "--impersonate-service-account a@p.test"),
            impersonating,
        ),
        (argo(&other, ""), impersonating),
    ] {
        assert_eq!(crate::export::argos_args(&command), args);
        assert!(!command.run().ok().contains("/work"));
    }
}

#[test]
fn doctor_replaces_a_token_from_google_client_config() {
    let world = world();
    let fix = |google: &str, data: &str| {
        let text = format!(
            "{google}\ndata \"google_client_config\" \"it\" {{\n{data}\n}}\n\
             resource \"kubernetes_namespace\" \"it\" {{}}\nprovider \"kubernetes\" {{\n\
             host = var.host\ntoken = data.google_client_config.it.access_token\n}}\n"
        );
        world.write("tf/main.tf", text);
        let report = world.kubecred("doctor --terraform tf").report();
        report.finds(&["warning terraform-static-token"]).fix()
    };
    let google = |settings: &str| format!("provider \"google\" {{\n{settings}\n}}");
    assert!(fix("", "").contains(r#"["gke", "--login", "adc"]"#));
    let aliased = google("alias = \"ci\"\nimpersonate_service_account = local.deployer");
    let fixed = fix(&aliased, "provider = google.ci");
    assert!(
        fixed.contains(r#""--impersonate-service-account", local.deployer]"#),
        "{fixed}"
    );
    for (google, data) in [
        (google("credentials = \"marker-x\""), ""),
        (google("access_token = var.token"), ""),
        (
            google("impersonate_service_account = var.ci ? local.a : null"),
            "",
        ),
        (String::new(), "provider = google.passed_in"),
    ] {
        let fixed = fix(&google, data);
        assert!(
            !fixed.contains("\"gke\"") && !fixed.contains(MARKER),
            "{fixed}"
        );
    }
}

#[test]
fn login_status_and_logout_know_gclouds_sign_ins() {
    let world = world();
    world.install_fake_gcloud("ada");
    world.write(DEFAULT_FILE, world.google.person("bob").to_string());
    let mut with_a_key = running("kubecred gke --login adc");
    with_a_key["exec"]["env"] =
        json!([{"name": FILE_VARIABLE, "value": world.write_google_key("ci")}]);
    let contexts = [
        ("a", running("kubecred gke")),
        ("b", plugin("")),
        ("c", running("kubecred gcp")),
        ("d", with_a_key),
    ];
    write_contexts(&world, &contexts);
    let column = |key: &str| -> Vec<Value> {
        let report = world.kubecred("status -o json").run();
        let report: Value = serde_json::from_str(&report.stdout).unwrap();
        let rows = report["contexts"].as_array().unwrap().iter();
        rows.map(|row| row[key].clone()).collect()
    };
    let ada = "gke:gcloud/ada@lab.test";
    assert_eq!(
        column("sign_in"),
        [json!(ada), json!(ada), json!("gke:adc"), Value::Null]
    );
    assert_eq!(column("state"), ["unknown", "unknown", "unknown", "ready"]);
    assert!(
        column("identity")[3]
            .as_str()
            .unwrap()
            .contains(&service_account("ci"))
    );
    assert_eq!((world.gcloud_token_runs(), world.google.count()), (0, 0));

    let login = world.kubecred("login --all");
    login.run().says(&[
        &format!("already signed in to {ada}"),
        "already signed in to gke:adc",
    ]);
    who(&world
        .kubecred("gke --login adc")
        .env(FILE_VARIABLE, "ci.json"));
    assert_eq!(world.cache_entries().len(), 3);
    let revoke = [
        "`gcloud auth revoke ada@lab.test`",
        "`gcloud auth application-default revoke`",
    ];
    world.kubecred("logout --all").run().says(&revoke).ok();
    assert_eq!(world.cache_entries().len(), 1);

    world.google.revoke("bob@lab.test");
    let login = world.kubecred("login --context c");
    login
        .run()
        .fails(5, &["`gcloud auth application-default login`"]);
    world.write(CONFIGURATION, "");
    std::fs::remove_file(world.path(DEFAULT_FILE)).unwrap();
    assert_eq!(column("state")[..2], ["sign-in-needed"; 2]);
    world
        .kubecred("login")
        .run()
        .fails(5, &["`gcloud auth login`"]);
}
