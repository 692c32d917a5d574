//! The questions and changes of the pages other than the Lab.

mod catalog;
mod experiments;
mod feeds;
mod history;
mod import;
mod incidents;
mod live;
mod results;
mod settings;
mod shop;
mod suspects;

pub use self::import::routes;
use super::handlers::Handlers;

pub fn register(handlers: &mut Handlers) {
    handlers.following(live::served);
    handlers.following(live::health);
    handlers.once(results::results);
    handlers.following(feeds::arrivals);
    handlers.following(history::history);
    handlers.change(history::remove_ranking);
    handlers.following(incidents::incidents);
    handlers.change(incidents::change_void);
    handlers.following(experiments::report);
    handlers.change(experiments::end);
    settings::register(handlers);
    handlers.following(import::list);
    handlers.in_steps(import::status);
    handlers.change(import::step);
    handlers.change(import::undo);
    handlers.once(catalog::search);
    handlers.once(catalog::product);
    handlers.once(suspects::suspects);
    handlers.change(suspects::void);
    handlers.following(shop::shop);
    handlers.change(shop::change);
}
