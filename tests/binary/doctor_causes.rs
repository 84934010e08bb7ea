//! Failures whose first sign points away from their cause, for doctor and for the token commands.

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::{Response, Server};
use kubecred_lab::{Cmd, World, aws, azure, claims_of, jwt_with};
use serde_json::{Value, json};

use crate::doctor::{plugin, token, use_server, welcome};
use crate::{eks, world};

fn refusing_server() -> Server {
    Server::https(|_| Response::json(401, json!({"kind": "Status"})))
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Writes a kubeconfig whose context and cluster are named as the file, and whose user is `me`.
fn write_with_me(world: &World, file: &str, server: &str, user: Value) {
    let mut config = kubeconfig(server, &LAB_CA, user);
    config["users"][0]["name"] = "me".into();
    config["clusters"][0]["name"] = file.into();
    config["contexts"][0] = json!({"name": file, "context": {"cluster": file, "user": "me"}});
    config["current-context"] = file.into();
    world.write(file, config.to_string());
}

fn doctor_for_two(world: &World) -> Cmd {
    world
        .kubecred("doctor --context two")
        .env_list("KUBECONFIG", &["one", "two"])
}

#[test]
fn a_user_that_another_file_hides_is_the_cause_and_its_namesake_is_left_alone() {
    let world = world();
    let (alive, proxy) = (Server::https(welcome), world.rancher.proxy_url());
    write_with_me(
        &world,
        "one",
        &alive.url,
        json!({"token": "token-abcde:marker-for-one"}),
    );
    write_with_me(
        &world,
        "two",
        &proxy,
        json!({"token": world.rancher.key("ada")}),
    );
    let report = doctor_for_two(&world).report();
    report
        .finds(&["error entry-hidden"])
        .says(&["in two is hidden", "in one, which comes first"]);
    let commands: Vec<_> = report
        .fix()
        .lines()
        .filter(|it| !it.starts_with('#'))
        .map(str::to_owned)
        .collect();
    let expected = if cfg!(windows) {
        "$env:KUBECONFIG = 'two'"
    } else {
        "export KUBECONFIG=two"
    };
    assert_eq!(commands, [expected]);

    write_with_me(&world, "two", &alive.url, token());
    doctor_for_two(&world)
        .report()
        .finds(&["warning entry-hidden"]);
    write_with_me(&world, "one", &alive.url, token());
    doctor_for_two(&world).report().finds(&[]);
}

#[test]
fn a_hidden_cluster_or_context_is_named_and_a_deliberate_override_is_not() {
    let world = world();
    let (alive, refusing) = (Server::https(welcome), refusing_server());
    write_with_me(&world, "two", &alive.url, token());
    let other = world.read("two").replace(&alive.url, &refusing.url);
    world.write(
        "one",
        other.replace(r#""name":"two"}],"current"#, r#""name":"one"}],"current"#),
    );
    let report = doctor_for_two(&world).report();
    report.finds(&["error entry-hidden"]).says(&["the cluster"]);

    world.write("one", other);
    let report = doctor_for_two(&world).report();
    report
        .finds(&["error token-rejected", "warning entry-hidden"])
        .says(&["the context"]);

    world.write("one", "users: [{name: me, user: {token: marker-personal}}]");
    doctor_for_two(&world)
        .report()
        .finds(&[])
        .says(&["is hidden"]);
}

#[test]
fn a_role_that_the_caller_has_already_is_dropped_and_not_trusted() {
    let world = world();
    let server = Server::https(welcome);
    let keys = aws::session("alice > admin", "admin", "alice", 3600).variables();
    for role in ["admin", "teams/admin"] {
        let run = eks(&world, "--role-arn")
            .arg(aws::role_arn(role))
            .envs(keys.clone())
            .run();
        run.fails(4, &["has this role already", "drop the --role-arn"]);
        assert!(!run.stderr.contains("trust policy"));
    }
    let another = eks(&world, "--role-arn").arg(aws::role_arn("adm"));
    another.envs(keys.clone()).run().fails(4, &["trust policy"]);

    let args = format!(
        "eks --cluster-name lab --role-arn {}",
        aws::role_arn("admin")
    );
    use_server(&world, &server, plugin("kubecred", &words(&args)));
    assert!(
        world
            .kubecred("doctor")
            .envs(keys)
            .report()
            .fix()
            .contains("drop the --role-arn")
    );
}

#[test]
#[rustfmt::skip]
fn an_aws_section_under_a_wrong_header_is_pointed_out() {
    let sso = "[profile dev]\nsso_session = corp\nsso_account_id = 1\nsso_role_name = a\n";
    for (config, credentials, expected) in [
        ("\n[dev]\n", "", &["line 2 of", "config has [dev]; write [profile dev]"][..]),
        ("[Profile dev]\n", "", &["write [profile dev]"]),
        ("[profile-dev]\n", "", &["write [profile dev]"]),
        ("", "[profile dev]\n", &["credentials has [profile dev]; write [dev]"]),
        ("[profile dev]\n", "[profile dev]\n", &["no AWS credentials", "write [dev]"]),
        ("[profile dev]\n[dev]\n", "", &["move its settings to [profile dev]"]),
        ("[profile Dev]\n", "", &["did you mean \"Dev\"?"]),
        (&format!("{sso}[sso_session corp]\n"), "", &["write [sso-session corp]"]),
        (&format!("{sso}[sso-session crop]\n"), "", &["did you mean \"crop\"?"]),
        ("[profile dev]\nrole_arn = arn:aws:iam::111122223333:role/a\nsource_profile = base\n[base]\n", "", &["write [profile base]"]),
    ] {
        let world = world();
        world.write(".aws/config", config);
        world.write(".aws/credentials", credentials);
        for command in [eks(&world, ""), world.kubecred("token -i lab")] {
            let variables = [("AWS_PROFILE", "dev"), ("AWS_EC2_METADATA_DISABLED", "true")];
            command.envs(variables).run().fails(3, expected);
        }
    }
    // Only the Go SDK looks for a session in the credentials file.
    let world = world();
    world.write(".aws/config", sso);
    world.write(".aws/credentials", "[sso-session corp]\n");
    eks(&world, "--profile dev").run().fails(3, &["move it to"]);
}

#[test]
#[rustfmt::skip]
fn a_command_that_expects_a_shell_is_not_called_uninstalled() {
    let (world, server) = (world(), Server::https(welcome));
    let vault = world.script("aws-vault", "exit 1");
    world.write("bin/unmarked", "");
    for (command, expected) in [
        ("aws-vault exec ops -- aws-iam-authenticator", "--exec-command=aws-vault --exec-arg=exec --exec-arg=ops --exec-arg=-- --exec-arg=aws-iam-authenticator --exec-arg=token"),
        #[cfg(unix)]
        ("AWS_PROFILE=ops aws-iam-authenticator", "--exec-command=env --exec-arg=AWS_PROFILE=ops"),
        #[cfg(windows)]
        ("AWS_PROFILE=ops aws-iam-authenticator", "move the variables to the stanza's env"),
        ("absent --password marker-word", "move the other words to the start of args"),
        ("aws-vault list | head", "it needs a shell"),
        ("~/bin/aws-vault", &format!("{} --exec-arg=token", vault.display())),
        ("$HOME/bin/absent", "write the whole path"),
        #[cfg(unix)]
        ("unmarked", "chmod +x"),
        ("/opt/My Tools/absent", "install it"),
    ] {
        use_server(&world, &server, plugin(command, &["token", "-i", "lab"]));
        let fix = world.kubecred("doctor").report().finds(&["error command-missing"]).fix();
        assert!(fix.contains(expected), "{fix}");
    }
    use_server(&world, &server, plugin("kubecred", &["eks", "--cluster-name lab"]));
    world.kubecred("doctor").report().says(&["item 2 of args has several words"]);
}

#[cfg(unix)]
#[test]
fn the_login_mode_that_is_offered_fits_the_evidence() {
    let (world, server) = (world(), Server::https(welcome));
    let (server_id, client, tenant) = (azure::AKS_SERVER, azure::AKS_CLIENT, azure::TENANT);
    let args = format!(
        "get-token -l devicecode --server-id {server_id} --client-id {client} --tenant-id {tenant} \
         --authority-host {}",
        world.entra.url
    );
    use_server(&world, &server, plugin("kubecred", &words(&args)));
    let (doctor, variables) = (world.kubecred("doctor"), azure::app_variables(azure::APP));
    let offers = |doctor: &Cmd| doctor.report().finds(&["error plugin-failed"]).fix();
    assert!(!offers(&doctor).contains("--login"));
    world.install_fake_az("ada@lab.test");
    assert!(offers(&doctor).contains("--login=azurecli"));
    std::fs::remove_file(world.path("bin/az")).unwrap();
    assert!(!offers(&doctor.clone().env("PATH", kubecreds_folder())).contains("--login"));

    let kubelogins = doctor.clone().envs([
        ("AAD_SERVICE_PRINCIPAL_CLIENT_ID", azure::APP),
        ("AAD_SERVICE_PRINCIPAL_CLIENT_SECRET", "marker-secret"),
    ]);
    assert!(offers(&kubelogins).contains("--login=spn"));

    let by_itself = world.kubecred(&args).envs(variables.clone());
    by_itself
        .run()
        .fails(5, &["`kubecred aks --login spn`, since a secret"]);
    let doctor = doctor.envs(variables);
    let fix = offers(&doctor);
    assert!(
        fix.contains("--login=spn") && fix.contains("another identity"),
        "{fix}"
    );
    world.command("/bin/sh").args(["-ec", &fix]).run().ok();
    doctor.report().finds(&[]);
    assert_eq!(
        azure::verify(server.last().bearer().unwrap()).unwrap(),
        azure::APP
    );
}

#[cfg(unix)]
fn kubecreds_folder() -> std::path::PathBuf {
    std::path::Path::new(&crate::binary()).with_file_name("")
}

#[test]
fn a_principal_in_too_many_groups_is_not_blamed_on_the_tenant() {
    let (world, server) = (world(), refusing_server());
    for (name, cause) in [
        (azure::APP, "too many groups"),
        ("ada@lab.test", "the tenant"),
    ] {
        let mut claims = claims_of(&azure::access_token(
            name,
            azure::TENANT,
            azure::AKS_SERVER,
            600,
        ));
        claims["_claim_names"] = json!({"groups": "src1"});
        use_server(&world, &server, json!({"token": jwt_with(&claims)}));
        world
            .kubecred("doctor")
            .report()
            .finds(&["error token-rejected"])
            .says(&[cause]);
    }
}
