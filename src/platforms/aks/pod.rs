//! How Argo CD's pods sign in to AKS.

use kubecred_aks::{AKS_CLIENT, Aks, Cloud, Format, Mode, NativeAks};
use kubecred_core::{Context, Env, Error, Result};

use super::other_login;
use crate::formats::output;
use crate::kubeconfig::Stanza;
use crate::platforms::Request;
use crate::platforms::pod::{Pod, PodFlags, PodStanza, only_here, stanza_of};

impl Request for NativeAks {
    fn for_a_pod(&self, cx: &Context, pod: &Pod) -> Result<PodStanza> {
        let env = pod.local.stanza.own_environment(cx.env);
        // What `auto` would find is on this computer, like a person's sign-in.
        let mode = self.mode.unwrap_or(Mode::AzureCli);
        self.request(&Context::new(&env), mode)?.for_a_pod(cx, pod)
    }

    fn unattended_alternative(&self, env: &Env) -> Option<String> {
        other_login::in_place_of_a_person(env, self.mode?)
    }
}

impl Request for Aks {
    fn for_a_pod(&self, _: &Context, pod: &Pod) -> Result<PodStanza> {
        stanza(self.clone(), pod.flags).map(PodStanza::from)
    }

    fn unattended_alternative(&self, env: &Env) -> Option<String> {
        other_login::in_place_of_a_person(env, self.mode)
    }
}

fn stanza(
    Aks {
        mode: own_mode,
        settings,
    }: Aks,
    flags: &PodFlags,
) -> Result<Stanza> {
    let own_client = settings.client_id.filter(|id| id != AKS_CLIENT);
    let is_portable = own_client.is_some() && settings.credentials.certificate.is_none();
    let mode = match (
        flags.login.as_deref().map(str::parse).transpose()?,
        own_mode,
    ) {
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
        (None, _) if flags.pod_identity => Mode::WorkloadIdentity,
        (None, Mode::ServicePrincipal | Mode::WorkloadIdentity) if is_portable => own_mode,
        _ => {
            return Err(only_here(
                "a login, a file or an identity of this computer's",
                "--login or --pod-identity",
            ));
        }
    };
    let is_the_same = own_mode == mode && !flags.pod_identity && flags.client_id.is_none();
    let client = flags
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
        output::remark_once(format_args!(
            "the pods need AZURE_CLIENT_SECRET or a certificate, and any client id or tenant that \
             is not in args"
        ));
    }
    let mut stanza = stanza_of(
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
        Format::Legacy => stanza.args.push("--legacy".into()),
        Format::ProofOfPossession { cluster } => {
            stanza
                .args
                .extend(["--pop-claims".into(), format!("u={cluster}").into()]);
        }
    }
    if let Some(secret) = secret {
        stanza.set_variable("AZURE_CLIENT_SECRET", secret);
    }
    Ok(stanza)
}
