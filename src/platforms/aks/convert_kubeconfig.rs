//! Azure kubelogin's `convert-kubeconfig`, which takes the flags of its `get-token`.

use kubecred_aks::Mode;
use kubecred_core::{Env, Error, Result};

use crate::kubeconfig::User;
use crate::platforms::aks::{argo, kubelogin, login_change, users};
use crate::platforms::flags::{Flag, Flags};
use crate::platforms::takeover::{Replaced, Takeover};
use crate::platforms::{Conversion, ConvertDialect, Invocation, LoginChange};

const HELP: &str = "\
Example: kubecred convert-kubeconfig --login azurecli

Move a kubeconfig's AKS users to kubecred and to a login mode, taking kubelogin's flags

Usage: kubecred convert-kubeconfig [--kubeconfig FILE] [--context NAME] [--azure-config-dir DIR] \
                    [FLAGS]

FLAGS are those of `kubecred get-token --help`, and go into each stanza. The default mode is \
                    devicecode.
";
const OWN_FLAGS: [&str; 3] = ["--kubeconfig", "--context", "--azure-config-dir"];
/// These steer the run, and are not for the stanza.
const NOT_WRITTEN: [&str; 4] = ["", "--login", "--v", "--logtostderr"];

pub(crate) fn translate(_: &Env, args: &[String]) -> Result<Invocation> {
    let given = Flags::split(&(kubelogin::COMMAND.definition)(), args);
    let mut flags = given.clone();
    let lacks_a_value = |flag: &&Flag| {
        OWN_FLAGS.contains(&flag.name.as_str()) && flag.value.as_deref().is_none_or(str::is_empty)
    };
    if let Some(flag) = flags.iter().find(lacks_a_value) {
        return Err(Error::usage(
            format!("{} needs a value", flag.name),
            "give it one, or leave the flag out",
        ));
    }
    flags.retain(|flag| !OWN_FLAGS.contains(&flag.name.as_str()));

    // What goes into a stanza must be something that `get-token` accepts.
    let as_get_token = Flag::new("--server-id", "any")
        .words
        .into_iter()
        .chain(flags.iter().flat_map(|flag| flag.words.clone()));
    if let Invocation::Print(_) =
        (kubelogin::COMMAND.parse)(&Env::default(), &as_get_token.collect::<Vec<_>>())?
    {
        return Ok(Invocation::Print(HELP.to_owned()));
    }
    flags.retain(|flag| !NOT_WRITTEN.contains(&flag.name.as_str()));
    flags.extend(given.get("--azure-config-dir").cloned());
    let mode = given
        .value_of("--login")
        .map_or(Ok(Mode::DeviceCode), str::parse)?;
    Ok(Invocation::Convert(Conversion {
        kubeconfig: given.value_of("--kubeconfig").map(Into::into),
        contexts: Vec::from_iter(given.value_of("--context").map(str::to_owned)),
        login: None,
        dialect: Some(Box::new(ConvertKubeconfig { mode, flags })),
    }))
}

struct ConvertKubeconfig {
    mode: Mode,
    flags: Flags,
}

impl ConvertDialect for ConvertKubeconfig {
    fn convert(&self, user: &User) -> Option<Result<(Replaced, LoginChange), String>> {
        users::plugin_of(user).filter(|it| *it.command != argo::COMMAND)?;
        let takeover = Takeover::of(&Env::default(), user, &[]);
        Some(takeover.and_then(|Takeover { plugin, replaces }| {
            Ok((
                replaces,
                login_change::apply(&plugin, self.mode, &self.flags)?,
            ))
        }))
    }
}
