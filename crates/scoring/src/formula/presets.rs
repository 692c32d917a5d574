//! Formulas to start from.

use super::{Condition, Formula, Freshness, Mode, RankBy, Rule, Subtract, Weights};

#[derive(Debug, Clone, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    pub formula: Formula,
}

impl Preset {
    pub fn with_rules_of(&self, formula: &Formula) -> Formula {
        Formula { rules: formula.rules.clone(), ..self.formula.clone() }
    }
}

/// Ways to weigh the signals. They have no rules of their own.
pub fn presets() -> [Preset; 4] {
    let real_time = Formula {
        weights: Weights::built_in([0.2, 0.3, 0.0, 0.5]),
        subtract: Subtract { unlike: false, ..Formula::DEFAULT.subtract },
        ..Formula::DEFAULT
    };
    let nightly = Formula {
        mode: Mode::Count,
        weights: Weights::built_in([0.1, 0.2, 0.0, 0.6]),
        carry: 0.3,
        count_units: true,
        freshness: Freshness::Daily,
        ..Formula::DEFAULT
    };
    [
        Preset { name: "Default", formula: Formula::DEFAULT },
        Preset { name: "Steady", formula: Formula { carry: 0.8, ..Formula::DEFAULT } },
        Preset { name: "Real-time", formula: real_time },
        Preset { name: "Nightly batch", formula: nightly },
    ]
}

/// What a new ranking starts from.
pub fn starters() -> [Preset; 4] {
    let best_sellers = Formula {
        mode: Mode::Count,
        weights: Weights::built_in([0.0, 0.0, 0.0, 1.0]),
        carry: 0.8,
        ..Formula::DEFAULT
    };
    let released_within =
        |days| Condition { released_within_days: Some(days), ..Condition::default() };
    let new_and_popular = Formula {
        rules: vec![Rule::boost(3.0, released_within(30)), Rule::boost(2.0, released_within(7))],
        ..Formula::DEFAULT
    };
    [
        Preset { name: "Popular", formula: Formula::DEFAULT },
        Preset { name: "Best sellers", formula: best_sellers },
        Preset { name: "Rising", formula: Formula { rank_by: RankBy::Rise, ..Formula::DEFAULT } },
        Preset { name: "New and popular", formula: new_and_popular },
    ]
}
