//! Provider blocks that all sign in the same way, with no static credential beside the plugin.

use std::collections::BTreeMap;

use clap::ValueEnum;
use kubecred_core::{Context, Error, Result};

use super::Subject;
use super::redact::{Part, Redacted};
use super::resource_address::{ResourceAddress, is_a_name};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::output;
use crate::formats::terraform::{block, quote};
use crate::kubeconfig::{Exec, Stanza, program};
use crate::platforms::{Platform, Plugin};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The providers to configure
    #[arg(long, value_delimiter = ',', default_values = ["kubernetes", "helm"])]
    provider: Vec<Provider>,

    /// The helm provider's major version, whose syntax differs
    #[arg(long, value_name = "VERSION", default_value = "3", value_parser = ["2", "3"])]
    helm_version: String,

    /// An alias for each provider, to configure several clusters
    #[arg(long, value_name = "NAME", value_parser = parse_alias)]
    alias: Option<String>,

    /// Refer to this resource or data source for the host and the CA, like aws_eks_cluster.this
    #[arg(long, value_name = "ADDRESS")]
    from: Option<ResourceAddress>,

    /// Also copy secrets that the kubeconfig's stanza holds
    #[arg(long)]
    include_secrets: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Provider {
    Kubernetes,
    Helm,
    Kubectl,
}

type Attributes = Vec<(&'static str, String)>;

pub(super) fn render(cx: &Context, subject: &Subject, options: &Options) -> Result<String> {
    let mut variables = Variables {
        prefix: options.alias.as_deref().unwrap_or("kubecred"),
        declared: BTreeMap::new(),
    };
    let Plugin {
        platform, stanza, ..
    } = subject.plugin(cx)?;
    let connection = connection_settings(subject, platform, options)?;
    let exec = exec_settings(cx, subject, stanza, options.include_secrets, &mut variables)?;
    let own = Attributes::from_iter(optional("alias", options.alias.as_deref()));
    let blocks = Provider::value_variants()
        .iter()
        .filter(|it| options.provider.contains(it))
        .map(|provider| match provider {
            Provider::Kubernetes => block(
                "provider \"kubernetes\"",
                &[&own[..], &connection].concat(),
                &block("exec", &exec, ""),
            ),
            Provider::Kubectl => {
                let attributes = [
                    &own[..],
                    &connection,
                    &[("load_config_file", "false".to_owned())],
                ]
                .concat();
                block(
                    "provider \"kubectl\"",
                    &attributes,
                    &block("exec", &exec, ""),
                )
            }
            Provider::Helm => {
                let equals = if options.helm_version == "2" {
                    ""
                } else {
                    " ="
                };
                let kubernetes = block(
                    &format!("kubernetes{equals}"),
                    &connection,
                    &block(&format!("exec{equals}"), &exec, ""),
                );
                block("provider \"helm\"", &own, &kubernetes)
            }
        });
    let blocks: Vec<_> = variables.declarations().chain(blocks).collect();
    Ok(blocks.join("\n"))
}

fn optional(name: &'static str, text: Option<&str>) -> Option<(&'static str, String)> {
    text.map(|text| (name, quote(text)))
}

fn connection_settings(
    subject: &Subject,
    platform: &dyn Platform,
    options: &Options,
) -> Result<Attributes> {
    let (host, own_authority) = match &options.from {
        Some(address) => (address.host(platform, subject.server)?, address.authority()),
        None => (quote(subject.server), None),
    };
    // client-go refuses to skip verification beside a CA.
    let is_insecure = subject.cluster.is_insecure && own_authority.is_none();
    let authority = own_authority.or(subject.authority.as_deref().map(quote));
    let settings = [
        Some(("host", host)),
        authority.map(|it| ("cluster_ca_certificate", it)),
        optional(
            "tls_server_name",
            subject.cluster.tls_server_name.as_deref(),
        ),
        optional("proxy_url", subject.proxy_url(options.include_secrets)),
        is_insecure.then(|| ("insecure", "true".to_owned())),
    ];
    Ok(settings.into_iter().flatten().collect())
}

/// Says what could keep the exported wrapper from running `command`.
fn remark_on_wrapper(cx: &Context, exec: &Exec, command: &str) {
    let name = program::name_of(&exec.command);
    if !program::is_bare(&exec.command) && program::look_up(cx.env, &name).is_none() {
        output::remark(format_args!(
            "{name} must be on PATH where Terraform runs, and is not here"
        ));
    }
    let inner = exec.unwrapped().stanza;
    if inner.expose_variable("PATH").is_some()
        && program::look_up(&inner.environment(cx.env), command).is_none()
    {
        output::remark(format_args!(
            "{command} must be on the PATH that the stanza sets, and is not here"
        ));
    }
}

fn exec_settings(
    cx: &Context,
    subject: &Subject,
    stanza: Stanza,
    include_secrets: bool,
    variables: &mut Variables,
) -> Result<Attributes> {
    // A path would not hold on another computer, but Krew's name for it may.
    let mut command = program::own_command(cx.env)?;
    if !program::is_bare(&command) {
        output::remark(format_args!(
            "kubecred must be on PATH where Terraform runs, and is not here"
        ));
        "kubecred".clone_into(&mut command);
    }
    let Redacted { args, env } = match subject
        .user
        .exec
        .as_ref()
        .filter(|_| subject.user.is_wrapped())
    {
        Some(exec) => {
            let inner = std::mem::replace(&mut command, program::name_of(&exec.command));
            remark_on_wrapper(cx, exec, &inner);
            Redacted::wrapped(&exec.unwrapped(), &inner, stanza, include_secrets)?
        }
        None => Redacted::of(&stanza, include_secrets),
    };
    let args: Vec<_> = args
        .into_iter()
        .map(|it| variables.expression(it))
        .collect();
    let env: Vec<_> = (env.into_iter())
        .map(|(name, value)| format!("{} = {}", quote(&name), variables.expression(value)))
        .collect();
    let mut exec = vec![
        ("api_version", quote(&ApiVersion::V1Beta1.full_name())),
        ("command", quote(&command)),
        ("args", format!("[{}]", args.join(", "))),
    ];
    exec.extend((!env.is_empty()).then(|| ("env", format!("{{ {} }}", env.join(", ")))));
    Ok(exec)
}

/// Terraform variables for the values that are withheld. They have no default, so Terraform does
/// not run without them.
struct Variables<'a> {
    prefix: &'a str,
    /// Each variable's name, and what it stands for.
    declared: BTreeMap<String, String>,
}

impl Variables<'_> {
    fn expression(&mut self, part: Part) -> String {
        let source = match part {
            Part::Text(text) => return quote(&text),
            Part::Withheld(source) => source,
        };
        let word = source.trim_start_matches('-').to_ascii_lowercase();
        let mut name = format!(
            "{}_{}",
            self.prefix,
            word.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        );
        while self.declared.contains_key(&name) {
            name.push('_');
        }
        output::remark(format_args!(
            "{source} may hold a secret; set the Terraform variable {name} to its value, or pass \
             --include-secrets"
        ));
        self.declared.insert(name.clone(), source);
        format!("var.{name}")
    }

    fn declarations(&self) -> impl Iterator<Item = String> {
        self.declared.iter().map(|(name, source)| {
            let settings = [
                (
                    "description",
                    quote(&format!("The value of {source} in the kubeconfig")),
                ),
                ("type", "string".to_owned()),
                ("sensitive", "true".to_owned()),
            ];
            block(&format!("variable {}", quote(name)), &settings, "")
        })
    }
}

fn parse_alias(text: &str) -> Result<String> {
    is_a_name(text).then(|| text.to_owned()).ok_or_else(|| {
        Error::usage(
            "--alias is not a Terraform name",
            "use letters, digits, _ and -, and start with a letter",
        )
    })
}
