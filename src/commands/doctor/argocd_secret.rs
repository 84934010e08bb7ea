//! Decoding a cluster Secret as strictly as the API server and then Argo CD do.

use kubecred_core::text::parse_json;
use kubecred_core::{Error, Result, spelling};
use serde_json::Value;

use super::near_misses::stray_key;
use crate::formats::json::text_in;
use crate::formats::shape::Shape::{self, Any, Boolean, Bytes, List, Map, Struct, Text};
use crate::formats::shape::{StrayKey, decode_bytes};
use crate::formats::yaml::Node;
use crate::platforms::finding::Finding;

const TYPE_LABEL: &str = "/metadata/labels/argocd.argoproj.io~1secret-type";

const SECRET: Shape = Struct(&[
    (
        "metadata",
        Struct(&[
            ("name", Text),
            ("namespace", Text),
            ("labels", Map(&Text)),
            ("annotations", Map(&Text)),
        ]),
    ),
    ("data", Map(&Text)),
    ("stringData", Map(&Text)),
]);

/// The keys of the Secret that Argo CD reads.
const KEYS: Shape = Struct(&[
    ("name", Any),
    ("server", Any),
    ("config", Any),
    ("namespaces", Any),
    ("clusterResources", Any),
    ("project", Any),
    ("shard", Any),
]);

/// Argo CD's `ClusterConfig`. It is decoded by `encoding/json`, which ignores the case of keys.
const CONFIG: Shape = Struct(&[
    ("username", Text),
    ("password", Text),
    ("bearerToken", Text),
    ("tlsClientConfig", TLS),
    (
        "awsAuthConfig",
        Struct(&[("clusterName", Text), ("roleARN", Text), ("profile", Text)]),
    ),
    ("execProviderConfig", EXEC),
    ("disableCompression", Boolean),
    ("proxyUrl", Text),
]);

const TLS: Shape = Struct(&[
    ("insecure", Boolean),
    ("serverName", Text),
    ("certData", Bytes),
    ("keyData", Bytes),
    ("caData", Bytes),
]);

pub(super) const PEM_KEYS: [&str; 3] = ["caData", "certData", "keyData"];

const EXEC: Shape = Struct(&[
    ("command", Text),
    ("args", List(&Text)),
    ("env", Map(&Text)),
    ("apiVersion", Text),
    ("installHint", Text),
    ("provideClusterInfo", Boolean),
    ("config", Any),
]);

pub(super) struct ClusterSecret<'a> {
    pub(super) node: &'a Node,
    json: Value,
}

impl<'a> ClusterSecret<'a> {
    /// `None` for an object that is not meant as one.
    pub(super) fn of(node: &'a Node) -> Option<Self> {
        let it = Self {
            node,
            json: node.to_json(),
        };
        let has = |key| it.parts().any(|part| part.get(key).is_some());
        let is_meant = match it.label() {
            Some(label) => spelling::nearest(label, ["cluster"]).is_some(),
            None => has("server") && has("config"),
        };
        // Such as an ExternalSecret, which has the label but not yet the data.
        let is_another_kind = text_in(&it.json, "kind")
            .is_some_and(|kind| spelling::nearest(kind, ["Secret"]).is_none());
        (is_meant && !is_another_kind).then_some(it)
    }

    pub(super) fn name(&self) -> Option<&str> {
        text_in(self.json.get("metadata")?, "name")
    }

    pub(super) fn label(&self) -> Option<&str> {
        self.json.pointer(TYPE_LABEL)?.as_str()
    }

    fn parts(&self) -> impl Iterator<Item = &Value> {
        (["stringData", "data"].into_iter()).filter_map(|part| self.json.get(part))
    }

    /// Equal for two Secrets that one Argo CD takes for the same cluster.
    pub(super) fn cluster_id(&self) -> Option<[Option<String>; 3]> {
        let server = self.field("server")?.trim_end_matches('/').to_owned();
        let namespace = text_in(self.json.get("metadata")?, "namespace").map(str::to_owned);
        Some([namespace, self.field("project"), Some(server)])
    }

    pub(super) fn check_types(&self) -> Result<()> {
        if text_in(&self.json, "kind").is_some_and(|kind| kind != "Secret") {
            let message = "the API server refuses the Secret: its kind is misspelt";
            return Err(Error::unusable(message, "write `kind: Secret`"));
        }
        if let Some(mismatch) = SECRET.mismatch(self.node) {
            let message = format!("the API server refuses the Secret: {mismatch}");
            return Err(Error::unusable(message, mismatch.hint()));
        }
        let mut data = (self.json.get("data").and_then(Value::as_object).into_iter()).flatten();
        let is_damaged = |text: &str| decode_bytes(text).is_none() && !is_a_placeholder(text);
        match data.find(|(_, value)| value.as_str().is_some_and(is_damaged)) {
            None => Ok(()),
            Some((key, _)) => Err(Error::unusable(
                format!("the API server refuses the Secret: data.{key} is not base64"),
                "encode it, or move it to stringData",
            )),
        }
    }

    /// Byte for byte: Argo CD trims nothing, and knows no byte-order mark.
    pub(super) fn field(&self, key: &str) -> Option<String> {
        let under = |part| text_in(self.json.get(part)?, key);
        under("stringData").map(str::to_owned).or_else(|| {
            let data = under("data")?;
            let bytes = decode_bytes(data).unwrap_or_else(|| data.into());
            Some(String::from_utf8_lossy(&bytes).into_owned())
        })
    }

    /// With each key spelt as Argo CD's manual does. `None` if all of it is a placeholder.
    pub(super) fn config(&self) -> Result<Option<Value>> {
        let text = self.field("config").unwrap_or("{}".to_owned());
        let unreadable = |why, hint| {
            Error::unusable(
                format!("Argo CD cannot read the Secret's config: {why}"),
                hint,
            )
        };
        if ["<", "$", "{{"].iter().any(|start| text.starts_with(start)) {
            return Ok(None);
        }
        let config = parse_json(text.as_bytes()).map_err(|why| {
            let hint = "write it as JSON, with no comment, trailing comma or byte-order mark";
            unreadable(why, hint)
        })?;
        let config = CONFIG.respell(config);
        // A placeholder in quotes is still a string once it is filled in, but may then be base64.
        let mut filled = config.clone();
        for key in PEM_KEYS {
            if let Some(value) = filled.pointer_mut(&format!("/tlsClientConfig/{key}"))
                && value.as_str().is_some_and(is_a_placeholder)
            {
                *value = Value::Null;
            }
        }
        if let Some(mismatch) = CONFIG.mismatch(&filled) {
            return Err(unreadable(mismatch.to_string(), mismatch.hint()));
        }
        Ok(Some(config))
    }

    pub(super) fn stray_keys(&self) -> Vec<Finding> {
        let config = self.config().ok().flatten().unwrap_or_default();
        let outer = self.parts().flat_map(|part| KEYS.stray_keys(part));
        let outer = SECRET.stray_keys(&self.json).into_iter().chain(outer);
        let outer = outer.map(|key| stray_key("Argo CD", "the Secret", &key));
        // A kubeconfig's name for it.
        let token = config.get("token").map(|_| StrayKey {
            path: "token".to_owned(),
            meant: "bearerToken".to_owned(),
        });
        let inner = CONFIG.stray_keys(&config).into_iter().chain(token);
        let inner = inner.map(|key| stray_key("Argo CD", "the Secret's config", &key));
        outer.chain(inner).collect()
    }
}

/// For a template engine or a secrets plugin to fill in.
pub(super) fn is_a_placeholder(text: &str) -> bool {
    text.contains(['<', '{', '$'])
}
