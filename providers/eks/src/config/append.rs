//! Adding a section to the AWS config, and changing nothing that is there.

use std::path::PathBuf;

use kubecred_core::ini::{Ini, Syntax};
use kubecred_core::text::Encoding;
use kubecred_core::{Context, Error, Result};

use super::Config;
use super::files::{SIZE_LIMIT, WHAT};

pub(crate) struct NewSection {
    path: PathBuf,
    header: String,
}

impl NewSection {
    /// Checks what can be checked before a person signs in.
    pub(crate) fn prepare(cx: &Context, config: &Config, kind: &str, name: &str) -> Result<Self> {
        // The AWS CLI and the SDKs disagree about quotes and spaces in a header.
        if !(name.chars()).all(|c| c.is_ascii_alphanumeric() || "-_.@+:/".contains(c)) {
            return Err(Error::usage(
                format!("{name:?} cannot be the name of a new {kind}"),
                "use only letters, digits and -_.@+:/",
            ));
        }
        let path = config.files.config.path.clone();
        let fault = match path.metadata() {
            Ok(file) => file.permissions().readonly().then_some("is read-only"),
            Err(_) => path.is_symlink().then_some("is a link that leads nowhere"),
        };
        if let Some(fault) = fault {
            let message = format!("cannot add a {kind}, because {} {fault}", path.display());
            return Err(Error::unusable(
                message,
                "mend that, or add the section yourself",
            ));
        }
        drop(cx.lock_file(&path)?);
        let header = match (kind, name) {
            ("profile", "default") => name.to_owned(),
            _ => format!("{kind} {name}"),
        };
        Ok(Self { path, header })
    }

    /// Appends it in the file's own encoding and line ends, and says so. No value may span lines.
    pub(crate) fn append(&self, cx: &Context, settings: &[(&str, &str)]) -> Result<String> {
        let (header, path) = (&self.header, self.path.display());
        let file = cx.lock_file(&self.path)?;
        let bytes = cx.read_bytes_if_present(WHAT, &self.path, SIZE_LIMIT)?;
        let changed = || {
            let message = format!("{path} changed during the sign-in, so [{header}] was not added");
            Error::unusable(message, "check the file, and run the command again")
        };
        let (mut text, encoding) =
            Encoding::detect(bytes.unwrap_or_default()).ok_or_else(changed)?;
        if Ini::parse(&text, Syntax::Python).is_ok_and(|it| it.section(header).is_some()) {
            return Err(changed());
        }

        let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        while !text.is_empty() && !text.ends_with(&end.repeat(2)) {
            text.push_str(end);
        }
        text.extend(["[", header, "]", end]);
        for (key, value) in settings {
            text.extend([key, " = ", value, end]);
        }
        file.edit(&encoding.encode(&text))?;
        Ok(format!("added [{header}] to {path}"))
    }
}
