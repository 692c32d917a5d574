//! The demo's storefront: a plain page on `/shelf.js`, as a shop would write it.

use engine::{Engine, Result, Role};

const KEY_NAME: &str = "demo shop";

pub(crate) async fn add_key(engine: &Engine) -> Result<()> {
    if engine.settings().keys.values().all(|key| key.name != KEY_NAME) {
        engine.add_key("the demo", KEY_NAME, Role::Storefront).await?;
    }
    Ok(())
}

/// Its HTML, whose own script carries `nonce`. `None` once its key is revoked.
pub fn storefront_page(engine: &Engine, nonce: &str) -> Option<String> {
    let settings = engine.settings();
    let (_, key) = settings.public_keys().find(|(name, _)| *name == KEY_NAME)?;
    Some(include_str!("storefront.html").replace("{key}", &key.text).replace("{nonce}", nonce))
}
