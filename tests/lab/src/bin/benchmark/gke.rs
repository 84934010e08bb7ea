//! Warm GKE tokens, and the gcloud command that a miss runs.

use std::path::Path;
use std::rc::Rc;

use kubecred_lab::google::lineage_of;
use kubecred_lab::{Cmd, World};
use serde_json::Value;

use crate::cases::{Case, Target, WARM, subject};
use crate::measure::{Subject, Upstream};

pub fn gcloud_case(kubecred: &Path) -> Case {
    let is_valid = |output: &str| {
        let output: Value = serde_json::from_str(output).unwrap_or_default();
        let token = output["credential"]["access_token"].as_str();
        token.is_some_and(|token| lineage_of(token) == "ci")
    };
    // gcloud answers from its own cache, so it makes no request either.
    let mut helper = Subject {
        name: "gcloud config config-helper",
        is_valid: Rc::new(is_valid),
        ..subject("", kubecred, gcloud, Upstream::Warm)
    };
    helper.command = (helper.world).real_gcloud("config config-helper --format=json");
    Case {
        title: "GKE gcloud, warm",
        ours: subject("kubecred", kubecred, gcloud, Upstream::Warm),
        other: Some(helper),
        targets: [&[Target::TimesFaster(300.0)], &WARM[..]].concat(),
    }
}

pub fn key_case(kubecred: &Path) -> Case {
    Case {
        title: "GKE with a key, warm",
        ours: subject("kubecred", kubecred, key, Upstream::Warm),
        other: None,
        targets: WARM.into(),
    }
}

fn gcloud(world: &World) -> (Cmd, &'static str) {
    world.install_real_gcloud();
    world.gcloud_activate("ci");
    (world.kubecred("gke --login gcloud"), "ci")
}

pub fn key(world: &World) -> (Cmd, &'static str) {
    let key = world.write_google_key("ci");
    (
        world
            .kubecred("gke")
            .env("GOOGLE_APPLICATION_CREDENTIALS", key),
        "ci",
    )
}
