//! `kubecred aks login` and `kubecred aks list`.

use kubecred_aks::NativeAks;
use kubecred_core::text::one_line;
use kubecred_core::{Context, Env, LoginMethod, Result, SignIn};
use serde::Serialize;

use super::AksPlatform;
use crate::formats::output::{self, Format};
use crate::platforms::rerun::rerun_command;
use crate::platforms::token_flags::Waits;
use crate::platforms::{OwnCommand, Platform};
use crate::storage::places;

pub(super) struct AksLogin {
    pub(super) request: NativeAks,
    pub(super) method: LoginMethod,
    pub(super) waits: Waits,
}

impl OwnCommand for AksLogin {
    fn run(&self, env: &Env, args: &[String]) -> Result<()> {
        let data_dir = places::data(env);
        let cx = Context {
            rerun_command: &|| rerun_command(args),
            ..self.waits.context(env, data_dir.as_deref())
        };
        let (account, tenant) = self.request.login(&cx, self.method)?;
        let account = one_line(&account);
        output::print(&format!("signed in {account} to tenant {tenant}\n"))
    }
}

pub(super) struct AksList(pub(super) Format);

#[derive(Serialize)]
struct Report {
    sign_ins: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    tenant: String,
    account: String,
    default: bool,
}

impl OwnCommand for AksList {
    fn run(&self, env: &Env, _: &[String]) -> Result<()> {
        let accounts = places::with_data(env, kubecred_aks::accounts)?;
        let sign_ins: Vec<_> = (accounts.into_iter())
            .map(|it| Row {
                account: it.account().unwrap_or_default(),
                id: format!("{}:{}", AksPlatform.name(), it.id),
                tenant: it.tenant,
                default: it.is_default,
            })
            .collect();
        match self.0 {
            Format::Json => output::print_json(&Report { sign_ins }),
            Format::Text if sign_ins.is_empty() => {
                output::print("nobody is signed in; az and azd keep their own sign-ins\n")
            }
            Format::Text => {
                let heading = ["TENANT", "ACCOUNT", "DEFAULT", "SIGN-IN"].map(str::to_owned);
                let rows = sign_ins.into_iter().map(|row| {
                    let default = if row.default { "yes" } else { "no" };
                    [row.tenant, row.account, default.to_owned(), row.id]
                });
                output::print(&output::table([heading].into_iter().chain(rows)))
            }
        }
    }
}
