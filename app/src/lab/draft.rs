//! The draft that the controls change and the tabs show. The address bar is its only store.

use scoring::{Formula, Period, Rule, Scope};

use super::{
    LabUrl, Selection,
    overview::{Holding, HoldingQuestion, LittleDataQuestion, Overview, OverviewQuestion},
    saved_menu::DraftsQuestion,
};
use crate::{address::Address, prelude::*, socket::Dragging};

#[derive(Clone, Copy)]
pub struct Draft {
    /// What the address bar says.
    pub url: Memo<LabUrl>,
    /// The same, with the slider that is being dragged. A view that is quick to compute asks about
    /// this; a slow one asks about `url`, which waits for the release.
    pub selection: Memo<Selection>,
    pub overview: Live<Overview>,
    /// It follows the released sliders, so a mark stays put while its slider crosses it.
    pub holding: Live<Holding>,
    /// How many events the chosen segment rests on, if they are too few.
    pub little_data: Latest<Option<i64>>,
    pub saved: Latest<Vec<(String, Selection)>>,
    /// What is wrong with the address.
    pub problems: Memo<Vec<String>>,
    /// The formula under a slider that has not been released.
    gliding: RwSignal<Option<Formula>>,
    address: Address,
    actions: Actions,
}

/// The draft of the Lab that this view is in.
pub fn use_draft() -> Draft {
    expect_context()
}

impl Draft {
    pub(super) fn new() -> Self {
        let address = use_address();
        let parsed = Memo::new(move |_| LabUrl::parse(&address.query.read()));
        let url = Memo::new(move |_| parsed.read().0.clone());
        let gliding = RwSignal::new(None);
        let selection = Memo::new(move |_| {
            let settled = url.read().selection.clone();
            Selection { formula: gliding.get().or(settled.formula), ..settled }
        });
        Effect::watch(move || url.with(|_| ()), move |_, _, _| gliding.set(None), false);
        provide_context(Dragging(Signal::derive(move || gliding.read().is_some())));
        let ranking = Memo::new(move |_| OverviewQuestion(url.read().selection.ranking.clone()));
        let problems = Memo::new(move |_| parsed.read().1.clone());
        Self {
            url,
            selection,
            overview: use_live(ranking),
            holding: use_live(Memo::new(move |_| HoldingQuestion(url.read().selection.clone()))),
            little_data: use_latest(Memo::new(move |_| {
                LittleDataQuestion(url.read().selection.clone())
            })),
            saved: use_latest(Memo::new(|_| DraftsQuestion)),
            problems,
            gliding,
            address,
            actions: use_actions(),
        }
    }

    /// The formula on the controls. On the server it is known only inside `overview.view`, so a tab
    /// takes the formula from its own answer.
    pub fn formula(self) -> Formula {
        self.selection.read().formula.clone().unwrap_or_else(|| self.live_formula())
    }

    /// As [`Self::formula`], before the drag that is under way.
    pub fn settled_formula(self) -> Formula {
        self.url.read().selection.formula.clone().unwrap_or_else(|| self.live_formula())
    }

    fn live_formula(self) -> Formula {
        self.overview.get().map_or(Formula::DEFAULT, |overview| overview.live.clone())
    }

    /// Changes the state, as one step of the browser's history.
    pub fn update(self, change: impl FnOnce(&mut LabUrl)) {
        let mut next = self.url.get_untracked();
        change(&mut next);
        self.fix_hour(&mut next.selection);
        self.gliding.set(None);
        if next != *self.url.read_untracked() || !self.problems.read_untracked().is_empty() {
            self.address.set_query(&next.query());
        }
    }

    /// A link with a date must mean the same board later, when the latest hour is another.
    fn fix_hour(self, selection: &mut Selection) {
        if selection.period == Period::Hour && selection.date.is_some() {
            let span = untrack(|| self.overview.get()).and_then(|overview| overview.span);
            selection.hour = selection.hour.or(span.map(|span| span.last.of_day()));
        }
    }

    pub fn update_formula(self, change: impl FnOnce(&mut Formula)) {
        let mut formula = untrack(|| self.formula());
        change(&mut formula);
        self.update(|url| url.selection.formula = Some(formula));
    }

    /// Adds, changes or removes a rule. It is named by what it says, since the list on show may be
    /// a moment behind the draft.
    pub(super) fn replace_rule(self, old: Option<&Rule>, new: Option<Rule>) {
        self.update_rules(|rules| {
            let place = rules.iter().position(|rule| Some(rule) == old);
            let range = place.map_or(rules.len()..rules.len(), |place| place..place + 1);
            rules.splice(range, new);
        });
    }

    /// Pins a product on the chosen segment, ahead of any other pin at that position. A pin that it
    /// has there already is moved.
    pub(super) fn pin(self, id: &str, position: u32) {
        let (on, position) = (self.scope(), position.clamp(1, Rule::LAST_POSITION.into()) as u16);
        let as_of = self.url.read_untracked().selection.as_of;
        self.update_rules(|rules| {
            let is_shown = |rule: &Rule| match as_of {
                Some(time) => rule.holds_at(time),
                None => rule.from.is_none() && rule.until.is_none(),
            };
            let is_own = |rule: &Rule| {
                rule.product_id.as_deref() == Some(id) && rule.on == on && is_shown(rule)
            };
            let own = rules.iter().position(is_own).map(|place| rules.remove(place));
            let pin =
                Rule { position: Some(position), ..own.unwrap_or(Rule { on, ..Rule::pin(1, id) }) };
            let rival = rules.iter().position(|rule| rule.position == Some(position));
            rules.insert(rival.unwrap_or(rules.len()), pin);
        });
    }

    /// The chosen segment, as a rule that is made while looking at it is limited to it.
    pub(super) fn scope(self) -> Scope {
        let segment = self.url.read_untracked().selection.segment.clone();
        Scope {
            category: segment.category,
            gender: segment.audience.gender,
            age: segment.audience.age,
        }
    }

    /// A change that would make the draft unsound is refused. A price is of a rule by its number, so
    /// it is closed.
    fn update_rules(self, change: impl FnOnce(&mut Vec<Rule>)) {
        let mut formula = untrack(|| self.formula());
        change(&mut formula.rules);
        match formula.check() {
            Err(error) => self.actions.refuse(error),
            Ok(()) => self.update(|url| {
                url.selection.formula = Some(formula);
                url.extra.remove("price");
            }),
        }
    }

    /// Shows `formula` without a step in the history; `None` goes back to the address.
    pub(super) fn glide(self, formula: Option<Formula>) {
        self.gliding.set(formula);
    }

    pub fn is_gliding(self) -> bool {
        self.gliding.read_untracked().is_some()
    }
}
