//! The sections of the Settings page.

mod boards;
mod keys;
mod redis;
mod storefront;

use engine::Role;

use crate::backend::handlers::Handlers;

pub fn register(handlers: &mut Handlers) {
    handlers.following(keys::keys);
    handlers.change_by(Role::Admin, keys::change);
    handlers.following(storefront::storefront);
    handlers.change_by(Role::Admin, storefront::add);
    handlers.following(boards::plans);
    handlers.change(boards::apply);
    handlers.following(redis::storage);
    handlers.change(redis::apply_plan);
}
