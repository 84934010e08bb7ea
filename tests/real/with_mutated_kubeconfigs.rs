//! Good kubeconfigs are damaged at random, and doctor must find an error exactly when kubectl fails.
//!
//! `MUTATION_SEEDS=0..5000` makes a longer run.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::server::{Response, Server};
use kubecred_lab::yaml::in_any_style;
use kubecred_lab::{MARKER, World};
use serde_json::{Value, json};

use crate::world;

/// Stands for the server's address until the damage is done, so that none can lead elsewhere.
const ADDRESS: &str = "§";
/// Stands for a value that is written as it is, and so gets its type from its spelling.
const RAW: &str = "¤";

#[rustfmt::skip]
const RAW_VALUES: [&str; 30] = [
    "yes", "n", "Off", "oN", "true", "'true'", "12", "0x1f", "089", "1_000", "1e3", ".5", "1e999",
    "1:20", "2020-01-01", ".inf", "~", "''", "[]", "{}", "[word]", "[1]", "[[]]", "{name: 1}",
    "[{name: a}, {name: a}]", "word", "YQ", "'YQ =='", "!!str 1", "\"a\\/b\"",
];

#[rustfmt::skip]
const KEYS: [&str; 24] = [
    "apiVersion", "args", "as-groups", "as-uid", "as-user-extra", "auth-provider",
    "certificate-authority", "client-certificate", "client-key", "client-key-data", "colors",
    "disable-compression", "env", "exec", "extensions", "insecure-skip-tls-verify", "installHint",
    "interactiveMode", "Kind", "namespace", "password", "preferences", "tokenFile", "unknown",
];

const INSERTIONS: [&str; 20] = [
    "\t", " ", "\n", "\r", ":", ": ", "- ", "\"", "'", "[", "}", ",", "#", " #", "&a ", "*", "? ",
    "\u{1}", "\u{200b}", "\n---\n",
];

fn good_kubeconfig(random: &mut Rng) -> Value {
    let exec = json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "plugin",
        "args": ["--cluster", "production"],
        "env": [{"name": "PROFILE", "value": "default"}],
        "interactiveMode": "Never",
        "provideClusterInfo": false,
    }});
    let mut users = [exec, json!({"token": "marker-token"})];
    random.shuffle(&mut users);
    let cluster =
        json!({"server": ADDRESS, "certificate-authority-data": STANDARD.encode(LAB_CA.pem())});
    let extensions = json!([{"name": "owner", "extension": {"team": "platform"}}]);
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "lab",
        "preferences": {"colors": true},
        "clusters": [{"name": "lab", "cluster": cluster}, {"name": "other", "cluster": {"server": ADDRESS, "extensions": extensions}}],
        "users": [{"name": "lab", "user": users[0]}, {"name": "other", "user": users[1]}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab", "namespace": "default"}}],
    })
}

fn pointers(value: &Value, pointer: &str) -> Vec<String> {
    let keys = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, it)| (key.clone(), it));
    let items = value.as_array().into_iter().flatten().enumerate();
    (keys.chain(items.map(|(at, it)| (at.to_string(), it))))
        .flat_map(|(key, inner)| pointers(inner, &format!("{pointer}/{key}")))
        .chain([pointer.to_owned()])
        .collect()
}

fn damage_a_value(config: &mut Value, random: &mut Rng) {
    let pointer = random.choice(pointers(config, "")).unwrap();
    match (config.pointer_mut(&pointer).unwrap(), random.u8(..5)) {
        (Value::Object(map), 0..3) => {
            map.insert(random.choice(KEYS).unwrap().into(), RAW.into());
        }
        (Value::Object(map), 3) => {
            let key = random
                .choice(map.keys().cloned().collect::<Vec<_>>())
                .unwrap();
            let value = map.remove(&key).unwrap();
            map.extend(random.bool().then(|| (key.to_uppercase(), value)));
        }
        (Value::Array(items), 0..2) => items.push(items[0].clone()),
        (value, _) if !pointer.is_empty() => *value = RAW.into(),
        _ => {}
    }
}

fn damage_a_line(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let at = random.usize(..lines.len());
    let line = lines[at].clone();
    match random.u8(..8) {
        0 => drop(lines.remove(at)),
        1 => lines.insert(at, line),
        2 => lines[at] = line.replacen(' ', "", 1),
        3 => lines[at].insert_str(0, random.choice([" ", "  ", "\t"]).unwrap()),
        _ => {
            let places = line.char_indices().map(|(at, _)| at).chain([line.len()]);
            let place = random.choice(places.take(60).collect::<Vec<_>>()).unwrap();
            lines[at].insert_str(place, random.choice(INSERTIONS).unwrap());
        }
    }
    lines.join("\n") + "\n"
}

fn damaged_kubeconfig(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut config = good_kubeconfig(&mut random);
    if random.u8(..3) == 0 {
        return damage_a_line(
            &in_any_style(&config, &[], random.bool(), seed),
            &mut random,
        );
    }
    damage_a_value(&mut config, &mut random);
    let text = in_any_style(&config, &[], random.bool(), seed);
    text.replace(&format!("\"{RAW}\""), random.choice(RAW_VALUES).unwrap())
}

/// Lets in only the token of the good kubeconfigs.
fn server() -> Server {
    Server::https(|request| match request.bearer() {
        _ if request.path.contains("%20") => Response::text(404, ""),
        Some("marker-token") => Response::json(
            200,
            json!({"status": {"allowed": true, "userInfo": {"username": "ada"}}}),
        ),
        _ => Response::json(401, json!({"kind": "Status"})),
    })
}

/// Whether kubectl gets in. The error says how doctor disagrees.
fn compare(world: &World, fallback: &Server) -> Result<bool, String> {
    let [kubectl, doctor] = [
        world.program("kubectl", "get --raw /api"),
        world.kubecred("doctor"),
    ]
    // Without a server kubectl dials localhost:8080, and a damaged command may name any program.
    .map(|it| {
        it.env("KUBERNETES_MASTER", &fallback.url)
            .env("PATH", world.path("bin"))
            .run()
    });
    assert!(
        !doctor.stdout.contains(MARKER) && !doctor.stderr.contains(MARKER),
        "{doctor:#?}"
    );
    match (kubectl.code, doctor.code) {
        (Some(0), Some(0)) => Ok(true),
        (Some(1), Some(1 | 3)) => Ok(false),
        _ => Err(format!(
            "kubectl: {}\ndoctor: {}{}",
            kubectl.stderr, doctor.stdout, doctor.stderr
        )),
    }
}

#[test]
#[ignore = "needs kubectl"]
fn doctor_finds_an_error_exactly_when_kubectl_fails() {
    let (world, server) = (world(), server());
    let fallback = Server::http(|_| Response::text(404, ""));
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "marker-token"}});
    world.script("plugin", &format!("echo '{credential}'"));
    let seeds = std::env::var("MUTATION_SEEDS").unwrap_or("0..150".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let (mut verdicts, mut disagreements) = ([0; 2], Vec::new());
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let text = damaged_kubeconfig(seed);
        world.write(
            ".kube/config",
            text.replace(ADDRESS, &format!("{}/", server.url)),
        );
        match compare(&world, &fallback) {
            Ok(works) => verdicts[usize::from(works)] += 1,
            Err(how) => disagreements.push(format!("seed {seed}\n{text}\n{how}")),
        }
    }
    let summary = format!(
        "{} disagreements; failed and worked: {verdicts:?}",
        disagreements.len()
    );
    assert!(
        disagreements.is_empty(),
        "{}\n{summary}",
        disagreements.join("\n")
    );
    assert!(
        verdicts[0] > verdicts[1] / 4 && verdicts[1] > verdicts[0] / 8,
        "{summary}"
    );
}

#[test]
#[ignore = "needs kubectl"]
#[rustfmt::skip]
fn doctor_is_as_strict_as_kubectl_with_an_address_a_directive_and_a_plugins_output() {
    let (world, server) = (world(), server());
    let fallback = Server::http(|_| Response::text(404, ""));
    world.script("plugin", "/bin/cat credential");
    let version = "client.authentication.k8s.io/v1beta1";
    let status = json!({"token": "marker-token", "expirationTimestamp": "2099-01-02T03:04:05Z"});
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": status});
    let user = json!({"exec": {"apiVersion": version, "command": "plugin"}});
    let config = format!("---\n{}", kubeconfig(&server.url, &LAB_CA, user));
    let url = server.url.as_str();
    for (right, wrong, works) in [
        // Without the colon, the random CA's base64 sometimes matches too.
        (":05Z", ":05.5+01:00", true),
        ("\"2099-01-02T03:04:05Z\"", "null", true),
        ("---\n", "%YAML 1.1\n---\n", true),
        ("---\n", "%YAML 1.2\n---\n", false),
        (url, &format!("{url} "), false),
        (url, &format!(" {url}"), false),
        (url, &format!("{url}\\n"), false),
        ("ExecCredential", "Credential", false),
        ("2099-01-02T03:04:05Z", "", false),
        ("02T03", "02 03", false),
        ("marker-token\"}}", "marker-token\"}}\nAn update is available", false),
    ] {
        world.write(".kube/config", config.replace(right, wrong));
        world.write("credential", credential.to_string().replace(right, wrong));
        assert_eq!(compare(&world, &fallback), Ok(works), "{wrong}");
    }
}
