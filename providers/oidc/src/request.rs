//! A request for a token, as either command line gives it.

use kubecred_core::{Basis, Context, Identity, Inspection, Provider, Result, State};

use crate::client::Client;
use crate::job::Job;
use crate::person::User;
use crate::unattended::{Credential, Unattended};
use crate::{JobToken, Login, Settings};

#[derive(Clone)]
pub enum Oidc {
    /// A token that a provider issues to a client.
    Issued(Box<Settings>, Login),
    /// A CI job's own token, which the cluster trusts as it is.
    Job(JobToken),
}

/// A request with its variables and files read.
enum Resolved {
    User(Box<User>),
    Unattended(Box<Unattended>),
    Job(Job),
}

impl Oidc {
    fn read(&self, cx: &Context) -> Result<Resolved> {
        let (client, login) = match self {
            Self::Job(token) => return Job::resolve_for_a_cluster(cx, token).map(Resolved::Job),
            Self::Issued(settings, login) => (Client::resolve(cx, settings)?, login),
        };
        let credential = match login {
            Login::Person(login) => {
                return Ok(Resolved::User(Box::new(User::resolve(cx, client, login)?)));
            }
            Login::Password { username, password } => Credential::Password {
                username: username.clone(),
                password: password.read_password(cx, "the password")?,
            },
            Login::ClientCredentials => Credential::ClientSecret,
            Login::Exchange(token) => Credential::Exchange(Job::resolve(cx, token)?),
        };
        Ok(Resolved::Unattended(Box::new(Unattended {
            client,
            credential,
        })))
    }
}

impl Provider for Oidc {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        Ok(match self.read(cx)? {
            Resolved::User(user) => user,
            Resolved::Unattended(unattended) => unattended,
            Resolved::Job(job) => Box::new(job),
        })
    }

    fn inspect(&self, cx: &Context) -> Result<Inspection> {
        let (identity, until) = match self.read(cx)? {
            Resolved::User(user) => return Ok(user.inspect(cx)),
            Resolved::Unattended(unattended) => (unattended.to_string(), None),
            Resolved::Job(job) => {
                job.check_is_current(cx)?;
                (job.to_string(), job.expires_at())
            }
        };
        Ok(Inspection {
            identity: Some(identity),
            basis: Basis::Unattended(State::Ready { until }),
        })
    }
}
