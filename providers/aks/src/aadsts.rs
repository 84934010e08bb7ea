//! Entra's AADSTS error codes. Microsoft may change them, so they only refine the OAuth `error`.

/// Why Entra refused a request.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    /// The refresh token no longer works for any server.
    SignInEnded,
    SecondFactorNeeded,
    /// Any other problem, with its hint.
    Other(&'static str),
}

impl Cause {
    pub(crate) fn hint(self) -> &'static str {
        match self {
            Self::SignInEnded => "the sign-in was revoked or has expired; sign in again",
            Self::SecondFactorNeeded => {
                "a second factor is required, which a password alone cannot give; sign in with \
                 --login interactive or `az login`"
            }
            Self::Other(hint) => hint,
        }
    }
}

/// `None` for a code that kubecred does not know.
pub(crate) fn cause(code: u64) -> Option<Cause> {
    Some(Cause::Other(match code {
        50_132 | 50_133 | 50_173 | 70_008 | 70_043 | 700_082 | 700_084 => {
            return Some(Cause::SignInEnded);
        }
        50_076 | 50_078 | 50_079 | 50_158 => return Some(Cause::SecondFactorNeeded),
        7_000_215 => "the client secret is wrong; use the secret's value, not its id",
        7_000_222 => "the client secret has expired; create a new one for the application",
        700_016 => {
            "this tenant does not know the client id; check both, and any variable that sets them"
        }
        7_000_218 => {
            "a person cannot sign in to this application; unset a stray AZURE_CLIENT_ID, or allow \
             public client flows for it"
        }
        700_025 => {
            "this is a public client, such as AKS's own; give the service principal's client id"
        }
        700_027 => {
            "register this certificate on the application, and check that the key is its own"
        }
        700_024 => {
            "the federated token is outside its validity; get a new one, and check the clock"
        }
        70_021 | 700_211 | 700_212 | 700_213 | 7_002_138 => {
            "no federated credential matches; align its issuer, subject and audience with the \
             token's, case included"
        }
        90_002 => "the tenant was not found; check the tenant id and --environment",
        90_038 => "the tenant is in another cloud; set --environment",
        70_011 | 1_002_012 | 500_011 => {
            "the tenant does not know this server id; leave --server-id out for managed AKS"
        }
        50_005 | 50_097 | 53_000..=53_003 | 530_032 | 530_035 => {
            "a Conditional Access rule blocks this sign-in, and the tenant's sign-in log names it; \
             such rules often allow only a browser on a compliant device"
        }
        50_126 => {
            "the user name or password is wrong; correct it before trying again, or the account \
             locks"
        }
        50_055 => "the password has expired; change it",
        50_053 | 50_057 => {
            "the account is locked or disabled; ask an administrator, and do not retry"
        }
        50_020 | 50_034 => {
            "the account is not in this tenant; use another, or have it invited as a guest"
        }
        65_001 => "nobody has consented to this application; ask an administrator for consent",
        50_105 => "the account is not assigned to this application; ask an administrator",
        70_019 | 70_020 => "the device code has expired; run the command again",
        50_196 => "Entra saw too many identical requests; wait a little, and leave the cache on",
        _ => return None,
    }))
}

/// The first `AADSTS` code in a message.
pub(crate) fn code_in(text: &str) -> Option<u64> {
    let (_, rest) = text.split_once("AADSTS")?;
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
