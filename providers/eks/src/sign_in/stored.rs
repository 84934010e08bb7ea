//! Every sign-in in the AWS CLI's directories, whichever tool made it.

use kubecred_core::cache::Summary;
use kubecred_core::{Context, Error, LoginMethod, Result, SignIn, SignedOut, State};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::token_file::TokenFile;
use super::{Console, Portal, Shared, cli_cache};
use crate::Dialect;
use crate::config::{Config, Profile};

type Read = fn(&Context, &Config, &Profile, TokenFile) -> Result<Shared>;

/// A token whose service cannot be worked out, as when the config is broken. It can still be removed.
struct Stray {
    file: TokenFile,
    why: Error,
}

pub fn stored_sign_ins(cx: &Context) -> Result<Vec<Box<dyn SignIn>>> {
    let portal: Read = |cx, config, profile, file| {
        Ok(Shared::Sso(
            Portal::stored(cx, config, profile, file)?.into(),
        ))
    };
    let console: Read = |cx, config, profile, file| {
        Ok(Shared::Console(
            Console::stored(cx, config, profile, file)?.into(),
        ))
    };
    let portals = (Portal::stored_files(cx)?.into_iter()).filter(|file| holds_a_token(cx, file));
    let consoles = Console::stored_files(cx)?.into_iter();
    Ok((portals.map(|file| sign_in(cx, file, portal)))
        .chain(consoles.map(|file| sign_in(cx, file, console)))
        .collect())
}

/// The AWS CLI keeps its client registrations in the same directory.
fn holds_a_token(cx: &Context, file: &TokenFile) -> bool {
    #[derive(Deserialize)]
    struct Token {
        #[serde(rename = "accessToken")]
        _token: IgnoredAny,
    }
    (file.text(cx)).is_ok_and(|text| file.parse::<Token>(text.as_deref()).is_ok())
}

fn sign_in(cx: &Context, file: TokenFile, read: Read) -> Box<dyn SignIn> {
    let inspected = Config::read(cx, Dialect::Native, |config| {
        // The profile only says where the service is.
        let profile = config.selected_profile(cx.env, None);
        let profile = profile.unwrap_or_else(|_| config.empty_profile("default"));
        read(cx, config, &profile, file.clone())?.inspect(cx)
    });
    match inspected {
        Ok(inspected) => Box::new(inspected),
        Err(why) => Box::new(Stray { file, why }),
    }
}

impl SignIn for Stray {
    fn id(&self) -> String {
        format!("file/{}", self.file.stem())
    }

    fn account(&self) -> Option<String> {
        None
    }

    fn state(&self) -> State {
        State::Unknown
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn login(&self, _: &Context, _: LoginMethod) -> Result<Option<String>> {
        Err(self.why.clone())
    }

    fn logout(&self, cx: &Context) -> Result<SignedOut> {
        if self.file.take(cx)?.is_none() {
            return Ok(SignedOut::Already);
        }
        cli_cache::forget_role_sessions(cx);
        Ok(SignedOut::Removed {
            not_revoked: Some(self.why.message()),
            secrets: Vec::new(),
        })
    }

    fn owns(&self, entry: &Summary) -> bool {
        self.file.owns(entry)
    }
}
