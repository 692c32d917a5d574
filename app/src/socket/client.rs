//! The client of the streaming server function.

use std::pin::pin;

use futures::{Sink, Stream, StreamExt, channel::mpsc, future::select};
use gloo_net::websocket::{Message, futures::WebSocket};
use leptos::{
    prelude::location,
    server_fn::{
        Bytes,
        client::{Client, browser::BrowserClient},
    },
    task::spawn_local,
};

use crate::Failure;

/// Leptos's own client reports a closed socket as an error, on the console too. Here a close is
/// ordinary: the stream ends, and the page reconnects.
pub struct Socket;

impl Client<Failure> for Socket {
    type Request = <BrowserClient as Client<Failure>>::Request;
    type Response = <BrowserClient as Client<Failure>>::Response;

    fn send(
        request: Self::Request,
    ) -> impl Future<Output = Result<Self::Response, Failure>> + Send {
        <BrowserClient as Client<Failure>>::send(request)
    }

    async fn open_websocket(
        path: &str,
    ) -> Result<
        (
            impl Stream<Item = Result<Bytes, Bytes>> + Send + 'static,
            impl Sink<Bytes> + Send + 'static,
        ),
        Failure,
    > {
        let origin = location().origin().unwrap_or_default().replacen("http", "ws", 1);
        let socket = WebSocket::open(&format!("{origin}{path}")).map_err(Failure::new)?;
        let (outgoing, to_send) = mpsc::unbounded::<Bytes>();
        let (received, incoming) = mpsc::unbounded();
        spawn_local(async move {
            let (sink, mut messages) = socket.split();
            let sending = to_send.map(|bytes| Ok(Message::Bytes(bytes.into()))).forward(sink);
            let receiving = async {
                while let Some(Ok(Message::Bytes(bytes))) = messages.next().await
                    && received.unbounded_send(Ok(bytes.into())).is_ok()
                {}
            };
            select(pin!(sending), pin!(receiving)).await;
        });
        Ok((incoming, outgoing))
    }

    fn spawn(future: impl Future<Output = ()> + Send + 'static) {
        spawn_local(future);
    }
}
