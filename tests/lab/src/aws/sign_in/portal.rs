//! IAM Identity Center's portal: a person's accounts and roles, and the roles' keys.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{SignIn, State, keys_json};
use crate::aws::{ACCOUNT, session_in};
use crate::paging::{Quota, page};
use crate::server::{Request, Response};

pub(super) struct Portal {
    /// By id: the name and the roles. Everyone has the same.
    accounts: BTreeMap<String, (String, Vec<String>)>,
    page_size: usize,
    quota: Quota,
}

impl Default for Portal {
    fn default() -> Self {
        let roles = ["Admin", "Viewer"].map(str::to_owned).into();
        Self {
            accounts: [(ACCOUNT.to_owned(), ("Lab".to_owned(), roles))].into(),
            page_size: 2,
            quota: Quota::default(),
        }
    }
}

impl SignIn {
    /// With no roles, the account is not listed.
    pub fn set_account(&self, id: &str, name: &str, roles: &[&str]) {
        let accounts = &mut self.state.lock().unwrap().portal.accounts;
        let roles = roles.iter().map(|it| (*it).to_owned()).collect();
        accounts.insert(id.to_owned(), (name.to_owned(), roles));
        accounts.retain(|_, (_, roles)| !roles.is_empty());
    }

    pub fn set_page_size(&self, size: usize) {
        self.state.lock().unwrap().portal.page_size = size;
    }

    pub fn allow_a_second(&self, requests: usize) {
        self.state.lock().unwrap().portal.quota.per_second = Some(requests);
    }

    /// How many requests got 429.
    pub fn throttled(&self) -> usize {
        self.state.lock().unwrap().portal.quota.refused
    }
}

fn error(status: u16, code: &str, message: &str) -> Response {
    SignIn::error(status, code, json!({"message": message}))
}

impl State {
    /// Who is asking, if the quota has room for them.
    fn visitor(&mut self, request: &Request) -> Result<String, Response> {
        if !self.portal.quota.admits() {
            return Err(error(
                429,
                "TooManyRequestsException",
                "HTTP 429 Unknown Code",
            ));
        }
        Ok(self.bearer(request)?.person)
    }

    pub(super) fn list_accounts(&mut self, request: &Request) -> Result<Response, Response> {
        self.visitor(request)?;
        let accounts = self.portal.accounts.iter();
        let accounts =
            accounts.map(|(id, (name, _))| json!({"accountId": id, "accountName": name}));
        self.portal.list("accountList", accounts, request)
    }

    pub(super) fn list_roles(&mut self, request: &Request) -> Result<Response, Response> {
        self.visitor(request)?;
        let id = request.param("account_id").unwrap_or_default();
        let roles = self.portal.roles_in(&id).iter();
        let roles = roles.map(|name| json!({"accountId": id, "roleName": name}));
        self.portal.list("roleList", roles, request)
    }

    pub(super) fn role_credentials(&mut self, request: &Request) -> Result<Response, Response> {
        let person = self.visitor(request)?;
        let [account, role] =
            ["account_id", "role_name"].map(|name| request.param(name).unwrap_or_default());
        if !self.portal.roles_in(&account).contains(&role) {
            return Err(error(403, "ForbiddenException", "No access"));
        }
        let lineage = format!("sso {person} > {role}");
        let keys = session_in(&account, &lineage, &role, &person, 3600);
        let mut credentials = keys_json(&keys);
        credentials["expiration"] = (keys.expires_at.unwrap() * 1000).into();
        Ok(Response::json(200, json!({"roleCredentials": credentials})))
    }
}

impl Portal {
    fn roles_in(&self, account: &str) -> &[String] {
        self.accounts.get(account).map_or(&[], |(_, roles)| roles)
    }

    fn list(
        &self,
        key: &str,
        items: impl Iterator<Item = Value>,
        request: &Request,
    ) -> Result<Response, Response> {
        let invalid = || error(400, "InvalidRequestException", "bad paging");
        let asked = request.param("max_result").map_or(Ok(20), |it| it.parse());
        let asked = (asked.ok().filter(|it| (1..=100).contains(it))).ok_or_else(invalid)?;
        let (items, token) = (items.collect::<Vec<_>>(), request.param("next_token"));
        let (items, next) =
            page(&items, token.as_deref(), self.page_size.min(asked)).ok_or_else(invalid)?;
        Ok(Response::json(200, json!({key: items, "nextToken": next})))
    }
}
