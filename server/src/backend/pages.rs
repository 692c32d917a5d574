//! The questions and changes of the pages other than the Lab.

mod experiments;
mod history;
mod import;
mod incidents;
mod live;
mod settings;

pub use self::import::routes;
use super::handlers::Handlers;

pub fn register(handlers: &mut Handlers) {
    handlers.following(live::served);
    handlers.following(live::health);
    handlers.following(history::history);
    handlers.change(history::remove_ranking);
    handlers.following(incidents::incidents);
    handlers.change(incidents::change_void);
    handlers.following(experiments::report);
    handlers.change(experiments::end);
    settings::register(handlers);
    handlers.following(import::list);
    handlers.once(import::status);
    handlers.change(import::step);
    handlers.change(import::undo);
}
