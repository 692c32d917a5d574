//! The real binary on a store of its own, and a client for its API.
#![allow(dead_code, reason = "each test target uses a part of this")]

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use tempfile::TempDir;
use testing::{Process, eventually, free_port};

pub const ADMIN_KEY: &str = "test-admin-key";

/// A data folder, and settings that every command on it gets.
pub struct App {
    pub folder: TempDir,
    pub environment: Vec<(String, String)>,
    /// A command that runs the rest of its arguments, under other limits.
    pub wrapper: Vec<String>,
}

impl App {
    /// An empty store whose zone will be UTC.
    pub fn new() -> Self {
        Self::in_zone("UTC")
    }

    pub fn in_zone(zone: &str) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new(), wrapper: Vec::new() }
            .with("TIMEZONE", zone)
            .with("ADMIN_KEY", ADMIN_KEY)
    }

    /// An empty store in a zone where it is now this hour of the day.
    pub fn at_hour(hour: i8) -> Self {
        let utc = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).hour();
        Self::in_zone(&format!("Etc/GMT{:+}", (utc - hour + 12).rem_euclid(24) - 12))
    }

    /// Sets `RANKING_LAB_{name}`.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.environment.push((format!("RANKING_LAB_{name}"), value.to_owned()));
        self
    }

    /// Runs each command after `script`, in its shell, and that through `launcher` if there is one.
    pub fn after(mut self, launcher: &[&str], script: &str) -> Self {
        let script = format!("{script} && exec \"$@\"");
        self.wrapper =
            [launcher, &["sh", "-c", &script, "sh"]].concat().into_iter().map(Into::into).collect();
        self
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    /// Writes a file beside the store, and returns its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut words =
            self.wrapper.iter().map(String::as_str).chain([env!("CARGO_BIN_EXE_ranking-lab")]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("RANKING_LAB_")) {
            command.env_remove(name);
        }
        command
            .env("RANKING_LAB_DATA", self.folder.path().join("data"))
            .envs(self.environment.clone());
        command.args(arguments).stdin(Stdio::null());
        command
    }

    /// Runs a command that must succeed. Returns its standard output and standard error.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> (String, String) {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", texts(&output).1);
        texts(&output)
    }

    /// Makes a key that is named after its role.
    #[track_caller]
    pub fn add_key(&self, role: &str, more: &[&str]) -> String {
        let name = format!("{role} key");
        self.run(&[&["key", "add", &name, "--role", role], more].concat()).0.trim().to_owned()
    }

    /// Runs a command that prints JSON.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(arguments).0).unwrap()
    }

    /// Runs a command that must fail, without a panic or a result. Returns its standard error.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let (printed, error) = texts(&output);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && printed.is_empty(),
            "{arguments:?}: {printed}{error}"
        );
        error
    }

    /// Starts `serve` with more arguments, and waits until it answers.
    pub async fn serve(&self, arguments: &[&str]) -> Server {
        self.serve_on(free_port(), arguments).await
    }

    pub async fn serve_on(&self, port: u16, arguments: &[&str]) -> Server {
        let (address, log) =
            (format!("127.0.0.1:{port}"), self.folder.path().join(format!("{port}.log")));
        let mut command = self.command(&["serve", "--addr", &address]);
        let process =
            Process::spawn(command.args(arguments).stderr(fs::File::create(&log).unwrap()));
        #[allow(deprecated, reason = "it is the one that the product is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy();
        let api = Api {
            origin: format!("http://{address}"),
            client: client.timeout(testing::PATIENCE).build().unwrap(),
        };
        let mut server = Server { process, api, port, log };
        eventually(async || {
            assert!(
                server.process.0.try_wait().unwrap().is_none(),
                "serve ended: {}",
                server.log()
            );
            server
                .anonymous(Method::GET, "/healthz")
                .send()
                .await
                .map(drop)
                .map_err(|error| error.to_string())
        })
        .await;
        server
    }
}

fn texts(output: &Output) -> (String, String) {
    (String::from_utf8_lossy(&output.stdout).into(), String::from_utf8_lossy(&output.stderr).into())
}

/// Killed when dropped.
pub struct Server {
    pub process: Process,
    pub api: Api,
    pub port: u16,
    log: PathBuf,
}

impl Server {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl std::ops::Deref for Server {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

#[derive(Clone)]
pub struct Api {
    pub origin: String,
    client: reqwest::Client,
}

impl Api {
    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.origin))
    }

    /// A request with the administrator's key.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(ADMIN_KEY)
    }

    /// The status and the JSON body, or null.
    pub async fn call(&self, method: Method, path: &str, body: &Value) -> (u16, Value) {
        let request = self.request(method, path);
        read(if body.is_null() { request } else { request.json(body) }.send().await.unwrap()).await
    }

    /// A call that must succeed.
    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Value {
        let (status, answer) = self.call(method, path, body).await;
        assert!((200..300).contains(&status), "{path}: {status} {answer}");
        answer
    }

    pub async fn get(&self, path: &str) -> Value {
        self.send(Method::GET, path, &Value::Null).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Value {
        self.send(Method::POST, path, body).await
    }

    pub async fn text(&self, path: &str) -> String {
        self.request(Method::GET, path)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
            .text()
            .await
            .unwrap()
    }

    /// Waits until `path` answers with `status`.
    pub async fn await_status(&self, path: &str, status: u16) {
        eventually(async || {
            let found = self.call(Method::GET, path, &Value::Null).await.0;
            (found == status).then_some(()).ok_or(format!("{path} gives {status}, not {found}"))
        })
        .await;
    }

    /// The first thousand products of the ranking that `query` names.
    pub async fn board(&self, query: &str) -> Vec<(String, f64)> {
        scores(&self.get(&format!("/api/v1/rankings?size=1000&{query}")).await["items"])
    }
}

pub fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

pub async fn read(response: Response) -> (u16, Value) {
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

/// The ids and scores of a list of items or movements.
pub fn scores(rows: &Value) -> Vec<(String, f64)> {
    let score = |row: &Value| {
        (row["product_id"].as_str().unwrap().to_owned(), row["score"].as_f64().unwrap())
    };
    rows.as_array().unwrap().iter().map(score).collect()
}
