//! Generated configurations, variables and flags for gcloud.

use std::fmt;

use kubecred_lab::google::{CLOUD_SCOPE, EMAIL_SCOPE, access_token, service_account};
use kubecred_lab::{Cmd, World};

const UNSET: &str = "(unset)";
const ACCOUNTS: &[&str] = &[
    "a", "b", "c", "a", "b", "c", "a", "b", "c", "", "unknown", UNSET,
];
const TARGETS: &[&str] = &["x", "y", "x,y", "", UNSET, UNSET, UNSET, UNSET];
const KEY_FILES: &[&str] = &[
    "key1.json",
    "key2.json",
    "",
    UNSET,
    UNSET,
    UNSET,
    UNSET,
    UNSET,
];
const TOKEN_FILES: &[&str] = &[
    "token1", "token2", "", UNSET, UNSET, UNSET, UNSET, UNSET, UNSET,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Input {
    /// In a configuration: its name, and a section and a key.
    Property(&'static str, &'static str, &'static str),
    ActiveConfig,
    /// How the configurations are written.
    Style,
    Variable(&'static str),
    Flag(&'static str),
}

use Input::{ActiveConfig, Flag, Property, Style, Variable};

/// Each input, its first value and the values that it can take.
const INPUTS: [(Input, &str, &[&str]); 18] = [
    (Property("default", "core", "account"), "a", ACCOUNTS),
    (Property("work", "core", "account"), "b", ACCOUNTS),
    (
        Property("default", "auth", "impersonate_service_account"),
        UNSET,
        TARGETS,
    ),
    (
        Property("work", "auth", "impersonate_service_account"),
        UNSET,
        TARGETS,
    ),
    (
        Property("default", "auth", "credential_file_override"),
        UNSET,
        KEY_FILES,
    ),
    (
        Property("work", "auth", "access_token_file"),
        UNSET,
        TOKEN_FILES,
    ),
    (
        ActiveConfig,
        "default",
        &["default", "work", "work", "work\n", "Work", "", UNSET],
    ),
    (Style, " = ", &[" = ", "=", ": ", "\t=\t"]),
    (
        Variable("CLOUDSDK_ACTIVE_CONFIG_NAME"),
        UNSET,
        &["default", "work", "NONE", "", UNSET, UNSET],
    ),
    (
        Variable("CLOUDSDK_CONFIG"),
        UNSET,
        &["other", "", UNSET, UNSET],
    ),
    (
        Variable("CLOUDSDK_CORE_ACCOUNT"),
        UNSET,
        &["a", "c", "", UNSET, UNSET, UNSET],
    ),
    (
        Variable("CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT"),
        UNSET,
        TARGETS,
    ),
    (
        Variable("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE"),
        UNSET,
        KEY_FILES,
    ),
    (
        Variable("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE"),
        UNSET,
        TOKEN_FILES,
    ),
    (Variable("CLOUDSDK_AUTH_ACCESS_TOKEN"), UNSET, TOKEN_FILES),
    (Variable("GOOGLE_APPLICATION_CREDENTIALS"), UNSET, KEY_FILES),
    (Flag("--account"), UNSET, &["b", "c", UNSET, UNSET, UNSET]),
    (
        Flag("--impersonate-service-account"),
        UNSET,
        &["x", "y,x", UNSET, UNSET, UNSET],
    ),
];

/// Signs in the accounts, and writes the files that the inputs can name.
pub(super) fn prepare(world: &World) {
    for name in ["a", "b", "c"] {
        world.gcloud_activate(name);
    }
    for name in ["key1", "key2"] {
        world.write_google_key(name);
    }
    for name in ["token1", "token2"] {
        let token = access_token(name, &[CLOUD_SCOPE, EMAIL_SCOPE], 3 * 3600);
        world.write(name, token + "\n");
    }
    world
        .command("cp")
        .line("-R .config/gcloud other")
        .run()
        .ok();
    let account = format!("[core]\naccount = {}", service_account("c"));
    world.write("other/configurations/config_default", account);
}

#[derive(Clone)]
pub(crate) struct Setup([&'static str; INPUTS.len()]);

impl Setup {
    /// Each differs from the one before in one input. `GCLOUD_STEPS` and `GCLOUD_SEED` give others.
    pub(crate) fn walk(steps: u64) -> Vec<Self> {
        let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(number("GCLOUD_SEED", 3));
        let mut setup = Self(INPUTS.map(|(_, first, _)| first));
        let step = |_| loop {
            let at = random.usize(..INPUTS.len());
            let value = *random.choice(INPUTS[at].2).unwrap();
            if std::mem::replace(&mut setup.0[at], value) != value {
                return setup.clone();
            }
        };
        (0..number("GCLOUD_STEPS", steps)).map(step).collect()
    }

    fn given(&self) -> impl Iterator<Item = (Input, &'static str)> {
        let inputs = INPUTS.into_iter().map(|(input, ..)| input).zip(self.0);
        inputs.filter(|(_, value)| *value != UNSET)
    }

    fn get(&self, wanted: Input) -> Option<&'static str> {
        Some(self.given().find(|(input, _)| *input == wanted)?.1)
    }

    pub(crate) fn account_flag(&self) -> Option<&'static str> {
        self.get(Flag("--account"))
    }

    /// Without a valid `active_config`, gcloud replaces the default configuration with an empty one.
    pub(super) fn is_repaired_by_gcloud(&self) -> bool {
        matches!(self.get(ActiveConfig), None | Some("Work"))
    }

    /// Writes the files, and gives `command` the variables and flags. Google's plugin has `_` as the
    /// `separator` in its flags.
    pub(crate) fn apply(&self, world: &World, mut command: Cmd, separator: char) -> Cmd {
        let spelled = |name: &str, value: &str| match value {
            "" => String::new(),
            _ if name == "CLOUDSDK_AUTH_ACCESS_TOKEN" => world.read(value).trim().to_owned(),
            _ if name.to_lowercase().ends_with("account") => {
                let names: Vec<_> = value.split(',').map(service_account).collect();
                names.join(",")
            }
            _ if name.ends_with("_NAME") => value.to_owned(),
            _ => world.path(value).display().to_string(),
        };
        let active = ".config/gcloud/active_config";
        let _ = std::fs::remove_file(world.path(active));
        for (input, value) in self.given() {
            match input {
                ActiveConfig => drop(world.write(active, value)),
                Variable(name) => command = command.env(name, spelled(name, value)),
                Flag(name) => {
                    let flag = name
                        .trim_start_matches('-')
                        .replace('-', &separator.to_string());
                    command = command.arg(format!("--{flag}={}", spelled(name, value)));
                }
                Property(..) | Style => {}
            }
        }
        let equals = self.get(Style).unwrap();
        for configuration in ["default", "work"] {
            let section = |wanted| {
                let line = |(input, value)| match input {
                    Property(name, section, key) if (name, section) == (configuration, wanted) => {
                        Some(format!("{key}{equals}{}\n", spelled(key, value)))
                    }
                    _ => None,
                };
                format!(
                    "[{wanted}]\n{}",
                    self.given().filter_map(line).collect::<String>()
                )
            };
            let path = format!(".config/gcloud/configurations/config_{configuration}");
            world.write(&path, section("core") + &section("auth"));
        }
        command
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let given = self.given().map(|it| format!("{it:?}"));
        f.debug_list().entries(given).finish()
    }
}
