//! The main paths, without a shell or a terminal, so that they run on Windows too.

use kubecred_lab::server::{Response, Server};
use kubecred_lab::{World, aws, azure, programs};
use serde_json::json;

fn world() -> World {
    World::new(programs::kubecred(env!("CARGO_BIN_EXE_kubecred")))
}

#[test]
fn each_provider_fetches_once() {
    let world = world();
    let eks = world.kubecred("eks --cluster-name lab --region eu-west-1 --role-arn");
    let eks = eks
        .arg(aws::role_arn("deployer"))
        .envs(aws::user("alice").variables());
    let aks = world.kubecred("aks").envs(azure::app_variables(azure::APP));
    let key = world.rancher.key("ada");
    let login = world.kubecred("rancher login --token-stdin --server");
    login.arg(&world.rancher.url).input(&key).run().ok();
    let rancher = world.kubecred("rancher --server").arg(&world.rancher.url);
    for _ in 0..2 {
        assert_eq!(
            aws::verify(&eks.run().token(), aws::CLUSTER)
                .unwrap()
                .lineage,
            "alice > deployer"
        );
        assert_eq!(azure::verify(&aks.run().token()).unwrap(), azure::APP);
        assert_eq!(rancher.run().token(), key);
    }
    assert_eq!(
        (world.sts.count(), world.entra.token_requests().len()),
        (1, 1)
    );
}

#[test]
fn a_kubeconfig_is_converted_examined_and_restored() {
    let world = world();
    let server = Server::https(|request| {
        let arn = aws::verify(request.bearer().unwrap(), aws::CLUSTER)
            .unwrap()
            .arn;
        Response::json(
            201,
            json!({"status": {"allowed": true, "userInfo": {"username": arn}}}),
        )
    });
    let args = ["eks", "get-token", "--cluster-name", "lab"];
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws", "args": args});
    let config = json!({
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": {"server": server.url}}],
        "users": [{"name": "a", "user": {"exec": exec}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
    });
    let before = format!("{config:#}").replace('\n', "\r\n");
    world.write(".kube/config", &before);
    world.kubecred("convert").run().ok();
    let doctor = world
        .kubecred("doctor")
        .envs(aws::user("alice").variables());
    assert_eq!(doctor.report().finds(&[]).user(), aws::user("alice").arn);
    world.kubecred("convert --undo").run().ok();
    assert_eq!(world.read(".kube/config"), before);
}
