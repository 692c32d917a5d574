//! Draws each tab from plain facts. Every module has the facts as a type, and their `sections`.

#[path = "../backtest.rs"]
pub mod backtest;
#[path = "../carry_over.rs"]
pub mod carry;
#[path = "charts.rs"]
mod charts;
#[path = "../compare.rs"]
pub mod compare;
#[path = "parts.rs"]
mod parts;
#[path = "../report.rs"]
pub mod review;
#[path = "../saved.rs"]
pub mod saved;
#[path = "../scale.rs"]
pub mod scale;
#[path = "../tune.rs"]
pub mod tune;
#[path = "../why.rs"]
pub mod why;

use leptos::prelude::*;
use scoring::Formula;
use serde::{Deserialize, Serialize};

use crate::{
    lab::LabUrl,
    ui::{EmptyState, Notice, Tone, format},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Product {
    pub id: String,
    pub name: Option<String>,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub price: Option<f64>,
}

impl Product {
    fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.id.clone())
    }

    fn details(&self) -> String {
        format::product_details(&self.id, [&self.name, &self.brand, &self.category])
    }
}

/// Who a sheet is for: where its links start from, and whether it offers changes.
#[derive(Debug, Clone)]
pub struct Reader {
    pub url: LabUrl,
    pub can_edit: bool,
}

impl Reader {
    fn link(&self, path: &str, change: impl FnOnce(&mut LabUrl)) -> String {
        let mut url = self.url.clone();
        change(&mut url);
        url.at(path)
    }

    /// Makes `formula` the draft.
    fn loading(&self, path: &str, formula: Formula) -> String {
        self.link(path, |url| url.selection.formula = Some(formula))
    }
}

/// Turns views into the HTML of a sheet's sections. They must hold no signal: that would need an
/// owner, and entering one leaves its arena on the thread, in place of the page's own.
pub fn render(sections: impl FnOnce() -> Vec<AnyView>) -> Vec<String> {
    sections().into_iter().map(RenderHtml::to_html).collect()
}

/// A sheet, or part of one, with nothing to show. `advice` says what to do next.
pub fn empty(title: &str, advice: impl Into<String>) -> AnyView {
    let (title, advice) = (title.to_owned(), advice.into());
    view! { <div class="card"><EmptyState title>{advice}</EmptyState></div> }.into_any()
}

pub fn nothing_scores() -> AnyView {
    empty(
        "Nothing scores here",
        "No product has a score above zero. Try another date, a longer period or more carry-over.",
    )
}

pub fn notice(tone: Tone, words: impl Into<String>) -> AnyView {
    let words = words.into();
    view! { <Notice tone>{words}</Notice> }.into_any()
}

/// `LOG · view 0.1 · like 0.2 · cart 0.3 · order 0.7 · carry-over 0.1`, and any unusual rules.
pub fn describe(formula: &Formula) -> String {
    let mut words = vec![formula.mode.name().to_uppercase()];
    words.extend(
        scoring::Signal::ALL
            .map(|signal| format!("{signal} {}", format::exact(formula.weights[signal]))),
    );
    words.push(format!("carry-over {}", format::exact(formula.carry)));
    let (mode, weights, carry) = (formula.mode, formula.weights, formula.carry);
    words.extend(Formula { mode, weights, carry, ..Formula::DEFAULT }.changes_to(formula));
    words.join(" · ")
}
