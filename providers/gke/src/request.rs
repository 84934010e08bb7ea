//! A request for a GKE token, and the source that it resolves to.

use std::fmt;
use std::str::FromStr;

use kubecred_core::{Context, Error, Identity, Inspection, Provider, Result};

use crate::adc::Adc;
use crate::gcloud::{Config, Gcloud};
use crate::{Account, Impersonation, auto};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Auto,
    Gcloud,
    Adc(Dialect),
}

/// Whose rules find the default credentials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// kubecred's, which also read the variables of Terraform's provider.
    Native,
    /// Those of Google's Go library, as in gke-gcloud-auth-plugin and Argo CD.
    Go,
}

#[derive(Clone, Debug)]
pub struct Gke {
    pub mode: Mode,
    /// Who signs in, before any impersonation.
    pub account: Option<Account>,
    pub impersonation: Option<Impersonation>,
    /// gcloud's `--project`, which does not choose the identity.
    pub project: Option<String>,
}

pub(crate) enum Source {
    Gcloud(Box<Gcloud>),
    Adc(Box<Adc>),
}

impl Gke {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            account: None,
            impersonation: None,
            project: None,
        }
    }

    pub(crate) fn source(&self, cx: &Context) -> Result<Source> {
        Ok(match self.mode {
            Mode::Auto => auto::choose(cx, self)?,
            Mode::Gcloud => Gcloud::resolve(cx, self.clone(), Config::read(cx)?)?.into(),
            Mode::Adc(dialect) => Adc::resolve(cx, self, dialect)?.into(),
        })
    }
}

impl Provider for Gke {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        Ok(match self.source(cx)? {
            Source::Gcloud(gcloud) => gcloud,
            Source::Adc(adc) => adc,
        })
    }

    fn inspect(&self, cx: &Context) -> Result<Inspection> {
        match self.source(cx) {
            Ok(Source::Gcloud(gcloud)) => Ok(gcloud.inspect(cx)),
            Ok(Source::Adc(adc)) => Ok(adc.inspect()),
            Err(error) if auto::needs_a_sign_in(&error) => {
                Ok(Gcloud::resolve(cx, self.clone(), Config::read(cx)?)?.inspect(cx))
            }
            Err(error) => Err(error),
        }
    }
}

impl From<Gcloud> for Source {
    fn from(gcloud: Gcloud) -> Self {
        Self::Gcloud(Box::new(gcloud))
    }
}

impl From<Adc> for Source {
    fn from(adc: Adc) -> Self {
        Self::Adc(Box::new(adc))
    }
}

impl Mode {
    /// What `--login` takes.
    pub const ALL: [Self; 3] = [Self::Auto, Self::Gcloud, Self::Adc(Dialect::Native)];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gcloud => "gcloud",
            Self::Adc(_) => "adc",
        }
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (Self::ALL.into_iter().find(|mode| mode.name() == text)).ok_or_else(|| {
            Error::usage(
                "the login mode is not one for GKE",
                "use auto, gcloud or adc",
            )
        })
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
