//! The Azure CLI: the real one pointed at the lab, and a fast script that imitates it.

use serde_json::json;

use super::{AKS_SERVER, TENANT, access_token, secret_of};
use crate::{Cmd, World, programs};

impl World {
    /// Puts the real `az` on `PATH`, in a cloud that is the lab. Each run adds a line to `az.log`.
    pub fn install_real_az(&self) {
        let az = programs::find("az");
        let query = "import importlib.metadata as m; print(m.version('azure-cli-core'))";
        let version = self
            .command(programs::python())
            .args(["-c", query])
            .run()
            .ok()
            .trim()
            .to_owned();
        let today = chrono::Local::now()
            .format("%Y-%m-%d %H:%M:%S.000000")
            .to_string();
        let lab = &self.entra.url;
        let settings = "[cloud]\nname = Lab\n[core]\ncollect_telemetry = false\nsurvey_message = false\n\
                        instance_discovery = false\nfirst_run = yes\n";
        let endpoints = [
            "active_directory",
            "active_directory_resource_id",
            "resource_manager",
            "management",
        ];
        let endpoints = endpoints
            .map(|name| format!("endpoint_{name} = {lab}\n"))
            .concat();
        self.write(".azure/config", settings);
        self.write(
            ".azure/clouds.config",
            format!("[Lab]\nprofile = latest\n{endpoints}"),
        );
        // Without this it looks for updates.
        let checked = json!({"versions": {"core": {"local": version}}, "update_time": today});
        self.write(".azure/versionCheck.json", checked.to_string());
        self.script(
            "az",
            &format!(
                "echo \"$@\" >> \"$HOME/az.log\"\nexec '{}' \"$@\"",
                az.display()
            ),
        );
    }

    pub fn az(&self, line: &str) -> Cmd {
        self.command(self.path("bin/az")).line(line)
    }

    pub fn az_login(&self, app: &str, tenant: &str) {
        let line =
            format!("login --service-principal --allow-no-subscriptions -u {app} -t {tenant}");
        self.az(&line).args(["-p", &secret_of(app)]).run().ok();
    }

    /// Puts a script on `PATH` as an `az` that is signed in as `name`, with its profile.
    pub fn install_fake_az(&self, name: &str) {
        let account = json!({
            "id": "dddddddd-0000-4000-8000-00000000000a",
            "name": "Production",
            "isDefault": true,
            "tenantId": TENANT,
            "environmentName": "AzureCloud",
            "user": {"name": name, "type": if name.contains('@') { "user" } else { "servicePrincipal" }},
        });
        self.write(
            ".azure/azureProfile.json",
            format!("\u{FEFF}{}", json!({"subscriptions": [account]})),
        );
        let token = access_token(name, TENANT, AKS_SERVER, 3600);
        let output =
            json!({"accessToken": token, "tenant": TENANT, "expires_on": crate::now() + 3600});
        self.write("az.output", output.to_string());
        self.script(
            "az",
            "echo \"$@\" >> \"$HOME/az.log\"\ncat \"$HOME/az.output\"",
        );
    }

    /// How often `az` was asked for a token.
    pub fn az_token_runs(&self) -> usize {
        self.read("az.log").matches("get-access-token").count()
    }
}
