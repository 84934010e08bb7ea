//! The real programs that `tests/run` installs, or finds on `PATH`.

use std::path::{Path, PathBuf};

fn installed() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.lab")
}

pub fn find(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let own = ["conda", "python", "gcloud", "node", "opentofu"]
        .map(|folder| installed().join(folder).join("bin"));
    let found = (own.into_iter().chain(std::env::split_paths(&path)))
        .map(|directory| directory.join(name))
        .find(|program| program.is_file());
    let found = found.unwrap_or_else(|| panic!("{name} is not installed; tests/run installs it"));
    // Resolve only the directory: a virtual environment's Python must be run through its symlink.
    found.parent().unwrap().canonicalize().unwrap().join(name)
}

/// Terraform's providers, which conda puts beside it.
pub fn terraform_plugins() -> PathBuf {
    find("terraform")
        .parent()
        .unwrap()
        .with_file_name("plugins")
}

/// The Python that has the Azure CLI and the Kubernetes client.
pub fn python() -> PathBuf {
    find("az").with_file_name("python")
}

/// The kubecred under test: the one that `KUBECRED_TEST_BINARY` names, or else the one cargo built.
pub fn kubecred(built: &str) -> String {
    std::env::var("KUBECRED_TEST_BINARY").unwrap_or_else(|_| built.to_owned())
}
