//! One test's home directory and stand-ins, and the environment of every process it starts.

use std::ffi::OsString;
use std::fs;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::atomic::Ordering;

use tempfile::TempDir;

use crate::clock::{Clock, Offset};
use crate::pki::LAB_CA;
use crate::{Cmd, aws, azure, google, programs, rancher};

/// The discard port, where nothing listens. Any request that would leave loopback fails there.
const CLOSED_PROXY: &str = "http://127.0.0.1:9";
const CLOSED_PORT: &str = "127.0.0.1:9";

pub struct World {
    pub home: PathBuf,
    pub sts: aws::Sts,
    pub sso: aws::SignIn,
    pub aws_metadata: aws::Metadata,
    pub entra: azure::Entra,
    pub managed_identity: azure::ManagedIdentity,
    pub google: google::Google,
    pub oidc: crate::oidc::Provider,
    pub rancher: rancher::Rancher,
    kubecred: PathBuf,
    offset: Offset,
    _scratch: TempDir,
}

impl World {
    /// `kubecred` is the binary under test.
    pub fn new(kubecred: impl Into<PathBuf>) -> Self {
        // This comes first, because each stand-in takes the clock when it starts.
        let offset = Clock::start();
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().join("home");
        fs::create_dir(&home).unwrap();
        let world = Self {
            home: real_path(&home),
            sts: aws::Sts::start(),
            sso: aws::SignIn::start(),
            aws_metadata: aws::Metadata::start(),
            entra: azure::Entra::start(),
            managed_identity: azure::ManagedIdentity::start(),
            google: google::Google::start(),
            oidc: crate::oidc::Provider::start(),
            rancher: rancher::Rancher::start(),
            kubecred: kubecred.into(),
            offset,
            _scratch: scratch,
        };
        world.write("lab-ca.pem", LAB_CA.pem());
        world
    }

    /// Moves the wall clock forward for the stand-ins, the token verifiers, and every kubecred that
    /// starts from now on. Deadlines, file times and the real programs keep to real time.
    pub fn advance_clock(&self, seconds: u32) {
        self.offset.fetch_add(seconds.into(), Ordering::SeqCst);
    }

    pub fn kubecred(&self, line: &str) -> Cmd {
        self.command(&self.kubecred).line(line)
    }

    /// One of the real programs.
    pub fn program(&self, name: &str, line: &str) -> Cmd {
        self.command(programs::find(name)).line(line)
    }

    /// The one place where a child's environment is made. It starts empty, every default that
    /// leads to a cloud or a metadata address points at the lab, and the proxy is a closed port.
    pub fn command(&self, program: impl Into<PathBuf>) -> Cmd {
        let own = [self.path("bin"), self.kubecred.parent().unwrap().into()];
        let folders = own.into_iter().chain(system_folders());
        let cmd = Cmd {
            program: program.into(),
            args: Vec::new(),
            vars: Default::default(),
            directory: self.home.clone(),
            input: String::new(),
            clock: Clock::of(&self.offset),
        };
        let ca = self.path("lab-ca.pem");
        cmd.env("PATH", std::env::join_paths(folders).unwrap())
            .envs(["HOME", "USERPROFILE"].map(|name| (name, &self.home)))
            .envs(["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"].map(|name| (name, &ca)))
            .envs(
                ["HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"]
                    .map(|name| (name, CLOSED_PROXY)),
            )
            .envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost")))
            .envs([
                ("AWS_ENDPOINT_URL_STS", &self.sts.url),
                ("AWS_ENDPOINT_URL_EKS", &self.sts.url),
                ("AWS_ENDPOINT_URL_ACCOUNT", &self.sts.url),
                ("AWS_ENDPOINT_URL_SSO", &self.sso.url),
                ("AWS_ENDPOINT_URL_SSO_OIDC", &self.sso.url),
                ("AWS_ENDPOINT_URL_SIGNIN", &self.sso.url),
                ("AWS_EC2_METADATA_SERVICE_ENDPOINT", &self.aws_metadata.url),
                ("AZURE_AUTHORITY_HOST", &format!("{}/", self.entra.url)),
                (
                    "AZURE_POD_IDENTITY_AUTHORITY_HOST",
                    &self.managed_identity.url,
                ),
            ])
            .envs(self.google.endpoint_variables())
            // Google's libraries and gcloud each read another of these.
            .envs(
                ["GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"]
                    .map(|name| (name, CLOSED_PORT)),
            )
            .envs([
                ("CLOUDSDK_CORE_CHECK_GCE_METADATA", "false"),
                ("CLOUDSDK_CORE_DISABLE_USAGE_REPORTING", "true"),
                ("CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK", "true"),
            ])
            .env("KUBECRED_CACHE_DIR", self.cache())
            .env("KUBECRED_DATA_DIR", self.data())
            // Otherwise the keyring of whoever runs the tests would be found.
            .env("DBUS_SESSION_BUS_ADDRESS", self.bus_address())
            .env("CHECKPOINT_DISABLE", "1")
            .envs(self.windows_variables())
    }

    /// Windows has no sockets without `SystemRoot`. The profile's folders are where Linux has them,
    /// so that a test's files have the same names on every system.
    fn windows_variables(&self) -> Vec<(&'static str, OsString)> {
        let Some(root) = windows_root() else {
            return Vec::new();
        };
        vec![
            ("SystemRoot", root.into()),
            ("PATHEXT", ".COM;.EXE;.BAT;.CMD".into()),
            ("APPDATA", self.path(".config").into()),
            ("LOCALAPPDATA", self.path(".local").into()),
        ]
    }

    /// `command` on a desktop whose browser only adds the address to the file `tabs`.
    pub fn on_a_desktop(&self, command: Cmd) -> Cmd {
        let command = command.env("DISPLAY", ":0");
        // The opener of Windows is not looked for on `PATH`.
        if cfg!(windows) {
            return self.with_a_browser(command);
        }
        for opener in ["xdg-open", "open"] {
            self.script(opener, r#"echo "$1" >> "$HOME/tabs""#);
        }
        command
    }

    /// `name` may have `/` in it on every system.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.join(name.replace('/', MAIN_SEPARATOR_STR))
    }

    pub fn cache(&self) -> PathBuf {
        self.path(".cache/kubecred")
    }

    pub fn data(&self) -> PathBuf {
        self.path(".local/share/kubecred")
    }

    /// Nothing listens there until a keyring is started.
    pub(crate) fn bus_address(&self) -> String {
        format!("unix:path={}", self.path("keyring/bus").display())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The cache's files whose names end in `ending`.
    pub fn cache_files(&self, ending: &str) -> Vec<PathBuf> {
        let mut files = files_in(&self.cache());
        files.retain(|path| path.to_string_lossy().ends_with(ending));
        files
    }

    pub fn cache_entries(&self) -> Vec<PathBuf> {
        let mut files = self.cache_files(".json");
        files.retain(|path| !path.ends_with("kubecred-last-failure.json"));
        files
    }

    /// All that is in the cache's files, as one text.
    pub fn cache_text(&self) -> String {
        let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        self.cache_files("").into_iter().map(read).collect()
    }
}

/// Without links or short names, and without the `\\?\` that Windows adds.
fn real_path(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap();
    real.to_str().unwrap().trim_start_matches(r"\\?\").into()
}

fn windows_root() -> Option<PathBuf> {
    cfg!(windows).then(|| std::env::var_os("SystemRoot").unwrap().into())
}

fn system_folders() -> Vec<PathBuf> {
    match windows_root() {
        Some(root) => vec![root.join("System32")],
        None => vec!["/usr/bin".into(), "/bin".into()],
    }
}

fn files_in(directory: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(directory).into_iter().flatten();
    files.map(|file| file.unwrap().path()).collect()
}
