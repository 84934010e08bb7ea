//! The arguments that replace Terraform's `google_client_config`.

use serde_json::Value;

use crate::formats::terraform::{Module, reference};

/// The provider's settings that choose its identity and that no flag stands for. Without the email
/// among its `scopes`, the cluster knows a service account by another name.
const NO_FLAG_FOR: [&str; 7] = [
    "access_token",
    "credentials",
    "dynamic",
    "external_credentials",
    "impersonate_service_account_delegates",
    "scopes",
    "universe_domain",
];

/// The same identity as the data source, whose token is that of its `google` provider. `--login adc`
/// reads the provider's variables. `None` where flags cannot say the rest.
pub(super) fn args_for(module: &Module, kind: &str, name: &str) -> Option<Vec<Value>> {
    let data = module.find("data", &format!("{kind}.{name}"));
    let data = &data.filter(|_| kind == "google_client_config")?.body;
    let address = data.get("provider").and_then(reference).unwrap_or("google");
    let google = module.find("provider", address).map(|block| &block.body);
    // A provider with an alias and no block is passed in by the caller of this module.
    let is_elsewhere = google.is_none() && address.contains('.');
    let setting = |key| google?.get(key).filter(|value| !value.is_null());
    if is_elsewhere || NO_FLAG_FOR.into_iter().any(|key| setting(key).is_some()) {
        return None;
    }
    let mut args = ["gke", "--login", "adc"].map(Value::from).to_vec();
    if let Some(account) = setting("impersonate_service_account") {
        if module.may_be_empty(account) {
            return None;
        }
        args.extend(["--impersonate-service-account".into(), account.clone()]);
    }
    Some(args)
}
