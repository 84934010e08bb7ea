//! Following the path that a request takes from one context.

use std::io::IsTerminal;

use kubecred_core::{Context, Error, Result, Secret, http};
use percent_encoding::percent_decode_str;

use super::api::{Endpoint, Unverified};
use super::certificate::{self, Advice};
use super::check::Check;
use super::plugin::PluginRun;
use super::subject::Subject;
use super::{hidden, refusal};
use crate::formats::exec_credential::{ApiVersion, version_problem};
use crate::formats::shell::{example, note};
use crate::kubeconfig::Authentication;
use crate::kubeconfig::{Credential, InteractiveMode, KubeContext};
use crate::platforms::finding::{Finding, Id, Severity};
use crate::platforms::refusal::Origin;
use crate::platforms::takeover::Replaced;

pub(super) fn check(cx: &Context, subject: &Subject, check: &mut Check) {
    let invalid =
        |error: &Error| Finding::error(Id::KubeconfigInvalid, error, [note(error.hint())]);
    if let Some(error) = &subject.load_error {
        check.add([invalid(error)]);
        return;
    }
    if let Err(error) = follow(cx, subject, check) {
        check.add([invalid(&error)]);
    }
    check.add(subject.near_misses.iter().cloned());
    for entry in &subject.hidden {
        hidden::report(entry, check);
    }
    offer_convert(subject, check);
}

/// Unless another finding's fix already does.
fn offer_convert(subject: &Subject, check: &mut Check) {
    let (Some(takeover), Some(fix)) = (&subject.takeover, subject.convert_command()) else {
        return;
    };
    let message = match &takeover.replaces {
        _ if check.offers_convert => return,
        Replaced::Tool(tool) => {
            format!("kubecred can stand in for {tool} here, as the same identity and sooner")
        }
        // An error's own fix edits this user too, so a second fix would get in its way.
        _ if check.has_error() => {
            return check.step("convert", format_args!("`{fix}` would change this user"));
        }
        Replaced::Token { kind, .. } => {
            format!("the kubeconfig holds {kind}, which kubecred can keep in its store")
        }
        Replaced::AuthProvider(name) => {
            format!("kubecred can stand in for the {name} auth-provider")
        }
        Replaced::Nothing => "kubecred can bring its own stanza up to date".to_owned(),
    };
    check.find(Severity::Info, Id::Convertible, message, [fix]);
}

/// The error is one for which kubectl would send nothing either.
fn follow(cx: &Context, subject: &Subject, check: &mut Check) -> Result<()> {
    let context = &subject.context;
    let KubeContext { user, cluster, .. } = context;
    check.step("kubeconfig", context.file.display());
    let defined = if user.is_defined() {
        "from"
    } else {
        "which is not defined in"
    };
    check.step(
        "user",
        format_args!("{:?}, {defined} {}", user.name, user.file.display()),
    );
    context.check_as_kubectl()?;
    if let Some(server) = cluster.server.as_ref().filter(|it| !it.contains("://")) {
        check.error(
            Id::KubeconfigInvalid,
            "the server's address has no https://, so kubectl would use neither TLS nor a \
             credential",
            cluster.set_server_commands(&format!("https://{server}")),
        );
        return Ok(());
    }
    let server = server_of(cx, context)?;
    check.host = Some(server.url.authority().to_owned());

    let credential = if server.url.scheme() == "https" {
        credential_of(cx, subject, check)?
    } else {
        check.step(
            "credential",
            "none: clients send nothing to an http:// address",
        );
        // `kubectl proxy` adds the credential itself.
        if !http::is_loopback(&server.url) {
            let secure = server.url.as_str().replacen("http:", "https:", 1);
            let message =
                "the server's address is not https://, so the client drops the credential";
            check.error(Id::Anonymous, message, cluster.set_server_commands(&secure));
            return Ok(());
        }
        Some(Credential::default())
    };
    if let Some(credential) = &credential {
        credential.describe(cx, check);
    }

    let mut other_authority = vec![note(
        "get the kubeconfig again; or, with the CA of the cluster at this address in ca.pem:",
    )];
    let embed = cluster.set_commands(&["--certificate-authority=ca.pem", "--embed-certs"]);
    other_authority.extend(embed.iter().map(example));
    let advice = Advice {
        other_authority,
        if_unreachable: Severity::Error,
    };
    // A plugin that used up the time says nothing about the server.
    let is_in_time = !cx.deadline.remaining().is_zero();
    let api = is_in_time.then(|| certificate::verify(cx, server, advice, check));
    let Some((api, credential)) = api.flatten().zip(credential) else {
        return Ok(());
    };
    match refusal::present(
        cx,
        &api.with(credential),
        &context.namespace,
        &Origin::Kubeconfig {
            context,
            program: &subject.program,
        },
        check,
    ) {
        Ok(true) => check.soften(Id::predicts_a_refusal),
        Ok(false) => {}
        Err(error) => certificate::no_answer(&error, Severity::Error, check),
    }
    Ok(())
}

fn server_of(cx: &Context, context: &KubeContext) -> Result<Unverified> {
    let cluster = &context.cluster;
    let server = cluster.server.as_deref().ok_or_else(|| {
        Error::unusable(
            format!(
                "no cluster named {:?} has a server, so kubectl would use a pod's own account or \
                 dial localhost:8080",
                cluster.name
            ),
            "get the kubeconfig again, or add the file that defines the cluster to KUBECONFIG",
        )
    })?;
    Endpoint {
        server,
        authority: cluster.authority.load(cx)?,
        is_insecure: cluster.is_insecure,
        server_name: cluster.tls_server_name.as_deref(),
        proxy: cluster.proxy_url.clone(),
    }
    .parse()
}

/// `None` if there is one that doctor could not get.
fn credential_of(cx: &Context, subject: &Subject, check: &mut Check) -> Result<Option<Credential>> {
    let (context, user) = (&subject.context, &subject.context.user);
    if !check_auth_provider(subject, check)? {
        return Ok(None);
    }
    let written = user.static_credential(cx)?;
    let plugin = user.exec.as_ref().map(|exec| PluginRun { subject, exec });
    if let Some(plugin) = &plugin {
        check_version(plugin, check);
        check_interactive_mode(plugin, check);
    }
    if let Some(login) = &context.cluster.server_login {
        return Ok(Some(login_in_the_address(context, login, written, check)));
    }
    let can_refresh =
        (user.auth_provider.as_ref()).is_some_and(|it| it.setting("refresh-token").is_some());
    let is_current = || {
        written
            .bearer()
            .is_some_and(|it| it.expires_at().is_none_or(|end| end > cx.now()))
    };
    if can_refresh && !is_current() {
        check.step(
            "credential",
            "an OIDC token that kubectl must first renew, which changes the kubeconfig; run \
             kubectl once, then doctor",
        );
        return Ok(None);
    }
    match plugin {
        None if written.is_empty() => check.step("credential", "none"),
        None => check.step(
            "credential",
            format_args!("{}, from the kubeconfig", written.kinds()),
        ),
        Some(plugin) if written.is_empty() => {
            let credential = plugin.credential(cx, check);
            let impersonation = written.impersonation;
            return Ok(credential.map(|credential| Credential {
                impersonation,
                ..credential
            }));
        }
        Some(plugin) => {
            let (kinds, command) = (written.kinds(), plugin.command());
            check.step(
                "credential",
                format_args!("{kinds}, from the kubeconfig; {command} is not run"),
            );

            check.error(
                Id::ExecShadowed,
                format!(
                    "the user has {kinds} beside exec, so clients send that and never run \
                     {command}"
                ),
                user.use_the_plugin_commands(&user.static_keys()),
            );
        }
    }
    Ok(Some(written))
}

/// Go's HTTP client sends a login in the address, and client-go then adds no token.
fn login_in_the_address(
    context: &KubeContext,
    login: &Secret,
    written: Credential,
    check: &mut Check,
) -> Credential {
    check.step(
        "credential",
        "a user name and password, from the server's address",
    );
    if context.user.exec.is_some() || written.token.is_some() {
        let server = context.cluster.server.as_deref().unwrap_or_default();
        let consequence =
            note("the user's own credential is then sent, which may be another identity");
        check.error(
            Id::ExecShadowed,
            "the server's address has a user name in it, so clients send that, and neither run a \
             plugin nor send a token",
            [
                vec![consequence],
                context.cluster.set_server_commands(server),
            ]
            .concat(),
        );
    }
    let decoded = percent_decode_str(login.expose()).decode_utf8_lossy();
    let (name, password) = decoded.split_once(':').unwrap_or((&decoded, ""));
    Credential {
        token: None,
        basic: Some((name.to_owned(), password.into())),
        ..written
    }
}

/// Returns whether kubectl would go on.
fn check_auth_provider(subject: &Subject, check: &mut Check) -> Result<bool> {
    let user = &subject.context.user;
    let Some(provider) = &user.auth_provider else {
        return Ok(true);
    };
    let (problem, fix) = match (user.authentication(), provider.successor_command()) {
        (Authentication::Conflict, _) => (
            "both exec and auth-provider".to_owned(),
            user.use_the_plugin_commands(&["auth-provider"]),
        ),
        (_, Some(other)) => (
            format!("the removed {} auth-provider", provider.name),
            match check.offer(subject.convert_command()) {
                Some(convert) => vec![
                    note("this keeps its settings; you then sign in again:"),
                    convert,
                ],
                None => vec![note(format!("get the kubeconfig again, with `{other}`"))],
            },
        ),
        (_, None) => return provider.check_as_kubectl().map(|()| true),
    };
    let message = format!("the user has {problem}, which kubectl refuses");
    check.error(Id::KubeconfigInvalid, message, fix);
    Ok(false)
}

fn check_version(PluginRun { subject, exec }: &PluginRun, check: &mut Check) {
    let version = exec.api_version.as_deref();
    let (problem, flag) = match version_problem(version) {
        Some(problem) => (
            problem,
            format!("--exec-api-version={}", ApiVersion::V1Beta1.full_name()),
        ),
        None if version == Some(&ApiVersion::V1.full_name()) && exec.interactive_mode.is_none() => {
            (
                "asks for v1 without the interactiveMode that v1 requires".to_owned(),
                "--exec-interactive-mode=IfAvailable".to_owned(),
            )
        }
        None => return,
    };
    check.error(
        Id::ApiVersion,
        format!("the exec stanza {problem}"),
        subject.context.user.set_commands(&[flag]),
    );
}

fn check_interactive_mode(PluginRun { subject, exec }: &PluginRun, check: &mut Check) {
    let fix = (subject.context.user).set_commands(&["--exec-interactive-mode=IfAvailable"]);
    match &exec.interactive_mode {
        None | Some(InteractiveMode::Never | InteractiveMode::IfAvailable) => {}
        Some(InteractiveMode::Always) if std::io::stdin().is_terminal() => {}
        Some(InteractiveMode::Always) => check.error(
            Id::PluginFailed,
            "interactiveMode is Always, so without a terminal the client does not start the plugin",
            fix,
        ),
        Some(InteractiveMode::Invalid(other)) => check.error(
            Id::KubeconfigInvalid,
            format!("the interactiveMode {other:?} is none of Never, IfAvailable and Always"),
            fix,
        ),
    }
}
