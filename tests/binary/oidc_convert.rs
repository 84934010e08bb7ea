//! `convert` and `export` for the users of int128/kubelogin and of `auth-provider: oidc`.

use kubecred_lab::oidc::{CLIENT, CONFIDENTIAL, SECRET};
use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::oidc::{claims, oidc};
use crate::oidc_kubelogin::get_token;
use crate::oidc_people::{in_the_browser, person, use_contexts};
use crate::world;

const CONFIG: &str = ".kube/config";

/// A kubeconfig with these users, in YAML. The first is the current context's.
fn config_with(users: &[(&str, String)]) -> String {
    let first = users[0].0;
    let head = format!(
        "apiVersion: v1\nkind: Config\ncurrent-context: lab\n\
         clusters:\n- name: lab\n  cluster: {{server: 'https://127.0.0.1:9'}}\n\
         contexts:\n- name: lab\n  context: {{cluster: lab, user: {first}}}\nusers:\n"
    );
    (users.iter()).fold(head, |text, (name, user)| {
        format!("{text}- name: {name}\n  user:\n{user}")
    })
}

fn exec(command: &str, args: &str) -> String {
    let args = args.replace(' ', ", ");
    format!(
        "    exec:\n      apiVersion: client.authentication.k8s.io/v1\n      \
         interactiveMode: Never\n      command: {command}\n      args: [{args}]\n"
    )
}

/// A user who has signed in with another program.
fn auth_provider(world: &World, client: &str, person: &str) -> String {
    let tokens = world.oidc.sign_in_elsewhere(client, person);
    let issuer = world.oidc.issuer();
    let settings = [
        Some(("idp-issuer-url", issuer.as_str())),
        Some(("idp-certificate-authority", "lab-ca.pem")),
        Some(("client-id", client)),
        (client != CLIENT).then_some(("client-secret", "THE-SECRET")),
        Some(("extra-scopes", "email,groups")),
        Some(("id-token", tokens["id_token"].as_str().unwrap())),
        Some(("refresh-token", tokens["refresh_token"].as_str().unwrap())),
    ];
    let lines = settings
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("        {key}: {value}\n"));
    let head = "    auth-provider:\n      name: oidc # from the portal\n      config:\n".to_owned();
    lines
        .fold(head, |text, line| text + &line)
        .replace("THE-SECRET", &format!("'{SECRET}'"))
}

fn user_at(world: &World, file: &str, index: usize) -> Value {
    serde_saphyr::from_str::<Value>(&world.read(file)).unwrap()["users"][index]["user"].take()
}

/// What a client would run for this stanza.
fn command_of(world: &World, exec: &Value) -> Cmd {
    let args = exec["args"].as_array().unwrap().iter();
    let command = world.kubecred("").args(args.map(|it| it.as_str().unwrap()));
    let variables = exec["env"].as_array().into_iter().flatten();
    variables.fold(command, |command, it| {
        command.env(it["name"].as_str().unwrap(), it["value"].as_str().unwrap())
    })
}

fn subject_of(world: &World, file: &str, index: usize) -> Value {
    let command = command_of(world, &user_at(world, file, index)["exec"]);
    claims(&command.line("--refresh").env("SSL_CERT_FILE", "absent"))["sub"].take()
}

#[test]
fn kubelogins_stanzas_change_by_one_word_unless_a_flag_is_refused() {
    let world = world();
    let flags = format!(
        "--oidc-issuer-url={} --oidc-client-id={CLIENT}",
        world.oidc.issuer()
    );
    let get_token = |more| format!("get-token {flags} {more}").trim_end().to_owned();
    let refused = [
        (
            "program",
            exec("kubelogin", &get_token("--browser-command=firefox")),
        ),
        (
            "insecure",
            exec("kubelogin", &get_token("--insecure-skip-tls-verify")),
        ),
    ];
    let config = |[first, second]: [&str; 2]| {
        let users = [
            (
                "plugin",
                exec(
                    first,
                    &format!("oidc-login {}", get_token("--oidc-client-secret=marker-1")),
                ),
            ),
            (
                "direct",
                exec(second, &get_token("--token-cache-storage=keyring")),
            ),
        ];
        config_with(&[users, refused.clone()].concat())
    };
    let original = config(["kubectl", "kubelogin"]);
    world.write(CONFIG, &original);
    world
        .kubecred("login")
        .run()
        .fails(3, &["the OIDC kubelogin keeps its own sign-in"]);
    assert!(
        !world
            .kubecred("convert --dry-run")
            .run()
            .ok()
            .contains("marker")
    );
    world.kubecred("convert").run().says(&[
        "converted plugin from the OIDC kubelogin",
        "direct keeps its sign-in in kubecred's data directory",
        "left alone program: kubecred would refuse its arguments: --browser-command runs a program",
        "left alone insecure: kubecred would refuse its arguments: --insecure-skip-tls-verify",
    ]);
    assert_eq!(world.read(CONFIG), config(["kubecred"; 2]));
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), original);
}

#[test]
fn a_mode_for_aks_leaves_the_other_kubelogin_as_it_is() {
    let world = world();
    let args = format!(
        "get-token --oidc-issuer-url={} --oidc-client-id=a",
        world.oidc.issuer()
    );
    let config = |command| config_with(&[("oidc", exec(command, &args))]);
    world.write(CONFIG, config("kubelogin"));
    world.kubecred("convert-kubeconfig -l azurecli").run().ok();
    assert_eq!(world.read(CONFIG), config("kubelogin"));
    world.kubecred("convert --login azurecli").run().ok();
    assert_eq!(world.read(CONFIG), config("kubecred"));
}

#[test]
fn auth_providers_keep_their_accounts_and_nobody_signs_in_again() {
    let world = world();
    let ada = auth_provider(&world, CLIENT, "ada");
    let without = |user: String, key| {
        user.lines()
            .filter(|it| !it.contains(key))
            .flat_map(|it| [it, "\n"])
            .collect()
    };
    let original = config_with(&[
        ("ada", ada.clone()),
        ("copy", ada),
        (
            "bo",
            without(auth_provider(&world, CLIENT, "bo"), "id-token"),
        ),
        ("cy", auth_provider(&world, CONFIDENTIAL, "cy")),
        (
            "spent",
            without(auth_provider(&world, CLIENT, "di"), "refresh-token"),
        ),
    ]);
    world.write(CONFIG, &original);
    let dry_run = world.kubecred("convert --dry-run").run();
    assert!(!dry_run.ok().contains("marker") && !dry_run.ok().contains("eyJ"));
    assert!(!world.data().join("oidc").exists());

    world.kubecred("convert").run().says(&[
        "converted ada from the oidc auth-provider's refresh token, which is now in kubecred's store",
        "left alone spent: its auth-provider has no refresh-token",
    ]);
    assert_eq!(world.oidc.count(), 0);
    assert_eq!(
        world.read(CONFIG).matches("marker").count(),
        1,
        "only the client secret stays"
    );
    world
        .kubecred("status")
        .run()
        .says(&["ada@lab.test", "ready"]);
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(CONFIG), original);

    world.kubecred("convert").run().ok();
    for _ in 0..2 {
        let subjects = [0, 1, 2, 3].map(|index| subject_of(&world, CONFIG, index));
        assert_eq!(subjects, ["ada", "ada", "bo", "cy"]);
    }
    assert_eq!((world.oidc.sign_ins(), world.oidc.reuses()), (4, 0));
    world.oidc.set(|it| it.claims = json!({"sub": "root"}));
    for index in [0, 2] {
        let command = command_of(&world, &user_at(&world, CONFIG, index)["exec"]);
        command
            .line("--refresh")
            .run()
            .fails(4, &["another subject"]);
    }
}

#[test]
fn undo_gives_back_the_newest_token_and_keeps_no_copy() {
    let world = world();
    let original = config_with(&[("ada", auth_provider(&world, CLIENT, "ada"))]);
    let token = || user_at(&world, CONFIG, 0)["auth-provider"]["config"]["refresh-token"].take();
    world.write(CONFIG, &original);
    let first = token();
    for _ in 0..2 {
        world.kubecred("convert").run().ok();
        assert_eq!(subject_of(&world, CONFIG, 0), "ada");
        world.kubecred("convert --undo --dry-run").run().ok();
        assert_eq!(subject_of(&world, CONFIG, 0), "ada");
        let undo = world.kubecred("convert --undo").run();
        assert_eq!(undo.ok().lines().count(), 1, "{undo:?}");
        assert!(!crate::oidc_refresh::stored_text(&world).contains("marker"));
        let expected = original.replace(first.as_str().unwrap(), token().as_str().unwrap());
        assert_eq!(world.read(CONFIG), expected);
    }
    world
        .kubecred("convert --undo")
        .run()
        .fails(3, &["no conversion to undo"]);
    assert_eq!((world.oidc.refreshes(), world.oidc.reuses()), (4, 0));
}

#[test]
fn a_stale_copy_of_an_imported_token_does_not_replace_its_successor() {
    let world = world();
    let original = config_with(&[("ada", auth_provider(&world, CLIENT, "ada"))]);
    for file in [CONFIG, "copy"] {
        world.write(file, &original);
        world.kubecred("convert --kubeconfig").arg(file).run().ok();
        assert_eq!(subject_of(&world, file, 0), "ada");
    }
    assert_eq!(world.oidc.reuses(), 0);
}

#[test]
fn a_copy_is_not_converted_into_another_accounts_sign_in() {
    let world = world();
    let original = config_with(&[("ada", auth_provider(&world, CLIENT, "ada"))]);
    for file in [CONFIG, "copy"] {
        world.write(file, &original);
    }
    world.kubecred("convert").run().ok();
    world.oidc.set(|it| it.person = Some("bo"));
    let login = world.kubecred("login --force --device-code");
    login.in_a_terminal().finish().says(&["as bo@lab.test"]);
    let convert = world.kubecred("convert --kubeconfig copy").run();
    convert.says(&["belongs to another account, bo@lab.test"]);
    assert_eq!(world.read("copy"), original);
}

#[test]
fn an_export_says_that_an_auth_providers_token_stays_behind() {
    let world = world();
    let user = auth_provider(&world, CLIENT, "ada");
    world.write(CONFIG, config_with(&[("ada", user)]));
    let export = || world.kubecred("export terraform").run();
    let before = export();
    before.says(&["--sign-in=imported-", "is not exported; `kubecred convert`"]);
    world.kubecred("convert").run().ok();
    assert_eq!(export().ok(), before.stdout);
}

#[test]
fn undo_says_when_it_has_no_token_that_works() {
    type Mishap = fn(&World, Cmd);
    let cases: [(Mishap, &str); 4] = [
        (
            |world, _| {
                world
                    .kubecred("logout")
                    .run()
                    .says(&["revoked it", "remains in the backup"]);
            },
            "cannot get a working refresh token back: it was logged out",
        ),
        (
            |world, command| {
                world.oidc.end_sign_ins();
                command.run().fails(5, &[]);
            },
            "cannot get a working refresh token back: the provider has ended",
        ),
        (
            |world, command| {
                world.oidc.set(|it| it.person = Some("bo"));
                world.kubecred("logout").run().ok();
                in_the_browser(
                    world,
                    &command.args(["--redirect-url", kubecred_lab::oidc::ANY_PORT]),
                )
                .token();
            },
            "cannot get a working refresh token back: another account",
        ),
        (
            |world, command| {
                world.oidc.set(|it| it.loses_replies = true);
                command.run().fails(6, &[]);
            },
            "gets back a refresh token that may no longer work",
        ),
    ];
    for (mishap, warning) in cases {
        let world = world();
        let original = config_with(&[("ada", auth_provider(&world, CLIENT, "ada"))]);
        world.write(CONFIG, &original);
        world.kubecred("convert").run().ok();
        mishap(
            &world,
            command_of(&world, &user_at(&world, CONFIG, 0)["exec"]),
        );
        world
            .kubecred("convert --undo")
            .run()
            .says(&[&format!("ada {warning}"), "restored"]);
        assert_eq!(world.read(CONFIG), original);
    }
}

#[test]
fn terraform_gets_a_variable_for_a_secret_that_only_a_flag_can_give() {
    let world = world();
    let command = get_token(
        &world,
        "--oidc-client-secret=marker-1 --oidc-request-header=k=marker-2",
    );
    use_contexts(&world, &[("prod", &command)]);
    let run = world.kubecred("export terraform").run();
    run.says(&[
        r#""--oidc-client-secret", var."#,
        "sensitive",
        "--oidc-client-id=kubernetes",
    ]);
    assert!(!run.ok().contains("marker"));
}

/// The stanza in an exported cluster Secret, as a kubeconfig would have it.
fn argo_stanza(world: &World, flags: &str) -> Value {
    let run = world.kubecred("export argocd").line(flags).run();
    let secret: Value = serde_saphyr::from_str(run.ok()).unwrap();
    let config: Value =
        serde_json::from_str(secret["stringData"]["config"].as_str().unwrap()).unwrap();
    let exec = &config["execProviderConfig"];
    let variables = exec["env"].as_object().into_iter().flatten();
    let env: Vec<_> = variables
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    json!({"args": exec["args"], "env": env})
}

#[test]
fn argo_cd_gets_a_login_that_a_pod_can_do() {
    let world = world();
    let flags = format!("--oidc-client-id={CONFIDENTIAL} --oidc-client-secret={SECRET}");
    let client = get_token(&world, &flags)
        .line("--grant-type=client-credentials --certificate-authority=lab-ca.pem");
    let job = oidc(
        &world,
        CLIENT,
        "--login github --audience a --exchange --param connector_id=ci",
    );
    use_contexts(
        &world,
        &[
            ("client", &client),
            ("person", &person(&world, "")),
            ("job", &job),
        ],
    );

    assert!(!argo_stanza(&world, "").to_string().contains("marker"));
    let in_a_pod = command_of(&world, &argo_stanza(&world, "--include-secrets"));
    assert_eq!(
        claims(&in_a_pod.env("SSL_CERT_FILE", "absent"))["aud"],
        CONFIDENTIAL
    );

    let for_a_person = world.kubecred("export argocd --context person");
    for_a_person
        .run()
        .fails(2, &["a person's sign-in", "--token-file"]);
    let token = json!({"sub": "system:serviceaccount:argocd:controller", "aud": "broker", "exp": 7_000_000_000_i64});
    world.write("projected", kubecred_lab::jwt_with(&token));
    for (context, audience) in [("person", "broker"), ("job", CLIENT)] {
        let stanza = argo_stanza(
            &world,
            &format!("--context {context} --token-file projected"),
        );
        let got = claims(&command_of(&world, &stanza));
        assert_eq!(
            (&got["sub"], &got["aud"]),
            (&token["sub"], &audience.into())
        );
    }
}
