//! gcloud: the real one, and a fast script that imitates it. Each run adds a line to `gcloud.log`.

use std::ffi::OsStr;
use std::path::PathBuf;

use serde_json::json;

use super::{CLOUD_SCOPE, EMAIL_SCOPE, access_token, service_account};
use crate::{Cmd, World};

const LOG: &str = "echo \"$@\" >> \"$HOME/gcloud.log\"";

impl World {
    /// The real gcloud, without the log. conda puts its Python beside it.
    pub fn real_gcloud(&self, line: &str) -> Cmd {
        let command = self.program("gcloud", line);
        let python = Some(command.program.with_file_name("python")).filter(|it| it.exists());
        command.envs(python.map(|it| ("CLOUDSDK_PYTHON", it)))
    }

    /// Puts the real gcloud on `PATH`.
    pub fn install_real_gcloud(&self) {
        let Cmd { program, vars, .. } = self.real_gcloud("");
        let python = vars.get(OsStr::new("CLOUDSDK_PYTHON"));
        let python = python.map(|it| format!("CLOUDSDK_PYTHON='{}' ", it.display()));
        let (python, gcloud) = (python.unwrap_or_default(), program.display());
        self.script("gcloud", &format!("{LOG}\n{python}exec '{gcloud}' \"$@\""));
    }

    pub fn gcloud(&self, line: &str) -> Cmd {
        self.command(self.path("bin/gcloud")).line(line)
    }

    /// Writes the key of the service account `name` to `NAME.json`.
    pub fn write_google_key(&self, name: &str) -> PathBuf {
        self.write(&format!("{name}.json"), self.google.key(name).to_string())
    }

    /// With the real gcloud.
    pub fn gcloud_activate(&self, name: &str) {
        let command = self.gcloud("auth activate-service-account --key-file");
        command.arg(self.write_google_key(name)).run().ok();
    }

    /// Puts a script on `PATH` as a gcloud that is signed in as `name@lab.test`, with its files.
    /// Whatever it is asked, it prints `gcloud.output`.
    pub fn install_fake_gcloud(&self, name: &str) {
        let account = format!("{name}@lab.test");
        self.write(".config/gcloud/active_config", "default");
        self.write(".config/gcloud/credentials.db", &account);
        self.write(
            ".config/gcloud/configurations/config_default",
            format!("[core]\naccount = {account}\n"),
        );
        self.make_gcloud_print(&account, json!({"core": {"account": account}}));
        if !["bin/gcloud", "bin/gcloud.cmd"]
            .iter()
            .any(|it| self.path(it).exists())
        {
            self.script("gcloud", &format!("{LOG}\ncat \"$HOME/gcloud.output\""));
        }
    }

    /// Sets the holder of the fake's token, and the properties that it claims to have used.
    pub fn make_gcloud_print(&self, account: &str, properties: serde_json::Value) {
        let account = match account.contains('@') {
            true => account.to_owned(),
            false => service_account(account),
        };
        let token = access_token(&account, &[CLOUD_SCOPE, EMAIL_SCOPE], 3600);
        let name = self.read(".config/gcloud/active_config");
        let output = json!({
            "configuration": {"active_configuration": name, "properties": properties},
            "sentinels": {"config_sentinel": self.path(".config/gcloud/config_sentinel")},
            "credential": {"access_token": token, "token_expiry": crate::time_in(3600)},
        });
        self.write("gcloud.output", output.to_string());
    }

    /// How often gcloud was asked for a token.
    pub fn gcloud_token_runs(&self) -> usize {
        self.read("gcloud.log").matches("--format=json").count()
    }
}
