//! What surrounds every page: the document, the top bar and the router.

use leptos::{children::ToChildren, prelude::*};
use leptos_meta::{MetaTags, Title, provide_meta_context};
use leptos_router::{
    components::{RouteChildren, Router, Routes, RoutesProps},
    hooks::use_location,
};
use serde::{Deserialize, Serialize};

use crate::{live::ConnectionNotice, routes, ui::EmptyState};

/// Who is looking, and from which browser tab.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub name: String,
    /// Whether to offer changes. The server checks the role again on each one.
    pub can_edit: bool,
    /// New at each page load. It names this tab's scratch board.
    pub tab: String,
}

#[cfg(feature = "ssr")]
pub trait ShellBackend {
    fn session(&self) -> Session;
}

pub fn use_session() -> Session {
    expect_context()
}

pub fn document(options: LeptosOptions) -> AnyView {
    // Inline, since browsers fetch a linked icon again at each change of the address.
    let icon = format!(
        "data:image/svg+xml,{}",
        include_str!("../../public/favicon.svg").replace('#', "%23")
    );
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <link rel="icon" href=icon />
                <link rel="stylesheet" href="/pkg/ranking_lab.css" />
                <AutoReload options=options.clone() />
                <HydrationScripts options />
                <MetaTags />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
    .into_any()
}

#[component]
pub fn App() -> impl IntoView {
    provide_meta_context();
    provide_context(SharedValue::new(current_session).into_inner());
    crate::live::provide_connection();
    // Browser tests wait for this mark.
    Effect::new(|| {
        leptos::prelude::document()
            .body()
            .inspect(|body| drop(body.set_attribute("data-hydrated", "")));
    });
    let pages = || {
        let children = RouteChildren::to_children(routes::definitions);
        Routes(RoutesProps::builder().fallback(not_found).children(children).build()).into_any()
    };
    view! {
        <Title text="Ranking Lab" />
        <Router>
            <TopBar />
            <main>{pages()}</main>
            <ConnectionNotice />
        </Router>
    }
    .into_any()
}

fn not_found() -> AnyView {
    view! {
        <Title text="Not found · Ranking Lab" />
        <h1 class="visually-hidden">"Not found"</h1>
        <EmptyState title="There is no such page">
            <p>"The address may be mistyped, or cut short."</p>
            <p><a class="button primary" href="/">"Open the Lab"</a></p>
        </EmptyState>
    }
    .into_any()
}

fn current_session() -> Session {
    #[cfg(feature = "ssr")]
    if let Ok(backend) = crate::backend::backend() {
        return backend.session();
    }
    Session::default()
}

#[component]
fn TopBar() -> impl IntoView {
    let location = use_location();
    let path = location.pathname;
    let in_lab = move || routes::tabs().any(|tab| tab.path() == *path.read());
    // Coming back from another page finds the draft as it was left.
    let lab = Memo::new(move |last: Option<&String>| match location.search.get() {
        _ if !in_lab() => last.cloned().unwrap_or_else(|| "/".to_owned()),
        search if search.is_empty() => path.get(),
        search => format!("{}?{search}", path.get()),
    });
    let link = |page: &'static routes::Destination| {
        let current = move || (page.path() == *path.read()).then_some("page");
        view! { <a href=page.path() aria-current=current>{page.label}</a> }
    };
    view! {
        <header class="top-bar">
            <span class="brand"><img src="/favicon.svg" alt="" width="22" height="22" /><span>"Ranking Lab"</span></span>
            <nav aria-label="Pages">
                <a href=lab aria-current=move || in_lab().then_some("page")>"Lab"</a>
                {routes::pages().map(link).collect_view()}
            </nav>
            <form method="post" action="/sign-out">
                <span class="muted">{use_session().name}</span>
                <button class="button quiet">"Sign out"</button>
            </form>
        </header>
    }
    .into_any()
}
