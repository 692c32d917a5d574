//! The top bar with the five places, and below it the pages of the current one.

use crate::{
    address::{Destination, Group},
    lab::{self, LabUrl, Selection},
    pages::PLACES,
    prelude::*,
};

/// The names of the shop's rankings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RankingsQuestion;
question!("rankings", RankingsQuestion => Vec<String>);

#[component]
pub(super) fn TopBar() -> impl IntoView {
    let path = use_address().path;
    let place = move |place: &'static Group| {
        let current = move || place.holds(&path.read()).then_some("page");
        view! { <a href=place.path() aria-current=current>{place.label}</a> }
    };
    let page = move |page: &'static Destination| {
        let current = move || (page.path() == *path.read()).then_some("page");
        view! { <a href=page.path() aria-current=current>{page.label}</a> }
    };
    let pages = move |place: &'static Group| {
        view! {
            <nav class="tabs place-pages" aria-label=place.label hidden=move || !place.holds(&path.read())>
                {place.destinations.iter().map(page).collect_view()}
            </nav>
        }
    };
    view! {
        <header class="top-bar">
            <span class="brand"><img src="/favicon.svg" alt="" width="22" height="22" /><span>"Ranking Lab"</span></span>
            <nav aria-label="Places"><LabLink />{PLACES.iter().map(place).collect_view()}</nav>
            <form method="post" action="/sign-out">
                <span class="muted">{use_session().name}</span>
                <button class="button quiet">"Sign out"</button>
            </form>
        </header>
        {PLACES.iter().filter(|place| place.destinations.len() > 1).map(pages).collect_view()}
    }
    .into_any()
}

/// Coming back from another place finds the draft as it was left, on a ranking that still exists.
#[component]
fn LabLink() -> impl IntoView {
    let address = use_address();
    let rankings = use_latest(Memo::new(|_| RankingsQuestion));
    let in_lab = move || lab::all().any(|tab| tab.path() == *address.path.read());
    let left_at = Memo::new(move |last: Option<&(String, String)>| match in_lab() {
        true => (address.path.get(), address.query.get()),
        false => last.cloned().unwrap_or_else(|| ("/".to_owned(), String::new())),
    });
    let href = move || {
        let (path, query) = left_at.get();
        let (mut url, _) = LabUrl::parse(&query);
        if rankings.get().is_some_and(|names| !names.contains(&url.selection.ranking)) {
            url.selection.ranking = Selection::default().ranking;
        }
        url.at(&path)
    };
    view! { <a href=href aria-current=move || in_lab().then_some("page")>"Lab"</a> }.into_any()
}
