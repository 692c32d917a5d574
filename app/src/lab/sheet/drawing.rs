//! What the server needs to draw any sheet. Each tab has its facts as a type, with their `sections`.

use scoring::Formula;

use crate::{lab::LabUrl, prelude::*};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Product {
    pub id: String,
    pub name: Option<String>,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub price: Option<f64>,
}

impl Product {
    pub(crate) fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.id.clone())
    }

    pub(crate) fn details(&self) -> String {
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
    pub(crate) fn link(&self, path: &str, change: impl FnOnce(&mut LabUrl)) -> String {
        let mut url = self.url.clone();
        change(&mut url);
        url.at(path)
    }

    /// Makes `formula` the draft.
    pub(crate) fn loading(&self, path: &str, formula: Formula) -> String {
        self.link(path, |url| {
            url.selection.formula = Some(formula);
            url.extra.remove("under");
        })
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
