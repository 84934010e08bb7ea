//! Azure kubelogin's `convert-kubeconfig`, which takes the flags of its `get-token`.
//!
//! kubelogin builds each stanza afresh. This edits the old one, to keep its comments and layout,
//! and drops everything that kubelogin would drop and that can choose an identity.

use kubecred_aks::Mode;
use kubecred_core::{Env, Error, Result};

use super::login_change;
use super::overrides::{MODE_VARIABLE, last_set, overriding_variables};
use super::{argo, kubelogin, native, users};
use crate::kubeconfig::{Authentication, Stanza, User, program};
use crate::platforms::flags::{Flag, Flags};
use crate::platforms::takeover::Replaced;
use crate::platforms::{Conversion, ConvertDialect, Invocation, LoginChange, Plugin};

const HELP: &str = "\
Example: kubecred convert-kubeconfig --login azurecli

Move a kubeconfig's AKS users to kubecred and to a login mode, taking kubelogin's flags

Usage: kubecred convert-kubeconfig [--kubeconfig FILE] [--context NAME] [--azure-config-dir DIR] \
                    [FLAGS]

FLAGS are those of `kubecred get-token --help`. Those that the mode uses go into each stanza. The \
                    default mode is devicecode.
";
const OWN_FLAGS: [&str; 3] = ["--kubeconfig", "--context", "--azure-config-dir"];
/// These steer the run, and are not for the stanza.
const NOT_WRITTEN: [&str; 4] = ["", "--login", "--v", "--logtostderr"];
const NO_OVERRIDES: &str = "--disable-environment-override";
const TERRAFORMS_VARIABLES: &str = "--use-azurerm-env-vars";
/// The variables that stay in a stanza's `env`, beside kubecred's own. None chooses an identity.
const NETWORK_VARIABLES: [&str; 5] = [
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// The flags that kubelogin takes from the old stanza, and those that it writes only if given.
#[rustfmt::skip]
fn flags_of(mode: Mode) -> [&'static [&'static str]; 2] {
    match mode {
        Mode::DeviceCode => [&["--client-id", "--tenant-id", "--environment", "--legacy"], &[]],
        Mode::Interactive => [&["--client-id", "--tenant-id", "--environment", "--pop-enabled", "--pop-claims", "--redirect-url", "--login-hint"], &[]],
        Mode::ServicePrincipal => [
            &["--client-id", "--tenant-id", "--environment", "--legacy", "--pop-enabled", "--pop-claims"],
            &["--client-secret", "--client-certificate", "--client-certificate-password", NO_OVERRIDES],
        ],
        Mode::Password => [&["--client-id", "--tenant-id", "--environment", "--legacy", "--pop-enabled", "--pop-claims"], &["--username", "--password"]],
        Mode::ManagedIdentity => [&[], &["--client-id", "--identity-resource-id"]],
        Mode::AzureCli => [&[], &["--tenant-id", "--subscription"]],
        Mode::Azd => [&[], &["--tenant-id"]],
        Mode::WorkloadIdentity => [&[], &["--client-id", "--tenant-id", "--federated-token-file"]],
        Mode::AzurePipelines => [&["--tenant-id"], &["--azure-pipelines-service-connection-id"]],
    }
}

fn is_inherited(flag: &Flag, mode: Mode) -> bool {
    let [inherited, _] = flags_of(mode);
    let name = flag.name.as_str();
    let is_general = !login_change::depends_on_the_mode(name)
        && ![NO_OVERRIDES, TERRAFORMS_VARIABLES].contains(&name);
    is_general || inherited.contains(&name) || login_change::is_a_needed_cloud(flag, mode)
}

/// Whether a switch is given, and not as `--switch=false`.
fn is_on(flags: &Flags, name: &str) -> bool {
    let is_false =
        |value: &str| ["false", "f", "0", "no", "n", "off"].contains(&&*value.to_lowercase());
    flags.get(name).is_some() && !flags.value_of(name).is_some_and(is_false)
}

struct ConvertKubeconfig {
    mode: Mode,
    /// The given flags that go into each stanza. An empty one only removes the old value.
    flags: Flags,
    azure_config_dir: Option<String>,
    /// Where the stanzas depart from the command line.
    notes: Vec<String>,
}

pub(crate) fn translate(env: &Env, args: &[String]) -> Result<Invocation> {
    let given = Flags::split(&(kubelogin::COMMAND.definition)(), args);
    let mut flags = given.clone();
    let lacks_a_value = |flag: &&Flag| {
        let value = flag.value.as_deref().unwrap_or_default();
        // An empty variable that is not quoted makes the next flag the value.
        OWN_FLAGS.contains(&value) || OWN_FLAGS.contains(&flag.name.as_str()) && value.is_empty()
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
    let value_of = |name| given.value_of(name).map(str::to_owned);
    let dialect = ConvertKubeconfig::new(env, flags, value_of("--azure-config-dir"))?;
    Ok(Invocation::Convert(Conversion {
        kubeconfig: value_of("--kubeconfig").map(Into::into),
        contexts: Vec::from_iter(value_of("--context")),
        login: None,
        dialect: Some(Box::new(dialect)),
    }))
}

impl ConvertKubeconfig {
    fn new(env: &Env, mut flags: Flags, azure_config_dir: Option<String>) -> Result<Self> {
        let no_variables = Env::default();
        let env = if is_on(&flags, NO_OVERRIDES) {
            &no_variables
        } else {
            env
        };
        let mut notes = Vec::new();
        let mut pick = |flag: &str, given: &str, variables: &[&'static str]| {
            let other = last_set(env, variables)?.filter(|(_, value)| *value != given);
            notes.extend(other.map(|(name, _)| {
                format!("has its {flag} from {name}, which overrides the flag as in kubelogin")
            }));
            Ok::<_, Error>(other.map(|(_, value)| value.to_owned()))
        };
        let mode = flags.value_of("--login").unwrap_or(Mode::DeviceCode.name());
        let mode: Mode = (pick("--login", mode, &[MODE_VARIABLE])?
            .as_deref()
            .unwrap_or(mode))
        .parse()?;
        let uses_terraforms = is_on(&flags, TERRAFORMS_VARIABLES);

        // In kubelogin, `--legacy=false` leaves an old `--legacy` in place, and
        // `--disable-environment-override=false` writes the switch all the same.
        let is_legacy = is_on(&flags, "--legacy");
        flags.retain(|flag| {
            !NOT_WRITTEN.contains(&flag.name.as_str()) && (is_legacy || flag.name != "--legacy")
        });
        for flag in flags.iter_mut().filter(|flag| flag.name == NO_OVERRIDES) {
            (flag.value, flag.words) = (None, vec![NO_OVERRIDES.to_owned()]);
        }

        let [_, if_given] = flags_of(mode);
        let has_a_client = flags.get("--client-id").is_some();
        let is_written = |flag: &Flag| {
            (is_inherited(flag, mode) || if_given.contains(&flag.name.as_str()))
                && !(has_a_client && flag.name == "--identity-resource-id")
        };
        let ignored: Vec<_> = flags.extract_if(.., |flag| !is_written(flag)).collect();
        for flag in flags.iter_mut() {
            let variables = overriding_variables(&flag.name, mode, uses_terraforms);
            if let Some(value) = pick(
                &flag.name,
                flag.value.as_deref().unwrap_or_default(),
                variables,
            )? {
                *flag = Flag::new(&flag.name, &value);
            }
        }
        let ignored = ignored
            .iter()
            .filter(|it| !login_change::is_the_default(it));
        notes.extend(ignored.map(|flag| {
            format!(
                "did not get {}, which kubelogin leaves out for {mode}",
                flag.name
            )
        }));
        Ok(Self {
            mode,
            flags,
            azure_config_dir: azure_config_dir.filter(|_| mode == Mode::AzureCli),
            notes,
        })
    }

    fn change(&self, plugin: &Plugin) -> Result<LoginChange, String> {
        let (flags, dropped) = self.flags_for(plugin)?;
        let mut stanza = Stanza {
            args: flags.to_args(),
            env: plugin.stanza.env.clone(),
        };
        stanza.env.retain(|(name, _)| {
            name.starts_with("KUBECRED_") || NETWORK_VARIABLES.contains(&&*name.to_uppercase())
        });
        if let Some(directory) = &self.azure_config_dir {
            stanza.set_variable("AZURE_CONFIG_DIR", directory.as_str());
        }
        login_change::check(&stanza)?;

        let lost = (plugin.stanza.expose_env().map(|(name, _)| name))
            .filter(|name| stanza.expose_env().all(|(kept, _)| kept != *name));
        let mut notes = login_change::describe(plugin, self.mode, &dropped, lost);
        notes.extend(self.notes.iter().cloned());
        Ok(LoginChange { stanza, notes })
    }

    /// The new flags, and the old ones that are gone and were not replaced.
    fn flags_for(&self, plugin: &Plugin) -> Result<(Flags, Vec<Flag>), String> {
        let (mode, is_native) = (self.mode, *plugin.command == native::COMMAND);
        let is_given = |name: &str| self.flags.get(name).is_some();
        let stays = |flag: &Flag| match flag.name.as_str() {
            name if is_given(name) => true,
            // It would beat the cloud that is asked for.
            "--authority-host" => !is_given("--environment"),
            // The native command refuses some flags that kubelogin would ignore or override.
            _ => is_inherited(flag, mode) && (!is_native || login_change::carries_over(flag, mode)),
        };
        let mut flags = plugin.flags();
        let dropped = flags.extract_if(.., |flag| !stays(flag)).collect();
        flags.set(Flag::new("--login", mode.name()));
        self.flags.iter().for_each(|given| flags.set(given.clone()));

        // Of a flag that is repeated, `get-token` takes the last value, and kubelogin's conversion
        // the first.
        let counted = flags.clone();
        let is_overruled = |flag: &Flag| {
            counted
                .get(&flag.name)
                .is_some_and(|it| it.value != flag.value)
        };
        let is_old =
            |flag: &&Flag| !is_given(&flag.name) && !NOT_WRITTEN.contains(&flag.name.as_str());
        if let Some(flag) = flags.iter().filter(is_old).find(|it| is_overruled(it)) {
            return Err(format!("it has two values for {}", flag.name));
        }
        flags.retain(|flag| !is_overruled(flag) && flag.value.as_deref() != Some(""));

        // The client id of a person's sign-in has a default, and `kubecred aks` reads variables.
        let required: &[&str] = match mode {
            _ if login_change::needs_a_tenant(mode) => &["--tenant-id"],
            Mode::ServicePrincipal if !is_native => &["--client-id", "--tenant-id"],
            Mode::AzurePipelines if !is_native => &["--tenant-id"],
            _ => &[],
        };
        match required.iter().find(|name| flags.get(name).is_none()) {
            Some(name) => Err(format!("{mode} needs {name}")),
            None => Ok((flags, dropped)),
        }
    }
}

impl ConvertDialect for ConvertKubeconfig {
    fn convert(&self, env: &Env, user: &User) -> Option<Result<(Replaced, LoginChange), String>> {
        let plugin = users::plugin_of(user)
            .filter(|it| *it.command != argo::COMMAND && !user.is_wrapped())?;
        if let Some(Err(why)) = (user.exec.as_ref()).map(|it| users::check_is_kubelogin(env, it)) {
            return Some(Err(why));
        }
        let is_kubecred = |command| program::OWN_NAMES.contains(&&*program::name_of(command));
        let replaced = match user.authentication() {
            Authentication::Exec(exec) if is_kubecred(&exec.command) => Replaced::Nothing,
            Authentication::Exec(_) => Replaced::Tool("kubelogin"),
            Authentication::AuthProvider(_) => Replaced::AuthProvider("azure"),
            Authentication::Shadowed { key } => {
                return Some(Err(format!("its {key} switches its plugin off")));
            }
            _ => return Some(Err("it has both exec and auth-provider".into())),
        };
        Some(self.change(&plugin).map(|change| (replaced, change)))
    }
}
