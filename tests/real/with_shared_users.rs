//! kubectl's own reading of kubeconfigs with anchors, before and after `convert`.

use kubecred_lab::yaml::in_any_style;
use serde_json::{Value, json};

use crate::{exec_user, world};

#[test]
#[ignore = "needs kubectl"]
fn kubectl_sees_a_change_in_the_chosen_users_only() {
    let world = world();
    let view = || {
        world
            .program("kubectl", "config view --raw -o json")
            .run()
            .json()
    };
    let user = |at: usize| {
        let mut user = exec_user(&format!("eks get-token --cluster-name c{}", at % 2));
        user["exec"]["command"] = "aws".into();
        user["exec"]["provideClusterInfo"] = true.into();
        user
    };
    let each = |entry: &dyn Fn(usize) -> Value| (0..6).map(entry).collect::<Value>();
    let config = json!({
        "users": each(&|at| json!({"name": format!("u{at}"), "user": user(at)})),
        "contexts": each(&|at| json!({"name": format!("u{at}"), "context": {"user": format!("u{at}")}})),
    });
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..30 {
        let templates = vec![user(0); random.usize(..2)];
        let text = in_any_style(&config, &templates, true, random.u64(..));
        world.write(".kube/config", &text);
        let (mut wanted, mut convert) = (view(), world.kubecred("convert"));
        let count = random.usize(1..=6);
        for at in random.choose_multiple(0..6, count) {
            convert = convert.line(&format!("--context u{at}"));
            wanted["users"][at]["user"]["exec"]["command"] = "kubecred".into();
        }
        convert.run().ok();
        assert_eq!(view(), wanted, "{text}");
    }
}
