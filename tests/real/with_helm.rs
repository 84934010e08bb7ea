use crate::{exec_user, routes, world, write_kubeconfig};

#[test]
#[ignore = "needs Helm and an API server"]
fn helm_lists_releases_through_each_provider() {
    let world = world();
    for route in routes(&world) {
        write_kubeconfig(&world, &route.server, exec_user(&route.args));
        let list = world.program("helm", "list --namespace kube-public");
        assert!(
            list.clone()
                .envs(route.variables)
                .run()
                .ok()
                .starts_with("NAME")
        );
        list.run().says(&["exit code 3"]);
    }
}
