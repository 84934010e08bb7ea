//! Azure: the lab's tenants and principals, and what AKS demands of their tokens.

mod assertions;
mod az;
mod entra;
mod managed_identity;
mod people;
mod resource_manager;

use ring::digest::{SHA256, digest};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents};
use serde_json::{Value, json};

pub use assertions::{federated_token, fixture};
pub use entra::Entra;
pub use managed_identity::ManagedIdentity;
pub use resource_manager::ResourceManager;

use crate::jwt::{self, Jwt};

pub const AKS_SERVER: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
pub const AKS_CLIENT: &str = "80faf920-1908-4b52-b5ef-a8e7bedfc67a";
/// A resource that the tenants know, but that is not the cluster.
pub const OTHER_SERVER: &str = "api://another-service";
/// The ARM id that proof-of-possession tokens must name.
pub const ARM_ID: &str =
    "/subscriptions/s/resourceGroups/g/providers/Microsoft.Kubernetes/connectedClusters/lab";

pub const TENANT: &str = "aaaaaaaa-0000-4000-8000-00000000000a";
pub const OTHER_TENANT: &str = "aaaaaaaa-0000-4000-8000-00000000000b";
pub const APP: &str = "bbbbbbbb-0000-4000-8000-00000000000a";
pub const OTHER_APP: &str = "bbbbbbbb-0000-4000-8000-00000000000b";
/// A public client that a company has registered for its own people.
pub const OWN_CLIENT: &str = "bbbbbbbb-0000-4000-8000-00000000000c";
pub const SYSTEM_IDENTITY: &str = "cccccccc-0000-4000-8000-00000000000a";
pub const USER_IDENTITY: &str = "cccccccc-0000-4000-8000-00000000000b";
pub const USER_IDENTITY_RESOURCE: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/lab";

/// The client secret of an application, or the password of a person at `lab.test`.
pub fn secret_of(principal: &str) -> String {
    format!("marker-s3~cret+&={principal}")
}

/// The variables of a service principal with a secret.
pub fn app_variables(app: &str) -> [(&'static str, String); 3] {
    [
        ("AZURE_TENANT_ID", TENANT.to_owned()),
        ("AZURE_CLIENT_ID", app.to_owned()),
        ("AZURE_CLIENT_SECRET", secret_of(app)),
    ]
}

/// An access token for `name`, an application's id or a person's sign-in name.
pub fn access_token(name: &str, tenant: &str, audience: &str, seconds: i64) -> String {
    jwt::sign(&access_claims(name, tenant, audience, seconds))
}

fn access_claims(name: &str, tenant: &str, audience: &str, seconds: i64) -> Value {
    json!({
        "aud": audience,
        "iss": format!("https://sts.windows.net/{tenant}/"),
        "tid": tenant,
        if name.contains('@') { "upn" } else { "appid" }: name,
        "iat": crate::now(),
        "exp": crate::now() + seconds,
        "uti": crate::random_word(12),
    })
}

/// The identity that the lab's cluster sees for `token`.
pub fn verify(token: &str) -> Result<String, String> {
    let mut token = Jwt::parse(token).ok_or("not a JWT")?;
    if token.header["typ"] == "pop" {
        token = unwrap_proof_of_possession(&token).ok_or("bad proof of possession")?;
    } else if !token.claims["cnf"].is_null() {
        return Err("a bound token came without its proof".into());
    }
    let claims = &token.claims;
    let faults = [
        (!token.is_ours(), "bad signature"),
        (claims["aud"] != AKS_SERVER, "wrong audience"),
        (claims["tid"] != TENANT, "wrong tenant"),
        (!token.is_current(), "expired"),
    ];
    match faults.into_iter().find(|(found, _)| *found) {
        Some((_, fault)) => Err(fault.into()),
        None => Ok(claims["upn"]
            .as_str()
            .or(claims["appid"].as_str())
            .unwrap()
            .to_owned()),
    }
}

/// The inner token, if the wrapper is recent, for this cluster, and signed by the key it is bound to.
fn unwrap_proof_of_possession(wrapper: &Jwt) -> Option<Jwt> {
    let claims = &wrapper.claims;
    let jwk = &claims["cnf"]["jwk"];
    let (n, e) = (jwk["n"].as_str()?, jwk["e"].as_str()?);
    let kid = jwt::encode(digest(
        &SHA256,
        format!(r#"{{"e":"{e}","kty":"RSA","n":"{n}"}}"#).as_bytes(),
    ));
    let key = RsaPublicKeyComponents {
        n: jwt::decode(n)?,
        e: jwt::decode(e)?,
    };
    key.verify(
        &RSA_PKCS1_2048_8192_SHA256,
        &wrapper.message,
        &wrapper.signature,
    )
    .ok()?;
    let inner = Jwt::parse(claims["at"].as_str()?)?;
    let holds = wrapper.header["alg"] == "RS256"
        && wrapper.header["kid"] == kid
        && jwk["kid"] == kid
        && inner.claims["cnf"]["kid"] == kid
        && claims["u"].as_str()?.eq_ignore_ascii_case(ARM_ID)
        && claims["nonce"].as_str()?.len() == 32
        && (0..900).contains(&(crate::now() - claims["ts"].as_i64()?));
    holds.then_some(inner)
}
