//! Each field of a formula, declared once. Its form in an address, its control, its check and the
//! words for a change all follow from [`FIELDS`].

use std::collections::BTreeSet;

use super::{Formula, Freshness, RankBy, Repeats, Subtract, Undo, rule::rule_changes};

/// In the order in which they are written and told.
#[rustfmt::skip]
pub const FIELDS: &[Field] = &[
    Field::Word(word!(rank_by, Control::Switches(&[RISE]))),
    Field::Word(word!(mode, Control::Choice("Mode"))),
    Field::Weights,
    Field::Share(CARRY),
    Field::Word(word!(repeats, Control::Switches(&[Switch {
        label: "Count a shopper once",
        turned_on: "A shopper's repeats no longer count",
        turned_off: "A shopper's repeats all count",
        get: |it| it.repeats == Repeats::Once,
        set: |it, on| it.repeats = if on { Repeats::Once } else { Repeats::All },
    }]))),
    Field::Word(Word {
        name: "subtract",
        write: write_undos,
        read: read_undos,
        control: Control::Switches(&[
            switch!(subtract.unlike, "Subtract unlikes", "Unlikes are subtracted", "Unlikes are no longer subtracted"),
            switch!(subtract.uncart, "Subtract cart removals", "Cart removals are subtracted", "Cart removals are no longer subtracted"),
            switch!(subtract.cancel, "Subtract cancelled orders", "Cancels are subtracted", "Cancels are no longer subtracted"),
        ]),
    }),
    Field::Word(word!(count_units, Control::Switches(&[
        switch!(count_units, "In COUNT, count units sold", "COUNT counts units sold", "COUNT counts order lines"),
    ]))),
    Field::Word(word!(freshness, Control::Switches(&[Switch {
        label: "Finished days only (nightly batch)",
        turned_on: "Only finished days count (nightly batch)",
        turned_off: "Today's events count as they arrive",
        get: |it| it.freshness == Freshness::Daily,
        set: |it, on| it.freshness = if on { Freshness::Daily } else { Freshness::Live },
    }]))),
    Field::Rules,
];

pub const RISE: Switch = Switch {
    label: "Rise",
    turned_on: "Products are ranked by their rise, not by score",
    turned_off: "Products are ranked by score, not by their rise",
    get: Formula::is_rising,
    set: |it, on| it.rank_by = if on { RankBy::Rise } else { RankBy::Score },
};

pub const CARRY: Share =
    Share { name: "carry", label: "Carry-over", get: |it| it.carry, set: |it, new| it.carry = new };

pub enum Field {
    /// A number under each signal's name.
    Weights,
    Share(Share),
    Word(Word),
    Rules,
}

/// A number from 0 to 1.
#[derive(Clone, Copy)]
pub struct Share {
    pub name: &'static str,
    pub label: &'static str,
    pub get: fn(&Formula) -> f64,
    pub set: fn(&mut Formula, f64),
}

pub struct Word {
    pub name: &'static str,
    pub write: fn(&Formula) -> String,
    pub read: fn(&mut Formula, &str) -> Result<(), String>,
    pub control: Control,
}

pub enum Control {
    /// One of a few words, under this label.
    Choice(&'static str),
    Switches(&'static [Switch]),
}

pub struct Switch {
    pub label: &'static str,
    turned_on: &'static str,
    turned_off: &'static str,
    pub get: fn(&Formula) -> bool,
    pub set: fn(&mut Formula, bool),
}

macro_rules! word {
    ($field:ident, $control:expr) => {
        Word {
            name: stringify!($field),
            write: |it| it.$field.to_string(),
            read: |it, text| text.parse().map(|new| it.$field = new).map_err(|it| format!("{it}")),
            control: $control,
        }
    };
}

macro_rules! switch {
    ($($path:ident).+, $label:literal, $on:literal, $off:literal) => {
        Switch { label: $label, turned_on: $on, turned_off: $off, get: |it| it.$($path).+, set: |it, on| it.$($path).+ = on }
    };
}
use {switch, word};

impl Field {
    pub fn switches(&self) -> &'static [Switch] {
        match self {
            Self::Word(Word { control: Control::Switches(switches), .. }) => switches,
            _ => &[],
        }
    }
}

impl Formula {
    /// What differs in `next`, one plain sentence each.
    pub fn changes_to(&self, next: &Self) -> Vec<String> {
        let moves = |what: &str, from: f64, to: f64| {
            let verb = if to > from { "rises" } else { "falls" };
            (from != to).then(|| format!("{what} {verb} from {from} to {to}"))
        };
        let mut changes = Vec::new();
        for field in FIELDS {
            match field {
                Field::Weights => {
                    let signals = self.weights.signals().chain(next.weights.signals());
                    changes.extend(BTreeSet::from_iter(signals).into_iter().filter_map(|signal| {
                        let what = format!("The {signal} weight");
                        moves(&what, self.weights[signal], next.weights[signal])
                    }))
                }
                Field::Share(Share { label, get, .. }) => {
                    changes.extend(moves(label, get(self), get(next)))
                }
                Field::Word(Word { write, control: Control::Choice(label), .. }) => {
                    let [from, to] = [self, next].map(|formula| write(formula).to_uppercase());
                    changes.extend(
                        (from != to).then(|| format!("{label} changes from {from} to {to}")),
                    );
                }
                Field::Rules => changes.extend(rule_changes(&self.rules, &next.rules)),
                Field::Word(_) => {
                    let turned =
                        field.switches().iter().filter(|it| (it.get)(self) != (it.get)(next));
                    changes.extend(turned.map(|it| {
                        if (it.get)(next) { it.turned_on } else { it.turned_off }.into()
                    }));
                }
            }
        }
        changes
    }
}

fn write_undos(formula: &Formula) -> String {
    let names: Vec<_> = Vec::from(formula.subtract).into_iter().map(Undo::name).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(",") }
}

fn read_undos(formula: &mut Formula, text: &str) -> Result<(), String> {
    let names = text.split(',').filter(|name| !["", "none"].contains(name));
    let undos: Result<Vec<Undo>, _> = names.map(str::parse).collect();
    formula.subtract = Subtract::from(undos.map_err(|error| format!("{error} or none"))?);
    Ok(())
}
