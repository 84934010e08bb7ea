//! On generated kubeconfigs, convert changes only what it should, and undo restores the exact
//! bytes.

use kubecred_lab::yaml::in_any_style;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::world;

/// A user entry, and the one key in it that convert may change.
fn user(kind: usize, text: &str) -> (Value, &'static str) {
    let exec = |command, args: &str| {
        let args: Vec<_> = args.split(' ').collect();
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": command, "args": args, "env": null, "installHint": text}})
    };
    match kind {
        0 => (exec("aws", "eks get-token --cluster-name lab"), "command"),
        1 => (
            exec(
                "kubelogin",
                "get-token --server-id s --client-id c --login devicecode --tenant-id t",
            ),
            "args",
        ),
        2 => (json!({"as": text, "token": "token-a:b"}), "token"),
        3 => (
            json!({"auth-provider": {"name": "azure", "config": {"apiserver-id": "s", "client-id": "c", "tenant-id": "t"}}, "z": text}),
            "auth-provider",
        ),
        _ => (exec("gke-gcloud-auth-plugin", "x"), ""),
    }
}

/// Its meaning, without the templates, which kubectl ignores, and without null keys.
fn read(text: &str) -> Value {
    fn tidy(value: &mut Value) {
        match value {
            Value::Object(map) => {
                map.retain(|key, it| key != "x-templates" && !it.is_null());
                map.values_mut().for_each(tidy);
            }
            Value::Array(items) => items.iter_mut().for_each(tidy),
            _ => {}
        }
    }
    let mut value = serde_saphyr::from_str(text).unwrap();
    tidy(&mut value);
    value
}

#[test]
fn nothing_else_changes_and_undo_is_exact() {
    let world = world();
    // Few texts are long, so that many users are equal and can share their lines.
    let text = prop_oneof![3 => "a", 1 => "[a-c \"'#:{}$é\n]{0,8}"];
    let inputs = (
        prop::collection::vec((0..5usize, text, prop::bool::weighted(0.7)), 1..9),
        any::<u64>(),
        0..10usize,
    );
    let mut runner = TestRunner::new(ProptestConfig {
        cases: 200,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let outcome = runner.run(&inputs, |(kinds, seed, form)| {
        let users: Vec<_> = kinds.iter().map(|(kind, text, _)| user(*kind, text)).collect();
        let each = |entry: &dyn Fn(String, &Value) -> Value| -> Value { users.iter().enumerate().map(|(at, (user, _))| entry(format!("u{at}"), user)).collect() };
        let before = json!({
            "users": each(&|name, user| json!({"name": name, "user": user})),
            "contexts": each(&|name, _| json!({"name": name, "context": {"cluster": "c", "user": name}})),
            "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:9/k8s/clusters/c-1"}}],
        });
        let templates: Vec<_> = users.iter().filter(|_| form > 7).take(2).map(|(user, _)| user.clone()).collect();
        let yaml = in_any_style(&before, &templates, form > 3, seed);
        let text = match form {
            0 => before.to_string(),
            1 => serde_json::to_string_pretty(&before).unwrap(),
            2 | 4 => yaml.replace('\n', "\r\n"),
            _ => yaml,
        };
        world.write(".kube/config", &text);
        let _ = std::fs::remove_dir_all(world.data());
        let is_chosen = |at: &usize| *at == kinds.len() - 1 || kinds[*at].2;
        let contexts = (0..kinds.len()).filter(is_chosen).map(|at| format!("--context=u{at}"));
        let run = world.kubecred("convert --login azurecli").args(contexts).run();
        prop_assert_eq!(run.code, Some(0), "{:?}\n{}", run, text);

        let written = world.read(".kube/config");
        let mut after: Value = if form < 2 { serde_json::from_str(&written).unwrap() } else { serde_saphyr::from_str(&written).unwrap() };
        if form > 3 {
            // A key that a merge brings in is taken away by setting it to null.
            after = read(&written);
        }
        for (at, (original, changing)) in users.iter().enumerate().filter(|(at, (_, changing))| is_chosen(at) && !changing.is_empty()) {
            let user = &mut after["users"][at]["user"];
            prop_assert_eq!(&user["exec"]["command"], "kubecred", "{:?}\n{}", run, written);
            if original.get("exec").is_some() {
                for key in ["command", changing] {
                    user["exec"][key] = original["exec"][key].clone();
                }
            } else {
                user.as_object_mut().unwrap().remove("exec");
                prop_assert!(user.as_object_mut().unwrap().insert((*changing).into(), original[changing].clone()).is_none());
            }
        }
        let meaning = read(&before.to_string());
        prop_assert_eq!(&after, if form > 3 { &meaning } else { &before }, "{}\n{}", text, written);
        world.kubecred("convert --undo").run();
        prop_assert_eq!(&world.read(".kube/config"), &text);

        // After an edit to some users' lines, only the meaning can come back.
        let contexts = (0..kinds.len()).filter(is_chosen).map(|at| format!("--context=u{at}"));
        world.kubecred("convert --login azurecli").args(contexts).run().ok();
        world.write(".kube/config", written.replace("name: \"u0", "name:  \"u0").replace("a note", "edited") + "\n\n");
        let undo = world.kubecred("convert --undo").run();
        prop_assert!(!undo.stderr.contains("left alone") && !undo.stdout.contains("left alone"), "{:?}\n{}", undo, written);
        prop_assert_eq!(read(&world.read(".kube/config")), meaning, "{}", written);
        Ok(())
    });
    outcome.unwrap();
}
