use std::{
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use tempfile::TempDir;

use crate::{Process, eventually, free_port, process::unprivileged};

pub struct TestMariaDb {
    _process: Process,
    pub port: u16,
    _folder: TempDir,
}

impl TestMariaDb {
    pub async fn start() -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let path = folder.path().display();
        let settings = [
            "--no-defaults".to_owned(),
            format!("--datadir={path}/data"),
            format!("--tmpdir={path}"),
            "--innodb-log-file-size=8M".to_owned(),
        ];
        let made = unprivileged(program("mariadb-install-db"), folder.path())
            .args(&settings)
            .args(["--auth-root-authentication-method=normal", "--skip-test-db"])
            .output()
            .unwrap();
        assert!(
            made.status.success(),
            "mariadb-install-db: {}",
            String::from_utf8_lossy(&made.stderr)
        );
        let process = Process::spawn(
            unprivileged(program("mariadbd"), folder.path())
                .args(&settings)
                .args([
                    "--bind-address=127.0.0.1",
                    &format!("--port={port}"),
                    &format!("--socket={path}/socket"),
                ])
                .stderr(Stdio::null()),
        );
        let server = Self { _process: process, port, _folder: folder };
        eventually(async || {
            server
                .client("SELECT 1")
                .status
                .success()
                .then_some(())
                .ok_or_else(|| "MariaDB is up".to_owned())
        })
        .await;
        server
    }

    /// Runs SQL as root.
    pub fn run(&self, sql: &str) {
        let output = self.client(sql);
        assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn client(&self, sql: &str) -> Output {
        Command::new(program("mariadb"))
            .args(["--no-defaults", "--default-character-set=utf8mb4", "-uroot", "-h127.0.0.1"])
            .args([&format!("-P{}", self.port), "-e", sql])
            .output()
            .unwrap()
    }
}

/// Debian keeps the server off an ordinary user's `PATH`.
fn program(name: &str) -> PathBuf {
    let found = which::which(name).or_else(|_| which::which(format!("/usr/sbin/{name}")));
    found.unwrap_or_else(|_| panic!("no {name}; scripts/test installs it"))
}
