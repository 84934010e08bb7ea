//! What an Entra token says, and why AKS may refuse it.

use std::fmt;

use kubecred_aks::AKS_SERVER;
use kubecred_core::{Secret, Timestamp};

use crate::formats::shell::note;
use crate::platforms::Plugin;
use crate::platforms::bearer::{Bearer, Claims};
use crate::platforms::finding::{Finding, Fix, Id};
use crate::platforms::refusal::{Diagnosis, Origin, set_flag_for_the_cluster};

pub(super) struct EntraToken(Claims);

impl EntraToken {
    pub(super) fn read(token: &Secret) -> Option<Self> {
        let outer = Claims::of(token)?;
        // A proof of possession wraps the token that matters.
        let inner = outer.get("at").and_then(|inner| Claims::of(&inner.into()));
        Some(Self(inner.unwrap_or(outer))).filter(|it| it.0.get("tid").is_some())
    }

    /// Only a person's token has scopes, or a sign-in name.
    fn lacks_a_principals_groups(&self) -> bool {
        let is_a_persons = ["scp", "upn"].iter().any(|it| self.0.get(it).is_some());
        self.0.has("/_claim_names/groups") && (self.0.get("idtyp") == Some("app") || !is_a_persons)
    }
}

impl Bearer for EntraToken {
    fn expires_at(&self) -> Option<Timestamp> {
        self.0.expires_at()
    }

    fn explain_refusal(&self, origin: &Origin) -> Option<Diagnosis> {
        let (audience, tenant) = (self.0.audience(), self.0.first(&["tid"]));
        if audience.eq_ignore_ascii_case(AKS_SERVER) && self.lacks_a_principals_groups() {
            return Some(Diagnosis::Likely {
                why: "its principal is in too many groups: past 200, Entra leaves them out of the \
                      token, and AKS can look them up only for a person"
                    .to_owned(),
                fix: "take the principal out of groups until it is in at most 200, nested ones \
                      included; a token that is cached has the old groups until it expires",
            });
        }
        if audience.eq_ignore_ascii_case(AKS_SERVER) {
            return Some(Diagnosis::Likely {
                why: format!("it is from the tenant {tenant}, which may not be the cluster's"),
                fix: "sign in to the tenant that `az aks show --query aadProfile.tenantId` prints \
                      for the cluster",
            });
        }
        Some(Diagnosis::Certain(Finding::error(
            Id::AksAudience,
            format!(
                "the refused token was issued for {audience}, but AKS with managed Entra takes \
                 only those for the server id {AKS_SERVER}"
            ),
            ask_for_the_aks_audience(origin),
        )))
    }
}

fn ask_for_the_aks_audience(origin: &Origin) -> Fix {
    let advice = note(format!(
        "use a token for {AKS_SERVER}, best from a plugin that renews it, such as `kubecred aks`"
    ));
    let Origin::Kubeconfig { context, .. } = origin else {
        return [vec![advice], origin.add_a_credential()].concat();
    };
    let plugin = (context.user.exec.as_ref()).and_then(|exec| Plugin::of(&exec.stanza));
    let Some(plugin) = plugin.filter(super::takes_flags) else {
        return vec![advice];
    };
    let mut flags = plugin.flags();
    // It puts `spn:` before the audience.
    flags.retain(|flag| flag.name != "--legacy");
    set_flag_for_the_cluster(context, flags, "--server-id", AKS_SERVER)
}

impl fmt::Display for EntraToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 6] = [
            "upn",
            "preferred_username",
            "unique_name",
            "appid",
            "azp",
            "oid",
        ];
        let (name, tenant) = (self.0.first(&NAMES), self.0.first(&["tid"]));
        write!(
            f,
            "Entra, for {name}; audience {}; tenant {tenant}",
            self.0.audience()
        )
    }
}
