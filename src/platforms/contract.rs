//! The questions that commands ask of a provider.

use std::path::PathBuf;

use kubecred_core::http::header::HeaderMap;
use kubecred_core::{
    Context, Env, Error, ErrorKind, Provider, Result, Secret, SecretFiles, SignIn,
};

use super::Plugin;
use super::bearer::Bearer;
use super::command_line::CommandWords;
use super::discovery::Discovery;
use super::finding::{Finding, Id};
use super::pod::{Pod, PodStanza};
use super::refusal::{Diagnosis, Origin};
use super::secrets::Secrecy;
use super::takeover::{Replaced, Takeover, TokenReturn, Tool};
use super::terraform::Resources;
use super::token_flags::{TokenFlags, TokenOptions};
use crate::kubeconfig::{Authentication, Cluster, Credential, KubeContext, Stanza, User};

pub(crate) trait Platform: Sync {
    /// Like `eks`.
    fn name(&self) -> &'static str;

    /// Its native command, such as `kubecred eks`, for help, completions and man pages.
    fn command(&self) -> clap::Command;

    /// The native command or dialect that starts with these words, if it prints a token.
    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand>;

    /// The parser of any other command line that is this platform's, such as `rancher login`.
    fn other_command(&self, words: CommandWords) -> Option<Parse>;

    /// Which of its arguments and variables are secret.
    fn secrecy(&self) -> &'static Secrecy;

    /// Flags that take a secret for which no variable can stand in, so an export cannot leave them
    /// out.
    fn required_secret_flags(&self) -> &'static [&'static str] {
        &[]
    }

    /// Converts a static token or an auth-provider that is this platform's, or says why it cannot
    /// convert a user. Other stanzas are recognised by their token command.
    fn claim(
        &self,
        _user: &Authentication,
        _clusters: &[&Cluster],
    ) -> Option<Result<Takeover, String>> {
        None
    }

    /// For a tool whose stanzas have no command word: the stanza that does the same in kubecred, or
    /// why there is none. `None` if `program` is not such a tool of this platform's.
    fn translate_stanza(&self, _program: &str, _stanza: &Stanza) -> Option<Result<Plugin, String>> {
        None
    }

    /// Fails if something outside a stanza makes its tool do what kubecred would not. `cx` has the
    /// stanza's own variables. It is asked for every user, so it should read files through the memo.
    fn check_takeover(&self, _cx: &Context, _plugin: &Plugin) -> Result<()> {
        Ok(())
    }

    /// What a person should know once kubecred has taken a stanza over from its tool.
    fn takeover_notes(&self, _plugin: &Plugin) -> Vec<String> {
        Vec::new()
    }

    /// For an undo, if the tokens that it imports are replaced as they are used.
    fn token_return(&self) -> Option<Box<dyn TokenReturn>> {
        None
    }

    /// The modes that `--login` takes.
    fn login_modes(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether a user is in one of those modes, even if kubecred cannot take it over.
    fn has_login_mode(&self, _user: &User) -> bool {
        false
    }

    /// Moves a stanza to one of those modes. The error says why it cannot have that mode.
    fn change_login(&self, _plugin: &Plugin, _mode: &str) -> Result<LoginChange, String> {
        Err("it has no login modes".into())
    }

    /// Writes into a stanza what it would learn from the cluster's address and CA, which neither
    /// Terraform nor most versions of Argo CD tell a plugin.
    /// `provides_cluster_info` is its `provideClusterInfo`.
    fn replace_cluster_info(
        &self,
        _cx: &Context,
        _plugin: &mut Plugin,
        _server: &str,
        _authority: Option<&str>,
        _provides_cluster_info: bool,
    ) {
    }

    /// The gateway that it puts in front of clusters, if it has one.
    fn proxy(&self) -> Option<&'static dyn Proxy> {
        None
    }

    /// Every sign-in that is stored on this computer, whether or not a context uses it.
    fn stored_sign_ins(&self, _cx: &Context) -> Result<Vec<Box<dyn SignIn>>> {
        Ok(Vec::new())
    }

    /// How `discover` finds its clusters, if it can list them.
    fn discovery(&self) -> Option<Discovery> {
        None
    }

    /// Its files in the data directory, for `keychain enable` to encrypt.
    fn secret_files(&self) -> Option<SecretFiles> {
        None
    }

    /// A secret that it keeps outside the data directory, beyond the usual cached tokens.
    fn left_in_clear(&self) -> Option<LeftInClear> {
        None
    }

    /// What a token says, if it is of this platform's kind.
    fn read_token(&self, token: &Secret) -> Option<Box<dyn Bearer>>;

    /// Why a cluster may have refused a token from one of its stanzas that says nothing of itself.
    fn explain_opaque_token(&self) -> Option<Diagnosis> {
        None
    }

    /// What is wrong with a context's stanza, which doctor is about to run.
    fn check_context(
        &self,
        _cx: &Context,
        _plugin: &Plugin,
        _context: &KubeContext,
    ) -> Vec<Finding> {
        Vec::new()
    }

    /// What is sure to be wrong with a stanza that doctor cannot run. `owner` says where it is.
    fn check_arguments(&self, _plugin: &Plugin, _owner: &str) -> Option<Finding> {
        None
    }

    /// Why a stanza ran, and printed something that a client cannot read.
    fn explain_output(
        &self,
        _cx: &Context,
        _plugin: &Plugin,
        _context: &KubeContext,
    ) -> Option<Finding> {
        None
    }

    /// The finding for a stanza that exited because its identity service refused it.
    fn refusal_id(&self, _plugin: &Plugin) -> Id {
        Id::PluginFailed
    }

    /// For a stanza that failed: a login mode that this computer is ready for, and who that is.
    fn other_login(&self, _cx: &Context, _plugin: &Plugin) -> Option<(&'static str, String)> {
        None
    }

    /// What it knows of its own Terraform provider and resources.
    fn terraform(&self) -> Option<&'static dyn Resources> {
        None
    }
}

/// Something that the keychain does not protect.
#[derive(serde::Serialize)]
pub(crate) struct LeftInClear {
    pub(crate) what: &'static str,
    pub(crate) why: &'static str,
}

/// A gateway in front of API servers, which checks credentials itself.
pub(crate) trait Proxy {
    fn name(&self) -> &'static str;

    /// What an address that does not go through it is called.
    fn bypass(&self) -> &'static str;

    fn serves(&self, server: &str) -> bool;

    /// Whether it accepted the credential, if a reply has its headers.
    fn verdict(&self, headers: &HeaderMap) -> Option<bool>;

    /// Why it refused a credential at this address.
    fn explain_refusal(&self, server: &str, credential: &Credential, origin: &Origin) -> Finding;

    /// Why it would probably refuse a credential that doctor could not send.
    fn predict_refusal(
        &self,
        server: &str,
        credential: &Credential,
        origin: &Origin,
    ) -> Option<Finding>;
}

/// A provider's typed request.
pub(crate) trait Request: Provider {
    /// The same sign-in, or the one that the flags ask for, as a pod can do it.
    fn for_a_pod(&self, cx: &Context, pod: &Pod) -> Result<PodStanza>;

    /// For a request that wants a person: a way to sign in that the variables allow without one.
    fn unattended_alternative(&self, _env: &Env) -> Option<String> {
        None
    }
}

pub(crate) type Parse = fn(&Env, &[String]) -> Result<Invocation>;

/// A command that prints a token: kubecred's own, or a dialect.
pub(crate) struct TokenCommand {
    /// Its words, like `eks get-token`.
    pub(crate) name: &'static str,
    /// For a command whose words another platform has too: the flags that tell it apart. A command
    /// line is this command's only if it has one of them.
    pub(crate) selected_by: &'static [&'static str],
    /// `None` for kubecred's own command.
    pub(crate) tool: Option<Tool>,
    pub(crate) definition: fn() -> clap::Command,
    pub(crate) parse: Parse,
}

impl PartialEq for TokenCommand {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.selected_by == other.selected_by
    }
}

/// What a platform's command line asks for.
pub(crate) enum Invocation {
    Token(TokenCall),
    Own(Box<dyn OwnCommand>),
    Convert(Conversion),
    /// Help, or the version.
    Print(String),
}

/// A call for a token. It looks the same whichever dialect it was written in.
pub(crate) struct TokenCall {
    pub(crate) request: Box<dyn Request>,
    pub(crate) options: TokenOptions,
    /// What the dialect did that a user may not expect, such as letting a variable override a flag.
    pub(crate) hint_prefix: Option<String>,
}

impl TokenCall {
    pub(crate) fn explain(&self, error: Error) -> Error {
        let Some(prefix) = &self.hint_prefix else {
            return error;
        };
        let hint = format!("{prefix}; {}", error.hint());
        error.with_hint(hint)
    }

    /// Adds to the hint of a person's sign-in that could not start, or was refused.
    pub(crate) fn offer_an_alternative(&self, env: &Env, error: Error) -> Error {
        let applies = error.kind().needs_a_sign_in() || error.kind() == ErrorKind::Refused;
        let Some(other) = applies
            .then(|| self.request.unattended_alternative(env))
            .flatten()
        else {
            return error;
        };
        let hint = format!("{}; or {other}", error.hint());
        error.with_hint(hint)
    }
}

/// What `convert`, or a dialect of it, is asked to do.
pub(crate) struct Conversion {
    pub(crate) kubeconfig: Option<PathBuf>,
    /// Only the users of these. Empty means every user.
    pub(crate) contexts: Vec<String>,
    /// The new mode for the users of the platform that has it.
    pub(crate) login: Option<String>,
    pub(crate) dialect: Option<Box<dyn ConvertDialect>>,
}

/// Another tool's rules for converting users, which take the place of kubecred's own.
pub(crate) trait ConvertDialect {
    /// `None` for a user that the tool would not change. The error says why it cannot be changed.
    fn convert(&self, env: &Env, user: &User) -> Option<Result<(Replaced, LoginChange), String>>;
}

/// A stanza in its new login mode.
pub(crate) struct LoginChange {
    pub(crate) stanza: Stanza,
    /// How this changes who signs in, like `no longer uses --client-id ID`.
    pub(crate) notes: Vec<String>,
}

/// A command that only one platform has, such as `rancher list`.
pub(crate) trait OwnCommand {
    fn run(&self, env: &Env, args: &[String]) -> Result<()>;
}

impl Invocation {
    pub(crate) fn token(
        request: impl Request + 'static,
        flags: TokenFlags,
        env: &Env,
    ) -> Result<Self> {
        Ok(Self::Token(TokenCall {
            request: Box::new(request),
            options: flags.resolve(env)?,
            hint_prefix: None,
        }))
    }
}
