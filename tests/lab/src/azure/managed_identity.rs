//! Stand-ins for each kind of managed identity endpoint.

use std::ops::Deref;
use std::path::Path;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::json;

use super::{
    AKS_SERVER, OTHER_SERVER, SYSTEM_IDENTITY, TENANT, USER_IDENTITY, USER_IDENTITY_RESOURCE,
};
use crate::pki::Ca;
use crate::server::{Request, Response, Server};

const SECRET: &str = "marker-identity-header";

type Variables = Vec<(&'static str, String)>;

pub struct ManagedIdentity(Server);

impl Deref for ManagedIdentity {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.0
    }
}

impl ManagedIdentity {
    pub(crate) fn start() -> Self {
        Self(Server::http(answer))
    }

    pub fn app_service(&self) -> Variables {
        vec![
            ("IDENTITY_ENDPOINT", format!("{}/app-service", self.url)),
            ("IDENTITY_HEADER", SECRET.into()),
        ]
    }

    /// The same variables as App Service's, for an endpoint that also wants `Metadata: true`.
    pub fn automation(&self) -> Variables {
        vec![
            ("IDENTITY_ENDPOINT", format!("{}/automation", self.url)),
            ("IDENTITY_HEADER", SECRET.into()),
        ]
    }

    pub fn azure_ml(&self) -> Variables {
        vec![
            ("MSI_ENDPOINT", format!("{}/azure-ml", self.url)),
            ("MSI_SECRET", SECRET.into()),
            ("DEFAULT_IDENTITY_CLIENT_ID", SYSTEM_IDENTITY.into()),
        ]
    }

    pub fn cloud_shell(&self) -> Variables {
        vec![("MSI_ENDPOINT", format!("{}/cloud-shell", self.url))]
    }

    /// An Arc agent that names `key_file` in its challenge, and wants `marker-arc-key` back.
    pub fn arc(&self, key_file: &Path) -> Variables {
        let endpoint = format!(
            "{}/arc/{}",
            self.url,
            hex::encode(key_file.to_str().unwrap())
        );
        vec![
            ("IDENTITY_ENDPOINT", endpoint),
            ("IMDS_ENDPOINT", self.url.clone()),
        ]
    }

    /// A Service Fabric endpoint, whose certificate no CA of the lab's has signed.
    pub fn service_fabric() -> (Server, Variables) {
        let leaf = Ca::new("fabric CA").issue("fabric");
        let server = Server::https_as(&leaf, answer);
        let variables = vec![
            ("IDENTITY_ENDPOINT", format!("{}/fabric", server.url)),
            ("IDENTITY_HEADER", SECRET.into()),
            (
                "IDENTITY_SERVER_THUMBPRINT",
                hex::encode_upper(digest(&SHA1_FOR_LEGACY_USE_ONLY, &leaf.der())),
            ),
        ];
        (server, variables)
    }
}

fn answer(request: &Request) -> Response {
    let refuse = |status, why: &str| {
        Response::json(
            status,
            json!({"error": "invalid_request", "error_description": why}),
        )
    };
    let metadata = ("metadata", "true");
    let kind = request.path.split('/').nth(1).unwrap_or_default();
    let (method, version, (header, expected), selectors): (_, _, _, &[&str]) = match kind {
        "metadata" if request.path == "/metadata/identity/oauth2/token" => (
            "GET",
            Some("2018-02-01"),
            metadata,
            &["client_id", "msi_res_id"],
        ),
        "app-service" => (
            "GET",
            Some("2019-08-01"),
            ("x-identity-header", SECRET),
            &["client_id", "mi_res_id"],
        ),
        "automation" if request.header("metadata") != Some("true") => {
            return refuse(400, "no Metadata header");
        }
        "automation" => (
            "GET",
            Some("2019-08-01"),
            ("x-identity-header", SECRET),
            &["client_id"],
        ),
        "azure-ml" => ("GET", Some("2017-09-01"), ("secret", SECRET), &["clientid"]),
        "cloud-shell" => ("POST", None, metadata, &[]),
        "arc" => ("GET", Some("2020-06-01"), metadata, &[]),
        "fabric" => ("GET", Some("2019-07-01-preview"), ("secret", SECRET), &[]),
        _ => return refuse(404, "no such endpoint"),
    };
    if request.method != method || request.param("api-version").as_deref() != version {
        return refuse(400, "wrong method or API version");
    }
    if request.header(header) != Some(expected) {
        return refuse(
            401,
            &format!("wrong {header} header: {:?}", request.header(header)),
        );
    }
    if let Some(key_file) = request.path.strip_prefix("/arc/")
        && request.header("authorization") != Some("Basic marker-arc-key")
    {
        let key_file = String::from_utf8(hex::decode(key_file).unwrap()).unwrap();
        return refuse(401, "no key").with("www-authenticate", &format!("Basic realm={key_file}"));
    }

    let Some(resource) = request.param("resource").or(request.field("resource")) else {
        return refuse(400, "no resource");
    };
    if ![AKS_SERVER, OTHER_SERVER].contains(&resource.as_str())
        && !resource.starts_with("https://127.0.0.1:")
    {
        return refuse(
            400,
            "AADSTS500011: The resource principal was not found in the tenant.",
        );
    }
    // As in Azure, a selector that this kind does not know is ignored, and so gives another identity.
    let identity = match selectors
        .iter()
        .find_map(|name| request.param(name))
        .as_deref()
    {
        None if kind == "azure-ml" => return refuse(400, "no clientid"),
        None | Some(SYSTEM_IDENTITY) => SYSTEM_IDENTITY,
        Some(USER_IDENTITY | USER_IDENTITY_RESOURCE) => USER_IDENTITY,
        Some(_) => return refuse(400, "Identity not found"),
    };
    let end = chrono::DateTime::from_timestamp(crate::now() + 86_400, 0).unwrap();
    Response::json(
        200,
        json!({
            "access_token": super::access_token(identity, TENANT, &resource, 86_400),
            "token_type": "Bearer",
            "resource": resource,
            "expires_on": match kind {
                "azure-ml" => end.format("%m/%d/%Y %H:%M:%S").to_string().into(),
                "fabric" => end.timestamp().into(),
                _ => serde_json::Value::from(end.timestamp().to_string()),
            },
        }),
    )
}
