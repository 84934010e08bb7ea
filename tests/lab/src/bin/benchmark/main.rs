//! Times kubecred and the real peers against the lab. `tests/benchmark` builds and starts it.

#[cfg(unix)]
mod cases;
#[cfg(unix)]
mod chart;
#[cfg(unix)]
mod discovery;
#[cfg(unix)]
mod fleet;
#[cfg(unix)]
mod gke;
#[cfg(unix)]
mod hot_code;
#[cfg(unix)]
mod keychain;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod oidc;
#[cfg(unix)]
mod publish;
#[cfg(unix)]
mod table;
#[cfg(unix)]
mod terraform;

#[cfg(not(unix))]
fn main() {
    panic!("the benchmark needs Linux");
}

#[cfg(unix)]
fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match &args.iter().map(std::path::Path::new).collect::<Vec<_>>()[..] {
        [kubecred] => print!("{}", hot_code::linker_script(kubecred)),
        [case, kubecred] if case.ends_with("discover") => print!("{}", discovery::table(kubecred)),
        [shipped, installed, page] => publish::benchmark(shipped, installed, page),
        _ => panic!("start this with tests/benchmark"),
    }
}
