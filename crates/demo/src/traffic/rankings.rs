//! The rankings that the demo serves beside the default one.

use engine::{Engine, Publication, Result};
use scoring::{Rule, starters};

use crate::GeneratedShop;

/// The place in long-run popularity of the product that a campaign pins.
const PINNED: usize = 150;

/// Publishes each starting formula that the store lacks, and the first with a pin and a cap.
pub async fn start(engine: &Engine, shop: &GeneratedShop) -> Result<()> {
    let pin = Rule { note: "Campaign".to_owned(), ..Rule::pin(2, &shop.id(shop.at_place(PINNED))) };
    let mut starters = starters();
    starters[0].formula.rules = vec![pin, Rule::cap("brand", 1, 10)];
    for starter in starters {
        let ranking = starter.name.to_lowercase().replace(' ', "-");
        if engine.settings().live(&ranking).is_err() {
            let (formula, note) = (starter.formula, String::new());
            engine
                .publish("the demo", Publication { ranking, formula, base_version: 0, note })
                .await?;
        }
    }
    Ok(())
}
