//! Argo CD's cluster Secrets. No plugin is run, and only the Secret's own credential is sent.

use std::path::Path;

use kubecred_core::text::parse_json;
use kubecred_core::{Context, Error, Prompt, Result, Secret};
use serde_json::{Value, json};

use super::Setup;
use super::api::Endpoint;
use super::certificate::{self, Advice};
use super::check::Check;
use super::refusal;
use crate::formats::FILE_LIMIT;
use crate::formats::exec_credential::{ApiVersion, version_problem};
use crate::formats::json::{decode_base64, is_on, text_in};
use crate::formats::location::{LineIndex, Location};
use crate::formats::shell::note;
use crate::formats::yaml;
use crate::kubeconfig::{Credential, Stanza, client_certificate};
use crate::platforms::finding::{Fix, Id, Severity};
use crate::platforms::refusal::Origin;
use crate::platforms::{self, Plugin};

const TYPE_LABEL: &str = "/metadata/labels/argocd.argoproj.io~1secret-type";

pub(super) fn check(setup: &Setup, file: &Path) -> Result<Vec<Check>> {
    let text =
        setup
            .context(Prompt::Never)
            .read_text_within("the Argo CD file", file, FILE_LIMIT)?;
    let lines = LineIndex::of(&text);
    let mut checks = Vec::new();
    for document in yaml::documents(&text) {
        let document = document.map_err(|place| {
            Error::unusable(
                format!("{} does not parse at {place}", file.display()),
                "correct it",
            )
        })?;
        let items = document.get("items").map_or(&[][..], |it| it.items());
        let is_a_cluster = |it: &Value| match it.pointer(TYPE_LABEL) {
            Some(label) => label == "cluster",
            None => field(it, "server").is_some() && field(it, "config").is_some(),
        };
        for node in items.iter().chain([&document]) {
            let secret = &node.to_json();
            if !is_a_cluster(secret) {
                continue;
            }
            let name = secret.pointer("/metadata/name").and_then(Value::as_str);
            let mut check = Check::of("argocd", name.unwrap_or("(no name)"));
            check.location = Some(Location::new(file, lines.line_at(node.span.start)));
            check.step("file", file.display());
            if let Err(error) = check_secret(&setup.context(Prompt::Never), secret, &mut check) {
                check.error(Id::SettingInvalid, &error, [note(error.hint())]);
            }
            checks.push(check);
        }
    }
    if checks.is_empty() {
        return Err(Error::unusable(
            format!("{} holds no Argo CD cluster Secret", file.display()),
            "`kubectl get secret -n argocd -l argocd.argoproj.io/secret-type=cluster -o yaml` \
             prints them",
        ));
    }
    Ok(checks)
}

fn field(secret: &Value, key: &str) -> Option<String> {
    let under = |part| text_in(secret.get(part)?, key);
    under("stringData")
        .map(str::to_owned)
        .or_else(|| decode_base64(under("data")?))
}

struct Cluster {
    config: Value,
    tls: Value,
}

fn check_secret(cx: &Context, secret: &Value, check: &mut Check) -> Result<()> {
    if secret.pointer(TYPE_LABEL).is_none() {
        let fix = [
            note("under metadata.labels:"),
            "argocd.argoproj.io/secret-type: cluster".to_owned(),
        ];
        check.warn(
            Id::SettingInvalid,
            "Argo CD ignores a Secret without its label",
            fix,
        );
    }
    let server = field(secret, "server")
        .ok_or_else(|| Error::unusable("the Secret has no server", "add the cluster's address"))?;
    if server.trim().trim_end_matches('/') == "https://kubernetes.default.svc" {
        check.step(
            "server",
            "Argo CD's own cluster, where its pods use their service account",
        );
        return Ok(());
    }
    let config = field(secret, "config").unwrap_or("{}".to_owned());
    let config: Value = parse_json(config.as_bytes()).map_err(|why| {
        Error::unusable(
            format!("the Secret's config is unusable: {why}"),
            "correct it",
        )
    })?;
    let tls = config.get("tlsClientConfig").cloned().unwrap_or_default();
    let cluster = Cluster { config, tls };

    let parts = [cluster.config.get("bearerToken"), cluster.tls.get("caData")];
    if (parts
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .chain([&*server]))
    .any(|text| text.contains(['<', '{', '$']))
    {
        check.step(
            "credential",
            "the Secret has placeholders; check it once they are filled in",
        );
        return Ok(());
    }
    cluster.check_types()?;
    let credential = cluster.credential(cx, check)?;
    let server = Endpoint {
        server: &server,
        authority: cluster.pem("caData")?,
        is_insecure: is_on(&cluster.tls, "insecure"),
        server_name: text_in(&cluster.tls, "serverName"),
        proxy: text_in(&cluster.config, "proxyUrl").map(Secret::from),
    }
    .parse()?;
    if server.url.scheme() != "https" {
        return Err(Error::unusable(
            "the server's address is not https://",
            "correct it",
        ));
    }
    let address = server.url.to_string();
    let advice = Advice {
        other_authority: vec![note(
            "set tlsClientConfig.caData to base64 of the CA of this very address: Rancher's own, \
             for its proxy",
        )],
        if_unreachable: Severity::Warning,
    };
    let api = certificate::verify(cx, server, advice, check);
    let Some(credential) = credential else {
        return Ok(());
    };
    let origin = Origin::ArgoSecret(&|args| cluster.config_for(args));
    let Some(api) = api else {
        judge_unsent(&credential, &address, &origin, check);
        return Ok(());
    };
    let namespaces = field(secret, "namespaces").unwrap_or_default();
    let namespace = namespaces
        .split(',')
        .map(str::trim)
        .find(|it| !it.is_empty());
    let api = api.with(credential);
    if let Err(error) = refusal::present(cx, &api, namespace.unwrap_or("default"), &origin, check) {
        certificate::no_answer(&error, Severity::Warning, check);
        judge_unsent(api.credential(), &address, &origin, check);
    }
    Ok(())
}

impl Cluster {
    fn pem(&self, key: &str) -> Result<Option<String>> {
        let damaged = || {
            Error::unusable(
                format!("{key} is not base64 of PEM"),
                "encode the whole PEM text",
            )
        };
        (text_in(&self.tls, key).map(|data| decode_base64(data).ok_or_else(damaged))).transpose()
    }

    fn check_types(&self) -> Result<()> {
        let args = self
            .config
            .pointer("/execProviderConfig/args")
            .and_then(Value::as_array);
        let is_sound = self.tls.get("insecure").is_none_or(Value::is_boolean)
            && args.into_iter().flatten().all(Value::is_string);
        is_sound.then_some(()).ok_or_else(|| {
            Error::unusable(
                "Argo CD cannot read the Secret's config",
                "insecure must be true or false without quotes, and each of args a string",
            )
        })
    }

    /// `None` where only Argo CD could get it.
    fn credential(&self, cx: &Context, check: &mut Check) -> Result<Option<Credential>> {
        let part = |key: &str| self.config.get(key).filter(|value| value.is_object());
        let text = |key| text_in(&self.config, key);
        let mut credential = Credential {
            certificate: client_certificate(self.pem("certData")?, self.pem("keyData")?)?,
            ..Credential::default()
        };
        // Argo CD itself drops a token or a password beside a plugin, but not a certificate.
        let plugin = ["awsAuthConfig", "execProviderConfig"]
            .into_iter()
            .find(|key| part(key).is_some());
        if let Some(exec) = part("execProviderConfig").filter(|_| part("awsAuthConfig").is_none()) {
            check_exec(exec, check);
        }
        let name = part("awsAuthConfig").map(|aws| text_in(aws, "clusterName"));
        if name.is_some_and(|name| name.is_none_or(|name| name.starts_with("arn:"))) {
            let name = name
                .flatten()
                .and_then(|arn| arn.rsplit('/').next())
                .unwrap_or("NAME");
            let fix = [
                note("in awsAuthConfig:"),
                format!("\"clusterName\": {}", json!(name)),
            ];
            check.error(
                Id::EksClusterName,
                "awsAuthConfig must have the cluster's bare name, which is what gets signed",
                fix,
            );
        }
        match (plugin, text("bearerToken")) {
            (Some(plugin), _) if credential.is_empty() => {
                check.step(
                    "credential",
                    format_args!("from {plugin}, which doctor does not run"),
                );
                return Ok(None);
            }
            (Some(plugin), _) => check.error(
                Id::ExecShadowed,
                format!("the client certificate in tlsClientConfig switches {plugin} off"),
                [note("remove certData and keyData from tlsClientConfig")],
            ),
            (None, token) => {
                let password = Secret::from(text("password").unwrap_or_default());
                credential.token = token.map(Secret::from);
                credential.basic = text("username").map(|name| (name.to_owned(), password));
            }
        }
        if credential.is_empty() {
            check.step("credential", "none");
        } else {
            check.step(
                "credential",
                format_args!("{}, from the Secret", credential.kinds()),
            );
        }
        credential.describe(cx, check);
        Ok(Some(credential))
    }

    /// The Secret's config with kubecred as its plugin, and without its secrets.
    fn config_for(&self, args: &[&str]) -> Fix {
        let tls: Value = (["insecure", "serverName", "caData"].into_iter())
            .filter_map(|key| Some((key, self.tls.get(key)?.clone())))
            .collect();
        let exec = json!({"apiVersion": ApiVersion::V1Beta1.full_name(), "command": "kubecred", "args": args});
        let proxy = text_in(&self.config, "proxyUrl").filter(|url| !url.contains('@'));
        let parts = [("execProviderConfig", exec), ("tlsClientConfig", tls)];
        let config: Value = parts
            .into_iter()
            .chain(proxy.map(|url| ("proxyUrl", url.into())))
            .collect();
        vec!["config: |".to_owned(), format!("  {config}")]
    }
}

/// What can be said without an answer from the server.
fn judge_unsent(credential: &Credential, address: &str, origin: &Origin, check: &mut Check) {
    if credential.is_empty() {
        let message = "the Secret has no credential";
        check.error(Id::Anonymous, message, origin.add_a_credential());
    } else if let Some(proxy) = platforms::proxy_at(address) {
        check.add(proxy.predict_refusal(address, credential, origin));
    }
}

fn check_exec(exec: &Value, check: &mut Check) {
    if let Some(problem) = version_problem(text_in(exec, "apiVersion")) {
        let setting = format!("\"apiVersion\": \"{}\"", ApiVersion::V1Beta1.full_name());
        let fix = [note("in execProviderConfig:"), setting];
        check.error(Id::ApiVersion, format!("execProviderConfig {problem}"), fix);
    }
    if text_in(exec, "command").is_none() {
        let fix = [
            note("in execProviderConfig:"),
            r#""command": "kubecred""#.to_owned(),
        ];
        check.error(
            Id::CommandMissing,
            "execProviderConfig names no command",
            fix,
        );
    }
    if exec.get("env").is_some_and(Value::is_array) {
        let fix = [note(r#"write it as an object: "env": {"NAME": "value"}"#)];
        check.error(
            Id::SettingInvalid,
            "execProviderConfig has env as a list, as a kubeconfig does",
            fix,
        );
    }
    check.add(Plugin::check_arguments(
        &Stanza::read(exec),
        "execProviderConfig",
    ));
}
