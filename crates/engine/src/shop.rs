//! Changes to the shop's currency, rates and signals.

use scoring::{Currency, Rates, Signal, SignalName};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    error::{Error, Result},
    log::Engine,
    settings::Shop,
};

/// Replaces the fields that it names.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ShopChange {
    #[schema(value_type = Option<String>, example = "USD")]
    pub currency: Option<Currency>,
    /// Lets `currency` replace another in a store that has orders. No amount is converted.
    pub relabel: bool,
    #[schema(value_type = Option<std::collections::BTreeMap<String, f64>>)]
    pub rates: Option<Rates>,
    #[schema(value_type = Option<Vec<String>>)]
    pub signals: Option<Vec<SignalName>>,
}

impl Engine {
    pub async fn change_shop(&self, author: &str, change: ShopChange) -> Result<Shop> {
        let mut write = self.write().await?;
        let settings = write.settings.clone();
        let mut shop = settings.shop.clone();
        if let Some((old, new)) = shop.currency.zip(change.currency).filter(|(old, new)| old != new)
        {
            if !change.relabel
                && self.exact_snapshot().await?.events_by_signal()[Signal::Order] != 0
            {
                return Err(Error::Conflict(format!(
                    "The stored amounts are in {old}, and cannot be converted. If they were in {new} \
                     all along, send PUT /api/v1/shop with \"relabel\": true."
                )));
            }
            shop.rates.clear();
        }
        shop.currency = change.currency.or(shop.currency);
        shop.rates = change.rates.unwrap_or(shop.rates);
        shop.signals = change.signals.unwrap_or(shop.signals);
        shop.validate()?;
        for ranking in settings.rankings.keys() {
            let arms =
                settings.running_experiment(ranking).into_iter().flat_map(|it| &it.plan.arms);
            for formula in arms.map(|arm| &arm.formula).chain([&settings.live(ranking)?.formula]) {
                formula.validate(&shop.signals).map_err(|error| {
                    Error::Conflict(format!(
                        "The ranking {ranking} is being served with {}. Set that to 0 first.",
                        error.field
                    ))
                })?;
            }
        }
        write.set_shop(author, shop.clone());
        write.commit().await.map(|()| shop)
    }
}
