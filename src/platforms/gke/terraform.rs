//! Terraform's `google` provider and its GKE resources.

use crate::formats::terraform::{Reference, Scope, Value};
use crate::platforms::terraform::{
    CloudProvider, ClusterResource, Content, IdentitySetting, Resources, provider_settings,
};

const TOKEN_SOURCE: &str = "google_client_config";
const MODULE: &str = "terraform-google-modules/kubernetes-engine/google";

/// These change the token, and no flag stands for them. Without the email among its `scopes`, the
/// cluster knows a service account by another name.
const NO_FLAG_FOR: [&str; 3] = [
    "impersonate_service_account_delegates",
    "scopes",
    "universe_domain",
];

static GOOGLE: CloudProvider = CloudProvider {
    name: "google",
    identity_settings: &[
        IdentitySetting::new(
            "impersonate_service_account",
            Some("--impersonate-service-account"),
        ),
        IdentitySetting::new("access_token", None),
        IdentitySetting::new("credentials", None),
        IdentitySetting::new("external_credentials.service_account_email", None),
    ],
    identity_options: &[
        "--account",
        "--impersonate-service-account",
        "--impersonate_service_account",
        "CLOUDSDK_ACTIVE_CONFIG_NAME",
        "CLOUDSDK_AUTH_ACCESS_TOKEN",
        "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE",
        "CLOUDSDK_AUTH_IMPERSONATE_SERVICE_ACCOUNT",
        "CLOUDSDK_CONFIG",
        "CLOUDSDK_CORE_ACCOUNT",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_CREDENTIALS",
        "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
        "GOOGLE_OAUTH_ACCESS_TOKEN",
    ],
};

pub(super) struct GkeResources;

impl Resources for GkeResources {
    fn clusters(&self) -> &'static [ClusterResource] {
        &[ClusterResource {
            kind: "google_container_cluster",
            host: |address, _| Some(format!("\"https://${{{address}.endpoint}}\"")),
            authority: Some("master_auth[0].cluster_ca_certificate"),
        }]
    }

    fn content_of(&self, scope: &Scope, reference: &Reference) -> Option<Content> {
        match (reference.kind(), reference.path.as_str()) {
            (TOKEN_SOURCE | "google_service_account_access_token", "access_token") => {
                Some(Content::ShortLivedToken)
            }
            (_, "ca_certificate") if reference.is_from_module(MODULE) => Some(Content::Base64),
            ("google_container_cluster", path) => match path.strip_prefix("master_auth.")? {
                "cluster_ca_certificate" => Some(Content::Base64),
                "client_certificate" | "client_key" => Some(client_certificate(scope, reference)),
                // GKE has had no basic authentication since 1.19.
                "username" | "password" => Some(Content::TextOrEmpty),
                _ => None,
            },
            _ => None,
        }
    }

    /// The data source's token is that of its provider, whose variables `--login adc` reads.
    fn args_in_place_of(
        &self,
        scope: &Scope,
        source: &Reference,
    ) -> Option<Vec<serde_json::Value>> {
        if source.kind() != TOKEN_SOURCE {
            return None;
        }
        let google = provider_settings(scope, source)?;
        let is_set = |key: &&str| {
            google
                .get(*key)
                .is_some_and(|it| it.value.is_empty() != Some(true))
        };
        if NO_FLAG_FOR.iter().any(is_set) {
            return None;
        }
        let start = ["gke", "--login", "adc"].map(Into::into).to_vec();
        Some([start, GOOGLE.flags_for(scope, &google)?].concat())
    }

    fn cloud_provider(&self) -> Option<&'static CloudProvider> {
        Some(&GOOGLE)
    }
}

/// A cluster has one only if it was made with `issue_client_certificate`, or before GKE 1.12.
fn client_certificate(scope: &Scope, cluster: &Reference) -> Content {
    let (scope, block) = scope.follow(cluster);
    let inner = |value: Value, key| Some(value.settings()?.get(key)?.value.clone());
    let is_issued = (scope.setting(&block, "master_auth"))
        .and_then(|it| inner(it.value, "client_certificate_config"))
        .and_then(|it| inner(it, "issue_client_certificate"));
    match is_issued.and_then(|it| it.is_true()) {
        Some(true) => Content::Base64,
        Some(false) => Content::Empty,
        None => Content::Base64OrEmpty,
    }
}
