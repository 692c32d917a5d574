//! Sends alerts as Standard Webhooks, with a `text` that Slack shows.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use engine::{Alert, Deliver, Engine};
use futures::FutureExt;
use reqwest::{Client, Url, header, redirect};
use serde_json::json;
use standardwebhooks::{
    HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook,
};

const PATIENCE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(next_help_heading = "Alerts")]
pub struct AlertOptions {
    /// Where to post alerts, such as a Slack incoming webhook
    #[arg(long, env = "RANKING_LAB_ALERT_URL", value_name = "URL", hide_env_values = true)]
    alert_url: Option<String>,
    /// Signs them: whsec_ and base64 [default: what `key alert-secret` prints]
    #[arg(long, env = "RANKING_LAB_ALERT_SECRET", value_name = "SECRET", hide_env_values = true)]
    alert_secret: Option<String>,
}

/// The secret that every instance of a store has without being told. Hex digits are base64 too.
pub fn own_secret(engine: &Engine) -> String {
    format!("whsec_{}", engine.hash_secret("alerts"))
}

struct Receiver {
    /// A Slack address is a secret, so it is kept out of every message.
    url: Url,
    signer: Webhook,
    client: Client,
}

impl AlertOptions {
    pub fn deliver(&self, engine: &Engine) -> Result<Option<Deliver>> {
        let given = |option: &Option<String>| option.clone().filter(|text| !text.is_empty());
        let Some(url) = given(&self.alert_url) else { return Ok(None) };
        let url = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("--alert-url must be an http:// or https:// address")?;
        let secret = given(&self.alert_secret).unwrap_or_else(|| own_secret(engine));
        let signer =
            Webhook::new(&secret).ok().context("--alert-secret must be whsec_ and then base64")?;
        #[allow(
            deprecated,
            reason = "the store and Redis use ring too, and two providers would clash"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder()
            .user_agent(concat!("ranking-lab/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .timeout(PATIENCE);
        let receiver = Arc::new(Receiver { url, signer, client: client.build()? });
        Ok(Some(Arc::new(move |alert| {
            let receiver = receiver.clone();
            async move { receiver.post(alert).await.map_err(|error| format!("{error:#}")) }.boxed()
        })))
    }
}

impl Receiver {
    async fn post(&self, alert: Alert) -> Result<()> {
        let Alert { incident, kind, subject, is_over, at, text } = alert;
        let status = if is_over { "resolved" } else { "firing" };
        let body = json!({
            "type": format!("{kind}.{status}"),
            "timestamp": at,
            "text": inert_in_slack(&text),
            "data": {"incident": incident, "kind": kind, "subject": subject, "status": status, "message": text},
        });
        let (id, body) = (format!("{incident}_{status}"), body.to_string());
        let now = jiff::Timestamp::now().as_second();
        let request = (self.client.post(self.url.clone()))
            .header(header::CONTENT_TYPE, "application/json")
            .header(HEADER_WEBHOOK_SIGNATURE, self.signer.sign(&id, now, body.as_bytes())?)
            .header(HEADER_WEBHOOK_ID, id)
            .header(HEADER_WEBHOOK_TIMESTAMP, now);
        let status = request.body(body).send().await.map_err(reqwest::Error::without_url)?.status();
        ensure!(status.is_success(), "the receiver answered {status}");
        Ok(())
    }
}

/// A product named `<!channel>` must not call everybody.
fn inert_in_slack(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
