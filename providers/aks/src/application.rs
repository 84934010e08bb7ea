//! A service principal, which signs in as itself.

use std::fmt;

use azure_identity::{ClientSecretCredential, ClientSecretCredentialOptions};
use kubecred_core::cache::{Fetched, Key, Renewal};
use kubecred_core::{Context, Identity, Result, Secret, Token};

use crate::entra::{Client, bearer_token};
use crate::{PROVIDER, ServerId, sdk};

pub(crate) struct Application {
    pub(crate) client: Client,
    pub(crate) server: ServerId,
    pub(crate) secret: Secret,
}

impl Application {
    fn fetch(&self, cx: &Context) -> Result<Token> {
        let Client { tenant, id, .. } = &self.client;
        let token = sdk::token(cx, &self.client, &self.server, |client_options| {
            let options = ClientSecretCredentialOptions { client_options };
            let secret = self.secret.expose().to_owned().into();
            ClientSecretCredential::new(tenant.as_str(), id.clone(), secret, Some(options))
        });
        token.map_err(|error| error.masking(&self.secret))
    }
}

impl Identity for Application {
    fn token(&self, cx: &Context) -> Result<Token> {
        let key = (self.client.add_to(Key::of(PROVIDER, "application")))
            .with("server", self.server.resource())
            .with_secret("secret", &self.secret)
            .describing(self)
            .renewal(Renewal::AlsoWhenRejected);
        bearer_token(cx, &key, |cx| self.fetch(cx).map(Fetched::Store))
    }
}

impl fmt::Display for Application {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Client { tenant, id, .. } = &self.client;
        write!(
            f,
            "application {id} in tenant {tenant}, for {}",
            self.server
        )
    }
}
