//! What a rule is doing, in words.

use scoring::{Doing, ProductKey, Rule, RuleType, Shift};

use super::Told;
use crate::ui::format;

const NAMED: usize = 3;

pub struct Named {
    pub title: String,
    pub absence: Option<Absence>,
}

/// Why a product cannot be on the board.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Absence {
    Hidden,
    Unavailable,
    OtherCategory,
    /// By the rule at this place.
    Excluded(usize),
}

impl Absence {
    /// What follows "is".
    pub fn words(self) -> String {
        match self {
            Self::Hidden => "hidden".to_owned(),
            Self::Unavailable => "sold out".to_owned(),
            Self::OtherCategory => "outside the chosen category".to_owned(),
            Self::Excluded(rule) => format!("excluded by rule {}", rule + 1),
        }
    }
}

impl Told {
    /// `pinned` is the name of the product that the rule names by id.
    pub fn new(
        rule: &Rule,
        pinned: Option<String>,
        doing: &Doing,
        top: usize,
        named: impl Fn(ProductKey) -> Named,
    ) -> Self {
        let mut sentence = rule.words();
        if let Some((id, title)) = rule.product_id.as_ref().zip(pinned) {
            sentence = sentence.replacen(&format!("product {id}"), &title, 1);
        }
        let moves_any = matches!(doing, Doing::Pins(_))
            || matches!(doing, Doing::Moves(shifts) if !shifts.is_empty());
        Self { rule: rule.clone(), sentence, doing: words(rule, doing, top, named), moves_any }
    }
}

fn words(rule: &Rule, doing: &Doing, top: usize, named: impl Fn(ProductKey) -> Named) -> String {
    let when = |time: Option<scoring::WallTime>| time.map(|time| time.words()).unwrap_or_default();
    match doing {
        Doing::NotYet => format!("Not yet: it starts {}.", when(rule.from)),
        Doing::Over => format!("Over: it ended {}.", when(rule.until)),
        Doing::OtherBoards => "It does not apply to the chosen segment.".to_owned(),
        Doing::NoMatch if rule.product_id.is_some() => {
            "It moves nobody: no product has this id.".to_owned()
        }
        Doing::NoMatch if rule.kind == RuleType::Pin => {
            "It moves nobody: no match is available and not already placed.".to_owned()
        }
        Doing::NoMatch => "It moves nobody: no product on this board matches.".to_owned(),
        Doing::Absent(product) => {
            let Named { title, absence } = named(*product);
            format!(
                "It moves nobody: {title} is {}.",
                absence.map_or("off the board".to_owned(), Absence::words)
            )
        }
        Doing::PinnedAlready(other) => {
            format!("It moves nobody: rule {} has pinned this product.", other + 1)
        }
        Doing::Pins(Shift { product, without, rank }) => {
            let (title, asked) = (named(*product).title, rule.position.map(u32::from));
            let before = without.map_or("not be on the board".to_owned(), |rank| {
                format!("be at {}", format::count(rank.into()))
            });
            let shifted = match rank.cmp(&asked) {
                std::cmp::Ordering::Greater => ", shifted by another pin",
                std::cmp::Ordering::Less => ", as the board is short",
                std::cmp::Ordering::Equal => "",
            };
            format!(
                "{title} is at {}{shifted}. Without this rule it would {before}.",
                format::rank(*rank)
            )
        }
        Doing::Moves(shifts) if shifts.is_empty() => match rule.kind {
            RuleType::Cap => format!("It holds nobody back in the top {top}."),
            _ => format!("It moves none of its matches in or into the top {top}."),
        },
        Doing::Moves(shifts) => {
            let shift = |&Shift { product, without, rank }: &Shift| {
                let (title, from) = (named(product).title, format::rank(without));
                match rank {
                    Some(_) => format!("{title} from {from} to {}", format::rank(rank)),
                    None => format!("{title} from {from}"),
                }
            };
            let mut listed: Vec<String> = shifts.iter().take(NAMED).map(shift).collect();
            let more = shifts.len() - listed.len();
            listed.extend((more > 0).then(|| format!("{more} more near the top")));
            let verb = match rule.kind {
                RuleType::Exclude => "Removes",
                RuleType::Cap => "Holds back",
                _ => "Moves",
            };
            format!("{verb} {}.", format::listed(&listed))
        }
    }
}
