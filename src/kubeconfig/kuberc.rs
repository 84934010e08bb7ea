//! Whether kubectl would agree to run a plugin.

use std::path::Path;

use kubecred_core::{Context, Error, Result};

use crate::formats::yaml;
use crate::kubeconfig::program::{look_up, shown};

/// Fails if a kuberc would keep kubectl from running `command`.
pub(crate) fn check_allowed(cx: &Context, command: &str) -> Result<()> {
    let path = match cx.env.path("KUBERC") {
        Some(path) if path.as_os_str() == "off" => return Ok(()),
        path => cx
            .env
            .expand_home(path.unwrap_or(Path::new("~/.kube/kuberc"))),
    };
    let text = cx
        .read_text_if_present("the kuberc", &path)?
        .unwrap_or_default();
    let kuberc = yaml::parse(&text).map_err(|place| {
        Error::unusable(
            format!("{} does not parse at {place}", path.display()),
            "correct it",
        )
    })?;
    let list = kuberc
        .get("credentialPluginAllowlist")
        .map(|list| list.items())
        .unwrap_or_default();
    let mut allowed = list
        .iter()
        .filter_map(|entry| entry.get("command").or(entry.get("name"))?.text());
    let is_ours = |entry: &str| {
        entry == command
            || look_up(cx.env, entry).is_some_and(|it| Some(it) == look_up(cx.env, command))
    };
    let first_step = match kuberc
        .get("credentialPluginPolicy")
        .and_then(|policy| policy.text())
    {
        Some("DenyAll") => "set credentialPluginPolicy to Allowlist, and ",
        Some("Allowlist") if !allowed.any(is_ours) => "",
        _ => return Ok(()),
    };
    let command = shown(command);
    Err(Error::unusable(
        format!(
            "{} would keep kubectl from running {command}",
            path.display()
        ),
        format!(
            "{first_step}add `- command: {command}` to credentialPluginAllowlist (in kubectl \
             1.35, `name` for `command`)"
        ),
    ))
}
