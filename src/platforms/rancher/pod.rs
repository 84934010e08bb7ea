//! How Argo CD's pods sign in with a Rancher key.

use kubecred_core::{Context, Error, Result};
use kubecred_rancher::Address;
use serde_json::json;

use crate::commands::export::Subject;
use crate::commands::export::argocd::{Options, command, request_of, secret};
use crate::formats::output;
use crate::kubeconfig::Stanza;

pub(crate) fn stanza(
    cx: &Context,
    subject: &Subject,
    local: &Stanza,
    key: Option<String>,
    options: &Options,
    documents: &mut Vec<String>,
) -> Result<Stanza> {
    let flags = crate::commands::export::flags_of(local);
    let address = if subject.is_behind_rancher() {
        Some(subject.server.to_owned())
    } else {
        flags.value_of("--server").map(str::to_owned)
    };
    let address = address.ok_or_else(|| {
        Error::unusable(
            "the stanza does not name its Rancher server",
            "add --server to it",
        )
    })?;
    let variable = super::users::variable_for(&address.parse::<Address>()?.server);
    let name = variable.to_ascii_lowercase().replace('_', "-");
    if options.include_secrets && flags.get("--username").is_some() {
        output::remark(format_args!(
            "this user signs in with a password, so there is no key to print; make one in Rancher"
        ));
    } else if options.include_secrets {
        let stored = || {
            let env = local.environment(cx.env);
            let cx = Context {
                env: &env,
                ..cx.clone()
            };
            Ok::<_, Error>(
                request_of(&cx, local)?
                    .provider
                    .resolve(&cx)?
                    .token(&cx)?
                    .value
                    .expose()
                    .to_owned(),
            )
        };
        documents.push(secret(
            &name,
            options,
            &json!({}),
            &json!({variable.clone(): key.map_or_else(stored, Ok)?}),
        ));
    }
    let source = options
        .token_file
        .clone()
        .map_or(("--token-env", Some(variable.clone())), |path| {
            ("--token-file", Some(path))
        });
    output::remark(format_args!(
        "the application controller and the server need a Rancher key in {}, such as from the \
         Secret {name}",
        options.token_file.as_ref().unwrap_or(&variable)
    ));
    let cluster = flags
        .value_of("--cluster")
        .map(str::to_owned)
        .filter(|_| !subject.is_behind_rancher());
    Ok(Stanza {
        args: command(
            "rancher",
            [("--server", Some(address)), ("--cluster", cluster), source],
        ),
        env: Vec::new(),
    })
}
