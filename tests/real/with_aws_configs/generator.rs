//! Makes AWS files, variables and flags from a seed, with the slips that people make in them.
//!
//! Every key belongs to a different user, so a tool that reads another line signs as someone else.

use fastrand::Rng;
use kubecred_lab::aws;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Original {
    Cli,
    GoSdk,
}

#[derive(Debug, Default)]
pub(super) struct Case {
    pub(super) files: Vec<File>,
    pub(super) variables: Vec<(&'static str, String)>,
    pub(super) in_a_container: bool,
    pub(super) flags: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub(super) struct File {
    pub(super) path: &'static str,
    text: String,
    saved_as: SavedAs,
}

#[derive(Clone, Copy, Debug)]
enum SavedAs {
    Utf8,
    Crlf,
    Cr,
    Utf8WithBom,
    Utf16WithBom,
    Utf16,
    Latin1,
}

impl File {
    pub(super) fn bytes(&self) -> Vec<u8> {
        let text = &self.text;
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        match self.saved_as {
            SavedAs::Utf8 => text.clone().into(),
            SavedAs::Crlf => text.replace('\n', "\r\n").into(),
            SavedAs::Cr => text.replace('\n', "\r").into(),
            SavedAs::Utf8WithBom => format!("\u{FEFF}{text}").into(),
            SavedAs::Utf16WithBom => utf16(&format!("\u{FEFF}{text}")),
            SavedAs::Utf16 => utf16(text),
            SavedAs::Latin1 => [b"# caf\xe9\n", text.as_bytes()].concat(),
        }
    }
}

const PROFILES: [&str; 3] = ["default", "p", "q"];

/// `@` is the header as it should be, and `%` the profile's name.
#[rustfmt::skip]
const HEADER_SLIPS: &[&str] = &[
    "[ @ ]", "[@ ]", "[ @]", "  [@]", "\t[@]", "\u{A0}[@]", "[@] ; see [prod]", "[@] # note",
    "[@]#note", "[@] old", "[@ #old]", "[@;old]", "[@", "@]", "[@]]", "#[@]", "[%]", "[profile %]",
    "[profile  %]", "[profile\t%]", "[profile\u{A0}%]", "[profile \"%\"]", "[profile '%']",
    "[\"%\"]", "[Profile %]", "[profiles %]", "[profile % old]", "[DEFAULT]", "[Default]",
];

/// `@` is the key, and `%` the value.
#[rustfmt::skip]
const LINE_SLIPS: &[&str] = &[
    "  @ = %", " @ = %", "\t@ = %", "\u{A0}@ = %", "@=%", "@: %", "@ = %  ", "@ = % # note",
    "@ = %\t; a = b", "@ = %#note", "  @ = % # note", "@ = \"%\"", "@ = '%' # note",
    "  @ = \"%\" # note", "# @ = %", "  ; @ = %", "@ =", "@ = # note", "@ =\n  %", "@ %",
    "@ = %\n@ = %", "@ = %\n  stray words", "@ = %\nstray words", "@ = %\n\n  # note",
    "s3 =\n  max_queue_size = 9\n@ = %", "output =\n  @ = %", "output = # note\n  @ = %",
    "output = \"\"\n  @ = %", "export @=%", "",
];

/// `keys` signs as a user who is named after its arguments.
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "keys", "keys a", "keys 'a b'", "keys \"a b\" c", "keys a\\ b", "keys ~/a.json", "keys ~",
    "keys '~/a.json'", "keys --file=~/a.json", "keys ~nobody/a", "~/bin/keys a", "keys $HOME",
    "keys \"\\$a\"", "keys *.pem", "keys tok?n", "keys [t]oken", "keys {a,b}", "keys a#b",
    "keys a | cat", "keys a; true", "keys a 2>/dev/null", "A=b keys", "exec keys a", "keys ''",
    "keys a\u{A0}b", "sh -c 'keys ~/a'",
];

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "other", "./other", "~/other", "$HOME/other", "${HOME}/other", "${NONE:-other}", "$NONE/other",
    "other ", "other\r", "\"other\"", "", "missing", "/dev/null", ".aws",
];

const ALIASES: &[&str] = &[
    "[command eks]\nget-token = get-token --role-arn ROLE",
    "[command  eks]\nGet-Token = get-token --role-arn ROLE",
    "[toplevel]\neks = eks --role-arn ROLE",
    "[toplevel]\nwhoami = sts get-caller-identity",
    "[command eks]\ntoken = get-token --role-arn ROLE",
];

pub(super) fn generate(original: Original, seed: u64) -> Case {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        original,
        users: 0,
    };
    generator.case()
}

struct Generator {
    rng: Rng,
    original: Original,
    users: u32,
}

impl Generator {
    fn case(&mut self) -> Case {
        let mut case = Case::default();
        case.files.push(self.file(".aws/config", true));
        if self.chance(70) {
            case.files.push(self.file(".aws/credentials", false));
        }
        if self.chance(20) {
            let is_config = self.chance(50);
            case.files.push(self.file("other", is_config));
            let variable = if is_config {
                "AWS_CONFIG_FILE"
            } else {
                "AWS_SHARED_CREDENTIALS_FILE"
            };
            case.variables.push((variable, self.pick(PATHS).into()));
        }
        self.add_variables(&mut case);
        if self.chance(25) {
            case.flags.push(("--profile", self.profile_name()));
        }
        if self.original == Original::Cli {
            if self.chance(10) {
                case.flags.push(("--role-arn", self.role()));
            }
            if self.chance(4) {
                case.files.push(File {
                    path: ".aws/cli/alias",
                    text: self.pick(ALIASES).replace("ROLE", &self.role()),
                    saved_as: SavedAs::Utf8,
                });
            }
        }
        case
    }

    fn add_variables(&mut self, case: &mut Case) {
        for (variable, percent) in [("AWS_PROFILE", 30), ("AWS_DEFAULT_PROFILE", 12)] {
            if self.chance(percent) {
                case.variables.push((variable, self.profile_name()));
            }
        }
        if self.chance(15) {
            let names = self.pick(&[
                ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
                ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
                ["AWS_ACCESS_KEY", "AWS_SECRET_KEY"],
                ["AWS_ACCESS_KEY_ID", "AWS_SECRET_KEY"],
                ["AWS_ACCESS_KEY_ID", "AWS_SECRET"],
            ]);
            let user = self.user();
            case.variables
                .extend(names.into_iter().zip([user.key_id, user.secret]));
        }
        if self.chance(8) {
            let file = self.pick(&["token", "token", "", "~/token"]);
            case.variables.extend([
                ("AWS_WEB_IDENTITY_TOKEN_FILE", file.into()),
                ("AWS_ROLE_ARN", aws::role_arn("pod")),
            ]);
        }
        case.in_a_container = self.chance(15);
    }

    fn file(&mut self, path: &'static str, is_config: bool) -> File {
        let mut names: Vec<_> = PROFILES.into_iter().filter(|_| self.chance(85)).collect();
        self.rng.shuffle(&mut names);
        let mut text = String::new();
        for name in &names {
            text += &self.section(name, is_config, 12);
        }
        // An older copy of a profile, under a header that was changed to retire it.
        if self.chance(30) {
            let name = self.pick(&PROFILES);
            text += &self.section(name, is_config, 90);
        }
        if is_config {
            let url = aws::SSO_START_URL;
            text =
                format!("{text}[sso-session corp]\nsso_start_url = {url}\nsso_region = eu-west-1");
        }
        let saved_as = if self.chance(10) {
            use SavedAs::{Cr, Crlf, Latin1, Utf8WithBom, Utf16, Utf16WithBom};
            self.pick(&[Crlf, Crlf, Cr, Utf8WithBom, Utf16WithBom, Utf16, Latin1])
        } else {
            SavedAs::Utf8
        };
        File {
            path,
            text,
            saved_as,
        }
    }

    fn section(&mut self, name: &str, is_config: bool, header_slips: u8) -> String {
        let header = if is_config && name != "default" {
            &format!("profile {name}")
        } else {
            name
        };
        let form = self.slip(header_slips, HEADER_SLIPS, "[@]");
        let mut text = form.replace('@', header).replace('%', name) + "\n";
        let mut settings = if is_config || self.chance(25) {
            self.source()
        } else {
            self.keys()
        };
        if self.chance(15) {
            settings.extend(self.source());
        }
        let mut seen = std::collections::HashSet::new();
        settings.retain(|(key, _)| seen.insert(*key));
        let indent = if self.chance(6) { "  " } else { "" };
        for (key, value) in settings {
            let key = if self.chance(3) {
                &key.to_uppercase()
            } else {
                key
            };
            let line = self.slip(7, LINE_SLIPS, "@ = %");
            text.extend([indent, &line.replace('@', key).replace('%', &value), "\n"]);
        }
        text
    }

    fn source(&mut self) -> Vec<(&'static str, String)> {
        match self.rng.u8(..20) {
            0..4 => self.keys(),
            4..9 => vec![
                ("role_arn", self.role()),
                ("source_profile", self.pick(&PROFILES).into()),
                ("role_session_name", self.user().lineage + "-session"),
            ],
            9 => {
                let sources = ["Environment", "EcsContainer", "Ec2InstanceMetadata"];
                let source = self.pick(&sources).into();
                vec![("role_arn", self.role()), ("credential_source", source)]
            }
            10 => vec![("role_arn", self.role())],
            11..15 => vec![("credential_process", self.pick(COMMANDS).into())],
            15 | 16 => vec![
                ("sso_session", "corp".into()),
                ("sso_account_id", aws::ACCOUNT.into()),
                ("sso_role_name", self.pick(&["Admin", "Viewer"]).into()),
            ],
            17 => vec![
                ("role_arn", aws::role_arn("pod")),
                ("web_identity_token_file", "token".into()),
            ],
            // The SDK in the pinned rclone is older than `aws login`.
            18 if self.original == Original::Cli => vec![("login_session", aws::user("fay").arn)],
            _ => vec![("region", "eu-west-1".into())],
        }
    }

    fn keys(&mut self) -> Vec<(&'static str, String)> {
        let user = self.user();
        vec![
            ("aws_access_key_id", user.key_id),
            ("aws_secret_access_key", user.secret),
        ]
    }

    fn user(&mut self) -> aws::Principal {
        self.users += 1;
        aws::user(&format!("user{}x", self.users))
    }

    fn role(&mut self) -> String {
        aws::role_arn(self.pick(&["deployer", "auditor", "powerless"]))
    }

    fn profile_name(&mut self) -> String {
        let slips = ["", " ", "% ", " %", "%\r", "profile %", "Default", "nope"];
        let form = self.slip(12, &slips, "%");
        form.replace('%', self.pick(&PROFILES))
    }

    fn slip(&mut self, percent: u8, slips: &[&'static str], right: &'static str) -> &'static str {
        if self.chance(percent) {
            self.pick(slips)
        } else {
            right
        }
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.rng.choice(choices).unwrap()
    }
}
