//! The real kubelogin as the oracle for `convert-kubeconfig`, on generated users, flags and
//! variables. No stanza is run.

use std::collections::BTreeMap;

use fastrand::Rng;
use kubecred_lab::{Cmd, World};
use serde_json::{Value, json};

use crate::world;

const CASES: u64 = 400;
const MODES: &str =
    "devicecode interactive spn ropc msi azurecli azd workloadidentity azurepipelines";
/// `#` stands for where a value came from. `--subscription` is newer than the lab's kubelogin.
const COMMON_FLAGS: [&str; 3] = [
    "--server-id #-server",
    "--client-id #-client",
    "--tenant-id #-tenant",
];
const RARE_FLAGS: [&str; 17] = [
    "--environment AzurePublicCloud",
    "--client-secret #-secret",
    "--client-certificate #.pem",
    "--client-certificate-password #-pem-password",
    "--username #-user",
    "--password #-password",
    "--identity-resource-id /#",
    "--federated-token-file /#-token",
    "--azure-pipelines-service-connection-id #-connection",
    "--cache-dir /#-cache",
    "--redirect-url http://localhost:1/#",
    "--login-hint #-hint",
    "--pop-enabled --pop-claims u=/#",
    "--legacy",
    "--use-azurerm-env-vars",
    "--disable-environment-override",
    "--environment AzureChinaCloud",
];
const ODD_FLAGS: [&str; 8] = [
    "--azure-config-dir /az",
    "--pop-enabled",
    "--legacy=false",
    "--disable-environment-override=false",
    "--use-azurerm-env-vars=false",
    "--client-id=",
    "--tenant-id=",
    "-t short",
];
const VARIABLES: &str = "AZURE_CLIENT_ID AAD_SERVICE_PRINCIPAL_CLIENT_ID ARM_CLIENT_ID AZURE_TENANT_ID \
    ARM_TENANT_ID AZURE_CLIENT_SECRET AAD_SERVICE_PRINCIPAL_CLIENT_SECRET ARM_CLIENT_SECRET \
    AZURE_CLIENT_CERTIFICATE_PATH ARM_CLIENT_CERTIFICATE_PATH AZURE_CLIENT_CERTIFICATE_PASSWORD \
    AZURE_USERNAME AAD_USER_PRINCIPAL_NAME AZURE_PASSWORD AZURE_FEDERATED_TOKEN_FILE AZURE_CONFIG_DIR";

/// Each of `items`, with this chance in a hundred.
fn some<T>(random: &mut Rng, percent: u8, items: impl IntoIterator<Item = T>) -> Vec<T> {
    items
        .into_iter()
        .filter(|_| random.u8(..100) < percent)
        .collect()
}

fn mode(random: &mut Rng) -> &'static str {
    random.choice(MODES.split(' ').collect::<Vec<_>>()).unwrap()
}

fn flags(random: &mut Rng, origin: &str, percent_common: u8) -> Vec<String> {
    let login = format!("--login {}", mode(random));
    let mut flags = [
        some(random, 90, [login.as_str()]),
        some(random, percent_common, COMMON_FLAGS),
        some(random, 25, RARE_FLAGS),
    ]
    .concat();
    // A stanza has one cloud.
    if flags.contains(&RARE_FLAGS[0]) {
        flags.retain(|it| !it.contains("China"));
    }
    random.shuffle(&mut flags);
    flags
        .iter()
        .flat_map(|it| it.split(' '))
        .map(|it| it.replace('#', origin))
        .collect()
}

fn variables(random: &mut Rng) -> Vec<(&'static str, String)> {
    let names = some(random, 15, VARIABLES.split(' ')).into_iter();
    let mut all: Vec<_> = names
        .map(|name| (name, name.to_lowercase().replace('_', "-")))
        .collect();
    let login = ("AAD_LOGIN_METHOD", mode(random).to_owned());
    all.extend(some(random, 8, [login]));
    all
}

fn user(random: &mut Rng) -> Value {
    if random.u8(..5) == 0 {
        let mode = random.choice(["", "0", "1"]).unwrap();
        let settings = [
            ("apiserver-id", "old-server"),
            ("client-id", "old-client"),
            ("tenant-id", "old-tenant"),
            ("environment", "AzurePublicCloud"),
            ("config-mode", mode),
        ];
        let config = BTreeMap::from_iter(some(random, 85, settings));
        return json!({"auth-provider": {"name": "azure", "config": config}});
    }
    let env = variables(random)
        .into_iter()
        .map(|(name, value)| json!({"name": name, "value": value}));
    json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": random.choice(["kubelogin", "/opt/bin/kubelogin.exe", "azure-kubelogin"]),
        "args": ([vec!["get-token".to_owned()], flags(random, "old", 85)].concat()),
        "env": env.collect::<Vec<_>>(),
    }})
}

/// The flags and variables that a tool writes, in any order or spelling. `None` if it fails.
fn convert(world: &World, tool: &Cmd, user: &Value) -> Option<BTreeMap<String, String>> {
    let before =
        json!({"apiVersion": "v1", "kind": "Config", "users": [{"name": "u", "user": user}]})
            .to_string();
    world.write(".kube/config", &before);
    let (run, after) = (tool.run(), world.read(".kube/config"));
    if run.code != Some(0) {
        assert_eq!(after, before, "{run:#?}");
        return None;
    }
    let exec = &serde_saphyr::from_str::<Value>(&after).unwrap()["users"][0]["user"]["exec"];
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let env = exec["env"].as_array().into_iter().flatten();
    let mut settings: BTreeMap<_, _> = env
        .map(|it| (text(&it["name"]), text(&it["value"])))
        .collect();
    let mut args = exec["args"].as_array().unwrap().iter().map(text).peekable();
    while let Some(arg) = args.next() {
        let value = args.next_if(|next| !next.starts_with('-'));
        let name = if arg == "-t" {
            "--tenant-id".into()
        } else {
            arg
        };
        settings.insert(name, value.unwrap_or("true".into()));
    }
    settings.retain(|_, value| !value.is_empty());
    Some(settings)
}

#[test]
#[ignore = "needs Azure's kubelogin"]
fn both_write_the_same_settings_or_both_fail() {
    let world = world();
    let mut failures = 0;
    for seed in 0..CASES {
        let random = &mut Rng::with_seed(seed);
        let (user, variables) = (user(random), variables(random));
        let (given, odd) = (
            flags(random, "new", 35),
            some(random, 5, ODD_FLAGS).join(" "),
        );
        let run = |tool: Cmd| {
            let tool = tool.arg("convert-kubeconfig").args(&given).line(&odd);
            convert(&world, &tool.envs(variables.clone()), &user)
        };
        let (theirs, mut ours) = (run(world.program("kubelogin", "")), run(world.kubecred("")));
        failures += u64::from(theirs.is_none());

        // The differences that docs/convert.md lists.
        if let Some(settings) = &mut ours {
            let is_in = |modes: &[&str]| modes.contains(&settings["--login"].as_str());
            if is_in(&["devicecode", "interactive", "ropc"])
                && !settings.contains_key("--client-id")
            {
                ours = None;
            } else if is_in(&["workloadidentity", "azurepipelines"]) {
                settings.retain(|_, value| value != "AzureChinaCloud");
            }
        }
        assert_eq!(
            ours, theirs,
            "seed {seed}: {given:?} {odd} with {variables:?} on {user}"
        );
    }
    assert!(
        (CASES / 20..CASES / 2).contains(&failures),
        "{failures} cases fail"
    );
}
