//! `discover gke`.

use kubecred_lab::google::{cluster, service_account};
use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::discover::{args_of, column, entry, plugin_of, report_of};
use crate::gke_adc::{DEFAULT_FILE, FILE_VARIABLE, who};
use crate::gke_gcloud::CONFIGURATION;
use crate::world;

const REGION: &str = "europe-west1";

fn with_projects() -> World {
    let world = world();
    world.install_fake_gcloud("ada");
    let google = &world.google;
    google.project("payments", |it| it.clusters = vec![cluster("web", REGION)]);
    google.project("search", |it| {
        it.clusters = vec![cluster("index", "us-east1-b")];
    });
    for id in [
        "empty",
        "denied-a",
        "denied-b",
        "disabled-a",
        "disabled-b",
        "deleted",
    ] {
        google.project(id, |_| ());
    }
    world
}

fn discover(world: &World, flags: &str) -> Cmd {
    world.kubecred("discover gke --write").line(flags)
}

#[track_caller]
fn report(world: &World, flags: &str, code: i32) -> Value {
    report_of(&discover(world, flags).line("-o json").run(), code)
}

fn cluster_of(world: &World, context: &str) -> Value {
    entry(
        world,
        "cluster",
        entry(world, "context", context)["cluster"]
            .as_str()
            .unwrap(),
    )
}

#[test]
fn every_project_is_searched_and_denials_are_summarised() {
    let world = with_projects();
    world.google.fail_once(Fault::status(429));
    let run = discover(&world, "").run();
    run.says(&[
        "denied-a",
        "denied-b",
        "container.clusters.list",
        "is not enabled",
    ])
    .ok();
    assert_eq!(run.stderr.matches("denied: ").count(), 2, "{run:#?}");
    assert!(!run.stderr.contains("deleted"));

    let again = report(&world, "", 0);
    assert_eq!(column(&again, "context"), ["web", "index"]);
    assert_eq!(column(&again, "account"), ["payments", "search"]);
    assert_eq!(column(&again, "action"), ["keep"; 2]);
    assert_eq!(
        args_of(&world, "web"),
        "gke --login gcloud --account ada@lab.test"
    );
    assert_eq!(who(&plugin_of(&world, "web")), "ada");
}

#[test]
fn flags_narrow_the_search_and_a_named_project_needs_no_list() {
    let world = with_projects();
    for flags in ["--project pay*", "--location europe-*", "--cluster web"] {
        let report = report(&world, flags, 0);
        assert_eq!(column(&report, "name"), ["web"], "{flags}");
    }
    discover(&world, "--project none-*")
        .run()
        .fails(2, &["no project matches"]);

    let narrow =
        |flags| discover(&world, flags).env(FILE_VARIABLE, world.write_google_key("narrow"));
    narrow("")
        .run()
        .fails(3, &["--login adc or --login gcloud"]);
    narrow("--login adc").run().fails(4, &["--project ID"]);
    narrow("--login adc --project search")
        .run()
        .says(&["index"])
        .ok();
    let stale =
        narrow("--login adc --project search").env("GOOGLE_OAUTH_ACCESS_TOKEN", "marker-old");
    assert_eq!(
        stale.run().says(&["does not accept the token"]).code,
        Some(3)
    );
}

#[test]
fn the_stanza_pins_the_identity_that_searched() {
    let [ci, deployer] = ["ci", "deployer"].map(service_account);
    let world = with_projects();
    let command =
        discover(&world, "--login adc").env("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", &deployer);
    world.write_google_key("ci");
    command.env(FILE_VARIABLE, "ci.json").run().ok();
    let args = format!("gke --login adc --account {ci} --impersonate-service-account {deployer}");
    assert_eq!(args_of(&world, "web"), args);
    assert!(
        world
            .read(".kube/config")
            .replace(r"\\", r"\")
            .contains(world.path("ci.json").to_str().unwrap())
    );
    assert_eq!(who(&plugin_of(&world, "web")), "ci > deployer");

    let world = with_projects();
    let configuration = format!("[auth]\nimpersonate_service_account = {deployer}");
    world.write(CONFIGURATION, world.read(CONFIGURATION) + &configuration);
    discover(&world, "").run().ok();
    let args = format!(
        "gke --login gcloud --account ada@lab.test --impersonate-service-account {deployer}"
    );
    assert_eq!(args_of(&world, "web"), args);

    let world = with_projects();
    let key = world.google.key("ci").to_string();
    discover(&world, "--login adc")
        .env("GOOGLE_CREDENTIALS", key)
        .run()
        .ok();
    assert!(!world.read(".kube/config").contains("PRIVATE"));
    world.write(DEFAULT_FILE, world.google.person("bob").to_string());
    plugin_of(&world, "web").run().fails(3, &[&ci]);
}

#[test]
fn a_context_that_names_no_account_is_pointed_out() {
    let world = with_projects();
    world.write(DEFAULT_FILE, world.google.person("bob").to_string());
    for (mode, is_open) in [("gcloud", false), ("adc", true)] {
        let run = world.kubecred("discover gke --login").arg(mode).run();
        assert_eq!(run.ok().contains("name no account"), is_open, "{run:#?}");
    }
}

#[test]
fn a_refusal_that_is_no_denial_fails_the_search() {
    let world = with_projects();
    let error = json!({"code": 400, "status": "INVALID_ARGUMENT", "message": "Bad request."});
    let reply = Response::json(400, json!({"error": error}));
    world.google.fail_once(Fault::Reply(reply));
    let run = discover(&world, "--project payments --project search").run();
    assert_eq!(run.says(&["INVALID_ARGUMENT"]).code, Some(4));
    assert!(!run.stderr.contains("denied: "), "{run:#?}");
}

#[test]
fn a_persons_default_credentials_send_their_quota_project() {
    let world = with_projects();
    let mut file = world.google.person("bob");
    file["quota_project_id"] = "billing".into();
    world.write(DEFAULT_FILE, file.to_string());
    discover(&world, "--login adc --project payments")
        .run()
        .ok();
    assert_eq!(
        world.google.last().header("x-goog-user-project"),
        Some("billing")
    );
}

#[test]
fn each_kind_of_endpoint_has_its_address_and_its_authority() {
    let world = with_projects();
    world.google.project("payments", |project| {
        let [mut closed, mut public] = ["closed", "public"].map(|it| cluster(it, REGION));
        closed["controlPlaneEndpointsConfig"]["ipEndpointsConfig"] = json!({});
        for key in ["controlPlaneEndpointsConfig", "privateClusterConfig"] {
            public.as_object_mut().unwrap().remove(key);
        }
        let new = json!({"name": "new", "location": REGION, "status": "PROVISIONING"});
        project.clusters.extend([closed, new, public]);
    });
    let (public, private) = ("https://203.0.113.1", "https://192.0.2.1");
    for (flag, servers) in [
        ("", ["https://closed.gke.test", "-", public, public]),
        (
            "--dns-endpoint",
            ["https://closed.gke.test", "-", "-", "https://web.gke.test"],
        ),
        ("--internal-ip", ["-", "-", "-", private]),
    ] {
        let report = report(&world, &format!("--project payments {flag}"), 0);
        assert_eq!(column(&report, "name"), ["closed", "new", "public", "web"]);
        assert_eq!(column(&report, "server"), servers, "{flag}");
        let web = cluster_of(&world, "web");
        assert_eq!(web["server"], servers[3]);
        assert_eq!(
            web["certificate-authority-data"].is_null(),
            flag == "--dns-endpoint"
        );
    }
}

#[test]
fn missing_zones_make_a_listing_incomplete_so_nothing_is_pruned() {
    let world = with_projects();
    discover(&world, "").run().ok();
    world.google.project("payments", |project| {
        project.clusters = vec![cluster("batch", REGION)];
        project.missing_zones = vec!["europe-west1-c"];
    });
    let incomplete = report(
        &world,
        &format!("--prune --project payments --location {REGION}"),
        6,
    );
    assert_eq!(
        incomplete["failures"][0]["scope"],
        "project payments in europe-west1-c"
    );
    report(&world, "--prune --project payments --location us-*", 0);
    let has = |name| !entry(&world, "context", name).is_null();
    assert!(has("web") && has("batch"));

    world
        .google
        .project("payments", |it| it.missing_zones.clear());
    discover(&world, "--prune").run().ok();
    assert!(!has("web") && has("batch") && has("index"));
}
