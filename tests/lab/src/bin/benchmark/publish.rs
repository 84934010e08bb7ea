//! Running the cases, and writing their figures and chart into the manual.

use std::path::Path;

use crate::{cases, chart, discovery, measure, table};

/// `binaries` is the folder that `tests/benchmark` fills.
pub fn benchmark(binaries: &Path, page: &Path) {
    let [shipped, installed, empty] =
        ["shipped/kubecred", "installed/kubecred", "empty"].map(|name| binaries.join(name));
    let mut cases = cases::all(&shipped, &installed);
    let floors = measure::all(&mut cases, &empty);

    let tables = table::draw(&cases, &floors) + "\n" + &discovery::table(&shipped);
    println!("{tables}");
    let text = std::fs::read_to_string(page).unwrap();
    let [before, _, after] = *text.split("<!-- figures -->").collect::<Vec<_>>() else {
        panic!("{} has no pair of marks for the figures", page.display());
    };
    std::fs::write(
        page,
        format!("{before}<!-- figures -->\n{tables}<!-- figures -->{after}"),
    )
    .unwrap();
    std::fs::write(
        page.with_extension("svg"),
        chart::draw(&cases, &floors.bin_true),
    )
    .unwrap();
}
