//! Timing commands with hyperfine, and checking that each did what its case claims.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kubecred_lab::{Cmd, World, programs};
use serde_json::Value;

use crate::cases::Case;

/// Commands take turns, so that a slow spell of the machine affects all of them equally.
const ROUNDS: usize = 20;
const SECONDS_A_TURN: f64 = 0.25;
/// For kubectl, where a difference of a few percent must be visible despite the noise.
const SECONDS_A_LONG_TURN: f64 = 1.5;

/// How many requests a command must make to an identity service.
#[derive(Clone, Copy, PartialEq)]
pub enum Upstream {
    /// None, except for kubecred's renewal once a minute when one parent process repeats the call.
    Warm,
    /// This many in every run.
    Each(usize),
}

pub struct Subject {
    pub name: &'static str,
    pub world: Rc<World>,
    pub command: Cmd,
    /// Whether what it printed is right.
    pub is_valid: Rc<dyn Fn(&str) -> bool>,
    pub upstream: Upstream,
    /// Removed before each run.
    pub cache: Option<PathBuf>,
    pub figures: Figures,
}

#[derive(Default)]
pub struct Figures {
    /// In milliseconds, in order.
    times: Vec<f64>,
    /// Includes the warm-up runs.
    pub runs: usize,
    pub requests: usize,
    pub peak_mib: f64,
}

impl Figures {
    pub fn percentile(&self, percent: usize) -> f64 {
        self.times[(self.times.len() - 1) * percent / 100]
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

/// The figures of programs that do nothing.
pub struct Floors {
    pub bin_true: Figures,
    /// Linked as kubecred is, so no build of kubecred can be faster.
    pub empty: Figures,
}

/// Fills in each case's figures, and times `/bin/true` and the program `empty` beside them.
pub fn all(cases: &mut [Case], empty: &Path) -> Floors {
    let world = &cases[0].ours.world;
    let mut floors = [Path::new("/bin/true"), empty].map(|program| Subject {
        name: "a program that does nothing",
        command: world.command(program).as_a_client(),
        world: Rc::clone(world),
        is_valid: Rc::new(str::is_empty),
        upstream: Upstream::Each(0),
        cache: None,
        figures: Figures::default(),
    });
    let of_cases = cases
        .iter_mut()
        .flat_map(|case| [&mut case.ours].into_iter().chain(&mut case.other));
    let mut subjects: Vec<_> = of_cases.chain(&mut floors).collect();
    for subject in &mut subjects {
        subject.check(subject.command.run().ok());
    }
    for round in 1..=ROUNDS {
        eprintln!("round {round} of {ROUNDS}");
        subjects
            .iter_mut()
            .for_each(|subject| subject.take_a_turn());
    }
    subjects.iter_mut().for_each(|subject| subject.finish());
    let [bin_true, empty] = floors.map(|floor| floor.figures);
    Floors { bin_true, empty }
}

impl Subject {
    fn check(&self, output: &str) {
        assert!(
            (self.is_valid)(output),
            "{} {:?} printed something invalid",
            self.name,
            self.command.args
        );
    }

    fn requests_so_far(&self) -> usize {
        let world = &self.world;
        let services = [
            world.sts.count(),
            world.entra.count(),
            world.managed_identity.count(),
            // Each renewal starts with this request.
            world.oidc.requests_to("/openid-configuration").len(),
            world.google.count(),
            world.rancher.count(),
        ];
        services.iter().sum::<usize>() + world.az_token_runs() + world.gcloud_token_runs()
    }

    fn take_a_turn(&mut self) {
        let last = self
            .figures
            .times
            .last()
            .map_or(100.0, |_| self.figures.median());
        let is_kubectl = self.command.program.ends_with("kubectl");
        let seconds = if is_kubectl {
            SECONDS_A_LONG_TURN
        } else {
            SECONDS_A_TURN
        };
        let runs = ((seconds * 1000.0 / last) as usize).clamp(2, 300);
        let warm_up = runs / 10;
        let before = self.requests_so_far();

        let Cmd { program, args, .. } = &self.command;
        let line = quoted(
            [program.as_os_str()]
                .into_iter()
                .chain(args.iter().map(AsRef::as_ref)),
        );
        let mut hyperfine = self.command.clone();
        (hyperfine.program, hyperfine.args) = (programs::find("hyperfine"), Vec::new());
        hyperfine = hyperfine.line(&format!(
            "--shell none --warmup {warm_up} --runs {runs} --export-json times.json"
        ));
        if let Some(cache) = &self.cache {
            hyperfine = hyperfine.arg("--prepare").arg(quoted([
                "rm".as_ref(),
                "-rf".as_ref(),
                cache.as_os_str(),
            ]));
        }
        // hyperfine fails if any run does.
        hyperfine.arg(line).run().ok();

        let report: Value = serde_json::from_str(&self.world.read("times.json")).unwrap();
        let seconds = report["results"][0]["times"].as_array().unwrap();
        self.figures
            .times
            .extend(seconds.iter().map(|it| it.as_f64().unwrap() * 1000.0));
        self.figures.times.sort_by(f64::total_cmp);
        self.figures.runs += warm_up + runs;
        let requests = self.requests_so_far() - before;
        self.figures.requests += requests;
        match self.upstream {
            Upstream::Warm => assert!(
                requests <= 2,
                "{} {:?} is not warm: {requests} requests",
                self.name,
                self.command.args
            ),
            Upstream::Each(each) => assert_eq!(
                requests,
                each * (warm_up + runs),
                "{} {:?}",
                self.name,
                self.command.args
            ),
        }
        self.measure_memory();
    }

    /// One more run, whose output is checked.
    fn measure_memory(&mut self) {
        if let Some(cache) = &self.cache {
            let _ = std::fs::remove_dir_all(cache);
        }
        let timed = self
            .command
            .clone()
            .wrapped_in(programs::find("time"), &["--format=%M", "--output=peak"]);
        self.check(timed.run().ok());
        let kib: f64 = self.world.read("peak").trim().parse().unwrap();
        self.figures.peak_mib = self.figures.peak_mib.max(kib / 1024.0);
    }

    fn finish(&self) {
        let Figures { runs, requests, .. } = self.figures;
        let is_warm = requests == 0 || requests * 100 < runs;
        assert!(
            self.upstream != Upstream::Warm || is_warm,
            "{} made {requests} requests in {runs} runs",
            self.name
        );
    }
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a OsStr>) -> String {
    shlex::try_join(words.into_iter().map(|word| word.to_str().unwrap())).unwrap()
}
