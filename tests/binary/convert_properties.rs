//! On generated kubeconfigs, convert changes only what it should, and undo restores the exact
//! bytes.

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

/// YAML in a style that `random` keeps changing: block or flow, quoted or plain, with comments.
fn render(value: &Value, indent: usize, random: &mut fastrand::Rng) -> String {
    let comment = if random.u8(..4) == 0 {
        " # a note: [é]"
    } else {
        ""
    };
    let (pad, step) = (" ".repeat(indent), random.usize(1..5));
    let lines: Vec<_> = match value {
        Value::String(text)
            if !text.is_empty()
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
                && text.len() > 5 =>
        {
            let quote = ["", "'", "\""][random.usize(..3)];
            return format!(" {quote}{text}{quote}{comment}");
        }
        Value::Null if random.bool() => return comment.to_owned(),
        Value::Object(map) if indent == 0 || random.u8(..5) > 0 => {
            let mut entries: Vec<_> = map.iter().collect();
            random.shuffle(&mut entries);
            entries
                .into_iter()
                .map(|(key, value)| {
                    format!("\n{pad}{key}:{}", render(value, indent + step, random))
                })
                .collect()
        }
        Value::Array(items) if random.u8(..5) > 0 => items
            .iter()
            .map(|item| format!("\n{pad}-{}", render(item, indent + step + 1, random)))
            .collect(),
        _ => return format!(" {value}{comment}"),
    };
    comment.to_owned() + &lines.concat()
}

#[test]
fn nothing_else_changes_and_undo_is_exact() {
    let world = world();
    let inputs = (
        prop::collection::vec((0..5usize, "[a-c \"'#:{}$é\n]{0,8}"), 1..6),
        any::<u64>(),
        0..5usize,
    );
    let mut runner = TestRunner::new(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let outcome = runner.run(&inputs, |(kinds, seed, form)| {
        let users: Vec<_> = kinds.iter().map(|(kind, text)| user(*kind, text)).collect();
        let each = |entry: &dyn Fn(String, &Value) -> Value| -> Value { users.iter().enumerate().map(|(at, (user, _))| entry(format!("u{at}"), user)).collect() };
        let before = json!({
            "users": each(&|name, user| json!({"name": name, "user": user})),
            "contexts": each(&|name, _| json!({"name": name, "context": {"cluster": "c", "user": name}})),
            "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:9/k8s/clusters/c-1"}}],
        });
        let yaml = render(&before, 0, &mut fastrand::Rng::with_seed(seed));
        let text = match form {
            0 => before.to_string(),
            1 => serde_json::to_string_pretty(&before).unwrap(),
            2 => yaml.replace('\n', "\r\n"),
            _ => yaml,
        };
        world.write(".kube/config", &text);
        let run = world.kubecred("convert --login azurecli").run();
        prop_assert_eq!(run.code, Some(0), "{:?}\n{}", run, text);

        let written = world.read(".kube/config");
        let mut after: Value = if form < 2 { serde_json::from_str(&written).unwrap() } else { serde_saphyr::from_str(&written).unwrap() };
        for (at, (original, changing)) in users.iter().enumerate().filter(|(_, (_, changing))| !changing.is_empty()) {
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
        prop_assert_eq!(after, before);
        world.kubecred("convert --undo").run();
        prop_assert_eq!(world.read(".kube/config"), text);
        Ok(())
    });
    outcome.unwrap();
}
