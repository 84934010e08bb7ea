//! The figures, in Markdown.

use crate::cases::{Case, Target};
use crate::measure::{Figures, Floors};

pub fn milliseconds(time: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|bound| time < **bound).count();
    format!("{time:.decimals$}")
}

pub fn draw(cases: &[Case], floors: &Floors) -> String {
    let Floors { bin_true, empty } = floors;
    let mut lines = vec![
        machine(),
        String::new(),
        "| Case | Command | Median ms | Middle 80% | Peak MiB | Requests / runs |".to_owned(),
        "|---|---|--:|--:|--:|--:|".to_owned(),
        row("Starting a process", "`/bin/true`", bin_true),
        row("", "an empty static musl program", empty),
    ];
    for case in cases {
        lines.push(row(case.title, case.ours.name, &case.ours.figures));
        lines.extend(
            case.other
                .iter()
                .map(|other| row("", other.name, &other.figures)),
        );
    }
    lines.extend(
        [
            "",
            "| Case | Times `/bin/true` | Measured (target) | Verdict |",
            "|---|--:|---|---|",
        ]
        .map(str::to_owned),
    );
    for case in cases {
        let results: Vec<_> = case
            .targets
            .iter()
            .map(|target| judge(*target, case, bin_true))
            .collect();
        let texts: Vec<_> = results.iter().map(|(text, _)| text.as_str()).collect();
        let verdict = if results.iter().all(|(_, is_met)| *is_met) {
            "met"
        } else {
            "**missed**"
        };
        let ratio = case.ours.figures.median() / bin_true.median();
        lines.push(format!(
            "| {} | {ratio:.2} | {} | {verdict} |",
            case.title,
            texts.join("; ")
        ));
    }
    lines.join("\n") + "\n"
}

fn row(title: &str, name: &str, figures: &Figures) -> String {
    let [low, median, high] = [10, 50, 90].map(|percent| milliseconds(figures.percentile(percent)));
    let Figures {
        peak_mib,
        requests,
        runs,
        ..
    } = figures;
    format!("| {title} | {name} | {median} | {low}–{high} | {peak_mib:.1} | {requests} / {runs} |")
}

fn judge(target: Target, case: &Case, bin_true: &Figures) -> (String, bool) {
    let ours = case.ours.figures.median();
    let (name, other) =
        (case.other.as_ref()).map_or(("", f64::NAN), |it| (it.name, it.figures.median()));
    match target {
        Target::TimesFaster(least) => {
            let times = other / ours;
            (
                format!("{times:.1} times faster than {name} ({least})"),
                times >= least,
            )
        }
        Target::TimesTrue(most) => {
            let times = ours / bin_true.median();
            (
                format!("{times:.2} times `/bin/true` ({most})"),
                times <= most,
            )
        }
        Target::MiB(most) => {
            let peak = case.ours.figures.peak_mib;
            (format!("{peak:.1} MiB ({most})"), peak <= most)
        }
        Target::PercentSlower(most) => {
            let percent = (ours / other - 1.0) * 100.0;
            (
                format!("{percent:+.2}% on {name} ({most}%)"),
                percent <= most,
            )
        }
        Target::Milliseconds(most) => (format!("{ours:.0} ms ({most})"), ours <= most),
        Target::MillisecondsMore(most) => (
            format!("{:+.2} ms on {name} ({most})", ours - other),
            ours - other <= most,
        ),
    }
}

fn machine() -> String {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let processors = read("/proc/cpuinfo");
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let kernel = read("/proc/sys/kernel/osrelease");
    format!(
        "Measured on {} cores of {}{}, under Linux {}.",
        std::thread::available_parallelism().unwrap(),
        model.map_or(std::env::consts::ARCH, |(_, model)| model),
        if processors.contains(" hypervisor") {
            " in a virtual machine"
        } else {
            ""
        },
        kernel.split('.').take(2).collect::<Vec<_>>().join("."),
    )
}
