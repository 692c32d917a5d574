//! What surrounds every page: the document, the top bar and the router.

use leptos::{children::ToChildren, prelude::*};
use leptos_meta::{MetaTags, Title, provide_meta_context};
use leptos_router::components::{RouteChildren, Router, Routes, RoutesProps};

use crate::{
    action::{Overlay, provide_actions},
    address::{Address, Destination},
    backend::{Session, use_session},
    lab, pages, routes,
    socket::Connection,
    ui::EmptyState,
};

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
    // Browser tests wait for this mark.
    Effect::new(|| {
        leptos::prelude::document()
            .body()
            .inspect(|body| drop(body.set_attribute("data-hydrated", "")));
    });
    view! { <Router><Page /></Router> }.into_any()
}

#[component]
fn Page() -> impl IntoView {
    let address = Address::provide();
    let connection = Connection::provide();
    provide_actions(connection);
    let title = move || match pages::PAGES.iter().find(|page| page.path() == *address.path.read()) {
        Some(page) => format!("{} · Ranking Lab", page.label),
        None => "Ranking Lab".to_owned(),
    };
    let pages = || {
        let children = RouteChildren::to_children(routes::definitions);
        Routes(RoutesProps::builder().fallback(not_found).children(children).build()).into_any()
    };
    view! {
        <Title text=title />
        <TopBar address />
        <main>{pages()}</main>
        <Overlay>{connection.notice()}</Overlay>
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
fn TopBar(address: Address) -> impl IntoView {
    let path = address.path;
    let in_lab = move || lab::TABS.iter().any(|tab| tab.path() == *path.read());
    // Coming back from another page finds the draft as it was left.
    let lab = Memo::new(move |last: Option<&String>| {
        if in_lab() { address.get() } else { last.cloned().unwrap_or_else(|| "/".to_owned()) }
    });
    let link = |page: &'static Destination| {
        let current = move || (page.path() == *path.read()).then_some("page");
        view! { <a href=page.path() aria-current=current>{page.label}</a> }
    };
    view! {
        <header class="top-bar">
            <span class="brand"><img src="/favicon.svg" alt="" width="22" height="22" /><span>"Ranking Lab"</span></span>
            <nav aria-label="Pages">
                <a href=lab aria-current=move || in_lab().then_some("page")>"Lab"</a>
                {pages::PAGES.iter().map(link).collect_view()}
            </nav>
            <form method="post" action="/sign-out">
                <span class="muted">{use_session().name}</span>
                <button class="button quiet">"Sign out"</button>
            </form>
        </header>
    }
    .into_any()
}
