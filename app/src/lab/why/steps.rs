//! A product's way through the rules.

use scoring::{Effect, Steps};

use super::Explanation;
use crate::{lab::sheet::parts::*, prelude::*, ui::format::rank};

impl Explanation {
    /// `Rank 14 by score; boosted to 9; held at 11 by the brand cap`, over the rules behind that.
    pub(super) fn through_the_rules(&self) -> Option<AnyView> {
        let Steps { by_score, ref boosted_by, boosted, pinned_by, held_by, rank: last, .. } =
            self.steps;
        let is_touched =
            !boosted_by.is_empty() || pinned_by.is_some() || by_score != boosted || boosted != last;
        (is_touched && last.is_some()).then_some(())?;
        let basis = if self.rise.is_some() { "rise" } else { "score" };
        let mut steps = vec![match by_score {
            Some(_) => format!("Rank {} by {basis}", rank(by_score)),
            None => format!("Not on the board by {basis}"),
        }];
        if by_score.is_some() && !boosted_by.is_empty() {
            let verb = if self.steps.factor < 1.0 { "lowered" } else { "boosted" };
            steps.push(format!(
                "{verb} {} to {}",
                format::factor(self.steps.factor),
                rank(boosted)
            ));
        } else if boosted != by_score {
            steps.push(format!("moved to {} by others’ boosts", rank(boosted)));
        }
        let cap = held_by.and_then(|place| self.formula.rules[place].effect().ok());
        match cap {
            _ if pinned_by.is_some() => steps.push(format!("pinned at {}", rank(last))),
            Some(Effect::Cap { by, .. }) => {
                steps.push(format!("held at {} by the {} cap", rank(last), by.noun()))
            }
            _ if last != boosted => {
                steps.push(format!("moved to {} by pins or caps on others", rank(last)))
            }
            _ => {}
        }
        let rule = |&place: &usize| {
            footnote(format!("Rule {}: {}.", place + 1, self.formula.rules[place].words()))
        };
        let rules = boosted_by.iter().chain(&pinned_by).chain(&held_by).map(rule);
        Some(card("What the rules did", format!("{}.", steps.join("; ")), rules.collect()))
    }
}
