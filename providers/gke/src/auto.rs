//! `--login auto`: choosing between gcloud and the default credentials, from variables and files.
//!
//! The two are separate sign-ins and can be two people, so any doubt is an error. The metadata
//! server is never chosen, because nothing local shows that the machine's identity is meant.

use kubecred_core::{Cause, Context, Error, Result};

use crate::adc::{self, Adc, Found};
use crate::gcloud::{Config, Credential, Gcloud};
use crate::request::Source;
use crate::{Dialect, Gke};

pub(crate) fn choose(cx: &Context, request: &Gke) -> Result<Source> {
    let config = Config::read(cx)?;
    let explicit = Found::in_variables(cx, Dialect::Native)?;
    let with_gcloud = |config: Config| {
        let request = with_terraforms_impersonation(cx, request, &config)?;
        Ok(Gcloud::resolve(cx, request, config)?.into())
    };
    let gclouds = Credential::chosen(cx, &config, request.account.as_ref())?;

    let found = match (&request.account, explicit, &gclouds) {
        // `--account` says who is meant, and gcloud can have several accounts.
        (Some(account), Some(found), _) if account.is(found.credentials.name()) => found,
        (Some(_), ..) | (None, None, Some(_)) => return with_gcloud(config),
        (None, Some(found), Some(gclouds)) if !gclouds.is_the_same_as(&found) => {
            return Err(ambiguous(&format!("gcloud has {gclouds}"), &found));
        }
        (None, Some(found), _) => found,
        (None, None, None) => match Found::in_the_default_file(cx, Dialect::Native)? {
            None => return Err(nothing(&config)),
            // Signing out of gcloud must not turn its user into somebody else.
            Some(found) if config.is_in_use(cx) => return Err(signed_out(&found)),
            Some(found) => found,
        },
    };
    // gcloud's impersonation must not be dropped by choosing the other source.
    let impersonation = adc::impersonation(cx, request, Dialect::Native)?;
    if let Some(gclouds) = config.impersonation()?
        && request.impersonation.is_none()
        && impersonation.as_ref() != Some(&gclouds)
    {
        let target = &gclouds.target;
        return Err(ambiguous(&format!("gcloud impersonates {target}"), &found));
    }
    Ok(Adc::new(cx, found, request.account.as_ref(), impersonation)?.into())
}

/// gcloud does not read the provider's variable, so it is passed on as a flag.
fn with_terraforms_impersonation(cx: &Context, request: &Gke, config: &Config) -> Result<Gke> {
    let impersonation = adc::impersonation(cx, request, Dialect::Native)?;
    if request.impersonation.is_none()
        && let (Some(terraforms), Some(gclouds)) = (&impersonation, config.impersonation()?)
        && *terraforms != gclouds
    {
        return Err(ask_for_a_mode(format!(
            "{} names {terraforms}, but gcloud impersonates {gclouds}",
            adc::IMPERSONATION_VARIABLE
        )));
    }
    Ok(Gke {
        impersonation,
        ..request.clone()
    })
}

fn ambiguous(gclouds: &str, found: &Found) -> Error {
    ask_for_a_mode(format!("there is {found}, but {gclouds}"))
}

fn ask_for_a_mode(conflict: String) -> Error {
    Error::unusable(
        conflict + ", so it is not clear who is meant",
        "choose with --login adc or --login gcloud",
    )
}

fn signed_out(found: &Found) -> Error {
    Error::unusable(
        format!("gcloud has no active account, and {found} may be somebody else's"),
        "run `gcloud auth login`, or choose the default credentials with --login adc",
    )
    .with_cause(Cause::NoSignIn)
}

fn nothing(config: &Config) -> Error {
    let sign_in = "run `gcloud auth login`; for the identity of a VM or a pod on Google Cloud, use \
                   --login adc";
    Error::unusable(
        "no Google credentials were found: gcloud has no account, GOOGLE_APPLICATION_CREDENTIALS \
         is not set, and there are no application default credentials",
        config.near_miss().as_deref().unwrap_or(sign_in),
    )
    .with_cause(Cause::NoSignIn)
}

pub(crate) fn needs_a_sign_in(error: &Error) -> bool {
    error.cause() == Some(Cause::NoSignIn)
}
