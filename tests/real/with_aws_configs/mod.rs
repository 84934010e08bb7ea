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

fn signer_of_token(run: &Run) -> Option<String> {
    let json = (run.code == Some(0)).then(|| run.json())?;
    let signer = aws::try_signer_of(json["status"]["token"].as_str().unwrap());
    signer.ok().as_ref().map(describe)
}

/// Who the original signs as. `None` if it fails, or if AWS would refuse its signature.
fn ask(original: Original, world: &World, case: &Case) -> Option<String> {
    if original == Original::Cli {
        let command = world.program("aws", "eks get-token --cluster-name lab --output json");
        return signer_of_token(&run(world, case, command, "--"));
    }
    let s3 = Server::http(|_| Response::text(200, "<ListAllMyBucketsResult/>"));
    let line = "lsd :s3: --config= --retries 1 --low-level-retries 1 --s3-provider Other \
                --s3-env-auth --s3-endpoint";
    let command = world.program("rclone", line).arg(&s3.url);
    run(world, case, command, "--s3-");
    let signer = aws::caller(s3.requests().first()?, "s3");
    signer.ok().as_ref().map(describe)
}

fn ask_once(original: Original, world: &World, case: &Case) -> Option<String> {
    let Some(directory) = env::var_os("AWS_ANSWERS") else {
        return ask(original, world, case);
    };
    let file = Path::new(&directory).join(sha256_hex(format!("{original:?} {case:?}")));
    let answer = fs::read_to_string(&file).unwrap_or_else(|_| {
        let answer = ask(original, world, case).unwrap_or_default();
        fs::write(&file, &answer).unwrap();
        answer
    });
    Some(answer).filter(|answer| !answer.is_empty())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    SameSigner,
    BothFail,
    OnlyKubecredSigns,
    KubecredExits3,
    /// Another signer, or a dead token or another failure where the original signs.
    Wrong,
}

#[expect(clippy::print_stdout, reason = "the counts are for the manual")]
fn compare(original: Original, short_run: u64) {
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
        let ours = signer_of_token(&run);
        let verdict = match (&theirs, &ours) {
            (Some(_), Some(_)) if theirs == ours => Verdict::SameSigner,
            (None, None) => Verdict::BothFail,
            (None, Some(_)) => Verdict::OnlyKubecredSigns,
            (Some(_), None) if run.code == Some(3) => Verdict::KubecredExits3,
            (Some(_), _) => Verdict::Wrong,
        };
        *counts.entry(verdict).or_default() += 1;
        if verdict > Verdict::BothFail {
            let said = run.stderr.lines().next().unwrap_or_default();
            println!("{original:?} {seed}: {verdict:?}: {theirs:?}, {ours:?} {said}\n  {case:?}");
        }
    }
    println!("{original:?}, {cases} cases: {counts:?}");
    assert_eq!(counts.get(&Verdict::Wrong), None);
    // Agreement would mean little if the set-up were broken and both tools failed throughout.
    assert!(counts[&Verdict::SameSigner] > cases / 3);
}

#[test]
#[ignore = "needs the AWS CLI"]
fn kubecred_never_signs_as_someone_other_than_the_cli() {
    compare(Original::Cli, 30);
}

#[test]
#[ignore = "needs rclone"]
fn kubecred_never_signs_as_someone_other_than_the_go_sdk() {
    compare(Original::GoSdk, 100);
}
