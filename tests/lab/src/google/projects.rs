//! The lists of projects and of clusters.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{CLOUD_SCOPE, Google, Holder, api_error};
use crate::paging;
use crate::pki::LAB_CA;
use crate::server::{Request, Response};

const PAGE_SIZE: usize = 2;

/// By id. An id that starts with `denied`, `disabled` or `deleted` makes the project so.
pub(super) type Projects = BTreeMap<String, Project>;

#[derive(Default)]
pub struct Project {
    pub clusters: Vec<Value>,
    pub missing_zones: Vec<&'static str>,
}

/// A cluster with all three kinds of address. They are reserved for documentation, and are never
/// connected to.
pub fn cluster(name: &str, location: &str) -> Value {
    json!({
        "name": name,
        "location": location,
        "status": "RUNNING",
        "endpoint": "203.0.113.1",
        "masterAuth": {"clusterCaCertificate": STANDARD.encode(LAB_CA.pem())},
        "privateClusterConfig": {"privateEndpoint": "192.0.2.1"},
        "controlPlaneEndpointsConfig": {
            "ipEndpointsConfig": {"enabled": true},
            "dnsEndpointConfig": {"endpoint": format!("{name}.gke.test"), "allowExternalTraffic": true},
        },
    })
}

impl Google {
    /// Adds a project, or changes it.
    pub fn project(&self, id: &str, change: impl FnOnce(&mut Project)) {
        let projects = &mut self.state.lock().unwrap().projects;
        change(projects.entry(id.to_owned()).or_default());
    }
}

pub(super) fn answer(request: &Request, projects: &Projects) -> Response {
    let Ok(caller) = Holder::of(request.bearer().unwrap_or_default(), &[CLOUD_SCOPE]) else {
        return api_error(
            401,
            "UNAUTHENTICATED",
            "Request had invalid authentication credentials.",
        );
    };
    match request.path.split('/').collect::<Vec<_>>()[..] {
        ["", "v3", "projects:search"] if caller.name().starts_with("narrow") => disabled("lab"),
        ["", "v3", "projects:search"] => search(request, projects),
        ["", "v1", "projects", id, "locations", "-", "clusters"] => match projects.get(id) {
            Some(_) if id.starts_with("disabled") => disabled(id),
            Some(project) if !id.starts_with("de") => Response::json(
                200,
                without_empty(
                    json!({"clusters": project.clusters, "missingZones": project.missing_zones}),
                ),
            ),
            _ => {
                let message = format!(
                    r#"Required "container.clusters.list" permission(s) for "projects/{id}"."#
                );
                api_error(403, "PERMISSION_DENIED", &message)
            }
        },
        [
            "",
            "v1",
            "projects",
            id,
            "locations" | "zones",
            location,
            "clusters",
            name,
        ] => {
            let clusters = projects.get(id).into_iter().flat_map(|it| &it.clusters);
            let mut found = clusters.filter(|it| it["name"] == name && it["location"] == location);
            let missing = || api_error(404, "NOT_FOUND", "no such cluster");
            found
                .next()
                .map_or_else(missing, |it| Response::json(200, it.clone()))
        }
        _ => api_error(404, "NOT_FOUND", "no such method"),
    }
}

fn search(request: &Request, projects: &Projects) -> Response {
    let entry = |id: &String| {
        let state = if id.starts_with("deleted") {
            "DELETE_REQUESTED"
        } else {
            "ACTIVE"
        };
        json!({"projectId": id, "displayName": "My Project", "state": state})
    };
    let all: Vec<_> = projects.keys().map(entry).collect();
    match paging::page(&all, request.param("pageToken").as_deref(), PAGE_SIZE) {
        Some((page, next)) => Response::json(
            200,
            without_empty(json!({"projects": page, "nextPageToken": next})),
        ),
        None => api_error(400, "INVALID_ARGUMENT", "Invalid page token."),
    }
}

fn disabled(project: &str) -> Response {
    let error = json!({
        "code": 403,
        "status": "PERMISSION_DENIED",
        "message": format!("The API has not been used in project {project} before or it is disabled."),
        "details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "SERVICE_DISABLED"}],
    });
    Response::json(403, json!({"error": error}))
}

/// Google's APIs leave out a field that has its default value.
fn without_empty(mut reply: Value) -> Value {
    let fields = reply.as_object_mut().unwrap();
    fields.retain(|_, value| !value.is_null() && *value != json!([]));
    reply
}
