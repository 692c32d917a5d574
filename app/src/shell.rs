//! What surrounds every page: the document, the top bar and the router.

pub mod navigation;

use leptos::{children::ToChildren, prelude::*};
use leptos_meta::{MetaTags, Title, provide_meta_context};
use leptos_router::components::{RouteChildren, Router, Routes, RoutesProps};

use crate::{
    action::{Overlay, provide_actions},
    address::Address,
    backend::Session,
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
    lab::ab_test::Entered::provide();
    let title = move || match pages::all().find(|page| page.path() == *address.path.read()) {
        Some(page) => format!("{} · Ranking Lab", page.label),
        None => "Ranking Lab".to_owned(),
    };
    let pages = || {
        let children = RouteChildren::to_children(routes::definitions);
        Routes(RoutesProps::builder().fallback(not_found).children(children).build()).into_any()
    };
    view! {
        <Title text=title />
        <navigation::TopBar />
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
