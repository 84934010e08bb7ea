//! Google's gke-gcloud-auth-plugin, which only Google's own installers have.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::google::{JOB_TOKEN, subject_token};
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::{Cmd, World, aws};
use serde_json::{Value, json};

use crate::with_gcloud::setup::Setup;
use crate::with_gcloud::{holder, with_accounts};
use crate::world;

const TOKEN: &str = "/status/token";

/// The plugin, with its cache emptied.
fn plugin(world: &World, args: &str) -> Cmd {
    let config = kubeconfig("https://127.0.0.1:9", &LAB_CA, json!({}));
    world.write(".kube/config", config.to_string());
    let _ = std::fs::remove_file(world.path(".kube/gke_gcloud_auth_plugin_cache"));
    world.program("gke-gcloud-auth-plugin", args)
}

#[test]
#[ignore = "needs gke-gcloud-auth-plugin and gcloud"]
#[expect(clippy::print_stdout, reason = "the counts are for the manual")]
fn through_gcloud_both_choose_the_same_identity() {
    let world = with_accounts();
    let (mut same, mut other) = (0, 0);
    for setup in Setup::walk(8) {
        let run = setup
            .apply(&world, world.kubecred("gke --login gcloud"), '_')
            .run();
        let theirs = holder(&setup.apply(&world, plugin(&world, ""), '_').run(), TOKEN);
        match (holder(&run, TOKEN), theirs) {
            (ours, theirs) if ours == theirs => {
                same += 1;
                continue;
            }
            // The plugin ignores these two beside a token, and kubecred does not.
            (None, Some(_)) => drop(run.says(&["--account is"])),
            (Some(ours), Some(theirs)) => {
                assert!(theirs.starts_with("token"), "{ours}, {theirs}: {setup:#?}");
                assert!(ours.starts_with(&format!("{theirs} > ")), "{setup:#?}");
            }
            // It fails for a token from a file, and with a newer gcloud for a key from a file.
            (ours, None) => {
                let is_from_a_file = |it: String| it.starts_with("token") || it.starts_with("key");
                assert!(ours.is_some_and(is_from_a_file), "{setup:#?}");
            }
        }
        other += 1;
    }
    println!("{same} alike, {other} different in a documented way");
    assert!(same > other);
}

#[test]
#[ignore = "needs gke-gcloud-auth-plugin"]
fn with_default_credentials_both_choose_the_same_identity() {
    let world = world();
    let google = &world.google;
    let compare = |variables: &[(&'static str, String)], identity: &str| {
        let flag = "--use_application_default_credentials";
        for command in [plugin(&world, flag), world.kubecred("gke").arg(flag)] {
            let run = (command.envs(variables.to_vec()))
                .env("GOOGLE_CREDENTIALS", google.key("ignored").to_string())
                .env("CLOUDSDK_CONFIG", world.path("other"))
                .env("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", "1")
                .env("AWS_REGION", "eu-west-1")
                .envs(aws::user("alice").variables())
                .run();
            assert_eq!(holder(&run, TOKEN).as_deref(), Some(identity), "{run:#?}");
        }
    };
    // The plugin has no variable for the token endpoint.
    let person = |name| {
        let mut file = google.person(name);
        file["token_uri"] = format!("{}/token", google.url).into();
        file
    };
    compare(&google.attach(&["node"]), "node");
    let default_file = "application_default_credentials.json";
    world.write(
        &format!(".config/gcloud/{default_file}"),
        person("ada").to_string(),
    );
    world.write(
        &format!("other/{default_file}"),
        person("ignored").to_string(),
    );
    compare(&[], "ada");

    let reply = json!({
        "version": 1,
        "success": true,
        "token_type": "urn:ietf:params:oauth:token-type:jwt",
        "id_token": subject_token("trusted-program"),
    });
    let program = world.script("issuer", &format!("echo '{reply}'"));
    let in_a_file = json!({"file": world.write("subject", subject_token("trusted-file"))});
    let at_a_url = json!({
        "url": format!("{}/subject", google.url),
        "headers": {"Authorization": format!("Bearer {JOB_TOKEN}")},
        "format": {"type": "json", "subject_token_field_name": "value"},
    });
    let in_aws = json!({
        "environment_id": "aws1",
        "regional_cred_verification_url":
            "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15",
    });
    let mut impersonating: Value = google.external_account(in_a_file.clone());
    impersonating["service_account_impersonation_url"] = google.impersonation_url("x").into();
    for (file, identity) in [
        (google.key("ci"), "ci"),
        (google.impersonating("x", person("bob")), "bob > x"),
        (google.external_account(in_a_file), "trusted-file"),
        (impersonating, "trusted-file > x"),
        (google.external_account(at_a_url), "trusted-job"),
        (google.external_account(in_aws), "aws:alice in eu-west-1"),
        (
            google.external_account(json!({"executable": {"command": program}})),
            "trusted-program",
        ),
    ] {
        let path = world
            .write("file.json", file.to_string())
            .display()
            .to_string();
        compare(&[("GOOGLE_APPLICATION_CREDENTIALS", path)], identity);
    }
}
