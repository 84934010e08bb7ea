//! A plugin does not see the settings of the cloud's own provider, so the two may sign in as
//! different identities.

use super::exec::Arguments;
use super::rules::Rules;
use crate::formats::shell::note;
use crate::formats::terraform::{Field, Object, Reference, expression};
use crate::platforms::Plugin;
use crate::platforms::finding::{Fix, Id, Severity};
use crate::platforms::terraform::{CloudProvider, IdentitySetting};

impl Rules<'_> {
    pub(super) fn check_identity(
        &mut self,
        lists: &[Arguments],
        field: Option<&Field>,
    ) -> Option<()> {
        let plugins = lists
            .iter()
            .map(|it| it.plugin().filter(|_| it.has_known_variables));
        let plugins: Vec<_> = plugins.collect::<Option<_>>()?;
        let plugin = plugins.first()?;
        let cloud = plugin.platform.terraform()?.cloud_provider()?;
        if plugins.iter().any(|it| chooses_an_identity(it, cloud)) {
            return None;
        }
        let (address, settings) = self.cloud_provider(cloud)?;
        let differs = |setting: &&IdentitySetting| {
            let ambient = setting
                .variable
                .and_then(|it| self.run.cx.env.get(it).ok()?);
            let is_ambient = |it: &Field| {
                it.value
                    .text()
                    .is_some_and(|it| Some(it) == ambient.or(setting.default))
            };
            setting.find(&settings).is_some_and(|it| !is_ambient(it))
        };
        let path = cloud.identity_settings.iter().find(differs)?.path;
        let name = path.split('.').next()?;
        let provider = self.provider;
        let message = format!(
            "the provider {address} signs in through its {name}, but the plugin of {provider} does \
             not see that setting, and signs in as whoever runs Terraform"
        );
        let fix = self.same_identity(lists, cloud, &address, &settings);
        self.report(
            Severity::Warning,
            Id::TerraformOtherIdentity,
            field,
            message,
            fix,
        );
        Some(())
    }

    /// The address and the settings of the provider that the cluster's own resource gets, or else
    /// of the default one.
    fn cloud_provider(&self, cloud: &CloudProvider) -> Option<(String, Object)> {
        let scope = &self.provider.scope;
        let fields = ["host", "cluster_ca_certificate"].map(|key| self.provider.field(key));
        let of_the_cluster = |cluster: &Reference| {
            let (scope, block) = scope.follow(cluster);
            let passed = block
                .passed_providers()
                .into_iter()
                .find(|(inner, _)| inner == cloud.name);
            let address = passed.map_or_else(|| block.provider(), |(_, outer)| outer);
            (scope.module().provider_type(&address) == cloud.name).then(|| scope.provider(&address))
        };
        let found = fields
            .into_iter()
            .flatten()
            .flat_map(Field::references)
            .find_map(of_the_cluster);
        let (scope, block) = found.unwrap_or_else(|| scope.provider(cloud.name))?;
        Some((block.address(), scope.settings(&block)))
    }

    fn same_identity(
        &self,
        lists: &[Arguments],
        cloud: &CloudProvider,
        address: &str,
        settings: &Object,
    ) -> Fix {
        let is_taken = |flag: &serde_json::Value| {
            let flag = flag.as_str().unwrap_or_default();
            lists.iter().all(|it| it.can_have(flag))
        };
        match cloud.flags_for(&self.provider.scope, settings) {
            Some(args) if args.iter().step_by(2).all(is_taken) => {
                let words: Vec<_> = args.iter().map(expression).collect();
                let words_note = note(format!(
                    "to sign in as the provider {address} does, add to args:"
                ));
                vec![words_note, words.join(", ")]
            }
            _ => vec![note(format!(
                "to sign in as the provider {address} does, give the plugin the same identity in \
                 args or env"
            ))],
        }
    }
}

fn chooses_an_identity(plugin: &Plugin, cloud: &CloudProvider) -> bool {
    let flags = plugin.flags();
    let is_given =
        |name: &&str| flags.get(name).is_some() || plugin.stanza.expose_variable(name).is_some();
    cloud.identity_options.iter().any(is_given)
}
