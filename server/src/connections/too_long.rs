//! Gives a reason for a request whose address or headers are too long. hyper refuses those before
//! any route sees them, with an empty body, and has no setting for that.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::http::StatusCode;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

use crate::problem::Problem;

pub struct Explained(pub TcpStream);

/// What to send in place of `written`, if that is one of hyper's empty refusals.
fn explanation(written: &[u8]) -> Option<String> {
    let status = match written.get(..12)? {
        b"HTTP/1.1 414" => StatusCode::URI_TOO_LONG,
        b"HTTP/1.1 431" => StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
        _ => return None,
    };
    let detail = "The address is over 65,534 bytes, or the headers are too large. For the ranks of \
                  many long ids, send {\"product_ids\": […]} to POST /api/v1/ranks.";
    let body = serde_json::to_string(&Problem::new(status, detail)).ok()?;
    written.ends_with(b"\r\n\r\n").then(|| {
        format!(
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-type: application/problem+json\r\n\
             content-length: {}\r\n\r\n{body}",
            body.len()
        )
    })
}

impl AsyncWrite for Explained {
    fn poll_write(
        self: Pin<&mut Self>,
        task: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(task, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let stream = Pin::new(&mut self.0);
        if let [written] = slices
            && let Some(explanation) = explanation(written)
        {
            ready!(stream.poll_write(task, explanation.as_bytes()))?;
            return Poll::Ready(Ok(written.len()));
        }
        stream.poll_write_vectored(task, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(task)
    }
}

impl AsyncRead for Explained {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(task, buffer)
    }
}
