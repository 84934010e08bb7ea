//! What the browser shows when it comes back. No page repeats anything from the request.

use hyper::{Response, StatusCode, http};

#[derive(Clone, Copy)]
pub(crate) enum Page {
    Done,
    Failed,
    Unexpected,
}

impl Page {
    pub(crate) fn response(self) -> http::Result<Response<String>> {
        let (status, colour, title, text) = match self {
            // The code has yet to be exchanged, which can still fail.
            Self::Done => (
                StatusCode::OK,
                "#2da44e",
                "You can close this tab",
                "kubecred has received your sign-in, and is finishing it where you started.",
            ),
            Self::Failed => (
                StatusCode::OK,
                "#e5534b",
                "The sign-in failed",
                "It was cancelled or refused, and nothing was changed. kubecred shows the reason \
                 where you started it. To try again, run <code>kubecred login</code>.",
            ),
            Self::Unexpected => (
                StatusCode::BAD_REQUEST,
                "#d4a72c",
                "This is not the sign-in that kubecred is waiting for",
                "This tab may be from an earlier attempt, so it was ignored. Use the newest tab, \
                 or the address that kubecred printed.",
            ),
        };
        Response::builder()
            .status(status)
            .header("content-type", "text/html; charset=utf-8")
            .header(
                "content-security-policy",
                "default-src 'none'; style-src 'unsafe-inline'",
            )
            // The page's address holds the code.
            .header("cache-control", "no-store")
            .body(format!(
                include_str!("page.html"),
                colour = colour,
                title = title,
                text = text
            ))
    }
}
