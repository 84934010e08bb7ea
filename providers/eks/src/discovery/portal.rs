//! The accounts and roles of an sso-session.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use kubecred_core::discovery::{Account, Filter, Glob, Listing, all_pages};
use kubecred_core::http::Pool;
use kubecred_core::text::{shell_word, some_of};
use kubecred_core::{Cause, Context, Error, LoginMethod, Person, Result};

use super::clusters::{Searcher, Services};
use super::{Access, Signer, no_account_matches};
use crate::config::Config;
use crate::sdk::Endpoint;
use crate::sign_in::{Portal, Shared, SsoToken};
use crate::source::PortalRole;
use crate::{Dialect, SsoRole};

/// AWS publishes no quota. Other tools report 429s above about this.
const REQUESTS_A_SECOND: u32 = 20;

struct SignedIn {
    portal: Rc<Portal>,
    endpoint: Endpoint,
    token: SsoToken,
}

pub(super) fn search(
    cx: &Context,
    session: &str,
    wanted_roles: &[Glob],
    filter: &Filter,
) -> Result<Listing<Access>> {
    let (portal, services) = Config::read(cx, Dialect::Native, |config| {
        let selected = config.selected_profile(cx.env, None)?;
        let portal = Portal::of_session(cx, config, &selected, session)?;
        let services = Services::resolve(cx, config, &selected, portal.region.clone())?;
        Ok((Rc::new(portal), services))
    })?;
    let sign_in = Shared::Sso(Rc::clone(&portal));
    let (signed_in, accounts) = sign_in.signing_in_if_needed(cx, LoginMethod::Auto, |file| {
        let signed_in = SignedIn::load(cx, &portal, file)?;
        let accounts = cx.with_pool(async |pool| signed_in.accounts_with_roles(pool, filter).await);
        Ok((signed_in, accounts?))
    })?;

    let (mut offered, mut failures) = (Vec::new(), Vec::new());
    for (account, roles) in accounts {
        match roles {
            Ok(roles) => offered.push((account, roles)),
            Err(error) => failures.push(failed(&account, error)),
        }
    }
    let chosen = choose_roles(cx, &offered, wanted_roles)?;
    let chosen_ids: HashSet<_> = chosen.iter().map(|(account, _)| &account.id).collect();
    let left_out = offered
        .iter()
        .filter(|(it, _)| !chosen_ids.contains(&it.id));
    failures.extend(left_out.map(|(account, _)| {
        let error = Error::refused("none of your roles there was chosen", "see --role-name");
        failed(account, error.with_cause(Cause::Denied))
    }));

    // A person may have taken minutes to choose.
    let signed_in = signed_in.refreshed(&cx.next_step())?;
    cx.with_pool(async |pool| {
        let search = async |(account, role): &(&Account, &str)| {
            let role = SsoRole {
                session: session.to_owned(),
                account: account.id.clone(),
                name: (*role).to_owned(),
            };
            match signed_in.searcher(pool, account, role, &services).await {
                Ok(searcher) => searcher.search(pool, filter).await,
                Err(error) => failed(account, error),
            }
        };
        let found = pool.each_with_progress("searching accounts", &chosen, search);
        Ok(found.await.into_iter().chain(failures).collect())
    })
}

fn failed(account: &Account, error: Error) -> Listing<Access> {
    Listing::failed(format!("account {account}"), None, error)
}

impl SignedIn {
    fn load(cx: &Context, portal: &Rc<Portal>, file: Option<&str>) -> Result<Self> {
        let signed_in = Self {
            portal: Rc::clone(portal),
            endpoint: portal.endpoint.clone().paced(REQUESTS_A_SECOND),
            token: portal.token(file)?,
        };
        signed_in.refreshed(cx)
    }

    fn refreshed(mut self, cx: &Context) -> Result<Self> {
        if let Some((token, _)) = self.portal.refresh_if_due(cx, &self.token)? {
            self.token = token;
        }
        self.portal.check_not_expired(&self.token, cx.now())?;
        Ok(self)
    }

    async fn accounts_with_roles(
        &self,
        pool: &Pool<'_>,
        filter: &Filter,
    ) -> Result<Vec<(Account, Result<Vec<String>>)>> {
        let mut accounts = self.accounts(pool).await?;
        accounts.retain(|account| filter.has_account(account));
        if accounts.is_empty() && !filter.accounts.is_empty() {
            return Err(no_account_matches());
        }
        let roles = async |account: &Account| self.roles(pool, account).await;
        let roles = pool.each_with_progress("listing roles", &accounts, roles);
        let roles = roles.await;
        Ok(accounts.into_iter().zip(roles).collect())
    }

    async fn accounts(&self, pool: &Pool<'_>) -> Result<Vec<Account>> {
        let page = async |next: Option<&str>| {
            let list = async |config| {
                (aws_sdk_sso::Client::new(&config).list_accounts())
                    .access_token(self.token.access_token.expose())
                    .max_results(100)
                    .set_next_token(next.map(str::to_owned))
                    .send()
                    .await
            };
            let refused = |_: &_, code: &str, said: String| self.refusal("accounts", code, &said);
            let page = (self.endpoint).call_in(pool, &self.portal.region, list, refused);
            let page = page.await?;
            let accounts = (page.account_list().iter())
                .filter_map(|it| Some(Account::new(it.account_id()?, it.account_name())));
            Ok((accounts.collect(), page.next_token))
        };
        let mut accounts = all_pages(&self.endpoint.service, page).await?;
        accounts.sort();
        accounts.dedup();
        Ok(accounts)
    }

    async fn roles(&self, pool: &Pool<'_>, account: &Account) -> Result<Vec<String>> {
        let page = async |next: Option<&str>| {
            let list = async |config| {
                (aws_sdk_sso::Client::new(&config).list_account_roles())
                    .access_token(self.token.access_token.expose())
                    .account_id(&account.id)
                    .max_results(100)
                    .set_next_token(next.map(str::to_owned))
                    .send()
                    .await
            };
            let refused = |_: &_, code: &str, said: String| self.refusal("roles", code, &said);
            let page = (self.endpoint).call_in(pool, &self.portal.region, list, refused);
            let page = page.await?;
            let names = (page.role_list().iter()).filter_map(|it| it.role_name.clone());
            Ok((names.collect(), page.next_token))
        };
        let mut roles = all_pages(&self.endpoint.service, page).await?;
        roles.sort();
        roles.dedup();
        Ok(roles)
    }

    fn refusal(&self, list: &str, code: &str, said: &str) -> Error {
        let refusal = Error::refused(
            format!("AWS SSO refused to list the {list}: {said}"),
            "check that sso_registration_scopes includes sso:account:access",
        );
        self.portal.unless_ended(&self.token, code, refusal)
    }

    async fn searcher<'a>(
        &self,
        pool: &Pool<'_>,
        account: &Account,
        role: SsoRole,
        services: &'a Services,
    ) -> Result<Searcher<'a>> {
        let given = PortalRole {
            portal: Rc::clone(&self.portal),
            account: role.account.clone(),
            name: role.name.clone(),
        };
        let output = self.endpoint.call_in(
            pool,
            &self.portal.region,
            async |config| given.request(&config, &self.token).send().await,
            |_, code, said| given.refusal(&self.token, code, &said),
        );
        Ok(Searcher {
            account: account.clone(),
            signer: Signer::Role(role),
            keys: given.session_in(output.await?)?.value,
            services,
        })
    }
}

/// Each account with each role to search it as. Of several roles, only the user can choose.
fn choose_roles<'a>(
    cx: &Context,
    offered: &'a [(Account, Vec<String>)],
    wanted: &[Glob],
) -> Result<Vec<(&'a Account, &'a str)>> {
    let mut by_roles: BTreeMap<&[String], Vec<&Account>> = BTreeMap::new();
    for (account, roles) in offered {
        by_roles.entry(roles).or_default().push(account);
    }
    let mut chosen = Vec::new();
    for (roles, accounts) in &by_roles {
        let roles: Vec<_> = match roles {
            [_, _, ..] if wanted.is_empty() => Vec::from_iter(ask_for_a_role(cx, accounts, roles)?),
            _ => (roles.iter().filter(|it| Glob::any_matches(wanted, &[it]))).collect(),
        };
        let pairs = |role: &'a String| accounts.iter().map(|it| (*it, role.as_str()));
        chosen.extend(roles.into_iter().flat_map(pairs));
    }
    if chosen.is_empty() && !wanted.is_empty() && !offered.is_empty() {
        let mut roles: Vec<_> = by_roles.into_keys().flatten().collect();
        roles.sort();
        roles.dedup();
        let hint = format!("your roles are {}", some_of(&roles, 10));
        return Err(Error::usage("no role matches --role-name", hint));
    }
    Ok(chosen)
}

fn ask_for_a_role<'a>(
    cx: &Context,
    accounts: &[&Account],
    roles: &'a [String],
) -> Result<Option<&'a String>> {
    let names: Vec<_> = accounts.iter().map(|it| &it.name).collect();
    let situation = format!("you have several roles in {}", some_of(&names, 3));
    if let Some(person) = cx.person() {
        return ask(&person, &situation, roles);
    }
    let flags: Vec<_> = (roles.iter())
        .map(|role| format!("--role-name {}", shell_word(role)))
        .collect();
    let hint = format!(
        "choose with {}; repeat the flag for accounts with other roles",
        flags.join(" or ")
    );
    Err(Error::usage(situation, hint))
}

/// `None` if the person wants these accounts left out.
fn ask<'a>(person: &Person, situation: &str, roles: &'a [String]) -> Result<Option<&'a String>> {
    const TRIES: usize = 3;
    let numbered = || (1..).map(|number: usize| number.to_string()).zip(roles);
    let choices: Vec<_> = numbered().map(|(n, role)| format!("{n}) {role}")).collect();
    person.tell(&format!("{situation}: {}  0) none", choices.join("  ")));
    for _ in 0..TRIES {
        let answer = person.ask("Which role should the contexts use")?;
        let is_meant = |(number, role): &(String, &String)| {
            *number == answer || role.eq_ignore_ascii_case(&answer)
        };
        match numbered().find(is_meant) {
            Some((_, role)) => {
                person.tell(&format!(
                    "--role-name {} gives this answer",
                    shell_word(role)
                ));
                return Ok(Some(role));
            }
            None if answer == "0" => return Ok(None),
            None => person.tell("answer with a role's number or name"),
        }
    }
    Err(Error::usage("no role was chosen", "pass --role-name"))
}
