//! Over generated users and environments, every command arrives as the identity that kubectl does.

use kubecred_lab::cluster::Cluster;
use kubecred_lab::{Cmd, World, aws, azure, programs};
use serde_json::{Value, json};

use crate::with_terraform::apply;
use crate::{whoami, world, write_kubeconfig};

/// These users have no rights, so the server names them when it refuses Terraform.
const PEOPLE: [&str; 4] = ["default", "dev", "prod", "keys"];
const READS_A_NAMESPACE: &str =
    "data \"kubernetes_namespace_v1\" \"it\" {\n  metadata {\n    name = \"default\"\n  }\n}\n";

struct Case {
    user: Value,
    shell: Vec<(&'static str, String)>,
}

fn person(name: &str) -> aws::Principal {
    aws::user(&format!("powerless{name}"))
}

fn generate(world: &World, random: &mut fastrand::Rng) -> Case {
    let mut sometimes = |one_in| random.u8(..one_in) == 0;
    let (mut shell, mut env) = (Vec::new(), Vec::new());
    let mut words = vec![programs::find("aws").display().to_string()];
    let add =
        |words: &mut Vec<String>, line: &str| words.extend(line.split(' ').map(str::to_owned));
    if sometimes(4) {
        words = vec![programs::find("kubelogin").display().to_string()];
        let (server, host) = (azure::AKS_SERVER, &world.entra.url);
        add(
            &mut words,
            &format!(
                "get-token -l spn --server-id {server} --authority-host {host}/ --disable-instance-discovery"
            ),
        );
        shell.extend(azure::app_variables("powerless-shell"));
        if sometimes(2) {
            env.extend(azure::app_variables("powerless-stanza"));
        }
    } else {
        add(
            &mut words,
            "--region eu-west-1 eks get-token --cluster-name lab",
        );
        if sometimes(4) {
            add(&mut words, "--profile prod");
        }
        shell.extend(sometimes(2).then(|| ("AWS_PROFILE", "dev".to_owned())));
        shell.extend(
            sometimes(5)
                .then(|| person("keys").variables())
                .into_iter()
                .flatten(),
        );
        env.extend(sometimes(4).then(|| ("AWS_PROFILE", "default".to_owned())));
        env.extend(sometimes(2).then(|| ("AWS_PROFILE", "prod".to_owned())));
        if sometimes(6) {
            let script = format!("AWS_PROFILE=default exec {} \"$@\"", words[0]);
            words[0] = world.script("aws", &script).display().to_string();
        }
        if sometimes(4) {
            words.splice(..0, ["env".to_owned(), "AWS_PROFILE=dev".to_owned()]);
        }
    }
    let version = ["v1beta1", "v1"][usize::from(sometimes(3))];
    let env: Vec<_> = (env.into_iter())
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    let mut user = json!({"exec": {
        "apiVersion": format!("client.authentication.k8s.io/{version}"),
        "interactiveMode": "Never",
        "command": words[0],
        "args": words[1..],
        "env": env,
    }});
    if sometimes(8) {
        user["token"] = Cluster::shared().service_account_token("generated").into();
    }
    Case { user, shell }
}

#[test]
#[ignore = "needs kubectl, Terraform, the AWS CLI, kubelogin and an API server"]
fn convert_doctor_and_export_arrive_as_kubectl_does() {
    let world = world();
    let profiles = PEOPLE.map(|name| format!("[{name}]\n{}", person(name).ini()));
    world.write(".aws/credentials", profiles.concat());
    let terraform = apply(&world, "tf", READS_A_NAMESPACE);
    let mut random = fastrand::Rng::with_seed(14);
    let (mut identities, mut exported) = (std::collections::BTreeSet::new(), 0);
    for _ in 0..16 {
        let Case { user, shell } = generate(&world, &mut random);
        write_kubeconfig(&world, &Cluster::shared().url, user.clone());
        // With an endpoint set, the AWS CLI would put it in the token. Plain keys need none.
        let in_the_shell =
            |command: Cmd| command.without("AWS_ENDPOINT_URL_STS").envs(shell.clone());
        let identity = in_the_shell(whoami(&world)).run().ok().to_owned();
        let case = format!("{user} in {shell:?}");

        let report = in_the_shell(world.kubecred("doctor")).report();
        assert_eq!(report.user(), identity, "{case}");
        let export = in_the_shell(world.kubecred("export terraform --provider kubernetes"));
        let by_default = export.run();
        let lacks_a_value =
            by_default.stderr.contains("left out") || by_default.stdout.contains("sensitive");
        let export = if lacks_a_value {
            export.arg("--include-secrets").run()
        } else {
            by_default
        };
        let is_converted = world
            .kubecred("convert")
            .run()
            .ok()
            .contains("converted lab");
        assert_eq!(in_the_shell(whoami(&world)).run().ok(), identity, "{case}");
        assert_eq!(export.code == Some(0), is_converted, "{case}");
        if is_converted {
            world.write("tf/main.tf", export.stdout + READS_A_NAMESPACE);
            let refusal = in_the_shell(terraform.clone())
                .run()
                .stderr
                .replace('\n', " ");
            assert!(
                refusal.contains(&format!("\"{identity}\"")),
                "{case}: {refusal}"
            );
            exported += 1;
        }
        identities.insert(identity);
    }
    assert!(
        identities.len() >= 5 && (8..16).contains(&exported),
        "{identities:?} {exported}"
    );
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn doctor_follows_impersonation_and_a_login_in_the_address_as_kubectl_does() {
    let world = world();
    let url = &Cluster::shared().url;
    let mut user = crate::exec_user("eks --cluster-name lab --region eu-west-1");
    let [doctor, kubectl] = [world.kubecred("doctor"), whoami(&world)]
        .map(|it| it.envs(aws::user("alice").variables()));

    write_kubeconfig(
        &world,
        &url.replace("://", "://admin:marker-password@"),
        user.clone(),
    );
    assert_ne!(kubectl.run().code, Some(0));
    let fix = doctor
        .report()
        .finds(&["error exec-shadowed", "error anonymous"])
        .fix();
    crate::paste(&world, &fix).run().ok();
    assert_eq!(kubectl.run().ok(), aws::user("alice").arn);

    user["as"] = "read-only".into();
    write_kubeconfig(&world, url, user);
    assert_eq!(
        (kubectl.run().ok(), doctor.report().user()),
        ("read-only", "read-only")
    );
}
