use kubecred_lab::azure::{APP, OTHER_APP, OTHER_TENANT, TENANT};
use kubecred_lab::claims_of;
use kubecred_lab::cluster::Cluster;

use crate::{exec_user, whoami, world, write_kubeconfig};

#[test]
#[ignore = "needs az, kubectl and an API server"]
fn kubectl_authenticates_as_the_account_of_az() {
    let world = world();
    world.install_real_az();
    write_kubeconfig(
        &world,
        &Cluster::shared().url,
        exec_user("aks --login azurecli"),
    );
    world.az_login(APP, TENANT);
    for _ in 0..2 {
        assert_eq!(whoami(&world).run().ok(), APP);
    }
    assert_eq!(world.az_token_runs(), 1);
    world
        .kubecred("aks --login azurecli --server-id api://unknown")
        .run()
        .fails(4, &["AADSTS500011"]);
}

#[test]
#[ignore = "needs az"]
fn the_very_next_call_reflects_each_change_of_account() {
    let world = world();
    world.install_real_az();
    let command = world.kubecred("aks --login azurecli");
    let expect = |app: &str, tenant: &str| {
        let runs = world.az_token_runs();
        for _ in 0..2 {
            let claims = claims_of(&command.run().token());
            assert_eq!(
                (claims["appid"].as_str(), claims["tid"].as_str()),
                (Some(app), Some(tenant))
            );
        }
        assert_eq!(world.az_token_runs(), runs + 1);
    };
    command.run().fails(5, &["az login"]);
    world.az_login(APP, TENANT);
    expect(APP, TENANT);
    world.az_login(APP, TENANT);
    expect(APP, TENANT);
    world.az_login(OTHER_APP, OTHER_TENANT);
    expect(OTHER_APP, OTHER_TENANT);
    world
        .az("account set --subscription")
        .arg(TENANT)
        .run()
        .ok();
    expect(APP, TENANT);

    world.az("logout").run().ok();
    assert_ne!(command.run().code, Some(0));
    world
        .az("account set --subscription")
        .arg(OTHER_TENANT)
        .run()
        .ok();
    expect(OTHER_APP, OTHER_TENANT);
    world.az("account clear").run().ok();
    command.run().fails(5, &["az login"]);
}
