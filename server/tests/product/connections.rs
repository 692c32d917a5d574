//! Clients that connect and then say little or nothing.

use reqwest::Method;
use testing::{PATIENCE, eventually};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use crate::app::*;

async fn say(server: &Server, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", server.port)).await.unwrap();
    stream.write_all(bytes).await.unwrap();
    stream
}

/// Announces a body and sends none of it.
async fn announce(server: &Server, path: &str, bytes: usize) -> TcpStream {
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: {bytes}\r\n\r\n"
    );
    say(server, head.as_bytes()).await
}

async fn status(stream: &mut TcpStream) -> String {
    let mut line = [0; 12];
    timeout(PATIENCE, stream.read_exact(&mut line)).await.unwrap().unwrap();
    String::from_utf8_lossy(&line[9..]).into()
}

fn kilobytes(server: &Server) -> usize {
    let mut ps = std::process::Command::new("ps");
    let output =
        ps.args(["-o", "rss=", "-p", &server.process.0.id().to_string()]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

#[tokio::test]
async fn silent_connections_cost_little_give_way_and_time_out() {
    rlimit::increase_nofile_limit(4096).unwrap();
    let app = App::new().after(&[], "ulimit -n 1024");
    let server = app.serve(&[]).await;
    let (before, mut silent) = (kilobytes(&server), Vec::new());
    for number in 0..1500 {
        silent.push(say(&server, [&b""[..], b"GET /hea"][number % 2]).await);
    }
    assert_eq!(status(&mut say(&server, b"GET /healthz HTTP/1.1\r\n\r\n").await).await, "200");
    assert!(kilobytes(&server) < before + 50_000, "{before} became {}", kilobytes(&server));
    // The newest were not closed to make room, so it is the timeout that ends them.
    let has_ended = |stream: &TcpStream| !matches!(stream.try_read(&mut [0]), Err(error) if error.kind() == std::io::ErrorKind::WouldBlock);
    assert!(!has_ended(&silent[1499]));
    for stream in &mut silent {
        assert!(matches!(timeout(PATIENCE, stream.read(&mut [0])).await, Ok(Ok(0) | Err(_))));
    }
    server.text("/readyz").await;
}

#[tokio::test]
async fn stalled_uploads_hold_only_what_they_sent_and_not_for_long() {
    let app = App::new();
    let server = app.serve(&[]).await;
    for (path, bytes) in [("/api/v1/events", (16 << 20) + 1), ("/api/v1/previews", (1 << 20) + 1)] {
        assert_eq!(status(&mut announce(&server, path, bytes).await).await, "413");
    }
    let post = async |bytes: usize| {
        let body = format!("[{}]", " ".repeat(bytes));
        server
            .request(Method::POST, "/api/v1/events")
            .body(body)
            .send()
            .await
            .map_err(|error| error.to_string())
    };
    let mut stalled = Vec::new();
    for _ in 0..20 {
        stalled.push(announce(&server, "/api/v1/events", 16 << 20).await);
    }
    assert_eq!(post(1 << 20).await.unwrap().status(), 200);

    // Eight that stall near their end do use the memory up, but not for small posts.
    let nearly_all = vec![b' '; 15 << 20];
    for stream in &mut stalled[..8] {
        stream.write_all(&nearly_all).await.unwrap();
    }
    let just_too_much = (8 << 20) + 9 * (64 << 10);
    let await_status = async |status: u16| {
        let answer = async || {
            Some(post(just_too_much).await?)
                .filter(|it| it.status() == status)
                .ok_or(format!("a large post gets {status}"))
        };
        eventually(answer).await
    };
    let refusal = await_status(429).await;
    assert_eq!(refusal.headers()["retry-after"], "1");
    assert_eq!(post(1000).await.unwrap().status(), 200);
    for stream in &mut stalled[8..] {
        assert_eq!(status(stream).await, "408");
    }
    await_status(200).await;
}
