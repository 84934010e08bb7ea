//! The chart: a pair of bars for each case that has a peer, all on one linear scale.

use crate::cases::{Case, Target};
use crate::measure::Figures;
use crate::table::milliseconds;

const WIDTH: usize = 760;
const LEFT: f64 = 180.0;
const LONGEST_BAR: f64 = 430.0;
const TOP: usize = 64;
const ROW: usize = 44;

pub fn draw(cases: &[Case], bin_true: &Figures) -> String {
    let pairs: Vec<_> = (cases.iter())
        .filter(|case| matches!(case.targets[0], Target::TimesFaster(_)))
        .map(|case| (case.title, [&case.ours, case.other.as_ref().unwrap()]))
        .collect();
    let slowest = pairs
        .iter()
        .map(|(_, [_, peer])| peer.figures.median())
        .fold(0.0, f64::max);
    let height = TOP + ROW * pairs.len() + 4;
    let mut parts = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328">"##
        ),
        format!(r##"<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>"##),
        r#"<text x="16" y="26" font-size="15" font-weight="bold">Time to print a token</text>"#
            .to_owned(),
        format!(
            r##"<text x="16" y="45" fill="#59636e">Medians, with services on loopback. kubelogin caches neither azurecli nor msi. /bin/true: {} ms.</text>"##,
            milliseconds(bin_true.median())
        ),
    ];
    for (index, (title, subjects)) in pairs.iter().enumerate() {
        let top = TOP + ROW * index;
        parts.push(format!(
            r#"<text x="{}" y="{}" text-anchor="end">{title}</text>"#,
            LEFT - 10.0,
            top + 20
        ));
        for (subject, (y, colour, weight)) in subjects
            .iter()
            .zip([(top, "#0969da", "bold"), (top + 17, "#8c959f", "normal")])
        {
            let time = subject.figures.median();
            let length = (time / slowest * LONGEST_BAR).max(1.0);
            parts.push(format!(
                r#"<rect x="{LEFT}" y="{y}" width="{length:.1}" height="14" fill="{colour}"/>"#
            ));
            parts.push(format!(
                r#"<text x="{:.1}" y="{}" font-weight="{weight}">{} {} ms</text>"#,
                LEFT + length + 6.0,
                y + 12,
                subject.name,
                milliseconds(time)
            ));
        }
    }
    parts.join("\n") + "\n</svg>\n"
}
