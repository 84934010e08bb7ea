//! The properties of `cache_keys`, for OpenID Connect.

use kubecred_core::{Context, Env};
use kubecred_lab::World;
use kubecred_oidc::{
    Authority, Browser, Flow, Import, ImportedToken, JobToken, Login, Oidc, PersonLogin, PkceUse,
    SecretSource, Settings, TokenKind,
};

use crate::cache_keys::check;

/// The order of the scopes, and where the secret and the CA are read from, are noise.
fn settings(
    world: &World,
    [
        issuer,
        client,
        secret,
        scope,
        parameter,
        header,
        authority,
        kind,
    ]: [&str; 8],
    noise: &str,
) -> Settings {
    let mut scopes = ["openid", scope, "email"].map(str::to_owned);
    scopes.rotate_left(noise.len() % 3);
    Settings {
        issuer: format!("https://127.0.0.1:9/{issuer}"),
        client_id: client.into(),
        client_secret: Some(SecretSource::File(
            world.write(&format!("{noise}.secret"), secret),
        )),
        scopes: scopes.into(),
        parameters: vec![("audience".into(), parameter.into())],
        headers: vec![("x-tenant".into(), header.into())],
        authorities: vec![Authority::File(
            world.write(&format!("{noise}.pem"), authority),
        )],
        token: match kind {
            "ab" => TokenKind::Id,
            "aba" => TokenKind::Access,
            _ => TokenKind::UnverifiedAccess,
        },
    }
}

fn github(url: &str, token: &str) -> Vec<(&'static str, String)> {
    vec![
        (
            "ACTIONS_ID_TOKEN_REQUEST_URL",
            format!("https://127.0.0.1:9/?job={url}"),
        ),
        ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", token.into()),
    ]
}

#[test]
fn client_credentials() {
    check(|world, inputs, noise| {
        let settings = Box::new(settings(world, inputs, noise));
        (Oidc::Issued(settings, Login::ClientCredentials), Vec::new())
    });
}

#[test]
fn a_password() {
    check(
        |world, [username, password, rest @ ..]: [&str; 10], noise| {
            let login = Login::Password {
                username: username.into(),
                password: SecretSource::Given(password.into()),
            };
            (
                Oidc::Issued(Box::new(settings(world, rest, noise)), login),
                Vec::new(),
            )
        },
    );
}

#[test]
fn a_github_job() {
    check(|_, [audience, url, token], _| {
        let audience = audience.into();
        (Oidc::Job(JobToken::GitHub { audience }), github(url, token))
    });
}

#[test]
fn an_exchange() {
    check(|world, [source, token, rest @ ..]: [&str; 10], noise| {
        let job = match source {
            "ab" => JobToken::Given {
                source: SecretSource::Given(token.into()),
                audience: None,
            },
            audience => JobToken::GitHub {
                audience: audience.into(),
            },
        };
        let settings = Box::new(settings(world, rest, noise));
        (
            Oidc::Issued(settings, Login::Exchange(job)),
            github("7", token),
        )
    });
}

#[test]
fn a_person() {
    check(|world, [refresh_token, rest @ ..]: [&str; 9], noise| {
        let token = ImportedToken {
            settings: settings(world, rest, noise),
            refresh_token: refresh_token.into(),
            id_token: None,
        };
        let (env, data_dir) = (Env::default(), world.data());
        let cx = Context {
            data_dir: Some(&data_dir),
            ..Context::new(&env)
        };
        let mut import = Import::default();
        import.add(&cx, &token).unwrap();
        import.save(&cx).unwrap();
        let login = Login::Person(PersonLogin {
            // How a person signed in does not change who they are.
            flow: if noise == "ab" {
                Flow::Auto
            } else {
                Flow::Browser
            },
            browser: Browser::default(),
            pkce: PkceUse::Always,
            hint: None,
            name: Some(token.name()),
            asks_for_offline_access: true,
            is_stored: true,
        });
        (Oidc::Issued(Box::new(token.settings), login), Vec::new())
    });
}
