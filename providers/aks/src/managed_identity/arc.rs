//! Azure Arc's agent, which makes a caller prove that it can read a key file.

use std::path::{Path, PathBuf};

use kubecred_core::http::{Response, header};
use kubecred_core::text::parse_json;
use kubecred_core::{Context, Env, Error, Result, Secret};
use serde_json::Value;

use super::Selector;

const LONGEST_KEY: u64 = 4096;

pub(super) const DEFAULT_ENDPOINT: &str = "http://127.0.0.1:40342/metadata/identity/oauth2/token";

pub(super) fn is_installed(env: &Env) -> bool {
    if cfg!(windows) {
        env.path("ProgramFiles")
            .is_some_and(|it| it.join(r"AzureConnectedMachineAgent\himds.exe").exists())
    } else {
        Path::new("/opt/azcmagent/bin/himds").exists()
    }
}

pub(super) fn key_directory(env: &Env) -> PathBuf {
    if cfg!(windows) {
        let data = env
            .path("ProgramData")
            .unwrap_or(Path::new(r"C:\ProgramData"));
        data.join(r"AzureConnectedMachineAgent\Tokens")
    } else {
        "/var/opt/azcmagent/tokens".into()
    }
}

/// The `Authorization` header that a challenge asks for.
/// Without these checks, the endpoint could make kubecred send it any file.
pub(super) fn answer(cx: &Context, challenge: &Response, directory: &Path) -> Result<Secret> {
    let header = challenge
        .headers()
        .get(header::WWW_AUTHENTICATE)
        .and_then(|it| it.to_str().ok());
    let path = Path::new(
        header
            .and_then(|it| it.strip_prefix("Basic realm="))
            .unwrap_or_default(),
    );
    if path.parent() != Some(directory) || path.extension().is_none_or(|it| it != "key") {
        return Err(Error::unusable(
            format!(
                "the Arc endpoint asks for {:?}, which is not a .key file in {}",
                path.display().to_string(),
                directory.display()
            ),
            "check that IDENTITY_ENDPOINT leads to the Azure Connected Machine agent",
        ));
    }
    if path.metadata().is_ok_and(|file| file.len() > LONGEST_KEY) {
        let message = format!(
            "the Arc key {} is over the limit of {LONGEST_KEY} bytes",
            path.display()
        );
        return Err(Error::unusable(
            message,
            "restart the Azure Connected Machine agent",
        ));
    }
    let key = cx.read_text("the Arc key", path);
    let key = key.map_err(|error| error.with_hint("run as root, or join the group himds"))?;
    Ok(format!("Basic {}", key.trim()).into())
}

/// An older agent ignores the selector and answers as the machine's own identity. A newer one
/// repeats the selector in its reply.
pub(super) fn check_identity(reply: &Response, selector: &Selector) -> Result<()> {
    let (fields, wanted): (&[&str], _) = match selector {
        Selector::SystemAssigned => return Ok(()),
        Selector::ClientId(id) => (&["client_id"], id),
        Selector::ResourceId(id) => (&["msi_res_id", "mi_res_id"], id),
    };
    let json: Value = parse_json(reply.body()).unwrap_or_default();
    let confirmed = fields.iter().find_map(|field| json.get(field)?.as_str());
    if confirmed.is_some_and(|id| id.eq_ignore_ascii_case(wanted)) {
        return Ok(());
    }
    Err(Error::unusable(
        format!("the Arc agent did not confirm that its token is for the identity {wanted}"),
        "upgrade the Azure Connected Machine agent, or leave out --client-id, AZURE_CLIENT_ID and \
         --identity-resource-id to use the machine's own identity",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_small_key_file_in_the_agents_folder_is_sent() {
        let scratch = tempfile::tempdir().unwrap();
        let directory = scratch.path().join("tokens");
        std::fs::create_dir_all(directory.join("sub")).unwrap();
        let sent = |name: &str, length| {
            let path = directory.join(name);
            std::fs::write(&path, "k".repeat(length)).unwrap();
            let challenge = http::Response::builder().header(
                "www-authenticate",
                format!("Basic realm={}", path.display()),
            );
            let env = Env::default();
            let header = answer(
                &Context::new(&env),
                &challenge.body(Vec::new()).unwrap(),
                &directory,
            );
            header.ok().map(|header| header.expose().to_owned())
        };
        assert_eq!(sent("a.key", 3).as_deref(), Some("Basic kkk"));
        assert!(sent("a.key", 4096).is_some());
        assert_eq!(
            [
                sent("a.key", 4097),
                sent("a.txt", 3),
                sent("../a.key", 3),
                sent("sub/a.key", 3)
            ],
            [const { None }; 4]
        );
    }
}
