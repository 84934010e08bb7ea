//! Reading one file.

use std::path::Path;

use kubecred_core::text::Encoding;
use kubecred_core::{Context, Error, Result};

use super::parse::{self, ParseError, Problem};
use super::syntax::{Block, Source};
use crate::formats::location::Location;

const LIMIT: u64 = 64 << 20;

/// A file that could not be read or parsed.
pub(crate) struct Unreadable {
    pub(crate) location: Location,
    pub(crate) error: Error,
}

/// Terraform allows any bytes in a comment, and a lone carriage return does not end one.
pub(crate) fn read_text(cx: &Context, path: &Path) -> Result<String> {
    let bytes = cx.read_bytes_if_present("the Terraform file", path, LIMIT)?;
    let bytes = bytes.ok_or_else(|| {
        let message = format!("{} is a link to a file that does not exist", path.display());
        Error::unusable(message, "correct or remove the link")
    })?;
    let text = Encoding::detect(&bytes).map(|(text, _)| text);
    Ok(text.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned()))
}

/// See [`parse::file`] for `has_blocks`.
pub(super) fn read(cx: &Context, path: &Path, has_blocks: bool) -> Result<Block, Box<Unreadable>> {
    let text = read_text(cx, path).map_err(|error| Unreadable {
        location: Location::new(path, 1),
        error,
    })?;
    parse::file(&Source::new(path.to_owned(), text), has_blocks).map_err(
        |ParseError { position, problem }| {
            let location = position.location();
            let hint = match problem {
                Problem::Expected(_) => "`terraform validate` says more",
                Problem::TooDeep | Problem::TooManyItems => {
                    "move what is not about providers to another file"
                }
            };
            let message = format!("{} {problem} (line {})", path.display(), location.line);
            let error = Error::unusable(message, hint);
            Box::new(Unreadable { location, error })
        },
    )
}

pub(crate) fn check_time(cx: &Context) -> Result<()> {
    if cx.deadline.remaining().is_zero() {
        let message = "time ran out while checking the Terraform files";
        return Err(Error::unavailable(
            message,
            "allow more time with --timeout",
        ));
    }
    Ok(())
}
