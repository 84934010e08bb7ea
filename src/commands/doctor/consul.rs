//! A Consul auth method. Only its own reviewer's token is sent, and only to a verified `Host`.

use std::path::{Path, PathBuf};

use kubecred_core::http;
use kubecred_core::text::{lacks_key, parse_json};
use kubecred_core::{Context, Error, Result, Secret};
use serde_json::Map;

use super::api::{Api, Endpoint, Reply};
use super::certificate::{self, Advice};
use super::check::Check;
use super::credential::{describe_token, time_left};
use super::rights;
use crate::formats::json::text_in;
use crate::formats::shape::Shape::{self, Any, Struct, Text};
use crate::formats::shell::{command, example, note};
use crate::kubeconfig::{Credential, KubeContext, Kubeconfig};
use crate::platforms::bearer;
use crate::platforms::finding::{Fix, Id, Severity};

const OWN_CLUSTER: [&str; 4] = [
    "kubernetes",
    "kubernetes.default",
    "kubernetes.default.svc",
    "kubernetes.default.svc.cluster.local",
];

/// Consul ignores the case of these keys.
const METHOD: Shape = Struct(&[("Name", Text), ("Config", Any)]);
const CONFIG: Shape = Struct(&[
    ("Host", Text),
    ("CACert", Text),
    ("ServiceAccountJWT", Text),
]);

struct Method<'a> {
    name: Option<&'a str>,
    host: &'a str,
    authority: &'a str,
    token: Secret,
    /// The user's own contexts whose cluster has the method's CA, with any for `host` first.
    contexts: Vec<KubeContext>,
}

/// `kubeconfigs` are only searched for the cluster that belongs with the method's CA.
pub(super) fn check(cx: &Context, file: &Path, kubeconfigs: &[PathBuf]) -> Result<Check> {
    let unusable = |why: String| {
        Error::unusable(
            format!(
                "{} is not a Consul auth method of type kubernetes: {why}",
                file.display()
            ),
            "`consul acl auth-method read -name NAME -format json` prints one",
        )
    };
    let text = cx.read_text("the Consul auth method", file)?;
    let json = METHOD.respell(parse_json(text.as_bytes()).map_err(unusable)?);
    let config = CONFIG.respell(json.get("Config").unwrap_or(&json).clone());
    let keys = || config.as_object().into_iter().flat_map(Map::keys);
    let field = |key| text_in(&config, key).ok_or_else(|| unusable(lacks_key(key, keys())));
    let (host, authority) = (field("Host")?, field("CACert")?);
    let mut contexts = contexts_trusting(cx, kubeconfigs, authority);
    contexts.sort_by_key(|it| it.cluster.server.as_deref() != Some(host));
    let method = Method {
        name: text_in(&json, "Name").map(str::trim),
        host,
        authority,
        token: field("ServiceAccountJWT")?.trim().into(),
        contexts,
    };
    let mut check = Check::of("consul", method.name.unwrap_or("NAME"));
    check.step("file", file.display());
    let account = method.check_token(cx, &mut check);
    let outcome = method
        .reach(cx, &mut check)
        .and_then(|api| match api.zip(account) {
            Some((api, account)) => method.check_reviewer(cx, api, &account, &mut check),
            None => Ok(()),
        });
    if let Err(error) = outcome {
        certificate::no_answer(&error, Severity::Warning, &mut check);
    }
    Ok(check)
}

/// A service account's namespace and name.
type Account = (String, String);

impl Method<'_> {
    fn check_token(&self, cx: &Context, check: &mut Check) -> Option<Account> {
        let bearer = bearer::read(&self.token);
        describe_token(cx, &*bearer, check);
        let Some(name) = bearer.service_account() else {
            let message = "ServiceAccountJWT is not a service account's token; Consul needs a JWT \
                           that does not expire";
            check.error(Id::ConsulReviewer, message, new_reviewer());
            return None;
        };
        if let Some(end) = bearer.expires_at() {
            let message = format!(
                "Consul never renews the reviewer's token: {}",
                time_left(Some(end), cx.now())
            );
            check.find(
                Severity::error_if(end <= cx.now()),
                Id::ConsulReviewer,
                message,
                new_reviewer(),
            );
        }
        let (namespace, name) = name
            .strip_prefix("system:serviceaccount:")?
            .split_once(':')?;
        Some((namespace.to_owned(), name.to_owned()))
    }

    fn reach(&self, cx: &Context, check: &mut Check) -> Result<Option<Api>> {
        let at = |server| {
            let authority = Some(self.authority.to_owned());
            Endpoint {
                server,
                authority,
                ..Endpoint::default()
            }
            .parse()
        };
        let server = at(self.host)?;
        if server.url.scheme() != "https" {
            return Err(Error::unusable(
                "Host is not an https:// address",
                "correct it",
            ));
        }
        let advice = Advice {
            other_authority: self.point_at_its_cluster(),
            if_unreachable: Severity::Warning,
        };
        let host = server.url.host_str().unwrap_or_default();
        if !OWN_CLUSTER.contains(&host.trim_end_matches('.')) {
            return Ok(certificate::verify(cx, server, advice, check));
        }

        // Only in a pod does that name lead anywhere. Beside the Consul servers, it shows what they see.
        let fix = advice.other_authority.clone();
        let api = if let Some(address) = pods_own_server(cx)? {
            certificate::verify(cx, at(&address)?, advice, check)
        } else {
            check.step(
                "server",
                format_args!("{host} can be tried only from a pod beside the Consul servers"),
            );
            None
        };
        check.find(
            Severity::error_if(check.has(|id| id == Id::CaMismatch)),
            Id::ConsulHost,
            format!(
                "Host is {host}, which to a Consul server means its own cluster; for pods in any \
                 other, logins fail with \"certificate signed by unknown authority\""
            ),
            fix,
        );
        Ok(api)
    }

    /// Pasted, it must not act on the current context, which may be any cluster.
    fn in_the_client_cluster(&self, words: &[&str]) -> String {
        let kubectl = |flags: Vec<String>| {
            command(
                ["kubectl"]
                    .iter()
                    .chain(words)
                    .map(ToString::to_string)
                    .chain(flags),
            )
        };
        match self.contexts.first() {
            Some(context) => kubectl(context.flags()),
            None => example(kubectl(vec!["--context=CLIENT-CLUSTER".to_owned()])),
        }
    }

    fn point_at_its_cluster(&self) -> Fix {
        let known = (self.contexts.iter()).filter_map(|it| it.cluster.server.as_deref());
        let known = known.filter(|address| *address != self.host).min();
        let address = known.unwrap_or("https://ADDRESS-OF-THE-CLIENT-CLUSTER");
        let (name, host) = (
            format!("-name={}", self.name.unwrap_or("NAME")),
            format!("-kubernetes-host={address}"),
        );
        let update = command(["consul", "acl", "auth-method", "update", &name, &host]);
        vec![
            note("Host must be the cluster that CACert is from, as the Consul servers reach it."),
            note(format!(
                "With Helm, set externalServers.k8sAuthMethodHost={address}; or:"
            )),
            // Pasted with a made-up address, it would break a method that may work.
            if known.is_some() && self.name.is_some() {
                update
            } else {
                example(update)
            },
        ]
    }

    /// Makes the two calls that Consul makes at each login.
    fn check_reviewer(
        &self,
        cx: &Context,
        api: Api,
        (namespace, name): &Account,
        check: &mut Check,
    ) -> Result<()> {
        let api = api.with(Credential {
            token: Some(self.token.clone()),
            ..Credential::default()
        });
        let review = api.review_token(cx, &self.token)?;
        if review.status == 401 || review.is_refused_by_a_proxy() {
            check.step("reviewer", "refused");
            let message = "Host refuses the reviewer's token: it is from another cluster, or its \
                           account or Secret is gone";
            check.error(Id::ConsulReviewer, message, new_reviewer());
            return Ok(());
        }
        let read = api.get(
            cx,
            &[
                "api",
                "v1",
                "namespaces",
                namespace,
                "serviceaccounts",
                name,
            ],
        )?;
        let reads_all = rights::may(cx, &api, "", ["get", "", "serviceaccounts"])? != Some(false);
        let verdict = |reply: &Reply| if reply.is_success() { "can" } else { "cannot" };
        check.step(
            "reviewer",
            format_args!(
                "{} review a token, and {} read a service account",
                verdict(&review),
                verdict(&read)
            ),
        );

        let bind = |suffix: &str, role: &str| {
            let (role, account) = (
                format!("--clusterrole={role}"),
                format!("--serviceaccount={namespace}:{name}"),
            );
            self.in_the_client_cluster(&[
                "create",
                "clusterrolebinding",
                &format!("consul-{name}-{suffix}"),
                &role,
                &account,
            ])
        };
        let as_an_administrator = note("as an administrator of the client cluster:");
        if !review.is_success() {
            let message = format!("the reviewer cannot review a token: {}", review.said);
            check.error(
                Id::ConsulReviewer,
                message,
                [
                    as_an_administrator.clone(),
                    bind("reviews", "system:auth-delegator"),
                ],
            );
        }
        if !read.is_success() || !reads_all {
            let role = format!("consul-{name}-accounts");
            let place = if read.is_success() {
                " outside its own namespace"
            } else {
                ""
            };
            check.find(
                Severity::error_if(!read.is_success()),
                Id::ConsulReviewer,
                format!("the reviewer cannot read service accounts{place}"),
                [
                    as_an_administrator,
                    self.in_the_client_cluster(&[
                        "create",
                        "clusterrole",
                        &role,
                        "--verb=get",
                        "--resource=serviceaccounts",
                    ]),
                    bind("accounts", &role),
                ],
            );
        }
        Ok(())
    }
}

fn contexts_trusting(cx: &Context, kubeconfigs: &[PathBuf], authority: &str) -> Vec<KubeContext> {
    let wanted = http::certificates_in(authority);
    let config = Kubeconfig::load(cx, kubeconfigs);
    let mut contexts = config.map(|it| it.contexts()).unwrap_or_default();
    contexts.retain(|context| {
        let pem = context.cluster.authority.load(cx).ok().flatten();
        pem.is_some_and(|pem| {
            http::certificates_in(&pem)
                .iter()
                .any(|it| wanted.contains(it))
        })
    });
    contexts
}

fn pods_own_server(cx: &Context) -> Result<Option<String>> {
    let port = cx.env.get("KUBERNETES_SERVICE_PORT")?.unwrap_or("443");
    Ok(cx.env.get("KUBERNETES_SERVICE_HOST")?.map(|host| {
        if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        }
    }))
}

fn new_reviewer() -> Fix {
    vec![
        note(
            "in the client cluster, make a reviewer with a lasting token, and use the token in \
             its Secret:",
        ),
        example("kubecred export consul --context NAME | kubectl --context NAME apply -f -"),
    ]
}
