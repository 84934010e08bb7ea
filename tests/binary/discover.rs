//! What `discover` writes, and what it leaves alone.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::aws::{ACCOUNT, Organization};
use kubecred_lab::pki::{Ca, LAB_CA};
use kubecred_lab::server::Response;
use kubecred_lab::yaml::in_any_style;
use kubecred_lab::{Cmd, Run, World};
use serde_json::{Value, json};

use crate::discover_eks::{Company, PAYMENTS, SEARCH};

const CONFIG: &str = ".kube/config";
const REGION: &str = "eu-west-1";

const FOREIGN: &str = "\
# Mine.
apiVersion: v1
clusters:
- cluster:
    server: https://home.lab.test # at home
  name: home
contexts:
# The one that I use.
- context: {cluster: home, user: home}
  name: home
current-context: home
kind: Config
users:
- name: home
  user:
    token: mine
";

/// One field of each cluster in a report.
pub(crate) fn column(report: &Value, key: &str) -> Vec<String> {
    let clusters = report["clusters"].as_array().unwrap().iter();
    (clusters.map(|it| it[key].as_str().unwrap_or("-").to_owned())).collect()
}

#[track_caller]
pub(crate) fn report_of(run: &Run, code: i32) -> Value {
    assert_eq!(
        (run.code, run.stderr.as_str()),
        (Some(code), ""),
        "{run:#?}"
    );
    serde_json::from_str(&run.stdout).unwrap()
}

fn kubeconfig(world: &World) -> Value {
    serde_saphyr::from_str(&world.read(CONFIG)).unwrap()
}

/// The settings of a `cluster`, `context` or `user`, or null.
pub(crate) fn entry(world: &World, kind: &str, name: &str) -> Value {
    let list = kubeconfig(world)[format!("{kind}s")].clone();
    let mut items = list.as_array().into_iter().flatten();
    (items.find(|it| it["name"] == name)).map_or(Value::Null, |it| it[kind].clone())
}

fn exec_of(world: &World, context: &str) -> Value {
    let user = entry(world, "context", context)["user"].clone();
    entry(world, "user", user.as_str().unwrap())["exec"].clone()
}

pub(crate) fn args_of(world: &World, context: &str) -> String {
    let args: Vec<String> =
        serde_json::from_value(exec_of(world, context)["args"].clone()).unwrap();
    args.join(" ")
}

/// A context's plugin, as client-go runs it.
pub(crate) fn plugin_of(world: &World, context: &str) -> Cmd {
    let exec = exec_of(world, context);
    assert_eq!(exec["command"], "kubecred");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut info = json!({"apiVersion": exec["apiVersion"], "spec": {}});
    if exec["provideClusterInfo"] == true {
        let cluster = text(&entry(world, "context", context)["cluster"]);
        info["spec"]["cluster"] = entry(world, "cluster", &cluster);
    }
    let args = exec["args"].as_array().unwrap().iter().map(text);
    let command = world.kubecred("").args(args);
    let command = command.env("KUBERNETES_EXEC_INFO", info.to_string());
    let variables = exec["env"].as_array().into_iter().flatten();
    variables.fold(command, |it, pair| {
        it.env(&text(&pair["name"]), text(&pair["value"]))
    })
}

impl Company {
    fn write(&self, flags: &str) -> Value {
        let command = self.discover("--region eu-west-1 --region us-east-1 --write -o json");
        command.line(flags).run().json()
    }

    fn edit(&self, from: &str, to: &str) {
        let text = self.world.read(CONFIG);
        assert!(text.contains(from), "{text}");
        self.world.write(CONFIG, text.replacen(from, to, 1));
    }

    fn names(&self, kind: &str) -> Vec<String> {
        column(&json!({"clusters": kubeconfig(&self.world)[kind]}), "name")
    }
}

fn with_prod() -> Company {
    let company = Company::new();
    company.aws.add(PAYMENTS, REGION, "prod");
    company
}

#[test]
fn without_write_nothing_changes() {
    let company = with_prod();
    let run = company.discover("").run();
    assert_eq!(
        run.ok(),
        "CONTEXT  CLUSTER  ACCOUNT      LOCATION   ACTION\n\
         prod     prod     Payments EU  eu-west-1  add\n\n\
         nothing was changed; add --write to write these contexts\n"
    );
    assert!(!company.world.path(".kube").exists() && !company.world.data().exists());
    company.discover("--prune").run().fails(2, &["--write"]);
}

/// Later versions must know these entries for their own, so this is a stored format.
#[test]
fn a_new_file_is_private_and_has_exactly_these_entries() {
    let company = Company::new();
    let authority = include_str!("../fixtures/discover/authority.base64").trim();
    let fields = json!({"certificateAuthority": {"data": authority}});
    company.aws.add_with(PAYMENTS, REGION, "prod", fields);
    company
        .discover("--write")
        .run()
        .says(&["the current context is now prod"]);
    #[cfg(unix)]
    assert_eq!(
        [".kube", CONFIG].map(|name| crate::mode_of(company.world.path(name))),
        [0o700, 0o600]
    );
    let written = company.world.read(CONFIG);
    assert_eq!(written, include_str!("../fixtures/discover/kubeconfig"));
}

#[test]
fn other_entries_and_comments_stay_and_a_second_run_changes_nothing() {
    let company = with_prod();
    let world = &company.world;
    world.write(CONFIG, FOREIGN);
    let run = company.discover("--write").run();
    let backup = run.ok().split_once("its backup is ").unwrap().1.trim();
    assert_eq!(fs::read_to_string(backup).unwrap(), FOREIGN);
    let written = world.read(CONFIG);
    let mut lines = written.lines();
    assert!(
        FOREIGN.lines().all(|line| lines.any(|it| it == line)),
        "{written}"
    );

    let modified = || {
        fs::metadata(world.path(CONFIG))
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = modified();
    company
        .discover("--write --prune")
        .run()
        .says(&["keep", "is up to date"]);
    assert_eq!(modified(), before);

    company.aws.remove(PAYMENTS, REGION, "prod");
    company
        .discover("--write")
        .run()
        .says(&["are gone, and --write --prune removes them: prod"]);
    assert_eq!(column(&company.write("--prune"), "action"), ["remove"]);
    assert_eq!(world.read(CONFIG), FOREIGN);
}

#[test]
fn undoing_a_conversion_keeps_what_was_discovered() {
    let company = with_prod();
    let world = &company.world;
    let exec = "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: aws, args: \
                [eks, get-token, --cluster-name, home]}";
    world.write(CONFIG, FOREIGN.replace("token: mine", exec));
    world.kubecred("convert").run().says(&["converted home"]);
    company.write("");
    world.kubecred("convert --undo").run().ok();
    assert_eq!(entry(world, "user", "home")["exec"]["command"], "aws");
    assert_eq!(company.names("contexts"), ["home", "prod"]);
    world
        .kubecred("convert --undo")
        .run()
        .fails(3, &["no conversion"]);
}

#[test]
fn names_are_as_short_as_they_can_be_and_never_change() {
    let company = with_prod();
    let aws = &company.aws;
    assert_eq!(column(&company.write(""), "context"), ["prod"]);
    aws.add(SEARCH, REGION, "prod");
    aws.add(SEARCH, REGION, "index");
    aws.add(SEARCH, "us-east-1", "index");
    let names = ["prod", "eu-west-1/index", "search/prod", "us-east-1/index"];
    assert_eq!(column(&company.write(""), "context"), names);

    aws.add(ACCOUNT, REGION, "new");
    let report = company.write("--name {provider}:{account}/{location}/{cluster}");
    assert_eq!(column(&report, "context")[0], "eks:lab/eu-west-1/new");
    assert_eq!(column(&report, "context")[1..], names);

    company
        .world
        .sso
        .set_account(PAYMENTS, "Search", &["Viewer"]);
    let report = company.write("--kubeconfig twins --cluster prod --name {account}");
    assert_eq!(
        column(&report, "context"),
        ["000000000042/search", "444455556666/search"]
    );
    for template in ["{clusters}", "{cluster", "cluster}"] {
        company
            .discover("--name")
            .arg(template)
            .run()
            .fails(2, &["{account_id}"]);
    }
}

#[test]
fn a_name_that_is_anothers_is_not_taken() {
    let dangling = FOREIGN.replace("user: home}", "user: prod}");
    for (text, template, name) in [
        (FOREIGN.replace("home", "prod"), "", "payments-eu/prod"),
        (
            FOREIGN.replace("home", "prod"),
            "--name {cluster}",
            "prod-2",
        ),
        // A user of that name would give the other context our identity.
        (dangling, "", "payments-eu/prod"),
    ] {
        let company = with_prod();
        company.world.write(CONFIG, &text);
        assert_eq!(column(&company.write(template), "context"), [name]);
        company.aws.remove(PAYMENTS, REGION, "prod");
        company.write("--prune");
        assert_eq!(company.world.read(CONFIG), text);
    }
}

#[test]
fn what_the_cloud_changes_is_updated_and_what_the_user_edits_is_kept() {
    let company = with_prod();
    let Company { world, aws } = &company;
    company.write("");
    company.edit(
        "    user: prod\n  name: prod",
        "    user: prod\n    namespace: web # mine\n  name: mine",
    );
    company.edit(
        &Organization::address(PAYMENTS, REGION, "prod"),
        "https://localhost:8443",
    );
    company.edit("      - eks\n", "      - eks\n      - --verbose\n");
    let edited = world.read(CONFIG);
    let report = company.write("");
    assert_eq!(
        [column(&report, "context"), column(&report, "action")],
        [["mine"], ["keep"]]
    );
    assert_eq!(world.read(CONFIG), edited);

    let authority = STANDARD.encode(Ca::new("next").pem());
    let mut fields = json!({"certificateAuthority": {"data": authority}});
    aws.add_with(PAYMENTS, REGION, "prod", fields.clone());
    assert_eq!(column(&company.write(""), "action"), ["update"]);
    let cluster = entry(world, "cluster", "prod");
    assert_eq!(cluster["certificate-authority-data"], authority);
    assert_eq!(cluster["server"], "https://localhost:8443");

    fields["endpoint"] = "https://moved.lab.test".into();
    aws.add_with(PAYMENTS, REGION, "prod", fields);
    assert_eq!(column(&company.write(""), "action"), ["update"]);
    assert_eq!(
        entry(world, "cluster", "prod")["server"],
        "https://moved.lab.test"
    );
    assert!(world.read(CONFIG).contains("namespace: web # mine"));
    assert!(args_of(world, "mine").contains("--verbose"));
    assert_eq!(column(&company.write(""), "action"), ["keep"]);
}

#[test]
fn an_entry_that_was_deleted_comes_back_under_its_name() {
    let company = with_prod();
    company.write("");
    let whole = kubeconfig(&company.world);
    for (list, action) in [
        ("contexts", "add"),
        ("clusters", "update"),
        ("users", "update"),
    ] {
        let mut config = whole.clone();
        config[list] = Value::Null;
        company.world.write(CONFIG, config.to_string());
        assert_eq!(column(&company.write(""), "action"), [action]);
        assert_eq!(kubeconfig(&company.world), whole);
    }
}

#[test]
fn a_user_that_a_context_was_given_is_not_defined_for_it() {
    let company = with_prod();
    company.write("");
    company.edit("    user: prod\n", "    user: in-another-file\n");
    let edited = company.world.read(CONFIG);
    assert_eq!(column(&company.write(""), "action"), ["keep"]);
    assert_eq!(company.world.read(CONFIG), edited);
}

#[test]
fn a_copy_or_a_changed_user_does_not_pass_for_what_was_written() {
    let company = with_prod();
    let Company { world, aws } = &company;
    company.write("");
    let mut config = kubeconfig(world);
    let mut copy = config["clusters"][0].clone();
    copy["name"] = "a-copy".into();
    config["clusters"].as_array_mut().unwrap().insert(0, copy);
    world.write(CONFIG, config.to_string());
    aws.add_with(
        PAYMENTS,
        REGION,
        "prod",
        json!({"endpoint": "https://moved.lab.test"}),
    );
    company.write("");
    assert_eq!(
        entry(world, "cluster", "prod")["server"],
        "https://moved.lab.test"
    );

    config["contexts"] = json!([]);
    world.write(CONFIG, config.to_string().replace("Viewer", "Admin"));
    assert_eq!(column(&company.write(""), "context"), ["payments-eu/prod"]);
    assert!(args_of(world, "payments-eu/prod").ends_with("Viewer"));
}

#[test]
fn a_name_without_a_field_is_that_of_the_one_cluster_or_an_error() {
    let company = with_prod();
    company.aws.add(SEARCH, REGION, "index");
    let deploy = |flags| {
        company
            .discover("--region eu-west-1 --name deploy --write")
            .line(flags)
            .run()
    };
    deploy("").fails(2, &["2 usable clusters"]);
    deploy("--cluster typo").fails(2, &["0 usable clusters"]);
    for _ in 0..2 {
        deploy("--cluster prod").ok();
    }
    deploy("--cluster index").fails(2, &["has that name already"]);
    assert_eq!(company.names("contexts"), ["deploy"]);
}

#[test]
fn naming_the_usual_config_file_makes_no_second_context() {
    let company = with_prod();
    company.write("");
    let again = company
        .discover("-o json")
        .env("AWS_CONFIG_FILE", ".aws/config");
    assert_eq!(column(&again.run().json(), "action"), ["keep"]);
}

#[test]
fn prune_needs_a_whole_list_that_lacks_the_cluster() {
    let company = with_prod();
    let aws = &company.aws;
    for name in ["denied", "down", "filtered", "gone"] {
        let region = match name {
            "denied" => "us-east-1",
            "down" => "us-east-2",
            _ => REGION,
        };
        aws.add(SEARCH, region, name);
        company
            .discover("--write --account search --region")
            .arg(region)
            .run()
            .ok();
        aws.remove(SEARCH, region, name);
    }
    aws.add(ACCOUNT, REGION, "unassigned");
    company.write("");
    company.world.sso.set_account(ACCOUNT, "Lab", &[]);
    aws.deny(&format!("ListClusters {SEARCH} us-east-1"));
    aws.answer_with(
        &format!("ListClusters {SEARCH} us-east-2"),
        Response::text(500, ""),
    );
    aws.deny(&format!("DescribeCluster {PAYMENTS}"));

    let prune = company.discover("--write --prune --cluster [d-eg-z]* -o json");
    let report = report_of(&prune.env("AWS_MAX_ATTEMPTS", "1").run(), 6);
    assert_eq!(column(&report, "action"), ["remove", "skip"]);
    for kind in ["clusters", "contexts", "users"] {
        assert_eq!(
            company.names(kind),
            ["denied", "down", "filtered", "unassigned", "prod"]
        );
    }
}

#[test]
fn prune_keeps_what_another_context_uses_and_chooses_no_new_current_one() {
    let company = with_prod();
    company.write("");
    company.aws.add(SEARCH, REGION, "index");
    company.aws.remove(PAYMENTS, REGION, "prod");
    company.edit(
        "contexts:\n",
        "contexts:\n- {name: mine, context: {cluster: prod, user: other}}\n",
    );
    company
        .discover("--write --prune")
        .run()
        .says(&["prod was the current context"])
        .ok();
    assert_eq!(company.names("contexts"), ["mine", "index"]);
    assert_eq!(company.names("clusters"), ["prod", "index"]);
    assert_eq!(company.names("users"), ["index"]);
    company.write("");
    assert_eq!(kubeconfig(&company.world)["current-context"], "prod");

    // Another cluster of that name must not become the current one.
    company.world.write(CONFIG, "current-context: index\n");
    assert_eq!(column(&company.write(""), "context"), ["search/index"]);
}

#[test]
fn with_several_files_new_entries_go_into_the_first_and_others_change_where_they_are() {
    let company = with_prod();
    let Company { world, aws } = &company;
    company.write("--kubeconfig second");
    world.write("first", "# Mine.\n");
    aws.add_with(
        PAYMENTS,
        REGION,
        "prod",
        json!({"endpoint": "https://moved.lab.test"}),
    );
    aws.add(SEARCH, REGION, "index");
    let empty = if cfg!(unix) { "/dev/null" } else { "" };
    let command = company.discover("--write");
    command
        .env_list("KUBECONFIG", &["absent", empty, "first", "second"])
        .run()
        .ok();
    let [first, second] = ["first", "second"].map(|name| world.read(name));
    assert!(
        first.starts_with("# Mine.\n") && first.contains("name: index"),
        "{first}"
    );
    assert!(
        !first.contains("prod") && !first.contains("context: \"index"),
        "{first}"
    );
    assert!(
        second.contains("moved.lab.test") && !second.contains("index"),
        "{second}"
    );
    assert!(!world.path("absent").exists());
}

#[test]
fn a_kubeconfig_that_cannot_be_used_is_reported_before_the_search_or_left_whole() {
    let company = with_prod();
    company.world.write(CONFIG, "clusters: [");
    company
        .discover("--write")
        .run()
        .fails(3, &["does not parse"]);
    assert_eq!(company.world.sso.count(), 0);

    company.world.write(CONFIG, FOREIGN);
    company.world.write(".kube/config.lock", "");
    company
        .discover("--write")
        .run()
        .fails(6, &["held by another program"]);
    assert_eq!(company.world.read(CONFIG), FOREIGN);
}

#[test]
fn names_from_a_cloud_stay_text() {
    let company = Company::new();
    let name = "a: b\n- #\u{1b}[2J\u{9b}\u{202e}'\"{x}";
    company
        .world
        .sso
        .set_account(PAYMENTS, name, &["--profile=x"]);
    for cluster in ["yes", "1e3", "0777"] {
        company.aws.add(PAYMENTS, REGION, cluster);
    }
    let run = company
        .discover("--write --name {cluster} --region eu-west-1")
        .run();
    assert!(
        !run.ok().contains(['\u{1b}', '\u{9b}', '\u{202e}']),
        "{run:#?}"
    );
    let names = json!(["0777", "1e3", "yes"]);
    assert_eq!(json!(company.names("contexts")), names);
    let token = plugin_of(&company.world, "yes").run().token();
    let signer = kubecred_lab::aws::verify(&token, "yes").unwrap();
    assert_eq!(signer.lineage, "sso dana > --profile=x");

    let report = company.write("--kubeconfig other --cluster yes --name {account}");
    assert_eq!(column(&report, "context"), ["a-b-2j-x"]);
    assert_eq!(column(&report, "account_name"), [name]);
}

#[test]
fn empty_kubeconfigs_of_every_form_are_filled() {
    let company = with_prod();
    company.write("");
    let expected = kubeconfig(&company.world);
    let header = "apiVersion: v1\nkind: Config\n";
    let lists = |empty| {
        ["clusters", "contexts", "users"]
            .map(|it| format!("{it}:{empty}\n"))
            .concat()
    };
    for text in [
        "\n".to_owned(),
        "# Nothing yet".to_owned(),
        "---\n".to_owned(),
        "{}\n".to_owned(),
        "null".to_owned(),
        r#"{"apiVersion": "v1", "kind": "Config", "users": []}"#.to_owned(),
        format!("{header}{}current-context: \"\"\n", lists(" null")),
        format!("{header}current-context:\n{}", lists(" []")),
        format!("\u{feff}{header}{}", lists("")).replace('\n', "\r\n"),
    ] {
        company.world.write(CONFIG, &text);
        company.write("");
        let written = company.world.read(CONFIG);
        assert_eq!(
            kubeconfig(&company.world),
            expected,
            "{text:?} became {written}"
        );
        if text.contains('\r') {
            assert!(!written.replace("\r\n", "").contains('\n'), "{written:?}");
        }
    }
}

#[test]
fn in_any_style_of_yaml_entries_come_and_go_and_nothing_else_changes() {
    let company = with_prod();
    let Company { world, aws } = &company;
    let pem = LAB_CA.pem();
    let item = |kind: &str, name: &str, settings: Value| json!({"name": name, kind: settings});
    let names = ["one", "two", "three"];
    let config = json!({
        "apiVersion": "v1",
        "current-context": "one",
        "clusters": names.map(|it| item("cluster", it, json!({"server": "https://lab.test", "x": pem}))),
        "contexts": names.map(|it| item("context", it, json!({"cluster": it, "user": it}))),
        "users": names.map(|it| item("user", it, json!({"token": "t"}))),
    });
    let discover = company.discover("--account payments* --region eu-west-1 --write --prune");
    for seed in 0..30 {
        let text = in_any_style(&config, &[], seed % 2 == 0, seed);
        world.write(CONFIG, &text);
        let before = kubeconfig(world);
        aws.add(PAYMENTS, REGION, "prod");
        assert_eq!(discover.run().code, Some(0), "{text}");
        aws.add_with(
            PAYMENTS,
            REGION,
            "prod",
            json!({"endpoint": "https://moved.lab.test"}),
        );
        assert_eq!(discover.run().code, Some(0), "{text}");
        assert_eq!(
            entry(world, "cluster", "prod")["server"],
            "https://moved.lab.test"
        );
        aws.remove(PAYMENTS, REGION, "prod");
        assert_eq!(discover.run().code, Some(0), "{text}");
        assert_eq!(kubeconfig(world), before, "{text}");
        assert_eq!(world.read(CONFIG), text);
    }
}

#[test]
fn the_bare_command_lists_the_providers() {
    let run = crate::world().kubecred("discover").run();
    run.fails(2, &["needs one more word", "eks, aks, gke, rancher\n"]);
}
