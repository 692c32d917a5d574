//! The draft that the controls change and the tabs show. The address bar is its only store.

use leptos::prelude::*;
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate},
};
use scoring::Formula;
use wasm_bindgen::JsValue;

use super::{LabUrl, Overview, Selection, overview::watch_overview};
use crate::{
    answers::{Holding, watch_holding},
    live::{Live, use_live},
};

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
    /// What is wrong with the address.
    pub problems: Memo<Vec<String>>,
    /// The formula under a slider that has not been released.
    gliding: RwSignal<Option<Formula>>,
    go_to: Callback<LabUrl>,
}

/// The draft of the Lab that this view is in.
pub fn use_draft() -> Draft {
    expect_context()
}

impl Draft {
    pub(super) fn new() -> Self {
        let (location, navigate) = (use_location(), use_navigate());
        let parsed = Memo::new(move |_| LabUrl::parse(&location.search.read()));
        let url = Memo::new(move |_| parsed.read().0.clone());
        let gliding = RwSignal::new(None);
        let selection = Memo::new(move |_| {
            let settled = url.read().selection.clone();
            Selection { formula: gliding.get().or(settled.formula), ..settled }
        });
        Effect::watch(move || url.with(|_| ()), move |_, _, _| gliding.set(None), false);
        let go_to = Callback::new(move |next: LabUrl| {
            let address = next.at(&location.pathname.get_untracked());
            // The router's own record of the history is wrong after Forward, and it then leaves out
            // entries. So the entry is made here, and the router only fills it in.
            if let Ok(history) = window().history() {
                let _ = history.push_state_with_url(&JsValue::NULL, "", Some(&address));
            }
            navigate(
                &address,
                NavigateOptions { replace: true, scroll: false, ..Default::default() },
            );
        });
        let ranking = Memo::new(move |_| url.read().selection.ranking.clone());
        let problems = Memo::new(move |_| parsed.read().1.clone());
        Self {
            url,
            selection,
            overview: use_live(ranking, watch_overview),
            holding: use_live(Memo::new(move |_| url.read().selection.clone()), watch_holding),
            problems,
            gliding,
            go_to,
        }
    }

    /// The formula on the controls. On the server it is known only inside `overview.view`, so a tab
    /// takes the formula from its own answer.
    pub fn formula(self) -> Formula {
        self.selection.read().formula.unwrap_or_else(|| self.live_formula())
    }

    /// As [`Self::formula`], before the drag that is under way.
    pub fn settled_formula(self) -> Formula {
        self.url.read().selection.formula.unwrap_or_else(|| self.live_formula())
    }

    fn live_formula(self) -> Formula {
        self.overview.get().map_or(Formula::DEFAULT, |overview| overview.live)
    }

    /// Changes the state, as one step of the browser's history.
    pub fn update(self, change: impl FnOnce(&mut LabUrl)) {
        let mut next = self.url.get_untracked();
        change(&mut next);
        self.gliding.set(None);
        if next != *self.url.read_untracked() || !self.problems.read_untracked().is_empty() {
            self.go_to.run(next);
        }
    }

    pub fn update_formula(self, change: impl FnOnce(&mut Formula)) {
        let mut formula = untrack(|| self.formula());
        change(&mut formula);
        self.update(|url| url.selection.formula = Some(formula));
    }

    /// A view's own parameter in the address.
    pub fn parameter(self, name: &'static str) -> Memo<Option<String>> {
        Memo::new(move |_| self.url.read().extra.get(name).cloned())
    }

    pub fn set_parameter(self, name: &str, value: Option<String>) {
        self.update(|url| {
            url.extra.remove(name);
            url.extra.extend(value.map(|value| (name.to_owned(), value)));
        });
    }

    /// Shows `formula` without a step in the history; `None` goes back to the address.
    pub(super) fn glide(self, formula: Option<Formula>) {
        self.gliding.set(formula);
    }

    pub fn is_gliding(self) -> bool {
        self.gliding.read_untracked().is_some()
    }
}
