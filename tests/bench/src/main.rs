//! Times kubecred and the real peers against the lab. `tests/bench/run` builds and starts it.

#![cfg_attr(not(target_os = "linux"), no_main)]
#![cfg(target_os = "linux")]

mod cases;
mod chart;
mod hot_code;
mod measure;
mod table;

use std::path::Path;

fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match &args.iter().map(Path::new).collect::<Vec<_>>()[..] {
        [kubecred] => print!("{}", hot_code::linker_script(kubecred)),
        [shipped, installed, page] => benchmark(shipped, installed, page),
        _ => panic!("start this with tests/bench/run"),
    }
}

fn benchmark(shipped: &Path, installed: &Path, page: &Path) {
    let mut cases = cases::all(shipped, installed);
    let floor = measure::all(&mut cases);

    let tables = table::draw(&cases, &floor);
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
