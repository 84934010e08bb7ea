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
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    match args[..] {
        ["hot-code", emulator, kubecred] => {
            print!("{}", hot_code::functions(emulator, kubecred.as_ref()));
        }
        ["discover", kubecred] => print!("{}", discovery::table(kubecred.as_ref())),
        ["all", binaries, page] => publish::benchmark(binaries.as_ref(), page.as_ref()),
        _ => panic!("start this with tests/benchmark"),
    }
}
