//! Before something is called absent, the files are searched for what was meant as it.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::Server;
use kubecred_lab::{MARKER, aws};
use serde_json::json;

use crate::doctor::{plugin, token, use_server, welcome};
use crate::{eks, native, world};

#[test]
#[rustfmt::skip]
fn a_misspelt_aws_key_is_named_with_its_line() {
    let role = "role_arn = arn:aws:iam::111122223333:role/a";
    for (settings, expected) in [
        ("aws_access_key = AKIA\naws_secret_key = marker-key", "aws_access_key in place of aws_access_key_id"),
        ("aws_secret_acess_key = marker-key\naws_access_key_id = AKIA", "aws_secret_acess_key in place of aws_secret_access_key"),
        (&format!("source-profile = base\n{role}"), "source-profile in place of source_profile"),
        ("credentials_process = helper", "credentials_process in place of credential_process"),
        ("sso-session = corp\nsso_account_id = 1\nsso_role_name = a", "sso-session in place of sso_session"),
    ] {
        let world = world();
        world.write(".aws/config", format!("[profile dev]\n{settings}\n"));
        let run = eks(&world, "--profile dev").env("AWS_EC2_METADATA_DISABLED", "true").run();
        run.fails(3, &["line 2 of", expected]);
    }
}

#[test]
fn doctor_warns_of_a_role_that_the_aws_tools_overlook() {
    let (world, server) = (world(), Server::https(welcome));
    let args = ["eks", "--cluster-name", "lab", "--profile", "dev"];
    use_server(&world, &server, plugin("kubecred", &args));
    for (line, expected) in [
        ("role-arn = a", &["warning setting-invalid"][..]),
        ("aws_account_id = 1\nrole_name = a\nmfa_process = a", &[]),
    ] {
        let keys = aws::user("alice").ini();
        let config = format!("[profile dev]\nregion = eu-west-1\n{line}\n{keys}");
        world.write(".aws/config", config);
        world.kubecred("doctor").report().finds(expected);
    }
}

#[test]
#[rustfmt::skip]
fn a_file_under_a_similar_name_is_pointed_out() {
    let (world, server) = (world(), Server::https(welcome));
    world.write(".aws/credentials.txt", "[dev]\n");
    eks(&world, "--profile dev").run().fails(3, &["credentials.txt does"]);

    world.write("token.txt", MARKER);
    world.kubecred("rancher --token-file ./token").run().fails(3, &[&native("did you mean ./token.txt?")]);
    world.kubecred("rancher --token-file ./other").run().fails(3, &["check the path"]);

    world.write(".kube/config.yaml", "");
    world.kubecred("doctor").report().says(&["did you mean", &native(".kube/config.yaml?")]);
    use_server(&world, &server, json!({"tokenFile": "~/token.txt"}));
    world.kubecred("doctor").report().says(&["~ is not expanded", &native("home/token.txt")]);
    let separator = if cfg!(windows) { ';' } else { ':' };
    for (list, expected) in [
        ("~/.kube/config", "~ is not expanded"),
        (".kube/config,other", &format!("with `{separator}` between them")),
        (&format!(".kube/config.yaml{separator}$HOME/.kube/config"), "does not exist: $HOME is not expanded"),
    ] {
        world.kubecred("doctor").env("KUBECONFIG", list).report().says(&[expected]);
    }
}

#[test]
#[rustfmt::skip]
fn a_part_of_a_kubeconfig_that_kubectl_does_not_read_is_pointed_out() {
    let (world, server) = (world(), Server::https(welcome));
    let config = kubeconfig(&server.url, &LAB_CA, token());
    let line = |(key, value)| format!("{key}: {value}\n");
    let good: String = config.as_object().unwrap().iter().map(line).collect();
    for (text, expected) in [
        (good.replace("current-context", "current_context"), "has `current_context`; write `current-context`"),
        (good.replace("users:", "user:"), "has `user`; write `users`"),
        (good.replace("clusters:", "Clusters:"), "has `Clusters`; write `clusters`"),
        (format!("{good}contexts: []\n"), "has `contexts` more than once"),
        (format!("current-context: lab\n---\n{good}"), "what follows the `---`"),
        (good.replace("current-context: \"lab\"", "current-context: gone"), "so kubectl refuses to start"),
    ] {
        world.write(".kube/config", text);
        world.kubecred("doctor").report().says(&["kubeconfig-invalid", expected]);
    }
}

#[test]
fn a_command_that_is_installed_under_another_path_is_not_called_uninstalled() {
    let (world, server) = (world(), Server::https(welcome));
    let helper = world.script("lab-helper", "exit 1");
    let moved = &*format!("{} --exec-arg=token", helper.display());
    for (command, expected) in [
        ("/opt/homebrew/bin/lab-helper", moved),
        (r"C:\Program Files\Lab\Lab-Helper.exe", moved),
        (
            "~/bin/lab-helper token",
            &native("bin/lab-helper --exec-arg=token"),
        ),
        ("lab_hepler", "if you mean"),
    ] {
        use_server(&world, &server, plugin(command, &["token"]));
        let report = world.kubecred("doctor").report();
        report.finds(&["error command-missing"]).says(&[expected]);
    }
}

#[test]
fn a_misspelt_key_in_json_is_named() {
    let world = world();
    let key =
        json!({"type": "service_account", "clientEmail": "a@lab.test", "private_key": MARKER});
    let path = world.write("key.json", key.to_string());
    let gke = world.kubecred("gke --login adc");
    let run = gke.env("GOOGLE_APPLICATION_CREDENTIALS", path).run();
    run.fails(3, &["no `client_email`, but has `clientEmail`"]);

    // Consul takes a key in any case.
    let method = json!({"config": {"host": "https://127.0.0.1:9", "ca_cert": ""}});
    world.write("method.json", method.to_string());
    let run = world.kubecred("doctor --consul method.json").run();
    run.fails(3, &["no `CACert`, but has `ca_cert`"]);
}

#[test]
fn a_misspelt_gcloud_configuration_or_rancher_key_is_named() {
    let world = world();
    world.write(".config/gcloud/configurations/config_work", "");
    let gke = world.kubecred("gke").env("PATH", world.path("bin"));
    let run = gke.env("CLOUDSDK_ACTIVE_CONFIG_NAME", "wrok").run();
    run.fails(3, &["did you mean \"work\"?"]);

    let at_rancher = |line| world.kubecred(line).args(["--server", &world.rancher.url]);
    let login = at_rancher("rancher login --token-stdin --key prod-eu");
    login.input(&world.rancher.key("ada")).run().ok();
    let run = at_rancher("rancher --key prod_eu").run();
    run.fails(3, &["but one is named prod-eu"]);
}
