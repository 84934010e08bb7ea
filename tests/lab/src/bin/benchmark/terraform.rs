//! `kubecred doctor` on a large Terraform repository.

use std::path::Path;
use std::rc::Rc;

use kubecred_lab::World;

use crate::measure::{Figures, Subject, Upstream};

const FILES_IN_A_ROOT: usize = 10;

/// Each root has a provider with a plugin, and a Kubernetes resource in each of its other files.
pub fn doctor(kubecred: &Path, files: usize) -> Subject {
    let world = Rc::new(World::new(kubecred));
    for file in 0..files {
        let (root, at) = (file / FILES_IN_A_ROOT, file % FILES_IN_A_ROOT);
        let text = match at {
            0 => PROVIDER.to_owned(),
            _ => format!("resource \"kubernetes_namespace\" \"n{at}\" {{}}\n"),
        };
        world.write(&format!("repository/{root}/{at}.tf"), text);
    }
    let tally = format!("{} root modules: no errors", files / FILES_IN_A_ROOT);
    Subject {
        name: "kubecred",
        command: world.kubecred("doctor --terraform repository --recursive"),
        world,
        is_valid: Rc::new(move |output| output.contains(&tally)),
        upstream: Upstream::Each(0),
        cache: None,
        figures: Figures::default(),
    }
}

const PROVIDER: &str = r#"variable "cluster" {}
provider "kubernetes" {
  host = "https://${var.cluster}.example.test"
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "kubecred"
    args        = ["eks", "--cluster-name", var.cluster]
  }
}
"#;
