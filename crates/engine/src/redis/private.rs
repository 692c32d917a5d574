//! A Redis of this process's own, on a Unix socket that only its user can reach.

use std::{
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tempfile::TempDir;
use tokio::{
    io::AsyncWriteExt,
    net::UnixStream,
    process::{Child, Command},
    time::sleep,
};
use tokio_util::task::AbortOnDropHandle;

/// Becomes the server, after starting a watcher on a pipe from this process. The pipe closes
/// however this process ends, `kill -9` included, and the watcher then ends the server. A line on
/// the pipe means that the server has already gone.
const LAUNCHER: &str = r#"
    exec 3<&0
    folder=$1; shift
    (read -r _ <&3 || { kill -9 $$; rm -f "$folder/redis.sock"; rmdir "$folder"; }) &
    exec "$@" 3<&-"#;

/// Keeps the server running until it is dropped.
pub struct PrivateRedis {
    _supervisor: AbortOnDropHandle<()>,
    folder: TempDir,
}

impl PrivateRedis {
    /// Starts `redis-server` or `valkey-server`; `None` if neither is on the `PATH`.
    pub async fn start() -> io::Result<Option<Self>> {
        let Some(program) =
            ["redis-server", "valkey-server"].iter().find_map(|name| which::which(name).ok())
        else {
            return Ok(None);
        };
        // Not in the data folder, whose path may be too long for a socket.
        let private = std::fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("ranking-lab-").permissions(private).tempdir()?;
        let child = launch(&program, folder.path())?;
        let supervisor = tokio::spawn(supervise(child, program, folder.path().to_owned()));
        let this = Self { _supervisor: AbortOnDropHandle::new(supervisor), folder };
        for _ in 0..1000 {
            if UnixStream::connect(this.socket()).await.is_ok() {
                return Ok(Some(this));
            }
            sleep(Duration::from_millis(5)).await;
        }
        Err(io::Error::other("it did not open its socket within 5 seconds"))
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("redis.sock")
    }

    pub fn url(&self) -> String {
        format!("unix://{}", self.socket().display())
    }
}

fn launch(program: &Path, folder: &Path) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", LAUNCHER, "sh"])
        .args([folder, program])
        .args(["--port", "0", "--save", "", "--appendonly", "no", "--lazyfree-lazy-expire", "yes"])
        .args(["--unixsocketperm", "700", "--unixsocket"])
        .arg(folder.join("redis.sock"))
        .current_dir(folder)
        // Ctrl-C in a terminal must not end the watcher before this process.
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

async fn supervise(mut child: Child, program: PathBuf, folder: PathBuf) {
    loop {
        let watcher = child.stdin.take();
        let status = child.wait().await;
        if let Some(mut watcher) = watcher {
            _ = watcher.write_all(b"\n").await;
        }
        tracing::warn!(?status, "the private Redis ended; starting it again");
        child = loop {
            sleep(Duration::from_millis(500)).await;
            match launch(&program, &folder) {
                Ok(child) => break child,
                Err(error) => tracing::warn!(%error, "could not start the private Redis"),
            }
        };
    }
}
