//! Generated AWS set-ups, run through kubecred and through the tool whose rules it follows.
//!
//! The AWS SDK for Go runs inside rclone. `AWS_CASES` sets the number of cases. If `AWS_ANSWERS`
//! names a directory, the originals' answers are kept there, which makes a second run quick.

mod generator;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use generator::{Case, Original, generate};
use kubecred_lab::server::{Response, Server};
use kubecred_lab::{Cmd, Run, World, aws, sha256_hex};
use serde::{Deserialize, Serialize};

use crate::world;

/// A `credential_process` whose user is named after its arguments.
const KEYS: &str = r#"n=$(printf '%s|' $# "$@" | sed "s,$HOME,HOME,g" | cksum | cut -d ' ' -f 1)
printf '{"Version":1,"AccessKeyId":"AKIAP%sX","SecretAccessKey":"marker-secret/of+p%sx"}' $n $n"#;

/// The instance always has a role, so that a tool that overlooks a profile still signs.
fn set_up(case: &Case) -> World {
    let world = world();
    for file in &case.files {
        world.write(file.path, file.bytes());
    }
    world.write("token", aws::web_identity_token("app", 600));
    world.script("keys", KEYS);
    world.aws_sso_login("corp", "dana", 3600);
    world.aws_login("fay", 900);
    (world.aws_metadata).set_instance(aws::session("instance", "node", "i", 3600));
    world
}

/// Runs `command` with the case's variables and flags. Each flag's name starts with `prefix`.
fn run(world: &World, case: &Case, mut command: Cmd, prefix: &str) -> Run {
    if case.in_a_container {
        let task = aws::session("task", "task", "t", 3600);
        command = command.envs(world.aws_metadata.set_container(task));
    }
    for (flag, value) in &case.flags {
        command = command.args([&flag.replace("--", prefix), value]);
    }
    let command = command.env("AWS_REGION", "eu-west-1");
    command.envs(case.variables.clone()).run()
}

/// The chain of identities and the last session's name, without the time in it.
fn describe(signer: &aws::Principal) -> String {
    let arn = signer.arn.trim_end_matches(|c: char| c.is_ascii_digit());
    format!("{} as {arn}", signer.lineage)
}

/// What came of asking a tool.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Answer {
    Signer(String),
    /// It signed, but AWS would refuse the signature.
    DeadToken,
    Failure,
}

impl Answer {
    fn of<E>(signer: Result<aws::Principal, E>) -> Self {
        signer.map_or(Self::DeadToken, |signer| Self::Signer(describe(&signer)))
    }

    fn of_token(run: &Run) -> Self {
        if run.code != Some(0) {
            return Self::Failure;
        }
        Self::of(aws::try_signer_of(
            run.json()["status"]["token"].as_str().unwrap(),
        ))
    }
}

fn ask(original: Original, world: &World, case: &Case) -> Answer {
    if original == Original::Cli {
        let command = world.program("aws", "eks get-token --cluster-name lab --output json");
        return Answer::of_token(&run(world, case, command, "--"));
    }
    let s3 = Server::http(|_| Response::text(200, "<ListAllMyBucketsResult/>"));
    let line = "lsd :s3: --config= --retries 1 --low-level-retries 1 --s3-provider Other \
                --s3-env-auth --s3-endpoint";
    let command = world.program("rclone", line).arg(&s3.url);
    run(world, case, command, "--s3-");
    let requests = s3.requests();
    let signed = requests
        .iter()
        .find(|it| it.header("authorization").is_some());
    signed.map_or(Answer::Failure, |it| Answer::of(aws::caller(it, "s3")))
}

fn ask_once(original: Original, world: &World, case: &Case) -> Answer {
    let Some(directory) = env::var_os("AWS_ANSWERS") else {
        return ask(original, world, case);
    };
    let file = Path::new(&directory).join(sha256_hex(format!("{original:?} {case:?}")));
    if let Ok(json) = fs::read(&file) {
        return serde_json::from_slice(&json).unwrap();
    }
    let answer = ask(original, world, case);
    fs::write(&file, serde_json::to_vec(&answer).unwrap()).unwrap();
    answer
}

/// The words of each error that the manual lists where the original signs. These come from a file.
const REFUSED_LINES: [&str; 8] = [
    "this alias",
    "spaces inside its brackets",
    "UTF-16",
    "byte-order mark",
    "CR alone",
    "needs a shell",
    "aws_secret_access_key is missing",
    "source_profile leads nowhere",
];

/// The same, for errors that come from a variable and so have no line.
const REFUSED_VARIABLES: [&str; 2] = [
    "AWS_DEFAULT_PROFILE names",
    "AWS_ACCESS_KEY_ID is set without",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    SameSigner,
    BothFail,
    /// The files pair a key with the wrong secret, which neither tool can know.
    BothSignADeadToken,
    OnlyKubecredSigns,
    KubecredExits3(&'static str),
    /// Another signer, a dead token, a crash, or a failure that the manual does not list.
    Wrong,
}

impl Verdict {
    fn of(theirs: &Answer, ours: &Answer, run: &Run) -> Self {
        use Answer::{DeadToken, Failure, Signer};
        match (theirs, ours, run.code) {
            (Signer(_), Signer(_), _) if theirs == ours => Self::SameSigner,
            (DeadToken, DeadToken, _) => Self::BothSignADeadToken,
            (DeadToken | Failure, Failure, Some(2..=6)) => Self::BothFail,
            (DeadToken | Failure, Signer(_), _) => Self::OnlyKubecredSigns,
            (Signer(_), Failure, Some(3)) => {
                let has_a_line = run.stderr.contains(", line ");
                let mut causes =
                    (REFUSED_LINES.into_iter().filter(|_| has_a_line)).chain(REFUSED_VARIABLES);
                let message = run.stderr.lines().next().unwrap_or_default();
                let cause = causes.find(|cause| message.contains(cause));
                cause.map_or(Self::Wrong, Self::KubecredExits3)
            }
            _ => Self::Wrong,
        }
    }
}

/// kubecred may refuse up to `refused_percent` of the cases although the original signs.
#[expect(clippy::print_stdout, reason = "the counts are for the manual")]
fn compare(original: Original, short_run: u64, refused_percent: u64) {
    let cases = env::var("AWS_CASES").map_or(short_run, |cases| cases.parse().unwrap());
    let mut counts = BTreeMap::<Verdict, u64>::new();
    for seed in 0..cases {
        let case = generate(original, seed);
        let world = set_up(&case);
        let theirs = ask_once(original, &world, &case);
        let line = match original {
            Original::Cli => "eks get-token --cluster-name lab",
            Original::GoSdk if case.flags.is_empty() && seed % 2 == 0 => "token -i lab",
            Original::GoSdk => "aws --cluster-name lab",
        };
        let run = run(&world, &case, world.kubecred(line), "--");
        let ours = Answer::of_token(&run);
        let verdict = Verdict::of(&theirs, &ours, &run);
        *counts.entry(verdict).or_default() += 1;
        if verdict > Verdict::BothFail {
            let said = run.stderr.lines().next().unwrap_or_default();
            println!("{original:?} {seed}: {verdict:?}: {theirs:?}, {ours:?} {said}\n  {case:?}");
        }
    }
    println!("{original:?}, {cases} cases: {counts:?}");
    assert_eq!(counts.get(&Verdict::Wrong), None);
    let refusals = counts
        .iter()
        .filter(|(it, _)| matches!(it, Verdict::KubecredExits3(_)));
    let refused: u64 = refusals.map(|(_, count)| count).sum();
    assert!(
        refused <= (cases * refused_percent).div_ceil(100),
        "{refused} exit 3"
    );
    // Agreement would mean little if the set-up were broken and both tools failed throughout.
    assert!(counts[&Verdict::SameSigner] > cases / 3);
}

#[test]
#[ignore = "needs the AWS CLI"]
fn kubecred_never_signs_as_someone_other_than_the_cli() {
    compare(Original::Cli, 30, 2);
}

#[test]
#[ignore = "needs rclone"]
fn kubecred_never_signs_as_someone_other_than_the_go_sdk() {
    compare(Original::GoSdk, 100, 11);
}
