//! Running the cases, and writing their figures and chart into the manual.

use std::path::Path;

use crate::{cases, chart, discovery, measure, table};

pub fn benchmark(shipped: &Path, installed: &Path, page: &Path) {
    let mut cases = cases::all(shipped, installed);
    let floor = measure::all(&mut cases);

    let tables = table::draw(&cases, &floor) + "\n" + &discovery::table(shipped);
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
    std::fs::write(page.with_extension("svg"), chart::draw(&cases, &floor)).unwrap();
}
