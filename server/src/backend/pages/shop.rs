//! The shop's currency, rates and own signals, over the same change as `PUT /api/v1/shop`.

use app::pages::shop::{ChangeShop, ShopForm, ShopQuestion};
use engine::{Error, Result, ShopChange};

use crate::backend::handlers::Site;

pub async fn shop(site: Site, _: ShopQuestion) -> Result<ShopForm> {
    let shop = &site.context.engine.settings().shop;
    let rates: Vec<_> =
        shop.rates.iter().map(|(currency, rate)| format!("{currency}={rate}")).collect();
    Ok(ShopForm {
        currency: shop.currency.map(|currency| currency.to_string()).unwrap_or_default(),
        rates: rates.join(", "),
        signals: shop.signals.iter().map(|name| name.name()).collect::<Vec<_>>().join(", "),
    })
}

pub async fn change(site: Site, ChangeShop { seen, typed }: ChangeShop) -> Result<String> {
    fn items(list: &str) -> impl Iterator<Item = &str> {
        list.split(',').map(str::trim).filter(|item| !item.is_empty())
    }
    let rate = |item: &str| {
        let parts = item.split_once('=');
        let rate =
            parts.and_then(|(currency, rate)| currency.parse().ok().zip(rate.trim().parse().ok()));
        rate.ok_or_else(|| Error::invalid("rates", "write each as JPY=0.0067, with commas between"))
    };
    let signal = |name: &str| name.parse().map_err(|error| Error::invalid("own signals", error));
    let currency = || typed.currency.parse().map_err(|error| Error::invalid("currency", error));
    let change = ShopChange {
        currency: (typed.currency != seen.currency).then(currency).transpose()?,
        relabel: false,
        rates: (typed.rates != seen.rates)
            .then(|| items(&typed.rates).map(rate).collect())
            .transpose()?,
        signals: (typed.signals != seen.signals)
            .then(|| items(&typed.signals).map(signal).collect())
            .transpose()?,
    };
    site.context.engine.change_shop(&site.caller.name, change).await?;
    Ok("The shop’s currency, rates and signals are saved.".to_owned())
}
