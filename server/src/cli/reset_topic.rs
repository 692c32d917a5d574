//! `reset-topic`: reads one Kafka topic from its start again.

use anyhow::Result;

use super::Global;

#[derive(clap::Args)]
pub struct Arguments {
    topic: String,
}

pub async fn run(global: &Global, Arguments { topic }: Arguments) -> Result<()> {
    global.open().await?.reset_topic(&topic).await?;
    eprintln!(
        "Every record now in {topic} will be counted, by running servers too. Other topics go on as they were."
    );
    Ok(())
}
