//! What `discover eks` searches, and how it copes with denials and faults.

use kubecred_lab::aws::{self, ACCOUNT, Organization};
use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::discover::{args_of, column, entry, plugin_of, report_of};
use crate::world;

pub(crate) const PAYMENTS: &str = "000000000042";
pub(crate) const SEARCH: &str = "444455556666";

/// Dana is signed in to a portal with three accounts, each with the one role `Viewer`.
pub(crate) struct Company {
    pub(crate) world: World,
    pub(crate) aws: Organization,
}

impl Company {
    pub(crate) fn new() -> Self {
        let world = world();
        let config = format!(
            "[sso-session corp]\nsso_start_url = {}\nsso_region = eu-west-1\n",
            aws::SSO_START_URL
        );
        world.write(".aws/config", config);
        world.aws_sso_login("corp", "dana", 3600);
        for (id, name) in [
            (ACCOUNT, "Lab"),
            (PAYMENTS, "Payments EU"),
            (SEARCH, "Search"),
        ] {
            world.sso.set_account(id, name, &["Viewer"]);
        }
        let aws = Organization::start();
        Self { world, aws }
    }

    pub(crate) fn discover(&self, flags: &str) -> Cmd {
        self.without_the_portal("--sso-session corp").line(flags)
    }

    fn without_the_portal(&self, flags: &str) -> Cmd {
        let command = self.world.kubecred("discover eks").line(flags);
        command.envs(self.aws.variables())
    }

    /// The account and the chain of identities that a context's token for `cluster` is signed by.
    fn signer(&self, plugin: &Cmd, cluster: &str) -> (String, String) {
        let run = plugin.clone().envs(self.aws.variables()).run();
        let signer = aws::verify(&run.token(), cluster).unwrap();
        (signer.account().to_owned(), signer.lineage)
    }
}

#[test]
fn two_commands_lead_from_an_empty_home_to_working_contexts() {
    let company = Company {
        world: world(),
        aws: Organization::start(),
    };
    let Company { world, aws } = &company;
    world.sso.set_account(ACCOUNT, "Lab", &["Admin"]);
    world.sso.set_account(PAYMENTS, "Payments EU", &["Viewer"]);
    world.sso.set_account(SEARCH, "Search", &["Viewer"]);
    aws.opt_in(SEARCH, "eu-south-2");
    aws.add(SEARCH, "eu-south-2", "index");
    aws.add(PAYMENTS, "us-east-1", "prod");
    for name in ["a", "b", "c", "d", "prod"] {
        aws.add(ACCOUNT, "eu-west-1", name);
    }

    world.sso.approve_as("dana");
    let login = world.kubecred("eks login --sso-session corp --sso-region eu-west-1 --start-url");
    world.in_the_browser(&login.arg(aws::SSO_START_URL)).ok();
    let report = company.discover("--write -o json").run().json();

    assert_eq!(
        column(&report, "context"),
        ["a", "b", "c", "d", "lab/prod", "payments-eu/prod", "index"]
    );
    assert_eq!(report["failures"], json!([]));
    assert_eq!(
        report["clusters"][5],
        json!({
            "provider": "eks", "name": "prod", "account": PAYMENTS, "account_name": "Payments EU",
            "location": "us-east-1", "server": Organization::address(PAYMENTS, "us-east-1", "prod"),
            "context": "payments-eu/prod", "action": "add", "reason": null,
        })
    );
    for (context, cluster, account, role) in [
        ("lab/prod", "prod", ACCOUNT, "Admin"),
        ("payments-eu/prod", "prod", PAYMENTS, "Viewer"),
        ("index", "index", SEARCH, "Viewer"),
    ] {
        // Keys in the shell must not change who the context is.
        let plugin = plugin_of(world, context).envs(aws::user("mallory").variables());
        let expected = (account.to_owned(), format!("sso dana > {role}"));
        assert_eq!(company.signer(&plugin, cluster), expected);
    }
    assert!(!world.read(".kube/config").contains(kubecred_lab::MARKER));
    assert_eq!(world.sso.sign_ins(), 1);
}

#[test]
fn globs_narrow_the_search_and_spare_requests() {
    let company = Company::new();
    for account in [ACCOUNT, PAYMENTS, SEARCH] {
        for region in ["eu-west-1", "eu-north-1", "us-east-1"] {
            company.aws.add(account, region, "prod");
            company.aws.add(account, region, "test");
        }
    }
    let found = |flags: &str| {
        column(
            &company.discover(flags).line("-o json").run().json(),
            "context",
        )
    };
    assert_eq!(
        found("--account PAY* --account 4444* --region eu-w* --cluster p?od"),
        ["payments-eu/prod", "search/prod"]
    );
    let before = company.aws.count();
    assert_eq!(
        found("--account lab --region us-east-1 --cluster test"),
        ["test"]
    );
    assert_eq!(company.aws.count() - before, 2);

    company
        .discover("--account nope")
        .run()
        .fails(2, &["no account matches"]);
    company
        .discover("--role-name Admin")
        .run()
        .fails(2, &["no role matches", "Viewer"]);
    company
        .discover("--cluster [")
        .run()
        .fails(2, &["not a glob"]);
}

#[test]
fn of_several_roles_only_the_user_chooses() {
    let company = Company::new();
    let Company { world, aws } = &company;
    for (id, name) in [(ACCOUNT, "Lab"), (PAYMENTS, "Payments")] {
        world
            .sso
            .set_account(id, name, &["Admin", "Billing", "Viewer"]);
    }
    aws.add(ACCOUNT, "eu-west-1", "lab");
    let command = company.discover("--region eu-west-1 --write");
    command
        .run()
        .fails(2, &["several roles in Lab, Payments", "--role-name Viewer"]);
    assert_eq!(aws.count(), 0);

    // Accounts with the same roles are one question.
    let mut terminal = command.in_a_terminal();
    terminal.wait_for("3) Viewer").wait_for("Which role");
    terminal.type_in("4\n").wait_for("number or name");
    terminal.type_in("3\n").finish().ok();
    assert!(args_of(world, "lab").ends_with("--role-name Viewer"));

    // Another role gets another context, and the first stays as it is.
    let report = command
        .clone()
        .line("--role-name admin -o json")
        .run()
        .json();
    assert_eq!(column(&report, "context"), ["lab@Admin"]);
    assert_eq!(
        report["failures"][0]["scope"],
        "account Search (444455556666)"
    );
    assert!(args_of(world, "lab").ends_with("--role-name Viewer"));

    let both = command.line("--role-name Admin --role-name Viewer --kubeconfig both -o json");
    assert_eq!(
        column(&both.run().json(), "context"),
        ["lab@Admin", "lab@Viewer"]
    );
    assert!(world.read("both").contains("current-context: \"\""));
}

#[test]
fn profiles_and_ambient_credentials_are_pinned_where_they_can_be() {
    let company = Company::new();
    let Company { world, aws } = &company;
    aws.add(ACCOUNT, "eu-west-1", "lab");
    let role = format!(
        "role_arn = {}\nsource_profile = default",
        aws::role_arn("deployer")
    );
    let keys = aws::user("alice").ini();
    world.write(
        "aws.ini",
        format!("[default]\n{keys}[profile ops]\n{role}\n"),
    );
    let written = |flags: &str, variables: &[(&'static str, String)]| {
        let _ = std::fs::remove_file(world.path(".kube/config"));
        let command = company
            .without_the_portal("--write --region eu-west-1")
            .line(flags);
        let command = command.env("AWS_CONFIG_FILE", "aws.ini");
        command.envs(variables.to_vec()).run().ok();
        // Another profile is selected in the shell that runs kubectl.
        let plugin = plugin_of(world, "lab").envs(variables.to_vec());
        company
            .signer(&plugin.env("AWS_PROFILE", "default"), "lab")
            .1
    };
    assert_eq!(written("--profile ops", &[]), "alice > deployer");
    assert_eq!(
        written("", &[("AWS_PROFILE", "ops".into())]),
        "alice > deployer"
    );
    assert_eq!(written("", &[]), "alice");
    assert!(args_of(world, "lab").ends_with("--profile default"));

    // As in CI: keys in the environment win over the profile, and are not written down.
    world.write(".aws/config", "[default]\n");
    assert_eq!(written("", &aws::user("bob").variables()), "bob");
    assert_eq!(
        args_of(world, "lab"),
        "eks --cluster-name lab --region eu-west-1"
    );
    assert!(!world.read(".kube/config").contains("AKIA"));

    let with_keys = company.without_the_portal("--kubeconfig other --region eu-west-1");
    let run = with_keys.envs(aws::user("bob").variables()).run();
    run.says(&["whichever AWS credentials are in the environment"]);

    let unknown = company
        .without_the_portal("")
        .envs(aws::user("unknown").variables());
    unknown.run().fails(4, &["InvalidClientTokenId"]);
}

#[test]
fn a_profile_that_needs_a_sign_in_does_not_stop_the_others() {
    let company = Company::new();
    let Company { world, aws } = &company;
    aws.add(ACCOUNT, "eu-west-1", "lab");
    let sso = format!("sso_session = corp\nsso_account_id = {SEARCH}\nsso_role_name = Viewer");
    let keys = aws::user("alice").ini();
    let config = world.read(".aws/config");
    world.write(
        ".aws/config",
        format!("{config}[profile a]\n{keys}[profile b]\n{sso}\n"),
    );
    world.sso.end_all_sign_ins();
    let run = company
        .without_the_portal("--profile a --profile b --write")
        .run();
    assert_eq!(
        run.says(&["could not search profile b", "eks login"]).code,
        Some(5)
    );
    assert!(args_of(world, "lab").ends_with("--profile a"));

    company
        .discover("")
        .run()
        .fails(5, &["has ended", "eks login --sso-session corp"]);
}

#[test]
fn a_token_that_has_expired_is_refreshed() {
    let company = Company::new();
    company.aws.add(SEARCH, "eu-west-1", "index");
    company.world.aws_sso_login("corp", "dana", -10);
    let report = company.discover("--region eu-west-1 -o json").run().json();
    assert_eq!(column(&report, "context"), ["index"]);
}

#[test]
fn denials_are_summarised_and_are_no_failure() {
    let company = Company::new();
    let aws = &company.aws;
    aws.add(PAYMENTS, "eu-west-1", "prod");
    aws.add(PAYMENTS, "eu-west-1", "secret");
    aws.deny(&format!("DescribeCluster {PAYMENTS} eu-west-1 secret"));
    for account in [ACCOUNT, PAYMENTS, SEARCH] {
        aws.deny(&format!("ListClusters {account} ap-"));
    }
    let run = company.discover("--write").run();
    assert!(
        run.ok().contains("skip: AWS refused eks:DescribeCluster"),
        "{run:#?}"
    );
    assert_eq!(run.stderr.lines().count(), 2, "{run:#?}");
    run.says(&[
        "Payments EU (000000000042)",
        "ap-northeast-3 and 3 more",
        "service control policy",
    ]);

    let report = company.discover("-o json").run().json();
    assert_eq!(column(&report, "action"), ["keep", "skip"]);
    assert_eq!(report["failures"].as_array().unwrap().len(), 19);
    let scope = "account Lab (111122223333) in ap-northeast-1";
    assert_eq!(report["failures"][0]["scope"], scope);
}

#[test]
fn a_refusal_of_the_credential_itself_is_no_denial() {
    let company = Company::new();
    let skewed = aws::SignIn::error(403, "InvalidSignatureException", json!({}));
    company.aws.answer_with("ListClusters", skewed);
    let run = company.discover("--region eu-west-1").run();
    assert_eq!(run.says(&["this machine's clock"]).code, Some(4));
}

#[test]
fn without_the_right_to_list_regions_every_known_one_is_tried() {
    let company = Company::new();
    company.aws.deny("ListRegions");
    company.aws.opt_in(SEARCH, "il-central-1");
    company.aws.add(SEARCH, "il-central-1", "index");
    company.aws.add(SEARCH, "sa-east-1", "crawl");
    let report = company.discover("--account search -o json").run().json();
    assert_eq!(column(&report, "context"), ["index", "crawl"]);
    assert_eq!(report["failures"], json!([]));
}

#[test]
fn a_passing_fault_is_named_and_the_rest_is_written() {
    let company = Company::new();
    let Company { world, aws } = &company;
    aws.add(PAYMENTS, "eu-west-1", "prod");
    aws.add(SEARCH, "eu-west-1", "index");
    aws.add(SEARCH, "us-east-1", "crawl");
    aws.answer_with(
        &format!("ListClusters {SEARCH} eu-west-1"),
        Response::text(503, ""),
    );
    aws.answer_with(
        &format!("DescribeCluster {SEARCH}"),
        Response::text(200, "<html>"),
    );
    let command = company.discover("--write").env("AWS_MAX_ATTEMPTS", "2");
    let run = command.run();
    run.says(&[
        "could not search account Search (444455556666) in eu-west-1",
        "503",
    ]);
    assert_eq!(run.says(&["cluster crawl of Search"]).code, Some(6));
    assert_eq!(entry(world, "context", "prod")["cluster"], "prod");

    let run = command.line("-o json").run();
    let report = report_of(&run, 6);
    assert_eq!(report["failures"][0]["denied"], false);
}

#[test]
fn a_service_that_hangs_costs_one_timeout_and_not_one_for_each_account() {
    let company = Company::new();
    company.aws.fail(Fault::Hang);
    let run = company.discover("--region eu-west-1 --timeout 3s").run();
    assert_eq!(run.says(&["time ran out"]).code, Some(6));

    for number in 0..40 {
        (company.world.sso).set_account(&format!("9000000000{number:02}"), "More", &["Viewer"]);
    }
    company.world.sso.set_page_size(100);
    company.aws.fail(Fault::Disconnect);
    let before = company.aws.count();
    let command = company.discover("--region eu-west-1 -o json");
    let report = report_of(&command.env("AWS_MAX_ATTEMPTS", "2").run(), 6);
    assert_eq!(report["failures"].as_array().unwrap().len(), 43);
    assert!(company.aws.count() - before < 43, "{}", company.aws.count());
}

#[test]
fn throttling_is_waited_out_without_a_new_sign_in() {
    let company = Company::new();
    let Company { world, aws } = &company;
    for number in 0..12 {
        let id = format!("9000000000{number:02}");
        world
            .sso
            .set_account(&id, &format!("team {number}"), &["Viewer"]);
        aws.add(&id, "eu-west-1", &format!("c{number}"));
    }
    world.sso.set_page_size(100);
    world.sso.allow_a_second(6);
    aws.allow_a_second(6);
    let report = company.discover("--region eu-west-1 -o json").run().json();
    assert_eq!(column(&report, "context").len(), 12);
    assert_eq!(report["failures"], json!([]));
    assert!(world.sso.throttled() > 0 && aws.throttled() > 0);
    assert_eq!(world.sso.sign_ins(), 0);
}

#[test]
fn connections_are_reused_and_their_number_is_bounded() {
    let company = Company::new();
    for number in 0..10 {
        (company.world.sso).set_account(&format!("9000000000{number:02}"), "More", &["Viewer"]);
    }
    company
        .aws
        .fail(Fault::Delay(std::time::Duration::from_millis(200)));
    company
        .discover("")
        .run()
        .says(&["no cluster was found"])
        .ok();
    assert_eq!(company.aws.count(), 13 * (17 + 2));
    // At most 32 for EKS, and one for each account's regions.
    assert!(
        company.aws.connections() <= 32 + 13,
        "{}",
        company.aws.connections()
    );
}

#[test]
fn a_list_that_never_ends_or_is_no_list_is_a_failure() {
    let company = Company::new();
    for (reply, words) in [
        (json!({"clusters": [], "nextToken": "again"}), "in a circle"),
        (json!({}), "it has no list"),
    ] {
        company.aws.mend();
        company
            .aws
            .answer_with("ListClusters", Response::json(200, reply));
        let run = company.discover("--region eu-west-1").run();
        assert_eq!(run.says(&[words]).code, Some(6));
    }
}

#[test]
fn only_a_usable_cluster_gets_a_context() {
    let company = Company::new();
    let add = |name, fields: Value| company.aws.add_with(ACCOUNT, "eu-west-1", name, fields);
    add("creating", json!({"status": "CREATING", "endpoint": null}));
    add("no-ca", json!({"certificateAuthority": {"data": ""}}));
    add(
        "outpost",
        json!({"id": "5a1e-id", "outpostConfig": {"outpostArns": ["a"], "controlPlaneInstanceType": "m5"}}),
    );
    add("plain", json!({"endpoint": "http://eks.lab.test"}));
    add("updating", json!({"status": "UPDATING"}));
    let report = company
        .discover("--region eu-west-1 --write -o json")
        .run()
        .json();
    assert_eq!(
        column(&report, "action"),
        ["skip", "skip", "add", "skip", "add"]
    );
    assert_eq!(report["clusters"][0]["reason"], "its status is CREATING");
    assert!(args_of(&company.world, "outpost").starts_with("eks --cluster-name 5a1e-id "));
}

#[cfg(unix)]
#[test]
fn progress_is_shown_on_a_terminal_only() {
    let company = Company::new();
    let command = company.discover("--region eu-west-1");
    assert_eq!(command.run().stderr, "");
    let on_screen = command.wrapped_in("/bin/sh", &["-c", r#""$@" 2>/dev/tty"#, "sh"]);
    let mut terminal = on_screen.env("TERM", "xterm").in_a_terminal();
    terminal.wait_for("searching accounts").finish().ok();
}
