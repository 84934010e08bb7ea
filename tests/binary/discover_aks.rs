//! `discover aks`.

use kubecred_lab::azure::{self, APP, OTHER_APP, OWN_CLIENT, ResourceManager, TENANT};
#[cfg(unix)]
use kubecred_lab::azure::{AKS_SERVER, OTHER_TENANT};
use kubecred_lab::server::{Fault, Response, Server};
use kubecred_lab::{Cmd, World};
use serde_json::json;

use crate::aks_people::ADA;
use crate::discover::{column, entry, plugin_of, report_of};
#[cfg(unix)]
use crate::{aks_people::BO, discover::args_of};
use crate::{azure_identity, world};

#[cfg(unix)]
const THIRD_TENANT: &str = "aaaaaaaa-0000-4000-8000-00000000000c";

fn azure() -> (World, ResourceManager) {
    let arm = ResourceManager::start();
    for (id, name) in [("s1", "Payments"), ("s2", "Search"), ("s3", "Empty")] {
        arm.add_subscription(TENANT, id, name);
    }
    arm.add("s1", "web", "prod");
    (world(), arm)
}

fn discover(world: &World, arm: &ResourceManager, flags: &str) -> Cmd {
    let command = world.kubecred("discover aks --write --resource-manager");
    command.arg(&arm.url).line(flags)
}

fn as_app(command: Cmd, app: &str) -> Cmd {
    command.envs(azure::app_variables(app))
}

/// An `az` that is signed in as `name`, in a cloud whose Resource Manager is `arm`. It has tokens for
/// two tenants, and wants a sign-in for any other.
#[cfg(unix)]
pub(crate) fn install_az(world: &World, arm: &ResourceManager, name: &str) {
    world.install_fake_az(name);
    let clouds = format!("[AzureCloud]\nendpoint_resource_manager = {}/\n", arm.url);
    world.write(".azure/clouds.config", clouds);
    for tenant in [TENANT, OTHER_TENANT] {
        for (kind, audience) in [("arm", arm.url.as_str()), ("aks", AKS_SERVER)] {
            let token = azure::access_token(name, tenant, audience, 3600);
            let end = kubecred_lab::claims_of(&token)["exp"].clone();
            let output = json!({"accessToken": token, "tenant": tenant, "expires_on": end});
            world.write(&format!("{kind}-{tenant}"), output.to_string());
        }
    }
    let script = format!(
        "case $6 in https*) kind=arm;; *) kind=aks;; esac\n\
         cat \"$HOME/$kind-${{8:-{TENANT}}}\" 2>/dev/null && exit\n\
         echo \"ERROR: AADSTS50076: you must use multi-factor authentication. Please run az login\" >&2; exit 1"
    );
    world.script("az", &script);
}

#[test]
fn a_principal_finds_every_cluster_that_uses_entra_and_is_pinned() {
    let (world, arm) = azure();
    arm.add("s1", "batch", "prod");
    arm.add("s1", "web", "test");
    arm.add("s2", "web", "index");
    arm.add_with(
        "s2",
        "web",
        "local",
        json!({"fqdn": "https://local.lab.test"}),
    );
    let report = as_app(discover(&world, &arm, "-o json"), APP).run().json();
    assert_eq!(
        column(&report, "context"),
        ["batch/prod", "web/prod", "test", "index", "-"]
    );
    assert_eq!(column(&report, "account"), ["s1", "s1", "s1", "s2", "s2"]);
    let reason = report["clusters"][4]["reason"].as_str().unwrap();
    assert!(reason.contains("the administrator's"), "{reason}");
    assert!(!arm.requests().iter().any(|it| it.path.contains("/local/")));

    let server = "https://prod.web.aks.lab.test:443";
    assert_eq!(entry(&world, "cluster", "web/prod")["server"], server);
    assert!(!world.read(".kube/config").contains(kubecred_lab::MARKER));
    let plugin = plugin_of(&world, "index");
    assert_eq!(azure_identity(&as_app(plugin.clone(), APP)), APP);
    // Another principal's variables must not make it that principal.
    assert_ne!(as_app(plugin, OTHER_APP).run().code, Some(0));

    let narrowed = discover(&world, &arm, "--subscription sea* --region west* -o json");
    assert_eq!(
        column(&as_app(narrowed, APP).run().json(), "name"),
        ["index", "local"]
    );
    let nothing = discover(&world, &arm, "--subscription nope");
    as_app(nothing, APP)
        .run()
        .fails(2, &["no subscription matches"]);
}

#[cfg(unix)]
#[test]
fn az_searches_each_tenant_that_it_has_a_token_for() {
    let (world, arm) = azure();
    install_az(&world, &arm, ADA);
    arm.add_subscription(OTHER_TENANT, "s4", "Partner");
    arm.add("s4", "web", "shared");
    arm.add_subscription(THIRD_TENANT, "s5", "Old job");
    let discover = world.kubecred("discover aks --write -o json");
    let report = discover.run().json();
    assert_eq!(column(&report, "context"), ["shared", "prod"]);
    assert_eq!(
        report["failures"][0]["scope"],
        format!("tenant {THIRD_TENANT}")
    );
    assert_eq!(
        args_of(&world, "shared"),
        format!("aks --login azurecli --tenant-id {OTHER_TENANT} --login-hint {ADA}")
    );
    let one_tenant = discover.args(["--tenant-id", OTHER_TENANT]);
    assert_eq!(column(&one_tenant.run().json(), "action"), ["keep"]);

    let plugin = plugin_of(&world, "prod");
    assert_eq!(azure_identity(&plugin), ADA);
    install_az(&world, &arm, BO);
    plugin
        .run()
        .fails(5, &["az is signed in as bo@lab.test", "az login"]);
}

#[test]
fn a_managed_identity_and_a_person_with_their_own_client_can_search() {
    let (world, arm) = azure();
    let flags = format!("--login msi --client-id {}", azure::USER_IDENTITY);
    discover(&world, &arm, &flags).run().ok();
    assert_eq!(
        azure_identity(&plugin_of(&world, "prod")),
        azure::USER_IDENTITY
    );

    let person = discover(&world, &arm, "--login devicecode --tenant-id").arg(TENANT);
    person.run().fails(2, &["az login", "--client-id"]);
    let person = person.args(["--client-id", OWN_CLIENT]);
    person.run().fails(5, &["aks login", OWN_CLIENT]);
    world.entra.approve_as(ADA);
    person.in_a_terminal().finish().says(&["prod@ada"]).ok();
    let plugin = plugin_of(&world, "prod@ada");
    assert_eq!(
        azure::verify(&plugin.in_a_terminal().finish().token()).unwrap(),
        ADA
    );
}

#[test]
fn a_token_goes_neither_to_another_cloud_nor_to_another_origin() {
    let (world, arm) = azure();
    let in_the_labs_cloud = as_app(world.kubecred("discover aks"), APP);
    in_the_labs_cloud.run().fails(2, &["--resource-manager"]);

    let elsewhere = Server::https(|_| Response::json(200, json!({"value": []})));
    let page = json!({"value": [], "nextLink": format!("{}/more", elsewhere.url)});
    arm.answer_with("/s2/", Response::json(200, page));
    let run = as_app(discover(&world, &arm, ""), APP).run();
    assert_eq!(
        run.says(&["subscription Search (s2)", "another host"]).code,
        Some(6)
    );
    assert_eq!(elsewhere.count(), 0);
    assert_eq!(entry(&world, "context", "prod")["user"], "prod");
}

#[test]
fn denials_and_throttling_are_no_failure() {
    let (world, arm) = azure();
    arm.add("s1", "web", "locked");
    arm.answer_with(
        "/locked/",
        ResourceManager::error(403, "AuthorizationFailed"),
    );
    arm.answer_with(
        "/s2/",
        ResourceManager::error(409, "ReadOnlyDisabledSubscription"),
    );
    let busy = ResourceManager::error(429, "TooManyRequests").with("retry-after", "1");
    arm.fail_once(Fault::Reply(busy));
    let report = report_of(&as_app(discover(&world, &arm, "-o json"), APP).run(), 0);
    assert_eq!(column(&report, "action"), ["skip", "add"]);
    assert_eq!(report["failures"].as_array().unwrap().len(), 2);
    assert_eq!(world.entra.token_requests().len(), 1);
}

#[test]
fn a_subscription_that_asks_for_a_long_pause_fails_alone() {
    let (world, arm) = azure();
    for number in 10..50 {
        arm.add_subscription(TENANT, &format!("s{number}"), "More");
    }
    arm.add("s3", "web", "last");
    let busy = ResourceManager::error(429, "TooManyRequests").with("retry-after", "60");
    arm.answer_with("/s1/", busy);
    let report = report_of(&as_app(discover(&world, &arm, "-o json"), APP).run(), 6);
    assert_eq!(column(&report, "context"), ["last"]);
    assert_eq!(report["failures"].as_array().unwrap().len(), 1);
}

#[test]
fn the_system_assigned_identity_stays_itself() {
    let (world, arm) = azure();
    discover(&world, &arm, "--login msi").run().ok();
    let shell = world
        .kubecred("")
        .env("AZURE_CLIENT_ID", azure::USER_IDENTITY);
    let mut plugin = plugin_of(&world, "prod");
    for (name, value) in shell.vars {
        plugin.vars.entry(name).or_insert(value);
    }
    assert_eq!(azure_identity(&plugin), azure::SYSTEM_IDENTITY);
}

#[test]
fn a_principal_that_sees_less_prunes_nothing_of_anothers() {
    let (world, arm) = azure();
    let prune = discover(&world, &arm, "--prune -o json");
    as_app(prune.clone(), APP).run().ok();
    arm.hide(OTHER_APP, "prod");
    assert_eq!(
        as_app(prune.clone(), OTHER_APP).run().json()["clusters"],
        json!([])
    );
    arm.remove("prod");
    assert_eq!(
        column(&as_app(prune, APP).run().json(), "action"),
        ["remove"]
    );
}
