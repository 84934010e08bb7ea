//! How Argo CD's pods sign in to AKS.

use std::any::Any;

use kubecred_aks::{AKS_CLIENT, Aks, Cloud, Format, Mode, NativeAks};
use kubecred_core::{Context, Error, Result};

use crate::commands::export::argocd::{Options, command, only_here, request_of};
use crate::formats::output;
use crate::kubeconfig::Stanza;
use crate::platforms::aks::overrides::Explained;

/// The stanza's request, with its flags and its own variables weighed as a run would weigh them.
fn aks_request_of(cx: &Context, local: &Stanza) -> Result<Aks> {
    let request = request_of(cx, local)?;
    let provider: &dyn Any = &*request.provider;
    if let Some(native) = provider.downcast_ref::<NativeAks>() {
        // What `auto` would find is on this computer, like a person's sign-in.
        return native.request(
            &Context::new(&local.own_environment(cx.env)),
            native.mode.unwrap_or(Mode::AzureCli),
        );
    }
    let aks = provider
        .downcast_ref()
        .or_else(|| Some(&provider.downcast_ref::<Explained<Aks>>()?.inner));
    aks.cloned()
        .ok_or_else(|| Error::internal("an Azure stanza is not for AKS"))
}

pub(crate) fn stanza(cx: &Context, local: &Stanza, options: &Options) -> Result<Stanza> {
    let Aks {
        mode: own_mode,
        settings,
    } = aks_request_of(cx, local)?;
    let own_client = settings.client_id.filter(|id| id != AKS_CLIENT);
    let is_portable = own_client.is_some() && settings.credentials.certificate.is_none();
    let mode = match (options.login, own_mode) {
        (
            Some(mode @ (Mode::WorkloadIdentity | Mode::ManagedIdentity | Mode::ServicePrincipal)),
            _,
        ) => mode,
        (Some(mode), _) => {
            return Err(Error::usage(
                format!("a pod cannot sign in with {mode}"),
                "use workloadidentity, msi or spn",
            ));
        }
        (None, _) if options.pod_identity => Mode::WorkloadIdentity,
        (None, Mode::ServicePrincipal | Mode::WorkloadIdentity) if is_portable => own_mode,
        _ => {
            return Err(only_here(
                "a login, a file or an identity of this computer's",
                "--login or --pod-identity",
            ));
        }
    };
    let is_the_same = own_mode == mode && !options.pod_identity && options.client_id.is_none();
    let client = options
        .client_id
        .clone()
        .or(own_client.filter(|_| is_the_same));
    let resource_id = settings
        .identity_resource_id
        .filter(|_| is_the_same && client.is_none() && mode == Mode::ManagedIdentity);
    let secret = settings
        .credentials
        .secret
        .filter(|_| is_the_same && mode == Mode::ServicePrincipal);
    if mode == Mode::ServicePrincipal && secret.is_none() {
        output::remark(format_args!(
            "the pods need AZURE_CLIENT_SECRET or a certificate, and any client id or tenant that \
             is not in args"
        ));
    }
    let mut args = command(
        "aks",
        [
            ("--login", Some(mode.to_string())),
            ("--server-id", Some(settings.server.resource().to_owned())),
            (
                "--tenant-id",
                settings.tenant.map(|tenant| tenant.to_string()),
            ),
            ("--client-id", client),
            ("--identity-resource-id", resource_id),
            (
                "--environment",
                (settings.cloud != Cloud::Public).then(|| settings.cloud.name().to_owned()),
            ),
            ("--authority-host", settings.authority_host),
        ],
    );
    match settings.format {
        format if !mode.can_give(&format) => {
            return Err(Error::usage(
                format!("this context uses {format}, which {mode} cannot give"),
                "use --login spn",
            ));
        }
        Format::Bearer => {}
        Format::Legacy => args.push("--legacy".into()),
        Format::ProofOfPossession { cluster } => {
            args.extend(["--pop-claims".into(), format!("u={cluster}").into()]);
        }
    }
    let env = secret.map(|secret| ("AZURE_CLIENT_SECRET".to_owned(), secret));
    Ok(Stanza {
        args,
        env: env.into_iter().collect(),
    })
}
