//! Where the other issuer's token comes from: a file's `credential_source`.

use std::collections::BTreeMap;
use std::path::Path;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Method, Reach, Service, Url};
use kubecred_core::{Context, Error, Result, Secret, text};
use serde::Deserialize;
use serde_json::Value;

use super::Exchange;
use super::aws::{self, Aws};
use super::executable::{self, Executable};
use crate::adc::file::{CredentialsFile, given};

#[derive(Deserialize)]
pub(super) struct CredentialSource {
    environment_id: Option<String>,
    file: Option<String>,
    url: Option<String>,
    headers: Option<BTreeMap<String, Secret>>,
    format: Option<FormatFields>,
    executable: Option<executable::Fields>,
    #[serde(flatten)]
    aws: aws::Fields,
}

#[derive(Default, Deserialize)]
struct FormatFields {
    r#type: Option<String>,
    subject_token_field_name: Option<String>,
}

pub(super) enum Subject {
    /// It was read from a file.
    Token(Secret),
    Url {
        url: Url,
        headers: BTreeMap<String, Secret>,
        format: Format,
    },
    Aws(Aws),
    Executable(Executable),
}

pub(super) enum Format {
    Text,
    Json { field: String },
}

impl Subject {
    /// Of several sources, this takes the one that Google's libraries take.
    pub(super) fn resolve(
        cx: &Context,
        file: &CredentialsFile,
        source: CredentialSource,
    ) -> Result<Self> {
        let url = given(source.url);
        match source.environment_id.as_deref() {
            Some("aws1") => return Ok(Self::Aws(Aws::resolve(cx, file, source.aws, url)?)),
            Some("") | None => {}
            Some(_) => return Err(file.damaged("its `environment_id` is not aws1")),
        }
        let format = Format::read(file, source.format.unwrap_or_default())?;
        if let Some(path) = given(source.file) {
            let what = "the subject token's file";
            let token = format.token_in(&cx.read_text(what, Path::new(&path))?);
            token.map(Self::Token).map_err(|problem| {
                let hint = "check the step that writes it, and the credential source's `format`";
                Error::unusable(format!("{what} {path} is not usable: {problem}"), hint)
            })
        } else if let Some(url) = url {
            Ok(Self::Url {
                url: file.url("url", &url)?,
                headers: source.headers.unwrap_or_default(),
                format,
            })
        } else if let Some(fields) = source.executable {
            Executable::resolve(cx, file, fields).map(Self::Executable)
        } else {
            Err(file.damaged("its `credential_source` names no file, URL, executable or AWS"))
        }
    }

    pub(super) fn is_visible(&self) -> bool {
        match self {
            Self::Token(_) => true,
            Self::Aws(aws) => aws.is_visible(),
            Self::Url { .. } | Self::Executable(_) => false,
        }
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        match self {
            Self::Token(token) => key.with_secret("subject token", token),
            Self::Aws(aws) => aws.add_to(key),
            Self::Url { .. } | Self::Executable(_) => key,
        }
    }

    pub(super) fn token(&self, cx: &Context, exchange: &Exchange) -> Result<Secret> {
        match self {
            Self::Token(token) => Ok(token.clone()),
            Self::Url {
                url,
                headers,
                format,
            } => {
                let service = service_at("the subject token's URL", url);
                let headers: Vec<_> = headers.iter().map(|(name, it)| (&**name, it)).collect();
                let text = text_at(cx, &service, Method::GET, url, &headers)?;
                (format.token_in(text.expose())).map_err(|problem| service.bad_reply(&problem))
            }
            Self::Aws(aws) => aws.token(cx, &exchange.audience),
            Self::Executable(executable) => executable.token(cx, exchange),
        }
    }
}

impl Format {
    fn read(file: &CredentialsFile, fields: FormatFields) -> Result<Self> {
        match (
            given(fields.r#type).as_deref(),
            fields.subject_token_field_name,
        ) {
            (None | Some("text"), _) => Ok(Self::Text),
            (Some("json"), Some(field)) => Ok(Self::Json { field }),
            _ => Err(file.damaged(
                "its `format` is neither text, nor json with a `subject_token_field_name`",
            )),
        }
    }

    fn token_in(&self, text: &str) -> Result<Secret, String> {
        let json: Value;
        let token = match self {
            Self::Text => text.trim(),
            Self::Json { field } => {
                json = text::parse_json(text.as_bytes())?;
                json.get(field).and_then(Value::as_str).unwrap_or_default()
            }
        };
        if token.is_empty() {
            return Err("it holds no token".to_owned());
        }
        Ok(token.into())
    }
}

/// Plain HTTP means another cloud's metadata service, which is never reached through a proxy.
pub(super) fn service_at(name: &'static str, url: &Url) -> Service {
    let is_local = url.scheme() == "http";
    Service::new(
        name,
        if is_local {
            Reach::Local
        } else {
            Reach::Remote
        },
    )
}

/// The body of a reply. That of a refusal is not shown, as it may repeat the headers.
pub(super) fn text_at(
    cx: &Context,
    service: &Service,
    method: Method,
    url: &Url,
    headers: &[(&str, &Secret)],
) -> Result<Secret> {
    let request = http::request(method, url, headers, Vec::new())?;
    let reply = cx.retry(|| cx.send(service, request.clone()))?;
    if !reply.status().is_success() {
        return Err(Error::refused(
            format!("{} answered {}", service.name, reply.status()),
            "check the file's `credential_source`; it works only on the machine or in the job \
             that it was made for",
        ));
    }
    let text = text::decode(reply.into_body());
    (text.map(Secret::from)).ok_or_else(|| service.bad_reply("it is not text"))
}
