//! The storefront's keys.

use app::{
    pages::settings::storefront::{AddStorefront, PublicKey, Storefront, StorefrontQuestion},
    ui::format,
};
use engine::{Error, Result, Role};

use crate::{
    auth,
    backend::handlers::{Site, relabel},
};

pub async fn storefront(
    Site { context, caller }: Site,
    _: StorefrontQuestion,
) -> Result<Storefront> {
    let key = |(name, key): (&str, &engine::PublicKey)| PublicKey {
        name: name.to_owned(),
        text: key.text.clone(),
        origins: key.origins.clone(),
    };
    let mut keys: Vec<PublicKey> = context.engine.settings().public_keys().map(key).collect();
    keys.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Storefront {
        keys,
        public_origin: context.access.public_origin().map(str::to_owned),
        can_add: caller.role.allows(Role::Admin),
        is_demo: context.demo,
    })
}

/// The key is named after the first site.
pub async fn add(
    Site { context, caller }: Site,
    AddStorefront(typed): AddStorefront,
) -> Result<String> {
    const LABEL: &str = "your shop’s address";
    let typed = typed.split([',', ' ']).filter(|site| !site.is_empty());
    let origins = auth::origins(typed).map_err(|error| relabel(error, &[("origin", LABEL)]))?;
    let first = origins.first().ok_or_else(|| Error::invalid(LABEL, "is missing"))?;
    let name = format::shortened(first.split_once("://").map_or(first, |(_, host)| host), 59);
    context.engine.add_key_for(&caller.name, &name, Role::Storefront, origins).await?;
    Ok(format!("The snippet for {name} is ready."))
}
