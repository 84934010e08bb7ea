//! `kubecred discover eks` in a large company, beside the AWS CLI making the same calls in turn.

use std::path::Path;
use std::time::{Duration, Instant};

use kubecred_lab::aws::{self, ACCOUNT, Organization, REGIONS};
use kubecred_lab::server::Fault;
use kubecred_lab::{World, programs};
use serde_json::Value;

const ACCOUNTS: usize = 50;
const CLUSTERS_AN_ACCOUNT: usize = 4;
const LATENCY: Duration = Duration::from_millis(50);
const PORTAL_REQUESTS_A_SECOND: usize = 20;
/// Of each kind of call.
const CLI_SAMPLES: u32 = 5;

struct Company {
    world: World,
    aws: Organization,
    accounts: usize,
    /// The portal's access token.
    token: String,
}

struct Figures {
    seconds: f64,
    peak_mib: f64,
    requests: usize,
    connections: usize,
}

pub fn table(kubecred: &Path) -> String {
    let mut runs: Vec<_> = (0..5)
        .map(|_| Company::new(kubecred, ACCOUNTS).discover())
        .collect();
    runs.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    let usual = &runs[runs.len() / 2];
    let large = Company::new(kubecred, ACCOUNTS * 10).discover();
    let cli = Company::new(kubecred, ACCOUNTS).seconds_of_the_aws_cli();

    let faster = cli / usual.seconds;
    let growth = [
        large.seconds / usual.seconds,
        large.peak_mib / usual.peak_mib,
    ];
    [
        "| `discover eks` | Seconds | Peak MiB | Requests / connections | Measured (target) | Verdict |\n\
         |---|--:|--:|--:|---|---|\n"
            .to_owned(),
        usual.row(
            ACCOUNTS,
            &format!(
                "{:.1} s (8); {:.1} MiB (50); {faster:.0} times faster than the AWS CLI's {cli:.0} s (50)",
                usual.seconds, usual.peak_mib
            ),
            usual.seconds <= 8.0 && usual.peak_mib <= 50.0 && faster >= 50.0,
        ),
        large.row(
            ACCOUNTS * 10,
            &format!("{:.1} times the time and {:.1} times the memory (10)", growth[0], growth[1]),
            growth.iter().all(|it| *it <= 10.0),
        ),
    ]
    .concat()
}

impl Figures {
    fn row(&self, accounts: usize, judged: &str, is_met: bool) -> String {
        let Self {
            seconds,
            peak_mib,
            requests,
            connections,
        } = self;
        let clusters = accounts * CLUSTERS_AN_ACCOUNT;
        let verdict = if is_met { "met" } else { "**missed**" };
        format!(
            "| {accounts} accounts, {clusters} clusters | {seconds:.1} | {peak_mib:.1} | \
             {requests} / {connections} | {judged} | {verdict} |\n"
        )
    }
}

impl Company {
    fn new(kubecred: &Path, accounts: usize) -> Self {
        let (world, aws) = (World::new(kubecred), Organization::start());
        let start_url = aws::SSO_START_URL;
        let session = format!("sso_start_url = {start_url}\nsso_region = eu-west-1");
        world.write(".aws/config", format!("[sso-session corp]\n{session}\n"));
        let file = world.read(&world.aws_sso_login("corp", "dana", 3600));
        let file: Value = serde_json::from_str(&file).unwrap();

        let others = (1..accounts).map(|number| format!("{number:012}"));
        for (number, id) in others.chain([ACCOUNT.to_owned()]).enumerate() {
            (world.sso).set_account(&id, &format!("team {number}"), &["Viewer"]);
            for index in 0..CLUSTERS_AN_ACCOUNT {
                let region = REGIONS[(number + index * 5) % REGIONS.len()];
                aws.add(&id, region, &format!("c{index}"));
            }
        }
        world.sso.set_page_size(100);
        world.sso.allow_a_second(PORTAL_REQUESTS_A_SECOND);
        world.sso.keep_connections();
        world.sso.fail(Fault::Delay(LATENCY));
        aws.set_page_size(100);
        aws.fail(Fault::Delay(LATENCY));
        Self {
            token: file["accessToken"].as_str().unwrap().to_owned(),
            world,
            aws,
            accounts,
        }
    }

    fn discover(&self) -> Figures {
        let Self { world, aws, .. } = self;
        let command = world.kubecred("discover eks --sso-session corp --write -o json");
        let timed =
            command.wrapped_in(programs::find("time"), &["--format=%e %M", "--output=used"]);
        let report = timed.envs(aws.variables()).run().json();
        let clusters = self.accounts * CLUSTERS_AN_ACCOUNT;
        assert_eq!(report["failures"], serde_json::json!([]));
        assert_eq!(
            world.read(".kube/config").matches("- context:").count(),
            clusters
        );

        let used = world.read("used");
        let (seconds, kib) = used.trim().split_once(' ').unwrap();
        Figures {
            seconds: seconds.parse().unwrap(),
            peak_mib: kib.parse::<f64>().unwrap() / 1024.0,
            requests: world.sso.count() + aws.count(),
            connections: world.sso.connections() + aws.connections(),
        }
    }

    /// The mean time of a sample of each call, times how often a search makes that call.
    fn seconds_of_the_aws_cli(&self) -> f64 {
        let Self {
            accounts, token, ..
        } = self;
        self.aws.add(ACCOUNT, "eu-west-1", "sample");
        let in_account = format!("--access-token {token} --account-id {ACCOUNT}");
        let calls = [
            (format!("sso list-accounts --access-token {token}"), 1),
            (format!("sso list-account-roles {in_account}"), *accounts),
            (
                format!("sso get-role-credentials {in_account} --role-name Viewer"),
                *accounts,
            ),
            ("account list-regions".to_owned(), *accounts),
            ("eks list-clusters".to_owned(), accounts * REGIONS.len()),
            (
                "eks describe-cluster --name sample".to_owned(),
                accounts * CLUSTERS_AN_ACCOUNT,
            ),
        ];
        let seconds = |(line, count): (String, usize)| {
            let command = self.world.program("aws", &line).line("--region eu-west-1");
            let command = command.envs(self.aws.variables());
            let command = command.envs(aws::user("alice").variables());
            command.run().ok();
            let started = Instant::now();
            for _ in 0..CLI_SAMPLES {
                assert!(command.to_command().output().unwrap().status.success());
            }
            (started.elapsed() / CLI_SAMPLES).as_secs_f64() * count as f64
        };
        calls.into_iter().map(seconds).sum()
    }
}
