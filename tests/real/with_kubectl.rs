use kubecred_lab::cluster::Cluster;
use kubecred_lab::server::{Fault, Response};
use kubecred_lab::{aws, azure};
use serde_json::json;

use crate::{exec_user, routes, whoami, world, write_kubeconfig};

#[test]
#[ignore = "needs kubectl and an API server"]
fn each_provider_arrives_as_its_user_in_both_versions() {
    let world = world();
    for route in routes(&world) {
        for version in ["v1", "v1beta1"] {
            let mut user = exec_user(&route.args);
            user["exec"]["apiVersion"] = format!("client.authentication.k8s.io/{version}").into();
            user["exec"]["interactiveMode"] = "Never".into();
            write_kubeconfig(&world, &route.server, user);
            assert_eq!(
                whoami(&world).envs(route.variables.clone()).run().ok(),
                route.user
            );
        }
    }
    assert_eq!((world.sts.count(), world.entra.count()), (1, 1));
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn each_mode_arrives_as_its_user() {
    let world = world();
    world.write(
        ".aws/credentials",
        format!("[dev]\n{}", aws::user("bob").ini()),
    );
    let user_assigned = format!("aks --login msi --client-id {}", azure::USER_IDENTITY);
    for (args, variables, user) in [
        (
            "eks --cluster-name lab",
            aws::user("alice").variables(),
            aws::user("alice").arn.as_str(),
        ),
        (
            "eks --cluster-name lab --profile dev",
            vec![],
            &aws::user("bob").arn,
        ),
        (
            "token -i lab",
            vec![("AWS_PROFILE", "dev".into())],
            &aws::user("bob").arn,
        ),
        (
            "aws --cluster-name lab --profile dev",
            vec![],
            &aws::user("bob").arn,
        ),
        ("aks --login msi", vec![], azure::SYSTEM_IDENTITY),
        (
            &user_assigned,
            world.managed_identity.app_service(),
            azure::USER_IDENTITY,
        ),
    ] {
        write_kubeconfig(&world, &Cluster::shared().url, exec_user(args));
        assert_eq!(whoami(&world).envs(variables).run().ok(), user);
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn what_is_wrong_is_refused() {
    let world = world();
    let [eks, aks, rancher, ..] = routes(&world);
    let dead_key = world.rancher.key("ada");
    world.rancher.revoke(&dead_key);
    for (route, more_args, variable, said) in [
        (&eks, " --cluster-name other", None, "Unauthorized"),
        (
            &eks,
            "",
            Some(("AWS_SECRET_ACCESS_KEY", "wrong")),
            "exit code 4",
        ),
        (
            &aks,
            "",
            Some(("AZURE_CLIENT_SECRET", "wrong")),
            "exit code 4",
        ),
        (
            &aks,
            " --server-id api://another-service",
            None,
            "Unauthorized",
        ),
        (&aks, " --server-id api://unknown", None, "exit code 4"),
        (
            &rancher,
            "",
            Some(("RANCHER_TOKEN_KEY", dead_key.as_str())),
            "Forbidden",
        ),
    ] {
        write_kubeconfig(
            &world,
            &route.server,
            exec_user(&(route.args.clone() + more_args)),
        );
        let run = world
            .program("kubectl", "auth can-i get pods")
            .envs(route.variables.clone())
            .envs(variable)
            .run();
        assert_ne!(run.code, Some(0));
        assert!(run.stderr.contains(said), "{run:#?}");
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn after_a_401_the_next_command_works() {
    let world = world();
    let [_, aks, ..] = routes(&world);
    write_kubeconfig(&world, &aks.server, exec_user(&aks.args));
    world.entra.fail_once(Fault::Reply(Response::json(
        200,
        json!({"access_token": "revoked", "expires_in": 3599}),
    )));
    world
        .kubecred(&aks.args)
        .envs(aks.variables.clone())
        .run()
        .says(&["revoked"]);

    let command = whoami(&world).envs(aks.variables);
    command.run().says(&["Unauthorized"]);
    assert_eq!(command.run().ok(), aks.user);
    assert_eq!(world.entra.count(), 2);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_stored_rancher_key_is_found_from_the_clusters_address_and_named_when_dead() {
    let world = world();
    world.rancher.attach(Cluster::shared());
    let key = world.rancher.key("ada");
    world
        .kubecred("rancher login --token-stdin --server")
        .arg(&world.rancher.url)
        .input(&key)
        .run()
        .ok();
    let mut user = exec_user("rancher");
    user["exec"]["provideClusterInfo"] = true.into();
    write_kubeconfig(&world, &world.rancher.proxy_url(), user);
    assert_eq!(whoami(&world).run().ok(), "ada");

    world.rancher.revoke(&key);
    for (minor, said) in [(8, "You must be logged in"), (9, "Forbidden")] {
        world.rancher.set_minor_version(minor);
        world
            .program("kubectl", "get --raw /k8s/clusters/c-m-lab12345/api")
            .run()
            .says(&[said]);
    }
    whoami(&world)
        .env("KUBECRED_REFRESH", "true")
        .run()
        .says(&["refuses the key", "exit code 4"]);
}
