//! Role sessions from AWS STS.

use std::time::Duration;

use aws_sdk_sts::operation::get_caller_identity::GetCallerIdentityOutput;
use aws_sdk_sts::types::Credentials;
use aws_types::SdkConfig;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Cause, Context, Error, Expiring, Result, Secret, Timestamp};

use crate::keys::Keys;
use crate::sdk::{Api, Endpoint};
use crate::{Region, Role, SessionName};

pub(crate) const STS: Api = Api {
    name: "AWS STS",
    id: "sts",
};

/// The environment variables that select the identity, for the command that a hint names.
const SELECTING_VARIABLES: [&str; 7] = [
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "DEFAULT_ROLE",
];

pub(crate) struct Sts<'a> {
    pub(crate) endpoint: &'a Endpoint,
    pub(crate) region: &'a Region,
}

impl Sts<'_> {
    /// Adds a session of `role` to a key. The region is left out, as a session from one regional
    /// endpoint works in all of its partition; one from the global endpoint may not.
    pub(crate) fn add_to(&self, key: KeyBuilder, role: &Role) -> KeyBuilder {
        let Role {
            arn,
            session_name,
            external_id,
            duration,
            mfa_serial,
        } = role;
        self.endpoint
            .add_to(key)
            .with("partition", self.region.partition().name)
            .with("global", [self.region.is_global().into()])
            .with("role", arn)
            .with("session name", format!("{session_name:?}"))
            .with_optional("external id", external_id.as_ref())
            .with_optional(
                "duration",
                duration.map(|span| span.as_secs().to_be_bytes()),
            )
            .with_optional("mfa serial", mfa_serial.as_ref())
    }

    pub(crate) fn assume_role(
        &self,
        cx: &Context,
        keys: &Keys,
        role: &Role,
    ) -> Result<Expiring<Keys>> {
        let forwarded = match role.session_name {
            SessionName::Forwarded => self.own_session_name(cx, keys)?,
            _ => None,
        };
        let session_name = forwarded.unwrap_or_else(|| session_name(&role.session_name, cx.now()));
        let serial = role.mfa_serial.as_deref();
        let code = serial
            .map(|serial| ask_mfa_code(cx, role, serial, self.region))
            .transpose()?;
        let output = self.endpoint.call(
            cx,
            self.region,
            async |config| {
                client(&config, keys)
                    .assume_role()
                    .role_arn(&role.arn)
                    .role_session_name(&session_name)
                    .set_external_id(role.external_id.clone())
                    .set_duration_seconds(duration_seconds(role))
                    .set_serial_number(role.mfa_serial.clone())
                    .set_token_code(code.as_ref().map(|code| code.expose().to_owned()))
                    .send()
                    .await
            },
            |_, code, said| {
                let error = masking(
                    keys,
                    refusal(&format!("to assume {}", role.arn), code, &said),
                );
                if code == "AccessDenied" && is_the_caller(&role.arn, &said) {
                    return error.with_hint(
                        "the caller has this role already, so drop the --role-arn (or --role, or \
                         the profile's role_arn) that asks for it again",
                    );
                }
                error
            },
        )?;
        self.session(output.credentials)
    }

    pub(crate) fn assume_role_with_web_identity(
        &self,
        cx: &Context,
        token: &Secret,
        role: &Role,
    ) -> Result<Expiring<Keys>> {
        let output = self.endpoint.call(
            cx,
            self.region,
            async |config| {
                aws_sdk_sts::Client::new(&config)
                    .assume_role_with_web_identity()
                    .role_arn(&role.arn)
                    .role_session_name(session_name(&role.session_name, cx.now()))
                    .set_duration_seconds(duration_seconds(role))
                    .web_identity_token(token.expose())
                    .send()
                    .await
            },
            |_, code, said| {
                let error = refusal(&format!("to assume {}", role.arn), code, &said).masking(token);
                match code {
                    "AccessDenied" => error.with_hint(
                        "the role's trust policy must allow sts:AssumeRoleWithWebIdentity for \
                         this token's issuer, audience and subject",
                    ),
                    // STS also answers this while it cannot get the issuer's keys.
                    "InvalidIdentityToken" => error.transient_for(Duration::from_secs(3)),
                    _ => error,
                }
            },
        )?;
        self.session(output.credentials)
    }

    fn own_session_name(&self, cx: &Context, keys: &Keys) -> Result<Option<String>> {
        let user_id = (self.caller(cx, keys)?.user_id)
            .ok_or_else(|| self.endpoint.service.bad_reply("it has no UserId"))?;
        Ok(match *user_id.split(':').collect::<Vec<_>>() {
            [_, name] => Some(name.to_owned()),
            _ => None,
        })
    }

    /// The id of the account that `keys` belong to. This needs no permission.
    pub(crate) fn account_of(&self, cx: &Context, keys: &Keys) -> Result<String> {
        let account = self.caller(cx, keys)?.account;
        account.ok_or_else(|| self.endpoint.service.bad_reply("it has no Account"))
    }

    fn caller(&self, cx: &Context, keys: &Keys) -> Result<GetCallerIdentityOutput> {
        self.endpoint.call(
            cx,
            self.region,
            async |config| client(&config, keys).get_caller_identity().send().await,
            |_, code, said| masking(keys, refusal("to name the caller", code, &said)),
        )
    }

    fn session(&self, credentials: Option<Credentials>) -> Result<Expiring<Keys>> {
        let whole = |c: Credentials| {
            Some(Expiring {
                value: Keys::temporary(&c.access_key_id, &c.secret_access_key, &c.session_token)?,
                // The SDK puts the epoch in place of a missing time.
                expires_at: Timestamp::from_timestamp(c.expiration.secs(), 0)
                    .filter(|end| *end != Timestamp::UNIX_EPOCH)?,
            })
        };
        let session = credentials.and_then(whole);
        session.ok_or_else(|| self.endpoint.incomplete_reply())
    }
}

fn client(config: &SdkConfig, keys: &Keys) -> aws_sdk_sts::Client {
    let config = aws_sdk_sts::config::Builder::from(config).credentials_provider(keys.for_sdk());
    aws_sdk_sts::Client::from_conf(config.build())
}

fn duration_seconds(role: &Role) -> Option<i32> {
    role.duration?.as_secs().try_into().ok()
}

fn session_name(name: &SessionName, now: Timestamp) -> String {
    let nanos = now.timestamp_nanos_opt().unwrap_or_default();
    match name {
        SessionName::Fixed(name) => name.clone(),
        SessionName::Botocore => format!("botocore-session-{}", now.timestamp()),
        SessionName::GoSdk | SessionName::Forwarded => format!("aws-go-sdk-{nanos}"),
        SessionName::GoWebIdentity => nanos.to_string(),
    }
}

fn ask_mfa_code(cx: &Context, role: &Role, serial: &str, region: &Region) -> Result<Secret> {
    const TRIES: usize = 3;
    // When the hint's command is run by hand, no client passes the cluster's address. So if the
    // region came from that address, the hint sets it.
    let from_the_client = cx
        .cluster_address
        .and_then(Region::of_cluster_address)
        .filter(|it| it == region);
    let env = from_the_client.map_or_else(
        || cx.env.clone(),
        |region| cx.env.with("AWS_REGION", region.as_str()),
    );
    let by_hand = Context {
        env: &env,
        ..cx.clone()
    };
    let person = by_hand.person_for(
        &format!("{} needs an MFA code", role.arn),
        &SELECTING_VARIABLES,
    )?;
    for _ in 0..TRIES {
        let answer = person.ask_hidden(&format!("MFA code for {serial}"))?;
        // Authenticator apps show the code in two groups.
        let code: String = answer.expose().split_whitespace().collect();
        if code.len() == 6 && code.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(code.into());
        }
        person.tell("an MFA code is six digits");
    }
    Err(Error::new(
        kubecred_core::ErrorKind::NeedsPerson,
        "no MFA code of six digits was given",
        "run the command again, and type the code that the device shows",
    ))
}

/// Whether a refusal names a session of the role `arn` as the caller. A session's ARN has the
/// role's name without its path.
fn is_the_caller(arn: &str, said: &str) -> bool {
    let ["arn", partition, _, _, account, resource] = *arn.split(':').collect::<Vec<_>>() else {
        return false;
    };
    let name = resource.rsplit('/').next().unwrap_or_default();
    said.contains(&format!(
        "arn:{partition}:sts::{account}:assumed-role/{name}/"
    ))
}

/// A signature error quotes the request, session token included.
pub(crate) fn masking(keys: &Keys, error: Error) -> Error {
    let secrets = [Some(&keys.secret), keys.session_token.as_ref()];
    secrets.into_iter().flatten().fold(error, Error::masking)
}

fn refusal(action: &str, code: &str, said: &str) -> Error {
    let hint = match code {
        "AccessDenied" if said.contains("MultiFactorAuthentication") => {
            "wait for the device's next code and try again; check mfa_serial in the profile"
        }
        "AccessDenied" => {
            "the role's trust policy must allow this caller, with its external id or MFA if it \
             asks for them, and the caller needs sts:AssumeRole; --verbose shows who the caller is"
        }
        "InvalidClientTokenId" => {
            "the access key is unknown, inactive or from another partition, or its session token \
             is missing; --verbose shows where it came from"
        }
        "SignatureDoesNotMatch"
            if said.contains("Signature expired") || said.contains("not yet current") =>
        {
            "this machine's clock is wrong; set it right"
        }
        "SignatureDoesNotMatch" => "the secret key does not belong to the access key",
        "ExpiredToken" | "ExpiredTokenException" => {
            "the source credentials have expired; get new ones"
        }
        "InvalidIdentityToken" | "IDPRejectedClaim" => {
            "check that IAM has an OIDC provider for the token's issuer and audience"
        }
        "RegionDisabledException" => {
            "turn STS on for this region in the account, or use another region"
        }
        "ValidationError" if said.contains("DurationSeconds") => {
            "ask for a shorter session: the role sets a maximum, and one role gets an hour of \
             another"
        }
        _ => "check the role's ARN and the settings that go with it",
    };
    let error = Error::refused(format!("AWS STS refused {action}: {said}"), hint);
    match code {
        "AccessDenied" => error.with_cause(Cause::Denied),
        _ => error,
    }
}
