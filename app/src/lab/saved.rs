//! The drafts and reports that colleagues have saved.

use super::{
    Selection,
    report::Report,
    sheet::{Reader, parts::*, saving::Saving},
};
use crate::{prelude::*, ui::format::describe};

/// Something saved, under its name.
pub struct Saved<T> {
    pub name: String,
    /// Who saved it, and when.
    pub byline: String,
    /// Where in the log it was saved.
    pub position: i64,
    pub body: T,
}

pub fn drafts(reader: &Reader, drafts: &[Saved<Selection>]) -> AnyView {
    let entry = |draft: &Saved<Selection>| {
        let href = draft.body.clone().at("/");
        let formula = draft.body.formula.as_ref().map(describe).unwrap_or_default();
        row(
            reader,
            draft,
            link(href, &draft.name),
            formula,
            Saving::DeleteDraft { name: draft.name.clone(), position: draft.position },
        )
    };
    let none = "None yet. Save yours from the Drafts menu, and colleagues can open it.";
    listing(
        "Saved drafts",
        "Choose one to make it your draft.",
        none,
        drafts.iter().map(entry).collect(),
    )
}

pub fn reports(reader: &Reader, reports: &[Saved<Report>]) -> AnyView {
    let entry = |report: &Saved<Report>| {
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("name", &report.name)
            .finish();
        let open = view! { <a href=format!("/saved-report?{query}") rel="external">{report.name.clone()}</a> };
        row(
            reader,
            report,
            open.into_any(),
            describe(report.body.draft()),
            Saving::DeleteReport { name: report.name.clone(), position: report.position },
        )
    };
    let none = "None yet. Save one under Check, Report, to keep its figures as they are.";
    listing(
        "Saved reports",
        "Ready to print. Later data do not change them.",
        none,
        reports.iter().map(entry).collect(),
    )
}

fn row<T>(
    reader: &Reader,
    saved: &Saved<T>,
    open: AnyView,
    formula: String,
    delete: Saving,
) -> Vec<AnyView> {
    let name = view! { <div class="product-name">{open}<small>{formula}</small></div> };
    let delete = Action::from(delete).confirmed(
        format!("Delete “{}”?", saved.name),
        "It is deleted for everyone, and cannot be brought back.",
        "Delete it",
    );
    let delete = reader.can_edit.then(|| button("Delete", &delete));
    vec![name.into_any(), view! { {quiet(&saved.byline)}{delete} }.into_any()]
}

fn listing(title: &'static str, hint: &str, none: &str, rows: Vec<Vec<AnyView>>) -> AnyView {
    if rows.is_empty() {
        return card(title, none, Vec::new());
    }
    card(title, hint, vec![table(title, &["Name", ">Saved"], rows)])
}
