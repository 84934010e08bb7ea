//! The two calls that list projects and clusters.

use kubecred_core::discovery::all_pages;
use kubecred_core::http::{self, Host, Method, Pool, Reach, Service, StatusCode, Url};
use kubecred_core::{Cause, Error, Result, Secret, text};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::cluster::Cluster;
use crate::google::{self, Endpoint, Refusal};

const PROJECTS: Service = google::service("the Cloud Resource Manager API", Reach::Remote);
const PROJECTS_ENDPOINT: Endpoint = Endpoint {
    variable: "CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER",
    default: "https://cloudresourcemanager.googleapis.com/",
};
const CLUSTERS: Service = google::service("the Kubernetes Engine API", Reach::Remote);
const CLUSTERS_ENDPOINT: Endpoint = Endpoint {
    variable: "CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER",
    default: "https://container.googleapis.com/",
};

pub(super) struct Api {
    pub(super) token: Secret,
    /// The project that the calls count against. A person's default credentials can need one.
    pub(super) quota_project: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Clusters {
    #[serde(default)]
    pub(super) clusters: Vec<Cluster>,
    /// The zones that did not answer, so that the list may lack clusters.
    #[serde(default)]
    pub(super) missing_zones: Vec<String>,
}

impl Api {
    /// The ids of the projects that the caller can see, without those that are being deleted.
    pub(super) async fn projects(&self, pool: &Pool<'_>) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            #[serde(default)]
            projects: Vec<Project>,
            next_page_token: Option<String>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Project {
            project_id: String,
            state: Option<String>,
        }
        let page = async |token: Option<&str>| {
            let mut url = PROJECTS_ENDPOINT.url_with(pool.cx, &["v3", "projects:search"])?;
            if let Some(token) = token {
                url.query_pairs_mut().append_pair("pageToken", token);
            }
            let page: Page = self.get(pool, &PROJECTS, &url).await?.map_err(|refusal| {
                let hint = "name each project with --project ID, which needs no list of projects";
                refusal.into_error(&PROJECTS, "to list projects", hint)
            })?;
            Ok((page.projects, page.next_page_token))
        };
        let projects = all_pages(&PROJECTS, page).await?.into_iter();
        let active = projects.filter(|it| it.state.as_deref() != Some("DELETE_REQUESTED"));
        Ok(active.map(|it| it.project_id).collect())
    }

    /// In every location. This list has no pages.
    pub(super) async fn clusters(&self, pool: &Pool<'_>, project: &str) -> Result<Clusters> {
        let path = ["v1", "projects", project, "locations", "-", "clusters"];
        let url = CLUSTERS_ENDPOINT.url_with(pool.cx, &path)?;
        let clusters = self.get(pool, &CLUSTERS, &url).await?;
        clusters.map_err(|refusal| match refusal.code.as_str() {
            "PERMISSION_DENIED" | "NOT_FOUND" => {
                self.denial(refusal, project).with_cause(Cause::Denied)
            }
            _ => refusal.into_error(&CLUSTERS, "to list clusters", "check the project's id"),
        })
    }

    /// Denials are summarised by their message, so it must not name the project.
    fn denial(&self, refusal: Refusal, project: &str) -> Error {
        if refusal.is_service_disabled && self.quota_project.is_none() {
            let hint = "this is usual for a project that has no clusters";
            return Error::refused(format!("{} is not enabled", CLUSTERS.name), hint);
        }
        let hint = "ask for the role roles/container.clusterViewer";
        let error = refusal.into_error(&CLUSTERS, "to list clusters", hint);
        let name = format!("\"projects/{project}\"");
        Error::refused(error.message().replace(&name, "the project"), hint)
    }

    /// The inner error is the API's refusal.
    async fn get<T: DeserializeOwned>(
        &self,
        pool: &Pool<'_>,
        service: &Service,
        url: &Url,
    ) -> Result<Result<T, Refusal>> {
        let bearer = google::bearer(&self.token);
        let quota_project = self.quota_project.as_deref().map(Secret::from);
        let mut headers = vec![("authorization", &bearer)];
        headers.extend(quota_project.iter().map(|it| ("x-goog-user-project", it)));
        let request = http::request(Method::GET, url, &headers, Vec::new())?;
        let reply = pool.send(Host::of(service), request).await;
        let reply = reply.map_err(|error| error.masking(&self.token))?;
        match (reply.status(), Refusal::read(&reply)) {
            (status, _) if status.is_success() => text::parse_json(reply.body())
                .map(Ok)
                .map_err(|problem| service.bad_reply(&problem)),
            // This is no denial of one project: nothing at all can be listed.
            (StatusCode::UNAUTHORIZED, Some(_)) => Err(Error::unusable(
                format!("{} does not accept the token", service.name),
                "if a variable holds the token, get a new one; else run `kubecred cache clear`",
            )),
            (_, Some(refusal)) => Ok(Err(refusal)),
            (status, None) => Err(service.bad_reply(&format!("HTTP {status}"))),
        }
    }
}
