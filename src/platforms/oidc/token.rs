//! What an OpenID Connect token says, and why an API server may refuse it or give it no rights.
//!
//! An API server does not tell what it trusts, so a finding gives the token's side of the
//! comparison.

use std::fmt;

use kubecred_core::{Secret, Timestamp};
use serde_json::Value;

use crate::formats::shell::{command, example, note};
use crate::platforms::bearer::{Bearer, Claims};
use crate::platforms::finding::{Finding, Id, Severity};
use crate::platforms::refusal::{Diagnosis, Origin};

pub(super) struct OidcToken(Claims);

impl OidcToken {
    pub(super) fn read(token: &Secret) -> Option<Self> {
        let claims = Claims::of(token).filter(|it| it.service_account().is_none())?;
        let has_an_issuer = claims.get("iss").is_some_and(|it| it.starts_with("http"));
        (has_an_issuer && claims.get("sub").is_some()).then_some(Self(claims))
    }

    fn audiences(&self) -> Vec<&str> {
        texts_in(self.0.value("aud"))
    }

    fn groups(&self) -> Vec<&str> {
        texts_in(self.0.value("groups"))
    }

    fn unverified_email(&self) -> Option<Finding> {
        // The API server also refuses the text "true".
        let said = (self.0.value("email_verified")).filter(|it| **it != Value::Bool(true))?;
        let (email, issuer) = (self.0.get("email")?, self.0.first(&["iss"]));
        Some(Finding::error(
            Id::OidcEmailUnverified,
            format!(
                "the refused token has email_verified: {said} for {email}, and an API server \
                 that names users by e-mail address takes only true"
            ),
            [
                note(
                    "verify the address at the provider; Authentik needs a scope mapping for that",
                ),
                note(format!(
                    "if the server names users by another claim, see that it trusts the issuer \
                     {issuer} and the audience {}",
                    self.0.audience()
                )),
            ],
        ))
    }

    fn untrusted(&self, origin: &Origin) -> Finding {
        let (issuer, audiences) = (self.0.first(&["iss"]), self.audiences());
        let flags = origin.plugin().map(|it| it.flags()).unwrap_or_default();
        let client = (flags.value_of("--client-id")).or(flags.value_of("--oidc-client-id"));
        let other_client = client.filter(|it| !audiences.contains(it));
        let cause = match other_client {
            Some(client) => format!(
                "its audience is not the client {client}, which is what an API server usually \
                 expects"
            ),
            None => "the API server probably trusts another issuer or audience".to_owned(),
        };
        let mut fix = Vec::from_iter(other_client.map(|_| {
            note("send the ID token, or have the provider put the audience in its access tokens")
        }));
        fix.extend([
            note(
                "use the issuer and client that the server trusts. To take this token, it needs \
                 these flags, or the same in its AuthenticationConfiguration, to the last slash:",
            ),
            example(command([
                format!("--oidc-issuer-url={issuer}"),
                format!(
                    "--oidc-client-id={}",
                    audiences.first().unwrap_or(&"AUDIENCE")
                ),
            ])),
        ]);
        let message = format!(
            "the server refused a token from the issuer {issuer} for the audience {}: {cause}",
            self.0.audience()
        );
        Finding::error(Id::OidcUntrusted, message, fix)
    }
}

/// A claim that is one text, or a list of them.
fn texts_in(claim: Option<&Value>) -> Vec<&str> {
    let list = claim.and_then(Value::as_array).into_iter().flatten();
    list.chain(claim).filter_map(Value::as_str).collect()
}

impl Bearer for OidcToken {
    fn expires_at(&self) -> Option<Timestamp> {
        self.0.expires_at()
    }

    fn explain_refusal(&self, origin: &Origin) -> Option<Diagnosis> {
        let finding = self.unverified_email();
        Some(Diagnosis::Probable(
            finding.unwrap_or_else(|| self.untrusted(origin)),
        ))
    }

    fn explain_lack_of_rights(&self, groups: &[String]) -> Option<Finding> {
        if groups.iter().any(|it| it != "system:authenticated") {
            return None;
        }
        let overflows = self.0.has("/_claim_names/groups");
        let (cause, fix) = match self.groups().as_slice() {
            [] if overflows => (
                "the provider left the groups claim out of the token, as there are too many",
                "have the provider list only the groups that are assigned to the client",
            ),
            [] => (
                "the token has no groups claim, or an empty one",
                "ask for the scope groups, with --scope or --oidc-extra-scope; Keycloak and Okta \
                 also need a mapper or a claim rule for it. Then run `kubecred login --force`",
            ),
            _ => (
                "the API server does not read the token's groups claim",
                "give the API server --oidc-groups-claim=groups, or claimMappings.groups in its \
                 AuthenticationConfiguration",
            ),
        };
        let message = format!("{cause}, so rights that are given to a group do not apply");
        Some(Finding::new(
            Severity::Warning,
            Id::OidcNoGroups,
            message,
            [note(fix)],
        ))
    }
}

impl fmt::Display for OidcToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.groups().len() {
            0 => write!(f, "{}; no groups", self.0),
            1 => write!(f, "{}; 1 group", self.0),
            count => write!(f, "{}; {count} groups", self.0),
        }
    }
}
