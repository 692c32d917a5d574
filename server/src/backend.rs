//! What `app` is written against: answers to its questions, and the making of its changes. Each
//! file here serves the file of the same name there, with facts and never with views.

mod answering;
mod handlers;
mod lab;
mod pages;
mod shell;

use std::sync::{Arc, LazyLock};

use app::{
    Failure,
    backend::{Ask, Backend, Envelope, Fallible, Reply, Session},
};
use axum::Router;
use engine::Role;
use handlers::Handlers;
pub use handlers::Site;
use leptos::prelude::{provide_context, use_context};
use leptos_axum::ResponseOptions;

use crate::context::Context;

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let mut handlers = Handlers::default();
    lab::register(&mut handlers);
    pages::register(&mut handlers);
    handlers.following(shell::rankings);
    handlers
});

/// Lets the server functions of the current request find `site`.
pub fn provide(site: Site) {
    provide_context::<Arc<dyn Backend>>(Arc::new(site));
}

/// The routes that take or give whole files.
pub fn routes() -> Router<Context> {
    lab::routes().merge(pages::routes())
}

#[async_trait::async_trait]
impl Backend for Site {
    fn session(&self) -> Session {
        Session {
            name: self.caller.name.clone(),
            can_edit: self.caller.role.allows(Role::Editor),
            tab: engine::random_token()[..16].to_owned(),
        }
    }

    fn answer(&self, asks: Fallible<Ask>) -> Fallible<Reply> {
        let site = self.clone();
        let engine = self.context.engine.clone();
        let start = move |question| HANDLERS.answer(site.clone(), &question);
        answering::replies(asks, start, move || answering::pulse(engine.clone()))
    }

    async fn change(&self, change: Envelope) -> Result<String, Failure> {
        HANDLERS.make(self.clone(), &change).await.map_err(|problem| {
            // Leptos would answer every refusal with 500, which monitoring takes for a fault.
            if let Some(response) = use_context::<ResponseOptions>() {
                response.set_status(problem.status());
            }
            Failure::new(problem)
        })
    }
}
