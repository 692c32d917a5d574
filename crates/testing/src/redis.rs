use std::process::{Command, Stdio};

use redis::{Client, ErrorKind, FromRedisValue, RedisResult};
use tempfile::TempDir;

use crate::{Process, eventually, free_port};

pub struct TestRedis {
    pub process: Process,
    pub port: u16,
    settings: Vec<String>,
    folder: TempDir,
}

impl TestRedis {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    /// With more arguments for `redis-server`.
    pub async fn start_with(settings: &[&str]) -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let settings: Vec<String> = settings.iter().map(ToString::to_string).collect();
        let redis = Self { process: launch(port, &settings, &folder), port, settings, folder };
        redis.wait().await;
        redis
    }

    /// Kills the server if it is running, and starts it again, empty.
    pub async fn restart(&mut self) {
        self.process.end("KILL");
        self.process = launch(self.port, &self.settings, &self.folder);
        self.wait().await;
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Runs one command, given as words.
    #[track_caller]
    pub fn run<T: FromRedisValue>(&self, words: &[&str]) -> T {
        self.try_run(words).unwrap_or_else(|error| panic!("{words:?}: {error}"))
    }

    pub fn try_run<T: FromRedisValue>(&self, words: &[&str]) -> RedisResult<T> {
        redis::cmd(words[0])
            .arg(&words[1..])
            .query(&mut Client::open(self.url())?.get_connection()?)
    }

    /// A whole sorted set as a plain client sees it, best first.
    pub fn board(&self, key: &str) -> Vec<(String, f64)> {
        self.run(&["ZREVRANGE", key, "0", "-1", "WITHSCORES"])
    }

    async fn wait(&self) {
        eventually(async || match self.try_run::<String>(&["PING"]) {
            Err(error) if error.kind() == ErrorKind::Io => Err(format!("Redis is up: {error}")),
            _ => Ok(()),
        })
        .await;
    }
}

fn launch(port: u16, settings: &[String], folder: &TempDir) -> Process {
    let mut command = Command::new("redis-server");
    // A Sentinel insists on a file, in which it keeps its state.
    std::fs::write(folder.path().join("redis.conf"), "").unwrap();
    command.arg("redis.conf");
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]).args(settings);
    Process::spawn(command.current_dir(folder).stdout(Stdio::null()))
}
