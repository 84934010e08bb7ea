use kubecred_lab::programs;

use crate::{exec_user, routes, world, write_kubeconfig};

const FIVE_REQUESTS: &str = "
from kubernetes import client, config
config.load_kube_config()
for _ in range(5):
    review = client.AuthenticationV1Api().create_self_subject_review({})
    print(review.status.user_info.username)
";

#[test]
#[ignore = "needs Python's kubernetes package and an API server"]
fn the_python_client_runs_the_plugin_once_for_many_requests() {
    let world = world();
    world.script("counted", r#"echo run >>"$HOME/runs"; exec kubecred "$@""#);
    for route in routes(&world) {
        let mut user = exec_user(&route.args);
        user["exec"]["command"] = "counted".into();
        write_kubeconfig(&world, &route.server, user);
        // With a cold cache, and then with a warm one.
        for _ in 0..2 {
            world.write("runs", "");
            let python = world
                .command(programs::python())
                .args(["-c", FIVE_REQUESTS]);
            let run = python.envs(route.variables.clone()).run();
            assert_eq!(run.ok(), format!("{}\n", route.user).repeat(5));
            assert_eq!(world.read("runs"), "run\n", "{}", route.provider);
        }
    }
}
