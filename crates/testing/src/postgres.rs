use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use tempfile::TempDir;

use crate::{Process, eventually, free_port, process::unprivileged};

pub struct TestPostgres {
    process: Process,
    pub port: u16,
    folder: TempDir,
}

impl TestPostgres {
    pub async fn start() -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let made = unprivileged(Self::program("initdb"), folder.path())
            .args([
                "-D",
                "data",
                "-U",
                "postgres",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
                "--no-sync",
            ])
            .output()
            .unwrap();
        assert!(made.status.success(), "initdb: {}", String::from_utf8_lossy(&made.stderr));
        let postgres = Self { process: launch(port, &folder), port, folder };
        postgres.wait().await;
        postgres
    }

    /// The path of one of PostgreSQL's programs, which Debian and Homebrew keep off the `PATH`.
    pub fn program(name: &str) -> PathBuf {
        let debian = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let mut folders: Vec<PathBuf> = debian.map(|version| version.path().join("bin")).collect();
        folders.sort();
        let found = folders.iter().rev().map(|folder| folder.join(name)).find(|path| path.exists());
        found
            .or_else(|| which::which(name).ok())
            .unwrap_or_else(|| panic!("no {name}; scripts/test installs it"))
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// Ends the server as a crash would, with no checkpoint.
    pub fn crash(&mut self) {
        self.process.end("QUIT");
    }

    pub async fn restart(&mut self) {
        self.crash();
        self.process = launch(self.port, &self.folder);
        self.wait().await;
    }

    /// Makes a replica that gets nothing after this moment.
    pub fn freeze_replica(&self) {
        let mut copy = unprivileged(Self::program("pg_basebackup"), self.folder.path());
        let made =
            copy.args(["-D", "replica", "-c", "fast", "-N", "-d", &self.url()]).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    }

    /// Crashes, and has the frozen replica take over at the same address.
    pub async fn fail_over(&mut self) {
        self.crash();
        let folder = self.folder.path();
        std::fs::rename(folder.join("data"), folder.join("lost")).unwrap();
        std::fs::rename(folder.join("replica"), folder.join("data")).unwrap();
        self.restart().await;
    }

    /// Starts a PgBouncer in front, with its default settings, and returns it with its URL.
    pub async fn bouncer(&self) -> (Process, String) {
        let port = free_port();
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={} user=postgres\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n",
            self.port
        );
        std::fs::write(self.folder.path().join("pgbouncer.ini"), settings).unwrap();
        let mut command = unprivileged("pgbouncer", self.folder.path());
        let process = Process::spawn(command.arg("pgbouncer.ini").stderr(Stdio::null()));
        eventually(async || {
            std::net::TcpStream::connect(("127.0.0.1", port)).map_err(|it| it.to_string())
        })
        .await;
        (process, format!("postgres://postgres@127.0.0.1:{port}/postgres"))
    }

    /// Runs SQL through `psql`, and returns what it prints.
    pub fn run(&self, sql: &str) -> String {
        let mut psql = Command::new(Self::program("psql"));
        let output =
            psql.args(["-XAt", "-v", "ON_ERROR_STOP=1", "-c", sql, &self.url()]).output().unwrap();
        assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    async fn wait(&self) {
        eventually(async || {
            let status =
                Command::new(Self::program("pg_isready")).args(["-q", "-d", &self.url()]).status();
            status.unwrap().success().then_some(()).ok_or_else(|| "PostgreSQL is up".to_owned())
        })
        .await;
    }
}

impl Drop for TestPostgres {
    fn drop(&mut self) {
        self.crash();
    }
}

fn launch(port: u16, folder: &TempDir) -> Process {
    let mut command = unprivileged(TestPostgres::program("postgres"), folder.path());
    command.args([
        "-D",
        "data",
        "-h",
        "127.0.0.1",
        "-p",
        &port.to_string(),
        "-k",
        "",
        "-c",
        "shared_buffers=32MB",
    ]);
    Process::spawn(command.stderr(Stdio::null()))
}
