//! The real AWS CLI as the oracle for who signs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_lab::cluster::Cluster;
use kubecred_lab::{Cmd, World, aws};

use crate::{whoami, world};

/// A situation, and who should sign in it. `None` means that both tools must fail.
///
/// In the files, `|` is a line end, `<alice>` her keys, `ROLE/` the start of a role's ARN and
/// `<sso>` an SSO role. A variable `KEYS` stands for a user's keys, `WEB` for a web identity and
/// `TASK` for a container. The instance always has a role, so a tool that wrongly falls back to it
/// is caught.
struct Case {
    flags: &'static str,
    variables: &'static str,
    config: &'static str,
    credentials: &'static str,
    signer: Option<&'static str>,
}

const fn case(
    flags: &'static str,
    variables: &'static str,
    config: &'static str,
    credentials: &'static str,
    signer: Option<&'static str>,
) -> Case {
    Case {
        flags,
        variables,
        config,
        credentials,
        signer,
    }
}

#[rustfmt::skip]
const PROFILES: &[Case] = &[
    case("", "KEYS=alice", "", "[default]|<bob>", Some("alice")),
    case("", "", "[default]|<alice>", "[default]|<bob>", Some("bob")),
    case("", "", "[default]|<alice>", "", Some("alice")),
    case("", "", "", "", Some("instance")),
    case("--profile p", "KEYS=alice", "", "[p]|<bob>", Some("bob")),
    case("", "KEYS=alice AWS_PROFILE=p", "", "[p]|<bob>", Some("alice")),
    case("--profile p", "AWS_PROFILE=q", "", "[p]|<alice>[q]|<bob>", Some("alice")),
    case("--profile p", "KEYS=alice", "[profile p]|output = json", "", Some("instance")),
    case("--profile nope", "", "", "[default]|<bob>", None),
    case("--profile default", "", "", "", None),
    case("", "AWS_PROFILE=nope", "", "[default]|<bob>", None),
    case("", "KEYS=alice AWS_PROFILE=nope", "", "", None),
    case("", "AWS_PROFILE=", "", "[default]|<bob>", None),
    case("", "AWS_DEFAULT_PROFILE=p", "", "[default]|<bob>[p]|<alice>", Some("alice")),
    case("", "AWS_DEFAULT_PROFILE=p AWS_PROFILE=q", "", "[q]|<bob>[p]|<alice>", Some("bob")),
    case("", "AWS_ACCESS_KEY_ID=AKIAALICE", "", "[default]|<bob>", None),
    case("", "AWS_ACCESS_KEY_ID=AKIAALICE SECRET_ACCESS_KEY=x", "", "[default]|<bob>", None),
    case("", "AWS_SECRET_ACCESS_KEY=x AWS_ACCESS_KEY_ID=", "", "[default]|<bob>", Some("bob")),
    case("", "", "[default]|aws_secret_access_key = x", "[default]|aws_access_key_id = AKIABOB", None),
];

#[rustfmt::skip]
const SYNTAX: &[Case] = &[
    case("--profile é!", "", "[profile é!]|<alice>", "", Some("alice")),
    case("--profile a~b", "", "[profile 'a~b']|<alice>", "", Some("alice")),
    case("--profile a~b", "", "", "[a~b]|<alice>", Some("alice")),
    case("--profile p", "", "[p]|<alice>", "", None),
    case("--profile p", "", "", "[profile p]|<alice>", None),
    case("", "", "[default]|<alice>[profile default]|<bob>", "", Some("bob")),
    case("", "", "[profile default]|<bob>[default]|<alice>", "", Some("alice")),
    case("", "", "", "[DEFAULT]|<alice>[default]|region = eu-west-1", Some("alice")),
    case("", "", "", "[default]|<alice>[default]|<bob>", None),
    case("", "", "", "[default]|<alice><bob>", None),
    case("", "", "", "[default] ; note|# note|  AWS_ACCESS_KEY_ID: AKIABOB|aws_secret_access_key=marker-secret/of+bob", Some("bob")),
    case("", "", "", "[default]|<alice>stray words", None),
    case("", "", "", "[default]|<alice># caf<latin1>", None),
    case("", "AWS_SHARED_CREDENTIALS_FILE=~/.aws/config", "[default]|<alice>", "[default]|<bob>", Some("alice")),
    case("", "D=.aws AWS_SHARED_CREDENTIALS_FILE=$HOME/${D}/config", "[default]|<alice>", "[default]|<bob>", Some("alice")),
    case("", "AWS_SHARED_CREDENTIALS_FILE=", "", "[default]|<bob>", Some("instance")),
    case("", "AWS_CONFIG_FILE=", "[default]|<bob>", "", Some("instance")),
    case("", "AWS_CONTAINER_CREDENTIALS_FULL_URI=", "", "", None),
    case("--role ROLE/deployer", "KEYS=alice AWS_CREDENTIAL_EXPIRATION=2020-01-01T00:00:00Z", "", "", None),
    case("", "BOTO_CONFIG=~/.aws/credentials", "", "[Credentials]|<alice>", Some("alice")),
    case("", "AWS_CREDENTIAL_FILE=~/ec2-keys", "", "", Some("erin")),
];

#[rustfmt::skip]
const ROLES: &[Case] = &[
    case("--role ROLE/deployer", "KEYS=alice", "", "", Some("alice > deployer")),
    case("--role-arn ROLE/forbidden", "KEYS=alice", "", "", None),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = s", "[s]|<alice>", Some("alice > deployer")),
    case("--role ROLE/auditor", "", "[default]|role_arn = ROLE/deployer|source_profile = s", "[s]|<alice>", Some("alice > deployer > auditor")),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = nope", "", None),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = default", "[default]|<alice>", Some("alice > deployer")),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = s|[profile s]|role_arn = ROLE/auditor|source_profile = default", "", None),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = s|[profile s]|role_arn = ROLE/auditor|source_profile = t", "[s]|<alice>[t]|<bob>", Some("alice > deployer")),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = s|[profile s]|role_arn = ROLE/auditor|source_profile = t", "[t]|<bob>", Some("bob > auditor > deployer")),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = s|[profile s]|region = eu-west-1", "", None),
    case("", "", "[default]|role_arn = ROLE/deployer", "[default]|<alice>", None),
    case("", "", "[default]|role_arn = ROLE/guarded|source_profile = s|external_id = tenant-42|role_session_name = me|duration_seconds = 900", "[s]|<alice>", Some("alice > guarded")),
    case("--profile p", "KEYS=alice", "[profile p]|role_arn = ROLE/deployer|credential_source = Environment", "", Some("alice > deployer")),
    case("", "", "[default]|role_arn = ROLE/deployer|credential_source = Ec2InstanceMetadata", "", Some("instance > deployer")),
    case("", "TASK=", "[default]|role_arn = ROLE/deployer|credential_source = EcsContainer", "", Some("task > deployer")),
    case("", "", "[default]|role_arn = ROLE/deployer|credential_source = EcsContainer", "", None),
    case("--profile p", "KEYS=alice", "[profile p]|credential_source = Environment", "", Some("instance")),
    case("", "", "[default]|role_arn = ROLE/deployer|source_profile = s|credential_source = Environment", "[s]|<alice>", None),
];

#[rustfmt::skip]
const SOURCES: &[Case] = &[
    case("", "WEB=", "", "[default]|<alice>", Some("app > pod")),
    case("", "WEB=", "[default]|<sso>", "", Some("app > pod")),
    case("", "WEB=", "[default]|credential_process = keys", "", Some("app > pod")),
    case("", "WEB= KEYS=alice", "", "", Some("alice")),
    case("--profile p", "WEB=", "", "[p]|<alice>", Some("alice")),
    case("", "WEB=", "[default]|role_arn = ROLE/deployer|source_profile = s", "[s]|<alice>", Some("alice > deployer")),
    case("", "", "[default]|role_arn = ROLE/pod|web_identity_token_file = token", "", Some("app > pod")),
    case("", "AWS_WEB_IDENTITY_TOKEN_FILE=token", "", "[default]|<alice>", None),
    case("", "", "[default]|credential_process = keys", "[default]|<alice>", Some("alice")),
    case("", "", "[default]|credential_process = keys|<alice>", "", Some("carol")),
    case("", "", "[default]|credential_process = false|<alice>", "", None),
    case("", "", "[default]|login_session = arn:aws:iam::111122223333:user/fay", "[default]|<alice>", Some("alice")),
    case("", "", "[default]|login_session = arn:aws:iam::111122223333:user/fay|credential_process = keys", "", Some("login fay")),
    case("", "", "[default]|<sso>", "[default]|<alice>", Some("sso dana > Admin")),
    case("", "", "[default]|<sso>sso_region = eu-west-1", "", Some("sso dana > Admin")),
    case("", "", "[default]|<sso>sso_region = us-east-1", "", None),
    case("", "", "[default]|sso_session = corp|sso_region = eu-west-1", "[default]|<alice>", Some("alice")),
    case("", "", "[default]|sso_start_url = https://lab.test/start|credential_process = keys", "", Some("carol")),
    case("", "", "[default]|sso_account_id = 111122223333", "[default]|<alice>", None),
    case("", "TASK=", "", "", Some("task")),
    case("", "TASK=", "", "[default]|<alice>", Some("alice")),
    case("", "AWS_EC2_METADATA_DISABLED=true", "", "", None),
];

const SSO_SESSION: &str =
    "\n[sso-session corp]\nsso_start_url = https://lab.test/start\nsso_region = eu-west-1\n";

fn expand(text: &str) -> Vec<u8> {
    let text = text
        .replace('|', "\n")
        .replace("a~b", "a b")
        .replace("ROLE/", &aws::role_arn(""))
        .replace("<alice>", &aws::user("alice").ini())
        .replace("<bob>", &aws::user("bob").ini())
        .replace(
            "<sso>",
            "sso_session = corp\nsso_account_id = 111122223333\nsso_role_name = Admin\n",
        );
    text.split("<latin1>")
        .map(str::as_bytes)
        .collect::<Vec<_>>()
        .join(&0xE9)
}

impl Case {
    fn set_up(&self) -> World {
        let world = world();
        world.write(
            ".aws/config",
            [expand(self.config), SSO_SESSION.into()].concat(),
        );
        world.write(".aws/credentials", expand(self.credentials));
        world.write("token", aws::web_identity_token("app", 600));
        world.write(
            "ec2-keys",
            format!(
                "AWSAccessKeyId=AKIAERIN\nAWSSecretKey={}\n",
                aws::user("erin").secret
            ),
        );
        world.script(
            "keys",
            &format!("echo '{}'", aws::user("carol").process_output()),
        );
        world.aws_sso_login("corp", "dana", 3600);
        world.aws_login("fay", 900);
        world
            .aws_metadata
            .set_instance(aws::session("instance", "node", "i", 3600));
        world
    }

    /// Who signed, and under which session name, leaving out the time in it.
    fn signer(&self, world: &World, command: Cmd) -> Option<(String, String)> {
        let flags = self
            .flags
            .split_whitespace()
            .map(|flag| String::from_utf8(expand(flag)).unwrap());
        let mut command = command
            .line("--region eu-west-1 eks get-token --cluster-name lab")
            .args(flags);
        for (name, value) in self
            .variables
            .split_whitespace()
            .map(|pair| pair.split_once('=').unwrap())
        {
            command = match name {
                "KEYS" => command.envs(aws::user(value).variables()),
                "TASK" => command.envs(
                    world
                        .aws_metadata
                        .set_container(aws::session("task", "task", "t", 3600)),
                ),
                "WEB" => command
                    .env("AWS_WEB_IDENTITY_TOKEN_FILE", "token")
                    .env("AWS_ROLE_ARN", aws::role_arn("pod")),
                _ => command.env(name, value),
            };
        }
        let run = command.run();
        let signer = (run.code == Some(0)).then(|| aws::signer_of(&run.token()))?;
        Some((
            signer.lineage,
            signer
                .arn
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .to_owned(),
        ))
    }
}

fn compare(cases: &[Case]) {
    for case in cases {
        let world = case.set_up();
        let theirs = case.signer(&world, world.program("aws", ""));
        let ours = case.signer(&world, world.kubecred(""));
        let described = [case.flags, case.variables, case.config, case.credentials];
        assert_eq!(
            theirs.as_ref().map(|(lineage, _)| lineage.as_str()),
            case.signer,
            "the AWS CLI, in {described:?}"
        );
        assert_eq!(ours, theirs, "{described:?}");
    }
}

#[test]
#[ignore = "needs the AWS CLI"]
fn profiles_are_chosen_alike() {
    compare(PROFILES);
}

#[test]
#[ignore = "needs the AWS CLI"]
fn files_are_read_alike() {
    compare(SYNTAX);
}

#[test]
#[ignore = "needs the AWS CLI"]
fn roles_are_assumed_alike() {
    compare(ROLES);
}

#[test]
#[ignore = "needs the AWS CLI"]
fn sources_are_ordered_alike() {
    compare(SOURCES);
}

#[test]
#[ignore = "needs the AWS CLI"]
fn the_cli_can_use_and_refresh_a_file_that_kubecred_refreshed() {
    for (config, signer) in [
        ("[default]|<sso>", "sso dana > Admin"),
        (
            "[default]|login_session = arn:aws:iam::111122223333:user/fay",
            "login fay",
        ),
    ] {
        let case = case("", "", config, "", Some(signer));
        let world = case.set_up();
        let files = [
            world.aws_sso_login("corp", "dana", -5),
            world.aws_login("fay", -5),
        ];
        assert_eq!(case.signer(&world, world.kubecred("")).unwrap().0, signer);

        let refreshes = || {
            world
                .sso
                .requests()
                .iter()
                .filter(|request| request.path.ends_with("/token"))
                .count()
        };
        assert_eq!(refreshes(), 1);
        for file in files {
            let aged = world
                .read(&file)
                .replace(r#""expiresAt":"2"#, r#""expiresAt":"1"#);
            world.write(&file, aged);
        }
        assert_eq!(
            case.signer(&world, world.program("aws", "")).unwrap().0,
            signer
        );
        assert_eq!(refreshes(), 2);
    }
}

#[test]
#[ignore = "needs the AWS CLI, kubectl and an API server"]
fn a_kubeconfig_from_the_cli_works_with_one_word_changed() {
    let (world, cluster) = (world(), Cluster::shared());
    world.write(
        ".aws/credentials",
        format!("[dev]\n{}", aws::user("alice").ini()),
    );
    world
        .sts
        .set_cluster(&cluster.url, &STANDARD.encode(cluster.ca.pem()));
    let update = world.program(
        "aws",
        "eks update-kubeconfig --name lab --region eu-west-1 --profile dev",
    );
    update
        .args(["--role-arn", &aws::role_arn("deployer")])
        .run()
        .ok();

    let written = world.read(".kube/config");
    assert!(written.contains("- --role\n"), "{written}");
    world.write(
        ".kube/config",
        written.replace("command: aws", "command: kubecred"),
    );
    assert!(
        whoami(&world)
            .run()
            .ok()
            .ends_with("assumed-role/deployer/EKSGetTokenAuth")
    );
}
