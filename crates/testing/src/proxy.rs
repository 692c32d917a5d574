//! A TCP proxy between two loopback ports, which a test can cut or silence.

use std::sync::{Arc, Mutex};

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinHandle,
};

pub struct TestProxy {
    pub port: u16,
    is_open: watch::Sender<bool>,
    /// The connections that it has silenced, which stay open.
    silenced: Arc<Mutex<Vec<[TcpStream; 2]>>>,
    task: JoinHandle<()>,
}

impl TestProxy {
    pub async fn to(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, is_open) = (listener.local_addr().unwrap().port(), watch::Sender::new(true));
        let silenced = Arc::<Mutex<Vec<_>>>::default();
        let (state, held) = (is_open.clone(), silenced.clone());
        let task = tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let (mut is_open, held) = (state.subscribe(), held.clone());
                tokio::spawn(async move {
                    let Ok(mut server) = TcpStream::connect(("127.0.0.1", target)).await else {
                        return;
                    };
                    _ = (client.set_nodelay(true), server.set_nodelay(true));
                    tokio::select! {
                        biased;
                        _ = is_open.wait_for(|is_open| !is_open) => {}
                        _ = copy_bidirectional(&mut client, &mut server) => return,
                    }
                    held.lock().unwrap().push([client, server]);
                });
            }
        });
        Self { port, is_open, silenced, task }
    }

    /// From now on no connection passes anything, and none closes, as behind a firewall that has
    /// forgotten them.
    pub fn silence(&self) {
        self.is_open.send_replace(false);
    }

    /// Lets new connections through. Those that were silenced stay so.
    pub fn reopen(&self) {
        self.is_open.send_replace(true);
    }
}

impl Drop for TestProxy {
    fn drop(&mut self) {
        self.task.abort();
        self.silenced.lock().unwrap().clear();
    }
}
