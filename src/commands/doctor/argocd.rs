//! Argo CD's cluster Secrets. No plugin is run, and only the Secret's own credential is sent.

use std::collections::HashMap;
use std::path::Path;

use kubecred_core::{Context, Error, Prompt, Result, Secret};
use serde_json::{Value, json};

use super::api::Endpoint;
use super::argocd_secret::{ClusterSecret, PEM_KEYS, is_a_placeholder};
use super::certificate::{self, Advice};
use super::check::Check;
use super::{Setup, argocd_exec, refusal};
use crate::formats::FILE_LIMIT;
use crate::formats::exec_credential::ApiVersion;
use crate::formats::json::{decode_base64, is_on, text_in};
use crate::formats::location::{LineIndex, Location};
use crate::formats::shell::note;
use crate::formats::yaml;
use crate::kubeconfig::{Credential, client_certificate, has_a_proxy_scheme};
use crate::platforms;
use crate::platforms::finding::{Fix, Id, Severity};
use crate::platforms::refusal::Origin;

pub(super) fn check(setup: &Setup, file: &Path) -> Result<Vec<Check>> {
    let text =
        setup
            .context(Prompt::Never)
            .read_text_within("the Argo CD file", file, FILE_LIMIT)?;
    let lines = LineIndex::of(&text);
    let (mut checks, mut owners) = (Vec::new(), HashMap::new());
    for document in yaml::documents(&text) {
        let document = document.map_err(|place| {
            Error::unusable(
                format!("{} does not parse at {place}", file.display()),
                "correct it",
            )
        })?;
        let items = document
            .get("items")
            .map(|it| it.items())
            .unwrap_or_default();
        for secret in items
            .iter()
            .chain([&document])
            .filter_map(|it| ClusterSecret::of(it))
        {
            let mut check = Check::of("argocd", secret.name().unwrap_or("(no name)"));
            check.location = Some(Location::new(file, lines.line_at(secret.node.span.start)));
            check.step("file", file.display());
            if let Err(error) = check_secret(&setup.context(Prompt::Never), &secret, &mut check) {
                check.error(Id::SettingInvalid, &error, [note(error.hint())]);
            }
            check.add(secret.stray_keys());
            let subject = check.subject.clone();
            if let Some(other) = secret
                .cluster_id()
                .and_then(|id| owners.insert(id, subject))
            {
                check.warn(
                    Id::SettingInvalid,
                    format!("the Secret {other} has the same server, so Argo CD may use either"),
                    [note("keep the one that names the identity you mean")],
                );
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

struct Cluster {
    config: Value,
    tls: Value,
}

fn check_secret(cx: &Context, secret: &ClusterSecret, check: &mut Check) -> Result<()> {
    secret.check_types()?;
    if secret.label() != Some("cluster") {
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
    let server = (secret.field("server"))
        .ok_or_else(|| Error::unusable("the Secret has no server", "add the cluster's address"))?;
    if server.trim() != server {
        return Err(Error::unusable(
            "the Secret's server has a space or a line end round it, which Argo CD keeps",
            "remove it; `echo` adds a line end before base64, and `printf` does not",
        ));
    }
    if server.split('/').take(3).any(|part| part.contains('@')) && !is_a_placeholder(&server) {
        return Err(Error::unusable(
            "the Secret's server has a login in it, which is sent in place of any other credential",
            "move it to username and password in config, or remove it",
        ));
    }
    let config = secret.config()?;
    if server.trim_end_matches('/') == "https://kubernetes.default.svc" {
        check.step(
            "server",
            "Argo CD's own cluster, where its pods use their service account",
        );
        return Ok(());
    }
    let cluster = config.map(|config| Cluster {
        tls: config.get("tlsClientConfig").cloned().unwrap_or_default(),
        config,
    });
    if let Some(cluster) = &cluster {
        cluster.check_plugin(check);
    }
    let Some(cluster) = cluster.filter(|it| !it.has_placeholders() && !is_a_placeholder(&server))
    else {
        check.step(
            "credential",
            "the Secret has placeholders; check it once they are filled in",
        );
        return Ok(());
    };
    let credential = cluster.credential(cx, check)?;
    let server = Endpoint {
        server: &server,
        authority: cluster.pem("caData")?,
        is_insecure: is_on(&cluster.tls, "insecure"),
        server_name: text_in(&cluster.tls, "serverName"),
        proxy: cluster.proxy()?,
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
    let namespaces = secret.field("namespaces").unwrap_or_default();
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

    fn has_placeholders(&self) -> bool {
        let keys = PEM_KEYS.map(|key| text_in(&self.tls, key));
        let token = text_in(&self.config, "bearerToken");
        keys.into_iter()
            .chain([token])
            .flatten()
            .any(is_a_placeholder)
    }

    fn proxy(&self) -> Result<Option<Secret>> {
        match text_in(&self.config, "proxyUrl") {
            Some(url) if !has_a_proxy_scheme(url) => Err(Error::unusable(
                "proxyUrl has an unknown scheme, or none, which Argo CD refuses",
                "start it with http://, https:// or socks5://",
            )),
            url => Ok(url.map(Secret::from)),
        }
    }

    fn part(&self, key: &str) -> Option<&Value> {
        self.config.get(key).filter(|value| value.is_object())
    }

    fn check_plugin(&self, check: &mut Check) {
        match (self.part("awsAuthConfig"), self.part("execProviderConfig")) {
            (None, Some(exec)) => check.add(argocd_exec::findings(exec)),
            (Some(_), Some(_)) => check.warn(
                Id::ExecShadowed,
                "Argo CD uses awsAuthConfig, and ignores the execProviderConfig beside it",
                [note("keep the one that names the identity you mean")],
            ),
            (_, None) => {}
        }
        let name = self
            .part("awsAuthConfig")
            .map(|aws| text_in(aws, "clusterName"));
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
    }

    /// `None` where only Argo CD could get it.
    fn credential(&self, cx: &Context, check: &mut Check) -> Result<Option<Credential>> {
        let text = |key| text_in(&self.config, key);
        let mut credential = Credential {
            certificate: client_certificate(self.pem("certData")?, self.pem("keyData")?)?,
            ..Credential::default()
        };
        // Argo CD itself drops a token or a password beside a plugin, but not a certificate.
        let plugin = ["awsAuthConfig", "execProviderConfig"]
            .into_iter()
            .find(|key| self.part(key).is_some());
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
            (None, Some(_)) if text("username").is_some() => {
                return Err(Error::unusable(
                    "the config has both a bearerToken and a username, which client-go refuses",
                    "keep only the one that this cluster should get",
                ));
            }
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
        yaml::json_block("config", &config)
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
