//! How Argo CD's pods sign in to GKE: with their own default credentials.

use kubecred_core::{Context, Error, Result};
use kubecred_gke::{Dialect, Gke, Mode};

use super::native;
use crate::platforms::Request;
use crate::platforms::pod::{Pod, PodStanza, only_here};

const WHO_FLAGS: &str = "--impersonate-service-account or --pod-identity";

impl Request for Gke {
    fn for_a_pod(&self, _: &Context, pod: &Pod) -> Result<PodStanza> {
        let flags = pod.flags;
        if flags.role_arn.is_some() || flags.login.is_some() || flags.client_id.is_some() {
            return Err(Error::usage(
                "--role-arn, --login and --client-id are not for a GKE context",
                format!("use {WHO_FLAGS}"),
            ));
        }
        let impersonation = match (&flags.impersonate_service_account, &self.impersonation) {
            (Some(chain), _) => Some(chain.parse()?),
            (None, _) if flags.pod_identity => None,
            // The target is the identity, whoever impersonates it.
            (None, Some(chain)) => Some(chain.clone()),
            (None, None) => {
                let what = "this computer's gcloud account or default credentials";
                return Err(only_here(what, WHO_FLAGS));
            }
        };
        let request = Self {
            impersonation,
            ..Self::new(Mode::Adc(Dialect::Native))
        };
        Ok(native::stanza_for(&request).into())
    }
}
